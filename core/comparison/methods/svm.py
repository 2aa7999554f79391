"""The methods that choose among fits of the project's own SVM, and that SVM without selection."""

from collections.abc import Iterator
from dataclasses import replace

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.comparison.methods.base import Counts, FittedModel, attribute_norms, strongest
from churnsift.core.comparison.methods.tuning import (
    C1_MULTIPLES,
    c1_setting,
    c1_turns,
    with_each_c1,
)
from churnsift.core.selection.bilevel.leaderboard import Leaderboard
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.selection.lp_svm import concave
from churnsift.core.selection.lp_svm.exact import read_path
from churnsift.core.selection.lp_svm.greedy import ONE_BY_ONE
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.problem import Candidate, SelectionProblem

PAIRS_C1_MULTIPLES = (10.0, 100.0, 2.0)


def _svm_model(
    problem: SelectionProblem, count: int, model: Candidate, proven: bool | None = None
) -> FittedModel:
    return FittedModel(count, model.attributes, model.fit.scores, c1_setting(problem), proven)


def lp_svm(
    problem: SelectionProblem,
    counts: Counts,
    control: Control,
    multiples: tuple[float, ...] = C1_MULTIPLES,
) -> Iterator[FittedModel]:
    """LP-SVM's equation 1: the set of at most k attributes that fits the training rows best."""
    for variant, turn in c1_turns(problem, control, multiples):
        # The first sets take a few fits, and without them a short turn would give nothing.
        search = PathSearch(variant.solver, variant.rules)
        search.seed(control, Pool(1))
        search.run(turn, Pool(1))
        for point in read_path(variant, search):
            count = int(point.limit)
            if count in counts and (point.model.attributes or point.proven):
                yield _svm_model(variant, count, point.model, point.proven)


def lp_svm_pairs(
    problem: SelectionProblem, counts: Counts, control: Control
) -> Iterator[FittedModel]:
    """LP-SVM with pairs and the squared loss, as the default model has them.

    `problem` must be encoded for curves.
    """
    rules = problem.rules
    settings = problem.settings.replace(shape="pairs", loss="squared", max_attributes=rules.most)
    paired = SelectionProblem(
        problem.dataset, settings, replace(rules, max_attributes=settings.cap)
    )
    return lp_svm(paired, counts, control, PAIRS_C1_MULTIPLES)


def lp_svm_concave(
    problem: SelectionProblem, counts: Counts, control: Control
) -> Iterator[FittedModel]:
    """LP-SVM's equation 2, the paper's own method, with C2 swept."""
    for variant in with_each_c1(problem):
        if control.is_cancelled:
            return
        for model in concave.sweep(variant, control):
            if (count := len(model.attributes)) in counts:
                yield _svm_model(variant, count, model)


def leaderboard_models(
    problem: SelectionProblem, board: Leaderboard, counts: Counts, settled: int | None = None
) -> Iterator[FittedModel]:
    """For each of `counts`, yield the model of the board's best set of at most so many attributes.

    The counts up to `settled` are marked as proven.
    """
    for count in counts:
        within = {s: board.found[s] for size, s in board.by_count.items() if size <= count}
        proven = None if settled is None else count <= settled
        if any(within) or proven:
            yield _svm_model(problem, count, problem.candidate(Leaderboard(within).winner), proven)


def bilevel(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """The bilevel selector: the set of at most k attributes with the best validation score."""
    for variant, turn in c1_turns(problem, control):
        search = BilevelSearch(variant)
        search.run(turn, Pool(1))
        standings = search.standings()
        yield from leaderboard_models(variant, standings.board, counts, standings.settled_up_to)


def rfe(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """Recursive feature elimination: fit, drop the attribute with the least Σw², and repeat."""
    for variant in with_each_c1(problem):
        kept = variant.rules.allowed
        while kept and not control.is_cancelled:
            fit, size = variant.solver.fit(kept), len(kept)
            if size in counts:
                yield FittedModel(size, kept, fit.scores, c1_setting(variant))
            fewer = size - (size // 10 if size > ONE_BY_ONE else 1)
            fewer = max([fewer, *(count for count in counts if count < size)])
            norms = attribute_norms(variant, fit.weights**2)[list(kept)]
            kept = tuple(kept[k] for k in strongest(norms, fewer))


def plain_svm(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """The SVM on all attributes, as a reference."""
    everything = problem.rules.allowed
    for variant in with_each_c1(problem):
        fit = variant.solver.fit()
        yield FittedModel(len(everything), everything, fit.scores, c1_setting(variant))
        if control.is_cancelled:
            return
