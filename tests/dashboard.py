"""Driving the dashboard in Chromium, for the browser tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def serve(command=None, cwd=ROOT, env=None):
    """Start a dashboard on a free port, and yield its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_HEADLESS": "true"}
    process = subprocess.Popen(
        command or [sys.executable, "-m", "streamlit", "run", "app.py"],
        cwd=cwd,
        env=os.environ | settings | (env or {}),
        stdout=subprocess.DEVNULL,
    )
    url, direct = (
        f"http://127.0.0.1:{port}",
        urllib.request.build_opener(urllib.request.ProxyHandler({})),
    )
    try:
        for _ in range(600):
            assert process.poll() is None, "the dashboard ended before it answered"
            try:
                direct.open(f"{url}/_stcore/health", timeout=5).close()
                break
            except OSError:
                time.sleep(0.1)
        yield url
    finally:
        process.kill()
        process.wait()


@contextmanager
def open_browser():
    with sync_playwright() as playwright:
        names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
        paths = (*map(shutil.which, names), playwright.chromium.executable_path)
        path = next((p for p in paths if p and Path(p).exists()), None)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


class Dashboard:
    def __init__(self, browser, url, path="", scheme="light"):
        context = browser.new_context(viewport={"width": 1280, "height": 720}, color_scheme=scheme)
        self.page = context.new_page()
        self.page.set_default_timeout(60_000)
        self.page.goto(f"{url}/{path}")
        self.headline = self.page.locator(".cs-headline").first
        self.chips = self.page.locator(".cs-chips").first.locator(".cs-chip")

    def settle(self):
        """Wait until the script has run and nothing is being redrawn."""
        for _ in range(2):
            self.page.wait_for_timeout(250)
            expect(self.page.get_by_test_id("stApp")).to_have_attribute(
                "data-test-script-state", "notRunning", timeout=60_000
            )

    def upload(self, path):
        self.page.locator("input[type=file]").first.set_input_files(path)
        self.page.get_by_text(Path(path).name).first.wait_for()
        self.settle()

    def go(self, title):
        self.page.get_by_role("link", name=title, exact=True).first.click()
        self.settle()

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).first.click()
        self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.settle()

    def slider(self, key):
        return self.page.locator(f".st-key-{key}").get_by_role("slider")

    def nudge(self, key, steps):
        for _ in range(abs(steps)):
            self.slider(key).press("ArrowRight" if steps > 0 else "ArrowLeft")
        self.settle()

    def chart(self, key):
        """The traces that a chart holds."""
        plot = self.page.locator(f".st-key-{key} .js-plotly-plot")
        plot.locator(".main-svg").first.wait_for()
        return plot.evaluate("p => p.data.map(t => ({name: t.name, x: t.x, y: t.y}))")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible(timeout=60_000)
