"""Values that mean something else. The tables under inputs/ are made up."""

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.base.errors import InputError, Question
from churnsift.core.report.text.effects import describe
from churnsift.core.report.text.final_model import value_range
from churnsift.core.table.values.numbered import category_reason
from support import churnsift_json, shared

RNG = np.random.default_rng(0)
ROWS = 1500
SIGNAL = RNG.normal(size=ROWS)
CHURNED = SIGNAL + RNG.normal(0, 0.7, ROWS) > 0.5
SOME = RNG.random(ROWS) < 0.06


def read(options=None, **columns):
    return churnsift.read_table(pd.DataFrame(columns | {"churn": CHURNED}), **options or {})


def said(table, code):
    return [str(notice) for notice in table.typed_notices if notice.code == code]


def fit(name, *options):
    return churnsift_json("fit", shared(f"inputs/{name}.csv"), *options)


@pytest.mark.parametrize(
    ("name", "driver", "auc", "words"),
    [
        ("sentinel_codes", "usage_hours", 0.90, "-9999 and -8888"),
        ("one_outlier", "monthly_bill", 0.83, "2,500,000"),
        ("integer_coded_plan", "plan_code", 0.82, "as categories"),
        ("zip_codes", "zip_code", 0.79, "as categories"),
    ],
)
def test_the_driver_is_found_and_the_oddity_named(name, driver, auc, words):
    found = fit(name)
    assert driver in found["attributes"]
    low, high = found["test"]["intervals"]["auc"]
    assert low < auc < high
    assert any(driver in notice and words in notice for notice in found["notices"])


@pytest.mark.parametrize("code", [999, -1, -7, -9999, 99999999])
def test_a_special_code_is_a_blank_unless_vouched_for(code):
    values = np.where(SOME, code, (40 + 8 * SIGNAL).round(1))
    table = read(x=values)
    assert table.frame.x.isna().tolist() == SOME.tolist()
    assert str(code) in said(table, "special-codes")[0]
    assert not read({"not_missing": [str(code)]}, x=values).frame.x.isna().any()


@pytest.mark.parametrize("code", ["1900-01-01", "9999-12-31", "1970-01-01", "0001-01-01"])
def test_a_placeholder_date_is_a_blank(code):
    days = np.datetime64("2023-01-01") + (100 * SIGNAL).astype(int)
    table = read(x=np.where(SOME, code, days.astype(str)))
    assert table.frame.x.isna().tolist() == SOME.tolist()
    analysis = churnsift.fit(table, max_attributes=1)
    assert analysis.summary(path=False)["test"]["auc"] > 0.8


HONEST = {
    "long tail": np.exp(2 * SIGNAL).round(2),
    "mostly zero": np.where(SOME, np.exp(5 + SIGNAL).round(), 0),
    "prices": RNG.choice([9, 19, 49, 99, 999], ROWS),
    "a balance": (300 * SIGNAL).round(),
    "per cent": (90 + 5 * SIGNAL).round().clip(0, 99),
    "a count": RNG.poisson(np.exp(1 + SIGNAL / 2)),
    "a valley": (np.abs(SIGNAL - 0.5) * 4).round() * RNG.choice([-1, 1], ROWS),
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_numbers_are_left_alone(name):
    table = read(x=HONEST[name])
    assert [notice.code for notice in table.typed_notices] == ["label"]
    assert table.frame.x.tolist() == HONEST[name].tolist()


def test_numbered_categories_are_told_by_their_churn_and_not_their_name():
    ranks = pd.qcut(SIGNAL, 10, labels=False)
    codes = np.array([3, 7, 1, 9, 5, 0, 8, 2, 6, 4])[ranks]
    kinds = {c.name: c.kind for c in read(a=codes, b=ranks, c=pd.Categorical(ranks)).attributes}
    assert kinds == {"a": "category", "b": "number", "c": "category"}
    assert read({"kinds": {"a": "number"}}, a=codes).attributes[0].kind == "number"


@pytest.mark.parametrize("rows", [4000, 30_000])
def test_a_cliff_in_an_even_amount_does_not_turn_it_into_codes(rows):
    def kinds(seed):
        rng = np.random.default_rng(seed)
        idle, codes = rng.integers(0, 90, rows), rng.permutation(90)
        churned = rng.random(rows) < np.where((idle >= 30) & (idle < 45), 0.5, 0.2)
        return [category_reason("x", 1.0 * x, churned) is None for x in (idle, codes[idle])]

    assert {tuple(kinds(seed)) for seed in range(30)} == {(True, False)}


def test_copies_of_customers_do_not_turn_an_amount_into_codes():
    logins = np.random.default_rng(1).geometric(0.12, ROWS)
    frame = pd.DataFrame({"logins": logins, "churn": CHURNED})
    assert churnsift.read_table(pd.concat([frame] * 8)).attributes[0].kind == "number"


def test_a_leak_through_two_columns():
    found = fit("two_column_leak")
    assert not {"signup_date", "tenure_days"} & {*found["attributes"]}
    assert found["test"]["auc"] == pytest.approx(0.64, abs=0.02)
    found = fit("two_column_leak", "--keep", "signup_date", "--keep", "tenure_days")
    (caution,) = (n for n in found["notices"] if "Chosen again" in n)
    assert all(words in caution for words in ("signup_date", "tenure_days", "probable leak"))
    assert float(caution.split("test AUC is ")[1][:5]) == pytest.approx(0.64, abs=0.02)


def test_two_honest_drivers_are_no_leak():
    other = RNG.normal(size=ROWS)
    assert not read(a=SIGNAL + other, b=other).joint_leaks


def test_weights_are_used_and_are_no_attribute():
    found = fit("sampling_weight")
    assert "sample_weight" not in found["attributes"]
    assert any("Weighted the rows by 'sample_weight'" in notice for notice in found["notices"])


@pytest.mark.parametrize("bad", [-1, np.nan])
def test_a_bad_weight_names_its_row(bad):
    with pytest.raises(InputError, match="data row 3"):
        read({"weight": "w"}, x=SIGNAL, w=np.where(np.arange(ROWS) == 2, bad, 2.0))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Playing_after_6_months", (0, 1)),
        ("Subscriber", ("NO", "YES")),
        ("x7", (False, True)),
        *((name, (0, 1)) for name in ("Didn't churn", "churn_free", "churn_dodged")),
    ],
)
def test_a_label_that_does_not_say_left_is_asked_about(name, values):
    frame = pd.DataFrame({"x": SIGNAL[:100], name: np.repeat(values, (30, 70))})
    with pytest.raises(Question, match=r"70 rows, 70%.*30 rows, 30%"):
        churnsift.read_table(frame, target=name)
    assert churnsift.read_table(frame, target=name, positive=str(values[0])).churned.sum() == 30


@pytest.mark.parametrize(
    ("name", "churners"), [("churn", 70), ("churned_within_90_days", 70), ("voluntary_churn", 30)]
)
def test_a_label_that_says_left_is_taken(name, churners):
    table = churnsift.read_table(pd.DataFrame({"x": SIGNAL[:100], name: np.arange(100) < churners}))
    assert table.churned.sum() == churners


def test_a_reason_for_leaving_is_no_negation():
    states = np.repeat(["Active", "Cancelled, no payment"], (70, 30))
    assert (
        churnsift.read_table(pd.DataFrame({"x": SIGNAL[:100], "status": states})).churned.sum()
        == 30
    )


def test_several_values_may_mean_churned():
    frame = pd.DataFrame({"x": SIGNAL[:90], "state": np.repeat(["a", "b", "c"], (20, 30, 40))})
    assert churnsift.read_table(frame, target="state", positive=["a", "C"]).churned.sum() == 60


def test_a_date_is_offered_as_the_label():
    path = shared("inputs/churn_date_label.csv")
    with pytest.raises(Question, match="filled") as asked:
        churnsift.read_table(path)
    assert asked.value.choices[0] == "churn_date"
    frame = pd.read_csv(path)
    filled = frame["churn_date"].notna().tolist()
    for source in (path, frame.fillna({"churn_date": "9999-12-31"})):
        assert churnsift.read_table(source, target="churn_date").churned.tolist() == filled


def test_inactive_days():
    idle = np.arange(ROWS) % 90
    frame = pd.DataFrame({"x": SIGNAL, "seen": np.datetime64("2024-07-01") - idle})
    table = churnsift.read_table(frame, target="seen", inactive_days=30)
    assert table.churned.tolist() == (idle > 30).tolist()
    with pytest.raises(InputError, match=r"every row.*inactive_days"):
        churnsift.read_table(frame, target="seen")


@pytest.mark.parametrize("stray", ["2024-08-11", "2042-07-01"])
def test_a_stray_late_date_is_not_the_files_own(stray):
    idle = np.arange(ROWS) % 90
    seen = np.append(np.datetime64(stray), np.datetime64("2024-07-01") - idle[1:])
    frame = pd.DataFrame({"x": SIGNAL, "seen": seen})
    table = churnsift.read_table(frame, target="seen", inactive_days=30)
    assert table.churned.tolist() == (idle > 30).tolist()
    assert stray in said(table, "label")[0]
    assert read({"age": ["seen"]}, seen=seen).frame.seen[1:].tolist() == idle[1:].tolist()
    later = churnsift.read_table(frame, target="seen", inactive_days=30, as_of="2024-07-11")
    assert later.churned.tolist() == (idle > 20).tolist()


def test_the_game_table():
    path, label = shared("data/more_churn/wow.csv"), "Playing_after_6_months"
    with pytest.raises(Question, match="means churned"):
        churnsift.read_table(path, target=label)
    pairs = churnsift.read_table(path, target=label, positive="0").joint_leaks
    assert [set(pair) for pair in pairs] == [{"min_month", "max_month"}]


def test_codes_that_are_too_many_to_use_get_one_notice():
    table = read(x=SIGNAL, zip=RNG.integers(10_000, 99_999, ROWS))
    assert sum("'zip'" in notice for notice in table.notices) == 1


@pytest.mark.parametrize("rows", [4, 40, 100])
def test_wild_values_are_tamed_and_the_remedy_for_real_ones_is_short(rows):
    values = (40 + 8 * SIGNAL).round(1)
    values[:rows] = np.linspace(90_000, 3_000, rows).round()
    for seed in range(6):  # the farthest is sometimes a test row's
        table = read({"seed": seed}, x=values)
        assert table.attributes[0].limits[1] < 80
        (notice,) = (n for n in table.typed_notices if n.code == "wild-values")
        option, (real,) = notice.remedies[-1]
        assert read({option: [real], "seed": seed}, x=values).attributes[0].limits is None


def test_the_effect_of_a_code_is_said_with_the_code():
    never = np.where(SIGNAL > 0.3, 999, np.arange(ROWS) % 60)
    analysis = churnsift.fit(read(days=never))
    model = analysis.keep()
    (term,) = model.formula.terms
    assert describe(term, value_range(model, term)).startswith("Highest when 999 or blank (+")
    calls = model.score(pd.DataFrame({"days": never}))
    assert (calls["reason_1"] == "days is 999 or blank").sum() == (never == 999).sum()


@pytest.mark.parametrize(
    "accounts",
    [np.char.add("K", (np.arange(ROWS) // 10).astype(str)), 500_000 + np.arange(ROWS) // 10],
)
def test_repeated_accounts_are_kept_together(accounts):
    assert "'account' repeats" in said(read(x=SIGNAL, account=accounts), "repeats")[0]
