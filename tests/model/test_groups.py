"""Every sentence about a group is read back as a person would, and counted in the rows."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from churnsift.core.model.bins import make_bins
from churnsift.core.model.formula import Curve, Levels
from churnsift.core.report.text import effects
from churnsift.core.report.text.drivers import describe
from churnsift.core.schema.display import REAL
from churnsift.core.schema.notation import Notation
from later import month
from support import INPUTS, shared

COUNT = r"(.*): (\S+|under \S+) of customers, of whom (.*) left, against (\S+) overall"


def within(values, words):
    if words == "blank":
        return values.isna()
    if values.dtype.kind not in "fiM":
        return values.fillna("blank").isin(words.split(" or "))
    read = pd.Timestamp if values.dtype.kind == "M" else lambda text: float(text.replace(",", ""))
    match words.split():
        case ["not", "blank"]:
            return values.notna()
        case [high, "or", "less" | "earlier"]:
            return values <= read(high)
        case [low, "or", "more" | "later"]:
            return values >= read(low)
        case ["above", low]:
            return values > read(low)
        case ["under", high]:
            return values < read(high)
        case [low, "to", "under", high]:
            return (values >= read(low)) & (values < read(high))
        case [low, "to", high]:
            return values.between(read(low), read(high))
    return values == read(words)


def says(text, share):
    digits = len(text.partition(".")[2]) - 1 if "." in text else 0
    if text.startswith(("under", "over")):
        return 0 < share < 0.001 or 0.99 < share < 1
    return abs(float(text[:-1]) - 100 * share) <= 0.5001 * 10**-digits


def rows_of(frame, title):
    parts = (part.split(" is ", 1) for part in title.split(", and "))
    return np.logical_and.reduce([within(frame[name], words) for name, words in parts])


def recount(sentence, frame, left, weights=None):
    title, share, rate, overall = re.fullmatch(COUNT, sentence).groups()
    rows, w = rows_of(frame, title), np.ones(len(frame)) if weights is None else weights
    assert says(share, np.average(rows, weights=w)), sentence
    assert says(rate, np.average(left[rows], weights=w[rows])), sentence
    assert says(overall, np.average(left, weights=w)), sentence
    return rows


def check_model(model, frame, left, weights=None):
    drivers = describe(model.counts, REAL)
    assert any(driver.rate for driver in drivers)
    for driver in drivers:
        if driver.rate:
            recount(f"{driver.title}: {driver.count}{driver.against}", frame, left, weights)
            assert driver.rate > np.average(left, weights=weights)
        if driver.note and weights is None:
            words, rate = re.search("“(.*)” highest, \\w+ (.*) of those", driver.note).groups()
            assert says(rate, left[within(frame[driver.attribute], words)].mean())
    listing = model.score(frame)
    for k in (1, 2, 3):
        for sentence, rows in listing.groupby(f"group_{k}").groups.items():
            if "of whom" in sentence and "rarer" not in sentence:
                inside = recount(sentence, frame, left, weights)
                assert inside[rows].all()
                among = None if weights is None else weights[inside]
                assert np.average(left[inside], weights=among) > np.average(left, weights=weights)
    return {driver.attribute: driver for driver in reversed(drivers)}, listing


@pytest.mark.parametrize("shape", ["lines", "curves", "pairs"])
def test_sentences_are_true_of_every_kind_of_column(request, customers, shape):
    frame = customers(3000)[0]
    check_model(request.getfixturevalue(shape), frame, (frame["churn"] == "Yes").to_numpy())


def test_weights_are_counted(keep, customers):
    frame = customers(1500)[0].assign(stands_for=np.resize([1.0, 4.0, 9.0], 1500))
    model = keep(frame, {"weight": "stands_for", "calendar": ("renewal",)})
    check_model(model, frame, (frame["churn"] == "Yes").to_numpy(), frame["stands_for"].to_numpy())


@pytest.mark.parametrize("shape", ["linear", "curves"])
def test_an_effect_that_the_counts_do_not_bear_out_is_said_to_be_so(keep, shape):
    frame = pd.read_csv(path := shared("data/churn/card_churn.csv"))
    model = keep(path, max_attributes=3, require=("Total_Trans_Amt", "Total_Trans_Ct"), shape=shape)
    drivers, listing = check_model(
        model, frame, frame["Attrition_Flag"].str.startswith("Att").to_numpy()
    )
    amount = drivers["Total_Trans_Amt"]
    assert (
        "held fixed" in amount.note
        and not rows_of(frame, amount.title)[frame["Total_Trans_Amt"] > 11_000].any()
    )
    assert amount.note.endswith("though 0% of those left.")
    reasons = listing.filter(like="reason_")[frame["Total_Trans_Amt"] > 11_000].stack()
    assert len(reasons) and not reasons.str.startswith("Total_Trans_Amt").any()


def titles(keep, risk, **settings):
    """The groups' titles, for 8,000 customers whose chance of leaving is `risk`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"months": rng.integers(0, 80, 8000), "calls": rng.integers(0, 10, 8000)})
    frame["plan"] = rng.choice(["Home", "Abroad"], len(frame), p=[0.85, 0.15])
    frame["churn"] = np.where(rng.random(len(frame)) < risk(frame), "Yes", "No")
    asked = {"require": ("months", "calls", "plan"), "loss": "squared", "shape": "pairs"}
    check_model(
        model := keep(frame, **asked | settings), frame, (frame["churn"] == "Yes").to_numpy()
    )
    return [driver.title for driver in describe(model.counts, REAL) if driver.rate]


def test_a_group_ends_where_churn_falls_off_a_cliff(keep):
    found = titles(keep, lambda f: np.where(f["months"] <= 3, 0.6, 0.08))
    assert found == ["months is 3 or less"]


def test_a_group_does_not_span_safe_customers(keep):
    found = titles(keep, lambda f: f["calls"].map({0: 0.7, 2: 0.8, 3: 0.8}).fillna(0.05))
    assert found == ["calls is 2 to 3"]

    def risk(f):
        return np.where(f["calls"].isin([0, 2, 3]) & (f["months"] < 40), 0.9, 0.03)

    (pair,) = (title for title in titles(keep, risk) if ", and " in title)
    assert "calls is 2 to 3" in pair


def test_a_second_range_with_even_more_churn_is_named_too(keep):
    found = titles(keep, lambda f: f["calls"].map({0: 0.88, 3: 0.7, 4: 0.7, 5: 0.7}).fillna(0.05))
    assert sorted(found) == ["calls is 0", "calls is 3 to 5"]


def test_a_pair_gets_a_group_only_if_both_of_its_clauses_matter(keep):
    def risk(f):
        return np.where(f["calls"] < 3, np.where(f["plan"] == "Abroad", 0.95, 0.5), 0.05)

    pairs = [sorted(title.split(", and ")) for title in titles(keep, risk) if ", and " in title]
    assert pairs == [["calls is 2 or less", "plan is Abroad"]]


def test_nearly_everybody_is_no_group(keep):
    found = titles(
        keep, lambda f: 0.1 * (f["calls"] > 0) + 0.3 * (f["plan"] == "Abroad"), shape="curves"
    )
    assert found == ["plan is Abroad"]


def test_noise_has_no_group(keep):
    drivers = describe(keep(INPUTS / "pure_noise.csv").counts, REAL)
    assert drivers and not any(driver.rate for driver in drivers)


@given(st.integers(0, 2**32), st.sampled_from([0, 1, 3]), st.sampled_from([1, 1e-4, 1e7]))
def test_a_bins_words_name_exactly_its_rows(seed, digits, unit):
    rng = np.random.default_rng(seed)
    numbers = rng.lognormal(rng.uniform(-1, 5), rng.uniform(0.1, 2), 300).round(digits)
    numbers[rng.random(300) < rng.choice([0, 0.3, 0.97])] = 0
    values = pd.Series([float(f"{v * unit:.8g}") for v in numbers], name="x")
    bins = make_bins(values, Notation(), np.arange(200))
    codes = bins.codes(values)
    first, last = sorted(rng.choice(codes, 2))
    found = within(values, bins.label(range(first, last + 1)))
    assert (found == ((first <= codes) & (codes <= last))).all()


def test_a_flat_stretch_or_a_tie_is_no_peak():
    heights = (-0.5, 0.4, 0.4 + 5e-11, 0.4)
    curve = Curve(name="age", kind="number", knots=(20, 45, 58, 70), heights=heights, blank=0)
    said = effects.describe(curve, pd.Series([20.0, 70.0]))
    assert said == "Highest from 45 to 70 (+0.40), lowest at 20 (-0.50)."
    levels = Levels(name="plan", levels={"A": 0.3, "B": 0.3 + 1e-12, "C": -1}, blank=None)
    assert effects.describe(levels, pd.Series(["A"])).startswith("Highest for 'B' and 'A' (+0.30)")


def test_no_customer_is_put_in_a_group_that_they_are_not_in(keep):
    frame = month(2000, 0, everyone=1.5)
    model = keep(
        frame.assign(calls=frame["calls"].clip(0, 4)), require=("calls",), max_attributes=1
    )
    groups = model.score(pd.DataFrame({"calls": [4, 12, 2.5]}))["group_1"]
    assert [group.split()[0] for group in groups] == ["calls", "No", "No"]
