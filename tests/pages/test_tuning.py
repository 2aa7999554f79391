"""What the two selectors' pages show as their sliders move."""

import json

import pytest

import churnsift
from churnsift.core.table.demos import DEMOS
from pagetest import Pages

FRAME = DEMOS["subscription"].make().iloc[:900]


def shown(pages):
    return pages.visit.cache.recall("answers").shown.result


def chart(pages, position):
    return json.loads(pages.app.get("plotly_chart")[position].proto.spec)


def columns(pages, model):
    return [pages.explorer["attributes"][j]["column"] for j in model["attributes"]]


@pytest.mark.parametrize("settings", [{}, {"c2": 0.0123}, {"costs": {"Contract": 2.5}}])
def test_letting_go_on_any_model_gives_the_one_that_the_drag_showed(settings):
    pages = Pages("lp_svm", FRAME, **settings)
    models, widget = pages.models, pages.visit.bindings.peek("explorer")
    assert len(models) > 8 and any(model["c2"] is None for model in models)
    for model in models:
        pages.pick(model)
        assert shown(pages).attributes == columns(pages, model)
        words = ("headline", "figures", "spread", "influences", "size", "handle")
        assert [pages.explorer["present"][name] for name in words] == [model[n] for n in words]
    assert pages.visit.bindings.peek("explorer") is widget


def test_the_cap_is_a_rule_that_outlasts_the_sliders_and_a_picked_count_does_not():
    pages = Pages("lp_svm", FRAME)
    pages.move(c2=None, size=2)
    assert (len(shown(pages).attributes), pages.widget("cap").value) == (2, "")
    pages.move(c2=0.0, size=None)
    assert len(shown(pages).attributes) > 8
    assert "At most 4 attributes." in pages.set("cap", "4")
    assert pages.models[-1]["size"] == len(shown(pages).attributes) == 4
    pages.move(c2=None, size=2)
    assert (len(shown(pages).attributes), pages.widget("cap").value) == (2, "4")
    pages.move(c1=0.1, c2=0.0, size=None)
    assert pages.address == {"c1": ["0.1"], "c2": ["0.0"], "max_attributes": ["4"]}
    pages.press("published")
    assert len(shown(pages).attributes) == 4


def test_all_sets_gives_the_ranges_of_c2_under_the_cap():
    pages = Pages("lp_svm", FRAME)
    pages.set("cap", "4")
    *_, last = pages.text.split("</table>")[0].split("<tr")
    assert ">4 ●<" in last and ">0 to " in last


def test_proven_is_no_green_banner_over_a_model_without_attributes():
    pages = Pages("lp_svm", FRAME, c2=0.05)
    assert "does not promise" in pages.text and pages.explorer["present"]["proof"]["tone"] == "good"
    assert "Proven." not in pages.move(c2=1e6)
    assert pages.explorer["present"]["proof"]["tone"] == "info"


def test_the_work_for_the_sliders_ends_when_the_page_is_left():
    pages = Pages("lp_svm", FRAME)
    job = pages.visit.jobs.get("plane")
    assert not job.done
    pages.run(page="data")
    assert job.wait(60)


def test_the_bilevel_price_is_read_without_another_search():
    frame = FRAME.iloc[:, [0, 1, 2, 4, 6, 9, 10, 11, 13]]
    pages = Pages("bilevel", frame)
    pages.press("start")
    job = pages.visit.jobs.get("bilevel")
    text = pages.move(c2=0.02)
    assert pages.visit.jobs.get("bilevel") is job
    wanted = churnsift.fit(frame, method="bilevel", price=0.02).attributes
    assert pages.visit.cache.recall("bilevel").attributes == wanted
    assert len(wanted) < len(churnsift.fit(frame, method="bilevel", price=0).attributes)
    assert "less 2 points an attribute" in text
