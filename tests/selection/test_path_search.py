from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brute_force import blind_search, check_path
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.lp_svm import exact
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.methods import select
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.svm.tolerances import TIE
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.load import load_table
from problems import all_objectives, cost, problems, random_task


@settings(max_examples=150)
@given(problems(size=7))
def test_every_count_equals_brute_force(problem):
    (search := blind_search(problem)).run(Control(), Pool(1))
    path = exact.read_path(problem, search)
    assert [point.limit for point in path] == list(range(1, 8))
    check_path(problem, path)


@settings(max_examples=150)
@given(problems(ruled=True, size=7))
def test_rules_and_costs_equal_brute_force(problem):
    (search := blind_search(problem)).run(Control(), Pool(2))
    check_path(problem, exact.read_path(problem, search))


@settings(max_examples=150)
@given(problems(ruled=True), st.sampled_from([0.0, 1e-4, 3e-3, 0.02, 0.1, 2.0]))
def test_one_c2_equals_brute_force(problem, share):
    objectives = all_objectives(problem)
    c2 = share * max(objectives.values())
    problem = problem.narrowed(c2=c2)
    selector = exact.ExactSelector(problem)
    selector.search = blind_search(problem, whole=False)
    selector.run(problem, Control(), Pool(1))
    found = selector.selection(problem)
    totals = {s: value + c2 * cost(problem.rules, s) for s, value in objectives.items()}
    assert found.certificate.proven
    assert found.certificate.value == pytest.approx(min(totals.values()), rel=2 * TIE)
    tied = [s for s, total in totals.items() if total <= min(totals.values()) * (1 + TIE)]
    assert found.model.attributes == min(tied, key=lambda s: (cost(problem.rules, s), len(s), s))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flavour", ["plain", "twins", "categories"])
def test_deeper_trees_equal_brute_force(seed, flavour):
    problem = random_task(seed, flavour, rows=300, size=10, c1=[0.01, 0.1, 3.0][seed])
    path = select(problem, path=True).path
    assert len({point.model.attributes for point in path}) > 1
    check_path(problem, path)


class OneUnit(Pool):
    """Stops a search after each unit of one fit or so."""

    slice_seconds = 0.0

    def __init__(self, control):
        super().__init__(1)
        self.control = control

    def submit(self, control, unit, *arguments):
        self.control.stop()
        return super().submit(control, unit, *arguments)


@settings(max_examples=25)
@given(problems(ruled=True, size=7))
def test_bounds_are_true_at_every_stop(problem):
    objectives, rules, search = all_objectives(problem), problem.rules, blind_search(problem)
    capacities = sorted({rules.units_of(s) for s in objectives})
    optima = [min(v for s, v in objectives.items() if rules.units_of(s) <= c) for c in capacities]
    c2 = 0.02 * optima[0]
    priced = min(value + c2 * cost(rules, s) for s, value in objectives.items())
    search.focus = search.goal_for(c2, rules.capacity)
    while not search.finished:
        search.run(control := Control(), OneUnit(control))
        for bound, optimum in zip(search.bounds(capacities)[1], optima, strict=True):
            assert bound <= optimum * (1 + 1e-8)
        assert search.bound_at(c2, rules.capacity) <= priced * (1 + 2 * TIE)
    assert search.bounds(capacities)[1] == pytest.approx(optima, rel=1e-8)


def test_a_stopped_search_claims_only_its_bound():
    problem = random_task(1, rows=300, size=30, c1=1.0, max_attributes=12)
    (control := Control()).stop()
    certificate = select(problem, control).certificate
    assert (certificate.proven, certificate.ended) == (False, "stopped")
    assert certificate.bound < certificate.value
    assert "by more than" in certificate.claim


def test_the_result_does_not_depend_on_threads_or_on_the_way_there():
    problem = random_task(4, "twins", rows=400, size=16, c1=0.5)
    one, four = (select(problem, pool=Pool(jobs), path=True).path for jobs in (1, 4))
    assert [p.model.attributes for p in one] == [p.model.attributes for p in four]
    for point in one[::3]:
        capped = replace(problem, rules=replace(problem.rules, max_attributes=point.limit))
        alone = select(capped.narrowed(max_attributes=point.limit))
        assert alone.model.attributes == point.model.attributes


def test_a_continued_search_goes_straight_for_the_size_that_it_has_picked(monkeypatch):
    study = Study(load_table(DEMOS["bank"].make()), Settings(), live=True)
    while not study.run(proof_seconds=0.05).result().selection.path[0].proven:
        pass
    picked, aims = len(study.result().attributes), []
    monkeypatch.setattr(PathSearch, "run", lambda search, *_: aims.append(search.focus))
    study.run()
    assert [aim and aim.high for aim in aims] == [picked, picked]
