"""Both selectors with pairs and with monotone effects, against brute force."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brute_force import AIMS, blind_search, check_path, check_winner
from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation.recommend import recommend
from churnsift.core.selection.lp_svm import exact, pair_tree
from churnsift.core.selection.methods import select
from churnsift.core.selection.prepare import make_problem
from churnsift.core.selection.search.engine import Goal, explore
from churnsift.core.selection.search.open_nodes import Queue
from churnsift.core.settings import MOST_PAIRED, Settings
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table
from problems import all_objectives, cost, monotone_tasks, problems, random_task
from support import INPUTS

PAIRS, ANY = ["pairs"], ["linear", "curves", "pairs"]
PLANTED = {"price_change", "plan", "calls"}


@pytest.fixture(autouse=True, scope="module")
def relax_small_nodes_too():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pair_tree, "OVERHEAD", 0)
        yield


@settings(max_examples=50)
@given(problems(shapes=PAIRS) | problems(shapes=PAIRS, ruled=True) | monotone_tasks(shapes=ANY))
def test_every_count_equals_brute_force(problem):
    (search := blind_search(problem)).run(Control(), Pool(2))
    check_path(problem, exact.read_path(problem, search))


@settings(max_examples=30)
@given(monotone_tasks(shapes=ANY, ruled=True), st.sampled_from([1e-4, 3e-3, 0.02, 0.1]))
def test_one_c2_equals_brute_force(problem, share):
    objectives = all_objectives(problem)
    problem = problem.narrowed(c2=(c2 := share * max(objectives.values())))
    selector = exact.ExactSelector(problem)
    selector.search = blind_search(problem, whole=False)
    selector.run(problem, Control(), Pool(1))
    found = selector.selection(problem).certificate
    least = min(value + c2 * cost(problem.rules, s) for s, value in objectives.items())
    assert found.proven and found.value == pytest.approx(least, rel=2e-7)


@pytest.mark.parametrize(("loss", "c1"), [("squared", 0.02), ("squared", 1.0), ("hinge", 0.1)])
def test_deeper_trees_equal_brute_force_without_fitting_every_set(loss, c1):
    problem = random_task(3, rows=450, size=10, shape="pairs", loss=loss, c1=c1, max_attributes=4)
    (search := blind_search(problem)).run(Control(), Pool(1))
    check_path(problem, exact.read_path(problem, search))
    assert search.fits < len(all_objectives(problem)) * (0.5 if c1 < 1 else 1)


@pytest.mark.parametrize(("shape", "low"), [("pairs", 1), ("curves", 1), ("pairs", 0)])
@pytest.mark.parametrize(("seed", "c1"), [(3, 0.02), (4, 0.3), (5, 3.0)])
def test_a_deep_tree_for_one_c2_never_overstates_its_bound(seed, c1, shape, low):
    problem = random_task(seed, rows=450, size=8, shape=shape, loss="squared", c1=c1)
    objectives = all_objectives(problem)
    for share in (0.003, 0.02):
        c2, search = share * objectives[()], blind_search(problem, whole=False)
        least = min(value + c2 * len(s) for s, value in objectives.items())
        search.focus = goal = Goal(low, 8, c2)
        search.queues[goal] = queue = Queue(search.root(goal))
        while not queue.done:
            nodes = queue.lend(1)
            search._absorb(explore(search.brancher, goal, nodes, search.best, 0.0), queue, nodes)
            assert search.bound_at(c2, 8) <= least * (1 + 1e-7)
        assert search.bound_at(c2, 8) == pytest.approx(least, rel=2e-7)


@settings(max_examples=40)
@given(
    problems(shapes=PAIRS, size=5, ruled=True, **AIMS) | monotone_tasks(shapes=ANY, size=5, **AIMS)
)
def test_the_bilevel_winner_equals_brute_force(problem):
    check_winner(problem, select(problem, pool=Pool(2)))


def test_attributes_that_matter_only_together_are_found(together):
    assert set(together.attributes) == PLANTED and together.selection.certificate.proven
    assert together.test.auc.value > 0.8
    check_path(together.problem, select(together.problem, path=True).path)
    curves = Study(together.table, together.settings.replace(shape="curves")).run().result()
    assert curves.test.auc.value < 0.66
    assert together.verify().agrees_with(together.model.fit.objective)


def test_they_are_found_at_the_default_settings_too(together):
    result = Study(together.table, Settings(shape="pairs", max_attributes=3)).run().result()
    assert set(result.attributes) == PLANTED and result.test.auc.value > 0.85


@pytest.mark.parametrize("folds", [1, 3])
def test_the_bilevel_selector_finds_them_too(together, folds):
    asked = together.settings.replace(method="bilevel", metric="auc", folds=folds)
    found = Study(together.table, asked).run().result()
    assert set(found.attributes) == PLANTED
    check_winner(found.problem, found.selection)


def test_the_default_takes_pairs_only_where_they_help(together, customers):
    plain = load_table(customers(1500)[0])
    assert recommend(plain, Settings(), Control(), Pool()).settings.shape != "pairs"
    found = Study(together.table, Settings(), untuned=True).run().result()
    assert (found.settings.shape, set(found.attributes)) == ("pairs", PLANTED)


def test_a_cap_beyond_the_reach_of_pairs_is_said_to_be_cut():
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 15))).add_prefix("x")
    asked = Settings(shape="pairs", loss="squared", max_attributes=14, time_limit=0.3)
    result = Study(load_table(frame.assign(churn=np.arange(200) % 2)), asked).run().result()
    assert len(result.attributes) <= MOST_PAIRED
    assert any("at most 12 attributes" in notice.text for notice in result.notices)


def test_a_pair_is_found_at_once_among_many_attributes():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 40))).add_prefix("x")
    frame["churn"] = (frame["x7"] * frame["x31"] > 0).astype(int)
    problem = make_problem(load_table(frame), Settings(shape="pairs", loss="squared", c1=0.5))
    assert problem.rules.most == MOST_PAIRED
    search = exact.PathSearch(problem.solver, problem.rules)
    search.seed(Control(), Pool(1))
    assert problem.names(search.best.best(2).winner) == ["x31", "x7"]


def test_a_checkpoint_with_pairs_continues_and_is_not_one_for_curves(together, tmp_path):
    table, asked, file = together.table, together.settings, tmp_path / "search.npz"
    Study(table, asked.replace(time_limit=1e-3), checkpoint=file).run()
    again = Study(table, asked, checkpoint=file).run().result()
    assert again.identity == together.identity and again.selection.certificate.proven
    for other, word in (({"shape": "curves"}, "pairs"), ({"monotone": {"age": "up"}}, "rising")):
        with pytest.raises(InputError, match=word):
            Study(table, asked.replace(**other), checkpoint=file).run()


@pytest.mark.parametrize("method", ["lp-svm", "lp-svm-concave", "bilevel"])
def test_a_rule_against_the_data_is_kept_and_says_what_it_costs(customers, method):
    table = load_table(customers(2000)[0])
    asked = Settings(method=method, shape="curves", loss="squared", c1=0.1, max_attributes=4)
    free = Study(table, asked).run().result()
    ruled = asked.replace(monotone={"MONTHS": "up", "fee": "up"}, require=("months", "fee"))
    result = Study(table, ruled).run().result()
    for term in result.formula.terms:
        if term.name in ("months", "fee"):
            assert (np.diff(term.heights) >= 0).all()
    assert result.identity != free.identity
    assert result.selection.certificate.proven == (method != "lp-svm-concave")
    assert result.model.validation.auc.value < free.model.validation.auc.value - 0.05
    assert "Your rules cost" in result.rules_note and "nothing" not in result.rules_note


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"monotone": {"plan": "up"}}, "read as a category"),
        ({"monotone": {"agee": "up"}}, "agee"),
        ({"monotone": {"age": "sideways"}}, "up or down"),
        ({"monotone": {"age": "up"}, "method": "bilevel-kkt"}, "no monotone effects"),
        ({"shape": "pairs", "method": "lp-svm-concave"}, "has no pairs"),
        ({"shape": "pairs", "method": "bilevel-kkt"}, "has no pairs"),
    ],
)
def test_what_cannot_be_done_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        make_problem(load_table(INPUTS / "only_together.csv"), Settings.checked(**asked))
