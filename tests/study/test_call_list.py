"""A list holds customers who can be called, under the kept model's scores."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import churnsift
from churnsift.core.base.release import RELEASE
from churnsift.core.campaign.campaign import CampaignPlan, ControlGroup
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.customer import breakdown, what_if
from churnsift.core.model.scoring.held_out import labelled
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.monitoring.review import SegmentedColumn
from churnsift.core.report.text import campaign
from churnsift.core.report.text.losses import Losses
from churnsift.core.schema.display import REAL
from churnsift.core.study import refit
from churnsift.core.study.model_table import score_model_table
from later import month
from support import churnsift as command

FRAME = month(900, 0, everyone=1.5).assign(
    phone=[f"+44 {k:05}" if k % 2 else f"0{k:05}" for k in range(900)],
    joined=pd.date_range("2022-01-01", periods=900).strftime("%Y-%m-%d"),
)
FRAME.loc[[3, 40, 41], "churn"] = ""
CSV = FRAME.to_csv(index=False).encode()


def own(refit_all=False, **options):
    analysis = churnsift.fit(CSV, require=["tenure", "calls"], max_attributes=2, **options)
    return score_model_table(
        analysis.keep(refit_all=refit_all), analysis._result, CSV
    ), analysis._result


@pytest.mark.parametrize(
    "options", [{}, {"refit_all": True}, {"split_date": "joined", "horizon": 30}]
)
def test_only_an_evaluation_has_scores_of_fits_that_left_the_row_out(monkeypatch, options):
    scored, result = own(**options)
    fits, real = [], refit.refit
    monkeypatch.setattr(
        refit, "refit", lambda r, rows: fits.append((rows, real(r, rows))) or fits[-1][1]
    )
    assert scored.scores.tolist() == scored.model.score(CSV, all_dates=True)["score"].tolist()
    scores = labelled(score_model_table(scored.model, result, CSV)).scores
    is_honest = np.zeros(len(scores), bool)
    for rows, formula in fits:
        gives = formula.scores(result.table.frame) == scores
        gives[rows] = False
        is_honest |= gives
    assert is_honest.all()


def test_the_list_is_of_those_who_have_not_left_with_their_columns_as_written():
    scored, _ = own()
    plan = CampaignPlan.of(scored, Economics(500, 5, 20))
    listing = plan.listing(plan.order, carry=["Phone", "fee"]).set_index("customer_id")
    stayers = pd.read_csv(io.BytesIO(CSV), dtype=str, index_col=0).query("churn != 'Yes'")
    assert sorted(listing.index) == sorted(stayers.index) and "K0-40" in listing.index
    assert listing["phone"].equals(stayers["phone"][listing.index])
    assert listing["rank"].tolist() == list(range(1, len(stayers) + 1))
    last, known = plan.scored.frame.index[plan.order[49]], (FRAME["churn"] != "").to_numpy()
    assert plan.tested(50).contacts == (scored.ranks[known] <= scored.ranks[last]).sum()
    assert plan.customers == known.sum()
    parts = breakdown(what_if(scored, 7, {}))
    assert parts["points"].sum() + scored.model.formula.intercept == pytest.approx(scored.scores[7])


def test_losses_are_counted_where_outcomes_are_known_and_forecast_where_they_are_open():
    scored, prices = own()[0], Economics(12, value_column="tenure")
    current = FRAME[FRAME["churn"] == "No"]
    for losses, rows, leavers in [
        (Losses(scored, prices, REAL), FRAME[FRAME["churn"] != ""], FRAME["churn"] == "Yes"),
        (Losses(score_file(scored.model, current), prices, REAL), current, scored.probabilities),
    ]:
        leavers = pd.Series(leavers)[rows.index]
        table = losses.table(SegmentedColumn.of(losses.rows, "region")).set_index("segment")
        revenue = (leavers * rows["tenure"] * 12).groupby(rows["region"]).sum()
        assert table["revenue"].to_dict() == pytest.approx(revenue.to_dict())
        assert f"{leavers.sum():.0f} of {len(rows)} customers" in losses.sentence
        assert ("expected" in losses.sentence) == (rows is current)
    assert "Of the 3 with no outcome yet" in Losses(scored, prices, REAL).remark


@given(st.sampled_from([0.01, 0.1, 0.125, 0.3, 0.5]), st.integers(0, 10**9), st.integers(1, 250))
def test_the_control_group_is_its_share_wherever_the_list_is_cut(share, seed, count):
    calls, controls = ControlGroup(share, seed).split(np.arange(600), count)
    assert len(calls) == count and sorted([*calls, *controls]) == list(range(count + len(controls)))
    assert abs(len(controls) - share * (count + len(controls))) < 1.5


def test_every_place_is_as_likely_to_be_held_back():
    held = np.array([ControlGroup(0.1, seed).held_back(30) for seed in range(2000)])
    assert np.abs(held.mean(axis=0) - 0.1).max() < 0.025


def test_score_lists_those_who_have_not_left_unless_asked(tmp_path):
    own()[0].model.save(model := tmp_path / "m.json")
    (file := tmp_path / "t.csv").write_bytes(CSV)

    def run(*more):
        status, out, err = command("score", model, file, "--value", 500, "--capacity", 90, *more)
        assert status == 0, err
        return pd.read_csv(io.StringIO(out), dtype=str), err

    listing, err = run("--all-rows")
    assert len(listing) == 900 and "no list to call" in err
    listing, err = run("--keep-order", "--carry", "churn")
    called = listing["churn"][listing["call"] == "yes"]
    assert (len(listing), len(called)) == (900, 90) and "Yes" not in {*called}
    assert run()[0].equals(run("--not-left")[0])
    listing, err = run(*(asked := ("--control", 0.1, "--carry", "churn")))
    assert len(listing) == (FRAME["churn"] != "Yes").sum() and "Yes" not in {*listing["churn"]}
    counts = listing["call"].value_counts()
    assert counts["yes"] == 90 and counts["control"] in (9, 10) and "no list" not in err
    assert run(*asked)[0].equals(listing) and not run(*asked, "--control-seed", 1)[0].equals(
        listing
    )
    assert "cannot be 10" in command("score", model, file, "--control", 10)[2]
    assert "is not a share" in command("score", model, file, "--control", "a tenth")[2]
    assert run("--control", "10%", "--carry", "churn")[0].equals(listing)


def test_a_list_that_is_cut_short_is_worth_only_its_own_calls(tmp_path):
    own()[0].model.save(model := tmp_path / "m.json")
    FRAME.drop(columns="churn").to_csv(file := tmp_path / "t.csv", index=False)
    _, out, err = command("score", model, file, "--value", 5000, "--top", 10)
    profit = pd.read_csv(io.StringIO(out))["expected_profit"].sum()
    assert f"contact 10 of 900 customers, for an expected profit of {profit:,.0f}" in err


def test_assumptions_are_printed_as_given():
    said = campaign.assumptions(Economics(1250.5, 0.375, 149.99, 0.125), REAL)
    assert all(figure in said for figure in ("1,250.5.", "0.375 ", "149.99,", "12.5%"))
    assert "saves 57% " in campaign.assumptions(Economics(1, save_rate=0.57), REAL)


def test_a_model_records_when_by_what_and_from_what_it_was_made(keep, tmp_path):
    start = pd.Timestamp.now("UTC").floor("s")
    origin = keep(CSV, max_attributes=1).origin
    assert start <= pd.Timestamp(origin.made) <= pd.Timestamp.now("UTC")
    assert origin.release == RELEASE == command("--version")[1].strip()
    assert (
        churnsift.read_table(FRAME.to_csv(index=False, sep=";").encode(), seed=3).digest
        == origin.digest
    )
    assert churnsift.read_table(CSV.replace(b"K0-899,", b"K0-900,")).digest != origin.digest
