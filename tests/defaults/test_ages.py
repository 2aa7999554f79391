"""With no option, dates count as ages, from the same day in a file and in a database."""

import numpy as np
import pandas as pd
import pytest
import sqlglot

import churnsift
from churnsift.core.base.errors import Question
from churnsift.core.model.sql.dialects import DIALECTS
from churnsift.core.model.sql.query import to_sql
from exports import members, snapshots
from support import read_sheet

IDLE = np.random.default_rng(0).exponential(25, 2000).round()
HELD = np.random.default_rng(1).integers(0, 1500, 2000)
TO_GO = np.random.default_rng(2).integers(0, 365, 2000)
BASE = members(2000, 7, idle=(IDLE - 25) / 25, held=(750 - HELD) / 500, soon=(180 - TO_GO) / 120)


def exported(day):
    """The same customers, as they would look on another day."""
    day = pd.Timestamp(day)
    dates = {"last_visit": -IDLE, "joined": -HELD, "contract_end": TO_GO}
    return BASE.assign(**{name: day + pd.to_timedelta(own, "D") for name, own in dates.items()})


NOW, LATER = exported("2025-03-31"), exported("2025-11-30")


def model_of(*names, frame=NOW, **options):
    return churnsift.fit(frame, require=names, max_attributes=len(names), **options).keep()


@pytest.fixture(scope="module")
def model():
    return model_of("last_visit", "joined", "contract_end")


def scores(model, frame, **reading):
    return model.score(frame, **reading)["score"].to_numpy()


def in_sql(model, frame, database, **options):
    database.store(frame)
    found = database.query(to_sql(model, database.dialect, **options))
    return found["score"].astype(float).groupby(found["member_no"]).last()


def test_a_later_export_gets_the_same_scores(model):
    np.testing.assert_allclose(scores(model, LATER), scores(model, NOW))
    reasons = " ".join(model.score(LATER)["group_1"].dropna())
    assert "days ago" in reasons and "days ahead" in reasons and " -" not in reasons


def test_the_true_date_gives_the_scores_of_the_whole_file(model):
    few = scores(model, LATER[:5], as_of="2025-11-30")
    np.testing.assert_allclose(few, scores(model, LATER)[:5], atol=0.05)


@pytest.mark.parametrize("frame", [NOW, LATER], ids=["now", "later"])
@pytest.mark.parametrize(
    ("name", "rows"), [("last_visit", IDLE > 20), ("last_visit", IDLE > 70), ("joined", HELD > 600)]
)
def test_customers_picked_by_the_date_are_asked_about_and_get_no_score_in_sql(
    frame, name, rows, database
):
    model = model_of(name)
    with pytest.raises(Question, match="On which day"):
        model.score(frame[rows])
    assert in_sql(model, frame[rows], database).isna().all()
    day = str(frame["last_visit"].max().date())
    expected = scores(model, frame[rows], as_of=day)
    np.testing.assert_allclose(expected, scores(model, frame)[rows], atol=0.01)
    np.testing.assert_allclose(in_sql(model, frame[rows], database, as_of=day), expected, atol=1e-9)


def test_a_fair_sample_of_sign_ups_tells_its_own_date(database):
    model = model_of("joined")
    expected = scores(model, LATER[::8])
    np.testing.assert_allclose(expected, scores(model, LATER)[::8], atol=0.03)
    np.testing.assert_allclose(in_sql(model, LATER[::8], database), expected, atol=1e-9)


@pytest.mark.parametrize("strays", [0, 1, 6])
def test_sql_passes_over_stray_dates_as_scoring_does(model, strays, database):
    frame = LATER.copy()
    frame.loc[: strays - 1, "last_visit"] = pd.date_range("2052-01-01", periods=strays, freq="YS")
    frame.loc[50:60, "joined"] = pd.NaT
    np.testing.assert_allclose(in_sql(model, frame, database), scores(model, frame), atol=1e-8)
    np.testing.assert_allclose(scores(model, frame)[70:], scores(model, LATER)[70:])


def test_a_query_can_count_from_the_day_on_which_it_runs(model, database):
    text = to_sql(model, database.dialect, as_of="today").replace("CURRENT_DATE", "'2025-11-30'")
    database.store(LATER[:5])
    expected = scores(model, LATER[:5], as_of="2025-11-30")
    np.testing.assert_allclose(database.query(text)["score"], expected, atol=1e-9)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("as_of", [None, "today", "2025-11-30"])
def test_ages_parse_in_every_dialect(model, dialect, as_of):
    (select,) = sqlglot.parse(to_sql(model, dialect, as_of=as_of), dialect)
    assert select.named_selects == ["member_no", "score"]


def test_in_monthly_rows_each_date_counts_from_its_own_month(database):
    frame = snapshots(3)
    table = churnsift.read_table(frame)
    assert table.frame["last_seen"].equals((frame["period"] - frame["last_seen"]).dt.days * 1.0)
    model, june = model_of("last_seen", frame=frame), frame[frame["period"] == "2024-06-30"][:9]
    assert model.test.auc.value > 0.65
    np.testing.assert_allclose(scores(model, june), scores(model, frame)[june.index])
    np.testing.assert_allclose(in_sql(model, june, database), scores(model, june), atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [{"monotone": {"last_visit": "down"}}, {"monotone": {"last_visit": "up"}, "age": "last_visit"}],
)
def test_a_rule_on_a_date_speaks_of_later_dates_unless_an_age_is_named(options):
    assert model_of("last_visit", **options).test.auc.value > 0.6


@pytest.mark.parametrize("form", ["%d/%m/%y", "%d-%b-%y", "%m/%d/%y %H:%M"])
@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("geburtsdatum", 1931, 2006),
        ("dob", 1919, 1948),
        ("dob", 2009, 2022),
        ("d", 1941, 2004),
        ("d", 1995, 2024),
        ("maturity", 2024, 2058),
    ],
)
def test_two_digit_years_take_the_century_that_their_column_implies(name, first, last, form):
    days = pd.Series(pd.date_range(f"{first}-01-13", f"{last}-12-28", periods=400).normalize())
    frame = pd.DataFrame({name: days.dt.strftime(form), "n": range(400)})
    assert (read_sheet(frame).frame[name] == days).all()


def test_a_later_file_and_sql_take_the_century_of_training(database):
    born = pd.Timestamp("2004-12-01") - pd.to_timedelta(HELD * 17, "D")
    full, short = (BASE.assign(dob=born.strftime(form)) for form in ("%d/%m/%Y", "%d/%m/%y"))
    model, oldest = model_of("dob", frame=short), born.year < 1945
    expected = scores(model_of("dob", frame=full), full[oldest])
    np.testing.assert_allclose(scores(model, short[oldest]), expected)
    np.testing.assert_allclose(in_sql(model, short[oldest], database), expected, atol=1e-9)


def test_a_date_that_means_never_shifts_no_other_score(model, database):
    never = LATER.assign(last_visit=LATER["last_visit"].mask(LATER.index < 60, "2099-12-31"))
    found = scores(model, never)
    np.testing.assert_allclose(found[60:], scores(model, LATER)[60:])
    np.testing.assert_allclose(in_sql(model, never, database), found, atol=1e-6)


def test_a_date_to_come_under_an_unknown_name_is_not_the_files_own():
    table = churnsift.read_table(NOW.rename(columns={"contract_end": "anniversary"}))
    notation = next(c.notation for c in table.columns if c.name == "last_visit")
    assert pd.Timestamp(notation.own_date, unit="D") == pd.Timestamp("2025-03-31")


def test_a_column_that_few_customers_have_a_date_in_can_be_scored():
    frame = NOW.assign(last_visit=NOW["last_visit"].where(NOW.index < 45))
    assert np.isfinite(scores(model_of("last_visit", frame=frame), frame)).all()
