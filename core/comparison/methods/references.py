"""What selects nothing: the lines that the methods are judged against."""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry, learner_entry
from churnsift.core.comparison.methods.tuning import c1_setting, with_each_c1
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm.fit import Subset

BOOSTING = {
    "classifier": HistGradientBoostingClassifier,
    "regressor": HistGradientBoostingRegressor,
}


def boosted(problem: SelectionProblem, attributes: Subset) -> Entry:
    model = BOOSTING[problem.settings.target_type.estimator_type](
        learning_rate=0.05,
        max_leaf_nodes=15,
        min_samples_leaf=min(20, max(2, len(problem.dataset.train.y) // 10)),
        early_stopping=False,
        random_state=problem.settings.seed % 2**32,
    )
    return learner_entry(problem, model, attributes, "")


def boosting(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    yield boosted(problem, problem.rules.allowed)


def plain_svm(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    everything = problem.rules.allowed
    for one in with_each_c1(problem):
        yield Entry(len(everything), everything, one.solver.fit().scores, c1_setting(one))
        if control.is_cancelled:
            return


def baseline(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    """Every customer gets the training rows' commoner answer, or their average."""
    answer = problem.settings.target_type.metrics.constant_score(problem.dataset.train)
    yield Entry(0, (), lambda x: np.full(len(x), answer))
