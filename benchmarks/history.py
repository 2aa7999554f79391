"""Ten million made-up events for 500,000 customers, against one hand-written DuckDB query."""

import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from benchmarks.measure import apart, peak, print_header, print_row, seconds
from churnsift.core.analysis import build
from churnsift.core.schema.recipe import RECIPE

EVENTS, CUSTOMERS, REPEATS = 10_000_000, 500_000, 3
DATES = {"One": ["2024-09-30"], "Six": pd.date_range("2024-06-30", periods=6, freq="ME")}
QUERY = """
COPY (
    SELECT customer_id, as_of, as_of - min(day) FILTER (age >= 0), min(age) FILTER (age >= 0),
        {counts}, {sums}, avg(amount) FILTER (age BETWEEN 0 AND 364),
        (count(*) FILTER (age < 0) = 0)::INT AS churned
    FROM (
        SELECT *, as_of - day AS age
        FROM read_csv('{file}') JOIN (SELECT unnest({dates})::DATE AS as_of) ON day <= as_of + 30
    )
    GROUP BY customer_id, as_of
    HAVING count(*) FILTER (age BETWEEN 0 AND 29) > 0 ORDER BY as_of, customer_id
) TO '{out}'
"""


def _write(path: Path) -> None:
    rng = np.random.default_rng(0)
    events = pd.DataFrame(
        {
            "who": rng.integers(0, CUSTOMERS, EVENTS),
            "day": np.sort(rng.integers(0, 366, EVENTS)).astype(np.int32),
            "amount": rng.gamma(2, 20, EVENTS).round(2),
        }
    )
    columns = "printf('C%07d', who) AS customer_id, DATE '2024-01-01' + day AS day, amount"
    duckdb.from_df(events).project(columns).write_csv(str(path))


def _windows(total: str) -> str:
    def over(start: int, days: int) -> str:
        return f"coalesce({total} FILTER (age BETWEEN {start} AND {start + days - 1}), 0)"

    changes = [f"{over(0, days)} - {over(days, days)}" for days in (30, 90)]
    return ", ".join([*(over(0, days) for days in (30, 90, 365)), *changes])


def _by_hand(file: Path, dates: list[str], out: Path) -> tuple[float, float]:
    totals = {"counts": _windows("count(*)"), "sums": _windows("sum(amount)")}
    query = QUERY.format(file=file, dates=dates, out=out, **totals)
    return seconds(lambda: duckdb.execute(f"SET enable_progress_bar = false; {query}")), peak()


def _ours(file: Path, dates: list[str], out: Path) -> tuple[float, float]:
    options = {"customer": "customer_id", "date": "day", "horizon": 30, "as_of": dates}
    return seconds(lambda: build(events=file, out=out, **options)), peak()


def main() -> None:
    print_header("As-of dates", "Rows built", "`build`", "Peak", "By hand", "Peak", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        file, our_table, other = (
            Path(folder) / f"{name}.csv" for name in ("orders", "own", "other")
        )
        _write(file)
        for name, moments in DATES.items():
            dates = [str(moment)[:10] for moment in moments]
            runs = [
                (apart(_ours, file, dates, our_table), apart(_by_hand, file, dates, other))
                for _ in range(REPEATS)
            ]
            ours, theirs = np.median(runs, axis=0)
            built = pd.read_csv(our_table, usecols=lambda name: name != RECIPE)
            expected = pd.read_csv(other)
            assert (built.iloc[:, :2].to_numpy() == expected.iloc[:, :2].to_numpy()).all()
            np.testing.assert_allclose(built.iloc[:, 2:], expected.iloc[:, 2:], atol=1e-5)
            figures = (text for s, gb in (ours, theirs) for text in (f"{s:.1f} s", f"{gb:.1f} GB"))
            print_row([name, f"{len(built):,}", *figures, f"{ours[0] / theirs[0]:.1f}×"])
