"""What each backend promises beyond its answers: memory, threads, caching and grid size."""

import gc
import re
import runpy
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pooledu
from pooledu import backends
from pooledu.backends.numba import NumbaBackend, max_rows
from pooledu.backends.simd import buffers

pytestmark = pytest.mark.usefixtures("kernels")

RNG = np.random.default_rng(0)

OPERATORS = {
    "max": lambda x, *a, **k: pooledu.max_pool(x, *a, **k),
    "argmax": lambda x, *a, **k: pooledu.max_pool_with_argmax(x, *a, **k)[1],
    "avg": lambda x, *a, **k: pooledu.avg_pool(x, *a, **k),
    "first": lambda x, *a, **k: pooledu.max_pool_backward(x, x, *a, **k),
    "split": lambda x, *a, **k: pooledu.max_pool_backward(x, x, *a, **k, ties="split"),
    "avg backward": lambda x, *a, **k: pooledu.avg_pool_backward(x, x, *a, **k),
}
each_operator = pytest.mark.parametrize("operator", OPERATORS.values(), ids=OPERATORS)


@each_operator
@pytest.mark.parametrize("nan_policy", ["propagate", "omit"])
def test_numpy_memory_does_not_grow_with_the_window(operator, nan_policy):
    x = RNG.normal(size=(2, 2, 150, 150)).astype(np.float32)
    tracemalloc.start()
    try:
        out = operator(x, 31, 1, "same", nan_policy=nan_policy, backend="numpy")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 5 * (x.nbytes + out.nbytes)


def python_lines_run(function):
    lines = []

    def tracer(frame, event, arg):
        lines.append(event)
        return tracer

    previous = sys.gettrace()
    function()  # imports and caches
    gc.disable()  # a collection runs other people's Python, such as Hypothesis's callback
    sys.settrace(tracer)
    try:
        function()
    finally:
        sys.settrace(previous)
        gc.enable()
    return len(lines)


@each_operator
def test_numpy_runs_no_python_for_each_output(operator):
    def lines(shape):
        return python_lines_run(lambda: operator(np.ones(shape), 3, 1, 1, backend="numpy"))

    assert lines((2, 3, 50, 60)) == lines((1, 1, 5, 6))


@pytest.mark.parametrize(
    "operator",
    [
        lambda x: pooledu.global_max_pool(x),
        lambda x: pooledu.adaptive_avg_pool(x, 2),
        lambda x: pooledu.max_pool_with_argmax(x, x.size - 2, 1),
        lambda x: pooledu.max_pool_backward([1, 1], x, x.size // 2, ties="split"),
        lambda x: pooledu.avg_pool_backward([1, 1], x, x.size // 2),
        lambda x: pooledu.lp_pool(x, 2, x.size // 2),
        lambda x: pooledu.adaptive_max_pool(x, x.size * 7 // 10),
        lambda x: pooledu.adaptive_avg_pool_backward(x, x[:7], x.size),
        lambda x: pooledu.fractional_max_pool(x, 2, x.size * 7 // 10),
    ],
)
def test_numpy_loops_over_windows_or_taps_whichever_are_fewer(operator):
    def lines(size):
        return python_lines_run(lambda: operator(np.ones(size)))

    assert lines(100_000) == lines(100)


def test_a_vast_window_over_a_small_input_costs_nothing(backend):
    assert pooledu.max_pool([1, 7, 2], 10**12, 1, "same", backend=backend).tolist() == [7, 7, 7]


@each_operator
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_numba_is_right_when_threads_share_the_work(operator, layout, monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 4)
    x = RNG.integers(-9, 9, (3, 47, 45, 43)).astype(np.float32)
    x[x == 0] = np.nan
    expected = operator(x, 3, 1, 1, nan_policy="omit", layout=layout, backend="numpy")
    got = operator(x, 3, 1, 1, nan_policy="omit", layout=layout, backend="numba")
    assert_allclose(got, expected, atol=1e-5)


def test_numba_can_be_called_from_several_threads():
    inputs = RNG.standard_normal((8, 400, 400), np.float32)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: pooledu.max_pool(x, 3, backend="numba"), inputs))
    assert_array_equal(results, pooledu.max_pool(inputs, 3, layout="NHW", backend="numpy"))


@pytest.mark.exhaustive
def test_numba_compiles_vector_code_once_and_then_reads_its_cache(python, tmp_path):
    script = """
import re, numpy as np, pooledu
from pooledu.backends.numba import avg_rows, max_rows
from pooledu.backends.simd.separable import pool
x = np.ones((8, 8, 8), np.float32)
for function in pooledu.max_pool, pooledu.avg_pool:
    function(x, 2, layout="DHW", nan_policy="omit", backend="numba")  # which SIMD cannot take
for size in 4, 6, 7:
    pooledu.max_pool(x[0], size, 1, backend="numba")
for kernel, instruction in [(max_rows, "fcmp"), (avg_rows, "fadd"), (pool, "fcmp")]:
    if kernel.stats.cache_hits:
        print("cached")
        continue
    llvm = kernel.inspect_llvm(*kernel.signatures)
    if re.search(instruction + r"[a-z ]* <\\d+ x float>", llvm):
        print("vectorised")
"""
    runs = [python("-c", script, NUMBA_CACHE_DIR=str(tmp_path)).stdout.split() for _ in range(2)]
    assert runs == [["vectorised"] * 3, ["cached"] * 3]


def test_a_repeated_call_compiles_nothing_more_even_in_another_process(python):
    pooledu.max_pool(np.ones(64, np.float32), 3, backend="numba")
    script = """
import numpy as np, pooledu
from pooledu.backends.simd.separable import pool
x = np.ones(64, np.float32)
for _ in range(3):
    pooledu.max_pool(x, 3, backend="numba")
print(len(pool.signatures), len(pool.stats.cache_misses), x.flags.writeable)
"""
    assert python("-c", script).stdout == "1 0 True\n"


def test_numba_compiles_once_more_for_all_other_strides():
    x = RNG.integers(9, size=(4, 4, 4, 4, 4)).astype(np.int16)
    for view in (x, x.T, x[::2], x[..., ::-1], x[0, 0].T[None, None]):
        for layout in ("NCDHW", "NDHWC")[: len(view) // 2 + 1]:
            got = pooledu.max_pool(view, 2, layout=layout, backend="numba")
            assert_array_equal(got, pooledu.max_pool(view, 2, layout=layout, backend="numpy"))
    given = [pointer.dtype[2:] for _, pointer in max_rows.signatures]
    mine = [types for types in given if str(types[0].dtype) == "int16"]
    assert {(types[0].layout, types[-1].layout) for types in mine} == {("C", "C"), ("A", "A")}


@pytest.mark.exhaustive
def test_cuda_takes_more_planes_than_a_grid_has_rows():
    x = RNG.normal(size=(257, 256, 2))
    got = pooledu.max_pool(x, 2, layout="NCW", backend="cuda")
    assert_array_equal(got, x.max(axis=2, keepdims=True))


def test_auto_chooses_by_size():
    assert backends.choose("auto", np.zeros(100)).__name__ == "pooledu.backends.numpy"
    assert isinstance(backends.choose("auto", np.zeros(backends.WORTH_COMPILING)), NumbaBackend)


@pytest.mark.parametrize(
    "operator",
    [
        *(lambda x, op=op, **k: op(x, 1, **k) for op in OPERATORS.values()),
        lambda x, **k: pooledu.global_max_pool(x, **k),
        lambda x, **k: pooledu.adaptive_avg_pool(x, 1, **k),
    ],
)
@pytest.mark.parametrize("name", ["loops", "numpy", "cuda"])
def test_only_numba_recycles_memory(operator, name, monkeypatch):
    monkeypatch.setattr(buffers, "WORTH_KEEPING", range(1, 2**27))
    x = np.ones((2, 2, 2, 2), np.float32)
    assert operator(x, backend=name).flags.owndata
    assert not operator(x, backend="numba").flags.owndata


EDIT_AND_CALL = """
import importlib, pathlib, sys, numpy as np, pooledu
from pooledu.backends.simd import vectors, whole_planes
if len(sys.argv) > 1:  # as %autoreload does
    file = pathlib.Path(vectors.__file__)
    sound = file.read_text()
    file.write_text(sound.replace("return total + value", "return total + value + value"))
    importlib.reload(vectors), importlib.reload(whole_planes)
    if sys.argv[1] == "restore first":
        file.write_text(sound)
print(pooledu.global_avg_pool(np.ones(64), backend="numba") == 1)
if len(sys.argv) > 1:
    file.write_text(sound)
"""


@pytest.fixture
def in_a_copy(tmp_path):
    """Run Python beside a copy of the package, which it may edit."""
    package = Path(pooledu.__file__).parent
    shutil.copytree(package, tmp_path / "pooledu", ignore=shutil.ignore_patterns("__pycache__"))

    def run(*args):
        command = [sys.executable, "-B", "-c", *args]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    return run


@pytest.mark.exhaustive
def test_an_edited_helper_never_reaches_the_disk_cache(in_a_copy):
    assert in_a_copy(EDIT_AND_CALL, "restore later") == "False"
    assert in_a_copy(EDIT_AND_CALL, "restore first") == "False"
    assert in_a_copy(EDIT_AND_CALL) == "True"


def test_the_caches_version_follows_the_files_that_are_compiled_and_no_others(tmp_path):
    folder = tmp_path / "backends"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(backends.__file__).parent, folder, ignore=ignore)

    def version():
        return runpy.run_path(str(folder / "simd" / "jit.py"))["_VERSION"]

    for path in folder.rglob("*.py"):
        before, source = version(), path.read_text("utf-8")
        path.write_text(source + "# edited\n", "utf-8")
        is_compiled = path.name == "jit.py" or re.search("^@(kernel|helper)$", source, re.M)
        assert (version() != before) == bool(is_compiled), path
