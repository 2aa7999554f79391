"""From a key press on a slider until the charts are redrawn, in Chromium, on Telco."""

import itertools
import math
import statistics
import sys
from pathlib import Path

from benchmarks.measure import DATA, print_header, print_row
from tests.dashboard import ROOT, Dashboard, open_browser, serve

# Resolves on the first frame in which the feature path or its mark has changed, all three charts
# are drawn, and the script has finished. The clock starts at the key press.
WATCH = """() => {
  const plot = key => document.querySelector(`.st-key-${key} .js-plotly-plot`);
  const mark = p => getComputedStyle(p.closest('.stVerticalBlock'), '::after').left;
  const state = p => p && p._fullLayout && JSON.stringify([p.data, p.layout.shapes, mark(p)]);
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
    visitor.sees("Shape of effects")
    visitor.press("As published")
    if page == "LP-SVM":
        visitor.chart("weights")
        visitor.page.wait_for_timeout(3000)
    return visitor


def against(visitor: Dashboard, slider: str, keys: list[str], peer: Dashboard) -> list[float]:
    """The two take turns, so that both meet the same moods of the machine."""
    theirs = itertools.cycle(THERE_AND_BACK)
    pairs = [
        (response([visitor], slider, [k]), response([peer], "c2", [next(theirs)])) for k in keys
    ]
    return [statistics.median(times) for times in zip(*pairs, strict=True)]


def report(work: str, time: float, other: float, name: str = "an empty page") -> None:
    print_row([work, f"{time:.0f} ms", f"{name}, {other:.0f} ms", f"{time / other:.2f}×"])


def main() -> None:
    print_header("Key press to redrawn charts", "Median", "Peer", "Ratio")
    # Run from the checkout, the peer gets the same Streamlit settings as the dashboard.
    empty = [sys.executable, "-m", "streamlit", "run", Path(__file__).with_name("empty_page.py")]
    with open_browser() as browser, serve() as url, serve(empty, ROOT) as peer_url:
        peer, visitor = Dashboard(browser, peer_url), on_telco(Dashboard(browser, url))
        alone, bare = against(visitor, "c2", THERE_AND_BACK * 3, peer)
        report("C2", alone, bare)
        # Each jump lands on a new value, before there has been time to precompute it.
        move([visitor], "c1", "End")
        report("C1, not precomputed", *against(visitor, "c1", ["PageDown"] * 5, peer))
        for page in (visitor.page, peer.page):
            page.close()

        team = [on_telco(Dashboard(browser, url)) for _ in range(VISITORS - 1)]
        searcher = on_telco(Dashboard(browser, url), "Bilevel")
        searcher.unfold("More options")
        searcher.type("Time limit, seconds", 3600)  # the search must outlast the measuring
        searcher.type("Folds", 5)
        searcher.press("Start the search")
        searcher.sees("Sets settled")
        in_turn = statistics.median(response([one], "c2", THERE_AND_BACK[3:9]) for one in team)
        together = response(team, "c2", THERE_AND_BACK[3:9])
        assert searcher.page.get_by_text("Stop and keep the best").is_visible()
        for member in (*team, searcher):
            assert not member.page.get_by_test_id("stException").count()
            assert not member.page.locator(".cs-error").count()
        report("C2, five visitors, one searching", in_turn, alone, "a lone visitor")
        report("The same, four pressing at once", together, alone, "a lone visitor")
