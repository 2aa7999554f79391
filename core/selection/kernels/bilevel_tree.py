"""The branch-and-bound for the bilevel problem.

The validation score is not monotone, so no objective bounds a subtree. What settles sets in bulk
is the support cut: a fit that leaves attributes idle also solves every set between its support
and the set it was offered, so those attributes need no branching. A single set can also be
dismissed unfitted, if a sketch of its fit shows that it cannot score enough to matter.
"""

import math
from typing import NamedTuple

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.selection.kernels.leader import Judge, best_case, follow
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
from churnsift.core.svm.multipliers import Schedule
from churnsift.core.svm.problem import Problem, Workspace
from churnsift.core.svm.tolerances import LEADER_DECIMALS

LEVEL = 0.5 * 10.0**-LEADER_DECIMALS
# Tuned on the benchmark tables. They change the speed, never the answer.
SKETCHES = ((10.0, 40.0, 0.7, 3e-4), (40.0, 640.0, 2.0, 2e-5))  # each one's `Schedule` and gap
MOST_CREDIT, FAILURE, PATIENCE = 30.0, 2.0, 50  # sketching pauses where it seldom dismisses


class Fold(NamedTuple):
    problem: Problem
    judge: Judge
    work: Workspace
    sketch: Workspace


class Tree(NamedTuple):
    allowance: Allowance
    fewest: int  # smaller sets belong to another tree
    order: Ints  # attributes in branching order
    required: Marks
    fees: Floats  # taken off the score, for each attribute in use
    credit: Floats  # one number: sets are sketched while it is not below zero


class Bars(NamedTuple):
    """The sets to beat: the best of each count, and then the last of the runners-up."""

    score: Floats
    counts: Ints
    rival: Marks


@entry
def next_set(tree: Tree, stack: Stack) -> bool:
    """Take one step towards a node whose largest set may be chosen. True once it is on top."""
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
def close(tree: Tree, stack: Stack) -> None:
    """Replace the top node by its sets that lack an attribute of the support in `stack.found`."""
    marks, costs = stack.marks[stack.size[0] - 1], tree.allowance.costs
    if tally(marks, costs, IN)[0] + tally(marks, costs, FREE)[0] > tree.fewest:
        for j in tree.order:
            if stack.found[j] and stack.marks[stack.size[0] - 1, j] == FREE:
                _branch(stack, j)
    stack.size[0] -= 1


@entry
def _add_support(used: Marks, idle: Marks, support: Marks) -> None:
    for j in range(len(used)):
        support[j] |= (used[j] != OUT) & (idle[j] == 0)


@entry
def matters(score: float, tree: Tree, bars: Bars, support: Marks) -> bool:
    costs = tree.allowance.costs
    count = tally(support, costs, IN)[0]
    for bar in (count, len(bars.score) - 1):
        if score > bars.score[bar] + LEVEL:
            return True
        if score >= bars.score[bar] - LEVEL and (
            count < bars.counts[bar]
            or (count == bars.counts[bar] and could_precede(support, costs, 0, bars.rival[bar]))
        ):
            return True
    return False


@entry
def fee_of(marks: Marks, fees: Floats) -> float:
    total = 0.0
    for j in range(len(marks)):
        total += fees[j] if marks[j] != OUT else 0.0
    return total


@entry
def is_hopeless(score: float, marks: Marks, tree: Tree, bars: Bars) -> bool:
    """Whether a set of the tree's one size cannot matter with this score or less.

    If it leaves an attribute idle, its model is a smaller set's, which another tree settles.
    """
    score -= fee_of(marks, tree.fees)
    return bool(score < min(bars.score[tree.fewest], bars.score[-1]) - LEVEL)


@entry
def explore(
    folds: tuple[Fold, ...], tree: Tree, bars: Bars, stack: Stack, steps: int
) -> tuple[int, float]:
    """Workspace through the stack for some steps, or until a set that matters is in `stack.found`.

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
            for first, stiffest, spread, gap in SKETCHES:
                most, plan = 0.0, Schedule(first, stiffest, spread)
                for problem, judge, work, sketch in folds:
                    most += best_case(problem, judge, marks, plan, gap, (work, sketch))
                is_dismissed = is_hopeless(most / len(folds), marks, tree, bars)
                if is_dismissed:
                    break
            tree.credit[0] = min(tree.credit[0] + (1.0 if is_dismissed else -FAILURE), MOST_CREDIT)
        if is_dismissed:
            stack.size[0] -= 1
            continue
        linear.copy(tree.required, stack.found)
        for fold in folds:
            total += follow(fold.problem, fold.judge, marks, fold.work)
            _add_support(marks, fold.work.marks, stack.found)
        close(tree, stack)
        score = total / len(folds) - fee_of(stack.found, tree.fees)
        if matters(score, tree, bars, stack.found):
            return fits, score
    return fits, math.inf
