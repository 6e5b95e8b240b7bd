"""What a trace records, counts, draws and refuses."""

import _thread
import threading
import time

import numba
import numpy as np
import pytest
from numba import cuda
from numba import cuda as another_name
from numba.cuda import grid, libdevice, syncthreads
from numba.cuda.libdevice import j0f

from pooledu import gpu
from pooledu.drawing.explorer import Frames
from pooledu.gpu import Access, ThreadId, Traffic
from pooledu.gpu.tracer import recorder


@cuda.jit
def reverse(x, out):
    tile = cuda.shared.array(4, numba.float32)
    t = another_name.threadIdx.x
    tile[t] = x[numba.cuda.blockIdx.x][t]
    syncthreads()
    out[grid(1)] = tile[3 - t]


def reversed_rows(blocks=2):
    return gpu.trace(reverse)[blocks, 4](np.ones((2, 4), "f4"), np.zeros(8, "f4"))


def test_every_access_is_recorded_however_cuda_was_imported():
    who, top = ThreadId((1,), (1,)), reverse.py_func.__code__.co_firstlineno
    assert [access for access in reversed_rows().accesses if access.thread == who] == [
        Access(who, "read", "x", (1, 1), 0, top + 4),
        Access(who, "write", "tile", (1,), 0, top + 4),
        Access(who, "read", "tile", (2,), 1, top + 6),
        Access(who, "write", "out", (5,), 1, top + 6),
    ]


def test_a_global_named_like_an_attribute_is_not_the_kernels(monkeypatch):
    monkeypatch.setitem(globals(), "x", np.zeros(3))
    assert list(reversed_rows().traffic) == ["x", "out", "tile"]


def test_threads_in_three_dimensions():
    @cuda.jit
    def fill(out):
        out[cuda.grid(3)] = 1

    report = gpu.trace(fill)[(2, 1, 2), (1, 3, 2)](out := np.zeros((2, 3, 4)))
    last = report.accesses[-1]
    assert out.all() and len(report.accesses) == 24
    assert (last.thread, last.cell) == (ThreadId((1, 0, 1), (0, 2, 1)), (1, 2, 3))


@cuda.jit
def strided(x, first, step, out):
    out[cuda.grid(1)] = x[first + step * cuda.grid(1)]


@pytest.mark.parametrize(
    "dtype, first, step, sectors",
    [
        ("f4", 0, 1, 4),
        ("f4", 1, 1, 5),
        ("f4", 0, 2, 8),
        ("f4", 0, 9, 32),
        ("f4", 5, 0, 1),
        ("f8", 0, 1, 8),
        ("u1", 0, 1, 1),
    ],
)
def test_sectors_of_one_request(dtype, first, step, sectors):
    report = gpu.trace(strided)[1, 32](np.zeros(300, dtype), first, step, np.zeros(32))
    assert report.traffic["x"] == Traffic("global", 32, 0, requests=1, sectors=sectors)


def test_counts_do_not_change_as_python_specialises_a_kernel():
    @cuda.jit
    def kernel(x):
        _ = x[0] + sum(x) + x.sum()

    assert gpu.trace(kernel)[9, 32](np.zeros(1)).traffic["x"].requests == 9 * 3


def test_active_lanes_follow_branches_loops_and_a_short_last_warp():
    @cuda.jit
    def kernel(branch, loop):
        i, tile = cuda.grid(1), cuda.shared.array(40, np.float32)
        if i % 4 == 0:
            branch[i] = 1
        for _ in range(i // 16):
            loop[i] = 1
        if i < 3:
            tile[i] = 1

    traffic = gpu.trace(kernel)[1, 40](*np.zeros((2, 40))).traffic
    lanes = {name: each.active_lanes for name, each in traffic.items()}
    assert lanes == {"branch": (8, 2), "loop": (16, 8, 8), "tile": (3,)}


def test_a_warp_stays_within_its_block():
    report = gpu.trace(strided)[2, 40](np.zeros(80, "f4"), 0, 1, np.zeros(80))
    assert (report.traffic["x"].requests, report.traffic["x"].sectors) == (4, 10)


@pytest.mark.parametrize(
    "dtype, step, conflicts",
    [("f4", 1, 0), ("f4", 0, 0), ("f4", 2, 1), ("f4", 32, 31), ("f4", 33, 0), ("f8", 1, 0)],
)
def test_bank_conflicts_of_one_request(dtype, step, conflicts):
    @cuda.jit
    def kernel(x):
        tile = cuda.shared.array(33 * 32, x.dtype)
        tile[step * cuda.threadIdx.x] = 1

    counted = gpu.trace(kernel)[1, 32](np.zeros(1, dtype)).traffic["tile"]
    assert counted == Traffic("shared", 0, 32, requests=1, bank_conflicts=conflicts)


def test_the_summary_says_where_it_ran_and_groups_hazards():
    text = repr(reversed_rows(blocks=3))
    assert text.startswith("Traced 3 × 4 threads on the emulator. Hazards: 8.")
    assert text.count("out-of-bounds") == text.count("and 3 more like it") == 2


def test_the_picture_shows_a_threads_cells_in_each_phase():
    explorer = reversed_rows()._explorer
    assert [control.name for control in explorer.controls] == ["block", "phase", "show"]
    loading, storing = (explorer.scene((1, phase, 0)).pick(1) for phase in (0, 1))
    assert loading.lines == ["In phase 0, thread 1 of block 1 read x[1, 1]; wrote tile[1]."]
    assert loading.marks[1:] == [(1, 1, 1, "chosen"), (3, 0, 1, "ringed")]
    assert storing.marks[1:] == [(2, 0, 5, "ringed"), (3, 0, 2, "chosen")]
    assert len(explorer.scene((1, 0, 2)).pick(1).marks) == 3 * 4


def test_the_picture_opens_on_a_hazard_and_marks_it():
    @cuda.jit
    def kernel(out):
        cuda.syncthreads()
        out[min(cuda.grid(1), 4)] = 1

    explorer = gpu.trace(kernel)[2, 3](np.zeros(5))._explorer
    threads, out = explorer.scene(explorer.start).grids
    assert explorer.start == (1, 1, 0)
    assert [cell.note for cell in (*threads.rows[0], *out.rows[0])] == [
        *["", "!", "!"],
        *[""] * 4,
        "!",
    ]


@pytest.mark.parametrize("shape", [(), (0,), (5000,), (2, 3, 4), (100, 100)])
def test_any_array_can_be_drawn(shape):
    @cuda.jit
    def kernel(x):
        if x.size:
            x.reshape(-1)[x.size - 1] = 1

    assert Frames(gpu.trace(kernel)[1, 1](np.zeros(shape))._explorer).every()["frames"]


@cuda.jit
def spin(flag):
    while flag[0] == 0:
        flag[1] += 1


def test_an_endless_loop_can_be_interrupted_and_leaves_no_harm():
    flag = np.zeros(2)

    def interrupt_once_it_spins():
        while not flag[1]:
            time.sleep(0.01)
        _thread.interrupt_main()

    threading.Thread(target=interrupt_once_it_spins, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        gpu.trace(spin)[1, 2](flag)
    assert reversed_rows().hazards == []


def test_an_endless_loop_cannot_fill_the_memory(monkeypatch):
    @cuda.jit
    def meet_for_ever():
        while True:
            cuda.syncthreads()

    monkeypatch.setattr(recorder, "MAX_ACCESSES", 100)
    monkeypatch.setattr(recorder, "MAX_SEGMENTS", 100)
    with pytest.raises(RuntimeError, match=r"100 accesses.*endless loop"):
        gpu.trace(spin)[1, 2](np.zeros(2))
    with pytest.raises(RuntimeError, match="100 waits"):
        gpu.trace(meet_for_ever)[1, 2]()


@pytest.mark.parametrize(
    "function, named",
    [
        (lambda x: x.fill(libdevice.j1f(x[0])), r"libdevice\.j1f"),
        (lambda x: x.fill(j0f(x[0])), "j0f"),
        (lambda x: x.fill(cuda.activemask()), "activemask"),
    ],
)
def test_a_function_that_it_lacks_is_named_however_it_was_imported(function, named):
    with pytest.raises(NotImplementedError, match=named):
        gpu.trace(cuda.jit(function))[1, 1](np.zeros(1, np.float32))


WEIGHTS = (np.ones(2), 0.5)


def test_boolean_arrays_and_arrays_in_global_tuples():
    @cuda.jit
    def kernel():
        cuda.shared.array(1, numba.boolean)[0] = WEIGHTS[0][-1] > 0

    assert [hazard.array for hazard in gpu.trace(kernel)[1, 1]().hazards] == ["WEIGHTS[0]"]


def test_what_it_cannot_do_is_an_error():
    @cuda.jit
    def by_field(points):
        points[0]["f0"] = 1

    @cuda.jit
    def too_much_shared(out):
        cuda.shared.array((128, 128), np.float32)

    with pytest.raises(NotImplementedError, match="points has fields"):
        gpu.trace(by_field)[1, 1](np.zeros(1, "f4,f4"))
    with pytest.raises(ValueError, match="65,536 bytes"):
        gpu.trace(too_much_shared)[1, 1](np.zeros(1))
    with pytest.raises(ValueError, match="2048 threads"):
        gpu.trace(spin)[1, (64, 32)]
    with pytest.raises(TypeError, match="indices must be integers"):
        gpu.trace(strided)[1, 1](np.zeros(1), 0.0, 1, np.zeros(1))
    with pytest.raises(TypeError, match="needs a grid and a block"):
        gpu.trace(spin)(np.zeros(1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float64_in_a_float32_kernel_gets_a_remark(dtype):
    @cuda.jit
    def kernel(x):
        x[0] = x[0] * np.float32(0.5) + x[1]
        x[1] = x[1] * 0.5

    report = gpu.trace(kernel)[1, 1](np.ones(2, dtype))
    assert [text.endswith("x[1] * 0.5") for text in report.remarks] == [True] * (
        dtype == np.float32
    )
    assert not report.hazards and ("Remark" in repr(report)) == bool(report.remarks)
