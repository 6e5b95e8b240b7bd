"""The explorers of the built site, which has no kernel."""

import pytest

from tests.site.built import CHAPTERS, PAGES, file_of

EXPLORED = [page for page in PAGES if "pooledu-static" in file_of(page).read_text("utf-8")]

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


def test_at_least_twelve_chapters_have_one():
    assert len(set(EXPLORED) & set(CHAPTERS)) >= 12


@pytest.mark.parametrize("page", EXPLORED)
def test_every_explorer_changes_its_pixels_when_used(tab, page):
    tab.emulate_media(color_scheme="dark", reduced_motion="reduce")
    tab.goto(file_of(page).as_uri())
    for explorer in tab.locator(".pooledu-static").all():
        picture = explorer.locator(".pooledu-grids")
        before = picture.screenshot()
        assert picture.screenshot() == before  # so that a change is the explorer's doing
        explorer.locator("input").last.press("End")
        assert picture.screenshot() != before
        picture.locator("button").first.click()
        assert explorer.locator("input").last.input_value() == "0"


@pytest.mark.parametrize("page", EXPLORED)
def test_no_setting_breaks_an_explorer_or_widens_its_page(tab, page):
    tab.goto(file_of(page).as_uri())
    for explorer in tab.locator(".pooledu-static").all():
        seen = [c.evaluate(PICTURES) for c in explorer.locator("input, select").all()]
        pictures = {picture for by_control in seen for picture in by_control}
        assert len(pictures) >= len(seen[-1]) > 0
        assert len(pictures) > 1
        assert not [picture for picture in pictures if "undefined" in picture]
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
