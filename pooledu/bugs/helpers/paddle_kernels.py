"""Paddle's average pooling, for `paddle_overhang_divisor`. The code is ours.

The whole change is in `pool_size`, one axis's share of the divisor. Both forward kernels call it,
and so does the backward pass.
"""

import functools
import itertools
from typing import Any

import numpy as np
from numba import cuda

from pooledu._support.arrays import Array, Shape
from pooledu.backends.memory import volumes
from pooledu.bugs.helpers import Function, floats, gradient, on_cuda
from pooledu.gpu.elementwise import one_thread_each, position
from pooledu.ops import arguments
from pooledu.ops.arguments import PaddingLike, Sizes
from pooledu.ops.placement import PaddleAxis
from pooledu.ops.pooling import avg_pool_backward

Triple = tuple[int, ...]  # for depth, height and width


def pool_size_before(start: int, kernel: int, size: int, pad: int, exclusive: bool) -> int:
    end = start + kernel
    pool_size = kernel
    start, end = max(start, 0), min(end, size)  # clamp the window to the input
    if exclusive:
        pool_size = end - start
    return pool_size


def pool_size_after(start: int, kernel: int, size: int, pad: int, exclusive: bool) -> int:
    end = min(start + kernel, size + pad)
    pool_size = end - start
    start, end = max(start, 0), min(end, size)  # clamp the window to the input
    if exclusive:
        pool_size = end - start
    return pool_size


def in_loops(
    x: Array, kernel: Triple, stride: Triple, pad: Triple,
    exclusive: bool, adaptive: bool, fixed: bool, out: Array,
) -> None:  # fmt: skip
    pool_size = pool_size_after if fixed else pool_size_before  # changed
    for output in np.ndindex(out.shape[2:]):
        divisor, window = 1, []
        for axis, o in enumerate(output):  # depth, height and width
            size, count = x.shape[2 + axis], out.shape[2 + axis]
            start, length = o * stride[axis] - pad[axis], kernel[axis]
            if adaptive:
                start = o * size // count
                length = ((o + 1) * size + count - 1) // count - start
            divisor *= pool_size(start, length, size, pad[axis], exclusive or adaptive)
            window.append(range(max(start, 0), min(start + length, size)))
        total = np.zeros(x.shape[:2], x.dtype)  # for every image and channel at once
        for d, h, w in itertools.product(*window):
            total += x[:, :, d, h, w]
        out[:, :, *output] = total / x.dtype.type(divisor)


device_before, device_after = map(cuda.jit(device=True), (pool_size_before, pool_size_after))


@cuda.jit
def in_cuda(
    x: Array, kernel: Triple, stride: Triple, pad: Triple,
    exclusive: bool, adaptive: bool, fixed: bool, out: Array,
) -> None:  # fmt: skip
    if cuda.grid(1) >= out.size:
        return
    output = position(cuda.grid(1), out.shape)  # image, channel, depth, height and width
    divisor, window = 1, cuda.local.array((3, 2), np.int64)
    for axis in range(3):
        o, size, count = output[2 + axis], x.shape[2 + axis], out.shape[2 + axis]
        start, length = o * stride[axis] - pad[axis], kernel[axis]
        if adaptive:
            start = o * size // count
            length = ((o + 1) * size + count - 1) // count - start
        if fixed:  # changed
            divisor *= device_after(start, length, size, pad[axis], exclusive or adaptive)
        else:
            divisor *= device_before(start, length, size, pad[axis], exclusive or adaptive)
        window[axis, 0], window[axis, 1] = max(start, 0), min(start + length, size)
    total = x.dtype.type(0)
    for d in range(window[0, 0], window[0, 1]):
        for h in range(window[1, 0], window[1, 1]):
            for w in range(window[2, 0], window[2, 1]):
                total += x[output[0], output[1], d, h, w]
    out[output] = total / x.dtype.type(divisor)


class AveragePool:
    """One call, with its arguments checked."""

    def __init__(
        self, x: Any, kernel_size: Sizes, stride: Sizes, padding: PaddingLike,
        ceil_mode: bool, exclusive: bool,
    ) -> None:  # fmt: skip
        x = floats("x", x, 4, 5)
        names, ceil_mode = "DHW"[5 - x.ndim :], arguments.flag("ceil_mode", ceil_mode)
        kernels = arguments.sizes("kernel_size", kernel_size, names)
        strides = arguments.sizes("stride", stride, names)
        paddings = arguments.padding(padding, names)
        axes = []
        for size, kernel, step, pads in zip(x.shape[2:], kernels, strides, paddings, strict=True):
            if isinstance(pads, str):
                raise ValueError(f"padding={padding!r}: this exhibit takes numbers of elements.")
            axes.append(PaddleAxis(size, kernel, step, 1, *pads, ceil_mode))
            if axes[-1].room < 0:
                raise ValueError(
                    f"kernel_size={kernel_size!r} does not fit in x, of shape {x.shape}, with "
                    f"padding={padding!r}. On that axis, kernel_size={size} would work."
                )
        self.x, self.axes, self.exclusive = x, axes, arguments.flag("exclusive", exclusive)

    @property
    def output_shape(self) -> Shape:
        return (*self.x.shape[:2], *(axis.count for axis in self.axes))

    def divisors(self, pool_size: Function) -> Array:
        """One for each output of a plane: the product of every axis's `pool_size`."""
        factors = []
        for a in self.axes:
            starts = [a.taps(o).start for o in range(a.count)]
            factors.append(
                [pool_size(s, a.kernel, a.size, a.before, self.exclusive) for s in starts]
            )
        return functools.reduce(np.multiply.outer, factors, np.array(1))

    @np.errstate(all="ignore")  # an empty window is 0 / 0
    def forward(self, fixed: bool, backend: str) -> Array:
        out = np.empty(self.output_shape, self.x.dtype)
        x, target = volumes(self.x, out)
        run: Any = one_thread_each(in_cuda, target) if on_cuda(backend) else in_loops
        settings = [(1, 1, 0), *((a.kernel, a.stride, a.before) for a in self.axes)]
        kernel, stride, pad = zip(*settings[-3:], strict=True)  # a plane has a depth of 1
        run(x, kernel, stride, pad, self.exclusive, False, fixed, target)
        return out

    @np.errstate(all="ignore")
    def backward(self, grad: Any, pool_size: Function, backend: str) -> Array:
        """Only the divisor is Paddle's. pooledu spreads the shares, over the padding too."""
        grad = gradient(grad, self.output_shape, self.x.dtype)
        shares = grad / self.divisors(pool_size).astype(grad.dtype)
        kernel, stride = [a.kernel for a in self.axes], [a.stride for a in self.axes]
        sizes = (a.before + max(a.size, a.taps(a.count - 1).stop) for a in self.axes)
        padded = np.zeros((*grad.shape[:2], *sizes), grad.dtype)
        backend = "cuda" if on_cuda(backend) else "numpy"
        dx = avg_pool_backward(shares, padded, kernel, stride, divisor=1, backend=backend)
        return dx[..., *(slice(a.before, a.before + a.size) for a in self.axes)].astype(grad.dtype)
