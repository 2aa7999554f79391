import numpy as np
import pandas as pd
import pytest

from churnsift.core.schema.options import TableOptions
from churnsift.core.table.load import load_table
from churnsift.core.table.profile import profile

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "months": RNG.integers(1, 73, 1000),
        "fee": np.where(RNG.random(1000) < 0.1, np.nan, RNG.normal(50, 15, 1000)),
        "usage": np.where(RNG.random(1000) < 0.7, 0, RNG.lognormal(9, 2, 1000)),
        "calls": RNG.integers(0, 3, 1000),
        "city": [f"city {i}" for i in RNG.geometric(0.2, 1000)],
        "joined": np.datetime64("2018-01-01") + RNG.integers(0, 2190, 1000),
        "empty": np.nan,
        "id": np.arange(1000),
        "churn": RNG.random(1000) < 0.3,
    }
)
TABLE = load_table(FRAME, TableOptions(calendar=("joined",)))
SEEN = FRAME.drop(TABLE.split.test)


@pytest.mark.parametrize("name", FRAME.columns)
def test_a_profile_counts_every_row_but_the_test_rows(name):
    found = profile(TABLE, name)
    assert found.rows.sum() == len(SEEN)
    assert (found.rows * found.average).sum() == pytest.approx(SEEN.churn.sum())
    assert len(found) <= 11
    assert found.value.is_unique


def test_rates_by_value():
    found = profile(TABLE, "calls")
    assert found.value.tolist() == ["0", "1", "2"]
    np.testing.assert_allclose(found.average, SEEN.groupby("calls").churn.mean())


def test_labels_say_what_their_bins_hold():
    for label, rows, *_ in profile(TABLE, "months").itertuples(index=False):
        low, high = label.replace("or more", "to 99").split(" to ")
        assert SEEN.months.between(int(low), int(high)).sum() == rows
    for label, rows, *_ in profile(TABLE, "fee")[1:-2].itertuples(index=False):
        low, high = map(float, label.split(" to under "))
        assert SEEN.fee.between(low, high, inclusive="left").sum() == rows
    assert profile(TABLE, "joined").value.tolist() == [str(year) for year in range(2018, 2024)]


def test_zeros_blanks_and_rare_levels_stand_apart():
    assert profile(TABLE, "usage").iloc[0, :2].tolist() == ["0", (SEEN.usage == 0).sum()]
    assert profile(TABLE, "fee").iloc[-1, :2].tolist() == ["(blank)", SEEN.fee.isna().sum()]
    assert profile(TABLE, "city").value.iloc[[0, -1]].tolist() == ["city 1", "(other)"]
