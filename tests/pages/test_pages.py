"""Every view of the selector pages, on awkward tables and settings, without a browser."""

import sys

import pytest
from streamlit.testing.v1 import AppTest

from churnsift.core.data.options import TableOptions
from churnsift.core.warmup import load_kernels
from churnsift.pages.ui import controls
from churnsift.pages.ui.flags import as_controls
from churnsift.pages.ui.state import Upload, Visit
from support import INPUTS, ROOT

LP_TABS = ["Path", "Effects", "Errors", "Can I trust it?", "Concave method", "All sets"]


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """AppTest leaves a page as `__main__`, which a later test's child process would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


def open_page(page, name="clean.csv", **settings):
    load_kernels()
    visit = Visit()
    visit.load(Upload(name, (INPUTS / name).read_bytes(), TableOptions()))
    visit.change(**settings)
    app = AppTest.from_file(str(ROOT / "pages" / f"{page}.py"), default_timeout=60)
    app.session_state["visit"] = visit
    return app, visit


def text_of(app, visit, **state):
    for _ in range(2):
        for key, value in state.items():
            app.session_state[key] = value
        app.run()
        assert not app.exception
        for slot in ("proof", "bilevel", "trust", "concave", "curves"):
            if job := visit.jobs.get(slot):
                assert job.wait(60)
                assert job.error is None
    return " ".join(element.proto.body for element in app.get("html"))


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("clean.csv", {}, "2 of 4 attributes find"),
        ("clean.csv", {"c2": 1e6}, "None of the 4 attributes"),
        ("clean.csv", {"c2": 0.0, "shape": "curves", "loss": "squared"}, "4 of 4 attributes"),
        ("clean.csv", {"costs": {"months": 2.5, "region": 0}, "budget": 2}, "Your rules cost"),
        ("clean.csv", {"require": ["balance", "region"], "max_attributes": 2}, "Your rules cost"),
        ("few_churners.csv", {"class_weight": "none"}, "flags nobody"),
        ("twin_columns.csv", {"max_attributes": 2, "metric": "auc"}, "Proven."),
        ("pure_noise.csv", {}, "No signal found"),
    ],
)
def test_every_lp_svm_tab(name, settings, words):
    app, visit = open_page("lp_svm", name, **settings)
    for tab in LP_TABS:
        assert words in text_of(app, visit, lp_tab=tab, rules_open=True, options_open=True)


def test_rules_that_clash_are_explained_and_can_be_mended():
    app, visit = open_page("lp_svm", require=["calls"], forbid=["calls"])
    assert "must be in and must not be in" in text_of(app, visit, rules_open=True)
    app.multiselect(key="forbid").set_value([])
    assert "Proven." in text_of(app, visit, rules_open=True)


def test_a_tie_is_shown():
    app, visit = open_page("lp_svm", "twin_columns.csv", max_attributes=2)
    assert "Ties with months_again" in text_of(app, visit, lp_tab="Effects")


@pytest.mark.parametrize(
    "settings", [{}, {"rule": "margin", "class_weight": "none", "metric": "accuracy"}, {"folds": 3}]
)
def test_every_bilevel_tab_and_going_stale(settings):
    app, visit = open_page("bilevel", **settings)
    app.run().button(key="start").click()
    for tab in ("Standings", "Effects", "Errors", "Can I trust it?", "Independent check"):
        assert "Proven. No set" in text_of(app, visit, bilevel_tab=tab)
    visit.change(c1=1.0)
    assert "The settings have changed" in text_of(app, visit)


def test_every_data_tab_and_a_leak():
    app, visit = open_page("data", "leak_by_blank.csv")
    for tab in ("Columns", "How it was read", "Profile", "Preview"):
        assert "exit_fee&#x27; is left out as a leak" in text_of(app, visit, data_tab=tab)
    before = visit.table.split.test
    app.number_input(key="seed").set_value(5).run()
    assert set(visit.table.split.test) != set(before)


def test_messages_name_controls_and_leave_the_users_names_alone():
    text = as_controls("Left out 'a --keep b': it's text (--keep puts it back).")
    assert text == "Left out 'a --keep b': it's text (“Role: attribute” puts it back)."


def test_a_late_echo_of_a_sliders_old_value_is_not_a_move(monkeypatch):
    monkeypatch.setattr(controls, "ECHO_SECONDS", 600)
    app, visit = open_page("lp_svm", c1=1.0)
    text_of(app, visit)
    visit.change(c1=0.5)  # as Recommend would
    app.run().select_slider(key="c1").set_value(1.0).run()
    assert visit.settings.c1 == 0.5
    app.select_slider(key="c1").set_value(2.0).run()
    assert visit.settings.c1 == 2.0
