"""A notice's remedy is one click, and what it changes is in force on every page."""

import pandas as pd
import pytest

from pagetest import Pages
from support import shared


def opened(page, name):
    return Pages(page, shared(f"inputs/{name}.csv").read_bytes())


def click(pages, label):
    (button,) = (button for button in pages.app.button if button.label == label)
    return pages.press(button.key)


@pytest.mark.parametrize(
    ("name", "label", "said", "options"),
    [
        ("sentinel_codes", "They are real values", "-8888", {"not_missing": ("-9999", "-8888")}),
        ("one_outlier", "Read them as blanks", "2,500,000", {"missing": ("2500000",)}),
        ("zip_codes", "It is an amount", "as categories", {"kinds": {"zip_code": "number"}}),
        ("sampling_weight", "Weigh the rows by it", "If so", {"weight": "sample_weight"}),
        ("two_column_leak", "Leave them out", "leak", {"drop": ("signup_date", "tenure_days")}),
    ],
)
def test_on_the_data_page(name, label, said, options):
    pages = opened("data", name)
    assert said in pages.text
    assert said not in click(pages, label)
    assert pages.visit.options.model_dump(exclude_defaults=True) == options


def test_a_date_becomes_an_age_and_a_small_file_is_asked_for_its_date():
    pages = opened("lp_svm", "dates_drift")
    assert "will age" in pages.text and "will age" not in click(pages, "Count dates as ages")
    pages.press("keep")
    pages.run(page="campaign")
    few = pd.read_csv(shared("inputs/dates_drift_next.csv"))[:5].to_csv(index=False).encode()
    assert "Give that date" in pages.give("new_file", "few.csv", few)
    assert "5 customers in few.csv" in pages.set("score_as_of", "2026-01-01")


def test_a_remedy_that_is_refused_says_why_where_it_was_pressed():
    frame = pd.read_csv(shared("inputs/two_column_leak.csv"))
    pages = Pages("lp_svm", frame[["signup_date", "tenure_days", "churn"]], max_attributes=2)
    assert "not made. No usable attribute" in click(pages, "Leave the leak out")
    assert len(pages.visit.table.attributes) == 2


def test_escape_after_an_answer_does_not_take_it_back():
    frame = pd.read_csv(shared("inputs/clean.csv")).replace({"churn": {"Yes": "Q", "No": "Z"}})
    pages = Pages("data")
    assert "Which value" in pages.give("upload", "coded.csv", frame.to_csv(index=False).encode())
    box = pages.visit.bindings.peek("reply")
    box.on_change("Q")
    box.on_change(None)  # the box is still in the browser, and Escape empties it
    assert "Which value" not in pages.run()
    assert pages.visit.table.positive == "Q"
