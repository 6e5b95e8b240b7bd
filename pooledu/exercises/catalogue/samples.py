"""Inputs for the graders. Each is the same every time."""

import numpy as np


def signed(*shape: int) -> np.ndarray:
    """Halves, in no order, and mostly negative. Sums of them are exact."""
    random = np.random.RandomState(sum(shape))
    return (random.randint(-18, 12, shape) / 2).astype(np.float32)


def blocks_for(threads: int, block: int) -> int:
    return -(-threads // block)
