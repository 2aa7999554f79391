"""A notice's remedy is one click, and what it changes is in force on every page."""

import pandas as pd
import pytest

from churnsift.core.schema.options import TableOptions
from churnsift.core.session.uploads import Upload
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
        ("sampling_weight", "Do not weight", "Weighted the", {"drop": ("sample_weight",)}),
        (
            "two_column_leak",
            "Use them anyway",
            "Left out",
            {"keep": ("signup_date", "tenure_days")},
        ),
        ("dates_drift", "Use calendar dates", "Counted", {"calendar": ("last_login",)}),
    ],
)
def test_on_the_data_page(name, label, said, options):
    pages = opened("data", name)
    assert said in pages.text
    assert said not in click(pages, label)
    assert pages.visit.table.options.model_dump(exclude_defaults=True) == options


def test_a_date_becomes_an_age_and_a_small_file_is_asked_for_its_date():
    click(pages := opened("data", "dates_drift"), "Use calendar dates")
    assert "will age" in pages.run(page="lp_svm") and "will age" not in click(
        pages, "Count dates as ages"
    )
    pages.press("keep")
    pages.run(page="campaign")
    few = pd.read_csv(shared("inputs/dates_drift_next.csv"))[:5].to_csv(index=False).encode()
    assert "On which day was this file exported?" in pages.give("new_file", "few.csv", few)
    assert "5 customers in few.csv" in pages.set("score_answer", "2026-01-01")


def test_a_remedy_that_is_refused_says_why_where_it_was_pressed():
    frame = pd.read_csv(shared("inputs/two_column_leak.csv"))
    pages, both = Pages("lp_svm"), ("signup_date", "tenure_days")
    pages.visit.load(Upload("table", frame[[*both, "churn"]], TableOptions(keep=both)))
    pages.visit.config.change(max_attributes=2)
    pages.run()
    assert "not made. No usable attribute" in click(pages, "Leave the leak out")
    assert len(pages.visit.table.attributes) == 2


def test_a_files_questions_are_on_one_screen_and_are_answered_in_any_order():
    frame = pd.read_csv(shared("inputs/clean.csv")).rename(columns={"churn": "class"})
    frame = frame.replace({"class": {"Yes": "Q", "No": "Z"}}).assign(
        renewed=frame.index % 2, joined=[f"0{1 + k % 9}/0{1 + k % 7}/2020" for k in frame.index]
    )
    pages = Pages("data")
    text = pages.give("upload", "coded.csv", frame.to_csv(index=False).encode())
    assert "3 questions about coded.csv" in text and "If it is 'class': Which value" in text
    assert "2 questions" in click(pages, "month-first")
    assert "question" not in click(pages, "Q")
    table = pages.visit.table
    assert (table.target, table.positive, table.options.date_order) == ("class", "Q", "month-first")
