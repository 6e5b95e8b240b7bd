"""What `check` returns: a failing call in words, as a picture, and as code."""

import inspect
import re
import reprlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pooledu._support.arrays import Array
from pooledu.checking.adapter import SETTING_OF, Adapted, name_of
from pooledu.checking.capture import may_launch_on_a_gpu, printout, raised
from pooledu.checking.contract import OPERATORS, Answer, CheckCase, Contract, settings_for
from pooledu.checking.oracle import Trial
from pooledu.drawing import sheet
from pooledu.drawing.scene import Grid, Mark
from pooledu.drawing.sheet import Block, side_by_side
from pooledu.drawing.text import counted, cut_short, listed, number, subscript, told_apart
from pooledu.ops.padded import Padded, row_and_column
from pooledu.windows import Position

MAX_DRAWN, MAX_TERMS = 200, 12


class CheckReport(sheet.Sheet):
    """The result of `check`: text when printed, a picture in a notebook, and true if it passed.

    Attributes:
        passed: Whether every call was right. If so, all that follows ``calls`` is None.
        calls: How many calls the search made.
        x: The smallest input that was found to fail.
        grad: Its incoming gradient. None unless ``op`` is a backward one.
        settings: The keywords of the failing call.
        expected: The right answer. None if that is to raise a ``ValueError``.
        got: What the function returned, or the exception that it raised.
        diagnosis: The known mistake that explains every answer, or that none does.
        snippet: Code that repeats the failing call.
    """

    def __init__(
        self, fn: Adapted, trials: Sequence[Trial], failure: Trial | None = None,
        diagnosis: str | None = None, clues: Sequence[str] = (), left_out: int = 0,
    ) -> None:  # fmt: skip
        self.passed, self.calls, self.diagnosis = failure is None, len(trials), diagnosis
        self.x: Any = None
        self.grad: Any = None
        self.settings: Any = None
        self.expected: Any = None
        self.got: Any = None
        self.snippet: Any = None
        name = name_of(fn.original)
        searched = [sheet.paragraph(scope(trials[0].case.contract), "Searched")]
        searched += [sheet.paragraph(note, "Note") for note in _notes(fn, trials, left_out)]
        if failure is None and (doubts := [doubt for trial in trials for doubt in trial.doubts]):
            self.passed, self._details = False, [sheet.source(doubts[0]), *searched]
            self._summary = f"The results of {name} are right, but only the compiler could pass it."
            super().__init__([sheet.verdict("Not confirmed", self._summary), *self._details])
            return
        if failure is None:
            verdict = sheet.verdict("Passed", f"{name} is right on all {self.calls:,} calls.")
            super().__init__([verdict, *searched])
            return

        inputs = {name: array.copy() for name, array in failure.case.inputs.items()}
        self.x, self.grad, self.settings = inputs["x"], inputs.get("grad"), failure.case.settings
        self.expected = _as_returned(failure.case.expected, like=failure.answer)
        self.got = _as_returned(failure.answer) if failure.answer else failure.result
        self.snippet = snippet(name, fn, failure)
        wrong = sum(bool(trial.fault) for trial in trials)
        common = f", all of which have {listed(clues)}" if clues else ""
        self._summary = f"{name} is wrong on {wrong:,} of {self.calls:,} calls{common}."
        self._details = [
            sheet.paragraph(diagnosis or "", "Diagnosis"),
            *blocks(failure),
            sheet.source(self.snippet, folded_as="To reproduce it"),
        ]
        super().__init__([sheet.verdict("Failed", self._summary), *self._details, *searched])

    def raise_if_failed(self) -> None:
        """Raise an ``AssertionError`` that holds the whole report, for use in a test."""
        __tracebackhide__ = True  # so that pytest shows the caller's line
        if not self.passed:
            cause = self.got if isinstance(self.got, Exception) else None
            raise AssertionError(repr(self)) from cause

    def __bool__(self) -> bool:
        return self.passed


def _notes(fn: Adapted, trials: Sequence[Trial], left_out: int) -> Iterator[str]:
    """What the search left out, or could be told to."""
    contract = trials[0].case.contract
    if left_out:
        calls = counted(left_out, "call")
        yield f"Left out {calls} on which the reference raises, or has no finite answer."
    has_settings = inspect.isfunction(fn.original) and not contract.reference
    unused = set(settings_for(contract.op)) - {*contract.passed, *dict(contract.held)}
    for theirs in inspect.signature(fn.original).parameters if has_settings else ():
        if (ours := SETTING_OF.get(theirs.lower())) in unused:
            yield f"To have {theirs} varied, call it {ours} or pass names={{{theirs!r}: {ours!r}}}."
    refused = [trial.case for trial in trials if trial.fault == "exception"]
    if refused and not any(case.divides for case in refused):
        yield "If it is meant only for sizes that divide, pass only_if='sizes divide'."
    retyped = (trial for trial in trials if trial.fault == "dtype")
    returned = {a.dtype for t in retyped for p, a in (t.answer or {}).items() if p != "indices"}
    if len(returned) == 1 and (dtype := returned.pop()) not in contract.dtypes:
        yield f"If it is meant only for {dtype}, pass dtypes='{dtype}'."
    if may_launch_on_a_gpu():
        yield "Kernels that run on a GPU are not traced. To look for races, use gpu.trace."


def _as_returned(answer: Answer | None, like: Answer | None = None) -> Any:
    if answer is None:
        return None
    arrays = [answer[part].copy() for part in like or answer]
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def keywords(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in settings.items())


def scope(contract: Contract) -> str:
    """What a pass does and does not say."""
    dtypes = listed([dtype.name for dtype in contract.dtypes])
    nan = ", with no NaN" if contract.nan_policy is None else ""
    if contract.views:
        dtypes += " views"
    only = " Only where only_if holds." if contract.only_if else ""
    if contract.reference:
        reference, ndim = name_of(contract.reference, "the reference"), len(contract.layouts[0])
        return f"{ndim}-D arrays of {dtypes}{nan}, against {reference}.{only}"
    text = f"op={contract.op!r} on {dtypes} in {listed(contract.layouts)}{nan}."
    if contract.varied:
        text += f" Varied {listed(contract.varied)}."
    if contract.per_axis:
        text += f" Passed {listed(contract.per_axis)} axis by axis, in a tuple."
    if fixed := dict(contract.held) | contract.conventions:
        text += f" Held {keywords(fixed)}."
    if unnamed := [n for n in settings_for(contract.op) if n not in [*contract.varied, *fixed]]:
        text += f" Left {listed(unnamed)} at the default."
    return text + (" Only where sizes divide." if isinstance(contract.only_if, str) else only)


def snippet(name: str, fn: Adapted, trial: Trial) -> str:
    case, call = trial.case, fn.typed(name, trial.case.settings)
    if case.contract.reference:
        right = f"{name_of(case.contract.reference, 'reference')}(x)"
    else:
        given = ", ".join([*case.inputs, keywords(case.reference_keywords)])
        right = f"pooledu.{OPERATORS[case.contract.op].__name__}({given})"
    lines = ["import numpy as np", "import pooledu", *(["import torch"] if fn.tensors else []), ""]
    lines += [*_assignments(case), f"print({right})"]
    if trial.fault == "reused":
        lines += [f"first = {call}", *_assignments(case.sequel), call]
        call = "first"
    return "\n".join([*lines, f"print({call})"])


def _assignments(case: CheckCase) -> Iterator[str]:
    for name, array in case.inputs.items():
        yield f"{name} = {_literal(array)}"
        if case.contract.views:
            yield f"{name} = np.repeat({name}.T, 2, -1)[..., ::2].T"


def _literal(array: Array) -> str:
    for period in range(1, MAX_TERMS) if array.size > MAX_DRAWN else ():
        if np.array_equal(np.resize(start := array.flat[:period], array.shape), array):
            return f"np.resize({_literal(start)}, {array.shape})"
    exact: Any = {"all": str}  # a NumPy scalar prints the fewest digits that give it back
    values = np.array2string(array, separator=", ", threshold=sys.maxsize, formatter=exact)
    values = re.sub(r"(nan|inf)", r"np.\1", " ".join(values.split()))
    return f"np.array({values}, np.{array.dtype.name})"


def blocks(trial: Trial) -> list[Block]:
    case = trial.case
    given = filter(None, [f"x of shape {case.x.shape}", keywords(case.settings)])
    call = sheet.paragraph(", ".join(given), "Smallest")
    part, element = _first_wrong(trial) if trial.fault == "values" else ("", ())
    told = [sheet.paragraph(_story(trial, part, element))]
    if trial.fault == "exception":
        told.append(sheet.source(raised(trial.result)))
    if trial.hazards:
        from pooledu.gpu.tracer.log import one_of_each  # late, because it loads Numba

        told.append(sheet.source("\n".join(one_of_each(trial.hazards))))
    if case.contract.reference and (case.expected or {})["output"].shape != case.x.shape:
        element = ()  # which is no place in x
    return [call, _inputs(case, element), *told, *_answers(trial), *printout(trial.printed)]


def _first_wrong(trial: Trial) -> tuple[str, Position]:
    part = next(part for part in trial.answer or {} if trial.wrong_elements(part).any())
    return part, tuple(np.argwhere(trial.wrong_elements(part))[0].tolist())


def _story(trial: Trial, part: str, element: Position) -> str:
    got, expected = trial.answer or {}, trial.case.expected or {}
    match trial.fault:
        case "exception":
            return "It raised an exception."
        case "no refusal":
            return "It should have raised a ValueError, because x holds NaN."
        case "type":
            return f"It returned {reprlib.repr(trial.result)}, which is no array of numbers."
        case "hazard":
            return "The answer is right, but a kernel has a hazard."
        case "reused":
            return "The answer is right, until the next call writes over it."
        case "modified":
            return f"The answer is right, but the call changed {listed(trial.modified)}."
        case "shape" | "dtype" as what:
            pairs = ((getattr(got[p], what), getattr(expected[p], what)) for p in got)
            return "The {} is {}, and should be {}.".format(
                what, *next(pair for pair in pairs if pair[0] != pair[1])
            )
    both = np.array([got[part][element], expected[part][element]])  # in one dtype, to be told apart
    place = subscript(part, element) if element else f"The {part}"
    wrong = f"{place} is {', and should be '.join(told_apart(both))}."
    case = trial.case
    return wrong if case.contract.reference else f"{wrong} {_windows_in_words(case, element)}"


def _split(case: CheckCase, element: Position) -> tuple[Any, Position]:
    """The index of the plane that holds `element`, and the element's position in it."""
    pooled = [letter in case.layout.pooled for letter in case.layout.letters]
    plane = tuple(slice(None) if p else i for p, i in zip(pooled, element, strict=True))
    return plane, case.layout.plane_shape(element)


def _windows_at(case: CheckCase, position: Position) -> list[Position]:
    """The outputs whose windows bear on one wrong element."""
    if not case.contract.backward:
        return [position]
    return [output for output, elements in case.windows if position in elements]


def _windows_in_words(case: CheckCase, element: Position) -> str:
    plane, position = _split(case, element)
    outputs = _windows_at(case, position)
    if case.contract.backward:
        grads = [number(case.inputs["grad"][plane][output]) for output in outputs]
        if not grads:
            return "That element is in no window."
        over = (
            "window over that element has" if len(grads) == 1 else "windows over that element have"
        )
        return f"The {over} the gradient {listed(grads)}."
    axes, elements = case.windows.axes, case.windows.elements(position)
    values = cut_short([number(case.x[plane][element]) for element in elements], MAX_TERMS)
    ranges = [axis.elements(o) for axis, o in zip(axes, position, strict=True)]
    spans = (f"{r.start}:{r[-1] + 1}" + (f":{r.step}" if r.step > 1 else "") for r in ranges)
    index = ", ".join(next(spans) if isinstance(i, slice) else str(i) for i in plane)
    whole = np.prod([axis.kernel for axis in axes])
    absent = 0 if case.contract.adaptive else whole - len(elements)
    outside = f", and {absent} of its elements lie outside x" if absent else ""
    return f"Its window, x[{index}], holds {', '.join(values)}{outside}."


def _inputs(case: CheckCase, element: Position) -> Block:
    """The plane at fault with its window marked, or if that cannot be drawn, the numbers."""
    tables = side_by_side({name: {"": a} for name, a in case.inputs.items()}, compare=False)
    axes, (plane, position) = case.windows.axes, _split(case, element or (0,) * case.x.ndim)
    drawn = np.prod([axis.before + axis.size + axis.after + axis.stride for axis in axes])
    if len(axes) > 2 or drawn > MAX_DRAWN or (not element and case.x[plane].size < case.x.size):
        return tables
    padded = Padded(case.x[plane], axes, case.windows.output_shape)
    grids = [padded.grid("x" if len(plane) == len(axes) else subscript("x", plane))]
    outputs = _windows_at(case, position) if element else []
    marks = list({padded.mark(tap): None for output in outputs for tap in padded.window(output)})
    if case.contract.backward:
        grids.append(Grid.of("grad", case.inputs["grad"][plane]))
        marks += [Mark(1, *row_and_column(output), "chosen") for output in outputs]
        marks += [padded.mark(position, "ringed")] if element else []
    return sheet.picture(grids, marks, tables.text)


def _answers(trial: Trial) -> list[Block]:
    got, expected = trial.answer, trial.case.expected
    if not got or not expected or trial.fault not in ("shape", "values"):
        return []
    if trial.fault == "values":  # rounding is not to be marked as a difference
        got = {p: np.where(trial.wrong_elements(p), got[p], expected[p]) for p in got}
    labels = {part: part if len(got) > 1 else "" for part in got}
    sides = {"expected": expected, "got": got}
    return [side_by_side({t: {labels[p]: side[p] for p in got} for t, side in sides.items()})]
