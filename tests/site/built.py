"""Where `make book` leaves the site, and what should be in it."""

from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"

_toc = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
PAGES = [_toc["root"], *(page["file"] for part in _toc["parts"] for page in part["chapters"])]
CHAPTERS = [page for page in PAGES if page.startswith("notebooks/")]


def file_of(page):
    return SITE / f"{page}.html"
