import unicodedata

import numpy as np
import pandas as pd
import pytest
import sqlglot
from hypothesis import given
from hypothesis import strategies as st

from churnsift.core.base.errors import InputError
from churnsift.core.model.formula import Formula, Levels
from churnsift.core.model.sql.dialects import DIALECTS
from churnsift.core.model.sql.query import to_sql
from churnsift.core.table.load import load_table
from support import INPUTS, shared

NAME = 'it\'s "a" `b` [c] \\ {0} %s;\n-- */ d'
LEVELS = [
    "O'Neil",
    'say "hi"',
    "a\\b",
    "50% [x]*? é",
    "École  Élémentaire",
    "Москва",
    "İzmir",
    "ΟΔΟΣ",
]
LEVELS += ["Straße", "東京", "x'); DROP TABLE customers; --", "NA", "None", "007"]


def check(model, frame, database):
    database.store(frame)
    found, expected = database.query(to_sql(model, database.dialect)), model.score(frame)
    assert list(found.columns) == list(expected.columns[:2])
    found, expected = (t.sort_values([t.columns[0], "score"]) for t in (found, expected))
    assert found.iloc[:, 0].tolist() == expected.iloc[:, 0].tolist()
    np.testing.assert_allclose(found["score"], expected["score"], rtol=0, atol=1e-9)


def with_levels(model, levels, blank, name="plan"):
    term = Levels(name=name, levels={v: k + 1.5 for k, v in enumerate(levels)}, blank=blank)
    changes = {"formula": Formula(intercept=-0.25, terms=(term,)), "counts": None}
    return model.model_copy(update=changes | {"spreads": {name: model.spreads["plan"]}})


def column(values, name="plan"):
    return pd.DataFrame({"customer_id": [f"c{k}" for k in range(len(values))], name: values})


@pytest.mark.parametrize("shape", ["lines", "curves", "pairs"])
def test_the_query_gives_the_products_scores(request, customers, shape, database):
    model, new = request.getfixturevalue(shape), customers(300, seed=4)[0]
    new.loc[:5, "plan"] = ["Gold", " BASIC ", "FAMÍLIA \t max", "", "n/a", None]
    new.loc[6:8, "months"] = [-50, 5000, 0]
    new.loc[9, "renewal"] = pd.NaT
    new.loc[10, "renewal"] += pd.Timedelta(hours=13)
    assert len(model.attributes) == 4
    check(model, new, database)
    model = model.with_base_rate(0.04)
    found = database.query(to_sql(model, database.dialect, probability=True))
    np.testing.assert_allclose(found["probability"], model.score(new)["probability"], atol=1e-9)


@pytest.mark.parametrize("blank", [None, -7.0])
def test_awkward_names_and_values(lines, database, blank):
    forms = (str, str.lower, str.upper, str.title, lambda v: unicodedata.normalize("NFD", v))
    values = [form(level) for level in LEVELS for form in forms]
    values += [f"\xa0{v.replace(' ', '   ')}\t" for v in LEVELS] + [None, " ", "NULL", "7", "Ecole"]
    name = NAME.replace("\n", " ")
    check(with_levels(lines, LEVELS, blank, name), column(values, name), database)


@given(st.lists(st.text("aB é'\"\\%_*[]?;-Ж", min_size=1, max_size=5), min_size=1, max_size=6))
def test_any_levels_match_as_the_reader_matches_them(lines, database, texts):
    levels = {" ".join(text.lower().split()): text.strip() for text in texts[::2] if text.strip()}
    values = [*texts, *(text.swapcase() for text in texts)]
    check(with_levels(lines, list(levels.values()), 0.5), column(values), database)


def test_case_that_was_kept_apart_and_booleans(lines, database):
    options = lines.table_options.model_copy(update={"keep_case": True})
    model = with_levels(lines, ["AB", "Ab", "c"], None).model_copy(
        update={"table_options": options}
    )
    check(model, column(["Ab", "AB", " Ab", "ab", "C"]), database)
    check(with_levels(lines, ["False", "True"], None), column([True, False, True]), database)


def test_markup_names(keep, database):
    model = keep(INPUTS / "markup_names.csv", shape="curves")
    assert 't."**months** $x$ <b>in</b>"' in to_sql(model, database.dialect)
    check(model, pd.read_csv(INPUTS / "markup_names.csv", keep_default_na=False), database)


def test_a_real_table(keep, database):
    path = shared("data/churn/telco.csv")
    model = keep(path, loss="squared", shape="curves", max_attributes=3, require=("TotalCharges",))
    check(model, load_table(path).frame, database)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_as_one_select_with_names_intact(lines, curves, dialect):
    for model in (lines, curves, with_levels(lines, LEVELS, 1.0, NAME)):
        query = to_sql(model, dialect, 'CRM."a b; c"')
        (select,) = sqlglot.parse(query, dialect)
        assert select.named_selects == ["customer_id", "score"]
        names = {found.name for found in select.find_all(sqlglot.exp.Column)}
        assert names == {"customer_id", "key_1", *model.attributes}
        assert [part.name for part in select.find(sqlglot.exp.Table).parts] == ["CRM", "a b; c"]
        assert "-- Assumptions" in query
    assert {"a\\b", "o'neil"} <= {
        found.name for found in select.find_all(sqlglot.exp.Literal, sqlglot.exp.National)
    }


@pytest.mark.parametrize(
    ("dialect", "table", "written", "column"),
    [
        ("snowflake", "customers", '"CUSTOMERS"', '"MONTHS"'),
        ("snowflake", 'crm."customers"', '"CRM"."customers"', '"months"'),
        ("tsql", "db..customers", "[db]..[customers]", "[months]"),
        ("tsql", "[my db].dbo.[a.b]", "[my db].[dbo].[a.b]", "[months]"),
    ],
)
def test_names_are_written_as_the_database_stores_them(lines, dialect, table, written, column):
    innermost, rest = to_sql(lines, dialect, table).split(f"FROM {written} AS t")
    assert f"t.{column}" in innermost.rsplit("SELECT", 1)[1] and rest


def test_a_missing_column_fails(lines, customers, database):
    database.store(customers(5)[0].drop(columns="plan"))
    with pytest.raises(Exception, match=r"plan"):
        database.query(to_sql(lines, database.dialect))


def test_an_unknown_dialect_lists_the_known(lines):
    assert to_sql(lines, "SQL Server") == to_sql(lines, "tsql")
    with pytest.raises(InputError, match="sqlite, postgres"):
        to_sql(lines, "oracle")
