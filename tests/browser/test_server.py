"""The page's requests, answered without a browser. tests/site has the rest."""

import builtins
import html
import json
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from book._page.browser import answers, playground, server
from pooledu import exercises
from pooledu._support import arrays
from pooledu.exercises.sources import source_of, with_body
from pooledu.gpu.emulator.rebinder import global_names

FLAT_INDEX = exercises.get("flat-index")
COUNTING = """
from pooledu import gpu

@cuda.jit
def count(total):
    total[0] += 1

for threads in {}:
    gpu.emulate(count)[1, threads](np.zeros(1))
"""


def ask(**request):
    return json.loads(server.reply(json.dumps(request)))


def text_of(reply):
    return html.unescape(re.sub(r"(?s)<(style|script).*?</\1>|<[^>]*>", "", reply["html"]))


def explorers_in(reply):
    return reply["html"].count("<div class='pooledu' ")


def test_the_feedback_is_the_notebooks_own():
    source = "def flat_index(row, column, shape):\n    return row * shape[0] + column"
    in_a_notebook = FLAT_INDEX.check(lambda row, column, shape: row * shape[0] + column)
    assert ask(exercise="flat-index", source=source)["html"] == in_a_notebook._repr_html_()


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("def flat_index(:", "SyntaxError"),
        ("a\0", "null bytes"),
        ("", "There is no function called flat_index"),
        ("print('so far')\n1 / 0", "line 2 (in <module>): 1 / 0"),
        ("print('so far')\n1 / 0", "printed:so far"),
        ("raise SystemExit(3)", "sys.exit(3)"),
        ("input()", "no keyboard"),
        pytest.param("#" * (answers.MAX_CHARACTERS + 1), "50,001 characters", id="too long"),
    ],
)
def test_code_that_gives_no_answer_is_told_why(source, told):
    reply = ask(exercise="flat-index", source=source)
    assert told in text_of(reply)
    assert not reply["passed"] and not reply["needsNotebook"]


def test_one_check_leaves_no_name_for_the_next():
    assert ask(exercise="flat-index", source=FLAT_INDEX.source)["passed"]
    assert not ask(exercise="flat-index", source="")["passed"]


def test_a_missing_library_sends_the_reader_to_the_notebook():
    assert ask(exercise="flat-index", source="import no_such_library")["needsNotebook"]


def test_an_unknown_request_is_named():
    with pytest.raises(ValueError, match=r"no request.*nonsense"):
        ask(nonsense=1)


@pytest.mark.parametrize(
    "task",
    [t for t in map(exercises.get, exercises.names()) if t.grader.shown()],
    ids=lambda t: t.name,
)
def test_a_function_that_a_task_shows_can_be_called(task):
    for function in task.grader.shown():
        exec(answers.IMPORTS, namespace := {})
        exec("\n".join(map(source_of, task.grader.shown())), namespace)  # as in the download
        needs = global_names(namespace[function.__name__].__code__)
        assert needs <= namespace.keys() | vars(builtins).keys()
        source = f"print({function.__name__}.__name__)"
        assert f"printed:{function.__name__}" in text_of(ask(exercise=task.name, source=source))


@pytest.mark.parametrize("name", ["flat-index", "lose-no-update", "launch-it-yourself"])
def test_a_passing_answer_shows_what_it_printed(name):
    source = exercises.get(name).source.replace(":\n", ":\n    print('got here')\n", 1)
    reply = ask(exercise=name, source=source)
    assert reply["passed"] and "got here" in text_of(reply).partition("anything gave:")[2]


def test_a_printout_is_whole_up_to_its_limit_with_stderr_in_its_place():
    source = "import sys; print('a' * 5000); print('b', file=sys.stderr); print('c' * 10**7)"
    _, printed = answers.run(source)
    assert printed.startswith("a" * 5000 + "\nb\nc") and printed.endswith("… and more")
    assert len(printed) == answers.MAX_PRINTED + len("… and more")


@pytest.mark.parametrize(
    ("name", "body", "told"),
    [
        ("lose-no-update", "dx[0] += 1", "race"),
        ("lose-no-update", "dx[0] = (1, 2)[cuda.threadIdx.x]", "The launch failed part way"),
        ("launch-it-yourself", None, "In phase 0"),
    ],
)
def test_any_launch_can_be_stepped_through(name, body, told):
    source = exercises.get(name).source
    reply = ask(exercise=name, source=with_body(source, body) if body else source, trace=True)
    assert explorers_in(reply) == 1 and told in reply["html"]


def test_with_no_launch_there_is_nothing_to_step_through():
    reply = ask(exercise="lose-no-update", source="def (", trace=True)
    assert "nothing to step through" in text_of(reply) and not reply["passed"]


def test_a_late_hazard_is_drawn_beside_the_first_launches():
    reply = ask(playground="launches", source=COUNTING.format([1, 1, 1, 1, 1, 2, 2]))
    assert explorers_in(reply) == playground.MAX_LAUNCHES + 1
    assert "7 launches ran on the emulator" in text_of(reply)
    assert "Launch 6" in text_of(reply) and "race" in text_of(reply)


def test_the_launches_before_an_error_are_still_drawn():
    reply = ask(playground="launches", source=COUNTING.format([1, 2000]))
    assert "block=2000" in text_of(reply) and explorers_in(reply) == 1


def test_an_explorer_moves_after_python_has_forgotten_it():
    [explorer] = playground.windows("3 1 4 1")
    move = {"playground": "windows", "source": "3 1 4 1", "explorer": 0, "moved": 0}
    ask(playground="windows", source="3 1 4 1")
    remembered = ask(**move, state=explorer.start)
    ask(playground="windows", source="9 9")
    assert ask(**move, state=explorer.start) == remembered


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 1 nan −4", [3, 1, np.nan, -4]),
        ("1, 2\n\n-inf, 4e1\n", [[1, 2], [-np.inf, 40]]),
        ("1 2; 3 4", [[1, 2], [3, 4]]),
        ("np.array([[1, np.nan],\n [3, 4]], dtype=np.float32)", [[1, np.nan], [3, 4]]),
        ("[[1. 2.]\n [3. 4.]]", [[1, 2], [3, 4]]),
    ],
)
def test_an_array_is_read_as_people_write_it(text, expected):
    assert_array_equal(playground.array_from(text), np.array(expected, float), strict=True)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (" ", "Type one row"),
        ("[[[1]]]", "Type one row"),
        ("1 2\n3", "Row 2 has 1"),
        ("1 <b>", "'<b>' is no number"),
        pytest.param("1 " * 100_000, "100,000", id="too many"),
    ],
)
def test_what_is_no_array_is_told_why(text, told):
    reply = ask(playground="windows", source=text)
    assert told in text_of(reply) and not explorers_in(reply)


@pytest.mark.parametrize("layout", ["{answer}\n{fault}", "{fault}\n{answer}"])
@pytest.mark.parametrize("fault", ["flat_index(1)", "assert False", "raise SystemExit"])
def test_a_faulty_line_beside_a_right_answer_costs_no_mark_as_in_grade(layout, fault):
    reply = ask(exercise="flat-index", source=layout.format(answer=FLAT_INDEX.source, fault=fault))
    assert reply["passed"] and "A line of yours raised" in text_of(reply)


@pytest.mark.parametrize(("written", "passes"), [("NARROW", True), ("np.int32", False)])
def test_the_default_integer_passes_for_int64_but_int32_does_not(monkeypatch, written, passes):
    monkeypatch.setattr(arrays, "DEFAULT_INTEGER", np.dtype(np.int32))  # as in a browser
    monkeypatch.setattr(builtins, "NARROW", np.int32, raising=False)
    task = exercises.get("launch-it-yourself")
    assert "np.int64" in task.source
    reply = ask(exercise=task.name, source=task.source.replace("np.int64", written))
    assert reply["passed"] == passes
