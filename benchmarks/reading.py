"""Time loading a table against `pandas.read_csv`: python -m benchmarks.reading [ROWS ...]

Loading does more than pandas: it also repairs, finds roles, splits and screens for leaks.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import print_header, print_row, seconds
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.load import load_table

ROWS = (100_000, 1_000_000)


def customers(rows: int) -> pd.DataFrame:
    """The subscription demo resampled, with distinct identifiers, amounts and dates."""
    rng = np.random.default_rng(0)
    frame = DEMOS["subscription"].make().sample(rows, replace=True, random_state=0)
    frame["Customer ID"] = [f"C{number:08d}" for number in rng.permutation(rows)]
    frame["Total paid"] = (frame["Total paid"] * rng.uniform(0.9, 1.1, rows)).round(2)
    frame["Joined"] = np.datetime64("2018-01-01") + rng.integers(0, 2500, rows)
    return frame


def numbers(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 15)).round(4)).add_prefix("x")
    return frame.assign(churn=rng.integers(0, 2, rows))


def main() -> None:
    european = {"sep": ";", "decimal": ","}
    cases = (
        ("mixed", customers, {}, None),
        ("mixed, European", customers, european, "%d.%m.%Y"),
        ("numbers", numbers, {}, None),
    )
    print_header("Table", "Rows", "MB", "read_csv (s)", "load_table (s)", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows in map(int, sys.argv[1:] or ROWS):
            for title, make, dialect, date_format in cases:
                make(rows).to_csv(path, index=False, date_format=date_format, **dialect)
                readers = (partial(pd.read_csv, **dialect), load_table)
                times = [seconds(partial(read, path), repeats=3) for read in readers]
                size = f"{path.stat().st_size / 1e6:.0f}"
                ratio = f"{times[1] / times[0]:.1f}"
                print_row([title, f"{rows:,}", size, *(f"{t:.2f}" for t in times), ratio])


if __name__ == "__main__":
    main()
