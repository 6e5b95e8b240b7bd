"""Max and average pooling, forward and backward."""

from collections.abc import Sequence
from typing import Any

from pooledu.backends.memory import Array
from pooledu.ops import arguments
from pooledu.ops.arguments import PaddingLike, Sizes
from pooledu.ops.job import Job
from pooledu.ops.layout import Layout
from pooledu.ops.placement import place_windows
from pooledu.ops.shortcuts import remembered


@remembered
def max_pool(
    x: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: PaddingLike = 0,
    *,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    nan_policy: str = "propagate",
    layout: str | None = None,
    backend: str = "auto",
) -> Array:
    """The largest value in each window, in the dtype of ``x``. Padding never wins.

    Args:
        x: An array, or anything that ``np.asarray`` takes. It is never modified.
        kernel_size: The window's size: an integer, or one per pooled axis.
        stride: The step from one window to the next. By default, ``kernel_size``.
        padding: Absent cells around the input: an integer, one per axis, one ``(before, after)``
            pair per axis, ``"valid"``, ``"same"`` (also ``"same_upper"``) or ``"same_lower"``.
        dilation: The step between the cells of one window.
        ceil_mode: Round the output size up, unless the last window would start past the input.
        nan_policy: ``"propagate"``, ``"omit"`` or ``"raise"``.
        layout: One letter of ``NCDHW`` per axis; D, H and W are pooled. By default ``"W"``,
            ``"HW"``, ``"NCHW"`` or ``"NCDHW"``. Three axes must be named.
        backend: ``"loops"``, ``"numpy"``, ``"numba"``, ``"cuda"`` or ``"auto"``.

    >>> max_pool([-3, -1, -4], kernel_size=2, padding=1)
    array([-3, -1])
    """
    window = kernel_size, stride, padding, dilation, ceil_mode
    return Job.checked(x, layout, nan_policy, backend, *window).maxima()


def max_pool_with_argmax(
    x: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: PaddingLike = 0,
    *,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    nan_policy: str = "propagate",
    layout: str | None = None,
    backend: str = "auto",
) -> tuple[Array, Array]:
    """``(values, indices)``: the result of `max_pool`, and where each value came from.

    Indices are int64 and count row by row through one unpadded plane, whatever the layout.
    The first maximum wins, and under ``"propagate"`` the first NaN.

    >>> max_pool_with_argmax([[1, 2, 7, 7], [5, 3, 0, 7]], kernel_size=2)
    (array([[5, 7]]), array([[4, 2]]))
    """
    window = kernel_size, stride, padding, dilation, ceil_mode
    return Job.checked(x, layout, nan_policy, backend, *window).winners()


@remembered
def avg_pool(
    x: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: PaddingLike = 0,
    *,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    divisor: str | int = "input",
    nan_policy: str = "propagate",
    layout: str | None = None,
    backend: str = "auto",
) -> Array:
    """The sum of each window over its divisor. Floats keep their dtype; the rest give float64.

    Args:
        divisor: ``"input"`` counts the window's cells inside the input, ``"padded"`` those inside
            the padded input, and ``"kernel"`` all of them. Or give a positive integer.

    The other arguments are those of `max_pool`.

    >>> avg_pool([2, 4, 6], kernel_size=2, padding=1)
    array([2., 5.])
    >>> avg_pool([2, 4, 6], kernel_size=2, padding=1, divisor="padded")
    array([1., 5.])
    """
    window = kernel_size, stride, padding, dilation, ceil_mode, divisor
    return Job.checked(x, layout, nan_policy, backend, *window).averages()


def max_pool_backward(
    grad: Any,
    x: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: PaddingLike = 0,
    *,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    ties: str = "first",
    nan_policy: str = "propagate",
    layout: str | None = None,
    backend: str = "auto",
) -> Array:
    """The gradient of `max_pool`, with the shape of ``x`` and the float type of ``grad``.

    Args:
        grad: The gradient with respect to the output, in the output's shape.
        ties: When several cells hold the maximum, the ``"first"`` gets the gradient, they
            ``"split"`` it evenly, or ``"all"`` get the whole of it.

    >>> max_pool_backward([10, 20], [3, 1, 5, 5], kernel_size=2, ties="split")
    array([10.,  0., 10., 10.])
    """
    window = kernel_size, stride, padding, dilation, ceil_mode
    return Job.checked(x, layout, nan_policy, backend, *window).max_gradient(grad, ties)


def avg_pool_backward(
    grad: Any,
    x: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: PaddingLike = 0,
    *,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    divisor: str | int = "input",
    nan_policy: str = "propagate",
    layout: str | None = None,
    backend: str = "auto",
) -> Array:
    """The gradient of `avg_pool`, with the shape of ``x`` and the float type of ``grad``.

    >>> avg_pool_backward([1, 1], [2, 4, 6], kernel_size=2, ceil_mode=True)
    array([0.5, 0.5, 1. ])
    """
    window = kernel_size, stride, padding, dilation, ceil_mode, divisor
    return Job.checked(x, layout, nan_policy, backend, *window).average_gradient(grad)


@remembered
def global_max_pool(
    x: Any,
    *,
    keepdims: bool = False,
    nan_policy: str = "propagate",
    layout: str | None = None,
    backend: str = "auto",
) -> Array:
    """The largest value of each plane. With ``keepdims``, the pooled axes stay, with size 1.

    >>> global_max_pool([[1, 8], [3, 2], [2, 5]], layout="WC")
    array([3, 8])
    """
    return _whole_planes(max_pool, x, keepdims, layout, nan_policy=nan_policy, backend=backend)


@remembered
def global_avg_pool(
    x: Any,
    *,
    keepdims: bool = False,
    nan_policy: str = "propagate",
    layout: str | None = None,
    backend: str = "auto",
) -> Array:
    """The average of each plane. With ``keepdims``, the pooled axes stay, with size 1.

    >>> global_avg_pool([[1, 8], [3, 2], [2, 5]], layout="WC")
    array([2., 5.])
    """
    return _whole_planes(avg_pool, x, keepdims, layout, nan_policy=nan_policy, backend=backend)


def _whole_planes(pool: Any, x: Any, keepdims: bool, layout: str | None, **options: str) -> Array:
    keepdims = arguments.flag("keepdims", keepdims)
    x = arguments.array("x", x)
    axes = Layout.of("x", x.shape, layout)
    out = pool.__wrapped__(x, axes.plane_shape(x.shape), layout=layout, **options)
    return out if keepdims else axes.without_plane(out)


def output_shape(
    input_shape: Sequence[int],
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: PaddingLike = 0,
    *,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    layout: str | None = None,
) -> tuple[int, ...]:
    """The shape that pooling gives to an input of ``input_shape``, in the same layout.

    >>> output_shape((8, 64, 112, 112), kernel_size=3, stride=2, ceil_mode=True)
    (8, 64, 56, 56)
    """
    context = arguments.given("input_shape", input_shape)
    if not arguments.is_sequence(input_shape):
        raise TypeError(f"{context} must be a sequence of sizes, such as (25,) or x.shape.")
    shape = tuple(arguments.integer(size, 0, context) for size in input_shape)
    axes = Layout.of("the input", shape, layout)
    windows = place_windows(shape, axes, kernel_size, stride, padding, dilation, ceil_mode)
    return axes.with_plane(shape, windows.output_shape)
