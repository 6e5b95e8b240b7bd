"""Source code in a notebook, taken from the code that runs."""

import inspect
import textwrap
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Listing:
    source: str

    def __repr__(self) -> str:
        return self.source

    def _repr_markdown_(self) -> str:
        return f"````python\n{self.source}\n````"


def listing(*objects: Any) -> Listing:
    """The source of functions, kernels, classes or modules, highlighted.

    >>> from pooledu.backends import loops
    >>> listing(loops.winner)  # doctest: +ELLIPSIS
    # From pooledu.backends.loops
    def winner(...
    """
    if not objects:
        raise TypeError("listing() needs a function, kernel, class or module to show.")
    parts, origin = [], None
    for given in objects:
        target = getattr(given, "fget", None) or getattr(given, "py_func", given)
        source = textwrap.dedent(inspect.getsource(target)).rstrip()
        module = getattr(target, "__module__", None) or target.__name__
        parts.append(source if module in (origin, "__main__") else f"# From {module}\n{source}")
        origin = module
    return Listing("\n\n\n".join(parts))
