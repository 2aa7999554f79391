"""Fits with pairs and with signs, against the same problem written out for Clarabel."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from churnsift.core.base.errors import InputError
from churnsift.core.features.bases import bases_of, coarse_knots
from churnsift.core.features.encoding import Encoding, Preparation
from churnsift.core.schema.options import TableOptions
from churnsift.core.selection.prepare import make_problem
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.svm.approximate_pairs import inexact_solver
from churnsift.core.svm.fit import Svm
from churnsift.core.svm.multipliers import StopRule
from churnsift.core.svm.pairs import RHO, PairSolver
from churnsift.core.svm.reference import solve_reference
from churnsift.core.table.load import load_table
from problems import monotone_tasks, problems, random_task

SOME = st.sets(st.integers(0, 5), max_size=4).map(lambda chosen: tuple(sorted(chosen)))


def objective_of(problem, fit):
    """From the fit's own weights and scores."""
    train = problem.dataset.train
    joint = 0.5 * ((fit.pairs.weights / RHO) ** 2).sum() if fit.pairs else 0.0
    return problem.svm.objective(fit.weights, fit.scores(train.x), train.y, train.w) + joint


@settings(max_examples=60)
@given(problems(shapes=["pairs"]), SOME)
def test_a_fit_with_pairs_is_the_optimum(problem, chosen):
    fit = problem.solver.fit(chosen)
    assert problem.reference(chosen).agrees_with(fit.objective)
    assert objective_of(problem, fit) == pytest.approx(fit.objective, rel=1e-8)
    assert fit.gap < 1e-7


@settings(max_examples=120)
@given(monotone_tasks(shapes=["linear", "curves", "pairs"]), SOME)
def test_a_monotone_fit_is_the_optimum_and_keeps_every_sign(problem, chosen):
    fit, directions = problem.solver.fit(chosen), problem.rules.directions
    assert problem.reference(chosen).agrees_with(fit.objective)
    assert objective_of(problem, fit) == pytest.approx(fit.objective, rel=1e-7)
    assert (fit.weights * problem.dataset.encoding.signs(directions) >= 0).all()
    assert not fit.pairs or not directions[fit.pairs.owners].any()


@pytest.mark.parametrize("loss", ["hinge", "squared"])
def test_the_kernel_is_the_one_described_with_blanks_dates_levels_and_weights(customers, loss):
    frame = customers(4200)[0].drop(columns=["customer_id", "renewal"])
    frame["town"] = [f"town {k % 17 % 9}" for k in range(len(frame))]
    frame["n"] = 1 + np.arange(len(frame)) % 3
    table = load_table(frame, TableOptions(weight="n"))
    problem = make_problem(table, Settings(shape="pairs", loss=loss, c1=0.05))
    train, encoding, sides = problem.dataset.train, problem.dataset.encoding, []
    for name in ("fee", "town"):
        values = table.frame[name].iloc[table.split.train]
        if name == "town":
            columns = pd.get_dummies(values).to_numpy(float)
            columns = columns[:, np.argsort(-train.w @ columns)[:6]]
        else:
            code = encoding.codes[encoding.names.index(name)]
            knots = coarse_knots(code)
            assert len(knots) == 6 < len(code.knots)
            ramps = [np.interp(values.fillna(code.fill), knots, np.arange(6) > k) for k in range(5)]
            columns = np.column_stack([*ramps, values.isna()])
        sides.append(columns - np.average(columns, axis=0, weights=train.w))
    chosen = tuple(map(encoding.names.index, ("fee", "town")))
    products = RHO * np.einsum("ij,ik->ijk", *sides).reshape(len(train.y), -1)
    x = np.hstack([train.x[:, encoding.columns(chosen)], products])
    reference = solve_reference(x, train.y, problem.svm, train.w)
    assert reference.agrees_with(problem.solver.fit(chosen).objective)


@given(problems(shapes=["pairs"]))
def test_every_row_lies_between_two_lines(problem):
    encoding = problem.dataset.encoding
    for j, code in enumerate(encoding.codes):
        bases, fine = bases_of(code), problem.dataset.train.x[:, encoding.span(j)]
        for basis, columns in ((bases.fine, fine), (bases.coarse, fine @ bases.mix)):
            places, lines = basis.positions(columns), np.arange(len(basis.lines))
            rebuilt = np.column_stack([np.interp(places, lines, c) for c in basis.lines.T])
            np.testing.assert_allclose(rebuilt, columns, atol=1e-12)


@given(monotone_tasks(shapes=["pairs"], size=5), st.integers(0, 99))
def test_no_cut_is_above_any_sets_objective(problem, seed):
    solver, every = problem.solver, tuple(range(5))
    shares = np.random.default_rng(seed).uniform(0.02, 1, 5)
    approximate, alphas = solver.approximate_fit(np.array([3, 1, 0, 2, 4])), []
    for steps in (0, 3, 30):
        approximate.improve(steps, 0.0, shares=np.outer(shares, shares))
        alphas.append(approximate.multipliers(solver.hinges))
        approximate.shrink(-0.5 * bool(steps))  # it even drops rows that matter
    sets = [s for count in (0, 1, 2, 4, 5) for s in combinations(every, count)]
    objectives = [solver.fit(s).objective for s in sets]
    for alpha in (*alphas, solver.solve((0, 3), StopRule()).alpha):
        (base, gains), joint = solver.cut(alpha), solver.pair_gains(alpha, every, every)
        for s, objective in zip(map(list, sets), objectives, strict=True):
            bound = base - gains[s].sum() - joint[np.ix_(s, s)].sum() / 2
            assert bound <= objective * (1 + 1e-9)
    assert base - gains[[0, 3]].sum() - joint[0, 3] == pytest.approx(solver.fit((0, 3)).objective)


@given(problems(shapes=["pairs"]), SOME)
def test_a_rough_model_has_the_objective_that_it_claims_and_comes_close(problem, chosen):
    problem = SelectionProblem(
        problem.dataset, problem.settings.replace(loss="squared", c1=0.1), problem.rules
    )
    fit, least = inexact_solver(problem.solver).refit(chosen), problem.solver.fit(chosen).objective
    assert objective_of(problem, fit) == pytest.approx(fit.objective, rel=1e-4)
    assert least * (1 - 1e-5) <= fit.objective <= least * 1.005


@pytest.mark.parametrize("shape", ["linear", "pairs"])
def test_a_solver_at_another_c1_is_one_made_for_it(shape):
    low, high = (random_task(1, shape=shape, c1=c1).solver for c1 in (0.1, 2.0))
    before = low.fit((0, 2)).objective
    assert low.at_c1(2.0).fit((0, 2)).objective == pytest.approx(high.fit((0, 2)).objective)
    assert low.fit((0, 2)).objective == before


def test_a_category_of_hundreds_of_levels_is_fitted_in_strips_to_the_same_optimum():
    rng = np.random.default_rng(0)
    shop = rng.integers(330, size=1500)
    frame = pd.DataFrame({"shop": [f"s{k}" for k in shop], "fee": rng.normal(size=1500)})
    frame["churn"] = frame["fee"] + shop % 2 + rng.logistic(size=1500) > 1
    settings = Settings(shape="pairs", loss="squared", c1=0.5, max_levels=0)
    problem = make_problem(load_table(frame, TableOptions(keep=("shop",))), settings)
    assert problem.solver.widths.max() > 300
    assert problem.reference((0, 1)).agrees_with(least := problem.solver.fit((0, 1)).objective)
    assert inexact_solver(problem.solver).objective((0, 1)) == pytest.approx(least, rel=5e-3)


def test_a_solver_can_be_sent_to_a_worker():
    solver = random_task(2, shape="pairs", c1=0.5).solver
    expected = solver.fit((0, 2, 4)).objective
    assert pickle.loads(pickle.dumps(solver)).fit((0, 2, 4)).objective == expected


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_ramps_that_overflow_never_become_indices():
    frame = pd.DataFrame({"a": [-1e308, 1e308] * 20, "b": np.arange(40.0) % 7})
    encoding = Encoding.learn(frame, Preparation("pairs"))
    bases, y = list(map(bases_of, encoding.codes)), np.resize([1.0, 1.0, -1.0], 40)
    with pytest.raises(InputError, match="orders of magnitude"):
        PairSolver(encoding.matrix(frame), y, bases, Svm(1.0))
