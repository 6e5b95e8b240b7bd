"""Pictures of Paddle's divisor. Every number comes from the exhibit."""

from typing import Any

import numpy as np

from pooledu.bugs.helpers import paddle_kernels as paddle
from pooledu.bugs.helpers.paddle_kernels import AveragePool, in_loops
from pooledu.drawing.canvas import Picture
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.plotting import grids_picture
from pooledu.drawing.scene import Box, Grid, Mark, Pick, Scene
from pooledu.drawing.text import counted, number
from pooledu.ops.padded import Padded
from pooledu.viz import inputs
from pooledu.viz.explorers import census
from pooledu.windows import Axis

RULES = {"before": paddle.pool_size_before, "after": paddle.pool_size_after}


def explore(x: Any) -> Explorer:
    """Both sides of the fix on one small plane, with the divisor of the picked output."""
    plane = np.atleast_2d(inputs.small_array("x", x))
    controls = [
        Control("kernel_size", [2, 3], 2),
        Control("stride", [2, 3], 2),
        Control("padding", [0, 1], 0),
        Control("ceil_mode", [False, True], True),
        Control("exclusive", [False, True], False),
    ]
    return Explorer(controls, lambda **given: _scene(AveragePool([[plane]], **given)))


def _scene(layer: AveragePool) -> Scene:
    plane, shape = layer.x[0, 0], layer.output_shape[2:]
    padded = Padded(plane, layer.axes, shape)
    outputs = {side: layer.forward(side == "after", "numpy")[0, 0] for side in RULES}
    divisors = {side: layer.divisors(rule) for side, rule in RULES.items()}

    def pick(which: int) -> Pick:
        output = divmod(which, shape[1])
        regions = padded.window(output)
        marks, lines = list(map(padded.mark, regions)), [census(list(regions.values()))]
        window = Box.around(marks)
        real = (slice(*axis.bounds(o)) for axis, o in zip(layer.axes, output, strict=True))
        total = number(plane[*real].sum())
        for grid, side in enumerate(RULES, start=1):
            marks.append(Mark(grid, *output, "chosen"))
            divisor, result = divisors[side][output], number(outputs[side][output])
            lines.append(f"{side.capitalize()}: {total} / {divisor} = {result}")
        return Pick(marks, lines, window=window)

    differing = np.sum(~np.isclose(outputs["before"], outputs["after"], equal_nan=True))
    grids = [padded.grid(), *(Grid.of(side, out) for side, out in outputs.items())]
    return Scene(grids, f"The fix changes {counted(differing, 'output')}.", 2, pick, filling=[1, 2])


def two_pool_sizes(row: Any, kernel_size: int, stride: int, padding: int, at: int) -> Picture:
    """The elements that each of the fix's two assignments counts, for window `at` of a row."""
    x = inputs.small_array("row", row)
    padded = Padded(x, [Axis(x.size, kernel_size, stride, 1, padding, padding)], [at + 1])
    start, grids, marks = at * stride - padding, [], []
    for grid, exclusive in enumerate([False, True]):
        size = paddle.pool_size_after(start, kernel_size, x.size, padding, exclusive)
        which = "second, after the clamp" if exclusive else "first, before the clamp"
        grids.append(padded.grid(f"{which}: pool_size = {size}"))
        counts = ["input"] if exclusive else ["input", "padding"]
        taps = [tap for tap, region in padded.window((at,)).items() if region in counts]
        marks += [padded.mark(tap, grid=grid) for tap in taps]
    return grids_picture(grids, Pick(marks))


def explore_the_kernel() -> Explorer:
    """A cube of ones, through the whole kernel, with each of its switches."""

    def draw(fixed: bool, exclusive: bool, adaptive: bool) -> Scene:
        out, twos = np.empty((1, 1, 2, 2, 2)), (2, 2, 2)
        in_loops(np.ones((1, 1, 3, 3, 3)), twos, twos, (0, 0, 0), exclusive, adaptive, fixed, out)

        def pick(which: int) -> Pick:
            h, w = divmod(which, 2)
            lines = [f"out[{d}, {h}, {w}] = {number(out[0, 0, d, h, w])}" for d in (0, 1)]
            return Pick([Mark(d, h, w, "chosen") for d in (0, 1)], lines)

        grids = [Grid.of(f"depth {d}", plane) for d, plane in enumerate(out[0, 0])]
        wrong = counted(int(np.sum(out != 1)), "output")
        summary = f"Every average of ones should be 1. Wrong: {wrong}."
        return Scene(grids, summary, 1, pick, filling=[0, 1])

    controls = [Control(name, [False, True], False) for name in ("fixed", "exclusive", "adaptive")]
    return Explorer(controls, draw, hint="Tick fixed to take the bug out.")
