"""What the chapters on kernels say in prose and in answers, and no cell prints."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pooledu
from pooledu import bugs, gpu
from pooledu.backends.ladder import strips, tiled
from pooledu.backends.ladder.plans import Window
from pooledu.bench import compiled
from pooledu.chapters import ch08_whole_kernel, ch22_models
from tests import rungs


def reads(rung, window, shape, *more):
    x = np.zeros(shape, np.float32)
    return rung.plan(x, window, x.copy(), *more).trace().traffic["x"].reads


def test_reads_of_tiles_and_strips():
    assert reads(tiled, Window(5, 1, 2), (1, 8, 32)) == 432
    assert reads(tiled, Window(5, 1, 2), (1, 1, 256), (256, 1)) == 260 * 5
    assert reads(strips, Window(3, 1, 1), (1, 4, 1)) == 18


def test_what_is_said_of_the_compilers_counts():
    windows = json.loads(compiled.FILE.read_text(encoding="utf-8"))["windows"]
    fixed, tile = windows["2/2"]["fixed window"], windows["2/2"]["tiled"]
    assert tile["executed"] > 2 * fixed["executed"]
    assert tile["registers"] > max(2 * fixed["registers"], 64)
    large = windows["13/1"]
    assert 1 < large["tiled"]["executed"] / large["fixed window"]["executed"] < 1.25
    run = {rung: counts["executed"] for rung, counts in windows["3/1"].items()}
    assert round(run["fixed window"] / run["coalesced"], 1) == 0.5
    assert run["gather"] > run["atomic scatter"]


def test_gathering_by_value_is_another_rule_for_ties():
    dx = pooledu.max_pool_backward([1, 10, 100], [1, 9, 9, 2, 1], 3, 1, ties="all")
    assert dx.tolist() == [0, 11, 111, 0, 0]


@pytest.mark.parametrize("window", [(2, 2, 1), (3, 1, 2), (2, 3, 0)])
def test_the_whole_kernel_of_chapter_8(window):
    x = rungs.awkward((5, 7))
    expected = pooledu.max_pool(x, *window, backend="loops")
    out = np.zeros_like(expected)
    assert not gpu.trace(ch08_whole_kernel.kernel)[(3, 4), (4, 2)](x, *window, out).hazards
    assert_array_equal(out, expected)


def test_the_occupancy_explorers_prompts():
    allowed, occupancy = ch22_models.blocks_allowed, ch22_models.occupancy
    assert [allowed("A100", 256, registers)["registers"] for registers in (72, 64)] == [3, 4]
    assert occupancy("A100", 256, 32) == 1 and occupancy("A100", 32, 32) == 0.5
    with_a_tile = {name: occupancy(name, 256, 32, 24 * 1024) for name in ch22_models.GPUS}
    assert with_a_tile == {"T4": 0.5, "A100": 0.75, "L4": 2 / 3, "H100": 1}


def test_what_chapter_22_says_of_the_rungs():
    counts = json.loads(compiled.FILE.read_text(encoding="utf-8"))["windows"]["3/1"]
    plain, strip = counts["coalesced"], counts["strips"]
    assert (round(plain["executed"]), counts["tiled"]["registers"]) == (298, 72)
    assert round(plain["executed"] / strip["executed"]) == 4
    assert strip["registers"] > plain["registers"] == 32
    ridge = ch22_models.INSTRUCTIONS_A_SECOND / ch22_models.BYTES_A_SECOND
    assert ch22_models.intensity_of("strips") < ridge
    assert round(ch22_models.intensity_of("coalesced") / ridge) == 4
    assert 0.28 < 1 - counts["fixed shape"]["executed"] / strip["executed"] < 1 / 3
    calls = json.loads(compiled.FILE.read_text(encoding="utf-8"))["per byte"]
    assert all(max(calls[call].values()) < 0.7 * ridge for call in calls if "gradient" not in call)


def test_tensorflows_kernel_gets_three_of_chapter_24s_windows_wrong():
    nan, inf = np.nan, np.inf
    x = [[1, 5, 9, nan, nan, 2, -inf, -inf], [5, 3, 2, 1, 7, nan, -inf, -inf]]
    _, indices = bugs.get("tf-nanprop").before(x, 2, 2)
    assert (indices == pooledu.max_pool_with_argmax(x, 2)[1]).tolist() == [[1, 0, 0, 0]]
