"""A measured campaign's figures, their intervals, and the size of a control group."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import churnsift
from churnsift.core.campaign.campaign import CampaignPlan, ControlGroup
from churnsift.core.campaign.economics import Economics
from churnsift.core.campaign.effect import Group, Measurement
from churnsift.core.campaign.sample_size import sizes_to_show
from churnsift.core.metrics.base import share
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.report.text.campaign import control_group
from later import model_of, month
from support import churnsift_json, shared
from trials import trial


def of_counts(treated, control):
    """Each group is its leavers and its size."""
    return Measurement(None, *(Group(n, n, share(k, n)) for k, n in (treated, control)), None)


def counted_table(treated, control):
    groups = {"yes": treated, "control": control}
    rows = [(call, int(k < left)) for call, (left, size) in groups.items() for k in range(size)]
    return pd.DataFrame(rows, columns=["call", "churn"])


def chance_of(event, churn, sizes):
    """The exact probability of an event, summed over all but the rarest counts of leavers."""
    laws = [stats.binom(n, p) for n, p in zip(sizes, churn, strict=True)]
    counts = [np.arange(law.ppf(1e-4), law.isf(1e-4) + 1) for law in laws]
    happens = [
        [event(of_counts((a, sizes[0]), (b, sizes[1]))) for b in counts[1]] for a in counts[0]
    ]
    return laws[0].pmf(counts[0]) @ np.array(happens) @ laws[1].pmf(counts[1])


def test_the_figures_are_those_of_a_count_by_hand():
    prices = {"value": 200, "contact_cost": 5, "offer_cost": 20}
    found = churnsift.measure(counted_table((360, 1000), (98, 200)), **prices)
    assert found["verdict"] == "worked"
    assert (found["treated"], found["control"]) == (
        {"rows": 1000, "churn": 0.36},
        {"rows": 200, "churn": 0.49},
    )
    spend = 1000 * 5 + 640 * 20
    profit = 130 * 200 - spend
    figures = [found[k] for k in ("effect", "save_rate", "saved", "profit", "return_on_spend")]
    assert figures == pytest.approx([0.13, 13 / 49, 130, profit, profit / spend])
    assert found["intervals"]["profit"] == pytest.approx(np.array(found["interval"]) * 2e5 - spend)


def test_the_interval_is_that_of_newcombes_worked_example():
    effect = of_counts((48, 80), (56, 70)).effect
    assert (effect.low, effect.high) == pytest.approx((0.0524, 0.3339), abs=5e-5)


@pytest.mark.parametrize("sizes", [(300, 300), (1000, 50), (60, 900), (3000, 150)])
@pytest.mark.parametrize("churn", [(0.36, 0.49), (0.07, 0.1), (0.2, 0.2)])
def test_the_intervals_hold_the_truth_also_with_unequal_groups(sizes, churn):
    effect, rate = churn[1] - churn[0], 1 - churn[0] / churn[1]

    def holds_the_rate(found):
        if found.save_rate:
            assert (found.save_rate.low > 0) == (found.effect.low > 0)
        return found.save_rate and found.save_rate.low <= rate <= found.save_rate.high

    assert 0.935 < chance_of(lambda m: m.effect.low <= effect <= m.effect.high, churn, sizes) < 0.97
    assert 0.935 < chance_of(lambda m: bool(holds_the_rate(m)), churn, sizes) < 0.97


@pytest.mark.parametrize(("rate", "churn", "treated"), [(0.3, 0.4, 900), (0.5, 0.1, 100)])
def test_the_advised_groups_show_the_effect_four_times_in_five(rate, churn, treated):
    sizes = sizes_to_show(rate, churn, treated)
    assert 0.77 < chance_of(lambda m: m.effect.low > 0, (churn * (1 - rate), churn), sizes) < 0.87


@pytest.mark.parametrize(
    ("treated", "control", "verdict"),
    [
        ((120, 500), (9, 30), "too small"),
        ((3, 40), (0, 5), "too small"),
        ((6000, 20_000), (6010, 20_000), "no effect"),
        ((400, 1000), (300, 1000), "harmed"),
        ((0, 300), (30, 100), "worked"),
    ],
)
def test_a_small_trial_says_so_and_how_large_one_would_do(treated, control, verdict):
    found = churnsift.measure(counted_table(treated, control))
    assert found["verdict"] == verdict
    if verdict == "too small":
        assert found["needed"]["control"] > control[1]
        assert f"control group of about {found['needed']['control']:,}" in found["notices"][1]
    else:
        assert found["needed"] is None


def test_a_value_column_counts_what_each_leaver_was_worth():
    frame = trial()
    lost = (frame["fee"] * frame["churn"]).groupby(frame["call"]).mean()
    found = churnsift.measure(frame, value_column="fee", value=12)
    called = found["treated"]["rows"]
    assert found["profit"] == pytest.approx(12 * called * (lost["control"] - lost["yes"]))
    with pytest.raises(churnsift.InputError, match="no column 'margin'"):
        churnsift.measure(frame.assign(predicted_value=frame["fee"]), value_column="margin")
    with pytest.raises(churnsift.InputError, match="empty or 0 for those who have left"):
        churnsift.measure(frame.assign(fee=frame["fee"] * (1 - frame["churn"])), value_column="fee")


def test_a_weighted_sample_gives_the_rates_of_all_customers():
    frame = trial(8000)
    sample = frame[(frame["churn"] == 1) | (frame.index % 4 == 0)]
    found = churnsift.measure(sample.assign(sample_weight=4 - 3 * sample["churn"]))
    whole = churnsift.measure(frame)
    assert found["control"]["churn"] == pytest.approx(whole["control"]["churn"], abs=0.02)
    assert np.ptp(found["interval"]) > np.ptp(whole["interval"])


def test_a_weighted_samples_interval_holds_the_truth():
    def holds(seed):
        frame = trial(1600, seed)
        sample = frame[(frame["churn"] == 1) | (frame.index % 4 == 0)][["call", "churn"]]
        found = churnsift.measure(sample.assign(w=4 - 3 * sample["churn"]), weight="w")
        return found["interval"][0] < 0.09 < found["interval"][1]

    assert 91 <= sum(map(holds, range(100))) < 100


def test_the_size_is_advised_before_the_campaign():
    scored = score_file(model_of(month(3000, 0)), month(20_000, 1).drop(columns="churn"))

    def advice(held):
        plan = CampaignPlan.of(scored, Economics(500, 5), ControlGroup(held))
        return control_group(plan, plan.best)

    assert advice(0).startswith("Only a control group can tell")
    assert "too few to tell" in advice(0.02) and "a control group of about" in advice(0.02)
    assert advice(0.4).endswith("That is enough to show a save rate of 30%.")


def test_the_advised_share_is_enough_and_is_advised_only_if_there_is_one():
    model, outcomes = model_of(month(3000, 0)), set()
    for rows in (1000, 2000, 3000, 4000, 6000, 9000, 20_000):
        scored = score_file(model, month(rows, 1).drop(columns="churn"))

        def advice(held, scored=scored):
            plan = CampaignPlan.of(scored, Economics(500, 5), ControlGroup(held))
            return control_group(plan, plan.best)

        outcomes.add(bool(share := re.search(r"hold back (\d+)%", advice(0))))
        if share:
            assert "That is enough" in advice(int(share[1]) / 100)
        else:
            assert all("pool several" in advice(held) for held in (0, 0.2, 0.5))
    assert outcomes == {True, False}


def test_a_list_at_its_capacity_grows_by_its_control_group():
    scored = score_file(model_of(month(3000, 0)), month(20_000, 1).drop(columns="churn"))

    def advice(held):
        plan = CampaignPlan.of(scored, Economics(500, 5, capacity=600), ControlGroup(held))
        return control_group(plan, plan.best)

    share = int(re.search(r"hold back (\d+)%", advice(0))[1])
    assert share > 25 and "That is enough" in advice(share / 100)


def test_a_clear_loss_is_in_the_headline():
    def headline(value):
        return churnsift.measure(trial(), value=value, contact_cost=20)["notices"][0]

    assert headline(50).startswith("The campaign worked, but cost more than it saved: ")
    assert headline(500).startswith("The campaign worked: ")


def test_two_public_trials():
    file, label = shared("data/campaigns/cookie_cats.csv"), "--target=retention_7"
    groups = "--treatment=version", "--treated=gate_40"
    found = churnsift_json("measure", file, label, "--positive=False", *groups)
    retained = [round(1 - found[group]["churn"], 3) for group in ("control", "treated")]
    assert (retained, found["verdict"]) == ([0.19, 0.182], "harmed")
    groups = {"treatment": "segment", "treated": "Womens E-Mail"}
    file = shared("data/campaigns/hillstrom.csv")
    found = churnsift.measure(file, target="visit", positive=0, **groups)
    assert (found["verdict"], round(found["effect"], 3)) == ("worked", 0.045)
