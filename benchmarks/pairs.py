"""How long a model with pairs takes on two threads, against one fit of boosting."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import tables
from benchmarks.accuracy import COUNT, boosting, raw
from benchmarks.measure import print_header, print_row, seconds
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.table import Table

TABLES = ("telco", "card_churn")
TOTAL_C1 = 600  # C1 times the training rows


def _first_answer(table: Table, settings: Settings) -> float:
    """As the page asks: for the whole path, with no cap."""
    study, control, start = Study(table, settings, live=True), Control(), time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(study.run, control, Pool(2), path=True)
        while not (study.ready or running.done()):
            time.sleep(0.01)
        waited = time.perf_counter() - start
        control.stop()
        running.result()
    return waited


def _row(name: str) -> list[str]:
    table = tables.table(name)
    paired = Settings(shape="pairs", loss="squared", c1=TOTAL_C1 / table.training_size)
    first, study = _first_answer(table, paired), Study(table, paired.replace(max_attributes=COUNT))
    proof = seconds(lambda: study.run(pool=Pool(2), path=True))
    is_proven = all(point.proven for point in study.path)
    x, train = raw(table, [column.name for column in table.attributes]), table.split.train
    peer = seconds(lambda: boosting(0).fit(x.iloc[train], table.churned[train]), 5)
    return [
        f"`{name}`",
        f"{first:.1f} s",
        f"{proof:.1f} s" if is_proven else "not in 60 s",
        f"{peer:.2f} s",
        f"{proof / peer:.0f}×",
    ]


def main() -> None:
    print_header("Pairs", "First answer", "Counts 1 to 5 proven", "One boosting fit", "Ratio")
    for name in TABLES:
        print_row(_row(name))
