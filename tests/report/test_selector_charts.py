import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.metrics import roc_auc_score

import churnsift
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation.stability import Stability
from churnsift.core.report.charts import style
from churnsift.core.report.charts.effect_charts import average_figure, effect_figure
from churnsift.core.report.charts.feature_path_chart import feature_path_figure
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.report.charts.selection_charts import count_figure, stability_figure
from churnsift.core.report.text import effects, scores, trust
from churnsift.core.report.text.path import PathTables
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.load import load_table
from churnsift.core.table.profile import profile
from support import INPUTS


@pytest.fixture(scope="module")
def table():
    frame = DEMOS["subscription"].make()
    frame["Joined"] = pd.Timestamp("2024-01-01") - pd.to_timedelta(
        frame["Months as customer"] * 30, "D"
    )
    return load_table(frame)


def test_each_range_of_c2_holds_its_best_model(table):
    result = Study(table, Settings()).run().result()
    path = PathTables(result.problem, result.selection.path)
    assert len(path.c2_ranges) > 5
    for span in path.c2_ranges:
        c2 = path.c2_for(span.model)
        assert span.low <= c2 <= span.high
        direct = Study(table, Settings(c2=c2)).run().result()
        assert direct.model.attributes == span.model.attributes


@pytest.mark.parametrize("shape", ["linear", "curves"])
def test_influence_is_the_spread_of_an_attributes_points_whatever_its_kind(table, shape):
    result = Study(table, Settings(shape=shape, max_attributes=5)).run(path=True).result()
    rows = table.frame.iloc[table.split.train]
    wanted = {term.name: np.std(term.points(rows)) for term in result.formula.terms}
    steps = PathTables(result.problem, result.selection.path).by_count(20)
    assert steps.influences.iloc[-1].dropna().to_dict() == pytest.approx(wanted)
    axis = feature_path_figure(steps, attribute_colours(table)).to_dict()["layout"]["xaxis"]
    assert len(axis["ticktext"]) == len(steps.influences.columns) >= 5
    for name, text, place in zip(steps.influences, axis["ticktext"], axis["tickvals"], strict=True):
        first = next(
            k for k, m in enumerate(steps.models) if name in result.problem.names(m.attributes)
        )
        assert name[:8] in text
        assert place == pytest.approx(first, abs=0.4)


def test_the_pick_is_the_fewest_within_one_standard_error(table):
    result = Study(table, Settings(metric="accuracy")).run().result()
    accuracy = PathTables(result.problem, result.selection.path).table["validation"]
    best = accuracy.max()
    enough = best - np.sqrt(best * (1 - best) / len(table.split.validation))
    assert len(result.attributes) == 1 + (accuracy >= enough).argmax()


@pytest.mark.parametrize("options", [{}, {"shape": "curves"}, {"scale": "none"}])
def test_the_formula_in_original_units_is_the_fitted_model(table, options):
    result = (
        Study(table, Settings(require=("Joined",), max_attributes=12, **options)).run().result()
    )
    expected = result.model.fit.scores(result.test_rows.x)
    assert result.formula.scores(table.frame.iloc[table.split.test]) == pytest.approx(
        expected, abs=1e-9
    )
    for term in result.formula.terms:
        assert effects.describe(term, table.frame[term.name]).endswith(".")
        assert go.Figure(effect_figure(term, table.frame[term.name], "#000").to_dict()).data


def test_the_roc_tables_area_is_the_auc():
    rng = np.random.default_rng(0)
    y = rng.choice([-1.0, 1.0], 300)
    values = (y + 2 * rng.normal(size=300)).round()
    curve = scores.roc_table(values, y)
    assert np.trapezoid(curve["churners_found"], curve["stayers_flagged"]) == pytest.approx(
        roc_auc_score(y, values)
    )


def test_figures_pass_plotlys_validation_and_keep_names_literal():
    table = load_table(INPUTS / "markup_names.csv")
    figures = churnsift.fit(table, max_attributes=3, near_best=0.9).figures()
    result = Study(table, Settings(method="bilevel")).run().result()
    (search := BilevelSearch(result.problem)).run(Control(), Pool())
    shares = trust.stability_table(Stability(2, {"2020": 0.5}), result.attributes)
    for figure in [
        *figures.values(),
        count_figure(search.standings()),
        count_figure(search.standings(result.problem.narrowed(price=0.01))),
        stability_figure(shares, result.attributes, attribute_colours(table), 2),
        average_figure(profile(table, "region"), "#000"),
    ]:
        assert "<b>in</b>" not in str(go.Figure(figure.to_dict()).to_dict())
    assert (
        "**months** &#36;x&#36; &lt;b&gt;in&lt;/b&gt;"
        in figures["membership"].layout.yaxis.ticktext
    )


def test_labels_are_moved_apart_no_more_than_needed():
    assert style.spread([5.0, 0.2, 0.0], 1.0) == pytest.approx([5.0, 0.6, -0.4])


def test_no_two_attributes_of_a_wide_table_share_a_colour():
    colours = style.colours([f"column {k}" for k in range(2000)]).values()
    assert len(set(colours)) == 2000 and {len(colour) for colour in colours} == {7}
