"""The system's Chromium, for printing the site and for testing it."""

import contextlib
import os
import shutil
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

# The first is Chromium without its windows, which is all that tests and printing need.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else NAMES
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        raise FileNotFoundError(
            f"No browser was found as {' or '.join(names)}. "
            "Install Chromium, or set CHROMIUM to the path of Chromium or Chrome."
        )
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it
