"""The Numba backend's fast paths against the definition, at sizes that reach every branch."""

import itertools
import platform
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import pooledu
from pooledu.backends import numba as general
from pooledu.backends.simd import buffers, lines
from tests.strategies import exhaustive, extra_cases

pytestmark = pytest.mark.usefixtures("kernels")

RANDOM = np.random.default_rng(0)


def values(shape, dtype, seed=0, specials=(np.nan, -np.inf, np.inf, -np.inf)):
    random = np.random.default_rng(seed)
    x = random.integers(-6, 3, shape).astype(dtype)
    odd = random.random(shape) < random.choice([0, 0.02, 0.9])
    return np.where(odd, random.choice(specials, shape).astype(dtype), x)


def compare(x, divisor, reference, **window):
    grad = values(pooledu.output_shape(x.shape, **window), x.dtype, specials=[0.5])
    for function, arrays, more in [
        (pooledu.max_pool, [x], {}),
        (pooledu.max_pool_with_argmax, [x], {}),
        (pooledu.max_pool_backward, [grad, x], {}),
        (pooledu.avg_pool, [x], {"divisor": divisor}),
        (pooledu.avg_pool_backward, [grad, x], {"divisor": divisor}),
    ]:
        expected = function(*arrays, **window, **more, backend=reference)
        for _ in range(2):  # the second has a plan already
            got = function(*arrays, **window, **more, backend="numba")
            room = 200 * np.finfo(x.dtype).eps * bool(more)
            assert_allclose(got, expected, room, room, err_msg=function.__name__, strict=True)


@pytest.fixture
def only_simd(kernels, monkeypatch):
    """With tiny jobs and a thread for each, small inputs reach all of the code."""
    monkeypatch.setattr(lines, "TILE", 80)
    monkeypatch.setattr(
        general.NumbaBackend, "launch", lambda *args: pytest.fail("It took a general kernel.")
    )
    monkeypatch.setattr("pooledu.backends.simd.threads.ELEMENTS_WORTH_A_THREAD", 1)
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 3)


@st.composite
def layers(draw, channels, widest):
    square = st.sampled_from([2, 3, 5]).map(lambda k: (k, k))
    window = {
        "kernel_size": draw(square | st.tuples(st.integers(1, 4), st.integers(1, 7))),
        "stride": draw(st.tuples(st.integers(1, 3), st.integers(1, 6))),
        "padding": draw(st.tuples(*[st.tuples(st.integers(0, 2), st.integers(0, 2))] * 2)),
        "dilation": draw(st.tuples(*[st.sampled_from([1, 1, 2, 3])] * 2)),
        "ceil_mode": draw(st.booleans()),
    }
    shape = draw(st.tuples(st.integers(1, 2), st.integers(1, 12), st.integers(1, widest), channels))
    try:
        pooledu.output_shape(shape, **window, layout="NHWC")
    except ValueError:
        assume(False)
    return shape, window


@pytest.mark.parametrize(
    ("channels", "widest"),
    [(st.just(1), 110), (st.sampled_from([2, 3, 8, 16, 19, 33]), 9)],
    ids=["first", "last"],
)
@pytest.mark.parametrize(
    "kernels, dtype",
    [
        *(("few", "float32"), exhaustive("all", "float32"), exhaustive("few", "float64")),
        *extra_cases(exhaustive("all", "float64")),
    ],
    indirect=["kernels"],
)
def test_against_loops(only_simd, channels, widest, dtype):
    @settings(max_examples=60)
    @given(layers(channels, widest), st.integers(0, 99), st.sampled_from(["input", "padded", 3]))
    def holds(call, seed, divisor):
        shape, window = call
        compare(values(shape, dtype, seed), divisor, "loops", **window, layout="NHWC")

    holds()


@pytest.mark.parametrize("kernels, tile", [("few", 1), exhaustive("all", 80)], indirect=["kernels"])
@pytest.mark.parametrize("layout", ["NCDHW", "NDHWC"])
def test_volumes_against_loops(only_simd, monkeypatch, layout, tile):
    monkeypatch.setattr(lines, "TILE", tile)

    def each_axis(*choices):
        return st.tuples(*[st.sampled_from(choices)] * 3)

    window = {"kernel_size": each_axis(1, 2, 3), "stride": each_axis(1, 2, 3)}
    window |= {"padding": each_axis(0, 0, (0, 1), 1), "dilation": each_axis(1, 1, 2)}
    window |= {"ceil_mode": st.booleans(), "layout": st.just(layout)}
    sizes = st.tuples(st.integers(1, 2), st.integers(1, 3), each_axis(1, 2, 3, 5, 6))

    @settings(max_examples=40)
    @given(sizes, st.fixed_dictionaries(window), st.sampled_from(["input", "padded", 3]))
    def holds(sizes, window, divisor):
        named = dict(zip("NCDHW", (*sizes[:2], *sizes[2]), strict=True))
        shape = [named[letter] for letter in layout]
        try:
            pooledu.output_shape(shape, **window)
        except ValueError:
            assume(False)
        x = values(shape, "float32", sum(shape))
        compare(x, divisor, "loops", **window)
        compare(x, divisor, "loops", kernel_size=sizes[2], layout=layout)

    holds()


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("sizes", [(1, 1, 1, 1), (2, 19, 3, 5), (9, 2, 7, 7), (1, 35, 2, 17)])
def test_whole_planes_against_loops(only_simd, layout, sizes):
    for seed in range(6):
        x = values([dict(zip("NCHW", sizes, strict=True))[a] for a in layout], "float32", seed)
        compare(x, "input", "loops", kernel_size=sizes[2:], layout=layout)


@pytest.mark.parametrize("kernels", ["few", *extra_cases(exhaustive("all"))], indirect=True)
@pytest.mark.parametrize(
    ("shape", "layout", "kernel_size", "stride", "padding"),
    [
        ((2, 3, 150, 700), "NCHW", 3, 2, 1),
        ((2, 61, 45, 70), "NHWC", 5, 1, 2),
        ((3, 50, 7, 7), "NCHW", 3, 1, 1),  # several planes to a job, and a last job with fewer
        ((41, 5, 6, 3), "NHWC", 2, 2, 0),
        ((300, 280), "HW", 35, 1, "same"),  # a sum long enough for float64
        ((9, 5, 5, 2100), "NHWC", 5, 5, 0),
        ((2, 3, 21, 40, 70), "NCDHW", 3, 2, 1),
        ((2, 9, 20, 22, 35), "NDHWC", 3, 1, 1),
        ((3, 5, 9000), "NCW", 4, 4, 0),
        ((2, 3, 901), "NCW", 2, 2, 1),
        ((2, 901, 5), "NWC", 2, 1, 0),
        ((2, 5, 6, 7, 19), "NDHWC", 2, 2, 1),
        ((2, 900, 40), "NWC", 3, 2, 1),
        ((2, 900, 70), "NWC", 3, 2, 1),  # enough channels to be pooled as a column
        ((3, 9, 70), "NWC", 9, 9, 0),
        ((1, 1, 20_001), "NCW", 7, 5, 3),  # pieces of one row, with padding at both its ends
        ((1, 2001, 5), "NWC", 4, 4, 2),
        ((5, 40, 3, 5, 4), "NCDHW", 2, 2, 1),  # a job runs on through planes and images
        ((1, 90, 31, 6), "NHWC", 3, 2, 1),  # one image, whose gradient is shared out in bands
        ((1, 7, 9, 10, 35), "NDHWC", 4, 2, 2),  # many long rows, which are read in turn
        ((1, 1, 30, 9, 9), "NCDHW", 3, 1, 1),
    ],
)
def test_large_inputs(kernels, shape, layout, kernel_size, stride, padding):
    window = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "layout": layout}
    compare(values(shape, "float32"), "input", "numpy", **window)


@pytest.mark.parametrize("layout", ["HWNC", "CNHW", "HWN", "HCW", "NCHW"])
def test_unusual_orders_in_memory(layout):
    x = values([{"N": 2, "C": 3, "H": 4, "W": 5}[a] for a in layout], "float32", 1)
    for array in (x, np.asfortranarray(x), x[..., ::-1], x.astype(">f4"), x.astype("f2")):
        for size in (2, (4, 5)):
            for _ in range(2):
                got = pooledu.max_pool(array, size, layout=layout, backend="numba")
                assert_array_equal(got, pooledu.max_pool(array, size, layout=layout), strict=True)


def test_a_plan_that_has_a_fast_path_keeps_integers_out_of_it():
    grad, x = np.ones(2, np.float32), np.arange(4)
    assert pooledu.avg_pool_backward(grad, x, 2, backend="numba").tolist() == [0.5] * 4
    assert pooledu.max_pool_backward(grad, x, 2, backend="numba").tolist() == [0, 1, 0, 1]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="It names features of x86.")
@pytest.mark.exhaustive
def test_without_avx512_and_with_nothing_mapped_around_the_input(python):
    script = """
import ctypes, mmap, numpy as np, pooledu
from pooledu.backends.simd.vectors import LANES
from tests.backends.test_simd import compare, values
page = mmap.PAGESIZE
cells = np.frombuffer(mmap.mmap(-1, 3 * page), np.float32)
for guard in (0, 2 * page):
    assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(cells.ctypes.data + guard), page, 0)
x = cells[page // 4 : page // 2]
x[:] = values(x.shape, "float32", 3)
for shape in [(1, 8, -1, 1), (1, 8, -1, 4)]:
    for stride in range(1, 6):
        window = dict(kernel_size=4, stride=stride, padding=2, layout="NHWC")
        compare(x.reshape(shape), "input", "numpy", **window)
print(LANES)
"""
    run = python("-c", script, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="+avx,+avx2")
    assert run.stdout == "8\n", run.stderr


@pytest.mark.parametrize("nan_policy", ["propagate", "omit", "raise"])
@pytest.mark.parametrize(
    "layout, window",
    [*itertools.product(["NCHW", "NHWC"], [(3, 2, 1), (35, 1, "same")]), ("DHWC", (3, 1, 1))],
    ids=str,
)
def test_forward_needs_little_memory_beyond_its_output(window, layout, nan_policy):
    x = RANDOM.standard_normal((4, 64, 64, 64), np.float32)
    for pool in (pooledu.max_pool, pooledu.avg_pool):
        options = {"layout": layout, "nan_policy": nan_policy, "backend": "numba"}
        pool(x, *window, **options)
        buffers._spare.clear()
        tracemalloc.start()
        out = pool(x, *window, **options)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert 0 <= peak - out.nbytes < x.nbytes / 10


def test_a_result_is_not_reused_while_a_view_of_it_lives():
    x = np.ones((1024, 1024), np.float32)
    corner = pooledu.max_pool(x, 2)[:2, :2]
    others = [pooledu.max_pool(x * 2, 2) for _ in range(5)]
    assert corner.tolist() == [[1, 1], [1, 1]]
    assert len({out.ctypes.data for out in others}) == 5
    address = others.pop().ctypes.data
    assert pooledu.max_pool(x, 2).ctypes.data == address


def test_nothing_keeps_the_input_alive():
    x = np.ones((1024, 1024), np.float32)
    pooledu.max_pool(x, 2), pooledu.max_pool(x, 2)
    alive = weakref.ref(x)
    del x
    assert alive() is None


def test_many_threads_call_at_once():
    inputs = RANDOM.standard_normal((48, 8, 128, 128), np.float32)
    with ThreadPoolExecutor(6) as pool:
        results = list(
            pool.map(lambda x: pooledu.avg_pool(x, 3, 1, 1, backend="numba"), inputs[:, None])
        )
    assert_allclose(
        np.concatenate(results), pooledu.avg_pool(inputs, 3, 1, 1, backend="numpy"), atol=1e-6
    )


def test_a_worker_never_joins_a_call_that_has_ended(monkeypatch):
    """More workers than cores, and calls so short that most of the workers come late."""
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 4)
    monkeypatch.setattr("pooledu.backends.simd.threads.ELEMENTS_WORTH_A_THREAD", 1)
    inputs = [RANDOM.standard_normal((1, n, 32, 32), np.float32) for n in (8, 12, 30)]
    expected = [pooledu.max_pool(x, 2, backend="numpy") for x in inputs]
    for _ in range(1000):
        for x, right in zip(inputs, expected, strict=True):
            assert (pooledu.max_pool(x, 2, backend="numba") == right).all()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork.")
def test_a_forked_child_can_pool(python):
    script = """
import multiprocessing, numpy as np, pooledu
def total(n): return pooledu.max_pool(np.full((1024, 1024), n, np.float32), 4).sum() / 256**2
total(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*pool.map(total, [1, 2]))
"""
    assert python("-c", script, NUMBA_NUM_THREADS="2").stdout == "1.0 2.0\n"


@pytest.mark.exhaustive
def test_it_works_where_no_cache_can_be_written(python):
    script = """
import numba.core.caching as caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
import numpy as np, pooledu
print(pooledu.global_max_pool(np.arange(9.0), backend="numba"))
"""
    run = python("-c", script)
    assert run.stdout == "8.0\n", run.stderr
