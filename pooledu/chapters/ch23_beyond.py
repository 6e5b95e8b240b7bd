"""C++ beside Python, a plane as a pointer sees it, and what a layer keeps for its way back."""

import inspect
from pathlib import Path

from pooledu._support.arrays import Array
from pooledu.chapters import ch23_kernel
from pooledu.drawing import source
from pooledu.drawing.canvas import Canvas, Picture
from pooledu.drawing.palette import BLUE, GREY, ORANGE, STYLES
from pooledu.drawing.plotting import grids_picture
from pooledu.drawing.scene import Cell, Grid, Mark, Pick
from pooledu.viz.listings import Listing

KERNEL, PROGRAM = (Path(__file__).with_name(f"ch23_{name}.cu") for name in ("kernel", "main"))


def program() -> Listing:
    text = PROGRAM.read_text(encoding="utf-8").rstrip()
    return Listing(text, source.html(str(PROGRAM), [source.Excerpt(1, text)]), language="")


def line_by_line() -> Listing:
    """Each line of the Numba kernel, over its twin. A closing brace has none."""
    python = inspect.getsource(ch23_kernel.max_pool.py_func).rstrip()
    cpp = KERNEL.read_text(encoding="utf-8").rstrip()
    twins = zip(python.split("\n"), source.highlighted(python), strict=True)
    rows = []
    for line, html in zip(cpp.split("\n"), source.highlighted(cpp, ".cu"), strict=True):
        if line.strip() != "}":
            rows.append(("py", *next(twins), ""))
        rows.append(("C++", line, html, "shaded"))
    text = "\n".join(f"{label:>3}  {line}" for label, line, _, _ in rows)
    lines = "".join(source.line(label, html, look) for label, _, html, look in rows)
    title = "ch23_kernel.py and, shaded, ch23_kernel.cu"
    return Listing(text, source.framed(title, lines), language="")


def past_the_edge(x: Array, row: int, column: int) -> Picture:
    """A window of two elements, which starts at the end of a row and is read by flat index."""
    width = x.shape[1]
    start = row * width + column
    plane = Grid.of("the plane, as we think of it", x)
    plane = Grid(plane.title, [[*cells, Cell(style="absent")] for cells in plane.rows])
    marks = [Mark(0, row, column, "chosen"), Mark(0, row, column + 1, "chosen-absent")]
    marks += [Mark(1, 0, cell, "chosen") for cell in (start, start + 1)]
    marks += [Mark(1, 0, start + 1, "ringed"), Mark(0, row + 1, 0, "ringed")]
    return grids_picture([plane, Grid.of("its memory", x.ravel(), numbered=True)], Pick(marks))


def there_and_back() -> Picture:
    alt = (
        "Forward turns x into out, and saves the indices. Backward uses them to turn grad into dx."
    )
    canvas = Canvas(alt, 440, 184)
    for y, name, left, right in [(2, "forward", "x", "out"), (138, "backward", "dx", "grad")]:
        canvas.box(140, y, 160, 44, STYLES["chosen"])
        canvas.write(220, y + 23, f"your {name} kernel", 13, "center")
        for x, text in [(2, left), (368, right)]:
            canvas.box(x, y, 70, 44, STYLES["plain"])
            canvas.write(x + 35, y + 23, text, 14, "center")
        for ends in [(72, 140), (300, 368)]:
            way = ends if name == "forward" else ends[::-1]
            canvas.arrow([(x, y + 22) for x in way], BLUE, down=False)
    canvas.arrow([(220, 46), (220, 138)], ORANGE)
    canvas.write(211, 93, "indices, in ctx", 13, "right")
    canvas.arrow([(403, 46), (403, 138)], GREY)
    canvas.write(394, 93, "the rest of the network", 13, "right")
    return canvas.picture
