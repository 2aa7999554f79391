"""Every view of the selector pages, on awkward tables and settings, without a browser."""

import pytest

from pagetest import Pages

LP_TABS = {
    "Effects": "A score above zero means churn",
    "Errors": "Who is flagged",
    "Can I trust it?": "Would other customers give the same choice?",
    "All sets": "The best set at each size",
}
WITHOUT_ATTRIBUTES = {"Can I trust it?": "no list to check"}
BILEVEL_TABS = {
    "Standings": "Runners-up",
    **{tab: LP_TABS[tab] for tab in ("Effects", "Errors", "Can I trust it?")},
}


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
    pages = Pages("lp_svm", name, **settings)
    asked = pages.visit.settings
    is_empty = words in ("None of the 4 attributes", "flags nobody")
    for tab, own in (LP_TABS | WITHOUT_ATTRIBUTES if is_empty else LP_TABS).items():
        text = pages.run(lp_tab=tab)
        assert words in text
        assert own in text
        assert "cs-error" not in text
    assert "the paper's approximation" in pages.run(concave_open=True)
    assert pages.visit.settings == asked


def test_rules_that_clash_are_explained_and_mending_them_moves_nothing_else():
    pages = Pages("lp_svm", require=["calls"], c2=0.2)
    asked = pages.visit.settings
    assert "must be in and must not be in" in pages.set("forbid", ["calls"])
    assert "Proven." in pages.set("forbid", [])
    assert pages.visit.settings == asked


def test_a_tie_is_shown():
    pages = Pages("lp_svm", "twin_columns.csv", max_attributes=2)
    assert "Months could be replaced by Months again." in pages.run(lp_tab="Can I trust it?")


@pytest.mark.parametrize(
    ("settings", "other_words"),
    [
        ({}, {}),
        ({"rule": "margin", "class_weight": "none", "metric": "accuracy"}, WITHOUT_ATTRIBUTES),
        ({"folds": 3}, {}),
    ],
)
def test_every_bilevel_tab_and_going_stale(settings, other_words):
    pages = Pages("bilevel", **settings)
    pages.press("start")
    for tab, own in (BILEVEL_TABS | other_words).items():
        text = pages.run(bilevel_tab=tab)
        assert ("No attribute improves" if other_words else "Proven. No set") in text
        assert own in text
    pages.run(bilevel_tab="Independent check")
    assert not pages.app.button(key="check").disabled
    assert "The settings have changed" in pages.set("c1", 1.0)
    assert all(pages.app.button(key=name).disabled for name in ("check", "keep", "pin"))


def test_every_data_tab_and_a_leak():
    pages = Pages("data", "leak_by_blank.csv")
    for tab, own in {
        "Columns": "Double-click a role",
        "How it was read": "Role: attribute",
        "Profile": "charts show training and validation rows",
    }.items():
        text = pages.run(data_tab=tab)
        assert "Left out 'exit_fee' as a leak" in text and own in text
    pages.run(data_tab="Preview")
    assert len(pages.app.dataframe[0].value) == 200
    before = pages.visit.table.split.test
    pages.set("seed", 5)
    assert set(pages.visit.table.split.test) != set(before)
