"""The near-best sets on the selectors' pages, and a set that the user prefers."""

import json

import pytest

import churnsift
from churnsift.core.evaluation import alternatives
from churnsift.core.table.demos import DEMOS
from churnsift.pages.ui import projects, trust
from pagetest import Pages

DEMO = {"demo": "subscription", "shape": "linear", "max_attributes": "4"}
TAB = "Can I trust it?"


def on_view(pages):
    content = pages.explorer
    return {content["attributes"][j]["column"] for j in content["present"]["attributes"]}


def pictured(pages):
    """The attributes of each column of the picture."""
    models = pages.visit.jobs.get(trust.SLOT).value.models
    columns = sorted((c.name for c in pages.visit.table.attributes), key=str.lower)
    return [{columns[j] for j in model.attributes} for model in models]


def opened(page):
    pages = Pages(page, DEMO)
    if page == "bilevel":
        pages.press("start")
    pages.run(lp_tab=TAB, bilevel_tab=TAB, near_share=0.1)
    return pages


def test_the_slider_gives_the_commands_sets():
    pages, frame = opened("lp_svm"), DEMOS["subscription"].make()
    for share in (0.1, 0.02):
        text = pages.set("near_share", share)
        fitted = churnsift.fit(frame, shape="linear", max_attributes=4, near_best=share)
        sets = fitted.summary(False)["near_best"]["sets"]
        assert pictured(pages) == [set(each["attributes"]) for each in sets]
        assert f"within {share:.0%} of the best fit" in text and "indispensable" in text


@pytest.mark.parametrize("page", ["lp_svm", "bilevel"])
def test_a_click_makes_a_set_the_model_until_the_user_goes_back(page):
    pages = opened(page)
    own, before = on_view(pages), pages.text
    place, wanted = next((k, s) for k, s in enumerate(pictured(pages)) if s != own)
    text = pages.click_chart("near_best", place)
    assert on_view(pages) == wanted
    assert "You picked this set" in text and "Against the search's own set, validation AUC" in text
    pages.press("keep")
    pages.visit.models.kept.catch_up()
    assert set(pages.visit.models.kept.attributes) == wanted
    assert pages.press("to_own") == before
    assert set(pages.visit.models.kept.attributes) == wanted


def test_a_preferred_set_is_in_the_address_the_project_and_the_presentation():
    pages = opened("lp_svm")
    pages.click_chart("near_best", 1)
    wanted = on_view(pages)
    assert on_view(Pages("lp_svm", pages.address)) == wanted
    for is_kept in (False, True):
        if is_kept:
            pages.press("keep")
        again = Pages("lp_svm", projects.open_file(projects.to_file(pages.visit), "p"))
        assert on_view(again) == wanted
        again.run(page="present")
        assert set(again.visit.navigation.shown_view.attributes) == wanted
    assert set(again.visit.models.kept.attributes) == wanted


def test_a_new_rule_ends_the_preference():
    pages = opened("lp_svm")
    own = on_view(pages)
    pages.click_chart("near_best", 1)
    assert "You picked" not in pages.set("forbid", sorted(on_view(pages) - own))
    assert on_view(pages) == own


def test_a_long_list_can_be_narrowed_and_a_partial_one_continued(monkeypatch):
    monkeypatch.setattr(alternatives, "QUICK_LISTING_SECONDS", 0.0)
    pages = Pages("lp_svm", DEMO | {"max_attributes": "8"})
    assert "The list is partial" in pages.run(lp_tab=TAB, near_share=0.1)
    assert "Proven: exactly" in pages.press("near_longer")
    unwanted = sorted(pictured(pages)[1] - pictured(pages)[0])
    pages.set("avoided", unwanted)
    assert len(pictured(pages)) > 2 and all(s.isdisjoint(unwanted) for s in pictured(pages))
    figure = json.loads(pages.app.get("plotly_chart")[0].proto.spec)
    assert len(figure["data"][-1]["x"]) == len(pictured(pages))


def test_the_bilevel_page_sets_its_model_beside_the_lp_svm_pages():
    pages = Pages("bilevel", "clean.csv", untuned=True)
    pages.press("start")
    text = pages.run(bilevel_tab="Beside LP-SVM")
    assert "Keep " in text and "scored on rows that neither had seen" in text
    assert "Test, " not in text and "on test rows" not in text
    pages.run(page="lp_svm")
    assert f"{len(on_view(pages))} attributes, with" in text


def test_a_picked_set_is_not_passed_off_as_a_selectors_choice():
    pages = opened("bilevel")
    own = on_view(pages)
    pages.click_chart("near_best", next(k for k, s in enumerate(pictured(pages)) if s != own))
    text = pages.run(bilevel_tab="Beside LP-SVM")
    assert "You picked a set on this page" in text and "neither had seen" not in text
    assert "neither had seen" in pages.press("undo_pick") and on_view(pages) == own


def test_the_report_of_a_picked_set_does_not_say_that_the_rest_adds_too_little():
    pages = opened("lp_svm")
    pages.click_chart("near_best", 1)
    pages.press("keep")
    pages.run(page="campaign", campaign_tab="Hand over")
    pages.press("download_churn_report.html")
    report = list(pages.visit.downloads.values())[-1].make()
    assert "Not in the set that was picked" in report and "adds too little" not in report
