"""What the form proposes with no correction, whatever the order of the files."""

import pandas as pd
import pytest
from billing import END, days, orders, subscriptions
from databases import Duckdb

import churnsift as library
from churnsift.core.base.control import Control
from churnsift.core.model.sql.from_records import from_records
from churnsift.core.session.draft import Draft

ACCOUNTS = subscriptions(customers=250).drop(columns="mrr")
ORDERS = orders().merge(ACCOUNTS.drop(columns="plan"))
ORDERS = ORDERS[(ORDERS["date"] >= ORDERS["started"]) & ~(ORDERS["date"] > ORDERS["ended"])]
ORDERS = ORDERS.drop(columns=["started", "ended"]).rename(columns={"date": "created_at"})
CURRENT, FORMER = ACCOUNTS[ACCOUNTS["ended"].isna()], ACCOUNTS.dropna()
CANCELLED = ORDERS["created_at"].where(ORDERS.index % 20 == 0)
CASES = {
    "cancelled orders": {"accounts": ACCOUNTS, "orders": ORDERS.assign(cancelled_at=CANCELLED)},
    "invoices for periods": {
        "accounts": ACCOUNTS,
        "orders": ORDERS.assign(period_end=ORDERS["created_at"] + days(30)),
    },
    "an unfamiliar name": {
        "accounts": ACCOUNTS.rename(columns={"ended": "date_out"}),
        "orders": ORDERS,
    },
    "an unfamiliar key": {
        "accounts": ACCOUNTS.rename(columns={"customer_id": "Mitglied"}),
        "orders": ORDERS.rename(columns={"customer_id": "Mitglied"}),
    },
    "a key under another name": {
        "accounts": ACCOUNTS,
        "orders": ORDERS.rename(columns={"customer_id": "Organization"}),
    },
    "an opt-out": {
        "accounts": ACCOUNTS.assign(mail_unsubscribed=ACCOUNTS["started"][::3]).iloc[:, ::-1],
        "orders": ORDERS,
    },
    "cancellations with a plain date": {
        "accounts": ACCOUNTS.drop(columns="ended"),
        "cancellations": FORMER[["customer_id"]].assign(created_at=FORMER["ended"]),
        "orders": ORDERS,
    },
    "a file of cancellations": {
        "accounts": ACCOUNTS.drop(columns="ended"),
        "cancellations": FORMER[["customer_id"]].assign(cancelled_at=FORMER["ended"], why="price"),
        "orders": ORDERS,
    },
    "current and former": {
        "active": CURRENT.drop(columns="ended").assign(seats=2),
        "former": FORMER,
        "orders": ORDERS,
    },
}


def drafted(tables, like=None):
    draft = Draft(like=like)
    for name, frame in tables:
        draft = draft.added(f"{name}.csv", frame.to_csv(index=False).encode())
    return draft


@pytest.fixture(scope="module")
def expected():
    return library.build(ACCOUNTS, None, {"orders": ORDERS}, left="ended", horizon=30)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("tables", CASES.values(), ids=CASES)
def test_the_leaving_date_is_found(expected, tables, order):
    frame = drafted(list(tables.items())[::order]).build(Control()).frame
    assert "orders: total amount in last 30 days" in frame
    shared = ["as_of", "tenure in days", "plan", "churned"]
    pd.testing.assert_frame_equal(frame[shared], expected[shared])


@pytest.mark.parametrize("case", ["a file of cancellations", "current and former"])
def test_leavers_in_a_file_of_their_own_next_month(case):
    built = drafted(CASES[case].items()).build(Control())
    again = drafted(CASES[case].items(), built.recipe).build(Control())
    pd.testing.assert_frame_equal(again.frame, built.frame)
    if len(built.recipe.parts) == 3:
        model = library.fit(built.labelled(str), shape="linear", c2=0, max_attributes=2).keep()
        database = Duckdb()
        database.tables = CASES[case]
        listed = database.query(from_records(model, "duckdb"))["customer_id"]
        assert sorted(listed) == CURRENT["customer_id"].tolist()


def test_cancellations_beside_only_current_customers_are_refused():
    tables = CASES["a file of cancellations"] | {"accounts": CURRENT.drop(columns="ended")}
    with pytest.raises(library.InputError, match="the former ones too"):
        drafted(tables.items()).build(Control())


def test_without_a_leaving_date_the_payments_say_who_is_active():
    accounts = ACCOUNTS.drop(columns="ended").assign(card_expires=END + days(ACCOUNTS.index * 3))
    tables = {"tickets": orders(1).drop(columns="amount"), "accounts": accounts, "orders": ORDERS}
    assert "no event in orders" in drafted(tables.items()).build(Control()).definition


def test_notice_is_not_taken_for_the_end():
    terms = ACCOUNTS.assign(canceled_at=(ACCOUNTS["ended"] - days(9)).clip(ACCOUNTS["started"]))
    assert drafted([("terms", terms)]).label[1] == "ended"
