"""The report: one HTML file that needs no network, and holds no customer rows.

The table's notices are left out, because they can quote cells.
"""

from pathlib import Path
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from churnsift.core.charts import campaign_charts, style
from churnsift.core.charts.effect_charts import churn_rate_figure, effect_figure, pair_figure
from churnsift.core.charts.model_charts import gains_figure, lift_figure, reliability_figure
from churnsift.core.charts.palette import attribute_colours
from churnsift.core.charts.path_charts import accuracy_figure
from churnsift.core.charts.score_charts import roc_figure
from churnsift.core.data.folds import known_rows
from churnsift.core.data.profile import profile
from churnsift.core.export import command
from churnsift.core.metrics import MEASURES
from churnsift.core.model.campaign import Plan
from churnsift.core.model.final import FinalModel
from churnsift.core.report import effects, final_model, pairs, scores, sentences
from churnsift.core.report.path import PathTables
from churnsift.core.workflow.result import Result

HEIGHT = 250


def _attributes(model: FinalModel, result: Result | None) -> list[dict[str, Any]]:
    colours = attribute_colours(result.table) if result else style.colours(model.attributes)
    attributes = []
    for term in model.formula.terms:
        colour, values, rates = colours[term.name], final_model.value_range(model, term), None
        if result:
            values = result.table.frame[term.name].iloc[known_rows(result.table)]
            rates = churn_rate_figure(profile(result.table, term.name), colour, 180)
            rates.update_xaxes(title_text="Churn rate (dotted: all)")  # the usual one is too wide
        height = rates.layout.height if rates else 180
        attributes.append(
            {
                "name": term.name,
                "colour": colour,
                "effect": effects.describe(term, values) + pairs.partners(model.formula, term.name),
                "figure": effect_figure(term, values, colour, height),
                "rates": rates,
                "ties": result.ties.get(term.name, []) if result else [],
            }
        )
    return attributes


def _selection(result: Result) -> dict[str, Any]:
    """What only the table and the search can tell."""
    table, path = result.table, result.selection.path
    chosen = PathTables(result.task, path) if len(path) > 1 else None
    return {
        "table": table,
        "metric": MEASURES[result.settings.metric],
        "by_count": chosen and accuracy_figure(chosen, result.model, HEIGHT),
        "first_fit": scores.score_table(
            {"Validation": result.model.validation, "Test": result.test}
        ),
        "notes": [*filter(None, [result.rules_note]), *(n.text for n in result.selection.notices)],
        "left_out": [c for c in table.columns if c.role not in ("attribute", "target")],
        "not_chosen": [c.name for c in table.attributes if c.name not in result.attributes],
        "c1": result.task.svm.c1,
    }


def _campaign(plan: Plan, count: int) -> dict[str, Any]:
    return {
        "sentence": plan.sentence(count),
        "assumptions": final_model.assumptions(plan.economics),
        "figure": campaign_charts.profit_figure(plan, count, HEIGHT),
    }


def _plain(figure: go.Figure) -> dict[str, Any]:
    content = figure.to_plotly_json()
    return {"data": content["data"], "layout": content["layout"] | {"template": None}}


def to_html(
    model: FinalModel,
    result: Result | None = None,
    plan: Plan | None = None,
    count: int | None = None,
) -> str:
    """`result` is the selection that `model` was kept from. `count` overrides the plan's best."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["plain"] = _plain
    parts, calibration = final_model.evidence_of(model), model.calibration
    return environment.get_template("report.html.j2").render(
        model=model,
        headline=final_model.headline(model),
        figures=final_model.key_figures(model),
        proof=sentences.proof(model.certificate),
        cut_off=final_model.cut_off_sentence(model),
        attributes=_attributes(model, result),
        pairs=[
            (pair.name, pairs.describe(model.formula, pair), pair_figure(model.formula, pair))
            for pair in model.formula.main_pairs
        ],
        on_pairs=pairs.caption(model.formula),
        scores=scores.score_table({"Test": model.test.scores}),
        gains=gains_figure(parts, calibration.base_rate, HEIGHT),
        lift=lift_figure(parts, calibration.base_rate, HEIGHT),
        reliability=reliability_figure(parts, calibration.shift, HEIGHT),
        roc=roc_figure(model.test.roc(), model.test.scores, HEIGHT),
        selection=result and _selection(result),
        campaign=plan and _campaign(plan, plan.best if count is None else count),
        build=command.build_command(model),
        command=command.command(model),
        plotly=get_plotlyjs(),
    )
