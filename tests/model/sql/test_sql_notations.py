"""The query reads each column as training read the export of it."""

import io

import numpy as np
import pandas as pd
import pytest

from churnsift.core.model.sql.dialects import DIALECTS
from churnsift.core.model.sql.query import to_sql
from models import keep

ROWS = 400
RNG = np.random.default_rng(0)
AMOUNTS = RNG.uniform(0, 1, (20, ROWS))
DAYS = [
    pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta((a * 700).round(), "D")) for a in AMOUNTS
]
MOMENTS = [
    pd.Series(pd.Timestamp("2024-03-01") + pd.to_timedelta((a * 3e6).round(), "s")) for a in AMOUNTS
]
SPANS = [pd.Series(pd.to_timedelta((a * 2e5).round(), "s")) for a in AMOUNTS]


def texts(form, values):
    return pd.Series([form.format(value) for value in values])


def in_german(values):
    return texts("{:,.2f} €", values).str.translate(str.maketrans(",.", ".,"))


# What an export shows. In PostgreSQL, some of these are the text of a type of its own.
EXPORTED = {
    "autopay": np.where(AMOUNTS[0] > 0.5, "t", "f"),
    "renewal_date": DAYS[1].dt.strftime("%Y%m%d").astype(int),
    "discount": texts("{:.0%}", AMOUNTS[2]),
    "last_seen": MOMENTS[3].dt.tz_localize("UTC").dt.tz_convert("Europe/Paris").astype(str),
    "calls ": (AMOUNTS[4] * 30).round().astype(int),
    "fee": texts("${:,.2f}", AMOUNTS[5] * 3000 - 200).str.replace("$-", "-$"),
    "umsatz": in_german(AMOUNTS[6] * 9000),
    "joined": DAYS[7].dt.strftime("%d/%m/%Y"),
    "on_hold": texts(
        "{0.days} days {0.components.hours:02}:{0.components.minutes:02}:00", SPANS[8]
    ),
    "usage": np.where(AMOUNTS[19] < 0.05, -9999, (AMOUNTS[9] * 50).round(1)),
    "last_login": DAYS[10].dt.strftime("%Y-%m-%d"),
    "plan_code": (AMOUNTS[11] * 4).astype(int) + 101,
    "paperless": (AMOUNTS[12] > 0.5).astype(int),
    "ends": DAYS[13].dt.strftime("%Y-%m-%d").where(AMOUNTS[18] > 0.1, "9999-12-31"),
}
TYPES = {"autopay": "boolean", "last_seen": "timestamptz", "fee": "money", "on_hold": "interval"}
TYPES |= {"last_login": "date", "ends": "date", "usage": "numeric"}
RISK = AMOUNTS[: len(EXPORTED)].sum(axis=0) + RNG.normal(0, 0.3, ROWS)
CUSTOMERS = pd.DataFrame({"customer_id": texts("c{:03}", range(ROWS))} | EXPORTED)
CUSTOMERS["churn"] = np.where(np.median(RISK) < RISK, "yes", "no")


def fitted(export):
    names = tuple(name.strip() for name in EXPORTED)
    options = {"age": ("last_login",), "kinds": {"plan_code": "category"}}
    model = keep(export, options, require=names, loss="squared")
    assert set(model.attributes) == set(names)
    return model


@pytest.fixture(scope="module")
def export():
    return CUSTOMERS.to_csv(index=False).encode()


@pytest.fixture(scope="module")
def model(export):
    return fitted(export)


def assert_same(found, expected):
    found, expected = (t.set_index("customer_id")["score"].sort_index() for t in (found, expected))
    assert expected.nunique() == ROWS
    pd.testing.assert_series_equal(found, expected, rtol=0, atol=1e-6)


def test_from_postgresql_through_export_and_fit_to_the_query(postgres):
    postgres.store(CUSTOMERS, TYPES)
    export = postgres.export()
    assert b",t," in export and b"-05," in export
    model = fitted(export)
    assert_same(postgres.query(to_sql(model, "postgres")), model.score(export))


def test_a_database_that_holds_the_exports_text(model, export, database):
    database.store(CUSTOMERS)
    assert_same(database.query(to_sql(model, database.dialect)), model.score(export))


@pytest.mark.parametrize("per_cent", [1, 100])
def test_a_database_that_holds_the_values_in_types_of_its_own(model, export, database, per_cent):
    typed = {
        "autopay": AMOUNTS[0] > 0.5,
        "renewal_date": DAYS[1],
        "discount": CUSTOMERS["discount"].str[:-1].astype(int) / per_cent,
        "last_seen": pd.to_datetime(CUSTOMERS["last_seen"], utc=True),
        "fee": (AMOUNTS[5] * 3000 - 200).round(2),
        "umsatz": (AMOUNTS[6] * 9000).round(2),
        "joined": DAYS[7],
        "last_login": DAYS[10],
        "paperless": AMOUNTS[12] > 0.5,
    }
    database.store(CUSTOMERS.assign(**typed))
    assert_same(database.query(to_sql(model, database.dialect)), model.score(export))


@pytest.mark.parametrize(
    "form", ["%d-%b-%Y", "%d-%b-%y", "%B %d, %Y", "%a %d %b %Y %H:%M", "%b-%y", "%Y-%b-%d"]
)
def test_dates_that_name_their_month(database, form):
    moments = DAYS[0] + SPANS[1] % pd.Timedelta("1D")
    churn = (AMOUNTS[0] + AMOUNTS[2] / 2 > 0.7).astype(int)
    frame = CUSTOMERS[["customer_id"]].assign(joined=moments.dt.strftime(form), churn=churn)
    model = keep(export := frame.to_csv(index=False).encode(), {}, loss="squared")
    expected = model.score(export).set_index("customer_id")["score"].sort_index()
    assert expected.nunique() > 20
    for stored in (frame, frame.assign(joined=pd.to_datetime(frame["joined"], format=form))):
        database.store(stored)
        found = database.query(to_sql(model, database.dialect)).set_index("customer_id")["score"]
        pd.testing.assert_series_equal(found.sort_index(), expected, rtol=0, atol=1e-6)


def test_negative_lengths_of_time(model, database):
    spans = ["-02:30:00", "-1 days +02:00:00", "-2 days -03:00:00", "-0:45:00", "1 day 01:00:00"]
    frame = CUSTOMERS.assign(on_hold=[*spans, *CUSTOMERS["on_hold"][len(spans) :]])
    minutes = frame.assign(on_hold=["-150", "-1320", "-3060", "-45", "1500"] + ["0"] * (ROWS - 5))
    expected = model.score(minutes, keep="on_hold")["score"][:5]
    np.testing.assert_allclose(model.score(frame)["score"][:5], expected)
    database.store(frame)
    found = database.query(to_sql(model, database.dialect)).sort_values("customer_id")
    np.testing.assert_allclose(found["score"][:5], expected)


def test_the_comment_names_each_assumed_unit(model):
    comment = " ".join(line[2:].strip() for line in io.StringIO(to_sql(model)) if line[:2] == "--")
    for said in (
        "discount is a percentage, counted as a fraction (10% is 0.1)",
        "renewal_date is a date, or a whole number such as 20240131",
        "fee is in the unit $",
        "on_hold is a number of ",
        "usage is blank at -9999",
        "last_login counts in days from the table's own date",
    ):
        assert said in comment


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses(model, dialect):
    import sqlglot

    (select,) = sqlglot.parse(to_sql(model, dialect, probability=True), dialect)
    assert select.named_selects[-1] == "probability"
