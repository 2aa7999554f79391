"""What is said around an answer: of a stopped search, of rules, and of how to make it again."""

import shlex
import shutil
import signal
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import churnsift as api
from churnsift.cli import compare, running
from churnsift.core.base.control import Control
from churnsift.core.report.export.command import command
from churnsift.core.report.text import sentences
from churnsift.core.settings import Settings
from churnsift.core.study.final_model import keep_model
from churnsift.core.study.study import Study
from churnsift.core.table.demos import DEMOS
from support import INPUTS, churnsift, churnsift_json, shared

CLEAN = INPUTS / "clean.csv"


def said(analysis, start):
    return next(text for text in analysis.summary(False)["notices"] if start in text)


@pytest.mark.parametrize("method", ["lp-svm", "bilevel"])
def test_a_search_stopped_at_once_says_nothing_of_the_table(method):
    (control := Control()).stop()
    result = Study(api.read_table(CLEAN), Settings(method=method)).run(control).result()
    assert sentences.headline(result, test=True).startswith("No model yet")
    assert result.cautions() == []


@pytest.mark.parametrize("options", [["--shape=linear"], ["--method", "bilevel"], []])
def test_ctrl_c_before_any_model_is_a_failure(monkeypatch, tmp_path, options):
    def stopped(listener):
        (control := Control(listener)).stop()
        return control

    monkeypatch.setattr(running, "Control", stopped)
    status, out, err = churnsift("fit", CLEAN, *options, "--out", tmp_path / "model.json")
    assert (status, out, list(tmp_path.iterdir())) == (130, "", [])
    assert "was stopped" in err


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("fit --shape=linear", "m.json"),
        ("report --shape=linear", "r.html"),
        ("compare --method=rfe", "c.csv"),
    ],
)
def test_an_interrupted_run_replaces_no_file(monkeypatch, tmp_path, line, name):
    searching = running.searching

    @contextmanager
    def interrupted(control, *more):
        with searching(control, *more):
            yield
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(running, "searching", interrupted)
    monkeypatch.setattr(compare, "searching", interrupted)
    (out := tmp_path / name).write_bytes(b"proven")
    status, _, err = churnsift(*line.split(), CLEAN, "--out", out)
    assert (status, out.read_bytes()) == (130, b"proven") and "nothing was saved" in err
    out.unlink()
    status, _, err = churnsift(*line.split(), CLEAN, "--out", out)
    assert status == 130 and out.stat().st_size and "best so far" in err


def test_a_checkpoint_that_can_no_longer_be_written_costs_no_answer(tmp_path):
    (folder := tmp_path / "gone").mkdir()
    study = Study(api.read_table(CLEAN), Settings(max_attributes=2), checkpoint=folder / "c.npz")
    study.run(Control().within(0))
    shutil.rmtree(folder)
    result = study.run().result()
    assert result.selection.certificate.proven
    assert "checkpoint-unsaved" in [notice.code for notice in result.notices]


def test_a_page_says_what_rules_cost_only_once_that_is_known():
    table, settings = api.read_table(CLEAN), Settings(forbid=["months"], max_attributes=2)
    result = Study(table, settings, live=True).run().result()
    assert result.rules_note is None
    (control := Control()).stop()
    result.reselect(control)
    assert result.rules_note is None
    result.reselect(Control())
    assert result.rules_note == Study(table, settings).run().result().rules_note
    assert result.rules_note.startswith("Your rules cost 0.")


def test_rules_are_priced_against_the_same_selector():
    table = api.read_table(shared("data/churn/iranian.csv"), split_rows=True)
    asked = {"method": "bilevel", "metric": "auc", "max_attributes": 4}
    free, ruled = api.fit(table, **asked), api.fit(table, forbid="Complains", **asked)
    values = [found.summary(False)["certificate"]["value"] for found in (free, ruled)]
    assert values[0] - values[1] == pytest.approx(0.078, abs=5e-4)
    note = said(ruled, "Your rules cost 0.078 in validation AUC")
    assert all(name in note for name in free.attributes)


@pytest.mark.parametrize("method", ["lp-svm", "bilevel"])
def test_a_suspect_is_weighed_against_the_same_selector(method):
    frame = DEMOS["subscription"].make().iloc[:900, [1, 2, 4, 6, 7, 11, 13]]
    noise = np.random.default_rng(0).normal(size=900)
    frame = frame.assign(survey=2.2 * (frame["Churned"] == "Yes") + noise)
    asked = {"method": method, "max_attributes": 3, "shape": "linear"}
    honest = api.fit(frame, drop="survey", **asked).summary(False)["test"]["auc"]
    assert f"test AUC is {honest:.3f} instead" in said(api.fit(frame, **asked), "Chosen again")


def test_a_search_without_the_rules_that_is_cut_short_claims_no_cost():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 8))).add_prefix("x")
    table = api.read_table(frame.assign(churn=frame.x0 + frame.x1 + frame.x2 > 1))
    result = Study(table, Settings(method="bilevel", forbid=("x0",))).run().result()
    assert (
        "is not known"
        in type(result)(table, result.problem, result.selection, patience=0).rules_note
    )


def test_every_picked_count_is_made_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DEMOS["subscription"].make().iloc[:500, [0, 1, 2, 4, 6, 9, 10, 11, 13]].to_csv(
        "t.csv", index=False
    )
    study = Study(api.read_table("t.csv"), Settings(method="bilevel")).run()
    board = study.standings().board
    scores = [board.found[best] for best in board.by_count.values()]
    assert scores != sorted(scores)  # so a cap alone would not do
    for count in range(1, 8):
        (model := keep_model(study.result(count=count))).save("model.json")
        again = shlex.split(" ".join(command(model)))[1:]
        for arguments in (again, ["fit", "t.csv", "--like", "model.json"]):
            assert sorted(churnsift_json(*arguments)["attributes"]) == sorted(model.attributes)
        assert len(model.attributes) == count


def test_an_exact_count_needs_the_bilevel_selector_and_a_cap():
    status, _, err = churnsift("fit", CLEAN, "--exact-count")
    assert status == 2 and "--method bilevel" in err


def test_the_margin_rules_score_has_a_name_of_its_own():
    out = churnsift("fit", CLEAN, "--method", "bilevel", "--rule", "margin")[1]
    assert "Validation balanced share beyond the margin: " in out
    assert out.lower().count("balanced accuracy") == 1


def test_an_empty_set_under_the_margin_rule_is_not_called_a_lack_of_signal():
    out = churnsift("fit", CLEAN, "--method", "bilevel", "--rule", "margin", "--c1", "0.004")[1]
    assert "The empty set wins" in out and "--rule sign" in out and "No signal found" not in out


def test_the_bilevel_path_shows_the_score_that_is_proven():
    out = churnsift("fit", CLEAN, "--method", "bilevel", "--metric", "auc", "--path")[1]
    best = churnsift_json("fit", CLEAN, "--method", "bilevel", "--metric", "auc")["certificate"]
    assert f" {best['value']:.3f} " in out.split("Count   Validation AUC")[1]
