"""Whether a model still holds on a later file with outcomes, and where it misses.

Four things are tested against the model's own table: the ranking, the overall churn, each strong
attribute's slope, and every segment. Their error rates add up to 4%.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logit, ndtr

from churnsift.core.base.arrays import Floats
from churnsift.core.base.ranking import auc_of_groups
from churnsift.core.metrics.base import Estimate, Z
from churnsift.core.metrics.classification import score_groups
from churnsift.core.model.baseline import Slope, fit_slopes, parts_of, sums_by
from churnsift.core.model.bins import FEWEST
from churnsift.core.model.scoring.held_out import labelled
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring.changes import EVERYONE, Place, SegmentSearch, levelled
from churnsift.core.monitoring.review import Segments, usable_segments

RANKING, SLOPES = 0.005, 0.01  # the error rates
AUC_FALL, SLOPE_LEFT = 0.02, 0.6  # with enough rows any fall is more than chance
SURE = 4.0  # standard errors; a weaker slope may have been luck in the choice of attributes

Verdict = Literal["holds", "drifted", "worse"]


@dataclass(frozen=True, eq=False)
class Check:
    scored: RiskScores  # the rows that were judged
    auc: Estimate
    expected_auc: float  # of these customers, if their risks are right
    auc_fell: bool
    faded: dict[str | None, float]  # the share of its slope that is left; None is the pairs
    columns: tuple[Segments, ...]
    off: dict[Place, float]  # missed by more than chance; and by how many churners
    changed: tuple[Place, ...]  # the fewest that explain what is new, the clearest first
    unknown: tuple[str, ...]  # columns that the model's table lacked, which raise no alarm unasked

    @property
    def verdict(self) -> Verdict:
        if self.auc_fell or self.faded or set(self.changed) - {EVERYONE}:
            return "worse"
        return "drifted" if self.changed or self.scored.drifted else "holds"


def _expected_auc(scored: RiskScores) -> float:
    """AUC depends on the customers too: among last quarter's stayers, whose risks are more alike,
    a model that is exactly right scores lower. This is the model-based concordance."""
    w = np.ones(len(scored.frame)) if scored.weights is None else scored.weights
    risks, every = scored.probabilities, np.ones(len(w))
    churners, stayers = (
        score_groups(scored.scores, every, w * own)[0] for own in (risks, 1 - risks)
    )
    return float(auc_of_groups(churners, stayers))


def _has_fallen(now: Estimate, before: Estimate, level: float) -> bool:
    """Out-of-fold rows chose the attributes, and test rows are few, so both must show it."""
    error = math.hypot(now.high - now.value, before.value - before.low) / Z
    fall = before.value - now.value
    return bool(fall > AUC_FALL and ndtr(-fall / max(error, 1e-9)) < level)


def _faded(
    scored: RiskScores, level: float
) -> tuple[dict[str | None, float], dict[str | None, Floats]]:
    """The attributes that have lost much of their slope, and what that takes off the log-odds."""
    model, faded, loss = scored.model, dict[str | None, float](), dict[str | None, Floats]()
    if model.baseline is None:
        return faded, loss
    before: list[tuple[str | None, Slope]] = [
        *model.baseline.slopes.items(),
        (None, model.baseline.rest),
    ]
    parts = parts_of(model.formula, scored.frame, list(model.baseline.slopes))
    slopes = fit_slopes(parts, scored.left, scored.weights, scored.dependent_rows)
    # Among other customers, the model's own risks can have a flatter slope than its table had.
    implied = fit_slopes(parts, scored.probabilities, scored.weights, scored.dependent_rows)
    for (name, old), new, own, points in zip(before, slopes, implied, parts.T, strict=True):
        chance = ndtr((new.value - old.value) / math.hypot(new.error, old.error))
        was_sure = old.value > SURE * old.error and (name or model.formula.pairs)
        is_unexpected = ndtr((new.value - own.value) / new.error) < max(level, SLOPES)
        is_small = new.value < SLOPE_LEFT * min(old.value, own.value)
        if was_sure and chance < level and is_unexpected and is_small:
            faded[name] = new.value / old.value
            loss[name] = (old.value - new.value) * points
    return faded, loss


def _is_the_label(scored: RiskScores, own: Segments) -> bool:
    """A column that is filled in once a customer has left, such as their reason."""
    rows, churners, expected = sums_by(
        own.codes, own.bins.size, scored.left, scored.probabilities, None
    )
    sure = (churners >= 0.95 * rows) & (expected < 0.8 * rows) & (rows >= FEWEST)
    return bool(churners[sure].sum() > 0.3 * churners.sum())


def _explain(
    scored: RiskScores, search: SegmentSearch, apart: Sequence[str]
) -> tuple[dict[str | None, float], tuple[Place, ...]]:
    """A faded attribute shows in segments, and a changed segment flattens slopes, so each is
    judged with the other allowed for."""
    baseline, w = scored.model.baseline, scored.weights
    plain = logit(scored.probabilities.clip(1e-9, 1 - 1e-9))

    def changes(losses: dict[str | None, Floats]) -> tuple[Place, ...]:
        log_odds = plain - sum(losses.values())
        log_odds += levelled(log_odds, float(np.average(scored.probabilities, weights=w)), w)
        return tuple(search.changes(log_odds, [*apart, *losses], bool(losses)))

    faded, losses = _faded(scored, SLOPES / (len(baseline.slopes) + 1) if baseline else 0.0)
    changed, steady = changes(losses), np.ones(len(plain), bool)
    for place in set(changed) - {EVERYONE}:
        steady &= ~search.rows_of(place)
    if not faded or steady.all() or not 0 < scored.left[steady].sum() < steady.sum():
        return faded, changed
    still = {k: left for k, left in _faded(scored.rows(steady), 0.05)[0].items() if k in faded}
    return still, changes({name: losses[name] for name in still})


def check(scored: RiskScores, segments: Sequence[str] = ()) -> Check:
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
    expected = _expected_auc(scored)
    has_fallen = (
        _has_fallen(now, model.out_of_fold.auc, RANKING)
        and _has_fallen(now, model.test.auc, 0.05)
        and _has_fallen(now, Estimate(expected, 0.0, expected, expected), RANKING)
    )
    names = [own.bins.name for own in columns] if model.baseline and not segments else []
    unknown = tuple(name for name in names if model.baseline and not model.baseline.of(name))
    search = SegmentSearch(scored, columns)
    faded, changed = _explain(scored, search, unknown)
    return Check(scored, now, expected, has_fallen, faded, columns, search.off, changed, unknown)
