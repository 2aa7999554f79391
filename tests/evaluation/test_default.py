"""With no tuning, the model is the one that cross-validation chooses."""

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.base.control import Control
from churnsift.core.base.errors import StoppedError
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation import bilevel_default
from churnsift.core.evaluation.c2_for_count import c2_for
from churnsift.core.evaluation.recommend import recommend
from churnsift.core.features.folds import tuning_fold_rows
from churnsift.core.selection.search.checkpoint import choice_in
from churnsift.core.settings import TUNING, Settings
from churnsift.core.study import choosing
from churnsift.core.study.study import Study
from problems import all_objectives, random_task
from spending import SPEND
from support import INPUTS, churnsift_json, cross_validated, shared

CLEAN = INPUTS / "clean.csv"


def made_up(seed, rows, risk, columns=8):
    """`risk` is of the columns a and b. The others are noise."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)), columns=list("abcdefghijkl"[:columns]))
    return frame.assign(churn=risk(frame["a"], frame["b"]) + rng.logistic(size=rows) > 1)


def straight(a, b):
    return 1.3 * a - 0.9 * b


def settings_of(source, **options):
    return churnsift.fit(source, **options).summary(path=False)["settings"]


@pytest.mark.parametrize(
    ("risk", "shape"),
    [
        (straight, "linear"),
        (lambda a, b: 1.5 * a**2 + b - 1, "curves"),
        (lambda a, b: 3 * a * b, "pairs"),
    ],
)
def test_the_plainest_shape_that_fits_the_truth_is_chosen_with_its_drivers(risk, shape):
    found = churnsift.fit(made_up(0, 2000, risk)).summary(path=False)
    assert (found["settings"]["shape"], set(found["attributes"])) == (shape, {"a", "b"})
    assert found["proven"] and found["test"]["auc"] > 0.75


def test_no_split_drops_a_strong_driver():
    frame = made_up(1, 500, straight)
    chosen = [set(churnsift.fit(frame, seed=seed).attributes) for seed in range(12)]
    assert all(own >= {"a", "b"} for own in chosen)
    assert sum(len(own) > 2 for own in chosen) <= 3


def test_the_choice_is_a_position_of_c1_and_c2_that_gives_the_model_again():
    frame = made_up(2, 1500, lambda a, b: 3 * a * b)
    found = churnsift.fit(frame).summary(path=False)
    assert found["settings"]["c2"] > 0 and found["settings"]["max_attributes"] is None
    again = churnsift.fit(frame, **{name: found["settings"][name] for name in TUNING}, jobs=1)
    assert again.summary(path=False)["certificate"] == found["certificate"]
    assert settings_of(frame, jobs=1) == found["settings"]


@pytest.mark.parametrize(
    ("seed", "shape"), [(0, "linear"), (1, "curves"), (2, "pairs"), (3, "pairs")]
)
def test_c2_gives_each_count_that_any_c2_does(seed, shape):
    problem = random_task(seed, rows=300, size=6, shape=shape, loss="squared", c1=0.1)
    objectives = all_objectives(problem)
    least = np.array([min(v for s, v in objectives.items() if len(s) == k) for k in range(7)])
    for count in range(1, 7):
        high = min((least[k] - least[count]) / (count - k) for k in range(count))
        low = max([0, *((least[count] - least[k]) / (k - count) for k in range(count + 1, 7))])
        if abs(high - low) > 0.01 * least[count]:  # or rough fits may not tell
            c2 = c2_for(problem, count, Control())
            assert low < c2 < high if low < high else c2 is None


def test_the_choice_keeps_to_a_cap_rules_and_costs():
    frame = made_up(3, 1000, straight)
    assert churnsift.fit(frame, max_attributes=1).attributes == ["a"]
    assert set(churnsift.fit(frame, forbid="a", require="h").attributes) == {"b", "h"}
    twin = frame.assign(c=frame["a"] + 0.05 * frame["c"])
    assert set(churnsift.fit(twin, costs={"a": 5}).attributes) == {"b", "c"}
    for costs in ({"a": 20}, dict.fromkeys("cdefgh", 0), dict.fromkeys("cdefgh", 0.01)):
        assert set(churnsift.fit(frame, costs=costs).attributes) == {"a", "b"}


@pytest.mark.parametrize(
    "option", [("--shape", "linear"), ("--loss", "hinge"), ("--c2", 0.1), ("--c1", 0.5)]
)
def test_any_tuning_gives_the_papers_defaults_for_the_rest(option):
    found, name = churnsift_json("fit", CLEAN, *option), option[0][2:]
    table = churnsift.read_table(CLEAN)
    plain = Study(table, Settings(**{name: option[1]})).run().result()
    assert (found["attributes"], found["objective"]) == (plain.attributes, plain.objective)
    assert not any("Cross-validation" in text for text in found["notices"])


def test_an_option_that_churn_ignores_leaves_the_default_model_in_force():
    assert settings_of(CLEAN, epsilon=0.1) == settings_of(CLEAN)


def test_a_model_to_be_like_and_the_papers_own_methods_are_not_chosen_for():
    model = churnsift.fit(CLEAN, shape="linear").keep()
    assert settings_of(CLEAN, like=model)["loss"] == "hinge"
    assert settings_of(CLEAN, like=model, auto=True)["loss"] == "squared"
    assert settings_of(CLEAN, method="lp-svm-concave")["loss"] == "hinge"
    assert settings_of(CLEAN, method="bilevel", metric="auc")["folds"] == 1
    assert settings_of(CLEAN, metric="auc")["loss"] == "squared"


def test_the_sentence_has_what_the_published_model_scores_on_the_same_folds():
    table = churnsift.read_table(made_up(4, 1500, lambda a, b: 1.5 * a**2 + b - 1))
    advice = recommend(table, Settings(), Control(), Pool())
    count = len(churnsift.fit(table, shape="linear").attributes)
    point = cross_validated(table, Settings())
    assert advice.published_score == pytest.approx(point.score(count)) and advice.score > 0.8
    assert (
        f"AUC {advice.score:.3f} on folds, against {point.score(count):.3f} as published"
        in advice.sentence
    )


def test_a_kind_of_model_that_is_too_large_is_passed_over(monkeypatch):
    monkeypatch.setattr("churnsift.core.features.encoding.MOST_COLUMNS", 5)
    found = churnsift.fit(made_up(5, 600, straight)).summary(path=False)
    assert found["settings"]["shape"] != "linear" and {"a", "b"} <= set(found["attributes"])


def test_tuning_folds_keep_groups_together_and_hold_each_row_out_once():
    frame = made_up(6, 3000, straight).assign(household=np.arange(3000) // 3)
    table = churnsift.read_table(frame, split_group="household")
    pairs = tuning_fold_rows(table, 5, 0)
    assert not any(set(fit // 3) & set(held // 3) for fit, held in pairs)
    known = np.union1d(table.split.train, table.split.validation)
    assert np.sort(np.concatenate([held for _, held in pairs])).tolist() == known.tolist()


@pytest.mark.parametrize("method", ["lp-svm", "bilevel"])
@pytest.mark.parametrize("seed", range(3))
def test_monthly_snapshots_are_not_won_by_recognising_customers_from_noise(seed, method):
    rng, people = np.random.default_rng(seed), made_up(seed, 700, straight, 6).drop(columns="churn")
    people["customer_id"], tendency = [f"C{k}" for k in range(700)], 2 * rng.normal(size=700)
    frame = pd.concat(
        people.assign(month=month, churn=people["a"] + tendency + rng.logistic(size=700) > 1.5)
        for month in pd.date_range("2025-01-31", periods=6, freq="ME")
    )
    found = churnsift.fit(frame, method=method).summary(path=False)
    assert found["settings"]["shape"] != "pairs"
    assert "a" in found["attributes"] and len(found["attributes"]) <= 2


@pytest.mark.parametrize(("seed", "rows"), [(0, 30), (1, 300), (2, 300), (3, 2000)])
def test_without_a_signal_the_model_is_the_plainest(seed, rows):
    found = churnsift.fit(made_up(seed, rows, lambda a, b: 0 * a)).summary(path=False)
    assert found["settings"]["shape"] == "linear" and len(found["attributes"]) <= 2


@pytest.mark.parametrize(("name", "least"), [("bank_churn", 0.84), ("iranian", 0.94)])
def test_public_tables_get_a_good_model_with_its_proof(name, least):
    found = churnsift_json("fit", shared(f"data/churn/{name}.csv"))
    assert found["proven"] and found["test"]["auc"] > least


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("share", [0.1, 0.6])
def test_a_numbers_totals_add_up_and_its_intervals_hold_where_many_spend_nothing(seed, share):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"visits": rng.geometric(0.3, 24_000) - 1, "age": rng.normal(size=24_000)})
    buys = rng.random(24_000) < share * (0.3 + 0.25 * frame["visits"])
    frame["spend"] = (buys * rng.lognormal(3 + 0.08 * frame["visits"], 0.7)).round(2)
    analysis, later = churnsift.fit(frame[:6000], **SPEND), frame[6000:].reset_index(drop=True)
    scored = analysis.keep().score(later).sort_index()
    assert "visits" in analysis.attributes
    assert scored["prediction"].mean() == pytest.approx(frame["spend"][:6000].mean(), rel=0.1)
    assert scored["prediction"].sum() == pytest.approx(later["spend"].sum(), rel=0.25)
    assert 0.87 < later["spend"].between(scored["low"], scored["high"]).mean() < 0.96


def test_a_choice_that_was_cut_short_gives_way_to_a_whole_one_and_to_no_other(
    tmp_path, monkeypatch
):
    frame, file = made_up(7, 1500, lambda a, b: 3 * a * b), tmp_path / "search.npz"
    hurried = settings_of(frame, time_limit=1e-6, checkpoint=file)
    assert hurried["shape"] == "curves" and not choice_in(file.read_bytes()).is_whole
    again = churnsift.fit(frame, time_limit=1e-6, checkpoint=file).summary(path=False)
    assert any("That choice is the checkpoint's" in text for text in again["notices"])
    with pytest.raises(churnsift.InputError, match="different table"):
        churnsift.fit(frame[1:], checkpoint=file)
    whole = settings_of(frame, checkpoint=file)
    assert whole == settings_of(frame) and whole["shape"] == "pairs"
    with pytest.raises(churnsift.InputError, match="different cap"):
        churnsift.fit(frame, checkpoint=file, max_attributes=1)
    monkeypatch.setattr(choosing, "recommend", None)
    assert settings_of(frame, checkpoint=file) == whole


@pytest.mark.parametrize("method", ["lp-svm", "bilevel"])
def test_a_checkpoint_of_the_papers_model_goes_on_as_that(tmp_path, method):
    options = {"method": method, "checkpoint": tmp_path / "search.npz"}
    assert settings_of(CLEAN, shape="linear", **options) == settings_of(CLEAN, **options)


def test_a_study_whose_choice_was_stopped_chooses_when_it_is_run_again():
    study, control = Study(churnsift.read_table(CLEAN), Settings(), untuned=True), Control()
    control.stop()
    with pytest.raises(StoppedError):
        study.run(control)
    assert study.run().result().settings.loss == "squared"


def test_the_bilevel_default_keeps_the_drivers_and_seldom_noise():
    found = [churnsift.fit(made_up(seed, 500, straight, 10), method="bilevel") for seed in range(8)]
    assert all(
        own.summary(path=False)["proven"] and {"a", "b"} <= {*own.attributes} for own in found
    )
    assert sum(len(own.attributes) > 2 for own in found) <= 1


def test_the_bilevel_cap_follows_the_table_and_is_stated(monkeypatch):
    monkeypatch.setattr(bilevel_default, "MOST_EFFORT", 1e7)
    small, wide = made_up(8, 500, straight, 4), made_up(8, 500, straight, 12)
    assert settings_of(small, method="bilevel")["max_attributes"] is None
    found = churnsift.fit(wide, method="bilevel").summary(path=False)
    assert found["proven"] and found["settings"]["max_attributes"] == 2
    assert any("It takes at most 2 attributes" in text for text in found["notices"])
    assert settings_of(wide, method="bilevel", time_limit=5000)["max_attributes"] == 2
    assert settings_of(wide, method="bilevel", require=["c", "d", "e"])["max_attributes"] > 3
    assert settings_of(wide, method="bilevel", max_attributes=3)["max_attributes"] == 3
