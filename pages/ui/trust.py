"""The tab "Can I trust it?": the verdict, the near-best sets, resampling, and a second solver."""

from functools import partial

import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation.alternatives import USUAL_SHARE
from churnsift.core.evaluation.stability import Stability, stability
from churnsift.core.metrics.base import formatted
from churnsift.core.report.charts.near_best_chart import near_best_figure
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.report.charts.selection_charts import stability_figure
from churnsift.core.report.text import trust
from churnsift.core.study.near_best_models import MOST_MODELS, NearBestModels, near_best_models
from churnsift.core.study.result import Result
from churnsift.pages.ui import preferred, progress, show, widgets
from churnsift.pages.ui.visit import state

SHARES = {share: trust.share_text(share) for share in (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)}
HELP = {
    "share": "A set is near-best if it gives up no more than this share of what the best set gains "
    "over a model with no attribute, on the training rows.",
    "longer": "Goes on with the proofs and the list, for up to the time limit.",
    "verify": "Solve the same SVM again with CVXPY and Clarabel, an independent solver.",
}
SLOT = "near best"
WAIT_SECONDS = 1.5  # an answer that comes this soon is drawn with no progress bar first


def can_i_trust_it(result: Result) -> None:
    """Draw the tab."""
    if not result.model.attributes:
        show.note("This model uses no attribute, so there is no list to check.")
        return
    near, resampled, verification = st.container(), st.container(), st.container()
    with verification:  # first, since it waits for nothing
        _verify(result)
    with near:
        is_drawn = _near_best(result)
    if is_drawn:  # its work would otherwise take time from the proofs
        with resampled:
            _resampling(result)


def _near_best(result: Result) -> bool:
    """Draw the verdict, the picture and their controls. Return whether their search has ended."""
    visit, own = state.current(), result.searched
    _, share, set_share = visit.choices.preference("near_share", USUAL_SHARE, SHARES)
    avoided, avoid = visit.choices.move("avoided", own.fit_identity, list[str]())
    key = own.settings, result.fit_identity, share, avoided

    def work(control: Control, quick: bool = True) -> NearBestModels:
        found = result.find_alternatives(share, control, quick=quick)
        return near_best_models(result, found, Control(), Pool(), avoided)

    job = visit.jobs.ensure(SLOT, key, work)
    is_done = progress.wait(job, WAIT_SECONDS)
    top, controls, picture = st.container(), show.row(gap="large"), st.container()
    with controls:
        at, look = (share, SHARES[share]), {"help": HELP["share"], "width": 260}
        widgets.steps("How near counts", "near_share", SHARES, at, set_share, **look)
    with top:
        progress.watch(job, was_running=not is_done)
        if not is_done:
            return False
        if job.value is None:
            return True
        found = job.value.found
        verdict = trust.Verdict(result, found, visit.names)
        show.verdict(verdict.sentences)
        with show.row():
            show.aside(verdict.basis)
            if not found.is_final:
                longer = partial(visit.jobs.start, SLOT, key, partial(work, quick=False))
                widgets.button("Search longer", "near_longer", longer, help=HELP["longer"])
    with controls:
        if avoided or len(found.near_best.sets) > MOST_MODELS:
            near = found.near_best
            options = own.problem.names([j for j in near.ever if j not in near.always])
            label = "Only sets without"
            widgets.column_picker(label, "avoided", options, avoided, lambda new: avoid(list(new)))
    with picture:
        _picture(result, job.value)
        show.small_table(verdict.table)
    return True


def _picture(result: Result, shown: NearBestModels) -> None:
    """Draw the near-best sets. A click makes one of them the model."""
    visit, metric = state.current(), result.table.target_type.primary_metric
    models, sets = shown.models, shown.found.near_best.sets
    count = sum(model.attributes in sets for model in models)
    title = "The near-best sets" if count == len(sets) else f"{count} of the {len(sets):,} sets"
    baseline = formatted(result.model.validation.baseline(metric), metric)
    detail = f"with 95% intervals; guessing would score {baseline}"
    show.heading(title, detail)
    with st.container():
        if own := result.in_place_of:
            change = trust.changes(own, result.model.attributes, visit.names)
            show.note(f"You picked {change}. {result.rules_note}")
        elif models[1:]:
            show.note("Click a set to make it the model, and to see what that costs.")
        elif len(sets) == 1 and shown.found.near_best.question.share < max(SHARES):
            show.note("No other set comes this near. Move How near counts to look further.")
    figure = near_best_figure(result, shown, attribute_colours(result.table), visit.names)
    prefer = preferred.chooser(result.searched)
    widgets.chart(figure, "near_best", lambda place: prefer(models[place].attributes))


def _resampling(result: Result) -> None:
    """Draw how often each attribute is chosen on other rows."""
    visit, own, count = state.current(), result.searched, len(result.model.attributes)
    # The resamples choose as many attributes as this model has, however that came about.
    limit = visit.settings.time_limit
    settings = own.settings.replace(c2=None, max_attributes=None, time_limit=limit)
    show.heading("Would other customers give the same choice?")
    show.aside(
        "The near-best sets show what else fits these same rows. Resampling shows what is chosen "
        "when the rows change."
    )

    def work(control: Control) -> Stability:
        return stability(result.table, settings, count, control, Pool())

    if frequencies := progress.outcome("trust", (settings, count), work, 0.3):
        table = trust.stability_table(frequencies, result.attributes)
        names, table["attribute"] = visit.names, table["attribute"].map(visit.names)
        chosen, colours = map(names, result.attributes), attribute_colours(result.table)
        figure = stability_figure(table, list(chosen), names.keyed(colours), frequencies.resamples)
        show.chart(figure, "stability")


def _verify(result: Result) -> None:
    """Offer to solve the model's SVM again with an independent solver, and show the outcome."""
    jobs, fit = state.current().jobs, result.model.fit
    start = partial(jobs.start, "verify", result.fit_identity, lambda _: result.verify())
    widgets.button("Verify this model", "verify", start, help=HELP["verify"])
    if job := jobs.get("verify", result.fit_identity):
        progress.watch(job)
        if reference := job.value:
            agrees = reference.agrees_with(fit.objective)
            show.note(
                f"Clarabel {'agrees' if agrees else 'disagrees'}: its objective is "
                f"{reference.objective:.8g}, and this model's is {fit.objective:.8g}.",
                "good" if agrees else "warning",
            )
