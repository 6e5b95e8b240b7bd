"""A gradient's backward pass through overlapping windows and ties."""

from typing import Any

import numpy as np

from pooledu.drawing.canvas import Picture
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.plotting import grids_picture
from pooledu.drawing.scene import Box, Grid, Link, Mark, Pick, Scene
from pooledu.drawing.text import listed, number
from pooledu.ops.pooling import avg_pool_backward, max_pool_backward
from pooledu.viz import inputs
from pooledu.windows import Axis

GRAD, X, DX = range(3)


def _scene(grad: Any, x: Any, kernel_size: int, stride: int, op: str, ties: str) -> Scene:
    def backward(grad: Any) -> Any:
        if op == "avg":
            return avg_pool_backward(grad, x, kernel_size, stride)
        return max_pool_backward(grad, x, kernel_size, stride, ties=ties)

    axis, dx = Axis(len(x), kernel_size, stride), backward(grad)
    shares = list(map(backward, np.diag(grad)))  # what each output alone sends back

    def pick(o: int) -> Pick:
        takers = np.flatnonzero(shares[o]).tolist()
        marks = [Mark(X, 0, element, "chosen") for element in axis.elements(o)]
        window = Box.around(marks)
        marks += [Mark(GRAD, 0, o, "chosen")]
        marks += [Mark(grid, 0, element, "ringed") for grid in (X, DX) for element in takers]
        links = [Link(Box(GRAD, 0, o), Box(X, 0, element), "ringed") for element in takers]
        links += [Link(Box(X, 0, element), Box(DX, 0, element), "ringed") for element in takers]
        whom = listed([f"x[{element}]" for element in takers])
        each = f"{number(shares[o][takers[0]])} to {'each of ' if len(takers) > 1 else ''}{whom}"
        lines = [f"grad[{o}] = {number(grad[o])} sends {each}."]
        for element in takers:
            if len(terms := [number(share[element]) for share in shares if share[element]]) > 1:
                lines.append(f"dx[{element}] collects {' + '.join(terms)} = {number(dx[element])}.")
        return Pick(marks, lines, links, window)

    grids = [Grid.of("grad", grad), Grid.of("x", x), Grid.of("dx", dx)]
    summary = f"grad adds up to {number(np.sum(grad))}, and dx to {number(dx.sum())}."
    return Scene(grids, summary, GRAD, pick, stacked=True, idle=["ties"] if op == "avg" else [])


def gradient_routes(grad: Any, x: Any, kernel_size: int, stride: int, op: str = "max") -> Picture:
    """Every output's way back, at once."""
    scene = _scene(grad, x, kernel_size, stride, op, "first")
    picks = [scene.pick(o) for o in np.flatnonzero(grad).tolist()]
    rings = {mark for pick in picks for mark in pick.marks if mark.style == "ringed"}
    links = {link for pick in picks for link in pick.links}
    marks = sorted(rings) if op == "max" else []
    return grids_picture(scene.grids, Pick(marks, links=sorted(links)), stacked=True)


def explorer(row: Any) -> Explorer:
    x = inputs.small_array("row", row)

    def draw(op: str, ties: str, kernel_size: int, stride: int) -> Scene:
        grad = 6.0 * np.arange(1, Axis(x.size, kernel_size, stride).count + 1)  # halves and thirds
        return _scene(grad, x, kernel_size, stride, op, ties)

    controls = [
        Control("op", ["max", "avg"], "max"),
        Control("ties", ["first", "split", "all"], "first"),
        Control("kernel_size", [2, 3], 3),
        Control("stride", [1, 2, 3], 2),
    ]
    return Explorer(controls, draw, "output", "Press play, or pick an element of grad.")
