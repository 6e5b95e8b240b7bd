"""With no compiler, only kernels that surely compile are confirmed. The real one holds that."""

import ast
import copy
import itertools
import linecache
import math
import random

import numba
import numpy as np
import pytest
from numba import cuda

from pooledu import exercises
from pooledu._support import toolkit
from pooledu.gpu import compiler
from pooledu.gpu.compiler import front_end
from pooledu.gpu.compiler.subset import Reading

needs_the_compiler = pytest.mark.skipif(
    not toolkit.has_numba_cuda(), reason="`make test` and `make test-cuda` have it"
)

ARGUMENTS = {
    "x": numba.float32[::1], "m": numba.float32[:, ::1], "n": numba.int32[::1],
    "f": numba.float32, "d": numba.float64, "i": numba.int64, "j": numba.int32,
    "u": numba.uint64, "b": numba.boolean, "c": numba.uint8,
}  # fmt: skip
HELPERS = """
import math
import numpy as np
from numba import cuda, float32
TILE, SHAPE, DEBUG, WEIGHTS, NAMES = 4, (2, 2), False, np.ones(3), ["a"]

@cuda.jit(device=True)
def larger(a, b=0):
    if a > b:
        return a
    return b

@cuda.jit(device=True)
def sometimes(a):
    if a > 0:
        return a

def undecorated(a):
    return a
"""
ORDINARY = """
    x[i] = max(x[2 * i], x[2 * i + 1], f)
    best = -math.inf; for k in range(3):; >best = max(best, x[i + k]); x[0] = best
    best = float("-inf"); where = -1; for k in range(i, i + 2):; >if x[k] > best:; >>best, where = x[k], k; n[0] = where
    best = np.finfo(np.float32).min; x[0] = best if best > -np.inf else np.nan
    total = 0; for v in x[i : i + 2]:; >total += v; x[0] = total / len(x)
    x[0] = x[i : i + 2].sum() + x[0:2].mean() + max(x[0:2]) + sum(x[1:]) + np.argmax(x)
    row, column = cuda.grid(2); if row < m.shape[0] and column < m.shape[1]:; >m[row, column] = m[row][column]
    h, w = m.shape; row, column = divmod(cuda.grid(1), w); if not 0 <= row < h:; >return; m[row, column] = 0
    tile = cuda.shared.array(shape=(TILE, 2 + 3), dtype=float32); tile[j, 0] = f; cuda.syncthreads()
    size = 8; mine = cuda.local.array(size, x.dtype); mine[:] = 0; x[0] = mine[-1]
    step = cuda.blockDim.x // 2; while step > 0:; >f += cuda.shfl_down_sync(0xFFFFFFFF, f, step); >step >>= 1
    for step in (16, 8, 4):; >f = larger(f, cuda.shfl_xor_sync(-1, f, step)); x[0] = larger(f)
    for k in range(cuda.grid(1), x.size, cuda.gridsize(1)):; >if x[k] != x[k] or math.isnan(f):; >>continue; >cuda.atomic.add(x, k // 2, x[k])
    cuda.atomic.max(m, (i, j), f); while cuda.atomic.cas(n, 0, 0, 1) != 0:; >pass; cuda.threadfence()
    for k, v in enumerate(x):; >if v > 0:; >>break; else:; >k = -1; n[0] = k
    "A docstring."; assert i >= 0, "negative"; print("thread", i, f, b)
    x[0] = np.float32(1) / math.sqrt(abs(f) + 1e-5) * math.exp(-d) ** 2 + int(f) % 3 + WEIGHTS[0]
    mine = cuda.local.array(2**4 // 2, float32); mine[0] = max(-(2**63), i % (2**63 - 1)) + 1 / 0
    while True:; >i += 1; >if i > 9:; >>break; if DEBUG:; >print(i)
"""  # noqa: E501
# The compiler refuses each of these.
REFUSED = """
    x[0] = x[0:2].max()
    print(f"{i}")
    best = None; for v in x:; >if best is None or v > best:; >>best = v; x[0] = best
    x[0] = sorted((f, f))[0]
    x[0] = max(x[k] for k in range(2))
    print(x)
    best = -(10**20); x[0] = max(best, x[0])
    unused = 1 << 64
    v = (x, 1); if b:; >v = (1, x); n[0] = len(v)
    undecorated
    v = m[0]; mine = cuda.local.array(v.ndim, float32)
    v = m[0]; n[0] = cuda.grid(v.ndim)
    v = enumerate(x); if b:; >v = zip(range(3), x); for k, w in v:; >x[k] = w
"""

ATOMS = [*ARGUMENTS, "x[i]", "n[j]", "m[0]", "x[1:]", "m.shape", "1", "0", "-1", "2.5", "True"]
ATOMS += ["TILE", "SHAPE", "DEBUG", "WEIGHTS", "NAMES", "None", "'a'", "cuda.threadIdx.x", "v", "v"]
NUMBERS = [*"fdijubc", "1", "2.5", "v"]
FORMS = """
    ({} + {}) | ({} / {}) | ({} // {}) | ({} % {}) | ({} ** {}) | ({} & {}) | ({} << {}) | (-{})
    | (~{}) | (not {}) | ({} < {}) | ({} == {}) | ({} and {}) | ({} if {} else {}) | ({}, {})
    | x[{}] | m[{}, {}] | m[{}] | x[{}:{}] | m.shape[{}] | SHAPE[{}] | ({})[{}] | max({}, {})
    | min({}) | abs({}) | int({}) | float({}) | bool({}) | round({}) | len({}) | sum({})
    | pow({}, {}) | divmod({}, {}) | math.floor({}) | math.isnan({}) | math.pow({}, {})
    | math.hypot({}, {}) | np.float32({}) | np.int32({}) | float32({}) | np.maximum({}, {})
    | np.isnan({}) | ({}).sum() | ({}).mean() | ({}).argmax() | ({}).size | larger({}, {})
    | sometimes({}) | cuda.grid({}) | cuda.popc({}) | cuda.fma({}, {}, {}) | cuda.syncwarp({})
    | cuda.shfl_down_sync({}, {}, {}) | cuda.ballot_sync({}, {}) | cuda.any_sync({}, {})
    | cuda.syncthreads_or({}) | cuda.atomic.add({}, {}, {}) | cuda.atomic.max(n, {}, {})
    | cuda.atomic.exch({}, 0, {}) | cuda.atomic.add(m, ({}, {}), {}) | cuda.nanosleep({})
    | cuda.shared.array({}, float32) | cuda.local.array({}, np.int32) | print({})
"""
STATEMENTS = """
    v = {0} | v = {0}; x[0] = v | v = {0}; x[v] = 0 | x[{0}] = {1} | m[{0}] += {1} | v, w = {0}
    | if {0}:; >v = {1}; n[0] = v | while {0}:; >v += {1}; x[0] = v | assert {0} | return {0}
    | for v in range({0}):; >x[v] = {1} | for v in range({0}, {1}):; >x[v] = 0
    | for v in {0}:; >x[0] = v | for k in range(3):; >w = v; >v = {0}; x[w] = 0
    | if {0}:; >w = {1}; x[0] = w
"""
_files = itertools.count()


def defined(source):
    file = f"<kernel {next(_files)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    exec(compile(source, file, "exec"), namespace := {"__name__": "answer"})
    return list(namespace.values())[-1]


def kernel_of(body):
    """Its lines are parted by semicolons, and > indents one."""
    lines = [line.strip() for line in body.split(";")]
    lines = ["    " * (1 + len(each) - len(each.lstrip(">"))) + each.lstrip(">") for each in lines]
    return defined(
        "\n".join([HELPERS, "@cuda.jit", f"def kernel({', '.join(ARGUMENTS)}):", *lines])
    )


def held_to_the_compiler(kernel, types, text):
    """Whether it is confirmed. It fails if the compiler disagrees with a verdict or a type."""
    reading = Reading(kernel, types)
    is_refused = any(each.advice and each.is_sure for each in reading.diagnostics)
    if reading.diagnostics and not is_refused:
        return False
    outcome = front_end.attempt(kernel, types)
    assert isinstance(outcome, Exception) == is_refused, (text, reading.diagnostics[:1], outcome)
    if not is_refused:
        floats = [
            {r for r in reads if r[-1].startswith("float")} for reads in (reading.reads, outcome)
        ]
        places = {read[:3] for read in outcome}
        assert {read for read in floats[0] if read[:3] in places} <= floats[1], text
    return not is_refused


def drawn(rng):
    def expression(depth):
        if not depth:
            return rng.choice(NUMBERS if rng.random() < 0.75 else ATOMS)
        form = rng.choice(FORMS.split(" | ")).strip()
        return form.format(*(expression(rng.randrange(depth)) for _ in range(form.count("{}"))))

    statement = rng.choice(STATEMENTS.split(" | ")).strip()
    return f"v = {rng.choice(NUMBERS[:-1])}; " + statement.format(
        *(expression(rng.choice([0, 1, 1, 2])) for _ in range(2))
    )


def mutated(source, rng):
    """With one expression swapped for another of its own, or one operator or statement changed."""
    tree = ast.parse(source)
    nodes = [node for statement in tree.body[-1].body for node in ast.walk(statement)]
    read = [n for n in nodes if isinstance(n, ast.expr) and "Store" not in ast.dump(n)]
    victim = rng.choice(read + [n for n in nodes if isinstance(n, ast.Assign | ast.BinOp)])

    class Mutate(ast.NodeTransformer):
        def visit(self, node):
            if node is not victim:
                return self.generic_visit(node)
            if isinstance(node, ast.Assign):
                return ast.Pass()
            if isinstance(node, ast.BinOp) and rng.random() < 0.5:
                return ast.BinOp(node.left, rng.choice([ast.Div, ast.BitXor])(), node.right)
            return copy.deepcopy(rng.choice([n for n in read if not isinstance(n, ast.Slice)]))

    return ast.unparse(Mutate().visit(tree))


def solutions():
    for task in map(exercises.get, exercises.names()):
        if task.cuda:
            example = task.grader.examples(task.answer)[0]
            yield task, tuple(map(numba.typeof, example.arguments.values()))


@pytest.fixture
def no_compiler(monkeypatch):
    monkeypatch.setattr(front_end, "why_not", lambda: "numba-cuda is not installed")


@pytest.mark.parametrize("body", ORDINARY.strip().splitlines())
def test_an_ordinary_kernel_is_confirmed(body):
    kernel, types = kernel_of(body), tuple(ARGUMENTS.values())
    assert Reading(kernel, types).diagnostics == []
    assert not toolkit.has_numba_cuda() or held_to_the_compiler(kernel, types, body)


@pytest.mark.parametrize("dtype", [numba.float64, numba.int64])
def test_a_dtype_that_equals_one_of_pythons_types_is_not_taken_for_it(dtype):
    types = {**ARGUMENTS, "x": dtype[::1]}.values()
    assert Reading(kernel_of("tile = cuda.shared.array(4, x.dtype)"), (*types,)).diagnostics == []


def test_every_solution_is_confirmed():
    assert [d for task, types in solutions() for d in Reading(task.answer, types).diagnostics] == []


@pytest.mark.parametrize("body", REFUSED.strip().splitlines())
def test_a_fault_is_found_in_a_branch_that_is_not_taken(body):
    hidden = "if i < 0:; " + "; ".join(f">{line.strip()}" for line in body.split(";"))
    assert Reading(kernel_of(hidden), tuple(ARGUMENTS.values())).diagnostics


@needs_the_compiler
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_the_compiler_agrees_on_random_kernels(seed):
    rng, types = random.Random(seed), tuple(ARGUMENTS.values())
    bodies = [drawn(rng) for _ in range(150)]
    confirmed = [body for body in bodies if held_to_the_compiler(kernel_of(body), types, body)]
    assert len(confirmed) > 30


@pytest.mark.exhaustive
@needs_the_compiler
def test_the_compiler_agrees_on_mutants_of_the_solutions():
    rng = random.Random(0)
    mutants = [(mutated(task.solution(), rng), types) for task, types in [*solutions()] * 5]
    assert sum(held_to_the_compiler(defined(text), types, text) for text, types in mutants) > 20


def test_a_kernel_that_cannot_be_confirmed_gets_no_pass_and_its_line_is_named(no_compiler):
    @cuda.jit
    def max_of_threes(x, out):
        o = cuda.grid(1)
        if o < out.size:
            out[o] = max(x[2 * o + k] for k in range(3))

    feedback = exercises.get("guard-the-kernel").check(max_of_threes)
    assert not feedback.passed
    assert "cannot be confirmed here" in repr(feedback) and "for k in range(3))" in repr(feedback)


def test_a_kernel_with_no_source_is_not_confirmed(no_compiler):
    exec("def kernel(x): x[0] = math.pi", namespace := {"math": math})
    assert (
        "cannot be confirmed" in compiler.check(cuda.jit(namespace["kernel"]), (np.ones(1),)).doubt
    )
