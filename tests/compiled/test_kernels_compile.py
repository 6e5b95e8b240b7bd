"""Every kernel that we ship or print is compiled as far as machine code.

The `compiled` fixture makes the checks. It needs the CUDA toolkit and no GPU: `make test-cuda`.
"""

import doctest
import inspect
import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numba import cuda

import pooledu
from pooledu import exercises
from pooledu.backends.ladder.plans import LaunchPlan
from pooledu.bugs import tf_nanprop
from pooledu.bugs.helpers import nan_scan
from pooledu.bugs.helpers.exhibit import outcome
from pooledu.chapters import ch12_pool2d, ch13_kernels
from pooledu.exercises import sources
from pooledu.gpu import detect, elementwise, emulator, fallback, launcher, tracer
from tests import rungs
from tests.compiled import toolkit
from tests.notebooks import exercise_cells
from tests.strategies import INTEGERS, OTHER_INTEGERS, extra_cases

PACKAGE = Path(pooledu.__file__).parent
NOTEBOOKS = sorted((PACKAGE.parent / "notebooks").glob("*.ipynb"))
DTYPES = [
    "float32",
    "float64",
    *INTEGERS,
    *extra_cases(*OTHER_INTEGERS),
]  # float16 is widened first
WINDOWS = [
    (3, 2, 1),
    (32, 1),
    *extra_cases((2, 2), (5, 4, 2), (5, 1, 2), (7, 2, 3), (13, 1, 6), (32, 32)),
]


def kernels_written_in(folder):
    return sum(path.read_text("utf-8").count("@cuda.jit\n") for path in folder.rglob("*.py"))


def distinct_sources(compiled):
    return len({kernel.py_func.__code__ for kernel, _ in compiled})


@pytest.fixture
def architectures(monkeypatch, dtype):
    """float32 for every architecture. The other types take too long, and get the oldest."""
    if dtype != "float32":
        monkeypatch.setattr(toolkit, "ARCHITECTURES", toolkit.ARCHITECTURES[:1])


def general_calls(x, grad_type, layout):
    options = {"kernel_size": (1, 2), "layout": layout, "backend": "cuda"}
    grad = pooledu.max_pool(x, **options).astype(grad_type)
    pooledu.avg_pool(x, **options)
    pooledu.max_pool_backward(grad, x, ties="split", **options)
    pooledu.avg_pool_backward(grad, x, **options)


# A host array is copied to the GPU in row-major order. A device array keeps its own order, which
# makes it another type to the compiler.
@pytest.mark.parametrize(
    "dtype, layout",
    sorted({*product(DTYPES, ["NCHW", *extra_cases("NHWC")]), ("float32", "NHWC")}),
)
def test_the_general_kernels(compiled, architectures, dtype, layout):
    for grad_type in ("float32", "float64"):
        general_calls(np.ones((2, 2, 4, 4), dtype), grad_type, layout)
    assert distinct_sources(compiled) == 7


def test_the_general_kernels_in_column_major_order(compiled):
    general_calls(np.ones((2, 2, 4, 4), np.float32, order="F"), "float32", "NCHW")
    assert distinct_sources(compiled) == 7


def test_every_rung(compiled):
    for check in [*rungs.SOUND.values(), rungs.RACY]:
        check(LaunchPlan.launch, rungs.WINDOWS[0])
    assert distinct_sources(compiled) == kernels_written_in(PACKAGE / "backends" / "ladder")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_the_rungs_that_the_backend_chooses(compiled, architectures, monkeypatch, dtype, window):
    monkeypatch.setattr(emulator.ThreadGrid, "run", lambda *args: None)  # only compile
    for layout in ("NCHW", "NHWC"):
        x, options = np.ones((1, 48, 48, 48), dtype), {"layout": layout, "backend": "cuda"}
        for planes in (x, x[:, :6, :6, :6].copy()):  # a long sum is done in float64
            pooledu.global_max_pool(planes, **options)
            pooledu.global_avg_pool(planes, **options)
        grad = pooledu.max_pool(x, *window, **options)
        pooledu.avg_pool(x, *window, **options)
        pooledu.max_pool_backward(grad, x, *window, **options)
        pooledu.avg_pool_backward(grad, x, *window, **options)
    assert sum(".ladder." in kernel.py_func.__module__ for kernel, _ in compiled) >= 10
    if window[0] <= 3:  # the rows of a larger window may have to go to local memory
        assert not any("__local_depot" in ptx for ptx in compiled.values())


@pytest.mark.parametrize("dtype", DTYPES)
def test_conversions_on_the_device(compiled, architectures, dtype):
    for target in ("float32", "float64"):
        elementwise.convert(np.ones((1,) * 5, dtype), np.ones((1,) * 5, target))
    assert len(compiled) == 2


def test_the_helpers(compiled):
    half, single = np.ones((1,) * 5, np.float16), np.ones((1,) * 5, np.float32)
    elementwise.convert(half, single)
    elementwise.convert(single, half)
    elementwise.find_nan(single)
    elementwise.find_nan(double := single.astype(np.float64))
    elementwise.convert(double, half)
    assert len(compiled) == 5


def test_max_compiles_to_the_instruction_that_drops_nan(compiled):
    detect.probe(emulator.run)
    [ptx] = compiled.values()
    assert "max.f32" in ptx


def code_of(path):
    cells = exercise_cells.written_by_hand(json.loads(path.read_text(encoding="utf-8"))["cells"])
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


# The gallery launches only when an exhibit is shown, which `test_every_exhibit` covers.
LAUNCHING = [path for path in NOTEBOOKS if re.search(r"cuda|\bgpu|scoreboard", code_of(path))]
MEANT_NOT_TO_COMPILE = {"with_a_list"}


@pytest.mark.parametrize("path", LAUNCHING, ids=lambda path: path.stem)
def test_the_notebooks(compiled, monkeypatch, path):
    def install_for_this_test_alone():
        for replacement in fallback.replacements():
            monkeypatch.setattr(*replacement, raising=False)

    monkeypatch.setattr(fallback, "install", install_for_this_test_alone)
    answers = {task.function_name: task.answer for task in map(exercises.get, exercises.names())}
    exec(code_of(path), namespace := dict(answers))  # chapter 24 goes on to use its answers
    own = [value for name, value in namespace.items() if value is not answers.get(name)]
    jitted = [value for value in own if hasattr(value, "forall")]
    defined = {value for value in jitted if not value.targetoptions.get("device")}
    never_compiled = defined - {kernel for kernel, _ in compiled}
    assert compiled and {kernel.__name__ for kernel in never_compiled} <= MEANT_NOT_TO_COMPILE


def test_the_exercises_solutions_and_planted_bugs(compiled):
    tasks = [task for task in map(exercises.get, exercises.names()) if task.cuda]
    for task in tasks:
        assert task.check(task.answer), task.name
    planted = [task for task in tasks if task.bug]
    for task in planted:
        assert not task.grader.grade(sources.defined(task.stub, task.name)).passed
    assert distinct_sources(compiled) == len(tasks) + len(planted)


def test_the_examples_in_docstrings(compiled):
    assert not any(doctest.testmod(module).failed for module in (launcher, tracer))
    assert len(compiled) == 3


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_exhibit(compiled, architectures, dtype):
    for bug in map(pooledu.bugs.get, pooledu.bugs.names()):
        call = {k: np.array(v, dtype) if k == "x" else v for k, v in bug.example.items()}
        if "backend" in inspect.signature(bug.before).parameters:
            call |= {"backend": "cuda"} | ({"fed": False} if "fed" in call else {})
        for side, backward in [(bug.before, bug.before_backward), (bug.after, bug.after_backward)]:
            result = outcome(side, **call)
            if backward:
                backward(result[0] if isinstance(result, tuple) else result, **call)
    nan_scan.forward(tf_nanprop.replaces_soundly, np.ones((2, 2)), 2, 2, "cuda")
    ch12_pool2d.in_cuda(np.ones((1, 2, 2, 1), dtype), 2, 2, True, np.ones((1, 1, 1, 1), dtype))

    own = [key for key in compiled if key[0].py_func.__module__.startswith("pooledu.bugs")]
    assert distinct_sources(own) == kernels_written_in(PACKAGE / "bugs")


def has_loop(ptx):
    """Whether any branch goes back to an earlier label."""
    return any(
        f"{jump[1]}:" in ptx[: jump.start()] for jump in re.finditer(r"bra\S*\s+(\S+);", ptx)
    )


def test_what_chapter_13_says_a_baked_window_saves(compiled):
    x = np.ones((3, 3), np.float32)
    for is_input in (False, True):
        pooledu.gpu.launch(ch13_kernels.build_kernel((3, 3), is_input))[1, 1](
            x, (3, 3), x[:1, :1] * 0
        )
    baked, passed = compiled.values()
    assert (has_loop(baked), baked.count("ld.global")) == (False, 9)
    assert has_loop(passed)


@cuda.jit
def sized_by_an_argument(size, out):
    tile = cuda.shared.array(size, np.float32)
    out[0] = tile[0]


def test_what_chapter_9_says_of_a_shared_arrays_size():
    with pytest.raises(Exception, match="No implementation of function") as raised:
        toolkit.compile_for(sized_by_an_argument, toolkit.types_of((8, np.zeros(1))), 80)
    assert raised.typename == "TypingError"
