"""What only a real GPU can show: `make test-gpu`. CuPy and PyTorch are tested if installed."""

import numpy as np
import pytest
from numba import cuda
from numpy.testing import assert_allclose, assert_array_equal

import pooledu
from pooledu.gpu.device import to_host
from tests import rungs

X = rungs.awkward((8, 32, 111, 113))


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("window", [*rungs.WINDOWS, (13, 1, 6)], ids=str)
def test_many_blocks_at_once(window, layout):
    for pool in (pooledu.max_pool, pooledu.avg_pool):
        got = pool(cuda.to_device(X), *window, layout=layout).copy_to_host()
        assert_allclose(got, pool(X, *window, layout=layout), 1e-5, 1e-5)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_argmax_gradients_and_global_pooling(layout):
    grad = pooledu.avg_pool(np.nan_to_num(X, posinf=0, neginf=0), 3, 2, 1, layout=layout)
    for pool, arrays, window in [
        (pooledu.max_pool_with_argmax, [X], (3, 2, 1)),
        (pooledu.max_pool_backward, [grad, X], (3, 2, 1)),
        (pooledu.avg_pool_backward, [grad, X], (3, 2, 1)),
        (pooledu.global_max_pool, [X], ()),
        (pooledu.global_avg_pool, [X], ()),
    ]:
        expected = pool(*arrays, *window, layout=layout)
        for stream in (cuda.stream(), cuda.stream()):  # the second finds its tables in the plan
            got = pool(*(cuda.to_device(a, stream) for a in arrays), *window, layout=layout)
            stream.synchronize()
            got = [to_host(a) for a in got] if isinstance(got, tuple) else to_host(got)
            assert_allclose(got, expected, 1e-5, 1e-5, err_msg=pool.__name__)


@pytest.mark.parametrize("part", [np.s_[1:], np.s_[:, 1:], np.s_[:, :, 1:, 1::2], np.s_[:0]])
def test_slices_that_are_unaligned_or_have_gaps(part):
    x = rungs.awkward((3, 3, 7, 9))
    assert_array_equal(
        to_host(pooledu.max_pool(cuda.to_device(x)[part], 2)), pooledu.max_pool(x[part], 2)
    )


@pytest.mark.parametrize("backward", [pooledu.max_pool_backward, pooledu.avg_pool_backward])
def test_gradients_repeat_exactly(backward):
    grad = np.random.default_rng(0).standard_normal(X.shape, np.float32)
    runs = [backward(grad, X, 3, 1, 1, backend="cuda") for _ in range(5)]
    assert len({run.tobytes() for run in runs}) == 1
    assert_allclose(runs[0], backward(grad, X, 3, 1, 1), 1e-5, 1e-5)


def test_more_planes_than_a_grid_has_room_for():
    x = rungs.awkward((700, 100, 4, 4))
    assert_array_equal(
        pooledu.max_pool(cuda.to_device(x), 2).copy_to_host(), pooledu.max_pool(x, 2)
    )


def test_cupy_on_its_own_stream():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.asarray(X)
        for _ in range(201):  # still queued when pooling starts
            x *= -1
        got = cupy.asarray(pooledu.max_pool(x, 3, 2, 1)).get()
    assert_array_equal(got, pooledu.max_pool(-X, 3, 2, 1))


@pytest.mark.parametrize("memory_format", ["contiguous_format", "channels_last"])
def test_pytorch_on_its_own_stream(memory_format):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.from_numpy(X).cuda().contiguous(memory_format=getattr(torch, memory_format))
        for _ in range(201):
            x.neg_()
        got = torch.as_tensor(pooledu.max_pool(x, 3, 2, 1), device="cuda").cpu()
    assert_array_equal(got.numpy(), pooledu.max_pool(-X, 3, 2, 1))
