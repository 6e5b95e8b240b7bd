"""The explorer of windows. Every number in its scenes comes from the operators or their windows."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pooledu._support.arrays import Array
from pooledu.drawing.explorer import Explorer
from pooledu.drawing.scene import Box, Grid, Link, Mark, Pick, Scene
from pooledu.drawing.text import counted, cut_short, subscript, told_apart
from pooledu.ops import arguments
from pooledu.ops.arguments import PaddingLike, Sizes
from pooledu.ops.layout import Layout
from pooledu.ops.padded import Padded, row_and_column
from pooledu.ops.placement import Sliding
from pooledu.ops.pooling import avg_pool, max_pool_with_argmax
from pooledu.viz import inputs
from pooledu.windows import Position

USUAL_CHOICES: dict[str, Sequence[Any]] = {
    "op": ["max", "avg"],
    "kernel_size": [1, 2, 3, 4],
    "stride": [1, 2, 3],
    "padding": [0, 1, 2],
    "ceil_mode": [False, True],
    "divisor": ["input", "padded", "kernel"],
}
OUTPUT, INDICES = 1, 2  # the grids after the input
MAX_TERMS = 25  # longer lists of values are cut short


def explore(
    x: Any,
    kernel_size: Sizes = 2,
    stride: Sizes | None = None,
    padding: PaddingLike = 0,
    *,
    op: str = "max",
    vary: Mapping[str, Sequence[Any]] | None = None,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    divisor: str | int = "input",
    nan_policy: str = "propagate",
) -> Explorer:
    """`window` with controls: change the settings, and pick the output to explain.

    Args:
        vary: The arguments that get a control, each with its choices, such as
            ``{"stride": [1, 2, 3]}``. By default ``op``, ``kernel_size``, ``stride``, ``padding``,
            ``ceil_mode`` and ``divisor`` do, and ``nan_policy`` too if ``x`` holds a NaN.
            There may be up to 100,000 combinations.

    The other arguments say where the controls start. When a move would make the settings
    invalid, the other controls give way.

    >>> explore([3, 1, -4, -1], 2, vary={"stride": [1, 2]})
    Explorer of stride. Run this cell to use it.
    input: 3 1 -4 -1
    output: 3 -1
    Size 4 in, 2 out.
    output[0] = max(3, 1) = 3
    The winner is input[0].
    """
    x = inputs.small_array("x", x)
    if vary is None:
        for_nan = {"nan_policy": ["propagate", "omit"]} if np.isnan(x).any() else {}
        vary = {**USUAL_CHOICES, **for_nan}
    if stride is None and "stride" in vary:
        stride = kernel_size
    settings: dict[str, Any] = {
        "kernel_size": kernel_size,
        "stride": stride,
        "padding": padding,
        "dilation": dilation,
        "ceil_mode": ceil_mode,
        "op": op,
        "divisor": divisor,
        "nan_policy": nan_policy,
    }

    def draw(**changed: Any) -> Scene:
        return Pooled(x, **settings | changed).scene()

    draw()  # 2.0 and True equal a slider's choices, so check them before they are matched to one
    return Explorer(inputs.controls(vary, settings), draw)


class Pooled:
    """A 1-D or 2-D array, pooled once, and able to explain each output."""

    def __init__(
        self, x: Array, op: str, divisor: str | int, nan_policy: str, **window: Any
    ) -> None:
        self.x, self.omit_nan = x, nan_policy == "omit"
        self.op = arguments.choice("op", op, ["max", "argmax", "avg"])
        layout = Layout.of("x", x.shape, None)
        self.windows = Sliding(**window, divisor=divisor).windows(x.shape, layout)
        self.padded = Padded(x, self.windows.axes, self.windows.output_shape)
        if op == "avg":
            self.out = avg_pool(x, **window, divisor=divisor, nan_policy=nan_policy)
        else:
            self.out, self.indices = max_pool_with_argmax(x, **window, nan_policy=nan_policy)

    def scene(self) -> Scene:
        unread = self._unread()
        drawn = self.padded.grid(numbered=self.op == "argmax", shaded=unread)
        grids = [drawn, Grid.of("output", self.out)]
        if self.op == "argmax":
            grids.append(Grid.of_labels("indices", self.indices))
        matters = {"divisor": self.op == "avg", "nan_policy": np.isnan(self.x).any()}
        idle = [control for control in matters if not matters[control]]
        summary, filling = self._summary(len(unread)), range(OUTPUT, len(grids))
        return Scene(grids, summary, OUTPUT, self.pick, self.x.ndim == 1, filling, idle)

    def _unread(self) -> set[Position]:
        covered = [{i for o in range(a.count) for i in a.elements(o)} for a in self.windows.axes]
        return set(np.ndindex(self.x.shape)) - set(itertools.product(*covered))

    def _summary(self, unread: int) -> str:
        sizes = [" × ".join(map(str, array.shape)) for array in (self.x, self.out)]
        text = f"Size {sizes[0]} in, {sizes[1]} out."
        pads = [(axis.before, axis.after) for axis in self.windows.axes]
        if any(map(any, pads)):
            text += f" Padding (before, after): {' and '.join(map(str, pads))}."
        if unread:
            text += f" Never read: {counted(unread, 'element')}, shaded."
        return text

    def pick(self, which: int) -> Pick:
        output = tuple(map(int, np.unravel_index(which, self.out.shape)))
        regions = self.padded.window(output)
        elements = self.windows.elements(output)
        omitted = [element for element in elements if self.omit_nan and np.isnan(self.x[element])]

        marks = list(map(self.padded.mark, regions))
        window, result = Box.around(marks), Box(OUTPUT, *row_and_column(output))
        terms = [self.x[element] for element in elements if element not in omitted]
        marks += [self.padded.mark(element, "struck") for element in omitted]
        marks.append(Mark(OUTPUT, *row_and_column(output), "chosen"))
        if self.op == "argmax":
            marks.append(Mark(INDICES, *row_and_column(output), "chosen"))
        if self.op != "avg" and terms:
            marks.append(self.padded.mark(self._winner(output), "ringed"))

        explain = self._explain_average if self.op == "avg" else self._explain_max
        if terms:
            lines = explain(output, terms, len(omitted))
        else:
            lines = [f"{subscript('output', output)} = NaN: with NaN left out, nothing remains."]
        if omitted or self._has_absent_cells():
            lines.append(census(list(regions.values()), len(omitted)))
        return Pick(marks, lines, [Link(window, result)], window)

    def _has_absent_cells(self) -> bool:
        return tuple(map(len, self.padded.drawn)) != self.x.shape

    def _winner(self, output: Position) -> Position:
        return tuple(map(int, np.unravel_index(self.indices[output], self.x.shape)))

    def _explain_max(self, output: Position, terms: list[Any], omitted: int) -> list[str]:
        best, winner = self.out[output], self._winner(output)
        ties = sum(term == best for term in terms)
        if np.isnan(best):
            why = ", the first NaN"
        else:
            why = f", the first of {ties} that tie" if ties > 1 else ""
        *values, result = told_apart([*terms, best])
        lines = [
            f"{subscript('output', output)} = max({_joined(values, ', ')}) = {result}",
            f"The winner is {subscript('input', winner)}{why}.",
        ]
        if self.op == "argmax":
            steps = f"{winner[0]} × {self.x.shape[1]} + {winner[1]} = " if self.x.ndim == 2 else ""
            lines[1] += f" Its index is {steps}{self.indices[output]}."
        return lines

    def _explain_average(self, output: Position, terms: list[Any], omitted: int) -> list[str]:
        divisor = self.windows.divisor(output, omitted)
        *values, result = told_apart([*terms, self.out[output]])
        total = _joined(values, " + ").replace("+ -", "- ")
        counts = {
            "input": "counts the elements inside the input",
            "padded": "counts the elements inside the padded input",
            "kernel": "counts the whole window",
        }.get(str(self.windows.rule), "is fixed")
        less = f", less {omitted} omitted" if omitted and self.windows.counts_elements else ""
        mean = f"{subscript('output', output)} = ({total}) / {divisor} = {result}"
        if self.windows.counts_elements and not (omitted or self._has_absent_cells()):
            return [mean]  # every rule gives the same
        return [mean, f"The divisor, {divisor}, {counts}{less}."]


def _joined(values: list[str], separator: str) -> str:
    return separator.join(cut_short(values, MAX_TERMS))


def census(regions: list[str], omitted: int = 0) -> str:
    parts = [counted(regions.count("input"), "real element")]
    if omitted:
        parts[0] += f" ({omitted} NaN, left out)"
    parts += [f"{regions.count(r)} of {r}" for r in ("padding", "overhang") if r in regions]
    return f"The window holds {', '.join(parts)}."
