"""Time limits and stops, tested by what gets done and not by the clock."""

import itertools
import threading

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.cli import running
from churnsift.core.base import cancellation
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation import cross_validation
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.prepare import make_problem
from churnsift.core.settings import Settings
from churnsift.core.study import study as studies
from churnsift.core.study.study import Study
from churnsift.core.svm.base_solver import BaseSolver
from problems import random_task
from support import INPUTS

PATIENCE = 120  # seconds; it ends only a test that would otherwise hang


@pytest.fixture(scope="module")
def wide():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 150))).add_prefix("x")
    noise = np.random.default_rng(1).normal(size=600)
    return churnsift.read_table(frame.assign(churn=frame.x7 - frame.x140 + noise > 1))


def stopped():
    (control := Control()).stop()
    return control


@pytest.mark.parametrize("shape", ["linear", "pairs"])
def test_a_halted_fit_is_never_used_and_harms_no_later_one(shape):
    solver = random_task(0, shape=shape).solver
    wanted = solver.fit((0, 1, 4)).objective
    with cancellation.scope(stopped()):
        while True:
            assert solver.objective((0, 1, 4)) == pytest.approx(wanted)
            solver.objective((2, 3))
    assert solver.objective((0, 1, 4)) == pytest.approx(wanted)


def test_the_kernel_itself_gives_up():
    solver = random_task(0).solver
    cancellation.flag()[0] = 1
    try:
        with pytest.raises(cancellation.Cancelled):
            solver.fit()
        assert not solver.work().theta.any()
    finally:
        cancellation.flag()[0] = 0


def test_a_halt_unwinds_to_the_block_that_has_ended():
    reached = []
    with cancellation.scope(stopped()):
        with cancellation.scope(Control()):
            while True:
                cancellation.check()
        reached.append("between")
    assert not reached
    cancellation.check()


def test_a_pool_gives_up_the_units_under_way():
    control = Control()

    def unit(_, item):
        while item:
            control.stop()
            cancellation.check()

    assert list(Pool(1).map(unit, None, [0, 1, 0], control)) == [(0, None)]


@pytest.mark.parametrize("method", ["lp-svm", "bilevel"])
def test_a_wide_table_is_answered_in_no_time_without_a_fit_on_every_column(
    wide, method, monkeypatch
):
    sizes, marks = [], BaseSolver.marks
    monkeypatch.setattr(BaseSolver, "marks", lambda own, s: sizes.append(len(s)) or marks(own, s))
    monkeypatch.setattr(Control, "at_least", lambda own, _: Control(event=own.event))
    result = Study(wide, Settings(method=method, time_limit=1e-6)).run().result()
    assert {"x7", "x140"} <= set(result.attributes)
    assert result.selection.certificate.ended == "time limit"
    assert max(sizes) < 64


def test_a_low_c2_reaches_beyond_the_screened_attributes(wide):
    found = churnsift.fit(wide, c2=0, loss="squared").summary(path=False)
    everything = make_problem(wide, Settings(loss="squared")).solver.fit().objective
    assert (found["objective"], found["proven"]) == (pytest.approx(everything, rel=2e-7), True)


def test_a_stop_among_the_folds_gives_the_best_so_far(monkeypatch):
    monkeypatch.setattr(studies, "AFTER_STOP", PATIENCE)
    control, calls, unit = Control(), itertools.count(1), cross_validation._fold_paths

    def fold(*arguments):
        path = unit(*arguments)
        if next(calls) == 6:
            control.stop()
        return path

    monkeypatch.setattr(cross_validation, "_fold_paths", fold)
    table = churnsift.read_table(INPUTS / "clean.csv")
    result = Study(table, Settings(), auto=True).run(control, Pool(1)).result()
    assert result.attributes
    assert result.settings.shape == "curves"  # the one kind that finished its folds
    assert "It was stopped before its end" in result.notices[0].text


def test_the_time_limit_covers_the_folds(monkeypatch):
    monkeypatch.setattr(Control, "at_least", lambda own, _: Control(event=own.event))
    found = churnsift.fit(INPUTS / "clean.csv", time_limit=1e-6).summary(path=False)
    assert found["attributes"]
    assert any("ran out of time before its first result" in text for text in found["notices"])


def test_a_step_that_reports_nothing_is_still_logged(monkeypatch):
    lines, twice = [], threading.Event()
    monkeypatch.setattr(running, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr(
        running, "_log", lambda text: (lines.append(text), lines[1:] and twice.set())
    )
    with running.progress_bar("Reading the table"):
        assert twice.wait(PATIENCE)
    assert all(line.startswith("Reading the table") for line in lines)


def test_a_stop_while_a_checkpoint_loads_neither_blames_it_nor_waits_for_its_fits(
    monkeypatch, tmp_path
):
    table, file = churnsift.read_table(INPUTS / "clean.csv"), tmp_path / "search.npz"
    whole = Study(table, Settings(), checkpoint=file).run().path
    monkeypatch.setattr(studies, "AFTER_STOP", PATIENCE)
    monkeypatch.setattr(BaseSolver, "is_expensive", lambda *_: True)
    study = Study(table, Settings(), checkpoint=file).run(stopped())
    assert len(study.path) == 1
    assert len(study.run().path) == len(whole) > 1

    def halt(*_):
        raise cancellation.Cancelled

    monkeypatch.setattr(PathSearch, "root", halt)
    assert not Study(table, Settings(), checkpoint=file).run(stopped()).ready


def test_what_rules_cost_is_known_once_a_stopped_study_has_finished():
    study = Study(churnsift.read_table(INPUTS / "clean.csv"), Settings(forbid=("months",)))
    control = Control(lambda progress: progress.text.startswith("Proving") and control.stop())
    assert "is not known" in study.run(control).result().rules_note
    assert "is not known" not in study.run().result().rules_note
