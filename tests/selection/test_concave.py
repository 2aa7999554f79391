import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from churnsift.core.base.control import Control
from churnsift.core.selection.lp_svm import concave
from problems import all_objectives, allowed_sets, cost, problems, random_task


def equation_2(problem, c2, weights, intercept):
    train = problem.dataset.train
    sizes = np.add.reduceat(np.abs(weights), problem.dataset.encoding.starts[:-1])
    fit = problem.svm.objective(weights, train.x @ weights + intercept, train.y)
    return fit + c2 * np.sum(1 - np.exp(-5 * sizes))


@pytest.mark.parametrize("loss", ["hinge", "squared"])
def test_the_answer_is_a_sparse_local_optimum_of_equation_2(loss):
    problem, c2 = random_task(4, "repeats", rows=600, c1=0.1, loss=loss), 0.6
    fit, start = concave.descend(problem, c2, Control()).fit, problem.solver.fit()
    value = equation_2(problem, c2, fit.weights, fit.intercept)
    assert 0 < len(fit.attributes) < len(start.attributes)
    assert value < equation_2(problem, c2, start.weights, start.intercept)
    for step in np.random.default_rng(0).normal(size=(300, len(fit.weights) + 1)) * 1e-3:
        step[1:] *= (fit.weights != 0) | (step[0] > 0)
        assert (
            equation_2(problem, c2, fit.weights + step[1:], fit.intercept + step[0]) > value - 1e-6
        )


@given(problems(ruled=True), st.sampled_from([0.003, 0.05]))
def test_it_keeps_the_rules_and_never_beats_the_exact_optimum(problem, share):
    objectives = all_objectives(problem)
    c2 = share * max(objectives.values())
    found = concave.solve(problem.narrowed(c2=c2), Control())
    assert not found.certificate.proven
    assert found.model.attributes in set(allowed_sets(problem.rules))
    exact = min(value + c2 * cost(problem.rules, s) for s, value in objectives.items())
    assert found.certificate.value >= exact * (1 - 1e-8)


def test_a_cap_is_reached_by_sweeping_c2():
    problem = random_task(3, rows=300, c1=0.1, loss="squared", max_attributes=3)
    assert len(concave.solve(problem, Control()).model.attributes) == 3
