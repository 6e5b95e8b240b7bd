"""The emulator's stand-in for `numba.cuda`. Each name here means what it means there."""

import math
import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np

from pooledu.gpu import numba_compat
from pooledu.gpu.configuration import MAX_SHARED_BYTES
from pooledu.gpu.emulator import functions, source
from pooledu.gpu.emulator.allocations import allocate, garbage
from pooledu.gpu.emulator.arithmetic import Int32, Undefined, cast, dtype_of, number_type
from pooledu.gpu.emulator.arrays import KernelArray, numpy_type
from pooledu.gpu.emulator.threads import WARP_SIZE, SyncPoint, current, spend

WHOLE_WARP = 0xFFFFFFFF
WORK_OF_A_DRAW = 512  # of a random number


class Coordinates:
    """`threadIdx` and its kin: x, y and z, for whichever thread is asking."""

    def __init__(self, path: str) -> None:
        self._get = operator.attrgetter(path)

    x = property(lambda self: Int32(self._get(current()).x))
    y = property(lambda self: Int32(self._get(current()).y))
    z = property(lambda self: Int32(self._get(current()).z))


def _first(values: list[int], ndim: int) -> Any:
    if ndim not in (1, 2, 3):
        raise ValueError(f"A grid has 1, 2 or 3 dimensions, not {ndim}.")
    return values[0] if ndim == 1 else tuple(values[:ndim])


def _shared_array(shape: Any, dtype: Any, alignment: int | None = None) -> KernelArray:
    block, dtype, declared = current().block, numpy_type(dtype), source.declaration()
    if shape in (0, (0,)):  # dynamic: all such arrays lie on the bytes that the launch asked for
        size = block.config.shared_bytes
        memory = block.shared.setdefault("dynamic", np.full(size, 0xFF, np.uint8))
        data = memory[: size - size % dtype.itemsize].view(dtype)
        return block.observer.array(data, declared.name, "shared", "dynamic")
    if declared not in block.shared:
        block.shared_bytes += math.prod(np.ravel(shape)) * dtype.itemsize
        if block.shared_bytes > MAX_SHARED_BYTES:
            raise ValueError(
                f"{declared.name} brings a block's shared memory to {block.shared_bytes:,} bytes, "
                f"but a GPU allows {MAX_SHARED_BYTES:,}. Use a smaller array."
            )
        data = garbage(shape, dtype)
        block.shared[declared] = block.observer.array(data, declared.name, "shared", declared)
    return block.shared[declared]


def _local_array(shape: Any, dtype: Any, alignment: int | None = None) -> KernelArray:
    data, declared = allocate(shape, numpy_type(dtype)), source.declaration()
    return current().block.observer.array(data, declared.name, "local", declared)


def _atomic(update: Callable[..., Any]) -> Callable[..., Any]:
    def atomic(array: KernelArray, index: Any, *operands: Any) -> Any:
        values = [cast(operand, array.dtype) for operand in operands]
        if isinstance(index, float | np.floating):  # which compiles, unlike array[index]
            index = cast(index, functions.INT64)
        return array.atomically(index, lambda old: update(old, *values))

    return atomic


_compare_and_swap = _atomic(lambda old, expected, new: new if old == expected else old)


def _meet(value: Any, mask: int | None, kind: str) -> dict[int, Any]:
    """Wait for the block, or for the lanes in `mask`, and get the value that each brought."""
    thread = current()
    if mask is not None:
        mask = int(mask) & WHOLE_WARP
        if not mask >> thread.lane & 1:
            raise ValueError(f"{thread} is lane {thread.lane}, which mask {mask:#x} leaves out.")
    return thread.wait(SyncPoint(source.calls(), value, mask, kind))


def _barrier(combine: Callable[[Any], int]) -> Callable[[Any], int]:
    return lambda predicate: int(combine(_meet(bool(predicate), None, "barrier").values()))


def _vote(combine: Callable[[dict[int, bool]], Any]) -> Callable[[int, Any], Any]:
    return lambda mask, predicate: combine(_meet(bool(predicate), mask, "vote"))


def _shuffle(source_lane: Callable[[int, int], int]) -> Callable[[int, Any, int], Any]:
    def shuffle(mask: int, value: Any, argument: int) -> Any:
        values, thread = _meet(value, mask, "shuffle"), current()
        lane = source_lane(thread.lane, int(argument) % WARP_SIZE)  # it has only 5 bits
        if not 0 <= lane < WARP_SIZE:
            return value
        if lane in values:
            return values[lane]
        return _from_an_absent_lane(value, lane, is_named=bool(int(mask) >> lane & 1))

    return shuffle


def _from_an_absent_lane(like: Any, lane: int, is_named: bool) -> Any:
    """A lane that the mask names should have come. Another's value is a fault only once used."""
    thread, line = current(), source.calls()[0]
    block, number = thread.block, thread.number - thread.lane + lane
    junk = garbage((), float if type(like) is Undefined else dtype_of(type(like)))[()]
    if is_named and number < len(block.threads):
        other = block.threads[number]
        story = f"{thread} shuffles from {other}, which its mask names, but which has ended."
        block.observer.notes("barrier-divergence", [thread, other], story, (line,))
        return junk

    def on_use() -> None:
        story = (
            f"{current()} used a value that {thread} shuffled from lane {lane}, "
            "which is outside the mask or past the end of the block."
        )
        threads = list(dict.fromkeys([thread, current()]))
        block.observer.notes("uninitialised-read", threads, story, (line, source.calls()[0]))

    return Undefined(junk, on_use)


def _fence(in_block: bool) -> None:
    """The first thread at each fence lets the others run, so that they really do try its lock."""
    thread, line = current(), source.calls()[0]
    if thread.block.grid.first_at_fence.setdefault(line, thread) is thread:
        thread.give_way()
        thread.block.grid.first_at_fence[line] = None
    thread.block.observer.fences(thread, in_block)


def _lanes_where(votes: dict[int, Any]) -> Any:
    """A bit for each lane. Numba makes it an int32, so lane 31 is the sign."""
    return cast(sum(bool(vote) << lane for lane, vote in votes.items()), np.dtype(np.int32))


def _match_any(mask: int, value: Any) -> Any:
    return _lanes_where({n: other == value for n, other in _meet(value, mask, "vote").items()})


def _match_all(mask: int, value: Any) -> tuple[Any, bool]:
    values = _meet(value, mask, "vote")
    same = all(other == value for other in values.values())
    return _lanes_where(dict.fromkeys(values, same)), same


def drawing_from(generator: Any) -> Callable[..., Any]:
    """One of `numba.cuda.random`. They compile for the CPU too, and give the same numbers."""

    def draw(states: KernelArray, index: int, *more: Any) -> Any:
        spend(WORK_OF_A_DRAW)
        state = np.array([states[index]], states.dtype.descr)
        number = generator(state, 0, *more)
        states[index] = state[0]
        returns = numba_compat.signatures_of(generator)[0].return_type
        return None if number is None else cast(number, numpy_type(returns))

    return draw


def lacking(name: str) -> Callable[..., None]:
    """An error only if the kernel really calls it."""

    def refuse(*args: Any) -> None:
        raise NotImplementedError(f"The emulator does not have {name}.")

    return refuse


class Libdevice:
    def __getattr__(self, name: str) -> Callable[..., Any]:
        return functions.of_libdevice(name) or lacking(f"libdevice.{name}")


class WholeGrid:
    def sync(self) -> None:
        _meet(None, None, "grid")


class Cuda:
    threadIdx = Coordinates("index")
    blockIdx = Coordinates("block.index")
    blockDim = Coordinates("block.config.block")
    gridDim = Coordinates("block.config.grid")
    warpsize = Int32(WARP_SIZE)
    laneid = property(lambda self: Int32(current().lane))

    shared = SimpleNamespace(array=_shared_array)
    local = SimpleNamespace(array=_local_array)
    const = SimpleNamespace(array_like=lambda array: array)
    atomic = SimpleNamespace(
        add=_atomic(operator.add),
        sub=_atomic(operator.sub),
        and_=_atomic(operator.and_),
        or_=_atomic(operator.or_),
        xor=_atomic(operator.xor),
        max=_atomic(lambda old, new: new if old < new else old),
        min=_atomic(lambda old, new: new if old > new else old),
        nanmax=_atomic(np.fmax),
        nanmin=_atomic(np.fmin),
        inc=_atomic(lambda old, limit: 0 if old >= limit else old + 1),
        dec=_atomic(lambda old, limit: limit if old == 0 or old > limit else old - 1),
        exch=_atomic(lambda old, new: new),
        cas=_compare_and_swap,
        compare_and_swap=lambda array, expected, new: _compare_and_swap(array, 0, expected, new),
    )

    syncthreads_count = staticmethod(_barrier(sum))
    syncthreads_and = staticmethod(_barrier(all))
    syncthreads_or = staticmethod(_barrier(any))

    shfl_sync = staticmethod(_shuffle(lambda lane, wanted: wanted))
    shfl_up_sync = staticmethod(_shuffle(operator.sub))
    shfl_down_sync = staticmethod(_shuffle(operator.add))
    shfl_xor_sync = staticmethod(_shuffle(operator.xor))

    all_sync = staticmethod(_vote(lambda votes: all(votes.values())))
    any_sync = staticmethod(_vote(lambda votes: any(votes.values())))
    eq_sync = staticmethod(_vote(lambda votes: len(set(votes.values())) == 1))
    ballot_sync = staticmethod(_vote(_lanes_where))
    match_any_sync = staticmethod(_match_any)
    match_all_sync = staticmethod(_match_all)

    popc = staticmethod(functions.BITS["popc"])
    clz = staticmethod(functions.BITS["clz"])
    ffs = staticmethod(functions.BITS["ffs"])
    brev = staticmethod(functions.BITS["brev"])
    fma = staticmethod(functions.of_floats("fma"))
    cbrt = staticmethod(functions.of_floats("cbrt"))

    cg = SimpleNamespace(this_grid=WholeGrid)
    libdevice = Libdevice()

    def grid(self, ndim: int) -> Any:
        thread = current()
        parts = zip(thread.block.index, thread.block.config.block, thread.index, strict=True)
        return _first([block * size + index for block, size, index in parts], ndim)

    def gridsize(self, ndim: int) -> Any:
        config = current().block.config
        return _first([a * b for a, b in zip(config.grid, config.block, strict=True)], ndim)

    def syncthreads(self) -> None:
        _meet(None, None, "barrier")

    def syncwarp(self, mask: int = WHOLE_WARP) -> None:
        _meet(None, mask, "barrier")

    threadfence = threadfence_system = staticmethod(lambda: _fence(in_block=False))
    threadfence_block = staticmethod(lambda: _fence(in_block=True))

    def nanosleep(self, nanoseconds: int) -> None:
        """Nothing to do: the loop around it gives other threads their turns."""

    def lanemask_lt(self) -> Any:
        return np.uint32((1 << current().lane) - 1)

    def selp(self, condition: Any, a: Any, b: Any) -> Any:
        return a if condition else b

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in numba.types.__all__:  # as in cuda.float32
            return number_type(getattr(numba.types, name))
        raise NotImplementedError(f"The emulator does not have cuda.{name}.")
