"""The attributes that would fit exactly as well in a chosen one's place."""

import math
from dataclasses import replace

from churnsift.core.base.cancellation import scope
from churnsift.core.base.control import Control
from churnsift.core.base.pool import InlinePool
from churnsift.core.selection.lp_svm.greedy import without
from churnsift.core.selection.lp_svm.listing import Listing, list_swaps
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.tolerances import TIE

SECONDS = 1.0  # for the search among all swaps


def find_ties(problem: SelectionProblem, attributes: Subset) -> dict[int, list[int]]:
    """For each chosen attribute that adds anything, the others that give the same objective.

    Duplicates of a chosen attribute are the usual cause, and are always tried. The search among all
    other swaps has a time limit, which a large table or a model with many pairs can reach.
    """
    solver, rules = problem.solver, replace(problem.rules, max_attributes=len(attributes))
    objective = problem.candidate(attributes).fit.objective
    listing = Listing(solver, rules, limit := objective * (1 + TIE))
    free = [j for j in attributes if j not in rules.required]
    others = [k for k in rules.candidates if k not in attributes]
    swaps = {(j, k): tuple(sorted((*without(attributes, j), k))) for j in free for k in others}
    for (j, k), swapped in swaps.items():
        is_duplicate = math.isclose(solver.fingerprints[j], solver.fingerprints[k], rel_tol=1e-6)
        if is_duplicate and rules.allows(swapped):
            listing.add({swapped: solver.objective(swapped, limit)})
    with scope(control := Control().within(SECONDS)):
        list_swaps(listing, attributes, control, InlinePool())
    tied: dict[int, list[int]] = {}
    for (j, k), swapped in swaps.items():
        if math.isclose(listing.objectives.get(swapped, math.inf), objective, rel_tol=TIE):
            tied.setdefault(j, []).append(k)
    return {j: tied[j] for j in tied if solver.objective(without(attributes, j), limit) >= limit}
