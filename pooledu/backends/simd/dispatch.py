"""Decide whether the SIMD kernels can take a call, and work out their settings."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pooledu._support.arrays import Array
from pooledu.backends import memory
from pooledu.backends.simd import argmax, buffers, gradients, separable, whole_planes
from pooledu.backends.simd.lines import UNROLLED, Lines, PackedAxis, Taps, row_table
from pooledu.backends.simd.threads import shared_out
from pooledu.backends.simd.vectors import LANES, Reduction
from pooledu.windows import Axis, Windows, ceil_div

# From (N, C, ...) to channels last. An array that is flat already stays so.
LAST = {1: (0,), 3: (0, 2, 1), 4: (0, 2, 3, 1), 5: (0, 2, 3, 4, 1)}
MAX_POSITION = 2**30  # positions and indices are worked out in int32
MANY_CHANNELS = 4 * LANES
FEW_IMAGES = 8  # too few for every thread to have its own

Launch = Callable[..., None]


def fast_path(x: Array, windows: Windows, result: Array) -> "FastPath | None":
    """None if the general kernels have to do it. `result` is an array that will be filled."""
    if x.size == 0 or not windows.even:
        return None
    last = result.transpose(LAST[x.ndim]).flags.c_contiguous
    if not (last or result.flags.c_contiguous):
        return None
    if last and result.flags.c_contiguous:  # with one output or one channel, x decides
        last = not x.flags.c_contiguous
    channels, area = x.shape[1] if last else 1, math.prod(windows.input_shape)
    if max(area, 32 * (windows.axes[-1].size + 16) * channels) >= MAX_POSITION:
        return None
    # Padding is visited here, so a window or a stride must not dwarf the input.
    if any(axis.span + axis.stride > 4 * axis.size + 64 for axis in windows.axes):
        return None

    return FastPath(windows, x.size // (area * channels), channels, result.dtype)


class FastPath:
    """These windows, on this many images, each with this many channels side by side.

    Each operator is a `Launch`, which is worked out when it is first needed.
    """

    def __init__(self, windows: Windows, images: int, channels: int, dtype: np.dtype[Any]) -> None:
        self.windows, self.images, self.channels, self.dtype = windows, images, channels, dtype
        self.upright = windows  # as argmax and the gradients see them
        if len(windows.axes) == 1 and channels >= MANY_CHANNELS:  # a column, with a pixel to a row
            self.upright = Windows((*windows.axes, Axis(size=1)), windows.rule)
        self.plane = math.prod(windows.input_shape)
        self.size = images * channels * self.plane
        self.zero = windows.sum_type(dtype).type(0)

    @cached_property
    def max_pool(self) -> Launch:
        return self._forward(Reduction(identity=self.dtype.type(-np.inf), summing=None))

    @cached_property
    def avg_pool(self) -> Launch:
        return self._forward(Reduction(identity=self.zero, summing=1))

    @cached_property
    def max_pool_with_argmax(self) -> Launch:
        return self._argmax()

    @cached_property
    def max_pool_backward(self) -> Launch:
        find_argmax, scatter = self._argmax(), self._scatter()

        def launch(grad: Array, x: Array, dx: Array) -> None:
            find_argmax(x, None, indices := buffers.empty((grad.size,), np.dtype(np.int32)))
            scatter(grad, indices, dx)

        return launch

    @cached_property
    def avg_pool_backward(self) -> Launch:
        if self.windows.whole:
            sizes, divisor = (self.plane, self.channels), self._first_divisor()
            return self._launch(whole_planes.spread, *sizes, divisor, jobs=self.images)
        depth, height, _ = axes = self.upright.in_3d.axes
        layer = tuple(map(PackedAxis.of, axes)), self.channels, self._taps(self.upright)[2]
        d, h = np.divmod(np.arange(depth.size * height.size), height.size)
        table = np.hstack([depth.output_table()[d], height.output_table()[h]]).ravel()
        settings, jobs = (*layer, self.zero, table, *self._divisors(*axes)), self.images * len(h)
        return self._launch(gradients.spread, *settings, jobs=jobs)

    def _launch(self, kernel: Any, *settings: Any, jobs: int, cost: int = 0) -> Launch:
        """A kernel with its settings. It checks no types, so every call must bring like arrays."""
        run = None

        def launch(source: Array, *results: Array | None) -> None:
            nonlocal run
            if self.channels > 1:
                source = source.transpose(LAST[source.ndim])
            # A view, unless the source is not laid out as the result is.
            source, rest = source.ravel(), [a if a is None else a.ravel("K") for a in results]
            if run is None:  # for a read-only source, since that serves a writable one too
                locked = memory.read_only(source.view())
                run = shared_out(kernel, jobs, cost or self.size, (*settings, locked, *rest))
            run(*settings, source, *rest)

        return launch

    def _forward(self, op: Reduction) -> Launch:
        windows, images, channels = self.windows, self.images, self.channels
        # In sharing out the work, an output counts for more than an input.
        cost = self.size // 3 + images * channels * math.prod(windows.output_shape)
        if windows.whole:
            return self._whole(op, cost)
        of_rows = of_columns = np.empty(0, self.dtype)
        if op.summing:  # a job may run on into the next image, and a vector past the end of a row
            of_rows, of_columns = self._divisors(*windows.in_3d.axes)
            of_rows = np.resize(of_rows, len(of_rows) + Lines.of(windows, images, channels).rows)
            of_columns = np.resize(of_columns, len(of_columns) + LANES)
        return self._in_lines(separable.pool, windows, op, of_rows, of_columns, cost=cost)

    def _in_lines(self, kernel: Any, windows: Windows, *settings: Any, cost: int = 0) -> Launch:
        lines = Lines.of(windows, self.images, self.channels)
        jobs = ceil_div(lines.all_rows, lines.rows) * lines.pieces
        layer = lines, *self._taps(windows), row_table(windows, lines)
        return self._launch(kernel, *layer, *settings, jobs=jobs, cost=cost)

    def _taps(self, windows: Windows) -> list[Taps]:
        depth, height, width = axes = windows.in_3d.axes
        usual = (depth.kernel, height.kernel, width.kernel) in UNROLLED
        is_column, pitches = windows is not self.windows, (height.size * width.size, width.size, 1)
        return [
            Taps.of(axis, pitch, self.channels, unrolled=usual or (is_column and axis.kernel == 1))
            for axis, pitch in zip(axes, pitches, strict=True)
        ]

    def _whole(self, op: Reduction, cost: int) -> Launch:
        images, channels = self.images, self.channels
        divisor = self._first_divisor() if op.summing else self.dtype.type(1)
        if channels == 1:
            settings, jobs = (self.plane, op, divisor), ceil_div(images, LANES)
            return self._launch(whole_planes.channels_first, *settings, jobs=jobs, cost=cost)
        # With few images, the threads share out the channels.
        block = 2048 if images >= FEW_IMAGES else ceil_div(channels, 2 * LANES) * LANES
        sizes, jobs = (self.plane, channels, block), images * ceil_div(channels, block)
        return self._launch(whole_planes.channels_last, *sizes, op, divisor, jobs=jobs, cost=cost)

    def _argmax(self) -> Launch:
        if self.channels > 1:
            o = np.arange((width := self.upright.axes[-1]).count)
            columns = np.stack([width.bounds(o)[0], width.divisor(o, "input")], axis=1)
            return self._in_lines(argmax.channels_last, self.upright, columns)
        if self.windows.whole:
            return self._launch(whole_planes.argmax, self.plane, jobs=self.images)
        return self._in_lines(argmax.channels_first, self.windows)

    def _scatter(self) -> Launch:
        axes = self.upright.in_3d.axes[0 if len(self.windows.axes) == 3 else 1 :]
        pitch = self.channels * math.prod(axis.size for axis in axes[1:])
        out_pitch = self.channels * math.prod(axis.count for axis in axes[1:])
        # With few images, the threads share out each one. Windows on a border are visited twice.
        bands = max(min(FEW_IMAGES // self.images, axes[0].size // (2 * axes[0].span)), 1)
        settings = PackedAxis.of(axes[0]), self.channels, pitch, out_pitch, bands, self.zero
        return self._launch(gradients.scatter, *settings, jobs=self.images * bands)

    def _divisors(self, *axes: Axis) -> tuple[Array, Array]:
        """A window's divisor is that of its row times that of its column."""
        rule, dtype = self.windows.rule, self.zero.dtype
        rows = Windows(axes[:-1], rule).divisors(dtype).ravel()
        columns = Windows(axes[-1:], 1 if isinstance(rule, int) else rule).divisors(dtype)
        return rows, columns.repeat(self.channels)

    def _first_divisor(self) -> Any:
        return self.zero.dtype.type(self.windows.divisor((0,) * len(self.windows.axes)))
