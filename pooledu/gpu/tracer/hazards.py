"""Find races in a log, and reads of shared memory that nothing has written.

Neither depends on the order in which the emulator happened to run the threads, only on which
accesses a GPU would have to keep in order: see `is_ordered`.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from pooledu.drawing.text import subscript
from pooledu.gpu.tracer.log import VERBS, Hazard, Log, Memory, Segment, Site


class LoggedAccess(NamedTuple):
    segment: Segment
    site: Site
    element: int
    number: int


def find(log: Log) -> list[Hazard]:
    found = []
    for memories in _at_risk(log):
        for history in _histories(log, memories):
            found += [_race(log, history, *pair) for pair in races(log, history)]
            if memories[0].space == "shared":
                for access in uninitialised_reads(history):
                    story = f"{_told(log, access)}, which nothing had written."
                    found.append(_hazard(log, "uninitialised-read", story, access))
    return [*log.hazards.values(), *dict.fromkeys(found)]


def is_ordered(log: Log, earlier: LoggedAccess, later: LoggedAccess) -> bool:
    """Whether a GPU, too, must make these accesses in this order: by barriers, or by a lock."""
    if earlier.segment.precedes(later.segment):
        return True
    known = later.segment.fences
    while known and (fence := log.fences[known.bit_length() - 1]).accesses > earlier.number:
        reaches = not fence.in_block or fence.segment.block == later.segment.block
        if reaches and earlier.segment.precedes(fence.segment):
            return True
        known ^= 1 << known.bit_length() - 1
    return False


def races(log: Log, history: list[LoggedAccess]) -> Iterator[tuple[LoggedAccess, LoggedAccess]]:
    """Among the accesses to one element, one racing pair for each two lines that have any."""
    latest: dict[Site, dict[Hashable, LoggedAccess]] = {}  # of each thread
    reported = set()
    for access in history:
        for site, others in latest.items():
            lines = frozenset([site.line, access.site.line])
            if site.action == access.site.action != "write" or lines in reported:
                continue
            if rival := next((a for a in others.values() if not is_ordered(log, a, access)), None):
                reported.add(lines)
                yield rival, access
        mine = latest.setdefault(access.site, {})
        # Whatever races with an access that comes before this one races with this one too.
        while mine and is_ordered(log, next(reversed(mine.values())), access):
            mine.popitem()
        mine[access.segment[:2]] = access


def uninitialised_reads(history: list[LoggedAccess]) -> Iterator[LoggedAccess]:
    """The reads of an element that come before anything has been put in it, one for each line.

    If a read only races with the write that fills the element, then the race is the fault.
    """
    early: dict[Site, LoggedAccess] = {}
    for access in history:
        if access.site.action != "write":
            early.setdefault(access.site, access)
        if access.site.action != "read":
            break
    if early:
        arrivals = {each.segment.thread: each for each in reversed(history)}  # each one's first
        fills = [access.segment for access in arrivals.values() if access.site.action == "write"]
        yield from (t for t in early.values() if all(t.segment.precedes(fill) for fill in fills))


def _at_risk(log: Log) -> Iterator[list[Memory]]:
    """Groups of arrays that may lie on the same bytes. Inputs that nobody writes are safe."""
    written = {site.memory for site in log.sites if site.action != "read"}
    groups: dict[Hashable, list[Memory]] = defaultdict(list)
    for memory in dict.fromkeys(site.memory for site in log.sites):
        may_race = memory.space == "global" and any(_overlap(memory, other) for other in written)
        if may_race or memory.space == "shared":
            groups[memory.declared].append(memory)
    yield from groups.values()


def _overlap(a: Memory, b: Memory) -> bool:
    return a.declared == b.declared and a.bounds[0] < b.bounds[1] and b.bounds[0] < a.bounds[1]


def _histories(log: Log, memories: list[Memory]) -> Iterator[list[LoggedAccess]]:
    """For each address, the accesses to it in order. Addresses see through aliases."""
    space, unit = memories[0].space, min(memory.dtype.itemsize for memory in memories)
    parts = []
    for memory in memories:
        rows = log.accesses_to(memory)
        thread = rows.block * log.block_size + rows.thread
        owner = rows.block if space == "shared" else 0 * thread
        for offset in range(0, memory.dtype.itemsize, unit):
            address = memory.addresses(rows.element) + offset
            access = [rows.number, thread, rows.segment, rows.site, rows.element]
            parts.append([owner, address, *access])
    table = np.concatenate(parts, axis=1)
    table = table[:, np.lexsort(table[2::-1])]
    if not table.size:
        return

    starts = np.flatnonzero(np.diff(table[:2], prepend=-1).any(axis=0))
    stops, thread = np.append(starts[1:], table.shape[1]), table[3]
    if space == "global":  # an element that only one thread touches cannot race
        contested = np.minimum.reduceat(thread, starts) < np.maximum.reduceat(thread, starts)
        starts, stops = starts[contested], stops[contested]
    for start, stop in zip(starts, stops, strict=True):
        accesses = table[2:, start:stop].T.tolist()
        yield [
            LoggedAccess(log.segments[segment], log.sites[site], element, number)
            for number, _, segment, site, element in accesses
        ]


def _told(log: Log, access: LoggedAccess) -> str:
    memory = access.site.memory
    element = subscript(memory.name, memory.index(access.element))
    return f"{log.config.who(*access.segment[:2])} {VERBS[access.site.action]} {element}"


def _hazard(log: Log, kind: str, story: str, *accesses: LoggedAccess) -> Hazard:
    threads = tuple(log.config.who(*access.segment[:2]) for access in accesses)
    last, lines = accesses[-1], tuple(access.site.line for access in accesses)
    array, element = last.site.memory.name, last.site.memory.index(last.element)
    return Hazard(kind, threads, array, element, last.segment.phase, story, lines)


def _race(log: Log, history: list[LoggedAccess], a: LoggedAccess, b: LoggedAccess) -> Hazard:
    is_in_a_block = a.segment.block == b.segment.block
    why = "with no barrier between." if is_in_a_block else "and blocks have no order."
    stored = {log.stored[each.number] for each in history if each.site in (a.site, b.site)}
    if a.site.action == b.site.action == "write" and len(stored) == 1:
        why += " All of the racing threads stored the same value."
    return _hazard(log, "race", f"{_told(log, a)} and {_told(log, b)}, {why}", a, b)
