"""TensorFlow's forward kernel with argmax, whole, for one float32 plane. The code is ours.

It is built around its two comparisons, so that chapter 15 can try a third in the same kernel.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from pooledu._support.arrays import Array, Pair
from pooledu.bugs.helpers import LOWEST

Replaces = Callable[[Any, Any], bool]


def replaces_before(value: float, best: float) -> bool:
    return value > best


def replaces_after(value: float, best: float) -> bool:
    return not value <= best


def build_loops(replaces_before: Replaces, replaces_after: Replaces) -> Any:
    def in_loops(
        x: Array, ksize: Pair, stride: Pair, propagate_nans: bool, values: Array, indices: Array
    ) -> None:
        for row, column in np.ndindex(values.shape):
            top, left = row * stride[0], column * stride[1]
            best, index = LOWEST, -1
            for h in range(top, top + ksize[0]):
                for w in range(left, left + ksize[1]):
                    replaces = replaces_before(x[h, w], best)
                    if propagate_nans:  # changed
                        replaces = replaces_after(x[h, w], best)  # changed
                    if replaces:
                        best, index = x[h, w], h * x.shape[1] + w
            values[row, column], indices[row, column] = best, index

    return in_loops


@functools.cache
def build_kernel(before: Replaces, after: Replaces) -> Any:
    replaces_before, replaces_after = map(cuda.jit(device=True), (before, after))

    @cuda.jit
    def in_cuda(
        x: Array, ksize: Pair, stride: Pair, propagate_nans: bool, values: Array, indices: Array
    ) -> None:
        row, column = divmod(cuda.grid(1), values.shape[1])
        if row < values.shape[0]:
            top, left = row * stride[0], column * stride[1]
            best, index = LOWEST, -1
            for h in range(top, top + ksize[0]):
                for w in range(left, left + ksize[1]):
                    replaces = replaces_before(x[h, w], best)
                    if propagate_nans:  # changed
                        replaces = replaces_after(x[h, w], best)  # changed
                    if replaces:
                        best, index = x[h, w], h * x.shape[1] + w
            values[row, column], indices[row, column] = best, index

    return in_cuda


in_loops = build_loops(replaces_before, replaces_after)
in_cuda = build_kernel(replaces_before, replaces_after)
