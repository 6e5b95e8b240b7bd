"""Windows that no stride describes: a copy of the row for each, with its elements marked."""

import itertools
from typing import Any

import numpy as np

from pooledu.drawing.canvas import Canvas, Picture
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.palette import BLUE, CELL, GREY, ORANGE, Style
from pooledu.drawing.plotting import grids_picture
from pooledu.drawing.scene import Box, Cell, Grid, Link, Mark, Pick, Scene
from pooledu.drawing.text import number
from pooledu.ops.adaptive import adaptive_avg_pool
from pooledu.ops.regions import Samples
from pooledu.viz import inputs
from pooledu.windows import Axis, adaptive, fractional


def _ladders(row: Any, axes: dict[str, Axis]) -> Picture:
    x = inputs.small_array("row", row)
    grids = [Grid.of(title, np.tile(x, (axis.count, 1))) for title, axis in axes.items()]
    marks = [
        Mark(place, o, element, "chosen")
        for place, axis in enumerate(axes.values())
        for o in range(axis.count)
        for element in axis.elements(o)
    ]
    return grids_picture(grids, Pick(marks))


def adaptive_windows(row: Any, output_size: int) -> Picture:
    return _ladders(row, {"one row for each window": adaptive(len(row), output_size)})


def fractional_windows(row: Any, kernel_size: int, output_size: int, seeds: list[int]) -> Picture:
    phases = {f"seed {seed}": np.random.default_rng(seed).random() for seed in seeds}
    size = len(row), kernel_size, output_size
    return _ladders(row, {title: fractional(*size, phase) for title, phase in phases.items()})


def explorer(row: Any) -> Explorer:
    x = inputs.small_array("row", row)

    def draw(output_size: int) -> Scene:
        axis, out = adaptive(x.size, output_size), adaptive_avg_pool(x, output_size)

        def pick(o: int) -> Pick:
            elements = axis.elements(o)
            edges = f"from {o * x.size / output_size:.3g} to {(o + 1) * x.size / output_size:.3g}"
            window = f"x[{elements.start}:{elements.stop}]"
            line = f"Its share runs {edges}, so it averages {window} to {number(out[o], 3)}."
            marks = [*(Mark(0, 0, c, "chosen") for c in elements), Mark(1, 0, o, "chosen")]
            box = Box.around(marks[:-1])
            return Pick(marks, [line], [Link(box, Box(1, 0, o))], box)

        sizes = " ".join(str(len(axis.elements(o))) for o in range(axis.count))
        grids = [Grid.of("x", x), Grid.of("output", out)]
        return Scene(grids, f"Window sizes: {sizes}.", 1, pick, stacked=True, filling=[1])

    return Explorer([Control("output_size", range(1, x.size + 2), 3)], draw)


def sample_points(box: tuple[float, float, float, float], bins: int = 2) -> Picture:
    """A box, given in elements as (left, top, right, bottom), and where RoI align samples it."""
    size, top = 6, 4
    spans = np.reshape(box, (2, 2)).T
    # Samples counts from the middle of the first element, and a picture from its edge.
    xs, ys = (Samples(span, bins, size, 2, aligned=True).places + 0.5 for span in spans)
    alt = f"A box from {box[:2]} to {box[2:]}, in {bins} × {bins} bins of four sample points."
    canvas = Canvas(alt, (size + 4) * CELL, size * CELL + top)

    def at(x: float, y: float) -> tuple[float, float]:
        return x * CELL, y * CELL + top

    for row, column in np.ndindex(size, size):
        canvas.cell(*at(column, row), Cell())
        canvas.dot(*at(column + 0.5, row + 0.5), 2, Style(GREY, fill=1))
    edges = [itertools.pairwise(np.linspace(low, high, bins + 1)) for low, high in spans]
    for (left, right), (upper, lower) in itertools.product(*edges):
        corners = [(left, upper), (right, upper), (right, lower), (left, lower), (left, upper)]
        canvas.line([at(*corner) for corner in corners], Style(BLUE, fill=0.1, line=2))
    for x, y in itertools.product(*(np.floor(p[0] - 0.5) + np.array([0.5, 1.5]) for p in (xs, ys))):
        canvas.line([at(x, y), at(xs[0], ys[0])], Style(ORANGE, line=1.6))
        canvas.dot(*at(x, y), 5, Style(ORANGE, line=1.6))
    for x, y in itertools.product(xs, ys):
        canvas.dot(*at(x, y), 3.5, Style(BLUE, fill=1))

    key = [
        ("an element's middle", 2, Style(GREY, fill=1)),
        ("a sample point", 3.5, Style(BLUE, fill=1)),
        ("the four that the\nfirst point blends", 5, Style(ORANGE, line=1.6)),
    ]
    for row, (text, radius, style) in enumerate(key, start=2):
        canvas.dot(*at(size + 0.5, row), radius, style)
        canvas.write(*at(size + 0.85, row), text, 13)
    return canvas.picture
