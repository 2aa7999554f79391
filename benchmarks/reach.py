"""How far the proofs get on larger problems, and how well the time limit is kept."""

import time

from benchmarks import tables
from benchmarks.measure import print_header, print_row
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study

WIDE_SECONDS = 5.0


def many_attributes() -> None:
    print_header(
        "Within 60 s", "C1", "Counts up to 5 take", "Whole run", "Counts proven", "Largest gap left"
    )
    for name in ("hr_attrition", "bank demo"):
        for label, c1 in tables.C1S.items():
            table = tables.table(name)
            small = (
                Study(table, Settings(c1=c1, max_attributes=5)).run(path=True).result().selection
            )
            assert all(point.proven for point in small.path)
            whole = Study(table, Settings(c1=c1)).run(path=True).result().selection
            gaps = [1 - (p.bound or 0) / p.model.fit.objective for p in whole.path if not p.proven]
            proven = f"{len(whole.path) - len(gaps)} of {len(whole.path)}"
            print_row(
                [
                    f"`{name}`",
                    label,
                    f"{small.seconds:.2f} s",
                    f"{whole.seconds:.1f} s",
                    proven,
                    f"{max(gaps):.1%}" if gaps else "none",
                ]
            )


def wide_tables() -> None:
    print_header(
        f"Limit of {WIDE_SECONDS:g} s",
        "Method",
        "Returns after",
        "Attributes",
        "Test AUC",
        "Proven",
    )
    for name in ("sonar", "spambase", "colon"):
        for method in ("lp-svm", "bilevel"):
            table, start = tables.table(name), time.perf_counter()
            result = (
                Study(table, Settings.checked(method=method, time_limit=WIDE_SECONDS))
                .run()
                .result()
            )
            wall, selection = time.perf_counter() - start, result.selection
            proven = "all" if selection.certificate.proven else selection.certificate.claim
            if selection.path:
                open_ = [int(point.limit) for point in selection.path if not point.proven]
                proven = f"counts up to {open_[0] - 1}" if open_ else "every count"
            print_row(
                [
                    f"`{name}`",
                    method,
                    f"{wall:.1f} s",
                    len(result.attributes),
                    f"{result.test.auc.value:.3f}",
                    proven,
                ]
            )


def main() -> None:
    many_attributes()
    wide_tables()
