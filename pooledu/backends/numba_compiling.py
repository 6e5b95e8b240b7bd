"""How CPU kernels are compiled: once for each dtype, and then kept on disk."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np

OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba notices a change to a kernel's own file, but not to the helpers compiled into it.
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_VERSION = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def compiled(function: Callable[..., Any]) -> Any:
    """A kernel, which Python calls."""
    function.__qualname__ += f"_{_VERSION:08x}"  # which names its file in the cache
    try:
        return numba.njit(function, cache=True, **OPTIONS)
    except RuntimeError:  # no folder to keep the cache in is writable
        return numba.njit(function, **OPTIONS)


def helper(function: Callable[..., Any]) -> Any:
    """A function that is copied into each kernel that calls it."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **OPTIONS)


@functools.cache
def for_any_strides(kernel: Any) -> Callable[..., None]:
    """The kernel, compiled just once for all arrays of a dtype, whatever their strides.

    Left alone, Numba compiles again for each mix of C order, Fortran order and neither.
    """
    versions: dict[Any, Callable[..., None]] = {}

    def call(*args: Any) -> None:
        key = tuple((a.dtype, a.flags.writeable) for a in args if isinstance(a, np.ndarray))
        if key not in versions:
            versions[key] = kernel.compile(tuple(map(_type_with_any_strides, args)))
        versions[key](*args)

    return call


def _type_with_any_strides(value: Any) -> Any:
    kind = numba.typeof(value)
    return kind.copy(layout="A") if isinstance(value, np.ndarray) else kind
