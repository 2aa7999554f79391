"""The LP-SVM paper's C-NN: a multilayer perceptron, with attributes ranked by clamping.

One network is trained on all attributes. Each attribute in turn is held at its training mean, and
the rise in the validation error ranks it. A new network is trained on the top k.
"""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry, learner_entry, strongest
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm.fit import Subset

DECAYS = (1.0, 10.0, 0.1)
HIDDEN = 10
ITERATIONS = 100  # of L-BFGS; stopping there also holds overfitting back


def network(problem: SelectionProblem, attributes: Subset, decay: float) -> Entry:
    classifier = MLPClassifier(
        (HIDDEN,),
        activation="tanh",
        solver="lbfgs",
        alpha=decay,
        max_iter=ITERATIONS,
        random_state=problem.settings.seed % 2**32,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return learner_entry(problem, classifier, attributes, f"weight decay {decay:g}")


def clamped_errors(problem: SelectionProblem, whole: Entry, control: Control) -> Floats | None:
    """The squared error with each attribute clamped. A count of errors would tie most of them."""
    dataset, errors = problem.dataset, []
    x, y = dataset.validation.x.copy(), dataset.validation.y
    means = np.average(dataset.train.x, axis=0, weights=dataset.train.w)
    weights = problem.svm.row_costs(y, dataset.validation.w)
    for span in map(dataset.encoding.span, range(len(dataset.names))):
        if control.is_cancelled:
            return None
        x[:, span] = means[span]
        errors.append(weights @ (whole.scores(x) - y / 2) ** 2 / weights.sum())
        x[:, span] = dataset.validation.x[:, span]
    return np.array(errors)


def entries(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    for decay in DECAYS:
        if control.is_cancelled:
            return
        errors = clamped_errors(problem, network(problem, problem.rules.allowed, decay), control)
        for count in counts:
            if errors is None or control.is_cancelled:
                return
            yield network(problem, strongest(errors, count), decay)
