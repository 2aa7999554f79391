"""The same solver and searches on a number, against Clarabel and against a fit of every set."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import r2_score

from brute_force import blind_search, check_path
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.lp_svm import exact
from churnsift.core.selection.methods import select
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.selection.rules import Rules
from problems import (
    TARGETS,
    all_objectives,
    allowed_sets,
    cost,
    number_task,
    number_tasks,
)


@settings(max_examples=60)
@given(number_tasks(shapes=("linear", "curves", "pairs")))
def test_a_fit_equals_clarabels(problem):
    fit, train = problem.solver.fit(), problem.dataset.train
    assert problem.reference(tuple(range(5))).agrees_with(fit.objective)
    if not fit.pairs:
        misses = np.maximum(np.abs(train.y - fit.scores(train.x)) - problem.settings.epsilon, 0)
        loss = train.w @ misses ** (1 + (problem.settings.loss == "squared"))
        written_out = 0.5 * fit.weights @ fit.weights + problem.svm.c1 * loss
        assert fit.objective == pytest.approx(written_out, rel=1e-6, abs=1e-12)


@settings(max_examples=80)
@given(number_tasks(shapes=("linear", "linear", "curves", "pairs")))
def test_every_count_equals_brute_force(problem):
    (search := blind_search(problem)).run(Control(), Pool(1))
    check_path(problem, exact.read_path(problem, search))


@given(number_tasks(), st.sampled_from([1e-4, 0.02, 0.1, 2.0]))
def test_one_c2_equals_brute_force_and_the_concave_method_is_no_better(problem, share):
    objectives = all_objectives(problem)
    c2 = share * (max(objectives.values()) or 1.0)
    least = min(value + c2 * cost(problem.rules, s) for s, value in objectives.items())
    found = select(problem.narrowed(c2=c2), pool=Pool(1))
    assert found.certificate.proven
    assert found.certificate.value == pytest.approx(least, rel=1e-6)
    concave = SelectionProblem(
        problem.dataset, problem.settings.replace(method="lp-svm-concave", c2=c2), problem.rules
    )
    assert select(concave).certificate.value >= least * (1 - 1e-6)


@given(number_tasks(shapes=("linear", "linear", "curves", "pairs"), method="bilevel"))
def test_the_leader_has_the_least_validation_error(problem):
    rows = problem.dataset.validation

    def score(attributes):
        predicted = problem.solver.fit(attributes).scores(rows.x)
        return r2_score(rows.y, predicted, sample_weight=rows.w) if np.ptp(rows.y) else 0.0

    scores, found = (
        {s: score(s) for s in allowed_sets(problem.rules)},
        select(problem, pool=Pool(1)),
    )
    assert found.certificate.proven
    best = pytest.approx(max(scores.values()), rel=1e-6, abs=1e-6)
    assert found.certificate.value == best
    assert scores[found.model.attributes] == best


@pytest.mark.parametrize("method", ["lp-svm", "lp-svm-concave", "bilevel"])
@pytest.mark.parametrize("loss", ["hinge", "squared"])
@pytest.mark.parametrize("target", TARGETS[4:])
def test_with_nothing_outside_the_tube_no_attribute_is_used(target, loss, method):
    problem = number_task(1, target, method=method, loss=loss)
    model, y = select(problem).model, problem.dataset.train.y
    assert (model.attributes, model.fit.objective) == ((), 0.0)
    assert model.fit.intercept == pytest.approx((y.min() + y.max()) / 2)


def test_clarabel_agrees_with_an_optimum_of_zero():
    assert number_task(0, "constant", c1=30.0).reference(tuple(range(5))).agrees_with(0.0)


def test_the_leader_takes_the_first_of_two_twins():
    for seed in range(1, 12):
        problem = number_task(seed, "plain", "twins", Rules.free(5, 2), method="bilevel")
        chosen = select(problem).model.attributes
        assert all(first in chosen for first, twin in ((0, 4), (1, 2)) if twin in chosen)
