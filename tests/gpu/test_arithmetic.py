"""The emulator's numbers, against those of the same function compiled by Numba for the CPU."""

import math

import numba
import numpy as np
import pytest
from numba import cuda
from numpy.testing import assert_allclose, assert_array_equal

from pooledu.gpu import emulate
from tests.strategies import dtypes

ANY_NUMBER = [
    *("a + b", "a - b", "a * b", "a / b", "-a", "a ** 2", "a * 3 / 7", "a * 0.1", "a - b < 0"),
    *("a / (i - i)", "1 / i", "(a > 0) + (b > 0)"),
    *("(a > b) - (a < b)", "~(i < 1)", "sum((a, b))"),
]
NOT_BOOL = ["a // b", "a % b", "divmod(a, 300)[1]", "math.sqrt(b)", "math.trunc(a / 3)"]
NOT_BOOL += ["max(a, b) - 201", "max(a, 0) - b"]
INTEGER = ["a & b", "a ^ b", "~a", "a << 9", "a >> 1", "(a + i) * 6364136223846793005 + 1"]
PAIRS = {
    "uint8": ([5, 200], [6, 100]),
    "int8": ([-128, 100], [3, 100]),
    "uint32": ([4_000_000_000, 1], [2_654_435_761, 7]),
    "int64": ([2**62, -7], [5, 2]),
    "uint64": ([2**62, 7], [2**61, 9]),
    "float32": ([1e8, -0.3], [1, 0.7]),
    "bool": ([True, False], [True, True]),
}


@pytest.mark.parametrize("dtype", dtypes(*PAIRS))
def test_operators_agree_with_the_compiler(dtype):
    expressions = ANY_NUMBER + NOT_BOOL * (dtype != "bool") + INTEGER * ("int" in dtype)
    lines = ["def function(x, y, out):", " for i in range(2):", "  a, b = x[i], y[i]"]
    lines += [f"  out[{row}, i] = {expression}" for row, expression in enumerate(expressions)]
    exec("\n".join(lines), namespace := {"math": math})

    x, y = np.array(PAIRS[dtype], dtype)
    emulated, compiled = np.zeros((2, len(expressions), 2))
    emulate(cuda.jit(namespace["function"]))[1, 1](x, y, emulated)
    # Not optimised, or LLVM takes it that no signed product overflows, which shows on ARM.
    numba.njit(namespace["function"], error_model="numpy", _dbg_optnone=True)(x, y, compiled)
    for expression, got, expected in zip(expressions, emulated, compiled, strict=True):
        assert_array_equal(got, expected, expression)


def test_a_sum_that_starts_as_an_integer_is_float64():
    @cuda.jit
    def kernel(x, out):
        total = 0
        for value in x:
            total += value
        out[0] = total

    emulate(kernel)[1, 1](np.float32([1e8, 1, -1e8]), out := np.zeros(1))
    assert out[0] == 1


def test_float16_is_computed_in_float32():
    @cuda.jit
    def kernel(x, out):
        out[0], out[1] = x[0] + x[0], max(x[0], x[0] * np.float32(2))

    emulate(kernel)[1, 1](np.float16([1.5]), out := np.zeros(2))
    assert out.tolist() == [3, 3]


def test_votes_and_bits():
    @cuda.jit
    def kernel(out):
        t, mask = cuda.threadIdx.x, 0xF
        out[t, 0], out[t, 1] = cuda.syncthreads_and(t - 3), cuda.syncthreads_or(t // 3)
        out[t, 2], out[t, 3] = cuda.all_sync(mask, t < 3), cuda.any_sync(mask, t == 3)
        out[t, 4], out[t, 5] = cuda.eq_sync(mask, t > 9), cuda.popc(cuda.ballot_sync(mask, t))
        out[t, 6] = cuda.selp(t < 9, 7, 8)

    emulate(kernel)[1, 4](out := np.zeros((4, 7), int))
    assert out.tolist() == [[0, 1, 0, 1, 1, 3, 7]] * 4


def test_nothing_raises():
    @cuda.jit
    def kernel(x, out):
        out[0], out[1], out[2] = math.cosh(1000), float(1) / float(x[1]), round(x[0])
        out[3] = round(x[2], 1)

    emulate(kernel)[1, 1](np.float32([np.nan, 0, 1.26]), out := np.zeros(4))
    assert_allclose(out, [np.inf, np.inf, -(2**63), 1.3])  # PTX's cvt makes that int64 of a NaN


def test_an_operator_that_the_compiler_lacks_is_named():
    @cuda.jit
    def kernel(x):
        x[0] = x[0] >> 1

    with pytest.raises(TypeError, match=r"x\[0\] >> 1\n.* and >> take only integers"):
        emulate(kernel)[1, 1](np.ones(1))
