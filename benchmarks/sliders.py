"""From a key press on a slider until the charts are redrawn, in Chromium, on Telco."""

import math
import statistics
import sys
from pathlib import Path

from benchmarks.measure import DATA, print_header, print_row
from tests.dashboard import ROOT, Dashboard, open_browser, serve

# Resolves on the first frame in which the weights chart has changed, all three charts are drawn,
# and the script has finished. The clock starts at the key press.
WATCH = """() => {
  const plot = key => document.querySelector(`.st-key-${key} .js-plotly-plot`);
  const state = p => p && p._fullLayout && JSON.stringify([p.data, p.layout.shapes]);
  const before = state(plot('weights'));
  window.redrawn = new Promise(resolve => addEventListener('keydown', () => {
    const start = performance.now();
    const look = () => {
      const app = document.querySelector('[data-testid=stApp]');
      const idle = app.dataset.testScriptState == 'notRunning';
      const drawn = ['accuracy', 'weights', 'membership'].every(key => state(plot(key)));
      if (idle && drawn && state(plot('weights')) != before) resolve(performance.now() - start);
      else if (performance.now() - start > 20000) resolve(NaN);
      else requestAnimationFrame(look);
    };
    look();
  }, {once: true, capture: true}));
}"""
THERE_AND_BACK = ["ArrowLeft"] * 6 + ["ArrowRight"] * 6
VISITORS = 5


def move(visitors: list[Dashboard], slider: str, key: str) -> list[float]:
    """All of them press the key at about the same moment."""
    for visitor in visitors:
        visitor.slider(slider).focus()
        visitor.page.evaluate(WATCH)
    for visitor in visitors:
        visitor.page.keyboard.press(key)
    times = [float(visitor.page.evaluate("window.redrawn")) for visitor in visitors]
    assert not any(map(math.isnan, times)), "the charts were not redrawn"
    return times


def response(visitors: list[Dashboard], slider: str, keys: list[str]) -> float:
    times = []
    for key in keys:
        visitors[0].page.wait_for_timeout(300)
        times += move(visitors, slider, key)
    return statistics.median(times)


def on_telco(visitor: Dashboard, page: str = "LP-SVM") -> Dashboard:
    visitor.upload(DATA / "churn" / "telco.csv")
    visitor.go(page)
    if page == "LP-SVM":
        visitor.chart("weights")
        visitor.page.wait_for_timeout(3000)
    return visitor


def main() -> None:
    # Run from the checkout, the peer gets the same Streamlit settings as the dashboard.
    empty = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        str(Path(__file__).with_name("empty_page.py")),
    ]
    with open_browser() as browser:
        with serve(empty, ROOT) as url:
            visitor = Dashboard(browser, url)
            visitor.chart("weights")
            peer = response([visitor], "c2", THERE_AND_BACK * 2)
            visitor.page.close()
        print_header("Key press to redrawn charts", "Median", "Peer", "Ratio")

        def report(work: str, time: float, name: str, other: float) -> None:
            print_row([work, f"{time:.0f} ms", f"{name}, {other:.0f} ms", f"{time / other:.2f}×"])

        with serve() as url:
            visitor = on_telco(Dashboard(browser, url))
            alone = response([visitor], "c2", THERE_AND_BACK * 2)
            report("C2", alone, "an empty page", peer)
            visitor.page.wait_for_timeout(1000)
            move([visitor], "c1", "End")
            visitor.page.wait_for_timeout(300)
            # Each move comes before any neighbour is precomputed, and meets a new value.
            report(
                "C1, not precomputed",
                response([visitor], "c1", ["ArrowLeft"] * 6),
                "an empty page",
                peer,
            )
            visitor.page.close()

            team = [on_telco(Dashboard(browser, url)) for _ in range(VISITORS - 1)]
            searcher = on_telco(Dashboard(browser, url), "Bilevel")
            searcher.press("Start the search")
            searcher.sees("Sets settled")
            together = response(team, "c2", THERE_AND_BACK)
            assert searcher.page.get_by_text("Stop and keep the best").is_visible()
            for member in (*team, searcher):
                assert not member.page.get_by_test_id("stException").count()
                assert not member.page.locator(".cs-error").count()
            report(
                "C2, five visitors, one searching",
                together,
                "a lone visitor",
                alone,
            )
