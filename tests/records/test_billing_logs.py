"""What a row of a log means: refunds, failed charges, invoice lines, currencies and numbers."""

import numpy as np
import pandas as pd
import pytest
from billing import END, assert_totals, days, invoice_lines, on, orders, window

import churnsift as library
from demo_records import said
from support import churnsift, shared

ORDERS, JUNE = orders(), pd.Timestamp("2024-06-30")
ACTIVITY = ["customer_id", "as_of", "orders: days since last", "orders in last 90 days", "churned"]


def built(log, **options):
    return library.build(events={"orders": log}, **{"horizon": 60} | options)


def billing_input(name):
    return pd.read_csv(shared(f"inputs/billing/{name}.csv"), parse_dates=["date"])


@pytest.fixture(scope="module")
def clean():
    return built(ORDERS)


def after_the_last_order(count):
    """Rows a month apart, for customers who are never seen again."""
    last = ORDERS.drop_duplicates("customer_id", keep="last")
    last = last[last["date"] < END - days(60)]
    rows = pd.concat(last.assign(date=last["date"] + days(25 * k)) for k in range(1, count + 1))
    return rows[rows["date"] <= END]


@pytest.mark.parametrize("name", ["refund_rows/orders", "flat_refunds/orders"])
def test_totals_are_net_and_a_refund_is_no_sign_of_life(name):
    log = billing_input(name)
    table = built(log)
    assert table["churned"].sum() == 315
    pd.testing.assert_frame_equal(table[ACTIVITY], built(log[log["amount"] > 0])[ACTIVITY])
    totals = window(log, JUNE, 90).groupby("customer_id")["amount"].sum()
    assert_totals(on(table, JUNE), "orders: total amount in last 90 days", totals)


@pytest.mark.parametrize("marks", [{"type": ("sale", "Refund")}, {"is_refund": (0, 1)}, None])
def test_refunds_that_are_marked_or_have_an_unknown_name(clean, marks):
    back, name = after_the_last_order(1), "amount" if marks else "kwota"
    signed = pd.concat([ORDERS, back.assign(amount=-back["amount"])])
    log = signed.rename(columns={"amount": name})
    for column, values in (marks or {}).items():
        log = log.assign(amount=log[name].abs(), **{column: np.take(values, log[name] < 0)})
    table = built(log)
    pd.testing.assert_frame_equal(table[ACTIVITY], clean[ACTIVITY])
    totals = window(signed, JUNE, 90).groupby("customer_id")["amount"].sum()
    assert_totals(on(table, JUNE), f"orders: total {name} in last 90 days", totals)
    assert built(log, as_is="refunds")["churned"].mean() < clean["churned"].mean()


def test_the_debits_of_a_bank_account_are_no_refunds(clean):
    log = ORDERS.assign(amount=ORDERS["amount"] * np.where(ORDERS.index % 5, -1, 1))
    pd.testing.assert_frame_equal(built(log)[ACTIVITY], clean[ACTIVITY])


def test_only_successful_charges_are_spend_or_activity():
    log = billing_input("failed_charges/charges")
    table, paid = built(log), built(log[log["status"] == "succeeded"])
    pd.testing.assert_frame_equal(table[paid.columns], paid)
    failed = window(log[log["status"] == "failed"], JUNE, 90).groupby("customer_id").size()
    assert_totals(on(table, JUNE), "orders with status failed in last 90 days", failed)


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [
        ("paid", (True, False), {}),
        ("Zahlstatus", ("bezahlt", "abgelehnt"), {}),
        ("st", ("S", "F"), {}),  # only the pattern says so
        ("result", (200, 402), {"only": {"result": 200}}),
    ],
)
def test_failures_under_other_names(clean, column, values, options):
    log = pd.concat(
        [
            ORDERS.assign(**{column: values[0]}),
            after_the_last_order(3).assign(**{column: values[1]}),
        ]
    )
    pd.testing.assert_frame_equal(built(log, **options)[clean.columns], clean)


def test_only_is_repeatable_and_names_a_mistake(tmp_path):
    log = ORDERS.assign(via=np.take(["web", "shop", "test"], ORDERS.index % 3))
    log.to_csv(file := tmp_path / "orders.csv", index=False)
    command = "build", "--events", file, "--horizon", 60, "--out", tmp_path / "t.parquet"
    assert churnsift(*command, "--only", "via=web", "--only", "via=SHOP")[0] == 0
    table, expected = (
        pd.read_parquet(tmp_path / "t.parquet"),
        built(log[log["via"] != "test"], until=END),
    )
    pd.testing.assert_frame_equal(table[ACTIVITY], expected[ACTIVITY])
    for only, words in (
        ("via=wbe", "is never 'wbe'"),
        ("way=web", "No log"),
        ("web", "status=paid"),
    ):
        status, _, err = churnsift(*command, "--only", only)
        assert status == 2 and words in err


def check_invoices(rows, name, log, day, invoice, quantity, price):
    """`log` has the columns customer and date."""
    recent = window(log.assign(revenue=log[quantity] * log[price]), day, 90)
    bought = recent[recent[quantity] > 0].groupby("customer")
    assert_totals(rows, f"{name} in last 90 days", bought[invoice].nunique())
    totals = recent.groupby("customer")["revenue"].sum()
    assert_totals(rows, f"{name}: total revenue in last 90 days", totals)
    assert not [column for column in rows if invoice in column or price in column]
    return bought


def test_invoices_are_counted_and_quantity_times_price_is_summed():
    log = billing_input("invoice_lines/orders")
    rows, log = on(built(log), JUNE), log.rename(columns={"customer_id": "customer"})
    check_invoices(rows, "orders", log, JUNE, "invoice_no", "quantity", "unit_price")


def test_what_each_line_repeats_of_its_invoice_is_summed_once():
    log = invoice_lines().query("qty > 0").rename(columns={"invoice": "beleg"})
    log["order_total"] = (log["qty"] * log["unit_price"]).groupby(log["beleg"]).transform("sum")
    totals = (
        window(log.drop_duplicates("beleg"), JUNE, 90).groupby("customer_id")["order_total"].sum()
    )
    assert_totals(on(built(log), JUNE), "orders: total order_total in last 90 days", totals)


def test_online_retail_needs_only_a_horizon(tmp_path):
    file, out = shared("data/history/online_retail.csv.xz"), tmp_path / "table.csv"
    assert churnsift("build", "--events", file, "--horizon", 90, "--out", out)[0] == 0
    log = pd.read_csv(file).rename(columns={"CustomerID": "customer", "InvoiceDate": "date"})
    table = pd.read_csv(out, parse_dates=["as_of"], low_memory=False)
    last, summer = pd.Timestamp("2011-12-09"), pd.Timestamp("2011-08-31")
    for day in (summer, last):
        columns = "InvoiceNo", "Quantity", "UnitPrice"
        bought = check_invoices(rows := on(table, day), "online_retail", log, day, *columns)
        assert sorted(rows.index) == sorted(bought.groups)
    back = window(log[log["Quantity"] > 0], summer + days(90), 90)["customer"]
    assert (on(table, summer)["churned"] == ~on(table, summer).index.isin(back)).all()
    listed = library.fit(out, shape="linear", loss="squared", max_attributes=2).keep().score(out)
    assert sorted(listed["CustomerID"].astype(float)) == sorted(rows.index)
    assert (listed["as_of"] == last).all()


def test_currencies_share_no_scale():
    log = billing_input("mixed_currencies/payments")
    rows = on(built(log), JUNE)
    assert "orders: total amount in last 90 days" not in rows
    for currency, in_currency in window(log, JUNE, 90).groupby("currency"):
        totals = in_currency.groupby("customer_id")["amount"].sum()
        assert_totals(rows, f"orders: total amount in {currency} in last 90 days", totals)
    signed = log["currency"].map({"usd": "$", "jpy": "¥"}) + log["amount"].astype(str)
    assert "mixes the currencies" in said(built(log.drop(columns="currency").assign(amount=signed)))


def test_identifiers_and_calendar_numbers_are_never_summed(clean):
    rng, dates = np.random.default_rng(0), ORDERS["date"].dt
    numbers = {
        "receipt_no": rng.permutation(len(ORDERS)) + 1,
        "lfd": ORDERS.index * 3 + 5000,
        "artikel": rng.integers(410_000, 419_999, len(ORDERS)),
        "last4": ORDERS["customer_id"].str[1:].astype(int) * 37 % 9000 + 1000,
        "year": dates.year,
        "month": dates.month,
        "bp": dates.year * 100 + dates.month,
        "kw": dates.isocalendar().week,
        "hour_of_day": rng.integers(0, 24, len(ORDERS)),
        "http_status": rng.choice([200, 404], len(ORDERS)),
        "mcc": rng.choice([5411, 5812, 5999], len(ORDERS)),
        "store_code": rng.integers(1, 4, len(ORDERS)),
    }
    table = built(ORDERS.assign(**numbers, items=rng.integers(1, 9, len(ORDERS))))
    summed = {name.split()[2] for name in table if ": total" in name or ": average" in name}
    assert summed == {"amount", "items"} and "orders with store_code 2 in last 90 days" in table
    assert not [name for name in table if "with bp" in name]
    pd.testing.assert_frame_equal(table[clean.columns], clean)


def test_a_priority_or_a_rating_is_averaged_and_not_summed():
    scale = np.random.default_rng(0).integers(1, 5, len(ORDERS))
    table = built(ORDERS.assign(priority=scale, csat_rating=5 - scale))
    made = {" ".join(name.split()[1:3]) for name in table if "priority" in name or "csat" in name}
    assert made == {"average priority", "average csat_rating"}


def test_orders_are_dated_by_the_column_that_all_of_them_have(clean):
    log = ORDERS.copy()
    log.insert(0, "paid_at", (log["date"] + days(2)).where(log.index % 9 > 0))
    log.insert(0, "fulfilled_at", log["date"] + days(3))
    pd.testing.assert_frame_equal(built(log), clean)


def test_tenure_in_a_single_cohort_is_not_chosen(clean):
    table = library.build(events=shared("data/history/grocery.csv"), horizon=90)
    analysis = library.fit(table, shape="linear", c2=0, max_attributes=4)
    assert "tenure in days on record" not in analysis.attributes
    assert analysis.summary(path=False)["test"]["auc"] > 0.72
    asked = {"keep": "tenure in days on record", "require": "tenure in days on record"}
    model = library.fit(table, shape="linear", c2=0, max_attributes=1, **asked).keep()
    assert len(model.score(table)) == 287  # as a stored model that has it must go on doing
    assert "tenure in days on record" in [c.name for c in library.read_table(clean).attributes]


@pytest.mark.parametrize(
    ("name", "values"),
    [("free_cancellation", "yes no"), ("paid_shipping", "yes no"), ("ticket", "return single")],
)
def test_a_word_in_an_ordinary_column_makes_no_failure_or_refund(clean, name, values):
    log = ORDERS.assign(**{name: np.where(ORDERS.index % 4, *values.split()[::-1])})
    pd.testing.assert_frame_equal(built(log)[clean.columns], clean)


def test_cancelled_orders_guests_and_an_email_as_the_customer(clean):
    cancelled = after_the_last_order(1).assign(cancelled_at=lambda log: log["date"])
    log = pd.concat([ORDERS, cancelled, ORDERS[::5].assign(customer_id="0")], ignore_index=True)
    log = log.rename(columns={"customer_id": "billing_email"}).assign(order_id=log.index + 500)
    table = built(log).rename(columns={"billing_email": "customer_id"})
    pd.testing.assert_frame_equal(table, clean)
    with pytest.raises(library.InputError, match="nobody would ever come back"):
        built(log.rename(columns={"billing_email": "wer"}))


def test_amounts_in_a_new_currency_are_not_taken_for_nothing(tmp_path):
    log = ORDERS.assign(currency=np.where(ORDERS["customer_id"] < "c0100", "JPY", "USD"))
    built(log, out=tmp_path / "t.csv")
    with pytest.raises(library.InputError, match="none of 'JPY', 'USD'"):
        library.build(events=log.replace("JPY", "EUR"), like=tmp_path / "t.csv.recipe.json")
    blank = built(log.assign(currency=log["currency"].mask(log.index % 9 == 0)))
    totals = window(log, JUNE, 90).groupby("customer_id")["amount"].sum()
    rows = on(blank, JUNE).filter(regex="total .* last 90 days$").sum(axis=1).to_frame("all")
    assert_totals(rows, "all", totals)


@pytest.mark.parametrize("statuses", ["unpaid paid", "on_hire returned"])
def test_a_stage_that_every_order_goes_through_is_no_failure(clean, statuses):
    log = ORDERS.assign(status=np.where(ORDERS["date"] > END - days(25), *statuses.split()))
    pd.testing.assert_frame_equal(built(log)[clean.columns], clean)


def test_an_order_counts_until_it_is_cancelled(clean):
    log = ORDERS.assign(cancelled_at=(ORDERS["date"] + days(40)).where(ORDERS.index % 8 == 0))
    log["status"] = np.where(log["cancelled_at"].isna(), "paid", "cancelled")
    table, back = built(log), log.dropna().assign(date=log["cancelled_at"], amount=-log["amount"])
    pd.testing.assert_frame_equal(table[ACTIVITY], clean[ACTIVITY])
    totals = (
        window(pd.concat([log, back.dropna()]), JUNE, 30).groupby("customer_id")["amount"].sum()
    )
    assert_totals(on(table, JUNE), "orders: total amount in last 30 days", totals)


def test_a_status_on_an_invoices_first_line_holds_for_all():
    log = invoice_lines().query("qty > 0")
    status = pd.Series(np.where(log["invoice"].str[-1] == "3", "voided", "paid"), log.index)
    table = built(log.assign(status=status.mask(log["invoice"].duplicated())))
    expected = built(log[status == "paid"], until=END)
    pd.testing.assert_frame_equal(table[expected.columns], expected)
