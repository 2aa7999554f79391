"""However a customer's rows are dated, the split runs forward and the list is current."""

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.features.folds import fold_rows
from exports import fitted, listed, members, roles, snapshots

PANEL = snapshots(3, 500).drop(columns="last_seen")
PANEL["period"] = PANEL["period"].dt.to_period("M").dt.start_time + pd.DateOffset(months=7)
WHEN, UNDATED = PANEL["period"], PANEL.drop(columns="period")  # August 2024 to May 2025
CURRENT = PANEL["member_no"][(WHEN.max() == WHEN) & (PANEL["attrition"] == 0)]
OWN_DAY = pd.to_timedelta(PANEL["member_no"].str[1:].astype(int) % 28, "D")
DATINGS = {
    "year and month": {"year": WHEN.dt.year, "month": WHEN.dt.month},
    "months over a new year": {"month": WHEN.dt.month},
    "month names": {"year": WHEN.dt.year, "month": WHEN.dt.month_name()},
    "text": {"period": WHEN.dt.strftime("%YM%m")},
    "text under any name": {"cycle": WHEN.dt.strftime("%YM%m")},
    "short names": {"yr": WHEN.dt.year, "mth": WHEN.dt.month},
    "digits": {"period": WHEN.dt.strftime("%Y%m").astype(int)},
    "own billing days": {"billed": WHEN + OWN_DAY},
    "firsts of the month": {"period": WHEN.dt.strftime("%m/%d/%Y")},
}


@pytest.mark.parametrize("dating", DATINGS.values(), ids=DATINGS)
def test_snapshots_are_split_and_listed_by_their_period(dating, tmp_path):
    frame = UNDATED.assign(**dating)
    table = churnsift.read_table(frame)
    assert WHEN[table.split.train].max() <= WHEN[table.split.validation].min()
    assert WHEN[table.split.validation].max() <= WHEN[table.split.test].min()
    assert [column.name for column in table.attributes] == ["tickets"]
    called = listed(fitted(frame, tmp_path)[1], frame.sample(frac=1, random_state=0))
    assert sorted(called["member_no"]) == sorted(CURRENT)


def test_the_notice_names_the_periods_as_the_file_does():
    table = churnsift.read_table(UNDATED.assign(**DATINGS["text"]))
    assert f"test rows at {WHEN[table.split.test].min():%YM%m}." in " ".join(table.notices)


def test_a_date_is_left_out_if_the_snapshots_have_none_to_count_it_from():
    frame = snapshots(0, 500)
    frame = frame.assign(month=frame.pop("period").dt.month)
    assert roles(churnsift.read_table(frame))["last_seen"] == "ignored"


def joined_members():
    days = np.random.default_rng(0).integers(0, 1500, 2000)
    frame = members(2000, 2).assign(joined=pd.Timestamp("2025-06-30") - pd.to_timedelta(days, "D"))
    again = frame[:1].assign(joined=pd.Timestamp("2025-06-01"))
    return pd.concat([frame, again], ignore_index=True)


def test_one_repeated_customer_does_not_make_a_table_of_snapshots(tmp_path):
    frame = joined_members()
    called = listed(fitted(frame, tmp_path)[1], frame)
    assert sorted(called["member_no"]) == sorted({*frame["member_no"][frame["attrition"] == 0]})


def test_one_repeated_customer_leaves_the_folds_running_forward():
    table = churnsift.read_table(joined_members(), split_date="joined")
    days = table.split.dates
    assert all(days[fit].max() < days[held].min() for fit, held in fold_rows(table, 5))
