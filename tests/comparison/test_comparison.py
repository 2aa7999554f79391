import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn import metrics

from churnsift.cli.main import main
from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.base.notices import worded
from churnsift.core.comparison import run as workflow
from churnsift.core.comparison.bootstrap import PairedBootstrap, clearly_beats
from churnsift.core.comparison.methods import learners, svm
from churnsift.core.comparison.methods.registry import METHODS, REFERENCES
from churnsift.core.comparison.run import Comparison, MethodRun, Point, compare
from churnsift.core.features.dataset import Sample
from churnsift.core.metrics.base import share
from churnsift.core.report.charts import comparison_charts as figures
from churnsift.core.report.export.spreadsheets import to_excel
from churnsift.core.report.text import comparison as tables
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table
from churnsift.core.targets.churn import CHURN
from churnsift.core.targets.churn.metrics import weighted_measures
from support import INPUTS, shared

SMALL = Settings(max_attributes=2, c1=0.1)
FOREVER = 600.0  # these runs end by themselves


def made_up(names=("a", "b", "c"), rows=150):
    random = np.random.default_rng(0)
    churn = random.random(rows) < 0.4
    cells = random.normal(size=(rows, 3)) + np.outer(churn, [1.5, 1.0, 0.0])
    return pd.DataFrame(cells, columns=list(names)).assign(churn=churn.astype(int))


@pytest.fixture(scope="module")
def table():
    return load_table(made_up())


@pytest.fixture(scope="module")
def everything(table):
    return compare(table, SMALL, seconds=FOREVER)


def choices(comparison):
    return [
        (line.method, p.count, p.attributes, p.setting, p.validation)
        for line in comparison.lines
        for p in line.points
    ]


def test_every_method_draws_its_line(everything):
    assert {line.method for line in everything.lines} == {*METHODS, *REFERENCES} - {"lasso"}
    assert {line.ended for line in everything.lines} == {"finished"}
    assert len(everything.at(1)) == 15 and tables.consensus(everything, 2) == ["a", "b"]


def test_test_rows_influence_no_choice(table, everything):
    frame, churned, test = table.frame.copy(), table.churned.copy(), table.split.test
    frame.loc[test, ["a", "b", "c"]] *= 50
    churned[test] = ~churned[test]
    other = compare(replace(table, frame=frame, outcomes=churned), SMALL, seconds=FOREVER)
    assert choices(other) == choices(everything) and other.count == everything.count
    for line, point in other.at(2):
        auc = point.test.estimates["auc"].value
        # Rows this far out are all alike to a Gaussian kernel.
        assert auc == pytest.approx(0.5, abs=0.1) if METHODS[line.method].subsamples else auc < 0.5


@pytest.mark.parametrize("method", ["lp-svm", "bilevel"])
def test_our_selectors_score_what_fit_reports(method):
    table = load_table(shared("data/churn/iranian.csv"))
    settings = Settings(method=method, max_attributes=3, c1=0.01)
    fitted, (line,) = (
        Study(table, settings).run().result(),
        compare(table, settings, [method]).methods,
    )
    assert set(line.at(3).attributes) == set(fitted.attributes)
    for name in ("auc", "accuracy", "balanced-accuracy"):
        assert line.at(3).test.estimates[name] == fitted.test.of(name)


def test_a_failure_loses_neither_the_other_methods_nor_its_own_first_model(table, monkeypatch):
    working = learners.decision_tree

    def breaking(*arguments):
        yield next(working(*arguments))
        raise FloatingPointError("overflow")

    monkeypatch.setattr(learners, "decision_tree", breaking)
    result = compare(table, SMALL, ["tree", "rfe"])
    assert [(line.ended, len(line.points)) for line in result.methods] == [
        ("failed", 1),
        ("finished", 2),
    ]
    assert worded(tables.problems(result)) == ["Decision tree failed. FloatingPointError: overflow"]


def test_a_stop_keeps_finished_lines_and_the_next_run_adds_only_the_rest(table, monkeypatch):
    control = Control()

    def stop_after_rfe(so_far):
        if so_far.methods:
            control.stop()

    first = compare(table, SMALL, ["rfe", "tree"], control, on_line=stop_after_rfe)
    assert [line.method for line in first.methods] == ["rfe"]
    monkeypatch.setattr(svm, "rfe", None)
    second = compare(table, SMALL, ["rfe", "tree"], known=first.lines)
    assert [(line.method, line.ended) for line in second.methods] == [
        ("tree", "finished"),
        ("rfe", "finished"),
    ]


def test_a_method_without_time_says_so(table):
    result = compare(table, SMALL, ["socp"], seconds=1e-9)
    assert result.count is None and "Raise the time limit" in next(tables.problems(result)).text


def test_forbidden_attributes_stay_out_and_other_rules_are_set_aside_aloud(table):
    result = compare(table, SMALL.replace(forbid=("a",), require=("c",)), ["tree", "lp-svm"])
    assert {name for line in result.lines for p in line.points for name in p.attributes} == {*"bc"}
    assert "required attributes" in result.notices[0].text
    assert "left out of every line: 'a'" in result.notices[1].text
    titles = {line.title for line in result.references}
    assert titles == {"Baseline", "SVM, all allowed", "Boosting, all allowed"}


def test_a_long_table_is_sampled_for_all_methods_alike(monkeypatch):
    monkeypatch.setattr(workflow, "MOST_ROWS", 50)
    result = compare(load_table(made_up(rows=400)), SMALL, ["rfe"])
    assert result.test_rows == 50 and "sample of 50 training" in result.notices[0].text


def test_noise_is_not_sold_as_a_win():
    result = compare(load_table(INPUTS / "pure_noise.csv"), SMALL, ["bilevel", "tree", "rfe"])
    assert "no method ranks the test rows clearly better" in tables.headline(result, "recall", 2)


def test_the_measures_are_scikit_learns_also_on_resamples():
    random = np.random.default_rng(1)
    y = np.where(random.random(200) < 0.3, 1.0, -1.0)
    scores, weights = np.round(y / 2 + random.normal(size=200), 1), random.integers(0, 3, (200, 2))
    weights[:, 0], flags = 1, np.where(scores > 0, 1.0, -1.0)
    ours = weighted_measures(scores, y, weights.astype(float))
    estimates = PairedBootstrap(Sample(None, y), 0, CHURN).measure(scores).estimates
    for name in set(CHURN.measures) - {"lift"}:
        theirs = getattr(
            metrics, "roc_auc_score" if name == "auc" else f"{name.replace('-', '_')}_score"
        )
        given = scores if name == "auc" else flags
        assert ours[name] == pytest.approx([theirs(y, given, sample_weight=w) for w in weights.T])
    for name, estimate in estimates.items():
        assert estimate.low < estimate.value == pytest.approx(ours[name][0])
        assert estimate.value < estimate.high


def test_lift_shares_the_top_tenth_among_equal_scores():
    y = np.array([1, 1, -1, -1, -1, 1, 1] + [-1] * 13, float)
    scores = np.array([3, 2, 2, 2, 2] + [0] * 15, float)
    bootstrap = PairedBootstrap(Sample(None, y), 0, CHURN)
    assert bootstrap.measure(scores).estimates["lift"].value == pytest.approx((1 + 1 / 4) / 2 / 0.2)
    assert bootstrap.measure(np.zeros(20)).estimates["lift"].value == pytest.approx(1)


def test_equally_good_models_rarely_beat_each_other():
    random, y = np.random.default_rng(2), np.repeat([1.0, -1.0], [60, 140])
    bootstrap, wins = PairedBootstrap(Sample(None, y), 0, CHURN), 0
    for _ in range(200):
        common = y / 2 + random.normal(size=200)
        a, b = (bootstrap.measure(common + random.normal(size=200) / 2) for _ in range(2))
        wins += clearly_beats(a, b, "auc") or clearly_beats(b, a, "auc")
    assert 2 <= wins <= 20  # 10 are expected


def test_table_one_tells_a_tie_from_a_loss_and_leaves_gaps():
    y = np.tile([1.0, -1.0], 200)
    bootstrap = PairedBootstrap(Sample(None, y), 0, CHURN)

    def line(method, *wrong):
        scores = (np.where(np.arange(400) < n, -y, y) for n in wrong)
        points = (
            Point(k, ("a",), "", None, share(1, 2), bootstrap.measure(s))
            for k, s in enumerate(scores, 1)
        )
        return MethodRun(method, tuple(points), 1.0, "finished")

    lines = line("lp-svm", 80, 40), line("tree", 82, 60), line("rfe", 100)
    result = Comparison((1, 2), "accuracy", 400, (), lines)
    assert tables.marked_table(result, "accuracy").to_numpy().tolist() == [
        ["LP-SVM", "80.0% *", "90.0% *"],
        ["Decision tree", "79.5% =", "85.0%"],
        ["RFE", "75.0%", ""],
    ]
    assert "“LP-SVM” and “Decision tree” tie" in tables.headline(result, "accuracy", 1)
    assert "“LP-SVM” is clearly ahead" in tables.headline(result, "accuracy", 2)
    assert figures.curves(result, "accuracy", 1).to_dict()["data"][2]["y"] == [0.75, None]


@pytest.mark.parametrize("measure", ["auc", "lift"])
def test_the_figures_are_valid(everything, measure):
    drawn = (
        figures.curves(everything, measure, 2, zoom=measure == "auc"),
        figures.intervals(everything, measure, 2),
        figures.agreement(everything, 2),
    )
    assert [len(go.Figure(figure.to_dict()).data) for figure in drawn] == [15, 18, 15]


def test_names_stay_text_and_the_workbooks_scores_are_numbers():
    table = load_table(made_up(("=1+1", "<i>b</i>", "Methods")))
    result = compare(table, SMALL, ["rfe"])
    for figure in (figures.curves(result, "auc", 2), figures.agreement(result, 2)):
        assert "<i>" not in str(figure.to_dict()) and "&lt;i&gt;" in str(figure.to_dict())
    content = io.BytesIO(to_excel(tables.sheets(result, "lift", 1, table, SMALL)))
    book = pd.read_excel(content, sheet_name=None, engine="openpyxl", index_col=0)
    assert book["Agreement at 1"].index.tolist() == ["=1+1"]
    lift = result.methods[0].at(2).test.estimates["lift"].value
    assert next(iter(book.values())).loc["RFE", "2 attributes"] == pytest.approx(lift)
    assert book["Verdicts"].loc["RFE", "2 attributes"] == "best"
    about = book["Table and settings"]["Value"]
    assert about[["Table", "Loss", "Test rows"]].tolist() == [table.name, "hinge", result.test_rows]


def test_every_label_is_tied_to_its_line_and_clear_of_the_others(everything):
    layout = figures.curves(everything, "auc", 2, zoom=True).to_dict()["layout"]
    ties = [shape["path"] for shape in layout["shapes"] if shape["type"] == "path"]
    heights = [label["y"] for label in layout["annotations"]]
    assert [float(tie.rpartition(",")[2]) for tie in ties] == heights
    ends = [line.points[-1].test.estimates["auc"].value for line in everything.methods]
    assert [float(tie.split()[0].split(",")[1]) for tie in ties[: len(ends)]] == ends
    pixels = (layout["height"] - 70) / np.ptp(layout["yaxis"]["range"])
    assert np.diff(sorted(heights)).min() * pixels > 14


def command(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["compare", str(INPUTS / "clean.csv"), "--max-attributes", "2", *arguments])
    return ended.value.code


def test_the_command_prints_json_or_a_table_and_saves_it(capsys, tmp_path):
    assert command("--method", "rfe", "--method", "tree", "--json") == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["method"] for row in rows] == ["tree", "tree", "rfe", "rfe", *REFERENCES]
    assert {"count", "accuracy", "balanced_accuracy", "auc", "seconds"} <= set(rows[0])
    assert command("--method", "rfe", "--show", "auc", "--out", str(tmp_path / "all.csv")) == 0
    assert f"{rows[3]['auc']:.3f} *" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "all.csv")["auc"][1] == pytest.approx(rows[3]["auc"])


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("--method", "lasso"), "l1-logistic"),
        (("--time-limit", "0"), "seconds above 0"),
        (("--out", "tables.txt"), ".xlsx"),
    ],
)
def test_a_mistake_names_its_remedy(arguments, remedy, capsys):
    assert command(*arguments) == 2 and remedy in capsys.readouterr().err


def test_no_method_is_an_error(table):
    with pytest.raises(InputError, match="at least one"):
        compare(table, SMALL, [])
