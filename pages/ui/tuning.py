"""Help with the settings: Recommend, the heat map, and the hint to try curves."""

import pandas as pd
import streamlit as st

from churnsift.core.control import Control
from churnsift.core.data.names import counted
from churnsift.core.data.table import Table
from churnsift.core.evaluation.better import try_curves
from churnsift.core.evaluation.cross_validation import cross_validate
from churnsift.core.evaluation.recommend import recommend
from churnsift.core.grids import c1_grid
from churnsift.core.pool import Pool
from churnsift.core.report.tuning import tuning_figure, tuning_table
from churnsift.core.settings import Settings
from churnsift.core.study import Result
from churnsift.pages.ui import help as helps
from churnsift.pages.ui import show
from churnsift.pages.ui.state import Visit

MOVED = ("loss", "shape", "c1", "c2", "max_attributes")


def recommend_button(visit: Visit, table: Table) -> None:
    def start() -> None:
        settings = visit.settings
        visit.jobs.start(
            "recommend", None, lambda control: recommend(table, settings, control, Pool())
        )

    job = visit.jobs.get("recommend")
    st.button(
        "Recommend",
        help=helps.RECOMMEND,
        width="stretch",
        on_click=start,
        disabled=bool(job and not job.done),
    )
    if job:
        show.watch(job, "recommend")


def adopt_recommendation(visit: Visit) -> str | None:
    """Move the sliders to a new recommendation. Return its reason while they still stand there."""
    job = visit.jobs.get("recommend")
    if not job or not job.value or job.control.stopped:
        return None
    chosen = {name: getattr(job.value.settings, name) for name in MOVED}
    visit.remember("recommendation", job, lambda: visit.change(**chosen))
    return str(job.value.sentence) if visit.settings == visit.settings.but(**chosen) else None


def hint(visit: Visit, table: Table, result: Result) -> None:
    settings = visit.settings
    if settings.shape == "curves":
        return
    key = settings.but(c1=None, c2=None, max_attributes=None, loss="hinge").model_dump_json()
    job = visit.jobs.ensure("curves", key, lambda control: try_curves(table, settings, control))
    if not job.done:
        show.rerun_when(lambda: job.done)
    elif job.value and (gain := job.value.over(result.selection.path, result.model)):
        count, curves, lines = gain
        choice = {"shape": "curves", "loss": "squared", "c1": job.value.c1, "c2": None}
        with st.container(horizontal=True, vertical_alignment="center"):
            show.note(
                f"Curves with the squared loss rank customers better: with "
                f"{counted(count, 'attribute')}, validation AUC is {curves:.3f} against "
                f"{lines:.3f}."
            )
            st.button("Use curves", on_click=lambda: visit.change(**choice, max_attributes=count))


def heat_map(visit: Visit, table: Table, c2: float | None) -> None:
    rows = len(table.split.train)
    base, default = (
        visit.settings.but(c1=None, c2=None, max_attributes=None),
        Settings().svm(rows).c1,
    )

    def work(control: Control) -> pd.DataFrame | None:
        grid = c1_grid(rows)
        middle = grid.index(default)
        c1s = [c1 for k, c1 in enumerate(grid) if k >= middle - 4 and (k - middle) % 2 == 0]
        trials = cross_validate(table, [base.but(c1=c1) for c1 in c1s], control, Pool())
        return tuning_table(trials) if trials else None

    job = visit.jobs.ensure("tuning", base.model_dump_json(), work)
    show.watch(job, "tuning")
    if job.done and job.control.stopped:
        st.button("Start again", on_click=visit.jobs.clear, args=("tuning",))
    if (cells := job.value) is not None:

        def pick(row: int) -> None:
            c1, c2 = float(cells["c1"][row]), float(cells["c2"][row])
            visit.change(c1=None if c1 == default else c1, c2=c2, max_attributes=None)

        show.heading(
            "Cross-validated AUC",
            "each cell shows its number of attributes; click one to move the sliders; ★ is the "
            "best",
        )
        show.chart(tuning_figure(cells, visit.settings.svm(rows).c1, c2), "tuning", pick)
        st.caption(
            "Five folds of the training and validation rows, with preparation and selection "
            "redone in each. The count is the folds' median."
        )
