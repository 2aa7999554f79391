"""What release 0.2 stored is read as it was then, and any other table as it should be today.

Never regenerate the two files: that release made them from `risky_table()`.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.schema.options import TableOptions
from churnsift.core.session.project import opening, saving
from churnsift.core.study.migration import earlier_options
from exports import members, risky_table, roles

MODEL = Path(__file__).with_name("risky_model_2.json")
PROJECT = MODEL.with_name("risky_project_1.churnsift")


def test_like_on_its_own_table_makes_the_same_model():
    stored = churnsift.load_model(MODEL)
    again = churnsift.fit(risky_table(), like=MODEL).keep()
    assert again.formula.inputs == stored.formula.inputs
    frame = risky_table(1)
    np.testing.assert_allclose(again.score(frame)["score"], stored.score(frame)["score"], atol=1e-6)
    assert again.test.auc.value == pytest.approx(stored.test.auc.value)


def test_like_on_another_table_takes_todays_safe_readings():
    kept = churnsift.fit(risky_table(1), like=MODEL).keep()
    assert "box_returned" not in kept.attributes and kept.table_options.weight == "sample_weight"
    assert kept.table_options.dropped_among(["town", "years"]) == ["town"]


def test_a_stored_model_no_longer_passes_on_its_dropped_column():
    assert b"town" in MODEL.read_bytes()
    assert b"town" not in churnsift.load_model(MODEL).to_bytes()


def test_a_project_opens_with_its_proofs_also_after_being_saved_again():
    first = opening.from_bytes(PROJECT.read_bytes(), "p")
    for project in (first, opening.from_bytes(saving.to_bytes(first), "p")):
        assert project.notices == () and project.models.kept.result.selection.certificate.proven
        assert roles(project.loaded.table)["box_returned"] == "attribute"


@pytest.mark.parametrize(("churners", "is_attribute"), [([1.0], False), ([1.0, 4.0], True)])
def test_weights_with_a_blank_are_read_as_any_other_column_was(churners, is_attribute):
    frame = members(600)
    drawn = np.random.default_rng(0).choice(churners, 600)
    frame["sample_weight"] = np.where(frame["attrition"] == 1, drawn, drawn if is_attribute else 4)
    frame.loc[5, "sample_weight"] = np.nan

    def read(options):
        return churnsift.read_table(frame, keep=options.keep, drop=options.drop)

    table = read(earlier_options(read, TableOptions()))
    assert table.weights is None
    assert (roles(table)["sample_weight"] == "attribute") == is_attribute


def test_weights_with_a_blank_that_follow_a_number_stay_out_as_they_were():
    spend, other = np.random.default_rng(0).gamma(2, 50, (2, 400))
    frame = pd.DataFrame({"spend": spend, "calls": other, "sample_weight": 1 + spend / 10})
    frame.loc[:9, "sample_weight"] = np.nan

    def read(options):
        return churnsift.read_table(frame, **options.keywords)

    table = read(earlier_options(read, TableOptions(task="regression", target="spend")))
    assert table.weights is None and [column.name for column in table.attributes] == ["calls"]


def test_an_amount_that_was_taken_for_codes_stays_so_in_stored_work():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"idle": rng.integers(0, 40, 4000), "fee": rng.integers(20, 60, 4000)})
    frame["churn"] = rng.random(4000) < np.where(frame["idle"].between(12, 20), 0.5, 0.2)

    def read(options):
        return churnsift.read_table(frame, **options.keywords)

    assert [column.kind for column in read(TableOptions()).attributes] == ["number", "number"]
    assert earlier_options(read, TableOptions()).kinds == {"idle": "category"}


def test_a_label_with_future_dates_is_not_asked_about_in_stored_work():
    frame = members(600)
    due = pd.Timestamp.now().normalize() + pd.to_timedelta(frame.index % 300, "D")
    frame["attrition"] = due.where(frame["attrition"] == 1)

    def read(options):
        return churnsift.read_table(frame, **options.keywords)

    table = read(earlier_options(read, TableOptions(target="attrition")))
    assert table.churned.sum() == frame["attrition"].count()
