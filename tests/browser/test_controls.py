"""Faults that only a browser shows, each with a round trip of 300 ms."""

import json

import pytest
from playwright.sync_api import expect

from dashboard import Dashboard
from hardship import delayed
from support import INPUTS, churnsift, churnsift_json, shared

LATENCY = 300


@pytest.fixture
def arrive(server, browser):
    made = []
    with delayed(server, LATENCY) as url:

        def arrive(path=""):
            made.append(Dashboard(browser, url, path, latency=LATENCY))
            return made[-1]

        yield arrive
        for dashboard in made:
            dashboard.page.context.close()


def test_another_page_opens_at_its_top(arrive):
    dashboard = arrive("lp-svm?demo=bank&shape=linear")
    dashboard.first_model()
    main = dashboard.page.get_by_test_id("stMain")
    assert main.evaluate("main => { main.scrollTo(0, 150); return main.scrollTop }") == 150
    dashboard.go("Data")
    dashboard.sees("Training rows")
    assert main.evaluate("main => main.scrollTop") == 0


def test_c1_there_and_back_changes_nothing_and_leaves_no_history(arrive):
    dashboard = arrive("lp-svm?demo=bank&shape=linear")
    expect(dashboard.chips).to_have_count(6)
    dashboard.settle()
    page, chosen = dashboard.page, dashboard.chips.all_inner_texts()
    entries = page.evaluate("history.length")
    dashboard.focus("C1, the price of errors")
    for key in ["ArrowRight"] * 4 + ["ArrowLeft"] * 4:
        page.keyboard.press(key)
        page.wait_for_timeout(300)
    dashboard.settle()
    expect(dashboard.chips).to_have_text(chosen)
    assert not dashboard.cacheable  # coming back to a chart must not depend on the browser's cache
    assert dashboard.address() == {"demo": ["bank"], "shape": ["linear"]}
    assert page.evaluate("history.length") == entries


def test_a_press_or_a_download_straight_after_a_change_gets_the_change(arrive, tmp_path):
    churnsift("demo", file := tmp_path / "demo.csv")
    dashboard = arrive("lp-svm?demo=subscription&shape=linear&max_attributes=4")
    dashboard.sees("Proven.")
    dashboard.settle()
    dashboard.focus("C2, the price of an attribute")
    dashboard.page.keyboard.press("ArrowRight")
    dashboard.page.get_by_role("button", name="Keep this model").press("Enter")
    dashboard.sees("Kept: go to Campaign")
    dashboard.go("Campaign")
    expect(dashboard.chips).to_have_count(3)
    dashboard.settle()
    dashboard.type("Capacity", 17, then=None)
    dashboard.go("Data")
    dashboard.go("Campaign")
    dashboard.sees("call list has 17 of")
    dashboard.type("Capacity", "1,000", then=None)
    dashboard.press("Call list, CSV")
    dashboard.sees("'1,000' was not used")
    assert len(dashboard.download("Call list, CSV").path().read_text().splitlines()) == 1 + 17
    dashboard.tab("Hand over")
    dashboard.type("Table", "crm.people", then=None)
    assert '"crm"."people"' in dashboard.download("Download the SQL").path().read_text()
    model = json.loads(dashboard.download("Download the model").path().read_text())
    wanted = churnsift_json("fit", file, "--max-attributes", 3)["attributes"]
    assert {term["name"] for term in model["formula"]["terms"]} == set(wanted)


def test_the_role_table_keeps_its_place_and_shows_what_is_in_force(arrive):
    dashboard = arrive()
    dashboard.upload(shared("data/churn/hr_attrition.csv"))
    rows = dashboard.page.locator(".st-key-roles .dvn-scroller")
    dashboard.edit_cell("roles", 28, 1, "leak")
    expect(dashboard.cell("roles", 28, 4)).to_have_text("you marked it as one")
    dashboard.settle()
    expect(dashboard.cell("roles", 28, 1)).to_have_text("leak")
    assert rows.evaluate("rows => rows.scrollTop") > 100
    dashboard.edit_cell("roles", 27, 1, "target")  # it has four values
    dashboard.sees("That needs an answer first, at the top of the page")
    expect(dashboard.cell("roles", 27, 1)).to_have_text("attribute")
    expect(dashboard.cell("roles", 28, 1)).to_have_text("leak")


def test_a_refit_and_a_value_column_leave_the_prices_alone(arrive, tmp_path):
    table = INPUTS / "clean.csv"
    churnsift("fit", table, "--out", model := tmp_path / "model.json")
    dashboard = arrive("campaign")
    for key, file in (("model_file", model), ("new_file", table)):
        dashboard.page.locator(f".st-key-{key} input[type=file]").set_input_files(file)
    dashboard.sees("each scored by a fit that left it out")
    for label, value in (("Value", 800), ("Save rate, %", 12.5), ("Capacity", 10)):
        dashboard.type(label, value)
    dashboard.unfold("Saved model")
    prices = dashboard.controls()
    dashboard.press("Refit on these customers")
    dashboard.sees("Refitted as")
    dashboard.choose("Customer value from", "Months")
    expect(dashboard.box("Times")).to_have_value("1")
    dashboard.choose("Customer value from", "One figure for all")
    dashboard.settle()
    dashboard.sees("call list has 10 of")
    assert dashboard.controls() == prices | {"Kept model": "Model A"}


def test_a_click_during_the_bilevel_search_chooses_nothing(arrive):
    dashboard = arrive("bilevel?demo=bank&shape=linear")
    dashboard.press("Start the search")
    # In one step, because each news of the search replaces the marker.
    place = dashboard.page.wait_for_function("""() => {
      const marker = document.querySelector('.st-key-by_count_live .scatterlayer .point');
      const box = marker?.getBoundingClientRect();
      return box?.width && [box.x + box.width / 2, box.y + box.height / 2];
    }""")
    dashboard.page.mouse.click(*place.json_value())
    dashboard.press("Stop")
    dashboard.sees("The search was stopped")
    expect(dashboard.page.get_by_text("You picked")).to_have_count(0)
    dashboard.settle()
    dashboard.click_point("scores", 0, 0)
    expect(dashboard.chips).to_have_count(1)


def test_presents_address_gives_its_c2_and_follows_its_slider(arrive, tmp_path):
    churnsift("demo", file := tmp_path / "demo.csv")
    count = len(churnsift_json("fit", file, "--c2", 0.01)["attributes"])
    dashboard = arrive("present?demo=subscription&c2=0.01")
    sentence = dashboard.headline
    expect(sentence).to_contain_text(f"With {count} attributes")
    dashboard.settle()
    dashboard.drag_count(0)
    dashboard.settle()
    assert dashboard.address() == {"demo": ["subscription"], "c2": ["0.01"], "count": ["1"]}
    dashboard.go("LP-SVM")
    assert dashboard.address() == {"demo": ["subscription"], "c2": ["0.01"]}
    dashboard.page.go_back()
    expect(sentence).to_contain_text("With 1 attribute,")


def test_the_end_of_a_proof_leaves_the_sidebar_as_long_as_it_was(arrive):
    """Or a sidebar at its end would scroll, and that closes an open list."""
    dashboard = arrive("lp-svm?demo=bank&shape=linear")
    dashboard.sees("Proven.")
    dashboard.unfold("More options")
    page, length = dashboard.page, "sidebar => sidebar.scrollHeight"
    sidebar = page.get_by_test_id("stSidebarContent")
    proven = sidebar.evaluate(length)
    page.get_by_role("radio", name="Pairs").click()
    progress = sidebar.locator(".cs-progress")
    progress.wait_for()  # each news of the search replaces it, so it is the sidebar that scrolls
    sidebar.evaluate("sidebar => sidebar.scrollTo(0, sidebar.scrollHeight)")
    expect(progress).to_be_in_viewport(ratio=1)
    assert sidebar.evaluate(length) == proven
