"""What large tables bring in, forced on small ones and checked against a fit of every set."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brute_force import AIMS, blind_search, brute_force, check_path, check_winner, leaders_score
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.features import encoding
from churnsift.core.features.bases import bases_of
from churnsift.core.features.packed import Packed
from churnsift.core.selection import problem as tasks_module
from churnsift.core.selection.bilevel.followers import make_validation_rows, with_scratch
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.selection.kernels import leader
from churnsift.core.selection.lp_svm import screening
from churnsift.core.selection.lp_svm.exact import read_path
from churnsift.core.selection.methods import select
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.checkpoint import data_digest
from churnsift.core.svm import dense, solver
from churnsift.core.svm.curves import CurveSolver
from churnsift.core.svm.multipliers import SigmaSchedule
from problems import allowed_sets, cost, monotone_tasks, problems, random_task


def packed(problem):
    bases = [bases_of(code).fine for code in problem.dataset.encoding.codes]
    train = replace(problem.dataset.train, encoded=Packed.of(problem.dataset.train.x, bases))
    return SelectionProblem(replace(problem.dataset, train=train), problem.settings, problem.rules)


@given(problems(ruled=True), st.booleans())
@settings(max_examples=25)
def test_screening_and_local_search_on_a_sample_change_no_answer(problem, is_long):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (("MOST_ATTRIBUTES", 3), ("FIRST_ATTRIBUTES", 2), ("FEWEST", 1)):
            patch.setattr(screening, name, value)
        for module in (solver, screening, tasks_module)[: 3 * is_long]:
            patch.setattr(module, "MANY_ROWS", 8)
        patch.setattr(tasks_module, "SUBSAMPLE_ROWS", 8)
        path = select(problem, path=True).path
        assert (problem.subsample_solver is not problem.solver) == is_long
    check_path(problem, path)


@pytest.mark.parametrize(("seed", "loss", "c1"), [(0, "hinge", 0.2), (1, "squared", 2.0)])
@pytest.mark.parametrize("costs", [(1.0,), (1.0, 0.5, 2.0)])
@pytest.mark.parametrize("is_packed", [False, True])
def test_relaxing_only_some_attributes_still_proves_over_all(seed, loss, c1, costs, is_packed):
    rules = Rules((costs * 48)[:48], max_attributes=2)
    shape = "curves" if is_packed else "linear"
    problem = random_task(seed, rules=rules, size=48, loss=loss, c1=c1, shape=shape)
    searched = packed(problem) if is_packed else problem
    (search := blind_search(searched)).run(Control(), Pool(1))
    check_path(problem, read_path(searched, search))


@given(monotone_tasks(ruled=True, shapes=["curves"]))
@settings(max_examples=20)
def test_packed_curves_equal_brute_force_on_the_matrix(problem):
    other = packed(problem)
    assert isinstance(other.solver, CurveSolver)
    (search := blind_search(other)).run(Control(), Pool(1))
    check_path(problem, read_path(other, search))


@given(problems(shapes=["curves"], size=5, **AIMS))
@settings(max_examples=10)
def test_the_bilevel_winner_on_packed_curves_equals_brute_force(problem):
    check_winner(problem, select(packed(problem)))


def test_a_packed_table_is_the_matrix_and_keeps_its_checkpoints(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(size=(300, 3)), columns=["many blanks", "one", "none"])
    frame.iloc[::9, 0] = frame.iloc[[7, 250], 1] = np.nan
    frame["plan"] = pd.Categorical([*rng.choice(["a", "b", "c", None], 299), "new"])
    frame["flag"], frame["flat"] = pd.Categorical(rng.choice(["y", "n"], 300)), 1.0
    trained = encoding.Encoding.learn(frame[:200], encoding.Preparation("curves"))
    monkeypatch.setattr(encoding, "DENSE_CELLS", 0)
    small, x = trained.encode(frame), trained.matrix(frame)
    assert small.nbytes == 12 * frame.size
    np.testing.assert_array_equal(small[:, :], x)
    np.testing.assert_allclose(small @ (w := rng.normal(size=x.shape[1])), x @ w, atol=1e-12)
    problem = random_task(0, shape="curves")
    assert data_digest(packed(problem)) == data_digest(problem)


@given(monotone_tasks(**AIMS), st.sampled_from([0.3, 1e-2, 1e-5]))
def test_no_set_scores_more_than_its_sketch_allows(problem, gap):
    problem = SelectionProblem(
        problem.dataset, problem.settings.replace(loss="hinge"), problem.rules
    )
    dense_solver, rows = problem.solver, problem.dataset.validation
    validation_rows = with_scratch(make_validation_rows(problem, problem.dataset, dense_solver))
    for chosen in list(allowed_sets(problem.rules))[::3]:
        if dense_solver.width_of(chosen) < dense_solver.rows:
            workspaces = dense_solver.work(), dense_solver.sketch()
            most = leader.score_upper_bound(
                dense_solver.data,
                validation_rows,
                dense_solver.marks(chosen),
                SigmaSchedule(5.0, 80.0, 1.0),
                gap,
                workspaces,
            )
            assert most >= leaders_score(problem, dense_solver.fit(chosen), rows) - 1e-9


@pytest.mark.parametrize(
    "aim", [{}, {"metric": "auc"}, {"rule": "margin"}, {"metric": "accuracy", "c1": 0.3}]
)
def test_most_sets_are_dismissed_and_the_leaders_are_still_right(aim, monkeypatch):
    problem = random_task(5, rows=900, size=9, method="bilevel", **aim)
    made, make = [], dense.make_workspace
    monkeypatch.setattr(dense, "make_workspace", lambda p: made.append(make(p)) or made[-1])
    (search := BilevelSearch(problem)).run(Control(), Pool(1))
    finished = [work.fit_count[0] for work in made if work.rows.a.dtype == float]
    scores = brute_force(problem)
    ranked = sorted(scores, key=lambda s: (-scores[s], len(s), s))
    assert search.best.leaders == ranked[:10]
    assert search.best.by_count == {k: next(s for s in ranked if len(s) == k) for k in range(10)}
    assert sum(finished) < 2**9 / 2


@given(problems(ruled=True, **AIMS), st.sampled_from([0.004, 0.03, 0.2]))
def test_the_priced_winner_equals_brute_force(problem, price):
    problem = SelectionProblem(
        problem.dataset, problem.settings.replace(price=price), problem.rules
    )
    worths = {
        s: round(v - price * cost(problem.rules, s), 9) for s, v in brute_force(problem).items()
    }
    found = select(problem)
    assert found.certificate.proven
    assert found.certificate.value == pytest.approx(max(worths.values()), abs=1e-8)
    for point in select(problem, path=True).path:  # what a point is proven in is what it shows
        fee = 0.0 if problem.rules.even else price * cost(problem.rules, point.model.attributes)
        raw = worths[point.model.attributes] + price * cost(problem.rules, point.model.attributes)
        assert point.score == pytest.approx(raw - fee, abs=1e-8)
    assert worths[found.model.attributes] == pytest.approx(max(worths.values()), abs=1e-8)
