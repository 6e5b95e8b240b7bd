"""Pooling to a chosen output size. Only the windows are new."""

from typing import Any

from pooledu.backends.memory import Array
from pooledu.ops import arguments
from pooledu.ops.arguments import Sizes
from pooledu.ops.job import Job
from pooledu.ops.layout import Layout
from pooledu.ops.placement import plane_of
from pooledu.windows import Windows, adaptive


def _job(x: Any, output_size: Sizes, nan_policy: str, layout: str | None, backend: str) -> Job:
    x = arguments.array("x", x)
    axes = Layout.of("x", x.shape, layout)
    counts = arguments.sizes("output_size", output_size, axes.pooled)
    windows = Windows(tuple(map(adaptive, plane_of(x.shape, axes), counts)))
    return Job.over(x, axes, windows, nan_policy, backend)


def adaptive_max_pool(
    x: Any, output_size: Sizes, *, nan_policy: str = "propagate", layout: str | None = None,
    backend: str = "auto",
) -> Array:  # fmt: skip
    """`max_pool`, with windows chosen to give ``output_size``: an integer, or one per pooled axis.

    With n cells and m outputs, window o runs from ⌊o·n/m⌋ to ⌈(o+1)·n/m⌉. So windows may overlap
    and differ in size, and m may exceed n.

    >>> adaptive_max_pool([1, 5, 2, 4, 3], 3)
    array([5, 5, 4])
    """
    return _job(x, output_size, nan_policy, layout, backend).maxima()


def adaptive_max_pool_with_argmax(
    x: Any, output_size: Sizes, *, nan_policy: str = "propagate", layout: str | None = None,
    backend: str = "auto",
) -> tuple[Array, Array]:  # fmt: skip
    """``(values, indices)``, as in `max_pool_with_argmax`.

    >>> adaptive_max_pool_with_argmax([1, 5, 2, 4, 3], 3)[1]
    array([1, 1, 3])
    """
    return _job(x, output_size, nan_policy, layout, backend).winners()


def adaptive_avg_pool(
    x: Any, output_size: Sizes, *, nan_policy: str = "propagate", layout: str | None = None,
    backend: str = "auto",
) -> Array:  # fmt: skip
    """The average over each of the windows of `adaptive_max_pool`.

    >>> adaptive_avg_pool([1, 5, 3, 4, 3], 3)
    array([3. , 4. , 3.5])
    """
    return _job(x, output_size, nan_policy, layout, backend).averages()


def adaptive_max_pool_backward(
    grad: Any, x: Any, output_size: Sizes, *, ties: str = "first", nan_policy: str = "propagate",
    layout: str | None = None, backend: str = "auto",
) -> Array:  # fmt: skip
    """The gradient of `adaptive_max_pool`, as in `max_pool_backward`.

    >>> adaptive_max_pool_backward([1, 1, 1], [1, 5, 2, 4, 3], 3)
    array([0., 2., 0., 1., 0.])
    """
    return _job(x, output_size, nan_policy, layout, backend).max_gradient(grad, ties)


def adaptive_avg_pool_backward(
    grad: Any, x: Any, output_size: Sizes, *, nan_policy: str = "propagate",
    layout: str | None = None, backend: str = "auto",
) -> Array:  # fmt: skip
    """The gradient of `adaptive_avg_pool`.

    >>> adaptive_avg_pool_backward([6, 6, 6], [1, 5, 2, 4, 3], 3)
    array([3., 5., 2., 5., 3.])
    """
    return _job(x, output_size, nan_policy, layout, backend).average_gradient(grad)
