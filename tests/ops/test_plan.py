"""The cache of plans never changes an answer, and the way to a kernel is short."""

import gc
import sys
import weakref
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pooledu
from pooledu.ops import plan
from pooledu.ops.placement import Sliding

X = np.arange(36, dtype=np.float32).reshape(6, 6)


class Size:
    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value

    def __repr__(self):
        return "a size"


@pytest.mark.parametrize("wrap", [lambda s: s, lambda s: (s, s), lambda s: [s, s]])
def test_a_size_is_known_by_its_value_at_the_time(wrap, backend):
    size = Size(0)
    given = wrap(size)
    for size.value in (2, 3, 6):
        assert pooledu.max_pool(X, given, backend=backend).shape == (6 // size.value,) * 2
        assert pooledu.adaptive_avg_pool(X, given, backend=backend).shape == (size.value,) * 2


def test_every_way_to_write_a_size_shares_one_plan(fresh_plans):
    pair = namedtuple("pair", "h w")
    for size in [(2, 3), [2, 3], np.array([2, 3]), pair(2, 3), range(2, 4), (np.int8(2), Size(3))]:
        pooledu.max_pool(X, size, ceil_mode=np.False_, layout=np.str_("HW"))
        pooledu.avg_pool(X, size, layout="HW")
    assert plan.plan_cache.cache_info().currsize == 1


@pytest.mark.parametrize(
    "name, good, bad",
    [
        ("kernel_size", 1, True),
        ("kernel_size", 2, 2.0),
        ("kernel_size", (2, 2), (2, 2.0)),
        ("kernel_size", (1, 1), np.array([True, True])),
        ("kernel_size", 2, np.timedelta64(2, "s")),
        ("padding", [(0, 1), (0, 1)], [(0, 1), (False, 1)]),
        ("ceil_mode", True, 1),
        ("ceil_mode", False, np.array(False)),
        ("layout", "HW", ["H", "W"]),
    ],
)
def test_a_kept_plan_does_not_excuse_a_bad_argument(name, good, bad):
    pooledu.max_pool(X, **{"kernel_size": 2, name: good})
    with pytest.raises(TypeError, match=name):
        pooledu.max_pool(X, **{"kernel_size": 2, name: bad})


def test_a_kept_plan_still_looks_for_nan(kernels):
    pooledu.max_pool(X, 2, nan_policy="raise", backend="numba")
    with pytest.raises(ValueError, match="is NaN"):
        pooledu.max_pool(X * np.nan, 2, nan_policy="raise", backend="numba")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("size", [2, 4])
def test_operators_and_arrays_that_share_settings_do_not_disturb_each_other(kernels, size, step):
    dense = np.random.default_rng(0).standard_normal((2, 3, 4, 4), np.float32)
    channels_last = dense.transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2)
    grad = pooledu.max_pool(dense, size)
    calls = [(f, ()) for f in (pooledu.max_pool, pooledu.avg_pool, pooledu.max_pool_with_argmax)]
    calls += [(f, (grad,)) for f in (pooledu.avg_pool_backward, pooledu.max_pool_backward)]
    for x in (channels_last, dense)[::step]:
        for operator, grads in calls[::step]:
            got, right = (operator(*grads, x, size, backend=b) for b in ("numba", "loops"))
            assert_allclose(got, right, atol=1e-6)


def test_only_so_many_plans_are_kept_and_one_in_use_is_among_them(fresh_plans):
    def plan_of(size):
        return plan.plan_for(np.zeros(size), Sliding(1), "propagate", None, "numpy")

    in_use, idle = plan_of(1), weakref.ref(plan_of(2))
    for size in range(3, 2 * plan.MAX_PLANS):
        plan_of(size)
        assert plan_of(1) is in_use
    assert idle() is None and plan.plan_cache.cache_info().currsize == plan.MAX_PLANS


def test_a_kept_plan_keeps_no_array_alive(fresh_plans, backend):
    x = X.copy()
    held = weakref.ref(x)
    pooledu.max_pool(x, 2, backend=backend)
    del x
    gc.collect()
    assert held() is None


def test_stepping_into_an_operator_leads_straight_to_its_kernel():
    stacks = []

    def note(frame, event, arg):
        if event == "call" and frame.f_code.co_name == "winner":
            frames = [frame := frame.f_back for _ in range(4)]
            stacks.append([(Path(f.f_code.co_filename).stem, f.f_code.co_name) for f in frames])

    sys.setprofile(note)
    try:
        pooledu.max_pool([1, 2], 2, backend="loops")
    finally:
        sys.setprofile(None)
    [(*ours, (caller, _))] = stacks
    assert ours == [("loops", "max_pool"), ("plan", "max_pool"), ("pooling", "max_pool")]
    assert caller == "test_plan"
