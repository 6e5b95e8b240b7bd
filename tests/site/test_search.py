"""A reader who types a question into the book's search is led to its answer."""

import re
from urllib.parse import quote

import pytest

from tests.site.built import file_of

QUESTIONS = {
    "start": ["What do I need?", "My port gives other numbers"],
    "01": [
        "Why pool?",
        "Why not a strided convolution?",
        "Why pool, and why not a strided convolution?",
        "Max or average, on a real photograph?",
    ],
    "02": [
        "Why is 25 halved 12?",
        "Where did my last row go?",
        "Why does ceil mode disagree with its formula?",
        "Dilation",
    ],
    "03": ["SAME or VALID?", "Padded with 0 or -inf?", "Does padding count in the average?"],
    "04": [
        "What do the indices index?",
        "Who wins a tie?",
        "Why does unpooling give the wrong size?",
    ],
    "05": ["Overlapping windows?", "Ties?", "Where do finite differences mislead?"],
    "06": [
        "Why did my NaN vanish?",
        "Why did my NaN vanish, or turn into -3.4e38?",
        "float16",
        "NaN evaporated",
    ],
    "07": ["Sizes that do not divide?", "Strided views", "What does each cost?"],
    "08": ["Threads, blocks, the guard", "Can I ignore the low-occupancy warning?"],
    "09": [
        "Coalescing",
        "Warp reductions",
        "Why does it pass without a barrier?",
        "Why can't a shared array's size be an argument?",
        "When does tiling lose?",
    ],
    "10": ["Races, atomics, gather", "Why is my training not reproducible?"],
    "11": ["The memory limit", "Honest timing", "Why is my kernel slower than the CPU?"],
    "17": ["Which inputs would have caught each of these?"],
    "18": ["Why do their answers differ?", "How do I port a layer exactly?"],
    "19": ["Which windows does adaptive pooling use?", "RoI"],
    "20": ["Is pooling really shift invariant?"],
    "21": ["What do these bugs do to a real network?"],
}


@pytest.mark.parametrize(
    "page, question", [(page, each) for page, asked in QUESTIONS.items() for each in asked]
)
def test_the_answer_is_among_the_first_three_results(tab, page, question):
    tab.goto(f"{file_of('search').as_uri()}?q={quote(question)}")
    tab.locator(".search-summary", has_text=re.compile("finished|did not match")).wait_for()
    links = tab.locator("ul.search > li > a").evaluate_all("links => links.map(a => a.pathname)")
    found = [link.rpartition("/")[2] for link in links[:3]]
    assert any(name.startswith(page) for name in found), found
