"""What a subscription means: late renewals, trials, notice, add-ons and time zones."""

import numpy as np
import pandas as pd
import pytest
from billing import END, assert_totals, company, days, on, orders, subscriptions

import churnsift as library
from demo_records import said
from support import shared

TERMS, JUNE = subscriptions(), pd.Timestamp("2024-06-30")


def built(frame, left="ended", **options):
    return library.build(frame, left=left, horizon=30, **options)


def billing_input(name, *dates):
    return pd.read_csv(shared(f"inputs/billing/{name}.csv"), parse_dates=list(dates))


@pytest.fixture(scope="module")
def clean():
    return built(TERMS)


def test_a_late_renewal_is_no_churn_and_tenure_runs_on():
    terms = billing_input("late_renewals/terms", "started", "expires")
    table, by_customer = built(terms, "expires"), terms.groupby("customer_id")
    assert 0.07 < table["churned"].mean() < 0.09
    rows = on(table, JUNE)
    assert_totals(rows, "tenure in days", (JUNE - by_customer["started"].min()).dt.days)
    assert_totals(rows, "churned", by_customer["expires"].max() <= JUNE + days(30))
    assert on(table, "2024-11-30")["churned"].isna().all()  # a late renewal could still come
    assert built(terms, "expires", grace=0)["churned"].mean() > 0.3
    assert 0.15 < built(terms, "expires", grace=3)["churned"].mean() < 0.3


def test_customers_who_are_won_back_had_left():
    rng, gone = np.random.default_rng(0), TERMS.dropna()
    back = gone.assign(started=gone["ended"] + days(rng.integers(2, 200, len(gone))), ended=pd.NaT)
    assert built(pd.concat([TERMS, back[back["started"] <= END]])).attrs["recipe"]["grace"] == 0


@pytest.mark.parametrize("name", ["trial_end", "free_until"])
def test_a_trial_that_lapses_is_no_churn(name):
    terms = billing_input("trials_never_paid/subscriptions", "started_at", "trial_end", "ended_at")
    table = built(terms.rename(columns={"trial_end": name}), "ended_at")
    paying = terms[(terms["trial_end"] <= JUNE) & ~(terms["ended_at"] <= JUNE)]
    assert sorted(on(table, JUNE).index) == sorted(paying["customer_id"])
    assert not table["customer_id"].isin(terms.query("ended_at == trial_end")["customer_id"]).any()


def test_trials_in_rows_of_their_own(clean):
    trials = TERMS[:200].assign(plan="Trial", mrr=0, customer_id="t" + TERMS["customer_id"][:200])
    trials["ended"] = (trials["started"] + days(25)).where(lambda ends: ends <= END)
    pd.testing.assert_frame_equal(built(pd.concat([TERMS, trials])), clean)


@pytest.mark.parametrize("drop", [(), ("canceled_at",)])
def test_those_who_have_asked_to_cancel_are_set_apart(drop):
    terms = billing_input("cancel_requested_first/subscriptions")
    table = built(terms, "ended_at", drop=drop)
    staying = terms.loc[terms["canceled_at"].isna(), "customer_id"]
    assert sorted(on(table, "2024-12-31").index) == sorted(staying)
    assert "44 have left since or given notice" in said(table)
    has_asked = terms.loc[terms["canceled_at"] <= "2024-06-30", "customer_id"]
    assert on(table, JUNE).index.isin(has_asked).any() == bool(drop)


def test_the_fee_is_the_sum_of_what_is_running():
    terms = billing_input("add_on_subscriptions/subscriptions", "start_date", "end_date")
    ages = terms["account_id"].str[-2:].astype(int)
    rows = on(built(pd.concat([terms.assign(age=ages)] * 2), "end_date"), JUNE)  # copies count once
    running = terms[(terms["start_date"] <= JUNE) & ~(terms["end_date"] <= JUNE)]
    assert_totals(rows, "mrr", running.groupby("account_id")["mrr"].sum())
    assert_totals(rows, "age", ages.groupby(terms["account_id"]).first())
    assert set(rows["product"]) == {"basic", "pro"}


def test_fees_in_two_currencies_are_kept_apart():
    is_yen = TERMS.index % 4 == 0
    terms = TERMS.assign(
        currency=np.where(is_yen, "JPY", "USD"), mrr=TERMS["mrr"] * (1 + 149 * is_yen)
    )
    table = built(terms)
    assert set(table["mrr in USD"].dropna()) == {40, 200} and "mrr" not in table


def test_times_with_offsets_are_compared_on_one_clock():
    files = (shared(f"inputs/billing/two_time_zones/{name}.csv") for name in ("accounts", "visits"))
    asked = dict(zip(("customers", "events"), files, strict=True), left="cancelled_at", horizon=30)
    goodbye = "visits with page goodbye in last 90 days"
    assert library.build(**asked)[goodbye].sum() == 0
    assert library.build(**asked, as_is="time-zones")[goodbye].sum() == 217


@pytest.mark.parametrize("label", [{"left": "end_date"}, {}])
def test_nobody_has_a_row_before_they_start(label):
    files = [shared(f"data/history/saas_{name}.csv") for name in ("subscriptions", "usage")]
    table = library.build(files[0], None, files[1], customer="subscription_id", horizon=30, **label)
    starts = pd.read_csv(files[0], index_col=0, parse_dates=["start_date"], dayfirst=True)
    assert (table["as_of"] >= table["subscription_id"].map(starts["start_date"])).all()
    assert table["subscription_id"].nunique() > 2000


def test_a_long_notice_period_is_churn_when_it_is_given_and_moves_no_date(clean):
    terms = TERMS.assign(gekuendigt=TERMS["ended"], ended=TERMS["ended"] + days(45))
    pd.testing.assert_frame_equal(built(terms), clean)


def test_a_status_that_announces_the_end_sets_customers_apart(clean):
    status = np.where(
        TERMS["ended"].notna(), "ended", np.where(TERMS.index % 9, "live", "non_renewing")
    )
    listed = on(built(TERMS.assign(status=status)), END).index
    assert sorted(listed) == TERMS["customer_id"][status == "live"].tolist()


def test_far_ends_of_contracts_do_not_hide_the_last_leavers():
    terms = TERMS[TERMS["started"] < "2024-12"].copy()
    terms.loc[terms.index[terms["ended"].isna()][::6], "ended"] = pd.Timestamp("2026-06-30")
    assert built(terms)["as_of"].max() == TERMS["ended"][terms.index].max()


def test_no_later_end_tells_two_equal_subscriptions_apart():
    extra = TERMS[::3].assign(plan="extra", mrr=5)
    terms = pd.concat([TERMS, extra, extra.assign(ended=extra["ended"] + days(1))])
    cut = terms.assign(ended=terms["ended"].mask(terms["ended"] > JUNE))
    before, after = (built(frame, as_of=JUNE)["mrr"] for frame in (cut, terms))
    assert before.equals(after) and 45 in after.to_numpy()


def test_dates_from_before_the_first_leaver_that_was_kept_are_left_out():
    terms = subscriptions(customers=2000)
    table = built(terms[~(terms["ended"] < "2024-08-01")])
    assert table["as_of"].min() == pd.Timestamp("2024-07-31")


def test_a_notice_that_was_withdrawn_lapses(clean):
    asked = (TERMS["ended"] - days(10)).clip(TERMS["started"])
    asked[TERMS.index[TERMS["ended"].isna() & (TERMS["started"] < "2024-03")]] = JUNE
    table = built(TERMS.assign(cancel_requested=asked))
    assert on(table, END).index.equals(on(clean, END).index)
    stayed = TERMS["customer_id"][TERMS["ended"].isna()]
    assert table["churned"][table["customer_id"].isin(stayed)].sum() == 0


def test_a_minimum_term_is_no_purge():
    terms = subscriptions(customers=2000)
    terms["ended"] = (terms["ended"] + days(180)).where(lambda ends: ends <= END)
    assert built(terms)["as_of"].min() == pd.Timestamp("2024-01-31")


@pytest.mark.parametrize("layout", ["on accounts", "on subscriptions", "cancellations"])
def test_trials_and_notice_mean_the_same_in_any_file(layout):
    terms = company()["subscriptions"][:500].drop(columns="id")
    if layout == "cancellations":  # such a file has an end for every notice
        terms["cancel_requested"] = terms["cancel_requested"].where(terms["ended"].notna())
    key, dates = ["account_id"], ["trial_end", "cancel_requested"]
    cancellations = terms[key].assign(created_at=terms["cancel_requested"], ended=terms["ended"])
    files = {
        "on accounts": {"accounts": terms[key + dates], "terms": terms.drop(columns=dates)},
        "on subscriptions": {
            "accounts": terms[[*key, "started", "ended"]],
            "terms": terms.drop(columns="ended"),
        },
        "cancellations": {
            "accounts": terms.drop(columns=["ended", "cancel_requested"]),
            "cancellations": cancellations.dropna(),
        },
    }
    expected = built(terms)
    pd.testing.assert_frame_equal(built(files[layout])[expected.columns], expected)


@pytest.mark.parametrize("label", ["accounts", "silence"])
def test_add_ons_are_summed_when_another_file_says_who_left(label):
    terms = company()["subscriptions"][["account_id", "plan", "mrr", "started", "ended"]].copy()
    is_extra = terms["plan"] == "storage"
    terms.loc[is_extra, "ended"] = (terms["started"] + days(90)).where(lambda ends: ends <= END)
    accounts = terms[~is_extra][["account_id", "started", "ended"]]
    if label == "accounts":
        table = built(
            {"accounts": accounts.rename(columns={"ended": "gone"}), "terms": terms}, "gone"
        )
    else:
        table = library.build(terms, events=company()["tickets"], horizon=90)
    running = terms[(terms["started"] <= JUNE) & ~(terms["ended"] <= JUNE)]
    totals = running.groupby("account_id")["mrr"].sum().rename(str)
    rows = on(table, JUNE)
    assert_totals(rows := rows[rows.index.isin(totals.index)], "mrr", totals)
    assert {40, 45} <= set(rows["mrr"])


def test_amounts_have_the_currency_of_their_account(tmp_path):
    accounts = TERMS.assign(currency=np.where(TERMS.index % 4, "USD", "JPY")).drop(columns="mrr")
    log, out = orders(), tmp_path / "t.csv"
    rows = on(built(accounts, events={"orders": log}, out=out), JUNE)
    recent = log[(JUNE - log["date"]).dt.days.between(0, 89)].merge(accounts)
    for currency, in_currency in recent.groupby("currency"):
        totals = in_currency.groupby("customer_id")["amount"].sum()
        assert_totals(rows, f"orders: total amount in {currency} in last 90 days", totals)
    with pytest.raises(library.InputError, match="none of 'JPY', 'USD'"):
        library.build(accounts.replace("JPY", "EUR"), events=log, like=f"{out}.recipe.json")


def with_cancellations():
    """Members, and a file of those who gave 30 days' notice on the day in `TERMS`."""
    gone = TERMS.dropna()
    rows = gone[["customer_id"]].assign(requested_on=gone["ended"], reason="price")
    rows.loc[::2, "reason"] = "moved"
    return TERMS.drop(columns="ended"), rows.assign(effective_on=gone["ended"] + days(30))


@pytest.mark.parametrize("drop", [[], ["effective_on"]])
def test_cancellations_beside_the_leaving_date_give_notice_and_no_facts(clean, drop):
    members, rows = with_cancellations()
    members["left_on"] = (TERMS["ended"] + days(30)).where(lambda ends: ends <= END)
    table = built({"members": members, "cancellations": rows.drop(columns=drop)}, "left_on")
    pd.testing.assert_frame_equal(table, clean)


@pytest.mark.parametrize("how", ["no end", "status", "date"])
def test_a_cancellation_that_was_taken_back_is_no_churn_and_hides_no_later_one(clean, how):
    members, rows = with_cancellations()
    old = TERMS[(TERMS["started"] < "2024-03") & ~(TERMS["ended"] < "2024-07")]
    back = old[["customer_id"]].assign(requested_on=pd.Timestamp("2024-03-02"), reason="price")
    end = {"effective_on": pd.Timestamp("2024-04-01")}
    marks = {
        "no end": {},
        "status": end | {"status": "withdrawn"},
        "date": end | {"withdrawn_on": JUNE},
    }
    rows = pd.concat([back.assign(**marks[how]), rows.assign(status="confirmed")])
    table = built({"members": members, "cancellations": rows}, "effective_on")
    if how != "no end":
        members["left_on"] = (TERMS["ended"] + days(30)).where(lambda ends: ends <= END)
        files = {"members": members, "cancellations": rows}
        pd.testing.assert_frame_equal(
            built(files, "left_on", events=orders())[clean.columns], clean
        )
    later = [t[t["as_of"] >= "2024-05-31"].reset_index(drop=True) for t in (table, clean)]
    pd.testing.assert_frame_equal(*later)
    assert table["churned"].sum() == clean["churned"].sum()


def test_a_customer_fact_that_adds_up_a_log_is_left_out():
    log = orders(customers=500)
    totals = log.groupby("customer_id")["amount"].agg(spent="sum", visits="size")
    totals["usual_basket"] = log.groupby("customer_id")["amount"].first()
    table = built(TERMS.join(totals, on="customer_id"), events={"orders": log})
    assert set(table) & {*totals, "mrr"} == {"usual_basket", "mrr"}


def test_a_count_of_monthly_charges_is_a_total_and_the_fee_is_not():
    terms = TERMS.assign(mrr=np.random.default_rng(0).lognormal(4, 1.5, len(TERMS)).round(2))
    charges = pd.concat(terms.assign(date=terms["started"] + days(30 * k)) for k in range(12))
    charges = charges[charges["date"] < charges["ended"].fillna(END)]
    log = charges[["customer_id", "date"]].assign(amount=charges["mrr"])
    terms["orders_count"] = terms["customer_id"].map(log["customer_id"].value_counts())
    for recent in (log, log[log["date"] >= "2024-06"]):
        table = built(terms, events={"charges": recent})
        assert "mrr" in table and "orders_count" not in table


@pytest.mark.parametrize(
    ("column", "usual", "odd", "stands", "has_log"),
    [
        ("reason", "price", "Withdrawn from course", True, False),
        ("status", "Graduated", "Withdrawn", True, False),
        ("status", "confirmed", "withdrawn", True, True),
        ("status", "approved", "rejected", False, False),
        ("status", "completed", "cancelled", False, True),
    ],
)
def test_what_customers_do_next_says_whether_a_cancellation_stood(
    column, usual, odd, stands, has_log
):
    members, rows = with_cancellations()
    rows[column] = np.where(rows.index % 4, usual, odd)
    real = rows if stands else rows[rows[column] == usual]
    visits = pd.concat(members.assign(day=members["started"] + days(20 * k)) for k in range(18))
    ends = visits["customer_id"].map(real.set_index("customer_id")["effective_on"])
    log = {
        "visits": visits.loc[
            visits["day"] <= ends.clip(upper=END).fillna(END), ["customer_id", "day"]
        ]
    }
    table, expected = (
        built(
            {"members": members, "cancellations": cancellations},
            "effective_on",
            events=log if has_log else None,
        )
        for cancellations in (rows, real.drop(columns=column))
    )
    pd.testing.assert_frame_equal(table, expected)


def test_a_debt_that_is_charged_after_the_leaving_undoes_no_cancellation(clean):
    members, rows = with_cancellations()
    rows["type"] = np.where(rows.index % 3, "voluntary", "unpaid")
    debts = rows[rows["type"] == "unpaid"]
    debts = debts.assign(day=debts["effective_on"] + days(45))
    log = pd.concat([members.assign(day=members["started"]), debts[debts["day"] <= END]])
    files = {"members": members, "cancellations": rows}
    table = built(files, "effective_on", events=log[["customer_id", "day"]])
    pd.testing.assert_frame_equal(table[clean.columns], clean)


def test_rows_without_a_customer_do_not_hide_a_fact_that_tells_who_left():
    terms = TERMS.sort_values("customer_id")
    terms = terms[: terms["ended"].isna().to_numpy().nonzero()[0][-1] + 1]  # the last one stays
    facts = terms[["customer_id"]].assign(shelf=np.where(terms["ended"].isna(), "A", "B"))
    unnamed = pd.DataFrame({"customer_id": [None] * (len(facts) // 4), "shelf": "B"})
    assert "shelf" not in built({"terms": terms, "crm": facts})
    assert "shelf" not in built({"terms": terms, "crm": pd.concat([facts, unnamed])})
