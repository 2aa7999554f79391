"""No model is discarded or swapped unless the user says so."""

import threading

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.base.control import Control
from churnsift.core.selection.search.engine import Search
from churnsift.core.study import final_model
from churnsift.core.table.demos import DEMOS
from pagetest import Pages
from support import INPUTS

CLEAN = (INPUTS / "clean.csv").read_bytes()


def names(pages):
    return [model.name for model in pages.visit.models]


def test_models_keep_their_names_and_only_the_user_removes_one():
    pages = Pages("lp_svm", DEMOS["subscription"].make())
    for cap in range(1, 7):
        pages.set("cap", str(cap))
        pages.press("keep" if cap % 2 else "pin")
    pages.run(page="campaign", campaign_tab="Pinned models")
    pages.give("model_file", "march.json", churnsift.fit(CLEAN).keep().to_bytes())
    assert names(pages) == [*(f"Model {letter}" for letter in "ABCDEF"), "march"]
    a, b, *_ = pages.visit.models
    assert "<b>x</b> (kept)" not in pages.set(f"name_{b.key}", "<b>x</b>")
    assert "<b>x</b> (kept)" in pages.press(f"keep_{b.key}")
    assert "Another model is called 'march'" in pages.set(f"name_{b.key}", "march")
    pages.press(f"remove_{a.key}")
    pages.run(page="lp_svm")
    pages.set("cap", "1")
    pages.press("pin")
    assert names(pages) == ["<b>x</b>", *(f"Model {k}" for k in "CDEF"), "march", "Model G"]
    assert [len(model.attributes) for model in pages.visit.models] == [2, 3, 4, 5, 6, 2, 1]


def test_a_model_without_attributes_cannot_replace_the_kept_one():
    pages = Pages("lp_svm")
    pages.press("keep")
    pages.visit.config.change(c2=1e6)
    assert "None of the 4" in pages.run()
    assert pages.app.button(key="keep").disabled and pages.app.button(key="pin").disabled
    assert "would have earned" in pages.run(page="campaign")


def test_a_model_kept_early_gets_its_proof_without_its_page(monkeypatch):
    pages = Pages("data", DEMOS["subscription"].make(), max_attributes=3)
    real, go = Search._run_units, threading.Event()
    monkeypatch.setattr(Search, "_run_units", lambda *given: go.wait(60) and real(*given))
    pages.app.session_state["page"] = "lp_svm"
    pages.draw_until("Not proven best")
    pages.app.button(key="keep").click()
    pages.draw()
    pages.app.session_state["page"] = "campaign"
    pages.visit.choices.preferences["campaign_tab"] = "The model"
    pages.draw_until("Not proven best", "These scores are of a refit")
    go.set()
    assert "Proven. No set of at most 3" in pages.run()
    assert pages.visit.models.kept.final.certificate.proven


def with_two_models():
    pages = Pages("lp_svm", max_attributes=2)
    pages.press("pin")
    pages.set("cap", "1")
    pages.press("keep")
    pages.run(page="campaign")
    return pages


def test_a_pinned_model_is_fitted_once_for_its_profit_and_for_keeping(monkeypatch):
    pages, fitted, real = with_two_models(), [], final_model.keep_model
    monkeypatch.setattr(final_model, "keep_model", lambda *a: fitted.append(a[0]) or real(*a))
    pinned, _ = pages.visit.models
    pages.run(campaign_tab="Pinned models")
    pages.set("base_rate", "5")
    pages.press(f"keep_{pinned.key}")
    assert fitted == [pinned.result] and pinned.final.attributes == pinned.attributes


def test_a_fit_that_ends_after_the_model_was_changed_is_not_taken_for_it():
    pinned, _ = with_two_models().visit.models
    snapshot = pinned.snapshot()
    pinned.set_refit_all(True)
    assert not snapshot.fit_final(Control()).origin.refitted
    assert pinned.final is None and pinned.fit_final(Control()).origin.refitted


def test_the_base_rate_stays_with_its_table():
    pages = with_two_models()
    pages.set("base_rate", "5")
    first, second = pages.visit.models
    pages.set("kept", first.key)
    assert pages.widget("base_rate").value == "5"
    pages.give("model_file", "m.json", churnsift.fit(CLEAN).keep(base_rate=0.02).to_bytes())
    assert pages.widget("base_rate").value == "2"
    pages.upload("category_drives.csv")
    pages.run(page="lp_svm")
    pages.press("keep")
    pages.run(page="campaign")
    assert pages.widget("base_rate").value == ""
    assert [model.base_rate for model in pages.visit.models] == [0.05, 0.05, 0.02, None]
    assert second.base_rate == 0.05


def test_clearing_the_value_column_brings_the_users_value_back():
    pages = Pages("lp_svm")
    pages.press("keep")
    pages.run(page="campaign")
    pages.set("value", "777")
    pages.set("value_column", "balance")
    pages.set("value", "0.2")
    pages.visit.bindings.peek("value_column").on_change(None)
    pages.run()
    assert pages.widget("value").value == "777"


def presented(pages):
    pages.run(page="present")
    scenes, count = pages.visit.jobs.get("present").value
    return next(scene.attributes for scene in scenes if len(scene.attributes) == count)


def test_present_shows_the_kept_model_or_says_why_not():
    pages = Pages("lp_svm", forbid=["months"], max_attributes=2)
    pages.press("keep")
    kept = pages.visit.models.kept.attributes
    pages.visit.config.change(forbid=[], max_attributes=3)
    pages.run(page="data")
    assert "all your choices stay" in pages.give("upload", "again.csv", bytes(bytearray(CLEAN)))
    assert presented(pages) == kept
    pages.upload("category_drives.csv")
    assert "since the kept one, Model A, is of another table" in pages.run()
    pages.upload("clean.csv")
    pages.visit.pending.amend(seed=3)
    assert presented(pages) == kept
    assert "since the kept one" not in pages.text


def relabelled(**columns):
    frame = pd.read_csv(INPUTS / "clean.csv")
    other = np.random.default_rng(0).integers(0, 2, len(frame))
    churned = frame.pop("churn") == "Yes"
    made = {name: make(churned, other) for name, make in columns.items()}
    return frame.assign(**made).to_csv(index=False).encode()


def own(churned, other):
    return churned * 1


def unrelated(churned, other):
    return other


def refitted(new):
    pages = Pages("campaign")
    pages.give("model_file", "m.json", churnsift.fit(relabelled(Exited=own)).keep().to_bytes())
    pages.give("new_file", "new.csv", new)
    return pages, pages.press("refit")


@pytest.mark.parametrize(
    "columns",
    [
        {"Exited": own, "Churn": unrelated},
        {"exited ": lambda churned, _: churned.map({True: "Yes", False: "No"})},
    ],
)
def test_refit_and_like_use_the_models_own_label(columns):
    pages, text = refitted(relabelled(**columns))
    assert names(pages) == ["m", "Model A"], text
    model = next(iter(pages.visit.models)).final
    liked = churnsift.fit(relabelled(**columns), like=model).summary(path=False)
    table = pages.visit.models.kept.result.table
    assert table.target.lower() == liked["target"].lower() == "exited"
    assert table.churned.sum() == (pd.read_csv(INPUTS / "clean.csv")["churn"] == "Yes").sum()


@pytest.mark.parametrize("name", ["target", "Cancelled orders", "Churn"])
def test_refit_refuses_a_file_without_that_label(name):
    pages, text = refitted(new := relabelled(**{name: unrelated}))
    assert "label is the column 'Exited', which this file lacks" in text
    assert (names(pages), pages.visit.table.name) == (["m"], "clean.csv")
    model = pages.visit.models.kept.final
    with pytest.raises(churnsift.InputError, match="which this file lacks"):
        churnsift.fit(new, like=model)


def test_loading_a_model_can_be_undone_and_says_that_the_base_rate_is_not_its_own():
    pages = Pages("lp_svm", require=["balance"], c1=2.0)
    own = pages.visit.settings
    pages.press("keep")
    pages.run(page="campaign")
    pages.set("base_rate", "15")
    for cap in (1, 2):
        model = churnsift.fit(CLEAN, max_attributes=cap).keep()
        text = pages.give("model_file", "m.json", model.to_bytes())
        assert "replaced your settings" in text and "If the 15% of Model A holds" in text
        assert (pages.visit.settings.max_attributes, pages.visit.settings.require) == (cap, ())
    pages.run(page="lp_svm")
    pages.set("cap", "3")
    assert "replaced your settings" not in pages.press("own_settings")
    assert pages.visit.settings == own


def test_each_model_keeps_its_cut_off():
    pages = with_two_models()
    first, second = pages.visit.models
    pages.set("contacts", 17)
    assert "call list has 17 of" not in pages.set("kept", first.key)
    pages.visit.pending.amend(drop=("region",))
    assert "call list has 17 of" in pages.set("kept", second.key)
