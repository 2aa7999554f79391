"""churnsift sql"""

import sys
from typing import Annotated

import typer

from churnsift.cli.score import BaseRate, Model, load_model


def sql(
    model: Model,
    dialect: Annotated[
        str, typer.Option(help="sqlite, postgres, duckdb, bigquery, snowflake or tsql.")
    ] = "sqlite",
    table: Annotated[str, typer.Option(help="The table or view to score.")] = "customers",
    probability: Annotated[
        bool, typer.Option("--probability", help="Add the churn probability.")
    ] = False,
    base_rate: BaseRate = None,
    as_of: Annotated[
        str | None, typer.Option(help="The table's own date, for ages: a date, or today.")
    ] = None,
) -> None:
    """Print a query that gives a saved model's scores in a database."""
    from churnsift.core.export.sql.query import to_sql

    saved = load_model(model, base_rate)
    # Always UTF-8: a category that the terminal's encoding lacks must still match.
    sys.stdout.buffer.write(to_sql(saved, dialect, table, probability, as_of).encode())
