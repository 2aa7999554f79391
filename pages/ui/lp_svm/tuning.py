"""Help with the settings: Recommend, the heat map, and the hint to try curves."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import counted, number
from churnsift.core.charts.tuning_chart import tuning_figure
from churnsift.core.data.table import Table
from churnsift.core.evaluation.cross_validation import cross_validate
from churnsift.core.evaluation.curve_gain import try_curves
from churnsift.core.evaluation.grids import coarse_c1_grid
from churnsift.core.evaluation.recommend import recommend
from churnsift.core.report.tuning import tuning_table
from churnsift.core.settings import Settings
from churnsift.core.workflow.result import Result
from churnsift.pages.ui import help as helps
from churnsift.pages.ui import progress, show, widgets
from churnsift.pages.ui.visit.state import Visit

MOVED = ("loss", "shape", "c1", "c2", "max_attributes")


@dataclass
class Advice:
    """What has come of the last press of Recommend."""

    asked: Settings | None = None  # while the answer is awaited
    adopted: Settings | None = None
    reason: str = ""
    overtaken: bool = False


def _question(settings: Settings) -> Settings:
    """Without what cross-validation does not read."""
    return settings.replace(metric="auc", rule="sign", folds=1, time_limit=1)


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
        if job.value and not job.control.stopped:
            visit.change(**{name: getattr(job.value.settings, name) for name in MOVED})
            advice.adopted, advice.reason = _question(visit.settings), job.value.sentence
    return advice


def reason(visit: Visit, advice: Advice) -> None:
    """Its figures are true only of the settings that it chose, rules and all."""
    if advice.adopted == _question(visit.asked):
        show.note(advice.reason)


def recommend_button(visit: Visit, table: Table, advice: Advice, disabled: bool) -> None:
    def start() -> None:
        settings = visit.settings
        advice.asked, advice.overtaken = _question(visit.asked), False
        visit.jobs.start(
            "recommend", None, lambda control: recommend(table, settings, control, Pool())
        )

    running = advice.asked is not None
    look = {"help": helps.RECOMMEND, "width": "stretch"}
    widgets.button("Recommend", "recommend", start, running or disabled, **look)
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


def hint(visit: Visit, table: Table, result: Result) -> None:
    settings = visit.settings
    if settings.shape == "curves":
        return
    key = settings.replace(c1=None, c2=None, max_attributes=None, loss="hinge").model_dump_json()
    job = visit.jobs.ensure("curves", key, lambda control: try_curves(table, settings, control))
    if not job.done:
        progress.rerun_when("curves", lambda: job.done)
    elif job.value and (gain := job.value.over(result.selection.path, result.model)):
        count, curves, lines = gain
        choice = {"shape": "curves", "loss": "squared", "c1": job.value.c1, "c2": None}
        with st.container(horizontal=True, vertical_alignment="center"):
            show.note(
                f"Curves with the squared loss rank customers better: with "
                f"{counted(count, 'attribute')}, validation AUC is {curves:.3f} against "
                f"{lines:.3f}."
            )
            widgets.button(
                "Use curves", "use_curves", lambda: visit.change(**choice, max_attributes=count)
            )


def heat_map(visit: Visit, table: Table, c2: float | None) -> None:
    rows = table.training_size
    base, default = (
        visit.settings.replace(c1=None, c2=None, max_attributes=None),
        Settings().svm(rows).c1,
    )

    def work(control: Control) -> pd.DataFrame | None:
        candidates = [base.replace(c1=c1) for c1 in coarse_c1_grid(rows)]
        trials = cross_validate(table, candidates, control, Pool())
        return tuning_table(trials) if trials else None

    job = visit.jobs.ensure("tuning", _question(base), work)
    with st.container():
        progress.follow(job, "tuning")
    if (cells := job.value) is not None:

        def pick(row: int) -> None:
            c1, c2 = float(cells["c1"][row]), float(cells["c2"][row])
            visit.change(c1=None if c1 == default else c1, c2=c2, max_attributes=None)

        show.heading(
            "Cross-validated AUC",
            "each cell shows its number of attributes; click one to move the sliders; ★ is the "
            "best",
        )
        widgets.chart(tuning_figure(cells, visit.settings.svm(rows).c1, c2), "tuning", pick)
        st.caption(
            "Up to five folds of the training and validation rows, with preparation and selection "
            "redone in each. The count is the folds' median."
        )
