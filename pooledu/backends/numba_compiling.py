"""How CPU kernels are compiled: once for each dtype, and then kept on disk."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

OPTIONS = {"nogil": True, "error_model": "numpy"}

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
    return numba.njit(
        function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS
    )
