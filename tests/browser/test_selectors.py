import os
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from churnsift.core.schema.display import tidy
from churnsift.core.table.demos import DEMOS
from support import INPUTS, SHARED, churnsift_json, shared


@pytest.fixture
def table(tmp_path):
    """A real table, or a made-up one of its size where the public data is not at hand."""
    if SHARED.exists() or os.environ.get("CI"):
        return shared("data/churn/telco.csv")
    DEMOS["bank"].make().iloc[:, [*range(21), -1]].to_csv(tmp_path / "bank.csv", index=False)
    return tmp_path / "bank.csv"


def ring_is_on(dashboard, count):
    """Whether the style sheet's ring is centred on that count's point of the chart below it."""
    dashboard.chart("accuracy")
    holder = dashboard.page.locator(".st-key-accuracy")
    ring = holder.evaluate("""holder => {
      const box = holder.getBoundingClientRect(), look = getComputedStyle(holder, '::after');
      return [box.x + parseFloat(look.left), box.y + parseFloat(look.top)];
    }""")
    point = holder.locator(".point").nth(count - 1).bounding_box()
    middle = [point["x"] + point["width"] / 2, point["y"] + point["height"] / 2]
    return ring == pytest.approx(middle, abs=1.5)


def test_from_upload_through_both_selectors(dashboard, table):
    dashboard.upload(table)
    dashboard.press("Find the attributes")
    dashboard.sees("Proven. No set")
    expect(dashboard.chips).to_have_text(
        list(map(tidy, churnsift_json("fit", table)["attributes"]))
    )
    expect(dashboard.page.get_by_text(re.compile("Test, .* rows"))).to_have_count(0)
    box = dashboard.page.locator(".st-key-weights .js-plotly-plot").bounding_box()
    assert box["y"] + box["height"] <= 720

    dashboard.press("As published")
    published = churnsift_json("fit", table, "--shape=linear")["attributes"]
    expect(dashboard.chips).to_have_text(list(map(tidy, published)))
    dashboard.sees("Proven. No set")
    assert ring_is_on(dashboard, dashboard.chips.count())
    box = dashboard.page.locator(".st-key-weights .js-plotly-plot").bounding_box()
    assert box["y"] + box["height"] <= 720
    for slider, steps in (("c2", -5), ("c1", -1)):
        chosen, charts = dashboard.chips.all_inner_texts(), dashboard.chart("weights")[0]
        dashboard.nudge(slider, steps)
        expect(dashboard.chips).not_to_have_count(len(chosen))
        dashboard.sees("Proven. No set")
        assert (dashboard.chart("weights")[0] != charts) == (slider == "c1")
        assert dashboard.chips.count() and ring_is_on(dashboard, dashboard.chips.count())
        assert f"{slider}=" in dashboard.page.url
    dashboard.nudge("c1", 1)
    dashboard.press("Reveal test scores")
    dashboard.sees(re.compile("Test, .* rows"))
    dashboard.click_point("accuracy", 2, 2)
    expect(dashboard.chips).to_have_count(3)
    expect(dashboard.page.get_by_text(re.compile("Test, .* rows"))).to_have_count(0)
    chosen = dashboard.chips.all_inner_texts()

    dashboard.go("Bilevel")
    dashboard.press("As published")
    dashboard.press("Start the search")
    dashboard.sees("Sets settled")
    dashboard.go("LP-SVM")
    expect(dashboard.chips).to_have_text(chosen)
    dashboard.go("Bilevel")
    dashboard.sees("Sets settled")
    dashboard.press("Stop and keep the best")
    dashboard.sees("The search was stopped")
    expect(dashboard.headline).to_contain_text("on test rows")
    dashboard.sees("Runners-up")
    dashboard.press("Continue the search")
    dashboard.sees("Sets settled")
    dashboard.press("Stop and keep the best")


def test_a_link_opens_the_same_view(visitor):
    shared_view = visitor("lp-svm?demo=subscription&max_attributes=2&shape=curves&c1=nonsense")
    expect(shared_view.chips).to_have_count(2)
    expect(shared_view.page.get_by_role("radio", name="Curves")).to_be_checked()


def test_the_heat_map_and_the_way_back_move_the_sliders(dashboard):
    dashboard.press("Subscription business")
    dashboard.sees("Cross-validation chose")
    dashboard.first_model()
    first = dashboard.chips.all_inner_texts(), dashboard.controls()
    dashboard.tab("Tuning")
    dashboard.chart("tuning")
    dashboard.click_point("tuning", 0, 25)  # the third C1, with two attributes
    expect(dashboard.chips).to_have_count(2)
    dashboard.press("Recommended")
    expect(dashboard.chips).to_have_text(first[0])
    dashboard.settle()
    assert (
        dashboard.controls()["C2, the price of an attribute"]
        == first[1]["C2, the price of an attribute"]
    )
    dashboard.tab("Can I trust it?")
    dashboard.press("Verify this model")
    dashboard.sees("Clarabel agrees")


def test_the_default_has_pairs_and_a_direction_says_what_it_costs(dashboard):
    dashboard.upload(INPUTS / "only_together.csv")
    dashboard.press("Find the attributes")
    dashboard.sees("Proven. No set")
    dashboard.tab("Effects")
    dashboard.sees("Plan × Price change")
    expect(dashboard.page.locator(".st-key-pair_0").get_by_text("flexible")).to_be_visible()
    dashboard.unfold("Your rules")
    dashboard.choose("Risk may only rise with", "Price change")
    dashboard.sees("Your rules cost 0.")
    expect(dashboard.page.get_by_text("Plan × Price change")).to_have_count(0)


def test_the_demo_is_proven_and_checked_independently(visitor):
    dashboard = visitor("bilevel?demo=subscription")
    dashboard.press("Start the search")
    dashboard.sees("Proven. No set has a higher mean AUC")
    dashboard.click_point("by_count", 0, 1)
    dashboard.sees("You picked this count")
    dashboard.tab("Independent check")
    dashboard.press("Check on a small sample")
    dashboard.sees("the two agree")
    with dashboard.page.expect_download() as download:
        dashboard.press("Download the model as an LP file")
    assert "binary" in download.value.path().read_text().lower()


def test_bad_input_leaves_the_table_and_a_question_can_be_answered(dashboard, tmp_path):
    dashboard.upload(INPUTS / "clean.csv")
    (tmp_path / "empty.csv").write_text("\n")
    dashboard.press("Load another table")
    dashboard.upload(tmp_path / "empty.csv")
    dashboard.sees("'clean.csv' is still loaded")
    expect(dashboard.headline).to_contain_text("clean.csv: 300 customers")

    frame = pd.read_csv(INPUTS / "clean.csv", dtype=str, keep_default_na=False)
    frame["churn"] = frame["churn"].map({"Yes": "Q", "No": "Z"})
    frame.to_csv(tmp_path / "coded.csv", index=False)
    if not dashboard.page.locator("input[type=file]").count():
        dashboard.press("Load another table")
    dashboard.upload(tmp_path / "coded.csv")
    dashboard.page.keyboard.press("Escape")
    dashboard.press("Q")
    expect(dashboard.headline).to_have_text("coded.csv: 300 customers, of whom 37.3% churned.")


def test_names_stay_text_and_visitors_stay_apart(visitor):
    first, second = visitor(), visitor("lp-svm")
    requests = []
    first.page.on("request", lambda request: requests.append(request.url))
    first.upload(INPUTS / "markup_names.csv")
    first.go("LP-SVM")
    name = "**months** $x$ <b>in</b>"
    expect(first.chips.filter(has_text=name)).to_have_text(name)
    expect(first.page.locator(".st-key-membership .ytick").filter(has_text=name)).to_have_text(name)
    assert requests
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:|data:", url) for url in requests)
    second.page.reload()
    expect(second.headline).to_have_text("Load a table first.")
