"""From the window arguments to a `Windows`, or to an error that gives a setting that would work."""

import functools
from dataclasses import replace
from typing import Any

from pooledu.ops import arguments
from pooledu.ops.arguments import PaddingLike, Sizes
from pooledu.ops.layout import Layout, Shape
from pooledu.windows import Axis, Windows, fault, pad

PLAIN = (int, bool, str, type(None))


def laid_out(shape: Shape, layout: object, *window: Any) -> tuple[Layout, Windows, Shape]:
    """The layout, the windows and the output's shape. This takes longer than pooling a small
    array, so the answer is remembered if the arguments are plain."""
    plain = all(type(value) in PLAIN or _integers(value) for value in (layout, *window))
    return (_laid_out if plain else _laid_out.__wrapped__)(shape, layout, *window)


def _integers(value: object) -> bool:
    """Inside a tuple, the cache would take True or 1.0 for 1."""
    return type(value) is tuple and all(type(each) is int for each in value)


@functools.lru_cache(maxsize=256, typed=True)
def _laid_out(shape: Shape, layout: object, *window: Any) -> tuple[Layout, Windows, Shape]:
    axes = Layout.of("x", shape, layout)
    windows = place_windows(shape, axes, *window)
    return axes, windows, axes.with_plane(shape, windows.output_shape)


def plane_of(shape: Shape, layout: Layout) -> Shape:
    if 0 in (sizes := layout.plane_shape(shape)):
        raise ValueError(
            f"The input has shape {shape}, so a window along {layout.pooled[sizes.index(0)]} would "
            "hold no real cell. Pooled axes need size 1 or more; only N and C may be empty."
        )
    return sizes


def place_windows(
    shape: Shape,
    layout: Layout,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: PaddingLike = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    divisor: object = "input",
) -> Windows:
    names, sizes = layout.pooled, plane_of(shape, layout)
    kernels = arguments.sizes("kernel_size", kernel_size, names)
    strides = kernels if stride is None else arguments.sizes("stride", stride, names)
    dilations = arguments.sizes("dilation", dilation, names)
    paddings = arguments.padding(padding, names)
    ceil_mode = arguments.flag("ceil_mode", ceil_mode)

    axes = []
    for i, name in enumerate(names):
        unpadded = Axis(sizes[i], kernels[i], strides[i], dilations[i], ceil_mode=ceil_mode)
        axis = pad(unpadded, paddings[i])
        if problem := fault(axis):
            raise ValueError(
                f"Along {name}, of size {axis.size}, with kernel_size={axis.kernel}, "
                f"stride={axis.stride}, {arguments.given('padding', padding)} and "
                f"dilation={axis.dilation}, {problem}. "
                f"On that axis, {_remedy(axis, stride_follows_kernel=stride is None)} would work."
            )
        axes.append(axis)
    return Windows(tuple(axes), arguments.divisor(divisor))


def _remedy(axis: Axis, stride_follows_kernel: bool) -> str:
    """The smallest change that makes the windows sound. Each is tried before it is offered."""
    less_padding = min(axis.before, axis.after, axis.span - 1)
    fitting_kernel = min(axis.kernel, (axis.size - 1) // axis.dilation + 1)
    fitting_stride = fitting_kernel if stride_follows_kernel else axis.stride
    smaller = replace(axis, kernel=fitting_kernel, stride=fitting_stride)
    candidates = {
        f"padding={less_padding}": pad(axis, (less_padding, less_padding)),
        "padding=0": pad(axis, (0, 0)),
        f"kernel_size={fitting_kernel}": smaller,
        f"kernel_size={fitting_kernel} with padding=0": pad(smaller, (0, 0)),
    }
    sound = (advice for advice, changed in candidates.items() if fault(changed) is None)
    return next(sound, "kernel_size=1 with stride=1, padding=0 and dilation=1")
