"""The complete list of near-best sets, against the proof of the best and a fit of every set."""

import math
import time
from itertools import combinations, islice

from benchmarks import tables
from benchmarks.marts import mart
from benchmarks.measure import print_header, print_row, seconds
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.svm.fit import Subset
from churnsift.core.table.load import load_table
from churnsift.core.table.table import Table

COUNT, SHARE, THREADS = 5, 0.01, 2
TOTAL_C1 = {"curves": 200, "pairs": 600, "linear": 20}  # C1 times the training rows
# The peer's time for more sets than these is extrapolated.
MOST_FITTED = {"curves": 12_000, "pairs": 600, "linear": 12_000}
RUN = 20  # neighbouring sets that one thread fits in turn, so that warm starts help the peer


def _fit_all(problem: SelectionProblem, sets: list[Subset]) -> None:
    for attributes in sets:
        problem.solver.objective(attributes)


def _every_set(problem: SelectionProblem) -> tuple[float, bool]:
    """The seconds that our solver needs for every set, and whether that is extrapolated."""
    size = len(problem.dataset.names)
    total, most = math.comb(size, COUNT), MOST_FITTED[problem.settings.shape]
    sets = list(islice(combinations(range(size), COUNT), 100 * most))
    runs = [sets[start : start + RUN] for start in range(0, len(sets), RUN)]
    runs = runs[:: math.ceil(len(sets) / most)]
    spent = seconds(lambda: list(Pool(THREADS).map(_fit_all, problem, runs, Control())))
    fitted = sum(map(len, runs))
    return spent * total / fitted, fitted < total


def _row(name: str, table: Table, shape: str, loss: str = "squared") -> list[str]:
    c1 = TOTAL_C1[shape] / table.training_size
    settings = Settings(shape=shape, loss=loss, c1=c1, max_attributes=COUNT)
    start = time.perf_counter()
    result = Study(table, settings).run(pool=Pool(THREADS)).result()
    proof, start = time.perf_counter() - start, time.perf_counter()
    found = result.find_alternatives(SHARE, pool=Pool(THREADS)).near_best
    listing = time.perf_counter() - start
    peer, is_estimate = _every_set(result.problem)
    about, is_proven = "about " if is_estimate else "", result.selection.certificate.proven
    return [
        f"{name}, {shape}, {loss}",
        f"{len(found.sets):,}" + ("" if found.complete else ", partial"),
        f"{len(found.always)}" + (f", and {len(found.undecided)} open" if found.undecided else ""),
        f"{listing:.2f} s",
        f"{proof:.2f} s" + ("" if is_proven else ", unfinished"),
        f"{listing / proof:.1f}×",
        about + (f"{peer:,.0f} s" if peer < 86_400 else f"{peer / 86_400:,.0f} days"),
        f"{about}{peer / listing:,.0f}×" if found.complete else "",
    ]


def main() -> None:
    print_header(
        *("Five attributes, within 1%", "Sets", "Indispensable", "The list"),
        *("Proof of the best", "Ratio", "Fitting every set", "Ratio"),
    )
    for shape in ("curves", "pairs"):
        for name in ("telco", "card_churn"):
            print_row(_row(f"`{name}`", tables.table(name), shape))
    wide = load_table(mart(5000, 300))
    for shape, loss in (("linear", "hinge"), ("linear", "squared"), ("curves", "squared")):
        print_row(_row("Made-up, 5,000 × 300", wide, shape, loss))
