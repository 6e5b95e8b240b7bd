"""Share a kernel's jobs among threads.

Each thread starts on its own share, and then takes what is left of the others'. So the caller
never waits for a helper to wake: at worst it does everything itself.

Kernels release the GIL and run on ordinary Python threads. Numba's own `prange` is avoided
because, depending on the threading library that it finds, it ends the process after a fork
(as in a data loader) or when two Python threads call it at once.
"""

import contextlib
import math
import os
import threading
from collections.abc import Iterator
from queue import SimpleQueue
from typing import Any

import numba
import numpy as np

from pooledu.backends.numba_atomics import fetch_add, pause, read
from pooledu.backends.numba_compiling import compiled, helper

Work = tuple[Any, int, int, Any]  # the board, how many jobs, which thread this is, and the bell

CELLS_WORTH_A_THREAD = 2**13
BATCHES = 16  # in each share
ROW = 16  # each thread's row of the board fills cache lines of its own
TAKEN, BUSY = 0, 1
PATIENCE = 2**15  # pauses before a helper goes to sleep: around a millisecond

_bell = np.zeros(ROW, np.int64)  # rung when a call starts
_inboxes: list[SimpleQueue[Any]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_inboxes.clear)  # a child has none of the helpers


def run(kernel: Any, count: int, cells: int, *args: Any) -> None:
    """Call `kernel(work, *args)`, which loops over `jobs(work)`, until all `count` are done."""
    # Each further thread costs as much to start, and saves less. So twice as many need four times
    # the cells.
    threads = (
        min(math.isqrt(cells // CELLS_WORTH_A_THREAD), count, numba.config.NUMBA_NUM_THREADS) or 1
    )
    board = np.zeros(threads * ROW, np.int64)
    task = [kernel, count, args]
    for me in range(1, threads):
        if len(_inboxes) < me:
            _hire()
        _inboxes[me - 1].put((task, board, me))
    try:
        kernel((board, count, 0, _bell), *args)
    finally:
        task.clear()  # a helper that wakes too late must not keep the arrays alive


@helper
def jobs(work: Work) -> Iterator[int]:
    board, count, me, bell = work
    threads = len(board) // ROW
    batch = count // (threads * BATCHES) + 1
    if me > 0:
        fetch_add(board, me * ROW + BUSY, 1)
    elif threads > 1:
        fetch_add(bell, 0, 1)  # only now, since a helper needs the GIL that the caller had
    for turn in range(threads):
        owner = (me + turn) % threads
        first, stop = count * owner // threads, count * (owner + 1) // threads
        while True:
            begin = first + fetch_add(board, owner * ROW + TAKEN, batch)
            if begin >= stop:
                break
            for job in range(begin, min(begin + batch, stop)):  # noqa: UP028
                yield job  # Numba has no `yield from`
    for other in range(threads if me == 0 else 0):
        while read(board, other * ROW + BUSY):
            pause()


def _hire() -> None:
    inbox: SimpleQueue[Any] = SimpleQueue()
    _sign_off(
        np.zeros(ROW, np.int64), 0, _bell, 0, 0
    )  # compiled here, and not with a caller waiting
    with contextlib.suppress(RuntimeError):  # with no thread to be had, the caller does it all
        threading.Thread(target=_help, args=[inbox], name="pooledu", daemon=True).start()
    _inboxes.append(inbox)


def _help(inbox: SimpleQueue[Any]) -> None:
    while True:
        task, board, me = inbox.get()
        with contextlib.suppress(Exception):  # the task is over, or the caller fails likewise
            _join(board, me, *task)
        rung = int(_bell[0])
        _sign_off(board, me, _bell, rung, PATIENCE if inbox.empty() else 0)


def _join(board: Any, me: int, kernel: Any, count: int, args: tuple[Any, ...]) -> None:
    kernel((board, count, me, _bell), *args)


@compiled
def _sign_off(board: Any, me: int, bell: Any, rung: int, patience: int) -> None:
    """Let the caller go, now that this thread has given up the arrays and the GIL.

    Waking a thread takes longer than pooling one image, so then stay awake for the next call.
    """
    fetch_add(board, me * ROW + BUSY, -read(board, me * ROW + BUSY))
    for _ in range(patience):
        if read(bell, 0) != rung:
            return
        pause()
