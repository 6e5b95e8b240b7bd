"""Keras's pool2d of 2015, which two exhibits run, for chapter 12 to list and explore."""

import numpy as np

from pooledu.bugs.helpers.keras_backends import in_cuda, in_loops, kernel, pool2d
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.scene import Grid, Mark, Pick, Scene
from pooledu.drawing.text import number

__all__ = ["explorer", "in_cuda", "in_loops", "kernel", "pool2d"]


def explorer() -> Explorer:
    x = np.array([[1, 1.00000001, 3, 8], [0, 0, 2, 5]])

    def draw(pool_mode: str, renamed: bool, casts: bool) -> Scene:
        [[out]] = pool2d(x[None, None], 2, 2, pool_mode, "th", renamed, casts, in_loops)

        def pick(o: int) -> Pick:
            window = [Mark(0, r, 2 * o + c, "chosen") for r, c in np.ndindex(2, 2)]
            line = f"output[0, {o}] = {number(out[0, o], 12)}"
            return Pick([*window, Mark(1, 0, o, "chosen")], [line])

        return Scene([Grid.of("x", x), Grid.of("output", out)], "", 1, pick, filling=[1])

    controls = [
        Control("pool_mode", ["avg", "max"], "avg"),
        Control("renamed", [False, True], True),
        Control("casts", [False, True], True),
    ]
    return Explorer(controls, draw, explain=lambda error: f"ValueError: {error}")
