"""The five frameworks' windows on one row, one under another."""

from typing import Any

import numpy as np

from pooledu.drawing.canvas import Picture
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.plotting import grids_picture
from pooledu.drawing.scene import Grid, Mark, Pick, Scene
from pooledu.drawing.text import number
from pooledu.frameworks import compare
from pooledu.frameworks.calls import TITLES, Settings, default_shape, obvious
from pooledu.ops.padded import Padded
from pooledu.viz import inputs


def _scene(
    row: Any, op: str, kernel_size: int, stride: int, padding: int, ceil_mode: bool
) -> Scene:
    x = inputs.small_array("row", row)
    result = compare(x, kernel_size, stride, padding, op=op, ceil_mode=ceil_mode)
    wanted = Settings.checked(1, op, kernel_size, stride, padding, 1, ceil_mode)
    outputs: Any = result.outputs
    rows = {}
    for name, title in TITLES.items():
        if layer := obvious(name, wanted).layer(default_shape(name, x.shape)):
            gives = ", ".join(number(value, 3) for value in outputs[name])
            rows[f"{title} gives {gives}"] = Padded(x, layer.axes, outputs[name].shape)
    positions = [position for padded in rows.values() for position in padded.drawn[0]]
    for padded in rows.values():  # so that their elements line up
        padded.drawn = [range(min(positions), max(positions) + 1)]

    def pick(o: int) -> Pick:
        marks = [Mark(len(rows), 0, o, "chosen")]
        for grid, padded in enumerate(rows.values()):
            if o < padded.axes[0].count:
                marks += [padded.mark(tap, grid=grid) for tap in padded.window((o,))]
        return Pick(marks)

    count = max(padded.axes[0].count for padded in rows.values())
    grids = [padded.grid(title) for title, padded in rows.items()]
    grids.append(Grid.of_labels("output number", np.arange(count)))
    reasons = [f"{TITLES[name]}: {' '.join(why)}" for name, why in result.reasons.items() if why]
    return Scene(grids, "\n".join(reasons) or "All five agree.", len(rows), pick)


def windows(row: Any, kernel_size: int, stride: int, padding: int) -> Picture:
    """The first window of each."""
    scene = _scene(row, "max", kernel_size, stride, padding, False)
    return grids_picture(scene.grids[:-1], Pick(scene.pick(0).marks[1:]))


def explorer(row: Any) -> Explorer:
    controls = [
        Control("op", ["max", "avg"], "max"),
        Control("kernel_size", [2, 3, 4], 3),
        Control("stride", [1, 2, 3], 2),
        Control("padding", [0, 1], 1),
        Control("ceil_mode", [False, True], False),
    ]
    hint = "Press play, or pick an output's number."
    return Explorer(controls, lambda **settings: _scene(row, **settings), "output", hint)
