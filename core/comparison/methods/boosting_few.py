"""Gradient boosting on its own best k attributes, found by elimination.

Each round drops what the model misses least when it is shuffled among the validation rows.
"""

from collections.abc import Iterator

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry, strongest
from churnsift.core.comparison.methods.references import boosted
from churnsift.core.selection.problem import SelectionProblem

JUDGED_ROWS = 2_000  # a smaller validation set is shuffled several times, up to this many rows
SCORE_SCALE = {"classifier": 0.5, "regressor": 1.0}  # a classifier's scores reach only ±½


def shuffled_errors(problem: SelectionProblem, entry: Entry) -> Floats:
    """The squared error with each of the entry's attributes shuffled."""
    held, errors = problem.dataset.validation, []
    rows = np.tile(np.arange(len(held.y)), max(1, JUDGED_ROWS // len(held.y)))
    others = np.random.default_rng(problem.settings.seed % 2**32).permutation(rows)
    x, weights = held.x[rows], problem.svm.row_costs(held.y, held.w)[rows]
    truth = held.y[rows] * SCORE_SCALE[problem.settings.target_type.estimator_type]
    for span in map(problem.dataset.encoding.span, entry.attributes):
        x[:, span] = held.x[others, span]
        errors.append(weights @ (entry.scores(x) - truth) ** 2)
        x[:, span] = held.x[rows, span]
    return np.array(errors)


def entries(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    kept = problem.rules.allowed
    while not control.is_cancelled:
        entry = boosted(problem, kept)
        if len(kept) in counts:
            yield entry
        smaller = [count for count in counts if count < len(kept)]
        if not smaller:
            return
        fewer = max(smaller[-1], len(kept) * 3 // 4)
        kept = tuple(kept[k] for k in strongest(shuffled_errors(problem, entry), fewer))
