"""The op of the exhibit tf-static-ksize, for chapter 13 to list, launch and explore."""

import numpy as np

from pooledu.bugs.tf_static_ksize import build_kernel, build_loops
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.scene import Box, Grid, Link, Mark, Pick, Scene
from pooledu.drawing.text import counted

__all__ = ["build_kernel", "build_loops", "explorer"]


def explorer(scores: list[int]) -> Explorer:
    def draw(length: int, is_input: bool) -> Scene:
        x, width = np.array([scores[:length]]), length if is_input else 2
        out = np.zeros((1, length - width + 1))
        build_loops((1, 2), is_input)(x, (1, length), out)

        def pick(o: int) -> Pick:
            marks = [Mark(0, 0, o + w, "chosen") for w in range(width)]
            window = Box.around(marks)
            return Pick([*marks, Mark(1, 0, o, "chosen")], [], [Link(window, Box(1, 0, o))], window)

        gave = counted(out.size, "score")
        summary = f"Fed a window of {length}, it used {width}, and gave {gave}."
        return Scene([Grid.of("scores", x), Grid.of("output", out)], summary, 1, pick, True, [1])

    lengths = Control("length", range(2, len(scores) + 1), max(len(scores) - 1, 2))
    return Explorer([lengths, Control("is_input", [False, True], False)], draw)
