"""Every exercise: its solution passes, its stub does not, and its mutants get their advice."""

import linecache
import re

import pytest

from pooledu import exercises
from pooledu._support.contents import TITLES
from pooledu.checking.capture import quietly
from pooledu.exercises import sources
from pooledu.exercises.graders.functions import Checked
from tests.strategies import a_sample_of

TASKS = list(map(exercises.get, exercises.names()))
each_task = pytest.mark.parametrize("task", TASKS, ids=exercises.names())


def run(source, name):
    """As a notebook's cell, whose source can be read."""
    file = f"<{name}>"
    linecache.cache[file] = (len(source), None, source.splitlines(True), file)
    exec(compile(source, file, "exec"), namespace := {})
    return namespace[name]


@each_task
def test_the_printed_solution_passes(task):
    feedback = task.check(run(task.solution(), task.function_name))
    assert feedback.passed, feedback


@each_task
def test_the_stub_is_not_attempted(task):
    program = "\n".join([*sources.imports(task.stub), task.stub, "    # thinking about it"])
    feedback = task.check(run(program, task.function_name))
    assert (feedback.status, feedback.passed) == ("not attempted", False)
    assert "not attempted" in repr(feedback)


@pytest.mark.parametrize("task", [task for task in TASKS if task.bug], ids=lambda task: task.name)
def test_a_planted_bug_is_one(task):
    with quietly():
        assert not task.grader.grade(sources.defined(task.stub, "stub")).passed


def assert_each_mutant_gets_its_own_advice(task):
    for mutant in task.mutants:
        feedback = task.check(task.mutated(mutant))
        assert feedback.status == "failed", mutant
        assert mutant.advice in repr(feedback)
        assert feedback._repr_html_().startswith("<div")


@pytest.mark.parametrize(
    "task", a_sample_of([task for task in TASKS if task.mutants], every=9), ids=lambda t: t.name
)
def test_a_mutant_is_rejected_with_its_own_advice(task):
    assert_each_mutant_gets_its_own_advice(task)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "edits", "words"),
    [
        ("pool-a-row", {" + 1, stride": ", stride"}, "lose the last window"),
        ("pool-a-row", {"len(x) - kernel_size + 1": "len(x)"}, "runs off the end"),
        (
            "average-a-plane",
            {"(rows, columns), x.dtype)": "(rows, columns))"},
            "float64 by default",
        ),
        ("pad-a-maximum", {", constant_values=-np.inf": ""}, "pad with zeros"),
        ("pad-a-maximum", {"-np.inf": "-1e9"}, "pad with -1e9"),
        ("missing-border", {"len(window)": "kernel_size"}, "padding in as zeros"),
        ("who-wins-a-tie", {"append(best)": "append(best - start)"}, "within the window"),
        ("send-it-back", {"] += grad": "] = grad"}, "should add up"),
        ("share-it-out", {" / len(elements)": ""}, "never divide"),
        (
            "share-it-out",
            {"max(o - padding, 0) : o - padding + kernel_size": "o : o + kernel_size"},
            "gradient is shifted",
        ),
        (
            "mend-the-scan",
            {"value > best or value != value": "not value <= best"},
            "next element replaces it",
        ),
        (
            "average-without-nan",
            {" / pooledu.avg_pool(known.astype(x.dtype), kernel_size)": ""},
            "count NaN as zero",
        ),
    ],
)
def test_a_known_mistake_is_named_by_check(name, edits, words):
    task = exercises.get(name)
    feedback = task.check(sources.defined(sources.edited(task.source, edits), "mine"))
    assert feedback.status == "failed" and words in repr(feedback)


@each_task
def test_a_task_is_whole(task):
    assert re.fullmatch(r"[a-z]+(-[a-z]+)*", task.name)
    assert task.chapter in TITLES and task.level in ("warm-up", "core", "hard")
    assert len(task.hints) >= 2
    assert len(task.mutants) >= 2 or isinstance(task.grader, Checked)  # which has its own diagnosis
    assert max(map(len, task.source.splitlines() + task.stub.splitlines())) <= 88


def test_the_mix():
    assert len(TASKS) == len({task.function_name for task in TASKS}) >= 30
    assert sum(task.cuda for task in TASKS) >= 10
    assert sum(task.kind != "write" for task in TASKS) >= 5
