"""A kept model of uplift: its groups, its call list, its file, its SQL and its reports."""

import io
import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from databases import Sqlite
from pptx import Presentation

import churnsift
from churnsift.core.model.sql.query import to_sql
from churnsift.core.saved_model import load
from support import churnsift as command
from trials import harmful, trial, uneven_trial

FRAME, _ = uneven_trial()
LATER, TRUTH = uneven_trial(5000, 1)
CURRENT = LATER.drop(columns=["call", "churn"])
CONDITIONS = {
    r"is (\S+) or more": r">= \1",
    r"is (\S+) or less": r"<= \1",
    "is under": "<",
    ",": "",
}


@cache
def kept(**options):
    return churnsift.fit(FRAME, treatment="call", **options).keep()


@cache
def same_for_all(**options):
    return churnsift.fit(uneven_trial(3000, varies=False)[0], treatment="call", **options).keep()


def scored(folder, frame, *options, model=None):
    (model or kept()).save(folder / "model.json")
    frame.to_csv(folder / "now.csv", index=False)
    status, out, err = command("score", folder / "model.json", folder / "now.csv", *options)
    assert status == 0, err
    return pd.read_csv(io.StringIO(out), dtype={"customer_id": str}), " ".join(err.split())


def test_the_uplift_is_near_the_truth_however_hard_the_fit_was_shrunk():
    for model in (kept(), kept(shape="curves", c1=2e-5, max_attributes=2)):
        uplifts = model.score(CURRENT)["uplift"]
        assert np.polyfit(uplifts, TRUTH, 1) == pytest.approx([1, 0], abs=0.2)
        assert TRUTH[np.argsort(-uplifts)[:1000]].mean() > 0.25


def test_each_group_can_be_counted():
    counts = (model := kept()).counts
    assert [list(group.bins) for group in counts.driven_away] == [["idle"]]
    assert ["fee"] in [list(group.bins) for group in counts.kept]
    for group in (*counts.kept, *counts.driven_away):
        query = counts.title(group, model.names).lower()
        for words, code in CONDITIONS.items():
            query = re.sub(words, code, query)
        rates = FRAME.query(query).groupby("call")["churn"].mean()
        assert re.findall(r"\d+%", group.count) == [f"{rates[k]:.0%}" for k in ("yes", "control")]


def test_the_list_goes_by_profit_keeps_a_control_group_and_spares_those_driven_away(tmp_path):
    prices = "--value-column", "fee", "--value", 4, "--contact-cost", 3, "--offer-cost", 10
    listing, said = scored(tmp_path, CURRENT, *prices)
    rows = listing.merge(CURRENT)
    stay = 1 - FRAME.loc[FRAME["call"] == "yes", "churn"].mean()
    profits = rows["uplift"] * 4 * rows["fee"] - 3 - 10 * stay
    assert rows["expected_profit"].to_numpy() == pytest.approx(profits, abs=0.2)
    listed = rows[rows["call"] != "no"]
    assert listed["rank"].tolist() == list(range(1, len(listed) + 1))
    assert listed["expected_profit"].is_monotonic_decreasing and listed["expected_profit"].min() > 0
    edge = int(re.search(r"Never listed: Idle is (\d+) or more", said)[1])
    assert listed["idle"].max() < edge and abs(edge - 80) <= 2
    assert (listed["call"] == "control").mean() == pytest.approx(0.1, abs=0.002)
    assert "control" not in scored(tmp_path, CURRENT, "--control", 0)[0]["call"].tolist()
    assert (scored(tmp_path, CURRENT, *prices, "--capacity", 70)[0]["call"] == "yes").sum() == 70
    assert {len(scored(tmp_path, CURRENT, "--top", top)[0]) - top for top in range(90, 101)} == {0}
    listing, said = scored(tmp_path, CURRENT, "--top", 4900)
    assert set(listing["call"]) == {"yes", "control"} and f"ends at {len(listing):,} rows" in said


def test_the_forecast_of_customers_kept_has_an_interval_that_holds_the_truth(tmp_path):
    for options in ((), ("--top", 500), ("--control", "20%")):
        listing, said = scored(tmp_path, CURRENT, *options)
        called = listing["customer_id"][listing["call"] == "yes"]
        truth = TRUTH[CURRENT["customer_id"].isin(called)].sum()
        low, high = map(int, re.search(r"95% confidence: (\d+) to (\d+)", said).groups())
        assert 0.4 * truth < low < truth < high < 1.6 * truth
    assert (listing["call"] == "control").sum() / len(called) == pytest.approx(0.25, abs=0.002)


def test_the_forecast_of_the_profit_has_an_interval_that_holds_the_truth(tmp_path):
    prices = "--value-column", "fee", "--value", 4, "--contact-cost", 3, "--offer-cost", 0
    listing, said = scored(tmp_path, CURRENT, *prices)
    is_called = CURRENT["customer_id"].isin(listing["customer_id"][listing["call"] == "yes"])
    truth = (TRUTH * 4 * CURRENT["fee"] - 3)[is_called].sum()
    low, high = map(int, re.search(r"a profit of (\d+) to (\d+)", said.replace(",", "")).groups())
    assert 0.4 * truth < low < truth < high < 1.6 * truth


def test_a_few_calls_may_keep_nobody(tmp_path):
    said = scored(tmp_path, CURRENT, "--top", 8)[1]
    assert int(re.search(r"95% confidence: (-?\d+) to", said)[1]) <= 0


def test_those_whom_the_offer_keeps_are_not_barred_with_others_like_them(tmp_path):
    frame, rng = trial(20_000, save_rate=0), np.random.default_rng(0)
    uplift = np.where(frame["plan"] == "Plus", 0.12, np.where(frame["months"] > 40, -0.25, 0))
    frame["churn"] = 1 * (rng.random(len(frame)) < 0.3 - uplift * (frame["call"] == "yes"))
    model = churnsift.fit(frame, treatment="call").keep()
    listing = scored(tmp_path, frame.drop(columns=["call", "churn"]), "--keep-order", model=model)[
        0
    ]
    assert set(listing["call"][(uplift > 0) & (listing["uplift"] > 0)]) == {"yes", "control"}
    assert listing["flags"][uplift > 0].isna().all()
    assert set(listing["call"][uplift < 0]) == {"no"}
    assert listing["flags"][uplift < 0].str.contains("drive away").mean() > 0.8


@pytest.mark.parametrize("frame", [trial(save_rate=0), harmful(True), harmful(False)])
def test_nobody_is_listed_for_an_offer_that_keeps_nobody(tmp_path, frame):
    model = churnsift.fit(frame, treatment="call").keep()
    listing, said = scored(tmp_path, CURRENT, "--value", 500, model=model)
    assert set(listing["call"]) == {"no"} and "Call nobody" in said
    (database := Sqlite()).store(CURRENT)
    assert set(database.query(to_sql(model))["may_call"]) == {0}


@pytest.mark.parametrize("sign", ["churn", "cancelled_on"])
def test_those_who_have_left_are_not_called(tmp_path, sign):
    left = LATER["churn"] == 1
    frame = CURRENT.assign(
        **{sign: LATER["churn"] if sign == "churn" else np.where(left, "2024-05-01", "")}
    )
    assert set(scored(tmp_path, frame)[0]["customer_id"]) == set(CURRENT["customer_id"][~left])
    every_row = scored(tmp_path, frame, "--keep-order")[0]
    assert every_row["customer_id"].equals(CURRENT["customer_id"])
    assert set(every_row["call"][left]) == {"no"}


def test_the_list_can_be_measured_afterwards_unless_customers_were_taken_off_it(tmp_path):
    listing = scored(tmp_path, CURRENT, "--value", 100, "--contact-cost", 2)[0]
    called = CURRENT["customer_id"].isin(listing["customer_id"][listing["call"] == "yes"])
    left = np.random.default_rng(0).random(len(CURRENT)) < 0.5 - TRUTH * called
    later = CURRENT.assign(fee=CURRENT["fee"] - 5 * called, churn=1 * left)
    assert churnsift.measure(later, [listing])["verdict"] == "worked"
    with pytest.raises(churnsift.InputError, match="lacks"):
        churnsift.measure(later, [listing[(listing["call"] != "yes") | (listing["rank"] % 9 > 0)]])


@pytest.mark.parametrize("options", [{}, {"shape": "curves", "max_attributes": 3}])
def test_without_a_difference_everybody_gets_the_same_uplift(tmp_path, options):
    model = same_for_all(**options)
    listing = scored(tmp_path, CURRENT, model=model)[0]
    assert len(listing) == len(CURRENT) and np.ptp(listing["uplift"]) == 0
    assert model.effect.low < listing["uplift"][0] < model.effect.high
    assert model.effect.low < 0.08 < model.effect.high
    assert not model.counts.kept and not model.counts.driven_away


@pytest.mark.parametrize(
    "make", [kept, same_for_all, lambda: kept(shape="pairs", max_attributes=3)]
)
def test_sql_gives_the_same_uplift(database, make):
    model = make()
    database.store(CURRENT[:300])
    found = database.query(to_sql(model, database.dialect))
    assert found["uplift"].astype(float).tolist() == pytest.approx(
        model.score(CURRENT[:300])["uplift"].tolist()
    )


@pytest.mark.parametrize(
    "barred",
    [
        {"fee": "top"},
        {"fee": "bottom"},
        {"fee": "middle", "plan": "bottom"},
        {"fee": "blank"},
        {"plan": "blank"},
        {"plan": "top", "idle": "bottom"},
    ],
)
def test_sql_bars_the_same_customers_as_the_list(database, tmp_path, barred):
    model = kept(shape="curves", require=("fee", "idle", "plan"), max_attributes=3)

    def run(name, part):
        blank = (bins := model.counts.bins[name]).blank
        top = tuple(range(blank // 2, blank - (bins.kind == "category")))
        return {"bottom": (0, 1), "middle": top[:2], "top": top, "blank": (blank,)}[part]

    group = model.counts.everyone.replace(bins={n: run(n, part) for n, part in barred.items()})
    groups = (*model.counts.driven_away, group)
    model = model.replace(counts=model.counts.replace(driven_away=groups))
    rows = CURRENT[:1500].assign(fee=CURRENT["fee"].round().mask(CURRENT.index % 11 == 0))
    rows["plan"] = rows["plan"].mask(rows.index % 7 == 0).replace("Top", " top")
    rows.loc[::13, "plan"] = "Unseen"
    listing = scored(tmp_path, rows, "--keep-order", "--control", 0, model=model)[0]
    assert ((listing["uplift"] > 0) & (listing["call"] == "no")).sum() > 20
    database.store(rows)
    found = database.query(to_sql(model, database.dialect))
    assert found["may_call"].astype(int).tolist() == (1 * (listing["call"] == "yes")).tolist()


def test_the_file_opens_as_it_was_saved_and_like_makes_it_again():
    model = kept()
    assert load(model.to_bytes()) == model and json.loads(model.to_bytes())["kind"] == "uplift"
    again = churnsift.fit(FRAME, like=model).keep()
    assert again.formula == model.formula
    of_churn = churnsift.fit(FRAME, like=model, task="classification", max_attributes=1, c2=None)
    assert "auc" in of_churn.summary(path=False)["test"]


def test_a_stored_file_keeps_its_uplifts():
    model = churnsift.load_model(Path(__file__).parents[1] / "model" / "version_3_uplift.json")
    rows = pd.DataFrame({"fee": [30, 70, 70], "idle": [10, 10, 95]})
    assert model.score(rows)["uplift"].tolist() == pytest.approx(
        [0.015073, 0.244461, -0.068471], abs=1e-6
    )


@pytest.mark.parametrize("varies", [True, False])
def test_the_report_and_the_slides_tell_the_story_and_name_no_customer(tmp_path, varies):
    frame = uneven_trial(4000, varies=varies)[0].rename(columns={"fee": "<b>fee"})
    frame.assign(customer_id="C" + frame["customer_id"]).to_csv(
        file := tmp_path / "t.csv", index=False
    )
    options = "--treatment", "call", "--value", 200, "--calls", tmp_path / "calls.csv"
    for name in ("r.html", "s.pptx"):
        status, _, err = command("report", file, *options, "--out", tmp_path / name)
        assert status == 0, err
    shapes = (shape for slide in Presentation(tmp_path / "s.pptx").slides for shape in slide.shapes)
    slides = " ".join(shape.text_frame.text for shape in shapes if shape.has_text_frame)
    calls, page = pd.read_csv(tmp_path / "calls.csv"), (tmp_path / "r.html").read_text("utf-8")
    answer = "say whom the offer keeps" if varies else "works about the same for everybody"
    for text in (page, slides):
        assert answer in text and f"Call {(calls['call'] == 'yes').sum():,} customers" in text
        assert ("so they are never listed" in text) == varies
        assert calls["customer_id"][0] not in text
    assert "<b>fee" not in page
