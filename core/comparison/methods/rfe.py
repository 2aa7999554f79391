"""Recursive feature elimination: fit the SVM, drop the attribute with the least Σw², and repeat."""

from collections.abc import Iterator

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry, sizes, strongest
from churnsift.core.comparison.methods.tuning import c1_setting, with_each_c1
from churnsift.core.selection.lp_svm.greedy import ONE_BY_ONE
from churnsift.core.selection.problem import SelectionProblem


def entries(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    for one in with_each_c1(problem):
        kept = one.rules.allowed
        while kept and not control.is_cancelled:
            fit, size = one.solver.fit(kept), len(kept)
            if size in counts:
                yield Entry(size, kept, fit.scores, c1_setting(one))
            fewer = size - (size // 10 if size > ONE_BY_ONE else 1)
            fewer = max([fewer, *(count for count in counts if count < size)])
            kept = tuple(kept[k] for k in strongest(sizes(one, fit.weights**2)[list(kept)], fewer))
