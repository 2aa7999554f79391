import numpy as np
import pandas as pd
import pytest

from churnsift.core.base.errors import InputError
from churnsift.core.schema.options import READING_OPTIONS, TableOptions
from churnsift.core.table.load import load_table

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "customer_id": np.arange(500),
        "day": np.datetime64("2024-01-01") + RNG.integers(0, 60, 500),
        "usage": RNG.normal(size=500),
        "churn": RNG.permutation(500) < 100,
    }
)


def load(frame=FRAME, **options):
    return load_table(frame, TableOptions(**options))


def parts(table):
    return table.split.train, table.split.validation, table.split.test


def test_the_random_split_is_stratified():
    table = load()
    assert [(len(p), table.churned[p].sum()) for p in parts(table)] == [
        (300, 60),
        (100, 20),
        (100, 20),
    ]
    assert sorted(np.concatenate(parts(table))) == list(range(500))
    assert [len(p) for p in parts(load(test_share=0.1, validation_share=0.3))] == [300, 150, 50]


def test_the_split_follows_the_seed_and_not_the_columns():
    test = load().split.test.tolist()
    assert load(FRAME.iloc[:, ::-1]).split.test.tolist() == test
    assert load(seed=1).split.test.tolist() != test


def test_three_of_each_class_are_enough():
    table = load(pd.DataFrame({"usage": [1, 2, 3, 4, 6, 5], "churn": [0, 1] * 3}))
    assert [table.churned[p].tolist().count(True) for p in parts(table)] == [1, 1, 1]


def test_by_date():
    table = load(split_date="Day")
    train, validation, test = (FRAME.day[p] for p in parts(table))
    assert train.max() < validation.min() <= validation.max() < test.min()
    assert len(test) == pytest.approx(100, abs=10)
    assert [c.name for c in table.attributes] == ["usage"]


@pytest.mark.parametrize("date", [None, "day"])
def test_by_customer(date):
    frame = FRAME.assign(customer_id=np.repeat(np.arange(100), 5))
    table = load(frame, split_group="customer id", split_date=date)
    train, validation, test = ({*frame.customer_id[p]} for p in parts(table))
    assert not (train & validation or train & test or validation & test)
    if date:
        train, validation, test = (frame.day[p] for p in parts(table))
        assert train.max() < validation.min() <= validation.max() < test.min()
    else:
        assert len(train | validation | test) == 100


@pytest.mark.parametrize("pattern", ["{}", "C{:08d}", "customer-{}-of-the-north"])
def test_one_repeated_identifier_is_found(pattern):
    names = [pattern.format(i) for i in range(500)]
    for last, expected in ((names[-1], False), (names[7], True)):
        notices = load(FRAME.assign(customer_id=[*names[:-1], last])).notices
        assert any("repeats an earlier value in 1 row" in n for n in notices) == expected


def test_by_column():
    table = load(FRAME.assign(part=["Train", "train", "val", "TEST"] * 125), split_column="part")
    assert table.split.test.tolist() == list(range(3, 500, 4))
    assert "part" not in [c.name for c in table.attributes]


@pytest.mark.parametrize(
    ("part", "options", "message"),
    [
        (["train", "test"] * 250, {"split_column": "part"}, "no validation rows"),
        (["train", "validation"] * 250, {"split_column": "part"}, "no test rows"),
        (["train", "later"] * 250, {"split_column": "part"}, "'later'"),
        (["a", "b"] * 250, {"split_date": "part"}, "dates or numbers"),
        (["a", "b"] * 250, {"split_group": "part"}, "more values"),
        (FRAME.churn * 1000 + np.arange(500), {"split_date": "part"}, "no churner"),
        (0, {"test_share": 0.9}, "less than 1"),
        (0, {"seed": -1}, "seed must be"),
    ],
)
def test_impossible_splits(part, options, message):
    with pytest.raises(InputError, match=message):
        load(FRAME.assign(part=part), **options)


def test_options_survive_json():
    options = TableOptions(keep=("a",), kinds={"b": "date"}, decimal=",", positive=1)
    assert TableOptions.model_validate_json(options.model_dump_json()) == options
    assert set(READING_OPTIONS) < set(TableOptions.model_fields)
