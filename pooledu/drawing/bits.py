"""Grids of 0s and 1s, with the 1s marked."""

from typing import Any

import numpy as np

from pooledu.drawing.canvas import Picture
from pooledu.drawing.plotting import grids_picture
from pooledu.drawing.scene import Cell, Grid, Mark, Pick


def bits_picture(title: str, bits: str, width: int, kept: int) -> Picture:
    """Rows of bits with the 1s ringed. Those after the first `kept` are dashed."""
    cells = [Cell(bit, "plain" if place < kept else "absent") for place, bit in enumerate(bits)]
    rows = [cells[i : i + width] for i in range(0, len(bits), width)]
    ones = [Mark(0, *divmod(i, width), "ringed") for i, bit in enumerate(bits) if bit == "1"]
    return grids_picture([Grid(title, rows)], Pick(ones))


def ones_marked(title: str, array: Any) -> Picture:
    marks = [Mark(0, row, column, "chosen") for row, column in np.argwhere(array).tolist()]
    return grids_picture([Grid.of(title, array)], Pick(marks))
