"""Grade a function by `pooledu.check`, or an input by the bugs that it exposes."""

import copy
import functools
import inspect
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pooledu.checking import capture, examine
from pooledu.checking.adapter import Adapted
from pooledu.checking.capture import attempt
from pooledu.checking.cases import search
from pooledu.checking.contract import CheckCase, Contract
from pooledu.checking.oracle import as_numbers, run
from pooledu.drawing import sheet
from pooledu.drawing.sheet import side_by_side
from pooledu.drawing.text import listed
from pooledu.exercises.graders import Grader, Verdict, failed, fingerprint, signature_of


class Spy:
    """A function that an answer is given. It tells nothing of itself, except to the grader."""

    def __init__(self, description: str, function: Callable[..., Any]) -> None:
        self._description, self._function = description, function

    def spied_on(self, *args: Any, **keywords: Any) -> Any:
        """By this name the rules know that what it calls is not the answer's doing."""
        return self._function(*args, **keywords)

    __call__ = spied_on


def typed_out(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return getattr(value, "_description", None) or repr(value)
    values = " ".join(np.array2string(value, precision=4, separator=", ").split())
    return f"{values} ({value.dtype})"


def typed_briefly(arguments: Mapping[str, Any]) -> str:
    def briefly(value: Any) -> str:
        is_large = isinstance(value, np.ndarray) and value.size > 24
        return f"an array of shape {value.shape}" if is_large else typed_out(value)

    return ", ".join(f"{name}={briefly(value)}" for name, value in arguments.items())


def arrays_among(arguments: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}


def compared(expected: np.ndarray, got: np.ndarray) -> sheet.Block:
    if expected.dtype.kind == "b" and expected.ndim == got.ndim == 0:
        return sheet.paragraph(f"It returned {got.item()}, and should return {expected.item()}.")
    return side_by_side({"expected": {"": expected}, "got": {"": got}})


class Checked(Grader):
    """The answer must pass `pooledu.check`, with the settings that the solution names."""

    def __init__(self, op: str = "max", **options: Any) -> None:
        self.op, self.options = op, options

    def _calls(self, answer: Any) -> tuple[Adapted, list[CheckCase]]:
        """Arguments go by position, since the reader may have renamed them, or added some."""
        arrays = ["grad", "x"] if self.op.endswith("backward") else ["x"]
        names = list(inspect.signature(self.solution).parameters)[len(arrays) :]

        def fn(*arrays: Any, **settings: Any) -> Any:
            return answer(*arrays, *(settings[name] for name in names))

        fn.__name__ = getattr(answer, "__name__", "fn")
        called = Adapted(fn, arrays, {name: name for name in names})
        return called, search(Contract.of(names, self.op, **self.options))

    def grade(self, answer: Any) -> Verdict:
        fn, cases = self._calls(answer)
        report = examine(fn, cases, with_options=False)
        if report.passed:
            return Verdict(True, f"It is right on all {report.calls:,} calls.")
        renamed = not set(fn.spelling) <= set(signature_of(answer).parameters)
        # The snippet comes last, and calls by keyword.
        return failed(report._summary, *report._details[: -1 if renamed else None])

    def behaviour(self, answer: Any) -> Hashable:
        fn, cases = self._calls(answer)
        # Each mutant is run too, and on the few large inputs a wrong answer can take many seconds.
        trials = [run(fn, case) for case in cases if case.x.size <= 512]
        small = [trial for trial in trials if trial.case.x.size <= 64]
        if not any(trial.answer for trial in small):
            return None
        return tuple(fingerprint(t.result) for t in small), tuple(t.fault for t in trials)

    def uses(self, answer: Any) -> list[Callable[[], object]]:
        fn, cases = self._calls(answer)
        return [
            functools.partial(fn, *copy.deepcopy(case.inputs).values(), **case.settings)
            for case in cases[:: len(cases) // 20]
        ]


@dataclass
class Exposes(Grader):
    """Every one of `suspects` must differ from `right` on the reader's input."""

    right: Callable[[np.ndarray], Any]
    suspects: Mapping[str, Callable[[np.ndarray], Any]]
    max_size: int
    axes: int = 1
    finite: bool = True
    dtype: type = np.float32
    reference: str = "right"  # the title of `right`
    agrees: str = "nothing is wrong with {}"  # how to say which were missed

    kind = "expose the bug"

    def grade(self, answer: Any) -> Verdict:
        result, printed = attempt(answer) if callable(answer) else (answer, "")
        if isinstance(result, Exception):
            details = sheet.source(capture.raised(result))
            return failed("It raised an exception.", details, *capture.printout(printed))
        if (x := as_numbers(result)) is None or x.ndim != self.axes:
            example = "[1, 2]" if self.axes == 1 else "[[1, 2], [3, 4]]"
            return failed(f"Give a {self.axes}-D list or array of numbers, like {example}.")
        x = x.astype(self.dtype)
        if x.size > self.max_size:
            return failed(f"It has {x.size} elements. Do it with {self.max_size} or fewer.")
        if self.finite and not np.isfinite(x).all():
            return failed(f"Use only numbers that are finite as {x.dtype}.")
        return self._tried_on(x)

    def _tried_on(self, x: np.ndarray) -> Verdict:
        try:
            right, theirs = self.right(x), {name: pool(x) for name, pool in self.suspects.items()}
        except Exception as error:
            return failed(f"That input cannot be pooled. {error}")
        missed = {name: a for name, a in theirs.items() if np.array_equal(a, right, equal_nan=True)}
        answers = {self.reference: right} | (missed or theirs)
        table = side_by_side({name: {"": np.asarray(a)} for name, a in answers.items()}, False)
        exactly = np.array2string(x, separator=", ", floatmode="unique", precision=17)
        typed = sheet.code(f"x = {exactly}")
        if missed:
            return failed(f"On this input, {self.agrees.format(listed([*missed]))}.", typed, table)
        return Verdict(True, "That input tells them apart.", [typed, table])

    def shown(self) -> list[Callable[..., Any]]:
        return [f for f in (self.right, *self.suspects.values()) if f.__name__.isidentifier()]
