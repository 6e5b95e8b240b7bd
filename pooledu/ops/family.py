"""Lp, blur and fractional pooling. These have the NumPy backend alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pooledu.backends import memory
from pooledu.backends.numpy import fold, innermost_first, max_axis, taps
from pooledu.ops import arguments
from pooledu.ops.arguments import PaddingLike, Sizes
from pooledu.ops.job import Job, float_type
from pooledu.ops.layout import Layout
from pooledu.ops.placement import plane_of
from pooledu.ops.pooling import avg_pool
from pooledu.windows import Windows, fractional

Array = NDArray[Any]


def lp_pool(
    x: Any, p: float, kernel_size: Sizes, stride: Sizes | None = None, padding: PaddingLike = 0,
    *, dilation: Sizes = 1, ceil_mode: bool = False, layout: str | None = None,
    backend: str = "auto",
) -> Array:  # fmt: skip
    """The p-norm of each window: the p-th root of the sum of ``abs(x) ** p``.

    ``p`` is above 0, and may be ``inf``, which gives the largest magnitude. The other arguments
    are those of `max_pool`, and the dtype is that of an average.

    >>> lp_pool([3, -4, 5, 12], 2, kernel_size=2)
    array([ 5., 13.])
    """
    x, p = arguments.for_numpy("lp_pool", x, backend), arguments.positive("p", p, finite=False)
    window = kernel_size, stride, padding, dilation, ceil_mode
    job = Job.checked(x, layout, "propagate", backend, *window)
    return norms(job, p)


@np.errstate(all="ignore")
def norms(job: Job, p: float) -> Array:
    """A norm of norms is the norm of the whole, so this too goes one axis at a time."""
    x = np.abs(job.layout.planes(job.x).astype(np.promote_types(job.x.dtype, float)))
    for dim, axis in innermost_first(job.windows):
        largest = max_axis(x, dim, axis, omit_nan=False)
        # Scaled to about 1, no power overflows. Scaling by a power of two loses nothing.
        scale = largest if p > 64 else np.ldexp(0.5, np.frexp(largest)[1])
        total = np.zeros_like(largest)
        for outputs, cells in taps(dim, axis):
            fold(np.add, total[outputs], (x[cells] / scale[outputs]) ** p, dim)
        x = np.where(np.isfinite(largest) & (largest > 0), scale * total ** (1 / p), largest)
    out = np.empty(job.output_shape, float_type(job.x.dtype))
    job.layout.planes(out)[...] = x
    return out


def blur_pool(
    x: Any, kernel_size: Sizes = 3, stride: Sizes = 2, *, border: str = "reflect",
    layout: str | None = None, backend: str = "auto",
) -> Array:  # fmt: skip
    """Blur with a binomial filter, such as [1, 2, 1] / 4, and keep every ``stride``-th cell.

    An axis of n cells gives ⌈n / stride⌉. After ``max_pool(x, 2, stride=1)``, this is a max
    pooling that a shift of the input disturbs less.

    Args:
        kernel_size: How many taps the filter has. An even one reaches further after than before.
        border: What lies beyond the input: ``"reflect"``, ``"edge"`` or ``"wrap"``, as in
            ``np.pad``.

    >>> blur_pool([0, 0, 8, 0, 0, 4])
    array([0., 4., 1.])
    """
    x = arguments.for_numpy("blur_pool", x, backend)
    axes = Layout.of("x", x.shape, layout)
    plane_of(x.shape, axes)
    sizes = arguments.sizes("kernel_size", kernel_size, axes.pooled)
    strides = arguments.sizes("stride", stride, axes.pooled)
    mode: Any = arguments.choice("border", border, ["reflect", "edge", "wrap"])

    margins = {a: ((k - 1) // 2, k // 2) for a, k in zip(axes.pooled, sizes, strict=True)}
    wide = x.astype(np.promote_types(x.dtype, float))
    blurred = np.pad(wide, [margins.get(a, (0, 0)) for a in axes.letters], mode)
    for done in range(1, max(sizes)):  # averaging neighbours, again and again, is Pascal's triangle
        pairs = [2 if done < size else 1 for size in sizes]
        blurred = avg_pool(blurred, pairs, 1, layout=layout, backend="numpy")
    kept = avg_pool(blurred, 1, strides, layout=layout, backend="numpy")
    return memory.astype(kept, float_type(x.dtype))


def fractional_max_pool(
    x: Any, kernel_size: Sizes, output_size: Sizes, *, seed: int | np.random.Generator = 0,
    layout: str | None = None, backend: str = "auto",
) -> Array:  # fmt: skip
    """`max_pool` with a stride that is no whole number, so that sizes can shrink by less than half.

    The last window ends at the last cell, and the first of several starts at the first. Each step
    is the stride rounded up or down, in an order that ``seed`` decides, and a step longer than the
    kernel skips cells. Every plane gets the same windows.
    Pass one ``np.random.Generator`` to get new windows on each call.

    >>> fractional_max_pool([1, 5, 2, 4, 3, 0, 6], 2, output_size=5, seed=1)
    array([5, 5, 4, 3, 6])
    """
    x = arguments.for_numpy("fractional_max_pool", x, backend)
    axes = Layout.of("x", x.shape, layout)
    sizes = plane_of(x.shape, axes)
    kernels = arguments.sizes("kernel_size", kernel_size, axes.pooled)
    counts = arguments.sizes("output_size", output_size, axes.pooled)
    for name, size, kernel, count in zip(axes.pooled, sizes, kernels, counts, strict=True):
        if count + kernel - 1 > size:
            raise ValueError(
                f"Along {name}, of size {size}, output_size={count} windows of "
                f"kernel_size={kernel} do not fit. The two may add up to {size + 1} at most."
            )
    if not isinstance(seed, np.random.Generator):
        seed = np.random.default_rng(arguments.integer(seed, 0, arguments.given("seed", seed)))
    windows = Windows(tuple(map(fractional, sizes, kernels, counts, seed.random(len(sizes)))))
    return Job.over(x, axes, windows, "propagate", "numpy").maxima()
