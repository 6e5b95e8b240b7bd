"""One exercise. Its stub, its solution and its grader all come from this one value."""

import functools
import itertools
import textwrap
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pooledu.checking.capture import quietly
from pooledu.drawing import sheet
from pooledu.drawing.markdown import Text, fenced
from pooledu.exercises import sources
from pooledu.exercises.graders import Grader, Verdict, failed, signature_of
from pooledu.exercises.rules import Rule
from pooledu.exercises.sources import Edits
from pooledu.gpu import Report
from pooledu.ops import arguments

PASSED, FAILED, NOT_ATTEMPTED = "passed", "failed", "not attempted"


class Feedback(sheet.Sheet):
    """The result of `Task.check`. It shows itself in a notebook, and is true if the answer passed.

    Attributes:
        status: ``"passed"``, ``"failed"`` or ``"not attempted"``.
        passed: Whether it is the first.
        trace: For a kernel, the `pooledu.gpu.Report` of the launch that is drawn. Otherwise None.
    """

    def __init__(
        self, status: str, blocks: Sequence[sheet.Block], trace: Report | None = None
    ) -> None:
        self.status, self.passed, self.trace = status, status == PASSED, trace
        super().__init__(blocks)

    def __bool__(self) -> bool:
        return self.passed


class Mutant(NamedTuple):
    """A plausible wrong answer. An answer that behaves just like it gets its advice."""

    edits: Edits  # to the solution
    advice: str


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Task:
    """One exercise. Only the attributes and methods listed here are public.

    Attributes:
        name: What `get` takes.
        chapter: The number of its chapter, or 0 for an instructor's own.
        level: ``"warm-up"``, ``"core"`` or ``"hard"``.
        kind: ``"write"``, ``"find the bug"`` or ``"expose the bug"``.
        cuda: Whether the answer is a CUDA kernel.
        stub: The source to start from.
    """

    name: str
    chapter: int
    title: str
    level: str
    text: str
    answer: Any
    grader: Grader
    hints: Sequence[str]  # from a nudge to nearly all of it
    why: str  # what goes with the solution
    mutants: Sequence[Mutant] = ()
    bug: Edits | None = None  # if given, the stub is the solution with this bug put in
    rules: Sequence[Rule] = ()  # about its method
    _asked: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    @property
    def recorded(self) -> bool:
        """Whether it is an instructor's, of which only the results are here."""
        return self.chapter == 0

    @property
    def kind(self) -> str:
        return "find the bug" if self.bug else self.grader.kind

    @property
    def cuda(self) -> bool:
        return hasattr(self.answer, "forall")

    @property
    def stub(self) -> str:
        if self.bug:
            return sources.edited(self.source, self.bug)
        return sources.with_body(self.source, "pass  # your code")

    def check(self, answer: Any) -> Feedback:
        """Grade your function or kernel. Whatever is wrong with it is reported, not raised."""
        if self.is_untouched(answer):
            verb = "Fix" if self.bug else "Fill in"
            next_step = f"{verb} {self.function_name}, and check it again."
            return Feedback(NOT_ATTEMPTED, [sheet.verdict(NOT_ATTEMPTED, next_step, self.name)])
        if problem := self.why_unusable(answer):
            return self.feedback(failed(problem))
        with quietly():
            verdict = self.grader.grade(answer)
            if verdict.passed:
                return self.feedback(self.breach(answer) or verdict)
            return self.feedback(verdict._replace(blocks=[*self._advice(answer), *verdict.blocks]))

    def hint(self, number: int | None = None) -> str:
        """One more hint each time, each giving more away. Or ask for one by its number, from 1."""
        count = len(self.hints)
        if number is None:
            numbers = range(1, min(next(self._asked), count) + 1)
        elif arguments.integer(number, 1, arguments.given("number", number)) <= count:
            numbers = range(number, number + 1)
        else:
            raise ValueError(f"number={number}, but {self.name} has only {count} hints.")
        if not count:
            return Text(f"{self.name} has no hints.")
        return Text("\n\n".join(f"Hint {n} of {count}: {self.hints[n - 1]}" for n in numbers))

    def solution(self) -> str:
        """The worked solution, as source that runs."""
        if self.recorded:
            raise ValueError(f"{self.name} was set by your instructor, who has its solution.")
        comment = textwrap.fill(self.why, 88, initial_indent="# ", subsequent_indent="# ")
        program = "\n".join([*sources.imports(self.source), "", comment, self.source])
        return Text(program.lstrip(), f"{fenced(self.source)}\n\n{self.why}")

    @functools.cached_property
    def source(self) -> str:
        return sources.source_of(self.answer)

    @property
    def function_name(self) -> str:
        return self.answer.__name__

    @property
    def statement(self) -> str:
        """The task in Markdown, without its stub."""
        labels = f"{self.level.capitalize()}, {self.kind}{', CUDA' if self.cuda else ''}"
        parts = [f"**{labels}.**", self.text, *(rule.says for rule in self.rules)]
        if self.recorded and "\n" in self.text:  # an instructor's Markdown, in which lines matter
            text = "\n\n".join(parts)
        else:
            text = " ".join(" ".join(parts).split())
        listings = [fenced(sources.source_of(function)) for function in self.grader.shown()]
        return "\n\n".join([text, *listings])

    def mutated(self, mutant: Mutant) -> Any:
        title = f"{self.name}, mutant {self.mutants.index(mutant) + 1}"
        return sources.defined(sources.edited(self.source, mutant.edits), title)

    def feedback(self, verdict: Verdict) -> Feedback:
        status = PASSED if verdict.passed else FAILED
        heading = sheet.verdict(status, verdict.summary, self.name)
        return Feedback(status, [heading, *verdict.blocks], verdict.trace)

    def is_untouched(self, answer: Any) -> bool:
        return answer is None or answer is ... or sources.steps(answer) in self._untouched

    @functools.cached_property
    def _untouched(self) -> set[Hashable]:
        stubs = [self.stub, *(sources.with_body(self.source, b) for b in sources.EMPTY_BODIES)]
        return {sources.steps(sources.defined(stub, f"{self.name}, stub")) for stub in stubs}

    def why_unusable(self, answer: Any) -> str:
        if self.kind == "expose the bug" and not callable(answer):
            return ""  # the input itself will do
        if not callable(answer):
            return f"Pass the function itself, not its result: check({self.function_name})."
        if hasattr(answer, "forall") != self.cuda:
            return f"This answer should {'' if self.cuda else 'not '}be decorated with @cuda.jit."
        wanted, given = (signature_of(function) for function in (self.answer, answer))
        try:
            given.bind(*(p for p in wanted.parameters.values() if p.kind != p.KEYWORD_ONLY))
        except TypeError:
            return f"It should take ({', '.join(wanted.parameters)}), as the stub does."
        return ""

    def breach(self, answer: Any) -> Verdict | None:
        for rule in self.rules:
            if how := rule.breach(answer, self.grader.uses(answer)):
                advice = sheet.paragraph(rule.advice, "Advice")
                return failed(f"The results are right, but not the method. {how}", advice)
        return None

    def _advice(self, answer: Any) -> list[sheet.Block]:
        """That of the one mutant, if there is just one, that it cannot be told from."""
        behaviour = self.grader.behaviour(answer) if self.mutants else None
        known = zip(self.mutants, self._mutants_behaviours, strict=True)
        alike = [mutant for mutant, its in known if behaviour is not None and its == behaviour]
        return [sheet.paragraph(alike[0].advice, "Advice")] if len(alike) == 1 else []

    @functools.cached_property
    def _mutants_behaviours(self) -> list[Hashable]:
        return [self.grader.behaviour(self.mutated(mutant)) for mutant in self.mutants]

    def __repr__(self) -> str:
        return f"{self.name}\n\n{self.statement}\n\n{fenced(self.stub)}"

    def _repr_markdown_(self) -> str:
        return f"### {self.title}\n\n{self.statement}\n\n{fenced(self.stub)}"
