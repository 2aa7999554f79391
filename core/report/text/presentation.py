"""The Present page's figures and sentences: what each number of attributes is worth, for people who
know no statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.wording import counted
from churnsift.core.features.folds import known_rows
from churnsift.core.model.base import within_horizon
from churnsift.core.model.calibration import Calibration
from churnsift.core.model.evidence import gather_evidence
from churnsift.core.model.groups import Counts, GroupFinder
from churnsift.core.report.text.final_model import if_rate
from churnsift.core.selection.problem import Candidate
from churnsift.core.study.refit import refit, scores_of
from churnsift.core.study.result import Result
from churnsift.core.table.table import Table

PERCENTS = range(1, 51)  # of the customers, that can be called
_FLAT = Calibration(knots=(0.0,), log_odds=(0.0,), churn_rate=0.5)  # ranks need no risks


@dataclass(frozen=True)
class Scene:
    """One count's model, refitted and tested as it would be if it were kept."""

    attributes: list[str]  # strongest first
    counts: Counts
    reached: list[float]  # the share of the test rows' churners, for each of PERCENTS
    has_signal: bool


def _scene(result: Result, finder: GroupFinder, base_rate: float | None) -> Scene:
    table, rows = result.table, result.table.split.test
    with one_blas_thread():
        formula = refit(result, known_rows(table))
    scores, w = scores_of(result, formula, rows), table.weights_of(rows)
    test = gather_evidence(scores, table.churned[rows], _FLAT, None, w, table.clusters_of(rows))
    reached = [test.reached(called / 100, base_rate) for called in PERCENTS]
    counts = finder.counts(formula, tallied=False)
    return Scene(list(formula.inputs), counts, reached, test.scores.has_signal)


def scenes(
    result: Result, models: Sequence[Candidate], base_rate: float | None, control: Control
) -> list[Scene]:
    """Refit and test a model of each count. Of two with the same count, the later is used."""
    by_count = {len(model.attributes): model for model in models if model.attributes}
    finder, made = GroupFinder(result.table), list[Scene]()
    for count, model in sorted(by_count.items()):
        if control.stopped:
            break
        control.report(f"Testing the best {count}", len(made) / len(by_count))
        made.append(_scene(result.with_model(model), finder, base_rate))
    return made


def sentence(scene: Scene, called: int, horizon: int | None, base_rate: float | None) -> str:
    """A sentence on the leavers reached by calling `called` percent of the customers."""
    count = counted(len(scene.attributes), "attribute")
    within = within_horizon(horizon)
    if not scene.has_signal:
        return f"With {count}, our list is not clearly better than picking at random."
    reached = f"{scene.reached[PERCENTS.index(called)]:.0%}"
    return (
        f"With {count}, calling {called}% of customers reaches {reached} of those who "
        f"leave{within}{if_rate(base_rate)}."
    )


def calls(table: Table, called: int, base_rate: float | None) -> str:
    """The percentage `called` with the number of customers that it makes: "10%, or 50 of 500".

    With a base rate, or a table of several dates, the number of customers is not known. The text is
    then like "10%, or 100 in 1,000".
    """
    if base_rate or table.dated_by:
        return f"{called}%, or {10 * called} in 1,000"
    customers = (
        table.people() if table.weights is None else max(table.weights.sum(), table.people())
    )
    return f"{called}%, or {customers * called / 100:,.0f} of {customers:,.0f}"
