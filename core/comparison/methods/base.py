"""The model that every method in a comparison yields, and the helpers that methods share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.metrics.base import Metrics
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm.fit import Subset, subset_of

Counts = Sequence[int]  # the numbers of attributes to compare at, ascending


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A method's model for one count, fitted on training rows. It may use fewer attributes."""

    count: int
    attributes: Subset
    scores: Callable[[Floats], Floats]  # of fully encoded rows, as `Fit.scores`
    setting: str = ""  # the tuned value that it was made with
    proven: bool | None = None  # None if the method proves nothing


def attribute_norms(problem: SelectionProblem, weights: Floats) -> Floats:
    """Σ|w| over each attribute's columns."""
    return np.add.reduceat(np.abs(weights), problem.dataset.encoding.starts[:-1])


def linear_model(
    problem: SelectionProblem, weights: Floats, intercept: float, setting: str
) -> FittedModel:
    """Wrap a linear fit. Its count is the number of attributes that have any weight."""
    used = subset_of(attribute_norms(problem, weights) != 0)
    return FittedModel(len(used), used, lambda x: x @ weights + intercept, setting)


def row_weights(problem: SelectionProblem) -> Floats:
    """The SVM's row costs, scaled to a mean of 1, so that all methods weight rows alike."""
    train = problem.dataset.train
    return problem.svm.row_costs(train.y, train.w) / problem.svm.c1 * (len(train.y) / train.size)


def strongest(strengths: Floats, count: int) -> Subset:
    """The positions of the `count` largest strengths, ascending. Ties go to the earlier."""
    return tuple(sorted(np.argsort(-strengths, kind="stable")[:count].tolist()))


def validation_metrics(problem: SelectionProblem, model: FittedModel) -> Metrics:
    """Evaluate a model on the validation rows."""
    rows = problem.dataset.validation
    return problem.settings.target_type.metrics.evaluate(model.scores(rows.x), rows)


def tuning_key(problem: SelectionProblem, model: FittedModel) -> tuple[float, float]:
    """What tuning maximises: the user's validation metric, with the primary one to break ties."""
    metrics = validation_metrics(problem, model)
    return round(metrics.of(problem.settings.metric).value, 12), round(metrics.primary.value, 12)


def best_by_count(
    problem: SelectionProblem, models: Iterable[FittedModel]
) -> dict[int, FittedModel]:
    """The best model of each count on validation rows. All methods are tuned this way."""
    groups: dict[int, list[FittedModel]] = {}
    for model in models:
        groups.setdefault(model.count, []).append(model)
    return {k: max(groups[k], key=lambda model: tuning_key(problem, model)) for k in sorted(groups)}
