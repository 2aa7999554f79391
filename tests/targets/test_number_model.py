"""A number, from the fit's scores to the kept model's intervals, files, SQL and campaign."""

import io
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

import churnsift
from churnsift.core.metrics.regression import regression_metrics
from churnsift.core.model.sql.dialects import DIALECTS
from churnsift.core.model.sql.query import to_sql
from churnsift.core.report.export import command as repeating
from churnsift.core.report.text.effects import describe
from churnsift.core.report.text.final_model import value_range
from churnsift.core.targets.number.intervals import Intervals
from spending import SPEND, spenders
from support import churnsift as command
from support import churnsift_json

STORED = Path(__file__).parents[1] / "model" / "version_2_number.json"
FLAGS = "--target", "spend", "--task", "regression"
ENDS = ["prediction", "low", "high"]


@pytest.fixture(scope="module")
def model():
    options = {"loss": "squared", "shape": "pairs", "c1": 0.3, "max_attributes": 2}
    return churnsift.fit(spenders(3000), **SPEND, **options).keep()


@pytest.fixture
def files(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("spend.json")
    spenders(seed=5).to_csv("customers.csv", index=False)


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e12])
def test_scores_are_scikit_learns_in_the_labels_own_units(unit):
    frame = spenders().assign(w=np.arange(400) % 3 + 1.0)
    frame["spend"] *= unit
    analysis = churnsift.fit(frame, **SPEND, weight="w", max_attributes=2)
    result, found = analysis._result, analysis.summary(path=False)["test"]
    assert analysis.attributes == ["plan", "months"]
    train, test = (
        result.table.frame.iloc[rows]
        for rows in (result.table.split.train, result.table.split.test)
    )
    average = np.full(len(test), np.average(train["spend"], weights=train["w"]))
    for scores, predicted in ((found, result.formula.scores(test)), (found["baseline"], average)):
        peers = {"r2": r2_score, "mae": mean_absolute_error, "rmse": root_mean_squared_error}
        for name, peer in peers.items():
            assert scores[name] == pytest.approx(
                peer(test["spend"], predicted, sample_weight=test["w"]), rel=1e-9, abs=0
            )
    assert {"actual", "residuals", "weights"} <= analysis.figures().keys()


def test_the_scores_intervals_cover_the_truth_and_noise_is_no_signal():
    rng, truth = np.random.default_rng(0), {"mae": (2 / np.pi) ** 0.5, "rmse": 1.0, "r2": 0.5}
    found = [regression_metrics(x, x + noise, 1.0) for x, noise in rng.normal(size=(500, 2, 150))]
    for name, value in truth.items():
        assert 0.92 < np.mean([e.of(name).low < value < e.of(name).high for e in found]) < 0.98
    assert all(errors.has_signal for errors in found)
    # Near the median of a skewed label, noise has a smaller mean absolute error than the average.
    skewed = rng.lognormal(size=(500, 2, 150)) - np.exp(0.5)
    assert np.mean([regression_metrics(x / 100 - 0.6, y, 1.0).has_signal for x, y in skewed]) < 0.02


def test_intervals_hold_nine_in_ten_small_and_large_spenders(model):
    later = spenders(20_000, seed=9)
    listing = model.score(later)
    inside = later["spend"].between(listing["low"], listing["high"])
    assert inside.mean() == pytest.approx(0.9, abs=0.02)
    assert inside.groupby(pd.qcut(listing["prediction"], 4)).mean().between(0.86, 0.94).all()
    assert model.test.coverage.low < inside.mean() < model.test.coverage.high


@pytest.mark.parametrize("rows", [25, 80])
def test_intervals_from_few_rows_with_heavy_tails_hold_as_many(rows):
    rng, shares = np.random.default_rng(rows), []
    for _ in range(400):
        scores = rng.normal(size=rows + 200)
        actual = scores + rng.standard_t(2, len(scores))
        _, low, high = Intervals.learn(scores[:rows], actual[:rows], None, None).around(
            scores[rows:]
        )
        shares.append(np.mean((low <= actual[rows:]) & (actual[rows:] <= high)))
    assert 0.895 < np.mean(shares) < 0.94


def test_test_rows_change_nothing_but_their_own_scores():
    frame = spenders().assign(part=np.resize(["train", "train", "validation", "test"], 400))
    other = frame.assign(spend=frame["spend"].mask(frame["part"] == "test", -50 * frame["calls"]))
    one, two = (churnsift.fit(own, **SPEND, split_column="part").keep() for own in (frame, other))
    assert (one.formula, one.intervals) == (two.formula, two.intervals)
    assert any("intervals held only" in text for text in two.cautions)
    assert not any("intervals held only" in text for text in one.cautions)


def test_the_query_gives_the_same_predictions_and_intervals(model, database):
    frame = spenders(300, seed=2)
    frame.loc[:5, "months"], frame.loc[3:8, "plan"] = np.nan, "Unheard of"
    # Lowered, so that some customers meet the floor.
    model = model.replace(formula=model.formula.replace(intercept=model.formula.intercept - 250))
    database.store(frame)
    found, expected = database.query(to_sql(model, database.dialect)), model.score(frame)
    assert list(found.columns) == ["customer_id", *ENDS]
    assert 0 < (expected["prediction"] == 0).sum() < len(frame)
    np.testing.assert_allclose(found.sort_values("customer_id")[ENDS], expected[ENDS], atol=1e-7)


def test_every_dialect_parses(model):
    for dialect in DIALECTS:
        query = sqlglot.parse_one(to_sql(model, dialect), dialect)
        assert [name.lower() for name in query.named_selects] == ["customer_id", *ENDS]


def test_a_stored_model_keeps_its_predictions():
    stored = churnsift.load_model(STORED)
    listing = stored.score(b"customer_id,plan,months\na,Max,30\nb,Basic,2\n")
    expected = [[785.400223, 509.845301, 1170.479833], [137.309257, 0.0, 305.320865]]
    np.testing.assert_allclose(listing[ENDS], expected, atol=1e-5)


def test_the_commands(model, files):
    assert churnsift.load_model("spend.json") == model
    status, out, said = command("score", "spend.json", "customers.csv", "--carry", "spend")
    listing = pd.read_csv(io.StringIO(out))
    assert (status, listing["prediction"].is_monotonic_decreasing) == (0, True)
    assert (
        f"mean absolute error is {mean_absolute_error(listing['spend'], listing['prediction']):.3g}"
        in said
    )
    assert command("report", "customers.csv", "--like", "spend.json", "--out", "r.html")[0] == 0
    text = Path("r.html").read_text("utf-8").partition("<script>")[0]
    assert "In their 90% interval" in text
    assert "churn" not in text.replace("churnsift", "").lower()
    assert "C5-0" not in text
    again = shlex.split(" ".join(repeating.command(model)))[3:]
    assert churnsift_json("fit", "customers.csv", *again)["attributes"] == model.attributes


@pytest.mark.parametrize(
    "arguments",
    [
        "check spend.json customers.csv",
        "sql spend.json --probability",
        "score spend.json customers.csv --value 5",
        "score spend.json customers.csv --not-left",
        "score spend.json customers.csv --base-rate 0.1",
        "report customers.csv --like spend.json --out s.pptx",
    ],
)
def test_what_only_churn_has_is_refused_in_a_line(files, arguments):
    status, _, said = command(*arguments.split())
    assert status == 2
    assert "This model predicts a number, not churn" in said


def test_a_prediction_is_a_campaigns_customer_value(model, files):
    frame = pd.read_csv("customers.csv")
    churnsift.fit(frame, target="left", drop="spend", out="churn.json")
    frame.assign(worth=model.score(frame)["prediction"]).to_csv("valued.csv", index=False)
    common = "score", "churn.json", "valued.csv", "--not-left", "--value", 2, "--contact-cost", 90
    ours, theirs = (
        pd.read_csv(io.StringIO(command(*common, *source)[1]))
        for source in (("--value-model", "spend.json"), ("--value-column", "worth"))
    )
    assert set(ours["call"]) == {"yes", "no"}
    pd.testing.assert_frame_equal(ours.drop(columns="predicted_value"), theirs)
    assert "predicts churn, not a value" in command(*common, "--value-model", "churn.json")[2]


def test_compare_sets_it_beside_the_lasso_rfe_and_boosting(files):
    methods = [
        word
        for name in ("lp-svm", "lasso", "rfe", "tree", "boosting-few")
        for word in ("--method", name)
    ]
    rows = churnsift_json("compare", "customers.csv", *FLAGS, *methods, "--max-attributes", 2)
    found = {row["method"]: row for row in rows if row["count"] != 1}
    assert abs(found.pop("baseline")["r2"]) < 0.05
    assert found.keys() == {*methods[1::2], "svm-all", "boosting"}
    assert all(row["r2"] > 0.4 and row["mae"] < row["rmse"] for row in found.values())
    assert all(found[name]["attributes"] == ["months", "plan"] for name in methods[1::2])
    out = command(
        "compare", "customers.csv", *FLAGS, *methods, "--max-attributes", 2, "--show", "mae"
    )[1]
    least = min(found[name]["mae"] for name in methods[1::2])
    assert f"{least:.3g} *" in out
    assert (
        "for this kind of label"
        in command("compare", "customers.csv", *FLAGS, "--method", "fsv")[2]
    )


def test_an_effects_step_is_round_and_whole_for_a_count():
    frame = spenders().assign(rate=np.linspace(0.02, 0.84, 400))
    frame["spend"] += 300 * frame["rate"] + 40 * frame["calls"]
    model = churnsift.fit(frame, **SPEND, require=["rate", "calls"], max_attributes=2).keep()
    for term in model.formula.terms:
        known = frame[term.name], value_range(model, term)
        words = {describe(term, values, model.formula.scale) for values in known}
        assert [text.split()[1] for text in words] == ["0.1" if term.name == "rate" else "1"]
