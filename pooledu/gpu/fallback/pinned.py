"""Host memory that a GPU can reach while the host goes on: pinned, mapped or managed."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from pooledu._support.arrays import Array
from pooledu.gpu.fallback.runtime import timeline
from pooledu.gpu.streams import addresses

READING = ["tolist", "item", "copy", "astype", "flatten", "tobytes", "argmax", "argmin"]
READING += ["__repr__", "__str__", "__float__", "__int__", "__bool__"]

_pinned_for_now: list[Array] = []


class PinnedArray(np.ndarray):
    """It tells the timeline what the host touches."""

    def _tell(self, action: str, index: Any = ...) -> None:
        if timeline().pending:
            timeline().host_touches(action, addresses(self)[index])

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        if not (isinstance(part, np.ndarray) and np.may_share_memory(_plain(part), _plain(self))):
            self._tell("read", index)
        return part

    def __setitem__(self, index: Any, value: Any) -> None:
        self._tell("write", index)
        super().__setitem__(index, _read(value))

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **options: Any) -> Any:
        if outputs := options.get("out"):
            for output in (output for output in outputs if isinstance(output, PinnedArray)):
                output._tell("write")
            options["out"] = tuple(map(_plain, outputs))
        result = getattr(ufunc, method)(*map(_read, args), **options)
        return outputs[0] if outputs and len(outputs) == 1 else result

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if not function.__name__.endswith(("_like", "shape", "size", "ndim", "split", "ravel")):
            args = map(_read, args)
        return super().__array_function__(function, (np.ndarray,), tuple(args), options)


def _reading(name: str) -> Any:
    return lambda self, *args, **options: getattr(_read(self), name)(*args, **options)


for method in READING:
    setattr(PinnedArray, method, _reading(method))


def _plain(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, PinnedArray) else value


def _read(value: Any) -> Any:
    if isinstance(value, PinnedArray):
        value._tell("read")
    return list(map(_read, value)) if type(value) is list else _plain(value)


def is_pinned(array: Array) -> bool:
    for_now = (np.may_share_memory(_plain(array), other) for other in _pinned_for_now)
    return isinstance(array, PinnedArray) or any(for_now)


@contextlib.contextmanager
def pinned(*arrays: Array) -> Iterator[None]:
    _pinned_for_now.extend(arrays)
    try:
        yield
    finally:
        del _pinned_for_now[len(_pinned_for_now) - len(arrays) :]
