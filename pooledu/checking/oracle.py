"""Call the function on one case, and see what is wrong with the result."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from pooledu._support.arrays import Array, on_device
from pooledu.checking.adapter import Adapted
from pooledu.checking.capture import attempt, hazards_meanwhile
from pooledu.checking.contract import Answer, CheckCase

LESSER_FAULTS = ("", "modified", "reused", "dtype", "hazard")  # with these, the numbers are right


def differing(got: Array, wanted: Array, tolerance: Array | float | None = None) -> Array:
    """Which elements differ. NaN equals NaN, and the sign of zero is free."""
    unequal = (got != wanted) & ((got == got) | (wanted == wanted))
    if tolerance is None:
        return unequal
    with np.errstate(all="ignore"):  # inf - inf
        return unequal & ~(np.abs(got.astype(float) - wanted) <= tolerance)


def as_view(array: Array) -> Array:
    return np.repeat(array.T, 2, axis=-1)[..., ::2].T


def as_numbers(result: Any) -> Array | None:
    """A copy of `result` on the host, if it is an array of numbers."""
    if hasattr(result, "detach"):  # a tensor
        result = result.detach().cpu()
    if on_device(result):
        from pooledu.gpu import device, elementwise  # late, because it loads Numba

        result = device.to_host(elementwise.adopt(result))
    try:
        array = np.asarray(np.asanyarray(result).copy())  # pinned memory notes that it is read
    except (TypeError, ValueError, RuntimeError):
        return None
    return array if array.dtype.kind in "biuf" else None


@dataclass(frozen=True, eq=False)
class Trial:
    case: CheckCase
    result: Any  # what the function returned or raised
    answer: Answer | None  # the same as arrays, if it is arrays
    modified: tuple[str, ...]  # the inputs that it wrote to
    reused: bool  # whether the next call wrote over its result
    printed: str
    hazards: tuple[Any, ...]
    doubts: list[str]  # why a kernel that it launched is not known to compile

    @property
    def severity(self) -> int:
        """The gravest fault is the one to show."""
        return [*LESSER_FAULTS, self.fault].index(self.fault)

    def wrong_elements(self, part: str) -> Array:
        assert self.answer and self.case.expected
        got, wanted = self.answer[part], self.case.expected[part]
        if self.case.may_store(part, got.dtype):
            wanted = wanted.astype(got.dtype, copy=False)
        unequal = differing(got, wanted)  # a tolerance costs time, so only if it is needed
        return differing(got, wanted, self.case.tolerance) if unequal.any() else unequal

    @functools.cached_property
    def fault(self) -> str:
        """One of "exception", "no refusal", "type", "shape", "values" and the `LESSER_FAULTS`."""
        expected, raised = self.case.expected, isinstance(self.result, Exception)
        if expected is None and not isinstance(self.result, ValueError):
            return "exception" if raised else "no refusal"
        if expected is not None:
            if self.answer is None:
                return "exception" if raised else "type"
            if any(got.shape != expected[part].shape for part, got in self.answer.items()):
                return "shape"
            if any(self.wrong_elements(part).any() for part in self.answer):
                return "values"
        if self.hazards:
            return "hazard"
        if self.wrong_dtypes():
            return "dtype"
        if self.reused:
            return "reused"
        return "modified" if self.modified else ""

    def wrong_dtypes(self) -> list[str]:
        parts = (self.answer or {}).items()
        return [part for part, got in parts if not self.case.may_store(part, got.dtype)]


def run(fn: Adapted, case: CheckCase) -> Trial:
    copies = _copies(case)
    with hazards_meanwhile(case.x) as (hazards, doubts):
        result, printed = attempt(fn, *copies.values(), **case.settings)
        answer, reused = _answer(result, case), False
    modified = tuple(name for name in copies if changed(case.inputs[name], copies[name]))
    if answer and case.followed and case.sequel.admitted:
        attempt(fn, *_copies(case.sequel).values(), **case.settings)
        later = _answer(result, case) or {}
        reused = any(changed(answer[part], later[part]) for part in later)
    return Trial(case, result, answer, modified, reused, printed, tuple(hazards), doubts)


def _copies(case: CheckCase) -> dict[str, Array]:
    copy = as_view if case.contract.views else np.copy
    return {name: copy(array) for name, array in case.inputs.items()}


def _answer(result: Any, case: CheckCase) -> Answer | None:
    if case.contract.op != "argmax":
        first = result[0] if isinstance(result, tuple) and result else None
        if getattr(first, "ndim", None) == case.x.ndim:  # (out, cache)
            result = first
        parts = {"gradient" if case.contract.backward else "output": result}
    elif isinstance(result, tuple | list) and len(result) == 2:
        parts = dict(zip(("values", "indices"), result, strict=True))
    else:
        parts = {"indices": result}
    arrays = {name: as_numbers(part) for name, part in parts.items()}
    answer = {name: array for name, array in arrays.items() if array is not None}
    return answer if len(answer) == len(parts) else None


def changed(original: Array, copy: Array) -> bool:
    return original.shape != copy.shape or original.tobytes() != copy.tobytes()
