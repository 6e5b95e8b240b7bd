"""Pool boxes of any size to one size, as an object detector does."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pooledu.ops import arguments
from pooledu.ops.arguments import Sizes
from pooledu.ops.job import Job, float_type
from pooledu.ops.layout import Layout
from pooledu.ops.placement import plane_of
from pooledu.windows import Uneven, Windows, adaptive_edges

Array = NDArray[Any]
Edges = Callable[[int, int], tuple[Array, Array]]


def roi_pool(
    x: Any, boxes: Any, output_size: Sizes, *, spatial_scale: float = 1, layout: str | None = None,
    backend: str = "auto",
) -> Array:  # fmt: skip
    """Round each box to whole cells, and pool it as `adaptive_max_pool` would.

    Args:
        x: Planes with axes H and W, and perhaps N and C.
        boxes: One row for each box: ``(left, top, right, bottom)``, with both ends included. If
            ``x`` has an N axis, each row starts with the number of its image.
        output_size: An integer, or ``(height, width)``.
        spatial_scale: What to multiply the boxes by, to get cells of ``x``.

    The boxes take the place of N in the result, or come first if there is none. A window that
    lies wholly outside ``x`` gives 0. A box is at least one cell, even with its ends swapped.

    >>> roi_pool([[1, 2, 3, 4], [5, 6, 7, 8]], [[1, 0, 3, 1]], (1, 2))
    array([[[7, 8]]])
    """
    return Regions("roi_pool", x, boxes, output_size, spatial_scale, layout, backend).maxima()


def roi_align(
    x: Any, boxes: Any, output_size: Sizes, *, spatial_scale: float = 1,
    sampling_ratio: int | None = None, aligned: bool = True, layout: str | None = None,
    backend: str = "auto",
) -> Array:  # fmt: skip
    """Cut each box into equal bins, with no rounding, and average points interpolated in each.

    Args:
        boxes: As in `roi_pool`, but the numbers are edges: cell i reaches from i to i + 1.
        sampling_ratio: How many points a bin has along each side. By default, its size in cells,
            rounded up. A point more than a cell from the nearest cell's centre counts as 0.
            So by default, a box with no area, or with its ends swapped, gives 0.
        aligned: If False, follow the older convention, in which cell i has its centre at i, and a
            box is at least one cell wide.

    >>> roi_align([[0, 10, 20, 30]], [[0.5, 0, 3.5, 1]], (1, 3))
    array([[[ 5., 15., 25.]]])
    """
    regions = Regions("roi_align", x, boxes, output_size, spatial_scale, layout, backend)
    if sampling_ratio is not None:
        context = arguments.given("sampling_ratio", sampling_ratio)
        sampling_ratio = arguments.integer(sampling_ratio, 1, context)
    return regions.interpolated(sampling_ratio, arguments.flag("aligned", aligned))


def mean_of_points(corners: list[Array]) -> Array:
    return np.sum(corners, axis=0).mean(axis=(2, 4))


class Regions:
    """Checked boxes on checked planes."""

    def __init__(
        self, operator: str, x: Any, boxes: Any, output_size: Sizes, scale: float,
        layout: str | None, backend: str,
    ) -> None:  # fmt: skip
        self.x = arguments.for_numpy(operator, x, backend)
        self.layout = Layout.of("x", self.x.shape, layout)
        if self.layout.pooled != "HW":
            raise ValueError(f"x has layout {self.layout.letters}, but {operator} pools H and W.")
        self.sizes, self.planes = plane_of(self.x.shape, self.layout), self.layout.planes(self.x)
        self.counts = arguments.sizes("output_size", output_size, "HW")
        self.images, corners = self._boxes(arguments.on_host(operator, "boxes", boxes))
        scaled = corners * corners.dtype.type(arguments.positive("spatial_scale", scale))
        self.spans = scaled[:, [[1, 3], [0, 2]]].astype(float)  # each box's two ends along H and W

    def _boxes(self, boxes: Array) -> tuple[Array, Array]:
        columns = ["image"] * ("N" in self.layout.letters) + ["left", "top", "right", "bottom"]
        if boxes.shape == (0,):
            boxes = boxes.reshape(0, len(columns))
        if boxes.shape[1:] != (len(columns),):
            raise ValueError(
                f"boxes has shape {boxes.shape}, but for layout {self.layout.letters} it needs a "
                f"row of ({', '.join(columns)}) for each box."
            )
        boxes = boxes.astype(np.promote_types(float_type(boxes.dtype), np.float32))
        images = boxes[:, 0] if len(columns) == 5 else np.zeros(len(boxes))
        sound = (np.abs(boxes) < 2**31).all(axis=1) & np.isin(images, range(len(self.planes)))
        if not sound.all():
            raise ValueError(
                f"boxes[{sound.argmin()}] is {boxes[sound.argmin()].tolist()}. Its numbers must be "
                f"finite and below 2**31, and its image one of the {len(self.planes)} in x."
            )
        return images.astype(int), boxes[:, -4:]

    def _each(self, out: Array) -> Iterator[tuple[Array, Array, Array]]:
        """For each box, its image and its part of `out`, both as (C, H, W), and its ends."""
        layout = Layout(
            self.layout.letters if out.ndim == self.x.ndim else f"N{self.layout.letters}"
        )
        parts = zip(self.images, layout.planes(out), self.spans, strict=True)
        return ((self.planes[n], part, span) for n, part, span in parts)

    def _zeros(self, dtype: np.dtype[Any]) -> Array:
        shape = list(self.layout.with_plane(self.x.shape, self.counts))
        at = self.layout.letters.find("N")
        shape[max(at, 0) : at + 1] = [len(self.images)]
        return np.zeros(shape, dtype)

    def maxima(self, edges: Edges = adaptive_edges) -> Array:
        out = self._zeros(self.x.dtype)
        for image, part, span in self._each(out):
            axes, real = [], []
            rounded = np.trunc(span + np.copysign(0.5, span)).astype(int)  # halves away from 0
            for (first, last), size, count in zip(rounded, self.sizes, self.counts, strict=True):
                starts, stops = np.clip(
                    np.add(edges(max(last - first + 1, 1), count), first), 0, size
                )
                real.append(inside := starts < stops)
                axes += [Uneven.of(size, starts[inside], stops[inside])] if inside.any() else []
            if len(axes) == 2:
                job = Job.over(image, Layout("CHW"), Windows(tuple(axes)), "propagate", "numpy")
                part[(slice(None), *np.ix_(*real))] = job.maxima()
        return out

    def _points(self, span: Array, ratio: int | None, aligned: bool) -> list[Array]:
        pairs = zip(span, self.counts, strict=True)
        return [_points(ends, count, ratio, aligned) for ends, count in pairs]

    def has_point_at_the_edge(self, ratio: int | None, aligned: bool) -> bool:
        """Beyond which a point counts as 0."""
        return any(
            np.isclose(points[..., None], [-1, size]).any()
            for span in self.spans
            for points, size in zip(self._points(span, ratio, aligned), self.sizes, strict=True)
        )

    @np.errstate(all="ignore")
    def interpolated(
        self, ratio: int | None, aligned: bool, reduce: Callable[..., Array] = mean_of_points
    ) -> Array:
        """`reduce` gets each point's four weighted corners, as (C, bin, point, bin, point)."""
        out = self._zeros(float_type(self.x.dtype))
        for image, part, span in self._each(out):
            rows, columns = map(_neighbours, self._points(span, ratio, aligned), self.sizes)
            corners = [
                _weighted(image[:, h[:, :, None, None], w], np.multiply.outer(of_h, of_w))
                for h, of_h in rows
                for w, of_w in columns
            ]
            part[...] = reduce(corners) if corners[0].size else 0
        return out


def _weighted(cells: Array, weights: Array) -> Array:
    return np.where(weights > 0, cells * weights, 0)  # a NaN that is not used must not get in


def _points(ends: Array, count: int, ratio: int | None, aligned: bool) -> Array:
    """Along one axis, where the points are, as (bin, point). Cell i has its centre at i."""
    length = ends[1] - ends[0] if aligned else max(ends[1] - ends[0], 1)
    points = ratio or max(math.ceil(length / count), 0)
    in_bins = np.arange(count)[:, None] + (np.arange(points) + 0.5) / max(points, 1)
    return ends[0] - 0.5 * aligned + in_bins * length / count


def _neighbours(place: Array, size: int) -> list[tuple[Array, Array]]:
    """The cell on each side of every point, with its weight."""
    near = (place >= -1) & (place <= size)
    low, fraction = np.divmod(np.clip(place, 0, size - 1), 1)
    cell = low.astype(int)
    return [(cell, (1 - fraction) * near), (np.minimum(cell + 1, size - 1), fraction * near)]
