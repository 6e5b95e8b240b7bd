"""TensorFlow's scan of one window, a step at a time, and where its switch leads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pooledu.bugs import tf_nanprop
from pooledu.bugs.helpers import LOWEST
from pooledu.bugs.helpers.nan_scan import forward
from pooledu.bugs.helpers.tf_kernels import replaces_after, replaces_before
from pooledu.drawing.canvas import Picture, boxes_picture
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.scene import Box, Cell, Grid, Link, Mark, Pick, Scene, cell_of
from pooledu.drawing.text import number
from pooledu.viz import inputs

COMPARISONS = {
    "off": (replaces_before, "{value} > {best}"),
    "on": (replaces_after, "not ({value} <= {best})"),
    "ours": (tf_nanprop.replaces_soundly, "{best} == {best} and not ({value} <= {best})"),
}
HINT = "Press play, or pick an element of the window to scan as far as that one."


def explore(windows: Sequence[Any]) -> Explorer:
    """Step through any of these windows, with the switch off or on, or with our comparison."""
    rows = [inputs.small_array("window", w).ravel().astype(np.float32) for w in windows]
    if not rows:
        raise ValueError("windows is empty. Give at least one, such as [[9, nan, 1, 2]].")
    named = {", ".join(map(number, row)): row for row in rows}
    first = next(iter(named))
    controls = [Control("window", list(named), first), Control("switch", list(COMPARISONS), "on")]
    return Explorer(controls, lambda window, switch: _scene(named[window], switch), "step", HINT)


def _shown(value: Any) -> str:
    return "LOWEST" if value == LOWEST else number(value)


def _cell(value: Any) -> Cell:
    return Cell("LOWEST") if value == LOWEST else cell_of(value)


def _scene(window: Any, switch: str) -> Scene:
    replaces, test = COMPARISONS[switch]
    states = [(LOWEST, -1)]
    for steps in range(1, window.size + 1):  # the kernel's answer for the elements so far
        values, indices = forward(replaces, [window[:steps]], (1, steps), 1)
        states.append((values[0, 0], indices.item()))

    def pick(step: int) -> Pick:
        (best, _), (new_best, index) = states[step], states[step + 1]
        asked = test.format(value=number(window[step]), best=_shown(best))
        verdict = "true, so the best is replaced" if index == step else "false, so the best stays"
        marks = [Mark(grid, 0, step, "chosen") for grid in range(3)]
        if index >= 0:
            marks.append(Mark(0, 0, index, "ringed"))
        now = f"Now best = {_shown(new_best)}, index = {index}."
        return Pick(marks, [f"{asked} is {verdict}.", now])

    grids = [
        Grid.of("window", window),
        Grid("best", [[_cell(best) for best, _ in states[1:]]]),
        Grid("index", [[Cell(str(index)) for _, index in states[1:]]]),
    ]
    value, index = states[-1]
    summary = f"The scan starts at LOWEST, and gives {_shown(value)} at index {index}."
    return Scene(grids, summary, 0, pick, stacked=True, filling=[1, 2])


def nan_switch() -> Picture:
    op, cudnn, own = "the op's flag: propagate_nans", "cuDNN", "TensorFlow's\nown kernel"
    arrows = {
        (tf_nanprop.SWITCH, op): "read once, when\nthe op is constructed",
        (op, cudnn): "NCHW",
        (op, own): "NHWC",
    }
    return boxes_picture([[tf_nanprop.SWITCH], [op], [cudnn, own]], arrows, marked=[own])


def explore_the_kernel(plane: Any) -> Explorer:
    """A plane in 2 × 2 windows, through the whole kernel, with the switch off and on."""
    x = inputs.small_array("plane", plane)

    def draw(propagate_nans: bool) -> Scene:
        values, indices = tf_nanprop.after(x, 2, 2, propagate_nans=propagate_nans)

        def pick(which: int) -> Pick:
            row, column = divmod(which, values.shape[1])
            marks = [Mark(0, 2 * row + h, 2 * column + w, "chosen") for h, w in np.ndindex(2, 2)]
            window, index = Box.around(marks), int(indices[row, column])
            marks += [Mark(grid, row, column, "chosen") for grid in (1, 2)]
            if index >= 0:
                marks.append(Mark(0, index // x.shape[1], index % x.shape[1], "ringed"))
            line = f"This window gives {_shown(values[row, column])}, at index {index}."
            return Pick(marks, [line], [Link(window, Box(1, row, column))], window)

        shown = Grid("values", [list(map(_cell, row)) for row in values])
        return Scene([Grid.of("x", x), shown, Grid.of_labels("indices", indices)], "", 1, pick)

    return Explorer([Control("propagate_nans", [False, True], False)], draw)
