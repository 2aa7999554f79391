"""From a score to a churn probability.

The log-odds rise along straight lines between a few knots, and are flat outside them. With two
knots this is Platt scaling. It is fitted without class weights, which undoes those of the SVM.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.record import Record
from churnsift.core.base.weighted import effective_rows
from churnsift.core.metrics.base import Z

Rate = Annotated[float, Field(gt=0, lt=1)]

PIECES = (1, 2, 3, 5)
ROWS_PER_PIECE = 25  # of the smaller class
NARROWEST = (
    0.05  # width of a piece, in standard deviations: closer scores differ only by their fold
)
FLATTEST = 1e-3  # slope of a line that must keep the order of the scores


def logit(rate: float) -> float:
    """The log-odds of a probability."""
    return math.log(rate / (1 - rate))


class Calibration(Record):
    """A rising, piecewise linear map from a score to the log-odds of churn."""

    knots: tuple[float, ...]
    log_odds: tuple[float, ...]
    churn_rate: Rate  # of the rows it was fitted on
    base_rate: Rate | None = None  # of the customer base, if those rows were a sample by outcome

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if not 1 <= len(self.knots) == len(self.log_odds):
            raise ValueError("each knot needs its log-odds")
        if (np.diff(self.knots) <= 0).any() or (np.diff(self.log_odds) < 0).any():
            raise ValueError("knots and log-odds must ascend")
        return self

    @property
    def rate(self) -> float:
        """The churn rate that the probabilities assume."""
        return self.base_rate or self.churn_rate

    @property
    def shift(self) -> float:
        """What the base rate adds to the log-odds, by Bayes' rule."""
        return logit(self.rate) - logit(self.churn_rate)

    def probabilities(self, scores: Floats) -> Floats:
        """The probability of churn at each score, adjusted to the base rate if there is one."""
        log_odds = np.interp(scores, self.knots, self.log_odds) + self.shift
        return 1 / (1 + np.exp(-np.clip(log_odds, -700, 700)))

    def score_at(self, probability: float) -> float | None:
        """The score above which the risk, not adjusted to a base rate, exceeds `probability`. None
        if it never does."""
        wanted = logit(probability)
        if self.log_odds[-1] <= wanted + 1e-6 or self.log_odds[-1] - self.log_odds[0] < 1e-6:
            return None
        return float(np.interp(wanted, self.log_odds, self.knots))


def _logistic_fit(
    x: Floats,
    targets: Floats,
    shares: Floats,
    lowest: Sequence[float | None],
    ridge: Floats | float = 0.0,
) -> tuple[float, Floats]:
    """The mean log loss and the coefficients of a logistic regression, whose coefficients are no
    lower than `lowest`. scikit-learn has no such bounds."""
    from scipy.optimize import minimize
    from scipy.special import expit

    def log_loss(theta: Floats) -> float:
        return float(shares @ (np.logaddexp(0, z := x @ theta) - targets * z))

    def objective(theta: Floats) -> tuple[float, Floats]:
        gradient = shares * (expit(x @ theta) - targets) @ x + ridge * theta
        return log_loss(theta) + float(ridge * theta @ theta) / 2, gradient

    start = np.array([logit(float(shares @ targets)), *np.zeros(x.shape[1] - 1)])
    bounds = [(low, None) for low in lowest]
    theta = minimize(objective, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-11).x
    return log_loss(theta), theta


def _fit(scores: Floats, targets: Floats, shares: Floats, knots: Floats) -> tuple[float, Floats]:
    """The mean log loss of a rising curve with these knots, and each knot's log-odds."""
    ramps = np.clip((scores[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
    centre, size = ramps.mean(axis=0), ramps.std(axis=0)
    x = np.column_stack([np.ones(len(scores)), (ramps - centre) / size])
    loss, theta = _logistic_fit(x, targets, shares, [None, *np.zeros(len(size))])
    rises = theta[1:] / size
    return loss, np.cumsum([theta[0] - rises @ centre, *rises])


def _knots(scores: Floats, pieces: int) -> Floats:
    """Knots at the scores' quantiles, without those that would make a piece too narrow."""
    knots, gap = [scores.min()], NARROWEST * scores.std()
    for knot in np.quantile(scores, np.arange(1, pieces) / pieces):
        if knots[-1] + gap < knot < scores.max() - gap:
            knots.append(knot)
    return np.array([*knots, scores.max()])


def _platt_targets(churned: Flags, w: Floats | None) -> tuple[Floats, Floats]:
    """Platt's soft labels, which keep risks away from 0 and 1, and each row's share of the
    weight."""
    w = np.ones(len(churned)) if w is None else w * len(w) / w.sum()
    churners, stayers = w[churned].sum(), w[~churned].sum()
    return np.where(churned, (churners + 1) / (churners + 2), 1 / (stayers + 2)), w / len(w)


def calibrate(scores: Floats, churned: Flags, w: Floats | None = None) -> Calibration:
    """Fit a calibration to out-of-fold scores. A bend is kept only if it clearly improves the
    fit."""
    rate, (targets, shares) = float(np.average(churned, weights=w)), _platt_targets(churned, w)
    if np.ptp(scores) < 1e-6:
        return Calibration(knots=(0.0,), log_odds=(logit(rate),), churn_rate=rate)
    most, fits = max(1, min(churned.sum(), (~churned).sum()) // ROWS_PER_PIECE), []
    rows = effective_rows(1.0, float(shares @ shares))
    for knots in (_knots(scores, pieces) for pieces in PIECES if pieces <= most):
        loss, log_odds = _fit(scores, targets, shares, knots)
        fits.append((loss * rows + 2 * len(knots), knots.tolist(), log_odds.tolist()))
    _, at, heights = min(fits)
    return Calibration(knots=tuple(at), log_odds=tuple(heights), churn_rate=rate)


def platt_line(scores: Floats, churned: Flags, w: Floats | None) -> tuple[float, float]:
    """Plain Platt scaling: the offset and the slope of log-odds = offset + slope · score.

    Unlike a `Calibration`, it is never flat, so different scores get different probabilities. The
    offset is 0 unless another fits clearly better.
    """
    (targets, shares), rows = _platt_targets(churned, w), len(scores)
    x, ridge = np.column_stack([np.ones(rows), scores]), np.array([0.0, 1 / rows])
    loss, (offset, slope) = _logistic_fit(x, targets, shares, [None, FLATTEST], ridge)
    plain_loss, (_, plain_slope) = _logistic_fit(
        x * [0, 1], targets, shares, [None, FLATTEST], ridge
    )
    return (offset, slope) if 2 * rows * (plain_loss - loss) > Z**2 else (0.0, plain_slope)
