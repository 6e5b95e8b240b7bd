"""Paddle, 2020: an average whose last window overhangs the padded input divides by too much.

The kernels are in `paddle_kernels`, with the two forms of `pool_size` that they choose between.
"""

from typing import Any

from pooledu.bugs.helpers import Array, Function, sides
from pooledu.bugs.helpers.paddle_kernels import AveragePool, pool_size_after, pool_size_before
from pooledu.ops.arguments import PaddingLike, Sizes


def forward(
    pool_size: Function, x: Any, kernel_size: Sizes, stride: Sizes, padding: PaddingLike,
    ceil_mode: bool = False, exclusive: bool = True, backend: str = "numpy",
) -> Array:  # fmt: skip
    layer = AveragePool(x, kernel_size, stride, padding, ceil_mode, exclusive)
    return layer.forward(fixed=pool_size is pool_size_after, backend=backend)


def backward(
    pool_size: Function, grad: Any, x: Any, kernel_size: Sizes, stride: Sizes, padding: PaddingLike,
    ceil_mode: bool = False, exclusive: bool = True, backend: str = "numpy",
) -> Array:  # fmt: skip
    layer = AveragePool(x, kernel_size, stride, padding, ceil_mode, exclusive)
    return layer.backward(grad, pool_size, backend)


CHANGED = pool_size_before, pool_size_after
before, after = sides(forward, *CHANGED)
before_backward, after_backward = sides(backward, *CHANGED)

SUMMARY = "With exclusive=False, elements beyond the padding count in the average."
EXAMPLE = {
    "x": [[[[2, 4, 6]]]],
    "kernel_size": (1, 2),
    "stride": (1, 2),
    "padding": 0,
    "ceil_mode": True,
    "exclusive": False,
}
RIGHT = [[[[3, 6]]]]
FIX = (
    "Clip the window to the padded input before counting it. "
    "Upstream changed its CPU code only, so in CUDA the fix is ours."
)
EVIDENCE = {
    "run": "Paddle 1.8.5 gives before, and 2.0.0 gives after, forward and backward.",
    "read": "Later source of the 2-D CUDA kernel still divides by the kernel's area.",
    "unverified": "What Paddle gives on a GPU.",
}
SOURCES = ["PaddlePaddle/Paddle#27718"]
