"""A file to score is read as the training file was."""

import json

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift import load_model
from churnsift.core.base.errors import Question
from churnsift.core.model.formats import version_1
from models import keep
from support import shared

RNG = np.random.default_rng(0)
SIGNAL = RNG.uniform(0, 1, 300)
CHURNED = SIGNAL + RNG.normal(0, 0.15, 300) > 0.6


def fitted(cells, separator=";", **options):
    text = pd.DataFrame({"x": cells, "churn": CHURNED}).to_csv(index=False, sep=separator)
    return load_model(keep(text.encode(), options).to_bytes())


def score(model, x):
    return model.score(x if isinstance(x, bytes) else pd.DataFrame({"x": x}))["score"].tolist()


@pytest.fixture(scope="module")
def german():
    return fitted([f"{v:,.1f}".translate(str.maketrans(",.", ".,")) for v in SIGNAL * 9000])


@pytest.mark.parametrize("new", [b"x\n8.500\n", b"x;y\n8.500;a\n", b"x,y\n8.500,a\n"])
def test_the_decimal_mark_is_saved(german, new):
    assert score(german, new) == score(german, [8500.0])


def test_a_file_that_shows_another_mark_is_read_by_it_and_says_so(german):
    new = b"x,y\n8500.25,a\n"
    assert score(german, new) == score(german, [8500.25])
    assert any("unlike in training" in notice for notice in german.score(new).attrs["notices"])


def test_a_first_version_model_goes_by_the_size_of_its_numbers(german):
    document = json.loads(german.to_bytes()) | {"version": 1}

    def stripped(part, kind):
        return {name: value for name, value in part.items() if name in kind.model_fields}

    for name, kind in [("origin", version_1.Origin), ("settings", version_1.Settings)]:
        document[name] = stripped(document[name], kind)
    document = stripped(document, version_1.File) | {"table_options": {}}
    document["formula"] = stripped(document["formula"], version_1.Formula)
    document["formula"]["terms"] = [stripped(document["formula"]["terms"][0], version_1.Line)]
    for name in ("out_of_fold", "test"):
        document[name] = stripped(document[name], version_1.Evidence)
        document[name]["bands"] = [stripped(b, version_1.Band) for b in document[name]["bands"]]
    old = load_model(json.dumps(document).encode())
    assert score(old, b"x,y\n8.500,a\n") == score(german, [8500.0])


@pytest.mark.parametrize(("form", "day"), [("%d/%m/%Y", "2024-02-01"), ("%m/%d/%Y", "2024-01-02")])
def test_the_date_order_is_saved(form, day):
    days = pd.Timestamp("2023-06-01") + pd.to_timedelta((SIGNAL * 400).round(), "D")
    model = fitted(days.strftime(form), calendar=("x",))
    assert score(model, b"x\n01/02/2024\n") == score(model, [pd.Timestamp(day)])


def test_special_codes_are_saved():
    model = fitted(np.where(np.arange(300) % 20, (SIGNAL * 50).round(1), -9999))
    assert score(model, [-9999.0]) == score(model, [np.nan])


SPELLINGS = [("True", "False"), ("1", "0"), ("t", "f"), ("yes", "no")]


@pytest.mark.parametrize("trained", SPELLINGS)
def test_booleans_may_be_respelt(trained):
    model = fitted(np.where(SIGNAL > 0.5, *trained))
    found = [score(model, "x\n{}\n{}\n".format(*words).encode()) for words in SPELLINGS]
    assert found[0][0] > found[0][1] and found == [found[0]] * len(SPELLINGS)


def test_dates_count_from_the_files_own_unless_kept_as_they_are():
    now, later = shared("inputs/dates_drift.csv"), shared("inputs/dates_drift_next.csv")
    notices = churnsift.fit(now, max_attributes=2, calendar="last_login").summary(path=False)[
        "notices"
    ]
    assert any("'last_login' will age" in notice for notice in notices)
    analysis = churnsift.fit(now, max_attributes=2)
    assert not any("will age" in notice for notice in analysis.summary(path=False)["notices"])
    model = load_model(analysis.keep().to_bytes())
    assert "last_login" in model.attributes
    np.testing.assert_allclose(model.score(later)["probability"], model.score(now)["probability"])
    few = pd.read_csv(later)[:3]
    with pytest.raises(Question, match="as_of"):
        model.score(few)
    own_date = pd.read_csv(later)["last_login"].max()
    assert (
        model.score(few, as_of=own_date)["score"].tolist()
        == model.score(later)["score"][:3].tolist()
    )
