"""Time scoring a file against reading it: python -m benchmarks.scoring [ROWS ...]

Scoring includes reading the file, and gives probabilities, ranks, reasons, flags and drift.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.measure import print_header, print_row, seconds
from benchmarks.reading import customers
from churnsift.core.report.export.spreadsheets import to_csv
from churnsift.core.settings import Settings
from churnsift.core.study.final_model import keep_model
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table

ROWS = (1_000_000,)


def main() -> None:
    settings = Settings(max_attributes=5, loss="squared", shape="curves")
    model = keep_model(Study(load_table(customers(5_000)), settings).run().result())
    steps = ("read_csv", "score", "to_csv")
    print_header("Rows", "MB", *(f"{s} (s)" for s in steps), "score / read_csv")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows in map(int, sys.argv[1:] or ROWS):
            customers(rows).drop(columns=model.origin.target.column).to_csv(path, index=False)
            works = [partial(work, path) for work in (pd.read_csv, model.score)]
            works.append(partial(to_csv, model.score(path)))
            times = [seconds(work, repeats=3) for work in works]
            ratio = f"{times[1] / times[0]:.1f}"
            size = f"{path.stat().st_size / 1e6:.0f}"
            print_row([f"{rows:,}", size, *(f"{time:.2f}" for time in times), ratio])


if __name__ == "__main__":
    main()
