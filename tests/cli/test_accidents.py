"""One accident costs one answer, and the order of the cells costs none."""

import sys

import pytest

from pooledu import exercises
from tests.cli.classes import AS_IN_A_TUTORIAL, CHECK, COUNT, RIGHT, WRONG, graded, notebook

STUB = exercises.get("flat-index").stub + "\n"
CHECKED = CHECK.format("flat_index")
WITH_HELPER = RIGHT.replace("shape[1]", "width(shape)")
HELPER, WRONG_HELPER = (f"def width(shape): return shape[{axis}]" for axis in (1, 0))
ENDLESS = "def flat_index(row, column, shape):\n    while True: pass\n"
STUBBORN = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
NEEDS_A_CALL = "one = []\none.append(1)\n" + COUNT.replace("stride + 1", "stride + one[0]")
IMPORTS = "import numpy as np\nfrom numba import cuda\nfrom pooledu import exercises"
KERNEL = exercises.get("guard-the-kernel").source
CHECKED_KERNEL = f"{KERNEL}\nexercises.get('guard-the-kernel').check(max_of_threes)"
AFRESH = f"%reset -f\n{IMPORTS}"  # as in the page's download

FLAT, WINDOWS, GUARD = "flat-index", "count-the-windows", "guard-the-kernel"
# Each notebook's cells, then what passes, what fails, and words from its notes.
ORDERS = {
    "helper below": ([WITH_HELPER + CHECKED, HELPER], [FLAT], [], ""),
    "helper spoilt below": ([HELPER, WITH_HELPER + CHECKED, WRONG_HELPER], [FLAT], [], ""),
    "helper fixed below": ([WRONG_HELPER, WITH_HELPER + CHECKED, HELPER], [FLAT], [], ""),
    "imports last": ([CHECKED_KERNEL, IMPORTS], [GUARD], [], ""),
    "stub below": ([RIGHT, STUB + CHECKED], [FLAT], [], ""),
    "stub below a wrong answer": ([WRONG, STUB + CHECKED], [], [FLAT], ""),
    "built-in hidden below": ([RIGHT.replace("row *", "int(row) *"), "int = 3"], [FLAT], [], ""),
    "helper lost to a reset": ([AFRESH, WITH_HELPER, AFRESH, HELPER, COUNT], [WINDOWS], [FLAT], ""),
    "feedback used": ([RIGHT, CHECKED.replace("\ne", "\nassert e")], [FLAT], [], ""),
    "as in a tutorial": ([IMPORTS, *AS_IN_A_TUTORIAL.values()], [*AS_IN_A_TUTORIAL], [], ""),
    "signature, and imports last": (
        ["from numba import cuda", AS_IN_A_TUTORIAL["tile-a-plane"], IMPORTS],
        ["tile-a-plane"],
        [],
        "",
    ),
    "made in other ways": (
        [
            f"%%writefile mine.py\n{COUNT}",
            "from mine import output_size\nimport functools, numba",
            "@numba.njit(cache=True)\ndef f(shape): return shape[1]",
            "flat_index = functools.partial(lambda r, c, s, f: r * f(s) + c, f=f)\nexit()",
        ],
        [FLAT, WINDOWS],
        [],
        "",
    ),
    "never imported": ([KERNEL], [], [GUARD], "name 'cuda' is not defined"),
}
ACCIDENTS = {
    "scratch cell": ([RIGHT, STUBBORN, COUNT], [FLAT, WINDOWS], [], "after 5 s, in cell 3, line 1"),
    "inside C": ([f"%%time\n{RIGHT}9 ** 9 ** 9 ** 9\n{COUNT}"], [FLAT, WINDOWS], [], "line 4"),
    "answer": (
        [AFRESH, ENDLESS + CHECKED, AFRESH, CHECKED_KERNEL],
        [GUARD],
        [FLAT],
        "Stopped after 5 s, in the answer to flat-index",
    ),
    "many tests of it": (
        [ENDLESS, "print(flat_index(0, 0, (1, 1)))\n" * 40, NEEDS_A_CALL],
        [WINDOWS],
        [FLAT],
        "cell 3, line 3: Skipped",
    ),
    "crash in an answer": (
        [COUNT.replace("    span =", "    import os; os._exit(3)\n    span ="), RIGHT],
        [FLAT],
        [WINDOWS],
        "Ended with code 3, in the answer to count-the-windows",
    ),
}
if sys.platform == "linux":  # Windows has no fork, and the sandbox of macOS forbids it
    ACCIDENTS["fork"] = (["import os\nos.fork()", RIGHT], [FLAT], [], "")


def assert_marked(folder, notebooks, *options):
    """All in one run of `grade`, which takes seconds to start."""
    files = {f"{name}.ipynb": notebook(*cells) for name, (cells, *_) in notebooks.items()}
    rows = graded(folder, files, *options)
    for file, (_, passed, failed, words) in zip(files, notebooks.values(), strict=True):
        row, notes = rows[file], rows[file]["notes"]
        marks = {name: row[name] for name in exercises.names() if row[name] != "not attempted"}
        expected = dict.fromkeys(passed, "passed") | dict.fromkeys(failed, "failed")
        assert marks == expected, f"{file}: {notes}"
        assert words in notes if words else notes == "", f"{file}: {notes}"


@pytest.mark.parametrize(
    "names",
    [
        pytest.param(list(ORDERS)[:3], id="helpers"),
        pytest.param(list(ORDERS)[3:], id="others", marks=pytest.mark.exhaustive),
    ],
)
def test_the_order_of_cells(tmp_path, names):
    assert_marked(tmp_path, {name: ORDERS[name] for name in names})


@pytest.mark.exhaustive
def test_accidents(tmp_path):
    assert_marked(tmp_path, ACCIDENTS, "--timeout", "5")


@pytest.mark.exhaustive
def test_a_file_that_only_dawdles_is_given_up_and_keeps_its_marks(tmp_path):
    dawdling = f"{RIGHT}import time\n" + "time.sleep(0.3)\n" * 1000 + COUNT
    [row] = graded(tmp_path, {"a.py": dawdling}, "--timeout", "1").values()
    assert (row["status"], row[FLAT], row[WINDOWS]) == ("timed out", "passed", "not reached")
    assert "Gave up after 20 s" in row["notes"]
