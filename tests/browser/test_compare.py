import pandas as pd
import pytest
from playwright.sync_api import expect

from support import INPUTS


def tick(dashboard, *methods):
    for method in methods:
        dashboard.page.locator(f".st-key-compare_{method} label").first.click()
        dashboard.settle()


def open_compare(dashboard, path):
    dashboard.upload(path)
    dashboard.go("Compare")
    dashboard.sees("6 methods will each choose")


def wait_for_the_end(dashboard):
    dashboard.sees("Scores are on")
    expect(dashboard.page.get_by_role("button", name="Stop", exact=True)).to_have_count(0)
    dashboard.settle()


def test_a_run_draws_a_line_a_method_and_its_tables_download(dashboard):
    page = dashboard.page
    open_compare(dashboard, INPUTS / "markup_names.csv")
    dashboard.press("Run the comparison")
    wait_for_the_end(dashboard)
    expect(dashboard.headline).to_contain_text("test balanced accuracy")
    lines = {trace["name"]: trace["y"] for trace in dashboard.chart("compare_curves")}
    assert list(lines) == [
        "LP-SVM",
        "LP-SVM, pairs",
        "Bilevel",
        "Decision tree",
        "RFE",
        "L1 logistic",
    ]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    saved = pd.read_csv(download.value.path())
    assert saved.query("method == 'rfe'")["balanced_accuracy"].tolist() == pytest.approx(
        lines["RFE"]
    )

    dashboard.tab("Table")
    assert page.locator("td.best").count() >= len(lines["RFE"])
    dashboard.tab("Agreement")
    assert len(dashboard.chart("compare_agreement")) >= 4
    assert not page.get_by_test_id("stMain").locator("img").count()

    dashboard.unfold("More options")
    page.get_by_text("Squared", exact=True).click()
    dashboard.sees("The settings have changed")


def test_lines_appear_during_a_run_and_a_stop_keeps_them(dashboard, tmp_path):
    # So many columns of noise keep the bilevel search busy until it is stopped.
    frame = pd.read_csv(INPUTS / "clean.csv")
    numbers = frame.select_dtypes("float").iloc[:, 0]
    noise = {f"x{k}": numbers.sample(frac=1, random_state=k).to_numpy() for k in range(40)}
    frame.assign(**noise).to_csv(tmp_path / "wide.csv", index=False)
    open_compare(dashboard, tmp_path / "wide.csv")
    tick(dashboard, "lp-svm", "lp-svm-pairs", "l1-logistic", "genetic")
    dashboard.unfold("More options")
    seconds = dashboard.page.locator(".st-key-compare_seconds input")
    seconds.fill("600")
    seconds.press("Enter")
    dashboard.sees("in at most 600 seconds")
    dashboard.page.get_by_role("button", name="Run the comparison").click()
    dashboard.sees("Running Bilevel")
    dashboard.page.get_by_role("button", name="Stop", exact=True).click()
    dashboard.sees("Not run to the end: Bilevel; Genetic")
    dashboard.settle()
    assert {"Decision tree", "RFE"} <= {t["name"] for t in dashboard.chart("compare_curves")}
