"""Only those who were in the draw count, in the units in which it was made."""

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.base.errors import Question
from trials import apart, trial, uneven_trial

FRAME = trial(6000)
CALLED = FRAME["call"] == "yes"


def by_line(seed, accounts=500):
    """Accounts of up to twelve lines are drawn and leave whole. The offer does nothing."""
    frame, rng = trial(accounts, seed, save_rate=0), np.random.default_rng(seed)
    lines = frame.loc[frame.index.repeat(rng.integers(1, 13, accounts))].reset_index(drop=True)
    ids = [f"L{k}" for k in rng.permutation(len(lines))]
    return lines.assign(
        household="H" + lines["customer_id"],
        customer_id=ids,
        fee=rng.normal(50, 15, len(ids)).round(2),
    )


def test_accounts_that_were_drawn_whole_seldom_show_an_effect_that_is_not_there():
    verdicts = [churnsift.measure(by_line(seed))["verdict"] for seed in range(40)]
    assert sum(verdict not in ("no effect", "too small") for verdict in verdicts) <= 4


def test_such_accounts_stay_together_in_a_model_of_uplift():
    with pytest.raises(Question, match="'household' are all in one group") as question:
        churnsift.read_table(frame := by_line(0, 2000), treatment="call")
    (answer,) = question.value.answers.values()
    assert not churnsift.fit(frame, treatment="call", split_group=answer.value).attributes


def test_a_cut_off_in_an_amount_is_no_draw():
    frame = FRAME.assign(fee=FRAME["fee"].round(1))
    frame["call"] = np.where(frame["fee"] > 50, "yes", "control")
    assert churnsift.measure(frame)["unbalanced"] == ["fee"]


def dated(earlier):
    """`FRAME` with days of leaving from 1 June, and more like `earlier` who had left before."""
    days = pd.Timestamp("2025-06-01") + pd.to_timedelta(FRAME.index % 90, "D")
    frame = FRAME.assign(cancel_date=days.where(FRAME["churn"] == 1)).drop(columns="churn")
    gone = frame[earlier & (FRAME.index % 8 == 0)].assign(
        cancel_date=pd.Timestamp("2025-04-10"), customer_id=lambda f: "9" + f["customer_id"]
    )
    both = pd.concat([frame, gone], ignore_index=True)
    return both.assign(customer_id="C" + both["customer_id"] + "x")


@pytest.mark.parametrize("earlier", [~CALLED, CALLED | True], ids=["controls", "both"])
def test_those_who_left_before_the_campaign_are_set_aside(earlier):
    frame, truth = dated(earlier).assign(campaign_date="2025-06-01"), churnsift.measure(FRAME)
    found = churnsift.measure(frame, target="cancel_date")
    assert found["save_rate"] == pytest.approx(truth["save_rate"])
    *lists, later = apart(frame.rename(columns={"cancel_date": "churn"}))
    assert churnsift.measure(later, lists, target="churn")["effect"] == found["effect"]
    table = churnsift.read_table(frame, target="cancel_date", treatment="call")
    assert len(table.frame) == len(FRAME)


def test_without_the_campaigns_day_earlier_leavers_in_one_group_are_refused():
    with pytest.raises(churnsift.InputError, match="had left before anybody of the other group"):
        churnsift.measure(dated(~CALLED), target="cancel_date")
    assert churnsift.measure(dated(CALLED & False), target="cancel_date")["verdict"] == "worked"


@pytest.mark.parametrize("read", [churnsift.measure, churnsift.read_table])
def test_the_future_end_of_a_contract_is_not_taken_for_leaving_unasked(read):
    frame, due = dated(CALLED & False), pd.Timestamp.now().normalize() + pd.Timedelta(days=200)
    frame.loc[frame["cancel_date"].isna() & (frame.index % 4 == 0), "cancel_date"] = due
    with pytest.raises(Question, match="months in the future") as question:
        read(frame, target="cancel_date")
    (answer,) = question.value.answers.values()
    assert read(frame, target="cancel_date", keep=answer.value)


def test_a_value_that_differs_between_a_customers_rows_is_refused():
    twice = pd.concat([FRAME, FRAME.assign(fee=FRAME["fee"] + 1)])
    assert churnsift.measure(twice, value_column="months")["profit"]
    with pytest.raises(churnsift.InputError, match="differs between the rows of one customer"):
        churnsift.measure(twice, value_column="fee")


def test_monthly_rows_of_one_draw_give_no_uplift():
    month = FRAME.index % 3
    rows = (
        FRAME.assign(month=f"2025-0{7 + k}-01", churn=FRAME["churn"] * (month == k))[
            (FRAME["churn"] == 0) | (month >= k)
        ]
        for k in range(3)
    )
    with pytest.raises(churnsift.InputError, match="drawn only once"):
        churnsift.read_table(pd.concat(rows), treatment="call")


def test_a_sample_with_all_the_rare_leavers_shows_whom_the_offer_keeps():
    frame, rng = uneven_trial(120_000)[0], np.random.default_rng(0)
    risk = 0.05 - 0.025 * (frame["call"] == "yes") * (frame["fee"] > 55)
    frame["churn"] = 1 * (rng.random(len(frame)) < risk)
    sample = frame[(frame["churn"] == 1) | (rng.random(len(frame)) < 0.1)]
    found = churnsift.fit(sample.assign(sample_weight=10 - 9 * sample["churn"]), treatment="call")
    assert found.attributes == ["fee"]


def test_calling_by_a_cut_off_gives_no_uplift_even_if_taken_for_a_draw():
    frame = FRAME.assign(fee=FRAME["fee"].round(1))
    frame["call"] = np.where(frame["fee"] > 50, "yes", "control")
    with pytest.raises(churnsift.InputError, match="only from random groups"):
        churnsift.read_table(frame, treatment="call")


@pytest.mark.parametrize("name", ["offer_expiry_date", "last_contact_date"])
def test_a_later_day_of_the_offer_sets_nobody_aside(name):
    frame = dated(CALLED & False).assign(**{name: "2025-07-15"})
    assert churnsift.measure(frame, target="cancel_date")["treated"]["rows"] == CALLED.sum()


def test_leaving_in_the_campaigns_month_is_not_leaving_before_it():
    frame = dated(CALLED & False).assign(campaign_date="2025-06-10")
    frame["cancel_date"] = frame["cancel_date"].dt.strftime("%Y-%m")
    assert churnsift.measure(frame, target="cancel_date")["treated"]["rows"] == CALLED.sum()


def test_a_list_by_account_is_found_by_the_lines_that_the_later_file_names():
    frame = by_line(0).rename(columns={"customer_id": "line_id", "household": "account_id"})
    listed, later = frame[["account_id", "line_id", "call"]], frame[["line_id", "churn"]]
    by_lines = frame.rename(columns={"account_id": "household"})
    assert churnsift.measure(later, [listed])["interval"] == churnsift.measure(by_lines)["interval"]
    both = frame[["account_id", "line_id", "churn"]]
    assert churnsift.measure(both, [listed])["saved"] == churnsift.measure(by_lines)["saved"]


def test_the_day_of_the_last_contact_is_a_leak_in_a_model_of_uplift():
    days = pd.Timestamp("2025") - pd.to_timedelta(
        FRAME.index % 30 + (30 + FRAME.index % 900) * ~CALLED, "D"
    )
    table = churnsift.read_table(FRAME.assign(last_contact_date=days), treatment="call")
    assert [column.name for column in table.attributes] == ["months", "fee", "plan"]
