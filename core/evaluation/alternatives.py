"""What else would have done in a chosen attribute's place: ties and stand-ins."""

import math
from dataclasses import dataclass, replace

from churnsift.core.base.control import Control
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.lp_svm.screening import is_wide
from churnsift.core.selection.problem import Candidate, SelectionProblem
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.pairs import PairSolver
from churnsift.core.svm.tolerances import TIE

TRIES = 40  # attributes tried in each chosen one's place
TIE_WORK = 20_000_000  # rows × chosen attributes, summed over the fits that look for ties


@dataclass(frozen=True, eq=False)
class StandIn:
    attribute: int
    without: Candidate  # the other chosen attributes, refitted
    substitute: int | None  # what fits the training rows best in its place
    replaced: Candidate | None


def ties(problem: SelectionProblem, attributes: Subset) -> dict[int, list[int]]:
    """For each chosen attribute, the others that give the same objective in its place.

    Without that attribute, the SVM pulls as hard on its twin as on it, so the attributes nearest
    in pull are tried. How many depends on the size of the problem, and never on the clock. Where
    fits are expensive or the table is wide, only twins are, which any α pulls on alike.
    """
    solver, rules, objective = (
        problem.solver,
        problem.rules,
        problem.candidate(attributes).fit.objective,
    )
    limit, found, twins = objective * (1 + TIE), {}, None
    work = len(problem.dataset.train.y) * len(attributes) ** 2 + 1
    if isinstance(solver, PairSolver) or solver.is_expensive(attributes) or is_wide(solver, rules):
        twins = solver.fingerprints
    for j in attributes:
        rest = greedy.without(attributes, j)
        others = [k for k in rules.candidates if k not in attributes]
        if twins is not None:
            others = [k for k in others if math.isclose(twins[k], twins[j], rel_tol=1e-6)]
        others = [k for k in others if rules.allows((*rest, k))]
        if j in rules.required or not others or solver.objective(rest, limit) < limit:
            continue
        pull = solver.estimated_gains(rest) if twins is None else twins
        others.sort(key=lambda k: abs(pull[k] - pull[j]))
        found[j] = sorted(
            k
            for k in others[: min(max(TIE_WORK // work, 2), TRIES)]
            if math.isclose(solver.objective((*rest, k), limit), objective, rel_tol=TIE)
        )
    return {j: others for j, others in found.items() if others}


def stand_ins(problem: SelectionProblem, attributes: Subset, control: Control) -> list[StandIn]:
    rows = []
    for j in attributes:
        if control.is_cancelled:
            break
        rest = greedy.without(attributes, j)
        without = problem.candidate(rest)
        required = greedy.without(problem.rules.required, j)
        rules = replace(problem.rules, required=required, forbidden=(*problem.rules.forbidden, j))
        limit = without.fit.objective * (1 - TIE)
        best = greedy.best_addition(problem.solver, rules, rest, limit, TRIES, control)
        substitute = next(k for k in best[0] if k not in rest) if best else None
        rows.append(StandIn(j, without, substitute, problem.candidate(best[0]) if best else None))
    return rows
