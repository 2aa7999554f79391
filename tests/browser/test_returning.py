"""Work outlasts a reload, a lost connection and, as a project, the server."""

import re
import sys
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from dashboard import Dashboard, serve
from hardship import Line
from support import INPUTS

TABS = {
    "Data": "Profile",
    "LP-SVM": "All sets",
    "Bilevel": "Errors",
    "Compare": "Table",
    "Campaign": "Pinned models",
    "Present": None,
}
READY = {
    "LP-SVM": "Proven. No",
    "Campaign": "The list is drawn",
    "Present": "An attribute is one thing",
}


def path_of(dashboard):
    return urlsplit(dashboard.page.url)._replace(scheme="", netloc="").geturl()[1:]


def view(dashboard, page):
    dashboard.sees(READY.get(page, re.compile(".")))
    if page in ("LP-SVM", "Bilevel") and dashboard.page.get_by_text("of your rules appl").count():
        dashboard.sees("our rules cost")  # which a search in the background finds
    expect(dashboard.page.locator(".cs-progress")).to_have_count(0)
    dashboard.settle()
    text = dashboard.page.locator(".stMain .stHtml").all_inner_texts()
    tab = dashboard.page.get_by_role("tab", selected=True).all_inner_texts()
    return [t for t in text if t], tab, dashboard.controls(), dashboard.address()


def work_on_every_page(dashboard):
    dashboard.upload(INPUTS / "clean.csv")
    dashboard.type("Seed", 3)
    dashboard.go("LP-SVM")
    dashboard.sees("Proven.")
    dashboard.press("Pin")
    dashboard.nudge("C1", 2)
    dashboard.unfold("Your rules")
    dashboard.choose("Must be in", "Balance")
    dashboard.page.keyboard.press("Escape")
    dashboard.sees("No allowed set")
    dashboard.press("Keep this model")
    dashboard.go("Bilevel")
    dashboard.press("Start the search")
    dashboard.sees("Proven.")
    dashboard.go("Compare")
    dashboard.press("Compare them")
    dashboard.sees("Score by count")
    expect(dashboard.page.locator(".cs-progress")).to_have_count(0)
    dashboard.go("Campaign")
    dashboard.type("Value", 640)
    dashboard.settle()


def test_a_reload_and_a_project_give_every_page_back_to_this_browser_only(browser, tmp_path):
    seen, project = {}, tmp_path / "work.churnsift"
    with serve() as url:
        dashboard = Dashboard(browser, url)
        work_on_every_page(dashboard)
        for page, tab in TABS.items():
            dashboard.go(page)
            if tab:
                dashboard.tab(tab)
            seen[page] = view(dashboard, page)
            dashboard.reload()
            assert view(dashboard, page) == seen[page]
        stranger = Dashboard(browser, url, path_of(dashboard))
        expect(stranger.headline).to_have_text("Load a table first.")
        stranger.sees("is not here")
        stranger.go("Data")
        assert "clean.csv" not in stranger.page.content()
        dashboard.go("Data")
        dashboard.sees("until 12 hours after you leave")
        dashboard.download("Save project").save_as(project)

    with serve([sys.executable, "-m", "churnsift", "--project", project]) as url:
        first = Dashboard(browser, url)
        first.sees("Opened the project work.churnsift")
        second = Dashboard(browser, url, path_of(first))
        expect(second.headline).to_contain_text("Which few columns")
        second.press("Open a project")
        second.page.locator(".st-key-project input[type=file]").set_input_files(project)
        second.sees("Opened the project work.churnsift")
        # The pages' own tests compare every view of a project. These two draw in the browser.
        for dashboard, pages in ((first, ["Campaign"]), (second, ["Present", "LP-SVM"])):
            for page in pages:
                dashboard.go(page)
                assert view(dashboard, page) == seen[page]


def test_two_tabs_go_their_own_ways_and_forgetting_empties_both(dashboard, server, browser):
    dashboard.upload(INPUTS / "clean.csv")
    dashboard.go("LP-SVM")
    dashboard.first_model()
    dashboard.nudge("C1", 2)
    dashboard.press("Keep this model")
    before = view(dashboard, "LP-SVM")
    twin = Dashboard(browser, server, path_of(dashboard), beside=dashboard)
    twin.sees("its own copy")
    twin.settle()  # that note is drawn before the controls
    assert twin.controls() == dashboard.controls()
    twin.nudge("C1", -4)
    twin.go("Data")
    twin.press("Load another table")
    twin.upload(INPUTS / "few_churners.csv")
    for tab in (dashboard, twin):
        tab.reload()
    assert view(dashboard, "LP-SVM") == before
    expect(twin.headline).to_contain_text("few_churners.csv")

    twin.page.close()  # by mistake
    again = Dashboard(browser, server, beside=dashboard)
    expect(again.headline).to_contain_text("few_churners.csv")
    again.page.goto(f"{server}/?demo=bank")
    again.sees("Retail bank")
    again.press("Earlier work (2)")
    again.sees("set aside, 4 attributes, seed 0, 1 model")
    again.press("Return to it")
    expect(again.headline).to_contain_text("few_churners.csv")

    again.press("Forget my data")
    again.press("Yes, forget it all")
    again.sees("Your data is forgotten")
    dashboard.nudge("C1", 1)
    expect(dashboard.headline).to_have_text("Load a table first.")
    again.reload()
    assert not again.page.get_by_text(re.compile("Earlier work|csv:")).count()


# Streamlit's session ends soon after its connection, as it does during a long sleep.
SERVER = """
from churnsift.cli.main import main
from churnsift.pages.ui.visit import visitors
visitors.CLOSE_AFTER, visitors.ROUND_SECONDS = 0.5, 0.2
main([])
"""


@pytest.fixture(scope="module")
def impatient_server():
    with serve([sys.executable, "-c", SERVER]) as url:
        yield url


def test_a_search_runs_on_through_a_lost_connection_and_a_reload(browser, impatient_server):
    def settled():
        return float(dashboard.page.locator(".cs-figures b").nth(1).inner_text()[:-1])

    with Line(impatient_server, 100) as line:
        dashboard = Dashboard(
            browser, line.url, "bilevel?demo=bank&shape=linear&max_attributes=6", latency=100
        )
        dashboard.press("Start the search")
        expect(dashboard.page.locator(".cs-figures b").nth(1)).to_have_text(re.compile("[1-9]"))
        before = settled()
        with line.cut():
            dashboard.page.wait_for_timeout(3000)
        dashboard.page.wait_for_function(
            "n => parseFloat(document.querySelectorAll('.cs-figures b')[1]?.innerText) > n",
            arg=before + 0.5,
        )
        before = settled()
        dashboard.reload()
        assert settled() >= before
        dashboard.press("Stop")
        dashboard.sees("The search was stopped")
        assert not dashboard.page.get_by_text("its own copy").count()


def test_the_first_action_after_a_long_sleep_counts(browser, impatient_server):
    with Line(impatient_server, 100) as line:
        dashboard = Dashboard(
            browser, line.url, "lp-svm?demo=subscription&shape=linear", latency=100
        )
        dashboard.sees("Proven.")
        dashboard.press("Keep this model")
        dashboard.go("Campaign")
        dashboard.sees("The list is drawn")
        dashboard.settle()
        with line.cut():
            expect(dashboard.box("Value")).to_be_disabled(timeout=60_000)
            dashboard.page.wait_for_timeout(3000)
        expect(dashboard.box("Value")).to_be_enabled(timeout=60_000)
        dashboard.settle()
        dashboard.type("Value", 900)
        dashboard.settle()
        assert dashboard.controls()["Value"] == "900"
        expect(dashboard.headline).to_contain_text("At an example contact cost")


def test_a_role_edit_says_that_it_set_the_search_aside(dashboard):
    dashboard.upload(INPUTS / "clean.csv")
    dashboard.go("Bilevel")
    dashboard.press("Start the search")
    dashboard.sees("Proven.")
    dashboard.go("Data")
    dashboard.edit_cell("roles", 2, 1, "leak")
    expect(dashboard.cell("roles", 2, 4)).to_have_text("you marked it as one")
    dashboard.page.wait_for_timeout(1000)  # the table withdraws its edit by itself
    dashboard.settle()
    assert dashboard.page.get_by_text("set aside as it was, with a bilevel search").is_visible()


def test_a_reload_keeps_an_upload_that_waits_for_an_answer(dashboard, tmp_path):
    rows = pd.read_csv(INPUTS / "clean.csv").rename(columns={"churn": "target"})
    rows.assign(target=1 * (rows["target"] == "Yes")).to_csv(
        table := tmp_path / "t.csv", index=False
    )
    dashboard.upload(table)
    question = dashboard.page.locator(".cs-note").first.inner_text()
    dashboard.reload()
    assert "?" in question and dashboard.page.locator(".cs-note").first.inner_text() == question
