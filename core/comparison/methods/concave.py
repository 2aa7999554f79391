"""LP-SVM's equation 2, the paper's own method, with C2 swept."""

from collections.abc import Iterator

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry
from churnsift.core.comparison.methods.tuning import c1_setting, with_each_c1
from churnsift.core.selection.lp_svm.concave import sweep
from churnsift.core.selection.problem import SelectionProblem


def entries(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    for one in with_each_c1(problem):
        if control.is_cancelled:
            return
        for model in sweep(one, control):
            if (count := len(model.attributes)) in counts:
                yield Entry(count, model.attributes, model.fit.scores, c1_setting(one))
