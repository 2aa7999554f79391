"""LP-SVM's equation 1: the set of at most k attributes that fits the training rows best."""

from collections.abc import Iterator

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.comparison.methods.entry import Counts, Entry
from churnsift.core.comparison.methods.tuning import c1_setting, c1_turns
from churnsift.core.selection.lp_svm.exact import read_path
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.task import Task


def entries(task: Task, counts: Counts, control: Control) -> Iterator[Entry]:
    for one, turn in c1_turns(task, control):
        # The first sets take a few fits, and without them a short turn would give nothing.
        search = PathSearch(one.solver, one.rules)
        search.seed(control, Pool(1))
        search.run(turn, Pool(1))
        for point in read_path(one, search):
            model, count = point.model, int(point.limit)
            if count in counts and (model.attributes or point.proven):
                yield Entry(
                    count, model.attributes, model.fit.scores, c1_setting(one), point.proven
                )
