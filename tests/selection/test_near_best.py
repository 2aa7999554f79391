"""The list of near-best sets equals brute force, and a partial one claims only what is true."""

from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from churnsift.core.base.control import Control
from churnsift.core.base.pool import InlinePool, Pool
from churnsift.core.schema.options import TableOptions
from churnsift.core.selection.lp_svm import listing, near_best
from churnsift.core.selection.lp_svm.near_best import Question, find_near_best
from churnsift.core.selection.prepare import make_problem
from churnsift.core.selection.rules import Rules
from churnsift.core.settings import Settings
from churnsift.core.table.load import load_table
from problems import allowed_sets, cost, monotone_tasks, number_tasks, problems, random_task
from support import shared

SHARES = st.sampled_from([0.0, 0.01, 0.05, 0.3, 0.9])
PICKS = st.integers(0, 1000)


def brute_force(problem, question):
    """The objective of each set of the count, and the sets that surely and perhaps belong.

    The two differ only by sets that lie within rounding of the cut-off.
    """
    rules, share, c2 = question
    sets = [s for s in allowed_sets(rules) if len(s) == rules.max_attributes]
    objectives = {s: problem.solver.fit(s).objective for s in sets}
    values = {s: objectives[s] + c2 * cost(rules, s) for s in sets}
    best, empty = min(values.values()), problem.solver.fit(()).objective
    cutoff = best + share * max(empty - best, 0)
    surely, perhaps = ({s for s in sets if values[s] <= cutoff * (1 + e)} for e in (5e-8, 2e-7))
    return objectives, surely, perhaps


def common(sets):
    return set.intersection(*map(set, sets))


def ask(problem, pick, share, c2=0.0):
    """A question about the count of an arbitrary allowed set, and that set as the start."""
    sets = list(allowed_sets(problem.rules))
    start = sets[pick % len(sets)]
    assume(start)
    question = Question(replace(problem.rules, max_attributes=len(start)), share, c2)
    return question, {start: problem.solver.fit(start).objective}


def check_complete(problem, question, start):
    found = find_near_best(problem.solver, question, start, Control(), Pool())
    objectives, surely, perhaps = brute_force(problem, question)
    assert found.complete and not found.undecided
    assert surely <= set(found.sets) <= perhaps
    assert found.sets == pytest.approx({s: objectives[s] for s in found.sets}, rel=1e-7, abs=1e-12)
    assert set(found.always) == common(found.sets)
    assert set(found.ever) == set().union(*found.sets)
    return found


@settings(max_examples=120)
@given(problems(ruled=True), PICKS, SHARES)
def test_under_rules_costs_and_budgets(problem, pick, share):
    check_complete(problem, *ask(problem, pick, share))


@given(problems(size=8), PICKS, SHARES)
def test_with_twins_ties_and_noise(problem, pick, share):
    found = check_complete(problem, *ask(problem, pick, share))
    ranked = list(found.sets.values())
    assert ranked == pytest.approx(sorted(ranked), rel=2e-7)


@given(problems(ruled=True), PICKS, SHARES, st.sampled_from([0.001, 0.05, 2.0]))
def test_when_costs_are_charged(problem, pick, share, c2):
    check_complete(problem, *ask(problem, pick, share, c2))


@given(monotone_tasks(shapes=("linear", "curves", "pairs")), PICKS, SHARES)
def test_with_monotone_rules(problem, pick, share):
    check_complete(problem, *ask(problem, pick, share))


@settings(max_examples=25)
@given(problems(ruled=True, shapes=("pairs",)), PICKS, SHARES, st.sampled_from([0.0, 0.05]))
def test_with_pairs(problem, pick, share, c2):
    check_complete(problem, *ask(problem, pick, share, c2))


@settings(max_examples=60)
@given(number_tasks(shapes=("linear", "curves", "pairs")), PICKS, SHARES)
def test_for_a_number(problem, pick, share):
    check_complete(problem, *ask(problem, pick, share))


def test_on_a_table_too_wide_to_fit_whole():
    problem = random_task(3, size=70, rows=150, c1=0.05)
    question = Question(Rules.free(70, 2), 0.3)
    assert (
        len(check_complete(problem, question, {(0, 1): problem.solver.objective((0, 1))}).sets) > 2
    )


def test_tied_sets_come_in_the_order_of_their_names():
    problem = random_task(1, "twins", c1=0.3)  # 5 copies 0, and 1 mirrors 2
    start = {(1, 3): problem.solver.objective((1, 3))}
    sets = list(check_complete(problem, Question(Rules.free(6, 2), 0.99), start).sets)
    first = sets.index((0, 1))
    assert sets[first : first + 4] == [(0, 1), (0, 2), (1, 5), (2, 5)]


@settings(max_examples=60)
@given(problems(ruled=True, size=8), PICKS, SHARES, st.integers(0, 12))
def test_a_stopped_search_claims_only_what_is_true_and_can_go_on(problem, pick, share, units):
    question, start = ask(problem, pick, share)
    control, add, calls = Control(), listing.Listing.add, iter(range(10**9))

    def add_and_stop(*arguments):
        add(*arguments)
        if next(calls) >= units:
            control.stop()

    (pool := InlinePool()).slice_seconds = 0.0  # one fit in each work unit
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(listing.Listing, "add", add_and_stop)
        found = find_near_best(problem.solver, question, start, control, pool)
    _, surely, perhaps = brute_force(problem, question)
    assert set(found.always) <= common(surely)
    assert set(found.always) | set(found.undecided) == common(found.sets)
    assert not found.complete or surely <= set(found.sets) <= perhaps
    check_complete(problem, question, found)


def test_what_is_indispensable_is_proven_although_the_sets_are_too_many(monkeypatch):
    problem = random_task(5, size=12, rows=300, c1=0.05)
    question = Question(Rules.free(12, 7), 0.1)
    _, surely, _ = brute_force(problem, question)
    best = min(surely, key=problem.solver.objective)
    monkeypatch.setattr(near_best, "MOST_SETS", 3)
    (pool := InlinePool()).slice_seconds = 0.0
    start = {best: problem.solver.objective(best)}
    found = find_near_best(problem.solver, question, start, Control(), pool)
    assert found.is_too_many and set(found.sets) < surely
    assert set(found.always) == common(surely) != set() and not found.undecided


@pytest.mark.parametrize(
    ("name", "counts", "indispensable"),
    [
        ("telco", (47, 181, 481), 1),
        ("card_churn", (4, 9, 49), 4),
        ("iranian", (3, 7, 24), 3),
        ("bank_churn", (2, 6, 14), 4),
    ],
)
def test_public_tables_have_the_counts_that_brute_force_gave(name, counts, indispensable):
    table = load_table(shared(f"data/churn/{name}.csv"), TableOptions(split_rows=True))
    asked = Settings(shape="curves", loss="squared", c1=200 / table.training_size, max_attributes=5)
    problem, first = make_problem(table, asked), (0, 1, 2, 3, 4)
    start, found = {first: problem.solver.objective(first)}, []
    for share in (0.01, 0.02, 0.05):
        question = Question(problem.rules, share)
        found.append(find_near_best(problem.solver, question, start, Control(), Pool()))
        start = dict([next(iter(found[0].sets.items()))])
    assert tuple(len(each.sets) for each in found) == counts
    assert len(found[0].always) == indispensable
