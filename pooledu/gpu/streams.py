"""Find a missing wait. The emulator ends each job at once, but on a GPU it has only been queued.

So while launches are traced, a `Timeline` keeps what each job touches until the host has waited
for it. A clock says how many jobs of each stream are sure to have ended: a vector clock.
"""

import sys
import traceback
from collections import Counter
from collections.abc import Mapping
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from pooledu._support.arrays import Array
from pooledu.gpu.emulator.source import Line
from pooledu.gpu.withheld import Withheld, on_host

Clock = Counter[int]
Touched = Mapping[str, Array]  # addresses, by "read", "write" or "atomic"
DEFAULT, LEGACY_DEFAULT = 0, 1  # two names of the stream that waits for all others, and they for it
WAIT = "Call synchronize() on the stream first, or cuda.synchronize()."


class Job(NamedTuple):
    what: str  # such as "the copy to the host"
    line: Line
    stream: int
    number: int  # in its stream
    touched: Touched
    arrays: Any  # kept alive, so that no other array gets their addresses


class MissingWait(NamedTuple):
    story: str
    lines: tuple[Line, ...]


def addresses(array: Array) -> Array:
    """Where each element starts."""
    axes: Any = zip(np.indices(array.shape, sparse=True), array.strides, strict=True)
    start = np.full(array.shape, array.__array_interface__["data"][0], np.int64)
    return sum((index * np.int64(step) for index, step in axes), start)


def _readers_frame() -> FrameType:
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
    ours = ("pooledu.gpu", "numpy", "numba", "contextlib")
    return next(f for f in frames if not f.f_globals.get("__name__", "").startswith(ours))


class Timeline:
    def __init__(self) -> None:
        self.faults: list[MissingWait] = []
        self.pending: list[Job] = []
        self.may_miss_a_read = False  # once a queued job has written to the host's own memory
        self._withheld: dict[Withheld, Job] = {}
        self._host: Clock = Counter()
        self._streams: dict[int, Clock] = {}

    def clock(self, stream: Any) -> Clock:
        """All that has ended when the next job of this stream starts. None is every stream."""
        is_default = stream is None or int(stream) in (DEFAULT, LEGACY_DEFAULT)
        clock = self._host.copy()
        for number in self._streams if is_default else (DEFAULT, int(stream)):
            clock |= self._streams.get(number, Counter())
        return clock

    def stream_waits(self, stream: Any, clock: Clock) -> int:
        number = DEFAULT if int(stream) == LEGACY_DEFAULT else int(stream)
        self._streams[number] = self.clock(stream) | clock
        return number

    def host_waits(self, clock: Clock) -> None:
        self._host |= clock
        self.pending = [job for job in self.pending if job.number > self._host[job.stream]]
        self._deliver([w for w, job in self._withheld.items() if job.number <= clock[job.stream]])

    def hands_over(self, arrays: Any) -> None:
        """The next job is about to use these, and must find no marker."""
        self._deliver([w for w in self._withheld if any(map(w.overlaps, on_host(arrays)))])

    def queues(self, what: str, stream: Any, touched: Touched, arrays: Any) -> None:
        clock = self._streams[number := self.stream_waits(stream, Counter())]
        cure = "They are on different streams, with no event between."
        self._look_for_faults(what, clock, touched, cure)
        clock[number] += 1
        job = Job(what, Line.of(_readers_frame()), number, clock[number], touched, arrays)
        self.pending.append(job)
        parts = [Withheld(array, addresses(array), touched) for array in on_host(arrays)]
        self._withheld |= {part.hidden(): job for part in parts}
        self.may_miss_a_read |= any(part.written.any() for part in parts)

    def host_touches(self, action: str, where: Array) -> None:
        self._look_for_faults("the host", self._host, {action: where}, WAIT)

    def end(self) -> None:
        """The host's reads cannot all be seen, but a copy that is never waited for is of no use."""
        self._deliver(list(self._withheld))
        for job in self.pending:
            if job.what == "the copy to the host" and not self.faults:
                story = "nothing waits for this copy to the host. Call synchronize() on its stream."
                self.faults.append(MissingWait(story, (job.line,)))

    def _deliver(self, parts: list[Withheld]) -> None:
        """Put their results in place, and look for signs that the host came too early."""
        jobs = {part.delivered(): self._withheld.pop(part) for part in parts}
        for part, job in jobs.items():
            if not self.faults and (deed := part.misuse(_readers_frame().f_locals, self._withheld)):
                story = f"{deed} while {job.what} may still have been using its memory. {WAIT}"
                self.faults.append(MissingWait(story, (job.line,)))

    def _look_for_faults(self, what: str, clock: Clock, touched: Touched, cure: str) -> None:
        for job in [job for job in self.pending if job.number > clock[job.stream]]:
            pairs = [(a, b) for a in touched for b in job.touched if a != b or a == "write"]
            clashes = ((a, b) for a, b in pairs if np.isin(touched[a], job.touched[b]).any())
            for mine, its in clashes:
                does = "reads" if mine == "read" else "writes"
                doing = "reading" if its == "read" else "writing"
                story = f"{what} {does} memory that {job.what} may still be {doing}. {cure}"
                fault = MissingWait(story, (job.line, Line.of(_readers_frame())))
                if fault not in self.faults:
                    self.faults.append(fault)
