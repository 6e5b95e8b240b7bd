"""The calls to try: many settings with ordinary values, a few with awkward ones, and large inputs.

Bugs in the windows show on any values, and bugs in the values show in any window, so the two
need not be multiplied in full.
"""

import functools
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import RandomState  # its stream, unlike a Generator's, is the same for ever

from pooledu._support.arrays import Array, Shape, float_type
from pooledu.checking.adapter import Adapted
from pooledu.checking.contract import CheckCase, Contract, WindowSettings, fitting, placed
from pooledu.checking.oracle import run
from pooledu.ops import arguments
from pooledu.ops.layout import Layout

CHOICES: dict[str, list[Any]] = {
    "kernel_size": [1, 2, 3, 4, 5],
    "stride": [1, 2, 3, 4],
    "padding": [0, 1, 2],
    "dilation": [1, 2, 3],
    "ceil_mode": [False, True],
}
WIDEST_DILATED = 7  # the span of a window with gaps
LARGEST_HELD = 2**14  # inputs are made large enough for the window
SHAPES = 500  # shared out among the settings


class Values:
    def __init__(self, dtype: np.dtype[Any], specials: Array) -> None:
        self.dtype, self.specials, self.random = dtype, specials, RandomState(0)

    def mixed(self, shape: Shape) -> Array:
        """Both signs, and every digit that the type holds."""
        if self.dtype.kind == "f":
            return self.random.uniform(-9, 9, shape).astype(self.dtype)
        if self.dtype.kind == "b":
            return self.random.rand(*shape) < 0.3
        limits = np.iinfo(self.dtype)
        return self.random.randint(max(limits.min, -999), min(limits.max, 999), shape, self.dtype)

    def negative(self, shape: Shape) -> Array:
        x = self.mixed(shape)
        return -np.abs(x) if self.dtype.kind in "fi" else x

    def tied(self, shape: Shape) -> Array:
        low = -1 if self.dtype.kind in "fi" else 0
        return self.random.randint(low, 2, shape).astype(self.dtype)

    def sprinkled(self, shape: Shape) -> Array:
        """One kind of special value, here and there."""
        special = self.specials[self.random.randint(len(self.specials))]
        return np.where(self.random.rand(*shape) < 0.3, special, self.mixed(shape))

    def constant(self, shape: Shape) -> Iterator[Array]:
        for value in [0, *self.specials]:
            yield np.full(shape, value, self.dtype)

    def in_each_position(self, shape: Shape) -> Iterator[Array]:
        for special in self.specials:
            for element in np.ndindex(shape):
                x = self.mixed(shape)
                x[element] = special
                yield x

    def awkward(self, shape: Shape) -> Iterator[Array]:
        """Special values side by side, and values that only their last digit tells apart."""
        for _ in range(4):
            yield self.random.choice(self.specials, shape)
        if self.dtype.kind == "f":
            steps = self.random.randint(0, 4, shape) * np.finfo(self.dtype).eps
            yield (1 + steps).astype(self.dtype)
        elif self.dtype.kind != "b":
            yield np.iinfo(self.dtype).max - self.random.randint(0, 4, shape, self.dtype)


def specials_for(contract: Contract, dtype: np.dtype[Any]) -> Array:
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind != "f":
        return np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    limits = np.finfo(dtype)
    # A sum may overflow or not, depending on its order, and both are right. So leave it room.
    # float16 needs none, since it should be added in float32.
    largest = limits.max / 2**14 if contract.averages and dtype.itemsize > 2 else limits.max
    nan = [] if contract.nan_policy is None else [np.nan]
    return np.array([*nan, -np.inf, np.inf, -largest, largest, limits.smallest_normal], dtype)


def ordinary(contract: Contract, window: WindowSettings) -> bool:
    """Whether every framework takes it: padding, if we chose it, is at most half the kernel."""
    if "padding" not in contract.varied:
        return True
    return bool(np.all(2 * np.array(window["padding"]) <= window["kernel_size"]))


@functools.lru_cache(maxsize=8)  # the cases keep their right answers
def search(contract: Contract) -> list[CheckCase]:
    cases = []
    for letters, dtype in itertools.product(contract.layouts, contract.dtypes):
        part = _search(contract, letters, dtype)
        cases += [*part.many_settings(), *part.awkward_values(), *part.large_inputs()]
        if contract.backward:
            cases += part.awkward_gradients()
        if contract.op.endswith(("argmax", "max_backward")):
            cases += part.large_indices()
    if not (cases := [case for case in cases if case.admitted]):
        raise ValueError("only_if is false for every call of the search, so nothing was checked.")
    return cases


def _search(contract: Contract, letters: str, dtype: np.dtype[Any]) -> "Search":
    for name, value in contract.held:
        sizes = map(int, re.findall(r"\d+", str(value)))  # however they are nested
        arguments.at_most(LARGEST_HELD, arguments.given(name, value), 0, *sizes)
    return (AdaptiveSearch if contract.adaptive else Search)(contract, Layout(letters), dtype)


class Search:
    """The cases for one layout and one dtype."""

    def __init__(self, contract: Contract, layout: Layout, dtype: np.dtype[Any]) -> None:
        self.contract, self.layout, self.rank = contract, layout, len(layout.pooled)
        self.values, self.random = Values(dtype, specials_for(contract, dtype)), RandomState(1)
        self.roomy = self._shape([2**30] * self.rank)  # a browser's lengths are 32-bit
        self.windows = self._windows()

    def easy(self, padding: int = 0, dilation: int = 1) -> CheckCase:
        """One that any function should manage, if it is written for this layout."""
        window = self._sound(2, 2, padding, dilation)
        axes = placed(self.roomy, self.layout, window).axes
        steps = [3 if self.contract.adaptive else axis.stride for axis in axes]
        shape = self._shape(np.add(self._least(window), steps), C=3)
        easiest = self._cases(window, shape, [self.values.mixed(shape)])
        # Padding that is held may swallow a window at this size, and not at others.
        return next(itertools.chain(easiest, self.many_settings()))

    def many_settings(self) -> Iterator[CheckCase]:
        each = min(max(SHAPES // len(self.windows), 3), 40)
        third = itertools.cycle([self.values.tied, self.values.sprinkled])
        for window in self.windows:
            for shape in itertools.islice(self._shapes(window), each):
                kinds = [self.values.mixed, self.values.negative, next(third)]
                yield from self._cases(window, shape, (kind(shape) for kind in kinds))

    def awkward_values(self) -> Iterator[CheckCase]:
        for wanted in [(1, 1), (2, 2), (3, 1), (3, 2, 1, 1, True)]:
            window = self._sound(*wanted)
            least = self._least(window)
            for plane, batch in [(least, {}), ([n + 3 for n in least], {"N": 2, "C": 2})]:
                shape = self._shape(plane, **batch)
                arrays = [*self.values.constant(shape), *self.values.awkward(shape)]
                if np.prod(shape) <= 16:
                    arrays += self.values.in_each_position(shape)
                yield from self._cases(window, shape, arrays)

    def awkward_gradients(self) -> Iterator[CheckCase]:
        """Very large and very small ones, which need every digit of their type."""
        case = self.easy()
        limits = np.finfo(float_type(case.x.dtype))
        for scale in (float(limits.max) / 2**14, float(limits.smallest_normal) ** 0.5):
            yield replace(case, grad_scale=scale / 7)

    def large_inputs(self) -> Iterator[CheckCase]:
        """Past the usual sizes of a vector, a warp and a block, along each axis."""
        usual = self._sound(3, 2, 1)
        least = self._least(usual)
        plans = [(usual, self._shape([n + 2 for n in least], N=3, C=35))]
        for axis in range(self.rank):
            long = [n + (800 if a == axis else 0) for a, n in enumerate(least)]
            plans.append((usual, self._shape(long)))
        side = {1: 4100, 2: 64, 3: 16}[self.rank]  # more elements than float16 can count
        larger, whole = self._sound(7, 5, 3, 1, True), self._sound(side, side)
        for window, more in [(usual, side // 2), (larger, side // 3), (whole, 0)]:
            plane = [n + more + axis for axis, n in enumerate(self._least(window))]
            plans.append((window, self._shape(plane)))
        for window, shape in plans:
            arrays = [self.values.negative(shape), self.values.sprinkled(shape)]
            yield from self._cases(window, shape, arrays)

    def large_indices(self) -> Iterator[CheckCase]:
        """A plane whose last windows start past what 16 bits can count."""
        window, more = self._sound(2, 8), {1: 66_000, 2: 264, 3: 40}[self.rank]
        shape = self._shape(np.add(self._least(window), more))
        yield from self._cases(window, shape, [np.zeros(shape, self.values.dtype)])

    def _cases(
        self, window: WindowSettings, shape: Shape, arrays: Iterable[Array]
    ) -> Iterator[CheckCase]:
        if windows := fitting(shape, self.layout, window):
            yield from (CheckCase(self.contract, x, self.layout, window, windows) for x in arrays)

    def _sound(self, *values: Any) -> WindowSettings:
        window = self._window(*values)
        return window if fitting(self.roomy, self.layout, window) else self.windows[0]

    def _window(self, *values: Any) -> WindowSettings:
        """The settings that are varied or held. `values` come in the order of `CHOICES`."""
        plainest = {name: choices[0] for name, choices in CHOICES.items()}
        wanted = plainest | dict(zip(CHOICES, values, strict=False))
        window = {name: wanted[name] for name in self.contract.varied} | dict(self.contract.held)
        if not ordinary(self.contract, window):
            window["padding"] = int(np.min(window["kernel_size"])) // 2
        return self._with_tuples(window)

    def _with_tuples(self, window: dict[str, Any]) -> WindowSettings:
        return window | {name: (window[name],) * self.rank for name in self.contract.per_axis}

    def _windows(self) -> list[WindowSettings]:
        windows: list[WindowSettings] = []
        for values in itertools.product(*CHOICES.values()):
            wanted = dict(zip(CHOICES, values, strict=True))
            span = (wanted["kernel_size"] - 1) * wanted["dilation"] + 1
            if span <= WIDEST_DILATED and (window := self._window(*values)) not in windows:
                windows.append(window)
        windows = [self._mixed_axes(window, windows) for window in windows]
        # Padding that is held may swallow the smaller kernels. If it does all, `_least` says so.
        return [window for window in windows if fitting(self.roomy, self.layout, window)] or windows

    def _mixed_axes(self, window: WindowSettings, others: list[WindowSettings]) -> WindowSettings:
        """With `per_axis`, each axis after the first takes its settings from another window."""
        if not self.contract.per_axis:
            return window
        donors = [window, *(others[i] for i in self.random.randint(len(others), size=2))]
        mixed = dict(window)
        for name in self.contract.per_axis:
            mixed[name] = tuple(donor[name][0] for donor in donors[: self.rank])
        return mixed if ordinary(self.contract, mixed) else window

    def _least(self, window: WindowSettings) -> list[int]:
        """The smallest plane that a window fits in. A held setting that is unsound raises here."""
        axes = placed(self.roomy, self.layout, window).axes
        return [max(1, axis.span - axis.before - axis.after) for axis in axes]

    def _shapes(self, window: WindowSettings) -> Iterator[Shape]:
        """The smallest input, then others that leave each number of elements over, on each axis."""
        least = self._least(window)
        yield self._shape(least)
        stride = int(np.max(window.get("stride", window["kernel_size"])))
        while True:
            extras = [self.random.permutation(2 * stride + 2) for _ in least]
            for plane in np.transpose(extras) + least:
                n, c = self.random.randint(1, [3, 4])
                yield self._shape(plane, N=n, C=c)

    def _shape(self, plane: Iterable[int], **batch: int) -> Shape:
        sizes = batch | dict(zip(self.layout.pooled, plane, strict=True))
        return tuple(int(sizes.get(letter, 1)) for letter in self.layout.letters)


class AdaptiveSearch(Search):
    """The same for adaptive pooling. What was a kernel size is taken for the output's."""

    def _window(self, *values: Any) -> WindowSettings:
        return self._with_tuples(dict(self.contract.held) or {"output_size": min(values[0], 7)})

    def _least(self, window: WindowSettings) -> list[int]:
        placed(self.roomy, self.layout, window)  # which raises if a held size is unsound
        return [1] * self.rank

    def _shapes(self, window: WindowSettings) -> Iterator[Shape]:
        counts = np.minimum(placed(self.roomy, self.layout, window).output_shape, 8)
        for turn in itertools.count():
            any_size, a_multiple = self.random.randint(1, [[12], [4]], (2, self.rank))
            n, c = self.random.randint(1, [3, 4])
            yield self._shape(any_size if turn % 3 else counts * a_multiple, N=n, C=c)


LAYOUTS = ("HW", "NCHW", "NHWC", "CHW", "HWC", "NCW", "NCDHW", "W")
Way = tuple[Adapted, Contract]  # of calling a function


def fitted(given: Adapted, asked: Contract, any_layout: bool) -> Way:
    """The first way of calling it that suits it, or failing that the first that comes nearest."""
    nearest = misshapen = None
    for fn, contract in _ways_to_call(given, asked, any_layout):
        try:
            cases = _search(contract, contract.layouts[0], contract.dtypes[0])
            fault = run(fn, cases.easy()).fault
        except ValueError:  # a held setting has another number of axes, or is unsound
            continue
        if fault == "shape" and contract.layouts == asked.layouts:
            misshapen = misshapen or (fn, contract)  # which at least runs, and shows its own bug
        if fault == "exception" or (fault in ("type", "shape") and fn is not given):
            continue
        # It may look at its padding or its dilation only where there is some.
        if not isinstance(run(fn, cases.easy(padding=1, dilation=2)).result, TypeError):
            return fn, contract
        nearest = nearest or (fn, contract)
    return nearest or misshapen or (given, asked)


def _ways_to_call(fn: Adapted, contract: Contract, any_layout: bool) -> Iterator[Way]:
    """As it was asked for. Then in other layouts, with more settings as tuples, and on tensors."""
    if not fn.tensors:
        yield fn, contract
    held = dict(contract.held)
    sizes = [name for name in contract.passed if name not in ("ceil_mode", "layout")]
    single = [n for n in sizes if n not in contract.per_axis and isinstance(held.get(n, 1), int)]
    tuples = [each for n in range(len(single) + 1) for each in itertools.combinations(single, n)]
    layouts = [(layout,) for layout in LAYOUTS] if any_layout else [contract.layouts]
    kinds = [True] if fn.tensors else [False, True][: 1 + ("torch" in sys.modules)]
    for tensors, more, layout in itertools.product(kinds, tuples, layouts):
        other = replace(contract, layouts=layout, per_axis=contract.per_axis + more)
        yield replace(fn, tensors=tensors), other
