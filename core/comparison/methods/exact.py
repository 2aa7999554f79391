"""LP-SVM's equation 1: the set of at most k attributes that fits the training rows best."""

from collections.abc import Iterator
from dataclasses import replace

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.comparison.methods.entry import Counts, Entry
from churnsift.core.comparison.methods.tuning import C1_MULTIPLES, c1_setting, c1_turns
from churnsift.core.selection.lp_svm.exact import read_path
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.problem import SelectionProblem

PAIRED_MULTIPLES = (10.0, 100.0, 2.0)


def with_pairs(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    """Always with the squared loss, as the default model has them. `task` is encoded for curves."""
    settings = problem.settings.replace(
        shape="pairs", loss="squared", max_attributes=problem.rules.most
    )
    paired = SelectionProblem(
        problem.dataset, settings, replace(problem.rules, max_attributes=settings.cap)
    )
    return entries(paired, counts, control, PAIRED_MULTIPLES)


def entries(
    problem: SelectionProblem,
    counts: Counts,
    control: Control,
    multiples: tuple[float, ...] = C1_MULTIPLES,
) -> Iterator[Entry]:
    for one, turn in c1_turns(problem, control, multiples):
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
