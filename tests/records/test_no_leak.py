"""Random records: against a plain restatement of the rules, and with their future changed."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import churnsift

START, DAYS = pd.Timestamp("2024-01-01"), 400
KEYS = {"customer": "id", "date": ["joined", "taken", "at"]}


def dated(rng, count, low=0, high=DAYS):
    return START + pd.to_timedelta(rng.integers(low, high, count), "D")


def events_of(rng, names, count, low=0):
    at = dated(rng, count, low) + pd.to_timedelta(rng.integers(0, 24, count), "h")
    amounts = np.where(rng.random(count) < 0.1, np.nan, rng.gamma(2, 20, count).round(2))
    kinds = rng.choice(["web", "shop"], count)
    return pd.DataFrame({"id": rng.choice(names, count), "at": at, "sum": amounts, "via": kinds})


def records(rng):
    names = [f"c{k}" for k in range(40)]
    joined = dated(rng, 40, -100, 250)
    left = (joined + pd.to_timedelta(rng.integers(-5, 500, 40), "D")).where(rng.random(40) < 0.6)
    customers = pd.DataFrame(
        {"id": names, "joined": joined, "gone": left.where(left < START + pd.Timedelta(days=DAYS))}
    )
    customers["plan"] = rng.choice(["a", "b", "c"], 40)
    ends = pd.date_range(START, periods=13, freq="ME")
    snapshots = pd.MultiIndex.from_product([names, ends], names=["id", "taken"]).to_frame(False)
    snapshots = snapshots.sample(frac=0.7, random_state=rng)
    snapshots["use"] = rng.integers(0, 50, len(snapshots)).astype(float)
    snapshots["renews"] = dated(rng, len(snapshots), 0, 600)
    return customers, snapshots, events_of(rng, names, 600)


def restated(customers, snapshots, events, day, horizon, by_leaving):
    """One customer at a time, as the manual says it."""
    events, rows = events.assign(age=(day - events["at"].dt.normalize()).dt.days), {}
    for name, joined, gone, plan in customers.itertuples(index=False):
        log, states = events[events["id"] == name], snapshots[snapshots["id"] == name]
        use = states[states["taken"] <= day].sort_values("taken")["use"].tolist()
        past = log[log["age"] >= 0]
        if by_leaving:
            has_row = joined <= day and not gone <= day
            churned = gone <= day + pd.Timedelta(days=horizon)
        else:
            has_row, churned = (
                joined <= day and (past["age"] < horizon).any(),
                not log["age"].between(-horizon, -1).any(),
            )

        def between(low, high, past=past):
            return past[past["age"].between(low, high - 1)]

        if has_row:
            rows[name] = {
                "churned": int(churned),
                "tenure in days": (day - joined).days,
                "plan": plan,
                "latest use": use[-1] if use else np.nan,
                "use: latest change": use[-1] - use[-2] if use[1:] else np.nan,
                "use: average of last 3": np.mean(use[-3:]) if use else np.nan,
                "use: latest vs 3 before": use[-1] - np.mean(use[-4:-1]) if use[1:] else np.nan,
                "log: days since last": past["age"].min(),
                "log in last 30 days": len(between(0, 30)),
                "log in last 90 days vs before": len(between(0, 90)) - len(between(90, 180)),
                "log: total sum in last 90 days": between(0, 90)["sum"].sum(),
                "log: average sum in last 365 days": between(0, 365)["sum"].mean(),
                "log with via web in last 90 days": (between(0, 90)["via"] == "web").sum(),
            }
    return pd.DataFrame.from_dict(rows, "index").sort_index()


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.booleans())
def test_rows_labels_and_attributes_are_as_defined(seed, by_leaving):
    rng = np.random.default_rng(seed)
    customers, snapshots, events = frames = records(rng)
    day, horizon = dated(rng, 1, 100, 300)[0], int(rng.integers(10, 80))
    label = {"left": "gone"} if by_leaving else {"drop": "gone"}
    built = churnsift.build(
        customers, snapshots, {"log": events}, as_of=day, horizon=horizon, **KEYS, **label
    ).set_index("id")
    expected = restated(*frames, day, horizon, by_leaving)
    assert built.index.tolist() == expected.index.tolist()
    assert built["plan"].astype(object).equals(expected.pop("plan").astype(object))
    np.testing.assert_allclose(built[expected.columns].astype(float), expected, atol=1e-5)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_changing_records_after_a_date_changes_no_attribute_at_that_date(seed, by_leaving, alone):
    rng = np.random.default_rng(seed)
    customers, snapshots, events = records(rng)
    day = pd.date_range(START, periods=13, freq="ME")[rng.integers(2, 11)]
    options = KEYS | ({"left": "gone"} if by_leaving else {"drop": "gone"})
    options |= {"horizon": 45, "as_of": day if alone else None}

    def at_the_date(customers, snapshots, events):
        built = churnsift.build(customers, snapshots, {"log": events}, **options)
        built = built[built["as_of"] == day].drop(columns="churned").reset_index(drop=True)
        return built.astype(dict.fromkeys(built.select_dtypes("category"), object))

    before, after = at_the_date(customers, snapshots, events), (day - START).days + 1
    customers, snapshots = customers.copy(), snapshots.copy()
    stays, later = ~(customers["gone"] <= day), customers["joined"] > day
    new_ends = dated(rng, 40, after).where(rng.random(40) < 0.5)
    customers.loc[stays, "gone"] = new_ends[stays]
    customers.loc[later, ["joined", "plan"]] = dated(rng, 1, after)[0], "new"
    snapshots.loc[snapshots["taken"] > day, ["use", "renews"]] = -777.0, START
    snapshots = snapshots[(snapshots["taken"] <= day) | (rng.random(len(snapshots)) < 0.5)]
    future = events_of(rng, [*customers["id"], "stranger"], 300, after)
    future = future.assign(via="phone", sum=future["sum"] * 1000)
    events = pd.concat([future, events[events["at"].dt.normalize() <= day]])
    changed = at_the_date(customers, snapshots, events)
    # Which categories are counted is judged at the middle date, which may lie after this one.
    shared = [name for name in before if alone or name in changed]
    assert len(shared) >= len(before.columns) - 2 > 15 and len(before)
    pd.testing.assert_frame_equal(
        before[shared], changed if alone else changed[shared], check_dtype=False, check_exact=True
    )
