"""With no option, a list holds current customers, each once, of a file fit to be scored."""

import io

import numpy as np
import pandas as pd
import pytest

import churnsift
from exports import fitted, listed, members, refusal, saved, snapshots
from pagetest import Pages
from support import churnsift as command

PLANS = np.random.default_rng(0).choice(["Rolling", "Annual"], 2000)
FEES = np.random.default_rng(1).uniform(20, 90, 2000).round(2)
FRAME = members(2000, 4, plan=PLANS == "Rolling", fee=(FEES - 55) / 25).assign(plan=PLANS)
FRAME["fee"] = [f"£{fee}" for fee in FEES]
FRAME["attrition"] = FRAME["attrition"].map({1: "Attrited Member", 0: "Existing Member"})
GONE = FRAME["attrition"] == "Attrited Member"
STAYED = FRAME["member_no"][FRAME["attrition"] == "Existing Member"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fitted(FRAME, tmp_path_factory.mktemp("lists"), "--max-attributes", 4)[1]


def on_campaign(model, frame):
    pages = Pages("campaign")
    pages.give("model_file", "m.json", model.read_bytes())
    pages.give("new_file", "new.csv", frame.to_csv(index=False).encode())
    return pages


def test_nobody_on_the_list_has_left(model):
    assert sorted(listed(model, FRAME)["member_no"]) == sorted(STAYED)
    assert (
        len(listed(model, FRAME, "--keep-order")) == len(listed(model, FRAME, "--all-rows")) == 2000
    )


def test_a_customer_is_listed_once_and_not_if_another_of_their_rows_says_they_left(model):
    again = FRAME[:300].assign(attrition="Existing Member")
    assert sorted(listed(model, pd.concat([FRAME, again]))["member_no"]) == sorted(STAYED)


@pytest.mark.parametrize("trained", ["all months", "one month"])
def test_of_monthly_rows_only_the_newest_are_listed(trained, tmp_path):
    frame = snapshots(2).drop(columns="last_seen").sample(frac=1, random_state=0)
    table = frame if trained == "all months" else frame[frame["period"] == "2024-01-31"]
    model = fitted(table, tmp_path, "--require", "tickets")[1]
    newest = frame[(frame["period"] == frame["period"].max()) & (frame["attrition"] == 0)]
    assert sorted(listed(model, frame)["member_no"]) == sorted(newest["member_no"])
    saved_model = churnsift.load_model(model)
    assert len(saved_model.score(frame)) == len(frame)
    assert len(saved_model.score(frame, not_left=True)) == len(newest)
    assert f"the {len(newest):,} customers in new.csv" in on_campaign(model, frame).text


@pytest.mark.parametrize("word", ["Churned", "Code 7"])
def test_a_new_word_in_the_label_is_asked_about(model, word):
    frame = FRAME.copy()
    frame.loc[(frame.index % 2 == 0) & ~frame["member_no"].isin(STAYED), "attrition"] = word
    path = saved(frame, model.parent, "words.csv")
    for arguments in (
        ("score", model, path),
        ("check", model, path),
        ("fit", path, "--like", model),
    ):
        assert f"has '{word}', which the model's table did not" in refusal(*arguments)
    assert sorted(listed(model, frame, "--positive", word)["member_no"]) == sorted(STAYED)
    kept = listed(model, frame, "--positive", "Attrited Member")
    assert len(kept) == (frame["attrition"] != "Attrited Member").sum()
    assert len(churnsift.load_model(model).score(frame)) == 2000  # which needs no outcome
    pages = on_campaign(model, frame)
    assert "Which values mean churned?" in pages.text
    assert f"the {len(STAYED):,} customers in new.csv" in pages.press("score_answer_0")


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("plan", np.where(PLANS == "Rolling", "R", "A"), "values that the model does not know"),
        ("plan", np.where(FRAME.index % 3 == 0, PLANS, None), "blank or unreadable in 67%"),
        ("fee", [f"€{fee}" for fee in FEES], "is in '€', and was in '£'"),
        ("fee", FEES * 100, "another unit"),
        ("fee", FEES / 1000, "another unit"),
        ("years", "unknown", "blank or unreadable in 100%"),
    ],
)
def test_a_file_with_an_attribute_unlike_the_models_is_refused(model, name, values, words):
    frame = FRAME.assign(**{name: values})
    said = refusal("score", model, saved(frame, model.parent, "odd.csv"))
    assert f"'{name}'" in said and words in said
    with pytest.raises(churnsift.InputError, match=f"'{name}'"):
        churnsift.load_model(model).score(frame)
    assert len(listed(model, frame, "--keep", name)) == len(STAYED)


def test_the_page_refuses_it_too_until_told_otherwise(model):
    pages = on_campaign(model, FRAME.assign(plan=None))
    assert "cannot be scored" in pages.text and "The list is drawn" not in pages.text
    assert "The list is drawn" in pages.press("score_answer_0")


def test_a_segment_a_few_odd_rows_and_another_spelling_of_the_currency_are_scored(model):
    for frame in (
        FRAME[(FRAME["plan"] == "Annual") & (FRAME["years"] < 3)],
        FRAME[:3].assign(plan=None),
        FRAME.assign(fee=[f"{fee} GBP" for fee in FEES]),
    ):
        assert len(listed(model, frame, "--keep-order")) == len(frame)


def test_the_sheet_of_the_models_own_workbook_is_not_taken_for_a_later_one(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        FRAME.to_excel(writer, sheet_name="March", index=False)
        FRAME[:900].to_excel(writer, sheet_name="April", index=False)
    assert "have the same columns" in refusal("fit", book)
    churnsift.fit(book, sheet="March", out=(model := tmp_path / "m.json"))
    assert "have the same columns" in refusal("score", model, book)
    listing = command("score", model, book, "--sheet", "April", "--keep-order")[1]
    assert len(pd.read_csv(io.StringIO(listing))) == 900


SIGNS = pytest.mark.parametrize(
    "sign",
    [
        {"standing": FRAME["attrition"]},
        {"has_churned": GONE.astype(int)},
        {"cancelled_on": np.where(GONE, "2025-03-14", "")},
        {"date_left": np.where(GONE, "2025-03-14", "")},
        {"acct_status": np.where(GONE, "Closed", "Open")},
        {"is_active": np.where(GONE, 0, 1)},
        {"contract_end": np.where(GONE, "2025-03-14", ""), "last_login": "2025-03-31"},
    ],
    ids=lambda sign: next(iter(sign)),
)


@SIGNS
def test_leavers_are_not_listed_by_a_column_that_was_a_leak_in_training(sign, tmp_path):
    frame = FRAME.assign(**sign).drop(columns="last_login", errors="ignore")
    model = fitted(frame, tmp_path, "--target", "attrition")[1]
    assert sorted(listed(model, frame.drop(columns="attrition"))["member_no"]) == sorted(STAYED)


def test_a_leak_keeps_leavers_off_the_list_in_a_table_of_hundreds_of_columns(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(FRAME), 210)), FRAME.index)
    frame = FRAME.join(noise.add_prefix("x")).assign(status=np.where(GONE, "Closed", "Active"))
    model = fitted(
        frame, tmp_path, "--target", "attrition", "--shape=linear", "--max-attributes=2"
    )[1]
    assert sorted(listed(model, frame.drop(columns="attrition"))["member_no"]) == sorted(STAYED)


@SIGNS
def test_leavers_are_not_listed_if_another_column_says_who_they_are(model, sign):
    called = listed(model, FRAME.drop(columns="attrition").assign(**sign))
    assert sorted(called["member_no"]) == sorted(STAYED)


@pytest.mark.parametrize(
    "column",
    [
        {"complaint_status": np.where(GONE, "Closed", "Open")},
        {"status": np.where(GONE, "Cancelled", "Delivered")},
        {"autopay_active": np.where(GONE, 0, 1)},
        {"contract_end": np.where(GONE, "2025-09-14", ""), "last_login": "2025-03-31"},
        {"promo_end": np.where(GONE, "2025-03-14", ""), "last_login": "2025-03-31"},
    ],
    ids=lambda column: next(iter(column)),
)
def test_a_column_about_something_else_keeps_nobody_off_the_list(model, column):
    assert len(listed(model, FRAME.drop(columns="attrition").assign(**column))) == len(FRAME)


def test_an_end_date_that_only_current_customers_have_keeps_nobody_off_the_list(tmp_path):
    frame = FRAME.assign(contract_end=np.where(GONE, "", "2025-09-14"))
    model = fitted(frame, tmp_path)[1]
    assert len(listed(model, frame.drop(columns="attrition"))) == len(FRAME)


def test_months_that_became_whole_years_are_refused_and_new_customers_are_not(tmp_path):
    months = np.random.default_rng(0).integers(1, 73, 2000)
    frame = members(2000, 4, held=(36 - months) / 15).assign(held=months)
    model = fitted(frame, tmp_path)[1]
    assert "'held'" in refusal("score", model, saved(frame.assign(held=months // 12), tmp_path))
    for new in (frame[months <= most] for most in (2, 3, 6, 12)):
        assert len(listed(model, new, "--keep-order")) == len(new)


@pytest.mark.parametrize("years", [0, (FRAME["years"] / 12).round(2)], ids=["zeros", "rescaled"])
def test_an_attribute_of_zeros_or_of_fractions_in_another_unit_is_refused(model, years):
    assert "'years'" in refusal("score", model, saved(FRAME.assign(years=years), model.parent))
