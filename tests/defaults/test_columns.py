"""With no option, leaks are left out, labels are sure, and real values and weights count."""

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.base.errors import Question
from exports import fitted, listed, members, refusal, roles, saved
from pagetest import Pages

FRAME = members(3000, 1)
LEFT, RNG = FRAME["attrition"] == 1, np.random.default_rng(5)
DRAW, NOISE = RNG.random(3000), RNG.normal(size=3000)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("box_returned", (LEFT & (DRAW < 0.6)).astype(int)),
        ("box_returned", (LEFT & (DRAW < 0.15)) | (DRAW > 0.9995)),
        ("stage", np.where(LEFT & (DRAW < 0.2), "wound up", np.where(NOISE > 0, "new", "old"))),
        ("stage", np.where(LEFT & (DRAW < 0.4), 9, 1 + (NOISE > 0))),
        ("refund", np.where(LEFT & (DRAW < 0.4), (50 + 9 * NOISE).round(2), 0)),
        ("survey", np.where(LEFT & (DRAW < 0.2), NOISE, np.nan)),
        ("Attrition propensity", NOISE + 0.7 * LEFT),
        ("cancellation_index", NOISE + 1.5 * LEFT),
    ],
)
def test_a_leak_is_left_out_and_can_be_put_back(name, values):
    frame = FRAME.assign(**{name: values})
    assert roles(churnsift.read_table(frame))[name] == "leak"
    assert roles(churnsift.read_table(frame, keep=name))[name] == "attribute"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("engagement", NOISE - 2.2 * LEFT),
        ("complained", np.where(LEFT, DRAW < 0.6, DRAW < 0.04)),
        ("monthly_contract", LEFT | (DRAW < 0.4)),  # only they can leave
        ("mood", np.where(LEFT & (DRAW < 0.25), DRAW, 1 + np.abs(NOISE))),  # all left below 1
        ("previous_cancellations", (NOISE + 1.5 * LEFT).round().clip(0)),
        ("churn_score", NOISE),
    ],
)
def test_a_column_that_is_merely_strong_or_merely_named_stays(name, values):
    assert roles(churnsift.read_table(FRAME.assign(**{name: values})))[name] == "attribute"


@pytest.mark.parametrize("unit", [1, 7, 30.44, 91.31, 365.25])
@pytest.mark.parametrize("is_censored", [True, False])
def test_a_start_and_a_duration_leak_only_if_it_stops_on_leaving(unit, is_censored):
    days = np.random.default_rng(0).integers(30, 4000, 3000)
    has_ended = (LEFT | (DRAW < 0.2)) & is_censored  # some ended for another reason
    frame = FRAME.assign(
        opened=pd.Timestamp("2025-03-01") - pd.to_timedelta(days, "D"),
        length=np.floor(days * np.where(has_ended, DRAW[::-1], 1) / unit),
    )
    found = roles(churnsift.read_table(frame))
    assert {found["opened"], found["length"]} == {"leak" if is_censored else "attribute"}


@pytest.mark.parametrize("name", ["target", "Class", "y", "outcome"])
def test_a_label_with_a_meaningless_name_is_asked_about(name, tmp_path):
    frame = FRAME.drop(columns="attrition").assign(**{name: 1 - LEFT})
    assert f"Which value of '{name}' means churned?" in refusal("fit", saved(frame, tmp_path))
    assert churnsift.read_table(frame, positive=0).churned.sum() == LEFT.sum()
    with pytest.raises(Question, match="Which column") as asked:
        churnsift.read_table(frame.assign(retained=DRAW < 0.8), positive=1)
    assert {name, "retained"} <= {*asked.value.choices}


def test_a_cancelled_order_is_not_taken_for_a_cancelled_customer():
    with pytest.raises(Question, match="Which column"):
        churnsift.read_table(FRAME.drop(columns="attrition").assign(cancelled_order=DRAW < 0.1))


def test_like_takes_no_other_label(tmp_path):
    model = fitted(FRAME, tmp_path)[1]
    other = saved(FRAME.drop(columns="attrition").assign(churn=DRAW < 0.3), tmp_path, "b.csv")
    assert "'attrition', which this file lacks" in refusal("fit", other, "--like", model)
    assert (
        churnsift.fit(FRAME.assign(churn=DRAW < 0.3), like=model).summary()["target"] == "attrition"
    )


def sample(name):
    everyone = members(20_000, 2)
    kept = everyone[(everyone["attrition"] == 1) | (everyone.index % 8 == 0)]
    return everyone, kept.assign(**{name: np.where(kept["attrition"] == 1, 1, 8)})


@pytest.mark.parametrize("name", ["SurveyWeight", "wgt"])
def test_recognised_weights_give_the_risks_of_all_customers(name, tmp_path):
    everyone, frame = sample(name)
    risks = listed(fitted(frame, tmp_path)[1], everyone, "--keep-order")["probability"]
    assert risks.mean() == pytest.approx(everyone["attrition"].mean(), abs=0.015)


def test_weights_under_another_name_are_asked_about():
    pages = Pages("data")
    text = pages.give("upload", "s.csv", sample("factor")[1].to_csv(index=False).encode())
    assert "how many customers each row stands for" in text
    assert "rows for" in pages.press("reply0_0")


@pytest.mark.parametrize(
    ("name", "is_a_price"), [("plan_price", True), ("MRR", True), ("v7", False)]
)
def test_the_dearest_customers_lead_a_list_by_value(name, is_a_price, tmp_path):
    frame = FRAME.assign(**{name: np.where(DRAW < 0.06, 999, (60 + 15 * NOISE).round(2))})
    assert churnsift.read_table(frame).frame[name].notna().all() == is_a_price
    model = fitted(frame, tmp_path, "--require", name, "--max-attributes", 3)[1]
    calls = listed(model, frame, "--value-column", name, "--carry", name)
    assert (calls[name][:50] == 999).all()


def test_large_accounts_are_real_where_the_label_follows_them():
    size = np.where(DRAW < 0.03, 20_000 * (0.4 + DRAW[::-1]), 30 + 150 * DRAW[::-1]).round(2)
    frame = FRAME.assign(volume=size, next_volume=size * (1 + 0.2 * NOISE))
    found = churnsift.fit(frame, target="next_volume", task="regression").summary(path=False)
    assert found["attributes"] == ["volume"] and found["test"]["r2"] > 0.85


def test_amounts_in_several_currencies_are_no_attribute():
    paid = [f"{'$€'[k % 2]}{value:.2f}" for k, value in enumerate(50 + NOISE)]
    assert roles(churnsift.read_table(FRAME.assign(paid=paid)))["paid"] == "ignored"


@pytest.mark.parametrize("factor", [52, -1])
def test_a_rule_on_a_number_binds_its_twin(factor):
    frame = members(2000, 3, rate=-NOISE[:2000] * 1.5)
    frame = frame.assign(
        rate=20 + NOISE[:2000], twin=factor * (20 + NOISE[:2000] + DRAW[:2000] / 9)
    )
    analysis = churnsift.fit(frame, monotone={"rate": "up"}, max_attributes=4)
    higher = frame.assign(rate=frame["rate"] + 1, twin=frame["twin"] + factor)
    model = analysis.keep()
    assert (model.score(higher)["score"] >= model.score(frame)["score"] - 1e-9).all()
    assert any("near copy 'twin'" in notice for notice in analysis.summary(False)["notices"])


def test_a_value_that_stands_out_among_churners_is_a_leak():
    balance = np.where(LEFT & (DRAW < 0.4), 0, (400 + 80 * NOISE).round(2))
    assert roles(churnsift.read_table(FRAME.assign(balance=balance)))["balance"] == "leak"


def test_a_date_of_joining_stays_though_all_who_joined_lately_left():
    days = np.where(
        LEFT & (DRAW < 0.5), 400 * DRAW, 200 + 900 * np.random.default_rng(0).random(3000)
    ).round()
    frame = FRAME.assign(joined=pd.Timestamp("2025-06-30") - pd.to_timedelta(days, "D"))
    assert roles(churnsift.read_table(frame))["joined"] == "attribute"


def test_a_date_that_stops_on_leaving_is_a_leak():
    days = np.where(LEFT & (DRAW < 0.5), -600 * DRAW - 5, 30 * DRAW).round()
    frame = FRAME.assign(next_bill=pd.Timestamp("2025-06-30") + pd.to_timedelta(days, "D"))
    assert roles(churnsift.read_table(frame))["next_bill"] == "leak"


@pytest.mark.parametrize("name", ["cancelled_orders", "cancelled_deliveries", "FlightsCanceled"])
def test_other_things_that_were_cancelled_are_no_sign_of_having_left(name):
    frame = FRAME.assign(**{name: np.random.default_rng(0).poisson(np.where(LEFT, 3, 1))})
    assert roles(churnsift.read_table(frame))[name] == "attribute"


@pytest.mark.parametrize("name", ["sampling_prob", "incl_prob", "p_sampled"])
def test_a_row_stands_for_the_reciprocal_of_its_chance_of_being_sampled(name):
    table = churnsift.read_table(FRAME.assign(**{name: np.where(LEFT, 1, 0.125)}))
    np.testing.assert_allclose(table.weights, np.where(LEFT, 1, 8))


def test_one_number_for_each_class_is_asked_about():
    with pytest.raises(Question, match="Does 'factor' say how many customers"):
        churnsift.read_table(FRAME.assign(factor=np.where(LEFT, 0.5, 6.5)))
