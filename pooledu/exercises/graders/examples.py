"""Grade a function or a kernel on example calls. A kernel is traced, so luck does not pass.

It works in two halves. `observe` makes the calls, and needs no right result. `judge` compares, and
runs none of the answer's code. So `grade` can keep the right results out of a student's process.
"""

import copy
import functools
import inspect
import reprlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pooledu._support.arrays import Array, has_dtype
from pooledu.checking import capture
from pooledu.checking.capture import attempt
from pooledu.checking.oracle import as_numbers, changed, differing
from pooledu.drawing import sheet
from pooledu.exercises.graders import Grader, Verdict, failed, fingerprint, kernels, rounding_error
from pooledu.exercises.graders.functions import compared, typed_briefly, typed_out
from pooledu.exercises.graders.kernels import LaunchCase
from pooledu.gpu import Report, compiler, trace
from pooledu.gpu.tracer.log import one_of_each

STALE = 12345  # what an output holds beforehand, unless its case says
Calls = Iterable[tuple[Any, ...]]  # the arguments of each


class Output(NamedTuple):
    values: Array
    tolerance: Array | float | None  # None if it must be exact


class Example(NamedTuple):
    arguments: dict[str, Any]
    returns: Sequence[Output] = ()  # none, one, or one for each item of a tuple
    writes: Mapping[str, Output] = {}  # what the arrays that it should change hold afterwards
    launch: tuple[Any, Any] | None = None  # a kernel's grid and block
    budget: Mapping[str, int] = {}
    unshown: Sequence[str] = ()  # arguments whose values do not matter


@dataclass
class Observation:
    """What an answer did in one call. All but the report is plain data."""

    returned: Any
    arrays: dict[str, Array]  # the arguments, afterwards
    printed: str
    error: Sequence[str] = ()  # a summary, and its details
    hazards: str = ""
    doubt: str = ""  # why a kernel is not known to compile
    spent: dict[str, int] = field(default_factory=dict)
    report: Report | None = None


def arrays_in(arguments: Mapping[str, Any]) -> dict[str, Array]:
    """All that a call could change: arrays and lists of numbers, however deep they lie."""
    found = {}
    for name, value in arguments.items():
        if isinstance(value, np.ndarray | list) and (array := as_numbers(value)) is not None:
            found[name] = array
        elif isinstance(value, tuple | list):
            found |= arrays_in({f"{name}[{i}]": item for i, item in enumerate(value)})
    return found


def as_data(result: Any) -> Any:
    """An array, a tuple of such things, None, or else how it prints."""
    if not isinstance(result, tuple) and (array := as_numbers(result)) is not None:
        return array
    if isinstance(result, tuple | list):
        return tuple(map(as_data, result))
    return None if result is None else reprlib.repr(result)


class Examples(Grader):
    """Its subclasses differ in where their examples come from."""

    keeps_dtype = False

    def examples(self, answer: Any) -> list[Example]:
        raise NotImplementedError

    def grade(self, answer: Any) -> Verdict:
        examples = self.examples(answer)
        return self.judge(examples, (observe(answer, example) for example in examples))

    def judge(self, examples: list[Example], observations: Iterable[Observation]) -> Verdict:
        reports, lesser = [], None
        for example, seen in zip(examples, observations, strict=True):
            if fault := _fault(example, seen):
                return _with_its_call(fault, example, seen)
            if not lesser and (fault := self._lesser_fault(example, seen)):
                lesser = _with_its_call(fault, example, seen)  # wrong values would say more
            reports.append(seen.report)
        if examples[0].launch:
            return lesser or kernels.passed(len(examples), _typed(examples[0]), reports[0])
        return lesser or Verdict(True, f"It is right on all {len(examples)} calls.")

    def _lesser_fault(self, example: Example, seen: Observation) -> Verdict | None:
        dtype = example.returns[0].values.dtype if self.keeps_dtype else None
        if dtype is not None and not has_dtype(got := np.asarray(seen.returned).dtype, dtype):
            return failed(f"The dtype is {got}, and should be {dtype}.")
        inputs = {n: value for n, value in example.arguments.items() if not isinstance(value, list)}
        for name, before in arrays_in(inputs).items():
            if name not in example.writes and changed(before, seen.arrays[name]):
                return failed(f"The results are right, but it changed {name}.")
        if seen.doubt:
            summary = "The results are right, but only the compiler could pass this kernel."
            return failed(summary, sheet.source(seen.doubt))
        return kernels.over_budget(seen.spent, example.budget, seen.report)

    def behaviour(self, answer: Any) -> Hashable:
        def of(example: Example) -> Hashable:
            seen = observe(answer, example)
            if seen.error or (seen.returned is None and not seen.report):
                return None
            results = [seen.returned, *(seen.arrays[name] for name in example.writes)]
            kinds = frozenset(hazard.kind for hazard in seen.report.hazards) if seen.report else ()
            overspent = [(name, n) for name, n in seen.spent.items() if n > example.budget[name]]
            return tuple(map(fingerprint, results)), kinds, tuple(overspent)

        behaviours = tuple(map(of, self.examples(answer)))
        return behaviours if any(behaviours) else None

    def uses(self, answer: Any) -> list[Callable[[], object]]:
        examples = self.examples(answer)
        some = examples[:: -max(len(examples) // 20, 1)]
        return [functools.partial(answer, *copy.deepcopy(e.arguments).values()) for e in some]


@dataclass
class Matches(Examples):
    """The answer must agree with the solution on each of `calls`, which come smallest first."""

    calls: Callable[[], Calls]
    keeps_dtype: bool = False
    exact: bool = False  # as a maximum is, since it never rounds

    def examples(self, answer: Any) -> list[Example]:
        def example(call: tuple[Any, ...]) -> Example:
            named = dict(zip(inspect.signature(self.solution).parameters, call, strict=True))
            right = np.asarray(self.solution(*copy.deepcopy(call)))
            return Example(named, [_output(right, call, self.exact)])

        return list(map(example, self.calls()))


@dataclass
class Traced(Examples):
    launches: Callable[[], Iterable[LaunchCase]]  # the first is small, since it is drawn
    exact: bool = False

    def examples(self, answer: Any) -> list[Example]:
        def example(case: LaunchCase) -> Example:
            inputs = list(case.inputs.values())
            wanted = case.expected if isinstance(case.expected, tuple) else [case.expected]
            stale = [np.full_like(a, STALE) if case.start is None else case.start for a in wanted]
            # The trace knows each array by the name that the kernel gives it, if it gives one.
            names = list(inspect.signature(answer.py_func).parameters)
            names += [f"argument {n}" for n in range(len(names), len(inputs + stale))]
            outputs = names[len(inputs) :][: len(wanted)]
            right = (_output(array, inputs, self.exact) for array in wanted)
            return Example(
                arguments=dict(zip(names, inputs + stale, strict=False)),
                writes=dict(zip(outputs, right, strict=True)),
                launch=(case.grid, case.block),
                budget=case.budget,
                unshown=outputs,
            )

        return list(map(example, self.launches()))


@dataclass
class Recorded(Examples):
    """An instructor's own exercise, which has no solution here."""

    recorded: list[Example]

    def examples(self, answer: Any) -> list[Example]:
        return self.recorded


def _output(values: Array, inputs: Iterable[Any], exact: bool) -> Output:
    rounds = values.dtype.kind == "f" and not exact
    return Output(values, rounding_error([*inputs, values]) if rounds else None)


def observe(answer: Any, example: Example) -> Observation:
    given = copy.deepcopy(example.arguments)
    function = trace(answer)[example.launch] if example.launch else answer
    result, printed = attempt(function, *given.values())
    seen = Observation(None, arrays_in(given), printed)
    if isinstance(result, compiler.CompileError):
        seen.error = "It would not compile for a GPU.", str(result)
    elif isinstance(result, Exception):
        seen.error = "It raised an exception.", capture.raised(result)
    elif example.launch:
        seen.report, seen.hazards = result, "\n".join(one_of_each(result.hazards))
        seen.doubt = compiler.judgement(answer, tuple(given.values())).doubt
        seen.spent = {name: kernels.MEASURES[name].count(result) for name in example.budget}
    else:
        seen.returned = as_data(result)
    return seen


def _fault(example: Example, seen: Observation) -> Verdict | None:
    if seen.error:
        summary, details = seen.error
        return failed(summary, sheet.source(details))
    wrong = _in_what_is_returned(example, seen) or _in_what_is_written(example, seen)
    return kernels.hazardous(seen.hazards, bool(wrong), seen.report) if seen.hazards else wrong


def _with_its_call(fault: Verdict, example: Example, seen: Observation) -> Verdict:
    blocks = [_typed(example), *fault.blocks, *capture.printout(seen.printed)]
    return fault._replace(blocks=blocks, trace=seen.report)


def _typed(example: Example) -> sheet.Block:
    shown = {n: value for n, value in example.arguments.items() if n not in example.unshown}
    if example.launch:
        return sheet.code(f"Launched as {list(example.launch)} with {typed_briefly(shown)}")
    return sheet.code(", ".join(f"{name}={typed_out(value)}" for name, value in shown.items()))


def _in_what_is_returned(example: Example, seen: Observation) -> Verdict | None:
    count, returned = len(example.returns), seen.returned
    if count > 1 and not (np.iterable(returned) and len(list(returned)) == count):
        return failed(f"It should return {count} values.")
    parts = returned if count > 1 else [returned]
    pairs = zip(parts, example.returns, strict=False)
    faults = (_wrong_result(got, *right) for got, right in pairs)
    return next(filter(None, faults), None)


def _in_what_is_written(example: Example, seen: Observation) -> Verdict | None:
    for name, (expected, tolerance) in example.writes.items():
        got = seen.arrays.get(name)
        if fault := _wrong_result(got, expected, tolerance):
            if seen.report and got is not None and name in seen.report.traffic:
                wrong = differing(got, expected, tolerance)
                return kernels.wrong_element(seen.report, name, got, expected, wrong)
            return fault._replace(summary=f"After this call, {name} is wrong.")
    return None


def _wrong_result(result: Any, expected: Array, tolerance: Array | float | None) -> Verdict | None:
    if (got := as_numbers(result)) is None:
        return failed(f"It returned {result}, which is no answer.")
    if got.shape != expected.shape:
        summary = f"The shape is {got.shape}, and should be {expected.shape}."
        return failed(summary, compared(expected, got))
    # NumPy would compare a float with a large integer as two floats, and Python does not.
    exactly = object if expected.dtype.kind in "iu" else expected.dtype
    if (wrong := np.asarray(differing(got, expected.astype(exactly), tolerance))).any():
        shown = compared(expected, np.where(wrong, got, expected))
        return failed("This call gives a wrong answer.", shown)
    return None
