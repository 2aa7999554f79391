"""Whether a model still holds on a later file with outcomes, and where it misses.

Four things are tested against the model's own table: the ranking, the overall churn, each strong
attribute's slope, and every segment. Their error rates add up to 4%.

An attribute's *slope* is the coefficient of its part of the score in a logistic regression of the
outcomes. The attribute has *faded* if it has lost much of the slope that it had in the model's
table. A parameter named `level` is a test's significance level.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logit, ndtr

from churnsift.core.base.arrays import Floats
from churnsift.core.base.weighted import auc_of_groups
from churnsift.core.metrics.base import Estimate, Z
from churnsift.core.metrics.classification import score_groups
from churnsift.core.model.baseline import fit_slopes, score_parts, segment_sums
from churnsift.core.model.bins import FEWEST_CUSTOMERS
from churnsift.core.model.scoring.held_out import labelled
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring.changes import EVERYONE, SegmentKey, SegmentSearch, shift_to_rate
from churnsift.core.monitoring.review import (
    AUC_GAP,
    SegmentedColumn,
    baseline_column,
    usable_segments,
)

RANKING_ERROR_RATE, SLOPE_ERROR_RATE = 0.005, 0.01
SLOPE_LEFT = 0.6  # with enough rows any fall is significant, so a slope must fall to this share
LEAST_SLOPE_Z = 4.0  # a weaker slope may have been luck in the choice of attributes

Verdict = Literal["holds", "drifted", "worse"]
# Both are by attribute. The key None is the rest of the score, which holds the pairs.
SlopesLeft = dict[str | None, float]  # the share of the baseline's slope that is left
LostLogOdds = dict[str | None, Floats]  # what the lost slope takes off each row's log-odds


@dataclass(frozen=True, eq=False)
class Check:
    """What `check` found on a later file. `check_words` puts it into sentences."""

    scored: RiskScores  # the rows that were checked
    everyone: RiskScores  # those, and any whom a campaign called; drift is measured on these
    auc: Estimate
    expected_auc: float  # of these customers, if their risks are right
    auc_fell: bool
    faded: SlopesLeft  # the attributes that have lost much of their slope
    columns: tuple[SegmentedColumn, ...]  # those that were searched
    off: dict[SegmentKey, float]  # significantly missed segments, with their excess churners
    changed: tuple[SegmentKey, ...]  # the fewest segments that explain what is new, clearest first
    unknown: tuple[str, ...]  # columns that the baseline lacks; they count only if the user asks

    @property
    def called(self) -> int:
        """How many rows were left out because a campaign called them."""
        return len(self.everyone.frame) - len(self.scored.frame)

    def column(self, name: str) -> SegmentedColumn:
        """The searched column with this name."""
        return next(column for column in self.columns if column.bins.name == name)

    @property
    def verdict(self) -> Verdict:
        """The model is "worse" if its ranking, an attribute or a segment has changed. It has
        "drifted" if only the overall churn or the attributes' distributions have."""
        if self.auc_fell or self.faded or set(self.changed) - {EVERYONE}:
            return "worse"
        return "drifted" if self.changed or self.everyone.drifted else "holds"


def _expected_auc(scored: RiskScores) -> float:
    """The AUC that these customers would give if their risks were right: the model-based
    concordance. Among last quarter's stayers, whose risks are more alike, even a model that is
    exactly right scores lower."""
    w, risks = 1.0 if scored.weights is None else scored.weights, scored.probabilities
    y = np.ones(len(risks))
    churners, stayers = (score_groups(scored.scores, y, w * p)[0] for p in (risks, 1 - risks))
    return float(auc_of_groups(churners, stayers))


def _has_fallen(now: Estimate, before: Estimate, level: float) -> bool:
    """Whether AUC has fallen by over `AUC_GAP`, and significantly at this level."""
    error = math.hypot(now.high - now.value, before.value - before.low) / Z
    fall = before.value - now.value
    return bool(fall > AUC_GAP and ndtr(-fall / max(error, 1e-9)) < level)


def _faded(scored: RiskScores, level: float) -> tuple[SlopesLeft, LostLogOdds]:
    """Find the attributes that have faded, and return two dicts by their names.

    The first has the share of each one's slope that is left. The second has what the lost slope
    takes off each row's log-odds. The name None stands for the rest of the score.
    """
    model, faded, losses = scored.model, SlopesLeft(), LostLogOdds()
    if model.baseline is None:
        return faded, losses
    before = [*model.baseline.slopes.items(), (None, model.baseline.rest)]
    parts = score_parts(model.formula, scored.frame, list(model.baseline.slopes))
    slopes = fit_slopes(parts, scored.left, scored.weights, scored.dependent_rows)
    # Among other customers, the model's own risks can have a flatter slope than its table had.
    implied = fit_slopes(parts, scored.probabilities, scored.weights, scored.dependent_rows)
    for (name, old), new, expected, points in zip(before, slopes, implied, parts.T, strict=True):
        p_value = ndtr((new.value - old.value) / math.hypot(new.error, old.error))
        was_clear = old.value > LEAST_SLOPE_Z * old.error and (name or model.formula.pairs)
        against_expected = ndtr((new.value - expected.value) / new.error)
        is_unexpected = against_expected < max(level, SLOPE_ERROR_RATE)
        is_small = new.value < SLOPE_LEFT * min(old.value, expected.value)
        if was_clear and p_value < level and is_unexpected and is_small:
            faded[name] = new.value / old.value
            losses[name] = (old.value - new.value) * points
    return faded, losses


def _leaks_the_label(scored: RiskScores, column: SegmentedColumn) -> bool:
    """Whether a column seems to be filled in once a customer has left, such as their reason."""
    rows, churners, expected = segment_sums(
        column.codes, column.bins.size, scored.left, scored.probabilities, None
    )
    all_left = (churners >= 0.95 * rows) & (expected < 0.8 * rows) & (rows >= FEWEST_CUSTOMERS)
    return bool(churners[all_left].sum() > 0.3 * churners.sum())


def _explain(
    scored: RiskScores, search: SegmentSearch, excluded: Sequence[str]
) -> tuple[SlopesLeft, tuple[SegmentKey, ...]]:
    """The faded attributes and the changed segments. A faded attribute shows in segments, and a
    changed segment flattens slopes, so each is tested with the other allowed for."""
    baseline, w = scored.model.baseline, scored.weights
    unadjusted = logit(scored.probabilities.clip(1e-9, 1 - 1e-9))

    def changes(losses: LostLogOdds) -> tuple[SegmentKey, ...]:
        log_odds = unadjusted - sum(losses.values())
        log_odds += shift_to_rate(log_odds, float(np.average(scored.probabilities, weights=w)), w)
        return tuple(search.changes(log_odds, [*excluded, *losses], bool(losses)))

    level = SLOPE_ERROR_RATE / (len(baseline.slopes) + 1) if baseline else 0.0
    faded, losses = _faded(scored, level)
    changed, unchanged = changes(losses), np.ones(len(unadjusted), bool)
    for key in set(changed) - {EVERYONE}:
        unchanged &= ~search.rows_of(key)
    if not faded or unchanged.all() or not 0 < scored.left[unchanged].sum() < unchanged.sum():
        return faded, changed
    among_unchanged, _ = _faded(scored.rows(unchanged), 0.05)
    confirmed = {name: share for name, share in among_unchanged.items() if name in faded}
    return confirmed, changes({name: losses[name] for name in confirmed})


def check(scored: RiskScores, segments: Sequence[str] = ()) -> Check:
    """Test a model on a later file with outcomes. `segments` names the columns to search, by
    default every usable one."""
    whole, scored, model = scored, labelled(scored), scored.model
    everyone = scored
    if whole.called.any():
        everyone = whole.rows(whole.called | whole.frame.index.isin(scored.frame.index))
    if segments:
        searched = [SegmentedColumn.chosen(scored, name) for name in segments]
    else:
        searched = [
            column
            for column in usable_segments(scored)
            if baseline_column(scored, column.bins.name) or not _leaks_the_label(scored, column)
        ]
    columns = tuple({column.bins.name: column for column in searched}.values())
    assert scored.realised
    now = scored.realised.auc
    expected = _expected_auc(scored)
    # Out-of-fold rows chose the attributes, and test rows are few, so both must show a fall.
    has_fallen = (
        _has_fallen(now, model.out_of_fold.auc, RANKING_ERROR_RATE)
        and _has_fallen(now, model.test.auc, 0.05)
        and _has_fallen(now, Estimate(expected, 0.0, expected, expected), RANKING_ERROR_RATE)
    )
    unknown: tuple[str, ...] = ()
    if model.baseline and not segments:
        unknown = tuple(c.bins.name for c in columns if not model.baseline.of(c.bins.name))
    search = SegmentSearch(scored, columns)
    faded, changed = _explain(scored, search, unknown)
    return Check(
        scored, everyone, now, expected, has_fallen, faded, columns, search.off, changed, unknown
    )
