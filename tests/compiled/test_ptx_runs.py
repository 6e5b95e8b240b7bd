"""The compiler's own output gives the definition's answers, on an interpreter."""

import math
import mmap

import numpy as np
import pytest
from numba import cuda
from numpy.testing import assert_allclose, assert_array_equal

import pooledu
from pooledu import gpu
from pooledu.backends import cuda as backend
from pooledu.backends.ladder import (
    block_reduction,
    fixed_shape,
    fixed_shape_backward,
    fixed_window,
    gather,
    strips,
    tiled,
    warp_reduction,
)
from pooledu.backends.ladder.plans import LaunchPlan, Window
from pooledu.gpu import elementwise, native
from pooledu.windows import Axis, Windows
from tests import rungs
from tests.compiled import toolkit
from tests.compiled.ptx import machine
from tests.strategies import extra_cases


@pytest.mark.parametrize("window", [*rungs.WINDOWS[:2], *extra_cases(*rungs.WINDOWS[2:])], ids=str)
@pytest.mark.parametrize("name", [*rungs.SOUND, "racy"])
def test_each_rung(interpreted, name, window):
    rungs.SOUND.get(name, rungs.RACY)(LaunchPlan.launch, window)
    assert interpreted


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("nan_policy", ["propagate", "omit"])
def test_each_general_kernel(interpreted, layout, nan_policy):
    x = rungs.awkward((2, 4, 5, 3))
    options = {"kernel_size": (2, 3), "stride": (2, 1), "padding": 1, "dilation": (2, 1)}
    options |= {"ceil_mode": True, "layout": layout, "nan_policy": nan_policy}
    shape = pooledu.max_pool(x, **options).shape
    grad = np.random.default_rng(1).normal(size=shape).astype(np.float32)
    calls = [(pooledu.max_pool, [x], {}), (pooledu.max_pool_with_argmax, [x], {})]
    for divisor in ("input", "padded", 5):
        calls.append((pooledu.avg_pool, [x], {"divisor": divisor}))
        calls.append((pooledu.avg_pool_backward, [grad, x], {"divisor": divisor}))
    calls += [
        (pooledu.max_pool_backward, [grad, x], {"ties": t}) for t in ("first", "split", "all")
    ]

    for operator, arrays, more in calls:
        got, expected = (operator(*arrays, **options, **more, backend=b) for b in ("cuda", "loops"))
        assert_allclose(got, expected, 1e-6, 1e-6, err_msg=f"{operator.__name__} {more}")
    assert interpreted == {k for name, k in vars(backend).items() if name.endswith("_kernel")}


def test_the_helpers(interpreted):
    x = rungs.awkward((1, 2, 1, 3, 4))
    half, back = np.zeros(x.shape, np.float16), np.zeros_like(x)
    elementwise.convert(x, half)
    elementwise.convert(half, back)
    assert_array_equal(back, x)
    assert elementwise.find_nan(x) == np.isnan(x).argmax()


@cuda.jit
def copy_without_a_guard(x, out):
    out[cuda.grid(1)] = x[cuda.grid(1)]


@cuda.jit
def sine(x, out):
    out[0] = cuda.libdevice.fast_sinf(x[0])


def test_the_interpreter_lets_nothing_slide(interpreted):
    x, out = np.ones(3, np.float32), np.zeros(3, np.float32)
    with pytest.raises(AssertionError, match="out of bounds"):
        gpu.launch(copy_without_a_guard)[1, 4](x, out)
    with pytest.raises(NotImplementedError, match="sin"):
        gpu.launch(sine)[1, 1](x, out)


def huge(*shape, dtype=np.float32):
    """Zeros that take up memory only where they are written. MAP_NORESERVE is Linux's 0x4000."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, mmap.mmap(-1, size, mmap.MAP_PRIVATE | 0x4000))


def run_last_block(kernel, grid, block, args):
    grid, block = (*grid, 1, 1)[:3], (*block, 1, 1)[:3]
    last = tuple(size - 1 for size in grid)
    machine.run(toolkit.program_for(kernel, args), grid, block, args, only_blocks=[last])


@pytest.mark.parametrize("rung", [fixed_window, tiled, strips, None], ids=str)
def test_forward_reaches_cells_past_2_to_the_31(without_gpu, monkeypatch, rung):
    x, out = huge(33_000, 256, 256), huge(33_000, 256, 256)
    x[-1, -2, -2] = 7
    if rung:
        run_last_block(*rung.plan(x, Window(3, 1, 1), out))
    else:  # the general kernel, whose thread numbers pass 2**31 too
        monkeypatch.setattr(native, "run", lambda k, c, a: run_last_block(k, c.grid, c.block, a))
        windows = Windows((Axis(256, 3, 1, 1, 1, 1),) * 2)
        backend.CudaBackend().max_pool(x[None], windows, False, out[None])
    assert x.size > 2**31
    assert out[-1, -1, -4:].tolist() == [0, 7, 7, 7]


def test_the_top_rungs_reach_the_last_cell_that_they_are_given():
    """Just under 2**31 cells, whose bytes are far past what 32 bits can count."""
    x, out, indices = (huge(32_767, 256, 256, 1, dtype=t) for t in ("f4", "f4", "i4"))
    x[-1, -2, -2], window = 7, Window(3, 1, 1)
    run_last_block(*fixed_shape.plan(x, window, out))
    assert out[-1, -1, -4:, 0].tolist() == [0, 7, 7, 7]
    run_last_block(*fixed_shape_backward.plan_argmax(x, window, None, indices))
    run_last_block(*fixed_shape_backward.plan_gather(out, indices, window, x))
    assert x[-1, -2, -2] == 3 * 7

    out = huge(32_767, 1)
    run_last_block(*block_reduction.plan(x, out))
    assert out[-2:, 0].tolist() == [0, 21]


def test_so_do_the_reduction_and_the_gather():
    x, out = huge(2**22 + 8, 512), huge(2**22 + 8)
    x[-1, -3] = 7
    run_last_block(*warp_reduction.plan(x, out))
    assert out[-2:].tolist() == [0, 7]

    grad, indices = huge(33_000, 128, 128), huge(33_000, 128, 128, dtype=np.int64)
    grad[-1, -1, -1], indices[-1, -1, -1] = 7, 256 * 256 - 2
    run_last_block(*gather.plan(grad, indices, Window(2, 2), dx := huge(33_000, 256, 256)))
    assert dx[-1, -1, -3:].tolist() == [0, 7, 0]
