"""Repeat a forward call without checking it again.

Checking, laying out and dispatching take longer than pooling one small image. So once a call has
gone to a tuned kernel, the next with the same shape, dtype and arguments goes straight there.
"""

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ParamSpec

import numpy as np

from pooledu.backends import recycling

P = ParamSpec("P")
Fill = Callable[[Any, Any], None]  # takes a flat input, and fills a flat output

MOST = 64  # for each operator

offered: ContextVar[Fill | None] = ContextVar("offered", default=None)


def remembered(operator: Callable[P, Any]) -> Callable[P, Any]:
    known: dict[Any, tuple[Fill, tuple[int, ...]]] = {}

    @functools.wraps(operator)
    def call(*args: P.args, **options: P.kwargs) -> Any:
        x = args[0] if args else None
        if type(x) is not np.ndarray or not (x.flags.c_contiguous and x.flags.aligned):
            return operator(*args, **options)
        # As text, so that True and 1.0, which are refused, are not taken for 1.
        key = x.shape, x.dtype, repr((args[1:], options))
        if shortcut := known.get(key):
            fill, shape = shortcut
            out = recycling.empty(shape, x.dtype)
            cells = x.ravel()
            cells.setflags(write=False)  # as at first, or the kernel would be compiled again
            fill(cells, out.ravel())
            return out
        offered.set(None)
        out = operator(*args, **options)
        if offer := offered.get():
            if len(known) >= MOST:
                known.clear()
            known[key] = offer, out.shape
        return out

    return call
