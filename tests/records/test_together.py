"""A company's files together, and a built table on its own."""

import io
import shutil
import signal

import pandas as pd
import pytest
from billing import END, assert_totals, by_role, company, days, on, orders, subscriptions, window
from databases import Sqlite

import churnsift as library
from churnsift.core.model.sql.query import to_sql
from churnsift.core.records.sql.rows import RowsQuery
from churnsift.core.session.draft import Draft
from demo_records import said
from support import churnsift, churnsift_json, shared

JUNE, ASKED = pd.Timestamp("2024-06-30"), {"left": "ended", "horizon": 30}


def default_input(name):
    return shared(f"inputs/defaults/{name}.csv")


def test_the_four_saas_files_are_joined_by_their_keys(tmp_path):
    names = {
        "accounts": "customers",
        "subscriptions": "customers",
        "usage": "events",
        "tickets": "events",
    }
    files = {name: shared(f"data/history/saas_{name}.csv") for name in names}
    flags = [part for name, role in names.items() for part in (f"--{role}", files[name])]
    out = tmp_path / "table.parquet"
    assert churnsift("build", *flags, "--left", "end_date", "--horizon", 30, "--out", out)[0] == 0
    rows = on(pd.read_parquet(out), JUNE)
    usage = pd.read_csv(files["usage"], parse_dates=["usage_date"], dayfirst=True)
    usage = window(usage, JUNE, 90, "usage_date").merge(pd.read_csv(files["subscriptions"]))
    totals = usage.groupby("account_id")["usage_count"].sum()
    assert_totals(rows, "saas_usage: total usage_count in last 90 days", totals)
    assert {"industry", "mrr_amount", "saas_tickets in last 30 days"} <= {*rows}


@pytest.fixture(scope="module")
def whole():
    return library.build(**by_role(company()), **ASKED)


def test_tables_that_each_call_their_key_id(whole):
    tables = company()
    usage = tables["usage"].merge(tables["subscriptions"], left_on="subscription_id", right_on="id")
    counts = window(usage, JUNE, 30, "day").groupby(usage["account_id"].astype(str)).size()
    assert_totals(on(whole, JUNE), "usage in last 30 days", counts)


def test_a_workbooks_sheets_are_files(whole, tmp_path):
    tables = company()
    tables["tickets"]["opened"] = tables["tickets"]["opened"].astype(str)
    tables["About"] = pd.DataFrame({"topic": ["source", "owner"], "note": ["billing", "finance"]})
    with pd.ExcelWriter(book := tmp_path / "crm.xlsx", engine="xlsxwriter") as writer:
        for name, frame in tables.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    table = library.build(book, None, book, **ASKED, out=tmp_path / "t.csv")
    pd.testing.assert_frame_equal(table, whole)
    again = library.build(book, like=tmp_path / "t.csv.recipe.json")
    pd.testing.assert_frame_equal(again, whole)
    draft = Draft().added("crm.xlsx", book.read_bytes())
    assert draft.unused_sheets == ["About"]
    assert [(file.role[0], file.customer) for file in draft.files] == [
        *(("c", "id"), ("c", "account_id"), ("e", "subscription_id"), ("e", "account_id"))
    ]


def test_one_log_in_two_files(tmp_path):
    first, second, both = (
        default_input(f"log_in_two_files/{name}") for name in ("h1", "h2", "all")
    )
    expected = library.build(events={"events": both}, horizon=60, out=tmp_path / "t.csv")
    pd.testing.assert_frame_equal(library.build(events=[second, first], horizon=60), expected)
    again = library.build(events=[first, second], like=tmp_path / "t.csv.recipe.json")
    pd.testing.assert_frame_equal(again, expected)


@pytest.mark.parametrize("how", ["overlapping", "by region", "twice", "with a new column"])
def test_other_ways_to_split_a_log(how):
    log = orders()
    is_first, is_second = {
        "overlapping": (log["date"] < "2024-09", log["date"] > "2024-05"),
        "by region": (log["customer_id"] < "c0100", log["customer_id"] >= "c0100"),
        "twice": (slice(None), slice(None)),
        "with a new column": (log["date"] < "2024-09", log["date"] >= "2024-09"),
    }[how]
    parts = {"orders_a": log[is_first], "orders_b": log[is_second].iloc[:, ::-1]}
    if how == "with a new column":
        parts["orders_b"] = parts["orders_b"].assign(channel="web")
    tables = (library.build(events=events, horizon=60) for events in (parts, {"orders": log}))
    pd.testing.assert_frame_equal(*tables)


def test_a_log_whose_rows_another_also_has_stays_a_log_of_its_own():
    log = orders()
    table = library.build(events={"payments": log, "refunds": log[::15]}, horizon=60)
    assert {"payments in last 30 days", "refunds in last 30 days"} <= {*table}


def test_current_and_former_customers_are_joined_but_two_exports_are_not():
    terms = subscriptions()
    parts = [terms[terms["ended"].isna()], terms.dropna()]
    pd.testing.assert_frame_equal(*(library.build(source, **ASKED) for source in (parts, terms)))
    older = terms.assign(ended=terms["ended"].where(terms["ended"] < "2024-10"))
    with pytest.raises(library.InputError, match="two exports of the same customers"):
        library.build([older, terms], **ASKED)


def test_a_file_that_was_purged_of_leavers_is_left_out(tmp_path):
    crm, log = (default_input(f"purged_customers/{name}") for name in ("crm", "orders"))
    table = library.build(crm, None, log, horizon=60, out=tmp_path / "t.csv")
    pd.testing.assert_frame_equal(table, library.build(events=log, horizon=60))
    again = library.build(crm, None, log, like=tmp_path / "t.csv.recipe.json")
    pd.testing.assert_frame_equal(again, table)
    some = pd.DataFrame({"customer_id": pd.read_csv(log)["customer_id"].unique()[::2]})
    assert "segment" in library.build(some.assign(segment=some.index % 3), None, log, horizon=60)


def test_a_log_that_was_purged_of_leavers_is_left_out():
    terms, log = subscriptions(customers=250), orders()
    kept = log[~log["customer_id"].isin(terms.loc[terms["ended"] < "2024-10", "customer_id"])]
    assert "gives the outcome away" in said(library.build(terms, None, kept, **ASKED))
    assert "gives the outcome away" not in said(library.build(terms, None, log, **ASKED))


def test_snapshots_dated_the_first_hold_no_future():
    files = [default_input(f"first_of_month/{name}") for name in ("accounts", "usage")]
    table = library.build(*files, left="cancelled", horizon=30)
    assert table["as_of"].dt.is_month_end.all()
    assert library.fit(table, shape="linear").summary(path=False)["test"]["auc"] < 0.62


def test_a_copy_of_a_built_table_keeps_its_recipe(tmp_path):
    files = [default_input(f"built_csv/{name}") for name in ("accounts", "usage")]
    library.build(*files, left="cancelled", horizon=90, out=tmp_path / "table.csv")
    copy, saved = shutil.copy(tmp_path / "table.csv", tmp_path / "copy.csv"), tmp_path / "m.json"
    found = churnsift_json("fit", copy, "--shape", "linear", "--c2", 0, "--out", saved)
    assert found["test"]["auc"] < 0.6
    assert len(pd.read_csv(io.StringIO(churnsift("score", saved, copy)[1]))) == 276
    model, database = library.load_model(saved), Sqlite()
    database.store(pd.read_csv(copy))
    assert len(database.query(to_sql(model))) == 276
    assert len(database.query(to_sql(model, all_dates=True))) == 4019
    shuffled = pd.read_csv(copy).sample(frac=1, random_state=0).to_csv(index=False).encode()
    assert library.read_table(shuffled).recipe == model.recipe


def test_a_table_and_its_recipe_are_written_together_or_not_at_all(tmp_path):
    (out := tmp_path / "t.csv").write_text("earlier")
    (tmp_path / "t.csv.recipe.json").mkdir()
    with pytest.raises(library.InputError, match="Cannot write"):
        library.build(events=orders(), horizon=30, out=out)
    assert out.read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2


def test_no_later_record_changes_an_attribute_of_a_companys_files(whole):
    tables = company()
    terms = tables["subscriptions"]
    for name in ("ended", "cancel_requested"):
        terms[name] = terms[name].mask(terms[name] > JUNE + days(90))
    terms.loc[terms["started"] > JUNE, ["mrr", "plan"]] = 999, "new"
    tables["usage"] = tables["usage"][
        (tables["usage"]["day"] <= JUNE) | (tables["usage"].index % 2 == 0)
    ]
    changed = library.build(**by_role(tables), **ASKED, until=END)
    before, after = (
        on(table, JUNE).drop(columns="churned").astype(object) for table in (whole, changed)
    )
    pd.testing.assert_frame_equal(before, after)


def test_ctrl_c_in_a_long_join_ends_the_command_quietly(monkeypatch, tmp_path):
    def slow(*_):
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        return "SELECT max(hash(range)) FROM range(200000000)"

    monkeypatch.setattr(RowsQuery, "rows", slow)
    orders().to_csv(log := tmp_path / "orders.csv", index=False)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        status, _, err = churnsift(
            "build", "--events", log, "--horizon", 30, "--out", tmp_path / "t.csv"
        )
    finally:
        signal.signal(signal.SIGALRM, before)
    assert status == 130 and "Traceback" not in err and not (tmp_path / "t.csv").exists()


@pytest.mark.parametrize("sheet", [("Plans", "plan_id"), ("Staff", "id")])
def test_a_sheet_that_only_lists_plans_or_staff_is_not_joined_by_its_numbers(sheet, tmp_path):
    terms = subscriptions().assign(customer_id=range(1, 501))
    with pd.ExcelWriter(file := tmp_path / "book.xlsx") as book:
        pd.DataFrame({sheet[1]: [1, 2, 3], "price": [9, 19, 49]}).to_excel(
            book, sheet_name=sheet[0], index=False
        )
        terms.to_excel(book, sheet_name="Accounts", index=False)
    table, alone = (library.build(source, left="ended", horizon=30) for source in (file, terms))
    pd.testing.assert_frame_equal(table, alone)
    assert f"[{sheet[0]}]: No column names customers" in said(table)
