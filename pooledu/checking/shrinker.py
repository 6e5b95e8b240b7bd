"""Make a failing case smaller, one step at a time, for as long as it still fails."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pooledu._support.arrays import Array
from pooledu.checking.adapter import Adapted
from pooledu.checking.cases import ordinary
from pooledu.checking.contract import CheckCase, WindowSettings, fitting
from pooledu.checking.oracle import Trial, run

PLAIN_VALUES = [0, 1, -1, 2, -2, 3, -3, 0.5]  # from the easiest to read
FEW_ELEMENTS = 64  # up to here, every crop and every element is tried
MAX_CALLS, PER_CALL = 4000, 512  # a call counts once more for each so many elements


def size(case: CheckCase) -> tuple[int, int]:
    return case.x.size, _weight(case, case.window)


def _weight(case: CheckCase, window: WindowSettings) -> int:
    return sum(int(np.sum(window[name])) for name in case.contract.varied)


def shrink(fn: Adapted, failure: Trial, cases: Sequence[CheckCase]) -> Trial:
    budget = MAX_CALLS
    searched = (case for case in cases if case.layout == failure.case.layout)
    windows = list({id(case.window): case.window for case in searched}.values())
    windows.sort(key=lambda window: _weight(failure.case, window))
    while True:
        case = failure.case
        steps = itertools.chain(
            _smaller(case, [case.window, *_lowered(case)]),
            _plainer(case),
            # Other settings may fit a smaller input: with padding, a 2 × 2 window fits one row.
            _smaller(case, windows if case.x.size <= FEW_ELEMENTS else []),
        )
        for step in steps:
            if (budget := budget - 1 - step.x.size // PER_CALL) < 0:
                return failure
            if step.admitted and (trial := run(fn, step)).severity >= failure.severity:
                failure = trial
                break
        else:
            return failure


def _smaller(case: CheckCase, windows: list[WindowSettings]) -> Iterator[CheckCase]:
    """Part of the input with any of these settings, or all of it with lower ones."""
    for x, window in itertools.product([*_crops(case.x), case.x], windows):
        smaller = (x.size, _weight(case, window)) < size(case)
        if smaller and (placed := fitting(x.shape, case.layout, window)):
            yield replace(case, x=x.copy(), window=window, windows=placed)


def _crops(x: Array) -> list[Array]:
    def cuts(n: int) -> list[slice]:
        if x.size <= FEW_ELEMENTS:
            return [slice(a, b) for a, b in itertools.combinations(range(n + 1), 2)]
        amounts = [n >> power for power in range(1, n.bit_length())]
        return [cut for by in amounts for cut in (slice(None, -by), slice(by, None))]

    crops = [x[(slice(None),) * axis + (cut,)] for axis, n in enumerate(x.shape) for cut in cuts(n)]
    return sorted((crop for crop in crops if crop.size < x.size), key=np.size)


def _lowered(case: CheckCase) -> Iterator[WindowSettings]:
    for name in case.contract.varied:
        for value in _lower(case.window[name]):
            window = {**case.window, name: value}
            if ordinary(case.contract, window):
                yield window


def _lower(value: Any) -> list[Any]:
    if isinstance(value, bool):
        return [False] if value else []
    if isinstance(value, tuple):
        return [(*value[:i], v, *value[i + 1 :]) for i, n in enumerate(value) for v in _lower(n)]
    return sorted({0, 1, value // 2, value - 1} & set(range(value)))


def _plainer(case: CheckCase) -> Iterator[CheckCase]:
    """The same call, with some elements changed to values that are easier to read."""
    x = case.x
    plain = [v for v in PLAIN_VALUES if np.array(v).astype(x.dtype) == v]
    rank = np.select([x == value for value in plain], range(len(plain)), len(plain))
    elements = np.arange(x.size).reshape(x.shape)
    for parts in [1, 2, 4, 8, x.size] if x.size <= FEW_ELEMENTS else [1, 2, 4, 8]:
        for part, (place, value) in itertools.product(range(parts), enumerate(plain)):
            chosen = (elements * parts // x.size == part) & (rank > place)
            if chosen.any():
                yield replace(case, x=np.where(chosen, x.dtype.type(value), x))
    if x.dtype.kind == "f":
        for digits in (0, 1):
            rounded = np.where(np.abs(x) < 100, x.round(digits) + 0, x)
            if not np.array_equal(rounded, x, equal_nan=True):
                yield replace(case, x=rounded)
