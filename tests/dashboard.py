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
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).resolve().parents[1]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# A test's page lives for seconds, which does not repay V8's optimising compilers and their threads.
SHORT_LIVED = "--js-flags=--max-opt=1 --single-threaded --min-semi-space-size=64"
WHOLE, SHELL = ("chromium", "chromium-browser", "google-chrome"), "chromium-headless-shell"
BOX = 'input[aria-label="{}"]:not([data-retained] *)'
PLOT = ":is(.st-key-{0}, figure.cs-{0}) .js-plotly-plot"
UNDRAWN = "[data-stale=true], [data-retained], [data-testid=stSkeleton], [data-fetching]"
CONTROLS = """() => {
  const shown = {}, all = (within, what) => [...within.querySelectorAll(what)];
  for (const input of all(document, '.stElementContainer input[aria-label]')) {
    const many = input.closest('.stMultiSelect');
    shown[input.ariaLabel] =
      many ? all(many, '[data-tag]').map(tag => tag.ariaLabel)
      : input.type == 'range' ? input.ariaValueText
      : input.type == 'checkbox' ? input.checked : input.value;
  }
  for (const group of all(document, '[role=radiogroup]'))
    shown[group.ariaLabel] = group.querySelector('[aria-checked=true]')?.textContent;
  return shown;
}"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(command=None, cwd=ROOT, env=None, port=None):
    """Start a dashboard, and yield its address."""
    port = port or free_port()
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
def open_browser(lean=False):
    """Chromium as users run it or, if `lean`, in the form that costs the least processor time."""
    with sync_playwright() as playwright:
        names = (os.environ.get("CHROMIUM", ""), *((SHELL, *WHOLE) if lean else (*WHOLE, SHELL)))
        paths = (*map(shutil.which, names), playwright.chromium.executable_path)
        path = next((p for p in paths if p and Path(p).exists()), None)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
        flags = [*QUIET, SHORT_LIVED] if lean else QUIET
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        yield browser
        browser.close()


class Dashboard:
    def __init__(self, browser, url, path="", scheme="light", latency=0, beside=None, script=None):
        """`latency` is the round trip, in ms. With `beside`, this is a tab of that browser.
        `script` runs before the page's own."""
        self.latency, self._state, self._runs = latency, "asked", 0
        self.sent = 0  # messages to the server
        self.cacheable = 0  # messages that the server may later refer to, and not send
        look = {"viewport": {"width": 1280, "height": 720}, "color_scheme": scheme}
        context = beside.page.context if beside else browser.new_context(**look)
        self.page = context.new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("websocket", self._listen)
        if script:
            self.page.add_init_script(script)
        self.page.goto(f"{url}/{path}")
        self.headline = self.page.locator(".cs-headline").first
        self.chips = self.page.locator(".cs-chips").first.locator(".cs-chip")

    def _listen(self, socket):
        """Follow whole runs of the page, since the page itself does not show one on its way."""

        def sent(frame):
            message, self.sent = BackMsg.FromString(frame), self.sent + 1
            if message.HasField("rerun_script") and not message.rerun_script.fragment_id:
                self._state = "asked"

        def received(frame):
            message = ForwardMsg.FromString(frame)
            self.cacheable += message.metadata.cacheable
            if message.HasField("navigation"):  # a fragment's run sends none
                self._state, self._runs = "running", self._runs + 1
            elif message.HasField("script_finished") and self._state == "running":
                cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
                self._state = "running" if cut_short else "idle"

        socket.on("framesent", sent)
        socket.on("framereceived", received)

    def settle(self):
        """Wait until every action is answered and drawn, and a round trip brings nothing more."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            before = self._state, self._runs
            self.page.evaluate(
                "ms => new Promise(done => setTimeout(done, ms))", 200 + self.latency
            )
            if before == (self._state, self._runs) == ("idle", self._runs):
                stale = self.page.locator(UNDRAWN)
                if not stale.count():
                    return
        undrawn = self.page.locator(UNDRAWN).evaluate_all(
            "all => all.map(e => e.cloneNode().outerHTML)"
        )
        raise AssertionError(f"the page did not settle: {self._state}, with {undrawn[:5]}")

    def upload(self, path, key="upload"):
        self.page.locator(f".st-key-{key} input[type=file]").first.set_input_files(path)
        self.page.get_by_text(name := Path(path).name).first.wait_for()
        # The box names the file while it is on its way, and is emptied once the server has it.
        self.page.get_by_test_id("stFileUploader").get_by_text(name).wait_for(state="detached")
        self.settle()

    def go(self, title):
        self.page.get_by_role("link", name=title, exact=True).first.click()
        self.settle()

    def first_model(self):
        """LP-SVM's page draws itself again once the model is chosen, with no action to wait for."""
        self.sees("Proven. No")
        self.settle()

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).first.click()
        self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.settle()

    def whole_map(self):
        """Wait until the explorer has every step, and the page has noticed."""
        self.settle()
        self.sees("drag across it")
        expect(self.page.get_by_role("button", name="Stop", exact=True)).to_have_count(
            0, timeout=60_000
        )
        self.settle()

    def slider(self, name):
        return self.page.get_by_role("slider", name=name)

    def nudge(self, name, steps):
        for _ in range(abs(steps)):
            self.slider(name).press("ArrowRight" if steps > 0 else "ArrowLeft")
        self.settle()

    def drag(self, name, share, release=True):
        """Drag a slider of the explorer or of Present to this share of its length."""
        mouse, slider = self.page.mouse, self.slider(name)
        rail, now = slider.bounding_box(), slider.evaluate("s => s.value / (+s.max || 1)")
        for step, at in ((mouse.down, now), (mouse.up if release else list, share)):
            x, y = rail["x"] + 8 + (rail["width"] - 16) * at, rail["y"] + rail["height"] / 2
            mouse.move(x, y, steps=3)
            step()

    def box(self, label):
        return self.page.locator(BOX.format(label))

    def focus(self, label):
        """In one step, because Playwright's own can focus a widget that was just replaced."""
        self.page.wait_for_function(
            "what => (document.querySelector(what)?.focus(), document.activeElement.matches(what))",
            arg=BOX.format(label),
        )

    def type(self, label, text, then="Enter"):
        """Without `then`, the text is sent only when the next action takes the focus."""
        self.box(label).fill(str(text))
        if then:
            self.box(label).press(then)

    def choose(self, label, option):
        box = self.box(label)
        box.scroll_into_view_if_needed()
        # A scroll closes the list, and its event comes with the next frame.
        self.page.evaluate(
            "new Promise(f => requestAnimationFrame(() => requestAnimationFrame(f)))"
        )
        box.click()
        box.fill("")
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()

    def unfold(self, label):
        fold = self.page.locator("details", has=self.page.get_by_text(label, exact=True))
        if fold.get_attribute("open") is None:
            fold.locator("summary").click()
            self.settle()
            self.page.wait_for_function("!document.querySelector('details[style*=height]')")

    def cell(self, key, row, column):
        """A table is a canvas. This is its text for screen readers, which has the visible rows."""
        return self.page.locator(f".st-key-{key}").get_by_test_id(f"glide-cell-{column}-{row}")

    def edit_cell(self, key, row, column, text):
        """From the keyboard: go to the table's first cell, walk to this one, and type."""
        table, keyboard = self.page.locator(f".st-key-{key} canvas").first, self.page.keyboard
        chosen = table.locator("td[aria-selected=true]")
        table.scroll_into_view_if_needed()
        # It takes a selection only once it has seen the mouse over it.
        for wiggle in range(30):
            self.page.locator(f".st-key-{key} .dvn-scroller").hover(
                position={"x": 20 + wiggle, "y": 150}
            )
            self.page.wait_for_timeout(300)
            if chosen.count():
                break
            table.evaluate("table => (table.blur(), table.focus())")
        for _ in range(100):
            chosen.focus()
            x, y = map(int, chosen.get_attribute("id").split("-")[2:])
            if (x, y) == (column, row):
                break
            across = "ArrowRight" if x < column else "ArrowLeft"
            keyboard.press(across if x != column else "ArrowDown" if y < row else "ArrowUp")
            expect(chosen).not_to_have_id(f"glide-cell-{x}-{y}")
        keyboard.press("Enter")
        editor = self.page.locator(".gdg-clip-region input").first
        editor.fill(str(text))
        self.page.wait_for_timeout(200)
        editor.press("Enter")
        expect(editor).to_have_count(0)

    def click_point(self, key, trace, point):
        plot = self.page.locator(PLOT.format(key))
        marker = plot.locator(".scatterlayer .trace").nth(trace).locator(".point").nth(point)
        # Plotly takes a click only on a point that it has seen the mouse over.
        for wiggle in range(100):
            marker.scroll_into_view_if_needed()
            box = marker.bounding_box()
            x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            self.page.mouse.move(x + wiggle % 2, y, steps=2)
            self.page.wait_for_timeout(150)
            if plot.evaluate("(p, k) => p._hoverdata?.[0]?.pointNumber === k", point):
                break
        self.page.mouse.down()
        self.page.mouse.up()
        self.settle()

    def drag_count(self, share, release=True):
        self.drag("How many attributes?", share, release)

    def download(self, button):
        with self.page.expect_download() as arrival:
            self.page.get_by_role("button", name=button, exact=True).click()
        return arrival.value

    def controls(self):
        """What every widget on the page shows, by its label."""
        return self.page.evaluate(CONTROLS)

    def address(self):
        """Without the name of the work."""
        return {k: v for k, v in parse_qs(urlsplit(self.page.url).query).items() if k != "work"}

    def reload(self):
        self._state = "asked"
        self.page.reload()
        self.settle()

    def chart(self, key):
        """The traces that a chart holds."""
        plot = self.page.locator(PLOT.format(key))
        plot.locator(".main-svg").first.wait_for()
        return plot.evaluate("p => p.data.map(t => ({name: t.name, x: t.x, y: t.y}))")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible(timeout=60_000)
