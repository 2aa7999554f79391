"""What a page says is true of the model on view, and of the link that shares it."""

import json

import numpy as np
import pandas as pd
import pytest

from later import month
from pagetest import Pages
from spending import spenders

FRAME = month(900, 0, calls=3, everyone=2)


def charts(pages):
    return [json.loads(chart.proto.spec) for chart in pages.app.get("plotly_chart")]


def test_another_metric_is_kept_with_its_own_cut_off():
    pages = Pages("lp_svm", FRAME, max_attributes=2)
    risks = []
    for metric in ("balanced-accuracy", "accuracy"):
        pages.set("metric", metric)
        pages.press("keep")
        pages.run(page="campaign")
        model = pages.visit.models.kept.final
        risks += model.calibration.probabilities(np.array([model.cut_off])).tolist()
        pages.run(page="lp_svm")
    assert risks == pytest.approx([model.calibration.churn_rate, 0.5])


def test_a_model_of_an_earlier_table_lists_its_own_customers():
    pages = Pages("lp_svm", FRAME, max_attributes=2)
    pages.press("keep")
    first = pages.run(page="campaign").split("</h1>")[0]
    pages.upload("category_drives.csv")
    assert first in pages.run() and len(pages.app.dataframe[0].value)
    pages.upload(month(700, 1, calls=3, everyone=2))
    assert "of 700 customers" in pages.run()


def test_the_cost_of_rules_reaches_both_pages():
    pages = Pages("lp_svm", FRAME, max_attributes=2, forbid=["calls"])
    assert "Your rules cost 0." in pages.text
    pages.visit.config.tune("bilevel", metric="auc", max_attributes=2)
    pages.run(page="bilevel")
    assert "Your rules cost 0." in pages.press("start")


def test_the_independent_check_says_what_it_changes():
    pages = Pages("bilevel", FRAME.iloc[:300, [1, 2, 5, 8, 9]], untuned=True)
    pages.press("start")
    before = pages.run(bilevel_tab="Independent check")
    for changed in ("Loss", "squared", "C1", "mean AUC over 3 folds", "Price of an attribute"):
        assert f"<td>{changed}</td>" in before
    assert len(pages.visit.jobs.get("kkt problem").value.problem.rules.allowed) > 2
    assert "the two agree. Your own result was not checked." in pages.press("check")


def test_a_categorys_two_charts_have_the_same_rows():
    towns = np.random.default_rng(0).choice([f"town {k}" for k in range(16)] + [None], len(FRAME))
    frame = FRAME.assign(town=towns)
    pages = Pages("lp_svm", frame, require=["town"], max_attributes=1, loss="squared")
    pages.run(lp_tab="Effects")
    effect, rates = charts(pages)
    labels, split = rates["layout"]["yaxis"]["ticktext"], pages.visit.table.split
    assert labels == effect["layout"]["yaxis"]["ticktext"]
    known = frame.drop(index=split.test).fillna({"town": "(blank)"})
    churn = (known["churn"] == "Yes").groupby(known["town"]).mean()
    assert rates["data"][0]["x"] == pytest.approx(churn[labels].tolist())


def test_present_shows_a_kept_model_of_any_size():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 14))).add_prefix("x")
    pages = Pages("lp_svm", frame.assign(churn=frame.sum(axis=1) > 1), max_attributes=14)
    pages.press("keep")
    pages.run(page="present")
    assert [scene["count"] for scene in pages.picture["scenes"]] == [*range(1, 11), 14]
    assert pages.visit.bindings.peek("picture").value == (14, 20)


def test_a_link_to_present_shows_what_its_sender_sees():
    sender = Pages("bilevel", {"demo": "subscription", "shape": "linear", "max_attributes": "2"})
    sender.press("start")
    sender.press("keep")
    sender.run(page="campaign")
    sender.set("base_rate", "5")
    sender.run(page="present")
    sender.click_chart("picture", (4, 35))
    receiver = Pages("present", sender.address)
    assert {"count", "called", "base_rate", "attribute"} <= sender.address.keys()
    assert receiver.picture == sender.picture and receiver.address == sender.address
    assert receiver.visit.bindings.peek("picture").value == (4, 35)


def test_class_weights_outlast_a_number_and_an_address_for_one():
    pages = Pages(
        "lp_svm",
        {"demo": "subscription", "class_weight": "none", "metric": "r2", "shape": "linear"},
    )
    assert pages.visit.settings.class_weight == "none"
    pages = Pages("lp_svm", spenders(), class_weight="none", metric="auc", max_attributes=1)
    before = pages.visit.settings
    pages.visit.pending.amend(target="spend", task="regression")
    pages.run()
    pages.visit.config.publish("bilevel")
    pages.visit.pending.amend(target="left", task="classification")
    pages.run()
    assert pages.visit.settings == before and pages.visit.config.bilevel.class_weight == "none"
