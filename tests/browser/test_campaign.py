import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from pptx import Presentation

from churnsift import load_model, measure
from support import INPUTS
from trials import apart, trial


def download(dashboard, button, folder):
    with dashboard.page.expect_download() as arrival:
        dashboard.page.get_by_role("button", name=button).click()
    path = folder / arrival.value.suggested_filename
    arrival.value.save_as(path)
    return path


def enter(dashboard, key, text):
    box = dashboard.page.locator(f".st-key-{key} input")
    box.fill(str(text))
    box.press("Enter")
    dashboard.settle()


def give(dashboard, key, path):
    dashboard.page.locator(f".st-key-{key} input[type=file]").set_input_files(path)
    dashboard.settle()


def test_from_an_upload_to_a_call_list_a_model_a_query_and_a_report(visitor, tmp_path):
    table = INPUTS / "markup_names.csv"
    stayers = (pd.read_csv(table)["churn"] == "No").sum()
    dashboard = visitor("?shape=linear&max_attributes=3")
    dashboard.upload(table)
    dashboard.go("LP-SVM")
    dashboard.press("Pin")
    dashboard.nudge("C2", 1)
    dashboard.press("Keep this model")
    dashboard.go("Campaign")
    expect(dashboard.headline).to_contain_text("customers would have earned")
    dashboard.sees(f"of the {stayers} customers who have not left")
    names = dashboard.chips.all_inner_texts()
    assert sorted(names) == ["**months** $x$ <b>in</b>", 'Calls "a"; -- b']

    enter(dashboard, "contact_cost", 900)
    expect(dashboard.headline).to_contain_text("contact nobody")
    enter(dashboard, "contact_cost", 10)
    enter(dashboard, "capacity", 20)
    expect(dashboard.headline).to_contain_text("contacting 20 of")
    dashboard.nudge("Customers on the call list", -1)
    dashboard.sees("call list has 19 of")
    calls = pd.read_csv(download(dashboard, "Call list, CSV", tmp_path))
    assert (calls["call"] == "yes").all()
    sheet = pd.read_excel(download(dashboard, "Call list, Excel", tmp_path), engine="calamine")
    assert calls["rank"].tolist() == list(range(1, 20))
    assert calls["customer_id"].tolist() == ("'" + sheet["customer_id"]).tolist()

    dashboard.tab("One customer")
    expect(dashboard.page.locator(".st-key-what_if_0_number label")).to_have_text(names[0])
    enter(dashboard, "what_if_0_number", 30)
    dashboard.sees("with your changes")
    dashboard.tab("Pinned models")
    dashboard.sees("Model B (kept)")

    dashboard.tab("Hand over")
    scores = load_model(download(dashboard, "Download the model", tmp_path)).score(table)
    left = scores["customer_id"][pd.read_csv(table)["churn"] == "Yes"]
    assert sheet["customer_id"].isin(scores["customer_id"]).all()
    assert not sheet["customer_id"].isin(left).any()
    deck = Presentation(download(dashboard, "Download the slides", tmp_path))
    assert any("contacting 19 of" in slide.shapes.title.text for slide in deck.slides)
    query = download(dashboard, "Download the SQL", tmp_path).read_text()
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv(table).to_sql("customers", database)
        np.testing.assert_allclose(pd.read_sql(query, database)["score"], scores["score"])

    report = download(dashboard, "Download the report", tmp_path)
    page, requests = dashboard.page.context.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(10)
    expect(page.locator(".xtitle", has_text="**months** $x$ <b>in</b>")).to_be_visible()
    expect(page.get_by_text(f"call list has 19 of the {stayers} customers")).to_be_visible()
    assert requests == [report.as_uri()]


def test_a_saved_model_scores_a_new_file_and_is_refitted(visitor, tmp_path):
    from churnsift.core.settings import Settings
    from churnsift.core.study.final_model import keep_model
    from churnsift.core.study.study import Study
    from churnsift.core.table.load import load_table

    table, saved = INPUTS / "category_drives.csv", tmp_path / "saved.json"
    model = keep_model(
        Study(load_table(table), Settings(max_attributes=1, loss="squared")).run().result()
    )
    model.save(saved)
    (tmp_path / "wrong.csv").write_text("customer_id,months\n1,2\n")

    dashboard = visitor("campaign")
    give(dashboard, "model_file", table)
    dashboard.sees("not a churnsift model")
    give(dashboard, "model_file", saved)
    expect(dashboard.chips).to_have_text(["Region"])
    give(dashboard, "new_file", tmp_path / "wrong.csv")
    dashboard.sees("no column 'region'")
    give(dashboard, "new_file", INPUTS / "score_next_month.csv")
    dashboard.sees("'MARS'")
    listing = pd.read_csv(download(dashboard, "All scores, CSV", tmp_path), dtype=str)
    assert listing["customer_id"].tolist() == ["00126", "00124", "00125", "00123"]

    give(dashboard, "new_file", table)
    dashboard.sees("each scored by a fit that left it out")
    dashboard.unfold("Saved model")
    dashboard.press("Refit on these customers")
    dashboard.sees("Refitted as")
    dashboard.tab("Hand over")
    again = load_model(download(dashboard, "Download the model", tmp_path))
    assert (again.settings, again.formula) == (model.settings, model.formula)


def test_two_lists_and_a_later_file_give_the_save_rate(visitor, tmp_path):
    *lists, later = (tmp_path / f"{name}.csv" for name in ("calls", "controls", "later"))
    for frame, path in zip(apart(trial()), [*lists, later], strict=True):
        frame.to_csv(path, index=False)
    dashboard = visitor("campaign")
    give(dashboard, "trial_lists", lists)
    dashboard.sees("calls.csv and controls.csv")
    give(dashboard, "trial_outcomes", later)
    dashboard.sees("The campaign worked")
    rate = round(100 * measure(trial())["save_rate"], 1)
    dashboard.press(f"Plan with {rate:g}% in place of 30%")
    expect(dashboard.box("Save rate, %")).to_have_value(f"{rate:g}")
