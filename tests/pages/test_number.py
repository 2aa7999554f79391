"""Every page, with a number as the label."""

import re

import pytest

from churnsift.core.session.project import opening
from churnsift.pages.ui import projects
from churnsift.pages.ui.visit.state import Visit
from pagetest import Pages
from spending import spenders

VIEWS = [
    ("data", "data_tab", ["How it was read", "Names", "Profile"]),
    (
        "lp_svm",
        "lp_tab",
        ["All sets", "Effects", "Errors", "Can I trust it?"],
    ),
    ("bilevel", "bilevel_tab", ["Standings", "Beside LP-SVM", "Independent check"]),
    ("compare", "compare_tab", ["Score by count", "Table", "Intervals"]),
    ("campaign", "amount_tab", ["Predictions", "The model", "Pinned models", "Hand over"]),
    ("present", "none", [""]),
]
CHURN = re.compile(r"churn(?!sift|_rate_)|leaver|stayer|AUC|balanced|\brisk", re.IGNORECASE)


def everything(pages):
    """With the widgets' labels and the charts' titles."""
    charts = [node.proto.spec for node in pages.app.get("plotly_chart")]
    labels = [str(getattr(getattr(node, "proto", None), "label", "")) for node in pages.app]
    return " ".join([pages.text, *charts, *labels, str(pages.explorer)])


def test_it_is_offered_and_never_switched_to():
    pages = Pages("data", Visit())
    pages.give("upload", "spend.csv", spenders().drop(columns="left").to_csv(index=False).encode())
    assert pages.visit.table is None
    assert "customers. Spend is" in pages.set("reply_number", "spend")
    pages.give("upload", "both.csv", spenders().to_csv(index=False).encode())
    assert "predict it as a number" in pages.set("target", "spend")
    assert pages.visit.table.target == "left"
    assert "customers. Spend is" in pages.press("to_regression")
    assert "no number to predict" in pages.set("target", "left")
    assert "churned" in pages.press("to_classification")
    assert not pages.visit.config.has_settings


def test_no_page_speaks_of_churn_and_a_project_brings_it_all_back():
    pages = Pages("data", Visit())
    pages.give("upload", "both.csv", spenders().to_csv(index=False).encode())
    pages.run(page="lp_svm")
    pages.press("pin")
    pages.visit.pending.amend(target="spend", task="regression")
    before = pages.run()
    pages.visit.config.publish()
    pages.visit.config.change(epsilon=0.5, max_attributes=2)
    assert pages.run() != before
    assert pages.address == {"epsilon": ["0.5"], "max_attributes": ["2"]}
    pages.press("keep")
    pages.run(page="bilevel")
    pages.press("start")
    pages.run(page="compare", compare_seconds=1)
    assert "RFE with SVR" in pages.press("start") + pages.run(compare_tab="Table")
    for page, tabs, names in VIEWS:
        for name in names:
            assert 'cs-error"' not in pages.run(page=page, **{tabs: name})
            if name != "Pinned models":  # which has the churn model too
                assert CHURN.findall(everything(pages)) == [], (page, name)

    churn, number = pages.visit.models
    pages.visit.models.keep(churn)
    pages.run(page="campaign")
    pages.set("value_column", f"\N{WORD JOINER}{number.key}")
    plan = pages.visit.cache.recall("plan")
    predicted = number.final.score(spenders())["prediction"][plan.scored.frame.index]
    assert plan.values == pytest.approx(predicted.to_numpy())

    project = opening.from_bytes(projects.to_file(pages.visit), "work.churnsift")
    assert project.settings == pages.visit.settings
    assert [model.final for model in project.models] == [churn.final, number.final]
    assert all(model.result for model in project.models)
    assert project.campaign.value_model == number.key
    assert "RFE with SVR" in [line.title for line in project.compared.comparison.lines]

    pages.visit.models.remove(number)
    assert "would have earned" in pages.run()
    assert pages.visit.campaign.has_example_prices


def test_a_churn_models_value_is_never_its_own_label_whatever_the_table_now_predicts():
    pages, frame = Pages("data", Visit()), spenders()
    frame["left"] = (frame["left"] == "Yes").astype(int)
    pages.give("upload", "both.csv", frame.to_csv(index=False).encode())
    pages.run(page="lp_svm")
    pages.press("keep")
    pages.visit.pending.amend(target="spend", task="regression")
    pages.run(page="campaign")
    pages.give("new_file", "later.csv", frame.tail(200).to_csv(index=False).encode())
    offered = pages.visit.bindings.peek("value_column").options
    assert "spend" in offered and "left" not in offered


def test_an_address_gives_no_tube_to_a_model_of_churn():
    pages = Pages("lp_svm", {"demo": "subscription", "epsilon": "0.5"})
    assert pages.address == {"demo": ["subscription"]}
