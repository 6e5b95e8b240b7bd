"""Who does what in a whole operator: a thread's window, an element's windows, a trip, a tile."""

import numpy as np

from pooledu.drawing.canvas import Canvas, Picture
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.palette import BLUE, GREY, ORANGE, STYLES
from pooledu.drawing.plotting import grids_picture
from pooledu.drawing.scene import Cell, Grid, Mark, Pick, Scene
from pooledu.drawing.text import counted, listed, number
from pooledu.ops.pooling import max_pool_backward, max_pool_with_argmax
from pooledu.viz import inputs
from pooledu.windows import Axis, Windows


def numbering(shape: tuple[int, int, int, int], thread: int) -> Picture:
    """The threads of a launch, as they stand in an NCHW output."""
    threads = np.arange(np.prod(shape)).reshape(shape)
    planes = list(np.ndindex(shape[:2]))
    n, c, row, column = map(int, np.unravel_index(thread, shape))
    grids = [Grid.of_labels("n={}, c={}".format(*plane), threads[plane]) for plane in planes]
    line = f"Thread {thread} writes out[{n}, {c}, {row}, {column}]."
    return grids_picture(grids, Pick([Mark(planes.index((n, c)), row, column, "ringed")], [line]))


def gather_explorer(plane: object) -> Explorer:
    x = inputs.small_array("plane", plane)

    def draw(kernel_size: int, stride: int, padding: int) -> Scene:
        window = kernel_size, stride, padding
        _, indices = max_pool_with_argmax(x, *window)
        grad = np.arange(1, 1 + indices.size).reshape(indices.shape)
        dx = max_pool_backward(grad, x, *window)
        axes = tuple(Axis(size, kernel_size, stride, 1, padding, padding) for size in x.shape)

        def pick(element: int) -> Pick:
            h, w = divmod(element, x.shape[1])
            asked = [output for output, elements in Windows(axes) if (h, w) in elements]
            won = [output for output in asked if indices[output] == element]
            marks = [Mark(0, h, w, "chosen"), *(Mark(1, r, c, "chosen") for r, c in asked)]
            marks += [Mark(grid, r, c, "ringed") for grid in (1, 2) for r, c in won]
            terms = listed([number(grad[output]) for output in won]) if won else "nothing"
            line = f"Element {element} is in {counted(len(asked), 'window')}, and collects {terms}."
            return Pick(marks, [line])

        grids = [
            Grid.of("dx", dx, numbered=True),
            Grid.of_labels("indices", indices),
            Grid.of("grad", grad),
        ]
        return Scene(grids, "", 0, pick)

    controls = [
        Control("kernel_size", [2, 3], 3),
        Control("stride", [2, 3], 2),
        Control("padding", [0, 1], 1),
    ]
    return Explorer(controls, draw, "thread", "Press play, or pick an element of dx.")


def round_trip() -> Picture:
    alt = "x is copied to the device. The kernel fills out and indices, which are copied back."
    canvas = Canvas(alt, 440, 236)
    for x, wide, title in [(1, 124, "host"), (264, 175, "device")]:
        canvas.box(x, 24, wide, 210, STYLES["absent"])
        canvas.write(x + 2, 10, title, 13, bold=True)
    for y, text, step in [(36, "x", "to_device"), (182, "out, indices", "copy_to_host")]:
        for x, wide in [(12, 102), (276, 151)]:
            canvas.box(x, y, wide, 40, STYLES["plain"])
            canvas.write(x + wide / 2, y + 21, text, 14, "center")
        canvas.write(195, y + 8, step, 13, "center")
    canvas.arrow([(114, 56), (276, 56)], BLUE, down=False)
    canvas.arrow([(276, 202), (114, 202)], ORANGE, down=False)
    canvas.box(276, 109, 151, 40, STYLES["chosen"])
    canvas.write(351, 130, "kernel[grid, block]", 13, "center")
    for y in (76, 149):
        canvas.arrow([(351, y), (351, y + 33)], GREY)
    return canvas.picture


def loading(block: tuple[int, int]) -> Picture:
    """The tile of a plane's top left block, for 3 × 3 windows with a padding of 1."""
    columns, rows = block
    threads, width = columns * rows, columns + 2

    def cell(r: int, c: int) -> Cell:
        turn, thread = divmod(r * width + c, threads)
        return Cell(str(thread), "absent" if 0 in (r, c) else "plain", "2nd" if turn else "")

    tile = [[cell(r, c) for c in range(width)] for r in range(rows + 2)]
    window = [Mark(0, r, c, "chosen" if r and c else "chosen-absent") for r, c in np.ndindex(3, 3)]
    grid = Grid("the tile, and the thread that fills each element", tile)
    return grids_picture([grid], Pick(window))
