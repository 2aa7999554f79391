"""No effect is claimed for groups that differed beforehand, and only for those."""

import numpy as np
import pandas as pd
import pytest

import churnsift
from trials import apart, trial

FRAME = trial()
CALLED, LEFT = FRAME["call"] == "yes", FRAME["churn"] == 1
SOME = FRAME.index % 3 == 0


@pytest.mark.parametrize("seed", range(3))
def test_calling_the_riskier_is_no_trial(seed):
    found = churnsift.measure(trial(1500, seed, by_risk=True), value=100)
    assert (found["verdict"], found["unbalanced"]) == ("not random", ["months"])
    assert [found[k] for k in ("effect", "interval", "save_rate", "saved", "profit")] == [None] * 5


def test_random_groups_are_seldom_doubted():
    verdicts = [churnsift.measure(trial(600, seed, held=0.1))["verdict"] for seed in range(60)]
    assert verdicts.count("not random") <= 1


@pytest.mark.parametrize(
    "column",
    [
        {"offer_accepted": 1 * (CALLED & SOME)},
        {"agent": pd.Series("north desk", FRAME.index).where(CALLED)},
        {"agent": np.where(CALLED, "north desk", "-")},
        {"last_contact": pd.Timestamp("2025") - pd.to_timedelta(FRAME.index % 90 * ~CALLED, "D")},
        {"fee_after": FRAME["fee"] - 10 * CALLED},
        {"final_bill": FRAME["fee"].where(LEFT, 0)},
        {"logins": (FRAME.index % 9) * ~(LEFT & (FRAME.index % 10 > 0))},
        {"group": np.where(CALLED, "Treatment", "Control")},
    ],
    ids=min,
)
def test_a_column_recorded_after_the_offer_changes_nothing(column):
    found = churnsift.measure(FRAME.assign(**column))
    assert found["effect"] == churnsift.measure(FRAME)["effect"] is not None


@pytest.mark.parametrize(
    "column",
    [
        {"is_vip": 1 * (CALLED & SOME)},
        {"email": pd.Series([f"{k}@example.org" for k in FRAME.index]).where(CALLED)},
        {"marketing_consent_accepted": 1 * CALLED},
        {"ok_to_call": 1 * CALLED},
        {"after_sales_plan": 1 * (CALLED & SOME)},
        {"region": np.where(CALLED, "North", "South")},
        {"phone": pd.Series([f"+44 20 {k:06}" for k in FRAME.index]).mask(~CALLED & SOME)},
        {"joined": pd.Timestamp("2024") + pd.to_timedelta(FRAME.index % 300 + 60 * CALLED, "D")},
    ],
    ids=min,
)
def test_any_other_difference_counts_until_its_column_is_dropped(column):
    frame = FRAME.assign(**column)
    assert churnsift.measure(frame)["unbalanced"] == [*column]
    assert churnsift.measure(frame, drop=[*column])["verdict"] == "worked"


@pytest.mark.parametrize(("among_unlisted", "verdict"), [(0, "worked"), (1, "not random")])
def test_those_not_listed_show_whether_a_column_came_with_the_call(among_unlisted, verdict):
    others = trial(300, 1).assign(call="no", flag=among_unlisted * SOME[:300])
    frame = pd.concat([FRAME.assign(flag=1 * (CALLED & SOME)), others]).drop(columns="customer_id")
    assert churnsift.measure(frame)["verdict"] == verdict


def test_lists_are_compared_on_their_own_columns_and_not_on_the_later_files():
    *lists, later = apart(FRAME.assign(probability=0.5 - FRAME["months"] / 150))
    later["fee"] -= 20 * CALLED
    assert churnsift.measure(later, lists)["verdict"] == "worked"
    *lists, later = apart(trial(by_risk=True))
    assert churnsift.measure(later[["customer_id", "churn"]], lists)["verdict"] == "not random"


def test_bare_lists_are_compared_on_the_later_file():
    *lists, later = apart(trial(by_risk=True))
    found = churnsift.measure(later, [part[["customer_id", "call"]] for part in lists])
    assert found["unbalanced"] == ["months"]


def test_a_list_that_a_spreadsheet_rounded_is_still_random():
    calls, controls, later = apart(FRAME.assign(probability=0.38 + FRAME["fee"] / 1000))
    assert churnsift.measure(later, [calls.round(2), controls])["verdict"] == "worked"


def test_outcomes_that_are_missing_in_one_group_give_no_effect():
    found = churnsift.measure(FRAME.assign(churn=FRAME["churn"].mask(CALLED & LEFT & SOME)))
    assert found["effect"] is None and "'churn' is unknown for" in found["notices"][0]
    assert churnsift.measure(FRAME.assign(churn=FRAME["churn"].mask(SOME)))["verdict"] == "worked"


def test_groups_that_were_cut_by_customer_number_are_not_random():
    frame = trial(3000).sort_values("call", ignore_index=True)
    with_gaps = frame.assign(customer_id=[f"C{3 * k:05}" for k in range(3000)])
    assert churnsift.measure(with_gaps)["unbalanced"] == ["customer_id"]
    with pytest.raises(churnsift.InputError, match="only from random groups"):
        churnsift.read_table(with_gaps, treatment="call")
    row_numbers = frame.assign(customer_id=range(3000))
    assert churnsift.measure(row_numbers)["verdict"] == "worked"


def test_being_reached_is_no_treatment_beside_the_real_groups():
    frame = FRAME.assign(contacted=1 * (CALLED & ~(LEFT & SOME)))
    assert churnsift.measure(frame, treatment="contacted")["unbalanced"] == ["call"]
    assert churnsift.measure(frame)["effect"] == churnsift.measure(FRAME)["effect"]
