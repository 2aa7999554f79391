"""Money that was paid back, in a column beside the sale, in a log of its own, or on a later day."""

import numpy as np
import pandas as pd
import pytest
from billing import END, assert_totals, days, invoice_lines, on, orders, subscriptions, window

import churnsift as library

ORDERS, JUNE = orders(), pd.Timestamp("2024-06-30")
TOTAL, ACTIVITY = "orders: total amount in last 30 days", ["orders in last 90 days", "churned"]
REPAID = ORDERS["amount"] * np.random.default_rng(0).choice(
    [0, 0.5, 1], len(ORDERS), p=[0.8, 0.1, 0.1]
)


def built(log, **others):
    return library.build(events=others | {"orders": log}, horizon=60)


@pytest.fixture(scope="module")
def clean():
    return built(ORDERS)


def assert_net(table, paid_back_on, name=TOTAL):
    rows = pd.concat([ORDERS, ORDERS.assign(amount=-REPAID, date=paid_back_on)])
    totals = window(rows, JUNE, 30).groupby("customer_id")["amount"].sum()
    assert_totals(on(table, JUNE), name, totals)


@pytest.mark.parametrize(
    ("name", "sign", "has_status"),
    [("amount_refunded", 1, False), ("Refunded Amount", 1, True), ("refunds", -1, False)],
)
def test_a_column_of_refunds_is_taken_off_the_sale_once(name, sign, has_status):
    log = ORDERS.assign(**{name: sign * REPAID, "tax_amount": ORDERS["amount"] / 5})
    if has_status:
        cases = [REPAID == 0, log["amount"] > REPAID]
        log["status"] = np.select(cases, ["paid", "partially_refunded"], "refunded")
    assert_net(table := built(log), ORDERS["date"])
    totals = window(ORDERS.assign(back=REPAID), JUNE, 30).groupby("customer_id")["back"].sum()
    assert_totals(on(table, JUNE), f"orders: total {name} in last 30 days", totals)


def test_an_amount_that_is_net_already_is_not_lowered_again():
    log = ORDERS.assign(amount=ORDERS["amount"] - REPAID, amount_refunded=REPAID)
    assert_net(built(log), ORDERS["date"])


def test_a_dated_refund_counts_on_its_own_day_and_for_its_own_amount(clean):
    later = (ORDERS["date"] + days(ORDERS.index % 50)).where(REPAID > 0)
    status = np.where(REPAID > 0, "refunded", "paid")
    table = built(ORDERS.assign(refund_amount=REPAID, refunded_at=later, status=status))
    assert_net(table, later)
    pd.testing.assert_frame_equal(table[ACTIVITY], clean[ACTIVITY])
    assert not [name for name in table if "status" in name]


def test_a_refund_that_each_line_repeats_is_taken_off_once():
    log = invoice_lines().query("qty > 0")
    log["refunded_amount"] = 0.25 * (log["invoice"].str[-1] == "3")
    log["total"] = (log["qty"] * log["unit_price"]).groupby(log["invoice"]).transform("sum")
    recent = window(log.assign(revenue=log["qty"] * log["unit_price"]), JUNE, 30)
    back = recent.drop_duplicates("invoice").groupby("customer_id")["refunded_amount"].sum()
    totals = recent.groupby("customer_id")["revenue"].sum() - back
    rows = on(built(log), JUNE)
    assert on(built(log.drop(columns="total")), JUNE).equals(rows.filter(regex="^(?!.* total in)"))
    for name in ("revenue", "total"):
        assert_totals(rows, f"orders: total {name} in last 30 days", totals)


@pytest.mark.parametrize(("key", "sign"), [("customer_id", 1), ("order_id", -1)])
def test_a_log_of_refunds_lowers_the_sales_and_says_nothing_of_who_is_active(clean, key, sign):
    log, later = ORDERS.assign(order_id=ORDERS.index + 9000), ORDERS["date"] + days(12)
    refunds = log[[key]].assign(date=later, amount=sign * REPAID)[(REPAID > 0) & (later <= END)]
    assert_net(table := built(log, refunds=refunds), later)
    pd.testing.assert_frame_equal(table[ACTIVITY], clean[ACTIVITY])
    both = log.assign(amount_refunded=REPAID)  # the same refunds, which must not count twice
    assert_net(built(both, refunds=refunds), later)
    for word in ("refunded", "cancelled"):
        marked = log.assign(
            status=np.where((log["amount"] == REPAID) & (later <= END), word, "paid")
        )
        pd.testing.assert_frame_equal(built(marked, refunds=refunds), table)


@pytest.mark.parametrize(
    ("key", "reference"),
    [("invoice_no", "invoice_no"), ("order_id", "parent_id"), ("Invoice Number", "Applies To")],
)
def test_a_refunds_own_number_is_never_taken_for_its_customer(key, reference):
    log = ORDERS.assign(customer_id=ORDERS["customer_id"].str[1:].astype(int) + 1)
    log[key] = log.index + 1001
    refunds = log.assign(amount=REPAID)[REPAID > 0]
    numbered = refunds.drop(columns="customer_id").rename(columns={key: reference})
    numbered.insert(0, "refund_id", range(1, len(refunds) + 1))
    assert built(log, refunds=numbered)[TOTAL].equals(built(log, refunds=refunds)[TOTAL])


def test_a_credit_notes_number_names_no_sale_and_refunds_without_a_key_are_refused():
    log = ORDERS.assign(**{"Ticket #": ORDERS.index + 1})
    refunds = log.assign(amount=REPAID)[REPAID > 0].drop(columns="customer_id")
    refunds.insert(0, "Credit No", range(1, len(refunds) + 1))
    assert_net(built(log, refunds=refunds.rename(columns={"Ticket #": "Orig"})), ORDERS["date"])
    with pytest.raises(library.InputError, match="refunds: say which column names the customers"):
        built(log, refunds=refunds.drop(columns="Ticket #"))


@pytest.mark.parametrize("has_column", [False, True])
def test_a_log_of_refunds_that_are_all_alike_still_lowers_the_sales(has_column):
    refunds, log = ORDERS[::8].assign(amount=5.0), ORDERS.copy()
    if has_column:
        log["amount_refunded"] = 5.0 * (log.index % 8 == 0)
    rows = window(pd.concat([ORDERS, refunds.assign(amount=-5.0)]), JUNE, 30)
    totals = rows.groupby("customer_id")["amount"].sum()
    assert_totals(on(built(log, refunds=refunds), JUNE), TOTAL, totals)


def test_negative_rows_beside_a_column_of_refunds_leave_their_log_in_use():
    credits, later = ORDERS[3::50].assign(amount=-1.5), ORDERS["date"] + days(12)
    refunds = ORDERS.assign(amount=REPAID, date=later)[(REPAID > 0) & (later <= END)]
    table = built(pd.concat([ORDERS.assign(amount_refunded=REPAID), credits]), refunds=refunds)
    rows = pd.concat([ORDERS, credits, refunds.assign(amount=-refunds["amount"])])
    totals = window(rows, JUNE, 30).groupby("customer_id")["amount"].sum()
    assert_totals(on(table, JUNE), TOTAL, totals)


def test_refunds_have_the_currency_of_their_customers_sales():
    log = ORDERS.assign(currency=np.where(ORDERS["customer_id"] < "c0100", "JPY", "USD"))
    table = built(log, refunds=ORDERS.assign(amount=REPAID)[REPAID > 0])
    table["both"] = table.filter(regex="^orders: total amount in ... in last 30 days$").sum(axis=1)
    assert_net(table, ORDERS["date"], "both")


@pytest.mark.parametrize(
    "form", ["status", "partial", "reason", "amount", "net", "both", "implied"]
)
def test_an_undated_refund_that_comes_with_the_leaving_does_not_foretell_it(form):
    terms = subscriptions(customers=1500)
    charges = pd.concat(terms.assign(date=terms["started"] + days(30 * k)) for k in range(12))
    charges = charges[charges["date"] < charges["ended"].fillna(END)]
    is_last = (charges["ended"] - charges["date"]).dt.days <= 30
    log = charges[["customer_id", "date"]].assign(amount=charges["mrr"])
    repaid = log["amount"] * is_last
    marks = {
        "status": {"status": np.where(is_last, "refunded", "paid")},
        "partial": {"status": np.where(is_last, "partially_refunded", "paid")},
        "reason": {"refund_reason": np.where(is_last, "requested", None)},
        "amount": {"amount_refunded": repaid},
        "net": {"amount_refunded": repaid, "amount": log["amount"] - repaid},
        "implied": {"net_amount": 0.97 * log["amount"] - repaid},
        "both": {"amount_refunded": repaid, "net_amount": log["amount"] - repaid},
    }
    marked, plain = (
        library.build(terms, events={"orders": orders}, left="ended", horizon=30)
        for orders in (log.assign(**marks[form]), log)
    )
    pd.testing.assert_frame_equal(marked[plain.columns], plain)
    for name in marked.columns.difference(plain.columns):
        expected = plain[name.replace("net_", "")] if "net_" in name else 0 * plain[TOTAL]
        np.testing.assert_array_equal(marked[name].fillna(0), expected.fillna(0))


def test_a_net_amount_that_was_left_out_can_be_kept():
    log = orders(customers=1500)
    log["net_amount"] = log["amount"].mask((log.index % 6 == 0) & (log["date"] < END - days(25)), 0)
    name = "orders: total net_amount in last 30 days"
    assert name not in built(log)
    assert name in library.build(events={"orders": log}, horizon=60, keep="net_amount")


def test_a_status_that_the_newest_orders_lack_was_set_later():
    rng, log = np.random.default_rng(0), orders(customers=1500)
    is_cancelled = rng.random(len(log)) < 0.15
    is_known = log["date"] + days(rng.integers(5, 30, len(log))) <= END
    for marked, delay in ((is_cancelled & is_known, 31), (is_cancelled, 0)):
        table = built(log.assign(status=np.where(marked, "cancelled", "paid")))
        undone = log[marked].assign(amount=-log["amount"], date=log["date"] + days(delay))
        totals = window(pd.concat([log, undone]), JUNE, 30).groupby("customer_id")["amount"].sum()
        assert_totals(on(table, JUNE), TOTAL, totals)
