"""The segments of a later file that a model newly misses.

A segment is *off* if its churn is further from the expected than chance explains, allowing for all
that were searched. It has *changed* if it is also clearly further off than in the model's table.
Arrays of sums are those of `segment_sums`: rows, churners and expected churners, by segment.
"""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy.special import expit, logit, ndtr

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.weighted import pick
from churnsift.core.model.baseline import segment_sums
from churnsift.core.model.bins import FEWEST_CUSTOMERS
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring.review import (
    SegmentedColumn,
    baseline_sums,
    miss_p_value,
    training_rows,
)

OVERALL_ERROR_RATE, SEGMENT_ERROR_RATE = 0.005, 0.02
LEAST_CHANGE = math.log(1.2)  # in log-odds; with enough rows, any change would be significant
MOST_CHANGES = 6

SegmentKey = tuple[str, int]  # a column and a bin
EVERYONE: SegmentKey = "", 0


def _log_odds_gap(sums: Floats) -> Floats:
    """The log-odds of the actual churn minus those of the expected churn."""
    return logit((sums[1] + 0.5) / (sums[0] + 1)) - logit((sums[2] + 0.5) / (sums[0] + 1))


def _gap_change_z(now: Floats, before: Floats) -> Floats:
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


def shift_to_rate(log_odds: Floats, rate: float, w: Floats | None) -> float:
    """The constant to add to these log-odds so that their mean risk is `rate`."""
    shift = 0.0
    for _ in range(8):  # rows near 0 or 1 move less than their mean would
        mean = np.average(expit(log_odds + shift), weights=w)
        shift += float(np.diff(logit(np.clip([mean, rate], 1e-6, 1 - 1e-6)))[0])
    return shift


class SegmentSearch:
    """Tests the whole file and every segment of `columns` at once. Its arrays have an entry for
    `EVERYONE`, and then one for each segment."""

    def __init__(self, scored: RiskScores, columns: Sequence[SegmentedColumn]) -> None:
        self._scored, model = scored, scored.model
        self._codes, self._sizes = {"": np.zeros(len(scored.frame), np.int64)}, {"": 1}
        self._codes |= {column.bins.name: column.codes for column in columns}
        self._sizes |= {column.bins.name: column.bins.size for column in columns}
        self._keys = [(name, k) for name, size in self._sizes.items() for k in range(size)]
        total = model.baseline.everyone.array if model.baseline else np.zeros((3, 1))
        self._baseline = np.hstack([total, *(baseline_sums(scored, c.bins) for c in columns)])
        by_column = [training_rows(scored, column.bins) for column in columns]
        self._training_rows = np.hstack([model.origin.rows, *by_column])
        self._unadjusted = self._sums(scored.probabilities)
        self._searched = max(int((self._unadjusted[0, 1:] > 0).sum()), 1)

    @property
    def off(self) -> dict[SegmentKey, float]:
        """The segments that are off, each with its churners minus the expected number."""
        excess = self._unadjusted[1] - self._unadjusted[2]
        missed = np.flatnonzero(self._is_off(self._unadjusted))
        return {self._keys[k]: float(excess[k]) for k in missed}

    def rows_of(self, key: SegmentKey) -> Flags:
        """Which rows are in a segment."""
        return self._codes[key[0]] == key[1]

    def _sums(self, risks: Floats) -> Floats:
        left, w, clusters = self._scored.left, self._scored.weights, self._scored.dependent_rows
        by_column = [
            segment_sums(self._codes[name], size, left, risks, w, clusters)
            for name, size in self._sizes.items()
        ]
        return np.hstack(by_column)

    def _thresholds(self, tests: int) -> Floats:
        """The p-value that each segment must be under, by Bonferroni's rule for so many tests."""
        segments = np.full(len(self._keys) - 1, SEGMENT_ERROR_RATE / tests)
        return np.append(OVERALL_ERROR_RATE, segments)

    def _is_off(self, sums: Floats) -> Flags:
        p_values = miss_p_value(sums, self._training_rows)
        return (sums[0] > 0) & (p_values < self._thresholds(self._searched))

    def _strengths(self, now: Floats) -> Floats:
        """How clearly each segment has changed, as a z-score, or 0 if it has not."""
        before, is_known = self._baseline, self._baseline[0] > 0
        off, gap = self._is_off(now), _log_odds_gap(now)
        shift = gap - _log_odds_gap(before)
        # Being off already allows for the search, so only missed segments count as tests here.
        suspects = max(int((off | (is_known & (miss_p_value(before) < 0.05))).sum()), 1)
        is_new = ndtr(-np.sign(gap) * _gap_change_z(now, before)) < self._thresholds(suspects)
        is_larger = (np.abs(shift) > LEAST_CHANGE) & (shift * gap > 0)
        # A reported change must also show in the printed figures, which are not adjusted.
        printed = self._unadjusted
        is_visible = (miss_p_value(printed) < 0.01) & (shift * _log_odds_gap(printed) > 0)
        rate = np.clip(now[2] / now[0].clip(1e-9), 1e-6, 1 - 1e-6)
        has_changed = off & is_visible & is_larger & (is_new | ~is_known)
        return has_changed * np.abs(shift) * np.sqrt(now[0] * rate * (1 - rate))

    def _correction(self, rows: Flags, log_odds: Floats, before: Floats) -> float:
        """What to add to these rows' log-odds to undo a change in their churn.

        With that added, their actual churn is as far from the expected as it is in `before`, which
        holds their sums in the baseline.
        """
        w = pick(self._scored.weights, rows)
        actual = np.clip(np.average(self._scored.left[rows], weights=w), 1e-4, 1 - 1e-4)
        return shift_to_rate(log_odds[rows], float(expit(logit(actual) - _log_odds_gap(before))), w)

    def changes(
        self, log_odds: Floats, excluded: Collection[str | None], is_level_unknown: bool
    ) -> Iterator[SegmentKey]:
        """Yield the segments whose churn has changed since the baseline, the clearest first.

        One change shows in every correlated column. So after each segment is yielded, its rows'
        log-odds are corrected for it, and only then is the next one sought.

        `log_odds` are the rows' predicted log-odds of churn. Segments of the columns `excluded` are
        never yielded. Pass `is_level_unknown` if `log_odds` were adjusted for an attribute that has
        lost its effect, which leaves them known only up to a constant. That constant is then
        estimated here.
        """
        before, shares = self._baseline, self._unadjusted[0] / self._unadjusted[0, 0]
        # A segment that was too small to record may always have been missed.
        was_large = shares * self._scored.model.origin.rows > 3 * FEWEST_CUSTOMERS
        is_allowed = [name not in excluded for name, _ in self._keys]
        is_candidate = ((before[0] > 0) | was_large) & is_allowed
        for _ in range(MOST_CHANGES):
            now = self._sums(expit(log_odds))
            strengths = self._strengths(now) * is_candidate
            # If the overall level is unknown, it is set by the customers outside the clearest miss.
            misses = self._is_off(now) * np.abs(now[1] - now[2]) / np.sqrt(now[2] + 1)
            k = int((strengths if strengths.any() else misses * is_candidate).argmax())
            inside = self.rows_of(self._keys[k])
            others, others_before = ((sums[:, 0] - sums[:, k]).clip(0) for sums in (now, before))
            if not strengths.any():
                if not is_level_unknown or inside.all():
                    return
                log_odds = log_odds + self._correction(~inside, log_odds, others_before)
                is_level_unknown = is_candidate[0] = False
                continue
            # If the others have moved the same way, that comes first, and may explain it all.
            direction = np.sign(_log_odds_gap(now[:, k]))
            can_compare = k and is_candidate[0] and not inside.all()
            if can_compare and direction * _gap_change_z(others, others_before) > 1.645:
                log_odds = log_odds + self._correction(~inside, log_odds, others_before)
                is_candidate[0] = False
                if strengths[0]:
                    yield EVERYONE
                continue
            yield self._keys[k]
            is_candidate[k] = False
            log_odds = log_odds + inside * self._correction(inside, log_odds, before[:, k])
