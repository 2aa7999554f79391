from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import churnsift
from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.report.text import campaign
from churnsift.core.report.text.losses import Losses
from churnsift.core.schema.display import REAL
from churnsift.core.session.project.content import EXAMPLE
from churnsift.core.study.model_table import recognise_model_table, score_model_table
from support import shared


@pytest.fixture(scope="module")
def few(lines, customers):
    return score_file(lines, customers(7, seed=5)[0].drop(columns="churn"))


@given(
    st.builds(
        Economics,
        value=st.integers(0, 60),
        contact_cost=st.integers(0, 5),
        offer_cost=st.integers(0, 20),
        save_rate=st.floats(0, 1),
        capacity=st.none() | st.integers(0, 9),
        value_column=st.sampled_from([None, "months"]),
    )
)
def test_no_set_of_customers_earns_more_than_the_best_plan(few, e):
    def earns(row):
        value = e.value * (few.frame["months"][row] if e.value_column else 1)
        risk = few.probabilities[row]
        takes_offer = risk * e.save_rate + (1 - risk)
        return risk * e.save_rate * value - takes_offer * e.offer_cost - e.contact_cost

    gains, plan = list(map(earns, range(7))), CampaignPlan.of(few, e)
    sizes = range((7 if e.capacity is None else e.capacity) + 1)
    best = max(sum(chosen) for size in sizes for chosen in combinations(gains, size))
    assert plan.best in sizes
    assert plan.totals[plan.best] == pytest.approx(best, abs=1e-9)
    assert plan.listing(plan.order[: plan.best])["expected_profit"].sum() == pytest.approx(best)


def test_contact_nobody_is_an_answer(few):
    plan = CampaignPlan.of(few, Economics(value=10, contact_cost=20))
    assert campaign.headline(plan, plan.best) == "Contact nobody: no contact is expected to pay."
    assert "expected loss" in campaign.headline(plan, 3)
    assert plan.listing(plan.order[:0]).empty


@pytest.mark.parametrize("capacity", [None, 150])
def test_a_later_files_outcomes_price_the_plan_and_do_not_choose_it(lines, customers, capacity):
    new, prices = customers(3000, seed=2)[0], Economics(9, 5, 50, 0.3, capacity, "months")
    for frame in (new, new.assign(churn=new["churn"].to_numpy()[::-1])):
        plan = CampaignPlan.of(score_file(lines, frame), prices)
        risks, value = lines.score(frame)["probability"], 9 * frame["months"]
        expected = risks * 0.3 * (value - 50) - (1 - risks) * 50 - 5
        called = expected[expected > 0].nlargest(capacity or len(frame)).index
        earned = np.where(frame["churn"] == "Yes", 0.3 * (value - 50), -50) - 5
        tested = plan.tested(plan.best)
        assert tested.contacts == len(called)
        assert tested.profit.value == pytest.approx(earned[called].sum())
        assert tested.at_random == pytest.approx(earned.mean() * len(called))


@pytest.mark.parametrize("capacity", [None, 40])
def test_the_profits_interval_holds_the_truth(lines, customers, capacity):
    prices, hits = Economics(500, 5, 50, 0.3, capacity), 0
    frame, risks = customers(30_000, seed=3)
    everyone = score_file(lines, frame)
    ranked = prices.profits(risks[everyone.order], 500)
    for seed in range(200):
        drawn = np.random.default_rng(seed).permutation(len(frame)) < 600
        plan = CampaignPlan.of(everyone.rows(drawn), prices)
        tested = plan.tested(plan.best)
        hits += tested.profit.low < ranked[: tested.contacts * 50].sum() / 50 < tested.profit.high
    assert 180 <= hits <= 199


def test_an_oversampled_table_earns_what_its_customer_base_would(customers):
    base = customers(40_000, seed=4, offset=-3.0)[0].drop(columns="renewal")
    left, prices = base["churn"] == "Yes", Economics(500, 5, 20)
    sample = base.groupby("churn").sample(1500, random_state=0)
    weighted = sample.assign(w=np.where(sample["churn"] == "Yes", left.sum(), (~left).sum()) / 1500)
    for frame, weight, rate in ((sample, None, left.mean()), (weighted, "w", None)):
        analysis = churnsift.fit(frame, shape="linear", max_attributes=3, weight=weight)
        model = analysis.keep(base_rate=rate)
        sampled, real = (
            CampaignPlan.of(scored, prices)
            for scored in (
                score_model_table(model, analysis._result, frame),
                score_file(model, base),
            )
        )
        assert ("% leave, would" in campaign.headline(sampled, sampled.best)) == bool(rate)
        profit, scale = sampled.tested(sampled.best).profit, sampled.customers / len(base)
        assert profit.low < real.tested(real.best).profit.value * scale < profit.high


def test_attributes_chosen_from_noise_promise_no_profit():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 150))).add_prefix("x")
    frame["churn"] = rng.random(400) < 0.2
    analysis = churnsift.fit(frame, method="lp-svm-concave", max_attributes=15)
    model, prices = analysis.keep(), Economics(500, 5, 50)
    plan = CampaignPlan.of(score_model_table(model, analysis._result, frame), prices)
    assert model.out_of_fold.auc.low > 0.55  # which is all luck
    assert plan.back_test.source == "test" and plan.tested(plan.best).profit.low < 0
    plan = CampaignPlan.of(score_file(model, frame.drop(columns="churn")), prices)
    assert "profit" not in campaign.headline(plan, plan.best)


def test_every_model_of_a_table_is_measured_on_the_same_rows():
    path, profits = shared("data/churn/iranian.csv"), []
    for count, shape in ((1, "linear"), (4, "curves"), (8, "curves")):
        analysis = churnsift.fit(path, loss="squared", shape=shape, max_attributes=count)
        plan = CampaignPlan.of(score_model_table(analysis.keep(), analysis._result, path), EXAMPLE)
        assert plan.back_test.source == "folds"
        profits.append(plan.tested(plan.best).profit.value)
    assert profits == sorted(profits)


def test_a_saved_model_gives_its_own_tables_profit_or_none(customers):
    frame = customers(1200)[0].drop(columns=["renewal", "customer_id"])
    frame = pd.concat([frame, frame[:300]], ignore_index=True)  # copies share a part of the split
    analysis = churnsift.fit(frame, shape="linear", max_attributes=2)
    for model in (analysis.keep(), analysis.keep(refit_all=True)):
        plans = [CampaignPlan.of(score_model_table(model, analysis._result, frame), EXAMPLE)]
        for rows in (frame.assign(note=frame.index % 7), frame[::-1], frame[1:]):
            plans.append(
                CampaignPlan.of(recognise_model_table(score_file(model, rows), Control()), EXAMPLE)
            )
        first, wider, *others = (campaign.headline(plan, plan.best) for plan in plans)
        assert "would have earned" in first and wider == first
        assert not any("earned" in text or "profit" in text for text in others)


def test_outcomes_that_cannot_price_the_plan_do_not(lines, customers):
    new = customers(2000, seed=6)[0]
    left = new["churn"] == "Yes"
    for gone in (0.0, np.nan):
        scored = score_file(lines, new.assign(mrr=np.where(left, gone, 30.0)), "mrr")
        plan = CampaignPlan.of(scored, Economics(12, value_column="mrr"))
        assert plan.basis is None and "value column" in campaign.evidence(plan, plan.best)
        assert "revenue" not in Losses(scored, plan.economics, REAL).sentence
    early = new[~left | (left.cumsum() <= 3)]
    assert CampaignPlan.of(score_file(lines, early), EXAMPLE).basis == "forecast"


def test_a_table_of_contracts_is_back_tested_on_its_customers(customers):
    frame = customers(1800, seed=7)[0].drop(columns="renewal")
    frame["customer_id"] = frame["customer_id"].to_numpy()[frame.index % 600]
    days = np.random.default_rng(0).integers(30, 500, (3, 600)).cumsum(axis=0).ravel()
    frame["start_date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    frame.loc[:1199, "churn"] = "Yes"
    analysis = churnsift.fit(frame, shape="linear", require=["months"], max_attributes=1)
    plan = CampaignPlan.of(score_model_table(analysis.keep(), analysis._result, frame), EXAMPLE)
    counts = plan.scored.model.counts
    assert "of rows" in counts.count(counts.everyone)
    assert plan.customers == 600 and plan.back_test.rows.frame.index.min() >= 1200
    assert plan.back_test.leavers == pytest.approx((frame["churn"][1200:] == "Yes").sum(), rel=0.25)


def test_under_a_capacity_the_profit_follows_the_list(lines, customers):
    plan = CampaignPlan.of(
        score_file(lines, customers(3000, seed=2)[0]), replace(EXAMPLE, capacity=100)
    )
    assert [plan.contacts(count) for count in (0, 30, 99, 100)] == [0, 30, 99, 100]


def test_each_example_price_is_called_so_until_it_is_given():
    prices = EXAMPLE.with_price("value", 900).with_price("offer_cost", 50)
    said = campaign.assumptions(prices, REAL)
    assert said.count("(an example)") == 2 and "costs 5 (an example)" in said
    assert campaign.at_examples(prices) == "at an example contact cost and save rate"
    assert Economics.given(value=1, contact_cost=2, offer_cost=0).example_prices == ["save_rate"]
    by_column = replace(EXAMPLE, value_column="fee").with_price("value", 12)
    assert "value" not in by_column.example_prices
    assert "value" in replace(by_column, value_column=None).example_prices


def test_the_value_column_may_be_any_column_of_numbers(lines, customers):
    new = customers(3)[0].assign(Margin=[10, None, 30], churn="No")
    plan = CampaignPlan.of(score_file(lines, new, "margin"), Economics(12, value_column="margin"))
    assert plan.values.tolist() == [120, 240, 360] and "1 blank" in plan.notices[0].text
    with pytest.raises(InputError, match="no column 'worth'"):
        score_file(lines, new, "worth")
    with pytest.raises(InputError, match="'plan' holds no numbers"):
        CampaignPlan.of(score_file(lines, new, "plan"), Economics(1, value_column="plan")).curve()


@pytest.mark.parametrize("bad", [{"save_rate": 30}, {"capacity": -1}, {"offer_cost": float("nan")}])
def test_impossible_prices_are_explained(bad):
    with pytest.raises(InputError, match=f"{next(iter(bad)).replace('_', ' ')} cannot be"):
        Economics(100, **bad)
