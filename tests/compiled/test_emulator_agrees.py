"""Seeded random expressions: emulated, run natively, and as the PTX of the real compiler."""

import functools
import math
import random
from unittest import mock

import numpy as np
import pytest
from numba import cuda
from numpy.testing import assert_array_equal

from pooledu import gpu
from pooledu.gpu import compiler, native
from pooledu.gpu.configuration import Configuration
from tests.compiled import toolkit
from tests.compiled.ptx import machine
from tests.strategies import extra_cases

VALUES = {
    "bool": [True, False, True, False],
    "int8": [-128, 100, -3, 7],
    "uint8": [200, 100, 1, 255],
    "int32": [2**31 - 1, -7, 2**24 + 1, 3],
    "uint32": [4_000_000_000, 1, 2**24, 6],
    "int64": [2**40 + 1, -5, 2, -(2**33)],
    "float32": [2**24, -0.3425, math.nan, 2.5],
    "float64": [0.1, math.nan, -3.5, 2**24 + 1],
}
CONSTANTS = ["1", "-3", "2**24 + 1", "0.1", "2.5", "True", "np.float32(0.3)", "np.int32(7)"]
OPERATORS = ["+", "-", "*", "<", "<=", "==", "!=", ">", "&", "|", "^"]
FORMS = [
    *(f"({{}} {operator} {{}})" for operator in OPERATORS),
    *("(-{})", "(~{})", "(not {})", "abs({})", "max({}, {})", "min({}, {})", "max({}, {}, {})"),
    *("({} / 3)", "({} / {})", "({} ** 2)", "({} << 3)", "({} >> 2)", "({} // 7)", "({} % 7)"),
    *("np.float32({})", "np.float64({})", "float({})", "bool({})", "math.isnan({})"),
    *("math.floor({})", "math.ceil({})", "math.sqrt({})", "math.fabs({})"),
]
ARRAYS = {f"of_{dtype}": np.array(values, dtype) for dtype, values in VALUES.items()}
EXPRESSIONS_IN_A_KERNEL = 25


def expression(rng, depth):
    if depth == 0:
        return rng.choice([f"{name}[i]" for name in ARRAYS] * 3 + [f"({c})" for c in CONSTANTS])
    form = rng.choice(FORMS)
    depths = [depth - 1, *(rng.randrange(depth) for _ in range(form.count("{}") - 1))]
    return form.format(*(expression(rng, inner) for inner in rng.sample(depths, len(depths))))


def kernel_of(expressions):
    lines = [f"def kernel(out, {', '.join(ARRAYS)}):", "i = cuda.grid(1)"]
    lines += [f"out[{row}, i] = {text}" for row, text in enumerate(expressions)]
    exec("\n    ".join(lines), namespace := {"cuda": cuda, "math": math, "np": np})
    return cuda.jit(namespace["kernel"])


def compiles(text):
    try:
        compiler.check(kernel_of([text]), (np.zeros((1, 4)), *ARRAYS.values()))
    except compiler.CompileError:
        return False
    return True


@pytest.fixture(autouse=True)
def rounding_twice():
    """The compiler may round a * b + c once, which the book lists as a difference."""
    unit = cuda.nvvm.CompilationUnit
    start = unit.__init__
    with mock.patch.object(unit, "__init__", lambda self, given: start(self, given | {"fma": 0})):
        yield


@pytest.mark.parametrize("seed", [*range(4), *extra_cases(*range(4, 8))])
def test_random_expressions(seed):
    rng = random.Random(seed)
    drawn = iter(functools.partial(expression, rng, 2), None)
    valid = filter(compiles, drawn)
    assert_they_agree([next(valid) for _ in range(EXPRESSIONS_IN_A_KERNEL)])


def test_what_other_seeds_have_found():
    assert_they_agree(["~abs(of_bool[i])"])


@pytest.mark.parametrize("source", ["float32", "float64"])
@pytest.mark.parametrize("target", [f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)])
def test_a_float_stored_as_an_integer(source, target):
    @cuda.jit
    def store(x, out):
        out[cuda.grid(1)] = x[cuda.grid(1)]

    x = np.array([2.9, -2.9, 300, 7e4, 3e9, -3e9, 1e30, np.inf, -np.inf, np.nan], source)
    emulated, compiled = np.zeros((2, x.size), target)
    gpu.emulate(store)[1, x.size](x, emulated)
    args = x, compiled
    machine.run(toolkit.program_for(store, args), (1, 1, 1), (x.size, 1, 1), args)
    native.run(store, Configuration.checked((1, x.size)), (x, on_the_cpu := np.ones_like(compiled)))
    assert_array_equal([emulated, on_the_cpu], [compiled] * 2)


def assert_they_agree(expressions):
    kernel, (emulated, compiled) = kernel_of(expressions), np.zeros((2, len(expressions), 4))

    gpu.emulate(kernel)[1, 4](emulated, *ARRAYS.values())
    args = (compiled, *ARRAYS.values())
    machine.run(toolkit.program_for(kernel, args), (1, 1, 1), (4, 1, 1), args)
    args = (on_the_cpu := np.zeros_like(compiled), *ARRAYS.values())
    native.run(kernel, Configuration.checked((1, 4)), args)
    for text, *ours, expected in zip(expressions, emulated, on_the_cpu, compiled, strict=True):
        assert_array_equal(ours, [expected] * 2, text)
