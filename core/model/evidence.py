"""How a model did on rows it was not fitted on, as counts that describe no single customer."""

from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt, model_validator

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.record import Record
from churnsift.core.metrics import Estimate, Scores, auc, score_groups, share
from churnsift.core.model.calibration import Calibration, Rate

BANDS = 20
BAND_ROWS = 10


class Band(Record):
    rows: PositiveInt
    churners: NonNegativeInt
    predicted: float  # the mean probability, before any base rate


class Evidence(Record):
    caught: NonNegativeInt  # at the cut-off
    missed: NonNegativeInt
    false_alarms: NonNegativeInt
    spared: NonNegativeInt
    auc: Estimate
    bands: tuple[Band, ...]  # highest scores first

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        churners, stayers = self.caught + self.missed, self.false_alarms + self.spared
        counts = sum(b.churners for b in self.bands), sum(b.rows - b.churners for b in self.bands)
        if counts != (churners, stayers) or not churners or not stayers:
            raise ValueError("the bands must add up to the churners and the stayers")
        if any(band.churners > band.rows or not 0 <= band.predicted <= 1 for band in self.bands):
            raise ValueError("a band's counts or probability are impossible")
        return self

    @property
    def scores(self) -> Scores:
        counts = self.caught, self.missed, self.false_alarms, self.spared
        return Scores(*counts, correct=self.caught + self.spared, auc=self.auc)

    def gains(self, base_rate: Rate | None = None) -> pd.DataFrame:
        """Going down the ranking: the shares `contacted` and `reached`, and their ratio `lift`."""
        alarms, reached = self.roc().to_numpy()[1:].T
        rate = base_rate or self.scores.churn_share
        contacted = rate * reached + (1 - rate) * alarms
        return pd.DataFrame(
            {"contacted": contacted, "reached": reached, "lift": reached / contacted}
        )

    def roc(self) -> pd.DataFrame:
        churners = np.cumsum([0, *(band.churners for band in self.bands)])
        stayers = np.cumsum([0, *(band.rows - band.churners for band in self.bands)])
        return pd.DataFrame(
            {"stayers_flagged": stayers / stayers[-1], "churners_found": churners / churners[-1]}
        )

    def reached(self, contacted: float, base_rate: Rate | None = None) -> float:
        """The share of churners within the top share of customers."""
        gains = self.gains(base_rate)
        return float(np.interp(contacted, [0, *gains["contacted"]], [0, *gains["reached"]]))

    def reliability(self, shift: float = 0.0) -> pd.DataFrame:
        """`predicted` against `observed` churn in up to ten groups, with `low` and `high`."""
        bands = pd.DataFrame([band.model_dump() for band in self.bands])
        bands["predicted"] *= bands["rows"]
        groups = bands.groupby(np.arange(len(bands)) * 10 // len(bands)).sum()
        seen = [share(c, n) for c, n in zip(groups["churners"], groups["rows"], strict=True)]
        rates = pd.DataFrame({"predicted": (groups["predicted"] / groups["rows"]).to_numpy()})
        rates[["observed", "low", "high"]] = [(s.value, s.low, s.high) for s in seen]
        odds = rates * np.exp(shift)
        return (odds / (odds + 1 - rates)).assign(rows=groups["rows"].to_numpy())


def _bands(scores: Floats, y: Floats, probabilities: Floats) -> tuple[Band, ...]:
    """About equal in size, but customers with the same score stay together."""
    churners, stayers = score_groups(scores, y)
    rows, churners = np.cumsum(churners + stayers).astype(int), np.cumsum(churners).astype(int)
    predicted = np.append(0, np.cumsum(np.sort(probabilities)[::-1]))
    total, ends = len(scores), [(0, 0)]
    for k in np.searchsorted(rows, np.arange(1, BANDS) * total // BANDS):
        if ends[-1][0] + BAND_ROWS <= rows[k] <= total - BAND_ROWS:
            ends.append((int(rows[k]), int(churners[k])))
    ends.append((total, int(churners[-1])))
    return tuple(
        Band(rows=b - a, churners=d - c, predicted=min((predicted[b] - predicted[a]) / (b - a), 1))
        for (a, c), (b, d) in pairwise(ends)
    )


def above(scores: Floats, cut_off: float | None) -> Flags:
    return np.zeros(len(scores), bool) if cut_off is None else scores > cut_off


def gather(
    scores: Floats, churned: Flags, calibration: Calibration, cut_off: float | None
) -> Evidence:
    """`churned` holds both classes."""
    y = np.where(churned, 1.0, -1.0)
    counts = np.bincount(2 * churned + above(scores, cut_off), minlength=4).tolist()
    unshifted = calibration.model_copy(update={"base_rate": None}).probabilities(scores)
    return Evidence(
        **dict(zip(("spared", "false_alarms", "missed", "caught"), counts, strict=True)),
        auc=auc(scores, y),
        bands=_bands(scores, y, unshifted),
    )
