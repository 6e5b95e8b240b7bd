"""Ways to judge an answer: against the solution, by `check`, by the bugs it exposes, by a trace."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pooledu.checking.oracle import as_numbers
from pooledu.drawing.sheet import Block
from pooledu.gpu import Report


class Verdict(NamedTuple):
    passed: bool
    summary: str
    blocks: Sequence[Block] = ()
    trace: Report | None = None


def failed(summary: str, *blocks: Block) -> Verdict:
    return Verdict(False, summary, blocks)


def signature_of(function: Any) -> inspect.Signature:
    try:
        return inspect.signature(getattr(function, "py_func", function))
    except ValueError:  # a built-in, which can only be tried
        return inspect.signature(lambda *args: None)


class Grader:
    kind = "write"
    solution: Any  # which `exercise` gives it

    def grade(self, answer: Any) -> Verdict:
        raise NotImplementedError

    def behaviour(self, answer: Any) -> Hashable:
        """Equal for two answers that this grader cannot tell apart. None if that shows nothing."""
        return self.grade(answer).summary

    def uses(self, answer: Any) -> list[Callable[[], object]]:
        """A few calls of the answer, for the task's rules to watch."""
        return []

    def shown(self) -> list[Callable[..., Any]]:
        """The functions that the task speaks of, which are listed under it."""
        return []


def rounding_error(values: Iterable[Any]) -> float:
    """How far a sum of such values may be off. It follows the largest, since terms may cancel."""
    floats = (v for v in values if isinstance(v, np.ndarray) and v.dtype.kind == "f")
    return 1e-5 * max(map(largest_finite, floats), default=0)


def largest_finite(array: np.ndarray) -> float:
    return float(np.abs(array[np.isfinite(array)].astype(float)).max(initial=0))


def fingerprint(result: Any) -> Hashable:
    """A result with its rounding taken off, so that two can be compared."""
    if (array := as_numbers(result)) is None:
        return type(result).__name__
    return array.shape, tuple(f"{value + 0.0:.4g}" for value in np.ravel(array).tolist())
