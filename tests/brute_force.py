"""Both selectors' answers, checked against a fit of every set."""

import numpy as np
import pytest
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.svm.tolerances import TIE
from problems import all_objectives, allowed_sets, cost

AIMS = {
    "method": st.just("bilevel"),
    "metric": st.sampled_from(["accuracy", "balanced-accuracy", "auc"]),
    "rule": st.sampled_from(["sign", "margin"]),
}


def leaders_score(problem, fit, rows):
    scores, y = fit.scores(rows.x), rows.y
    if problem.settings.metric == "auc":
        return roc_auc_score(y, (scores + 0.123456789).round(7))
    worth = (
        1 / len(y)
        if problem.settings.metric == "accuracy"
        else 0.5 / np.where(y > 0, (y > 0).sum(), (y < 0).sum())
    )
    if problem.settings.rule == "sign":
        return np.sum(worth * ((scores > 1e-7) == (y > 0)))
    shifts = np.clip([*(y - scores), 0.0], -fit.leeway, fit.leeway)
    return max(np.sum(worth * (y * (scores + shift) >= 1 - 1e-7)) for shift in shifts)


def brute_force(problem):
    folds = [(problem.solver_for(d), d.validation) for d in problem.folds or [problem.dataset]]
    return {
        s: round(
            float(np.mean([leaders_score(problem, solver.fit(s), rows) for solver, rows in folds])),
            9,
        )
        for s in allowed_sets(problem.rules)
    }


def check_winner(problem, found):
    scores = brute_force(problem)
    assert found.certificate.proven
    assert found.certificate.value == pytest.approx(max(scores.values()), abs=1e-9)
    assert found.model.attributes == min(scores, key=lambda s: (-scores[s], len(s), s))


def blind_search(problem, whole=True):
    """A search that knows no good set, so that the tree must find them all itself."""
    search, required = PathSearch(problem.solver, problem.rules, whole), problem.rules.required
    search.best = Frontier(problem.rules, {required: problem.solver.fit(required).objective})
    search.prepared = search.seeded = True
    return search


def expected(problem, objectives, limit):
    """Least objective; then least cost, fewest attributes and first by name among the ties."""
    size = len if problem.rules.even else (lambda s: cost(problem.rules, s))
    within = {s: value for s, value in objectives.items() if size(s) <= limit}
    least = min(within.values())
    tied = [s for s, value in within.items() if value <= least * (1 + TIE)]
    return least, min(tied, key=lambda s: (size(s), len(s), s))


def check_path(problem, path):
    objectives = all_objectives(problem)
    for point in path:
        least, winner = expected(problem, objectives, point.limit)
        assert point.proven
        assert point.model.fit.objective == pytest.approx(least, rel=2 * TIE)
        assert point.model.attributes == winner
    assert path[-1].model.fit.objective == pytest.approx(min(objectives.values()), rel=2 * TIE)
