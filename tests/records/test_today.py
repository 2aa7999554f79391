"""Today's list is of the records' last day."""

import numpy as np
import pandas as pd
import pytest
from billing import END, assert_totals, days, on, orders, subscriptions, window

import churnsift as library
from demo_records import said
from support import churnsift, shared

MONDAY, SEPTEMBER = pd.Timestamp("2024-10-28"), pd.Timestamp("2024-09-30")


def cut(name, date, day):
    frame = pd.read_csv(shared(f"inputs/{name}.csv"), parse_dates=[date])
    if "cancelled" in frame:
        frame["cancelled"] = frame["cancelled"].where(pd.to_datetime(frame["cancelled"]) <= day)
    if "logins" in frame:
        frame["last_login"] = frame[date] - days(frame["logins"] % 9)
    return frame[frame[date] <= day]


def exported(accounts=MONDAY, tickets=MONDAY):
    return {
        "customers": cut("subscriptions", "started", accounts),
        "snapshots": cut("snapshots", "month_end", MONDAY),
        "events": {"tickets": cut("tickets", "opened", tickets)},
    }


def built(records):
    return library.build(**records, left="cancelled", horizon=30)


def test_the_list_is_of_the_last_day_and_snapshots_mean_what_they_meant():
    table = built(records := exported())
    rows, tickets = on(table, MONDAY), records["events"]["tickets"]
    counts = window(tickets, MONDAY, 30, "opened").groupby("customer_id").size()
    assert_totals(rows, "tickets in last 30 days", counts)
    assert rows["days since last_login"].max() == 8  # and not four weeks more
    model = library.fit(table, shape="linear", max_attributes=3).keep()
    for listed in (model.score(table), model.score(**records)):
        assert len(listed) == 821 and (listed["as_of"] == MONDAY).all()
        called = listed.nsmallest(60, "rank")["customer_id"]
        assert rows.index[rows["tickets in last 30 days"] >= 3].isin(called).mean() > 0.6


def test_a_log_that_is_out_of_date_is_named_and_counts_from_its_own_end():
    table = built(records := exported(tickets=SEPTEMBER))
    tickets = records["events"]["tickets"]
    counts = window(tickets, tickets["opened"].max(), 30, "opened").groupby("customer_id").size()
    assert_totals(on(table, MONDAY), "tickets in last 30 days", counts)
    assert "tickets: Its records end on 2024-09-28" in said(table) and "out of date" in said(table)


def test_earlier_dates_after_a_logs_end_count_from_that_end_too():
    table = built(records := exported(tickets=pd.Timestamp("2024-07-31")))
    tickets = records["events"]["tickets"]
    counts = window(tickets, tickets["opened"].max(), 30, "opened").groupby("customer_id").size()
    assert_totals(on(table, SEPTEMBER), "tickets in last 30 days", counts)


def test_the_log_that_says_who_is_active_is_named_if_it_is_out_of_date():
    log = orders()
    logs = {"orders": log[log["date"] < "2024-08"], "logins": orders(1).drop(columns="amount")}
    assert "orders: It is out of date" in said(library.build(events=logs, horizon=30))


def test_no_outcome_is_known_after_the_subscriptions_stop():
    table = built(exported(accounts=pd.Timestamp("2024-08-15")))
    assert table.dropna(subset="churned")["as_of"].max() == pd.Timestamp("2024-06-30")
    assert "customers: It is out of date" in said(table)


def test_a_month_that_is_not_over_is_not_used():
    terms = subscriptions()
    months = pd.DataFrame({"month": pd.period_range("2024-01", "2024-12", freq="M").astype(str)})
    usage = terms[["customer_id"]].merge(months, how="cross")
    usage["hours"] = usage["month"].str[-2:].astype(int) + np.arange(len(usage)) % 7 / 10
    table = library.build(terms, usage.to_csv(index=False).encode(), left="ended", horizon=30)
    assert table["as_of"].max() == END and on(table, END)["latest hours"].max() < 12


@pytest.mark.parametrize(
    "option", [{"until": "2025-06-30"}, {"until": "2204-12-18"}, {"as_of": "2042-06-30"}]
)
def test_a_day_long_after_the_records_is_refused(option):
    with pytest.raises(library.InputError, match="The records end on 2024-12-18"):
        library.build(events=orders(), horizon=30, **option)


def test_a_few_silent_days_up_to_a_given_end_are_no_outcome():
    table = library.build(events=orders(), horizon=7, until=END + days(8), as_of=END)
    assert table["churned"].isna().all()


def test_a_monthly_log_needs_a_horizon_that_holds_a_month():
    log = orders().assign(date=lambda log: log["date"].dt.strftime("%Y-%m"))
    with pytest.raises(library.InputError, match="31 days or more"):
        library.build(events=log, horizon=30)


def test_a_customer_who_lapsed_and_is_back_is_on_the_list_of_the_models_own_table(tmp_path):
    table = library.build(
        events=orders(customers=600), horizon=30, out=(file := tmp_path / "t.csv")
    )
    today, outcomes = on(table, END), table.dropna(subset="churned")
    last_outcomes = outcomes.groupby("customer_id")["churned"].last()
    assert last_outcomes.reindex(today.index).sum() >= 10
    calls = tmp_path / "calls.csv"
    asked = "--shape", "linear", "--max-attributes", 2, "--value", 1000, "--calls", calls
    assert churnsift("report", file, *asked, "--out", tmp_path / "r.html")[0] == 0
    assert sorted(pd.read_csv(calls)["customer_id"]) == sorted(today.index)
