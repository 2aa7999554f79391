"""What every method in a comparison gives back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm.fit import Subset

Counts = Sequence[int]  # ascending


@dataclass(frozen=True, eq=False)
class Entry:
    """A model fitted on training rows, entered for one count. It may use fewer attributes."""

    count: int
    attributes: Subset
    scores: Callable[[Floats], Floats]  # of fully encoded rows, as `Fit.scores`
    setting: str = ""  # the tuned value that it was made with
    proven: bool | None = None  # None if the method proves nothing


def sizes(problem: SelectionProblem, weights: Floats) -> Floats:
    """Σ|w| over each attribute's columns."""
    return np.add.reduceat(np.abs(weights), problem.dataset.encoding.starts[:-1])


def linear_entry(
    problem: SelectionProblem, weights: Floats, intercept: float, setting: str
) -> Entry:
    """Entered for the count of attributes that have any weight."""
    used = tuple(np.flatnonzero(sizes(problem, weights)).tolist())
    return Entry(len(used), used, lambda x: x @ weights + intercept, setting)


def row_weights(problem: SelectionProblem) -> Floats:
    """The SVM's row costs, with a mean of 1, so that every method has the same aim."""
    train = problem.dataset.train
    return problem.svm.row_costs(train.y, train.w) / problem.svm.c1 * (len(train.y) / train.size)


def learner_entry(
    problem: SelectionProblem, learner: Any, attributes: Subset, setting: str
) -> Entry:
    """Fit a scikit-learn classifier or regressor on these attributes."""
    train, columns = problem.dataset.train, problem.dataset.encoding.columns(attributes)
    learner.fit(train.x[:, columns], train.y, sample_weight=row_weights(problem))

    def scores(x: Floats) -> Floats:
        if not hasattr(learner, "predict_proba"):
            return learner.predict(x[:, columns])
        return learner.predict_proba(x[:, columns])[:, 1] - 0.5

    return Entry(len(attributes), attributes, scores, setting)


def strongest(strengths: Floats, count: int) -> Subset:
    return tuple(sorted(np.argsort(-strengths, kind="stable")[:count].tolist()))


def merit(problem: SelectionProblem, entry: Entry) -> tuple[float, float]:
    """The aim on validation rows, and the skill to settle ties."""
    rows = problem.dataset.validation
    scores = problem.settings.target_type.metrics.evaluate(entry.scores(rows.x), rows)
    return round(scores.of(problem.settings.metric).value, 12), round(scores.primary.value, 12)


def best_by_count(problem: SelectionProblem, entries: Iterable[Entry]) -> dict[int, Entry]:
    """The tuning that all methods share: validation rows pick among a count's entries."""
    groups: dict[int, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.count, []).append(entry)
    return {k: max(groups[k], key=lambda entry: merit(problem, entry)) for k in sorted(groups)}
