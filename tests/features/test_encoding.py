import numpy as np
import pandas as pd
import pytest

from churnsift.core.base.errors import InputError
from churnsift.core.features import encoding
from churnsift.core.features.encoding import BLANK, RARE, Encoding, Preparation


def encode(train, new=None, **preparation):
    trained = Encoding.learn(pd.DataFrame({"a": train}), Preparation(**preparation))
    return trained.codes[0], trained.matrix(pd.DataFrame({"a": train if new is None else new}))


def test_numbers_are_filled_and_standardised_by_training_rows():
    _, x = encode([1.0, 2.0, 6.0, np.nan], [np.nan, 2.75, 100.0])
    spread = np.std([1, 2, 6, 2])
    assert x[:, 0] == pytest.approx([-0.75 / spread, 0, 97.25 / spread])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    values = np.array([1.0, 2.0, 6.0])
    assert encode(values * unit)[1] == pytest.approx(encode(values)[1])


@pytest.mark.parametrize("shape", ["linear", "curves"])
@pytest.mark.parametrize("value", [0.1, np.nan, 1e300])
def test_a_column_that_is_constant_in_training_has_no_spread(shape, value):
    assert not np.ptp(encode([value] * 7, shape=shape)[1], axis=0).any()


def test_two_levels_are_one_column_and_an_unseen_one_is_the_average():
    train = pd.Categorical(["no", "no", "no", "yes"])
    _, x = encode(train, pd.Categorical([" YES", "no", "maybe", None]))
    assert x.tolist() == [[1], [0], [0.25], [0.25]]


def test_rare_levels_are_pooled_and_blanks_are_a_level():
    train = pd.Categorical(["a"] * 9 + ["b"] * 5 + [f"rare {k}" for k in range(12)] + [None])
    code, x = encode(train)
    assert code.groups == ("a", "b", RARE, BLANK)
    assert x.sum(axis=0).tolist() == [9, 5, 12, 1]
    assert len(encode(train, max_levels=0)[0].groups) == 15


def test_a_curve_ramps_between_few_values_and_flags_blanks():
    code, x = encode([0.0, 1.0, 3.0] * 3 + [np.nan] * 5, [-1.0, 2.0, 9.0, np.nan], shape="curves")
    assert code.knots == (0, 1, 3)
    assert x.tolist() == [[0, 0, 0], [1, 0.5, 0], [1, 1, 0], [1, 0, 1]]


def test_a_mass_at_zero_does_not_use_up_the_knots():
    code, _ = encode(np.r_[np.zeros(900), np.arange(1.0, 101)], shape="curves")
    assert len(code.knots) == 1000 // encoding.ROWS_A_RAMP + 1


def test_dates_are_days():
    dates = pd.to_datetime(["1970-01-02", "1970-01-12", None])
    assert encode(dates, scale="none")[1][:, 0].tolist() == [1, 11, 6]


def test_too_wide_a_matrix_is_refused(monkeypatch):
    monkeypatch.setattr(encoding, "MOST_COLUMNS", 3)
    with pytest.raises(InputError, match="widest is 'a'"):
        encode(pd.Categorical(list("wxyz")))
