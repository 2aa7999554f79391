"""Run the SQL of a recipe in DuckDB, on typed copies of the files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from churnsift.core.base.errors import SizeError
from churnsift.core.records.loaded_parts import LoadedPart
from churnsift.core.records.sql.attributes import AttributeSql
from churnsift.core.records.sql.calendar import ALWAYS, NEVER
from churnsift.core.records.sql.rows import RowsQuery, at_days
from churnsift.core.schema.recipe import AS_OF, CHURNED, Recipe

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@contextmanager
def open_database() -> Iterator["DuckDBPyConnection"]:
    """Open a database in memory. With no folder to spill into, no customer's rows reach a disk."""
    import duckdb  # slow to import

    try:
        with duckdb.connect(config={"temp_directory": ""}) as database:
            database.execute("SET enable_progress_bar = false; SET enable_external_access = false")
            yield database
    except duckdb.OutOfMemoryException:
        raise SizeError("The records do not fit in memory. Export fewer.") from None
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # DuckDB leaves no other sign of Ctrl-C
            raise KeyboardInterrupt from None
        raise


def _table(loaded: LoadedPart) -> pa.Table:
    """A file's usable rows as the relation `cs_file{k}`, which the package `sql` describes."""
    records, part = loaded.records, loaded.part
    rows: Any = slice(None) if records.usable.all() else records.usable
    customers = records.customers[rows]
    day = np.full(len(customers), ALWAYS) if records.day is None else records.day[rows]
    columns = {"c": customers, "day": day.astype(np.int32)}
    if part.role != "events" or part.item or part.currency:
        columns["place"] = np.arange(len(customers), dtype=np.int32)
    if records.left is not None:
        columns["stop"] = np.nan_to_num(records.left[rows], nan=NEVER).astype(np.int32)
    for j, name in enumerate(part.inputs):
        values = loaded.columns.get(name)
        columns[f"x{j}"] = values.numbers[rows] if values else np.full(len(customers), np.nan)
    return pa.table({name: pa.array(column, from_pandas=True) for name, column in columns.items()})


def _among(loaded: LoadedPart, name: str, column: str, levels: Sequence[str]) -> str:
    """The SQL test that a category, held as codes, has one of these values."""
    values = loaded.columns.get(name)
    codes = values.codes_of(levels) if values else []
    return f"COALESCE({column} IN ({', '.join(map(str, codes))}), FALSE)" if codes else "FALSE"


class RowBuilder:
    """Makes the rows of one as-of date at a time."""

    def __init__(
        self,
        database: "DuckDBPyConnection",
        recipe: Recipe,
        loaded_parts: Sequence[LoadedPart],
        attributes: Sequence[Sequence[AttributeSql]],
    ) -> None:
        self._database, self.recipe = database, recipe
        pairs = zip(attributes, loaded_parts, strict=True)
        self._attributes = [(a, loaded) for of_part, loaded in pairs for a in of_part]
        value_tests = [partial(_among, loaded) for loaded in loaded_parts]
        self._query = RowsQuery(recipe, attributes, value_tests)
        for k, loaded in enumerate(loaded_parts):
            database.register(f"cs_file{k}", _table(loaded))
        # A copy of a long log would only cost memory, unless it saves finding invoices again.
        views = {
            f"cs_rows{k}" for k, p in enumerate(recipe.parts) if p.role == "events" and not p.item
        }
        for name, sql in self._query.steps.items():
            database.execute(f"CREATE {'VIEW' if name in views else 'TABLE'} {name} AS {sql}")

    def rows(self, today: int, days: Sequence[int], is_current: bool) -> pa.Table:
        """The result of `RowsQuery.rows` on the as-of date `today`, sorted by customer.

        `days` has each file's look-back day. `is_current` says that these are the customers to
        score.
        """
        query = at_days(self._query.rows(is_current), today, days)
        rows: pa.Table = self._database.sql(query).to_arrow_table()
        return rows.take(np.argsort(rows["c"].to_numpy()))

    def set_apart(self, today: int, days: Sequence[int]) -> tuple[int, int]:
        """Count the two kinds of customers who are not scored on the day `today`.

        Returns the number who have given notice, and the number whose subscription has ended but
        who are still within the grace period.
        """
        if self._query.leaving_part is None:
            return 0, 0
        customers = at_days(self._query.customers(is_current=True), today, days)
        ends = f"SELECT MAX(stop) AS stop FROM cs_spells WHERE start <= {today} GROUP BY c"
        grace = self.recipe.grace
        counts = self._database.sql(
            f"SELECT (SELECT COUNT(*) FROM ({customers}) WHERE is_leaving), "
            f"(SELECT COUNT(*) FROM ({ends}) WHERE {today} - stop BETWEEN 0 AND {grace - 1})"
        )
        leaving, late = counts.fetchall()[0]
        return leaving, late

    def as_frame(self, rows: pa.Table, names: pa.Array) -> pd.DataFrame:
        """The rows of all dates, with the names of their customers, attributes and categories."""
        columns = {
            self.recipe.identifier: pd.array(names.take(rows["c"]), dtype="str"),
            AS_OF: rows[AS_OF].to_numpy().astype("M8[D]").astype("M8[us]"),
        }
        for j, (attribute, loaded) in enumerate(self._attributes):
            values, levels = rows[f"b{j}"].to_numpy(), None
            if attribute.fact is not None and not attribute.is_amount:
                levels = loaded.columns[loaded.part.facts[attribute.fact].name].levels
            if levels is not None:
                codes = np.nan_to_num(values, nan=-1).astype(np.int32)
                values = pd.Categorical.from_codes(codes, levels).remove_unused_categories()
            elif values.dtype.kind == "f":
                values = values + 0.0  # turns -0 into 0
            columns[attribute.name] = values
        columns[CHURNED] = pd.array(rows["churned"].cast(pa.int8()).to_numpy(), dtype="Int8")
        return pd.DataFrame(columns, copy=False)
