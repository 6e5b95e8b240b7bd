"""Pictures of Keras's renamed string, and of its lost digits."""

import numpy as np

from pooledu.bugs.keras_mean_vs_avg import LAYER_SENDS
from pooledu.drawing.bits import bits_picture
from pooledu.drawing.canvas import Picture, boxes_picture


def keras_modes() -> Picture:
    layer = "the average pooling layer"
    backends = [f'{name} backend\nknows "max", "mean"' for name in ("TensorFlow", "Theano")]
    arrows = {(layer, backend): f'"{LAYER_SENDS}"' for backend in backends}
    return boxes_picture([[layer], backends], arrows, marked=backends)


def fraction_bits(value: float) -> Picture:
    """The bits of a float64 after its leading 1, and which of them a float32 can keep."""
    wide, narrow = np.finfo(np.float64).nmant, np.finfo(np.float32).nmant
    bits = f"{np.float64(value).view(np.uint64):064b}"[-wide:]
    return bits_picture(f"the {wide} fraction bits of {value!r}", bits, width=9, kept=narrow)
