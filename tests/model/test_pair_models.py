"""A model with pairs, read and put to work."""

import json
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from churnsift import LPSVM, load_model
from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.model.scoring.customer import breakdown, what_if
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.report.charts.effect_charts import effect_figure, pair_figure
from churnsift.core.report.export.html import to_html
from churnsift.core.report.text import pairs as words
from churnsift.core.report.text.drivers import describe
from churnsift.core.report.text.findings import Findings
from churnsift.core.report.text.presentation import scenes
from churnsift.core.schema.display import REAL
from churnsift.core.settings import Settings
from churnsift.core.study.final_model import keep_model
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table
from support import INPUTS, churnsift

FRAME = pd.read_csv(INPUTS / "only_together.csv")


@pytest.fixture(scope="module")
def kept(together):
    return keep_model(together)


def test_the_formula_scores_as_the_fit_does_also_on_values_that_training_lacked(customers):
    frame = customers(3000)[0].assign(town=lambda t: [f"t{k % 23 % 12}" for k in range(len(t))])
    table = load_table(frame)
    asked = Settings(shape="pairs", loss="squared", c1=1.0, max_attributes=5)
    result = Study(table, asked).run().result()
    new = table.frame[result.attributes].iloc[:400].astype({"plan": str, "town": str})
    new.iloc[:3, new.columns.get_loc("months")] = [-9.0, 900.0, np.nan]
    new.iloc[2:6, new.columns.get_loc("town")] = ["new", None, "T3", "new"]
    expected = result.model.fit.scores(result.problem.dataset.encoding.matrix(new))
    assert len(result.formula.pairs) == 10
    np.testing.assert_allclose(result.formula.scores(new), expected, atol=1e-10)


def test_a_pair_holds_nothing_that_one_attribute_explains():
    rng = np.random.default_rng(0)
    a = rng.normal(size=4000)
    frame = pd.DataFrame({"a": a, "b": rng.choice(list("xy"), 4000)})
    frame.loc[a > 0.8, "b"] = "x"  # the two are related, and one corner is empty
    frame["churn"] = (a * (frame["b"] == "x") + rng.normal(size=4000) > 0.5).astype(int)
    asked = Settings(shape="pairs", loss="squared", c1=0.5, max_attributes=2)
    result = Study(table := load_table(frame), asked).run().result()
    formula, rows = result.formula, table.frame.iloc[table.split.train]
    points = pd.Series(next(formula.pair_points(rows)), rows.index)
    assert points.groupby(rows["b"]).mean().abs().max() < 0.01 * points.std()
    assert abs(points.corr(rows["a"])) < 0.03
    surface = words.surface(formula, formula.pairs[0])
    assert surface.labels[1] == ["x", "y"]
    assert np.isnan(surface.points[-1, 1]) and not np.isnan(surface.points[:, 0]).any()
    assert pair_figure(formula, formula.pairs[0]).to_dict()["data"][0]["z"][1][-1] is None


def test_the_pair_that_matters_is_shown_and_said(together):
    formula = together.formula
    (pair,) = formula.main_pairs
    assert pair.name == "plan × price_change"
    sentence = words.describe(formula, pair)
    assert sentence.startswith("Together they raise the score most when plan is '")
    assert "lower it most when" in sentence and "price_change is about" in sentence
    assert "2 weaker pairs" in words.the_rest(formula)
    go.Figure(pair_figure(formula, pair).to_dict())  # which validates it


@pytest.mark.parametrize("name", ["months", "fee", "renewal"])
def test_the_customers_are_drawn_beneath_a_curve(pairs, customers, name):
    values = load_table(customers(3000)[0], pairs.table_options).frame[name]
    term = next(term for term in pairs.formula.terms if term.name == name)
    bars = go.Figure(effect_figure(term, values, "#000000").to_dict()).data[1]
    assert 0.98 * values.count() <= sum(bars.y) <= values.count()


def test_reasons_and_what_if_name_the_pair(kept):
    scored = score_file(kept, FRAME)
    row = int(scored.order[0])
    first = scored.listing().loc[row, "reason_1"]
    assert first.startswith(f"plan is {FRAME['plan'][row]} while price_change is ")
    other = next(plan for plan in FRAME["plan"] if plan != FRAME["plan"][row])
    changed = what_if(scored, row, {"plan": other})
    assert changed.scores[0] == pytest.approx(kept.score(FRAME.assign(plan=other))["score"][row])
    assert changed.scores[0] < scored.scores[row] - 1
    parts = breakdown(changed)
    assert "plan × price_change" in set(parts["attribute"])
    assert parts["points"].sum() + kept.formula.intercept == pytest.approx(changed.scores[0])


def test_a_pair_is_no_reason_where_it_only_offsets_or_echoes_its_attributes(pairs, customers):
    scored = score_file(pairs, customers(3000)[0])
    formula, listing = pairs.formula, scored.listing()
    by_name, named = dict(zip(pairs.attributes, scored.points, strict=True)), 0
    for pair, points in zip(formula.pairs, formula.pair_points(scored.frame), strict=True):
        pattern = "^{} is .* while {} is".format(*pair.names)
        rows = np.any([listing[f"reason_{k}"].str.contains(pattern) for k in (1, 2, 3)], axis=0)
        first, second = (by_name[name][rows] for name in pair.names)
        assert (points[rows] > np.max([-first, -second, first / 2, second / 2], axis=0)).all()
        named += rows.sum()
    assert named


def test_the_audience_is_told_which_values_are_risky_together(together):
    (scene,) = scenes(together, [together.model], None, Control())
    told = [driver.title for driver in describe(scene.counts, REAL)]
    assert any(re.fullmatch("calls is .* or more", title) for title in told)
    assert re.fullmatch(
        "plan is (fixed, and price_change is .* or more|flexible, and price_change is under .*)",
        next(title for title in told if title.startswith("plan")),
    )


def test_a_long_breakdown_still_adds_up(pairs, customers):
    customer = what_if(score_file(pairs, customers(50, seed=2)[0]), 7, {})
    parts = breakdown(customer)
    assert parts["attribute"].iloc[-1] == "3 other pairs"
    assert parts["points"].sum() + pairs.formula.intercept == pytest.approx(customer.scores[0])


def test_drift_sees_combinations_move_while_each_attribute_stays(kept):
    assert not score_file(kept, FRAME).warnings
    sorted_ = FRAME.assign(plan=np.sort(FRAME["plan"]), price_change=np.sort(FRAME["price_change"]))
    (warning,) = score_file(kept, sorted_).warnings
    assert "'plan × price_change' has drifted" in warning.text
    (warning,) = score_file(kept, FRAME.assign(price_change=FRAME["price_change"] + 2)).warnings
    assert warning.text.startswith("'price_change' has drifted")


def test_the_file_holds_the_pairs_and_a_damaged_grid_is_refused(kept, tmp_path):
    kept.save(file := tmp_path / "model.json")
    pd.testing.assert_frame_equal(load_model(file).score(FRAME), kept.score(FRAME))
    document = json.loads(file.read_text("utf-8"))
    document["formula"]["pairs"][0]["heights"].pop()
    file.write_text(json.dumps(document), "utf-8")
    with pytest.raises(InputError):
        load_model(file)


def test_the_report_shows_the_pair_with_or_without_the_table(kept, together):
    for page in map(to_html, (Findings(kept), Findings(kept, together))):
        assert "Plan × Price change" in page and "Together they raise the score" in page


def test_a_kept_model_and_an_estimator_keep_a_direction(keep, customers):
    frame = customers(1500)[0]
    options = {"shape": "pairs", "loss": "squared", "c1": 5.0, "monotone": {"months": "down"}}
    estimator = LPSVM(max_attributes=4, **options).fit(frame.iloc[:, 1:-1], frame["churn"])
    model = keep(frame, {"calendar": ("renewal",)}, **options)
    assert model.formula.pairs
    for row in range(0, 1500, 300):
        ageing = frame.iloc[[row] * 80].assign(
            months=np.arange(80), customer_id=list(map(str, range(80)))
        )
        for scores in (
            model.score(ageing, keep=model.attributes)["score"],
            estimator.decision_function(ageing.iloc[:, 1:-1]),
        ):
            assert np.diff(scores).max() <= 1e-12 < np.ptp(scores)


def test_the_command_takes_pairs_and_directions(tmp_path):
    flags = [
        "--shape",
        "pairs",
        "--loss",
        "squared",
        "--c1",
        "0.2",
        "--max-attributes",
        "3",
        "--monotone",
        "calls=up",
    ]
    status, out, _ = churnsift("fit", INPUTS / "only_together.csv", *flags)
    assert status == 0 and "plan × price_change" in out and "Your rules cost" in out


def test_values_that_few_customers_have_are_forgotten_in_pairs_too(keep, tmp_path):
    towns = [f"hamlet {k // 2}" if k < 500 else f"city {k % 4}" for k in range(len(FRAME))]
    frame = FRAME[["price_change", "churn"]].assign(
        town=np.where(FRAME["plan"] == "fixed", towns, "port")
    )
    options = {"kinds": {"town": "category"}, "keep": ("town",)}
    keep(frame, options, shape="pairs", loss="squared", c1=0.2).save(file := tmp_path / "m.json")
    model = load_model(file)
    assert "hamlet" not in file.read_text("utf-8") and model.formula.main_pairs
    assert not score_file(model, frame).warnings
