"""What each number of attributes is worth, for people who know no statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.arrays import Ints
from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.wording import counted
from churnsift.core.data.folds import known_rows
from churnsift.core.data.table import Table
from churnsift.core.metrics import score_groups
from churnsift.core.model.calibration import Calibration
from churnsift.core.model.evidence import gather
from churnsift.core.model.formula import Formula
from churnsift.core.model.groups import Counts, GroupFinder
from churnsift.core.model.restating import make_formula
from churnsift.core.report.final_model import CALLED
from churnsift.core.selection.task import Candidate
from churnsift.core.workflow.refit import refit
from churnsift.core.workflow.result import Result

PERCENTS = range(1, 51)  # of the customers, that can be called
_FLAT = Calibration(knots=(0.0,), log_odds=(0.0,), churn_rate=0.5)  # ranks need no risks


@dataclass(frozen=True)
class Scene:
    """One count's model. Shares reached are of the churners, for each of PERCENTS."""

    attributes: list[str]  # strongest first
    counts: Counts
    reached: list[float]  # on test rows for the user's own model, and otherwise as `compared`
    compared: list[float]  # on validation rows, so that comparing counts uses up no test rows
    has_signal: bool


def _reached(
    table: Table, formula: Formula, rows: Ints, base_rate: float | None
) -> tuple[list[float], bool]:
    scores = formula.scores(table.frame[list(formula.inputs)].iloc[rows])
    churned, w = table.churned[rows], table.weights_of(rows)
    evidence = gather(scores, churned, _FLAT, None, w, table.clusters_of(rows))
    groups = score_groups(scores, churned.astype(float), w)
    found, alarms = (np.append(0, np.cumsum(own) / own.sum()) for own in groups)
    rate, shares = base_rate or evidence.scores.churn_share, np.array(PERCENTS) / 100
    reached = np.interp(shares, rate * found + (1 - rate) * alarms, found)
    # The headline comes from a model's bands. With few rows or many ties, they differ a little.
    headline = evidence.reached(CALLED, base_rate)
    reached = np.where(shares < CALLED, reached.clip(max=headline), reached.clip(min=headline))
    reached[shares == CALLED] = headline
    return reached.tolist(), evidence.scores.has_signal


def scenes(result: Result, models: Sequence[Candidate], base_rate: float | None) -> list[Scene]:
    """One for each count. Of two models with the same count, the later one is shown. The
    result's own is refitted and tested, as it is when kept."""
    by_count = {len(model.attributes): model for model in models if model.attributes}
    table, finder, made = result.table, GroupFinder(result.table), list[Scene]()
    for _, model in sorted(by_count.items()):
        formula = make_formula(result.task.dataset, model.attributes, model.fit)
        reached, has_signal = _reached(table, formula, table.split.validation, base_rate)
        compared = reached
        if model is result.model:
            with one_blas_thread():
                formula = refit(result, known_rows(table))
            reached, has_signal = _reached(table, formula, table.split.test, base_rate)
        counts = finder.counts(formula, tallied=False)
        made.append(Scene(list(formula.inputs), counts, reached, compared, has_signal))
    return made


def sentence(scene: Scene, called: int, horizon: int | None) -> str:
    count = counted(len(scene.attributes), "attribute")
    within = f" within {counted(horizon, 'day')}" if horizon else ""
    if not scene.has_signal:
        return f"With {count}, our list is not clearly better than picking at random."
    reached = f"{scene.reached[PERCENTS.index(called)]:.0%}"
    return (
        f"With {count}, calling {called}% of customers reaches {reached} of those who "
        f"leave{within}."
    )


def calls(table: Table, called: int, base_rate: float | None) -> str:
    """Of those who have not left. A sample, or a table of several dates, cannot say how many."""
    if base_rate or table.dated_by:
        return f"{called}%, or {10 * called} in 1,000"
    customers = table.customers(np.flatnonzero(~table.churned))
    return f"{called}%, or {customers * called / 100:,.0f} of {customers:,.0f}"
