"""What a traced launch leaves behind: for each access, who made it, with which code, and where."""

import array
import functools
import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pooledu._support.arrays import Array
from pooledu.gpu.configuration import Configuration, ThreadId
from pooledu.gpu.emulator.source import Line
from pooledu.gpu.emulator.threads import WARP_SIZE


@dataclass(frozen=True)
class Hazard:
    """A fault that a trace found. Printed, it says what happened and shows the source.

    Attributes:
        kind: ``"race"``, ``"out-of-bounds"``, ``"uninitialised-read"``,
            ``"barrier-divergence"`` or ``"missing-wait"``.
        threads: The `ThreadId` at fault, or the two that race or fail to meet. None for a wait.
        array: The array's name in the kernel. None for a barrier or a shuffle.
        cell: The index. One that is out of bounds is as the kernel gave it. None with no array.
        phase: How many barriers the block had passed.
        line: The number of the source line, in its file or notebook cell. For a race, the line of
            the second of its threads.
        source: The text of that line.
    """

    kind: str
    threads: tuple[ThreadId, ...]
    array: str | None
    cell: tuple[Any, ...] | None
    phase: int
    _story: str = field(repr=False)
    _lines: tuple[Line, ...] = field(repr=False)

    @property
    def line(self) -> int:
        return self._lines[-1].number

    @property
    def source(self) -> str:
        return self._lines[-1].text

    def __str__(self) -> str:
        lines = (f"  {line}: {line.text}".rstrip(": ") for line in dict.fromkeys(self._lines))
        return "\n".join([f"{self.kind}: {self._story}", *lines])


def alike(hazards: Iterable[Hazard]) -> list[list[Hazard]]:
    """In groups of one kind, on one array and the same lines."""
    groups: dict[Hashable, list[Hazard]] = {}
    for hazard in hazards:
        groups.setdefault((hazard.kind, hazard.array, frozenset(hazard._lines)), []).append(hazard)
    return list(groups.values())


def one_of_each(hazards: Iterable[Hazard]) -> Iterator[str]:
    for first, *others in alike(hazards):
        yield f"{first}\n  and {len(others):,} more like it" if others else str(first)


Integers = NDArray[np.int64]

OUTSIDE = -1  # the flat index of an element in a row that is out of bounds
VERBS = {"read": "read", "write": "wrote", "atomic": "atomically updated"}


@dataclass(frozen=True, eq=False)
class Memory:
    """A whole array. A shared or local one stands for every block's, or thread's, own copy."""

    name: str
    space: str  # "global", "shared" or "local"
    declared: Hashable  # the same for all arrays that may lie on the same bytes
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    address: int  # of its first element
    dtype: np.dtype[Any]
    bounds: tuple[int, ...]  # the lowest address in it, and one past the highest

    def addresses(self, elements: Integers) -> Integers:
        """Where the elements with these flat indices are."""
        indices = np.unravel_index(elements, self.shape) if self.shape else ()
        steps = (index * step for index, step in zip(indices, self.strides, strict=True))
        return sum(steps, np.full(len(elements), self.address, np.int64))

    def index(self, element: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(element, self.shape)))


class Site(NamedTuple):
    """One instruction of the kernel, as applied to one array."""

    memory: Memory
    action: str  # "read", "write" or "atomic"
    line: Line


class Segment(NamedTuple):
    """One thread's run from one wait to the next."""

    block: int
    thread: int
    phase: int
    epoch: int  # how many barriers of the whole grid came before
    clock: tuple[int, ...]  # for each lane of the warp, how many of its syncwarps came before
    fences: int  # a bit for each fence that it knows to have come before

    def precedes(self, later: "Segment") -> bool:
        """Whether a GPU, too, must finish this segment before one that the emulator ran later."""
        if self.block != later.block:
            return self.epoch < later.epoch
        if self.thread == later.thread or self.phase < later.phase:
            return True
        warp, lane = divmod(self.thread, WARP_SIZE)
        return warp == later.thread // WARP_SIZE and later.clock[lane] > self.clock[lane]


class Fence(NamedTuple):
    segment: Segment  # which it ends
    accesses: int  # how many ran before it
    in_block: bool  # whether it reaches only its own block


class Columns(NamedTuple):
    """The log as a table, with a row for each access in the order that they ran."""

    number: Integers
    segment: Integers
    site: Integers
    element: Integers
    block: Integers
    thread: Integers
    phase: Integers

    def where(self, rows: Array) -> "Columns":
        return Columns(*(column[rows] for column in self))


class Log:
    def __init__(self, config: Configuration) -> None:
        self.config = config
        self.memories: list[Memory] = []
        self.segments: list[Segment] = []
        self.sites: list[Site] = []
        self.accesses = array.array("q")  # segment, site and flat index, for each in order
        self.stored = array.array("q")  # for each access, a hash of what it wrote
        self.fences: list[Fence] = []
        self.float64_lines: dict[Line, None] = {}  # in order
        self.hazards: dict[Hashable, Hazard] = {}  # those that need no search, such as a bad index
        self.is_complete = False  # until every thread has ended

    @functools.cached_property
    def table(self) -> Columns:
        segment, site, element = np.frombuffer(self.accesses, np.int64).reshape(-1, 3).T
        who_and_when = np.array([t[:3] for t in self.segments], np.int64)[segment].T
        return Columns(np.arange(len(segment)), segment, site, element, *who_and_when)

    def accesses_to(self, memory: Memory) -> Columns:
        mine = np.array([site.memory is memory for site in self.sites], bool)
        return self.table.where(mine[self.table.site])

    def addresses(self) -> dict[str, Integers]:
        """Where global memory was touched, by the action."""
        found: dict[str, Integers] = {}
        for number, (memory, action, _) in enumerate(self.sites):
            if memory.space == "global":
                touched = memory.addresses(self.table.element[self.table.site == number])
                found[action] = np.union1d(found.get(action, touched), touched)
        return found

    @property
    def block_size(self) -> int:
        return math.prod(self.config.block)
