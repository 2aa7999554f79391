"""churnsift score"""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from churnsift.cli.money import Money, campaign_values, control_values, require_campaign
from churnsift.cli.options import TABLE, expands, flags_of, record_values
from churnsift.cli.output import print_line
from churnsift.cli.running import progress_bar
from churnsift.core import saved_model
from churnsift.core.base.control import Control
from churnsift.core.base.files import check_output, write_atomically
from churnsift.core.base.notices import Notice, Option, as_flag, worded
from churnsift.core.base.wording import counted
from churnsift.core.campaign.campaign import CampaignPlan, ControlGroup
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.predictions import Predictions
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.model.scoring.scoring import from_either, score_file
from churnsift.core.report.export.spreadsheets import to_csv, to_excel
from churnsift.core.report.text import campaign
from churnsift.core.report.text.call_list import ranked_list
from churnsift.core.saved_model import SavedModel
from churnsift.core.schema.options import ScoringOptions

Model = Annotated[Path, typer.Argument(help="A model saved by fit --out.", show_default=False)]
BaseRate = Annotated[
    float | None,
    typer.Option(help="The churn rate of all customers, if the table was a balanced sample."),
]
Carry = Annotated[
    list[str] | None,
    typer.Option(help="A column to copy into the list. Repeatable.", show_default=False),
]


def load_model(path: Path, base_rate: float | None) -> SavedModel:
    """Load a model, and adjust it to a base rate if one is given."""
    model = saved_model.load(path)
    return model if base_rate is None else model.with_base_rate(base_rate)


def list_file(out: Path, listing: pd.DataFrame) -> bytes:
    """The list in the format that this file's name asks for."""
    return to_excel({"Customers": listing}) if out.suffix.lower() == ".xlsx" else to_csv(listing)


def _on_leavers(scored: RiskScores, is_list: bool, is_asked: bool) -> list[str]:
    if scored.outcomes is None and is_asked and not scored.other_sign:
        label = scored.model.origin.target.column
        return [f"The file has no outcomes in '{label}', so nobody is left out."]
    if not (is_list or is_asked) or not (
        gone := scored.gone if is_list else int(scored.has_left.sum())
    ):
        return []
    by = f", going by '{scored.other_sign[0]}'" if scored.other_sign else ""
    text = f"Left out {counted(gone, 'customer')} who had already left{by}."
    notice = Notice("leavers", text, *[Option("all_rows", True)] * (not is_asked))
    return [notice.worded(as_flag), *[campaign.TRAINED_ON_NOTE] * scored.is_learnt]


def _on_profit(
    everyone: RiskScores, economics: Economics, control_group: ControlGroup, control: Control
) -> list[str]:
    if everyone.has_own_totals:
        from churnsift.core.study.customers import recognising_own  # it imports the solver

        everyone = recognising_own(everyone, control)
    plan = CampaignPlan.of(everyone, economics, control_group)
    said = (own(plan, plan.best) for own in (campaign.headline, campaign.evidence, campaign.listed))
    return [*worded(plan.notices, as_flag), *filter(None, said)]


@expands(
    records=record_values,
    money=campaign_values,
    control_group=control_values,
    reading=flags_of(ScoringOptions, "query", panel="Reading"),
)
def score(
    model: Model,
    records: dict[str, Any],
    money: Money,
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
    """Rank the current customers with a saved model, the riskiest or the highest first."""
    customers, snapshots, events, queries = records.values()
    if out is not None:
        records_files = (*(customers or ()), *(snapshots or ()), *(events or ()))
        check_output(out, file, model, money.file, *records_files)
    if queries:
        reading["query"] = queries[-1] if file else queries
    kept, sources = load_model(model, base_rate), (customers, snapshots, events)
    scored: Predictions
    is_list = not all_rows and (not keep_order or top is not None or not_left)
    with progress_bar("Scoring the customers") as control:
        if kept.target_type.offers("campaign"):
            classifier = kept.classifier("campaign")
            apply = partial(score_file, value_column=money.column)
            # Earlier dates are not listed, but they tell what the campaign would have earned.
            every_date = all_rows or bool(money.economics and file)
            everyone = money.valued(
                from_either(apply, classifier, file, sources, every_date, reading)
            )
            scored = risks = everyone.newest if kept.looks_ahead and not all_rows else everyone
            listed = risks.remaining if is_list else risks
            listed = risks.rows(~risks.has_left) if all_rows and not_left else listed
            # In the file's order every row is given, but only current customers are called.
            has_calls = (money.economics or control_group.share) and not (is_list or all_rows)
            callable_rows = risks.remaining if has_calls else None
            listing, notices = ranked_list(
                listed, money.economics, control_group, top, keep_order, carry or (), callable_rows
            )
            more = [*_on_leavers(risks, is_list, not_left), *worded(notices, as_flag)]
            if money.economics:
                more += _on_profit(everyone, money.economics, control_group, control)
        else:
            require_campaign(
                kept.target_type,
                value=money.economics,
                control=control_group.share,
                not_left=not_left,
            )
            scored, more = kept.apply(file, sources, all_rows, reading), []
            ranked = scored.current if is_list else scored
            rows = ranked.order[:top]
            listing = ranked.listing(np.sort(rows) if keep_order else rows, carry or ())
    today = scored.current if is_list else scored
    said = [f"Warning: {text}" for text in (*kept.cautions, *worded(today.warnings, as_flag))]
    said += [*worded(today.notices, as_flag), *filter(None, [scored.realised_sentence]), *more]
    if out is None:
        sys.stdout.buffer.write(to_csv(listing, mark=False))
    else:
        write_atomically(out, list_file(out, listing))
        said.append(f"Wrote {len(listing):,} of {len(today.frame):,} customers to {out}")
    with redirect_stdout(sys.stderr):
        for sentence in said:
            print_line(sentence)
