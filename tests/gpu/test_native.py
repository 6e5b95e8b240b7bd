"""Kernels compiled for the CPU: the emulator's answers and errors, at a GPU's sizes."""

import _thread
import copy
import enum
import functools
import math
import operator
import threading
import types

import numpy as np
import pytest
from numba import cuda, float32
from numba.cuda import libdevice
from numba.cuda import random as cuda_random
from numpy.testing import assert_array_equal

import pooledu
from pooledu import exercises, gpu
from pooledu._support import toolkit
from pooledu.gpu import emulator, launcher
from pooledu.gpu.configuration import Configuration
from pooledu.gpu.emulator.observers import LikeAGpu, Progress

pytestmark = pytest.mark.skipif(not toolkit.has_numba_cuda(), reason="it needs the compiler")

WEIGHTS, SCALE = np.array([0.25, 0.5, 0.25]), 2
POINT = np.dtype([("x", "f4"), ("n", "i8")], align=True)


class Mode(enum.IntEnum):
    MAX = 3


def natively(kernel, given, *args):
    from pooledu.gpu import native

    native.run(kernel, Configuration.checked(given), args)


def emulated(kernel, given, *args):
    gpu.compiler.check(kernel, args)
    launcher.run_observed(kernel, Configuration.checked(given), args, LikeAGpu())


def assert_they_agree(function, given, *args):
    kernel = function if hasattr(function, "py_func") else cuda.jit(function)
    ours, theirs = copy.deepcopy(args), copy.deepcopy(args)
    natively(kernel, given, *ours)
    emulated(kernel, given, *theirs)
    for got, expected in zip(ours, theirs, strict=True):
        if isinstance(got, np.ndarray):
            assert_array_equal(got, expected, strict=True)
    return ours


def on_the_cpu(kernel, given, *args):
    return launcher.run_on_cpu(kernel, Configuration.checked(given), args)


def test_three_axes_and_every_kind_of_argument():
    def kernel(out, flag, small, real, wave, pair, point, points, mode, nothing):
        x, y, z = cuda.grid(3)
        taps = cuda.const.array_like(WEIGHTS)
        value = flag + small + real + abs(wave * wave) + pair[0] + pair[1][x % 2] + point.n
        value += mode + 1
        out[z, y, x] = value * taps[z % 3] + cuda.gridsize(3)[1] + cuda.laneid + points[0].x

    points = np.array([(1.5, 7)], POINT)
    scalars = True, np.int8(-3), np.float32(0.5), 3 + 4j, (1, np.arange(2.0)), points[0]
    out = np.zeros((6, 4, 20))[..., ::2]
    assert_they_agree(kernel, ((2, 2, 2), (5, 2, 3)), out, *scalars, points, Mode.MAX, None)


def test_functions_of_numbers():
    def kernel(x, out, whole, half):
        i = cuda.grid(1)
        v, w = x[i], np.float64(x[i])
        out[0, i], out[1, i], out[2, i] = math.exp(v), math.tanh(v), math.sqrt(v) + math.floor(w)
        out[3, i], out[4, i] = max(v, float32(1)) + min(w, 0.5), math.erf(v) + math.atan2(v, v)
        out[5, i] = math.isnan(v) + math.isinf(w) + math.isfinite(v) + math.isfinite(w) + w % 3
        out[6, i], out[7, i] = libdevice.rsqrtf(v), math.pow(v, cuda.threadIdx.x)
        out[8, i], half[0, i], half[1, i] = half[0, i], v, w / 3
        whole[0, i], whole[1, i], whole[2, i] = v, np.uint8(v), 1 << 20 * i
        whole[3, i] = cuda.ffs(i) + cuda.popc(i) + cuda.clz(i) + cuda.brev(np.uint32(i))

    x = np.float32([0.3, -2.5, 3e9, np.nan, np.inf, 300])
    outputs = np.zeros((9, 6), "f4"), np.zeros((4, 6), "i4"), np.ones((2, 6), "f2")
    assert_they_agree(kernel, (1, 6), x, *outputs)


@cuda.jit(device=True)
def block_sum(value):
    partial = cuda.shared.array(2, float32)
    for step in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(-1, value, step)
    if cuda.laneid == 0:
        partial[cuda.threadIdx.x // 32] = value
    cuda.syncthreads()
    return partial[0] + partial[1]


def test_shared_memory_barriers_shuffles_and_votes():
    def kernel(x, out):
        t, i = cuda.threadIdx.x, cuda.grid(1)
        tile, mine = cuda.shared.array(0, float32), cuda.local.array(2, np.int32)
        unwritten = cuda.shared.array((2, 2), np.int32)
        tile[t] = x[i]
        out[0, i] = cuda.syncthreads_count(t % 3) + cuda.syncthreads_and(t) + cuda.syncthreads_or(t)
        out[1, i], out[2, i] = tile[63 - t] + tile.size, block_sum(x[i])
        out[3, i] = cuda.shfl_down_sync(-1, i, 3) + cuda.shfl_up_sync(-1, 0.5 * i, 33)
        out[4, i] = cuda.ballot_sync(-1, t % 2) + cuda.any_sync(-1, t == 1) + cuda.all_sync(-1, t)
        if t < 4:
            out[5, i] = cuda.shfl_sync(0xF, t, 2) + cuda.eq_sync(0xF, t > 9)
            cuda.syncwarp(0xF)
        out[6, i], out[7, i] = mine[0] + unwritten[1, 1], tile[64]

    assert_they_agree(kernel, (3, 64, 0, 260), np.arange(192, dtype="f4"), np.zeros((8, 192)))


def test_a_barrier_before_any_index_that_could_be_wrong():
    """Then nothing takes an address in the thread's frame, and LLVM may think it unused."""

    def kernel(out):
        cuda.syncthreads()
        out[cuda.threadIdx.x] = 7

    assert assert_they_agree(kernel, (1, 4), np.zeros(4))[0].sum() == 28


def test_atomics():
    def kernel(x, real, whole):
        v, i = x[cuda.grid(1)], cuda.grid(1)
        cuda.atomic.add(real, 0, v), cuda.atomic.sub(real, 1, v), cuda.atomic.max(real, 2, v)
        cuda.atomic.nanmin(real, 3, v), cuda.atomic.add(whole, math.floor(v) % 2, 1)
        cuda.atomic.inc(whole, 2, 5), cuda.atomic.dec(whole, 3, 5), cuda.atomic.xor(whole, 4, i)
        cuda.atomic.compare_and_swap(whole, 0, 1)

    x = np.linspace(-3, 9, 24)
    assert_they_agree(kernel, (3, 8), x, np.zeros(4, "f4"), np.zeros(5, np.uint32))


def test_random_states():
    def kernel(states, out):
        i = cuda.grid(1)
        out[i] = cuda_random.xoroshiro128p_uniform_float32(states, i)

    states = np.zeros(8, cuda_random.xoroshiro128p_dtype)
    cuda_random.init_xoroshiro128p_states_cpu(states, 1, 0)
    _, drawn = assert_they_agree(kernel := cuda.jit(kernel), (2, 4), states, np.zeros(8))
    assert len(set(drawn)) == 8
    with pytest.raises(IndexError, match=r"thread 0 of block 2 read states\[8\]") as raised:
        natively(kernel, (3, 4), states, np.zeros(12))
    assert "uniform_float32(states, i)" in raised.value.__notes__[-1]


def test_print_is_a_gpus(capsys):
    def kernel(x):
        print("100% of", cuda.grid(1), x[0], x[0] > 0, (1, 2))

    assert_they_agree(kernel, (1, 2), np.float32([0.5]))
    lines = [f"100% of {i} 0.500000 True (1, 2)" for i in range(2)]
    assert capsys.readouterr().out.splitlines() == lines * 2


def test_threads_wait_for_a_lock_for_later_blocks_and_for_the_grid():
    @cuda.jit
    def last_goes_first(turn, order):
        mine = cuda.shared.array(4, np.int64)
        mine[cuda.threadIdx.x] = i = cuda.grid(1)
        while cuda.atomic.add(turn, 0, 0) != 11 - i:
            pass
        order[0, 11 - i] = mine[cuda.threadIdx.x]
        cuda.threadfence()
        cuda.atomic.add(turn, 0, 1)
        cuda.cg.this_grid().sync()
        order[1, i] = order[0, 11 - i]

    natively(last_goes_first, (3, 4), np.zeros(1, np.int32), order := np.zeros((2, 12), int))
    assert order.tolist() == [[*range(12)][::-1], [*range(12)]]


@cuda.jit(device=True)
def element(m, i):
    return m[1, i]


@cuda.jit
def strays(x, m, which):
    i = cuda.grid(1)
    tile = cuda.shared.array(4, float32)
    mine = cuda.local.array(4, float32)
    if which == 0:
        x[i] = 1
    elif which == 1:
        x[0] = element(m, i)
    elif which == 2:
        cuda.atomic.add(m, (0, i), 1)
    elif which == 3:
        tile[i] = mine[0]
    elif which == 4:
        x[0] = mine[-1 - i]
    elif which == 5:
        m[i, :] = 0
    elif which == 6:
        x[0] = m.flat[3 * i]
    elif which == 7:
        x[int(x[1] * i * 1e30)] = 1


@pytest.mark.parametrize("which", range(8))
def test_an_index_out_of_bounds_is_the_emulators_error(which):
    errors, room = [], np.ones(12)
    for run in (natively, emulated):
        with pytest.raises(IndexError) as raised:
            run(strays, (2, 3), room[4:8], np.ones((2, 4)), which)
        errors.append(raised.value)
    natives, emulators = (str(error).replace("m.flat", "m") for error in errors)
    assert natives.split(" ")[:5] == emulators.split(" ")[:5]  # the thread
    assert which in (1, 6) or natives == emulators
    assert "(in " in errors[0].__notes__[-1] and room[:4].all() and (room[8:] == 1).all()


def before_the_flat_start(x, k):
    x.flat[k - 4] = 7


def at_an_enum(x, k):
    x[Mode.MAX] = 7


def by_a_function(x, k):
    operator.setitem(x, k, 7)


def into_what_may_be_none(x, k):
    y = x if k else None
    y[k] = 7


def into_a_constant(x, k):
    cuda.atomic.add(WEIGHTS, 0, 1)


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (before_the_flat_start, IndexError),
        (at_an_enum, IndexError),
        (by_a_function, IndexError),
        (into_what_may_be_none, NotImplementedError),
        (into_a_constant, NotImplementedError),
    ],
)
def test_an_unusual_access_is_checked_too_or_left_to_the_emulator(function, error):
    kernel, room = cuda.jit(function), np.zeros(8)
    gpu.compiler.check(kernel, (room[2:4], 3))
    with pytest.raises(error):
        natively(kernel, (1, 1), room[2:4], 3)
    assert not room.any()


def test_barriers_that_diverge_are_an_error_and_one_that_is_missed_a_warning():
    @cuda.jit
    def kernel(x, which):
        t = cuda.threadIdx.x
        if t % 2:
            x[t] = (
                block_sum(x[t]) if which == 0 else cuda.shfl_sync(2, x[t], 1) if which == 1 else 0
            )
            cuda.syncthreads()
        elif which < 3:
            cuda.syncthreads()

    for which in range(3):
        with pytest.raises(RuntimeError, match=r"Threads cannot meet: thread \d+ of block 0 waits"):
            natively(kernel, (2, 64), np.zeros(64, "f4"), which)
    with pytest.warns(UserWarning, match="returned before this barrier"):
        natively(kernel, (2, 64), np.zeros(64, "f4"), 3)


@cuda.jit(device=True)
def checked(i):
    if i == 1:
        raise ValueError("one")
    return i


def test_an_exception_ends_its_thread_or_with_debug_the_launch():
    def kernel(out):
        out[cuda.grid(1)] = 1 / out[0] + checked(cuda.grid(1))

    with pytest.warns(UserWarning, match="ValueError ended thread 1"):
        natively(cuda.jit(kernel), (1, 3), out := np.ones(3))
    assert out.tolist() == [1, 1, 3]
    debugged = cuda.jit(debug=True, opt=False)(kernel)
    with pytest.raises(ValueError, match="one"):
        natively(debugged, (1, 3), np.ones(3))
    with pytest.raises(ZeroDivisionError):
        natively(debugged, (1, 3), np.zeros(3))


@pytest.mark.parametrize("waits", [False, True])
def test_ctrl_c_stops_an_endless_kernel_which_can_then_run_again(waits, monkeypatch):
    @cuda.jit
    def kernel(x):
        while x[0] == 0:
            x[1] += 1
            if waits:
                cuda.syncthreads()

    interrupt = functools.cache(_thread.interrupt_main)
    assert threading.current_thread() is threading.main_thread()
    monkeypatch.setattr(Progress, "show", lambda *_: interrupt())
    with pytest.raises(KeyboardInterrupt):
        natively(kernel, (4, 4), np.zeros(2))
    monkeypatch.undo()
    natively(kernel, (4, 4), np.ones(2))


def test_a_launch_is_compiled_if_it_is_large_or_long_or_often_repeated(capsys, monkeypatch):
    @cuda.jit
    def count(out, rounds):
        if cuda.grid(1) == 0:
            print("once")
            for _ in range(rounds):
                out[0] += SCALE

    monkeypatch.setattr(launcher, "EMULATED_WORK", 2**16)
    out = np.zeros(1)
    assert on_the_cpu(count, (1, 1), out, 10).executor == "emulator"
    monkeypatch.setitem(globals(), "SCALE", 3)  # too late: the first launch has frozen it
    assert repr(on_the_cpu(count, (2**13, 256), out, 10)).endswith("on the CPU, natively>")
    assert on_the_cpu(count, (1, 1), out, 10**6).executor == "native"
    assert out[0] == 2 * (10**6 + 20) and capsys.readouterr().out == "once\n" * 3
    repeated = [on_the_cpu(count, (1, 64), np.zeros(1, int), 1).executor for _ in range(10)]
    assert (repeated[0], repeated[-1]) == ("emulator", "native")


def test_a_long_launch_sees_the_values_that_the_first_launch_froze():
    def times(SCALE):  # it hides the global
        return cuda.jit(device=True)(lambda value: value * SCALE)

    enclosed, hundredfold, settings = 1, times(100), types.ModuleType("settings")
    settings.size, settings.enclosed = 5, cuda.jit(device=True)(lambda: enclosed)

    @cuda.jit
    def read(out, goes_on):
        if goes_on:
            out[0], out[1], out[2] = SCALE, hundredfold(1), enclosed
            out[3], out[4] = settings.size, settings.enclosed()

    emulated(read, (1, 1), np.zeros(5), False)
    enclosed = settings.size = 7
    assert assert_they_agree(read, (1, 1), np.zeros(5), True)[0].tolist() == [2, 100, 1, 5, 1]
    assert (SCALE, enclosed, settings.size) == (2, 7, 7)


def test_a_global_that_two_functions_froze_differently_is_left_to_the_emulator(monkeypatch):
    scale = cuda.jit(device=True)(lambda: SCALE)

    def both(out):
        out[0], out[1] = scale(), SCALE

    monkeypatch.setattr(launcher, "EMULATED_WORK", 0)
    assert on_the_cpu(cuda.jit(both), (1, 1), np.zeros(2)).executor == "native"
    monkeypatch.setitem(globals(), "SCALE", 3)
    assert on_the_cpu(cuda.jit(both), (1, 1), out := np.zeros(2)).executor == "emulator"
    assert out.tolist() == [2, 3]


def test_two_functions_may_share_a_table_that_has_a_nan():
    table, sizes = np.array([np.nan, 4]), (1, 2.5)
    last = cuda.jit(device=True)(lambda: table[sizes[0]])

    def kernel(out):
        out[0] = last() + table[1] * sizes[1]

    assert assert_they_agree(kernel, (1, 1), np.zeros(1))[0] == 14


@pytest.mark.skipif(gpu.status().on_gpu, reason="it would be run")
@pytest.mark.parametrize("blocks", [1, 2**13])
def test_another_librarys_device_array_needs_a_gpu_at_any_size(blocks):
    foreign = types.SimpleNamespace(__cuda_array_interface__=np.zeros(2).__array_interface__)
    with pytest.raises(RuntimeError, match="An array on a GPU was given"):
        gpu.launch(cuda.jit(lambda out: None))[blocks, 256](foreign)


def test_a_call_counts_as_work_and_a_random_number_as_much(monkeypatch):
    @cuda.jit(device=True)
    def polynomial(x):
        return ((((((x + 1) * x + 2) * x + 3) * x + 4) * x + 5) * x + 6) * x

    @cuda.jit
    def kernel(states, out, what):
        for i in range(1000):
            if what == 1:
                out[0] = polynomial(polynomial(polynomial(i)))
            if what == 2:
                out[0] = cuda_random.xoroshiro128p_uniform_float32(states, 0)

    monkeypatch.setattr(launcher, "EMULATED_WORK", 2**16)
    states = np.ones(1, cuda_random.xoroshiro128p_dtype)
    fresh = np.int8(0), np.int16(1), np.int32(2)  # each type has a budget of its own
    ran = [on_the_cpu(kernel, (1, 1), states, np.zeros(1), what).executor for what in fresh]
    assert ran == ["emulator", "native", "native"]


def test_what_is_not_served_is_emulated_or_if_too_large_named(capsys, monkeypatch):
    @cuda.jit
    def kernel(out):
        out[0] = cuda.match_any_sync(-1, 1)

    monkeypatch.setattr(launcher, "EMULATED_WORK", 0)
    assert on_the_cpu(kernel, (1, 32), np.zeros(1)).executor == "emulator"
    assert "match.any" in capsys.readouterr().err
    with pytest.raises(ValueError, match=r"since it uses match\.any"):
        on_the_cpu(kernel, (emulator.MAX_THREADS, 32), np.zeros(1))


def test_what_is_not_served_has_the_name_that_a_reader_knows():
    def halves(x):
        x[0] = x[1] * x[1]

    def lanes(x):
        x[0] = cuda.activemask()

    for kernel, dtype, name in [(halves, "f2", "float16 arithmetic"), (lanes, "u4", "activemask")]:
        with pytest.raises(ValueError, match=f"since it uses {name}\\. "):
            on_the_cpu(cuda.jit(kernel), (emulator.MAX_THREADS, 32), np.zeros(2, dtype))


def test_a_device_function_is_left_as_the_compiler_made_it():
    before = dict(block_sum.overloads)
    natively(cuda.jit(lambda x: x.fill(block_sum(x[0]))), (1, 64), np.zeros(1, "f4"))
    assert block_sum.overloads == before


def test_the_backend_pools_a_photographs_worth():
    x = np.random.default_rng(0).standard_normal((1500, 1500), np.float32)
    assert_array_equal(pooledu.max_pool(x, 3, 2, backend="cuda"), pooledu.max_pool(x, 3, 2))


def cuda_tasks():
    return [name for name in exercises.names() if exercises.get(name).cuda]


@pytest.mark.parametrize("name", cuda_tasks()[::6])
def test_a_solution_agrees_with_the_emulator(name):
    """tests/compiled has them all."""
    task = exercises.get(name)
    for example in task.grader.examples(task.answer)[:3]:
        assert_they_agree(task.answer, example.launch, *example.arguments.values())
