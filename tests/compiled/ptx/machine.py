"""Run a program's threads on the memory of NumPy arrays."""

import ctypes
import functools
import itertools
import re

import numpy as np

from tests.compiled.ptx.arithmetic import compute, decode, width

WARP = 32
SHARED_BASE = 0x1000  # below any address of the host's


class Memory:
    def __init__(self, arrays, shared_sizes):
        self.extents = [np.lib.array_utils.byte_bounds(array) for array in arrays]
        starts = itertools.accumulate(shared_sizes.values(), initial=SHARED_BASE)
        self.symbols = dict(zip(shared_sizes, starts, strict=False))
        self.shared = np.full(sum(shared_sizes.values()), 0xFF, np.uint8)  # NaN, as a float
        self.locals = []

    def private(self, size):
        """The address of some bytes for one thread alone."""
        self.locals.append(array := np.full(size, 0xFF, np.uint8))
        self.extents.append(np.lib.array_utils.byte_bounds(array))
        return array.ctypes.data

    def _bytes(self, address, size):
        assert address % size == 0, "misaligned access"
        if SHARED_BASE <= address <= SHARED_BASE + self.shared.size - size:
            address += self.shared.ctypes.data - SHARED_BASE
        else:
            assert any(low <= address <= high - size for low, high in self.extents), "out of bounds"
        return (ctypes.c_ubyte * size).from_address(address)

    def load(self, address, kind):
        return int.from_bytes(self._bytes(address, width(kind) // 8), "little")

    def store(self, address, kind, bits):
        size = width(kind) // 8
        self._bytes(address, size)[:] = (bits % 256**size).to_bytes(size, "little")


def flattened(arg):
    """The bits of the parameters that Numba passes for one argument."""
    if isinstance(arg, tuple):
        return [bits for item in arg for bits in flattened(item)]
    if isinstance(arg, np.ndarray):
        return [0, 0, arg.size, arg.itemsize, arg.ctypes.data, *arg.shape, *arg.strides]
    return [int.from_bytes(np.asarray(arg).tobytes(), "little")]


def as_in_cpp(args):
    """There an array is only its address."""
    return flattened(tuple(a.ctypes.data if isinstance(a, np.ndarray) else a for a in args))


def positions(size):
    return [place[::-1] for place in np.ndindex(*size[::-1])]


def run(program, grid, block, args, only_blocks=None, passed=flattened):
    """Run a launch with three sizes in `grid` and in `block`. Gives the instructions executed."""
    parameters = dict(zip(program.parameters, passed(args), strict=True))
    arrays, executed = [arg for arg in args if isinstance(arg, np.ndarray)], 0
    with np.errstate(all="ignore"):
        for index in only_blocks or positions(grid):
            memory, threads = Memory(arrays, program.shared), []
            for number, place in enumerate(positions(block)):
                named = {"tid": place, "ntid": block, "ctaid": index, "nctaid": grid}
                special = {f"%{n}.{a}": v[i] for n, v in named.items() for i, a in enumerate("xyz")}
                registers = parameters | memory.symbols | special | {"%laneid": number % WARP}
                registers |= {name: memory.private(size) for name, size in program.local.items()}
                threads.append(thread(program, registers, memory))
            executed += run_block(threads)
    return executed


def run_block(threads):
    """In rounds: all go on to a barrier or shuffle, which yields the value that they offer."""
    waiting, offers, executed = dict(enumerate(threads)), None, 0
    while waiting:
        arrived = {}
        for number, generator in waiting.items():
            warp = offers and [offers.get(number - number % WARP + lane) for lane in range(WARP)]
            try:
                arrived[number] = generator.send(warp)
            except StopIteration as stop:
                executed += stop.value
        assert len({place for place, _ in arrived.values()}) <= 1, "threads diverged"
        waiting = {number: waiting[number] for number in arrived}
        offers = {number: value for number, (_, value) in arrived.items()}
    return executed


@functools.cache
def constant(operand):
    if re.match("0[fd]", operand):
        return int(operand[2:], 16)
    return int(operand, 0) if operand[0] != "%" else 0xDEADBEEF  # a register not yet set


def thread(program, registers, memory):
    def bits(operand):
        return registers[operand] if operand in registers else constant(operand)

    def address(operand):
        return sum(map(bits, operand.strip("[]").split("+"))) % 2**64

    counter = 0
    for executed in itertools.count(1):
        guard, name, suffixes, (target, *sources) = program.instructions[counter]
        counter += 1
        kind = suffixes[-1] if suffixes else None
        if guard and bool(registers[guard.lstrip("!")]) == guard.startswith("!"):
            continue
        if name == "ret":
            return executed
        if name == "bra":
            counter = program.labels[target]
        elif name == "bar":
            yield counter, None
        elif name == "shfl" and suffixes[1] == "down":
            warp, lane = (
                (yield counter, bits(sources[0])),
                registers["%laneid"] + bits(sources[1]) % WARP,
            )
            registers[target.split("|")[0]] = warp[lane] if lane < WARP else bits(sources[0])
        elif name == "ld":
            for i, register in enumerate(target.split()):
                place = address(sources[0]) + i * width(kind) // 8
                loaded = place if suffixes[0] == "param" else memory.load(place, kind)
                registers[register] = decode(loaded, kind) % 2**64 if kind[0] == "s" else loaded
        elif name == "st":
            for i, register in enumerate(sources[0].split()):
                memory.store(address(target) + i * width(kind) // 8, kind, bits(register))
        elif name == "atom":
            place = address(sources[0])
            registers[target] = old = memory.load(place, kind)
            memory.store(place, kind, compute(suffixes[-2], (kind,), (old, bits(sources[1]))))
        else:
            registers[target] = compute(name, suffixes, tuple(map(bits, sources)))
