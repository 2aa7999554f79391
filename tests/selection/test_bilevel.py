import numpy as np
import pytest
from hypothesis import given, settings

from brute_force import AIMS, brute_force, check_winner
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.features.dataset import Dataset, Sample
from churnsift.core.selection.bilevel.exact import BilevelSelector
from churnsift.core.selection.bilevel.followers import Followers
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.selection.methods import select
from churnsift.core.selection.problem import SelectionProblem
from problems import problems, random_task


@settings(max_examples=120)
@given(problems(**AIMS))
def test_the_winner_equals_brute_force(problem):
    found = select(problem, pool=Pool(1))
    check_winner(problem, found)
    if (problem.settings.metric, problem.settings.rule) == ("accuracy", "margin"):
        assert found.model.validation.correct == round(
            found.certificate.value * found.model.validation.rows
        )


@settings(max_examples=80)
@given(problems(ruled=True, **AIMS))
def test_rules_equal_brute_force(problem):
    check_winner(problem, select(problem, pool=Pool(2)))


@pytest.mark.parametrize("metric", ["accuracy", "auc"])
def test_the_mean_over_folds_equals_brute_force(metric):
    problem = random_task(2, rows=240, method="bilevel", metric=metric, c1=0.2)
    x, y, encoding = problem.dataset.train.x, problem.dataset.train.y, problem.dataset.encoding
    masks = [np.arange(len(y)) % 3 == k for k in range(3)]
    folds = tuple(Dataset(encoding, Sample(x[~m], y[~m]), Sample(x[m], y[m])) for m in masks)
    problem = SelectionProblem(problem.dataset, problem.settings, problem.rules, folds)
    found = select(problem)
    assert found.model.attributes
    check_winner(problem, found)


def test_the_support_cut_saves_fits_and_loses_nothing():
    problem = random_task(
        0, "noise", rows=300, size=9, method="bilevel", class_weight="none", c1=1.0
    )
    (selector := BilevelSelector(problem)).run(problem, Control(), Pool(1))
    assert selector.search.fits < 2**9 / 4
    check_winner(problem, selector.selection(problem))


def test_a_perfect_score_ends_the_search():
    problem = random_task(0, size=14, method="bilevel", c1=10.0)
    for part in (problem.dataset.train, problem.dataset.validation):
        part.x[:, -1] = part.y
    (selector := BilevelSelector(problem)).run(problem, Control(), Pool(1))
    assert selector.selection(problem).certificate.proven
    assert selector.search.best.winner == (13,)
    assert selector.search.fits <= 14


def test_the_best_of_each_count_and_the_runners_up_equal_brute_force():
    problem = random_task(7, rows=600, size=7, method="bilevel", c1=0.02, loss="squared")
    (search := BilevelSearch(problem)).run(Control(), Pool(2))
    scores = brute_force(problem)
    ranked = sorted(scores, key=lambda s: (-scores[s], len(s), s))
    assert search.best.leaders == ranked[:10]
    assert search.best.by_count == {k: next(s for s in ranked if len(s) == k) for k in range(8)}


def test_a_stopped_search_says_what_it_proved_and_continues():
    problem = random_task(3, rows=900, size=12, method="bilevel", loss="squared")
    search, control = (selector := BilevelSelector(problem)).search, Control()

    class StopsEarly(Pool):
        slice_seconds = 0.0

        def submit(self, control, unit, *arguments):
            if search.fits > 100:
                control.stop()
            return super().submit(control, unit, *arguments)

    search.run(control, StopsEarly(1))
    certificate, standings = selector.selection(problem).certificate, search.standings()
    assert (certificate.proven, certificate.ended) == (False, "stopped")
    assert "up to 2 attributes" in certificate.claim
    assert standings.share == pytest.approx((search.fits + 1) / 2**12)
    search.run(Control(), Pool(2))
    assert search.fits == 2**12 - 1
    assert search.best.leaders == select_leaders(problem)


def select_leaders(problem):
    (search := BilevelSearch(problem)).run(Control(), Pool(1))
    return search.best.leaders


def test_an_empty_winner_is_named_with_the_best_set_beside_it():
    hinge = random_task(
        5,
        "plain",
        rows=300,
        method="bilevel",
        rule="margin",
        metric="accuracy",
        class_weight="none",
        c1=0.02,
    )
    found = select(hinge)
    assert found.model.attributes == ()
    assert "The empty set wins" in found.notices[0].text
    assert "not empty" in found.notices[1].text


def test_an_intercept_of_exactly_zero_does_not_upset_the_next_fit():
    problem = random_task(0, method="bilevel", c1=1e-3, class_weight="none")
    train = problem.dataset.train
    train.y[:] = np.resize([1.0, -1.0], len(train.y))
    train.x[:, -1] = train.y  # so symmetric that b is 0
    brancher = Followers.of(problem)
    problem.solver.work().theta[:] = 0.0
    brancher.score((5,))
    assert problem.solver.work().theta[0] == 0.0
    fresh = problem.solver_for(problem.dataset).fit((3, 4))
    assert problem.solver.objective((3, 4)) == pytest.approx(fresh.objective)


def test_the_time_to_finish_leaves_out_the_local_search():
    search = BilevelSearch(random_task(1, method="bilevel"))
    search.seconds = 5.0
    assert search.standings().seconds_to_finish is None
    search.prepare(Control(), Pool(1), lambda: None)
    search.prepared = True
    assert search.standings().seconds_to_finish is None
    search.seconds = 15.0
    assert search.standings().seconds_to_finish == pytest.approx(10.0 * (2**6 - 1))
