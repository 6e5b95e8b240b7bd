"""Load answers: from a download of any version, or from a chapter answered in Jupyter."""

import json

import nbformat
import pytest
from nbformat import v4
from playwright.sync_api import expect

from book._page.browser import answers
from pooledu import exercises
from pooledu.cli import handout
from tests.site.built import CHAPTERS, ROOT, SITE
from tests.site.workbench import (
    MARKUP,
    Workbench,
    chapter_of,
    downloaded,
    open_with,
    recorded,
    stored,
)

KEY = "pooledu:answer:flat-index"
FLAT_INDEX = exercises.get("flat-index")
DROP = """(target, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.ipynb"));
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def load(tab, data, name="mine.ipynb"):
    """Gives what the page then says."""
    data = data.encode() if isinstance(data, str) else data
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    tab.get_by_label("Load answers").set_input_files(file)
    expect(notice := tab.locator("p.answers span")).to_contain_text(name)
    return notice.inner_text()


def notebook_of(*cells, **metadata):
    return json.dumps(v4.new_notebook(cells=list(map(v4.new_code_cell, cells)), metadata=metadata))


def sources(tab):
    return {key.rpartition(":")[2]: work["source"] for key, work in stored(tab).items()}


def test_a_download_of_version_1_loads_letter_for_letter(tab):
    open_with(tab, "book/exercises", {})
    assert "Loaded 4 answers" in load(tab, recorded("download-version-1"))
    before = json.loads(recorded("answers-version-1"))
    assert sources(tab) == {
        k.rpartition(":")[2]: json.loads(v)["source"] for k, v in before.items()
    }


def test_a_download_of_version_2_loads_whole_and_so_does_todays(tab):
    before = {k: v for k, v in json.loads(recorded("answers-version-2")).items() if "answer:" in k}
    open_with(tab, "book/exercises", before)
    todays = downloaded(tab).path().read_bytes()
    for number, data in enumerate([recorded("download-version-2"), todays]):
        tab.evaluate("localStorage.clear()")
        load(tab, data, f"{number}.ipynb")
        load(tab, data, f"{number} again.ipynb")
        assert stored(tab) == {key: json.loads(text) for key, text in before.items()}


def test_an_answer_that_was_edited_after_its_download_has_not_passed(tab):
    notebook = nbformat.reads(recorded("download-version-2"), 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("shape[1]", "shape[0]")
    open_with(tab, "book/exercises", {})
    load(tab, json.dumps(notebook))
    assert stored(tab)[KEY]["passed"] is None and "shape[0]" in stored(tab)[KEY]["setAside"][-1]


def test_a_dropped_file_runs_nothing_and_keeps_what_it_displaces(tab):
    open_with(tab, chapter_of("flat-index"), {KEY: '{"version": 1, "source": "mine"}'})
    bench, theirs = Workbench(tab, "flat-index"), f"{FLAT_INDEX.source}  # {MARKUP}"
    bench.editor.evaluate(DROP, notebook_of(theirs))
    expect(tab.locator("p.answers")).to_contain_text("What you had in 1 editor is kept")
    assert (bench.text, bench.shelf()) == (theirs, ["mine"])
    assert not tab.workers and not tab.locator("[onerror], .passed-mark").count()


def test_every_chapter_gives_its_answers_and_nothing_else(tab):
    open_with(tab, "book/exercises", {})
    tasks = list(map(exercises.get, exercises.names()))
    for page in CHAPTERS:
        notebook = nbformat.read(SITE / "_sources" / f"{page}.ipynb", 4)
        name = page.partition("/")[2]
        assert "holds no answer" in load(tab, nbformat.writes(notebook), f"{name} untouched")
        for cell in notebook.cells:
            for task in (task for task in tasks if cell.source.endswith(handout.check_line(task))):
                cell.source = cell.source.replace(task.stub, task.source)
        load(tab, nbformat.writes(notebook), f"{name} answered")
    assert sources(tab) == {task.name: task.source for task in tasks}


def test_the_notebooks_of_the_first_release_load(tab):
    open_with(tab, "book/exercises", {})
    release = ROOT / "tests" / "released" / "releases" / "23291d4"
    load(tab, (release / "04-argmax.ipynb").read_bytes())
    assert answers.check("flat-index", sources(tab)["flat-index"])[0].passed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_answer_from_jupyter_brings_what_it_needs_from_other_cells(tab, encoding):
    cells = [
        "import operator, os\nimport sys\nWIDTH = 1\nrow = 'not this'",
        "%%time\r\ndef mine(row, column, shape):\r\n    return times(row, shape[WIDTH]) + column",
        "def times(a, b):\n    return operator.mul(\n        a, b\n)\n\nprint('nor this')",
        "result = exercises.get('flat-index').check(mine)\nexercises.get('week-3').check(f)",
    ]
    open_with(tab, "book/exercises", {})
    assert "no such exercise: week-3" in load(tab, notebook_of(*cells).encode(encoding))
    source = sources(tab)["flat-index"]
    assert answers.check("flat-index", source)[0].passed
    assert "this" not in source and "sys" not in source


WRONG_FILES = {
    "empty": (lambda: "", "not a notebook"),
    "a script": (lambda: FLAT_INDEX.source, "not a notebook"),
    "cut short": (lambda: recorded("download-version-1")[:900], "cut short"),
    "other JSON": (lambda: '{"cells": [null]}', "not a notebook"),
    "no answers": (lambda: notebook_of("1 + 1"), "holds no answer"),
    "newer": (lambda: notebook_of(pooledu={"answers_version": 3}), "newer edition"),
    "long answer": (lambda: notebook_of(FLAT_INDEX.source + "#" * 50_000), "50,000 characters"),
}


def test_a_wrong_file_is_told_why_and_changes_nothing(tab, tmp_path):
    open_with(tab, "book/exercises", json.loads(recorded("answers-version-1")))
    before = stored(tab)
    for name, (make, why) in WRONG_FILES.items():
        told = load(tab, make(), f"<i>{name}")
        assert told.startswith(f"<i>{name} was not loaded.") and why in told
    (huge := tmp_path / "huge").write_bytes(bytes(31_000_000))  # as a buffer, it is slow to send
    tab.get_by_label("Load answers").set_input_files(huge)
    expect(tab.locator("p.answers span")).to_contain_text("huge was not loaded. It has 31 MB")
    assert stored(tab) == before
