"""The command `churnsift report`, which selects attributes and writes a report or slides."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from churnsift.cli.check import SegmentColumns
from churnsift.cli.money import CampaignOptions, campaign_values, control_values, require
from churnsift.cli.options import File, RefitAll, SearchOptions, expands, option, study_values
from churnsift.cli.output import print_line
from churnsift.cli.running import progress_bar, run_study, saving
from churnsift.cli.score import BaseRate, Carry, list_file
from churnsift.core import saved_model
from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import check_output, write_atomically
from churnsift.core.campaign.campaign import CampaignPlan, ControlGroup
from churnsift.core.io.source import name_of
from churnsift.core.model.classifier import check_base_rate
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.report.text.call_list import ranked_list
from churnsift.core.schema.display import REAL, DisplayNames
from churnsift.core.schema.names import find_column
from churnsift.core.schema.options import READING_OPTIONS
from churnsift.core.study.inputs import open_source, read_inputs
from churnsift.core.table.treatment import CALL, NOT_LISTED
from churnsift.core.targets.lists import ListRequest


def _write_calls(path: Path, listing: pd.DataFrame) -> None:
    write_atomically(path, list_file(path, listing[listing[CALL] != NOT_LISTED]))


def _print_outcome(headline: str, warnings: Iterable[str], written: str) -> None:
    print_line(headline, bold=True)
    for text in filter(None, warnings):
        print_line(f"Warning: {text}")
    typer.echo(f"Wrote the {written}", err=True)


@expands(
    options=study_values, search=SearchOptions, money=campaign_values, control_group=control_values
)
def report(
    file: File,
    options: dict[str, Any],
    search: SearchOptions,
    money: CampaignOptions,
    control_group: ControlGroup,
    out: Annotated[Path, option(help="The HTML file to write, or a .pptx file of slides.")],
    score: Annotated[
        Path | None, typer.Option(help="Plan the campaign for the customers of this file.")
    ] = None,
    calls: Annotated[
        Path | None, typer.Option(help="Also write the campaign's list to this CSV or .xlsx file.")
    ] = None,
    carry: Carry = None,
    segment: SegmentColumns = None,
    display_name: Annotated[
        list[str] | None, option(help="COLUMN=NAME, or COLUMN:VALUE=NAME. Repeatable.")
    ] = None,
    base_rate: BaseRate = None,
    refit_all: RefitAll = False,
) -> None:
    """Select attributes as fit does, and write a report that opens offline, or slides."""
    inputs = file, score, search.checkpoint, options["like"], money.file
    prices = money.prices
    economics, is_deck = prices.economics, out.suffix.lower() == ".pptx"
    check_output(out, *inputs)
    if calls:
        check_output(calls, out, *inputs)
    check_base_rate(base_rate)
    if out.suffix.lower() in (".ppt", ".odp", ".key", ".pdf", ".docx"):
        raise OptionError(
            f"No {out.suffix} file can be written. End the name in .html or .pptx.", "out"
        )
    if (control_group.share or calls) and not economics:
        raise OptionError("A list or a control group needs a campaign. Give a value.", "value")
    if carry and not calls:
        raise OptionError("Columns are carried only into a list. Name its file.", "calls")
    with progress_bar("Reading the table") as control:
        table, settings = read_inputs(cells := open_source(file, **options), **options)
        columns = list(table.frame.columns)
        names = (
            saved_model.load(options["like"]).display_names if options["like"] else DisplayNames()
        )
        names = names.with_typed(display_name or (), table.frame)
        kind = table.target_type
        if is_deck:
            kind.require("slides", "out")
        require(kind, "call list", value=economics, score=score)
        require(kind, "campaign", segment=segment)
        require(kind, "base rate", base_rate=base_rate)
        if score is None:  # before the search, which may take long
            economics = economics.on(table.frame) if economics and prices.column else economics
            segment = [find_column(name, columns, "segment") for name in segment or ()]
            carry = [find_column(name, columns, "carry") for name in carry or ()]
        from churnsift.core.monitoring.review import SegmentedColumn
        from churnsift.core.report.export.html import to_html
        from churnsift.core.report.export.slides import to_slides
        from churnsift.core.report.text.findings import Findings
        from churnsift.core.study.final_model import keep_model
        from churnsift.core.study.model_table import recognise_model_table, score_model_table

        _, result = run_study(table, settings, options, search, control, path=True)
    written = f"{'slides' if is_deck else 'report'} to {out}"
    if not kind.offers("campaign"):
        reading = {} if score else table.options.model_dump(include=set(READING_OPTIONS))
        asked = prices, control_group, carry or ()
        request = ListRequest(score or file, (None, None, None), reading, *asked)
        with saving(control, out, calls), progress_bar("Refitting the model") as control:
            kept = keep_model(result, None, control, refit_all).replace(display_names=names)
            ranked = kind.listing.ranked(kept, request, control) if economics or score else None
            parts = kept, result, ranked.sections if ranked else ()
            write = (
                kind.report.to_slides if is_deck else lambda *p: kind.report.to_html(*p).encode()
            )
            if calls and ranked:
                _write_calls(calls, ranked.listing)
            write_atomically(out, write(*parts))
        _print_outcome(kind.report.headline(kept, REAL), kept.cautions, written)
        return
    with saving(control, out, calls), progress_bar("Refitting the model") as control:
        kept = keep_model(result, base_rate, control, refit_all).replace(display_names=names)
        model = kept.classifier("campaign")
        column = economics.value_column if economics and prices.column else None
        model_table = score_model_table(model, result, cells, None if score else column, control)
        customers = model_table
        if score:
            customers = recognise_model_table(
                score_file(model, score, column, all_dates=True), control
            )
        customers = prices.valued(customers)
        listed = customers.remaining
        all_columns = list(dict.fromkeys([*customers.columns, *columns]))
        by = tuple(find_column(name, all_columns, "segment") for name in segment or ())
        for name in by:  # to refuse a column that makes no segments
            SegmentedColumn.chosen(customers if name in customers.columns else model_table, name)
        findings = Findings(
            model,
            result,
            model_table,
            customers,
            name_of(score) if score else table.name,
            CampaignPlan.of(customers, economics, control_group) if economics else None,
            risk_by=by,
            review_by=by,
        )
        control.report("Writing the report")
        document = to_slides(findings) if is_deck else to_html(findings).encode()
        if calls:
            listing, _ = ranked_list(listed, economics, control_group, None, False, carry or ())
            _write_calls(calls, listing)
        write_atomically(out, document)
    _print_outcome(kind.report.headline(kept, REAL), [findings.alarm, *findings.warnings], written)
