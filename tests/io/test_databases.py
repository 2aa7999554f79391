"""Reading a table from SQLite and from PostgreSQL."""

import json
import sqlite3
import threading
import traceback
from contextlib import closing

import pandas as pd
import pytest

import churnsift as library
from churnsift.core.base.control import Control
from churnsift.core.base.errors import StoppedError
from churnsift.core.io import database
from churnsift.core.io.database import as_parquet
from churnsift.core.records import demo
from churnsift.core.schema import limits
from support import INPUTS, churnsift, churnsift_json

FRAME = pd.read_csv(INPUTS / "clean.csv", dtype={"customer_id": str}, keep_default_na=False)


def sqlite_with(folder, **tables):
    with closing(sqlite3.connect(folder / "crm.db")) as file:
        for name, frame in tables.items():
            frame.to_sql(name, file, index=False)
    return f"sqlite:///{folder / 'crm.db'}"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return sqlite_with(tmp_path, customers=FRAME)
    (server := request.getfixturevalue("postgres")).store(FRAME)
    return server.url()


def has_no_password(text):
    return "made-up/p" not in text and "made-up%2F" not in text


def test_every_command_gives_what_the_file_gives_and_keeps_no_password(url, tmp_path):
    query, cap = (
        ("--query", "SELECT * FROM customers WHERE region NOT LIKE '%:x';"),
        "--max-attributes",
    )
    model, report = tmp_path / "model.json", tmp_path / "report.html"
    own = churnsift_json("fit", url, *query, cap, 2, "--out", model)
    header, *rows = (INPUTS / "clean.csv").read_text().splitlines()
    (by_id := tmp_path / "by_id.csv").write_text("\n".join([header, *sorted(rows)]))
    expected = churnsift_json("fit", by_id, cap, 2)
    for order in ("months DESC", "RANDOM()"):
        other = churnsift_json(
            "fit", url, "--query", f"SELECT * FROM customers ORDER BY {order}", cap, 2
        )
        assert other["test"] == own["test"]
    assert (own["attributes"], own["test"]) == (expected["attributes"], expected["test"])
    runs = [
        churnsift("score", model, url, "--query", "customers"),
        churnsift("inspect", url, *query),
        churnsift("report", url, *query, cap, 2, "--out", report),
        churnsift("compare", url, *query, "--method", "lp-svm", cap, 1),
    ]
    assert [status for status, *_ in runs] == [0] * 4
    assert runs[0][1] == churnsift("score", model, INPUTS / "clean.csv")[1]
    assert has_no_password(json.dumps([own, runs]) + model.read_text() + report.read_text("utf-8"))
    assert library.fit(url, query="customers", max_attributes=2).attributes == own["attributes"]
    status, _, err = churnsift("fit", url, "--like", model)
    assert status == 2 and "needs a query" in err  # a model's query is not run


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM customers",
        "DROP TABLE customers",
        "SELECT 1; COMMIT; DELETE FROM customers",
        "WITH gone AS (DELETE FROM customers RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copied FROM customers",
        "VACUUM INTO 'copy.db'",
    ],
)
def test_nothing_but_one_select_is_sent(url, query):
    status, _, err = churnsift("inspect", url, "--query", query)
    assert status == 2 and "--query" in err
    assert len(library.read_table(url, query="customers").frame) == len(FRAME)


def test_the_database_itself_refuses_writes(url):
    from sqlalchemy.exc import DBAPIError

    refusal = pytest.raises(DBAPIError, match=r"read-?only")
    with database._read_only(database._parsed(url), Control()) as connection, refusal:
        connection.exec_driver_sql("DELETE FROM customers")


def test_an_empty_result_a_wrong_name_and_the_limits(url, monkeypatch):
    for query, words in (
        ("SELECT * FROM customers WHERE 1 = 0", "gave no rows"),
        ("SELECT nothing_such FROM customers", "nothing_such"),
    ):
        status, _, err = churnsift("fit", url, "--query", query)
        assert status == 2 and words in err and has_no_password(err)
    endless = "WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n) SELECT {} FROM n"
    monkeypatch.setattr(limits, "MAX_ROWS", 7000)
    with pytest.raises(library.InputError, match="limit of 7,000 rows"):
        library.read_table(url, query=endless.format("k"))
    monkeypatch.setattr(limits, "MAX_QUERY_SECONDS", 0.2)
    with pytest.raises(library.InputError, match="Let it do less"):
        library.read_table(url, query=endless.format("max(k)"))


def test_a_wrong_password_is_named_and_not_shown(postgres):
    url = postgres.url("made-up/pXX")
    with pytest.raises(library.InputError, match="password authentication failed") as caught:
        library.read_table(url, query="customers")
    assert caught.value.__context__ is None
    assert has_no_password("".join(traceback.format_exception(caught.value)))


def test_a_connection_that_is_lost_midway_gives_no_table(postgres):
    query = (
        "SELECT k, k % 2 AS churn, CASE WHEN k = 12000 THEN pg_terminate_backend(pg_backend_pid())"
        " END AS cut FROM generate_series(1, 20000) AS k"
    )
    status, out, err = churnsift("inspect", postgres.url(), "--query", query)
    assert (status, out) == (2, "") and "lost midway" in err and has_no_password(err)


def test_postgres_types_keep_their_meaning(postgres):
    query = (
        "SELECT k % 2 = 0 AS churn, (k / 8.0)::numeric(9, 3) AS fee, DATE '2024-01-01' + k AS day,"
        " TIMESTAMPTZ '2024-01-01 23:00-05' + k * INTERVAL '1 day' AS seen,"
        " CASE WHEN k > 5500 THEN k END AS late FROM generate_series(1, 6000) AS k"
    )
    frame = library.read_table(postgres.url(), query=query, calendar=["day", "seen"]).frame
    frame = frame.sort_values("day")
    assert frame.iloc[8, 1:4].tolist() == [
        1.125,
        *pd.to_datetime(["2024-01-10T00", "2024-01-11T04"]),
    ]
    assert frame["late"].count() == 500


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgresql://me:made-up/p@ss@localhost/crm", "%40"),
        ("postgresql://me:made-up/pass", "cannot be read"),
        ("nosuch://me:made-up%2Fp@localhost/crm", "no driver"),
        ("postgresql:/me:made-up/p@localhost/crm", "needs a database's URL"),
    ],
)
def test_a_mistyped_url_is_not_repeated(url, words):
    status, _, err = churnsift("fit", url, "--query", "customers")
    assert status == 2 and words in err and has_no_password(err)


def test_no_sqlite_file_is_made_or_overwritten(tmp_path):
    status, _, err = churnsift("fit", f"sqlite:///{tmp_path}/none.db", "--query", "customers")
    assert status == 2 and "cannot be reached" in err and not list(tmp_path.iterdir())
    url = sqlite_with(tmp_path, customers=FRAME)
    status, _, err = churnsift("fit", url, "--query", "customers", "--out", tmp_path / "crm.db")
    assert status == 2 and "would overwrite" in err


def test_records_come_from_tables_as_from_files(tmp_path):
    churnsift("demo", tmp_path / "files", "--name", "records")
    paths = [tmp_path / "files" / name for name in demo.files()]
    url = sqlite_with(tmp_path, **{path.stem: pd.read_csv(path) for path in paths})
    asked = {"left": "cancelled", "horizon": 30}
    own = library.build(url, url, url, query=[path.stem for path in paths], **asked)
    pd.testing.assert_frame_equal(own, library.build(*paths, **asked))


@pytest.mark.parametrize(
    "arguments",
    [
        ("build", "postgresql://ana:made-up@/crm", "--out", "x.csv"),
        ("inspect", "postgresql:/ana:made-up@/crm"),
        ("inspect", "dbname=crm password=made-up"),
        ("sql", "postgresql://ana:made-up@/crm"),
        ("postgresql://ana:made-up@/crm",),
    ],
)
def test_a_connection_in_the_wrong_place_is_not_repeated(arguments):
    status, out, error = churnsift(*arguments)
    assert status == 2 and "***" in error and "made-up" not in out + error


def test_a_connection_too_long_for_a_file_name_is_not_repeated():
    with pytest.raises(library.InputError) as caught:
        library.read_table(f"dbname=crm password=made-up application_name={'x' * 300}")
    assert "password=***" in str(caught.value) and "made-up" not in str(caught.value)


def test_infinite_dates_negative_intervals_and_an_ascii_database(postgres):
    postgres.run(
        "DROP DATABASE IF EXISTS old",
        "CREATE DATABASE old ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0",
    )
    query = (
        "SELECT k % 2 AS churn, (k - 30) * INTERVAL '90 minutes' AS wait, 'Málaga' AS town, CASE "
        "WHEN k % 3 = 0 THEN 'infinity' ELSE DATE '2024-01-01' + k END AS day "
        "FROM generate_series(1, 60) AS k"
    )
    url = postgres.url().replace("/postgres?", "/old?")
    frame = library.read_table(url, query=query, calendar="day").frame
    assert sorted(frame["wait"]) == list(range(-29 * 90, 31 * 90, 90))
    assert frame["day"].isna().sum() == 20 and set(frame["town"]) == {"Málaga"}


@pytest.mark.parametrize(
    "name", ["our customers", "[main].[our customers]", "main.`our customers`"]
)
def test_a_tables_name_as_people_write_it(tmp_path, name):
    url = sqlite_with(tmp_path, **{"our customers": FRAME})
    assert len(library.read_table(url, query=name).frame) == len(FRAME)


def test_stop_cancels_a_running_statement(postgres):
    threading.Timer(0.3, (control := Control()).stop).start()
    with pytest.raises(StoppedError):
        as_parquet(postgres.url(), "SELECT pg_sleep(3600) AS waited", False, control)
    running = "SELECT count(*) AS n FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    assert postgres.query(running)["n"][0] == "0"
