"""Random actions on every page, on a slow network and a busy machine.

WALKS=100-129 runs those seeds, in longer walks and on Telco too.
"""

import os
import shutil

import pytest

from dashboard import Dashboard
from hardship import busy_cores, delayed
from support import churnsift, shared
from walk.chosen import Chosen
from walk.walker import Walker

LONG = os.environ.get("WALKS")
FIRST, LAST = map(int, (LONG or "1-2").split("-"))


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_widgets_address_and_result_follow_the_user_alone(server, browser, tmp_path, seed):
    latency, file = (0, 100, 400)[seed % 3], tmp_path / "table.csv"
    demo = None if LONG and seed % 4 == 3 else "subscription"
    if demo:
        churnsift("demo", file, "--name", demo)
    else:
        shutil.copy(shared("data/churn/telco.csv"), file)
    with busy_cores(), delayed(server, latency) as url:
        dashboard = Dashboard(browser, url, f"lp-svm?demo={demo}" if demo else "", latency=latency)
        try:
            if not demo:
                dashboard.upload(file)
            walker = Walker(dashboard, Chosen(file, demo), "LP-SVM" if demo else "Data", seed)
            walker.walk(3 if LONG else 1)
        finally:
            dashboard.page.screenshot(path=tmp_path / "end.png")
            dashboard.page.context.close()
