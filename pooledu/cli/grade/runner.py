"""Grade one file: run its statements in a worker, and then try its answers.

A step that hangs or crashes takes the worker with it. A new one then runs the file again without
that step, so that an accident costs nothing else.
"""

import itertools
import shutil
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pooledu import exercises
from pooledu.cli.grade.process import GARBLED, START_UP_SECONDS, Sandbox, Stopped, Worker
from pooledu.exercises import recorded
from pooledu.exercises.graders import failed
from pooledu.exercises.graders.examples import Observation, Recorded
from pooledu.exercises.recorded import Record, converted
from pooledu.exercises.task import Feedback

MAX_ATTEMPTS = 4  # at one exercise: two functions, each among two sets of names
PATIENCE = 2  # once this many tests of a function are lost, its other tests are skipped
TIMEOUTS_FOR_A_FILE = 20  # how many times --timeout its statements may take in all

Step = int | tuple[str, int]  # a statement's number, or an exercise and an attempt at it


class Assignment(NamedTuple):
    names: list[str]
    defined: dict[str, Record]  # the instructor's own exercises
    timeout: float


@dataclass
class Marks:
    status: str = "finished"  # or "unreadable", "timed out" or "crashed"
    notes: list[str] = field(default_factory=list)
    passed: dict[str, bool] = field(default_factory=dict)  # for each exercise that was attempted
    feedback: dict[str, str] = field(default_factory=dict)
    is_whole: bool = True  # whether an exercise that is not here was not attempted


def unreadable(*why: str) -> Marks:
    return Marks("unreadable", list(why), is_whole=False)


def graded(file: Path, assignment: Assignment, sandbox: Sandbox) -> Marks:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as top:
        run = Grading(assignment)
        while True:
            # Each worker has a folder of its own, since the last may have left links in its.
            scratch = Path(tempfile.mkdtemp(dir=top))
            try:
                copy = shutil.copyfile(file, scratch / f"submission{file.suffix}")
            except OSError as error:
                return unreadable(f"It could not be read. {error.strerror}")
            with sandbox.worker(scratch) as worker:
                try:
                    return run.through(worker, copy)
                except Stopped as stop:
                    if not run.can_go_on():
                        return Marks("crashed", [f"{stop}, at each try"], is_whole=False)
                    run.lose_the_step(stop)


class Grading:
    """What is known of one file. It outlasts the workers."""

    def __init__(self, assignment: Assignment) -> None:
        self.step: Step | None = None
        self._names, self._defined, self._timeout = assignment
        self._result = Marks()
        self._deadline = time.monotonic() + TIMEOUTS_FOR_A_FILE * self._timeout
        self._places: list[str] = []  # of the statements
        self._errors: dict[int, str] = {}
        self._have_run: set[int] = set()
        self._lost: set[int] = set()
        self._tried: set[Step] = set()  # attempts

    def through(self, worker: Worker, file: Path) -> Marks:
        self.step = None
        seen = list(map(recorded.for_a_handout, self._defined.values()))
        loaded = worker.ask(START_UP_SECONDS, "load", str(file), self._names, seen)
        if loaded["errors"] and not loaded["statements"]:
            return unreadable(*loaded["errors"])
        self._places = [f"{cell}, line {line}" for cell, line, _ in loaded["statements"]]
        self._run_statements(worker, loaded["statements"])
        unknown = self._try_answers(worker)
        self._result.notes += [
            *(f"{name} is not the book's. To grade it, use --define." for name in unknown),
            *loaded["errors"],
            *(f"{self._places[n]}: {error}" for n, error in sorted(self._errors.items()) if error),
        ]
        return self._result

    def can_go_on(self) -> bool:
        """Not if it cannot be loaded, or is out of time and fails where it did not before."""
        fails_anew = self.step in self._have_run and time.monotonic() > self._deadline
        return self.step is not None and not fails_anew

    def lose_the_step(self, stop: Stopped) -> None:
        assert self.step is not None
        if stop.crashed and self._result.is_whole:
            self._result.status = "crashed"
        if isinstance(self.step, int):
            self._result.notes.append(f"{stop}, in {self._places[self.step]}")
            self._lost.add(self.step)
        else:
            name, _ = self.step
            self._result.notes.append(f"{stop}, in the answer to {name}")
            self._fail(name, f"Its check did not reach the end. {stop}.")
            self._tried.add(self.step)

    def _run_statements(self, worker: Worker, statements: list[tuple[str, int, list[str]]]) -> None:
        hangs = Counter(name for number in self._lost for name in statements[number][2])
        for _, cell in itertools.groupby(range(len(statements)), key=lambda n: statements[n][0]):
            due = list(cell)
            for _ in statements:  # no chain of missing names is longer
                for number in due:
                    hopeless = [name for name in statements[number][2] if hangs[name] >= PATIENCE]
                    if number in self._lost or not self._has_time_for(number):
                        continue
                    if hopeless and number not in self._have_run:
                        self._errors[number] = f"Skipped, since {hopeless[0]} keeps failing to end"
                        continue
                    self.step = number
                    self._errors[number] = self._ask(worker, str, "run", number)
                    self._have_run.add(number)
                if self.step is None or not (due := self._unblocked(worker)):
                    break

    def _has_time_for(self, number: int) -> bool:
        """One that has run before must run again, or the answers would lack it."""
        if number in self._have_run or time.monotonic() < self._deadline:
            return True
        if self._result.is_whole:
            limit = TIMEOUTS_FOR_A_FILE * self._timeout
            self._result.status, self._result.is_whole = "timed out", False
            self._result.notes.insert(0, f"Gave up after {limit:g} s, at {self._places[number]}")
        return False

    def _unblocked(self, worker: Worker) -> list[int]:
        numbers = self._ask(worker, list, "unblocked")
        return [number for number in sorted(self._have_run) if number in numbers]

    def _try_answers(self, worker: Worker) -> list[Any]:
        """Give the names of the exercises that it checks and that are not known."""
        match self._ask(worker, list, "attempts"):
            case [dict(found), list(unknown)]:
                for name in self._names:
                    if isinstance(attempts := found.get(name), int):
                        for attempt in range(min(attempts, MAX_ATTEMPTS)):
                            self._try(worker, name, attempt)
                    elif attempts:
                        self._fail(name, f"Its function could not be defined. {attempts}")
                return unknown
        raise Stopped(GARBLED)

    def _try(self, worker: Worker, name: str, attempt: int) -> None:
        if (name, attempt) in self._tried or self._result.passed.get(name):
            return
        self.step = name, attempt
        if name in self._defined:
            calls = recorded.without_results(self._defined[name])
            feedback = _judged(name, self._ask(worker, dict, "observe", name, attempt, calls))
            self._keep(name, feedback.passed, repr(feedback))
        else:
            match self._ask(worker, list, "grade", name, attempt):
                case [bool(passed), str(text)]:
                    self._keep(name, passed, text)
                case _:
                    raise Stopped(GARBLED)
        self._tried.add(self.step)

    def _keep(self, name: str, passed: bool, feedback: str) -> None:
        if passed or name not in self._result.passed:
            self._result.passed[name], self._result.feedback[name] = passed, feedback

    def _fail(self, name: str, why: str) -> None:
        self._keep(name, False, repr(exercises.get(name).feedback(failed(why))))

    def _ask(self, worker: Worker, kind: type, method: str, *args: Any) -> Any:
        """The worker's reply, which must be of this kind."""
        if not isinstance(reply := worker.ask(self._timeout, method, *args), kind):
            raise Stopped(GARBLED)
        return reply


def _judged(name: str, reply: Any) -> Feedback:
    """Compare what the worker saw with the right results, which only this process has."""
    task = exercises.get(name)
    assert isinstance(task.grader, Recorded)
    try:
        objection = failed(reply["objection"]) if reply["objection"] else None
        if objection and not reply["calls"]:
            return task.feedback(objection)
        seen = (Observation(**converted(recorded.decoded, call)) for call in reply["calls"])
        with np.errstate(all="ignore"):
            verdict = task.grader.judge(task.grader.recorded, seen)
        return task.feedback(objection if objection and verdict.passed else verdict)
    except Exception:  # a forged reply can be wrong in any way
        raise Stopped(GARBLED) from None
