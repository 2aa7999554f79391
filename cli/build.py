"""The command `churnsift build`, which makes a churn table from dated records."""

from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from churnsift.cli.options import RecordOptions, expands, flags_of, option
from churnsift.cli.output import print_line, print_notices, print_table
from churnsift.cli.running import progress_bar
from churnsift.core.base.files import check_output
from churnsift.core.base.notices import as_flag
from churnsift.core.records.options import BuildOptions
from churnsift.core.records.sources import build_from
from churnsift.core.report.export.built import save_table
from churnsift.core.schema.options import ReadingOptions
from churnsift.core.study.inputs import recipe_of

MOST_DATES = 24


def _row(day: pd.Timestamp, customers: int, churners: float, rate: float) -> tuple[str, ...]:
    outcome = ("", "not yet known") if pd.isna(rate) else (f"{churners:,.0f}", f"{rate:.1%}")
    return f"{day:%Y-%m-%d}", f"{customers:,}", *outcome


@expands(
    records=RecordOptions,
    options=flags_of(BuildOptions, panel="Rows and label"),
    reading=flags_of(ReadingOptions, "as_of", "query"),
)
def build(
    records: RecordOptions,
    options: dict[str, Any],
    reading: dict[str, Any],
    out: Annotated[Path, option(help="The table to write: .csv, .parquet or .xlsx.")],
    like: Annotated[Path | None, option(help="A model or a recipe to build as.")] = None,
) -> None:
    """Make a churn table from dated records, with no leak from the future."""
    sources = records.customers, records.snapshots, records.events
    check_output(out, like, *records.files)
    with progress_bar("Reading the records") as control:
        asked = {**options, **reading, "query": records.query}
        recipe = recipe_of(like) if like else None
        built = build_from(*sources, asked, recipe, control=control)
        control.report("Writing the table", 1.0)
        beside = save_table(built, out, as_flag)
    print_line(built.sentence, bold=True)
    print_line(built.definition)
    dates = built.by_date[-MOST_DATES:].itertuples(index=False)
    print_table(("As of", "Customers", "Churned", "Rate"), (_row(*date) for date in dates))
    print_notices(built.notices)
    recipe_file = f", and its recipe to {beside}" if beside else ""
    typer.echo(f"Wrote {len(built.frame):,} rows to {out}{recipe_file}", err=True)
