"""With no option, held-out rows are new to the model, and intervals count customers."""

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.comparison.bootstrap import PairedBootstrap
from churnsift.core.features.dataset import Sample
from churnsift.core.features.folds import fold_rows
from churnsift.core.metrics.classification import classification_metrics
from churnsift.core.metrics.regression import regression_metrics
from churnsift.core.targets.churn import CHURN
from exports import coin_flips, fitted, members, snapshots
from pagetest import Pages


def straddling(table, owners):
    """How many owners have rows on both sides of the split or of a fold."""
    split, owners = table.split, np.asarray(owners)
    sides = [(split.train, split.validation), (split.train, split.test), *fold_rows(table, 5)]
    sides.append((split.validation, split.test))
    return sum(len({*owners[one]} & {*owners[other]}) for one, other in sides)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [(), ("--split-date", "period"), ("--split-date", "period", "--split-group", "member_no")],
)
def test_repeated_noise_shows_no_signal(seed, options, tmp_path):
    found, _ = fitted(coin_flips(seed), tmp_path, *options)
    assert any("No signal" in notice for notice in found["notices"])


def test_row_by_row_the_same_noise_looks_like_signal(tmp_path):
    found, _ = fitted(coin_flips(0), tmp_path, "--split-rows", "--max-attributes", 2)
    assert found["test"]["intervals"]["auc"][0] > 0.65


@pytest.mark.parametrize("key", ["member_no", "who", "Rider_ID", "email", None])
def test_customers_are_recognised_under_any_name_or_none(key):
    frame = coin_flips(1).sample(frac=1, random_state=0).reset_index(drop=True)
    owners = frame.pop("member_no")
    if key:
        frame[key] = owners.str[1:].astype(int) if key == "Rider_ID" else owners
    table = churnsift.read_table(frame)
    assert straddling(table, owners) == 0
    assert key not in [column.name for column in table.attributes]


def test_a_dropped_identifier_still_keeps_its_rows_together():
    frame = coin_flips(1)[["member_no", "visits", "attrition"]]
    assert straddling(churnsift.read_table(frame, drop="member_no"), frame["member_no"]) == 0


def test_dates_and_groups_together_respect_both():
    frame = snapshots(0)
    table = churnsift.read_table(frame, split_date="period", split_group="member_no")
    split, dates = table.split, frame["period"]
    assert dates[split.train].max() < dates[split.validation].min()
    assert dates[split.validation].max() < dates[split.test].min()
    assert straddling(table, frame["member_no"]) == 0
    # Who is left out does not depend on the label, so the churn rate is the table's.
    assert table.average(split.train) == pytest.approx(table.average(), rel=0.15)


@pytest.mark.parametrize("numbered", [False, True])
def test_a_label_that_changes_is_split_by_date(numbered):
    frame = snapshots(1)
    if numbered:
        frame = frame.drop(columns="last_seen").assign(period=frame["period"].dt.month)
    split = churnsift.read_table(frame).split
    assert split.runs_forward
    assert frame["period"][split.validation].max() < frame["period"][split.test].min()


def test_a_label_that_stays_on_after_leaving_is_split_by_customer():
    frame = coin_flips(2)
    start = frame["member_no"].str[1:].astype(int) % 6 + 2
    frame["attrition"] *= frame["period"].dt.month >= start
    assert straddling(churnsift.read_table(frame), frame["member_no"]) == 0


def test_a_column_of_parts_that_spreads_customers_is_mended():
    frame = coin_flips(0)
    parts = np.array(["train", "validation", "test"])[frame.index // 8 % 3]
    frame["part"] = np.where(frame.index % 48 == 0, "test", parts)
    assert straddling(churnsift.read_table(frame, split_column="part"), frame["member_no"]) == 0


@pytest.mark.parametrize("has_numbers", [False, True])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_copies_stay_in_one_part(has_numbers, task):
    once = members(500).drop(columns="member_no").assign(x=np.arange(500) * 0.37 % 11)
    frame = pd.concat([once, once[:200], once[:50]]).sample(frac=1, random_state=1)
    originals = frame.index
    if has_numbers:
        frame["customer_id"] = np.arange(len(frame))
    label = {"task": task, "target": "visits"} if task == "regression" else {}
    assert straddling(churnsift.read_table(frame.reset_index(drop=True), **label), originals) == 0


def test_customers_who_only_look_alike_and_placeholder_identifiers_are_not_grouped():
    frame = members(3000).drop(columns="visits")
    frame.loc[::4, "member_no"] = "guest"
    assert churnsift.read_table(frame).split.groups is None


def test_a_customers_identical_rows_are_as_sure_as_one():
    rng = np.random.default_rng(0)
    y = rng.choice([-1.0, 1.0], 80)
    scores, owners = y + rng.normal(0, 2, 80), np.arange(80).repeat(6)
    once, often = (
        classification_metrics(scores, y),
        classification_metrics(scores[owners], y[owners], clusters=owners),
    )
    for name in ("auc", "accuracy", "balanced-accuracy", "recall", "precision"):
        assert vars(often.of(name)) == pytest.approx(vars(once.of(name)))
    once, often = (
        regression_metrics(scores, y, 1),
        regression_metrics(scores[owners], y[owners], 1, None, owners),
    )
    for name in ("r2", "mae", "rmse"):
        assert vars(often.of(name)) == pytest.approx(vars(once.of(name)))
    draws = (
        PairedBootstrap(Sample(None, y[rows], clusters=clusters), 0, CHURN)
        .measure(scores[rows])
        .resampled["auc"]
        for rows, clusters in ((slice(None), None), (owners, owners))
    )
    np.testing.assert_allclose(*draws)


def test_the_kept_model_and_the_page_count_customers_too():
    analysis = churnsift.fit(frame := coin_flips(0))
    interval = analysis.keep().test.auc
    assert interval.high - interval.low > 0.2  # as of 80 customers; 640 rows would give 0.09
    assert "No signal" in Pages("lp_svm", frame).text


@pytest.mark.parametrize("key", ["client", "Firma"])
def test_a_few_dozen_named_accounts_stay_in_one_part_each(key):
    frame = members(1500, 3).drop(columns="member_no")
    frame[key] = [f"Firm {k}" for k in np.random.default_rng(0).integers(0, 25, 1500)]
    assert straddling(churnsift.read_table(frame), frame[key]) == 0


def test_copies_with_their_own_number_and_date_of_loading_stay_together():
    once = members(500, 3)
    frame = pd.concat([once.assign(loaded=f"2025-01-0{k}") for k in (1, 2, 3)], ignore_index=True)
    table = churnsift.read_table(frame.assign(member_no=range(1500)))
    assert straddling(table, frame["member_no"]) == 0


def test_customers_whom_no_column_names_are_found_by_the_numbers_that_they_keep():
    once = members(300, 3).assign(height=np.random.default_rng(0).normal(170, 9, 300).round(1))
    frame = pd.concat([once] * 6, ignore_index=True)
    rng = np.random.default_rng(1)
    frame = frame.assign(usage=rng.normal(size=1800).round(3), logins=rng.poisson(9, 1800))
    assert (
        straddling(churnsift.read_table(frame.drop(columns="member_no")), frame["member_no"]) == 0
    )
