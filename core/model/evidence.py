"""How a model did on rows it was not fitted on, as counts that describe no single customer."""

from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt, model_validator

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.record import Record
from churnsift.core.base.weighted import row_squares
from churnsift.core.metrics.base import Estimate, share
from churnsift.core.metrics.classification import (
    ClassificationMetrics,
    auc,
    score_groups,
    tally,
    tally_squares,
)
from churnsift.core.model.calibration import Calibration, Rate

BANDS = 20
BAND_ROWS = 10
PERCENTS = np.arange(1, 101)
Count = Annotated[int | float, Field(ge=0)]  # of customers; whole, unless rows have weights


def _riskiest(customers: float, rows: int) -> Floats:
    """The number of customers in the top 1%, 2%… 100%, rounded if the weights are counts."""
    exact = PERCENTS * customers / 100
    return exact.round() if float(customers).is_integer() and customers >= rows else exact


class Band(Record):
    """A stretch of the ranking, about a twentieth of the customers, with its churners."""

    rows: Annotated[Count, Field(gt=0)]
    churners: Count
    predicted: float  # the mean probability, before any base rate
    squares: Count  # the sum of its rows' squared weights


class Evidence(Record):
    """A model's confusion matrix, AUC and ranking on held-out rows, as a model file stores them."""

    caught: Count  # true positives, at the cut-off
    missed: Count  # false negatives
    false_alarms: Count  # false positives
    spared: Count  # true negatives
    squares: tuple[Count, Count, Count, Count]  # as in `ClassificationMetrics`
    rows: PositiveInt
    correct: Annotated[int, Field(ge=0)]
    auc: Estimate
    bands: tuple[Band, ...]  # highest scores first
    reach: tuple[Count, ...] = ()  # the churners among the riskiest 1%, 2%… 100%; from version 3

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        churners, stayers = self.caught + self.missed, self.false_alarms + self.spared
        counts = sum(b.churners for b in self.bands), sum(b.rows - b.churners for b in self.bands)
        if not (np.allclose(counts, (churners, stayers), 1e-9, 0) and churners and stayers):
            raise ValueError("the bands must add up to the churners and the stayers")
        if any(band.churners > band.rows or not 0 <= band.predicted <= 1 for band in self.bands):
            raise ValueError("a band's counts or probability are impossible")
        if self.reach and (len(self.reach) != len(PERCENTS) or (np.diff(self.reach) < -1e-9).any()):
            raise ValueError("the churners reached must rise with each percent")
        cells = self.caught, self.missed, self.false_alarms, self.spared
        pairs = [*zip(cells, self.squares, strict=True), *((b.rows, b.squares) for b in self.bands)]
        if any(count and not squares for count, squares in pairs):
            raise ValueError("customers must have squared weights")
        return self

    @property
    def scores(self) -> ClassificationMetrics:
        """The metrics that these counts give."""
        counts = self.caught, self.missed, self.false_alarms, self.spared
        return ClassificationMetrics(*counts, self.squares, self.rows, self.correct, self.auc)

    def gains(self, base_rate: Rate | None = None) -> pd.DataFrame:
        """The gains curve: the shares `contacted` and `reached` by band, and their ratio `lift`."""
        alarms, reached = self.roc().to_numpy()[1:].T
        rate = base_rate or self.scores.churn_share
        contacted = rate * reached + (1 - rate) * alarms
        return pd.DataFrame(
            {"contacted": contacted, "reached": reached, "lift": reached / contacted}
        )

    def roc(self) -> pd.DataFrame:
        """The ROC curve, from the origin through the end of each band."""
        churners = np.cumsum([0, *(band.churners for band in self.bands)])
        stayers = np.cumsum([0, *(band.rows - band.churners for band in self.bands)])
        return pd.DataFrame(
            {"stayers_flagged": stayers / stayers[-1], "churners_found": churners / churners[-1]}
        )

    def reached(self, contacted: float, base_rate: Rate | None = None) -> float:
        """The share of all churners who are among the riskiest share `contacted` of the customers.

        It is exact at whole percents and interpolated between them. A model from an earlier release
        has only its bands to interpolate between.
        """
        if not self.reach:
            gains = self.gains(base_rate)
            return float(np.interp(contacted, [0, *gains["contacted"]], [0, *gains["reached"]]))
        churners, stayers = self.caught + self.missed, self.false_alarms + self.spared
        called, reached = PERCENTS / 100, np.array(self.reach) / churners
        if base_rate:
            alarms = (_riskiest(churners + stayers, self.rows) - self.reach) / stayers
            called = base_rate * reached + (1 - base_rate) * alarms
        return float(np.interp(contacted, [0, *called], [0, *reached]))

    def reliability(self, shift: float = 0.0) -> pd.DataFrame:
        """The calibration curve: `predicted` against `observed` churn in up to ten groups, with the
        interval `low` to `high`. `shift` is added to the log-odds of all four."""
        bands = pd.DataFrame([band.model_dump() for band in self.bands])
        bands["predicted"] *= bands["rows"]
        groups = bands.groupby(np.arange(len(bands)) * 10 // len(bands)).sum()
        observed = [share(*counts) for counts in groups[["churners", "rows", "squares"]].to_numpy()]
        rates = pd.DataFrame({"predicted": (groups["predicted"] / groups["rows"]).to_numpy()})
        rates[["observed", "low", "high"]] = [(s.value, s.low, s.high) for s in observed]
        odds = rates * np.exp(shift)
        return (odds / (odds + 1 - rates)).assign(rows=groups["rows"].to_numpy())


def _bands(
    scores: Floats, y: Floats, risks: Floats, w: Floats | None, clusters: Ints | None
) -> tuple[Band, ...]:
    """Cut the ranking into bands of about equal size. Equal scores stay in one band."""
    order = np.argsort(-scores)
    weights = np.ones(len(y), int) if w is None else w[order]
    ends = np.cumsum(np.add(*score_groups(scores, y))).astype(int)
    customers, starts = np.cumsum(weights)[ends - 1], [0]
    marks = np.arange(1, BANDS) * customers[-1]
    for end in ends[np.searchsorted(customers, marks // BANDS if w is None else marks / BANDS)]:
        if starts[-1] + BAND_ROWS <= end <= len(y) - BAND_ROWS:
            starts.append(int(end))
    band = np.searchsorted(starts, np.arange(len(y)), side="right")
    squares = row_squares(
        weights, None if clusters is None else clusters[order] * (BANDS + 1) + band
    )
    sums = (
        np.add.reduceat(values, starts).tolist()
        for values in (weights, weights * (y[order] > 0), weights * risks[order], squares)
    )
    return tuple(
        Band(rows=n, churners=min(churners, n), predicted=min(risk / n, 1), squares=squares)
        for n, churners, risk, squares in zip(*sums, strict=True)
    )


def _reach(scores: Floats, y: Floats, w: Floats | None) -> tuple[float, ...]:
    """The number of churners among the riskiest 1%, 2%… 100% of the customers.

    Where a cut falls among equal scores, their churners are counted in proportion.
    """
    churners, stayers = (np.append(0, counts.cumsum()) for counts in score_groups(scores, y, w))
    customers = churners + stayers
    return tuple(np.interp(_riskiest(customers[-1], len(y)), customers, churners).tolist())


def flagged_at(scores: Floats, cut_off: float | None) -> Flags:
    """Which scores are above a model's cut-off. Without a cut-off, none is."""
    return np.zeros(len(scores), bool) if cut_off is None else scores > cut_off


def gather_evidence(
    scores: Floats,
    churned: Flags,
    calibration: Calibration,
    cut_off: float | None,
    w: Floats | None = None,
    clusters: Ints | None = None,
) -> Evidence:
    """The evidence from these rows' scores and outcomes, which must include both classes."""
    y, flags = np.where(churned, 1.0, -1.0), flagged_at(scores, cut_off)
    counts, unshifted = tally(flags, churned, w), calibration.replace(base_rate=None)
    return Evidence(
        **dict(zip(("caught", "missed", "false_alarms", "spared"), counts, strict=True)),
        squares=tally_squares(flags, churned, w, clusters),
        rows=len(y),
        correct=int((flags == churned).sum()),
        auc=auc(scores, y, w, clusters),
        bands=_bands(scores, y, unshifted.probabilities(scores), w, clusters),
        reach=_reach(scores, y, w),
    )
