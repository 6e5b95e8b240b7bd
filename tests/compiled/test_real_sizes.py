"""With no GPU: real layers, tutorials' programs, and questions about compiled code."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pooledu
from pooledu import exercises
from pooledu.backends.ladder import coalesced, fixed_window, per_output, strips, tiled
from pooledu.backends.ladder.plans import LaunchPlan, Window
from pooledu.gpu import emulator, native
from tests import rungs
from tests.gpu.test_native import assert_they_agree, cuda_tasks
from tests.strategies import extra_cases

NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "POOLEDU_REQUIRE_GPU": "0"}


def test_a_dozen_tutorials(python):
    result = python("-m", "pooledu", "run", Path(__file__).with_name("tutorials.py"), **NO_GPU)
    assert result.returncode == 0 and len(result.stdout.splitlines()) == 12, result.stderr
    assert "cannot be compiled" not in result.stderr


@pytest.mark.parametrize("name", [*rungs.SOUND, "racy"])
def test_every_rung_is_right_natively(without_gpu, monkeypatch, name):
    monkeypatch.setattr(
        emulator, "run", lambda kernel, config, args, *_: native.run(kernel, config, args)
    )
    rungs.SOUND.get(name, rungs.RACY)(LaunchPlan.launch, rungs.WINDOWS[0])


@pytest.mark.parametrize("rung", [per_output, coalesced, fixed_window, tiled, strips])
def test_a_rung_on_a_real_layer(without_gpu, rung):
    x = np.random.default_rng(0).standard_normal((64, 112, 112), np.float32)
    expected = pooledu.max_pool(x, 3, 2, 1, layout="CHW", backend="numpy")
    rung.plan(x, Window(3, 2, 1), out := np.zeros_like(expected)).launch()
    assert_array_equal(out, expected)


@pytest.mark.parametrize("name", cuda_tasks())
def test_every_solution_gives_the_emulators_result(name):
    task = exercises.get(name)
    for example in task.grader.examples(task.answer)[::3]:
        assert_they_agree(task.answer, example.launch, *example.arguments.values())


@pytest.mark.parametrize(
    "layout, shape", [("NCHW", (2, 64, 112, 112)), *extra_cases(("NHWC", (2, 112, 112, 64)))]
)
def test_the_backend_on_the_first_pool_of_a_resnet(without_gpu, layout, shape):
    x = np.random.default_rng(0).standard_normal(shape, np.float32)
    x.flat[::1001] = np.nan

    def both(operator, *args, **options):
        return (operator(*args, layout=layout, **options, backend=b) for b in ("cuda", "numpy"))

    for window in (Window(3, 2, 1), ((3, 2), 2, 0)):  # a top rung, and the general kernels
        grad, expected = both(pooledu.max_pool, x, *window)
        assert_array_equal(grad, expected)
        assert_array_equal(*(r[1] for r in both(pooledu.max_pool_with_argmax, x, *window)))
        assert_allclose(*both(pooledu.avg_pool, x, *window), atol=1e-5)
        assert_allclose(*both(pooledu.max_pool_backward, grad, x, *window), atol=1e-5)
        assert_allclose(*both(pooledu.avg_pool_backward, grad, x, *window), atol=1e-5)
    assert_allclose(*both(pooledu.global_avg_pool, x[:, :28, :28]), atol=1e-5)


def test_questions_about_compiled_code(python, tmp_path):
    (script := tmp_path / "asks.py").write_text("""
import numpy as np
from numba import cuda

@cuda.jit
def halve(x):
    x[cuda.grid(1)] *= np.float32(0.5)

halve.configure(1, 2)(x := np.ones(2, np.float32))
(special := halve.specialize(x))[1, 2](x)
assert x.tolist() == [0.25] * 2
halve.inspect_types()
[types] = halve.signatures
assert "fmul float" in halve.inspect_llvm(types) and "mul.f32" in halve.inspect_asm()[types]
assert 4 < special.get_regs_per_thread() == halve.get_regs_per_thread()[types] < 32
halve.inspect_sass()
""")
    result = python("-m", "pooledu", "run", script, **NO_GPU)
    assert "array(float32, 1d, C)" in result.stdout
    assert "A compiled kernel's inspect_sass needs a real GPU" in result.stderr, result.stderr
