import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from churnsift.core.base.errors import InputError
from churnsift.core.model.calibration import calibrate
from churnsift.core.table.load import load_table
from support import INPUTS, shared


def test_the_refit_is_the_svm_of_training_and_validation_rows(keep):
    model, table = keep(INPUTS / "clean.csv", max_attributes=2), load_table(INPUTS / "clean.csv")
    known, x = np.union1d(table.split.train, table.split.validation), table.frame[model.attributes]
    x = (x - x.iloc[known].mean()) / x.iloc[known].std(ddof=0)
    other = SVC(kernel="linear", C=20 / len(known), class_weight="balanced", tol=1e-8)
    expected = other.fit(x.iloc[known], table.churned[known]).decision_function(x)
    scores, test = model.score(INPUTS / "clean.csv")["score"], table.split.test
    assert sorted(model.attributes) == ["calls", "months"]
    np.testing.assert_allclose(scores, expected, atol=1e-3)
    assert model.test.auc.value == pytest.approx(roc_auc_score(table.churned[test], scores[test]))
    assert model.test.caught == ((scores[test] > model.cut_off) & table.churned[test]).sum() > 0


def test_test_rows_change_only_the_test_score(keep, customers):
    frame = customers(1500)[0].assign(
        part=np.resize(["train", "train", "validation", "test"], 1500)
    )
    other, test = frame.copy(), frame["part"] == "test"
    other.loc[test, "churn"] = other.loc[test, "churn"].to_numpy()[::-1]
    other.loc[test, "months"] *= 3
    a, b = (keep(table, {"split_column": "part"}, shape="curves") for table in (frame, other))
    assert a.test != b.test
    of_all_rows = dict.fromkeys(["test", "cautions", "counts", "baseline", "fingerprint"], True)
    of_all_rows["origin"] = {"made", "digest"}
    assert a.model_dump(exclude=of_all_rows) == b.model_dump(exclude=of_all_rows)
    # Test rows are counted in the groups, and do not choose them.
    groups = [[(d.names, d.group.bins) for d in m.counts.drivers] for m in (a, b)]
    edges = [[(bins.edges, bins.levels) for bins in m.counts.bins.values()] for m in (a, b)]
    assert groups[0] == groups[1] and edges[0] == edges[1]


@pytest.mark.parametrize("class_weight", ["balanced", "none"])
def test_probabilities_are_right_whatever_the_class_weights(keep, customers, class_weight):
    model = keep(customers(6000, offset=-3.5)[0], class_weight=class_weight, loss="squared")
    new, risk = customers(20_000, seed=1, offset=-3.5)
    probability = model.score(new)["probability"]
    assert probability.mean() == pytest.approx(risk.mean(), abs=0.015)
    assert np.abs(probability - risk).mean() < 0.035 < np.abs(risk.mean() - risk).mean() / 2


def test_a_base_rate_undoes_a_balanced_sample(keep, customers):
    base, risk = customers(30_000, offset=-4)
    model = keep(base.groupby("churn").sample(1500, random_state=0), loss="squared")
    adjusted = model.with_base_rate(risk.mean())
    before, after = model.score(base), adjusted.score(base)
    assert before["probability"].mean() > 3 * risk.mean()
    assert after["probability"].mean() == pytest.approx(risk.mean(), abs=0.01)
    assert after["rank"].equals(before["rank"])
    top = (base["churn"] == "Yes")[after["rank"] <= 3000].sum() / (base["churn"] == "Yes").sum()
    assert model.out_of_fold.reached(0.1, risk.mean()) == pytest.approx(top, abs=0.05)
    table = model.out_of_fold.reliability(adjusted.calibration.shift)
    assert np.abs(table["predicted"] - table["observed"]).mean() < 0.02
    with pytest.raises(InputError, match=r"0\.05 for 5%"):
        model.with_base_rate(5)


def test_calibration_bends_when_the_risk_does():
    rng = np.random.default_rng(0)
    scores = rng.uniform(-2, 2, 20_000)
    risk = 1 / (1 + np.exp(2.5 - 3 * np.maximum(scores, 0)))
    calibration = calibrate(scores, rng.random(len(scores)) < risk)
    assert np.abs(calibration.probabilities(scores) - risk).max() < 0.05


@pytest.mark.parametrize("scores", [np.zeros(200), -np.arange(200.0)])
def test_useless_scores_get_the_average_risk_and_no_cut_off(scores):
    calibration = calibrate(scores, np.arange(200) >= 150)
    np.testing.assert_allclose(calibration.probabilities(scores), 0.25, atol=0.01)
    assert calibration.score_at(0.25) is None


def test_telco_risks_come_true_on_test_rows(keep):
    model = keep(shared("data/churn/telco.csv"), max_attributes=4, loss="squared")
    table = model.test.reliability()
    assert np.average(abs(table["predicted"] - table["observed"]), weights=table["rows"]) < 0.04
    assert model.test.scores.balanced_accuracy.value > 0.72


def test_noise_is_called_noise(keep):
    assert "No signal found" in keep(INPUTS / "pure_noise.csv", max_attributes=2).cautions[0]


def test_a_model_without_attributes_cannot_be_kept(keep):
    with pytest.raises(InputError, match="Lower C2"):
        keep(INPUTS / "clean.csv", c2=1e6)


def test_values_that_could_name_a_customer_are_forgotten(keep, customers):
    frame = customers(600)[0]
    frame["town"] = np.where(frame["months"] < 30, "Big", "Bigger")
    frame.loc[:59, "town"] = [f"Hamlet {k}" for k in range(60)]
    model = keep(frame, require=("town",))
    assert b"Bigger" in model.to_bytes()
    assert b"Hamlet" not in model.to_bytes() and b"K0-" not in model.to_bytes()
    assert min(band.rows for band in (*model.test.bands, *model.out_of_fold.bands)) >= 10
    assert pd.notna(model.score(frame)["score"]).all()
