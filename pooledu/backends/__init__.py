"""The same five functions, four times. They are here to be read, and are free to change.

Each gets checked arguments: `x` as (N, C, *pooled axes), its `Windows`, and the arrays to fill.
Sums are done in the dtype of the array that receives them, unless the backend says that it
`ROUNDS_ITS_OWN_SUMS`, which saves an array of float64 when they are long. A forward function
may return a way to repeat its call on flat arrays: see `ops.shortcuts`.
"""

import functools
import importlib
from types import ModuleType

from pooledu.backends import memory

NAMES = ("loops", "numpy", "numba", "cuda")

# Below this many cells NumPy is done in milliseconds, long before Numba has even been imported.
WORTH_COMPILING = 2**20


def load(name: str, x: memory.Array, *other_inputs: memory.Array) -> ModuleType:
    """The backend called `name`, or for "auto" the one that suits `x`."""
    too_wide = [a.dtype for a in (x, *other_inputs) if a.dtype.char == "g"]
    if memory.on_device(x):
        if name not in ("auto", "cuda"):
            raise ValueError(
                f"backend={name!r} runs on the host, but x is on the GPU. "
                "Use backend='cuda', or copy x to the host."
            )
        name = "cuda"
    elif name == "auto":
        name = "numba" if x.size >= WORTH_COMPILING and not too_wide else "numpy"
    if too_wide and name in ("numba", "cuda"):
        raise TypeError(
            f"backend={name!r} has no {too_wide[0]}. Use backend='numpy', or convert to float64."
        )
    return _module(name)


@functools.cache
def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")
