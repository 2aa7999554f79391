"""How often each attribute is chosen when the selection is repeated on other rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation.cross_validation import fold_problem
from churnsift.core.features.dataset import RowPair
from churnsift.core.features.folds import halves
from churnsift.core.selection.bilevel.followers import Followers
from churnsift.core.selection.bilevel.leaderboard import Leaderboard
from churnsift.core.selection.bilevel.search import local_search
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.svm.approximate_pairs import inexact_solver
from churnsift.core.svm.fit import Subset
from churnsift.core.table.table import Table

RESAMPLES = 40


@dataclass(frozen=True)
class Stability:
    """The share of resamples on which each attribute was chosen."""

    resamples: int
    shares: dict[str, float]  # of the attributes ever chosen, most often first


def choose_locally(problem: SelectionProblem) -> Subset:
    """The largest good set that the problem's method finds by local search, with no proof."""
    if problem.settings.is_bilevel:
        followers = Followers.of(problem)
        board = Leaderboard(dict([followers.score(problem.rules.required)]))
        # A smaller set may win here, but the question is which are best at the model's count.
        board = local_search(problem, followers, board, Control(), largest=True)
        return board.by_count[max(board.by_count)]
    solver = inexact_solver(problem.solver) if problem.settings.shape == "pairs" else problem.solver
    frontier = greedy.good_frontier(solver, problem.rules, Control(), min(problem.rules.most, 12))
    return frontier.best(problem.rules.capacity).winner


def _choose(table: Table, item: tuple[Settings, RowPair]) -> list[str]:
    """The work unit: prepare and select on one resample."""
    problem = fold_problem(table, *item)
    return problem.names(choose_locally(problem))


def stability(
    table: Table, settings: Settings, count: int, control: Control, pool: Pool
) -> Stability:
    """Choose `count` attributes on random halves of the known rows, within the time limit."""
    settings = settings.replace(max_attributes=max(count, 1))
    seeds = np.random.default_rng(abs(settings.seed)).integers(2**32, size=RESAMPLES // 2).tolist()
    items = ((settings, pair) for seed in seeds for pair in halves(table, seed))
    chosen, done = Counter[str](), 0
    for _, names in pool.map(_choose, table, items, control.within(settings.time_limit)):
        chosen.update(names)
        done += 1
        control.report(f"Resample {done} of {RESAMPLES}", done / RESAMPLES)
    ranked = sorted(chosen, key=lambda name: (-chosen[name], name))
    return Stability(done, {name: chosen[name] / done for name in ranked})
