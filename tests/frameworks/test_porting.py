import numpy as np
import pytest

from pooledu import cli
from pooledu.frameworks import compare, port

STEM = {"kernel_size": 3, "stride": 2, "padding": 1}
EMPTY_WINDOW = {"kernel_size": 2, "padding": 1, "dilation": 9}


def from_torch(function, to, side, **settings):
    return port("torch", function, to=to, input_shape=(1, 3, side, side), **settings)


def test_one_call_where_it_is_exact_and_for_which_sizes():
    result = from_torch("max_pool2d", "keras", 7, **STEM)
    assert result.plain and 'padding="same"' in result.code and result.counterexample is None
    assert [n for n in range(1, 9) if result.holds_for((5, 1, n, 225))] == [1, 3, 5, 7]


def test_padding_by_hand_and_the_smallest_proof():
    result = from_torch("max_pool2d", "keras", 8, **STEM)
    assert not result.plain and 'float("-inf")' in result.code and "pooledu" not in result.code
    assert "takes and returns NHWC" in repr(result)
    assert [a.tolist() for a in result.counterexample] == [[[1, 2, 3, 4]], [[2, 4]], [[3, 4]]]
    assert "The obvious translation is wrong" in result._repr_html_()


@pytest.mark.parametrize(
    ("to", "size", "words"), [("onnx", 7, "count_include_pad=1"), ("paddle", 8, "exclusive=False")]
)
def test_the_divisor_is_carried_over(to, size, words):
    result = from_torch("avg_pool2d", to, size, ceil_mode=True, **STEM)
    assert result.plain and words in result.code and result.counterexample


def test_adaptive_and_global_layers():
    result = from_torch("adaptive_avg_pool2d", "tensorflow", 13, output_size=6)
    assert "ksize=3, strides=2" in result.code and not result.holds_for((1, 3, 14, 14))
    for source, function, settings in [
        ("onnx", "GlobalMaxPool", {}),
        ("paddle", "adaptive_avg_pool2d", {"output_size": 7}),
    ]:
        result = port(source, function, to="torch", input_shape=(1, 3, 10, 10), **settings)
        assert "adaptive" in result.code and result.sizes == "H and W are of any size"


@pytest.mark.parametrize(
    ("function", "settings", "error", "words"),
    [
        ("lp_pool2d", {}, ValueError, "function='lp_pool2d' is not one of"),
        ("max_pool2d_with_indices", EMPTY_WINDOW, ValueError, "empty window has no index"),
        ("max_pool2d", {"pool_size": 2}, TypeError, "pool_size"),
        ("max_pool2d", {"kernel_size": 2, "padding": 2}, ValueError, "at most half"),
        ("max_pool1d", {"kernel_size": 2}, ValueError, "must be NCW or CW"),
    ],
)
def test_what_cannot_be_ported(function, settings, error, words):
    with pytest.raises(error, match=words):
        from_torch(function, "tensorflow", 8, **settings)


def test_compare_gives_a_reason_for_every_difference():
    random = np.random.default_rng(0)
    for _ in range(300):
        x = random.normal(size=random.integers(3, 8, random.integers(1, 3)))
        k, d = random.integers(2, 4), random.choice([1, 1, 1, 2])
        stride, padding = [None, 1, 2, 3][random.integers(4)], [0, 1, "same"][random.integers(3)]
        options = {"op": random.choice(["max", "avg"]), "ceil_mode": random.random() < 0.5}
        result = compare(x, k, stride, padding, dilation=d, **options)
        for name, out in result.outputs.items():
            ours = result._reference
            agrees = np.shape(out) == np.shape(ours) and (out is None or np.allclose(out, ours))
            assert agrees or result.reasons[name], (x.shape, result)


def test_the_command_line(capsys):
    settings = "kernel_size=3", "stride=2", "padding=1"
    where = "--to", "keras", "--input-shape", "1,3,8,8"
    for words in [(*settings, *where), (*where, *settings)]:
        assert cli.main(["port", "torch", "max_pool2d", *words]) == 0
        assert capsys.readouterr().out == f"{from_torch('max_pool2d', 'keras', 8, **STEM)}\n"
    assert cli.main(["compare", "x=1,nan,3,4", *settings, "ceil_mode=true"]) == 0
    assert capsys.readouterr().out == f"{compare([1, np.nan, 3, 4], 3, 2, 1, ceil_mode=True)}\n"
    assert cli.main(["compare", "x=1,2", "3"]) == 2
    assert "should be NAME=VALUE" in capsys.readouterr().err
    assert cli.main(["port", "torch", "max_pool2d", *where, ""]) == 2
    assert "'' should be NAME=VALUE" in capsys.readouterr().err
