"""Platt's curve from a score to a probability. Unlike a calibration, it never ties two scores."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.metrics import Z
from churnsift.core.model.calibration import logit, softened

FLATTEST = 1e-3


class Sigmoid(NamedTuple):
    slope: float
    offset: float

    def __call__(self, scores: Floats) -> Floats:
        return expit(self.slope * scores + self.offset)


def fit_sigmoid(scores: Floats, churned: Flags, w: Floats | None) -> Sigmoid:
    """A score of zero stays an even chance, unless the rows clearly say otherwise."""
    targets, shares = softened(churned, w)
    x, y = np.tile(scores, 2)[:, None], np.repeat([1, 0], len(scores))
    rows = np.concatenate([shares * targets, shares * (1 - targets)]) * len(scores)

    def fitted(has_offset: bool) -> tuple[float, Sigmoid]:
        model = LogisticRegression(fit_intercept=has_offset).fit(x, y, sample_weight=rows)
        curve = Sigmoid(float(model.coef_[0, 0]), float(np.ravel(model.intercept_)[0]))
        if curve.slope < FLATTEST:
            curve = Sigmoid(FLATTEST, logit(float(shares @ targets)) * has_offset)
        odds = curve.slope * x[:, 0] + curve.offset
        return float(rows @ (np.logaddexp(0, odds) - y * odds)), curve

    (plain_loss, plain), (loss, free) = fitted(False), fitted(True)
    return free if 2 * (plain_loss - loss) > Z**2 else plain
