"""When each record counts, and where the records end."""

import numpy as np
import pandas as pd
import pytest

import churnsift as library
from demo_records import built, frames, said

END = pd.Timestamp("2024-12-31")
DATES = ["joined", "month_end", "raised"]


@pytest.fixture(scope="module")
def clean():
    return built(*frames())


def rates(table):
    return table.groupby("as_of")["churned"].mean()


def test_notice_given_ahead_finishes_no_horizon(clean):
    accounts, usage, complaints = frames()
    staying = accounts.index[accounts["cancelled"].isna()][:3]
    accounts.loc[staying, "cancelled"] = ["2025-07-31", "2025-08-10", "2025-08-28"]
    table = built(accounts, usage, complaints)
    is_set_apart = (
        clean["account_id"].isin(accounts["account_id"][staying]) & clean["churned"].isna()
    )
    pd.testing.assert_frame_equal(table, clean[~is_set_apart].reset_index(drop=True))
    assert "3 dates after 2025-06-30" in said(table)


def test_the_ends_of_running_contracts_are_no_churn():
    rng, terms = np.random.default_rng(0), []
    for who in range(1000):
        start = pd.Timestamp("2023-06-01") + pd.Timedelta(days=rng.integers(500))
        while start <= END:
            terms.append((who, start, start := start + pd.Timedelta(days=90)))
            if rng.random() < 0.2:
                break
    frame = pd.DataFrame(terms, columns=["customer_id", "valid_from", "end_date"])
    churn = rates(library.build(frame, left="end_date", horizon=30))
    assert churn.max() < 0.12 and churn.dropna().index[-1] == pd.Timestamp("2024-11-30")


def test_a_closed_cohort_is_followed_for_as_long_as_it_leaves():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 365, 2000), "D")
    left = start + pd.to_timedelta(rng.geometric(1 / 700, 2000), "D")
    frame = pd.DataFrame({"id": range(2000), "start": start, "left": left.where(left <= END)})
    churn = rates(library.build(frame, left="left", horizon=30))
    assert churn.dropna().index[-1] >= pd.Timestamp("2024-10-31")


@pytest.mark.parametrize("spelling", ["%Y-%m", "%b %Y", "%m/%Y", "%Y%m"])
def test_a_month_without_a_day_counts_from_its_end(clean, spelling):
    accounts, usage, complaints = frames()
    usage["month_end"] = pd.to_datetime(usage["month_end"]).dt.strftime(spelling)
    table = built(accounts, usage.to_csv(index=False).encode(), complaints, date=DATES)
    pd.testing.assert_frame_equal(table, clean)


def test_snapshots_on_the_first_count_from_their_months_end(clean, tmp_path):
    accounts, usage, complaints = frames()
    usage["month_end"] = usage["month_end"].str[:8] + "01"
    as_they_are = library.read_table(built(accounts, usage, complaints, as_is="months"))
    assert sum("first of the month" in notice for notice in as_they_are.notices) == 1
    table = built(accounts, usage, complaints, out=tmp_path / "t.csv")
    pd.testing.assert_frame_equal(table, clean)
    logs = {"complaints": complaints}
    again = library.build(accounts, usage, logs, like=tmp_path / "t.csv.recipe.json")
    pd.testing.assert_frame_equal(again, clean)


@pytest.mark.parametrize("form", ["text", "frame", "parquet"])
def test_a_time_counts_on_its_own_clocks_day(clean, form):
    accounts, usage, complaints = frames()
    for frame, name in ((usage, "month_end"), (complaints, "raised")):
        frame[name] = pd.to_datetime(frame[name]).dt.tz_localize("Europe/Berlin")
    save = {"text": lambda f: f.to_csv(index=False).encode(), "parquet": pd.DataFrame.to_parquet}
    table = built(accounts, *map(save.get(form, lambda frame: frame), (usage, complaints)))
    pd.testing.assert_frame_equal(table, clean)


def test_last_months_log_is_a_warning_when_scoring(clean):
    accounts, usage, complaints = frames()
    model = library.fit(clean, max_attributes=2).keep()
    old = {"complaints": complaints[complaints["raised"] <= "2025-05-31"]}
    words = "complaints: Its records end on 2025-05-31"
    assert words in said(built(accounts, usage, old["complaints"])) and "end on" not in said(clean)
    listing = model.score(customers=accounts, snapshots=usage, events=old)
    assert words in str(listing.attrs)
