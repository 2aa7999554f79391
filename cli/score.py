"""churnsift score"""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from churnsift.cli.money import Money, campaign_values, refuse_for_a_number, trial_values
from churnsift.cli.options import TABLE, expands, flags_of, record_values
from churnsift.cli.output import print_line
from churnsift.cli.running import progress_bar
from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import check_output, write_atomically
from churnsift.core.base.notices import as_flag, worded
from churnsift.core.base.wording import counted
from churnsift.core.data.options import ReadingOptions
from churnsift.core.export.spreadsheets import to_csv, to_excel
from churnsift.core.model import saved
from churnsift.core.model.campaign import Trial, ranked_list
from churnsift.core.model.predicted import Predicted
from churnsift.core.model.saved import AnyModel, SavedModel
from churnsift.core.model.scored import Scored
from churnsift.core.model.scoring import from_either, score_file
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


def load_model(path: Path, base_rate: float | None) -> AnyModel:
    model = saved.load(path)
    if base_rate is None:
        return model
    if not isinstance(model, SavedModel):
        raise OptionError(saved.NO_BASE_RATE, "base_rate")
    return model.with_base_rate(base_rate)


def write_list(out: Path, listing: pd.DataFrame) -> None:
    excel = out.suffix.lower() == ".xlsx"
    write_atomically(
        out, to_excel({"Customers": listing}) if excel else to_csv(listing, mark=False)
    )


def _on_leavers(scored: Scored) -> list[str]:
    if scored.outcomes is None:
        label = scored.model.origin.target.column
        return [f"The file has no outcomes in '{label}', so nobody is left out."]
    gone = f"Left out {counted(int(scored.left.sum()), 'customer')} who had already left."
    return [gone, *[campaign.LEARNT] * scored.is_learnt]


@expands(
    records=record_values,
    money=campaign_values,
    trial=trial_values,
    reading=flags_of(ReadingOptions, "query"),
)
def score(
    model: Model,
    records: dict[str, Any],
    money: Money,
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
    """Rank customers with a saved model, the riskiest or the highest first."""
    customers, snapshots, events, queries = records.values()
    if out is not None:
        check_output(out, file, model, money.file, customers, snapshots, *(events or ()))
    if queries:
        reading["query"] = queries[-1] if file else queries
    kept, sources = load_model(model, base_rate), (customers, snapshots, events)
    scored: Scored | Predicted
    with progress_bar("Scoring the customers"):
        if isinstance(kept, SavedModel):
            apply = partial(score_file, value_column=money.column)
            scored = money.valued(from_either(apply, kept, file, sources, all_dates, reading))
            listed = scored.rows(~scored.left) if not_left else scored
            listing, notices = ranked_list(
                listed, money.economics, trial, top, keep_order, carry or ()
            )
            more = [*(_on_leavers(scored) if not_left else ()), *worded(notices, as_flag)]
        else:
            refuse_for_a_number(value=money.economics, control=trial.share, not_left=not_left)
            scored, more = kept.apply(file, sources, all_dates, reading), []
            rows = scored.order[:top]
            listing = scored.listing(np.sort(rows) if keep_order else rows, carry or ())
    said = [f"Warning: {text}" for text in (*kept.cautions, *worded(scored.warnings, as_flag))]
    said += [*worded(scored.notices, as_flag), *filter(None, [scored.realised_sentence]), *more]
    if out is None:
        sys.stdout.buffer.write(to_csv(listing, mark=False))
    else:
        write_list(out, listing)
        said.append(f"Wrote {len(listing):,} of {len(scored.frame):,} customers to {out}")
    with redirect_stdout(sys.stderr):
        for sentence in said:
            print_line(sentence)
