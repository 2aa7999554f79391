"""What could take a chosen attribute's place: exact ties, and the best substitute."""

import math
from dataclasses import dataclass, replace

from churnsift.core.base.control import Control
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.lp_svm.screening import is_wide
from churnsift.core.selection.problem import Candidate, SelectionProblem
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.pairs import PairSolver
from churnsift.core.svm.tolerances import TIE

MAX_TRIES = 40  # attributes tried in each chosen one's place
TIE_WORK = 20_000_000  # rows × chosen attributes, summed over the fits that look for ties


@dataclass(frozen=True, eq=False)
class StandIn:
    """How the model does without one chosen attribute, and with its best substitute."""

    attribute: int
    without: Candidate  # the other chosen attributes, refitted
    substitute: int | None  # what fits the training rows best in its place
    replaced: Candidate | None  # the model with that substitute


def ties(problem: SelectionProblem, attributes: Subset) -> dict[int, list[int]]:
    """For each chosen attribute, the others that give the same objective in its place.

    Not every attribute is tried. With the chosen one removed, an equivalent attribute has the same
    estimated gain as the chosen one, so the nearest in gain are tried. Their number depends on the
    size of the problem, and never on the clock. With pairs, expensive fits or a wide table, only
    duplicates are tried, which `Solver.fingerprints` finds.
    """
    solver, rules = problem.solver, problem.rules
    objective = problem.candidate(attributes).fit.objective
    limit, tied, fingerprints = objective * (1 + TIE), {}, None
    work = len(problem.dataset.train.y) * len(attributes) ** 2 + 1
    if isinstance(solver, PairSolver) or solver.is_expensive(attributes) or is_wide(solver, rules):
        fingerprints = solver.fingerprints
    for j in attributes:
        rest = greedy.without(attributes, j)
        others = [k for k in rules.candidates if k not in attributes]
        if fingerprints is not None:
            wanted = fingerprints[j]
            others = [k for k in others if math.isclose(fingerprints[k], wanted, rel_tol=1e-6)]
        others = [k for k in others if rules.allows((*rest, k))]
        if j in rules.required or not others or solver.objective(rest, limit) < limit:
            continue
        gains = solver.estimated_gains(rest) if fingerprints is None else fingerprints
        others.sort(key=lambda k: abs(gains[k] - gains[j]))
        tied[j] = sorted(
            k
            for k in others[: min(max(TIE_WORK // work, 2), MAX_TRIES)]
            if math.isclose(solver.objective((*rest, k), limit), objective, rel_tol=TIE)
        )
    return {j: others for j, others in tied.items() if others}


def stand_ins(problem: SelectionProblem, attributes: Subset, control: Control) -> list[StandIn]:
    """Refit without each chosen attribute in turn, and look for its best substitute."""
    results = []
    for j in attributes:
        if control.is_cancelled:
            break
        rest = greedy.without(attributes, j)
        without = problem.candidate(rest)
        required = greedy.without(problem.rules.required, j)
        rules = replace(problem.rules, required=required, forbidden=(*problem.rules.forbidden, j))
        limit = without.fit.objective * (1 - TIE)
        best = greedy.best_addition(problem.solver, rules, rest, limit, MAX_TRIES, control)
        substitute = next(k for k in best[0] if k not in rest) if best else None
        replaced = problem.candidate(best[0]) if best else None
        results.append(StandIn(j, without, substitute, replaced))
    return results
