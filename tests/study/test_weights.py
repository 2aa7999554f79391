"""A row of weight 3 counts as three rows, in the fit and in every score."""

import numpy as np
import pytest

import churnsift
from models import make_customers

FRAME = make_customers(300, seed=5)[0].drop(columns="customer_id")
FRAME["part"] = np.tile(["train", "train", "train", "validation", "test"], 60)
FRAME["n"] = np.random.default_rng(0).integers(1, 5, 300) + 3 * (FRAME["months"] > 50)
REPEATED = FRAME.loc[FRAME.index.repeat(FRAME["n"])].drop(columns="n").reset_index(drop=True)
SCORES = ["accuracy", "balanced_accuracy", "auc", "recall", "precision", "baseline_accuracy"]


@pytest.mark.parametrize(
    "options",
    [
        {"max_attributes": 2, "shape": "linear"},
        {"c2": 0.3, "loss": "squared", "class_weight": "none"},
        {"max_attributes": 2, "method": "lp-svm-concave"},
        {"method": "bilevel", "loss": "squared"},
        {"method": "bilevel", "loss": "squared", "metric": "auc"},
        {"method": "bilevel", "loss": "squared", "metric": "accuracy", "rule": "margin"},
    ],
)
def test_weights_equal_repeated_rows(options):
    weighted, repeated = (
        churnsift.fit(frame, split_column="part", **own, **options).summary(path=False)
        for frame, own in ((FRAME, {"weight": "n"}), (REPEATED, {"split_rows": True}))
    )
    assert weighted["attributes"] == repeated["attributes"] != []
    assert weighted["objective"] == pytest.approx(repeated["objective"], rel=1e-5)
    for part in ("validation", "test"):
        assert [weighted[part][s] for s in SCORES] == pytest.approx(
            [repeated[part][s] for s in SCORES]
        )
        assert weighted[part]["rows"] == 60
    widths = [np.ptp(found["test"]["intervals"]["auc"]) for found in (weighted, repeated)]
    assert widths[0] > 1.5 * widths[1]  # a weight adds no evidence


def test_probabilities_are_those_of_the_customers_that_a_sample_stands_for():
    everybody, risk = make_customers(12_000, seed=6, offset=-3.5)
    churned = everybody["churn"] == "Yes"
    sample = everybody.assign(w=np.where(churned, 1, 8))[churned | (everybody.index % 8 == 0)]
    model = churnsift.fit(sample, weight="w", max_attributes=4).keep()
    assert model.score(everybody)["probability"].mean() == pytest.approx(risk.mean(), rel=0.1)


def test_the_kkt_model_says_that_it_takes_none():
    with pytest.raises(churnsift.InputError, match="weight"):
        churnsift.fit(FRAME[:40], weight="n", method="bilevel-kkt")
