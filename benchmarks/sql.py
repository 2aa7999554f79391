"""The queries of curves and pairs against that of straight lines, on 100,000 customers.

PostgreSQL is timed if CHURNSIFT_BENCHMARK_POSTGRES holds the address of a database to write to.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import psycopg

from benchmarks.measure import DATA, print_header, print_row, seconds
from churnsift.core.analysis import fit
from churnsift.core.model.sql.query import to_sql

ROWS, SHAPES = 100_000, ("linear", "curves", "pairs")
TABLES = ("telco", "bank_churn", "card_churn")
Run = Callable[[str], list[tuple[object, float]]]


def _databases(frame: pd.DataFrame) -> Iterator[tuple[str, Run]]:
    with closing(sqlite3.connect(":memory:")) as file:
        frame.to_sql("customers", file, index=False)
        yield "sqlite", lambda query: file.execute(query).fetchall()
    with duckdb.connect() as memory:
        memory.from_df(frame).create("customers")
        yield "duckdb", lambda query: memory.execute(query).fetchall()
    if address := os.environ.get("CHURNSIFT_BENCHMARK_POSTGRES"):
        kinds = {"i": "bigint", "f": "float8"}
        columns = (
            f'"{name}" {kinds.get(cells.dtype.kind, "text")}' for name, cells in frame.items()
        )
        with psycopg.connect(address) as server:
            server.execute(f"CREATE TEMPORARY TABLE customers ({', '.join(columns)})")
            with server.cursor().copy("COPY customers FROM STDIN (FORMAT csv)") as copy:
                copy.write(frame.to_csv(index=False, header=False))
            server.execute("ANALYZE customers; SET jit = on")  # as it is by default
            yield "postgres", lambda query: server.execute(query).fetchall()


def main() -> None:
    print_header("Table", "Database", "Straight lines", "Curves", "Pairs", "Slowest ratio")
    for name in TABLES:
        file = DATA / "churn" / f"{name}.csv"
        asked = {"loss": "squared", "c2": 0, "time_limit": 10}
        attributes = fit(file, shape="curves", max_attributes=5, **asked).attributes
        models = [
            fit(file, shape=shape, require=attributes, max_attributes=5, **asked).keep()
            for shape in SHAPES
        ]
        frame = pd.read_csv(file)[[*filter(None, [models[0].origin.identifier]), *attributes]]
        frame = frame.sample(ROWS, replace=True, random_state=0)
        expected = [np.sort(model.score(frame)["score"]) for model in models]
        for dialect, run in _databases(frame):
            queries = [to_sql(model, dialect) for model in models]
            for query, scores in zip(queries, expected, strict=True):
                np.testing.assert_allclose(sorted(row[-1] for row in run(query)), scores, atol=1e-9)
            times = [seconds(partial(run, query), repeats=3) for query in queries]
            ratio = f"{max(times[1:]) / times[0]:.1f}×"
            print_row([f"`{name}`", dialect, *(f"{time:.2f} s" for time in times), ratio])
