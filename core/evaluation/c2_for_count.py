"""The C2 at which LP-SVM takes a given number of attributes, found before any proof."""

import math
from dataclasses import replace

from churnsift.core.base.control import Control
from churnsift.core.selection.lp_svm import greedy, screening
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.problem import SelectionProblem

MOST_SWAPPED = 6  # attributes; on a large table, swapping among more would take seconds
BEYOND = 2  # attributes past the count, whose gains are looked at closely
# How far up its range a C2 is put. A high one makes larger sets quick to rule out, and one at the
# very top would lose an attribute to a slightly better set that the local search has missed.
LOWEST, HIGHEST = 0.6, 0.85
FALLEN = 0.75  # a gain below this share of C2 has clearly fallen


def _round_between(low: float, high: float) -> float:
    """The number with the fewest digits between `low` and `high`.

    >>> _round_between(0.0123, 0.0171), _round_between(8.7, 12.5)
    (0.015, 10.0)
    """
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next(value for value in rounded if low <= value <= high)


def _frontier_around(
    problem: SelectionProblem, capacity: int, most: int, control: Control
) -> Frontier:
    """Good sets of up to `most` attributes, with a closer search near `capacity`."""
    rules, subsample_solver = replace(problem.rules, max_attributes=most), problem.subsample_solver
    frontier = greedy.first_frontier(subsample_solver, rules, control)
    size = len(frontier.best(capacity).winner)
    if not screening.is_large(problem.solver, rules) or size <= MOST_SWAPPED:
        frontier = greedy.swap(subsample_solver, frontier, size + 1, 3, control, fewest=size - 1)
    if subsample_solver.rows == problem.solver.rows:
        return frontier
    # On a sample, every attribute seems to gain more than it does on all rows.
    near = (s.winner for s in frontier.steps if abs(len(s.winner) - size) <= BEYOND)
    return Frontier(rules, {s: problem.solver.objective(s) for s in (rules.required, *near)})


def _c2_on(frontier: Frontier, capacity: int) -> float | None:
    """A round C2 at which the frontier's best set within `capacity` wins, if there is one."""
    rules = frontier.rules
    wanted = frontier.best(capacity)
    for low, high, winner in frontier.envelope():
        units = rules.units_of(winner)
        if units >= wanted.units and len(winner) <= len(wanted.winner):
            high = high if high < math.inf else 2 * low  # of the required attributes alone
            ends = (low + share * (high - low) for share in (LOWEST, HIGHEST))
            return _round_between(*ends) or None
    return None


def _c2_for_none(problem: SelectionProblem) -> float | None:
    """A C2 at which no attribute pays for itself: it exceeds what all of them gain together."""
    solver, rules = problem.solver, problem.rules
    gain, cheapest = solver.objective(()) - solver.objective(rules.allowed), min(rules.costs)
    if gain <= 0 or cheapest <= 0:
        return None
    return _round_between(gain / cheapest, 1.5 * gain / cheapest)


def c2_for(problem: SelectionProblem, capacity: int, control: Control) -> float | None:
    """A C2 at which LP-SVM's best set is the best one within `capacity`, or None if there is none.

    With even costs, `capacity` is the count. With uneven costs, the C2 may give another set
    instead: the cheapest that fits at least as well and has no more attributes.
    """
    rules = problem.rules
    if capacity == 0 and (c2 := _c2_for_none(problem)):
        return c2
    if problem.settings.shape == "pairs" and rules.even and capacity + BEYOND < rules.most:
        # Large sets with pairs are slow, and need no look once the gains have clearly fallen. What
        # pairs gain from noise grows with the set, so beside a faint signal they must fall further.
        fallen = FALLEN / problem.settings.target_type.faintness
        most = capacity + BEYOND
        frontier = _frontier_around(problem, capacity, most, control)
        c2 = _c2_on(frontier, capacity)
        if (
            c2 is None
            or frontier.least(most - 1) - frontier.least(most) < fallen * c2 * rules.costs[0]
        ):
            return c2
    return _c2_on(_frontier_around(problem, capacity, rules.most, control), capacity)
