"""LP-SVM's path as tables. `charts.path_charts` draws them."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.report.text import sentences
from churnsift.core.report.text.influence import FeaturePath, Influences
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.problem import Candidate, PathPoint, SelectionProblem

WHOLE, READABLE, MOST_POINTS = 24, 20, 64  # a path of up to WHOLE points is drawn to its end
C1_TITLE, C2_TITLE = "C1, the price of errors", "C2, the price of an attribute"
EPSILON_TITLE = "ε, the error that is free"


def round_within(low: float, high: float) -> float | None:
    """A price well inside the range, with as few digits as will do. None if five do not.

    >>> round_within(0.152, 0.164), round_within(0.0, 3.0), round_within(4.2, math.inf)
    (0.16, 0.0, 6.0)
    """
    if not low:
        return 0.0
    high = 2 * low if high == math.inf else high
    middle, margin = math.sqrt(low * high), min(high - low, low) / 10
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 6))
    return next((c2 for c2 in rounded if low + margin < c2 < high - margin), None)


@dataclass(frozen=True, eq=False)
class C2Range:
    """The values of C2 for which one model is the best."""

    low: float
    high: float
    model: Candidate


@dataclass(frozen=True, eq=False)
class PathTables:
    """The tables of a path, each made when it is first needed."""

    problem: SelectionProblem
    points: tuple[PathPoint, ...]

    @cached_property
    def c2_ranges(self) -> list[C2Range]:
        """The lower envelope of objective + C2 · cost, from the largest C2 down."""
        smallest = self.problem.candidate(self.problem.rules.required)
        models = {model.attributes: model for model in (smallest, *(p.model for p in self.points))}
        frontier = Frontier(self.problem.rules, {s: m.fit.objective for s, m in models.items()})
        return [C2Range(low, high, models[best]) for low, high, best in frontier.envelope()]

    def within(self, cap: int | None) -> "PathTables":
        """The path up to `cap` attributes. With unequal costs, the whole path."""
        if cap is None or not self.problem.rules.even or cap >= self.points[-1].limit:
            return self
        points = tuple(p for p in self.points if p.limit <= cap) or self.points[:1]
        return PathTables(self.problem, points)

    def c2_for(self, model: Candidate) -> float | None:
        """A round C2 at which this model is the best, if there is any."""
        for span in self.c2_ranges:
            if span.model.attributes == model.attributes:
                return round_within(span.low, span.high)
        return None

    def skipped_at(self, model: Candidate) -> float:
        """For a model that no C2 gives, the C2 at which the best set jumps past its size."""
        smaller = [s for s in self.c2_ranges if self.position(s.model) < self.position(model)]
        return (smaller[-1] if smaller else self.c2_ranges[0]).low

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each point: its attributes, scores, proof, and the range of C2 that gives
        it."""
        problem, metric = self.problem, self.problem.settings.metric
        ranges = {span.model.attributes: (span.low, span.high) for span in self.c2_ranges}
        rows = []
        for point in self.points:
            model, validation = point.model, point.model.validation.of(metric)
            c2_from, c2_to = ranges.get(model.attributes, (np.nan, np.nan))
            rows.append(
                {
                    "limit": point.limit,
                    "attributes": ", ".join(problem.names(model.attributes)),
                    "training": problem.training_metrics(model).of(metric).value,
                    "validation": validation.value,
                    "low": validation.low,
                    "high": validation.high,
                    "objective": model.fit.objective,
                    "proven": sentences.gap(point),
                    "c2_from": c2_from,
                    "c2_to": c2_to,
                }
            )
        return pd.DataFrame(rows)

    @cached_property
    def sets(self) -> dict[float, list[str]]:
        """The attributes at each count or cost."""
        return {point.limit: self.problem.names(point.model.attributes) for point in self.points}

    def reach(self, model: Candidate) -> int:
        """How many of the path's points to draw: few enough to read, but reaching past `model`."""
        if len(self.points) <= WHOLE:
            return WHOLE
        before = sum(point.limit <= self.position(model) for point in self.points)
        return min(max(READABLE, (before // 10 + 1) * 10), MOST_POINTS)

    def by_count(self, most: int) -> FeaturePath:
        """The feature path over the first `most` counts or costs."""
        points = self.points[:most]
        ticks, models = [f"{p.limit:g}" for p in points], [p.model for p in points]
        proven = [point.proven for point in points]
        title = "Count" if self.problem.rules.even else "Cost"
        influences = Influences(self.problem.dataset).table(models)
        return FeaturePath(title, ticks, models, proven, influences)

    @property
    def limit_title(self) -> str:
        """The title of the path's axis."""
        return "Attributes allowed" if self.problem.rules.even else "Cost of the attributes"

    def position(self, model: Candidate) -> float:
        """A model's place on the path's axis: its count or, with unequal costs, its cost."""
        rules = self.problem.rules
        return len(model.attributes) if rules.even else rules.cost_of(model.attributes)
