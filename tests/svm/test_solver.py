import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

from churnsift.core.base.errors import OptionError
from churnsift.core.svm import subset
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.fit import Svm
from churnsift.core.svm.multipliers import StopRule
from churnsift.core.svm.penalised import solve_penalised
from churnsift.core.svm.reference import solve_reference
from problems import problems, random_task


def solver_on(x, y, svm, weights=None):
    x = np.asarray(x, float)
    return DenseSolver(x, np.asarray(y, float), np.arange(x.shape[1] + 1), svm, weights)


def test_two_points_give_the_widest_margin():
    fit = solver_on([[0.0], [4.0]], [-1, 1], Svm(100.0)).fit()
    assert (fit.weights[0], fit.intercept, fit.objective) == pytest.approx((0.5, -1.0, 0.125))
    assert fit.bound == pytest.approx(0.125)


def test_the_intercept_is_the_middle_of_its_interval():
    # Both rows violate the margin at w = 0.04, so b is free from -1 to 1 - 0.16.
    fit = solver_on([[0.0], [4.0]], [-1, 1], Svm(0.01)).fit()
    assert (fit.weights[0], fit.intercept, fit.leeway) == pytest.approx((0.04, -0.08, 0.92))


def test_a_useless_column_gets_exactly_zero():
    y = np.array([1, -1, -1, -1] * 10)
    fit = solver_on(np.repeat(np.arange(10.0), 4)[:, None], y, Svm(1.0, balanced=False)).fit()
    assert fit.attributes == ()
    assert fit.weights[0] == 0.0
    assert (fit.intercept, fit.objective) == pytest.approx((-1.0, 20.0))


@settings(max_examples=120)
@given(problems())
def test_the_optimum_is_clarabels(problem):
    train, fit = problem.dataset.train, problem.solver.fit()
    assert solve_reference(train.x, train.y, problem.svm).agrees_with(fit.objective)
    recomputed = problem.svm.objective(fit.weights, fit.scores(train.x), train.y)
    assert recomputed == pytest.approx(fit.objective, rel=1e-8)
    assert 0 <= fit.gap <= 2e-9


def test_weights_and_intercept_are_libsvms():
    problem = random_task(3, rows=600, c1=0.5)
    train, fit = problem.dataset.train, problem.solver.fit()
    peer = SVC(kernel="linear", C=0.5, class_weight="balanced", tol=1e-9).fit(train.x, train.y)
    assert np.abs(fit.weights).max() > 0.3
    assert fit.scores(train.x) == pytest.approx(peer.decision_function(train.x), abs=1e-3)


@given(problems(), st.sampled_from([0.3, 1e-2, 1e-4]))
def test_a_bound_is_true_however_early_the_fit_ends(problem, gap):
    solver, train = problem.solver, problem.dataset.train
    optimum, work = solver.fit().objective, solver.work("early")
    _, dual = subset.solve(
        solver.data, np.ones(6, np.int8), StopRule(gap, np.inf, -np.inf, 0.0), work
    )
    alpha, cost = work.scratch.alpha, problem.svm.row_costs(train.y)
    assert alpha.min() >= 0
    assert alpha @ train.y == pytest.approx(0, abs=1e-10 * cost.sum())
    if problem.svm.loss == "hinge":
        assert (alpha <= cost * (1 + 1e-12)).all()
    value = alpha.sum() - 0.5 * np.sum((train.x.T @ (alpha * train.y)) ** 2)
    value -= (alpha**2 / (4 * cost)).sum() * (problem.svm.loss == "squared")
    assert dual == pytest.approx(value, rel=1e-8, abs=1e-10)
    assert dual <= optimum * (1 + 1e-10)


@pytest.mark.parametrize("flavour", ["plain", "categories", "twins", "repeats", "noise"])
@pytest.mark.parametrize(("loss", "c1"), [("hinge", 0.01), ("hinge", 10.0), ("squared", 1.0)])
def test_warm_starts_equal_cold_ones_where_rows_are_left_behind(flavour, loss, c1):
    problem = random_task(5, flavour, rows=1500, size=12, loss=loss, c1=c1)
    cold, rng, chosen = (
        problem.solver_for(problem.dataset),
        np.random.default_rng(0),
        set(range(12)),
    )
    for _ in range(25):
        chosen ^= {int(rng.integers(12))}
        fit = cold.fit(tuple(chosen))
        assert fit.gap <= 2e-9
        assert problem.solver.objective(tuple(chosen)) == pytest.approx(fit.objective, rel=3e-9)


@pytest.mark.parametrize("loss", ["hinge", "squared"])
def test_a_row_weight_of_two_is_the_row_twice(loss):
    train = random_task(1).dataset.train
    weights = np.random.default_rng(0).integers(1, 4, len(train.y))
    weighted = solver_on(train.x, train.y, Svm(0.2, loss), weights.astype(float)).fit()
    repeated = solver_on(
        train.x.repeat(weights, axis=0), train.y.repeat(weights), Svm(0.2, loss)
    ).fit()
    assert weighted.attributes
    assert weighted.weights == pytest.approx(repeated.weights, abs=1e-6)


@pytest.mark.parametrize("loss", ["hinge", "squared"])
@pytest.mark.parametrize("c1", [1e-6, 1e-3, 1.0, 1e3])
@pytest.mark.parametrize("unit", [1e-4, 1.0, 1e4])
def test_the_gap_closes_for_unscaled_columns_and_extreme_prices(loss, c1, unit):
    train = random_task(2, rows=900).dataset.train
    x = train.x * np.where(np.arange(train.x.shape[1]) % 2, unit, 1.0) + unit
    assert solver_on(x, train.y, Svm(c1, loss)).fit().gap <= 2e-9


@pytest.mark.parametrize("loss", ["hinge", "squared"])
@pytest.mark.parametrize("shape", [(80, 6), (25, 200)])
def test_the_l1_penalty_matches_cvxpy(loss, shape):
    import cvxpy as cp

    rng = np.random.default_rng(0)
    x = rng.normal(size=shape)
    y = np.sign(x[:, 0] - x[:, 1] + rng.normal(size=len(x)))
    svm, penalties = Svm(0.5, loss, balanced=False), rng.uniform(0.5, 6, shape[1])
    data = solver_on(x, y, svm).data
    theta = solve_penalised(data, np.arange(shape[1]), penalties, np.zeros(shape[1] + 1))
    w, b, slack = cp.Variable(shape[1]), cp.Variable(), cp.Variable(len(y), nonneg=True)
    errors = cp.sum_squares(slack) if loss == "squared" else cp.sum(slack)
    goal = cp.Minimize(0.5 * cp.sum_squares(w) + 0.5 * errors + penalties @ cp.abs(w))
    cp.Problem(goal, [cp.multiply(y, x @ w + b) >= 1 - slack]).solve(solver=cp.CLARABEL)
    assert 0 < np.count_nonzero(theta[1:]) < shape[1]
    assert theta[1:] == pytest.approx(w.value, abs=2e-4)


def test_a_solver_can_be_sent_to_another_process():
    solver = random_task(0).solver
    assert pickle.loads(pickle.dumps(solver)).fit().objective == solver.fit().objective


def test_the_objective_is_that_of_the_weights_even_where_steps_lose_digits():
    """Where C1 times a residual's last digit outweighs the tolerance, the only true answer is to
    refuse. Which tables those are depends on how the processor rounds."""
    refused = 0
    for seed in range(1000):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(40, 4))
        risk = x @ rng.normal(size=4) + x[:, 0] * x[:, 1] + 0.01 * rng.normal(size=40)
        y, blank = np.where(risk > 0.3, 1.0, -1.0), rng.random(40) < 0.1
        x[blank, 2] = np.median(x[~blank, 2])
        x, svm = x * [1, 1e3, 1, 1e5], Svm(1e4)
        try:
            fit = DenseSolver(x, y, np.arange(5), svm).fit()
        except OptionError as error:
            assert "could not reach a certified optimum" in str(error)
            refused += 1
        else:
            objective = svm.objective(fit.weights, fit.scores(x), y)
            assert objective == pytest.approx(fit.objective, rel=1e-3)
    assert refused < 10


def test_a_rough_fit_goes_on_where_its_own_estimate_of_the_gap_is_too_kind():
    """About one of these in 2,000 ends its rounds just short of the gap that was asked for."""
    for seed in range(600):
        rng = np.random.default_rng(seed)
        x = rng.random((400, 4)) < 0.1
        y = np.where(x @ rng.normal(size=4) + rng.normal(size=400) > 0, 1, -1)
        for c1 in (1.0, 20.0):
            solver = solver_on(x, y, Svm(c1))
            assert all(solver.fit(gap=gap).gap <= gap for gap in np.geomspace(0.1, 1e-4, 13))
