import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from churnsift.core.metrics.base import share
from churnsift.core.metrics.classification import auc, classification_metrics


def test_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    y = rng.choice([-1.0, 1.0], 500, p=[0.7, 0.3])
    scores = (y + 2 * rng.normal(size=500)).round()  # many ties, and zeros, which mean "stays"
    ours, flags = (
        classification_metrics(scores + rng.normal(size=500) * 1e-10, y),
        np.where(scores > 0, 1, -1),
    )
    assert ours.auc.value == pytest.approx(metrics.roc_auc_score(y, scores))
    assert ours.balanced_accuracy.value == pytest.approx(metrics.balanced_accuracy_score(y, flags))
    assert ours.precision.value == pytest.approx(metrics.precision_score(y, flags))
    assert ours.correct == (flags == y).sum()
    assert classification_metrics(scores, y, "margin").correct == (y * scores >= 1).sum()


def test_a_proportions_interval_is_wilsons():
    peer = binomtest(7, 30).proportion_ci(method="wilson")
    assert (share(7, 30).low, share(7, 30).high) == pytest.approx(tuple(peer), abs=1e-6)


def test_intervals_cover_the_truth_and_noise_rarely_passes_for_signal():
    rng, y = np.random.default_rng(1), np.repeat([1.0, -1.0], [40, 120])
    # Unit normals one apart: the AUC is Φ(1/√2), and both classes are right with Φ(1/2).
    runs = [classification_metrics(y / 2 + rng.normal(size=160), y) for _ in range(1000)]
    assert 0.93 < np.mean([r.auc.low < 0.7602 < r.auc.high for r in runs]) < 0.975
    assert (
        0.93
        < np.mean([r.balanced_accuracy.low < 0.6915 < r.balanced_accuracy.high for r in runs])
        < 0.975
    )
    assert np.mean([r.has_signal for r in runs]) > 0.95
    assert (
        np.mean([classification_metrics(rng.normal(size=160), y).has_signal for _ in range(1000)])
        < 0.015
    )


def test_a_perfect_ranking_of_few_rows_is_not_certain():
    found = auc(np.array([2.0, 1.0, -1.0, -2.0]), np.array([1.0, 1.0, -1.0, -1.0]))
    assert found.value == 1
    assert found.low < 0.5
