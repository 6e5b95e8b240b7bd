"""A model of what a kernel's accesses would cost on a GPU. It counts; it does not measure.

A warp's threads run an instruction together, as one request. The model takes the nth time that
each thread of a warp reaches an instruction, within a phase, to be the same request. It has no
cache, and starts each array on a sector's edge.
"""

from dataclasses import dataclass, field

import numpy as np

from pooledu.gpu.emulator.threads import WARP_SIZE
from pooledu.gpu.tracer.log import Columns, Integers, Log, Memory

SECTOR = 32  # bytes: the least that global memory will move
BANKS, WORD = 32, 4  # shared memory deals its 4-byte words out to 32 banks in turn


@dataclass(frozen=True)
class Traffic:
    """The accesses to one array, and their cost in the model.

    Attributes:
        space: ``"global"``, ``"shared"`` or ``"local"``.
        reads: How many times a thread read an element. An atomic counts here and in ``writes``.
        writes: How many times a thread wrote an element.
        requests: How many times a warp asked for memory. 0 for a local array.
        sectors: The 32-byte sectors in each request, added up. 0 unless the array is global.
        bank_conflicts: The extra passes that requests need, because they ask one bank for
            different words. 0 unless the array is shared.
        active_lanes: For each request, how many of the warp's 32 threads took part in it. They
            are listed warp by warp. Empty for a local array.
    """

    space: str
    reads: int
    writes: int
    requests: int = 0
    sectors: int = 0
    bank_conflicts: int = 0
    active_lanes: tuple[int, ...] = field(default=(), repr=False, compare=False)


def count(log: Log, memory: Memory) -> Traffic:
    rows = log.accesses_to(memory)
    actions = np.array([site.action for site in log.sites], str)[rows.site]
    reads, writes = int(np.sum(actions != "write")), int(np.sum(actions != "read"))
    if memory.space == "local" or not len(actions):
        return Traffic(memory.space, reads, writes)
    request = _requests(rows)
    lanes = tuple(np.bincount(request).tolist())
    offsets = memory.addresses(rows.element) - memory.bounds[0]
    if memory.space == "global":
        sectors = int(_numbered(request, offsets // SECTOR).max()) + 1
        return Traffic("global", reads, writes, len(lanes), sectors, active_lanes=lanes)
    conflicts = _bank_conflicts(request, offsets, memory.dtype.itemsize)
    return Traffic("shared", reads, writes, len(lanes), 0, conflicts, lanes)


def _numbered(*columns: Integers) -> Integers:
    """For each row a number that only equal rows share: from 0 up, by the last column first."""
    order = np.lexsort(columns)
    changes = np.diff(np.array(columns)[:, order]).any(axis=0)
    numbers = np.zeros(len(order), np.int64)
    numbers[order[1:]] = np.cumsum(changes)
    return numbers


def _requests(rows: Columns) -> Integers:
    """Which request each access belongs to."""
    visitor = _numbered(rows.block, rows.thread, rows.phase, rows.site)
    order = np.argsort(visitor, kind="stable")
    visit = np.empty_like(visitor)
    visit[order] = np.arange(len(order)) - np.searchsorted(visitor[order], visitor[order])
    return _numbered(visit, rows.site, rows.phase, rows.thread // WARP_SIZE, rows.block)


def _bank_conflicts(request: Integers, offsets: Integers, itemsize: int) -> int:
    """A bank serves one word in a pass, to any number of threads."""
    asked = [[request, (offsets + part) // WORD] for part in range(0, itemsize, WORD)]
    request, word = np.unique(np.concatenate(asked, axis=1), axis=1)
    words = np.zeros((request.max() + 1, BANKS), np.int64)
    np.add.at(words, (request, word % BANKS), 1)
    passes, fewest = words.max(axis=1), -(-words.sum(axis=1) // BANKS)
    return int(np.sum(passes - fewest))
