"""The dashboard opens on the default model, and no control moves by itself."""

import threading

import pandas as pd
import pytest

import churnsift
from churnsift.core.evaluation import recommend
from churnsift.core.settings import TUNING
from churnsift.pages.ui import projects
from churnsift.pages.ui.lp_svm.answers import answers_of
from pagetest import Pages
from support import INPUTS

TOGETHER = pd.read_csv(INPUTS / "only_together.csv")
DEMO = {"demo": "subscription"}


def shown(pages):
    return answers_of(pages.visit, pages.visit.table).shown.result


def tuning(pages):
    settings = shown(pages).settings.model_dump() | {"c1": pages.explorer["at"]["c1"]}
    return {name: settings[name] for name in TUNING}


def of_the_command(source, **options):
    settings = churnsift.fit(source, **options).summary(path=False)["settings"]
    return {name: settings[name] for name in TUNING}


@pytest.fixture
def held(monkeypatch):
    """Cross-validation waits for its stop, or for this event."""
    real, release = recommend.recommend, threading.Event()

    def waiting(table, settings, control, pool):
        while not (release.is_set() or control.event.wait(0.01)):
            pass
        return real(table, settings, control, pool)

    monkeypatch.setattr(recommend, "recommend", waiting)
    yield release
    release.set()


def test_the_first_model_is_the_commands_and_one_button_returns_to_it():
    pages = Pages("lp_svm", TOGETHER, untuned=True)
    first = tuning(pages)
    assert first == of_the_command(TOGETHER) and pages.explorer["at"]["c2"] == first["c2"]
    assert "Cross-validation chose curves with pairs" in pages.text and pages.address == {}
    assert "On view: as published" in pages.press("published")
    assert shown(pages).attributes == churnsift.fit(TOGETHER, shape="linear").attributes
    assert pages.address == {"shape": ["linear"]}
    assert "On view: your tuning" in pages.move(c2=None, size=1)
    pages.press("recommended")
    assert tuning(pages) == first and pages.address == {}


def test_the_choice_starts_with_the_table_and_no_control_is_drawn_before_it(held):
    held.set()
    pages = Pages("data", untuned=True)
    assert pages.visit.jobs.get("default").value
    held.clear()
    pages.visit.pending.amend(seed=1)
    pages.app.session_state["page"] = "lp_svm"
    pages.draw_until("Choosing the model")
    assert not pages.visit.bindings.peek("explorer")
    held.set()
    pages.run()
    assert tuning(pages) == of_the_command(INPUTS / "clean.csv", seed=1)


def test_a_rule_moves_no_control_until_the_button_chooses_within_it():
    pages = Pages("lp_svm", untuned=True)
    before, best = tuning(pages), shown(pages).attributes[0]
    assert "Cross-validation chose" not in pages.set("forbid", [best])
    assert tuning(pages) == before
    assert "Cross-validation chose" in pages.press("recommended")
    assert tuning(pages) == of_the_command(INPUTS / "clean.csv", forbid=best) != before


def test_another_reading_of_the_table_keeps_the_users_own_tuning():
    pages = Pages("lp_svm", untuned=True)
    pages.move(c1=1.0)
    own = tuning(pages)
    pages.visit.pending.amend(seed=1)
    pages.run()
    assert tuning(pages) == own


def test_a_stopped_choice_discards_no_proof_and_caps_no_later_choice(held):
    pages = Pages("lp_svm", TOGETHER, max_attributes=1)
    proven = shown(pages)
    pages.app.button(key="recommended").click()
    pages.draw_until("Choosing the model")
    pages.visit.jobs.get("default").control.stop()
    assert "was stopped, so it chose nothing" in pages.run()
    assert shown(pages).selection == proven.selection
    held.set()
    pages.press("recommended")
    assert tuning(pages) == of_the_command(TOGETHER)


@pytest.mark.parametrize(
    "address", [{}, {"max_attributes": "2"}, {"shape": "linear"}, {"c2": "0.5"}]
)
def test_an_address_means_what_the_commands_options_do(address):
    pages = Pages("lp_svm", DEMO | address)
    assert tuning(pages) == of_the_command(pages.visit.upload.content, **address)
    assert pages.address == {name: [value] for name, value in (DEMO | address).items()}


@pytest.mark.parametrize(("typed", "cap"), [("2", 2), ("", None)])
def test_the_recommended_model_is_chosen_within_the_cap_now_in_force(typed, cap):
    pages = Pages("lp_svm", DEMO | {"max_attributes": "1"})
    pages.set("cap", typed)
    pages.press("recommended")
    assert tuning(pages) == of_the_command(pages.visit.upload.content, max_attributes=cap)


def test_an_address_of_the_data_page_tunes_every_page():
    visit = Pages("data", DEMO | {"shape": "curves", "folds": "2"}).visit
    assert {visit.config.settings_of(page).shape for page in ("lp_svm", "bilevel", "compare")} == {
        "curves"
    }
    assert (
        visit.config.bilevel.folds,
        visit.config.bilevel.loss,
        visit.config.default.is_awaited,
    ) == (
        2,
        "hinge",
        False,
    )


def test_what_a_loaded_model_displaces_comes_back_on_both_pages():
    pages = Pages("lp_svm", untuned=True)
    visit = pages.visit
    visit.config.tune("bilevel", folds=5)
    before = visit.settings, visit.config.bilevel, visit.config.default
    pages.run(page="campaign")
    model = churnsift.fit(INPUTS / "clean.csv", method="bilevel", shape="linear").keep()
    pages.give("model_file", "old.json", model.to_bytes())
    assert visit.config.bilevel.folds == 1
    pages.press("own_settings")
    assert (visit.settings, visit.config.bilevel, visit.config.default) == before


def test_present_opens_on_the_default_too():
    pages = Pages("present", TOGETHER, untuned=True)
    assert pages.visit.settings.shape == "pairs" and pages.picture


def test_the_bilevel_page_has_its_own_default_and_the_papers_a_click_away():
    pages = Pages("lp_svm", untuned=True)
    before = pages.visit.settings
    assert "judged by AUC over 3 folds" in pages.run(page="bilevel") and pages.address == {}
    pages.press("start")
    wanted = churnsift.fit(INPUTS / "clean.csv", method="bilevel").summary(path=False)
    assert (
        pages.visit.cache.recall("bilevel").selection.certificate.model_dump()
        == wanted["certificate"]
    )
    pages.press("published")
    assert "Proven. No set has a higher validation balanced accuracy." in pages.press("search")
    assert pages.address == {"shape": ["linear"]} and pages.visit.settings == before
    assert "have changed" not in pages.press("recommended")


def test_a_project_brings_the_choice_back_without_making_it_again(monkeypatch):
    pages = Pages("lp_svm", untuned=True)
    before = tuning(pages), pages.visit.config.default
    monkeypatch.setattr(recommend, "recommend", None)
    again = Pages("lp_svm", projects.open_file(projects.to_file(pages.visit), "p"))
    assert (tuning(again), again.visit.config.default) == before
