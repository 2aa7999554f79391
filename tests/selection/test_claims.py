"""Each certificate's sentence, read literally, against brute force, also stopped and resumed."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.report.text.sentences import gap
from churnsift.core.selection.bilevel.followers import Followers
from churnsift.core.selection.methods import SELECTORS
from churnsift.core.selection.search.checkpoint import Checkpoint
from problems import all_objectives, allowed_sets, cost, problems, random_task

NEAR = 1e-6


class FewUnits(Pool):
    slice_seconds = 0.0

    def __init__(self, control, units):
        super().__init__(1)
        self.control, self.units = control, units

    def submit(self, control, unit, *arguments):
        self.units -= 1
        if self.units <= 0:
            self.control.stop()
        return super().submit(control, unit, *arguments)


def stops(problem):
    """The selector at each stop. A new one continues from its checkpoint, for twice as long."""
    saved = None
    for units in (0, *(2**k for k in range(20))):
        selector, control = SELECTORS[problem.settings.method](problem), Control()
        selector.whole_path, checkpoint = True, Checkpoint(problem, selector.search)
        if saved:
            checkpoint.load(saved, "saved")
        if not units:
            control.stop()
        selector.run(problem, control, FewUnits(control, units))
        yield selector
        if selector.search.finished and not control.stopped:
            return
        saved = checkpoint.dump()
    pytest.fail("the search never finished")


def figure(pattern, claim, default):
    return float(found[1]) if (found := re.search(pattern, claim)) else default


def check_lp_svm(problem, found, objectives):
    certificate, claim = found.certificate, found.certificate.claim
    c2, slack = figure(r"C2 = ([\d.e+-]*\d)", claim, 0.0), figure(r"than ([\d.]+)%", claim, 0.0)
    count, price = (
        figure(r"most (\d+) attr", claim, 99),
        figure(r"most ([\d.]+) (?:has|fits)", claim, 99),
    )
    best = min(
        value + c2 * cost(problem.rules, s)
        for s, value in objectives.items()
        if len(s) <= count and cost(problem.rules, s) <= price
    )
    total = objectives[found.model.attributes] + c2 * cost(problem.rules, found.model.attributes)
    assert certificate.value == pytest.approx(total, rel=NEAR)
    assert certificate.proven == (slack == 0)
    assert best >= max(total * (1 - slack / 100), certificate.bound) * (1 - NEAR)
    size = len if problem.rules.even else lambda s: cost(problem.rules, s)
    for point in found.path:
        best = min(value for s, value in objectives.items() if size(s) <= point.limit)
        least = point.model.fit.objective * (1 - figure(r"([\d.]+)%", gap(point), 0.0) / 100)
        assert size(point.model.attributes) <= point.limit
        assert best >= max(least, point.bound) * (1 - NEAR)


@settings(max_examples=60)
@given(problems(size=7) | problems(ruled=True, size=7), st.sampled_from([None, 0.0, 0.01, 0.5]))
def test_lp_svms_claims(problem, c2):
    problem, objectives = problem.narrowed(c2=c2), all_objectives(problem)
    for selector in stops(problem):
        check_lp_svm(problem, found := selector.selection(problem), objectives)
    assert found.certificate.proven and all(point.proven for point in found.path)


def check_bilevel(problem, selector, scores):
    """`scores` gives each allowed set the attributes that its model uses, and its score."""
    found = selector.selection(problem)
    certificate, claim = found.certificate, found.certificate.claim
    assert certificate.value == pytest.approx(scores[found.model.attributes][1])
    assert certificate.bound >= max(score for _, score in scores.values()) - NEAR
    assert certificate.proven == ("not all settled" not in claim)
    if claim.startswith("No "):
        count = figure(r"up to (\d+)", claim, 99)
        assert all(v <= certificate.value + NEAR for s, (_, v) in scores.items() if len(s) <= count)
    if any("The empty set wins" in notice.text for notice in found.notices):
        assert max(score for _, score in scores.values()) <= scores[()][1] + NEAR
    for point in found.path:
        of_count = selector.selection_of(problem, point.limit).certificate
        best = max(score for used, score in scores.values() if len(used) == point.limit)
        assert of_count.proven == point.proven == ("so far" not in of_count.claim)
        assert of_count.value == pytest.approx(scores[point.model.attributes][1])
        assert of_count.bound >= best - NEAR
        assert not point.proven or of_count.value >= best - NEAR
    return found


def leaders_scores(problem):
    followers = Followers.of(problem)
    return {chosen: followers.score(chosen) for chosen in allowed_sets(problem.rules)}


AIMS = {
    "method": st.just("bilevel"),
    "metric": st.sampled_from(["accuracy", "balanced-accuracy", "auc"]),
    "rule": st.sampled_from(["sign", "margin"]),
}


@settings(max_examples=60)
@given(problems(size=7, **AIMS) | problems(ruled=True, size=7, **AIMS))
def test_the_bilevel_selectors_claims(problem):
    scores = leaders_scores(problem)
    for selector in stops(problem):
        found = check_bilevel(problem, selector, scores)
    assert found.certificate.proven


@pytest.mark.parametrize("seed", range(6))
def test_counts_beyond_a_winner_at_the_ceiling(seed):
    problem = random_task(seed, "separable", rows=60, size=11, method="bilevel", c1=1.0)
    scores = leaders_scores(problem)
    for selector in stops(problem):
        found = check_bilevel(problem, selector, scores)
    assert found.certificate.proven
