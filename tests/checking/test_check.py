import itertools

import numpy as np
import pytest
from numba import cuda
from numpy.testing import assert_array_equal

import pooledu
from pooledu import check
from pooledu.checking import diagnosis
from pooledu.checking.contract import OPERATORS
from tests.checking.students import argmax, backward, looping, padding_with
from tests.strategies import a_sample_of


def right(x, kernel_size):
    return pooledu.max_pool(x, kernel_size)


@pytest.mark.parametrize(
    ("fn", "options"),
    a_sample_of([
        (looping(), {}),
        (padding_with(constant_values=-np.inf), {}),
        (padding_with(mode="edge"), {}),  # a copy of a cell changes no maximum
        (looping(np.nanmax), {"nan_policy": "omit"}),
        (looping(max), {"nan_policy": None}),
        (looping(np.mean), {"op": "avg"}),
        (looping(lambda values: sum(values[::-1] / values.size)), {"op": "avg"}),
        (looping(lambda values: values.mean(dtype=float)), {"op": "avg"}),
        (padding_with(np.mean), {"op": "avg", "divisor": "padded"}),
        (argmax(), {"op": "argmax"}),
        (lambda x, kernel_size: argmax()(x, kernel_size, kernel_size, 0)[1], {"op": "argmax"}),
        (backward(), {"op": "max_backward"}),
        (backward(lambda w: np.ones(w.shape) / w.size), {"op": "avg_backward"}),
        (lambda x, kernel_size: pooledu.max_pool(x, kernel_size, 1, "same"),
         {"stride": 1, "padding": "same"}),
        (lambda x: pooledu.max_pool(x, 3), {"kernel_size": 3}),
        (lambda x, kernel_size: pooledu.max_pool(x, kernel_size, nan_policy="raise"),
         {"nan_policy": "raise"}),
    ], every=3),
)  # fmt: skip
def test_a_right_function_passes(fn, options):
    report = check(fn, **options)
    assert report.passed and report, report
    assert report.calls > 100
    assert (report.x, report.diagnosis, report.raise_if_failed()) == (None, None, None)


@pytest.mark.exhaustive
@pytest.mark.parametrize("op", [op for op in OPERATORS if "adaptive" not in op])
def test_a_wider_search(op):
    seen = set()

    def fn(*arrays, kernel_size, layout):
        seen.add((layout, arrays[-1].dtype.name, len(set(kernel_size)) > 1))
        return OPERATORS[op](*arrays, kernel_size, layout=layout, backend="numpy")

    assert check(fn, op, layouts=["NHWC", "DHW"], dtypes=[np.float16, "int8"], per_axis=True)
    assert seen == set(itertools.product(["NHWC", "DHW"], ["float16", "int8"], [False, True]))


def test_only_ordinary_settings_are_passed_and_only_those_named():
    calls = []

    def spy(x, *, padding, kernel_size, scale=1, **more):
        calls.append((x.ndim, x.dtype, type(kernel_size), 2 * padding <= kernel_size, *more))
        return pooledu.max_pool(x, kernel_size, padding=padding)

    assert "Varied kernel_size and padding. Left stride, dilation and" in repr(check(spy))
    assert set(calls) == {(2, np.dtype(np.float32), int, True)}


def spoilt(when):
    def fn(x, kernel_size, stride, padding):
        out = pooledu.max_pool(x, kernel_size, stride, padding)
        return np.full_like(out, 77) if when(x, kernel_size, stride, padding) else out

    return fn


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("when", "shape"),
    [
        (lambda x, k, s, p: x.shape[0] > x.shape[1], (2, 1)),
        (lambda x, k, s, p: x.shape[1] > 256, (1, 257)),
        (lambda x, k, s, p: k == 5 and s == 4 and p == 1, (3, 3)),
        (lambda x, k, s, p: k > 5, (1, 1)),
        (lambda x, k, s, p: x.shape == (3, 3) and np.isnan(x[2, 1]), (3, 3)),
        (lambda x, k, s, p: np.isposinf(x).any() and np.isneginf(x).any(), (1, 2)),
        (lambda x, k, s, p: (x == np.finfo(np.float32).max).any(), (1, 1)),
    ],
)
def test_a_rare_bug_is_found_and_shrunk(when, shape):
    report = check(spoilt(when))
    assert report.x.size == np.prod(shape)
    assert_array_equal(report.expected, pooledu.max_pool(report.x, **report.settings))
    assert_array_equal(report.got, spoilt(when)(report.x, **report.settings))


def test_the_smallest_input_may_need_other_settings():
    assert check(looping(max)).x.size == 2


def test_a_float16_sum_is_found():
    def fn(x, kernel_size, stride, padding, dilation, ceil_mode):
        total = looping(lambda values: np.cumsum(values)[-1] / np.float32(values.size))
        return total(x, kernel_size, stride, padding, dilation, ceil_mode)

    assert not check(fn, "avg", dtypes=np.float16)


def scribbles(x, kernel_size):
    out = right(x, kernel_size)
    x[np.isnan(x)] = 0
    return out


def fussy(x, kernel_size):
    assert x.shape[0] % kernel_size == 0, "no leftovers"
    return right(x, kernel_size)


@pytest.mark.parametrize(
    ("fn", "words"),
    [
        (scribbles, "the call changed x"),
        (fussy, "AssertionError: no leftovers"),
        (fussy, "(in fussy): assert x.shape[0]"),
        (lambda x, kernel_size: right(x, kernel_size).T, "is (2, 1), and should be (1, 2)"),
        (lambda x, kernel_size: right(x, kernel_size)[None], "The shape is (1, 1, 1)"),
        (lambda x, kernel_size: right(x, kernel_size).tolist(), "The dtype is float64"),
        (lambda x, kernel_size: None, "It returned None"),
        (lambda x, kernel_size: ([x], x), "no array of numbers"),
    ],
)  # fmt: skip
def test_other_faults(fn, words):
    report = check(fn)
    assert not report and report.diagnosis
    assert words in repr(report)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_advice_on_a_dtype_names_the_one_that_it_returns(dtype):
    text = repr(check(lambda x, kernel_size: right(x, kernel_size).astype(dtype), dtypes="float16"))
    assert f"pass dtypes='{dtype}'" in text and "Give it dtype=x.dtype" in text
    assert ("float64" in text) == (dtype == "float64")


def test_narrow_indices_get_no_advice_on_floats():
    def narrow(x, kernel_size):
        values, indices = pooledu.max_pool_with_argmax(x, kernel_size)
        return values, indices.astype(np.int32)

    text = repr(check(narrow, "argmax"))
    assert "Give it dtype=np.int64" in text and "dtypes=" not in text


def test_a_wrong_dtype_on_every_call_does_not_hide_the_call_that_rules_mistakes_out(monkeypatch):
    def narrow(x, kernel_size):
        values, indices = pooledu.max_pool_with_argmax(x, kernel_size)
        return values, np.array(indices.tolist(), np.int16)  # which raises on a long row

    imitates, asked = diagnosis._imitates, []
    monkeypatch.setattr(diagnosis, "_imitates", lambda *args: asked.append(1) or imitates(*args))
    assert "Give it dtype=np.int64" in check(narrow, "argmax", layouts="W").diagnosis
    assert 0 < len(asked) < 1000


def test_a_gradient_through_int16_indices_fails_with_a_short_report():
    def narrow(grad, x, kernel_size, stride):
        dx, indices = np.zeros_like(x), pooledu.max_pool_with_argmax(x, kernel_size, stride)[1]
        np.add.at(dx.reshape(-1), indices.astype(np.int16), grad)
        return dx

    report, printed = check(narrow, "max_backward"), []
    assert report.x.size > 2**15 and len(repr(report)) < 2000
    exec(report.snippet, {"narrow": narrow, "print": printed.append})
    np.testing.assert_equal(printed, [report.expected, report.got])


@pytest.mark.parametrize("op", ["max", "argmax", "avg_backward"])
def test_an_output_buffer_that_is_reused(op):
    buffers = {}

    def thrifty(*arrays, kernel_size):
        result = OPERATORS[op](*arrays, kernel_size)
        result = result[1] if op == "argmax" else result
        out = buffers.setdefault(result.shape, result)
        out[...] = result
        return out

    report, printed = check(thrifty, op), []
    assert "until the next call writes over it" in repr(report)
    assert report.diagnosis.startswith("The numbers are right. Your calls share an output buffer.")
    exec(report.snippet, {"thrifty": thrifty, "print": printed.append})
    assert not np.array_equal(printed[1], report.got)


def test_views():
    def assumes_row_major(x, kernel_size):
        return right(x.ravel("K").reshape(x.shape), kernel_size)

    assert check(assumes_row_major) and check(right, views=True)
    report, printed = check(assumes_row_major, views=True), []
    exec(report.snippet, {"assumes_row_major": assumes_row_major, "print": printed.append})
    np.testing.assert_equal(printed, [report.expected, report.got])


def test_a_setting_under_another_name_is_pointed_out():
    report = check(lambda x, kernel_size, pad=0: right(x, kernel_size))
    assert "To have pad varied, call it padding" in repr(report)


def test_not_raising_for_nan():
    assert "should have raised a ValueError" in repr(check(right, nan_policy="raise"))


def test_the_report_shows_the_window_and_is_the_same_each_time():
    report = check(padding_with())
    assert repr(report) == repr(check(padding_with()))
    assert (report.x.tolist(), report.settings["padding"]) == ([[-1]], 1)
    assert "output[0, 0] is 0, and should be -1. Its window, x[0:1, 0:1], holds -1" in repr(report)
    assert "all of which have padding" in repr(report)
    assert report._repr_html_().count("class='is-chosen-absent'") == 3
    with pytest.raises(AssertionError, match="You pad with zeros"):
        report.raise_if_failed()


def test_changing_a_report_does_not_change_the_next():
    check(lambda x, kernel_size: x * 2).expected[...] = 5
    assert check(right)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("pool", "options"),
    [
        (looping(max), {}),
        (padding_with(constant_values=-1e9), {}),
        (backward(add=False), {"op": "max_backward", "ties": "split"}),
        (spoilt(lambda x, *_: x.shape[1] > 256), {}),
    ],
)
def test_the_snippet_reproduces_it(pool, options):
    report, printed = check(pool, **options), []
    exec(report.snippet, {pool.__name__: pool, "print": printed.append})
    np.testing.assert_equal(printed, [report.expected, report.got])
    assert "<div" in report._repr_html_()


def test_prints_and_warnings_are_kept_quiet(capsys):
    def chatty(x, kernel_size):
        print(np.float32(1) / 0)
        return right(x, kernel_size)

    assert check(chatty)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("fn", "options", "error", "words"),
    [
        (lambda x, w: x, {}, TypeError, r"fn\(x, w\) has no argument called kernel_size.*names="),
        (lambda x, w: x, {"names": {"v": "stride"}}, ValueError, "names has 'v'"),
        (lambda x, w: x, {"names": {"w": "width"}}, ValueError, "'width' is not one of"),
        (right, {"only_if": "even"}, ValueError, "only_if='even'"),
        (right, {"only_if": lambda x: False}, ValueError, "nothing was checked"),
        (right, {"output_size": 2}, ValueError, "no setting of op='max'"),
        (lambda x, **settings: x, {}, TypeError, "no argument called kernel_size"),
        (lambda x, kernel_size, out: x, {}, TypeError, "'out'"),
        (lambda x, kernel_size, /: x, {}, TypeError, "cannot be called with"),
        (lambda x, grad, kernel_size: x, {"op": "max_backward"}, TypeError, "grad first"),
        (right, {"op": "max_backward"}, TypeError, r"cannot be called with \(grad, x"),
        (cuda.jit(lambda x, kernel_size: None), {}, TypeError, "is a CUDA kernel"),
        (np.ones(2), {}, TypeError, "is not a function"),
        (max, {}, TypeError, "does not say what its arguments are"),
        (right, {"op": "mean"}, ValueError, "op='mean' is not one of"),
        (right, {"divisor": "padded"}, ValueError, "Try op='avg'"),
        (right, {"ties": "all"}, ValueError, "is for op='max_backward'"),
        (right, {"layouts": ["NCHW", "NHWC"]}, TypeError, "could not tell"),
        (right, {"layouts": "XY"}, ValueError, "only the letters"),
        (right, {"dtypes": complex}, TypeError, "dtypes="),
        (right, {"dtypes": []}, ValueError, "is empty"),
        (right, {"stride": 0}, ValueError, "stride=0"),
        (right, {"kernel_size": 1, "padding": 3}, ValueError, "only padding"),
    ],
)
def test_bad_arguments(fn, options, error, words):
    with pytest.raises(error, match=words):
        check(fn, **options)


def test_holding_the_padding_skips_kernels_that_it_swallows():
    assert check(lambda x, kernel_size: pooledu.max_pool(x, kernel_size, 2, 1), stride=2, padding=1)
