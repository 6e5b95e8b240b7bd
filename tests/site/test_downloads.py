import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup

from tests.site.built import CHAPTERS, ROOT, SITE, file_of

each_chapter = pytest.mark.parametrize("page", CHAPTERS)


def links_of(path):
    return [
        a["href"] for a in BeautifulSoup(path.read_text("utf-8"), "html.parser")("a", href=True)
    ]


def offered(path):
    [link] = {link for link in links_of(path) if link.endswith(".ipynb") and "://" not in link}
    return nbformat.read(path.parent / link, as_version=4)


def build_a_copy(folder, pages, settings, **env):
    """Of these pages alone, with no cell run. Gives the site, and what the build printed."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8")) | settings
    config["execute"]["execute_notebooks"] = "off"
    extensions = config["sphinx"]["local_extensions"]
    extensions |= {name: str(ROOT / where) for name, where in extensions.items()}
    (folder / "_config.yml").write_text(yaml.safe_dump(config))
    toc = {"format": "jb-book", "root": "book/start", "chapters": [{"file": p} for p in pages]}
    (folder / "_toc.yml").write_text(yaml.safe_dump(toc))
    for name in ("book", "notebooks"):
        shutil.copytree(ROOT / name, folder / name)
    command = [Path(sys.executable).with_name("jupyter-book"), "build", folder]
    built = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    return folder / SITE.relative_to(ROOT), built.stdout


def test_the_site_offers_the_wheel_and_every_chapter():
    page = file_of("book/downloads")
    assert "{{" not in BeautifulSoup(page.read_text("utf-8"), "html.parser").article.text
    wheel, chapters = (page.parent / x for x in links_of(page) if x.endswith((".whl", ".zip")))
    with zipfile.ZipFile(wheel) as archive:
        assert "pooledu/py.typed" in archive.namelist()
    with zipfile.ZipFile(chapters) as archive:
        notebooks = {f"{Path(chapter).name}.ipynb" for chapter in CHAPTERS}
        assert set(archive.namelist()) == notebooks | {wheel.name, "constraints.txt"}


@each_chapter
def test_a_downloaded_chapter_reads_well_before_it_is_run(page):
    notebook = offered(file_of(page))
    nbformat.validate(notebook)
    assert "%pip install pooledu-" in notebook.cells[0].source
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            assert not re.search(r"```\{|:::|\{\w+\}`", cell.source), "a MyST directive or role"
            assert not re.search(r"\]\((?!https://|#)\S+\.(md|ipynb)", cell.source), "a dead link"
        shown = [output.data for output in cell.get("outputs", []) if "data" in output]
        if "viz.listing(" in cell.source:
            assert "def " in shown[-1]["text/markdown"]
        assert all("image/png" in data for data in shown if "<Figure." in data["text/plain"])


@each_chapter
def test_a_downloaded_chapter_folds_what_the_web_folds(page):
    web = BeautifulSoup(file_of(page).read_text("utf-8"), "html.parser")
    cells = offered(file_of(page)).cells
    texts = [cell.source for cell in cells if cell.cell_type == "markdown"]
    in_sight = re.sub(r"(?s)<details>.*?</details>", "", "\n".join(texts))
    for paragraph in web.select("details.answer > p:not(:has(*))"):
        assert paragraph.text[:60] not in in_sight
    shown = [
        o.get("data", {}).get("text/html", "") for cell in cells for o in cell.get("outputs", [])
    ]
    folded = [html for html in shown if html.startswith("<details><summary>Show the answer")]
    assert len(folded) == len(web.select("details.answer .cell_output > *")) > 0


def test_the_download_button_saves_a_notebook_even_from_a_file(tab):
    tab.goto((page := file_of(CHAPTERS[0])).as_uri())
    tab.locator(".dropdown-download-buttons > button").click()
    with tab.expect_download() as started:
        tab.get_by_role("link", name=".ipynb").click()
    assert started.value.suggested_filename == f"{page.stem}.ipynb" and tab.url == page.as_uri()
    assert nbformat.read(started.value.path(), 4) == offered(page)


@each_chapter
def test_no_repository_is_invented(page):
    configured = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))["repository"]["url"]
    launchers = [x for x in links_of(file_of(page)) if re.search("mybinder|colab.research", x)]
    assert bool(launchers) == bool(configured)


def test_a_published_book_has_launch_buttons_and_links_back(tmp_path):
    published = {
        "repository": {"url": "https://github.com/OWNER/NAME", "branch": "main"},
        "html": {"baseurl": "https://example.org/book/"},
    }
    pages = [CHAPTERS[number - 1] for number in (1, 3, 18)]  # 18 links to a section of 3
    site, _ = build_a_copy(tmp_path, pages, published)
    chapter = site / f"{CHAPTERS[0]}.html"
    path = f"{CHAPTERS[0]}.ipynb"
    assert {
        f"https://mybinder.org/v2/gh/OWNER/NAME/main?urlpath=lab/tree/{path}",
        f"https://colab.research.google.com/github/OWNER/NAME/blob/main/{path}",
    } <= set(links_of(chapter))
    assert not [link for link in links_of(site / "book" / "start.html") if "mybinder" in link]
    text = "\n".join(cell.source for cell in offered(chapter).cells)
    assert "%pip install https://example.org/book/downloads/pooledu-" in text
    assert "(https://example.org/book/notebooks/02-output-size.html)" in text

    cells = [cell for page in pages for cell in offered(site / f"{page}.html").cells]
    text = "\n".join(cell.source for cell in cells)
    sections = set(re.findall(r"\(https://example.org/book/(notebooks/\S+)\.html#([^)]+)\)", text))
    assert ("notebooks/03-padding", "same-is-not-padding-1") in sections
    for page, anchor in sections:
        assert f'id="{anchor}"' in file_of(page).read_text("utf-8"), (page, anchor)


def test_a_fork_on_github_pages_fills_in_its_own_addresses(tmp_path):
    workflow = (ROOT / ".github/workflows/pages.yml").read_text("utf-8")
    variables = {
        "BOOK_REPOSITORY": "https://github.com/OWNER/NAME",
        "BOOK_SITE": "https://example.org/book",
        "BOOK_COLAB_BRANCH": "for-colab",
    }
    assert set(re.findall(r"(BOOK_\w+):", workflow)) == set(variables)
    no_npm = str(Path(sys.executable).parent)  # which is quicker
    site, _ = build_a_copy(tmp_path, CHAPTERS[:1], {}, PATH=no_npm, **variables)
    chapter = site / f"{CHAPTERS[0]}.html"
    colab = "https://colab.research.google.com/github/OWNER/NAME/blob/for-colab"
    assert f"{colab}/{chapter.stem}.ipynb" in links_of(chapter)
    [wheel] = site.glob("downloads/*.whl")
    first = offered(chapter).cells[1]
    assert f'wheel = "https://example.org/book/downloads/{wheel.name}"' in first.source
    assert first.metadata.cellView == "form"


def test_github_pages_is_told_to_keep_folders_like_static():
    assert (SITE / ".nojekyll").exists()


@each_chapter
def test_the_cell_for_colab_is_not_on_the_page(page):
    assert "@title" not in file_of(page).read_text("utf-8")


def test_without_npm_the_book_says_what_it_left_out_and_links_to_the_notebook(tmp_path):
    pages = ["notebooks/10-backward", "book/playground"]
    site, printed = build_a_copy(tmp_path, pages, {}, PATH=str(Path(sys.executable).parent))
    assert re.search("Left out: the exercises' editors .* npm is not installed", printed)
    assert "searchindex.js" in (site / "search.html").read_text("utf-8")

    for page, count in zip(pages, (3, 2), strict=True):
        path = site / f"{page}.html"
        html = BeautifulSoup(path.read_text("utf-8"), "html.parser")
        assert not html.select(".workbench, script[src*='in-page'], script[src*='answers']")
        notes = html.select("p:-soup-contains('cannot run code')")
        assert len(notes) == count
        for note in notes:
            notebook, wheel = (path.parent / link["href"] for link in note("a"))
            assert wheel.suffix == ".whl" and wheel.is_file()
            assert page == "book/playground" or nbformat.read(notebook, as_version=4).cells
