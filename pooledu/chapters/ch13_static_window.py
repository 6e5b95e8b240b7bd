"""When a graph's window is fixed, and when its input's length is known."""

from pooledu.drawing.canvas import Picture, boxes_picture


def two_moments() -> Picture:
    build, run = (
        "build the graph\nthe window is fixed here",
        "run the graph\nthe length is known here",
    )
    saved = "the saved graph\nMaxPool, ksize = 2 × 2"
    return boxes_picture(
        [[build], [saved], [run]], {(build, saved): "", (saved, run): "any time later"}, [build]
    )
