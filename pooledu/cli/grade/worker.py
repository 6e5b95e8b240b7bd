"""What runs in a submission's process. It does one step at a time, when `runner` asks."""

import ast
import builtins
import codeop
import functools
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from IPython.core.interactiveshell import InteractiveShell

from pooledu.checking.capture import quietly
from pooledu.cli.grade import probe
from pooledu.cli.grade.answers import Answers
from pooledu.cli.grade.cells import cells_of
from pooledu.exercises import recorded
from pooledu.exercises.catalogue import tasks
from pooledu.exercises.graders.examples import Recorded, observe
from pooledu.exercises.recorded import Record, converted
from pooledu.exercises.task import Feedback, Task
from pooledu.gpu import enable_fallback

IGNORED_MAGICS = ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib", "timeit", "debug")
# Under one of these the whole cell would be one statement, and be lost as one.
WATCHING_MAGIC = re.compile(r"\A\s*%%(time|timeit|capture)\b.*")
MAX_ERROR_CHARACTERS = 1000
ROOM_FOR_ANSWERS = 2**28  # bytes

check = Task.check  # the real one


class Shell(InteractiveShell):
    """Magics work, but nothing is installed by habit."""

    resets = 0

    def system(self, command: str) -> None:
        """A line that starts with ! is skipped."""

    def ask_exit(self) -> None:
        """So is exit()."""

    def getoutput(self, command: str, **options: Any) -> list[str]:
        return []

    def run_line_magic(self, name: str, line: str, *more: Any) -> Any:
        self.resets += name == "reset"
        return None if name in IGNORED_MAGICS else super().run_line_magic(name, line, *more)


class LazyFeedback(Feedback):
    """What `check` gives here. Answers are graded last, so it is worked out only if it is used."""

    def __init__(self, task: Task, answer: Any) -> None:
        self._real = functools.cache(lambda: check(task, answer))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real(), name)


class Statement(NamedTuple):
    cell: str
    node: ast.stmt

    @property
    def tests(self) -> list[str]:
        """The functions that it calls, if it keeps nothing of their results, as with a print."""
        if not isinstance(self.node, ast.Expr | ast.Assert):
            return []
        called = (node.func for node in ast.walk(self.node) if isinstance(node, ast.Call))
        names = {function.id for function in called if isinstance(function, ast.Name)}
        return sorted(names - vars(builtins).keys())


class Submission:
    """Each public method is a step, and takes and returns JSON's types."""

    def probe(self, decoys: str, port: int) -> list[str]:
        return probe.escapes(Path(decoys), port)

    def load(self, file: str, names: list[str], records: list[Record]) -> dict[str, Any]:
        """The cell and line of each statement, and why any cell or the whole file has none."""
        try:
            cells = cells_of(Path(file))
        except ValueError as error:
            return {"statements": [], "errors": [str(error)]}
        recorded.loaded.update({record["name"]: recorded.task_of(record) for record in records})
        known = tasks() | recorded.loaded
        self._tasks = {name: known[name] for name in names}
        self._known = set(known)
        self._prepare(file)
        errors = []
        for cell, source in cells.items():
            try:
                code = self._shell.transform_cell(WATCHING_MAGIC.sub("#", source))
                self._statements += [Statement(cell, node) for node in ast.parse(code, cell).body]
                # A hazard quotes its lines from there, and Numba's cache=True needs a file.
                Path(self._folder, f"{cell}.py").write_text(code, "utf-8", "replace")
            except (SyntaxError, ValueError, RecursionError) as error:
                errors.append(f"{cell}: {_described(error)}")
        places = [(each.cell, each.node.lineno, each.tests) for each in self._statements]
        return {"statements": places, "errors": errors}

    def _prepare(self, file: str) -> None:
        enable_fallback()
        sys.argv[:], self._folder = [file], Path(file).parent
        sys.path.insert(0, os.getcwd())  # for a module that it writes
        self._shell = Shell.instance()
        self._shell.user_ns["__file__"] = file
        self._shell.builtin_trap.activate()
        self._compile: Any = codeop.Compile()  # it remembers imports from __future__
        self._answers = Answers(self._tasks, self._shell.user_ns)
        self._statements: list[Statement] = []
        self._running = 0
        self._waiting: dict[int, Callable[..., bool]] = {}  # each says when to try it again
        self._undefined: dict[str, str] = {}  # functions whose `def` raised, and what it raised
        self._unknown: set[str] = set()

        def note_the_answer(task: Task, answer: Any) -> Feedback:
            self._unknown |= {task.name} - self._known
            self._answers.checked(task.name, answer, self._running)
            return LazyFeedback(task, answer)

        Task.check = note_the_answer  # type: ignore[method-assign, assignment]

    def run(self, number: int) -> str:
        """Run one statement, and give its error if it has one."""
        (cell, node), resets, failure = self._statements[number], self._shell.resets, ""
        self._running, file = number, str(self._folder / f"{cell}.py")
        try:
            exec(self._compile(ast.Module([node], []), file, "exec"), self._shell.user_ns)
        except BaseException as error:
            if isinstance(error, MemoryError):
                bytes(ROOM_FOR_ANSWERS)  # which raises in turn, if it is holding on to the memory
            failure = _described(error)
            names, known = self._shell.user_ns, set(self._shell.user_ns)
            if isinstance(error, NameError):
                self._waiting[number] = lambda name=error.name: name in names
            elif isinstance(node, ast.FunctionDef):  # with a signature, it is compiled at once
                self._waiting[number] = lambda: not names.keys() <= known
        if isinstance(node, ast.FunctionDef) and not isinstance(node.body[0], ast.Pass):
            self._undefined[node.name] = failure
        if self._shell.resets != resets:
            self._waiting.clear()
            self._answers.after_reset()
        self._answers.after_statement(number, imports=isinstance(node, ast.ImportFrom))
        return failure

    def unblocked(self) -> list[int]:
        """The statements that lacked a name, and may now have it."""
        ready = [number for number, is_ready in self._waiting.items() if is_ready()]
        for number in ready:
            del self._waiting[number]
        return ready

    def attempts(self) -> tuple[dict[str, int | str], list[str]]:
        """How many ways there are to try each exercise, or else why its answer was not defined.

        And the exercises that were checked, and are neither the book's nor the instructor's.
        """
        self._attempts = {name: self._answers.attempts(name) for name in self._tasks}
        found: dict[str, int | str] = {
            name: len(self._attempts[name]) or self._undefined.get(task.function_name, "")
            for name, task in self._tasks.items()
        }
        return found, sorted(self._unknown)

    def grade(self, name: str, attempt: int) -> tuple[bool, str]:
        """One of the book's exercises, whose solution is public."""
        feedback = check(self._tasks[name], self._answer(name, attempt))
        return feedback.passed, repr(feedback)

    def observe(self, name: str, attempt: int, record: Record) -> dict[str, Any]:
        """One of the instructor's. The record has its calls, and none of their results."""
        task, answer = recorded.task_of(record), self._answer(name, attempt)
        assert isinstance(task.grader, Recorded)
        if problem := task.why_unusable(answer):
            return {"calls": [], "objection": problem}
        with quietly():
            seen = (observe(answer, example) for example in task.grader.recorded)
            calls = [converted(recorded.encoded, vars(each)) for each in seen]
            breach = task.breach(answer)
        return {"calls": calls, "objection": breach.summary if breach else ""}

    def _answer(self, name: str, attempt: int) -> Any:
        answer, names = self._attempts[name][attempt]
        self._shell.user_ns.clear()
        self._shell.user_ns.update(names)
        return answer


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:MAX_ERROR_CHARACTERS]


def serve() -> None:
    """Take a line of JSON, and reply with one. What the submission prints goes nowhere."""
    requests, replies, log = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w"), os.dup(2)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    submission, this_process = Submission(), os.getpid()
    for request in requests:
        method, *args = json.loads(request)
        try:
            reply = getattr(submission, method)(*args)
        except BaseException as error:
            os.write(log, f"\n{error!r}".encode(errors="replace"))
            os._exit(1)  # at once, whatever threads it has started
        if os.getpid() != this_process:  # it has forked
            os._exit(0)
        print(json.dumps(reply), file=replies, flush=True)
