"""Whether a model still holds on a later file with outcomes, and where it misses.

Four things are tested against the model's own table: the ranking, the overall churn, each strong
attribute's slope, and every segment. Their error rates add up to 4%. A segment has changed if it
is missed by more than chance, and by clearly more than it was before.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit, ndtr

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import listed
from churnsift.core.data.encoding import as_numbers
from churnsift.core.metrics import Estimate, Z
from churnsift.core.model.baseline import Slope, fit_slopes, parts_of, sums_by
from churnsift.core.model.bins import FEWEST
from churnsift.core.model.review import (
    Segments,
    earlier_sums,
    miss_chance,
    trained_rows,
    usable_segments,
)
from churnsift.core.model.scored import Scored

RANKING, OVERALL, SLOPES, SEGMENTS = 0.005, 0.005, 0.01, 0.02  # the error rates
# With enough rows any difference is more than chance, so it must also be this large.
AUC_FALL, ODDS, SLOPE_LEFT = 0.02, math.log(1.2), 0.6
SURE = 4.0  # standard errors; a weaker slope may have been luck in the choice of attributes
MOST_CHANGES = 6

Verdict = Literal["holds", "drifted", "worse"]
Place = tuple[str, int]  # a column and a bin
EVERYONE: Place = "", 0


@dataclass(frozen=True, eq=False)
class Check:
    scored: Scored  # the rows that were judged
    auc: Estimate
    auc_fell: bool
    faded: dict[str | None, float]  # the share of its slope that is left; None is the pairs
    columns: tuple[Segments, ...]
    off: dict[Place, float]  # missed by more than chance; and by how many churners
    changed: tuple[Place, ...]  # the fewest that explain what is new, the clearest first

    @property
    def verdict(self) -> Verdict:
        if self.auc_fell or self.faded or set(self.changed) - {EVERYONE}:
            return "worse"
        return "drifted" if self.changed or self.scored.drifted else "holds"


def labelled(scored: Scored) -> Scored:
    """The rows that can judge the model: with an outcome, and after its own table's dates."""
    model, origin = scored.model, scored.model.origin
    if scored.outcomes is None:
        raise TableError(
            f"The file has no outcomes in a column '{origin.target.column}'. Add that column, with "
            "who has left since."
        )
    known = scored.outcomes[1]
    last = model.baseline.last_day if model.baseline else None
    if last is not None and origin.dated_by in scored.frame and not scored.is_own:
        known = known & (as_numbers(scored.frame[origin.dated_by]) > last)
        if not known.any():
            raise TableError(
                "No row with an outcome is later than those of the model's own table. Check it "
                "once the horizon of a newer date has passed."
            )
    if not 0 < scored.left[known].sum() < known.sum():
        raise TableError(
            f"The file needs both customers who left and customers who stayed. In the model's "
            f"'{origin.target.column}', {listed(origin.target.positives)} means churned."
        )
    return scored.rows(known)


def _shift(sums: Floats) -> Floats:
    """The log-odds of the actual churn less those of the expected."""
    return logit((sums[1] + 0.5) / (sums[0] + 1)) - logit((sums[2] + 0.5) / (sums[0] + 1))


def _change(now: Floats, before: Floats) -> Floats:
    """In standard errors, how much further churn is from the expected than it was: the score test
    that both share one shift of the log-odds."""
    rows, churners, expected = np.stack([now, before], axis=1)
    start = logit(np.clip(expected / rows.clip(1e-9), 1e-6, 1 - 1e-6))
    shift = np.zeros(now.shape[1])
    for _ in range(25):
        risks = expit(start + shift)
        variances, excess = rows * risks * (1 - risks), churners - rows * risks
        shift += np.clip(excess.sum(axis=0) / (variances.sum(axis=0) + 1e-9), -1, 1)
    variance = variances.prod(axis=0) / (variances.sum(axis=0) + 1e-9)
    return np.sign(excess[0]) * (np.abs(excess[0]) - 0.5).clip(0) / np.sqrt(variance + 1e-9)


def _has_fallen(now: Estimate, before: Estimate, level: float) -> bool:
    """Out-of-fold rows chose the attributes, and test rows are few, so both must show it."""
    error = math.hypot(now.high - now.value, before.value - before.low) / Z
    fall = before.value - now.value
    return bool(fall > AUC_FALL and ndtr(-fall / max(error, 1e-9)) < level)


def _faded(scored: Scored) -> tuple[dict[str | None, float], Floats]:
    """The attributes that have lost much of their slope, and what that takes off the log-odds."""
    model, faded, loss = scored.model, dict[str | None, float](), np.zeros(len(scored.frame))
    if model.baseline is None:
        return faded, loss
    before: list[tuple[str | None, Slope]] = [
        *model.baseline.slopes.items(),
        (None, model.baseline.rest),
    ]
    parts = parts_of(model.formula, scored.frame, list(model.baseline.slopes))
    slopes = fit_slopes(parts, scored.left, scored.weights)
    for (name, old), new, points in zip(before, slopes, parts.T, strict=True):
        chance = ndtr((new.value - old.value) / math.hypot(new.error, old.error))
        was_sure = old.value > SURE * old.error and (name or model.formula.pairs)
        if was_sure and chance < SLOPES / len(before) and new.value < SLOPE_LEFT * old.value:
            faded[name] = new.value / old.value
            loss += (old.value - new.value) * points
    return faded, loss


def _is_the_label(scored: Scored, own: Segments) -> bool:
    """A column that is filled in once a customer has left, such as their reason."""
    rows, churners, expected = sums_by(
        own.codes, own.bins.size, scored.left, scored.probabilities, None
    )
    sure = (churners >= 0.95 * rows) & (expected < 0.8 * rows) & (rows >= FEWEST)
    return bool(churners[sure].sum() > 0.3 * churners.sum())


class _Search:
    """Every segment of every column, and everyone, side by side."""

    def __init__(self, scored: Scored, columns: Sequence[Segments]) -> None:
        self._scored, baseline = scored, scored.model.baseline
        self._codes = {"": np.zeros(len(scored.frame), np.int64)}
        self._codes |= {own.bins.name: own.codes for own in columns}
        self._sizes = [1, *(own.bins.size for own in columns)]
        self.places = [
            (n, k) for n, size in zip(self._codes, self._sizes, strict=True) for k in range(size)
        ]
        total = np.array([own for _, own in baseline.everyone]) if baseline else np.zeros((3, 1))
        self._before = np.hstack([total, *(earlier_sums(scored, own.bins) for own in columns)])
        self._trained = np.hstack(
            [scored.model.origin.rows, *(trained_rows(scored, own.bins) for own in columns)]
        )
        self.first = self.sums(scored.probabilities)
        searched = max(int((self.first[0, 1:] > 0).sum()), 1)
        self._levels = np.append(OVERALL, np.full(len(self.places) - 1, SEGMENTS))
        self._bars = np.append(OVERALL, self._levels[1:] / searched)

    def sums(self, risks: Floats) -> Floats:
        own = zip(self._codes.values(), self._sizes, strict=True)
        return np.hstack(
            [sums_by(*column, self._scored.left, risks, self._scored.weights) for column in own]
        )

    def is_off(self, sums: Floats) -> Flags:
        return (sums[0] > 0) & (miss_chance(sums, self._trained) < self._bars)

    def changes(self, log_odds: Floats, apart: Sequence[str | None]) -> Iterator[Place]:
        """One change shows in every column that goes with it, so the clearest is named, and is
        allowed for before the next is sought. The columns `apart` have been spoken of."""
        before, is_known = self._before, self._before[0] > 0
        is_open = np.array([name not in apart for name, _ in self.places])
        # A segment that was too small to record may always have been missed.
        would_show = self.first[0] / self.first[0, 0] * self._scored.model.origin.rows > 3 * FEWEST
        is_open &= is_known | would_show
        was_off = is_known & (miss_chance(before) < 0.05)
        for _ in range(MOST_CHANGES):
            now = self.sums(expit(log_odds))
            off, shift = self.is_off(now), _shift(now) - _shift(before)
            # Where the model was right, being off has already allowed for the search.
            suspects = np.append(1, np.full(len(off) - 1, max((off | was_off).sum(), 1)))
            is_new = 2 * ndtr(-np.abs(_change(now, before))) < self._levels / suspects
            is_worse = (np.abs(shift) > ODDS) & (shift * _shift(now) > 0)
            found = is_open & off & is_worse & (is_new | ~is_known)
            if not found.any():
                return
            rate = np.clip(now[2] / now[0].clip(1e-9), 1e-6, 1 - 1e-6)
            k = int(
                np.where(found, np.abs(shift) * np.sqrt(now[0] * rate * (1 - rate)), 0).argmax()
            )
            yield (place := self.places[k])
            is_open[k], inside = False, self._codes[place[0]] == place[1]
            for _ in range(5):  # rows near 0 or 1 move less than the segment's mean would
                log_odds = log_odds + inside * (
                    _shift(self.sums_of(k, log_odds)) - _shift(before[:, k])
                )

    def sums_of(self, k: int, log_odds: Floats) -> Floats:
        name, own = self.places[k]
        inside, scored = (self._codes[name] == own).astype(np.int64), self._scored
        return sums_by(inside, 2, scored.left, expit(log_odds), scored.weights)[:, 1]


def check(scored: Scored, segments: Sequence[str] = ()) -> Check:
    """Without `segments`, every usable column of the file is searched."""
    scored, model = labelled(scored), scored.model
    if segments:
        found = [Segments.chosen(scored, name) for name in segments]
    else:
        found = [
            own
            for own in usable_segments(scored)
            if (model.baseline and model.baseline.of(own.bins.name))
            or not _is_the_label(scored, own)
        ]
    columns = tuple({own.bins.name: own for own in found}.values())
    assert scored.realised
    now = scored.realised.auc
    search, (faded, loss) = _Search(scored, columns), _faded(scored)
    excess = search.first[1] - search.first[2]
    log_odds = logit(scored.probabilities.clip(1e-9, 1 - 1e-9)) - loss
    return Check(
        scored,
        now,
        _has_fallen(now, model.out_of_fold.auc, RANKING) and _has_fallen(now, model.test.auc, 0.05),
        faded,
        columns,
        {search.places[k]: float(excess[k]) for k in np.flatnonzero(search.is_off(search.first))},
        tuple(search.changes(log_odds, list(faded))),
    )
