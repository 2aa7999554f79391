"""The command `churnsift sql`, which prints a saved model as a query."""

import sys
from typing import Annotated

from churnsift.cli.options import option, pairs
from churnsift.cli.score import BaseRate, ModelFile, load_model


def sql(
    model: ModelFile,
    dialect: Annotated[
        str | None,
        option(
            help="sqlite, postgres, duckdb, bigquery, snowflake or tsql. Default sqlite, or "
            "postgres with --from-records."
        ),
    ] = None,
    table: Annotated[
        list[str] | None,
        option(
            help="The table or view to score. Default customers. With --from-records, NAME=TABLE "
            "for each table that is not named after its file."
        ),
    ] = None,
    from_records: Annotated[
        bool, option("--from-records", help="Start from the raw records, as build does.")
    ] = False,
    probability: Annotated[
        bool, option("--probability", help="Add the churn probability.")
    ] = False,
    base_rate: BaseRate = None,
    as_of: Annotated[
        str | None, option(help="The day of the table or the list: a date, or today.")
    ] = None,
    all_dates: Annotated[
        bool, option("--all-dates", help="Score every date of a built table, not only the newest.")
    ] = False,
) -> None:
    """Print a query that gives a saved model's scores in a database."""
    from churnsift.core.model.sql import from_records as records
    from churnsift.core.model.sql.query import TABLE, to_sql

    saved = load_model(model, base_rate)
    if from_records:
        renamed, dialect = pairs(table or [], "table"), dialect or records.RECORD_DIALECTS[0]
        query = records.from_records(saved, dialect, renamed, probability, as_of)
    else:
        name = table[-1] if table else TABLE
        query = to_sql(saved, dialect or "sqlite", name, probability, as_of, all_dates)
    # Always UTF-8: a category that the terminal's encoding lacks must still match.
    sys.stdout.buffer.write(query.encode())
