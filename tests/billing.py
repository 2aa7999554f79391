"""Made-up records as billing and shop systems keep them, and plain pandas to check tables by."""

import numpy as np
import pandas as pd

START, END = pd.Timestamp("2024-01-01"), pd.Timestamp("2024-12-18")


def days(counts):
    return pd.to_timedelta(counts, "D")


def orders(seed=0, customers=250):
    """Each customer buys for some months, about every three weeks."""
    rng = np.random.default_rng(seed)
    first, life = rng.integers(0, 300, customers), rng.geometric(1 / 220, customers)
    who = np.repeat(np.arange(customers), 1 + rng.poisson(life / 20))
    frame = pd.DataFrame(
        {
            "customer_id": [f"c{k:04d}" for k in who],
            "date": START + days(first[who] + (rng.random(len(who)) * life[who]).astype(int)),
            "amount": rng.gamma(3, 15, len(who)).round(2),
        }
    )
    return frame[frame["date"] <= END].sort_values("date", kind="stable", ignore_index=True)


def invoice_lines(seed=0):
    """With returns, as negative quantities under numbers of their own."""
    rng, invoices = np.random.default_rng(seed), orders(seed).drop(columns="amount")
    lines = invoices.rename_axis("invoice").reset_index()
    lines = lines.loc[lines.index.repeat(rng.integers(1, 5, len(lines)))].reset_index(drop=True)
    lines["invoice"] = (lines["invoice"] + 700_000).astype(str)
    lines["qty"] = rng.integers(1, 9, len(lines))
    lines["unit_price"] = rng.gamma(2, 3, len(lines)).round(2)
    back = lines.sample(frac=0.05, random_state=seed)
    back = back.assign(invoice="C" + back["invoice"], qty=-back["qty"], date=back["date"] + days(9))
    return pd.concat([lines, back[back["date"] <= END]], ignore_index=True)


def subscriptions(seed=0, customers=500):
    rng = np.random.default_rng(seed)
    started = START + days(rng.integers(0, (END - START).days + 1, customers))
    plan = rng.choice(["basic", "pro"], customers)
    ended = started + days(rng.geometric(np.where(plan == "pro", 1 / 500, 1 / 150)))
    return pd.DataFrame(
        {
            "customer_id": [f"c{k:04d}" for k in range(customers)],
            "plan": plan,
            "mrr": np.where(plan == "pro", 200, 40),
            "started": started,
            "ended": ended.where(ended <= END),
        }
    )


def company(seed=0):
    """Accounts, their subscriptions with trials, notice and add-ons, usage by subscription, and
    tickets in local time. Each table calls its own key `id`, and numbers it from 1."""
    rng, main = np.random.default_rng(seed), subscriptions(seed)
    main = main.rename(columns={"customer_id": "account_id"}).assign(account_id=main.index + 1)
    main["trial_end"] = main["started"] + days(14)
    lapses = (rng.random(len(main)) < 0.2) & (main["trial_end"] <= END)
    main["ended"] = main["ended"].mask(lapses, main["trial_end"])
    main["cancel_requested"] = (main["ended"] - days(10)).clip(main["started"])
    main.loc[main.index[main["ended"].isna()][:9], "cancel_requested"] = END
    extra = main.sample(frac=0.4, random_state=seed)
    extra = extra.assign(plan="storage", mrr=5, started=extra["started"] + days(20))
    extra = extra[(extra["started"] <= END) & ~(extra["ended"] <= extra["started"])]
    terms = pd.concat([main, extra], ignore_index=True)
    terms.insert(0, "id", terms.index + 1)
    accounts = pd.DataFrame({"id": main["account_id"], "zip": rng.choice([1011, 2022, 3033], 500)})
    accounts["tags"] = [
        ";".join(rng.permutation(list("abcde"))[: rng.integers(4)]) for _ in range(500)
    ]

    def events(count):
        rows = terms.sample(count, replace=True, random_state=rng)
        length = (rows["ended"].fillna(END) - rows["started"]).dt.days
        return rows, rows["started"] + days((rng.random(count) * (length + 1)).astype(int))

    rows, when = events(4000)
    usage = pd.DataFrame({"subscription_id": rows["id"], "day": when})
    usage["minutes that the account spent in the product"] = rng.gamma(2, 9, 4000).round(1)
    rows, when = events(900)
    when = (when + pd.to_timedelta(rng.integers(6, 23, 900), "h")).dt.tz_localize("Europe/Berlin")
    tickets = pd.DataFrame({"account_id": rows["account_id"], "opened": when})
    tickets["topic"] = rng.choice(["$5 {fee}", "it's slow"], 900)
    tables = {"accounts": accounts, "subscriptions": terms, "usage": usage, "tickets": tickets}
    return {name: frame.reset_index(drop=True) for name, frame in tables.items()}


def by_role(tables):
    """Those of `company`, as `build` takes them."""
    facts = ("accounts", "subscriptions")
    return {
        "customers": {name: tables[name] for name in facts},
        "events": {name: frame for name, frame in tables.items() if name not in facts},
    }


def on(table, day):
    """A built table's rows of one date, by customer."""
    return table[table["as_of"] == day].set_index(table.columns[0])


def window(log, day, length, date="date"):
    return log[(day - pd.to_datetime(log[date]).dt.normalize()).dt.days.between(0, length - 1)]


def assert_totals(rows, name, totals):
    """Customers without a total have 0."""
    expected = totals.astype(float).reindex(rows.index, fill_value=0)
    np.testing.assert_allclose(rows[name], expected, atol=1e-5)
