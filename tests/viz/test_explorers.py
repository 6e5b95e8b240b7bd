"""What Python sends to an explorer's script. tests/site has the script itself, in a browser."""

import json
import re

import numpy as np
import pytest
from nbclient import NotebookClient
from nbformat import v4
from numba import cuda

import pooledu
from pooledu import gpu, viz
from pooledu.chapters import (
    ch05_gradients,
    ch10_lost_update,
    ch14_paddle,
    ch15_nan_switch,
    ch22_pictures,
)

X = np.array([[4, -3, 1, 8, 0], [7, 2, -6, 3, -5], [-2, 0, 9, 1, 2]])


def joined(pieces, number):
    piece = pieces[number]
    return piece if isinstance(piece, str) else "".join(joined(pieces, n) for n in piece)


class Reader:
    """Moves controls by sending the widget what the script would."""

    def __init__(self, explorer):
        self.controls, self.widget = explorer.controls, explorer.widget
        self.widget.send = lambda answer: self._take(json.loads(json.dumps(answer)))
        self._take(json.loads(re.search("json'>(.*?)</script>", self.widget.html)[1]))

    def _take(self, answer):
        self.frame, self.pieces = answer["frame"], answer["pieces"]

    def set(self, **labels):
        for name, label in labels.items():
            moved, state = [c.name for c in self.controls].index(name), list(self.frame["state"])
            state[moved] = self.controls[moved].labels.index(str(label))
            self.widget._handle_custom_msg({"state": state, "moved": moved, "number": 0}, [])
        return self

    @property
    def settings(self):
        return {
            c.name: c.labels[i] for c, i in zip(self.controls, self.frame["state"], strict=True)
        }

    @property
    def idle(self):
        return [c.name for c, idle in zip(self.controls, self.frame["idle"], strict=True) if idle]

    def sees(self, picked=0):
        parts = [self.frame.get(name) for name in ("error", "grids", "summary", "footer")]
        parts += [self.pieces[self.frame["picks"][picked]][0]] if "picks" in self.frame else []
        return "".join(joined(self.pieces, n) for n in parts if n is not None)


def test_controls_redraw():
    reader = Reader(viz.explore(X))
    assert "output[0, 1] = max(1, 8, -6, 3) = 8" in reader.sees(1)
    reader.set(kernel_size=3, op="avg")
    assert "(4 - 3 + 1 + 7 + 2 - 6 - 2 + 0 + 9) / 9 = 1.333" in reader.sees()


def test_a_control_that_does_nothing_is_idle():
    reader = Reader(viz.explore(X))
    assert reader.idle == ["divisor"] and reader.set(op="avg").idle == []


def test_other_controls_give_way_to_an_invalid_move():
    settings = Reader(viz.explore(X, kernel_size=3, padding=2)).set(kernel_size=2).settings
    assert (settings["kernel_size"], settings["padding"]) == ("2", "1")


def test_a_choice_that_never_works_shows_its_error_and_can_be_left():
    reader = Reader(viz.explore([1, np.nan], vary={"nan_policy": ["propagate", "raise"]}))
    assert "x[1] is NaN" in reader.set(nan_policy="raise").sees()
    assert "the first NaN" in reader.set(nan_policy="propagate").sees()


def test_jupyter_gets_html_that_outlives_the_kernel_and_others_get_the_widget(monkeypatch):
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    assert "application/vnd.jupyter.widget-view+json" in viz.explore(X)._repr_mimebundle_()
    monkeypatch.setenv("JPY_SESSION_NAME", "chapter.ipynb")
    assert set(viz.explore(X)._repr_mimebundle_()) == {"text/plain", "text/html"}


def test_a_widget_is_sent_as_display_data_which_alone_colab_draws(monkeypatch):
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    cells = [
        "import numpy as np\nfrom numba import cuda\nfrom pooledu import gpu, viz\n"
        "@cuda.jit\ndef mark(out):\n    out[cuda.grid(1)] = 1",
        "viz.explore([3, 1, 4, 1])",
        "gpu.trace(mark)[1, 2](np.zeros(2))",
    ]
    run = NotebookClient(v4.new_notebook(cells=list(map(v4.new_code_cell, cells)))).execute()
    for cell, opening in zip(run.cells[1:], ["Explorer of", "Traced 1 × 2"], strict=True):
        [output] = cell.outputs
        assert output.output_type == "display_data"
        assert "application/vnd.jupyter.widget-view+json" in output.data
        assert output.data["text/plain"].startswith(opening)


def test_the_static_form_holds_the_operators_answer_for_every_state(monkeypatch):
    monkeypatch.setenv("POOLEDU_STATIC", "1")
    vary = {"kernel_size": [1, 2, 3], "padding": [0, 1]}
    bundle = viz.explore(X, stride=2, vary=vary)._repr_mimebundle_()
    assert set(bundle) == {"text/plain", "text/html"}
    assert "http" not in bundle["text/html"]

    data = json.loads(re.search("json'>(.*?)</script>", bundle["text/html"])[1])
    frames = {tuple(frame["state"]): frame for frame in data["frames"].values()}
    empty_window = frames.pop((0, 1))  # kernel size 1 with padding 1
    assert empty_window["instead"] == [[0, 0], [1, 1]] and len(frames) == 5
    for (k, p), frame in frames.items():
        output = joined(data["pieces"], frame["grids"]).split("<svg")[2]
        drawn = [int(text) for text in re.findall(r">(-?\d+)</text>", output)]
        assert drawn == pooledu.max_pool(X, k + 1, 2, p).ravel().tolist()


@cuda.jit
def unguarded(x, out):
    o = cuda.grid(1)
    out[o] = max(x[2 * o], x[2 * o + 1])


def test_the_launch_explorer_reruns_the_readers_kernel_on_copies():
    x, out = np.array([3, 1, -4, -1, 5, 9]), np.zeros(3)
    reader = Reader(viz.explore_launch(unguarded, x, out, grid=1, block=2))
    assert "Outputs never written: 1." in reader.sees()
    reader.set(block=1, grid=3)
    assert "out[2] = 9 was written by thread 0 of block 2." in reader.sees(2)
    assert "It read x[4], x[5]." in reader.sees(2)
    assert "thread 0 of block 3 read x[6], but its shape is (6,)" in reader.set(grid=4).sees()
    assert not out.any()


@cuda.jit
def marks_a_plane(out):
    column, row = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = 1


@pytest.mark.parametrize(
    "grid, block, sums",
    [
        ((2, 2), (2, 2), ["1 × 2 + 1 = 3", "1 × 2 + 0 = 2"]),
        (1, (4, 3), ["0 × 4 + 3 = 3", "0 × 3 + 2 = 2"]),
    ],
)
def test_the_launch_explorer_explains_each_axis_of_the_launch(grid, block, sums):
    explorer = viz.explore_launch(marks_a_plane, np.zeros((3, 4)), grid=grid, block=block)
    found = re.findall(r"threadIdx\.(\w) = (.*?)</p>", Reader(explorer).sees(11))
    assert found == list(zip("xy", sums, strict=True))


@cuda.jit
def through_a_tile(x, out):
    tile = cuda.shared.array(2, np.float32)
    for i in range(2):
        tile[i] = x[i]
    out[0] = tile[0] + tile[1]
    x[0] = out[0]


def test_a_trace_is_told_in_program_order():
    report = gpu.trace(through_a_tile)[1, 1](np.zeros(2), np.zeros(1))
    assert (
        "read x[0], x[1]; wrote tile[0], tile[1]; read tile[0], tile[1]; wrote out[0]; "
        "read out[0]; wrote x[0]."
    ) in Reader(report._explorer).sees()


def test_the_limit_of_registers_follows_from_the_reason_given():
    reader = Reader(ch22_pictures.occupancy_explorer())
    for registers, block in [(40, 32), (72, 256), (128, 1024)]:
        told = re.search(
            "Its 4 schedulers.*?</p>", reader.set(registers=registers, block=block).sees(0)
        )
        figures = map(int, re.findall(r"\d+", told[0].replace(",", "")))
        schedulers, each_has, a_warp_takes, each_holds, warps, allowed = figures
        assert (a_warp_takes, warps) == (32 * registers, block // 32)
        assert each_holds == each_has // a_warp_takes
        assert allowed == schedulers * each_holds // warps


@cuda.jit
def shuffles_two(out):
    out[cuda.grid(1)] = cuda.shfl_sync(0b11, 1, 0)  # a ValueError


@cuda.jit
def looks_up(out):
    out[cuda.grid(1)] = (4, 5)[cuda.threadIdx.x]  # an IndexError


@pytest.mark.parametrize("kernel", [shuffles_two, looks_up])
def test_an_error_in_a_kernel_is_shown_and_the_slider_stays(kernel):
    reader = Reader(viz.explore_launch(kernel, np.zeros(6), grid=1, block=2)).set(block=3)
    line = kernel.py_func.__code__.co_firstlineno + 2
    assert reader.settings["block"] == "3" and "<svg" not in reader.sees()
    assert "thread 2 of block 0" in reader.sees() and f"line {line} (in " in reader.sees()


@cuda.jit
def count_by_threes(totals):
    i = cuda.grid(1)
    if i < 6:
        totals[i // 3] += 1


@pytest.mark.parametrize(
    "grid, block, culprits", [(1, 8, [range(6)]), (2, 4, [range(4), range(2)])]
)
def test_a_trace_marks_every_thread_in_a_race_and_its_line(grid, block, culprits):
    reader = Reader(gpu.trace(count_by_threes)[grid, block](np.zeros(2))._explorer)
    for number, expected in enumerate(culprits):
        seen = (reader.set(block=number) if grid > 1 else reader).sees()
        threads = re.findall("class='is-(\\w+)'", seen.split("<svg")[1].split("</g>")[0])
        assert [t for t, style in enumerate(threads) if style == "fault"] == list(expected)
        marked = re.findall(r"is-marked' data-line='(\d+)'", seen)
        assert marked == [str(count_by_threes.py_func.__code__.co_firstlineno + 4)]
        assert ("<summary>1 more like it</summary>" in seen) == (number == 0)


@pytest.mark.parametrize(
    "options, error, says",
    [
        ({"vary": ["stride"]}, TypeError, "must map names to choices"),
        ({"vary": {"size": [1, 2]}}, ValueError, "vary='size'"),
        ({"kernel_size": 2.0}, TypeError, "kernel_size=2.0"),
        ({"kernel_size": 9}, ValueError, "does not fit"),
    ],
)
def test_bad_settings_fail_at_once(options, error, says):
    with pytest.raises(error, match=says):
        viz.explore(X, **options)


def test_the_overhang_explorer_shows_both_divisors():
    reader = Reader(ch14_paddle.explore([[2, 4, 6], [2, 4, 6]]))
    assert "Before: 12 / 4 = 3</p><p>After: 12 / 2 = 6" in reader.sees(1)
    assert "2 real elements, 2 of overhang" in reader.sees(1)
    assert "The fix changes 0 outputs." in reader.set(exclusive=True).sees()


def test_the_scan_explorer_steps():
    reader = Reader(ch15_nan_switch.explore([[9, np.nan, 1, 2]]))
    assert "not (1 &lt;= NaN) is true" in reader.sees(2)
    assert "Now best = 1, index = 2." in reader.sees(2)
    assert "Now best = NaN, index = 1." in reader.set(switch="ours").sees(2)


def test_the_gradient_explorer_follows_overlaps_and_ties():
    reader = Reader(ch05_gradients.explorer([1, 2, 7, 3, 5, 5, 0]))
    assert "dx[2] collects 6 + 12 = 18." in reader.sees()
    assert "grad[2] = 18 sends 9 to each of x[4] and x[5]." in reader.set(ties="split").sees(2)
    assert "grad adds up to 36, and dx to 54." in reader.set(ties="all").sees()


def test_an_update_is_lost_unless_the_threads_take_turns():
    reader = Reader(ch10_lost_update.explorer(1, 10))
    assert "Thread 1 writes 10, over the 1 that it never saw." in reader.sees(5)
    assert "ends as 1, and should be 11" in reader.set(order="in step, 1 first").sees()
    assert "ends as 11, which is right" in reader.set(order="one after the other").sees()
