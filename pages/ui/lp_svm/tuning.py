"""Help with the settings: the heat map, and the C1 and C2 from an old address."""

import pandas as pd
import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import number
from churnsift.core.evaluation.cross_validation import cross_validate
from churnsift.core.evaluation.grids import coarse_c1_grid
from churnsift.core.evaluation.recommend import PAIRED_IN_FOLDS
from churnsift.core.report.charts.tuning_chart import tuning_figure
from churnsift.core.report.text.tuning import describe_cell, recommended_cell, tuning_table
from churnsift.core.session.tuning import c1_setting
from churnsift.core.settings import Settings
from churnsift.core.table.table import Table
from churnsift.pages.ui import progress, show, widgets
from churnsift.pages.ui.visit.state import Visit


def _question(settings: Settings) -> Settings:
    """The settings without those that cross-validation does not read."""
    return settings.replace(metric="auc", rule="sign", folds=1, price=0.0, time_limit=1)


def offer(visit: Visit) -> None:
    """Offer the C1 and C2 of an address that named no table."""
    if prices := visit.config.offered:
        named = " and ".join(f"{name.upper()} = {number(price)}" for name, price in prices.items())
        with show.row():
            show.note(f"The address had {named}, perhaps for another table. That is not in force.")
            widgets.button("Use that here", "take_offer", lambda: visit.config.change(**prices))
            widgets.button("Dismiss", "drop_offer", prices.clear, type="tertiary")


def heat_map(visit: Visit, table: Table, count: int) -> None:
    """Draw the cross-validated score by C1 and count. A click moves the sliders there."""
    rows, settings = table.training_size, visit.settings
    base = settings.replace(c1=None, c2=None, max_attributes=None)
    if base.budget is None:  # costs alone do not change the best set of a count
        base = base.replace(costs={})

    chosen = visit.config.default.chosen
    c1s = tuple(sorted({*coarse_c1_grid(rows), (chosen or base).svm(rows).c1}))

    def work(control: Control) -> pd.DataFrame | None:
        most = PAIRED_IN_FOLDS if base.shape == "pairs" else None
        cap = most and max(most, len(base.require))
        candidates = [base.replace(c1=c1, max_attributes=cap) for c1 in c1s]
        grid = cross_validate(table, candidates, control, Pool())
        return tuning_table(grid) if grid else None

    job = visit.jobs.ensure("tuning", (_question(base), c1s), work)
    with st.container():
        progress.follow(job)
    if (cells := job.value) is not None:

        def pick(row: int) -> None:
            c1, most = float(cells["c1"][row]), int(cells["count"][row])
            visit.config.change(c1=c1_setting(c1, table), c2=None, max_attributes=most)

        best = recommended_cell(cells, settings.max_attributes)
        show.heading(
            describe_cell(cells, best, settings.target_type.primary_name),
            "click a cell to move the sliders",
        )
        widgets.chart(tuning_figure(cells, best, settings.svm(rows).c1, count), "tuning", pick)
        st.caption(
            f"Cross-validated {settings.target_type.primary_name} for this loss and shape, on up "
            "to five folds of the training and validation rows, with preparation and selection "
            "redone in each. ★ marks the fewest attributes that come close to the best. The "
            "orange frame is the model on view, if it has a cell."
        )
