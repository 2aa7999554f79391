"""churnsift score"""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from churnsift.cli.options import TABLE, expands, flags_of, record_values
from churnsift.cli.output import print_line
from churnsift.cli.running import progress_bar
from churnsift.core.base.files import check_output, write_atomically
from churnsift.core.base.notices import as_flag, worded
from churnsift.core.base.wording import counted
from churnsift.core.data.options import ReadingOptions
from churnsift.core.export.spreadsheets import to_csv, to_excel
from churnsift.core.model.campaign import Economics, Trial, ranked_list
from churnsift.core.model.saved import SavedModel
from churnsift.core.model.scoring import score_either
from churnsift.core.report import campaign

Model = Annotated[Path, typer.Argument(help="A model saved by fit --out.", show_default=False)]
BaseRate = Annotated[
    float | None,
    typer.Option(help="The churn rate of all customers, if the table was a balanced sample."),
]
Carry = Annotated[
    list[str] | None,
    typer.Option(help="A column to copy into the list. Repeatable.", show_default=False),
]
_money = partial(typer.Option, rich_help_panel="Campaign", show_default=False)


def load_model(path: Path, base_rate: float | None) -> SavedModel:
    model = SavedModel.load(path)
    return model if base_rate is None else model.with_base_rate(base_rate)


def write_list(out: Path, listing: pd.DataFrame) -> None:
    excel = out.suffix.lower() == ".xlsx"
    write_atomically(
        out, to_excel({"Customers": listing}) if excel else to_csv(listing, mark=False)
    )


def campaign_values(
    value: Annotated[
        float | None, _money(help="Of keeping a customer, or what to multiply the column by.")
    ] = None,
    value_column: Annotated[str | None, _money(help="Holds each customer's value.")] = None,
    contact_cost: Annotated[float | None, _money(help="Of each contact. Default 0.")] = None,
    offer_cost: Annotated[float | None, _money(help="Of an offer taken. Default 0.")] = None,
    save_rate: Annotated[float | None, _money(help="Of contacted churners. Default 0.3.")] = None,
    capacity: Annotated[int | None, _money(help="The most customers to contact.")] = None,
) -> Economics | None:
    return Economics.given(**locals())


def trial_values(
    control: Annotated[
        float, _money(help="The share of the list to hold back at random, such as 0.1.")
    ] = 0.0,
    control_seed: Annotated[int, _money(help="Of that draw. Default 0.")] = 0,
) -> Trial:
    return Trial(control, control_seed)


@expands(
    records=record_values,
    economics=campaign_values,
    trial=trial_values,
    reading=flags_of(ReadingOptions, "query"),
)
def score(
    model: Model,
    records: dict[str, Any],
    economics: Economics | None,
    trial: Trial,
    reading: dict[str, Any],
    file: Annotated[str | None, typer.Argument(help=TABLE, show_default=False)] = None,
    out: Annotated[Path | None, typer.Option(help="Write to this CSV or .xlsx file.")] = None,
    top: Annotated[int | None, typer.Option(min=1, help="List only the first so many.")] = None,
    keep_order: Annotated[
        bool, typer.Option("--keep-order", help="List customers in the file's order.")
    ] = False,
    all_dates: Annotated[
        bool, typer.Option("--all-dates", help="Score every date's rows, not only the newest.")
    ] = False,
    not_left: Annotated[
        bool, typer.Option("--not-left", help="List only the customers who have not left.")
    ] = False,
    carry: Carry = None,
    base_rate: BaseRate = None,
) -> None:
    """Rank customers with a saved model, riskiest first."""
    customers, snapshots, events, queries = records.values()
    if out is not None:
        check_output(out, file, model, customers, snapshots, *(events or ()))
    if queries:
        reading["query"] = queries[-1] if file else queries
    saved = load_model(model, base_rate)
    with progress_bar("Scoring the customers"):
        column, sources = (
            economics.value_column if economics else None,
            (customers, snapshots, events),
        )
        scored = score_either(saved, file, sources, column, all_dates, reading)
        listed = scored.rows(~scored.left) if not_left else scored
        listing, notices = ranked_list(listed, economics, trial, top, keep_order, carry or ())
    said = [f"Warning: {text}" for text in (*saved.cautions, *worded(scored.warnings, as_flag))]
    said += [*worded(scored.notices, as_flag), *filter(None, [scored.realised_sentence])]
    if not_left and scored.outcomes is None:
        label = saved.origin.target.column
        said.append(f"The file has no outcomes in '{label}', so nobody is left out.")
    elif not_left:
        said.append(f"Left out {counted(int(scored.left.sum()), 'customer')} who had already left.")
        said += [campaign.LEARNT] * scored.is_learnt
    said += worded(notices, as_flag)
    if out is None:
        sys.stdout.buffer.write(to_csv(listing, mark=False))
    else:
        write_list(out, listing)
        said.append(f"Wrote {len(listing):,} of {len(scored.frame):,} customers to {out}")
    with redirect_stdout(sys.stderr):
        for sentence in said:
            print_line(sentence)
