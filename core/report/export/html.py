"""The report: one HTML file that needs no network, and holds no customer rows.

The table's notices are left out, because they can quote cells.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from churnsift.core.base.release import RELEASE
from churnsift.core.features.folds import known_rows
from churnsift.core.metrics.base import MEASURES
from churnsift.core.model.base import Model
from churnsift.core.model.formula import Formula
from churnsift.core.monitoring import check_words
from churnsift.core.report.charts.effect_charts import average_figure, effect_figure, pair_figure
from churnsift.core.report.charts.model_charts import gains_figure, lift_figure, reliability_figure
from churnsift.core.report.charts.palette import model_colours
from churnsift.core.report.charts.path_charts import accuracy_figure
from churnsift.core.report.charts.score_charts import roc_figure
from churnsift.core.report.export import command
from churnsift.core.report.sections import churn as sections
from churnsift.core.report.sections.markup import section_html, table_html
from churnsift.core.report.sections.section import Section
from churnsift.core.report.text import effects, final_model, pairs, review, scores, sentences
from churnsift.core.report.text.drivers import DriverText
from churnsift.core.report.text.findings import Findings
from churnsift.core.report.text.naming import named_formula, named_profile
from churnsift.core.report.text.path import PathTables
from churnsift.core.report.text.trust import Verdict
from churnsift.core.schema.display import Names
from churnsift.core.study.result import Result
from churnsift.core.table.values.numeric import FEWEST_ROWS

HEIGHT = 250


def _attributes(
    model: Model, result: Result | None, formula: Formula, drivers: Sequence[DriverText]
) -> list[dict[str, Any]]:
    """The template's values for each attribute. `formula` is the model's, under display names."""
    colours, attributes, names = model_colours(model, result), [], model.names
    for term, shown in zip(model.formula.terms, formula.terms, strict=True):
        colour, values, rates = colours[term.name], final_model.value_range(model, term), None
        if result:
            values = result.table.frame[term.name].iloc[known_rows(result.table)]
            averages = effects.averages_beside(term, result.table, FEWEST_ROWS)
            profile = named_profile(averages, term.name, names)
            if len(profile):
                rates = average_figure(profile, colour, 180)
                title = model.target_type.wording.AVERAGE
                rates.update_xaxes(title_text=f"{title} (dotted: all)")  # the usual is too wide
        height = rates.layout.height if rates else 180
        attributes.append(
            {
                "name": shown.name,
                "column": term.name,
                "colour": colour,
                "effect": effects.describe(shown, values, formula.scale)
                + pairs.partners(formula, shown.name),
                "figure": effect_figure(shown, values, colour, height, formula.scale),
                "notes": [d.note for d in drivers if d.attribute == term.name and d.note],
                "rates": rates,
                "ties": names.joined(result.ties.get(term.name, [])) if result else "",
            }
        )
    return attributes


def _selection(result: Result, names: Names) -> dict[str, Any]:
    """The template's values on how the attributes were chosen, which a saved model lacks."""
    if result.patience is None:  # a page's result, which searches for nothing unasked
        result = replace(result, patience=result.settings.time_limit)
    table, path = result.table, result.selection.path
    chosen = PathTables(result.problem, path) if len(path) > 1 else None
    return {
        "table": table,
        "is_picked": result.in_place_of is not None,
        "verdict": Verdict(result, result.find_alternatives(quick=True), names),
        "metric": MEASURES[result.settings.metric],
        "by_count": chosen and accuracy_figure(chosen, result.model, HEIGHT),
        "first_fit": scores.score_table(
            {"Validation": result.model.validation, "Test": result.test}
        ),
        "notes": [*filter(None, [result.rules_note]), *(n.text for n in result.selection.notices)],
        "left_out": [c for c in table.undropped if c.role not in ("attribute", "target")],
        "not_chosen": [c.name for c in table.attributes if c.name not in result.attributes],
        "c1": result.problem.svm.c1,
    }


def _story(findings: Findings) -> Iterator[Section]:
    """The sections for a manager, which come before the appendix."""
    if findings.model.counts:
        yield sections.who_leaves(
            findings.model, findings.names, model_colours(findings.model, findings.result)
        )
    if findings.losses:
        yield sections.losses(findings.losses, findings.loss_columns, findings.whose_losses)
    if findings.plan:
        yield sections.whom_to_call(findings, findings.plan)


def _review(findings: Findings) -> dict[str, Any] | None:
    """The template's values for the review by segment, or None if no rows have outcomes."""
    names, check = findings.names, findings.check
    changes = []
    if check:
        changes = [*check_words.findings(check, names), *check_words.remarks(check, names)]
    return findings.reviewed and {
        "verdict": check and check_words.headline(check, findings.file),
        "changes": changes,
        "rows": review.reviewed_rows(*findings.reviewed),
        "columns": [sections.segment_review(segments, names) for segments in findings.reviews],
        "method": review.METHOD,
    }


def _plain(figure: go.Figure) -> dict[str, Any]:
    content = figure.to_plotly_json()
    return {"data": content["data"], "layout": content["layout"] | {"template": None}}


def render(
    template: Path,
    model: Model,
    result: Result | None,
    drivers: Sequence[DriverText],
    **values: Any,
) -> str:
    """Fill a template that extends `page.html.j2`, with what every report has and these values."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plain=_plain, section=section_html, table=table_html)
    formula = named_formula(model.formula, model.names)
    return environment.get_template(template.name).render(
        model=model,
        provenance=final_model.provenance(model),
        written=f"{datetime.now(UTC):%Y-%m-%d} by churnsift {RELEASE}",
        proof=sentences.proof(model.certificate),
        attributes=_attributes(model, result, formula, drivers),
        pairs=[
            (pair.name, pairs.describe(formula, pair), pair_figure(formula, pair))
            for pair in formula.main_pairs
        ],
        on_pairs=pairs.caption(formula),
        selection=result and _selection(result, model.names),
        build=command.build_command(model),
        command=command.command(model),
        plotly=get_plotlyjs(),
        **values,
    )


def to_html(findings: Findings, measured: Sequence[Section] = ()) -> str:
    """The report on a model of churn. It opens with any `measured` campaign."""
    model, calibration = findings.model, findings.model.calibration
    parts = final_model.evidence_of(model)
    return render(
        Path(__file__).with_name("report.html.j2"),
        model,
        findings.result,
        findings.drivers,
        subject="churn",
        findings=findings,
        tested_on=final_model.tested_on(model),
        story=[*measured, *_story(findings)],
        review=_review(findings),
        headline=final_model.headline(model),
        figures=final_model.key_figures(model),
        cut_off=final_model.cut_off_sentence(model),
        scores=scores.score_table({"Test": model.test.scores}),
        gains=gains_figure(parts, calibration.base_rate, HEIGHT),
        lift=lift_figure(parts, calibration.base_rate, HEIGHT),
        reliability=reliability_figure(parts, calibration.shift, HEIGHT),
        roc=roc_figure(model.test.roc(), model.test.scores, HEIGHT),
    )
