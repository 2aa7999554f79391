"""The compiled branch-and-bound for the bilevel problem.

The validation score is not monotone, so no objective bounds a subtree. What settles sets in bulk is
the *support cut*. A fit's *support* is the attributes that it gives a weight, and the others are
*idle*. The fit also solves every set between its support and the set that it was offered, so the
idle attributes need no branching. A single set can also be dismissed unfitted, if a sketch of its
fit (see `svm/sketch.py`) shows that it cannot beat an incumbent.

A node's *largest set* is all of its IN and FREE attributes. An attribute's *fee* is what its use
takes off the score: see `SelectionProblem.fees`.
"""

import math
from typing import NamedTuple

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.selection.kernels import leader
from churnsift.core.selection.kernels.nodes import (
    FREE,
    IN,
    OUT,
    Allowance,
    Stack,
    could_precede,
    push_copy,
    tally,
)
from churnsift.core.svm import linear
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.data import SvmData, Workspace
from churnsift.core.svm.multipliers import SigmaSchedule
from churnsift.core.svm.tolerances import LEADER_DECIMALS

SCORE_TIE = 0.5 * 10.0**-LEADER_DECIMALS
# Tuned on the benchmark tables. They change the speed, never the answer.
SKETCHES = ((10.0, 40.0, 0.7, 3e-4), (40.0, 640.0, 2.0, 2e-5))  # each one's schedule and gap
MOST_CREDIT, FAILURE, PATIENCE = 30.0, 2.0, 50  # sketching pauses where it seldom dismisses


class FoldData(NamedTuple):
    """One fold's training and validation rows, with this thread's workspaces for them."""

    data: SvmData
    validation: leader.ValidationRows
    work: Workspace
    sketch: Workspace


class Tree(NamedTuple):
    """The sets that one tree covers, and how it searches them."""

    allowance: Allowance
    fewest: int  # smaller sets belong to another tree
    order: Ints  # attributes in branching order
    required: Marks
    fees: Floats  # taken off the score, for each attribute in use
    credit: Floats  # one number: sets are sketched while it is not below zero


class ScoresToBeat(NamedTuple):
    """The score, the count and the marks (`rival`) of each incumbent that a new set could replace.

    Entry k is the best set of k attributes. The last entry is the worst of the leaderboard's
    leaders. Where there is no such set yet, the score is minus infinity.
    """

    score: Floats
    counts: Ints
    rival: Marks


@entry
def next_set(tree: Tree, stack: Stack) -> bool:
    """Return True if the top node's largest set is within the limits, and so is to be fitted.

    Otherwise branch on the node, or drop it if its sets are too small for this tree, and return
    False. Free attributes that the cap or the budget has no room for are first marked OUT.
    """
    marks, (costs, budget, most) = stack.marks[stack.size[0] - 1], tree.allowance
    count, spent = tally(marks, costs, IN)
    free = rest = 0
    for j in range(len(marks)):
        if marks[j] == FREE and (count == most or spent + costs[j] > budget):
            marks[j] = OUT
        free += marks[j] == FREE
        rest += costs[j] if marks[j] == FREE else 0
    if count + free < tree.fewest:
        stack.size[0] -= 1
        return False
    if count + free <= most and spent + rest <= budget:
        return True
    for j in tree.order:
        if marks[j] == FREE:
            _branch(stack, j)
            break
    return False


@kernel
def _branch(stack: Stack, j: int) -> None:
    push_copy(stack)
    stack.marks[stack.size[0] - 2, j], stack.marks[stack.size[0] - 1, j] = OUT, IN


@entry
def apply_support_cut(tree: Tree, stack: Stack) -> None:
    """Remove from the top node the sets that the last fit has solved.

    Those are the sets that hold the fit's whole support, which is in `stack.chosen`. The node is
    replaced by nodes for its other sets, unless they are too small for this tree.
    """
    marks, costs = stack.marks[stack.size[0] - 1], tree.allowance.costs
    if tally(marks, costs, IN)[0] + tally(marks, costs, FREE)[0] > tree.fewest:
        for j in tree.order:
            if stack.chosen[j] and stack.marks[stack.size[0] - 1, j] == FREE:
                _branch(stack, j)
    stack.size[0] -= 1


@entry
def _add_support(used: Marks, idle: Marks, support: Marks) -> None:
    for j in range(len(used)):
        support[j] |= (used[j] != OUT) & (idle[j] == 0)


@entry
def beats_incumbent(score: float, tree: Tree, to_beat: ScoresToBeat, support: Marks) -> bool:
    """Whether a set with this score is the best of its count, or among the leaders."""
    costs = tree.allowance.costs
    count = tally(support, costs, IN)[0]
    for k in (count, len(to_beat.score) - 1):
        if score > to_beat.score[k] + SCORE_TIE:
            return True
        if score >= to_beat.score[k] - SCORE_TIE and (
            count < to_beat.counts[k]
            or (count == to_beat.counts[k] and could_precede(support, costs, 0, to_beat.rival[k]))
        ):
            return True
    return False


@entry
def fee_of(marks: Marks, fees: Floats) -> float:
    """The sum of the `fees` of the attributes that are not marked OUT."""
    total = 0.0
    for j in range(len(marks)):
        total += fees[j] if marks[j] != OUT else 0.0
    return total


@entry
def can_dismiss(score: float, marks: Marks, tree: Tree, to_beat: ScoresToBeat) -> bool:
    """Whether the set in `marks` can be skipped, given that it scores at most `score` before fees.

    This is only for a tree whose sets all have one count. If the set's fit would leave an attribute
    idle, its model is a smaller set's, which another tree settles.
    """
    score -= fee_of(marks, tree.fees)
    return bool(score < min(to_beat.score[tree.fewest], to_beat.score[-1]) - SCORE_TIE)


@entry
def explore(
    folds: tuple[FoldData, ...], tree: Tree, to_beat: ScoresToBeat, stack: Stack, steps: int
) -> tuple[int, float]:
    """Explore the stack for up to `steps` steps, or until a new incumbent is in `stack.chosen`.

    Return the number of sets fitted, and that set's score or else infinity.
    """
    fits = 0
    for _ in range(steps):
        if stack.size[0] == 0:
            break
        if not next_set(tree, stack):
            continue
        marks, total = stack.marks[stack.size[0] - 1], 0.0
        fits, is_dismissed = fits + 1, False
        if tree.credit[0] < 0.0:
            tree.credit[0] += FAILURE / PATIENCE
        else:
            for first_sigma, max_sigma, width_factor, gap in SKETCHES:
                upper, schedule = 0.0, SigmaSchedule(first_sigma, max_sigma, width_factor)
                for data, rows, work, sketch in folds:
                    workspaces = work, sketch
                    upper += leader.score_upper_bound(data, rows, marks, schedule, gap, workspaces)
                is_dismissed = can_dismiss(upper / len(folds), marks, tree, to_beat)
                if is_dismissed:
                    break
            tree.credit[0] = min(tree.credit[0] + (1.0 if is_dismissed else -FAILURE), MOST_CREDIT)
        if is_dismissed:
            stack.size[0] -= 1
            continue
        linear.copy(tree.required, stack.chosen)
        for fold in folds:
            total += leader.score_follower(fold.data, fold.validation, marks, fold.work)
            _add_support(marks, fold.work.idle, stack.chosen)
        apply_support_cut(tree, stack)
        score = total / len(folds) - fee_of(stack.chosen, tree.fees)
        if beats_incumbent(score, tree, to_beat, stack.chosen):
            return fits, score
    return fits, math.inf
