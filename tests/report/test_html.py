import html
import json
import re
import shlex

import pandas as pd
import plotly.graph_objects as go
import pytest

from churnsift import load_model
from churnsift.cli.main import main
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.customer import breakdown, what_if
from churnsift.core.report.charts import campaign_charts
from churnsift.core.report.export.html import to_html
from churnsift.core.report.text import final_model
from churnsift.core.report.text.findings import Findings
from churnsift.core.schema.options import TableOptions
from churnsift.core.settings import Settings
from churnsift.core.study.final_model import keep_model
from churnsift.core.study.model_table import score_model_table
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table
from support import INPUTS


def study(source, options=None, **settings):
    options = options or TableOptions()
    result = Study(load_table(source, options), Settings(**settings)).run(path=True).result()
    return keep_model(result), result


def words(page):
    page = re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def charts(page):
    """Plotly validates them here, as the product does not."""
    found = re.findall(r'<script type="application/json">(.*?)</script>', page, flags=re.S)
    return [go.Figure(json.loads(text)) for text in found]


def test_the_report_has_every_part_and_no_customer():
    frame = pd.read_csv(INPUTS / "leak_by_blank.csv", dtype=str, keep_default_na=False)
    frame["customer_id"] = [f"PRIVATE-{k}" for k in [0, *range(len(frame) - 1)]]
    model, result = study(frame, max_attributes=2)
    scored = score_model_table(model, result, frame)
    plan = CampaignPlan.of(scored, Economics(400, 5, 20, capacity=20))
    page = to_html(Findings(model, result, scored, scored, "table", plan))
    text, auc = words(page), model.test.auc
    assert (
        final_model.headline(model) in text
        and f"call list has 20 of the {(~scored.left).sum()} customers" in text
    )
    assert f"{auc.value:.3f} ({auc.low:.3f} to {auc.high:.3f})" in text
    assert re.search(r"Months Every 10 more lowers the score", text)
    assert "exit_fee It leaks the label" in text and "balance, region Not chosen" in text
    assert len(charts(page)) == 1 + 2 * 2 + 4 + 1
    assert "PRIVATE-" not in page


def test_names_stay_text():
    frame = pd.read_csv(INPUTS / "markup_names.csv", keep_default_na=False)
    name = "</script><img src=x>{{ 7 * 7 }}"
    model, result = study(frame.rename(columns={"region": name}), max_attributes=4, require=(name,))
    page = to_html(Findings(model, result))
    assert "<img src=x" not in page and "<b>in</b>" not in page
    assert all(model.names(attribute) in words(page) for attribute in model.attributes)


def test_the_command_in_the_report_makes_the_same_model(tmp_path, monkeypatch):
    options = TableOptions(drop=("2020",), kinds={"region": "category"}, seed=3, keep_rows=True)
    settings = {"c2": 0.05, "shape": "curves", "costs": {'calls "a"; -- b': 2.0}, "seed": 3}
    model, result = study(INPUTS / "markup_names.csv", options, **settings)
    command = words(re.search("<pre>.*?</pre>", to_html(Findings(model, result)), flags=re.S)[0])
    monkeypatch.chdir(INPUTS)
    with pytest.raises(SystemExit, match="0"):
        main([*shlex.split(command)[1:], "--out", str(tmp_path / "again.json")])
    again = load_model(tmp_path / "again.json")
    assert (again.formula, again.calibration) == (model.formula, model.calibration)


def test_a_saved_model_alone_makes_a_report():
    model, _ = study(INPUTS / "pure_noise.csv", max_attributes=2)
    page = to_html(Findings(load_model(model.to_bytes())))
    assert re.search("<h1>No signal found", page) and len(charts(page)) == 2 + 4


def test_the_breakdown_ends_at_the_customers_score():
    model, result = study(INPUTS / "clean.csv", max_attributes=3)
    scored = score_model_table(model, result, INPUTS / "clean.csv")
    figure = campaign_charts.breakdown_figure(
        breakdown(what_if(scored, 5, {})), model.formula.intercept
    )
    assert sum(go.Figure(figure.to_plotly_json()).data[0].x) == pytest.approx(scored.scores[5])
