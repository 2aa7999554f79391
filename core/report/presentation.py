"""What each number of attributes is worth, for people who know no statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.wording import counted, shown
from churnsift.core.data.dataset import Sample
from churnsift.core.data.encoding import RARE
from churnsift.core.data.table import Table
from churnsift.core.metrics import score_groups
from churnsift.core.model.formula import Effect, Levels
from churnsift.core.model.restating import make_formula
from churnsift.core.report.effects import blank_stands_out, effect_table, value_text
from churnsift.core.report.pairs import riskiest
from churnsift.core.selection.task import Candidate
from churnsift.core.workflow.result import Result


@dataclass(frozen=True)
class Scene:
    """One position of the slider."""

    names: list[str]  # strongest first
    strengths: list[float]  # the standard deviation of each one's points
    warnings: list[str]  # the values at which each one's risk is highest
    reached: float  # the share of validation rows' churners among those contacted
    has_signal: bool
    horizon: int | None = None


def contacted_share(table: Table) -> float:
    """A round share about as large as the churn rate, so that a perfect list could reach all."""
    return float(np.clip(np.ceil(table.churn_rate(table.split.train) * 10) / 10, 0.1, 0.5))


def _reached(model: Candidate, held: Sample, contacted: float) -> float:
    churners, stayers = score_groups(model.fit.scores(held.encoded), held.y, held.w)
    rows, found = (np.append(0, np.cumsum(n) / n.sum()) for n in (churners + stayers, churners))
    return float(np.interp(contacted, rows, found))


def _riskiest(term: Effect, table: Table) -> str:
    values = table.frame[term.name].iloc[table.split.train]
    effect = effect_table(term, values)
    if (side := blank_stands_out(term, values)) > 0:
        return term.blanks
    if np.ptp(effect["points"]) < 1e-9:
        return f"not {term.blanks}" if side else "no effect"
    top = int(effect["points"].argmax())
    value = effect["value"].iloc[top]
    if isinstance(term, Levels):
        return "rare values" if value == RARE else value
    if term.kind == "number" and values.nunique() == 2:  # codes, of which neither is high
        return shown(value)
    if top in (0, len(effect) - 1):
        return term.extremes[top > 0]
    return f"near {value_text(term, value)}"


def scenes(result: Result, models: Sequence[Candidate]) -> list[Scene]:
    """One for each count. Of two models with the same count, the later one is shown."""
    table, task = result.table, result.task
    by_count = {len(model.attributes): model for model in models if model.attributes}
    held, frame, made = task.dataset.validation, table.frame, []
    for _, model in sorted(by_count.items()):
        formula = make_formula(task.dataset, model.attributes, model.fit)
        terms, rows = formula.terms, frame[list(formula.inputs)].iloc[table.split.train]
        variances = {term.name: term.points(rows).var() for term in terms}
        alone, partners = dict(variances), dict[str, str]()
        for pair, points in zip(formula.pairs, formula.pair_points(rows), strict=True):
            variance = points.var()
            words = riskiest(formula, pair) if np.any(pair.shares) else None
            for name, other in (pair.names, pair.names[::-1]):
                variances[name] += variance / 2
                if words and variance > 4 * alone[name]:  # no value of its own is the risky one
                    partners.setdefault(name, f"{words[name]}, if {other} is {words[other]}")
        made.append(
            Scene(
                [term.name for term in terms],
                [float(variance**0.5) for variance in variances.values()],
                [partners.get(term.name) or _riskiest(term, table) for term in terms],
                _reached(model, held, contacted_share(table)),
                model.validation.has_signal,
                table.horizon,
            )
        )
    return made


def sentence(scene: Scene, contacted: float) -> str:
    count = counted(len(scene.names), "attribute")
    within = f" within {counted(scene.horizon, 'day')}" if scene.horizon else ""
    if not scene.has_signal:
        return f"With {count}, our list is no better than picking at random."
    return (
        f"With {count}, calling {contacted:.0%} of customers reaches "
        f"{round(100 * scene.reached)} of every 100 who leave{within}."
    )
