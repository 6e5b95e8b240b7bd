"""Decide whether a call has a fast path, and launch it. What can be worked out once is kept."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pooledu.backends import recycling
from pooledu.backends.numba_threads import run
from pooledu.backends.tuned import gradients, separable, whole_planes, winners
from pooledu.backends.tuned.tiles import Side, Tiling
from pooledu.backends.tuned.vectors import LANES
from pooledu.windows import Axis, Windows, ceil_div

Array = NDArray[Any]
Fill = Callable[[Array, Array], None]

LAST = {3: (0, 2, 1), 4: (0, 2, 3, 1)}  # from (N, C, ...) to channels last
UNROLLED = (2, 3, 5)  # square windows that get a kernel of their own
LARGEST = 2**30  # positions and indices are worked out in int32


class Layer:
    """These windows, on arrays of this dtype with this many channels side by side."""

    def __init__(self, windows: Windows, channels: int, dtype: np.dtype[Any]) -> None:
        self.windows, self.channels, self.dtype = windows, channels, dtype
        self.height, self.width = windows.in_3d().axes[1:]
        self.sides = Side.of(self.height), Side.of(self.width)
        tiling = Tiling.of(*self.sides, channels, stacked=False)
        self.tiling, self.tiles = tiling.packed(), tiling.tiles
        self.cells = math.prod(windows.input_shape)
        self.whole = windows.whole
        self.lowest, self.zero = dtype.type(-np.inf), windows.sum_type(dtype).type(0)

    @functools.cached_property
    def divisors(self) -> tuple[Array, Array]:
        """A window's divisor is that of its row times that of its column."""
        rule, dtype = self.windows.rule, self.zero.dtype
        if isinstance(rule, int):
            rows, columns = np.full(self.height.count, rule), np.ones(self.width.count)
        else:
            rows, columns = (a.divisor(np.arange(a.count), rule) for a in (self.height, self.width))
        return rows.astype(dtype), columns.astype(dtype).repeat(self.channels)

    @functools.cached_property
    def divisor(self) -> Any:
        return self.zero.dtype.type(self.windows.divisor((0,) * len(self.windows.axes)))

    @functools.cached_property
    def tables(self) -> tuple[Array, Array]:
        return self.height.cell_table().ravel(), self.width.cell_table()[:, 0].astype(np.int32)

    def _taps(self, axis: Axis, cells_apart: int) -> Any:
        taps = np.arange(axis.kernel) * axis.dilation * cells_apart
        usual = self.height.kernel == self.width.kernel and axis.kernel in UNROLLED
        return tuple(taps.tolist()) if usual else taps

    def flat(self, array: Array) -> Array:
        """A view, unless the array is not laid out as the output is."""
        return self._in_order(array).ravel()

    def _in_order(self, array: Array) -> Array:
        return array.transpose(LAST[array.ndim]) if self.channels > 1 else array

    def images(self, x: Array) -> int:
        return x.size // (self.cells * self.channels)

    def pool(self, op: str, x: Array, out: Array) -> Fill | None:
        kernel, count, *settings = self._plan(op, self.images(x))

        def fill(x: Array, out: Array) -> None:
            run(kernel, count, x.size, x, *settings, out)

        fill(self.flat(x), self.flat(out))
        return fill if self._in_order(x).flags.c_contiguous else None

    def _plan(self, op: str, images: int) -> tuple[Any, ...]:
        """The kernel, how many jobs it has, and its settings."""
        how = (self.lowest, None) if op == "max" else (self.zero, True)
        if not self.whole:
            divisors = (np.empty(0, self.dtype),) * 2 if op == "max" else self.divisors
            taps = self._taps(self.height, LANES), self._taps(self.width, self.channels)
            tiling = Tiling.of(*self.sides, self.channels, stacked=True)
            count = ceil_div(images, tiling.stack) * tiling.tiles
            return separable.pool, count, tiling.packed(), taps, *how, *divisors
        divisor = self.dtype.type(1) if op == "max" else self.divisor
        if self.channels == 1:
            return whole_planes.channels_first, ceil_div(images, LANES), self.cells, *how, divisor
        # With few images, the threads share out the channels.
        block = 2048 if images >= 8 else ceil_div(self.channels, 2 * LANES) * LANES
        count = images * ceil_div(self.channels, block)
        return whole_planes.channels_last, count, self.cells, self.channels, block, *how, divisor

    def max_pool_with_argmax(self, x: Array, out: Array, indices: Array) -> None:
        self._argmax(x, self.flat(out), self.flat(indices))

    def _argmax(self, x: Array, out: Array | None, indices: Array) -> None:
        if self.whole and self.channels == 1:
            given = self.flat(x), self.cells, self.lowest, out, indices
            return run(whole_planes.argmax, len(indices), x.size, *given)
        count, settings = self.images(x) * self.tiles, (self.tiling, self.lowest)
        run(winners.argmax, count, x.size, self.flat(x), *settings, *self.tables, out, indices)

    def max_pool_backward(self, grad: Array, x: Array, dx: Array) -> None:
        self._argmax(x, None, indices := recycling.empty((grad.size,), np.dtype(np.int32)))
        settings = indices, self.tiling, dx.dtype.type(0)
        run(gradients.scatter, self.images(x), x.size, self.flat(grad), *settings, self.flat(dx))

    def avg_pool_backward(self, grad: Array, dx: Array) -> None:
        images, terms, cells = self.images(dx), self.flat(grad), self.flat(dx)
        if self.whole:
            sizes = self.cells, self.channels
            return run(whole_planes.spread, images, dx.size, terms, *sizes, self.divisor, cells)
        backwards = self._taps(self.width, -self.channels)
        settings = self.tiling, backwards, self.zero, self.over_rows, *self.divisors
        run(gradients.spread, images * self.height.size, dx.size, terms, *settings, cells)

    @functools.cached_property
    def over_rows(self) -> Array:
        return self.height.output_table().ravel()


def layer_for(x: Array, windows: Windows, omit_nan: bool, result: Array) -> Layer | None:
    """None if the general kernels have to do it. `result` is an array that will be filled."""
    if omit_nan or x.dtype.kind != "f" or x.ndim > 4 or not (x.size and x.flags.aligned):
        return None
    last = result.transpose(LAST[x.ndim]).flags.c_contiguous
    if last and result.flags.c_contiguous:  # with one output or one channel, x decides
        last = not x.flags.c_contiguous
    if not (last or result.flags.c_contiguous):
        return None
    return _layer(windows, x.shape[1] if last else 1, x.dtype)


@functools.lru_cache(maxsize=64)
def _layer(windows: Windows, channels: int, dtype: np.dtype[Any]) -> Layer | None:
    def suits(axis: Axis) -> bool:
        """Padding is visited here, so a window or a stride must not dwarf the input."""
        return axis.span + axis.stride <= 4 * axis.size + 64

    cells = math.prod(windows.input_shape)
    small = max(cells, 32 * (windows.axes[-1].size + 16) * channels) < LARGEST
    fast = small and windows.even and all(map(suits, windows.axes))
    return Layer(windows, channels, dtype) if fast else None
