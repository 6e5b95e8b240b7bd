"""Ways to judge an answer: against a reference, by `check`, by the bugs it exposes, by a trace."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pooledu.checking.judging import as_numbers
from pooledu.drawing.sheet import Block
from pooledu.gpu import Report


class Verdict(NamedTuple):
    passed: bool
    summary: str
    blocks: Sequence[Block] = ()
    trace: Report | None = None


class Grader:
    kind = "write"

    def grade(self, answer: Any) -> Verdict:
        raise NotImplementedError

    def behaviour(self, answer: Any) -> Hashable:
        """Equal for two answers that this grader cannot tell apart."""
        raise NotImplementedError


def attempt(function: Any, *args: Any) -> Any:
    """What the call returns or raises."""
    try:
        return function(*args)
    except Exception as error:
        return error


def gist(result: Any) -> Hashable:
    """A result with its rounding taken off, so that two can be compared."""
    if (array := as_numbers(result)) is None:
        return type(result).__name__
    return array.shape, tuple(f"{value + 0.0:.4g}" for value in np.ravel(array).tolist())
