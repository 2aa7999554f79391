"""Finding whom the offer keeps: the responses, Qini, the selectors, and what is claimed."""

from itertools import combinations

import numpy as np
import pytest

import churnsift
from churnsift.core.comparison.bootstrap import PairedBootstrap
from churnsift.core.metrics.base import POINTS
from churnsift.core.selection.prepare import make_problem
from churnsift.core.settings import Settings
from churnsift.core.targets.uplift import UPLIFT
from churnsift.core.targets.uplift.qini import SHARES, qini, qini_curve, uplift_metrics
from churnsift.core.targets.uplift.responses import pooled_risks
from support import churnsift_json, shared
from trials import harmful, trial, uneven_trial

FRAME, TRUTH = uneven_trial()


def read(frame=FRAME, **options):
    return churnsift.read_table(frame, treatment="call", **options)


def test_qini_is_the_area_under_the_curve_less_a_random_orders():
    rng = np.random.default_rng(0)
    scores, uplifts = rng.permutation(200) * 1.0, rng.normal(size=200)
    kept = np.append(0, np.cumsum(uplifts[np.argsort(-scores)])) / 200
    area = np.trapezoid(kept, dx=1 / 200) - kept[-1] / 2
    found = uplift_metrics(scores, uplifts, np.ones(200))
    assert found.qini.value == pytest.approx(area)
    assert found.top_uplift.value == pytest.approx(kept[40] / 0.2)
    curve = qini_curve(scores, uplifts, np.ones(200), None)
    assert [point.value for point in curve] == pytest.approx(
        kept[(200 * SHARES).round().astype(int)]
    )


def test_a_weight_counts_as_copies_and_equal_scores_as_a_random_order():
    rng = np.random.default_rng(1)
    scores, uplifts, w = rng.integers(0, 4, 90) * 1.0, rng.normal(size=90), rng.integers(1, 4, 90)
    weighted = uplift_metrics(scores, uplifts, 1.0 * w)
    copied = uplift_metrics(scores.repeat(w), uplifts.repeat(w), np.ones(w.sum()))
    for measure in UPLIFT.measures:
        assert weighted.of(measure).value == pytest.approx(copied.of(measure).value)
    level = uplift_metrics(np.zeros(90), uplifts, 1.0 * w)
    assert level.qini.value == 0 and not level.has_signal
    assert level.top_uplift.value == pytest.approx(level.effect.value)


@pytest.mark.parametrize("treated_share", [0.5, 0.9, 0.2])
def test_the_intervals_hold_the_truth_95_times_in_100(treated_share):
    rng, rows, repeats = np.random.default_rng(2), 1500, 3000
    scores, w = rng.normal(size=rows), np.ones(rows)
    truth = 0.05 + 0.1 * (scores > 0.3)
    true, held = uplift_metrics(scores, truth, w), np.zeros(3)
    for _ in range(repeats):
        treated = rng.random(rows) < treated_share
        left = rng.random(rows) < 0.35 - truth * treated
        u = (0.3 - left) * (treated - treated_share) / (treated_share * (1 - treated_share))
        found = uplift_metrics(scores, u, w)
        pairs = ((getattr(found, k), getattr(true, k)) for k in ("qini", "top_uplift", "effect"))
        held += [estimate.low <= exact.value <= estimate.high for estimate, exact in pairs]
    assert (held / repeats > 0.93).all() and (held / repeats < 0.975).all()


@pytest.mark.parametrize("held", [0.5, 0.15])
def test_the_responses_average_to_the_true_uplift_in_any_group(held):
    frame, truth = uneven_trial(40_000, 3, held)
    responses = read(frame).responses / POINTS
    for uplift in np.unique(truth):
        own = responses[truth == uplift]
        assert abs(own.mean() - uplift) < 3 * own.std() / len(own) ** 0.5


def test_no_rows_outcome_moves_its_own_risk_and_no_held_out_row_moves_any():
    table = read(
        parts := FRAME.assign(part=["train"] * 4000 + ["valid", "test"] * 1000), split_column="part"
    )
    for row, is_unseen in ((7, False), (4000, True), (4001, True)):
        other = read(parts.assign(churn=parts["churn"] ^ (parts.index == row)), split_column="part")
        moved = np.abs(pooled_risks(other) - pooled_risks(table)) > 0
        assert not moved[row] and moved.any() != is_unseen


def test_the_default_finds_the_attributes_of_the_effect_and_not_those_of_the_risk():
    analysis = churnsift.fit(FRAME, treatment="call")
    summary = analysis.summary(path=False)
    assert set(analysis.attributes) == {"fee", "idle"} and summary["proven"]
    assert "2 of 4 attributes say whom the offer keeps" in repr(analysis)
    low, high = summary["test"]["intervals"]["qini"]
    assert 0 < low < qini(TRUTH, TRUTH, np.ones(len(TRUTH))).value < high
    assert {"qini", "fifths"} <= analysis.figures().keys()


@pytest.mark.parametrize("shape", ["linear", "curves"])
def test_both_selectors_equal_brute_force(shape):
    table = read(FRAME[:2000])
    problem = make_problem(table, Settings(shape=shape))
    sets = [s for size in (1, 2) for s in combinations(range(4), size)]
    found = churnsift.fit(table, shape=shape, max_attributes=2).summary(path=False)
    assert found["objective"] == pytest.approx(
        min(problem.reference(s).objective for s in sets[4:])
    )
    best = max(problem.candidate(s).validation.qini.value for s in sets)
    found = churnsift.fit(table, method="bilevel", shape=shape, max_attributes=2).summary(
        path=False
    )
    assert found["proven"] and found["certificate"]["value"] == pytest.approx(best, abs=1e-6)
    assert found["validation"]["qini"] == pytest.approx(best, abs=1e-6)


def test_the_bootstrap_agrees_with_the_intervals():
    problem = make_problem(read(), Settings())
    rows = problem.dataset.validation
    measured = PairedBootstrap(rows, 0, UPLIFT).measure(problem.solver.fit().scores(rows.encoded))
    for name, estimate in measured.estimates.items():
        assert abs(measured.resampled[name].mean() - estimate.value) < estimate.error / 2
        assert measured.resampled[name].std() == pytest.approx(estimate.error, rel=0.25)


def test_at_most_one_trial_in_twenty_claims_a_difference_where_there_is_none():
    claims = 0
    for seed in range(20):
        frame = uneven_trial(3000, seed, (0.5, 0.25)[seed % 2], varies=False)[0]
        analysis = churnsift.fit(frame.drop(columns="plan"), treatment="call")
        claims += bool(analysis.attributes) or "same for everybody" not in repr(analysis)
    assert claims <= 1


def test_a_price_that_leaves_no_attribute_is_no_finding():
    assert "None of the 4 attributes is used" in repr(churnsift.fit(read(), c2=1e3))


def test_rows_in_neither_group_are_set_aside():
    frame = FRAME.assign(call=FRAME["call"].mask(FRAME.index % 3 == 0, "no"))
    table = read(frame)
    assert len(table.frame) == 4000 and "Set aside 2,000 rows in neither group" in str(
        table.notices
    )
    assert (table.treated == (table.frame["call"] == "yes")).all()
    assert "call" not in [column.name for column in table.attributes]


def test_columns_recorded_after_the_offer_are_left_out():
    rng, called = np.random.default_rng(0), FRAME["call"] == "yes"
    frame = FRAME.assign(
        offer_accepted=1 * (called & (rng.random(len(FRAME)) < 0.4)),
        logins_after_campaign=rng.poisson(3, len(FRAME)),
    )
    leaks = {column.name for column in read(frame).columns if column.role == "leak"}
    assert leaks == {"offer_accepted", "logins_after_campaign"}
    assert len(read(frame, keep="logins_after_campaign").attributes) == 5


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (trial(by_risk=True), {}, "only from random groups"),
        (trial(400, held=0.05), {}, "too small to say whom the offer keeps"),
        (
            FRAME.assign(churn=FRAME["churn"].mask(FRAME["call"].eq("yes") & FRAME["idle"].lt(9))),
            {},
            "without an outcome",
        ),
        (FRAME, {"task": "regression", "target": "fee"}, "for uplift, and not for regression"),
        (FRAME, {"drop": "call"}, "two roles"),
        (FRAME, {"target": "call", "positive": "yes"}, "is the label"),
        (FRAME, {"loss": "hinge"}, "does not apply to an offer's effect"),
        (FRAME, {"treatment": None, "task": "uplift"}, "Does 'call' say who got the offer"),
    ],
)
def test_what_is_no_usable_trial_is_refused(frame, options, message):
    with pytest.raises(churnsift.InputError, match=message):
        churnsift.fit(frame, **{"treatment": "call"} | options)


def test_a_model_of_churn_leaves_the_groups_out_and_points_to_the_trial():
    plans = FRAME["plan"].replace("Top", "Control")
    table = churnsift.read_table(FRAME.assign(plan=plans))
    assert [column.name for column in table.columns if column.role == "leak"] == ["call"]
    assert "whom the offer keeps (see treatment='call'" in table.notices[0]
    assert len(churnsift.read_table(FRAME, keep="call").attributes) == 5


def test_a_trial_that_was_sampled_by_outcome_is_random_with_its_weights():
    frame = uneven_trial(40_000)[0]
    sample = frame[(frame["churn"] == 1) | (frame.index % 6 == 0)]
    sample = sample.assign(weight=np.where(sample["churn"], 1, 6))
    assert set(churnsift.fit(read(sample, weight="weight")).attributes) == {"fee", "idle"}
    assert churnsift.measure(sample, weight="weight")["verdict"] == "worked"


@pytest.mark.parametrize(
    ("frame", "headline"),
    [
        (uneven_trial(400)[0], "too small to tell whom"),
        (trial(1500).assign(churn=lambda f: f["churn"] * (f.index % 10 == 0)), "too small to"),
        (trial(save_rate=0), "has no clear effect"),
        (harmful(everybody=True), "does harm"),
        (harmful(everybody=False), "whom the offer drives away"),
    ],
)
def test_an_offer_that_is_not_shown_to_work_is_not_said_to(frame, headline):
    analysis = churnsift.fit(frame, treatment="call")
    assert headline in repr(analysis) and "go by risk" not in str(analysis.summary(path=False))


def test_the_womens_email_works_on_those_who_bought_womens_goods():
    groups = "--treatment", "segment", "--treated", "Womens E-Mail"
    file = shared("data/campaigns/hillstrom.csv")
    found = churnsift_json("fit", file, *groups, "--target", "visit", "--positive", "0")
    assert found["attributes"] == ["womens"] and found["test"]["intervals"]["qini"][0] > 0


def test_a_later_column_is_a_leak_even_if_gains_and_losses_balance_it():
    rng, frame = np.random.default_rng(0), trial(20_000, save_rate=0)
    uplift = np.where(frame["fee"] > 50, 0.15, -0.15) * (frame["call"] == "yes")
    left = rng.random(len(frame)) < 0.6 - frame["months"] / 150 - uplift
    frame = frame.assign(churn=1 * left, logins=rng.poisson(np.where(left, 3, 6)))
    table = churnsift.read_table(frame, treatment="call")
    assert [column.name for column in table.attributes] == ["months", "fee", "plan"]


def test_no_difference_means_no_attribute_in_a_table_that_is_searched_on_a_sample():
    rng, frame = np.random.default_rng(0), trial(60_000, held=0.1)
    frame["churn"] = 1 * (rng.random(len(frame)) < 0.03)
    frame[["a", "b", "c"]] = rng.normal(size=(len(frame), 3))
    assert not churnsift.fit(frame, treatment="call").attributes
