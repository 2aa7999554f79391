"""Reading a file to score, and typing a frame for the estimators."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from churnsift.core.base.errors import InputError
from churnsift.core.schema.options import DEFAULTS
from churnsift.core.table.labels.target import Target
from churnsift.core.table.load import TrainedColumns, open_to_score, read_model_columns, type_frame
from support import INPUTS


def read_columns(source, trained, optional=None, options=DEFAULTS):
    grid = open_to_score(source, [*trained.kinds, *(optional or {})], options)
    return read_model_columns(grid, trained, optional, options)


def test_next_month():
    source = INPUTS / "score_next_month.csv"
    frame = read_columns(
        source, TrainedColumns({"region": "category"}), {"Customer ID": "text", "churn": "category"}
    ).frame
    assert list(frame.columns) == ["region", "Customer ID"]
    assert frame["Customer ID"].tolist() == ["00123", "00124", "00125", "00126"]
    assert frame.region[1] == "MARS"
    assert frame.region.isna().sum() == 1


@pytest.mark.parametrize(
    ("data", "kind", "values"),
    [
        (b"X\n5", "number", [5]),
        (b"X\n1,5\n\n2\n", "number", [1.5, None, 2]),
        (b"Export\n\nx;y\n007;a", "number", [7]),
        (b"x,y\ninf,a\nsoon,b\n3,c", "number", [None, None, 3]),
        (b"x,y\n,a", "number", [None]),
        (b"x,y\n,a", "date", [None]),
        (b"x,y\n,a", "category", [None]),
        (b"y,x\na,1\nb,2", "category", ["1", "2"]),
        (b"x,y\n25/03/2024,a", "date", [pd.Timestamp("2024-03-25")]),
        (b"x,y\n1.50,1\nNULL,2\n1e5,3", "text", ["1.50", "NULL", "1e5"]),
        (b"x,y\na,1\nb,2\nc,3\nd,4\nAnn Lee,", "text", ["a", "b", "c", "d", "Ann Lee"]),
        (b"x,y\n1,1\n1,1\n1,1\n1,1\n1,1\n5,", "number", [1, 1, 1, 1, 1, 5]),
        (pd.DataFrame({"x": [12.0, None]}), "text", ["12", None]),
    ],
)
def test_every_row_comes_back_as_the_wanted_kind(data, kind, values):
    sheet = read_columns(data, TrainedColumns({"x": kind}))
    assert sheet.kinds == {"x": kind}
    assert [None if pd.isna(value) else value for value in sheet.frame.x] == values


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match=r"no column 'months'.*'month'"):
        read_columns(b"month,calls\n1,2", TrainedColumns({"months": "number", "calls": "number"}))


def test_other_columns_raise_no_question():
    assert read_columns(b"x;day\n1;01/02/2024", TrainedColumns({"x": "number"})).frame.x[0] == 1


def test_known_levels_decide_what_na_is():
    kinds = {"x": "category"}
    assert read_columns(b"x\nNA", TrainedColumns(kinds, {"x": ["na", "eu"]})).frame.x[0] == "NA"
    assert read_columns(b"x\nNA\nEU", TrainedColumns(kinds, {"x": ["eu"]})).frame.x.isna()[0]


@pytest.mark.parametrize(
    ("labels", "positive", "churned", "known"),
    [
        (["yes", "No", None], "Yes", [1, 0, 0], [1, 1, 0]),
        ([1.0, 0.0, np.nan], "True", [1, 0, 0], [1, 1, 0]),
        ([1, 0], "Attrited Customer", [1, 0], [1, 1]),
        (["Yes", "No"], "0", [0, 1], [1, 1]),
        (["g", "g"], "b", [0, 0], [1, 1]),
    ],
)
def test_churn_flags(labels, positive, churned, known):
    target = Target("churn", positive, stayed=("g",) * (positive == "b"))
    assert [flags.tolist() for flags in target.outcomes(pd.Series(labels))] == [churned, known]


def test_type_frame():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3], "Int64"),
            "flag": pd.array([True, None, False], "boolean"),
            "mixed": [1, "2.5", None],
            "money": [Decimal("1.234"), Decimal("120"), None],
            "day": pd.date_range("2024-01-01", periods=3, tz="Europe/Paris"),
            "tier": pd.Categorical([1, 2, 1]),
            "wait": pd.to_timedelta([1, 2, None], "D"),
            "id": ["a", "b", None],
        }
    ).set_axis([7, 7, 9])
    typed = type_frame(frame).frame
    assert len(typed) == 3
    assert typed.columns.equals(frame.columns)
    assert typed.iloc[0].tolist() == [
        1,
        "True",
        1,
        1.234,
        pd.Timestamp("2023-12-31 23:00"),
        "1",
        1,
        "a",
    ]
    assert typed.isna().sum().tolist() == [1, 1, 1, 1, 0, 0, 1, 1]
    assert "".join(dtype.kind for dtype in typed.dtypes) == "fOffMOfO"
