"""Reading a table again, or another one, loses no choice and no search."""

import pytest

from churnsift.pages.ui.data import work
from churnsift.pages.ui.visit import visitors
from pagetest import Pages
from support import INPUTS

CLEAN = (INPUTS / "clean.csv").read_bytes()


@pytest.fixture(autouse=True)
def one_browser(monkeypatch, request):
    monkeypatch.setattr(work.arrival, "owner", lambda: request.node.nodeid)


def earlier(pages):
    return [held.visit for held in work.others(pages.visit)]


def new_seed(pages):
    pages.run(page="data")
    pages.visit.pending.amend(seed=1)
    return pages.run()


def another_table(pages):
    pages.run(page="data")
    return pages.give("upload", "next.csv", (INPUTS / "category_drives.csv").read_bytes())


def refit(pages):
    pages.run(page="campaign")
    pages.give("new_file", "next.csv", CLEAN[: CLEAN.rindex(b"\n", 0, -1)])
    text = pages.press("refit")
    assert "Refitted as Model B. next.csv is now your table" in text
    return text


@pytest.mark.parametrize("change", [new_seed, another_table, refit])
def test_searches_and_rules_are_set_aside_and_come_back(change):
    pages = Pages("bilevel", require=["balance"])
    pages.press("start")
    bilevel = pages.press("keep")
    pages.run(page="compare")
    compared = pages.press("run")
    assert "a bilevel search and a comparison. Earlier work" in change(pages)
    assert "Which attributes score best" in pages.run(page="bilevel")
    pages.run(page="data")
    assert visitors.register.of(work.arrival.owner())[0].visit is pages.visit  # for a new tab
    pages.press(f"return_{earlier(pages)[0].key}")
    assert (pages.run(page="bilevel"), pages.run(page="compare")) == (bilevel, compared)
    assert "a bilevel search" not in pages.run(page="data")  # the work just left has none


def test_a_rule_about_an_attribute_that_goes_is_set_aside():
    pages = Pages("data", require=["balance"])
    pages.visit.pending.amend(drop=("balance",))
    assert "your rules about attributes that are now gone" in pages.run()
    assert (pages.visit.settings.require, earlier(pages)[0].settings.require) == ((), ("balance",))


def test_nothing_is_set_aside_if_nothing_would_be_lost():
    pages = Pages("lp_svm", untuned=True)
    assert "set aside" not in another_table(pages)
    pages.visit.config.change(c1=2.0)
    assert "set aside" not in new_seed(pages)
    assert earlier(pages) == []


def test_three_are_held_with_searches_first_and_each_can_be_discarded():
    pages = Pages("bilevel", c1=1)
    pages.press("start")
    for c1 in (1, 2, 3, 4):
        pages.visit.config.change(c1=c1)
        pages.upload("clean.csv")
        assert ("To make room" in pages.run(page="data")) == (c1 == 4)
    assert [visit.settings.c1 for visit in earlier(pages)] == [4, 3, 1]
    pages.press(f"discard_{(second := earlier(pages)[1]).key}")
    assert [visit.settings.c1 for visit in earlier(pages)] == [4, 1]
    assert second.is_empty


def test_a_question_about_a_change_can_be_declined():
    pages = Pages("data")
    pages.visit.pending.amend(target="region")
    assert "Until then, the label stays" in pages.run()
    assert "the label stays" not in pages.press("cancel")
    assert pages.visit.table.target == "churn"
