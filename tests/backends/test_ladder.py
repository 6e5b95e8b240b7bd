"""Each rung is right and has no hazard, and the backend picks the one that the book says."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import pooledu
from pooledu import gpu
from pooledu.backends.ladder import __main__ as command
from pooledu.backends.ladder import block_reduction, flat, tiled
from pooledu.backends.ladder import rungs as by_name
from pooledu.backends.ladder.plans import LaunchPlan, Window
from pooledu.gpu.launcher import launch_our_own
from tests import rungs
from tests.strategies import a_sample_of

BOTH = ("cuda", "loops")
each_rung = pytest.mark.parametrize("name", rungs.SOUND)


@pytest.fixture(autouse=True)
def no_type_check(monkeypatch):
    """It would take most of the time, and tests/compiled has the real compiler's verdict."""
    monkeypatch.setattr(gpu.compiler, "check", lambda kernel, args: None)


@each_rung
@pytest.mark.parametrize("window", a_sample_of(rungs.WINDOWS, every=4), ids=str)
def test_a_rung_is_right_and_has_no_hazard(name, window):
    reports = []
    rungs.SOUND[name](lambda plan: reports.append(plan.trace()), window)
    assert reports and not any(report.hazards for report in reports)


@each_rung
def test_a_rung_is_right_when_launched_as_the_backend_does(name):
    for window in rungs.WINDOWS if gpu.status().on_gpu else rungs.WINDOWS[:1]:
        rungs.SOUND[name](lambda plan: launch_our_own(*plan[:3])(*plan.args), window)


@pytest.mark.exhaustive
@each_rung
def test_a_rung_passes_the_type_check(name, monkeypatch):
    monkeypatch.undo()
    rungs.SOUND[name](LaunchPlan.launch, rungs.WINDOWS[0])


@pytest.mark.parametrize("window, kinds", [(Window(3, 1, 1), {"race"}), (Window(2, 2), set())])
def test_the_racy_scatter_races_where_windows_overlap(window, kinds):
    found = []
    rungs.RACY(lambda plan: found.extend(plan.trace().hazards), window)
    assert {hazard.kind for hazard in found} == kinds


@pytest.mark.parametrize("channels, times", [(1, 1), (16, 1), (21, 2)])
def test_a_block_reduction_coalesces(channels, times):
    """With an odd number of channels, a group of them straddles two sectors."""
    x, out = np.zeros((4, 8, 8, channels), np.float32), np.zeros((4, channels), np.float32)
    assert block_reduction.plan(x, out).trace().traffic["x"].sectors * 32 == times * x.nbytes


@pytest.fixture
def traced(monkeypatch):
    """Trace the backend's launches, which must have no hazard or atomic. Gives their modules."""
    modules = []

    def run(kernel, config, args):
        report = gpu.trace(kernel)[config.grid, config.block](*args)
        assert report.hazards == []
        assert "atomic" not in {access.action for access in report.accesses}
        modules.append(kernel.py_func.__module__.rpartition(".")[2])

    monkeypatch.setattr(gpu.detect, "status", lambda: gpu.Status(True, "tracing"))
    monkeypatch.setattr(gpu.device, "run", run)
    return modules


@pytest.mark.parametrize(
    "operator, settings, module",
    [
        ("max_pool", {"kernel_size": 3, "stride": 2, "padding": "same"}, "fixed_shape"),
        ("max_pool", {"kernel_size": 6, "stride": 1, "padding": 2}, "fixed_shape"),
        ("max_pool", {"kernel_size": 6, "ceil_mode": True}, "fixed_shape"),
        ("max_pool", {"kernel_size": 2, "stride": 3}, "cuda"),
        ("max_pool", {"kernel_size": (2, 3)}, "cuda"),
        ("max_pool", {"kernel_size": 2, "dilation": 2}, "cuda"),
        ("max_pool", {"kernel_size": 2, "nan_policy": "omit"}, "cuda"),
        ("max_pool_with_argmax", {"kernel_size": 3, "padding": 1}, "fixed_shape_backward"),
        ("avg_pool", {"kernel_size": 3, "padding": 1}, "fixed_shape"),
        ("avg_pool", {"kernel_size": 3, "divisor": 4}, "fixed_shape"),
        ("avg_pool", {"kernel_size": 4, "divisor": "padded", "ceil_mode": True}, "fixed_shape"),
        ("global_max_pool", {}, "block_reduction"),
        ("global_avg_pool", {}, "block_reduction"),
    ],
)
def test_what_the_backend_chooses(traced, operator, settings, module):
    pool = getattr(pooledu, operator)
    for layout, shape in [("NCHW", (2, 2, 7, 19)), ("NHWC", (2, 7, 19, 2))]:
        x, options = rungs.awkward(shape), settings | {"layout": layout}
        assert_allclose(pool(x, **options, backend="cuda"), pool(x, **options, backend="loops"))
    assert traced == [module, module]


@pytest.mark.parametrize("ties", ["first", "split", "all"])
def test_gradients_are_gathered(traced, ties):
    x, grad = rungs.awkward((5, 6)), np.arange(30, dtype=np.float32).reshape(5, 6)
    for backward, more in [
        (pooledu.avg_pool_backward, {}),
        (pooledu.max_pool_backward, {"ties": ties}),
    ]:
        got, expected = (backward(grad, x, 3, 1, 1, **more, backend=b) for b in ("cuda", "loops"))
        assert_allclose(got, expected, 1e-6)
    assert traced[-1] == ("fixed_shape_backward" if ties == "first" else "cuda")


def test_a_plan_keeps_its_rung_only_for_gradients_that_are_laid_out_alike(traced):
    x, grad = rungs.awkward((6, 6)), np.arange(9, dtype=np.float32).reshape(3, 3)
    for view in (grad, grad.T, grad[::-1], grad):
        got = pooledu.max_pool_backward(view, x, 2, backend="cuda")
        assert_array_equal(got, pooledu.max_pool_backward(view, x, 2))
    assert traced[1::2] == ["fixed_shape_backward", "cuda", "cuda", "fixed_shape_backward"]


def test_too_many_cells_for_32_bits_go_to_the_general_kernels(traced, monkeypatch, fresh_plans):
    monkeypatch.setattr(flat, "MAX_ELEMENTS", 2 * 5 * 4 * 4)
    x = rungs.awkward((2, 5, 4, 4))
    assert_array_equal(grad := pooledu.max_pool(x, 2, backend="cuda"), pooledu.max_pool(x, 2))
    got = pooledu.max_pool_backward(grad, x, 2, backend="cuda")
    assert_array_equal(got, pooledu.max_pool_backward(grad, x, 2))
    assert traced == ["cuda"] * 3


@pytest.mark.parametrize("examples", [15, pytest.param(60, marks=pytest.mark.exhaustive)])
def test_the_top_rungs_at_every_edge(examples):
    """They leave out the checks that they think needless, so try every way of meeting a border."""
    drawn = given(st.data(), st.integers(1, 5), st.sampled_from(["NCHW", "NHWC"]))
    settings(max_examples=examples)(drawn(agree_with_the_loops))()


def agree_with_the_loops(data, size, layout):
    lengths, pads = st.integers(size, 12), st.integers(0, size - 1)
    plane, before = data.draw(st.tuples(lengths, lengths)), data.draw(pads)
    x = rungs.awkward((1, 2, *plane) if layout == "NCHW" else (1, *plane, 2))
    window = size, data.draw(st.integers(1, size)), [(before, data.draw(pads)) for _ in plane]
    options = {"ceil_mode": data.draw(st.booleans()), "layout": layout}
    grad = rungs.awkward(pooledu.output_shape(x.shape, *window, **options), seed=1)
    for name in ("max_pool", "max_pool_with_argmax", "avg_pool"):
        for suffix, arrays in [("", [x]), ("_backward", [grad, x])]:
            if pool := getattr(pooledu, name + suffix, None):
                got, expected = (pool(*arrays, *window, **options, backend=b) for b in BOTH)
                assert_allclose(got, expected, 1e-6, 1e-6, err_msg=name + suffix)


@pytest.fixture
def run_alone(monkeypatch, capsys):
    """The command, on small planes. Gives its status and its output."""
    monkeypatch.setattr(command, "SIDE", 8)
    monkeypatch.setattr(by_name, "TIMED_ELEMENTS", 4 * 8 * 8)
    monkeypatch.setattr(gpu.device, "seconds_each", lambda start_work, repeats: 1e-9)
    return lambda rung: (command.main([rung]), capsys.readouterr().out)


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setattr(gpu.detect, "status", lambda: gpu.Status(False, "counting"))
    monkeypatch.delenv("POOLEDU_REQUIRE_GPU", raising=False)


@pytest.mark.parametrize("rung", [*by_name.SLIDING, *by_name.GLOBAL, *by_name.BACKWARD])
def test_a_rung_by_itself_is_checked_and_counted(no_gpu, run_alone, rung):
    status, text = run_alone(rung)
    assert "\n0 of " in text and "sectors" in text
    assert (status, "No hazards" in text) == ((1, False) if rung == "racy_scatter" else (0, True))


@pytest.mark.parametrize("rung, rate", [("tiled", "2,048"), ("gather", "4,096")])
def test_on_a_gpu_it_is_checked_and_timed(pretend_gpu, run_alone, rung, rate):
    status, text = run_alone(rung)
    assert status == 0 and "\n0 of 256 " in text and f"4 planes in 0 µs, or {rate} GB/s" in text


@pytest.mark.parametrize("where", ["no_gpu", "pretend_gpu"])
def test_one_that_drops_nan_fails_and_is_not_timed(request, run_alone, monkeypatch, where):
    request.getfixturevalue(where)

    def without_nan(x, window, out, plan=tiled.plan):
        np.nan_to_num(getattr(x, "memory", x), copy=False)
        return plan(x, window, out)

    monkeypatch.setattr(tiled, "plan", without_nan)
    status, text = run_alone("tiled")
    assert status == 1 and "GB/s" not in text
    assert ("9 of 128 " if where == "no_gpu" else "18 of 256 ") in text


@pytest.mark.exhaustive
def test_the_command_as_a_reader_types_it(python):
    result = python("-m", "pooledu.backends.ladder", "warp_reduction")
    assert result.returncode == 0 and "\n0 of " in result.stdout, result.stderr
