"""Host memory that a queued job is using. NumPy can reach it unseen, as `np.array(pinned)` does.

So until the host waits, it finds a marker where the job writes, and not the result.
"""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from pooledu._support.arrays import Array
from pooledu.gpu.arguments import leaves
from pooledu.gpu.emulator.allocations import owner_of

NAN_BITS = np.array(0x7FFD_E000_0000_0000, np.uint64)  # a pattern that copies and sums keep
RARE_INTEGER = np.array(1_431_655_717)
RARE_BYTES = bytes.fromhex("9e3779b97f4a7c15")  # for narrow integers, since no one of them is rare


@functools.cache  # if it were freed, a sound program's np.empty might come to hold it
def _marker(dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "iu" and dtype.itemsize < 4:
        return np.frombuffer(RARE_BYTES, dtype)
    return (NAN_BITS.view(np.float64) if dtype.kind in "fc" else RARE_INTEGER).astype(dtype)


def _has_marker(value: Any) -> bool:
    if not (isinstance(value, np.ndarray | np.number) and value.dtype.kind in "fiu"):
        return False
    if isinstance(value, np.integer):  # it may be a sum of markers
        return bool(value) and int(value) % int(RARE_INTEGER) == 0
    numbers = np.asarray(value, np.float64)
    is_marker = (numbers.view(np.uint64) == NAN_BITS) | (numbers == RARE_INTEGER)
    return bool(is_marker.any()) or RARE_BYTES in np.asarray(value).tobytes()


def on_host(arrays: Any) -> list[Array]:
    memories = (getattr(array, "emulated_memory", array) for array in leaves(arrays))
    return [np.asarray(m) for m in memories if isinstance(m, np.ndarray) and owner_of(m) is None]


class Withheld:
    def __init__(self, array: Array, addresses: Array, touched: Mapping[str, Array]) -> None:
        read, write, atomic = (
            np.isin(addresses, touched.get(action, [])) for action in ("read", "write", "atomic")
        )
        self._array, self._result, self.written = array, array.copy(), write | atomic
        self._only_read = read & ~self.written

    def overlaps(self, other: Any) -> bool:
        return isinstance(other, np.ndarray) and np.may_share_memory(self._array, np.asarray(other))

    def hidden(self) -> Self:
        return self._with(_marker(self._array.dtype))

    def delivered(self) -> Self:
        return self._with(self._result[self.written])

    def misuse(self, variables: Mapping[str, Any], others: Iterable[Self]) -> str | None:
        """What the host did meanwhile. The `others` still have their markers."""
        if self._array[self._only_read].tobytes() != self._result[self._only_read].tobytes():
            return "the host changed an array"
        for name, value in variables.items() if self.written.any() else ():
            if not any(other.overlaps(value) for other in others) and _has_marker(value):
                return f"{name} was filled from an array"
        return None

    def _with(self, values: Array) -> Self:
        if self.written.any():  # an input may be read-only
            self._array.flat[np.flatnonzero(self.written)] = values  # which repeat, if too few
        return self
