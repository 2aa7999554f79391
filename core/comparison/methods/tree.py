"""A decision tree. One grown on all attributes ranks them, and another is grown on the top k."""

from collections.abc import Iterator

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import (
    Counts,
    Entry,
    learner_entry,
    sizes,
    strongest,
)
from churnsift.core.selection.problem import SelectionProblem

TREES = {"classifier": DecisionTreeClassifier, "regressor": DecisionTreeRegressor}
LEAF_SHARES = (0.02, 0.005, 0.06)  # the smallest leaf, as a share of the training rows


def entries(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    rows, seed = len(problem.dataset.train.y), problem.settings.seed % 2**32
    grow = TREES[problem.settings.target_type.estimator_type]
    for leaf in dict.fromkeys(max(2, round(share * rows)) for share in LEAF_SHARES):
        if control.is_cancelled:
            return
        setting = f"leaves of {leaf} rows or more"
        whole = grow(min_samples_leaf=leaf, random_state=seed)
        learner_entry(problem, whole, problem.rules.allowed, setting)
        importance = sizes(problem, whole.feature_importances_)
        for count in counts:
            if control.is_cancelled:
                return
            tree = grow(min_samples_leaf=leaf, random_state=seed)
            yield learner_entry(problem, tree, strongest(importance, count), setting)
