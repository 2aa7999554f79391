"""Good sets without a proof: elimination, forward selection and swaps on the SVM objective.

They give the first answer, the exact search's first incumbents, and the selection inside folds.
"""

import math
from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np

from churnsift.core.base.cancellation import scope
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.lp_svm import screening
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.rules import Rules
from churnsift.core.settings import MOST_PAIRED
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.pairs import PairSolver
from churnsift.core.svm.solver import Solver
from churnsift.core.svm.tolerances import TIE

ONE_BY_ONE = 64  # above this many attributes, elimination drops a tenth at a time
SPARE = 2  # attributes beyond the cap that elimination with pairs starts from
MOST_SCREENED = 120  # attributes whose pairs are all looked at for a start
Walk = Iterator[tuple[Subset, float]]  # the sets that a local search visits, with their objectives


def _plus(attributes: Subset, j: int) -> Subset:
    return tuple(sorted((*attributes, j)))


def without(attributes: Subset, j: int) -> Subset:
    """The set without attribute j."""
    return tuple(k for k in attributes if k != j)


def shortlist(solver: Solver, rules: Rules, attributes: Subset, length: int) -> list[int]:
    """Up to `length` attributes that may join `attributes`, by falling estimated gain."""
    gains = solver.estimated_gains(attributes)
    others = sorted(set(rules.candidates) - set(attributes), key=lambda j: (-gains[j], j))
    fitting = (j for j in others if rules.allows((*attributes, j)))
    return list(islice(fitting, length))


def _screen(solver: PairSolver, rules: Rules, control: Control) -> Subset:
    """Choose a set that is small enough to fit with pairs, for elimination to start from.

    It has the attributes that elimination keeps longest in a model of curves alone. It is filled up
    with the attributes of the pairs that would add most to that model.
    """
    room = min(rules.most + SPARE, MOST_PAIRED)
    if len(rules.allowed) <= room:
        return rules.allowed
    curves = solver.curves
    kept = likeliest = screening.screen(curves, rules)
    for kept, _ in _drop(curves, rules, likeliest, control):
        if len(kept) <= room - SPARE:
            break
    among = rules.allowed if len(rules.allowed) <= MOST_SCREENED else likeliest
    correlations = solver.pair_correlations(curves.multipliers(kept)[1], among, among)
    ends = np.argsort(-correlations, axis=None, kind="stable")[: room**2] // solver.size
    ranked = [*rules.required, *kept, *(j for j in ends.tolist() if j in among)]
    return tuple(sorted([*dict.fromkeys(ranked)][:room]))


def eliminate(solver: Solver, rules: Rules, control: Control, start: Subset = ()) -> Walk:
    """Backward elimination, from `start` or from what screening keeps. Yield the allowed sets."""
    if isinstance(solver, PairSolver):
        start = _screen(solver, rules, control)
    start = start or screening.screen(solver, rules)
    for attributes, objective in _drop(solver, rules, start, control):
        if rules.allows(attributes):
            yield attributes, objective


def _drop(solver: Solver, rules: Rules, attributes: Subset, control: Control) -> Walk:
    """Yield ever smaller sets, dropping the attributes of least saliency for their cost."""
    while len(attributes) > len(rules.required) and not control.is_cancelled:
        objective, saliencies = solver.saliencies(attributes)
        yield attributes, objective
        removable = [j for j in attributes if j not in rules.required]
        weakest = np.argsort(saliencies[removable] / rules.units[removable], kind="stable")
        count = len(removable) // 10 if len(removable) > ONE_BY_ONE else 1
        dropped = {removable[k] for k in weakest[:count]}
        attributes = tuple(j for j in attributes if j not in dropped)


def best_addition(
    solver: Solver, rules: Rules, attributes: Subset, limit: float, tries: int, control: Control
) -> tuple[Subset, float] | None:
    """The best set with one more attribute, if its objective is below `limit`."""
    best = None
    for j in shortlist(solver, rules, attributes, tries):
        if control.is_cancelled:
            break
        objective = solver.objective(_plus(attributes, j), limit)
        if objective < limit:
            best, limit = (_plus(attributes, j), objective), objective * (1 - TIE)
    return best


def grow(
    solver: Solver, rules: Rules, most: int, tries: int, control: Control, start: Subset = ()
) -> Walk:
    """Forward selection up to `most` attributes, fitting the `tries` likeliest at each step."""
    attributes = start or rules.required
    while len(attributes) < most and (
        best := best_addition(solver, rules, attributes, math.inf, tries, control)
    ):
        yield best
        attributes = best[0]


def widen(solver: Solver, rules: Rules, start: Subset, most: int, control: Control) -> Walk:
    """Yield sets that grow from `start` to about `most` attributes, with their objectives.

    This is for a wide table, whose first sets stop at what screening kept. Sets of up to about
    `screening.MOST_ATTRIBUTES` are quick to fit, and are filled in by elimination. Beyond that,
    only the steps of `screening.widening` are fitted.
    """
    filled, beyond = False, min(most, screening.MOST_ATTRIBUTES)
    for attributes in screening.widening(solver, rules, start):
        if not filled and (len(attributes) >= beyond or attributes == rules.allowed):
            filled, smaller = True, eliminate(solver, rules, control, attributes)
            yield from takewhile(lambda step: len(step[0]) >= len(start), smaller)
        elif rules.allows(attributes):
            yield attributes, solver.objective(attributes)
        elif filled:  # past the cap or the budget: come back to it
            yield from islice(eliminate(solver, rules, control, attributes), 1)
        if control.is_cancelled or len(attributes) >= most:
            return


def gathered(walk: Walk, control: Control) -> dict[Subset, float]:
    """The sets and objectives that a walk yields before it ends or is cancelled."""
    objectives = {}
    with scope(control):
        for attributes, objective in walk:
            objectives[attributes] = objective
    return objectives


def first_frontier(
    solver: Solver, rules: Rules, control: Control, pool: Pool | None = None
) -> Frontier:
    """Good sets of each size, by forward selection and elimination: about two fits an attribute.

    The frontier always holds the smallest allowed set.
    """
    walks = grow(solver, rules, 5, 3, control), eliminate(solver, rules, control)
    objectives = {rules.required: solver.objective(rules.required)}
    if pool is None:
        objectives |= gathered(walks[0], control) | gathered(walks[1], control)
        return Frontier(rules, objectives)
    for _, sets in pool.local.map(lambda _, walk: gathered(walk, control), None, walks, control):
        objectives |= sets
    return Frontier(rules, objectives)


def swap(
    solver: Solver, frontier: Frontier, most: int, tries: int, control: Control, fewest: int = 0
) -> Frontier:
    """Improve the sets of `fewest` to `most` attributes by adding, dropping and swapping one."""
    rules = frontier.rules
    seen: set[Subset] = set()
    while not control.is_cancelled:
        steps = (step.winner for step in frontier.steps if fewest <= len(step.winner) <= most)
        sets = (
            s for w in steps for s in (w, *(without(w, j) for j in w if j not in rules.required))
        )
        attributes = next((s for s in sets if s not in seen), None)
        if attributes is None:
            break
        seen.add(attributes)
        with scope(control):
            objectives: dict[Subset, float] = {}
            if len(attributes) < most:
                limit = frontier.least(rules.units_of(attributes) + int(rules.units.min()))
                best = best_addition(solver, rules, attributes, limit * (1 - TIE), tries, control)
                objectives.update([best] if best else [])
            frontier = frontier.adding(objectives | {attributes: solver.objective(attributes)})
    return frontier


def good_frontier(solver: Solver, rules: Rules, control: Control, most: int) -> Frontier:
    """The first frontier, with its sets of up to `most` attributes improved by swaps."""
    return swap(solver, first_frontier(solver, rules, control), most, 4, control)
