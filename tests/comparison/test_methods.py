"""Each method against an answer found another way."""

import itertools
from functools import cache

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import RFE
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.comparison.methods import fsv, learners, milp, socp, sparse_linear
from churnsift.core.comparison.methods.base import FittedModel, best_by_count, row_weights
from churnsift.core.comparison.methods.l1_svm import L1Svm
from churnsift.core.comparison.methods.registry import ALL_METHODS, METHODS
from churnsift.core.comparison.methods.tuning import sweep
from churnsift.core.schema.options import TableOptions
from churnsift.core.selection.prepare import make_problem
from churnsift.core.settings import Settings
from churnsift.core.table.load import load_table

COUNTS = (1, 2, 3)


def problem_of(frame, **settings):
    table = load_table(frame, TableOptions(target="churn", keep=tuple(frame.columns[:-1])))
    return make_problem(table, Settings(**settings))


@cache
def frame_of(kind, rows=240):
    """`a` is the best single column, but `b` and `c` share noise that their difference cancels."""
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(rows, 6)), columns=list("abcdef"))
    churn = random.random(rows) < 0.35
    if kind == "decoy":
        shared = 4 * random.normal(size=rows)
        frame["a"] += 1.3 * churn
        frame["b"] = 0.6 * frame["b"] + shared + 2.0 * churn
        frame["c"] = 0.6 * frame["c"] + shared
    elif kind == "crossed":  # no straight line helps
        churn = (frame["d"] > -0.3) ^ (frame["e"] > 0.3)
    else:
        frame["a"] += 0.8 * churn
        levels = np.where(churn, random.integers(0, 2, rows), random.integers(1, 4, rows))
        frame["f"] = np.array(list("wxyz"))[levels]
    return frame.assign(churn=np.asarray(churn, int))


def problem_for(method, frame, **settings):
    return problem_of(
        frame, shape="curves" if ALL_METHODS[method].needs_curves else "linear", **settings
    )


def run(method, problem, counts=COUNTS):
    return list(ALL_METHODS[method].load()(problem, counts, Control()))


def svc(problem, attributes):
    train, columns = problem.dataset.train, problem.dataset.encoding.columns(attributes)
    model = SVC(kernel="linear", C=problem.svm.c1, class_weight="balanced", tol=1e-7)
    return model.fit(train.x[:, columns], train.y)


def l1_optimum(train, costs, prices):
    """The primal, in CVXPY. An infinite price leaves a column out."""
    used = np.isfinite(prices)
    w, b, slack = cp.Variable(used.sum()), cp.Variable(), cp.Variable(len(costs), nonneg=True)
    margins = cp.multiply(train.y, train.x[:, used] @ w + b) >= 1 - slack
    program = cp.Problem(cp.Minimize(prices[used] @ cp.abs(w) + costs @ slack), [margins])
    return program.solve(solver=cp.CLARABEL)


def hinge(train, scores):
    return np.maximum(0, 1 - train.y * scores)


def test_lp_svm_finds_the_sets_that_brute_force_finds():
    problem = problem_of(frame_of("decoy"), c1=1.0)
    train = problem.dataset.train

    def objective(s):
        model = svc(problem, s)
        return problem.svm.objective(
            model.coef_[0], model.decision_function(train.x[:, s]), train.y
        )

    best = [min(itertools.combinations(range(6), k), key=objective) for k in COUNTS]
    assert best[:2] == [(0,), (1, 2)]
    assert [(e.attributes, e.proven) for e in run("lp-svm", problem)] == [(s, True) for s in best]


@pytest.mark.parametrize("method", ["bilevel", "genetic"])
def test_the_leaders_reach_the_validation_score_that_brute_force_finds(method):
    problem = problem_of(frame_of("decoy"), c1=1.0)
    rows = problem.dataset.validation
    scores = {
        s: balanced_accuracy_score(rows.y, svc(problem, s).predict(rows.x[:, s]))
        for k in COUNTS
        for s in itertools.combinations(range(6), k)
    }
    found = run(method, problem)
    assert [fitted.count for fitted in found] == list(COUNTS)
    for fitted in found:
        best = max(score for s, score in scores.items() if len(s) <= fitted.count)
        assert balanced_accuracy_score(rows.y, np.sign(fitted.scores(rows.x))) == pytest.approx(
            best
        )
        assert fitted.proven is (True if method == "bilevel" else None)


def test_the_concave_method_is_never_below_the_exact_optimum_and_finds_the_pair():
    problem = problem_of(frame_of("decoy"), c1=1.0)
    train, found = problem.dataset.train, run("lp-svm-concave", problem)
    assert (1, 2) in [fitted.attributes for fitted in found]
    for fitted in found:
        weights = fitted.scores(np.eye(6)) - fitted.scores(np.zeros((1, 6)))
        ours = problem.svm.objective(weights, fitted.scores(train.x), train.y)
        assert problem.candidate(fitted.attributes).fit.objective * (1 - 1e-9) <= ours


def test_rfe_drops_in_the_order_of_scikit_learn():
    problem = problem_of(frame_of("decoy"), c1=0.3)
    model = SVC(kernel="linear", C=0.3, class_weight="balanced", tol=1e-7)
    ranks = RFE(model, n_features_to_select=1).fit(problem.dataset.train.x, problem.dataset.train.y)
    found = {fitted.count: fitted.attributes for fitted in run("rfe", problem, range(1, 7))}
    assert found == {k: tuple(np.flatnonzero(ranks.ranking_ <= k)) for k in range(1, 7)}


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_the_l1_svm_solves_the_primal_from_any_basis(scale):
    problem = problem_of(frame_of("category").eval("b = 1000 * b + 50000"), scale=scale)
    train, costs = problem.dataset.train, row_weights(problem) / 7
    svm, random = L1Svm(train, costs), np.random.default_rng(0)
    for _ in range(4):
        prices = random.choice([0.0, 0.3, 2.0, np.inf], train.x.shape[1])
        fit, used = svm.solve(prices, Control()), np.isfinite(prices)
        scores = train.x @ fit.weights + fit.intercept
        value = prices[used] @ np.abs(fit.weights[used]) + costs @ hinge(train, scores)
        assert fit.weights.any() and not fit.weights[~used].any()
        assert [fit.objective, value] == pytest.approx([l1_optimum(train, costs, prices)] * 2, 1e-6)


def test_fsv_rests_at_a_stationary_point_below_its_first_lp():
    problem = problem_of(frame_of("decoy"))
    train, penalty = problem.dataset.train, 0.004
    costs = row_weights(problem) / len(train.y)
    svm = L1Svm(train, costs)
    first = svm.solve(np.full(6, 5 * penalty), Control())
    fit = fsv.descend(problem, svm, penalty, Control())
    slopes = 5 * penalty * np.exp(-5 * np.abs(fit.weights))
    loss = costs @ hinge(train, train.x @ fit.weights + fit.intercept)
    assert slopes @ np.abs(fit.weights) + loss == pytest.approx(
        l1_optimum(train, costs, slopes), 1e-4
    )

    def objective(f):
        loss = costs @ hinge(train, train.x @ f.weights + f.intercept)
        return loss + penalty * np.sum(1 - np.exp(-5 * np.abs(f.weights)))

    assert objective(fit) < 0.99 * objective(first)
    assert 0 < np.count_nonzero(fit.weights) < 6


def test_the_cone_program_matches_a_general_solver_and_keeps_its_error_bound():
    train = problem_of(frame_of("decoy")).dataset.train
    cones = socp.ConeProgram(train)
    highest = cones.max_kappa(Control())
    kappa = 0.8 * highest
    weights, intercept = cones.solve(kappa, Control())

    def room(theta):
        scores = train.y * (train.x @ (theta[:6] - theta[6:12]) + theta[12])
        classes = scores[train.y > 0], scores[train.y < 0]
        return [s.mean() - bound for s in classes for bound in (1, kappa * s.std())]

    other = optimize.minimize(
        lambda theta: theta[:12].sum(),
        np.r_[np.ones(6), np.zeros(7)],
        method="SLSQP",
        bounds=[(0, None)] * 12 + [(None, None)],
        constraints={"type": "ineq", "fun": room},
        options={"ftol": 1e-10, "maxiter": 500},
    )
    assert weights == pytest.approx(other.x[:6] - other.x[6:12], abs=2e-3)
    assert 0 < np.count_nonzero(weights) < 6
    wrong = train.y * (train.x @ weights + intercept) <= 0
    assert max(wrong[train.y == label].mean() for label in (1, -1)) <= 1 / (1 + kappa**2)
    assert cones.solve(1.01 * highest, Control()) is None


@pytest.mark.parametrize("kind", ["decoy", "category"])
def test_the_milp_proves_the_optimum_that_brute_force_finds(kind):
    problem = problem_of(frame_of(kind, 100), c1=1.0)
    train, encoding = problem.dataset.train, problem.dataset.encoding
    program, width = milp.BudgetedMilp(problem), np.arange(encoding.starts[-1])
    program.eliminate((1, 2), Control())
    first = program.fits[1].objective
    program.improve(Control())
    for fitted in program.models():
        sets = itertools.combinations(range(6), fitted.count)
        prices = (np.where(np.isin(width, encoding.columns(s)), 1.0, np.inf) for s in sets)
        best = min(l1_optimum(train, program.costs, p) for p in prices)
        assert program.fits[fitted.count].objective == pytest.approx(best, 1e-5)
        assert fitted.proven and 0 < len(fitted.attributes) <= fitted.count
    if kind == "decoy":  # elimination keeps the wrong one, so the MILP had work to do
        assert program.fits[1].objective < first - 1


def test_the_milp_refuses_a_table_that_is_too_large(monkeypatch):
    monkeypatch.setattr(milp, "MOST_CELLS", 100)
    with pytest.raises(InputError, match="leave this method out"):
        run("milp", problem_of(frame_of("decoy")))


@pytest.mark.filterwarnings("error::FutureWarning")
def test_l1_logistic_matches_cvxpy():
    problem = problem_of(frame_of("decoy"))
    train, w, b = problem.dataset.train, cp.Variable(6), cp.Variable()
    loss = row_weights(problem) @ cp.logistic(-cp.multiply(train.y, train.x @ w + b))
    cp.Problem(cp.Minimize(loss + 4.0 * cp.norm1(w))).solve(solver=cp.CLARABEL)
    weights, intercept = sparse_linear.fit_logistic(problem, 4.0)
    assert weights == pytest.approx(w.value, abs=5e-3)
    assert intercept == pytest.approx(float(b.value), abs=2e-2)  # liblinear penalises it a little
    assert 0 < np.count_nonzero(weights) < 6


@pytest.mark.parametrize(
    "method", ["tree", "clamping-mlp", "boosting-few", "lp-svm-pairs", "lp-svm-gaussian", "minmax"]
)
def test_the_nonlinear_methods_find_a_planted_interaction(method):
    problem = problem_for(method, frame_of("crossed", 600))
    fitted, rows = best_by_count(problem, run(method, problem, (2,)))[2], problem.dataset.validation
    assert problem.names(fitted.attributes) == ["d", "e"]
    assert np.mean(np.sign(fitted.scores(rows.x)) == rows.y) > 0.9


def test_clamping_holds_all_of_an_attributes_columns_at_their_training_means():
    problem = problem_of(frame_of("category"), class_weight="none")
    train, rows = problem.dataset.train, problem.dataset.validation
    weights = np.array([0.2, 0, 0, 0, 0, 0.3, 0.1, -0.1, -0.3])
    errors = learners.clamped_errors(problem, FittedModel(6, (), lambda x: x @ weights), Control())
    without_f = 0.2 * rows.x[:, 0] + train.x[:, 5:].mean(axis=0) @ weights[5:]
    assert errors[5] == pytest.approx(np.mean((without_f - rows.y / 2) ** 2))
    assert errors[1:5] == pytest.approx([np.mean((rows.x @ weights - rows.y / 2) ** 2)] * 4)


def test_the_references_are_the_usual_models():
    problem = problem_of(frame_of("decoy", 400), c1=1.0)
    train, x = problem.dataset.train, problem.dataset.validation.x
    (svm,), (boosting,), (baseline,) = (
        run(m, problem) for m in ("svm-all", "boosting", "baseline")
    )
    assert svm.scores(x) == pytest.approx(svc(problem, range(6)).decision_function(x), abs=1e-3)
    trees = HistGradientBoostingClassifier(learning_rate=0.05, max_leaf_nodes=15)
    trees.fit(train.x, train.y, sample_weight=row_weights(problem))
    assert np.array_equal(np.sign(boosting.scores(x)), trees.predict(x))
    assert set(baseline.scores(x)) == {-1.0}


@pytest.mark.parametrize("method", METHODS)
def test_a_model_reads_only_its_own_attributes_and_a_category_counts_once(method):
    problem = problem_for(method, frame_of("category"), max_attributes=2)
    found, x = run(method, problem, (1, 2)), problem.dataset.validation.x
    assert any("f" in problem.names(fitted.attributes) for fitted in found)
    for fitted in found:
        others = np.full_like(x, 9.0)
        columns = problem.dataset.encoding.columns(fitted.attributes)
        others[:, columns] = x[:, columns]
        assert len(fitted.attributes) <= fitted.count <= 2
        assert fitted.scores(others) == pytest.approx(fitted.scores(x))


@pytest.mark.parametrize("method", METHODS)
def test_a_stopped_method_starts_nothing(method):
    control = Control()
    control.stop()
    assert not list(ALL_METHODS[method].load()(problem_of(frame_of("decoy")), COUNTS, control))


def test_a_sweep_finds_narrow_counts_and_leaves_a_gap_at_one_that_never_occurs():
    def solve(penalty):
        return FittedModel(
            sum(penalty < edge for edge in (0.5, 0.49, 0.1, 0.1, 0.05, 0.01)), (), None
        )

    assert {fitted.count for fitted in sweep(solve, 1.0, range(1, 6), Control())} == {1, 2, 4, 5}
