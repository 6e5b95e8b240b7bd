"""Pictures for the gallery's exhibits."""

from typing import Any

from pooledu.drawing.bits import bits_picture
from pooledu.drawing.canvas import Picture, boxes_picture
from pooledu.drawing.plotting import grids_picture
from pooledu.drawing.scene import Pick
from pooledu.drawing.text import number
from pooledu.ops.padded import Padded
from pooledu.viz import inputs
from pooledu.windows import Axis


def window_on_row(row: Any, start: int, kernel_size: int, title: str = "input") -> Picture:
    """A window anywhere, even where no sound setting would put one."""
    x = inputs.small_array("row", row)
    padded = Padded(x, [Axis(x.size, kernel_size)], [start + 1])
    marks = [padded.mark(tap) for tap in padded.window((start,))]
    return grids_picture([padded.grid(title)], Pick(marks))


def ranking(window: Any, start: Any) -> Picture:
    """A window's values and a scan's starting value, from least to greatest."""
    first = f"the start\n{number(start, 3)}"
    boxes = {number(value): value for value in inputs.small_array("window", window)}
    boxes[first] = start
    return boxes_picture([sorted(boxes, key=boxes.__getitem__)], {}, marked=[first])


def integer_bits(value: int) -> Picture:
    return bits_picture(f"the 32 bits of {value:,}", f"{value:032b}", width=8, kept=32)
