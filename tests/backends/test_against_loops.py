"""Every backend gives the definition's answer, in every dtype."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import pooledu
from tests import strategies as pooling

DTYPES = [*pooling.FLOATS, *pooling.INTEGERS, *pooling.extra_cases(*pooling.OTHER_INTEGERS)]

pytestmark = [
    pytest.mark.parametrize("dtype", pooling.dtypes(*DTYPES)),
    pytest.mark.usefixtures("kernels"),
]
examples = settings(max_examples=60)


def assert_equal_to_rounding(got, expected, err_msg):
    tolerance = {2: 2e-3, 4: 2e-5, 8: 1e-12}[expected.itemsize]
    assert_allclose(got, expected, tolerance, tolerance, err_msg=err_msg, strict=True)


def each_backend(function, *arrays, **options):
    """(name, its answer, the answer of loops) for the three other backends."""
    expected = function(*arrays, **options, backend="loops")
    for name in ("numpy", "numba", "cuda"):
        yield name, function(*arrays, **options, backend=name), expected


def draw_grad(data, shape, dtype):
    return data.draw(pooling.array_of(shape, dtype if dtype in pooling.FLOATS else "float32"))


@examples
@given(data=st.data(), nan_policy=pooling.nan_policies)
def test_max_and_argmax(dtype, data, nan_policy):
    x, window, _ = data.draw(pooling.calls(dtype, extremes=True))
    options = {**window, "nan_policy": nan_policy}
    for name, got, (values, indices) in each_backend(pooledu.max_pool_with_argmax, x, **options):
        assert_array_equal(got[0], values, name, strict=True)
        assert_array_equal(got[1], indices, name, strict=True)
    for name, got, expected in each_backend(pooledu.max_pool, x, **options):
        assert_array_equal(got, expected, name, strict=True)
        assert_array_equal(got, values.astype(dtype), name, strict=True)


@examples
@given(data=st.data(), nan_policy=pooling.nan_policies, divisor=pooling.divisors)
def test_avg_and_its_gradient(dtype, data, nan_policy, divisor):
    x, window, shape = data.draw(pooling.calls(dtype))
    grad = draw_grad(data, shape, dtype)
    options = {**window, "nan_policy": nan_policy, "divisor": divisor}
    for name, got, expected in each_backend(pooledu.avg_pool, x, **options):
        assert_equal_to_rounding(got, expected, name)
    for name, got, expected in each_backend(pooledu.avg_pool_backward, grad, x, **options):
        assert_equal_to_rounding(got, expected, name)


@examples
@given(data=st.data(), nan_policy=pooling.nan_policies)
def test_max_gradient(dtype, data, nan_policy):
    x, window, shape = data.draw(pooling.calls(dtype, extremes=True))
    grad = draw_grad(data, shape, dtype)
    for ties in ("first", "split", "all"):
        options = {**window, "nan_policy": nan_policy, "ties": ties}
        for name, got, expected in each_backend(pooledu.max_pool_backward, grad, x, **options):
            assert_equal_to_rounding(got, expected, f"{name}, {ties}")
