"""The explorer of launches: which thread wrote each output, and what it read to do so."""

import inspect
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pooledu._support.arrays import Array
from pooledu.drawing.explorer import Explorer
from pooledu.drawing.scene import Box, Cell, Grid, Link, Mark, Pick, Scene, cell_of
from pooledu.drawing.text import counted, number, subscript
from pooledu.gpu import Report, ThreadId, compiler, trace
from pooledu.gpu.configuration import Configuration
from pooledu.gpu.emulator.source import described, readers_frames_only
from pooledu.gpu.launcher import check_kernel, checked_arguments
from pooledu.gpu.tracer import picture
from pooledu.ops.arguments import plain
from pooledu.ops.padded import row_and_column
from pooledu.viz import inputs

Read = tuple[str, tuple[int, ...]]  # an array's name, and an index


@readers_frames_only
def explore_launch(
    kernel: Any,
    *args: Any,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    vary: Mapping[str, Sequence[Any]] | None = None,
) -> Explorer:
    """Rerun a kernel as its grid and block change, and show what its threads did.

    The kernel is traced on the emulator, with copies of its arrays.

    Args:
        kernel: A ``@cuda.jit`` kernel.
        args: Its arguments. Arrays must be small, and 1-D or 2-D; the last is the output.
        grid: The number of blocks to start with.
        block: The number of threads in a block to start with.
        vary: Choices for ``"grid"`` and ``"block"``. By default, 1 to 6 along every dimension.

    >>> from numba import cuda
    >>> @cuda.jit
    ... def count(out):
    ...     out[cuda.grid(1)] = cuda.threadIdx.x
    >>> explore_launch(count, np.zeros(4), grid=2, block=2)  # doctest: +ELLIPSIS
    Explorer of grid, block. Run this cell to use it.
    ...
    """
    check_kernel(kernel)
    args = checked_arguments(kernel, args)
    compiler.check(kernel, args)
    named = inspect.signature(kernel.py_func).bind(*args).arguments
    arrays = {n: inputs.small_array(n, a) for n, a in named.items() if isinstance(a, np.ndarray)}
    if not arrays:
        raise ValueError("The kernel was given no NumPy array, so there is nothing to show.")
    settings = {"grid": plain(grid), "block": plain(block)}
    if vary is None:
        vary = {
            name: [(n,) * len(start) if isinstance(start, tuple) else n for n in range(1, 7)]
            for name, start in settings.items()
        }

    def draw(**changed: Any) -> Scene:
        config = Configuration.checked(tuple((settings | changed).values()))
        copies = {name: array.copy() for name, array in arrays.items()}
        report = trace(kernel)[config.grid, config.block](*(named | copies).values())
        return Watched(config, copies, report).scene()

    return Explorer(inputs.controls(vary, settings), draw, explain=described)


class Write(NamedTuple):
    who: ThreadId
    reads: list[Read]


class Watched:
    """One traced launch, and the writes to its output."""

    def __init__(self, config: Configuration, arrays: dict[str, Array], report: Report) -> None:
        self.config, self.arrays, self.hazards = config, arrays, report.hazards
        self.output_name, self.output = list(arrays.items())[-1]
        self.writes: dict[int, list[Write]] = defaultdict(list)
        reads: dict[ThreadId, list[Read]] = defaultdict(list)  # since each thread's last write
        for access in report.accesses:
            if access.action == "read" and access.array in self.arrays:
                reads[access.thread].append((access.array, access.cell))
            elif access.action != "read" and access.array == self.output_name:
                element = int(np.ravel_multi_index(access.cell, self.output.shape))
                self.writes[element].append(Write(access.thread, reads.pop(access.thread, [])))

    def scene(self) -> Scene:
        grids = [Grid.of(name, array) for name, array in list(self.arrays.items())[:-1]]
        elements = np.atleast_2d(np.arange(self.output.size).reshape(self.output.shape))
        grids.append(Grid(self.output_name, [[self._cell(n) for n in row] for row in elements]))
        last, stacked = len(grids) - 1, all(array.ndim == 1 for array in self.arrays.values())
        footer = picture.html(self.hazards)
        return Scene(grids, self._summary(), last, self._pick, stacked, [last], footer=footer)

    def _cell(self, element: int) -> Cell:
        if element not in self.writes:
            return Cell("?", "absent")
        block = self.writes[element][-1].who.block
        return cell_of(self.output.flat[element], note=f"b{self.config.grid.number(block)}")

    def _summary(self) -> str:
        blocks, threads = math.prod(self.config.grid), math.prod(self.config.block)
        busy = {write.who for writes in self.writes.values() for write in writes}
        return (
            f"{counted(blocks, 'block')} of {counted(threads, 'thread')}, on the emulator. "
            f"Threads that wrote nothing: {self.config.threads - len(busy)}. "
            f"Outputs never written: {self.output.size - len(self.writes)}."
        ) + (f" Hazards: {len(self.hazards):,}." if self.hazards else "")

    def _mark(self, name: str, index: tuple[int, ...]) -> Mark:
        return Mark(list(self.arrays).index(name), *row_and_column(index), "chosen")

    def _pick(self, element: int) -> Pick:
        index = tuple(map(int, np.unravel_index(element, self.output.shape)))
        label, marks = subscript(self.output_name, index), [self._mark(self.output_name, index)]
        if element not in self.writes:
            return Pick(marks, [f"No thread wrote {label}. It keeps whatever was there before."])
        write = self.writes[element][-1]
        lines = [f"{label} = {number(self.output.flat[element])} was written by {write.who}."]
        if (writers := len({other.who for other in self.writes[element]})) > 1:
            lines[0] += f" It came last of {writers} threads that wrote there."
        grid, block, places = self.config.grid, self.config.block, [(*p, 0, 0) for p in write.who]
        for axis, blocks, size, b, t in zip("xyz", grid, block, *places, strict=False):
            if axis == "x" or blocks * size > 1:
                formula = f"blockIdx.{axis} × blockDim.{axis} + threadIdx.{axis}"
                lines.append(f"{formula} = {b} × {size} + {t} = {b * size + t}")
        if reads := list(dict.fromkeys(write.reads)):
            names = (subscript(*read) for read in reads)
            lines.append(f"It read {', '.join(names)}.")
        sources = [self._mark(*read) for read in reads]
        nearest = [mark for mark in sources if mark.grid == len(self.arrays) - 2]
        links = [Link(Box.around(nearest), Box.around(marks))] if nearest else []
        return Pick(marks + sources, lines, links)
