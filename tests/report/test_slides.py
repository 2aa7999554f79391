import io
import sqlite3
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pptx import Presentation

from later import month
from support import INPUTS, churnsift


def texts(deck):
    return [
        " ".join(s.text_frame.text for s in slide.shapes if s.has_text_frame)
        for slide in deck.slides
    ]


def charts(deck):
    return [shape.chart for slide in deck.slides for shape in slide.shapes if shape.has_chart]


@pytest.fixture
def report(tmp_path):
    def run(frame, out, *more):
        frame.to_csv(tmp_path / "march.csv", index=False)
        status, said, err = churnsift(
            "report", tmp_path / "march.csv", "--out", tmp_path / out, *more
        )
        assert status == 0, err
        path = tmp_path / out
        return said, Presentation(path) if out.endswith(".pptx") else path.read_text("utf-8")

    return run


def test_the_deck_and_the_report_tell_one_story_of_a_later_file(report, tmp_path):
    later = month(5000, 1, north=1.5)
    later.assign(plan=later["plan"].replace("B", "C")).to_csv(tmp_path / "june.csv", index=False)
    more = ["--require=tenure", "--require=calls", "--require=plan", "--max-attributes=3"]
    more += ["--score", tmp_path / "june.csv", "--value=900", "--save-rate=0.125", "--capacity=100"]
    more += ["--control=0.1", "--segment=region", "--display-name=calls=Calls to support"]
    more += ["--display-name=plan:a=Starter", "--calls", tmp_path / "calls.csv", "--carry=sex"]
    (said, deck), (_, page) = (report(month(5000, 0), out, *more) for out in ("s.pptx", "r.html"))
    slides, stayers = texts(deck), (later["churn"] == "No").sum()
    assert len(slides) == 6 and len(charts(deck)) == 5
    assert deck.slides[0].shapes.title.text == said.splitlines()[0] and said.splitlines()[0] in page
    for words in (
        "Calls to support is",
        "Plan is Starter",
        "12.5%",
        "june.csv",
        "has drifted",
        "control group",
        "contacting 100 of 5,000 customers would have earned",
        f"The call list has 100 of the {stayers:,}",
        "Region is North",
        "by churnsift",
    ):
        assert words in " ".join(slides) and words in page, words
    assert "does worse on june.csv" in slides[0]
    calls = pd.read_csv(tmp_path / "calls.csv")
    assert calls.columns[1] == "sex" and (calls["call"] == "yes").sum() == 100
    assert f"Another {(calls['call'] == 'control').sum()} customers" in page
    assert "K1-" not in " ".join(slides) + page
    story = page[page.index("<body>") : page.index("Appendix")]
    assert "does worse on june.csv" in story
    assert not any(word in story for word in ("AUC", "Proven", "C1", "--max-attributes"))
    for slide in deck.slides:
        for shape in slide.shapes:
            assert shape.left + shape.width <= deck.slide_width
            assert shape.top + shape.height <= deck.slide_height


def test_charts_can_be_edited_and_their_labels_stay_text(report):
    frame = pd.read_csv(INPUTS / "category_drives.csv", keep_default_na=False)
    frame = frame.rename(columns={"region": "=1+2 <b>{0}%s\x07"}).replace({"EU": "=HYPERLINK(1)"})
    _, deck = report(frame, "s.pptx", "--max-attributes=1")
    labels = []
    for chart in charts(deck):
        sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
        assert all(cell.data_type != "f" for row in sheet for cell in row)
        assert [cell.value for cell in sheet["A"][1:]] == list(chart.plots[0].categories)
        assert [cell.value for cell in sheet["B"][1:]] == pytest.approx(chart.series[0].values)
        labels += chart.plots[0].categories
    assert "=HYPERLINK(1)" in labels and any(label.startswith("=1+2 <b>{0}%s") for label in labels)


def test_of_too_many_groups_the_slides_keep_the_one_in_which_most_leave(report):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(6000, 11)), columns=list("abcdefghijk"))
    frame["complaint"] = np.where(rng.random(6000) < 0.012, "made", "none")
    risk = 0.5 * frame.iloc[:, :11].sum(axis=1) + 6 * (frame["complaint"] == "made")
    frame["churn"] = risk + rng.logistic(size=6000) > 2.5
    _, deck = report(frame, "deck.pptx", "--c2", 0)
    assert "and 2 more" in texts(deck)[0] and "omplaint" not in texts(deck)[0]  # it is the weakest
    groups = [name for chart in charts(deck)[:2] for name in chart.plots[0].categories]
    assert len(groups) == 12 and "omplaint" in groups[0]  # each of the two charts also has everyone
    assert "left where Complaint is" in texts(deck)[1]


def test_noise_makes_no_promise(report):
    slides = texts(
        report(pd.read_csv(INPUTS / "pure_noise.csv"), "s.pptx", "--max-attributes=2")[1]
    )
    assert slides[0].startswith("No signal found") and "reaches" not in " ".join(slides)


def test_a_database_is_asked_once_so_the_list_is_of_the_rows_that_were_fitted(tmp_path):
    frame = month(1500, 0, everyone=1.5)
    with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
        frame.to_sql("people", database, index=False)
    asked = ["--query", "SELECT * FROM people ORDER BY random()", "--value=500"]
    files = ["--out", tmp_path / "r.html", "--calls", tmp_path / "calls.csv"]
    status, _, err = churnsift("report", f"sqlite:///{tmp_path}/crm.db", *asked, *files)
    assert status == 0, err
    listed = pd.read_csv(tmp_path / "calls.csv")["customer_id"]
    assert {*listed} == {*frame["customer_id"][frame["churn"] == "No"]}
