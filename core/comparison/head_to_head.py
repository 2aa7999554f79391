"""Whether one selector's choice scores better than another's, by nested cross-validation.

Validation rows favour the bilevel selector, which chose on them, and test rows must not guide the
choice between two models. So on each fold of the other rows, both selectors choose again by local
search, each with its own settings and count. Both sets are then scored on the fold's held-out rows.
"""

import math
import statistics
from dataclasses import replace
from typing import NamedTuple

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.base.pool import Pool
from churnsift.core.comparison.bootstrap import PairedBootstrap
from churnsift.core.evaluation.cross_validation import FEWEST_FOLDS, enough_folds, fold_problem
from churnsift.core.evaluation.stability import choose_locally
from churnsift.core.features.dataset import RowPair, Sample
from churnsift.core.features.folds import fold_rows, leader_fold_rows
from churnsift.core.metrics.base import Z
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.table.table import Table

INNER_FOLDS = 4  # one of them is the bilevel selector's validation rows, a quarter as in the table


class HeadToHead(NamedTuple):
    """Two selectors' mean scores on held-out rows, in the primary metric: AUC or R²."""

    scores: tuple[float, float]
    error: float  # the standard error of their difference
    folds: int

    @property
    def lead(self) -> float:
        """By how much the first is ahead."""
        return self.scores[0] - self.scores[1]

    @property
    def is_clear(self) -> bool:
        """Whether the difference is more than chance, at the 95% level."""
        return abs(self.lead) > Z * self.error + 1e-9


def _inner_problem(table: Table, settings: Settings, rows: Ints) -> SelectionProblem:
    """The bilevel problem on these rows alone, which give its validation rows and its folds."""
    part = replace(table, split=replace(table.split, train=rows, validation=rows[:0]))
    train, validation = fold_rows(part, INNER_FOLDS, settings.seed)[-1]
    if not len(validation):
        raise InputError("These rows have too few dates to hold any out.")
    part = replace(table, split=replace(table.split, train=train, validation=validation))
    pairs = leader_fold_rows(part, settings.folds, settings.seed) if settings.folds > 1 else []
    problem = fold_problem(table, settings, (train, validation))
    return replace(problem, folds=tuple(fold_problem(table, settings, p).dataset for p in pairs))


def _held_out(table: Table, item: tuple[Settings, RowPair]) -> tuple[Sample, Floats] | None:
    """The work unit: a fold's held-out rows, and their scores from a choice made without them.

    It returns None if the fold is too small for that.
    """
    settings, pair = item
    try:
        problem = fold_problem(table, settings, pair)
        inner = _inner_problem(table, settings, pair[0]) if settings.is_bilevel else problem
        fit = problem.solver.fit(choose_locally(inner))
    except InputError:
        return None
    return problem.dataset.validation, fit.scores(problem.dataset.validation.encoded)


def head_to_head(
    table: Table, rivals: tuple[Settings, Settings], control: Control, pool: Pool
) -> HeadToHead | None:
    """Compare two selectors, each choosing as many attributes as its cap allows.

    Returns None if too few folds could be finished. The standard error is the larger of two: from
    a paired bootstrap of the held-out rows, and from the spread between folds, which also has the
    luck of the choices in it.
    """
    kind, seed = table.target_type, rivals[0].seed
    items = [(settings, pair) for pair in enough_folds(table, seed) for settings in rivals]
    done: dict[int, tuple[Sample, Floats] | None] = {}
    control.report(text := "Both selectors choose again on folds")
    for position, scored in pool.map(_held_out, table, items, control):
        done[position] = scored
        control.report(text, len(done) / len(items))
    values, variances = [], []
    for position in range(0, len(items), 2):
        if (first := done.get(position)) and (second := done.get(position + 1)):
            bootstrap, metric = PairedBootstrap(first[0], seed, kind), kind.primary_metric
            a, b = bootstrap.measure(first[1]), bootstrap.measure(second[1])
            values.append((a.estimates[metric].value, b.estimates[metric].value))
            variances.append(float((a.resampled[metric] - b.resampled[metric]).var(ddof=1)))
    if (folds := len(values)) < FEWEST_FOLDS:
        return None
    variance = max(statistics.fmean(variances), statistics.variance([a - b for a, b in values]))
    ours, theirs = map(statistics.fmean, zip(*values, strict=True))
    return HeadToHead((ours, theirs), math.sqrt(variance / folds), folds)
