"""The command `churnsift score`, which ranks customers with a saved model."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from churnsift.cli.money import CampaignOptions, campaign_values, control_values, require_campaign
from churnsift.cli.options import TABLE, RecordOptions, expands, flags_of, option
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
from churnsift.core.model.scoring.scoring import apply_to_table_or_records, score_file
from churnsift.core.report.export.spreadsheets import to_csv, to_excel
from churnsift.core.report.text import campaign
from churnsift.core.report.text.call_list import ranked_list
from churnsift.core.saved_model import SavedModel
from churnsift.core.schema.options import ScoringOptions

ModelFile = Annotated[Path, typer.Argument(help="A model saved by fit --out.", show_default=False)]
BaseRate = Annotated[
    float | None,
    typer.Option(help="The churn rate of all customers, if the table was a balanced sample."),
]
Carry = Annotated[list[str] | None, option(help="A column to copy into the list. Repeatable.")]


def load_model(path: Path, base_rate: float | None) -> SavedModel:
    """Load a model, and adjust it to a base rate if one is given."""
    model = saved_model.load(path)
    return model if base_rate is None else model.with_base_rate(base_rate)


def list_file(out: Path, listing: pd.DataFrame) -> bytes:
    """The bytes to write to `out`: a workbook if its name ends in .xlsx, and otherwise CSV."""
    return to_excel({"Customers": listing}) if out.suffix.lower() == ".xlsx" else to_csv(listing)


def _on_leavers(scored: RiskScores, is_list: bool, is_asked: bool) -> list[str]:
    """Sentences on how many customers were left out because they had already left.

    `is_list` says that the output is a call list, which always leaves them out. `is_asked` says
    that the user gave `--not-left`.
    """
    if scored.outcomes is None and is_asked and not scored.other_sign:
        label = scored.model.origin.target.column
        return [f"The file has no outcomes in '{label}', so nobody is left out."]
    if not (is_list or is_asked):
        return []
    if not (gone := scored.gone if is_list else int(scored.has_left.sum())):
        return []
    text = f"Left out {counted(gone, 'customer')} who had already left{campaign.going_by(scored)}."
    if not is_asked:
        text = Notice("leavers", text, Option("all_rows", True)).worded(as_flag)
    return [text, campaign.TRAINED_ON_NOTE] if scored.repeats_training_rows else [text]


def _on_profit(
    everyone: RiskScores, economics: Economics, control_group: ControlGroup, control: Control
) -> list[str]:
    """Sentences on what the best call list is worth."""
    if everyone.has_table_totals:
        from churnsift.core.study.model_table import recognise_model_table  # it imports the solver

        everyone = recognise_model_table(everyone, control)
    plan = CampaignPlan.of(everyone, economics, control_group)
    writers = campaign.headline, campaign.evidence, campaign.listed
    sentences = (write(plan, plan.best) for write in writers)
    return [*worded(plan.notices, as_flag), *filter(None, sentences)]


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
    """Rank the current customers with a saved model, the riskiest or the highest first."""
    sources, queries = (records.customers, records.snapshots, records.events), records.query
    if out is not None:
        check_output(out, file, model, money.file, *records.files)
    if queries:
        reading["query"] = queries[-1] if file else queries
    kept = load_model(model, base_rate)
    scored: Predictions
    is_list = not all_rows and (not keep_order or top is not None or not_left)
    with progress_bar("Scoring the customers") as control:
        if kept.target_type.offers("campaign"):
            classifier = kept.classifier("campaign")
            apply = partial(score_file, value_column=money.column)
            # Earlier dates are not listed, but they tell what the campaign would have earned.
            every_date = all_rows or bool(money.economics and file)
            everyone = money.valued(
                apply_to_table_or_records(apply, classifier, file, sources, every_date, reading)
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
            given = {"value": money.economics, "control": control_group.share, "not_left": not_left}
            require_campaign(kept.target_type, **given)
            scored, more = kept.apply(file, sources, all_rows, reading), []
            ranked = scored.current if is_list else scored
            rows = ranked.order[:top]
            listing = ranked.listing(np.sort(rows) if keep_order else rows, carry or ())
    today = scored.current if is_list else scored
    messages = [f"Warning: {text}" for text in (*kept.cautions, *worded(today.warnings, as_flag))]
    messages += [*worded(today.notices, as_flag), *filter(None, [scored.realised_sentence]), *more]
    if out is None:
        sys.stdout.buffer.write(to_csv(listing, mark=False))
    else:
        write_atomically(out, list_file(out, listing))
        messages.append(f"Wrote {len(listing):,} of {len(today.frame):,} customers to {out}")
    for sentence in messages:
        print_line(sentence, stderr=True)
