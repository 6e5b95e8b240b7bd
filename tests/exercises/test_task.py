import numpy as np
import pytest
from numba import cuda

import pooledu
from pooledu import exercises
from pooledu.exercises import sources


def maxima(x, kernel_size, stride):
    return np.lib.stride_tricks.sliding_window_view(x, kernel_size)[::stride].max(1)


def ink(page):
    return exercises.get("save-the-ink").answer(page)


def real(batch, lengths):
    return np.arange(batch.shape[1]) < lengths[:, None]


def test_hints_come_one_more_at_a_time():
    task = exercises.get("average-a-plane")
    assert [task.hint().count("Hint") for _ in range(4)] == [1, 2, 3, 3]
    assert task.hint(2).startswith("Hint 2 of 3: An axis")
    with pytest.raises(ValueError, match="only 3 hints"):
        task.hint(4)


def test_a_task_shows_its_stub_and_not_its_solution():
    task = exercises.get("flat-index")
    assert "def flat_index(row, column, shape):\n    pass" in task._repr_markdown_()
    assert "shape[1]" not in repr(task)


def test_an_unknown_name():
    with pytest.raises(ValueError, match="Did you mean 'pool-a-row'"):
        exercises.get("pool_row")
    with pytest.raises(TypeError, match="name=3"):
        exercises.get(3)


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("flat-index", 7, "Pass the function itself"),
        ("flat-index", lambda row: 0, "It should take (row, column, shape)"),
        ("flat-index", lambda row, column, shape: 1 // row, "ZeroDivisionError"),
        ("flat-index", lambda row, column, shape: print(row), "It returned None"),
        ("guard-the-kernel", lambda x, out: x, "should be decorated with @cuda.jit"),
        ("average-without-nan", lambda x, k: pooledu.avg_pool(x, k, nan_policy="omit"), "without"),
        ("pool-a-row", lambda x, k, s: pooledu.max_pool(x, k, s), "without max_pool"),
        ("pool-a-row", lambda x, k, s: maxima(x, k, s).astype("f4"), "should be float64"),
        (
            "one-window-fits-all",
            lambda b, n: (b + np.where(real(b, n), 0, -np.inf)).max(1),
            "wrong",
        ),
        ("one-window-fits-all", lambda b, n: np.where(real(b, n), b, -1e9).max(1), "wrong"),
        (
            "blind-comparison",
            lambda a, b: a.shape == b.shape and np.allclose(a, b, 1e-5, 1e-3, True),
            "True",
        ),
        ("cast-a-tie", [1 + 1e-12, 1], "1.000000000001"),
        ("pool-a-row", lambda x, k, s: maxima(x, k, s).astype("f4"), "is 0.89999998, and should"),
        ("beat-the-ramp", "abc", "Give a 1-D list"),
        ("beat-the-ramp", [], "cannot be pooled"),
        ("worse-than-off", [], "cannot be pooled"),
        ("save-the-ink", lambda page: tuple(map(np.float64, ink(page))), "The dtype is float64"),
        ("pool-a-row", max, "is wrong on"),
        ("pad-a-maximum", lambda a, k, s, p: pooledu.max_pool(np.pad(a, p), k, s), "with zeros"),
    ],
)
def test_a_fault_is_reported_and_not_raised(name, answer, words):
    feedback = exercises.get(name).check(answer)
    assert (feedback.status, bool(feedback)) == ("failed", False)
    assert words in repr(feedback)


def test_other_right_answers_pass():
    assert exercises.get("beat-the-ramp").check([0, 1, 1, 0])
    assert exercises.get("pool-a-row").check(lambda row, k, s, spare=0: maxima(row, k, s))

    @cuda.jit
    def with_shuffles(row, result):
        halves = cuda.shared.array(2, np.float32)
        t = cuda.threadIdx.x
        best = row[t] if t < len(row) else -np.inf
        for step in range(5):
            best = max(best, cuda.shfl_xor_sync(0xFFFFFFFF, best, 1 << step))
        if cuda.laneid == 0:
            halves[t // 32] = best
        cuda.syncthreads()
        if t == 0:
            result[0] = max(halves[0], halves[1])

    assert exercises.get("fold-a-block").check(with_shuffles)

    @cuda.jit
    def in_place(x, out):
        for o in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[o] = x[2 * o] / 2
            out[o] += x[2 * o + 1] / 2

    assert exercises.get("any-grid").check(in_place)


def test_a_right_answer_with_a_race_fails_and_is_drawn():
    @cuda.jit
    def mine(terms, winners, my_gradient):
        if cuda.grid(1) < terms.size:
            my_gradient[winners[cuda.grid(1)]] += terms[cuda.grid(1)]

    feedback = exercises.get("lose-no-update").check(mine)
    assert "The output is right, but only by luck" in repr(feedback)
    assert {hazard.kind for hazard in feedback.trace.hazards} == {"race"}
    assert "<div class='pooledu-title'>my_gradient (global, 8)" in feedback._repr_html_()


def test_a_budget_is_stated_with_what_was_spent():
    task = exercises.get("tile-with-a-halo")
    feedback = task.check(task.mutated(task.mutants[2]))
    assert "it takes 80 global reads, on a budget of 24" in repr(feedback)


def test_moving_a_line_out_of_a_block_is_an_attempt():
    inside, outside = (
        sources.defined(f"def f(x):\n    if x:\n        g()\n{indent}h()\n    g()", "f")
        for indent in (" " * 8, " " * 4)
    )
    assert sources.steps(inside) != sources.steps(outside)
