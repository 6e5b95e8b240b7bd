"""Run the compiler's own output on the CPU. It is thousands of times as fast as the emulator.

numba-cuda lowers the kernel to LLVM, while `instrument` adds checks to it. `linker` joins that to
`runtime.ll`, which stands in for the GPU, and compiles both. A thread is then one turn of a loop.
If threads wait for each other, each is a coroutine, and `scheduler` resumes them. One core runs
them in a fixed order, so results repeat exactly. Nothing here looks for races.
"""

import concurrent.futures
import ctypes
import enum
import math
import re
import struct
import sys
import threading
from collections import deque
from ctypes import c_int64, string_at
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numba
import numpy as np
from llvmlite import binding as llvm

from pooledu._support.arrays import Array
from pooledu.gpu import numba_compat
from pooledu.gpu.arguments import leaves, mapped, types_of
from pooledu.gpu.configuration import MAX_SHARED_BYTES, Configuration
from pooledu.gpu.emulator.allocations import forget_unwritten
from pooledu.gpu.emulator.observers import LikeAGpu
from pooledu.gpu.emulator.rebinder import frozen_globals
from pooledu.gpu.native import linker, lowering
from pooledu.gpu.native import scheduler as s
from pooledu.gpu.native.instrument import Instrument
from pooledu.gpu.native.linker import Unsupported

__all__ = ["Unsupported", "run"]

MAX_LOCAL_BYTES = 512 * 1024  # for a thread, as on a GPU
MAX_RESIDENT_THREADS = 2**19  # that may wait at a barrier of the whole grid; a large GPU has half
ENTRY = ctypes.CFUNCTYPE(None, c_int64, c_int64)


def _check_room(space: str, size: int, most: int) -> None:
    if size > most:
        raise ValueError(f"Its {space} arrays take {size:,} bytes, but a GPU allows {most:,}.")


class Program:
    """A kernel as machine code, for one set of types. It runs one launch at a time."""

    def __init__(self, kernel: Any, types: tuple[Any, ...]) -> None:
        self.instrument, self.is_debug = Instrument(), numba_compat.option_of(kernel, "debug")
        try:
            lowered = lowering.lowered_with(self.instrument, kernel, types)
        except Exception as error:  # though it compiled for a GPU's own copies of the arrays
            raise Unsupported(f"these arrays as they lie in memory ({error})") from None
        modules, function, self.exception_of = lowered
        for space, most in {"shared": MAX_SHARED_BYTES, "local": MAX_LOCAL_BYTES}.items():
            _check_room(space, len(self.instrument.garbage[space]), most)
        if self.instrument.missing:
            raise Unsupported(self.instrument.missing[0])
        self._engine, self.waits = linker.linked(modules, function, self.instrument.has_while_loop)

        self.state = self.memory("state", 16)
        self.shared = self.memory("shared", 2 * MAX_SHARED_BYTES, "u1")
        self.state[s.STATIC_BYTES] = len(self.instrument.garbage["shared"])
        for space, content in self.instrument.garbage.items():
            self.memory(f"{space}.garbage", len(content), "u1")[:] = content
        if self.waits:
            self.function("coroutine")(0, 0)
            self.state[s.FRAME_SIZE] += -self.state[s.FRAME_SIZE] % 64

    def function(self, name: str) -> Any:
        return ENTRY(self._engine.get_function_address(name))

    def memory(self, name: str, count: int, dtype: str = "i8") -> Array:
        address = self._engine.get_global_value_address(name)
        room = ctypes.c_char * (count * np.dtype(dtype).itemsize)
        return np.frombuffer(memoryview(room.from_address(address)), dtype)


class Parked(NamedTuple):
    """A block that waits for others."""

    outcome: int
    number: int
    frames: Array
    threads: Array
    shared: Array


class Run:
    """One launch. Its threads run on a thread of the host, so that this one can hear Ctrl-C."""

    def __init__(self, program: Program, config: Configuration) -> None:
        self.program, self.config, self.state = program, config, program.state
        self.observer, self.printed = LikeAGpu(), deque[str]()
        self.error: BaseException | None = None
        self.silent: tuple[Any, ...] = ()  # an exception that only ended its thread
        count, self._last = math.prod(config.block), math.prod(config.grid) - 1
        self._threads = program.memory("threads", 5 * count).reshape(count, 5)
        positions = np.unravel_index(np.arange(count), config.block, order="F")
        program.memory("positions", 3 * 1024, "i4").reshape(3, -1)[:, :count] = positions
        self.state[: s.COUNT], self.state[s.COUNT] = 0, count
        self.state[s.DYNAMIC_BYTES : s.WAITING] = config.shared_bytes, *config.grid, *config.block
        _check_room("shared", self.state[s.STATIC_BYTES] + config.shared_bytes, MAX_SHARED_BYTES)

    def wait(self) -> None:
        self.observer.progress.blocks = self._last + 1
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            try:
                work = pool.submit(self._run_blocks)
                while concurrent.futures.wait([work], timeout=0.1).not_done:
                    self._show_output()
                    self.observer.progress.show(int(self.state[s.BLOCK]))
            finally:
                self.state[s.STOP] = 1
                self.observer.progress.close()
        self._show_output()
        if error := self.error or work.exception():
            raise error
        if self.silent:
            self.observer.raises(*self.silent)
        if path := int(self.state[s.MISSED]):
            self.observer.warn_of_barrier(self.program.instrument.along(path)[0].line)

    def _show_output(self) -> None:
        sys.stdout.writelines(self.printed.popleft() for _ in range(len(self.printed)))

    def _run_blocks(self) -> None:
        if not self.program.waits:
            return self.program.function("start")(0, self._last)
        start, resume, enter = map(self.program.function, ("start", "resume", "enter_block"))
        state, threads, parked = self.state, self._threads, list[Parked]()
        dynamic = MAX_SHARED_BYTES + np.arange(state[s.DYNAMIC_BYTES])
        in_use = np.concatenate([np.arange(state[s.STATIC_BYTES]), dynamic])  # of shared memory

        def park(outcome: int, frames: Array) -> None:
            if outcome == s.DIVERGED:
                raise self._divergence()
            if outcome != s.ENDED:
                shared = self.program.shared[in_use]
                parked.append(Parked(outcome, int(state[s.BLOCK]), frames, threads.copy(), shared))
            if outcome == s.GRID and len(parked) * len(threads) > MAX_RESIDENT_THREADS:
                raise ValueError("The grid is too large to wait at one barrier, on any GPU.")

        while state[s.BLOCK] <= self._last and not state[s.STOP]:
            room = np.empty(len(threads) * state[s.FRAME_SIZE] + 64, np.uint8)
            frames = room[-room.ctypes.data % 64 :]
            outcome = s.run_blocks(start, resume, frames.ctypes.data, threads, state, self._last)
            park(outcome, frames)
            state[s.BLOCK] += 1
        while parked and not state[s.STOP]:
            due = min(block.outcome for block in parked)  # loops first, and then the grid's barrier
            turn = [block for block in parked if block.outcome == due]
            parked[:] = [block for block in parked if block.outcome != due]
            for block in turn:
                state[s.BLOCK], threads[:] = block.number, block.threads
                self.program.shared[in_use] = block.shared
                enter(0, 0)
                park(s.advance(resume, block.frames.ctypes.data, threads, state, due), block.frames)

    def _who(self, thread: int) -> Any:
        return self.config.who(int(self.state[s.BLOCK]), int(thread))

    def _divergence(self) -> RuntimeError:
        def waiting(thread: int) -> str:
            points = self.program.instrument.along(int(self._threads[thread, s.PATH]))
            place = " called from ".join(str(point.line) for point in points)
            return f"{self._who(thread)} waits at {place}"

        one, other = self.state[s.WAITING :]
        why = "its mask leaves it out" if one == other else waiting(other)
        return RuntimeError(
            f"Threads cannot meet: {waiting(one)}, but {why}. "
            "Every thread of a block must reach the same barrier."
        )

    def report(self, status: int, path: int, thread: int, details: Any) -> None:
        """An index is out of bounds, or with a status, an exception has ended a thread."""
        if self.error:
            return
        points, who = self.program.instrument.along(path), self._who(thread)
        lines = [point.line for point in points if not lowering.is_numbas_file(point.line.file)]
        lines = lines or [point.line for point in points]
        if status:
            self.state[s.HAS_RAISED] = 1
            error, line = self.program.exception_of(status)
            error, lines = (points and points[0].exception) or error, lines or [line]
            if not self.program.is_debug:
                self.silent = who, error, lines[0]
                return
        else:
            _, access, ndim, _ = points[0]
            access = access.format(*details[ndim : ndim + access.count("{}")])
            shape = tuple(details[:ndim])
            error = IndexError(f"{who} {access}, which is out of bounds for shape {shape}.")
        error.__notes__ = [f"Raised on the CPU, in {who}.", f"  {lines[0]}: {lines[0].text}"]
        self.error, self.state[s.STOP] = error, 1


_lock = threading.Lock()
_running: list[Run] = []
_programs: WeakKeyDictionary[Any, dict[Any, Program | Unsupported]] = WeakKeyDictionary()


@ctypes.CFUNCTYPE(None, c_int64, c_int64, c_int64, ctypes.POINTER(c_int64))
def _report(*details: Any) -> None:
    _running[0].report(*details)


@ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_void_p)
def _print(pattern: bytes, address: int) -> int:
    codes = {b"lld": "q", b"llu": "Q", b"f": "d", b"s": "P", b"d": "i"}
    layout = "".join(codes[code] for code in re.findall(rb"%(lld|llu|f|s|d)", pattern))
    raw = struct.unpack(layout, string_at(address, struct.calcsize(layout)))
    values = (string_at(v) if code == "P" else v for code, v in zip(layout, raw, strict=True))
    _running[0].printed.append((pattern.replace(b"%ll", b"%") % tuple(values)).decode())
    return 0


for _name, _callback in {"pooledu.report": _report, "pooledu.print": _print}.items():
    llvm.add_symbol(_name, ctypes.cast(_callback, ctypes.c_void_p).value)


def _slots(arg: Any) -> list[Any]:
    """An argument as the numbers that the compiler takes it apart into."""
    if isinstance(arg, np.ndarray):
        return [0, 0, arg.size, arg.itemsize, arg.ctypes.data, *arg.shape, *arg.strides]
    if isinstance(arg, np.void):  # a record
        return [arg.__array_interface__["data"][0]]
    if isinstance(arg, complex | np.complexfloating):
        return [arg.real, arg.imag]
    return [arg.value if isinstance(arg, enum.Enum) else 0 if arg is None else arg]


def run(kernel: Any, config: Configuration, args: tuple[Any, ...]) -> None:
    """Raises `Unsupported`, before any thread has run, if the kernel uses what is not served."""
    given = mapped(lambda arg, _: getattr(arg, "emulated_memory", arg), args)
    given = mapped(lambda arg, _: np.asarray(arg) if isinstance(arg, np.ndarray) else arg, given)
    types = tuple(map(numba.typeof, given))
    with _lock:
        if types not in (programs := _programs.setdefault(kernel, {})):
            try:
                with frozen_globals(kernel, types_of(args)) as agree:
                    if not agree:
                        raise Unsupported("a global that changed between its functions' first uses")
                    programs[types] = Program(kernel, types)
            except Unsupported as missing:
                programs[types] = missing.with_traceback(None)
        if isinstance(program := programs[types], Unsupported):
            raise Unsupported(*program.args)

        numbers = [number for arg in leaves(given) for number in _slots(arg)]
        slots = b"".join(np.array(number).tobytes().ljust(8, b"\0") for number in numbers)
        program.memory("arguments", 1024)[: len(numbers)] = np.frombuffer(slots, np.int64)
        for arg in leaves(given):
            forget_unwritten(arg)
        _running[:] = [Run(program, config)]
        _running[0].wait()
