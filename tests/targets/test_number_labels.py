"""A label that is a number: asking for it, reading it, and its leaks."""

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift import InputError
from spending import SPEND, spenders
from support import shared

RNG = np.random.default_rng(1)
FRAME = spenders().drop(columns="left")
AMOUNT = FRAME["spend"]
SHARE = RNG.uniform(0.1, 0.9, len(FRAME))


def roles(frame, **options):
    table = churnsift.read_table(frame, **SPEND, **options)
    return {c.name: "suspect" if c.suspect else c.role for c in table.columns}


def leaks(frame, **options):
    return {name for name, role in roles(frame, **options).items() if role == "leak"}


@pytest.mark.parametrize("options", [{}, {"target": "spend"}, {"target": "calls"}])
def test_a_number_is_refused_as_churn_with_the_remedy(options):
    with pytest.raises(InputError, match="task='regression'"):
        churnsift.read_table(FRAME, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"task": "regression"}, "Which number.*'spend'"),
        ({**SPEND, "target": "plan"}, "no number to predict"),
        ({**SPEND, "positive": "1"}, "no value that means churned"),
        ({**SPEND, "metric": "auc"}, "is for churn"),
        ({**SPEND, "class_weight": "balanced"}, "is for churn"),
        ({**SPEND, "method": "bilevel-kkt"}, "predicts no number"),
        ({**SPEND, "epsilon": -1}, "Epsilon cannot be -1"),
        ({"target": "left", "epsilon": 0.5}, "for predicting a number"),
        ({"target": "left", "metric": "r2"}, "for predicting a number"),
    ],
)
def test_what_does_not_suit_the_task_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        churnsift.fit(spenders(), **options)


def test_money_as_people_type_it_is_the_same_label():
    typed = FRAME.assign(spend=[f"${value:,.2f}" for value in AMOUNT])
    typed.loc[3, "spend"] = ""
    table = churnsift.read_table(typed.to_csv(index=False).encode(), **SPEND)
    assert table.amounts == pytest.approx(AMOUNT.drop(3).to_numpy())
    assert "Set aside 1 row with no value in 'spend'." in table.notices


def test_a_code_in_the_label_is_named_and_not_repaired():
    coded = FRAME.assign(spend=AMOUNT.mask(FRAME.index % 20 == 0, -9999))
    table = churnsift.read_table(coded, **SPEND)
    assert table.amounts.min() == -9999
    assert any("-9999" in text and "missing=" in text for text in table.notices)
    assert churnsift.read_table(coded, **SPEND, missing="-9999").amounts.min() > 0


@pytest.mark.parametrize(
    "disguise",
    [
        AMOUNT,
        AMOUNT * -0.92,
        np.log(AMOUNT),
        AMOUNT.round(-2),
        AMOUNT.rank(pct=True),
        AMOUNT * RNG.normal(1, 0.01, len(FRAME)),
        AMOUNT.mask(SHARE > 0.6),
        pd.qcut(AMOUNT, 4, labels=["tin", "bronze", "silver", "gold"]).astype(str),
        np.where(AMOUNT > 700, "big", "small"),
        np.where(AMOUNT > 700, SHARE, np.nan),
    ],
)
def test_the_label_in_disguise_is_left_out(disguise):
    assert leaks(FRAME.assign(other=disguise)) == {"other"}


@pytest.mark.parametrize(
    "parts",
    [
        {"web": (AMOUNT * SHARE).round(2), "shop": (AMOUNT * (1 - SHARE)).round(2)},
        {"gross": AMOUNT + 900 * SHARE, "refunds": 900 * SHARE},
        {"price": AMOUNT / np.ceil(9 * SHARE), "items": np.ceil(9 * SHARE)},
        {"web": (AMOUNT * SHARE).where(SHARE > 0.4), "shop": AMOUNT * (1 - SHARE * (SHARE > 0.4))},
        {"web": AMOUNT * SHARE + 300 * (FRAME.index % 50 == 0), "shop": AMOUNT * (1 - SHARE)},
        {"web": AMOUNT * SHARE * (1 + 99 * (FRAME.index % 80 == 0)), "shop": AMOUNT * (1 - SHARE)},
        {"price": (AMOUNT / SHARE).mask(FRAME.index % 40 == 0), "part": 100 * SHARE},
        {"may": 2 * AMOUNT * SHARE, "june": 2 * AMOUNT * (1 - SHARE)},
        {f"m{k}": AMOUNT * own for k, own in enumerate(RNG.dirichlet([2] * 12, len(FRAME)).T)},
    ],
)
def test_columns_that_make_up_the_label_are_left_out(parts):
    frame, first = FRAME.assign(**parts), next(iter(parts))
    assert leaks(frame) == set(parts)
    assert roles(frame, keep=first)[first] == "suspect"
    assert leaks(frame, drop=first) == set(parts) - {first}


def test_a_sum_is_found_through_rounding_and_slips_in_the_label():
    parts = FRAME.assign(web=AMOUNT * SHARE / 30, shop=AMOUNT * (1 - SHARE) / 30)
    label = (AMOUNT / 30).round().mask(FRAME.index % 100 == 7, 99_999)
    assert leaks(parts.assign(spend=label)) == {"web", "shop"}


def test_a_copy_of_a_label_with_few_values_is_left_out():
    assert leaks(FRAME.assign(spend=FRAME["calls"] * 10)) == {"calls"}


def test_honest_drivers_stay():
    last_year = AMOUNT * RNG.gamma(30, 1 / 30, len(FRAME))
    assert set(roles(FRAME.assign(last_year=last_year)).values()) == {
        "attribute",
        "identifier",
        "target",
    }
    priced = FRAME["plan"].map({"Basic": 10, "Plus": 30, "Max": 90}) + SHARE
    assert not leaks(FRAME.assign(spend=priced))
    assert not leaks(FRAME.assign(spend=FRAME["plan"].map({"Basic": 10, "Plus": 11, "Max": 99})))
    huge = 1e7 * (FRAME.index % 100 == 0)  # in which alone the label is their sum
    assert not leaks(FRAME.assign(spend=AMOUNT + 2 * huge, a=SHARE + huge, b=last_year + huge))


@pytest.mark.parametrize(
    ("label", "remedy"),
    [
        (AMOUNT.mask(FRAME.index % 70 == 0, 1e6), {"epsilon": 0}),
        (AMOUNT * (SHARE + FRAME["months"] / 300 > 0.85), {"loss": "squared", "epsilon": 0}),
    ],
)
def test_a_label_that_defeats_the_papers_model_gets_the_remedy_that_helps(label, remedy):
    frame, words = FRAME.assign(spend=label), ", ".join(f"{k}={v!r}" for k, v in remedy.items())
    before = churnsift.fit(frame, **SPEND, shape="linear", max_attributes=2).summary(path=False)
    assert any(words in text for text in before["notices"])
    after = churnsift.fit(frame, **SPEND, max_attributes=2, **remedy).summary(path=False)
    assert "months" in after["attributes"]
    assert not any(words in text for text in after["notices"])
    assert not any(
        words in text for text in churnsift.fit(frame, **SPEND).summary(False)["notices"]
    )


def test_a_signal_that_a_few_large_customers_carry_is_one():
    frame = spenders(3000).assign(vip=np.arange(3000) % 50 == 0)
    frame["spend"] = RNG.normal(size=3000) + 500 * frame["vip"]
    found = churnsift.fit(frame, **SPEND, loss="squared", c1=1, max_attributes=3, keep="vip")
    assert "No signal" not in repr(found)


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("bike_hour", "cnt", {"casual", "registered"}),
        ("bike_hour", "registered", {"casual", "cnt"}),
        ("insurance_charges", "charges", set()),
        ("auto_clv", "Customer_Lifetime_Value", set()),
    ],
)
def test_public_tables(name, target, expected):
    table = churnsift.read_table(
        shared(f"data/regression/{name}.csv"), target=target, task="regression"
    )
    assert {c.name for c in table.columns if c.role == "leak" or c.suspect} == expected


def test_pairs_see_a_peak_at_one_value_of_a_count():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"policies": rng.integers(1, 16, 3000), "fee": rng.uniform(1, 9, 3000)})
    frame["spend"] = frame["fee"] * np.where(frame["policies"] == 2, 9, 2) + rng.normal(size=3000)
    options = {"shape": "pairs", "loss": "squared", "c1": 1, "max_attributes": 2}
    assert churnsift.fit(frame, **SPEND, **options).summary(path=False)["test"]["r2"] > 0.98
