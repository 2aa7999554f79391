"""Records as people really keep them, and what is said of them."""

import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import churnsift as library
from churnsift.core.schema import limits
from churnsift.core.session.draft import Draft
from demo_records import ASKED, built, frames, said
from support import churnsift, churnsift_json, shared


@pytest.fixture(scope="module")
def clean():
    return built(*frames())


def test_faults_are_counted_and_change_no_other_row(clean):
    accounts, usage, complaints = frames()
    backwards = {"account_id": ["Z1", "Z2"], "joined": "2024-05-01", "cancelled": "2024-04-01"}
    odd = [("X9", "2024-03-03")] * 3 + [("A", None), (None, "2024-03-03")]
    odd += [(accounts["account_id"][0], day) for day in ("2091-01-01", "2091-01-02", "2025-12-31")]
    table = built(
        pd.concat([accounts, pd.DataFrame(backwards)]),
        pd.concat([usage[:7].assign(hours=0.0), usage]),
        pd.concat([complaints, pd.DataFrame(odd, columns=["account_id", "raised"])]),
    )
    pd.testing.assert_frame_equal(table, clean)
    for words in (
        *("4 orphan events, of 2 customers", "7 duplicate snapshots", "2 dates in the future"),
        *("before the start, 'joined', for 2 customers", "1 date long after 2025-06-30"),
        *("1 row with no value in 'raised'", "1 row with no value in 'account_id'"),
    ):
        assert words in said(table) and words not in said(clean)
    assert "recorded after the as-of date: 'plan', 'country'" in said(clean)


def test_rows_without_a_customer_do_not_make_a_date_look_kept_up_to_date():
    accounts, usage, complaints = frames()
    accounts["signed"] = accounts["joined"]
    nameless = accounts[:200].assign(account_id=None, signed="2025-06-30")
    earliest = accounts.sort_values("joined")[:1].assign(account_id="Z1")  # the last by name
    table = built(pd.concat([accounts, earliest, nameless]), usage, complaints)
    assert "days since signed" in table


def test_another_spelling_gives_the_same_table(clean):
    accounts, usage, complaints = frames()
    for frame in (accounts, usage, complaints):
        frame["account_id"] = frame["account_id"].str[1:]
    usage = usage.rename(columns={"account_id": "Account ID"}).astype({"Account ID": int})
    usage["month_end"] = pd.to_datetime(usage["month_end"]).dt.strftime("%d.%m.%Y")
    complaints["raised"] += " 23:59"
    table = built(
        accounts.fillna({"cancelled": "9999-12-31"}),
        usage.sample(frac=1, random_state=0)
        .to_csv(sep=";", decimal=",", index=False)
        .encode("utf-16"),
        complaints,
    )
    pd.testing.assert_frame_equal(table.assign(account_id="A" + table["account_id"]), clean)


def test_facts_that_were_written_after_the_leaving_are_left_out(clean):
    accounts, usage, complaints = frames()
    has_left = accounts["cancelled"].notna()
    accounts["status"] = has_left.map({True: "C", False: "A"})
    accounts["why"] = has_left.map({True: "price"})
    accounts["last seen"] = accounts["account_id"].map(
        usage.groupby("account_id")["month_end"].max()
    )
    table = built(accounts, usage, complaints)
    pd.testing.assert_frame_equal(table, clean)
    assert "'status', 'why'" in said(table) and "'last seen'" in said(table)
    assert "status" in built(accounts, usage, complaints, keep="status")


def test_a_customer_with_several_subscriptions_leaves_when_none_is_running():
    terms = [
        ("renews", "2024-01-01", "2024-02-10", "old"),
        ("renews", "2024-02-11", None, "new"),
        ("returns", "2024-01-01", "2024-02-10", "old"),
        ("returns", "2024-04-01", None, "new"),
        ("late", "2024-06-30", None, "old"),
    ]
    frame = pd.DataFrame(terms, columns=["who", "start", "end", "plan"])
    dates = ["2024-01-31", "2024-02-29", "2024-04-30"]
    table = library.build(frame, customer="who", date="start", left="end", horizon=30, as_of=dates)
    assert table[["who", "plan", "tenure in days", "churned"]].to_numpy().tolist() == [
        *(["renews", "old", 30, 0], ["returns", "old", 30, 1], ["renews", "new", 59, 0]),
        *(["renews", "new", 120, 0], ["returns", "new", 120, 0]),
    ]


def test_swapped_days_and_months_are_asked_about_and_then_mended(clean):
    accounts, usage, complaints = frames()
    days = pd.to_datetime(accounts["cancelled"])
    right = days.dt.strftime("%d/%m/%Y")
    accounts["cancelled"] = right.where(days.dt.day > 12, days.dt.strftime("%m/%d/%Y"))
    with pytest.raises(library.InputError, match="swapped day and month in part of 'cancelled'"):
        built(accounts, usage, complaints)
    pd.testing.assert_frame_equal(
        built(accounts, usage, complaints, date_order="month-first"), clean
    )
    assert "They were read day-first" in said(
        built(accounts, usage, complaints, date_order="day-first")
    )
    sound = built(accounts.assign(cancelled=right), usage, complaints, date_order="month-first")
    pd.testing.assert_frame_equal(sound, clean)


def test_outcomes_are_blank_until_the_horizon_is_over(clean):
    known = clean.groupby("as_of")["churned"].count() > 0
    assert known.tolist() == [True] * 17 + [False]
    early = built(*frames(), until="2025-06-29")
    assert early.loc[early["churned"].notna(), "as_of"].max() == pd.Timestamp("2025-04-30")


def test_records_may_pass_a_tables_limit_which_then_keeps_the_newest_dates(clean, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 4000)
    table = built(*frames())
    assert 2500 < len(table) <= 4000 and table["as_of"].max() == clean["as_of"].max()
    with pytest.raises(library.InputError, match="fewer dates"):
        built(*frames(), as_of=clean["as_of"].unique())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"horizon": None}, "how many days"),
        ({"horizon": 0}, "Horizon cannot be 0"),
        ({"left": "canceled"}, "Did you mean 'cancelled'"),
        ({"left": "plan"}, "should hold dates"),
        ({"customer": "plan"}, "has no column 'plan'"),
        ({"customer": ["plan", "account_id"]}, "No customer of"),
        ({"date": "joined"}, "which column dates"),
        ({"as_of": "31/01/2024"}, "year first"),
        ({"as_of": "2001-01-01"}, "Nobody is a customer"),
    ],
)
def test_mistakes_are_named(options, words):
    with pytest.raises(library.InputError, match=words):
        built(*frames(), **options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("inputs/subscriptions.csv", ("customers", "customer_id", "started", "cancelled")),
        ("inputs/snapshots.csv", ("snapshots", "customer_id", "month_end", None)),
        ("inputs/tickets.csv", ("events", "customer_id", "opened", None)),
        ("data/history/cdnow_master.txt", ("events", "customer_id", "date", None)),
        ("data/history/ola_drivers.csv", ("snapshots", "Driver_ID", "MMM-YY", "LastWorkingDate")),
        ("data/history/saas_accounts.csv", ("customers", "account_id", "signup_date", None)),
        (
            "data/history/saas_subscriptions.csv",
            ("customers", "account_id", "start_date", "end_date"),
        ),
        ("data/history/saas_tickets.csv", ("events", "account_id", "submitted_at", None)),
        ("data/history/saas_usage.csv", ("events", "subscription_id", "usage_date", None)),
    ],
)
def test_proposals(name, expected):
    (file,) = Draft().added("file.csv", shared(name).read_bytes()).files
    assert (file.role, file.customer, file.date, file.left) == expected


def test_the_planted_drivers_are_found_out_of_time(tmp_path):
    roles = {"--customers": "subscriptions", "--snapshots": "snapshots", "--events": "tickets"}
    files = [part for flag, name in roles.items() for part in (flag, shared(f"inputs/{name}.csv"))]
    out = tmp_path / "table.csv"
    assert churnsift("build", *files, "--left", "cancelled", "--horizon", 30, "--out", out)[0] == 0
    june = pd.read_csv(out).query("as_of == '2024-06-30'")
    assert (len(june), june["churned"].sum()) == (810, 49)
    found = churnsift_json("fit", out, "--max-attributes", 3)
    assert set(found["attributes"]) == {"plan", "latest logins", "tickets in last 30 days"}
    assert any("Split by 'as_of'" in notice for notice in found["notices"])


def test_cdnow():
    table = library.build(
        events=shared("data/history/cdnow_master.txt"), horizon=273, as_of="1997-09-30"
    )
    assert (len(table), table["churned"].sum()) == (23_570, 16_512)
    table = library.read_table(table)
    rfm = [": days since last", " in last 365 days", ": total dollar_value in last 365 days"]
    rfm, split = table.frame[[f"cdnow_master{name}" for name in rfm]], table.split
    peer = HistGradientBoostingClassifier(random_state=0)
    peer.fit(rfm.iloc[split.train], table.churned[split.train])
    peers = roc_auc_score(table.churned[split.test], peer.decision_function(rfm.iloc[split.test]))
    found = library.fit(table, max_attributes=3).summary(path=False)
    assert found["test"]["auc"] > peers - 0.01
    assert library.fit(table, max_attributes=3).summary(path=False)["test"]["auc"] > 0.76
    assert any("do not show that the model holds in a later period" in n for n in found["notices"])


def test_rideshare():
    file = shared("data/more_churn/rideshare.csv")
    found = churnsift_json("inspect", file, "--target", "last_trip_date", "--inactive-days", 30)
    assert found["churners"] == 31_196


def test_ola():
    file, asked = shared("data/history/ola_drivers.csv"), {"left": "LastWorkingDate", "horizon": 60}
    with pytest.raises(library.InputError, match="swapped day and month"):
        library.build(snapshots=file, **asked)
    table = library.build(snapshots=file, date_order="month-first", **asked)
    assert "2,381 customers, of whom 1,616 have a leaving date" in said(table)
    assert "swapped day and month in part of 'LastWorkingDate'" in said(table)
    assert table["as_of"].dt.is_month_end.all() and table["as_of"].nunique() == 24


def test_a_running_subscription_gives_the_facts():
    terms = [
        ("a", "2024-01-01", None, "base"),
        ("a", "2024-02-01", "2024-03-01", "extra"),
        ("b", "2024-01-01", None, "base"),
        ("b", "2024-01-01", "2024-02-10", "extra"),
    ]
    frame = pd.DataFrame(terms, columns=["id", "start", "end", "plan"])
    table = library.build(frame, left="end", horizon=30, as_of=["2024-02-15", "2024-06-30"])
    assert table["plan"].tolist() == ["extra", "base", "base", "base"]
    assert "duplicate" not in said(table)


def test_logs_that_look_alike_are_never_swapped(tmp_path):
    accounts, _, complaints = frames()
    calls, chats, out = complaints[::3], complaints[1::3], tmp_path / "t.csv"
    table = library.build(accounts, None, {"calls": calls, "chats": chats}, **ASKED, out=out)
    like = tmp_path / "t.csv.recipe.json"
    again = library.build(accounts, None, {"messages": chats, "calls_july": calls}, like=like)
    pd.testing.assert_frame_equal(again, table)
    with pytest.raises(library.InputError, match="nothing says which it is"):
        library.build(accounts, None, {"support": calls, "messages": chats}, like=like)


def test_a_flag_is_no_leaving_date_and_a_missing_start_is_named():
    accounts, usage, complaints = frames()
    with pytest.raises(library.InputError, match="'cancelled' holds no dates"):
        built(accounts.assign(cancelled=accounts["cancelled"].notna() * 1), usage, complaints)
    assert "No column was taken as the start" in said(
        built(accounts.rename(columns={"joined": "when"}), usage, complaints)
    )


def test_a_table_without_customers_is_sent_the_other_way():
    with pytest.raises(library.InputError, match="inactive days"):
        library.build(events=shared("data/more_churn/rideshare.csv"), horizon=30)


def test_a_change_that_is_mostly_zero_has_no_wild_side():
    log = shared("data/history/cdnow_master.txt")
    table = library.read_table(library.build(events=log, horizon=273, as_of="1997-09-30"))
    assert not [notice for notice in table.notices if "between -890" in str(notice)]
    assert not [notice for notice in table.notices if "Duplicate rows" in str(notice)]
