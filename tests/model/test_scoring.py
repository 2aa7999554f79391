import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from churnsift.core.base.errors import InputError
from churnsift.core.model.scoring.customer import breakdown, find_customer, what_if
from churnsift.core.model.scoring.scoring import score_file
from support import INPUTS


def test_next_month_needs_only_the_chosen_column(keep):
    model = keep(INPUTS / "category_drives.csv", max_attributes=1)
    listing = model.score(INPUTS / "score_next_month.csv")
    assert list(listing.columns[:4]) == ["customer_id", "score", "probability", "rank"]
    assert listing["customer_id"].tolist() == ["00123", "00124", "00125", "00126"]
    eu, mars, blank, north_america = listing.itertuples()
    assert eu.score < mars.score == blank.score == model.formula.intercept < north_america.score
    assert "unseen value, scored as the average" in mars.flags
    assert "blank, scored as the average" in blank.flags
    assert (eu.flags, north_america.flags, north_america.reason_1) == ("", "", "region is NA")
    assert any("'MARS'" in notice for notice in listing.attrs["notices"])


def test_order_spelling_and_format_do_not_matter(curves, customers):
    new = customers(200, seed=2)[0]
    other = new.assign(plan=" " + new["plan"].str.upper()).rename(columns=str.upper).iloc[:, ::-1]
    content = other.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    pd.testing.assert_frame_equal(curves.score(content.encode("cp1252")), curves.score(new))


def test_a_row_scores_the_same_alone(curves, customers):
    new = customers(12, seed=2)[0]
    alone = [curves.score(new[k : k + 1].to_csv(index=False).encode()) for k in range(len(new))]
    together = curves.score(new).drop(columns="rank")
    pd.testing.assert_frame_equal(pd.concat(alone, ignore_index=True)[together.columns], together)


def test_a_missing_column_is_named(lines, customers):
    with pytest.raises(InputError, match="no column 'fee'"):
        lines.score(customers(20)[0].drop(columns="fee"))


def test_without_an_identifier_rows_are_numbered(lines, customers):
    listing = lines.score(customers(5)[0].drop(columns="customer_id"))
    assert listing["row"].tolist() == [1, 2, 3, 4, 5]
    assert "row number" in listing.attrs["notices"][-1]


def test_ranks_and_reasons_match_a_plain_loop(lines, customers):
    scored = score_file(lines, pd.concat([customers(150, seed=2)[0]] * 2, ignore_index=True))
    listing = scored.listing()
    assert (
        listing["rank"].tolist() == listing["score"].rank(method="first", ascending=False).tolist()
    )
    for row in range(150):
        parts = breakdown(what_if(scored, row, {})).sort_values("points", ascending=False)
        assert parts["points"].sum() + lines.formula.intercept == pytest.approx(scored.scores[row])
        raising = parts[parts["points"] > 1e-4].head(3)
        reasons = [text for text in listing.filter(like="reason").iloc[row] if text]
        assert [text.split(" is ")[0] for text in reasons] == raising["attribute"].tolist()
        assert all(value in text for value, text in zip(raising["value"], reasons, strict=True))
    assert listing["reason_1"].str.fullmatch(r"months is low \(\d+\)").any()


def test_every_doubt_about_a_row_is_flagged(lines):
    content = b"months,fee,plan,renewal\n9000,,Gold,2022-01-01\n5,50,Plus,2022-01-01\n"
    odd, usual = lines.score(content)["flags"]
    assert sorted(flag.split(",")[0] for flag in odd.split("; ")) == [
        "fee is blank",
        "months is far outside the training range",
        "plan is an unseen value",
    ]
    assert usual == ""


@pytest.mark.parametrize("rows", [4, 40, 400, 4000])
def test_chance_is_not_drift(lines, customers, rows):
    assert not any(score_file(lines, customers(rows, seed)[0]).warnings for seed in range(1, 6))


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("fee", lambda fee: fee * 1.4, "or less, against"),
        ("fee", lambda fee: fee.where(fee.index % 3 > 0), "blanks are 4"),
        ("plan", lambda plan: plan.replace("Plus", "Premium"), "in training"),
        ("renewal", lambda day: day + pd.Timedelta(days=400), "or earlier"),
    ],
)
def test_drift_names_its_attribute(lines, customers, name, change, words):
    new = customers(500, seed=2)[0]
    (warning,) = score_file(lines, new.assign(**{name: change(new[name])})).warnings
    warning = warning.text
    assert warning.startswith(f"'{name}' has drifted") and words in warning


def test_labels_give_the_realised_lift(lines, customers):
    new = customers(2000, seed=2)[0]
    scored, churned = score_file(lines, new), (new["churn"] == "Yes").to_numpy()
    assert scored.realised.auc.value == pytest.approx(roc_auc_score(churned, scored.scores))
    top = churned[np.argsort(-scored.scores)[:200]].sum() / churned.sum()
    assert f"{top / 0.1:.1f} times a random list" in scored.realised_sentence
    for labels in (None, "No"):
        assert score_file(lines, new.assign(churn=labels)).realised is None


def test_what_if_equals_scoring_the_changed_row(curves, customers):
    new = customers(30, seed=2)[0]
    scored = score_file(curves, new)
    assert find_customer(scored, f" {new['customer_id'][7].lower()}") == 7
    changed = what_if(scored, 7, {"plan": "Basic", "fee": None, "months": 2})
    expected = curves.score(new[7:8].assign(plan="Basic", fee=np.nan, months=2))["probability"][0]
    assert changed.probabilities[0] == pytest.approx(expected) != scored.probabilities[7]
    with pytest.raises(InputError, match="No customer has customer_id 'nobody'"):
        find_customer(scored, "nobody")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_encoding_named_for_training_replaces_a_guess(keep, customers, encoding):
    frame = customers(400)[0].replace({"plan": {"Basic": "Zürich", "Plus": "Besançon"}})
    model = keep(frame.to_csv(index=False).encode("cp1252"), {"encoding": "cp1252"})
    listing = model.score(frame.to_csv(index=False).encode(encoding))
    assert listing["score"].tolist() == pytest.approx(model.score(frame)["score"].tolist())
    assert not any("a guess" in notice for notice in listing.attrs["notices"])
