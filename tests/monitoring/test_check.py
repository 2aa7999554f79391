import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from churnsift import InputError, fit
from churnsift.core.base.control import Control
from churnsift.core.model.scoring.held_out import labelled
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.monitoring.review import SegmentedColumn, review
from churnsift.core.report.text.review import review_sentence, review_table
from churnsift.core.schema.display import REAL
from churnsift.core.study.model_table import recognise_model_table, score_model_table
from later import model_of, month
from support import churnsift


@pytest.fixture(scope="module")
def model():
    return model_of(month(6000, 0))


def changed(found):
    return [(own["column"], own["value"]) for own in found["segments"] if own["changed"]]


def test_unchanged_files_seldom_raise_an_alarm_and_both_changes_are_named():
    """`benchmarks.checks` runs many more."""
    alarms = 0
    for seed in range(1, 21):
        model = model_of(month(3000, seed))
        alarms += sum(
            model.check(month(3000, 100 * seed + k))["verdict"] != "holds" for k in (1, 2, 3)
        )
        if seed <= 5:
            found = model.check(month(4000, 100 * seed, north=1.15, calls=0))
            assert found["verdict"] == "worse" and ("region", "North") in changed(found)
            assert any(
                n.startswith(("'calls' has stopped", "'calls' matters less"))
                for n in found["notices"]
            )
    assert alarms < 60 / 20


def test_one_change_is_named_once(model):
    found = model.check(month(8000, 1, north=1.15))
    assert changed(found) == [("region", "North")] and found["notices"][0].startswith(
        "region is North"
    )
    found = model.check(month(8000, 1, everyone=0.7))
    assert (found["verdict"], changed(found)) == ("drifted", [])
    assert found["notices"][0].startswith("Churn is higher overall")


@pytest.mark.parametrize("seed", range(6))
def test_one_change_brings_no_false_ones_with_it(model, seed):
    found = model.check(month(20_000, seed + 1, calls=0, everyone=0.2))
    assert changed(found) == [] and found["notices"][0].startswith("'calls' has stopped")
    assert not any("overall:" in notice for notice in found["notices"])
    found = model.check(month(8000, seed + 1, everyone=-0.6))
    assert (found["verdict"], changed(found)) == ("drifted", [])
    later = month(8000, seed + 1)
    later.loc[(later["region"] == "West") & (later.index % 2 == 0), "churn"] = "Yes"
    found = model.check(later)
    assert changed(found) == [("region", "West")] and "its effect" not in " ".join(found["notices"])


@pytest.mark.parametrize("shape", ["linear", "pairs"])
def test_last_quarters_stayers_are_no_alarm_if_their_risks_come_true(shape):
    frame = month(6000, 0, calls=5, everyone=2.5)
    model = model_of(frame, shape=shape, loss="squared")
    stayers, rng = frame[frame["churn"] == "No"], np.random.default_rng(0)
    risks = model.score(stayers)["probability"].to_numpy()

    def check(risks):
        return model.check(
            stayers.assign(churn=np.where(rng.random(len(risks)) < risks, "Yes", "No"))
        )

    for found in (check(risks) for _ in range(3)):
        assert found["verdict"] == "holds" and found["auc"] < model.test.auc.value - 0.02
        assert "more alike in risk" in " ".join(found["notices"])
    assert check((risks + rng.permutation(risks)) / 2)["verdict"] == "worse"


@pytest.mark.parametrize(
    ("attributes", "without", "columns"),
    [(["tenure", "fee"], [], 0), (["plan"], [], 1), (["tenure"], ["customer_id"], 7)],
)
def test_a_file_with_many_of_the_learnt_leavers_tests_nothing(attributes, without, columns):
    frame, later = (month(rows, rows, everyone=2).drop(columns=without) for rows in (3000, 1500))
    model = model_of(frame, require=attributes, max_attributes=len(attributes), loss="squared")
    assert len(model.fingerprint.columns) == columns
    assert len(model.fingerprint.counters) <= (frame["churn"] == "Yes").sum() / 2
    for trained in (frame[1:], frame.sample(700, random_state=0), pd.concat([later, frame])):
        with pytest.raises(InputError, match="own customers"):
            model.check(trained)
    assert not any(
        score_file(model, month(600, seed, everyone=2)).repeats_training_rows
        for seed in range(2, 40)
    )


def test_a_first_release_model_takes_no_file_for_its_own_by_totals_alone(model):
    old = model.replace(counts=None, baseline=None, fingerprint=None)
    frame = month(6000, 0)
    other = month(6000, 1).assign(churn=frame["churn"])
    for rows, is_model_table in ((frame, True), (other, False)):
        scored = recognise_model_table(score_file(old, rows), Control())
        assert (scored.is_model_table, scored.repeats_training_rows) == (is_model_table, False)


def test_a_samples_own_rows_are_reviewed_without_the_base_rate():
    frame = month(30_000, 0).groupby("churn").sample(1000, random_state=0)
    analysis = fit(frame, max_attributes=3)
    scored = labelled(score_model_table(analysis.keep(base_rate=0.05), analysis._result, frame))
    assert not any(
        "churn" in own.gaps for own in review(scored, SegmentedColumn.of(scored, "region"))
    )


def test_an_old_miss_is_marked_but_is_no_alarm(model):
    found = model.check(month(40_000, 2))
    assert found["verdict"] == "holds"
    assert "usage" in {own["column"] for own in found["segments"] if own["off"]}


def test_a_tenure_that_has_only_grown_is_no_alarm_but_other_drift_is(model):
    found = model.check(month(4000, 3, aged=12))
    assert found["verdict"] == "holds" and any(
        "as it does with time" in n for n in found["notices"]
    )
    later = month(4000, 3)
    assert model.check(later[later["tenure"] < 30])["verdict"] == "drifted"


def test_the_segments_figures_are_those_of_the_rows(model):
    later = month(3000, 4)
    scores, left = model.score(later), later["churn"] == "Yes"
    flagged, segments = scores["score"] > model.cut_off, model.check(later, "REGION")["segments"]
    assert sum(own["rows"] for own in segments) == 3000
    for own in segments:
        rows = later["region"] == own["value"]
        assert [
            own[key] for key in ("expected", "actual", "auc", "recall", "false_alarms")
        ] == pytest.approx(
            [
                scores["probability"][rows].mean(),
                left[rows].mean(),
                roc_auc_score(left[rows], scores["score"][rows].round(6)),
                flagged[rows & left].mean(),
                flagged[rows & ~left].mean(),
            ]
        )


def test_columns_that_give_the_outcome_away_are_not_searched(model):
    later = month(3000, 5).sort_values("churn")
    later = later.assign(row_no=range(3000), why=np.where(later["churn"] == "Yes", "price", ""))
    later["survey"] = np.where((later["churn"] == "Yes") & (later["row_no"] % 4 == 0), "sent", "")
    found = model.check(later)
    assert found["verdict"] == "holds" and "survey is sent (100% left" in " ".join(found["notices"])
    assert model.check(later, "survey")["verdict"] == "worse"
    assert not {"row_no", "why", "customer_id", "churn"} & {s["column"] for s in found["segments"]}


def test_a_new_region_and_a_model_without_a_record_are_judged_too(model):
    later = month(6000, 6, north=1.3).replace({"region": {"North": "Islands"}})
    assert changed(model.check(later)) == [("region", "Islands")]
    found = model.replace(baseline=None, counts=None).check(later, "region")
    assert changed(found) == [("region", "Islands")] and "no record" in " ".join(found["notices"])


def test_a_gap_within_chance_is_not_called_one(model):
    gaps = 0
    for seed in range(60):
        scored = labelled(score_file(model, month(1500, 900 + seed)))
        gaps += any(own.gaps for own in review(scored, SegmentedColumn.of(scored, "region")))
    assert gaps <= 60 / 20
    later = month(8000, 7)
    later.loc[later["sex"] == "F", "calls"] += 2
    scored = labelled(score_file(model, later))
    found = review(scored, SegmentedColumn.of(scored, "sex"))
    women = next(own for own in found if own.bins.label([own.bin]) == "F")
    assert women.gaps["false_alarms"] is True and women.gaps["churn"] is False
    assert "false alarms are commoner for “F”" in review_sentence(found, REAL)
    assert review_table(found, REAL)["False alarms"].str.contains("[▲▼]").all()


@pytest.mark.parametrize(("noise", "is_marked"), [(0.3, False), (0.8, True)])
def test_a_gap_in_auc_is_marked_only_if_it_matters(model, noise, is_marked):
    later, rng = month(40_000, 8), np.random.default_rng(0)
    scores = model.score(later)["score"].to_numpy()
    blurred = scores / scores.std() + rng.normal(size=len(later)) * np.where(
        later["sex"] == "F", noise, 0.2
    )
    later["churn"] = np.where(blurred > np.quantile(blurred, 0.8), "Yes", "No")
    scored = labelled(score_file(model, later))
    first, second = review(scored, SegmentedColumn.of(scored, "sex"))
    assert abs(first.auc.value - second.auc.value) > 4 * max(first.auc.error, second.auc.error)
    assert ("auc" in first.gaps) == is_marked


def test_the_command_gives_the_verdict_as_its_status(model, tmp_path):
    model.save(saved := tmp_path / "model.json")

    def run(frame, *more):
        frame.to_csv(tmp_path / "later.csv", index=False)
        return churnsift("check", saved, tmp_path / "later.csv", *more)

    status, out, _ = run(later := month(4000, 8), "--json", "--segment", "sex")
    assert status == 0 and json.loads(out) == model.check(later, "sex")
    status, out, _ = run(month(6000, 8, north=1.3))
    assert status == 1 and out.startswith("The model does worse on later.csv.") and "▲" in out
    for frame, more, words in [
        (later.drop(columns="churn"), (), "no outcomes in a column 'churn'"),
        (month(6000, 0).sample(frac=1, random_state=0).drop(columns="fee"), (), "own customers"),
        (later.assign(churn=["Yes"] * 3 + ["No"] * 3997), (), "not to be in yet"),
        (later.assign(churn="No"), (), "both customers who left"),
        (later, ("--segment", "regoin"), "Did you mean 'region'"),
        (later, ("--segment", "churn"), "label itself"),
        (later, ("--segment", "customer_id"), "makes no segments"),
    ]:
        status, out, err = run(frame, *more)
        assert (status, out) == (2, "") and words in err


@pytest.mark.parametrize("horizon", [None, 20])
def test_dates_that_the_model_learnt_do_not_check_it(horizon):
    frames = [
        month(600, k).assign(customer_id=range(10**6, 10**6 + 600), day=f"2025-0{k}-01")
        for k in range(1, 10)
    ]
    whole = pd.concat(frames, ignore_index=True)
    model = model_of(whole[: 7 * 600], split_date="day", horizon=horizon, identifier="customer_id")
    assert model.check(whole)["rows"] == 2 * 600
    with pytest.raises(InputError, match="later than those"):
        model.check(whole[: 7 * 600])
