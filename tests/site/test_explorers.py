"""The explorers of the built site, which has no kernel."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from pooledu import viz
from pooledu.drawing.explorer import Frames
from tests.site.built import CHAPTERS, PAGES, file_of

EXPLORED = [page for page in PAGES if "pooledu-static" in file_of(page).read_text("utf-8")]
HEADER = 60  # pixels of the page that its header hides

# Gives a control each of its values in turn, and leaves it as it was.
PICTURES = """control => {
    const grids = control.closest(".pooledu-static").querySelector(".pooledu-grids");
    const [key, values] =
        control.type === "checkbox" ? ["checked", [false, true]] :
        control.type === "range" ? ["value", [...Array(+control.max + 1).keys()]] :
        ["selectedIndex", [...control.options].map(option => option.index)];
    const show = value => {
        control[key] = value;
        control.dispatchEvent(new Event("input"));
        return grids.innerHTML + grids.nextElementSibling.innerHTML;
    };
    const first = control[key], pictures = values.map(show);
    show(first);
    return pictures;
}"""

# After a change of size, the explorers fit themselves to it in the next frame.
REDRAWN = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"

# The smallest font in pixels, and the widest text as a share of its cell.
TEXT_SIZES = """explorer => {
    const texts = [...explorer.querySelectorAll("text")];
    const size = text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
    const share = text => text.getBBox().width / 44;
    return [Math.min(...texts.map(size)), Math.max(...texts.map(share))];
}"""


def test_at_least_twelve_chapters_have_one():
    assert len(set(EXPLORED) & set(CHAPTERS)) >= 12


@pytest.mark.parametrize("page", EXPLORED)
def test_every_explorer_on_a_phone(tab, page):
    """In one visit, since loading the page takes most of the time."""
    tab.emulate_media(color_scheme="dark", reduced_motion="reduce")
    tab.goto(file_of(page).as_uri())
    for explorer in tab.locator(".pooledu-static").all():
        assert_controls_and_explanation_share_the_screen(explorer)
        assert_no_setting_breaks_it(explorer)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
        assert_its_pixels_change_when_it_is_used(explorer)

    tab.set_viewport_size({"width": 375, "height": 560})
    tab.evaluate(REDRAWN)
    for explorer in tab.locator(".pooledu-static").all():
        assert_no_text_is_under_10_pixels_or_outside_its_cell(explorer)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375


def assert_controls_and_explanation_share_the_screen(explorer):
    text = explorer.locator(".pooledu-text").bounding_box()
    assert text["y"] + text["height"] - explorer.bounding_box()["y"] <= 844 - HEADER


def assert_no_setting_breaks_it(explorer):
    seen = [control.evaluate(PICTURES) for control in explorer.locator("input, select").all()]
    pictures = {picture for by_control in seen for picture in by_control}
    assert len(pictures) >= len(seen[-1]) > 0
    assert len(pictures) > 1
    assert not [picture for picture in pictures if "undefined" in picture]


def assert_its_pixels_change_when_it_is_used(explorer):
    picture = explorer.locator(".pooledu-grids")
    before = picture.screenshot()
    assert picture.screenshot() == before  # so that a change is the explorer's doing
    explorer.locator("input").last.press("End")
    assert picture.screenshot() != before
    picture.locator("button").first.click()
    assert explorer.locator("input").last.input_value() == "0"


def assert_no_text_is_under_10_pixels_or_outside_its_cell(explorer):
    for control in [*explorer.locator(".pooledu-controls input").all(), None]:
        if (zoom := explorer.locator(".pooledu-zoom", has_text="Enlarge")).is_visible():
            assert not explorer.locator("text:visible").count()
            zoom.click()
        smallest, widest = explorer.evaluate(TEXT_SIZES)
        assert smallest >= 10 and widest <= 1
        if control and control.is_enabled():
            control.press("End")


def test_a_figure_with_small_text_can_be_enlarged(tab):
    tab.goto(file_of("notebooks/22-how-a-gpu-runs").as_uri())
    frame = tab.locator(".pooledu-rich:has(> .enlarge:visible)").first
    before = frame.locator("svg").first.bounding_box()["width"]
    frame.get_by_role("button", name="Enlarge").click()
    assert frame.locator("svg").first.bounding_box()["width"] >= 1.2 * before
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390


def test_both_sides_of_a_fix_and_both_halves_of_a_cube_can_be_picked(tab):
    tab.goto(file_of("notebooks/14-paddle-divisor").as_uri())
    for title, told in [("before", "Before: "), ("depth 0", "out[0, 1, 1]")]:
        explorer = tab.locator(".pooledu", has=tab.get_by_text(title, exact=True)).first
        explorer.locator(".pooledu-panel", has_text=title).locator("button").last.click()
        picker = explorer.locator("input").last
        assert picker.input_value() == picker.get_attribute("max") != "0"
        expect(explorer.locator(".pooledu-text")).to_contain_text(told)


def test_while_python_does_not_answer_the_controls_go_back_to_the_picture(tab, tmp_path):
    explorer = viz.explore([3, 1, 4, 1], vary={"op": ["max", "avg"]})
    (file := tmp_path / "page.html").write_text(explorer._html(), "utf-8")
    tab.goto(file.as_uri())
    slow = "key => void (pooleduKernels = {[key]: () => new Promise(then => window.answer = then)})"
    tab.evaluate(slow, explorer._id)
    tab.locator("select").select_option("avg")
    expect(tab.locator(".pooledu-notice")).to_contain_text("move the control again")
    expect(tab.locator("select")).to_have_value("max")

    frame = Frames(explorer).after_a_move((1,), 0)
    tab.evaluate("text => answer(JSON.parse(text))", json.dumps(frame))
    expect(tab.locator(".pooledu-text")).to_contain_text("(3 + 1) / 2")
    expect(tab.locator("select")).to_have_value("avg")
    expect(tab.locator(".pooledu-notice")).to_be_hidden()


def test_a_phone_shows_all_of_an_array_of_28_by_28_which_can_be_enlarged(
    tab, tmp_path, monkeypatch
):
    monkeypatch.setenv("POOLEDU_STATIC", "1")
    explorer = viz.explore(np.arange(784).reshape(28, 28), vary={"op": ["max", "avg"]})
    (file := tmp_path / "page.html").write_text(explorer._repr_mimebundle_()["text/html"], "utf-8")
    tab.goto(file.as_uri())
    expect(tab.locator(".pooledu-text")).to_be_in_viewport(ratio=1)
    expect(tab.locator(".pooledu-board").first).to_be_in_viewport(ratio=1)
    tab.get_by_role("button", name="Enlarge").click()
    assert tab.locator(".pooledu-board").first.bounding_box()["width"] >= 28 * 30
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("motion", ["reduce", "no-preference"])
def test_play_slides_the_window_as_the_output_fills_in(tab, motion):
    tab.emulate_media(reduced_motion=motion)
    tab.clock.install()
    tab.goto(file_of(PAGES[0]).as_uri())
    window, arrow = tab.locator(".pooledu-window"), tab.locator(".pooledu-links path")
    outputs = tab.locator(".pooledu-board").last.locator("text:visible")
    first = window.get_attribute("style"), arrow.get_attribute("d")
    tab.clock.pause_at(tab.evaluate("Date.now() / 1000") + 60)
    tab.get_by_role("button", name="Play").click()
    assert outputs.all_text_contents() == ["7"]
    tab.clock.run_for(1000)
    assert outputs.all_text_contents() == ["7", "8"]
    assert window.get_attribute("style") != first[0] and arrow.get_attribute("d") != first[1]
    glides = window.evaluate("window => getComputedStyle(window).transitionDuration") != "0s"
    assert glides == (motion != "reduce")
    tab.clock.run_for(10_000)
    assert outputs.count() == 6 and tab.get_by_role("button", name="Play").is_visible()


def test_after_back_the_controls_still_match_the_picture(tab):
    tab.goto(file_of(PAGES[0]).as_uri())
    tab.locator(".pooledu select").select_option("avg")
    tab.locator(".pooledu input").last.press("End")
    tab.get_by_role("link", name="cheat sheet").first.click()
    tab.wait_for_url("**/cheat-sheet.html")
    tab.go_back()
    text = tab.locator(".pooledu-text").inner_text()
    assert (tab.locator(".pooledu select").input_value() == "max") == ("= max(" in text)
    assert (tab.locator(".pooledu input").last.input_value() == "0") == ("output[0, 0]" in text)


def test_the_divisor_is_greyed_under_max(tab):
    tab.goto(file_of("notebooks/03-padding").as_uri())
    op, _, divisor = tab.locator(".pooledu select").all()
    assert divisor.is_enabled()
    op.select_option("max")
    assert divisor.is_disabled()


def test_an_omitted_nan_is_not_ringed(tab):
    tab.goto(file_of("notebooks/06-nan").as_uri())
    tab.locator(".pooledu select").first.select_option("omit")
    tab.locator(".pooledu-buttons button").nth(2).click()
    marks = tab.locator(".pooledu .pooledu-marks")
    assert (marks.locator(".is-struck").count(), marks.locator(".is-ringed").count()) == (4, 0)


def test_a_trace_marks_its_lines_and_opens_the_rest(tab):
    tab.goto(file_of("notebooks/09-memory").as_uri())
    explorer = tab.locator(".pooledu").nth(1)
    assert "tile[t + 2] = x[o + 2]" in " ".join(explorer.locator(".is-marked").all_inner_texts())
    more = explorer.locator("details").first
    expect(more.locator("li").first).to_be_hidden()
    more.get_by_text("more like it").click()
    expect(more.locator("li").first).to_be_visible()
