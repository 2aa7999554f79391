"""The server's memory while it holds the work of visitors who have left, and after that."""

import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.measure import DATA, print_header, print_row
from tests.dashboard import Dashboard, open_browser, serve

WAVES, VISITORS = 3, 20
# The real server, with seconds for its minutes. It holds work for as long as there is a file.
SERVER = """
import os, pathlib
from churnsift.cli.main import main
from churnsift.pages.ui.visit import visitors
visitors.CLOSE_AFTER, visitors.TRIM_AFTER, visitors.ROUND_SECONDS = 1, 2, 0.5
visitors.hold_minutes = lambda: 720 if os.path.exists("hold") else 0.01
pathlib.Path("pid").write_text(str(os.getpid()))
main([])
"""


def work_and_leave(visitor: Dashboard) -> None:
    visitor.upload(DATA / "churn" / "telco.csv")
    visitor.go("LP-SVM")
    visitor.sees("Shape of effects")
    visitor.press("As published")
    visitor.nudge("C1", -1)
    visitor.sees("Proven.")
    visitor.press("Keep this model")
    visitor.go("Campaign")
    visitor.sees("The list is drawn")
    visitor.page.context.close()


def main() -> None:
    print_header("Visitors so far", "Their work held", "Afterwards", "Against one visitor")
    with (
        tempfile.TemporaryDirectory() as folder,
        serve([sys.executable, "-c", SERVER], folder) as url,
        open_browser() as browser,
    ):
        hold, server = Path(folder, "hold"), psutil.Process(int(Path(folder, "pid").read_text()))

        def megabytes() -> float:
            time.sleep(10)
            return float(server.memory_info().rss / 1e6)

        total, first = 0, 0.0
        for count in (1, *[VISITORS] * WAVES):
            hold.touch()
            for _ in range(count):
                work_and_leave(Dashboard(browser, url))
            held = megabytes()
            hold.unlink()
            after = megabytes()
            total, first = total + count, first or after
            print_row([total, f"{held:.0f} MB", f"{after:.0f} MB", f"{after / first:.2f}×"])
