"""What stands in for Numba and for greenlet, held to the real ones."""

import itertools
import json

import numba
import numpy as np
import pytest
from numba.core.registry import cpu_target

from book._page.browser.shims import generators, numba_modules
from book._tools import numba_table
from pooledu.gpu.emulator.rewriter import BINARY, UNARY

# NumPy's list, so that a type which the table forgot is missed.
DTYPES = sorted({np.dtype(letter) for letter in "?efdFD" + np.typecodes["AllInteger"]}, key=str)
PYTEST_ON_SHIMS = """
import json, sys, pytest
from book._page.browser import shims

shims.install(json.load(open(sys.argv[1])))
sys.exit(pytest.main(sys.argv[2:]))
"""


@pytest.fixture(scope="module")
def table():
    return json.loads(json.dumps(numba_table.make()))


@pytest.fixture
def disagreements(table):
    """The arguments on which a question gets another answer from the stand-in than from Numba."""
    shim = numba_modules.TypingContext(table["results"])

    def answer(question, context, typeof, values):
        try:
            return str(question(context, *map(typeof, values)))
        except numba.TypingError:
            return "None"

    def find(question, cases):
        return [
            values
            for values in cases
            if answer(question, shim, numba_modules.typeof, values)
            != answer(question, cpu_target.typing_context, numba.typeof, values)
        ]

    return find


def scalars(count, dtypes=DTYPES):
    return itertools.product([dtype.type(1) for dtype in dtypes], repeat=count)


@pytest.mark.parametrize("function", [*BINARY.values(), *UNARY.values()])
def test_each_operator_gives_numbas_type(disagreements, function):
    def result(context, *kinds):
        signature = context.resolve_function_type(function, kinds, {})
        return signature and signature.return_type

    assert disagreements(result, scalars(1 if function in UNARY.values() else 2)) == []


@pytest.mark.parametrize("count", [2, 3])
def test_the_arguments_of_max_are_unified_as_by_numba(disagreements, count):
    assert disagreements(lambda context, *kinds: context.unify_types(*kinds), scalars(count)) == []


def test_an_argument_converts_where_numbas_does(disagreements):
    plane = np.zeros((2, 4), np.float32)
    arrays = [plane, plane.T, plane[:, ::2], plane[0], plane.astype(np.int32)]
    cases = [*scalars(2), *itertools.product([*arrays, 1.0], repeat=2)]
    assert disagreements(lambda context, a, b: context.can_convert(a, b) is None, cases) == []


def test_a_value_has_numbas_type(disagreements):
    values = [True, 1, 2**40, 2**63, 0.5, 1j, None, np.zeros((2, 2), np.uint8), np.ones(4)[::2]]
    assert disagreements(lambda context, kind: kind, zip(values)) == []


def test_a_thread_that_is_interrupted_as_it_resumes_leaves_its_answer_to_no_other():
    def wait():
        return generators.getcurrent().parent.switch("at a barrier")

    def interrupted_the_second_time():
        if next(runs):
            raise KeyboardInterrupt
        wait()

    runs, thread = itertools.count(), generators.greenlet(interrupted_the_second_time)
    assert thread.switch() == "at a barrier"
    with pytest.raises(KeyboardInterrupt):
        thread.switch("go on")
    assert generators.greenlet(wait).switch() == "at a barrier"


@pytest.mark.exhaustive
def test_the_emulator_and_the_tracer_pass_their_own_tests_on_the_stand_ins(table, python, tmp_path):
    (path := tmp_path / "numba.json").write_text(json.dumps(table))
    result = python(
        *("-c", PYTEST_ON_SHIMS, path, "-q"),
        *(f"tests/gpu/test_{name}.py" for name in ("emulator", "hazards", "tracing")),
        *("-k", "not as_numba_compiles_them"),  # which asks the real compiler
    )
    assert result.returncode == 0, result.stdout
