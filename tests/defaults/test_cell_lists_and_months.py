"""Cells that hold lists, and columns that are named after months."""

import json

import numpy as np
import pandas as pd
import pytest

import churnsift as library
from churnsift.core.model.sql.query import to_sql
from support import shared, timeless

SPELLINGS = {
    "commas": lambda items: ", ".join(items).upper(),
    "json": json.dumps,
    "postgres": lambda items: f"{{{','.join(items)}}}",
}


@pytest.fixture(scope="module")
def customers():
    return pd.read_csv(shared("inputs/billing/tag_list_cells/customers.csv"))


@pytest.fixture(scope="module")
def model(customers):
    return library.fit(customers, shape="linear", loss="squared", max_attributes=2).keep()


def test_the_items_are_attributes_in_files_and_in_sql(customers, model, database, tmp_path):
    assert "add_ons: backup" in model.attributes and model.test.auc.value > 0.77
    model.save(tmp_path / "m.json")
    assert timeless(library.load_model(tmp_path / "m.json")) == timeless(model)
    new = customers[:60].copy()
    new.loc[:4, "add_ons"] = ["BACKUP", " kids ; backup ", "backups", "no backup", None]
    scores = model.score(new)["score"]
    has = [
        "backup" in str(cell).lower().replace(" ; ", ";").strip().split(";")
        for cell in new["add_ons"]
    ]
    by_hand = new.drop(columns="add_ons").assign(**{"add_ons: backup": np.where(has, "yes", "no")})
    np.testing.assert_allclose(scores, model.score(by_hand.assign(add_ons=new["add_ons"]))["score"])
    commas = new.assign(add_ons=new["add_ons"].str.replace(";", ","))
    np.testing.assert_allclose(model.score(commas)["score"], scores)
    database.store(new)
    np.testing.assert_allclose(database.query(to_sql(model, database.dialect))["score"], scores)
    with pytest.raises(library.InputError, match="no column 'add_ons',"):
        model.score(new.drop(columns="add_ons"))


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
def test_other_spellings_of_a_list_give_the_same_items(customers, spelling):
    lists = customers["add_ons"].fillna("").str.split(";").map(spelling)
    tables = (library.read_table(own) for own in (customers, customers.assign(add_ons=lists)))
    pd.testing.assert_frame_equal(*(table.frame.filter(like="add_ons: ") for table in tables))


def test_places_are_no_lists_and_a_dropped_list_has_no_items(customers):
    places = "Town " + (customers.index % 17).astype(str) + ", " + customers["region"]
    table = library.read_table(customers.assign(place=places), drop="add_ons")
    assert not [column.name for column in table.columns if ": " in column.name]


def test_months_that_have_moved_on_are_named():
    folder = shared("inputs/billing/monthly_columns")
    model = library.fit(
        folder / "august.csv", shape="linear", loss="squared", max_attributes=1
    ).keep()
    assert model.attributes == ["arpu_8"]  # which September's file has too
    with pytest.raises(library.InputError, match="months have moved on") as caught:
        model.score(folder / "september.csv")
    assert "Did you mean" not in str(caught.value)


def test_a_number_that_is_mostly_zero():
    folder = shared("inputs/billing/mostly_zero_value")
    model = library.fit(folder / "customers.csv", target="spend", task="regression").keep()
    found, spend = model.score(folder / "later.csv"), pd.read_csv(folder / "later.csv")["spend"]
    assert "visits" in model.attributes and 0.75 < found["prediction"].sum() / spend.sum() < 1.25
    assert 0.85 < spend.between(found["low"], found["high"]).mean() < 0.96
