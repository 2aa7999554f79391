"""The table of methods to compare.

A method is a function from a task, the counts and a control to entries: its models for those
counts, at each setting that it tries. Its task allows every attribute, and has no test rows.
"""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry
from churnsift.core.schema.options import TaskName
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.targets import TARGET_TYPES

KERNEL_ROWS = 600, 2_000  # that Gaussian methods learn their widths on, and fit their models on


@dataclass(frozen=True)
class Rival:
    title: str
    source: str  # module.function; it is imported when needed, as some libraries take seconds
    idea: str
    searches: bool = False  # on a large table it takes all the time that it is given
    restricted_title: str = ""  # if `title` would be untrue while attributes are forbidden
    needs_curves: bool = False  # whatever encoding the others share
    samples: bool = False  # it uses KERNEL_ROWS

    def load(self) -> Callable[[SelectionProblem, Counts, Control], Iterator[Entry]]:
        module, function = self.source.split(".")
        return getattr(importlib.import_module(f"{__package__}.{module}"), function)


METHODS = {
    "lp-svm": Rival(
        "LP-SVM",
        "exact.entries",
        "Searches for the set whose SVM fits the training rows best.",
        searches=True,
    ),
    "lp-svm-pairs": Rival(
        "LP-SVM, pairs",
        "exact.with_pairs",
        "The same search, with curves, pairs of attributes and the squared loss.",
        searches=True,
        needs_curves=True,
    ),
    "lp-svm-gaussian": Rival(
        "LP-SVM, Gaussian",
        "kernel_penalty.entries",
        "The paper's smooth price on the widths of a Gaussian kernel, after Maldonado and others.",
        samples=True,
    ),
    "lp-svm-concave": Rival(
        "LP-SVM, concave",
        "concave.entries",
        "The LP-SVM paper's own method: a smooth price on each attribute.",
    ),
    "bilevel": Rival(
        "Bilevel",
        "bilevel.entries",
        "Searches for the set whose SVM scores best on validation rows.",
        searches=True,
    ),
    "clamping-mlp": Rival(
        "Neural network",
        "clamping.entries",
        "C-NN: keeps what a network misses most when it is held at its mean.",
    ),
    "tree": Rival(
        "Decision tree", "tree.entries", "Keeps the attributes whose splits help a tree most."
    ),
    "boosting-few": Rival(
        "Boosting, its own few",
        "boosting_few.entries",
        "Gradient boosting, dropping what it misses least when that is shuffled.",
    ),
    "minmax": Rival(
        "Min-max",
        "minmax.entries",
        "Ranks attributes by a Gaussian kernel's widths, after Jiménez-Cordero and others.",
        samples=True,
    ),
    "fsv": Rival(
        "Concave LP",
        "fsv.entries",
        "Trades errors against a smooth count, after Bradley and Mangasarian.",
    ),
    "socp": Rival(
        "Cone program",
        "socp.entries",
        "Takes the least weight that bounds each class's error, after Bhattacharyya.",
    ),
    "milp": Rival(
        "Budgeted MILP",
        "milp.entries",
        "An L1-norm SVM with a cap on attributes, after Labbé and others.",
        searches=True,
    ),
    "genetic": Rival(
        "Genetic",
        "genetic.entries",
        "Breeds sets for their validation score, after Agor and Özaltın.",
        searches=True,
    ),
    "rfe": Rival("RFE", "rfe.entries", "Drops the SVM's weakest attribute, again and again."),
    "l1-logistic": Rival(
        "L1 logistic", "logistic.entries", "Logistic regression with a penalty that zeroes weights."
    ),
    "lasso": Rival("Lasso", "lasso.entries", "Least squares with a penalty that zeroes weights."),
}
REFERENCES = {
    "baseline": Rival("Baseline", "references.baseline", "Gives every customer the same answer."),
    "svm-all": Rival(
        "SVM, all attributes",
        "references.plain_svm",
        "Shows what selecting costs.",
        restricted_title="SVM, all allowed",
    ),
    "boosting": Rival(
        "Boosting, all attributes",
        "references.boosting",
        "Shows what a flexible model finds in the table.",
        restricted_title="Boosting, all allowed",
    ),
}
RIVALS = METHODS | REFERENCES
# Each has a good line within seconds.
QUICK = ("lp-svm", "lp-svm-pairs", "bilevel", "tree", "rfe", "l1-logistic", "lasso")


def rival_for(method: str, task: TaskName) -> Rival:
    """A method or a reference line, in the words for that kind of label."""
    return TARGET_TYPES[task].wording.reworded(method, RIVALS[method])


def methods_for(task: TaskName) -> dict[str, Rival]:
    """The methods that can predict that kind of label."""
    unused = TARGET_TYPES[task].unused_methods
    return {name: rival_for(name, task) for name in METHODS if name not in unused}
