"""The kept, pinned and loaded models, side by side."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.base.wording import number
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.metrics.base import Measure, formatted
from churnsift.core.report.text import campaign, sentences
from churnsift.core.session.customers import Customers, Evaluated
from churnsift.core.session.models import LONGEST_NAME, NamedModel
from churnsift.core.session.project.content import CampaignInputs
from churnsift.pages.ui import progress, show, widgets
from churnsift.pages.ui.campaign import inputs
from churnsift.pages.ui.visit.state import Visit

IN_A_ROW = 4
AMONG = "Among the customers"


def _measures(model: NamedModel) -> Sequence[Measure]:
    kind = model.target_type
    return list(dict.fromkeys([kind.secondary_metric, *kind.aims]))


def _facts(model: NamedModel, names: dict[str, str], measures: list[Measure]) -> dict[str, str]:
    """A model's column of the table, by row title. `names` has all the models' attributes."""
    c1: float | None
    if result := model.result:
        table, c1 = result.table.name, result.problem.svm.c1
        settings, certificate = result.settings, result.selection.certificate
    else:
        final = model.final
        assert final
        table, c1 = f"{final.origin.name} (from a model file)", final.settings.c1
        settings, certificate = final.settings, final.certificate
    method = f"{settings.method}, {'proven' if certificate.proven else 'not proven'}"
    facts = {
        "Table": table,
        "Label": model.target,
        "Method": "picked by you" if result and result.in_place_of else method,
        "Model": f"{settings.loss}, {settings.shape}",
        "C1": number(c1) if c1 else "the default",
    }
    for metric in measures:
        text = "not in a model file" if metric in _measures(model) else ""
        if result and text:
            estimate = result.model.validation.of(metric)
            interval = sentences.interval(estimate, metric).replace(" ", "\N{NO-BREAK SPACE}")
            text = f"{formatted(estimate.value, metric)} ({interval})"
        facts[f"{sentences.title(metric)}, validation rows"] = text
    facts["Attributes"] = str(len(model.attributes))
    # The space keeps an attribute named "Table" apart from the row above.
    return facts | {
        f"{shown} ": "●" if name in model.attributes else "" for name, shown in names.items()
    }


def _profits(visit: Visit, models: list[NamedModel]) -> dict[NamedModel, dict[str, str]]:
    """Each churn model's rows about its profit on held-out customers, once that is computed."""
    models = [model for model in models if model.target_type.offers("campaign")]
    snapshots, given = [model.snapshot() for model in models], visit.campaign
    customers, values = (
        Customers(given.file, visit.loaded, given.trial),
        given.value_source(visit.models),
    )
    asked = [(m.key, m.base_rate, m.refit_all, customers.file_for(m)) for m in models]

    def work(control: Control) -> dict[NamedModel, Evaluated | None]:
        by_model: dict[NamedModel, Evaluated | None] = dict.fromkeys(models)
        for done, model in enumerate(models):
            control.report(f"Working out the profit of {model.name}", done / len(models))
            with suppress(InputError):
                quiet = control.within(math.inf, quiet=True)
                by_model[model] = customers.evaluate(snapshots[done], values, quiet)
        return by_model

    job = visit.jobs.ensure("pinned", (*asked, values, given.trial.lists), work)
    if not progress.follow(job, inputs.QUICK_SECONDS) or job.value is None:
        return {}
    by_model = job.value
    return visit.cache.remember(
        "pinned profits",
        (job, given.economics, given.control_group),
        lambda: {model: _profit(given, evaluated) for model, evaluated in by_model.items()},
    )


def _profit(given: CampaignInputs, evaluated: Evaluated | None) -> dict[str, str]:
    """The table's rows about one model's profit, at its planned cut-off."""
    title = campaign.profit_title("back-test", given.economics)
    with suppress(InputError):
        if evaluated:
            plan = CampaignPlan.of(evaluated.scored, given.economics, given.control_group)
            if plan.back_test and (tested := plan.tested(plan.best)):
                profit, at_random = campaign.amounts(tested)
                rate = evaluated.scored.model.calibration.base_rate
                at_rate = f", at a churn rate of {100 * rate:.6g}%" if rate else ""
                return {
                    title: profit,
                    "As many contacts at random": at_random,
                    "Planned contacts": f"{tested.contacts:,}",
                    AMONG: f"{plan.customers:,.0f} of {evaluated.file}{at_rate}",
                    "Measured on": campaign.held_out_rows(plan.back_test, evaluated.file),
                }
    return {title: "no customers to measure it on"}


def _card(visit: Visit, model: NamedModel) -> None:
    """Draw a model's name box, and its buttons to keep and to remove it."""
    models, is_kept, key = visit.models, model is visit.models.kept, model.key
    look = {"max_chars": LONGEST_NAME, "label_visibility": "collapsed"}
    rename = partial(models.rename, model)
    widgets.field(st.text_input, "Name", f"name_{key}", model.name, rename, **look)
    with st.container(horizontal=True):
        widgets.button(
            "Kept" if is_kept else "Keep", f"keep_{key}", partial(models.keep, model), is_kept
        )
        with st.popover("Remove", type="tertiary", key=f"removing_{key}"):
            remove = partial(models.remove, model)
            widgets.button("Remove this model for good", f"remove_{key}", remove)


def pinned(visit: Visit) -> None:
    """Draw the tab that compares all the user's models."""
    models = list(visit.models)
    st.caption("Type over a name to change it. The kept model is the one in use.")
    for start in range(0, len(models), IN_A_ROW):
        for place, model in zip(st.columns(IN_A_ROW), models[start:], strict=False):
            with place:
                _card(visit, model)
    names = {name: visit.names(name) for model in models for name in model.attributes}
    measures = list(dict.fromkeys(measure for model in models for measure in _measures(model)))
    with st.container():
        profits = _profits(visit, models)
    facts = [profits.get(model, {}) | _facts(model, names, measures) for model in models]
    rows = dict.fromkeys(name for column in sorted(facts, key=len, reverse=True) for name in column)
    table = pd.DataFrame(facts, columns=list(rows)).T.reset_index()
    table.columns = [
        "",
        *(f"{m.name} (kept)" if m is visit.models.kept else m.name for m in models),
    ]
    with st.container():
        if len({profit[AMONG] for profit in profits.values() if AMONG in profit}) > 1:
            show.note(
                "These profits are of different customers, so they cannot be compared.", "warning"
            )
    show.small_table(table)
    if profits:
        prices = campaign.assumptions(visit.campaign.economics, visit.names)
        show.aside(f"Each profit is at the model's planned cut-off, with a 95% interval. {prices}")
    st.caption(
        "Press Pin on the LP-SVM or Bilevel page to add one. Where the intervals overlap widely, "
        "prefer the model with fewer attributes. A bilevel model was chosen on validation rows, so "
        "its validation scores are optimistic."
    )
