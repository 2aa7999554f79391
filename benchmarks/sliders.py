"""The explorer in Chromium: its frames, its steps' first answers, and what it is sent."""

import json
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page
from plotly.offline import get_plotlyjs

from benchmarks.marts import mart
from benchmarks.measure import DATA, print_header, print_row
from tests.dashboard import Dashboard, open_browser, serve
from tests.hardship import delayed

TELCO, CARDS = DATA / "churn" / "telco.csv", DATA / "churn" / "card_churn.csv"
VISITORS = 5
# Times each move of the pointer until the frame that shows it has been painted. A move counts only
# if it changed the first chart, so that moves within one region do not flatter the median.
TIMER = """() => {
  window.frames_ = [];
  const plot = document.querySelector('.js-plotly-plot');
  const timeIt = () => {
    const start = performance.now(), before = plot.data, {port1, port2} = new MessageChannel();
    window.painted = new Promise(done => port1.onmessage = () => {
      if (plot.data !== before) frames_.push(performance.now() - start);
      done();
    });
    requestAnimationFrame(() => port2.postMessage(0));
  };
  if (!window.isTimed) addEventListener('pointermove', timeIt, true);
  window.isTimed = true;
}"""
# The peer: a slider, and two charts with as many lines and points as ours.
BARE = """<input type=range max=100 style="width:290px"><div></div><div></div><script>
  const plots = document.querySelectorAll('div'), slider = document.querySelector('input');
  const draw = () => SHAPES.forEach(({lengths, width, height}, k) => Plotly.react(
    plots[k],
    lengths.map((length, j) => ({
      y: Array.from({length}, (_, x) => j + Math.sin(x + slider.valueAsNumber)), mode: 'lines',
    })),
    {width, height, showlegend: false, margin: {l: 46, r: 8, t: 6, b: 20}},
  ));
  slider.oninput = () => requestAnimationFrame(draw);
  draw();
</script>"""
SHAPES = """plots => plots.map(({data, layout: {width, height, shapes}}) => ({
  lengths: data.filter(({line}) => line && line.width !== 0).flatMap(({x}) => {
    const lines = x.filter(value => value === null).length;  // one trace can hold several
    return lines ? Array(lines).fill(x.length / lines - 1) : [x.length];
  }).concat(shapes.filter(({path}) => path).map(({path}) => path.split('L').length)),
  width, height,
}))"""
STEPS = """() => {
  const {state} = document.querySelector('.cs-explorer').link.explorer;
  return state.slices.size >= state.content.sliders[0].steps.length;
}"""


def drag(pages: list[Page], selector: str) -> list[float]:
    """Drag across an element and back, on all pages in step. Return the first's frame times."""
    boxes = [page.locator(selector).bounding_box() for page in pages]
    pages[0].evaluate(TIMER)
    shares = [*np.linspace(0.25, 0.85, 20), *np.linspace(0.85, 0.25, 20)]
    for k, share in enumerate(shares):
        for page, box in zip(pages, boxes, strict=True):
            down = (1 - share) * 0.8 if "svg" in selector else 0.5
            page.mouse.move(box["x"] + share * box["width"], box["y"] + down * box["height"])
            if k == 0:
                page.mouse.down()
            page.evaluate("window.painted")
    return pages[0].evaluate("frames_")


def explore(browser: Browser, url: str, file: Path, latency: int = 0) -> Dashboard:
    visitor = Dashboard(browser, url, latency=latency)
    visitor.page.set_default_timeout(600_000)
    visitor.upload(file)
    visitor.page.get_by_role("link", name="LP-SVM", exact=True).first.click()
    visitor.page.locator(".cs-explorer .cs-chip").first.wait_for()
    return visitor


def frames(browser: Browser, url: str) -> None:
    print_header("A frame during a drag, on Telco", "Median", "A bare Plotly page", "Ratio")
    controls = {"C1": "[aria-label^=C1]", "C2": "[aria-label^=C2]", "The map": ".cs-map svg"}
    for latency in (0, 400):
        with delayed(url, latency) as slow:
            visitor, peer = explore(browser, slow, TELCO, latency), browser.new_page()
            visitor.whole_map()
            shapes = visitor.page.locator(".js-plotly-plot").evaluate_all(SHAPES)
            scripts = (
                f"<script>{get_plotlyjs()}</script><script>SHAPES = {json.dumps(shapes)}</script>"
            )
            peer.set_content(scripts + BARE)
            for name, selector in controls.items():
                ours, theirs = [], []
                for _ in range(3):  # in turns, so that both meet the same moods of the machine
                    ours += drag([visitor.page], selector)
                    visitor.page.mouse.up()
                    visitor.whole_map()
                    theirs += drag([peer], "input")
                    peer.mouse.up()
                own, bare = statistics.median(ours), statistics.median(theirs)
                cells = f"{own:.0f} ms", f"{bare:.0f} ms", f"{own / bare:.2f}×"
                print_row([f"{name}, {latency} ms of latency", *cells])
            visitor.page.context.close()
            peer.close()


def first_answers(browser: Browser, url: str) -> None:
    print_header("Table", "Every C1 step has an answer", "The map is finished", "Sent")
    for name, file in (
        ("telco", TELCO),
        ("card_churn", CARDS),
        ("20,000 × 300", mart(20_000, 300)),
    ):
        visitor, start = explore(browser, url, file), time.perf_counter()
        visitor.page.evaluate("performance.setResourceTimingBufferSize(1e5)")
        visitor.page.wait_for_function(STEPS, polling=100)
        answered = time.perf_counter() - start
        visitor.page.get_by_text("drag across it").wait_for()
        finished = time.perf_counter() - start
        sent = visitor.page.evaluate(
            """performance.getEntriesByType('resource')
              .filter(entry => entry.name.includes('since='))
              .reduce((sum, entry) => sum + entry.transferSize, 0)"""
        )
        shape = visitor.controls()["Shape of effects"].lower()
        print_row(
            [f"{name}, {shape}", f"{answered:.1f} s", f"{finished:.0f} s", f"{sent / 1e6:.2f} MB"]
        )
        visitor.page.context.close()


def crowd(browser: Browser, url: str) -> None:
    with ExitStack() as stack:
        team = [explore(browser, url, TELCO) for _ in range(VISITORS)]
        sent: list[object] = []
        for visitor in team:
            stack.callback(visitor.page.context.close)
            visitor.whole_map()
        for visitor in team:
            visitor.page.on("request", sent.append)
        before = sum(visitor.sent for visitor in team)
        drag([visitor.page for visitor in team], "[aria-label^=C1]")
        messages = len(sent) + sum(visitor.sent for visitor in team) - before
        print(f"\n{VISITORS} visitors dragged at once, and sent the server {messages} messages.")


def main() -> None:
    with open_browser() as browser, serve() as url:
        frames(browser, url)
        first_answers(browser, url)
        crowd(browser, url)
