"""The form for dated records, a model of them on Campaign, and the operator's databases."""

import io
import sqlite3
import zipfile
from contextlib import closing

import pandas as pd
from billing import orders

from churnsift.core.records import demo
from churnsift.pages.ui import projects
from churnsift.pages.ui.visit.state import Visit
from pagetest import Pages
from support import INPUTS, shared

FILES = demo.files()


def form():
    pages = Pages("data", Visit())
    pages.press("open_records")
    return pages


def test_the_form_follows_its_controls_and_a_bad_value_loses_nothing():
    pages = form()
    assert "On average" in pages.press("demo_records")
    assert "within 60 days" in pages.set("build_horizon", 60)
    assert "at 3 dates" in pages.set("build_as_of", "2024-06-30, 2024-09-30")  # and today's
    assert "year first" in pages.set("build_as_of", "June")
    assert "complaints in last 14 days" in pages.set("build_window", "14 28")
    assert "country" not in pages.set("build_drop", ["country"])
    pages.set("build_label", "No more events in complaints")
    assert not any(file.left for file in pages.visit.draft.files)
    text = pages.press("use_records")
    assert "do not show that the model holds in a later period" in text
    assert pages.visit.table.recipe.horizon == 60


def test_the_form_asks_about_swapped_dates():
    pages = form()
    text = pages.give(
        "first_records", "ola.csv", shared("data/history/ola_drivers.csv").read_bytes()
    )
    assert "swapped day and month" in text
    assert "1,616 have a leaving date" in pages.press("build_reply_1")


def test_each_decision_shows_its_effect_can_be_undone_and_is_saved():
    pages, terms = form(), shared("inputs/billing/late_renewals/terms.csv").read_bytes()
    text = pages.give("first_records", "terms.csv", terms)
    assert "On average 8.1% left" in text and "8.1% with this, and 36.1% without" in text
    text = pages.set("decide_grace", False)
    assert "On average 36.1% left" in text and "8.1% with this, and 36.1% without" in text
    pages = Pages("data", projects.open_file(projects.to_file(pages.visit), "p.churnsift"))
    assert "On average 36.1% left" in pages.text


def test_no_file_is_dropped_or_swapped_without_a_word():
    pages, log = form(), orders()
    halves = [
        log[half].to_csv(index=False).encode() for half in (log.index < 900, log.index >= 900)
    ]
    pages.give("first_records", "orders.csv", halves[0])
    assert "orders (2).csv and orders.csv are parts" in pages.give(
        "records", "orders.csv", halves[1]
    )
    pages.give("records", "scan.pdf", b"%PDF-1.4")
    text = pages.set("build_horizon", 60)
    assert "scan.pdf: The file is a PDF" in text and "On average" not in text
    assert "within 60 days" in pages.press(f"remove_{pages.visit.draft.unread[0].key}")


def test_a_project_keeps_the_recipe_and_the_refit_and_scores_new_records():
    pages = form()
    pages.press("demo_records")
    pages.press("use_records")
    pages.visit.config.change(max_attributes=3)
    assert "30-day leavers" in pages.run("lp_svm")
    pages.press("keep")
    assert "customers of 2025-06-30 for their risk of leaving within 30" in pages.run("campaign")
    assert "refitted on all" in pages.set("refit_all", True)
    assert "later than any that the model has seen" in pages.run("present")

    pages = Pages("campaign", projects.open_file(projects.to_file(pages.visit), "p.churnsift"))
    assert "refitted on all" in pages.text and pages.widget("refit_all").value
    assert "has no place" in pages.give("new_records", "x.csv", (INPUTS / "clean.csv").read_bytes())
    pages.press(f"remove_{pages.visit.next_records.unread[0].key}")
    assert [given.content for given in pages.visit.draft.given] == list(FILES.values())
    accounts, usage, complaints = FILES.values()
    july = pd.read_csv(io.BytesIO(usage)).replace({"2025-06-30": "2025-07-31"})
    pages.give("new_records", "export 1.csv", complaints)
    assert "also add this month's monthly_usage.csv" in pages.give("new_records", "2.csv", accounts)
    text = pages.give("new_records", "3.csv", july.to_csv(index=False).encode())
    assert "customers of 2025-07-31" in text
    assert "Refitted as Model B" in pages.press("refit") + pages.text


def test_only_the_operators_connections_are_offered_and_none_is_stored(postgres, tmp_path):
    pages = Pages("data", Visit())
    assert pages.visit.bindings.peek("connection") is None
    postgres.store(frame := pd.read_csv(INPUTS / "clean.csv"))
    with closing(sqlite3.connect(tmp_path / "crm.db")) as file:
        frame[:200].to_sql("few", file, index=False)
    pages.app.secrets["connections"] = {
        "crm": {"url": postgres.url()},
        "wrong": {"url": postgres.url("made-up-too")},
        "local": {"dialect": "sqlite", "database": str(tmp_path / "crm.db")},
        "sheets": {"spreadsheet": "not SQL"},
    }
    pages.run()
    assert pages.widget("connection").options == ["crm", "wrong", "local"]
    pages.set("query", "customers")
    assert "customers.parquet: 300 customers" in pages.press("run_query")
    with zipfile.ZipFile(io.BytesIO(projects.to_file(pages.visit))) as project:
        stored = b"".join(map(project.read, project.namelist()))
    assert b"made-up" not in stored and b"analyst" not in stored
    pages.set("connection", "wrong")
    text = pages.press("run_query")
    assert "password authentication failed" in text and "300 customers" in text
    assert "made-up-too" not in text + str(pages.address)
    pages.set("connection", "local")
    pages.set("query", "SELECT * FROM few")
    assert "few.parquet: 200 customers" in pages.press("run_query")
