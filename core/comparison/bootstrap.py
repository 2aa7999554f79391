"""The comparison's measures, and whether a difference in one is more than noise.

All models are scored on the same test rows, so their errors are alike, and overlapping intervals
would hide real differences. Each model is therefore also scored on the same resamples of those
rows, which gives the standard error of any difference (a paired, stratified bootstrap).
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.features.dataset import Sample
from churnsift.core.metrics.base import LOSSES, Estimate, Measure
from churnsift.core.targets.base import TargetType

RESAMPLES = 200


@dataclass(frozen=True, eq=False)
class Measured:
    """One model's measures on the test rows, and on each resample of them."""

    estimates: dict[Measure, Estimate]  # with 95% intervals
    resampled: dict[Measure, Floats]


def ratio(part: Floats, whole: Floats) -> Floats:
    """Divide, with 0 where the whole is 0."""
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)


class PairedBootstrap:
    """Scores models on one set of rows, and on the same resamples of them."""

    def __init__(self, rows: Sample, seed: int, target_type: TargetType) -> None:
        """Draw the resamples. The rows of one customer are drawn together."""
        self._rows, self._target_type = rows, target_type
        y, clusters, random = rows.y, rows.clusters, np.random.default_rng(seed % 2**32)
        customers = (
            np.arange(len(y)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
        )
        strata = np.bincount(customers, target_type.labels.strata(y)) > 0
        draws = np.ones((len(strata), 1 + RESAMPLES))  # the first column is the rows as they are
        for drawn in filter(np.any, [strata, ~strata]):
            size = int(drawn.sum())
            draws[drawn, 1:] = random.multinomial(size, [1 / size] * size, RESAMPLES).T
        self._weights = draws[customers] * rows.weights[:, None]

    def measure(self, scores: Floats) -> Measured:
        """Every measure of a model's scores, on the rows and on each resample."""
        return self._target_type.metrics.bootstrap(scores, self._rows, self._weights)


def merit(measured: Measured, name: Measure) -> float:
    """A measure's value, negated if it is a loss, so that higher is better."""
    return measured.estimates[name].value * (-1 if name in LOSSES else 1)


def clearly_beats(a: Measured, b: Measured, name: Measure, comparisons: int = 1) -> bool:
    """Whether `a` leads `b` at the 95% level, with Bonferroni's correction for `comparisons`."""
    lead = merit(a, name) - merit(b, name)
    error = float((a.resampled[name] - b.resampled[name]).std(ddof=1))
    return lead > NormalDist().inv_cdf(1 - 0.025 / max(comparisons, 1)) * error + 1e-12
