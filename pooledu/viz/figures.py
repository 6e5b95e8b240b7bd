"""Still pictures. Each is a Matplotlib figure, so ``savefig`` works."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pooledu.drawing.plotting import grids_picture, images_picture
from pooledu.drawing.scene import Grid
from pooledu.ops.arguments import PaddingLike, Sizes
from pooledu.viz import inputs
from pooledu.viz.explorers import Pooled


def arrays(named: Mapping[str, Any]) -> Figure:
    """Small 1-D or 2-D arrays as grids of numbers, each under its title.

    >>> arrays({"before": [3, 1, -4, -1], "after": [3, -1]})
    <Figure. before: 3 1 -4 -1. after: 3 -1.>
    """
    pairs = inputs.titled("named", named).items()
    return grids_picture([Grid.of(title, inputs.small_array(title, x)) for title, x in pairs])


def images(
    named: Mapping[str, Any],
    *,
    cmap: str = "gray",
    limits: tuple[float, float] | None = None,
    label: str | None = None,
) -> Figure:
    """Arrays as images on one colour scale, each under its title and size. NaN and infinities are
    striped. Without ``limits`` or ``label``, an image that the scale would flatten, such as
    ``photo / 255`` beside ``photo``, gets a scale of its own, and its title says so.

    Args:
        named: Titles, each with an array of shape (H, W), or (H, W, 3) for colour.
        cmap: The name of a Matplotlib colour map.
        limits: The values at the two ends of the scale. By default, the least and the greatest.
        label: If given, a colour bar is drawn with this label.

    >>> images({"dots": np.eye(8), "skipped": np.eye(8)[::2, 1::2]})
    <Figure. Images: dots, 8 × 8; skipped, 4 × 4.>
    """
    found = {title: inputs.image(title, x) for title, x in inputs.titled("named", named).items()}
    if limits is None:
        low, high = _span(np.concatenate([x.ravel() for x in found.values()]))
        limits = (low, high) if low < high else (low - 1, high + 1)
        for title in [] if label else list(found):
            least, most = _span(x := found.pop(title))
            if 0 < most - least < (high - low) / 100:
                title += f"\nown scale {least:.3g} to {most:.3g}"
                x = low + (x.astype(float) - least) / (most - least) * (high - low)
            found[title] = x
    if len(limits) != 2 or not limits[0] < limits[1]:
        raise ValueError(f"limits={limits!r} must be (low, high), with low less than high.")
    return images_picture(found, cmap, limits, label)


def _span(x: Any) -> tuple[float, float]:
    finite = x[np.isfinite(x)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0, 0)


def window(
    x: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: PaddingLike = 0,
    *,
    op: str = "max",
    at: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    divisor: str | int = "input",
    nan_policy: str = "propagate",
) -> Figure:
    """One output of a pooled 1-D or 2-D array, with its window and its arithmetic.

    Args:
        op: ``"max"``, ``"avg"``, or ``"argmax"`` to show indices too.
        at: The output to explain: its position, or its number when counted row by row.

    The other arguments are those of `pooledu.avg_pool`.

    >>> window([3, 1, -4, -1], kernel_size=2, at=1)  # doctest: +ELLIPSIS
    <Figure. input: 3 1 -4 -1. output: 3 -1. output[1] = max(-4, -1) = -1 ...>
    """
    pooled = Pooled(
        inputs.small_array("x", x), op, divisor, nan_policy,
        kernel_size=kernel_size, stride=stride, padding=padding,
        dilation=dilation, ceil_mode=ceil_mode,
    )  # fmt: skip
    numbers = np.arange(pooled.out.size).reshape(pooled.out.shape)
    try:
        which = (numbers[*np.asarray(at)] if np.ndim(at) else numbers.flat[at]).item()
    except (IndexError, ValueError):
        raise ValueError(f"at={at!r} is not in the output, of shape {numbers.shape}.") from None
    scene = pooled.scene()
    return grids_picture(scene.grids, pooled.pick(which), scene.stacked)
