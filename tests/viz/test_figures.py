"""nbval never compares images, so pictures are tested through what they are drawn from."""

import re

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_array_equal

from pooledu import viz
from pooledu.backends import cuda, loops, numba
from pooledu.viz.explorers import Pooled


def explained(x, op, which, divisor="input", nan_policy="propagate", **window):
    pick = Pooled(np.array(x), op, divisor, nan_policy, **window).pick(which)
    return {(m.row, m.column, m.style) for m in pick.marks if m.grid == 0}, " ".join(pick.lines)


def test_a_window_marks_its_cells_and_its_winner():
    marks, text = explained([[1, 2, 3, 7], [5, 3, 7, 0]], "argmax", 1, kernel_size=2)
    assert marks == {(r, c, "chosen") for r in (0, 1) for c in (2, 3)} | {(0, 3, "ringed")}
    assert "max(3, 7, 7, 0) = 7" in text
    assert "input[0, 3], the first of 2 that tie. Its index is 0 × 4 + 3 = 3." in text


def test_padding_and_overhang_look_different():
    window = {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}
    marks, text = explained([3, 9, 6, 12], "avg", 2, "padded", **window)
    assert marks == {(0, 4, "chosen"), (0, 5, "chosen-absent"), (0, 6, "chosen-beyond")}
    assert "(12) / 2 = 6" in text


def test_dilation_leaves_gaps():
    marks, _ = explained([1, 9, 2, 9, 3], "avg", 0, kernel_size=3, dilation=2)
    assert marks == {(0, c, "chosen") for c in (0, 2, 4)}


def test_an_omitted_nan_is_struck_out_and_leaves_the_divisor():
    marks, text = explained([4, nan, -1], "avg", 0, nan_policy="omit", kernel_size=3)
    assert (0, 1, "struck") in marks
    assert "(4 - 1) / 2 = 1.5" in text


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "longdouble"])
@pytest.mark.parametrize("op", ["max", "argmax", "avg"])
def test_every_dtype_is_drawn(dtype, op):
    assert "input: 1 1 0 1." in repr(viz.window(np.array([1, 1, 0, 1], dtype), 2, op=op))


def test_numbers_are_short():
    shown = repr(viz.arrays({"x": [1 / 3, -inf, nan, -3.4028235e38, 2048.0, 1e8, 2e-7]}))
    assert shown == "<Figure. x: 0.333 -inf NaN -3.4e38 2048 1e8 2e-7.>"


def test_images_share_one_scale():
    low, high = np.array([[0, 1], [2, nan]]), np.array([[5, 9]])
    first, second = (axes.images[0] for axes in viz.images({"low": low, "high": high}).axes)
    assert first.get_clim() == second.get_clim() == (0, 9)
    assert_array_equal(first.get_array().filled(nan), low)


@pytest.mark.parametrize("shape", [(4, 4), (4, 4, 3)])
def test_an_image_that_the_scale_would_flatten_gets_its_own_and_says_so(shape):
    photo = np.linspace(0, 255, np.prod(shape)).astype(np.uint8).reshape(shape)
    both = {"photo": photo, "scaled": photo / 255}
    figure = viz.images(both)
    first, second = (a.images[0].to_rgba(a.images[0].get_array(), bytes=True) for a in figure.axes)
    assert np.abs(first.astype(int) - second).max() <= 1
    assert "own scale 0 to 1" in figure.axes[1].get_title()
    assert "own" not in repr(viz.images(both, limits=(0, 255))) + repr(viz.images(both, label="y"))


@pytest.mark.parametrize("side", [8, 600])
def test_stripes_are_as_wide_on_a_photograph_as_on_a_small_array(side):
    figure = viz.images({"x": np.full((side, side), nan), "y": np.eye(2)})
    figure.canvas.draw()
    left, bottom, right, top = figure.axes[0].bbox.extents.astype(int)
    row = np.asarray(figure.canvas.buffer_rgba())[::-1][(bottom + top) // 2, left + 3 : right - 3]
    assert 28 <= np.count_nonzero(np.diff((row[:, 0] < 100).astype(int)) == 1) <= 34


def test_a_long_number_stays_on_one_line_and_legible():
    texts = viz.arrays({"x": [-308640.5, 1]}).axes[0].texts
    assert [text.get_text() for text in texts] == ["x", "-308640.5", "1"]
    assert min(text.get_size() for text in texts) * 100 / 72 == pytest.approx(10)


def test_an_infinity_does_not_look_like_the_end_of_the_scale():
    figure = viz.images({"x": [[-inf, 0, 1, inf, nan]]})
    figure.canvas.draw()
    pixels, place = np.asarray(figure.canvas.buffer_rgba())[::-1], figure.axes[0].transData
    middles = place.transform([(column, 0) for column in range(5)]).astype(int)
    colours = {tuple(pixels[y - 9 : y + 9, x - 9 : x + 9].mean((0, 1)) // 32) for x, y in middles}
    assert len(colours) == 5
    assert [text.get_text() for text in figure.legends[0].texts] == ["NaN", "-inf", "inf"]


@pytest.mark.parametrize(
    "values, shown",
    [
        ([144.5, 1013.2, 1013.4], "144.5 1013.2 1013.4"),
        ([0.12341, 0.12344, 0.5, 0.99999], "0.12341 0.12344 0.5 0.99999"),
        ([1.0001e20, 1.0002e20, 1 + 1e-10], "1.0001e20 1.0002e20 1.0000000001"),
        (np.float32([0.1, 0.1, 1 / 3]), "0.1 0.1 0.333"),
    ],
)
def test_numbers_that_differ_look_different(values, shown):
    assert repr(viz.arrays({"x": values})) == f"<Figure. x: {shown}.>"


def test_they_do_so_across_grids_and_in_the_arithmetic():
    assert "a: 0.1231. b: 0.1232." in repr(viz.arrays({"a": [0.1231], "b": [0.1232]}))
    assert "max(1.50001, 1.50002) = 1.50002" in repr(viz.window([1.50001, 1.50002], 2))


def test_a_dollar_is_a_dollar():
    figure = viz.images({"$x_{$": np.eye(2)}, label="from $5 to $^")
    figure.canvas.draw()
    assert not figure.axes[0].title.get_parse_math()


def test_a_window_of_nothing_but_omitted_nan_has_no_winner():
    marks, _ = explained([nan, nan], "max", 0, nan_policy="omit", kernel_size=2)
    assert {style for _, _, style in marks} == {"chosen", "struck"}


@pytest.mark.parametrize(
    "draw, shape, cure",
    [
        (viz.arrays, (8, 8, 3), "x[:, :, 0]"),
        (viz.arrays, (8, 8, 4), "x[:, :, 0]"),
        (viz.arrays, (2, 8, 8), "x[0]"),
        (viz.arrays, (2, 3, 8, 8), "x[0, 0]"),
        (viz.arrays, (5000,), "x[:16]"),
        (viz.arrays, (99, 99), "x[:8, :8]"),
        (viz.images, (8,), "x[None]"),
        (viz.images, (8, 8, 4), "x[:, :, :3]"),
        (viz.images, (8, 8, 1), "x[:, :, 0]"),
        (viz.images, (3, 8, 8), "x.transpose(1, 2, 0)"),
    ],
)
def test_the_advice_for_a_shape_is_a_cure(draw, shape, cure):
    x = np.ones(shape)
    with pytest.raises(ValueError, match=re.escape(cure)):
        draw({"x": x})
    assert draw({"x": eval(cure)}).axes


def test_a_figure_is_a_png_and_an_svg_that_takes_the_pages_colour():
    data, _ = viz.arrays({"<a & $b$>": [1, 2]})._repr_mimebundle_()
    assert data["image/png"].startswith(b"\x89PNG")
    html = data["text/html"]
    assert 'aria-label="&lt;a &amp; $b$&gt;: 1 2."' in html
    assert "currentColor" in html


def test_a_listing_is_the_source_that_runs():
    source = repr(viz.listing(loops.winner, cuda.beats))
    assert source.startswith("# From pooledu.backends.loops\ndef winner(")
    assert "# From pooledu.backends.cuda\n@cuda.jit(device=True)\ndef beats(" in source
    assert "@kernel\ndef max_rows(" in repr(viz.listing(numba.max_rows))
    html = viz.listing(loops.winner)._repr_html_()
    assert "pooledu/backends/loops.py" in html
    assert re.search(r"data-line='(\d+)'", html)[1] == str(loops.winner.__code__.co_firstlineno)


@pytest.mark.parametrize(
    "call, error, says",
    [
        (lambda: viz.window(np.ones((2, 2, 2)), 2), ValueError, r"x\[0\]"),
        (lambda: viz.window(np.ones((99, 99)), 2), ValueError, "9,801 elements"),
        (lambda: viz.window([1, 2], 10**6, 1, 10**6 - 1), ValueError, "With its padding"),
        (lambda: viz.window([1, 2], 2, op="min"), ValueError, "op='min'"),
        (lambda: viz.window([1, 2], 2, at=3), ValueError, "at=3"),
        (lambda: viz.arrays([1, 2]), TypeError, "must map titles"),
        (lambda: viz.images({"row": [1, 2]}), ValueError, r"row has shape \(2,\)"),
        (lambda: viz.images({"x": [[1]]}, limits=(2, 1)), ValueError, "limits="),
        (lambda: viz.listing(), TypeError, "needs a function"),
    ],
)
def test_bad_input(call, error, says):
    with pytest.raises(error, match=says):
        call()


def test_cells_that_no_window_reads_are_shaded():
    scene = Pooled(np.arange(6), "max", "input", "propagate", kernel_size=1, stride=3).scene()
    assert [cell.style == "shaded" for cell in scene.grids[0].rows[0]] == [0, 1, 1, 0, 1, 1]


def test_real_elements_are_spoken_of_only_where_some_are_not():
    assert "real element" not in repr(viz.window([1, 2, 3, 4], 2, op="avg"))
    assert "divisor" not in repr(viz.window([1, 2, 3, 4], 2, op="avg"))
    assert "is fixed" in repr(viz.window([1, 2, 3, 4], 2, op="avg", divisor=5))
    assert "2 real elements" in repr(viz.window([1, 2, 3, 4], 2, padding=1, at=1))


def test_a_position_may_be_an_array():
    at_a_tuple, at_an_array = (viz.window(np.eye(4), 2, at=at) for at in [(0, 1), np.array([0, 1])])
    assert repr(at_an_array) == repr(at_a_tuple)
