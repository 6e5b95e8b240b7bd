"""Inputs for tests: Hypothesis strategies for whole pooling calls, and which cases run when."""

import os

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import pooledu

FLOATS = ["float16", "float32", "float64"]
INTEGERS = ["bool", "uint8", "int64", "uint64"]  # the smallest and the largest
OTHER_INTEGERS = ["int8", "int16", "int32", "uint16", "uint32"]
LAYOUTS = ["W", "NCW", "NWC", "HW", "HWC", "CHW", "NCHW", "NHWC", "DHW", "NCDHW", "NDHWC"]


def exhaustive(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


def extra_cases(*cases):
    """More types, windows or seeds for one test. Each costs compiles, so they need ALL_CASES=1."""
    return cases if os.environ.get("ALL_CASES") == "1" else ()


def a_sample_of(cases, every):
    """Parameters for a slow test. One in `every` runs by default, and the rest are exhaustive."""
    cases = [case if type(case) is tuple else (case,) for case in cases]
    return [exhaustive(*c) if n % every else pytest.param(*c) for n, c in enumerate(cases)]


def dtypes(*names):
    """Parameters for a test. Each dtype compiles its own kernels, so only two run by default."""
    return [name if name in ("float32", "int64") else exhaustive(name) for name in names]


def elements(dtype, extremes):
    """Few distinct values, so that ties are common."""
    if dtype == "bool":
        return st.booleans()
    if dtype in FLOATS:
        values = [-3, -2, -1.5, -1, -0.1, -0.0, 0, 0.25, 1, 2, np.nan, np.nan, np.inf, -np.inf]
        info = np.finfo(dtype)
        if extremes:
            values += [info.min, info.max, info.smallest_subnormal]
        return st.sampled_from(list(np.array(values, dtype)))
    info = np.iinfo(dtype)
    values = [v for v in range(-3, 4) if v >= info.min]
    if extremes or info.bits < 64:
        values += [info.min, info.max - 1, info.max]
    return st.sampled_from(values)


def array_of(shape, dtype, extremes=False):
    return arrays(dtype, shape, elements=elements(dtype, extremes), fill=st.nothing())


@st.composite
def calls(draw, dtype, extremes=False):
    """(x, window settings, output shape) for a call that is valid."""
    layout = draw(st.sampled_from(LAYOUTS))
    rank = sum(letter in "DHW" for letter in layout)
    longest = {1: 12, 2: 7, 3: 4}[rank]
    shape = [draw(st.integers(1, longest if letter in "DHW" else 2)) for letter in layout]

    def per_axis(strategy):
        return st.tuples(*[strategy] * rank)

    def fits(window):
        try:
            return pooledu.output_shape(shape, **window)
        except ValueError:
            return False

    pair = st.tuples(st.integers(0, 2), st.integers(0, 2))
    windows = st.fixed_dictionaries(
        {
            "kernel_size": per_axis(st.sampled_from([2, 3, 1, 4])),
            "stride": per_axis(st.integers(1, 3)),
            "padding": per_axis(pair) | st.sampled_from(["valid", "same", "same_lower"]),
            "dilation": per_axis(st.sampled_from([1, 1, 2, 3])),
            "ceil_mode": st.booleans(),
            "layout": st.just(layout),
        }
    )
    window = draw(windows.filter(fits))
    return draw(array_of(shape, dtype, extremes)), window, fits(window)


nan_policies = st.sampled_from(["propagate", "omit"])
divisors = st.sampled_from(["input", "padded", "kernel", 3])
