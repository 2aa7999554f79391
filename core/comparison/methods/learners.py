"""The methods built on scikit-learn's trees, boosting and neural network, and the baseline."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.base import (
    Counts,
    FittedModel,
    attribute_norms,
    row_weights,
    strongest,
)
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm.fit import Subset

TREES = {"classifier": DecisionTreeClassifier, "regressor": DecisionTreeRegressor}
LEAF_SHARES = (0.02, 0.005, 0.06)  # the smallest leaf, as a share of the training rows

BOOSTING = {
    "classifier": HistGradientBoostingClassifier,
    "regressor": HistGradientBoostingRegressor,
}
SHUFFLED_ROWS = 2_000  # a smaller validation set is shuffled several times, up to this many rows
SCORE_SCALE = {"classifier": 0.5, "regressor": 1.0}  # a classifier's scores reach only ±½

WEIGHT_DECAYS = (1.0, 10.0, 0.1)
HIDDEN_UNITS = 10
LBFGS_ITERATIONS = 100  # stopping there also holds overfitting back


def _fit_learner(
    problem: SelectionProblem, learner: Any, attributes: Subset, setting: str
) -> FittedModel:
    """Fit a scikit-learn classifier or regressor on these attributes."""
    train, columns = problem.dataset.train, problem.dataset.encoding.columns(attributes)
    learner.fit(train.x[:, columns], train.y, sample_weight=row_weights(problem))

    def scores(x: Floats) -> Floats:
        if not hasattr(learner, "predict_proba"):
            return learner.predict(x[:, columns])
        return learner.predict_proba(x[:, columns])[:, 1] - 0.5

    return FittedModel(len(attributes), attributes, scores, setting)


def baseline(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """The reference that gives every customer the majority class, or the training mean."""
    answer = problem.settings.target_type.metrics.constant_score(problem.dataset.train)
    yield FittedModel(0, (), lambda x: np.full(len(x), answer))


def decision_tree(
    problem: SelectionProblem, counts: Counts, control: Control
) -> Iterator[FittedModel]:
    """A tree grown on all attributes ranks them, and another is grown on the top k."""
    rows, seed = len(problem.dataset.train.y), problem.settings.seed % 2**32
    tree_class = TREES[problem.settings.target_type.estimator_type]
    for leaf in dict.fromkeys(max(2, round(share * rows)) for share in LEAF_SHARES):
        if control.is_cancelled:
            return
        setting = f"leaves of {leaf} rows or more"
        full_tree = tree_class(min_samples_leaf=leaf, random_state=seed)
        _fit_learner(problem, full_tree, problem.rules.allowed, setting)
        importance = attribute_norms(problem, full_tree.feature_importances_)
        for count in counts:
            if control.is_cancelled:
                return
            tree = tree_class(min_samples_leaf=leaf, random_state=seed)
            yield _fit_learner(problem, tree, strongest(importance, count), setting)


def _fit_boosting(problem: SelectionProblem, attributes: Subset) -> FittedModel:
    model = BOOSTING[problem.settings.target_type.estimator_type](
        learning_rate=0.05,
        max_leaf_nodes=15,
        min_samples_leaf=min(20, max(2, len(problem.dataset.train.y) // 10)),
        early_stopping=False,
        random_state=problem.settings.seed % 2**32,
    )
    return _fit_learner(problem, model, attributes, "")


def boosting(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """Gradient boosting on all attributes, as a reference."""
    yield _fit_boosting(problem, problem.rules.allowed)


def _shuffled_errors(problem: SelectionProblem, model: FittedModel) -> Floats:
    """Permutation importance: the squared validation error with each attribute shuffled."""
    validation, errors = problem.dataset.validation, []
    rows = np.tile(np.arange(len(validation.y)), max(1, SHUFFLED_ROWS // len(validation.y)))
    shuffled = np.random.default_rng(problem.settings.seed % 2**32).permutation(rows)
    x, weights = validation.x[rows], problem.svm.row_costs(validation.y, validation.w)[rows]
    truth = validation.y[rows] * SCORE_SCALE[problem.settings.target_type.estimator_type]
    for span in map(problem.dataset.encoding.span, model.attributes):
        x[:, span] = validation.x[shuffled, span]
        errors.append(weights @ (model.scores(x) - truth) ** 2)
        x[:, span] = validation.x[rows, span]
    return np.array(errors)


def boosting_elimination(
    problem: SelectionProblem, counts: Counts, control: Control
) -> Iterator[FittedModel]:
    """Gradient boosting with backward elimination by permutation importance."""
    kept = problem.rules.allowed
    while not control.is_cancelled:
        model = _fit_boosting(problem, kept)
        if len(kept) in counts:
            yield model
        smaller = [count for count in counts if count < len(kept)]
        if not smaller:
            return
        fewer = max(smaller[-1], len(kept) * 3 // 4)
        kept = tuple(kept[k] for k in strongest(_shuffled_errors(problem, model), fewer))


def _fit_network(problem: SelectionProblem, attributes: Subset, decay: float) -> FittedModel:
    classifier = MLPClassifier(
        (HIDDEN_UNITS,),
        activation="tanh",
        solver="lbfgs",
        alpha=decay,
        max_iter=LBFGS_ITERATIONS,
        random_state=problem.settings.seed % 2**32,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _fit_learner(problem, classifier, attributes, f"weight decay {decay:g}")


def clamped_errors(
    problem: SelectionProblem, full_model: FittedModel, control: Control
) -> Floats | None:
    """The squared validation error with each attribute held at its training mean.

    A count of errors would tie most attributes. Returns None if cancelled.
    """
    dataset, errors = problem.dataset, []
    x, y = dataset.validation.x.copy(), dataset.validation.y
    means = np.average(dataset.train.x, axis=0, weights=dataset.train.w)
    weights = problem.svm.row_costs(y, dataset.validation.w)
    for span in map(dataset.encoding.span, range(len(dataset.names))):
        if control.is_cancelled:
            return None
        x[:, span] = means[span]
        errors.append(weights @ (full_model.scores(x) - y / 2) ** 2 / weights.sum())
        x[:, span] = dataset.validation.x[:, span]
    return np.array(errors)


def clamping(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """The LP-SVM paper's C-NN: a multilayer perceptron, with attributes ranked by clamping.

    One network is trained on all attributes, and `clamped_errors` ranks them. A new network is
    trained on the top k.
    """
    for decay in WEIGHT_DECAYS:
        if control.is_cancelled:
            return
        full_model = _fit_network(problem, problem.rules.allowed, decay)
        errors = clamped_errors(problem, full_model, control)
        for count in counts:
            if errors is None or control.is_cancelled:
                return
            yield _fit_network(problem, strongest(errors, count), decay)
