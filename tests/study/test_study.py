from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from churnsift.core.base.control import Control
from churnsift.core.base.errors import StoppedError
from churnsift.core.settings import Settings
from churnsift.core.study import recent
from churnsift.core.study.study import Study
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.load import load_table
from support import INPUTS


@pytest.fixture(scope="module")
def table():
    return load_table(DEMOS["subscription"].make())


def stopped():
    (control := Control()).stop()
    return control


@pytest.mark.parametrize("options", [{}, {"c2": 0.1}, {"method": "bilevel", "max_attributes": 3}])
def test_a_stopped_study_claims_no_proof_and_continues_to_the_same_answer(table, options):
    study = Study(table, Settings(**options))
    with pytest.raises(StoppedError):
        study.result()
    first = study.run(stopped()).result().selection.certificate
    assert (first.proven, first.ended, study.finished) == (False, "stopped", False)
    whole = Study(table, Settings(**options)).run().result()
    assert study.run().result().selection.certificate == whole.selection.certificate
    assert study.finished


def test_a_live_study_shows_nothing_of_a_first_answer_that_was_cut_short(table):
    study = Study(table, Settings(), live=True)
    assert not study.run(stopped()).ready
    assert study.run().result().selection.certificate.proven


@pytest.mark.parametrize("asked", [{"c2": 0.02}, {"max_attributes": 2}, {"budget": 3, "c2": 0.3}])
def test_one_study_answers_any_c2_cap_or_budget_without_another_fit(table, asked):
    study = Study(table, Settings()).run()
    path, read = study.path, study.run(asked=Settings(**asked)).result(Settings(**asked))
    direct = Study(table, Settings(**asked)).run().result()
    assert (read.attributes, read.settings) == (direct.attributes, direct.settings)
    assert read.selection.certificate == direct.selection.certificate
    assert study.path is path


def test_a_twin_is_found_however_little_time_there_is(monkeypatch):
    frame = pd.read_csv(INPUTS / "twin_columns.csv")
    result = Study(load_table(frame), Settings(max_attributes=2)).run().result()
    monkeypatch.setattr(Control, "is_cancelled", True)
    assert result.ties == {"months": ["months_again"]}


def test_a_tie_between_columns_that_are_no_duplicates_is_found():
    """Each row has a mirror image with `a` and `b` exchanged, so the two fit equally well."""
    rng = np.random.default_rng(0)
    half = pd.DataFrame(rng.normal(size=(150, 2)), columns=["a", "b"])
    half["churn"] = half["a"] + half["b"] + rng.normal(size=150) > 0
    mirrored = load_table(pd.concat([half, half.rename(columns={"a": "b", "b": "a"})]))
    rows = np.arange(300)
    split = replace(
        mirrored.split, train=rows[rows % 150 < 100], validation=rows[rows % 150 >= 100]
    )
    result = Study(replace(mirrored, split=split), Settings(max_attributes=1)).run().result()
    assert result.ties == {"a": ["b"]}


def test_the_study_in_use_outlasts_newer_ones(table, monkeypatch):
    monkeypatch.setattr(recent, "MOST", 2)
    studies = recent.RecentStudies(table)
    first, second, _ = (studies.open(Settings(c1=c1)) for c1 in (1, 2, 3))
    assert studies.open(Settings(c1=1, c2=0.5, max_attributes=3)) is first
    studies.open(Settings(c1=4))
    assert studies.open(Settings(c1=1)) is first
    assert studies.open(Settings(c1=2)) is not second
