"""A downloaded chapter in a real JupyterLab, with a real kernel behind its explorer."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from tests.site.built import SITE

CHAPTER = "02-output-size.ipynb"
PATIENCE = 120_000  # milliseconds


@pytest.fixture
def address(tmp_path):
    shutil.copy(SITE / "_sources" / "notebooks" / CHAPTER, tmp_path)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    own_folders = {f"JUPYTER_{n}_DIR": str(tmp_path / n) for n in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | own_folders) as server:
        try:
            # This page is written once the server listens, and after the file that we read.
            opener = tmp_path / "RUNTIME" / f"jpserver-{server.pid}-open.html"
            deadline = time.monotonic() + PATIENCE / 1000
            while not opener.exists():
                assert server.poll() is None and time.monotonic() < deadline, "It did not start."
                time.sleep(0.2)
            found = json.loads(opener.with_name(f"jpserver-{server.pid}.json").read_text())
            yield f"{found['url']}lab/tree/{CHAPTER}?token={found['token']}"
        finally:
            server.terminate()


def test_a_widget_answers_a_click_and_a_slider(browser, address):
    with browser.new_context(viewport={"width": 1280, "height": 6000}) as context:
        context.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        tab = context.new_page()
        tab.goto(address)
        expect(tab.locator(".jp-RenderedImage img").first).to_be_visible()
        expect(tab.locator(".jp-OutputArea-output", has_text="def span")).to_be_visible()

        tab.locator(".jp-StatusBar-TextItem", has_text="Idle").wait_for()
        tab.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        explorer = tab.locator(".pooledu:has(.noUi-handle)")
        text, picture = explorer.locator(".pooledu-text"), explorer.locator("svg").last
        expect(text).to_contain_text("output[0] = max(3, 1, 4) = 4")
        expect(picture).to_have_attribute("aria-label", "output: 4 5 9")

        explorer.locator(".pooledu-buttons button").nth(1).click()
        expect(text).to_contain_text("output[1] = max(4, 1, 5) = 5")
        explorer.locator(".noUi-handle").first.press("ArrowLeft")
        expect(picture).to_have_attribute("aria-label", "output: 3 4 9 6")
