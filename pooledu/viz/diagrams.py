"""Pictures that each serve one passage of the book."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pooledu.bugs.keras_mean_vs_avg import LAYER_SENDS
from pooledu.bugs.tf_nanprop import SWITCH
from pooledu.drawing.boxes import boxes_picture
from pooledu.drawing.plotting import grids_picture
from pooledu.drawing.scene import Cell, Grid, Mark, Pick, number
from pooledu.ops.pooling import max_pool_backward, max_pool_with_argmax
from pooledu.padded import Padded
from pooledu.viz import inputs
from pooledu.windows import Axis


def keras_modes() -> Figure:
    layer = "the average pooling layer"
    backends = [f'{name} backend\nknows "max", "mean"' for name in ("TensorFlow", "Theano")]
    arrows = {(layer, backend): f'"{LAYER_SENDS}"' for backend in backends}
    return boxes_picture([[layer], backends], arrows, marked=backends)


def _bits(title: str, bits: str, width: int, kept: int) -> Figure:
    """Rows of bits with the 1s ringed. Those after the first `kept` are dashed."""
    cells = [Cell(bit, "plain" if place < kept else "absent") for place, bit in enumerate(bits)]
    rows = [cells[i : i + width] for i in range(0, len(bits), width)]
    ones = [Mark(0, *divmod(i, width), "ringed") for i, bit in enumerate(bits) if bit == "1"]
    return grids_picture([Grid(title, rows)], Pick(ones))


def fraction_bits(value: float) -> Figure:
    """The bits of a float64 after its leading 1, and which of them a float32 can keep."""
    wide, narrow = np.finfo(np.float64).nmant, np.finfo(np.float32).nmant
    bits = f"{np.float64(value).view(np.uint64):064b}"[-wide:]
    return _bits(f"the {wide} fraction bits of {value!r}", bits, width=9, kept=narrow)


def integer_bits(value: int) -> Figure:
    return _bits(f"the 32 bits of {value:,}", f"{value:032b}", width=8, kept=32)


def two_moments() -> Figure:
    build, run = (
        "build the graph\nthe window is fixed here",
        "run the graph\nthe length is known here",
    )
    saved = "the saved graph\nMaxPool, ksize = 2 × 2"
    return boxes_picture(
        [[build], [saved], [run]], {(build, saved): "", (saved, run): "any time later"}, [build]
    )


def nan_switch() -> Figure:
    op, cudnn, own = "the op's flag: propagate_nans", "cuDNN", "TensorFlow's\nown kernel"
    arrows = {
        (SWITCH, op): "read once, when\nthe op is constructed",
        (op, cudnn): "NCHW",
        (op, own): "NHWC",
    }
    return boxes_picture([[SWITCH], [op], [cudnn, own]], arrows, marked=[own])


def window_on_row(row: Any, start: int, kernel_size: int, title: str = "input") -> Figure:
    """A window anywhere, even where no sound setting would put one."""
    x = inputs.small_array("row", row)
    padded = Padded(x, [Axis(x.size, kernel_size)], [start + 1])
    marks = [padded.mark(tap) for tap in padded.window((start,))]
    return grids_picture([padded.grid(title)], Pick(marks))


def ones_marked(title: str, array: Any) -> Figure:
    marks = [Mark(0, row, column, "chosen") for row, column in np.argwhere(array).tolist()]
    return grids_picture([Grid.of(title, array)], Pick(marks))


def gradient_routes(grad: Any, x: Any, kernel_size: int, stride: int) -> Figure:
    """A copy of the row for each window, with its winner ringed, above the `dx` that they make."""
    axis = Axis(len(x), kernel_size, stride)
    _, winners = max_pool_with_argmax(x, kernel_size, stride)
    marks = [Mark(0, o, cell, "chosen") for o in range(axis.count) for cell in axis.cells(o)]
    marks += [Mark(0, o, winner, "ringed") for o, winner in enumerate(winners.tolist())]
    grids = [
        Grid.of("x, once for each window", np.tile(x, (axis.count, 1))),
        Grid.of("grad", np.reshape(grad, (-1, 1))),
        Grid.of("dx", max_pool_backward(grad, x, kernel_size, stride)),
    ]
    return grids_picture(grids, Pick(marks))


def ranking(window: Any, start: Any) -> Figure:
    """A window's values and a scan's starting value, from least to greatest."""
    first = f"the start\n{number(start, 3)}"
    boxes = {number(value): value for value in inputs.small_array("window", window)} | {
        first: start
    }
    return boxes_picture([sorted(boxes, key=boxes.__getitem__)], {}, marked=[first])
