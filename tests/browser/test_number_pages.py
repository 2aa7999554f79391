import pandas as pd
from playwright.sync_api import expect

from spending import spenders


def test_from_an_upload_to_predictions_with_intervals(visitor, tmp_path):
    customers = spenders()
    customers.to_csv(table := tmp_path / "spend.csv", index=False)
    dashboard = visitor("?max_attributes=2")
    dashboard.upload(table)
    dashboard.choose("Label column", "spend")
    dashboard.press("Predict it as a number")
    dashboard.go("LP-SVM")
    dashboard.first_model()
    assert sorted(dashboard.chips.all_inner_texts()) == ["Months", "Plan"]

    before = dashboard.controls()
    dashboard.nudge("ε", 2)
    moved = [label for label, shown in dashboard.controls().items() if shown != before[label]]
    assert moved == ["Exact ε, the error that is free", "ε, the error that is free"]
    assert "epsilon" in dashboard.address()

    dashboard.press("Keep this model")
    dashboard.go("Campaign")
    dashboard.choose("Columns to carry into the list", "Spend")
    dashboard.page.keyboard.press("Escape")
    dashboard.settle()
    dashboard.page.get_by_test_id("stDataFrame").hover()
    expect(dashboard.page.get_by_role("button", name="Download as CSV")).to_be_hidden()
    listed = pd.read_excel(dashboard.download("Predictions, Excel").path(), engine="calamine")
    assert {*listed["customer_id"]} == {*customers["customer_id"]}
    assert len(listed) == len(customers)
    assert 0.85 < listed["spend"].between(listed["low"], listed["high"]).mean() < 0.95
