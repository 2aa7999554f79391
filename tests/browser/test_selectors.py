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
    """Whether the ring of the model on view is centred on that count's point of the score chart."""
    point = dashboard.chart("scores")[0]["x"].index(count)
    plot = dashboard.page.locator(".cs-scores")
    boxes = [plot.locator(".point").nth(point), plot.locator(".layer-above .shapelayer path")]
    boxes = [element.bounding_box() for element in boxes]
    first, second = ([b["x"] + b["width"] / 2, b["y"] + b["height"] / 2] for b in boxes)
    return first == pytest.approx(second, abs=1.5)


def test_from_upload_through_both_selectors(dashboard, table):
    dashboard.upload(table)
    dashboard.press("Find the attributes")
    dashboard.sees("Proven. No set")
    expect(dashboard.chips).to_have_text(
        list(map(tidy, churnsift_json("fit", table)["attributes"]))
    )
    expect(dashboard.page.get_by_text(re.compile("Test, .* rows"))).to_have_count(0)
    box = dashboard.page.locator(".cs-explorer").bounding_box()
    assert box["y"] + box["height"] <= 720

    dashboard.press("As published")
    published = churnsift_json("fit", table, "--shape=linear")["attributes"]
    expect(dashboard.chips).to_have_text(list(map(tidy, published)))
    dashboard.sees("Proven. No set")
    assert ring_is_on(dashboard, dashboard.chips.count())
    box = dashboard.page.locator(".cs-explorer").bounding_box()
    assert box["y"] + box["height"] <= 720
    dashboard.whole_map()  # until every count is proven, the search itself can change the curve
    for slider, steps in (("C2", -5), ("C1", -3)):
        chosen, scores = dashboard.chips.all_inner_texts(), dashboard.chart("scores")[0]
        dashboard.nudge(slider, steps)
        expect(dashboard.chips).not_to_have_count(len(chosen))
        dashboard.sees("Proven. No set")
        assert (dashboard.chart("scores")[0] != scores) == (slider == "C1")
        assert dashboard.chips.count() and ring_is_on(dashboard, dashboard.chips.count())
        assert f"{slider.lower()}=" in dashboard.page.url
    dashboard.nudge("C1", 3)
    dashboard.press("Reveal test scores")
    dashboard.sees(re.compile("Test, .* rows"))
    dashboard.click_point("scores", 0, 2)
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
    dashboard.press("Stop")
    dashboard.sees("The search was stopped")
    expect(dashboard.headline).to_contain_text("on validation rows")
    dashboard.sees("Runners-up")
    dashboard.press("Continue the search")
    dashboard.sees("Sets settled")
    dashboard.press("Stop")


def test_a_link_opens_the_same_view(visitor):
    shared_view = visitor("lp-svm?demo=subscription&max_attributes=2&shape=curves&c1=nonsense")
    expect(shared_view.chips).to_have_count(2)
    expect(shared_view.page.get_by_role("radio", name="Curves")).to_be_checked()


def test_a_model_is_verified_and_a_near_best_set_is_picked_by_a_click(dashboard):
    dashboard.press("Subscription business")
    dashboard.sees("Cross-validation chose")
    dashboard.first_model()
    dashboard.tab("Can I trust it?")
    dashboard.press("Verify this model")
    dashboard.sees("Clarabel agrees")
    chosen = dashboard.chips.all_inner_texts()
    dashboard.sees("within 1% of the best fit")
    dashboard.slider("How near counts").press("End")
    dashboard.sees("within 10% of the best fit")
    dashboard.sees("Would other customers")
    dashboard.settle()
    dashboard.click_point("near_best", 0, 1)
    dashboard.sees("Against the search's own set")
    expect(dashboard.chips).not_to_have_text(chosen)
    dashboard.press("Back to the search's set")
    expect(dashboard.chips).to_have_text(chosen)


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
    dashboard.click_point("scores", 0, 0)
    expect(dashboard.chips).to_have_count(1)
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
    expect(
        first.page.locator(".cs-path .textpoint").filter(has_text="**months** $x")
    ).to_have_count(1)
    assert not first.page.locator(".cs-explorer b", has_text=re.compile("^in$")).count()
    assert requests
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:|data:", url) for url in requests)
    second.page.reload()
    expect(second.headline).to_have_text("Load a table first.")
