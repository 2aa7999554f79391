import sys
import time

import pytest

from dashboard import Dashboard, serve
from support import INPUTS

# The real server, with shorter waits, and a count of the tables in its memory.
SERVER = """
import pathlib, threading, time, weakref
from churnsift.cli.main import main
from churnsift.core.table.table import Table
from churnsift.pages.ui.visit import visitors

visitors.CLOSE_AFTER, visitors.ROUND_SECONDS = 0.5, 0.3

# Not gc.get_objects, which breaks a tuple that another thread is building.
tables = weakref.WeakSet()
Table.__new__ = lambda cls, *_, **__: (table := object.__new__(cls), tables.add(table))[0]

def count():
    while not time.sleep(0.5):
        with pathlib.Path("tables").open("a") as file:
            print(len(tables), file=file)

threading.Thread(target=count, daemon=True).start()
main([])
"""


@pytest.mark.parametrize(("searching", "forgets"), [(False, False), (True, False), (True, True)])
def test_the_table_of_a_visitor_who_left_or_forgot_it_is_freed(
    browser, tmp_path, searching, forgets
):
    def tables_become(count):
        for _ in range(300):
            if (tmp_path / "tables").read_text().split()[-1] == str(count):
                return True
            time.sleep(0.1)
        return False

    hold = {} if forgets else {"CHURNSIFT_HOLD_MINUTES": "0.02"}
    with serve([sys.executable, "-c", SERVER], tmp_path, hold) as url:
        dashboard = Dashboard(browser, url)
        if searching:
            dashboard.press("Retail bank")
            dashboard.go("Bilevel")
            dashboard.press("Start the search")
            dashboard.sees("Sets settled")
        else:
            dashboard.upload(INPUTS / "clean.csv")
            dashboard.go("LP-SVM")
            dashboard.sees("Proven.")
        assert tables_become(1)
        if forgets:
            dashboard.go("Data")
            dashboard.press("Forget my data")
            dashboard.press("Yes, forget it all")
        else:
            dashboard.page.context.close()
        assert tables_become(0)
