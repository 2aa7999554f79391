"""The condensed problem bounds the whole one, and a search on it finds the same sets."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brute_force import blind_search, check_path
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.lp_svm import brancher, condensed, exact
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm import subset
from churnsift.core.svm.multipliers import StopRule
from problems import all_objectives, monotone_tasks, number_tasks

HINGES = (monotone_tasks(ruled=True) | number_tasks(shapes=["linear"])).map(
    lambda problem: SelectionProblem(
        problem.dataset, problem.settings.replace(loss="hinge"), problem.rules
    )
)


@pytest.fixture(autouse=True)
def _on_small_problems_too(monkeypatch):
    monkeypatch.setattr(condensed, "MOST_KEPT", 0.9)


def test_it_is_never_above_the_whole_and_equal_for_the_best_sets():
    looser = []

    @given(HINGES)
    def check(problem):
        objectives = all_objectives(problem)
        best = Frontier(problem.rules, objectives)
        if (smaller := condensed.condense(problem.solver, best)) is None:
            return
        tight = {step.winner for step in best.steps if step.units >= smaller.fewest}
        for chosen, whole in objectives.items():
            aim = StopRule(1e-12, math.inf, -math.inf, 0.0)
            bound = subset.solve(
                smaller.data, problem.solver.marks(chosen), aim, smaller.workspaces[0]
            )[1]
            assert bound <= whole * (1 + 1e-9)
            assert chosen not in tight or bound == pytest.approx(whole, rel=1e-6)
            looser.append(bound < 0.99 * whole)

    check()
    assert np.any(looser)


@given(HINGES, st.booleans())
def test_a_search_on_it_equals_brute_force(problem, knows_the_best):
    """Condensed around poor sets and used for every count, it is loose where it matters most."""
    search, objectives = blind_search(problem), all_objectives(problem)
    around = objectives if knows_the_best else dict(list(objectives.items())[-3:])
    smaller = condensed.condense(problem.solver, Frontier(problem.rules, around))
    with pytest.MonkeyPatch.context() as patch:
        # Only for this search: any other in the process would overrun the arrays of `smaller`.
        patch.setattr(
            brancher.DenseBrancher,
            "_condensed",
            lambda self, *_: smaller if self.solver is problem.solver else None,
        )
        search.run(Control(), Pool(1))
    assert search.brancher.solver is problem.solver
    check_path(problem, exact.read_path(problem, search))
