"""Names, one headline figure, and the review, on the pages."""

import json
import re

import pandas as pd
import pytest

from churnsift import InputError
from churnsift.core.schema.display import DisplayNames
from churnsift.pages.ui import projects
from later import month
from pagetest import Pages

RULES = {"require": ["tenure", "calls", "plan"], "max_attributes": 3}


def kept(frame, **settings):
    pages = Pages("lp_svm", frame, **settings)
    pages.press("keep")
    pages.run(page="campaign")
    return pages


@pytest.mark.parametrize("rows", [200, 3000])
@pytest.mark.parametrize("base_rate", ["", "2"])
def test_present_and_campaign_give_one_figure(rows, base_rate):
    pages = kept(month(rows, 1, calls=3, everyone=1.5), **RULES)
    (figure,) = re.findall(r"include (\d+%) of", pages.set("base_rate", base_rate))
    pages.run(page="present")
    scene = next(scene for scene in pages.picture["scenes"] if scene["count"] == 3)
    assert f"calling 20% of customers reaches {figure} of" in scene["sentences"][19]
    assert ("if 2% of all customers leave" in scene["sentences"][19]) == bool(base_rate)
    assert scene["reached"] == sorted(scene["reached"])
    if rows == 3000 and not base_rate:
        named = pages.visit.models.kept
        table = named.result.table
        scores = named.final.formula.scores(table.frame)[table.split.test]
        left = table.churned[table.split.test][(-scores).argsort()]
        assert scene["reached"][6] == round(100 * left[:42].sum() / left.sum())


def test_names_reach_every_page_and_not_the_query():
    pages = kept(
        month(4000, 1, everyone=1.5)
        .assign(IsActiveMember=lambda f: (f["calls"] < 2) * 1)
        .drop(columns="calls"),
        require=["IsActiveMember", "plan"],
        loss="squared",
        max_attributes=2,
    )
    assert "Is not active member" in pages.run(campaign_tab="The model")
    pages.run(page="data", data_tab="Names", named_column="plan")
    columns = pages.visit.bindings.peek("column_names")
    columns.on_change({(columns.options[1].index("plan"), "Shown as"): "<b>Tariff"})
    pages.visit.bindings.peek("value_names").on_change({(0, "Shown as"): "Starter"})
    assert "<b>Tariff" in pages.run(page="lp_svm")
    assert all(
        "Tariff" in str(json.loads(c.proto.spec)) for c in pages.app.get("plotly_chart")[::2]
    )
    assert "<b>Tariff is Starter" in pages.run(page="campaign")
    pages.run(campaign_tab="Whom to call")
    assert {"<b>Tariff is Starter", "Is not active member"} <= {
        *pages.app.dataframe[0].value.filter(like="reason").to_numpy().ravel()
    }
    pages.run(campaign_tab="Hand over")
    assert '"plan"' in pages.app.code[0].value and "Tariff" not in pages.app.code[0].value
    again = Pages("present", projects.open_file(projects.to_file(pages.visit), "p"))
    assert "&lt;b&gt;Tariff is Starter" in str(again.picture)


def test_no_two_columns_are_shown_alike():
    names = DisplayNames().naming("x", None, "Fee").on(["fee", "x", "a_b", "aB"])
    assert len({*map(names, ["fee", "x", "a_b", "aB"])}) == 4
    with pytest.raises(InputError, match="already shown as 'Fee'"):
        DisplayNames().naming("x", None, "Fee").naming("y", None, " Fee ")
    typed = DisplayNames().with_typed(
        ["calls: last 30=Calls", "Calls: last 30:0=none"],
        pd.DataFrame({"calls: last 30": [0.0, 1.0]}),
    )
    assert (typed.columns, typed.values) == (
        {"calls: last 30": "Calls"},
        {"calls: last 30": {"0": "none"}},
    )


def test_the_review_and_the_check():
    pages = kept(month(5000, 0), **RULES)
    assert "who have not left" in pages.text and "revenue lost" in pages.text
    pages.run(campaign_tab="Review")
    assert "By Sex, no gap is more than chance" in pages.set("review_by", "sex")
    assert "makes no segments" not in pages.set("review_by", "fee") and "or more" in pages.text
    pages.visit.choices.preferences["review_by"] = ""
    later = month(6000, 1, north=1.3).to_csv(index=False).encode()
    text = pages.give("new_file", "june.csv", later)
    assert "The model does worse on june.csv. Region is North" in text
    assert "By Region, churn is above the expected for “North”" in text
    text = pages.give("new_file", "july.csv", month(50, 2).drop(columns="churn").to_csv().encode())
    assert "july.csv cannot check the model" in text
    text = pages.give("new_file", "gone.csv", month(50, 2).assign(churn="Yes").to_csv().encode())
    assert "every customer in the file has left" in text
    for tab in ("Whom to call", "One customer", "The model", "Hand over"):
        assert "cs-error" not in pages.run(campaign_tab=tab)
