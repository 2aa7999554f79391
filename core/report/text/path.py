"""LP-SVM's path as tables. `charts.path_charts` draws them."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.wording import number
from churnsift.core.report.text import sentences
from churnsift.core.report.text.influence import FeaturePath, Influences
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.problem import Candidate, PathPoint, SelectionProblem

WHOLE, READABLE, MOST_POINTS = 24, 20, 64  # a path of up to WHOLE points is drawn to its end
C1_TITLE, C2_TITLE = "C1, the price of errors", "C2, the price of an attribute"


def _round_within(low: float, high: float) -> float | None:
    """Well inside the range, with as few digits as will do.

    >>> _round_within(0.152, 0.164), _round_within(0.0, 3.0), _round_within(4.2, math.inf)
    (0.16, 0.0, 6.0)
    """
    if not low:
        return 0.0
    high = 2 * low if high == math.inf else high
    middle, margin = math.sqrt(low * high), min(high - low, low) / 10
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 6))
    return next((c2 for c2 in rounded if low + margin < c2 < high - margin), None)


def exactly(c2: float) -> str:
    """With all the digits that tell it from the next step."""
    return number(c2) if float(f"{c2:.3g}") == c2 else f"{c2:.6g}"


@dataclass(frozen=True, eq=False)
class Stretch:
    """The values of C2 for which one model is the best."""

    low: float
    high: float
    model: Candidate


@dataclass(frozen=True, eq=False)
class PathTables:
    """The chart tables of a path. Each is made once, however often the sliders move."""

    problem: SelectionProblem
    points: tuple[PathPoint, ...]
    _capped: "dict[int, PathTables]" = field(default_factory=dict)

    @cached_property
    def influences(self) -> Influences:
        return Influences(self.problem.dataset)

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The lower envelope of objective + C2 · cost, from the largest C2 down."""
        smallest = self.problem.candidate(self.problem.rules.required)
        models = {model.attributes: model for model in (smallest, *(p.model for p in self.points))}
        frontier = Frontier(self.problem.rules, {s: m.fit.objective for s, m in models.items()})
        return [Stretch(low, high, models[best]) for low, high, best in frontier.envelope()]

    def within(self, cap: int | None) -> "PathTables":
        """The path as far as a cap on the count lets C2 take it."""
        if cap is None or not self.problem.rules.even or cap >= self.points[-1].limit:
            return self
        if cap not in self._capped:
            points = tuple(p for p in self.points if p.limit <= cap) or self.points[:1]
            self._capped[cap] = replace(self, points=points, _capped={})
        return self._capped[cap]

    @cached_property
    def c2_steps(self) -> dict[float, Stretch]:
        """One round C2 for each model that C2 can give, ascending."""
        steps = {_round_within(own.low, own.high): own for own in reversed(self.stretches)}
        return {c2: own for c2, own in steps.items() if c2 is not None}

    def c2_for(self, model: Candidate) -> float | None:
        """A round C2 at which this model is the best, if there is any."""
        steps = self.c2_steps.items()
        return next((c2 for c2, own in steps if own.model.attributes == model.attributes), None)

    @property
    def is_proven(self) -> bool:
        return all(point.proven for point in self.points)

    def is_best_at(self, c2: float, model: Candidate) -> bool:
        return any(
            s.low <= c2 <= s.high for s in self.stretches if s.model.attributes == model.attributes
        )

    def skipped_at(self, model: Candidate) -> float:
        """The C2 at which the best set jumps past this model's size."""
        smaller = [s for s in self.stretches if self.position(s.model) < self.position(model)]
        return (smaller[-1] if smaller else self.stretches[0]).low

    @cached_property
    def table(self) -> pd.DataFrame:
        problem, metric = self.problem, self.problem.settings.metric
        ranges = {stretch.model.attributes: stretch for stretch in self.stretches}
        return pd.DataFrame(
            {
                "limit": point.limit,
                "attributes": ", ".join(problem.names(model.attributes)),
                "training": problem.training_scores(model).of(metric).value,
                "validation": model.validation.of(metric).value,
                "low": model.validation.of(metric).low,
                "high": model.validation.of(metric).high,
                "objective": model.fit.objective,
                "proven": sentences.gap(point),
                "c2_from": ranges[model.attributes].low if model.attributes in ranges else np.nan,
                "c2_to": ranges[model.attributes].high if model.attributes in ranges else np.nan,
            }
            for point in self.points
            for model in [point.model]
        )

    @cached_property
    def sets(self) -> dict[float, list[str]]:
        return {point.limit: self.problem.names(point.model.attributes) for point in self.points}

    def reach(self, model: Candidate) -> int:
        """How many points to draw: enough to read, and some way past this model."""
        if len(self.points) <= WHOLE:
            return WHOLE
        before = sum(point.limit <= self.position(model) for point in self.points)
        return min(max(READABLE, (before // 10 + 1) * 10), MOST_POINTS)

    def by_count(self, most: int) -> FeaturePath:
        """Of the first `most` points."""
        points = self.points[:most]
        ticks, models = [f"{p.limit:g}" for p in points], [p.model for p in points]
        proven = [point.proven for point in points]
        return FeaturePath(
            "Count" if self.problem.rules.even else "Cost",
            ticks,
            models,
            proven,
            self.influences.table(models),
        )

    def by_c2(self, most: int) -> FeaturePath:
        """At the `most` highest steps of C2."""
        steps = list(self.c2_steps.items())[::-1][:most]
        ticks, models = [exactly(c2) for c2, _ in steps], [own.model for _, own in steps]
        table = self.influences.table(models)
        return FeaturePath("C2", ticks, models, [self.is_proven] * len(steps), table, True)

    @property
    def limit_title(self) -> str:
        return "Attributes allowed" if self.problem.rules.even else "Cost of the attributes"

    def position(self, model: Candidate) -> float:
        rules = self.problem.rules
        return len(model.attributes) if rules.even else rules.cost_of(model.attributes)
