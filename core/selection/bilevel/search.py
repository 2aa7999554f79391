"""The bilevel selector: the set whose SVM, fitted on training rows, scores best on validation rows.

Sets are settled by size, small ones first, so that a search that is stopped has proven something.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from churnsift.core.base.control import Control
from churnsift.core.data.names import counted
from churnsift.core.metrics import METRIC_NAMES
from churnsift.core.selection.bilevel import followers
from churnsift.core.selection.bilevel.followers import Followers
from churnsift.core.selection.bilevel.leaderboard import Leaderboard
from churnsift.core.selection.kernels.nodes import FREE, IN
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.search.engine import Goal, Search
from churnsift.core.selection.search.open_nodes import Nodes
from churnsift.core.selection.task import Certificate, PathPoint, Selection, Task
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.tolerances import LEADER_DECIMALS

FEW_SETS = 3_000  # so few that looking for a good one first would gain nothing
WITHIN_REACH = 2**24
NEIGHBOURS = 30  # attributes that the local search tries to bring in
PACE_SECONDS = 2.0  # of settling sets, before their pace says anything


@dataclass(frozen=True)
class Standings:
    """A bilevel search at one moment."""

    board: Leaderboard
    settled_up_to: int  # no set of this many attributes or fewer beats the winner
    searched_up_to: int  # each count's own best is known; a winner at the ceiling ends this early
    share: float  # of all sets
    sets: int
    finished: bool


def _sets(free: int, fewest: int, most: int) -> int:
    if fewest <= 0 and most >= free:
        return 1 << free
    return sum(math.comb(free, k) for k in range(max(fewest, 0), min(most, free) + 1))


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
        explorer = Followers.of(task)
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
            or self.task.solver.fit(rules.allowed).attributes == rules.allowed
        ):
            return sizes
        # Some attributes are idle, and the support cut needs large sets first to make use of it.
        small = [goal for goal in sizes if self._size(Goal(0, goal.high)) <= self.sets // 16]
        return [*small, Goal(sizes[len(small)].low, rules.most)] if sizes else []

    def goals(self) -> list[Goal]:
        winner = self.best.winner
        if self.best.found[winner] < self.ceiling - 1e-11:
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
        return Standings(board, up_to, searched, share, self.sets, finished)

    def seconds_to_finish(self, share: float) -> float | None:
        """At the pace so far, or None while that is unknown. The local search settles no sets."""
        spent = self.seconds - self._preparing_seconds
        if not self.prepared or spent < PACE_SECONDS:
            return None
        return spent * (1 - share) / share if share > 1e-15 else math.inf

    def report(self, control: Control) -> None:
        now = self.standings()
        needed = 0.0 if now.finished else self.seconds_to_finish(now.share)
        left = control.seconds_left if needed is None else min(control.seconds_left, needed)
        score = now.board.found[now.board.winner]
        text = f"Best so far {score:.1%}, {now.share:.1%} of sets settled"
        control.report(text, now.share, left if left < math.inf else None)

    def selection(self, with_path: bool = False) -> Selection:
        """The winner so far and, if asked, the best set of each count."""
        task, now = self.task, self.standings()
        winner = now.board.winner
        score = now.board.found[winner]
        aim, limit = describe_aim(task), ""
        if now.settled_up_to < len(self.rules.allowed):
            limit = f" of up to {counted(now.settled_up_to, 'attribute')}"
        kind = "allowed set" if task.settings.has_rules else "set"
        claim = f"No {kind}{limit} has a higher {aim}."
        if not now.finished:
            claim = f"{claim} Larger sets are" if now.settled_up_to else "The sets are"
            claim += " not all settled."
        certificate = Certificate(
            proven=now.finished,
            claim=claim,
            value=score,
            bound=score if now.finished else round(self.ceiling, LEADER_DECIMALS),
            ended="finished" if now.finished else self.ending,
        )
        model = followers.leaders_model(task, winner)
        path = tuple(
            PathPoint(count, followers.leaders_model(task, best), None, count <= now.searched_up_to)
            for count, best in now.board.by_count.items()
            if with_path and count
        )
        return Selection(model, certificate, self.seconds, path, _notices(task, now.board))

    def selection_of(self, count: int) -> Selection:
        """The best set so far that uses exactly `count` attributes, which need not win."""
        task, now = self.task, self.standings()
        best, proven = now.board.by_count[count], count <= now.searched_up_to
        kind = "allowed set" if task.settings.has_rules else "set"
        claim = f"No {kind} of exactly {counted(count, 'attribute')}"
        certificate = Certificate(
            proven=proven,
            claim=f"{claim}{'' if proven else ' tried so far'} has a higher {describe_aim(task)}.",
            value=now.board.found[best],
            bound=now.board.found[best] if proven else round(self.ceiling, LEADER_DECIMALS),
            ended="finished" if proven or now.finished else self.ending,
        )
        return Selection(followers.leaders_model(task, best), certificate, self.seconds)


def describe_aim(task: Task) -> str:
    settings = task.settings
    aim = METRIC_NAMES[settings.metric]
    if settings.rule == "margin" and settings.metric != "auc":
        aim += " by the margin rule"
    return f"mean {aim} over {len(task.folds)} folds" if task.folds else f"validation {aim}"


def _notices(task: Task, board: Leaderboard) -> tuple[str, ...]:
    notices = []
    if not board.winner:
        notices.append("The empty set wins: no attribute beats giving every customer one answer.")
        if rival := next((s for s in board.leaders if s), None):
            notices.append(
                f"The best set that is not empty is {', '.join(task.names(rival))}, with a "
                f"{describe_aim(task)} of {board.found[rival]:.1%}."
            )
    if task.folds:
        notices.append("The folds include the validation rows, so judge by the test score.")
    return tuple(notices)
