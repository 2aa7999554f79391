"""The table of methods to compare.

A method is a function from a task, the counts and a control to entries: its models for those
counts, at each setting that it tries. Its task allows every attribute, and has no test rows.
"""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from churnsift.core.control import Control
from churnsift.core.selection.rivals.entry import Counts, Entry
from churnsift.core.selection.task import Task


@dataclass(frozen=True)
class Rival:
    title: str
    source: str  # module.function; it is imported when needed, as some libraries take seconds
    idea: str
    searches: bool = False  # on a large table it takes all the time that it is given

    def load(self) -> Callable[[Task, Counts, Control], Iterator[Entry]]:
        module, function = self.source.split(".")
        return getattr(importlib.import_module(f"{__package__}.{module}"), function)


METHODS = {
    "lp-svm": Rival("LP-SVM", "exact.entries", "the set that fits the training rows best", True),
    "lp-svm-concave": Rival("LP-SVM, concave", "concave.entries", "the paper's approximation"),
    "bilevel": Rival("Bilevel", "bilevel.entries", "the set that validates best", True),
    "clamping-mlp": Rival("Neural network", "clamping.entries", "C-NN: ranks by clamping"),
    "tree": Rival("Decision tree", "tree.entries", "keeps what it splits on most"),
    "fsv": Rival("Concave LP", "fsv.entries", "after Bradley and Mangasarian"),
    "socp": Rival("Cone program", "socp.entries", "after Bhattacharyya"),
    "milp": Rival("Budgeted MILP", "milp.entries", "after Labbé and others", True),
    "genetic": Rival("Genetic", "genetic.entries", "after Agor and Özaltın", True),
    "rfe": Rival("RFE", "rfe.entries", "drops the SVM's weakest attribute in turn"),
    "l1-logistic": Rival("L1 logistic", "logistic.entries", "a penalty zeroes weights"),
}
REFERENCES = {
    "baseline": Rival("Baseline", "references.baseline", "one answer for every customer"),
    "svm-all": Rival("SVM, all attributes", "references.plain_svm", "no selection"),
    "boosting": Rival("Boosting, all attributes", "references.boosting", "gradient-boosted trees"),
}
RIVALS = METHODS | REFERENCES
QUICK = ("lp-svm", "bilevel", "tree", "rfe", "l1-logistic")  # each has a good line within seconds
