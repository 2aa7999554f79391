"""Help with the settings: Recommend, the heat map, and the hint to try curves or pairs."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import counted, number
from churnsift.core.charts.tuning_chart import tuning_figure
from churnsift.core.data.table import Table
from churnsift.core.evaluation.cross_validation import cross_validate
from churnsift.core.evaluation.grids import coarse_c1_grid
from churnsift.core.evaluation.recommend import CHOSEN, MANY, Recommendation, recommend
from churnsift.core.evaluation.shape_gain import READABLE, Offer, best_offer, try_shapes
from churnsift.core.report.tuning import describe_cell, recommended_cell, tuning_table
from churnsift.core.settings import Settings
from churnsift.core.workflow.result import Result
from churnsift.pages.ui import help as helps
from churnsift.pages.ui import progress, show, widgets
from churnsift.pages.ui.visit.state import Visit

INVITATION = "Want the most accurate model? Recommend tries every kind, and sets the controls."
HINT_SECONDS = 5.0


@dataclass
class Advice:
    """What has come of the last press of Recommend."""

    asked: Settings | None = None  # while the answer is awaited
    adopted: Settings | None = None
    reason: str = ""
    overtaken: bool = False


def _question(settings: Settings) -> Settings:
    """Without what cross-validation does not read."""
    return settings.replace(metric="auc", rule="sign", folds=1, price=0.0, time_limit=1)


def take_advice(visit: Visit) -> Advice:
    """Move the controls to a new recommendation, unless the user has moved one since asking."""
    advice, job = visit.remember("advice", None, Advice), visit.jobs.get("recommend")
    if job is None or advice.asked is None:
        return advice
    if advice.asked != _question(visit.asked):
        visit.jobs.clear("recommend")
        advice.asked, advice.overtaken = None, True
    elif job.done:
        advice.asked = None
        if job.value:  # also if it was stopped: then it is the best so far
            visit.change(**{name: getattr(job.value.settings, name) for name in CHOSEN})
            advice.adopted, advice.reason = _question(visit.settings), job.value.sentence
    return advice


def _hint(visit: Visit, table: Table, result: Result) -> tuple[Offer, float] | None:
    settings = visit.settings
    key = settings.replace(c1=None, c2=None, max_attributes=None, loss="hinge", shape="linear")
    proof = visit.jobs.get("proof")

    def work(control: Control) -> list[Offer]:
        if proof:  # the answer and its charts come first
            proof.wait(HINT_SECONDS)
        return try_shapes(table, settings, control)

    job = visit.jobs.ensure("shapes", key.model_dump_json(), work)
    if not job.done:
        progress.rerun_when("shapes", lambda: job.done)
        return None
    return best_offer(job.value or (), result.selection.path, result.model)


def recommend_row(visit: Visit, table: Table, advice: Advice, result: Result | None) -> None:
    """The button, beside what it did, or else what a richer model than `result` would gain."""

    def start() -> None:
        settings = visit.settings
        advice.asked, advice.overtaken = _question(visit.asked), False

        def work(control: Control) -> Recommendation:
            return recommend(table, settings, control.within(settings.time_limit), Pool())

        visit.jobs.start("recommend", None, work)

    running = advice.asked is not None
    # The reason's figures are true only of the settings that it chose, rules and all.
    is_adopted = advice.adopted == _question(visit.asked)
    with st.container():
        found = _hint(visit, table, result) if result and not is_adopted else None
    text = advice.reason if is_adopted else INVITATION
    if found and result:
        (shape, c1, count, skill), now = found
        does = "predict" if table.is_regression else "rank customers"
        is_new = shape != visit.settings.shape
        text = (
            f"{shape.title() if is_new else 'Other settings'} {does} better: validation "
            f"{visit.settings.skill} {skill:.3f} with {counted(count, 'attribute')}. Your "
            f"settings' best with up to {max(len(result.attributes), READABLE)} is {now:.3f}."
        )
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        with st.container():
            show.note(text)
        look = {"help": helps.RECOMMEND, "type": "secondary" if is_adopted else "primary"}
        widgets.button("Recommend", "recommend", start, running, **look)
        if found:
            choice = {"shape": shape, "loss": "squared", "c1": c1, "max_attributes": count}
            widgets.button(
                f"Use {shape if is_new else 'those'}",
                "use_shape",
                lambda: visit.change(**choice, c2=None),
            )
    with st.container():
        if job := visit.jobs.get("recommend"):
            progress.watch(job, "recommend", was_running=running)
        elif advice.overtaken:
            st.caption("Recommend stopped, because you changed a setting while it ran.")


def offer(visit: Visit) -> None:
    """C1 and C2 from an address that named no table."""
    if prices := visit.offered:
        named = " and ".join(f"{name.upper()} = {number(price)}" for name, price in prices.items())
        with st.container(horizontal=True, vertical_alignment="center"):
            show.note(f"The address had {named}, perhaps for another table. That is not in force.")
            widgets.button("Use that here", "take_offer", lambda: visit.change(**prices))
            widgets.button("Dismiss", "drop_offer", prices.clear, type="tertiary")


def heat_map(visit: Visit, table: Table, count: int) -> None:
    rows, settings = table.training_size, visit.settings
    default = Settings().svm(rows).c1
    base = settings.replace(c1=None, c2=None, max_attributes=None)
    if base.budget is None:  # costs alone do not change the best set of a count
        base = base.replace(costs={})

    def work(control: Control) -> pd.DataFrame | None:
        most = MANY if base.shape == "pairs" else None
        cap = most and max(most, len(base.require))
        candidates = [base.replace(c1=c1, max_attributes=cap) for c1 in coarse_c1_grid(rows)]
        trials = cross_validate(table, candidates, control, Pool())
        return tuning_table(trials) if trials else None

    job = visit.jobs.ensure("tuning", _question(base), work)
    with st.container():
        progress.follow(job, "tuning")
    if (cells := job.value) is not None:

        def pick(row: int) -> None:
            c1, most = float(cells["c1"][row]), int(cells["count"][row])
            visit.change(c1=None if c1 == default else c1, c2=None, max_attributes=most)

        best = recommended_cell(cells, settings.max_attributes)
        show.heading(describe_cell(cells, best, settings.skill), "click a cell to move the sliders")
        widgets.chart(tuning_figure(cells, best, settings.svm(rows).c1, count), "tuning", pick)
        st.caption(
            f"Cross-validated {settings.skill} for this loss and shape, on up to five folds of the "
            "training and validation rows, with preparation and selection redone in each. ★ "
            "follows Recommend's rule: the fewest attributes that come close to the best. The "
            "orange frame is the model on view."
        )
