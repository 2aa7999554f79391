"""Test rows and the future influence no choice."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import churnsift
from churnsift.core.features.folds import fold_rows, halves
from models import make_customers

FRAME = make_customers(240, seed=2)[0].astype(object).fillna("").astype(str)
FRAME["share"] = [f"{k * 37 % 101 / 8:.3f}" for k in range(240)]
FRAME["joined"] = [f"{k % 28 + 1:02}/{k % 11 + 1:02}/2020" for k in range(240)]
FRAME["tier"] = [str(k * 7 % 4) for k in range(240)]
FRAME["note"] = ""
CELLS = [
    "",
    " ",
    "NA",
    "x",
    "inf",
    "-9999",
    "1e12",
    "1,5",
    "007",
    "5%",
    "$3",
    "12/31/2020",
    "BASIC",
]
CELLS += ["Total", "9999-12-31", "1:30:00", "true", "a long sentence, typed by somebody in a hurry"]


def model_of(frame):
    analysis = churnsift.fit(frame.to_csv(index=False).encode(), max_attributes=6, c1=1)
    kept = analysis.keep()
    summary = analysis.summary(path=False)
    return kept.formula, kept.calibration, kept.cut_off, summary["objective"], summary["validation"]


@pytest.fixture(scope="module")
def untouched():
    return churnsift.read_table(FRAME.to_csv(index=False).encode()).split.test, model_of(FRAME)


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_no_change_to_test_cells_changes_the_model(untouched, seed):
    (test, expected), rng, frame = untouched, np.random.default_rng(seed), FRAME.copy()
    for name in FRAME.columns.drop(["churn", "customer_id"]):  # those two decide the split
        rows = test[rng.random(len(test)) < rng.choice([0, 0.1, 1])]
        frame.loc[rows, name] = rng.choice(rng.choice(CELLS, rng.integers(1, 4)), len(rows))
    assert model_of(frame) == expected


def test_an_unreadable_test_cell_is_a_blank_and_is_reported(untouched):
    frame, test = FRAME.copy(), untouched[0]
    frame.loc[test, "months"] = "soon"
    table = churnsift.read_table(frame.to_csv(index=False).encode())
    assert table.frame["months"].isna().to_numpy().nonzero()[0].tolist() == sorted(test)
    assert any("'months'" in notice and "soon" in notice for notice in table.notices)


@pytest.fixture(scope="module")
def monthly():
    rng = np.random.default_rng(0)
    months = pd.date_range("2023-01-01", periods=18, freq="MS")
    frame = pd.DataFrame({"customer_id": np.tile(np.arange(60), 18), "month": months.repeat(60)})
    frame["usage"] = rng.normal(size=len(frame))
    return frame.assign(churn=frame["usage"] + rng.normal(size=len(frame)) > 1)


@pytest.mark.parametrize("horizon", [0, 45])
def test_no_part_or_fold_trains_on_the_future(monthly, horizon):
    table = churnsift.read_table(monthly, split_date="month", horizon=horizon)
    split, folds = table.split, fold_rows(table, 5)
    assert len(folds) == 5
    for fit, held in [*folds, *halves(table, 0), (split.train, split.validation)]:
        for earlier, later in ((fit, held), (held, split.test)):
            gap = monthly["month"][later].min() - monthly["month"][earlier].max()
            assert gap.days > horizon


@pytest.mark.parametrize("options", [{}, {"method": "bilevel"}])
def test_nothing_shuffles_folds_under_a_split_by_date(monthly, monkeypatch, options):
    for name in ("StratifiedKFold", "StratifiedGroupKFold"):
        monkeypatch.delattr(f"sklearn.model_selection.{name}")
    assert churnsift.fit(monthly, split_date="month", **options).keep().attributes == ["usage"]


def test_monthly_rows_are_split_by_date_unasked(monthly):
    unasked, asked = (churnsift.read_table(monthly, **own) for own in ({}, {"split_date": "month"}))
    assert unasked.split.runs_forward and unasked.split.test.tolist() == asked.split.test.tolist()
