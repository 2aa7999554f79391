"""The label, identifiers, leaks and the other columns that are left out."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from churnsift.core.base.errors import InputError, Question
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.load import build_table, load_table, open_grid

N = 400
CHURNED = np.arange(N) % 4 == 0
NOISE = np.random.default_rng(0).normal(size=(2, N))


def load(columns, rows=N, **options):
    frame = pd.DataFrame({**columns, "usage": NOISE[0], "churn": CHURNED.astype(int)})
    return load_table(frame[:rows], TableOptions(**options))


def labelled(name, left, stayed, **options):
    frame = pd.DataFrame({"usage": NOISE[0], name: np.where(CHURNED, left, stayed)})
    return load_table(frame, TableOptions(**options))


def column(table, name):
    return next(c for c in table.columns if c.name == name)


@pytest.mark.parametrize(
    ("name", "left", "stayed"),
    [
        ("Churn?", "True.", "False."),
        ("is_churned", "Y", "N"),
        ("Kündigung", "Ja", "Nein"),
        ("résiliation", "Oui", "Non"),
        ("Cancelou", "Sim", "Não"),
        ("baja", "Sí", "No"),
        ("abbandono", "VERO", "FALSO"),
        ("class", "Churned", "Stayed"),
        ("segment", "Churned", "Not churned"),
        ("Status", "Inactive", "Active"),
        ("Status", "Cancelled", "Active"),
        ("estado", "Baja", "Activo"),
    ],
)
def test_label_words(name, left, stayed):
    table = labelled(name, left, stayed)
    assert (table.target, table.positive) == (name, left)
    np.testing.assert_array_equal(table.churned, CHURNED)


@pytest.mark.parametrize(
    ("name", "left", "stayed"),
    [
        ("class", "b", "g"),
        ("churn", "2", "1"),
        ("retained", "0", "1"),
        ("not_churned", "No", "Yes"),
    ],
)
def test_an_unclear_churn_value_is_asked_for(name, left, stayed):
    with pytest.raises(Question) as asked:
        labelled(name, left, stayed, target=name)
    assert (asked.value.option, set(asked.value.choices)) == ("positive", {left, stayed})
    table = labelled(name, left, stayed, target=name, positive=left.upper())
    np.testing.assert_array_equal(table.churned, CHURNED)


def test_an_unclear_label_is_asked_for():
    with pytest.raises(Question) as asked:
        labelled("senior", 1, 0)
    assert (asked.value.option, asked.value.choices) == ("target", ("senior",))
    with pytest.raises(Question, match="Which column"):
        load({"Churned": NOISE[1] > 0})


def test_churn_outranks_other_names():
    flag = (NOISE[1] > 0).astype(int)
    assert load({"cancelled": flag, "class": flag, "predicted churn": flag}).target == "churn"


def test_label_spellings_are_one_and_unlabelled_rows_are_counted():
    labels = ["Yes", "no", " YES", "0", "1", "No", "", "unknown"] * 50
    table = load_table(pd.DataFrame({"usage": NOISE[0], "churn": labels}))
    assert (len(table.frame), table.churned.sum()) == (300, 150)
    assert "Set aside 100 rows with no value in 'churn'." in table.notices


def test_a_third_label_value_is_not_guessed_at():
    frame = pd.DataFrame(
        {"usage": NOISE[0], "status": ["Churned", "Stayed", "Joined", "Stayed"] * 100}
    )
    with pytest.raises(Question, match="Joined"):
        load_table(frame)
    assert load_table(frame, TableOptions(positive="churned")).churned.sum() == 100


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: labelled("churn", "No", "No"), "only one class"),
        (lambda: load({}, rows=6), "Too few rows"),
        (lambda: load({"same": 1}, drop=("usage",)), "No usable attribute"),
        (lambda: load({"ratio": np.where(NOISE[1] > 2, np.inf, 1)}), "'ratio' has .* infinite"),
        (lambda: load({}, target="usage"), "cannot be the label"),
        (lambda: load({}, drop=("usgae",)), "Did you mean 'usage'"),
        (lambda: load({}, drop=("usage",), keep=("Usage",)), "two roles"),
        (lambda: load({}, positive="left"), "no value 'left'"),
    ],
)
def test_bad_tables_get_a_plain_message(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_infinite_values_can_be_read_as_blanks():
    table = load({"ratio": [np.inf, -np.inf, *NOISE[1, 2:]]}, missing=("inf",))
    assert column(table, "ratio").missing == 2


SHUFFLED = np.random.default_rng(1).permutation(N)


@pytest.mark.parametrize(
    ("name", "values", "rows", "role"),
    [
        ("salary", 30_000 + 37 * SHUFFLED, N, "attribute"),
        ("income", 5_000_000 + 977 * SHUFFLED, N, "attribute"),
        ("x1", np.arange(N), 40, "attribute"),
        ("tenure", np.arange(N), N, "attribute"),
        ("number of calls", 3 * SHUFFLED, N, "attribute"),
        ("paid", 3 * SHUFFLED, N, "attribute"),
        ("plan_id", SHUFFLED % 4, N, "attribute"),
        ("phone", SHUFFLED % 2, N, "attribute"),
        ("opted in", np.where(SHUFFLED % 2, "x", ""), N, "attribute"),
        ("Kundennummer", 17 * SHUFFLED, 40, "identifier"),
        ("x1", np.arange(N), N, "identifier"),
        ("CIF", 40_000_000 + 977 * SHUFFLED, N, "identifier"),
        ("token", [f"u{i}x" for i in SHUFFLED], N, "identifier"),
        ("remark", [f"called {i} times" for i in SHUFFLED], N, "ignored"),
        ("country", "Chile", N, "ignored"),
        ("unused", None, N, "ignored"),
    ],
)
def test_roles(name, values, rows, role):
    found = column(load({name: values}, rows), name)
    assert (found.role, bool(found.reason)) == (role, role != "attribute")


def test_roles_can_be_changed_without_reading_again():
    frame = pd.DataFrame({"id": SHUFFLED, "code": [f"u{i}" for i in SHUFFLED], "usage": NOISE[0]})
    sheet = open_grid(frame.assign(churn=CHURNED))
    before = build_table(sheet).frame
    assert before.id[0] == str(SHUFFLED[0])
    kept = build_table(sheet, TableOptions(keep=("ID", "code")))
    assert [c.kind for c in kept.attributes] == ["number", "category", "number"]
    assert build_table(sheet, TableOptions(identifier="code")).identifier == "code"
    pd.testing.assert_frame_equal(build_table(sheet).frame, before)


@pytest.mark.parametrize(
    "values",
    [
        CHURNED ^ (SHUFFLED < 6),
        np.where(SHUFFLED < 150, np.nan, CHURNED),
        np.where(CHURNED, "closed", np.where(SHUFFLED % 2, "gold", "silver")),
        CHURNED * 10 + NOISE[1],
        np.where(CHURNED, 0, NOISE[1]),
        np.where(CHURNED, np.nan, NOISE[1]),
        np.where(CHURNED & (SHUFFLED % 4 > 0), NOISE[1], np.nan),
        np.where(CHURNED, [f"said {i} things" for i in SHUFFLED], ""),
        np.where(CHURNED, np.datetime64("2024-01-01") + SHUFFLED, np.datetime64("2099-12-31")),
    ],
    ids=["slips", "gaps", "level", "number", "zero", "blank", "partly filled", "free text", "date"],
)
def test_leaks_are_left_out_and_can_be_put_back(values):
    table = load({"x": values})
    assert column(table, "x").role == "leak"
    assert any("'x' as a leak" in notice for notice in table.notices)
    kept = column(load({"x": values}, keep=("x",)), "x")
    assert (kept.role, kept.suspect) == ("attribute", True)


def test_a_strong_column_is_a_suspect():
    found = column(load({"x": CHURNED * 2.5 + NOISE[1]}), "x")
    assert (found.role, found.suspect) == ("attribute", True)


def test_a_small_table_may_be_separable_but_may_not_copy_its_label():
    table = load({"x": CHURNED * 10 + NOISE[1], "copy": CHURNED}, rows=40)
    assert (column(table, "x").role, column(table, "x").suspect) == ("attribute", False)
    assert column(table, "copy").role == "leak"


def test_the_screen_never_sees_test_rows():
    test = load({}).split.test
    values = CHURNED.astype(float)
    values[test] = 1 - values[test]
    assert column(load({"x": values}), "x").reason == "it repeats the label"


@pytest.mark.parametrize("seed", range(5))
def test_no_column_of_the_breast_cancer_table_is_left_out(seed):
    table = load_table(
        load_breast_cancer(as_frame=True).frame, TableOptions(seed=seed, positive="0")
    )
    assert len(table.attributes) == 30
