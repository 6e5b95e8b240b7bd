"""The examples of numba-cuda's documentation, which it installs as tests, at their own sizes."""

import re
from pathlib import Path

from numba import cuda

EXAMPLES = Path(cuda.__file__).parent / "tests" / "doc_examples"
NOT_SERVED = {"cpointer", "ffi"}  # they ask for raw pointers and C++
SKIPS_AND_MAIN = re.compile(r"^ *@skip_.*$|^if __name__(?s:.*)", re.MULTILINE)
MAIN = """
import unittest
tests = unittest.defaultTestLoader.loadTestsFromName(__name__)
tests.addTests([unittest.FunctionTestCase(f) for n, f in [*globals().items()] if n[:5] == "test_"])
unittest.TextTestRunner().run(tests)
"""
# All in one process, since it takes seconds to start and to make its first compile.
EACH_IN_TURN = """
import runpy, sys, traceback
for path in sys.argv[1:]:
    print("EXAMPLE", file=sys.stderr)
    try:
        runpy.run_path(path, run_name="__main__")
    except NotImplementedError:
        traceback.print_exc()
"""


def test_each_example(python, tmp_path):
    paths = sorted(EXAMPLES.glob("test_*.py"))
    for path in paths:
        source = SKIPS_AND_MAIN.sub("", path.read_text("utf-8"))
        (tmp_path / path.name).write_text(source + MAIN, "utf-8")
    (script := tmp_path / "each_in_turn.py").write_text(EACH_IN_TURN)

    no_gpu = {"CUDA_VISIBLE_DEVICES": "", "POOLEDU_REQUIRE_GPU": "0"}
    copies = (tmp_path / path.name for path in paths)
    result = python("-m", "pooledu", "run", script, *copies, **no_gpu)
    _, *reports = result.stderr.split("EXAMPLE\n")
    assert len(reports) == len(paths) > len(NOT_SERVED), result.stderr
    for path, report in zip(paths, reports, strict=True):
        if path.stem.removeprefix("test_") in NOT_SERVED:
            assert "\nNotImplementedError: " in report, path.name
        else:
            assert re.search(r"Ran [1-9]\d* test.*\n\nOK\n", report), f"{path.name}: {report}"
