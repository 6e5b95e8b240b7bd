"""What the reader is told of a run: its progress, and a fault as an error, warning or hazard."""

import time
import warnings
from collections.abc import Callable, Hashable
from typing import Any

from pooledu._support.arrays import Array
from pooledu.gpu.emulator.arrays import KernelArray
from pooledu.gpu.emulator.source import Line
from pooledu.gpu.emulator.threads import Thread

PROGRESS_DELAY = 3.0  # seconds
_shown: dict[Any, Any] = {}  # Python's record of warnings, so that a loop of launches gives one


def failure_to_meet(thread: Thread, other: Thread) -> str:
    doing = f"waits at {other.sync_point}" if other.sync_point else "has ended"
    return f"{thread} waits at {thread.sync_point}, but {other} {doing}."


class Progress:
    """A bar for a launch that takes more than a few seconds. TQDM_DISABLE=1 switches it off."""

    def __init__(self) -> None:
        self.blocks = 1
        self._start = time.monotonic()
        self._bar: Any = None

    def show(self, block: int) -> None:
        if self._bar is None and time.monotonic() - self._start > PROGRESS_DELAY:
            from tqdm import tqdm  # late, because few launches need it

            title = "Running on the CPU (Ctrl-C stops it)"
            self._bar = tqdm(
                None, title, self.blocks, False, mininterval=1, miniters=0, unit="block"
            )
        if self._bar is not None:
            self._bar.update(block - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class Observer:
    """Is told what happens in a run. This one keeps nothing, and raises at a missed barrier."""

    def __init__(self) -> None:
        self._warned: set[str] = set()
        self.progress = Progress()

    def array(
        self, data: Array, name: str, space: str = "global", declared: Hashable = None
    ) -> KernelArray:
        """The array that the kernel gets for `data`, in global, shared or local memory."""
        return KernelArray(data, name)

    def resumes(self, thread: Thread) -> None:
        """`thread` is about to run, until it ends or waits."""

    def synchronises(self, lanes: list[Thread]) -> None:
        """These threads of one warp have met at a `syncwarp`."""

    def passes_barrier(self, threads: list[Thread]) -> None:
        """These threads of one block have met at a barrier."""

    def fences(self, thread: Thread, in_block: bool) -> None:
        """`thread` is at a `threadfence`, which with `in_block` reaches only its own block."""

    def computes_in_float64(self) -> None:
        """The running thread does."""

    def works(self, amount: int, block: int) -> None:
        """The launch has done this much more work, and has got as far as this block."""
        self.progress.show(block)

    def prints(self, line: str) -> None:
        print(line)

    def notes(self, kind: str, threads: list[Thread], story: str, lines: tuple[Line, ...]) -> None:
        """A hazard that stops nothing, so that only a trace tells of it."""

    def diverges(self, thread: Thread, other: Thread) -> None:
        """`thread` waits for `other`, which will never come. If this returns, it goes on."""
        raise RuntimeError(
            f"Threads cannot meet: {failure_to_meet(thread, other)} "
            "Every thread of a block must reach the same barrier."
        )

    def misses_barrier(self, thread: Thread, ended: Thread) -> None:
        """`thread` is at a barrier, with all of its block or grid but those that have returned."""
        self.diverges(thread, ended)

    def raises(self, thread: object, error: Exception, line: Line) -> None:
        """An `assert` has failed, or a `raise` been reached, in a kernel without debug=True."""
        self._warn_once(
            "raises",
            f"{type(error).__name__} ended {thread}. On a GPU that happens in silence, and the "
            "other threads go on. To get the error, use @cuda.jit(debug=True, opt=False).",
            line,
        )

    def _warn_once(self, topic: str, text: str, line: Line) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warnings.warn_explicit(text, UserWarning, line.file, line.number, registry=_shown)


class LikeAGpu(Observer):
    """On a GPU, a thread that has returned does not hold up a barrier."""

    def misses_barrier(self, thread: Thread, ended: Thread) -> None:
        assert thread.sync_point
        self.warn_of_barrier(thread.sync_point.lines[0])

    def warn_of_barrier(self, line: Line) -> None:
        self._warn_once(
            "barrier",
            "Some threads returned before this barrier. A GPU carries on without them, and so "
            "does this launch, but whatever they were to write for the others is missing. It is "
            "safer to guard the work with an if, and let every thread reach the barrier.",
            line,
        )


class TooLong(BaseException):
    """It is no Exception, so that nothing takes it for the kernel's."""


class OnTrial(LikeAGpu):
    """Gives up after this much work, if there is a faster way, and then leaves no trace."""

    def __init__(self, budget: int, has_a_faster_way: Callable[[], bool]) -> None:
        super().__init__()
        self.budget, self._has_a_faster_way = budget, has_a_faster_way
        self.printed: list[str] = []
        self._before: list[tuple[Array, Array]] = []

    def array(
        self, data: Array, name: str, space: str = "global", declared: Hashable = None
    ) -> KernelArray:
        if space == "global" and data.flags.writeable:
            self._before.append((data, data.copy()))
        return super().array(data, name)

    def prints(self, line: str) -> None:
        self.printed.append(line)

    def works(self, amount: int, block: int) -> None:
        super().works(amount, block)
        self.budget -= amount
        if self.budget < 0 and self._has_a_faster_way():
            for data, before in reversed(self._before):
                data[...] = before
            self.printed.clear()
            raise TooLong
