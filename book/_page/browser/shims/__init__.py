"""All that a browser lacks, in one place. The emulator, the tracer and the graders are untouched.

`numba_modules` has as much of Numba as they ask for, with the types of `numba_types`. `generators`
takes the place of greenlet. `absent` lets the rest be imported, and says why it cannot be used.
"""

import importlib
import sys
from typing import Any

from book._page.browser.shims import absent, generators, numba_modules
from pooledu import backends

ABSENT = (
    *("matplotlib", "pooledu.backends.numba", "numba.extending"),
    *("numba.cuda.cg", "numba.cuda.libdevice", "numba.cuda.random"),
)


def install(numba_table: dict[str, Any]) -> None:
    """Call it once, before anything has imported Numba or `pooledu.gpu`."""
    sys.modules.update(numba_modules.make(numba_table), greenlet=generators)
    sys.meta_path[:0] = map(absent.Package, ABSENT)
    for name in ABSENT:
        importlib.import_module(name)  # which makes it an attribute, as in cuda.cg

    from pooledu.gpu import device, fallback  # late: these import what is stood in for
    from pooledu.gpu.compiler import front_end
    from pooledu.gpu.emulator import observers, rebinder, rewriter, threads

    def rewritten(code: Any, types: Any) -> Any:
        pausable = generators.pausable(code, each_round=threads.pause_now_and_then)
        return rewriter.rewritten(pausable, types, pausing=False)

    replacements = [
        (rebinder, "rewritten", rewritten),
        (device, "present", lambda: False),
        (front_end, "why_not", lambda: "a browser has no CUDA compiler"),
        (observers, "PROGRESS_DELAY", float("inf")),  # the page has its own sign of life
        (backends, "WORTH_COMPILING", sys.maxsize),
    ]
    for module, name, replacement in replacements:
        setattr(module, name, replacement)
    fallback.install()
