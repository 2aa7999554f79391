"""The command `churnsift score`, which ranks customers with a saved model."""

import sys
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from churnsift.cli.money import CampaignOptions, campaign_values, control_values, require
from churnsift.cli.options import TABLE, RecordOptions, expands, flags_of, option, share_option
from churnsift.cli.output import print_line
from churnsift.cli.running import progress_bar
from churnsift.core import saved_model
from churnsift.core.base.files import check_output, write_atomically
from churnsift.core.base.notices import as_flag, worded
from churnsift.core.campaign.campaign import ControlGroup
from churnsift.core.report.export.spreadsheets import to_csv, to_excel
from churnsift.core.saved_model import SavedModel
from churnsift.core.schema.options import ScoringOptions
from churnsift.core.targets.lists import ListRequest

ModelFile = Annotated[Path, typer.Argument(help="A model saved by fit --out.", show_default=False)]
BaseRate = Annotated[
    float | None,
    share_option(help="The churn rate of all customers, if the table was a balanced sample."),
]
Carry = Annotated[list[str] | None, option(help="A column to copy into the list. Repeatable.")]


def load_model(path: Path, base_rate: float | None) -> SavedModel:
    """Load a model, and adjust it to a base rate if one is given."""
    model = saved_model.load(path)
    return model if base_rate is None else model.with_base_rate(base_rate)


def list_file(out: Path, listing: pd.DataFrame) -> bytes:
    """The bytes to write to `out`: a workbook if its name ends in .xlsx, and otherwise CSV."""
    return to_excel({"Customers": listing}) if out.suffix.lower() == ".xlsx" else to_csv(listing)


@expands(
    records=RecordOptions,
    money=campaign_values,
    control_group=control_values,
    reading=flags_of(ScoringOptions, "query", panel="Reading"),
)
def score(
    model: ModelFile,
    records: RecordOptions,
    money: CampaignOptions,
    control_group: ControlGroup,
    reading: dict[str, Any],
    file: Annotated[str | None, typer.Argument(help=TABLE, show_default=False)] = None,
    out: Annotated[Path | None, typer.Option(help="Write to this CSV or .xlsx file.")] = None,
    top: Annotated[int | None, typer.Option(min=1, help="List only the first so many.")] = None,
    keep_order: Annotated[
        bool, typer.Option("--keep-order", help="Give every row, in the file's order.")
    ] = False,
    all_rows: Annotated[
        bool,
        typer.Option("--all-rows", "--all-dates", help="Also rank leavers, and every date's rows."),
    ] = False,
    not_left: Annotated[
        bool, typer.Option("--not-left", help="Leave out leavers, also with the two above.")
    ] = False,
    carry: Carry = None,
    base_rate: BaseRate = None,
) -> None:
    """Rank the current customers with a saved model, by risk, by a number or by uplift."""
    sources, queries = (records.customers, records.snapshots, records.events), records.query
    if out is not None:
        check_output(out, file, model, money.file, *records.files)
    if queries:
        reading["query"] = queries[-1] if file else queries
    kept = load_model(model, base_rate)
    kind = kept.target_type
    require(kind, "call list", value=money.prices.economics, control=control_group.share)
    require(kind, "leavers", not_left=not_left)
    flags = {"keep_order": keep_order, "all_rows": all_rows, "not_left": not_left}
    request = ListRequest(
        file, sources, reading, money.prices, control_group, carry or (), top, **flags
    )
    with progress_bar("Scoring the customers") as control:
        scored, listing, notices, _ = kind.listing.ranked(kept, request, control)
    today, more = scored.current if request.is_list else scored, worded(notices, as_flag)
    messages = [f"Warning: {text}" for text in (*kept.cautions, *worded(today.warnings, as_flag))]
    messages += [*worded(today.notices, as_flag), *filter(None, [scored.realised_sentence]), *more]
    if out is None:
        sys.stdout.buffer.write(to_csv(listing, mark=False))
    else:
        write_atomically(out, list_file(out, listing))
        messages.append(f"Wrote {len(listing):,} of {len(today.frame):,} customers to {out}")
    for sentence in messages:
        print_line(sentence, stderr=True)
