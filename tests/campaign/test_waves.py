"""Pooling campaigns that held back different shares fakes no effect."""

import numpy as np
import pandas as pd
import pytest

import churnsift
from trials import trial


def wave(number, held, churn, effect=0.0, rows=3000, seed=0):
    frame = trial(rows, 10 * seed + number, held=held)
    left = np.random.default_rng([seed, number]).random(rows) < churn - effect * (
        frame["call"] == "yes"
    )
    return frame.assign(customer_id=f"W{number}-" + frame["customer_id"], churn=1 * left)


def measured(waves, split=lambda frame: [frame]):
    later = pd.concat(waves)[["customer_id", "churn"]]
    return churnsift.measure(
        later, [part for w in waves for part in split(w.drop(columns="churn"))]
    )


def by_group(frame):
    return [part for _, part in frame.groupby("call")]


UNEVEN = [wave(1, 0.4, 0.4), wave(2, 0.1, 0.1)]


def test_the_effect_is_the_mean_of_the_waves_own():
    rates = [w.groupby("call")["churn"].mean() for w in UNEVEN]
    called = [(w["call"] == "yes").sum() for w in UNEVEN]
    found = measured(UNEVEN)
    own = [rate["control"] - rate["yes"] for rate in rates]
    assert found["effect"] == pytest.approx(np.average(own, weights=called))
    assert found["verdict"] in ("no effect", "too small")


def test_the_interval_of_pooled_waves_holds_the_truth():
    def holds(seed):
        waves = [wave(k, *w, 0.05, 600, seed) for k, w in enumerate([(0.4, 0.4), (0.15, 0.1)])]
        low, high = measured(waves)["interval"] or (1, 1)
        return low < 0.05 < high

    assert sum(map(holds, range(40))) >= 36


def test_lists_apart_from_their_control_groups_are_pooled_only_at_one_share():
    with pytest.raises(churnsift.InputError, match="in one file"):
        measured(UNEVEN, by_group)
    marks = np.where(np.arange(3000) % 5, "yes", "control")
    even = [UNEVEN[0].assign(call=marks), UNEVEN[1].assign(call=marks)[:1500]]
    assert measured(even, by_group)["effect"] == churnsift.measure(pd.concat(even))["effect"]


def test_a_wave_without_a_control_group_is_refused():
    with pytest.raises(churnsift.InputError, match="leave out a campaign that had none"):
        measured([UNEVEN[0], UNEVEN[1].assign(call="yes")])


@pytest.mark.parametrize("name", ["campaign_date", "contact_date", "post_date"])
def test_a_waves_date_is_no_record_of_the_offer(name):
    dated = [w.assign(**{name: f"2025-0{k}-01"}) for k, w in enumerate(UNEVEN, 1)]
    assert churnsift.measure(pd.concat(dated))["unbalanced"] == [name]


def test_ranks_that_repeat_give_away_several_waves():
    ranked = [w.assign(rank=w.index + 1, probability=0.3) for w in UNEVEN]
    later, lists = (
        pd.concat(ranked)[["customer_id", "churn"]],
        [w.drop(columns="churn") for w in ranked],
    )
    assert churnsift.measure(later, lists)["effect"] == measured(UNEVEN)["effect"]
    controls, calls = zip(*map(by_group, lists), strict=True)
    for given in ([pd.concat(lists)], [pd.concat(calls), *controls]):
        with pytest.raises(churnsift.InputError, match="The ranks repeat"):
            churnsift.measure(later, given)
