"""The bilevel leader's score: how the follower's SVM does on validation rows."""

import math
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.selection.kernels.sorting import sort_by
from churnsift.core.svm import linear
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.data import SvmData, Workspace
from churnsift.core.svm.finish import centre_intercept, clear_idle
from churnsift.core.svm.multipliers import SigmaSchedule, StopRule
from churnsift.core.svm.sketch import fit_sketch, intercept_radius, set_score_radii
from churnsift.core.svm.subset import solve
from churnsift.core.svm.tolerances import FINISHED, SCORE

SIGN, MARGIN, AUC, R2, QINI = 0, 1, 2, 3, 4
SAFETY = 1e-5  # added to a score's radius: more than a finished fit is off by


class ValidationRows(NamedTuple):
    """The rows and the metric of the leader's score. Churners are first, and `x` is centred."""

    x: Floats  # (columns + 1, rows); the first holds ones
    weights: Floats  # how many customers each row stands for
    y: Floats
    churners: int
    churner_worth: float  # what one customer counted as right adds to the score
    stayer_worth: float
    variation: float  # a number's sum of squares about its mean
    rule: int  # SIGN, MARGIN, AUC, R2 or QINI
    scores: Floats  # this and the rest are scratch
    order: Ints


@kernel
def _auc(validation: ValidationRows) -> float:
    scores, order, m = validation.scores, validation.order, len(validation.scores)
    for i in range(m):
        order[i] = i
    sort_by(scores, order, m)
    doubled_wins = stayers_below = all_churners = churners = stayers = 0.0
    for i in range(m):
        weight, churned = validation.weights[order[i]], order[i] < validation.churners
        churners += weight * churned
        stayers += weight * (not churned)
        if i + 1 == m or scores[order[i + 1]] - scores[order[i]] > SCORE:
            doubled_wins += churners * (2 * stayers_below + stayers)
            stayers_below += stayers
            all_churners += churners
            churners = stayers = 0.0
    return doubled_wins / (2.0 * all_churners * stayers_below)


@kernel
def _r2(validation: ValidationRows) -> float:
    """R², rounded so that two fits of one model tie although their last digits differ."""
    squares = 0.0
    for i in range(len(validation.scores)):
        squares += validation.weights[i] * (validation.y[i] - validation.scores[i]) ** 2
    if validation.variation == 0.0:
        return 0.0
    return np.rint((1.0 - squares / validation.variation) / SCORE) * SCORE


@kernel
def _qini(validation: ValidationRows) -> float:
    """The mean of `y` times its score's centred mid-rank, rounded as R² is."""
    scores, order, m = validation.scores, validation.order, len(validation.scores)
    total = 0.0
    for i in range(m):
        order[i] = i
        total += validation.weights[i]
    sort_by(scores, order, m)
    area = below = tied = gain = 0.0
    for i in range(m):
        tied += validation.weights[order[i]]
        gain += validation.weights[order[i]] * validation.y[order[i]]
        if i + 1 == m or scores[order[i + 1]] - scores[order[i]] > SCORE:
            area += gain * ((below + tied / 2) / total - 0.5)
            below += tied
            tied = gain = 0.0
    return np.rint(area / total / SCORE) * SCORE


@kernel
def _best_margin(validation: ValidationRows, leeway: float) -> tuple[float, float]:
    """The best score over the shifts of b within ±leeway, and the shift that gives it."""
    edges, order, weights = validation.scores, validation.order, validation.weights
    churners, stayers, n = 0.0, 0.0, 0
    for i in range(len(edges)):
        # A churner counts once the shift reaches its edge, a stayer until the shift passes it.
        if i < validation.churners:
            edges[i] = 1.0 - SCORE - edges[i]
            churners += weights[i] * (edges[i] <= -leeway)
            is_crossed = -leeway < edges[i] <= leeway
        else:
            edges[i] = SCORE - 1.0 - edges[i]
            stayers += weights[i] * (edges[i] >= -leeway)
            is_crossed = -leeway <= edges[i] < leeway
        order[n] = i
        n += is_crossed
    sort_by(edges, order, n)
    best, shift = churners * validation.churner_worth + stayers * validation.stayer_worth, -leeway
    for k in range(n):
        churners += weights[order[k]] * (order[k] < validation.churners)
        stayers -= weights[order[k]] * (order[k] >= validation.churners)
        score = churners * validation.churner_worth + stayers * validation.stayer_worth
        if score > best:  # step clear of the edge, but not as far as the next stayer's
            best, shift = score, edges[order[k]] + SCORE
            for later in order[k + 1 : n]:
                if later >= validation.churners:
                    shift = min(shift, 0.5 * (edges[order[k]] + edges[later]))
                    break
    return best, min(shift, leeway)


@entry
def leader_score(validation: ValidationRows, leeway: float) -> tuple[float, float]:
    """The leader's score for `validation.scores`, and the shift of b that it assumes.

    The margin rule overwrites those scores.
    """
    if validation.rule == AUC:
        return _auc(validation), 0.0
    if validation.rule == R2:
        return _r2(validation), 0.0
    if validation.rule == QINI:
        return _qini(validation), 0.0
    if validation.rule == MARGIN:
        return _best_margin(validation, leeway)
    churners = stayers = 0.0
    for i in range(len(validation.scores)):
        flagged = validation.scores[i] > SCORE
        churners += validation.weights[i] * (flagged & (i < validation.churners))
        stayers += validation.weights[i] * ((not flagged) & (i >= validation.churners))
    return churners * validation.churner_worth + stayers * validation.stayer_worth, 0.0


@entry
def score_follower(
    data: SvmData, validation: ValidationRows, used: Marks, work: Workspace
) -> float:
    """Fit the follower's SVM and return the leader's score. `work.idle` flags idle attributes."""
    primal, dual = solve(data, used, StopRule(FINISHED, math.inf, -math.inf, 0.0), work)
    clear_idle(data, used, primal, dual, work)
    leeway = centre_intercept(data, work)
    d, weights = 0, work.scratch.direction
    for column in range(len(work.theta)):
        if work.theta[column] != 0.0:
            work.columns[d], weights[d] = column, work.theta[column]
            d += 1
    linear.fill(validation.scores, 0.0)
    linear.add_product(validation.x, work.columns[:d], weights, 1.0, validation.scores)
    return leader_score(validation, leeway)[0]


@entry
def score_upper_bound(
    data: SvmData,
    validation: ValidationRows,
    used: Marks,
    schedule: SigmaSchedule,
    gap: float,
    workspaces: tuple[Workspace, Workspace],
) -> float:
    """A score that the follower's SVM cannot exceed, from a sketch of it.

    Every churner's score is raised as far as it can be, and every stayer's lowered.
    """
    work, sketch = workspaces
    d, radius = fit_sketch(data, used, schedule, gap, sketch, work)
    columns, up, down = work.columns[:d], 0.0, 0.0
    if validation.rule != AUC and radius < math.inf:  # b moves all scores alike, and so no rank
        radii = sketch.scratch.along
        set_score_radii(sketch.rows.a, columns, radius, radii)
        up = intercept_radius(data, work.rows.residual, radii, 1.0)
        down = intercept_radius(data, work.rows.residual, radii, -1.0)
    if not radius + up + down < math.inf:
        return 1.0
    scores = validation.scores
    set_score_radii(validation.x, columns, radius, scores)
    for i in range(len(scores)):
        is_churner = i < validation.churners
        scores[i] = scores[i] + up + SAFETY if is_churner else -scores[i] - down - SAFETY
    linear.add_product(validation.x, columns, work.compact[0, :d], 1.0, scores)
    return leader_score(validation, 0.0)[0]
