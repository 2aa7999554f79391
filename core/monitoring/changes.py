"""The segments of a later file that a model newly misses.

A segment is *off* if its churn is further from the expected than chance explains, allowing for all
that were searched. It has *changed* if it is also clearly further off than in the model's table.
"""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy.special import expit, logit, ndtr

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.weighted import pick
from churnsift.core.model.baseline import sums_by
from churnsift.core.model.bins import FEWEST
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring.review import Segments, earlier_sums, miss_chance, trained_rows

OVERALL, SEGMENTS = 0.005, 0.02  # the error rates
ODDS = math.log(1.2)  # with enough rows any change is more than chance, so it must be this large
MOST_CHANGES = 6

Place = tuple[str, int]  # a column and a bin
EVERYONE: Place = "", 0


def _shift(sums: Floats) -> Floats:
    """The log-odds of the actual churn less those of the expected."""
    return logit((sums[1] + 0.5) / (sums[0] + 1)) - logit((sums[2] + 0.5) / (sums[0] + 1))


def _change(now: Floats, before: Floats) -> Floats:
    """In standard errors, how much further churn is from the expected than it was: the score test
    that both share one shift of the log-odds."""
    rows, churners, expected = np.stack([now, before], axis=1)
    start = logit(np.clip(expected / rows.clip(1e-9), 1e-6, 1 - 1e-6))
    shift = np.zeros(now.shape[1:])
    for _ in range(25):
        risks = expit(start + shift)
        variances, excess = rows * risks * (1 - risks), churners - rows * risks
        shift += np.clip(excess.sum(axis=0) / (variances.sum(axis=0) + 1e-9), -1, 1)
    variance = variances.prod(axis=0) / (variances.sum(axis=0) + 1e-9)
    return np.sign(excess[0]) * (np.abs(excess[0]) - 0.5).clip(0) / np.sqrt(variance + 1e-9)


def levelled(log_odds: Floats, rate: float, w: Floats | None) -> float:
    """What to add to these log-odds for this mean risk."""
    shift = 0.0
    for _ in range(8):  # rows near 0 or 1 move less than their mean would
        mean = np.average(expit(log_odds + shift), weights=w)
        shift += float(np.diff(logit(np.clip([mean, rate], 1e-6, 1 - 1e-6)))[0])
    return shift


class SegmentSearch:
    """Everyone, and then every segment of every column, side by side."""

    def __init__(self, scored: RiskScores, columns: Sequence[Segments]) -> None:
        self._scored, baseline, learnt = scored, scored.model.baseline, scored.model.origin.rows
        self._codes = {"": np.zeros(len(scored.frame), np.int64)}
        self._codes |= {own.bins.name: own.codes for own in columns}
        self._sizes = {"": 1} | {own.bins.name: own.bins.size for own in columns}
        self._places = [(name, k) for name, size in self._sizes.items() for k in range(size)]
        total = np.array([own for _, own in baseline.everyone]) if baseline else np.zeros((3, 1))
        self._before = np.hstack([total, *(earlier_sums(scored, own.bins) for own in columns)])
        self._trained = np.hstack([learnt, *(trained_rows(scored, own.bins) for own in columns)])
        self._plain = self._sums(scored.probabilities)
        self._searched = max(int((self._plain[0, 1:] > 0).sum()), 1)

    @property
    def off(self) -> dict[Place, float]:
        """With the churners too many or too few."""
        excess = self._plain[1] - self._plain[2]
        return {
            self._places[k]: float(excess[k]) for k in np.flatnonzero(self._is_off(self._plain))
        }

    def rows_of(self, place: Place) -> Flags:
        return self._codes[place[0]] == place[1]

    def _sums(self, risks: Floats) -> Floats:
        left, w, clusters = self._scored.left, self._scored.weights, self._scored.dependent_rows
        return np.hstack(
            [
                sums_by(self._codes[n], size, left, risks, w, clusters)
                for n, size in self._sizes.items()
            ]
        )

    def _bars(self, among: int) -> Floats:
        return np.append(OVERALL, np.full(len(self._places) - 1, SEGMENTS / among))

    def _is_off(self, sums: Floats) -> Flags:
        return (sums[0] > 0) & (miss_chance(sums, self._trained) < self._bars(self._searched))

    def _strengths(self, now: Floats) -> Floats:
        """How clearly each has changed, or 0."""
        before, is_known = self._before, self._before[0] > 0
        off, shift = self._is_off(now), _shift(now) - _shift(before)
        # Where the model was right, being off has already allowed for the search.
        suspects = max(int((off | (is_known & (miss_chance(before) < 0.05))).sum()), 1)
        is_new = ndtr(-np.sign(_shift(now)) * _change(now, before)) < self._bars(suspects)
        is_larger = (np.abs(shift) > ODDS) & (shift * _shift(now) > 0)
        # What is named must also show in the figures that are printed, which allow for nothing.
        shows = (miss_chance(self._plain) < 0.01) & (shift * _shift(self._plain) > 0)
        rate = np.clip(now[2] / now[0].clip(1e-9), 1e-6, 1 - 1e-6)
        found = off & shows & is_larger & (is_new | ~is_known)
        return found * np.abs(shift) * np.sqrt(now[0] * rate * (1 - rate))

    def _allowance(self, rows: Flags, log_odds: Floats, before: Floats) -> float:
        """The shift at which these rows are missed as much as they were."""
        w = pick(self._scored.weights, rows)
        actual = np.clip(np.average(self._scored.left[rows], weights=w), 1e-4, 1 - 1e-4)
        return levelled(log_odds[rows], float(expit(logit(actual) - _shift(before))), w)

    def changes(
        self, log_odds: Floats, apart: Collection[str | None], is_adrift: bool
    ) -> Iterator[Place]:
        """One change shows in every column that goes with it, so the clearest is named, and is
        allowed for before the next is sought. No segment of the columns `apart` is named.
        Log-odds that allow for a faded attribute are adrift: their level is not known."""
        before, scored = self._before, self._scored
        # A segment that was too small to record may always have been missed.
        would_show = self._plain[0] / self._plain[0, 0] * scored.model.origin.rows > 3 * FEWEST
        is_open = ((before[0] > 0) | would_show) & [name not in apart for name, _ in self._places]
        for _ in range(MOST_CHANGES):
            strengths = self._strengths(now := self._sums(expit(log_odds))) * is_open
            # Without a level to go by, the clearest miss is measured from the other customers.
            misses = self._is_off(now) * np.abs(now[1] - now[2]) / np.sqrt(now[2] + 1) * is_open
            k = int((strengths if strengths.any() else misses).argmax())
            inside = self.rows_of(self._places[k])
            others, were = (now[:, 0] - now[:, k]).clip(0), (before[:, 0] - before[:, k]).clip(0)
            if not strengths.any():
                if not is_adrift or inside.all():
                    return
                log_odds = log_odds + self._allowance(~inside, log_odds, were)
                is_adrift = is_open[0] = False
                continue
            # If the others have moved the same way, that comes first, and may explain it all.
            way = np.sign(_shift(now[:, k]))
            if k and is_open[0] and not inside.all() and way * _change(others, were) > 1.645:
                log_odds, is_open[0] = log_odds + self._allowance(~inside, log_odds, were), False
                yield from [EVERYONE] * bool(strengths[0])
                continue
            yield self._places[k]
            is_open[k] = False
            log_odds = log_odds + inside * self._allowance(inside, log_odds, before[:, k])
