"""Public tables, the made-up awkward inputs and the demos, all with no options."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from churnsift.core.base.errors import Question
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.load import load_table
from support import INPUTS, shared


def having(table, role):
    return [column.name for column in table.columns if column.role == role]


@pytest.mark.parametrize(
    ("file", "target", "rows", "churners", "identifier", "attributes", "leaks"),
    [
        ("churn/telco.csv", "Churn", 7043, 1869, "customerID", 19, 0),
        ("churn/bank_churn.csv", "Exited", 10000, 2037, "CustomerId", 10, 0),
        ("churn/card_churn.csv", "Attrition_Flag", 10127, 1627, "CLIENTNUM", 19, 2),
        ("churn/iranian.csv", "Churn", 3150, 495, None, 13, 0),
        ("churn/bigml.csv", "churn", 3333, 483, "phone number", 19, 0),
        ("churn/hr_attrition.csv", "Attrition", 1470, 237, "EmployeeNumber", 30, 0),
        ("churn/es_abandono_empleados.csv", "abandono", 1470, 237, "id", 27, 0),
        ("churn/ecommerce.xlsx", "Churn", 5630, 948, "CustomerID", 18, 0),
        ("bench/colon.csv", "class", 62, 22, None, 2000, 0),
        ("bench/spambase.csv", "class", 4601, 1813, None, 57, 0),
    ],
)
def test_public_tables(file, target, rows, churners, identifier, attributes, leaks):
    positive = "1" if target == "class" else None
    table = load_table(shared(f"data/{file}"), TableOptions(positive=positive))
    assert (table.target, len(table.frame), table.churned.sum()) == (target, rows, churners)
    assert (table.identifier, len(table.attributes)) == (identifier, attributes)
    assert len(having(table, "leak")) == leaks
    assert not any(column.suspect for column in table.columns)


def test_the_leaks_of_extended_telco():
    table = load_table(shared("data/churn/telco_extended.xlsx"))
    assert table.target == "Churn Label"
    assert having(table, "leak") == ["Churn Value", "Churn Score", "Churn Reason"]


def test_the_leaks_of_the_policy_table():
    options = TableOptions(target="surrender", positive="1")
    leaks = having(load_table(shared("data/more_churn/uslapseagent.csv"), options), "leak")
    assert {"issue.date", "duration", "allcause", "termination.cause"} <= {*leaks}


@pytest.mark.parametrize(
    ("file", "has_copies"),
    [("churn/telco.csv", False), ("churn/iranian.csv", True), ("more_churn/hr_left.csv", True)],
)
def test_copies_are_told_from_customers_who_look_alike(file, has_copies):
    table = load_table(shared(f"data/{file}"))
    assert (table.split.groups is not None, having(table, "leak")) == (has_copies, [])


def test_a_table_with_meaningless_names_asks_for_its_label():
    path = shared("data/churn/pt_churn_dirty.csv")
    with pytest.raises(Question) as asked:
        load_table(path)
    options = TableOptions(target=asked.value.choices[0])
    with pytest.raises(Question, match=r"'0' \(796 rows, 80%\), '1' \(203 rows, 20%\)"):
        load_table(path, options)
    table = load_table(path, options.replace(positive="1"))
    assert (table.target, table.churned.sum(), table.identifier) == ("X11", 203, "X0")


def test_clean():
    table = load_table(INPUTS / "clean.csv")
    assert (table.name, len(table.frame), table.churned.sum()) == ("clean.csv", 300, 112)
    assert table.frame[table.identifier][0] == "00145"
    assert "NA" in table.frame.region.cat.categories
    assert not any(column.missing for column in table.columns)
    pd.testing.assert_frame_equal(load_table(INPUTS / "decimal_comma.csv").frame, table.frame)


@pytest.mark.parametrize("name", ["category_drives", "huge_units", "few_churners", "label_words"])
def test_honest_columns_stay(name):
    table = load_table(INPUTS / f"{name}.csv")
    assert having(table, "attribute") == ["months", "balance", "calls", "region"]


def test_awkward_inputs():
    assert having(load_table(INPUTS / "leak_by_blank.csv"), "leak") == ["exit_fee"]
    words = load_table(INPUTS / "label_words.csv")
    assert (words.target, words.positive) == ("status", "Attrited")
    spaces = load_table(INPUTS / "space_cells.csv")
    assert (len(spaces.frame), spaces.frame.balance.isna().sum()) == (300, 8)
    assert "'balance' has 8 blanks written as spaces." in spaces.notices
    repeated = load_table(INPUTS / "repeated_header.csv")
    assert having(repeated, "attribute")[:3] == ["bal", "bal (2)", "bal_1"]
    assert "Repeated column names" in repeated.notices[0]
    markup = load_table(INPUTS / "markup_names.csv")
    assert having(markup, "attribute")[:3] == [
        "**months** $x$ <b>in</b>",
        "2020",
        'calls "a"; -- b',
    ]
    assert markup.frame.customer_id[0] == "=1+00145"


@pytest.mark.parametrize(
    ("key", "shape"), [("subscription", (3000, 12, 810)), ("bank", (1937, 36, 995))]
)
def test_a_demo_is_driven_by_its_drivers(key, shape):
    demo = DEMOS[key]
    table = load_table(demo.make())
    assert (len(table.frame), len(table.attributes), table.churned.sum()) == shape
    assert demo.make().equals(demo.make())

    def auc(names):
        x = pd.get_dummies(table.frame[names]).astype(float)
        x = ((x - x.mean()) / x.std()).fillna(0)
        model = LogisticRegression().fit(x, table.churned)
        return roc_auc_score(table.churned, model.decision_function(x))

    drivers = list(demo.drivers)
    assert 0.83 < auc(drivers) < 0.92
    assert auc(having(table, "attribute")) < auc(drivers) + 0.01
    without = [auc([name for name in drivers if name != driver]) for driver in drivers]
    assert np.max(without) < auc(drivers) - 0.004
