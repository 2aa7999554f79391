"""The table of methods to compare.

A method is a function of a `SelectionProblem`, the counts and a control. It yields a `FittedModel`
for those counts at each setting that it tries. Its problem allows every attribute, and has no test
rows.
"""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.base import Counts, FittedModel
from churnsift.core.schema.options import TaskName
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.targets import TARGET_TYPES

KERNEL_ROWS = 600, 2_000  # the most rows that Gaussian methods select on, and fit on


@dataclass(frozen=True)
class MethodSpec:
    """A method's title and description, where its function is, and what it needs."""

    title: str
    source: str  # module.function; it is imported when needed, as some libraries take seconds
    idea: str
    searches: bool = False  # on a large table it takes all the time that it is given
    restricted_title: str = ""  # if `title` would be untrue while attributes are forbidden
    needs_curves: bool = False  # whatever encoding the others share
    subsamples: bool = False  # it works on samples of KERNEL_ROWS

    def load(self) -> Callable[[SelectionProblem, Counts, Control], Iterator[FittedModel]]:
        """Import the method's function."""
        module, function = self.source.split(".")
        return getattr(importlib.import_module(f"{__package__}.{module}"), function)


METHODS = {
    "lp-svm": MethodSpec(
        "LP-SVM",
        "svm.lp_svm",
        "Searches for the set whose SVM fits the training rows best.",
        searches=True,
    ),
    "lp-svm-pairs": MethodSpec(
        "LP-SVM, pairs",
        "svm.lp_svm_pairs",
        "The same search, with curves, pairs of attributes and the squared loss.",
        searches=True,
        needs_curves=True,
    ),
    "lp-svm-gaussian": MethodSpec(
        "LP-SVM, Gaussian",
        "gaussian.kernel_penalty",
        "The paper's smooth price on the widths of a Gaussian kernel, after Maldonado and others.",
        subsamples=True,
    ),
    "lp-svm-concave": MethodSpec(
        "LP-SVM, concave",
        "svm.lp_svm_concave",
        "The LP-SVM paper's own method: a smooth price on each attribute.",
    ),
    "bilevel": MethodSpec(
        "Bilevel",
        "svm.bilevel",
        "Searches for the set whose SVM scores best on validation rows.",
        searches=True,
    ),
    "clamping-mlp": MethodSpec(
        "Neural network",
        "learners.clamping",
        "C-NN: keeps what a network misses most when it is held at its mean.",
    ),
    "tree": MethodSpec(
        "Decision tree",
        "learners.decision_tree",
        "Keeps the attributes whose splits help a tree most.",
    ),
    "boosting-few": MethodSpec(
        "Boosting, its own few",
        "learners.boosting_elimination",
        "Gradient boosting, dropping what it misses least when that is shuffled.",
    ),
    "minmax": MethodSpec(
        "Min-max",
        "gaussian.minmax",
        "Ranks attributes by a Gaussian kernel's widths, after Jiménez-Cordero and others.",
        subsamples=True,
    ),
    "fsv": MethodSpec(
        "Concave LP",
        "fsv.fsv",
        "Trades errors against a smooth count, after Bradley and Mangasarian.",
    ),
    "socp": MethodSpec(
        "Cone program",
        "socp.cone_program",
        "Takes the least weight that bounds each class's error, after Bhattacharyya.",
    ),
    "milp": MethodSpec(
        "Budgeted MILP",
        "milp.budgeted_milp",
        "An L1-norm SVM with a cap on attributes, after Labbé and others.",
        searches=True,
    ),
    "genetic": MethodSpec(
        "Genetic",
        "genetic.genetic",
        "Breeds sets for their validation score, after Agor and Özaltın.",
        searches=True,
    ),
    "rfe": MethodSpec("RFE", "svm.rfe", "Drops the SVM's weakest attribute, again and again."),
    "l1-logistic": MethodSpec(
        "L1 logistic",
        "sparse_linear.l1_logistic",
        "Logistic regression with a penalty that zeroes weights.",
    ),
    "lasso": MethodSpec(
        "Lasso", "sparse_linear.lasso", "Least squares with a penalty that zeroes weights."
    ),
}
REFERENCES = {
    "baseline": MethodSpec(
        "Baseline", "learners.baseline", "Gives every customer the same answer."
    ),
    "svm-all": MethodSpec(
        "SVM, all attributes",
        "svm.plain_svm",
        "Shows what selecting costs.",
        restricted_title="SVM, all allowed",
    ),
    "boosting": MethodSpec(
        "Boosting, all attributes",
        "learners.boosting",
        "Shows what a flexible model finds in the table.",
        restricted_title="Boosting, all allowed",
    ),
}
ALL_METHODS = METHODS | REFERENCES
# The methods that have good models within seconds.
QUICK = ("lp-svm", "lp-svm-pairs", "bilevel", "tree", "rfe", "l1-logistic", "lasso")


def method_spec(method: str, task: TaskName) -> MethodSpec:
    """A method or a reference, with its title and idea worded for that kind of label."""
    return TARGET_TYPES[task].wording.reworded(method, ALL_METHODS[method])


def methods_for(task: TaskName) -> dict[str, MethodSpec]:
    """The methods that can predict that kind of label."""
    unused = TARGET_TYPES[task].unused_methods
    return {name: method_spec(name, task) for name in METHODS if name not in unused}
