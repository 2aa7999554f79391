"""Bounds that every optimum of every follower obeys: the single-level model's big-M values.

With P₀ = 2·min(Σ churners' cᵢ, Σ stayers' cᵢ), the KKT conditions give

    ‖w‖² + Σ cᵢξᵢ = Σ αᵢ ≤ P₀,      f(x) ≤ 1 + max w·(x − churner),   f(x) ≥ −1 + min w·(x − stayer)

docs/kkt.md derives them. They use no fit, so the check owes nothing to our solver.
"""

import math
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.features.dataset import Sample
from churnsift.core.selection.problem import SelectionProblem


@dataclass(frozen=True, eq=False)
class KktData:
    """A problem's rows, costs and big-M values, on its `varying_columns`, centred."""

    columns: Ints  # their positions in the encoding
    owners: Ints  # the attribute of each
    centre: Floats
    train: Sample
    validation: Sample
    costs: Floats  # cᵢ
    max_xt_alpha: Floats  # of |Σ αᵢyᵢxᵢₖ|
    max_weight: Floats  # of |wₖ|
    max_slack: Floats  # of ξᵢ
    max_surplus: Floats  # of yᵢf(xᵢ) − 1 on a training row
    max_shortfall: Floats  # of 1 − yᵢf(xᵢ) on a validation row

    @property
    def largest_m(self) -> float:
        """The largest big-M value, by which HiGHS's tolerance is magnified."""
        parts = self.max_xt_alpha, self.max_slack, self.max_surplus, self.max_shortfall
        return max(float(part.max(initial=0.0)) for part in parts)


def varying_columns(problem: SelectionProblem) -> Ints:
    """The allowed columns that are not constant among training rows.

    A constant column's weight is zero at every optimum, because Σ αᵢyᵢ = 0.
    """
    columns = problem.dataset.encoding.columns(problem.rules.allowed)
    return columns[np.ptp(problem.dataset.train.x[:, columns], axis=0) > 0]


def derive(problem: SelectionProblem) -> KktData:
    """Compute a problem's big-M values."""
    dataset, columns = problem.dataset, varying_columns(problem)
    centre = np.median(dataset.train.x[:, columns], axis=0)
    train, validation = (
        Sample(part.x[:, columns] - centre, part.y) for part in (dataset.train, dataset.validation)
    )
    costs = problem.svm.row_costs(train.y)
    total = 2 * min(costs[train.y > 0].sum(), costs[train.y < 0].sum())
    max_xt_alpha = costs @ np.abs(train.x)
    max_weight = np.minimum(max_xt_alpha, math.sqrt(total))

    def reach(x: Floats, label: float) -> float:
        """The most that w·(x − xᵢ) can be, in size, over the training rows with this label."""
        steps = np.abs(x - train.x[train.y == label])
        by_norm = math.sqrt(total) * np.linalg.norm(steps, axis=1)
        return float(np.minimum(by_norm, steps @ max_weight).max())

    def above(rows: Sample) -> Floats:
        return np.array([reach(x, y) for x, y in zip(rows.x, rows.y, strict=True)])

    def below(rows: Sample) -> Floats:
        return 2 + above(Sample(rows.x, -rows.y))

    return KktData(
        columns=columns,
        owners=np.searchsorted(dataset.encoding.starts, columns, side="right") - 1,
        centre=centre,
        train=train,
        validation=validation,
        costs=costs,
        max_xt_alpha=max_xt_alpha,
        max_weight=max_weight,
        max_slack=np.minimum(below(train), total / costs),
        max_surplus=above(train),
        max_shortfall=below(validation),
    )
