"""What the two selectors' pages show as their sliders move."""

import json

import pytest

import churnsift
from churnsift.core.report.text.path import exactly
from churnsift.core.table.demos import DEMOS
from pagetest import Pages

FRAME = DEMOS["subscription"].make().iloc[:900]


def shown(pages):
    return pages.visit.cache.recall("answers").shown.result


def chart(pages, position):
    return json.loads(pages.app.get("plotly_chart")[position].proto.spec)


@pytest.mark.parametrize("settings", [{}, {"max_attributes": 3}, {"c2": 0.0123}])
def test_each_step_of_c2_changes_the_answer_and_redraws_no_chart(settings):
    pages = Pages("lp_svm", FRAME, **settings)
    slider = pages.visit.bindings.peek("c2")
    counts, marks, charts = [], set(), set()
    for step in sorted(step for step, text in slider.options[1].items() if text != "none"):
        pages.set("c2", step)
        assert pages.visit.bindings.peek("c2") is slider
        counts.append(len(shown(pages).attributes))
        marks.add(pages.styles)
        charts.add(str(chart(pages, 0)["data"][0]))
    assert counts == sorted(set(counts), reverse=True)
    assert (counts[-1], len(marks), len(charts)) == (0, len(counts), 1)
    assert len(counts) > 2


def test_a_click_on_the_path_moves_the_slider_of_its_axis():
    pages = Pages("lp_svm", FRAME, c2=0.05)
    pages.run(path_axis="c1")
    ticks = chart(pages, 0)["layout"]["xaxis2"]
    pages.click_chart("weights", ticks["tickvals"][2])
    assert (pages.visit.settings.c1, pages.visit.settings.c2) == (float(ticks["ticktext"][2]), 0.05)
    pages.visit.config.change(c1=None)
    pages.run(path_axis="c2")
    ticks = chart(pages, 0)["layout"]["xaxis2"]
    pages.click_chart("weights", ticks["tickvals"][1])
    assert exactly(pages.visit.settings.c2) == ticks["ticktext"][1]


def test_earlier_values_of_c1_stay_as_ghosts_until_something_else_changes():
    def earlier_paths():
        return {t["name"]: t["y"] for t in chart(pages, 1)["data"] if t["name"].startswith("C1")}

    pages = Pages("lp_svm", FRAME, c1=0.01)
    first = chart(pages, 1)["data"][2]["y"]
    assert not earlier_paths()
    pages.set("c1", 0.1)
    assert earlier_paths() == {"C1 = 0.01": first}
    pages.set("c1", 1.0)
    assert list(earlier_paths()) == ["C1 = 0.1"]
    pages.run(keep_curves=True)
    assert list(earlier_paths()) == ["C1 = 0.1", "C1 = 0.01"]
    pages.set("loss", "squared")
    assert not earlier_paths()


def test_the_bilevel_price_is_read_without_another_search():
    frame = FRAME.iloc[:, [0, 1, 2, 4, 6, 9, 10, 11, 13]]
    pages = Pages("bilevel", frame)
    assert "on test rows" in pages.press("start")
    job = pages.visit.jobs.get("bilevel")
    text = pages.set("price", 0.02)
    assert pages.visit.jobs.get("bilevel") is job
    wanted = churnsift.fit(frame, method="bilevel", price=0.02).attributes
    assert pages.visit.cache.recall("bilevel").attributes == wanted
    assert len(wanted) < len(churnsift.fit(frame, method="bilevel", price=0).attributes)
    assert "less 2 points an attribute" in text
    assert "on test rows" not in text  # or the price could be tuned on them
    assert "the bilevel sets average" in pages.run(bilevel_tab="Beside LP-SVM")
    lines = {trace["name"]: trace["y"] for trace in chart(pages, 0)["data"]}
    assert (
        min(
            b - a
            for a, b in zip(
                *map(lines.get, ("LP-SVM, validation", "Bilevel, validation")), strict=True
            )
        )
        >= 0
    )
    lp_svm = churnsift.fit(frame, shape="linear", max_attributes=3).summary(False)["test"]
    assert lines["LP-SVM, test"][2] == pytest.approx(lp_svm["balanced_accuracy"])
