"""The query from the raw records gives the list that `score` gives."""

import numpy as np
import pandas as pd
import pytest
from billing import END, by_role, company, days, invoice_lines, orders, subscriptions
from databases import Duckdb

import churnsift as library
from churnsift.core.base.errors import InputError
from churnsift.core.model.formula import Formula, Levels, Line
from churnsift.core.model.sql.from_records import from_records
from support import churnsift


def shop():
    """Invoice lines with returns, failed charges and two currencies, dated day-first."""
    lines = invoice_lines()
    lines["status"] = np.where(lines["invoice"].str[-1] == "7", "Failed", "paid")
    lines["currency"] = np.where(lines["customer_id"] < "c0050", "JPY", "USD")
    lines.loc[:1, "date"] = pd.Timestamp("2026-03-01")  # a mistyped year
    lines.loc[2:5, "customer_id"] = None
    lines.loc[6::9, "customer_id"] = "guest"
    lines.loc[lines["invoice"].duplicated(), ["status", "currency"]] = None
    later = (lines["date"] + days(lines.index % 30)).dt.strftime("%d/%m/%Y")
    lines["cancelled_at"] = later.where(lines["invoice"].str[-1] == "2")
    lines = lines.rename(columns={"qty": "qty "})
    return {"events": {"lines": lines.assign(date=lines["date"].dt.strftime("%d/%m/%Y"))}}, {}


def late_terms():
    """Terms that are renewed late and end after the export, monthly snapshots whose last month is
    not over, and a log that is out of date and spells its customers otherwise."""
    rng, terms = np.random.default_rng(0), []
    for row in subscriptions().itertuples():
        start = row.started
        while start <= END and not row.ended < start:
            terms.append((f"{row.Index:05d}", row.plan, start, start + days(30)))
            start += days(30 + rng.choice([0, 0, 4]))
    terms = pd.DataFrame(terms, columns=["customer_id", "plan", "started", "ended"])
    usage = terms[["customer_id"]].assign(month=terms["started"].dt.strftime("%Y-%m"))
    usage = usage.assign(hours=rng.gamma(2, 9, len(terms)).round(1), seen=terms["started"])
    calls = pd.DataFrame({"customer_id": terms["customer_id"].astype(int), "day": terms["started"]})
    records = {"customers": {"terms": terms}, "snapshots": {"usage": usage}}
    calls = calls[calls["day"] < "2024-11-20"]
    calls = calls.assign(day=calls["day"].dt.strftime("%Y-%m-%d 21:30:00 -0500"))
    return records | {"events": {"calls": calls}}, {"left": "ended"}


def spread_out():
    """Accounts with the currency and the notice, subscriptions with trials and add-ons, charges
    that are refunded in part or cancelled weeks later, and a log of refunds for another log."""
    rng, terms = np.random.default_rng(0), company()["subscriptions"]
    accounts = terms[:500][["account_id", "started", "cancel_requested"]].assign(
        gone=terms["ended"]
    )
    accounts["currency"] = np.where(accounts.index % 3, "USD", "JPY")
    sales = orders(customers=500).rename(columns={"customer_id": "account_id"})
    sales["account_id"] = sales["account_id"].str[1:].astype(int) + 1
    is_old = sales["date"] < END - days(25)
    charges = sales.assign(amount_refunded=sales["amount"] / 2 * (rng.random(len(sales)) < 0.2))
    charges["status"] = np.where(is_old & (rng.random(len(sales)) < 0.25), "cancelled", "paid")
    sales["order_id"] = sales.index + 7000
    refunds = sales[["order_id", "date", "amount"]][::7]
    customers = {"accounts": accounts, "terms": terms.drop(columns="cancel_requested")}
    events = {"orders": sales, "charges": charges, "refunds": refunds}
    return {"customers": customers, "events": events}, {"left": "gone"}


def cancellations():
    """A file of cancellations, some withdrawn, and charges that are net of later refunds."""
    terms, sales = subscriptions(), orders(customers=500)
    rows = terms[["customer_id"]].assign(requested_on=terms["ended"].fillna(END - days(5)))
    rows = rows.assign(ended=rows["requested_on"] + days(20))[
        terms["ended"].notna() | (terms.index % 9 == 0)
    ]
    rows["withdrawn_on"] = rows["requested_on"].where(rows.index % 18 == 0)
    repaid = sales["amount"] * (sales.index % 8 == 0)
    sales = sales.assign(amount=sales["amount"] - repaid, refund_amount=repaid)
    sales["refunded_at"] = (sales["date"] + days(15)).where(repaid > 0)
    customers = {"members": terms.drop(columns="ended"), "cancellations": rows}
    return {"customers": customers, "events": {"sales": sales}}, {"left": "ended"}


CASES = {
    "cancellations": cancellations,
    "spread": spread_out,
    "company": lambda: (by_role(company()), {"left": "ended"}),
    "shop": shop,
    "terms": late_terms,
}


def of_every_attribute(model, table):
    """So that a fault in any shows in the scores."""
    terms = []
    for k, column in enumerate(table.attributes):
        common, values = (
            {"name": column.name, "notation": column.notation},
            table.frame[column.name],
        )
        if column.kind == "category":
            points = {level: np.sin(k + j) for j, level in enumerate(values.cat.categories)}
            terms.append(Levels(**common, levels=points, blank=0.3))
        else:
            terms.append(
                Line(**common, kind="number", slope=np.cos(k) / values.std(), mean=0, blank=k)
            )
    return model.replace(formula=Formula(intercept=0, terms=tuple(terms)), counts=None)


@pytest.fixture(scope="module", params=CASES)
def case(request):
    records, options = CASES[request.param]()
    built = library.build(**records, **options, horizon=30)
    table = library.read_table(built)
    model = library.fit(table, shape="linear", loss="squared", c2=0, max_attributes=2).keep()
    return records, built, model, of_every_attribute(model, table)


def assert_equal(found, expected):
    found, expected = (
        frame.set_index(frame.iloc[:, 0].astype(str))["score"] for frame in (found, expected)
    )
    pd.testing.assert_series_equal(found.sort_index(), expected.sort_index(), atol=1e-6)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_it_equals_score(case, dialect, request):
    records, built, model, everything = case
    database = Duckdb() if dialect == "duckdb" else request.getfixturevalue("postgres")
    tables = {name: frame for files in records.values() for name, frame in files.items()}
    for name, frame in tables.items():
        database.store(frame, name=name)
    today = library.read_table(built.assign(churned=built.index % 2), split_rows=True).frame
    today = today[today["as_of"] == END]
    today["score"] = everything.formula.scores(today)
    assert_equal(database.query(from_records(everything, dialect)), today)
    assert_equal(database.query(from_records(model, dialect)), model.score(**records))
    name, frame = tables.popitem()
    database.store(frame[:0], name=name)
    database.store(frame, name="Other name")
    found = database.query(from_records(model, dialect, {name: "Other name"}, as_of="2024-12-20"))
    assert_equal(found, model.score(**records, as_of="2024-12-20"))


def test_the_command_refuses_what_it_cannot_make_right(case, lines, tmp_path):
    case[2].save(saved := tmp_path / "m.json")
    status, query, _ = churnsift("sql", saved, "--from-records", "--probability")
    assert status == 0 and "for PostgreSQL" in query and "AS probability" in query
    lines.save(plain := tmp_path / "plain.json")
    for model, asked, words in (
        (saved, ("--dialect", "sqlite"), "not for SQLite"),
        (saved, ("--table", "nothing=x"), "no records 'nothing'"),
        (plain, (), "has no recipe"),
    ):
        status, _, err = churnsift("sql", model, "--from-records", *asked)
        assert status == 2 and words in err


@pytest.mark.parametrize("case", ["shop"], indirect=True)
def test_a_damaged_recipe_is_refused_as_score_refuses_it(case, tmp_path):
    records, _, model, _ = case
    model.save(saved := tmp_path / "m.json")
    saved.write_text(saved.read_text().replace('"day-first"', '"sideways"'))
    damaged = library.load_model(saved)
    with pytest.raises(InputError, match="damaged") as refusal:
        damaged.score(**records)
    status, _, err = churnsift("sql", saved, "--from-records")
    assert status == 2 and refusal.value.notice.text in " ".join(err.split())
