"""LP-SVM's path as tables. `charts.path_charts` draws them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.evaluation.grids import log_grid
from churnsift.core.report import sentences
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.task import Candidate, PathPoint, Task


@dataclass(frozen=True, eq=False)
class Stretch:
    """The values of C2 for which one model is the best."""

    low: float
    high: float
    model: Candidate


@dataclass(frozen=True, eq=False)
class PathTables:
    """The chart tables of a path. Each is made once, however often the sliders move."""

    task: Task
    points: tuple[PathPoint, ...]

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The lower envelope of objective + C2 · cost, from the largest C2 down."""
        smallest = self.task.candidate(self.task.rules.required)
        models = {model.attributes: model for model in (smallest, *(p.model for p in self.points))}
        frontier = Frontier(self.task.rules, {s: m.fit.objective for s, m in models.items()})
        return [Stretch(low, high, models[best]) for low, high, best in frontier.envelope()]

    @cached_property
    def c2_grid(self) -> list[float]:
        """From where all useful attributes are in to where none is."""
        turns = [stretch.low for stretch in self.stretches if stretch.low > 0]
        top = max(turns, default=self.points[0].model.fit.objective)
        return log_grid(max(min(turns, default=top / 100), top * 1e-6), top)

    def c2_for(self, model: Candidate) -> float | None:
        """A round C2 at which this model is the best, if there is any."""
        for stretch in self.stretches:
            if stretch.model.attributes == model.attributes:
                low, high = stretch.low, stretch.high
                inside = [c2 for c2 in self.c2_grid if low < c2 < high]
                middle = (low + high) / 2
                rounded = [c2 for d in (2, 3) if low < (c2 := float(f"{middle:.{d}g}")) < high]
                return inside[len(inside) // 2] if inside else next(iter(rounded), None)
        return None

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
        task, metric = self.task, self.task.settings.metric
        ranges = {stretch.model.attributes: stretch for stretch in self.stretches}
        return pd.DataFrame(
            {
                "limit": point.limit,
                "attributes": ", ".join(task.names(model.attributes)),
                "training": task.training_scores(model).of(metric).value,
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
    def entrants(self) -> list[int]:
        order = dict.fromkeys(j for point in self.points for j in point.model.attributes)
        return list(order)

    @cached_property
    def weights(self) -> pd.DataFrame:
        """A row for each stretch and a column for each attribute.

        A weight is the standard deviation of the attribute's part of the score. It has the sign of
        its column, or is positive if there are several. A pair counts half for each side.
        """
        encoding, x = self.task.dataset.encoding, self.task.dataset.train.x
        models = np.array([stretch.model.fit.weights for stretch in self.stretches])
        columns, sample = {}, x[:: 1 + len(x) // 5_000]
        joint = [
            s.model.fit.pairs.variances(sample) if s.model.fit.pairs else {} for s in self.stretches
        ]
        for j in self.entrants:
            w = models[:, encoding.span(j)]
            covariance = np.atleast_2d(np.cov(x[:, encoding.span(j)].T, bias=True))
            shared = [variances.get(j, 0.0) for variances in joint]
            size = np.sqrt(np.maximum(((w @ covariance) * w).sum(axis=1) + shared, 0.0))
            columns[encoding.names[j]] = size * (
                np.where(w[:, 0] < 0, -1.0, 1.0) if w.shape[1] == 1 else 1.0
            )
        return pd.DataFrame(columns, index=[stretch.low for stretch in self.stretches])

    @property
    def limit_title(self) -> str:
        return "Attributes allowed" if self.task.rules.even else "Cost of the attributes"

    def position(self, model: Candidate) -> float:
        rules = self.task.rules
        return len(model.attributes) if rules.even else rules.cost_of(model.attributes)
