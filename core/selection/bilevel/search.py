"""The bilevel selector: the set whose SVM, fitted on training rows, scores best on validation rows.

Sets are settled by size, small ones first, so that a search that is stopped has proven something.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from propcache import cached_property

from churnsift.core.base.control import Control
from churnsift.core.base.wording import counted
from churnsift.core.metrics import MEASURES, fewest_as_good
from churnsift.core.selection.bilevel import followers
from churnsift.core.selection.bilevel.followers import Followers
from churnsift.core.selection.bilevel.leaderboard import Leaderboard
from churnsift.core.selection.bilevel.pair_followers import PairFollowers
from churnsift.core.selection.kernels.nodes import FREE, IN
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.search.engine import Goal, Search
from churnsift.core.selection.search.open_nodes import Nodes
from churnsift.core.selection.task import Task
from churnsift.core.svm.fit import Subset

FEW_SETS = 3_000  # so few that looking for a good one first would gain nothing
WITHIN_REACH = 2**24
NEIGHBOURS = 30  # attributes that the local search tries to bring in
PACE_SECONDS = 2.0  # of settling sets, before their pace says anything


@dataclass(frozen=True)
class Standings:
    """A bilevel search at one moment."""

    task: Task
    board: Leaderboard
    settled_up_to: int  # no set of this many attributes or fewer beats the winner
    searched_up_to: int  # each count's own best is known; a winner at the ceiling ends this early
    share: float  # of all sets
    sets: int
    finished: bool
    seconds_to_finish: float | None  # at the pace so far, once that is known

    @property
    def aim(self) -> str:
        return describe_aim(self.task)

    @property
    def best_score(self) -> float:
        return self.board.found[self.board.winner]

    @property
    def fewest_as_good(self) -> int:
        """The least count within one standard error of the winner."""
        board = self.board
        winner = self.task.candidate(board.winner).validation.of(self.task.settings.metric)
        scores = [replace(winner, value=board.found[best]) for best in board.by_count.values()]
        return list(board.by_count)[fewest_as_good(scores)]


def _sets(free: int, fewest: int, most: int) -> int:
    if fewest <= 0 and most >= free:
        return 1 << free
    return sum(math.comb(free, k) for k in range(max(fewest, 0), min(most, free) + 1))


def followers_of(task: Task) -> Followers:
    return (PairFollowers if task.settings.shape == "pairs" else Followers).of(task)


def climb(task: Task, explorer: Followers, board: Leaderboard, control: Control) -> Leaderboard:
    """From LP-SVM's sets, add, drop and swap attributes while the leader's score rises."""
    rules, seen = task.rules, set[Subset]()

    def score(sets: list[Subset]) -> Leaderboard:
        new = [s for s in dict.fromkeys(sets) if s not in seen and rules.allows(s)]
        seen.update(new)
        return board.adding(dict(explorer.score(s) for s in new if not control.ended))

    board = score(
        [step.winner for step in greedy.first_frontier(task.solver, rules, control).steps]
    )
    expanded = set[Subset]()
    while not control.ended and (fresh := [s for s in board.leaders[:3] if s not in expanded]):
        expanded.add(start := fresh[0])
        smaller = [greedy.without(start, j) for j in start if j not in rules.required]
        joiners = greedy.shortlist(task.solver, rules, smaller[0] if smaller else start, NEIGHBOURS)
        swaps = [
            tuple(sorted({*s, j})) for s in [start, *smaller] for j in joiners if j not in start
        ]
        board = score([*smaller, *swaps[: 10 * NEIGHBOURS]])
    return board


class BilevelSearch(Search[Leaderboard]):
    explorer: Followers

    def __init__(self, task: Task) -> None:
        self.task = task
        explorer = followers_of(task)
        super().__init__(
            explorer, task.rules, Leaderboard(dict([explorer.score(task.rules.required)]))
        )
        datasets = task.folds or (task.dataset,)
        self.ceiling = math.fsum(followers.ceiling(task, d) for d in datasets) / len(datasets)
        self.sets = self._size(Goal(0, self.rules.most))
        self._preparing_seconds = 0.0

    def _size(self, goal: Goal) -> int:
        required = len(self.rules.required)
        return _sets(len(self.rules.candidates), goal.low - required, goal.high - required)

    def prepare(self, control: Control) -> None:
        if self.sets > FEW_SETS:
            control.report("Looking for a good set")
            budget = control.within(min(5.0, control.seconds_left / 3))
            self.best = climb(self.task, self.explorer, self.best, budget)
        self._preparing_seconds = self.seconds

    @cached_property
    def _windows(self) -> list[Goal]:
        rules = self.rules
        sizes = [Goal(k, k) for k in range(len(rules.required) + 1, rules.most + 1)]
        if (
            self.sets > WITHIN_REACH
            or self.task.settings.shape == "pairs"  # a fit on everything is too large to try
            or self.task.solver.fit(rules.allowed).attributes == rules.allowed
        ):
            return sizes
        # Some attributes are idle, and the support cut needs large sets first to make use of it.
        small = [goal for goal in sizes if self._size(Goal(0, goal.high)) <= self.sets // 16]
        return [*small, Goal(sizes[len(small)].low, rules.most)] if sizes else []

    def goals(self) -> list[Goal]:
        winner = self.best.winner
        if self.best.found[winner] < self.ceiling - 1e-11 or self.task.settings.exact_count:
            return self._windows
        return [goal for goal in self._windows if goal.low <= len(winner)]  # only ties are left

    def root(self, goal: Goal) -> Nodes:
        return Nodes(self.rules.root()[None], np.zeros((1, 1)))

    def standings(self) -> Standings:
        with self.lock:
            board, finished = self.best, self.finished
            waiting = next((goal for goal in self._windows if not self.is_done(goal)), None)
            trees = {goal: queue.open_nodes().marks for goal, queue in self.queues.items()}
        settled = 1
        for goal, marks in trees.items():
            shapes = np.stack([(marks == IN).sum(axis=1), (marks == FREE).sum(axis=1)], axis=1)
            kinds, repeats = np.unique(shapes, axis=0, return_counts=True)
            settled += self._size(goal) - sum(
                repeat * _sets(free, goal.low - taken, goal.high - taken)
                for (taken, free), repeat in zip(kinds.tolist(), repeats.tolist(), strict=True)
            )
        share = 1.0 if finished else float(Fraction(settled, self.sets))
        searched = self.rules.most if waiting is None else waiting.low - 1
        up_to = self.rules.most if finished else searched
        needed = 0.0 if finished else self._seconds_to_finish(share)
        return Standings(self.task, board, up_to, searched, share, self.sets, finished, needed)

    def _seconds_to_finish(self, share: float) -> float | None:
        spent = self.seconds - self._preparing_seconds  # the local search settles no sets
        if not self.prepared or spent < PACE_SECONDS:
            return None
        return spent * (1 - share) / share if share > 1e-15 else math.inf

    def report(self, control: Control) -> None:
        now = self.standings()
        needed = now.seconds_to_finish
        left = control.seconds_left if needed is None else min(control.seconds_left, needed)
        text = f"Best so far {now.best_score:.1%}, {now.share:.1%} of sets settled"
        control.report(text, now.share, left if left < math.inf else None)


def describe_aim(task: Task) -> str:
    settings = task.settings
    aim, folds = MEASURES[settings.metric], counted(len(task.folds), "fold")
    if settings.by_margin:  # another figure than the one that the tables give this name
        aim = f"{'balanced ' * (settings.metric != 'accuracy')}share beyond the margin"
    return f"mean {aim} over {folds}" if task.folds else f"validation {aim}"
