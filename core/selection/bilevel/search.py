"""The bilevel selector: the set whose SVM, fitted on training rows, scores best on validation rows.

Sets are settled by size, small ones first, so that a search that is stopped has proven something.
The compiled branch-and-bound loop is in `kernels/bilevel_tree.py`.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from propcache import cached_property

from churnsift.core.base.cancellation import scope
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import counted, number
from churnsift.core.metrics.base import (
    MEASURES,
    SHARES,
    Metric,
    format_spec,
    one_standard_error_choice,
)
from churnsift.core.selection.bilevel import followers
from churnsift.core.selection.bilevel.followers import Followers
from churnsift.core.selection.bilevel.leaderboard import LEADERS, Leaderboard
from churnsift.core.selection.kernels.nodes import FREE, IN
from churnsift.core.selection.lp_svm import greedy, screening
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.selection.search.engine import Goal, Search
from churnsift.core.selection.search.open_nodes import Nodes
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.tolerances import LEADER_DECIMALS

FEW_SETS = 3_000  # so few that looking for a good one first would gain nothing
WITHIN_REACH = 2**24  # sets; a search of more is not expected to finish
NEIGHBOURS = 30  # attributes that the local search tries to bring in
PACE_SECONDS = 2.0  # of settling sets, before their pace says anything


@dataclass(frozen=True)
class Standings:
    """A bilevel search at one moment."""

    problem: SelectionProblem
    board: Leaderboard
    settled_up_to: int  # no set of this many attributes or fewer beats the winner
    searched_up_to: int  # each count's best is known; a winner at the ceiling ends this early
    share: float  # of all sets, that is settled
    sets: int  # in all
    finished: bool
    seconds_to_finish: float | None  # at the pace so far, once that is known

    @property
    def aim(self) -> str:
        """The name of the leader's score."""
        return describe_score(self.problem)

    def score(self, attributes: Subset) -> float:
        """The validation score of a set on the board, before any price."""
        fees = self.problem.fees[list(attributes)].sum()
        return round(self.board.found[attributes] + float(fees), LEADER_DECIMALS)

    def worth(self, attributes: Subset) -> float:
        """The score less the price: what the leader maximises."""
        fee = self.problem.settings.price * self.problem.rules.cost_of(attributes)
        return round(self.score(attributes) - fee, LEADER_DECIMALS)

    @cached_property
    def ranked(self) -> list[Subset]:
        """The best sets, the winner first.

        Without a price they are the board's leaders. With a price they are the best sets of each
        count, in the order of their `worth`.
        """
        if not self.problem.settings.price:
            return self.board.leaders
        bests = sorted(self.board.by_count.values(), key=lambda s: (-self.worth(s), len(s)))
        return bests[:LEADERS]

    @property
    def winner(self) -> Subset:
        """The best set so far, after the price."""
        return self.ranked[0]

    @property
    def best_score(self) -> float:
        """The winner's score, before any price."""
        return self.score(self.winner)

    @property
    def one_standard_error_choice(self) -> int:
        """The least count within one standard error of the highest score."""
        board = self.board
        winner = self.problem.candidate(board.winner).validation.of(self.problem.settings.metric)
        scores = [replace(winner, value=self.score(best)) for best in board.by_count.values()]
        return list(board.by_count)[one_standard_error_choice(scores)]


def _count_sets(free: int, fewest: int, most: int) -> int:
    """The number of subsets of `free` attributes that have `fewest` to `most` of them."""
    if fewest <= 0 and most >= free:
        return 1 << free
    return sum(math.comb(free, k) for k in range(max(fewest, 0), min(most, free) + 1))


def local_search(
    problem: SelectionProblem,
    brancher: Followers,
    board: Leaderboard,
    control: Control,
    steps: float = math.inf,
    largest: bool = False,
) -> Leaderboard:
    """Return `board` with the good sets that a local search finds.

    It scores LP-SVM's first sets. Then it takes the three best sets on the board in turn, and tries
    adding, dropping and swapping one attribute, for at most `steps` sets. With `largest`, it takes
    the best set of the largest count instead.
    """
    rules, solver, seen = problem.rules, problem.subsample_solver, set[Subset]()

    def score(sets: list[Subset]) -> Leaderboard:
        new = [s for s in dict.fromkeys(sets) if s not in seen and rules.allows(s)]
        seen.update(new)
        scored = (brancher.score(s) for s in new if not control.is_cancelled)
        return board.adding(greedy.gathered(scored, control))

    first = greedy.first_frontier(solver, rules, control.within(control.seconds_left / 2))
    board = score([step.winner for step in first.steps])
    expanded = set[Subset]()
    while len(expanded) < steps and not control.is_cancelled:
        starts = [board.by_count[max(board.by_count)]] if largest else board.leaders[:3]
        if not (fresh := [s for s in starts if s not in expanded]):
            break
        start = fresh[0]
        expanded.add(start)
        smaller = [greedy.without(start, j) for j in start if j not in rules.required]
        entering = []
        with scope(control):
            entering = greedy.shortlist(solver, rules, smaller[0] if smaller else start, NEIGHBOURS)
        swaps = [
            tuple(sorted({*s, j})) for s in [start, *smaller] for j in entering if j not in start
        ]
        board = score([*smaller, *swaps[: 10 * NEIGHBOURS]])
    return board


class BilevelSearch(Search[Leaderboard]):
    """The search for the set with the highest validation score, and the best of each count."""

    brancher: Followers
    slices = 2.0  # each unit begins far from the last fit

    def __init__(self, problem: SelectionProblem) -> None:
        self.problem = problem
        brancher = Followers.of(problem)
        smallest = Leaderboard(dict([brancher.score(problem.rules.required)]))
        super().__init__(brancher, problem.rules, smallest)
        datasets = problem.folds or (problem.dataset,)
        self.ceiling = math.fsum(followers.ceiling(problem, d) for d in datasets) / len(datasets)
        self.sets = self._sets_in(Goal(0, self.rules.most))
        self._preparing_seconds = 0.0

    def _sets_in(self, goal: Goal) -> int:
        required = len(self.rules.required)
        return _count_sets(len(self.rules.candidates), goal.low - required, goal.high - required)

    def begin(self, control: Control) -> None:
        """Score LP-SVM's first sets, if no set has been scored yet."""
        if len(self.best.by_count) == 1 and not self.prepared:
            start = time.perf_counter()
            self.best = local_search(self.problem, self.brancher, self.best, control, steps=0)
            self.seconds += time.perf_counter() - start

    def prepare(self, control: Control, pool: Pool, on_progress: Callable[[], None]) -> None:
        """Run the local search, unless the sets are too few to need it."""
        is_large = screening.is_large(self.problem.solver, self.rules)
        if self.sets > FEW_SETS or is_large:
            control.report("Looking for a good set")
            # Where few sizes can be settled, the local search is what finds the answer.
            seconds = control.seconds_left / 1.5 if is_large else min(5.0, control.seconds_left / 3)
            self.best = local_search(
                self.problem, self.brancher, self.best, control.within(seconds)
            )
        self._preparing_seconds = self.seconds

    @cached_property
    def _windows(self) -> list[Goal]:
        """The ranges of counts that each get a tree, smallest first."""
        rules = self.rules
        sizes = [Goal(k, k) for k in range(len(rules.required) + 1, rules.most + 1)]
        if (
            self.sets > WITHIN_REACH
            or self.problem.settings.shape == "pairs"  # a fit on everything is too large to try
            or screening.is_large(self.problem.solver, rules)
            or self.problem.solver.fit(rules.allowed).attributes == rules.allowed
        ):
            return sizes
        # Some attributes are idle, and the support cut needs large sets first to make use of it.
        small = [goal for goal in sizes if self._sets_in(Goal(0, goal.high)) <= self.sets // 16]
        return [*small, Goal(sizes[len(small)].low, rules.most)] if sizes else []

    def goals(self) -> list[Goal]:
        """The ranges of counts to search, smallest first.

        Once the winner's score is at the `ceiling`, no larger set can win, so the ranges above its
        count are left out. They stay if the user asked for an exact count.
        """
        winner = self.best.winner
        if self.best.found[winner] < self.ceiling - 1e-11 or self.problem.settings.exact_count:
            return self._windows
        return [goal for goal in self._windows if goal.low <= len(winner)]  # only ties are left

    def root(self, goal: Goal) -> Nodes:
        return Nodes(self.rules.root()[None], np.zeros((1, 1)))

    def standings(self, asked: SelectionProblem | None = None) -> Standings:
        """The search's present state, at the price of `asked` if that is given.

        With even costs, another price needs no other search.
        """
        with self.lock:
            board, trees = self.snapshot()
            finished = self.finished
            waiting = next((goal for goal in self._windows if not self.is_done(goal)), None)
        settled = 1
        for goal, (marks, _) in trees.items():
            shapes = np.stack([(marks == IN).sum(axis=1), (marks == FREE).sum(axis=1)], axis=1)
            kinds, repeats = np.unique(shapes, axis=0, return_counts=True)
            settled += self._sets_in(goal) - sum(
                repeat * _count_sets(free, goal.low - taken, goal.high - taken)
                for (taken, free), repeat in zip(kinds.tolist(), repeats.tolist(), strict=True)
            )
        share = 1.0 if finished else float(Fraction(settled, self.sets))
        searched = self.rules.most if waiting is None else waiting.low - 1
        up_to = self.rules.most if finished else searched
        needed = 0.0 if finished else self._seconds_to_finish(share)
        return Standings(
            asked or self.problem, board, up_to, searched, share, self.sets, finished, needed
        )

    def _seconds_to_finish(self, share: float) -> float | None:
        spent = self.seconds - self._preparing_seconds  # the local search settles no sets
        if not self.prepared or spent < PACE_SECONDS:
            return None
        return spent * (1 - share) / share if share > 1e-15 else math.inf

    def report(self, control: Control) -> None:
        standings = self.standings()
        needed = standings.seconds_to_finish
        left = control.seconds_left if needed is None else min(control.seconds_left, needed)
        best = format(standings.best_score, format_spec(self.problem.settings.metric))
        text = f"Best so far {best}, {standings.share:.1%} of sets settled"
        control.report(text, standings.share, left if left < math.inf else None)


def describe_score(problem: SelectionProblem) -> str:
    """The name of the leader's score, such as "validation AUC"."""
    settings = problem.settings
    aim, folds = MEASURES[settings.metric], counted(len(problem.folds), "fold")
    if settings.by_margin:  # another figure than the one that the tables give this name
        share = "share" if settings.metric == "accuracy" else "balanced share"
        aim = f"{share} beyond the margin"
    return f"mean {aim} over {folds}" if problem.folds else f"validation {aim}"


def describe_priced_score(problem: SelectionProblem) -> str:
    """What the leader maximises, in words: its score, less any price."""
    if not (price := problem.settings.price):
        return describe_score(problem)
    each = "an attribute" if set(problem.rules.costs) == {1.0} else "a unit of cost"
    return (
        f"{describe_score(problem)}, less {describe_price(price, problem.settings.metric)} {each}"
    )


def describe_price(price: float, metric: Metric) -> str:
    """A price as text, in the units that the score is shown in.

    >>> describe_price(0.005, "auc"), describe_price(0.005, "accuracy")
    ('0.005', '0.5 points')
    """
    points = 100 * price
    unit = "point" if points == 1 else "points"
    return f"{number(points)} {unit}" if metric in SHARES else number(price)
