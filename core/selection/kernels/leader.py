"""The bilevel leader's score: how the follower's SVM does on validation rows."""

import math
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.selection.kernels.sorting import sort_by
from churnsift.core.svm import linear
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.finish import centre_intercept, clear_idle
from churnsift.core.svm.multipliers import Aim, Schedule
from churnsift.core.svm.problem import Problem, Workspace
from churnsift.core.svm.sketch import approach, intercept_reach, set_reaches
from churnsift.core.svm.subset import solve
from churnsift.core.svm.tolerances import FINISHED, SCORE

SIGN, MARGIN, AUC, R2 = 0, 1, 2, 3
SAFETY = 1e-5  # added to a score's reach: more than a finished fit is off by


class Judge(NamedTuple):
    """Validation rows, churners first, in the problem's centred columns."""

    x: Floats  # (columns + 1, rows); the first holds ones
    weights: Floats  # how many customers each row stands for
    y: Floats
    churners: int
    churner_worth: float  # what one customer counted as right adds to the score
    stayer_worth: float
    variation: float  # a number's sum of squares about its mean
    rule: int
    scores: Floats  # this and the rest are scratch
    order: Ints


@kernel
def _auc(judge: Judge) -> float:
    scores, order, m = judge.scores, judge.order, len(judge.scores)
    for i in range(m):
        order[i] = i
    sort_by(scores, order, m)
    doubled_wins = stayers_below = all_churners = churners = stayers = 0.0
    for i in range(m):
        weight, churned = judge.weights[order[i]], order[i] < judge.churners
        churners += weight * churned
        stayers += weight * (not churned)
        if i + 1 == m or scores[order[i + 1]] - scores[order[i]] > SCORE:
            doubled_wins += churners * (2 * stayers_below + stayers)
            stayers_below += stayers
            all_churners += churners
            churners = stayers = 0.0
    return doubled_wins / (2.0 * all_churners * stayers_below)


@kernel
def _r2(judge: Judge) -> float:
    """Rounded, so that two fits of one model tie although their last digits differ."""
    squares = 0.0
    for i in range(len(judge.scores)):
        squares += judge.weights[i] * (judge.y[i] - judge.scores[i]) ** 2
    if judge.variation == 0.0:
        return 0.0
    return np.rint((1.0 - squares / judge.variation) / SCORE) * SCORE


@kernel
def _best_margin(judge: Judge, leeway: float) -> tuple[float, float]:
    """The best score over the shifts of b within ±leeway, and the shift that gives it."""
    edges, order, weights = judge.scores, judge.order, judge.weights
    churners, stayers, n = 0.0, 0.0, 0
    for i in range(len(edges)):
        # A churner counts once the shift reaches its edge, a stayer until the shift passes it.
        if i < judge.churners:
            edges[i] = 1.0 - SCORE - edges[i]
            churners += weights[i] * (edges[i] <= -leeway)
            turns = -leeway < edges[i] <= leeway
        else:
            edges[i] = SCORE - 1.0 - edges[i]
            stayers += weights[i] * (edges[i] >= -leeway)
            turns = -leeway <= edges[i] < leeway
        order[n] = i
        n += turns
    sort_by(edges, order, n)
    best, shift = churners * judge.churner_worth + stayers * judge.stayer_worth, -leeway
    for k in range(n):
        churners += weights[order[k]] * (order[k] < judge.churners)
        stayers -= weights[order[k]] * (order[k] >= judge.churners)
        score = churners * judge.churner_worth + stayers * judge.stayer_worth
        if score > best:  # step clear of the edge, but not as far as the next stayer's
            best, shift = score, edges[order[k]] + SCORE
            for later in order[k + 1 : n]:
                if later >= judge.churners:
                    shift = min(shift, 0.5 * (edges[order[k]] + edges[later]))
                    break
    return best, min(shift, leeway)


@entry
def judge_scores(judge: Judge, leeway: float) -> tuple[float, float]:
    """The leader's score for `judge.scores`, and the shift of b that it assumes."""
    if judge.rule == AUC:
        return _auc(judge), 0.0
    if judge.rule == R2:
        return _r2(judge), 0.0
    if judge.rule == MARGIN:
        return _best_margin(judge, leeway)
    churners = stayers = 0.0
    for i in range(len(judge.scores)):
        flagged = judge.scores[i] > SCORE
        churners += judge.weights[i] * (flagged & (i < judge.churners))
        stayers += judge.weights[i] * ((not flagged) & (i >= judge.churners))
    return churners * judge.churner_worth + stayers * judge.stayer_worth, 0.0


@entry
def follow(problem: Problem, judge: Judge, used: Marks, work: Workspace) -> float:
    """Solve the follower's problem and score it. Idle attributes are flagged in `work.marks`."""
    primal, dual = solve(problem, used, Aim(FINISHED, math.inf, -math.inf, 0.0), work)
    clear_idle(problem, used, primal, dual, work)
    leeway = centre_intercept(problem, work)
    d, weights = 0, work.scratch.direction
    for column in range(len(work.theta)):
        if work.theta[column] != 0.0:
            work.columns[d], weights[d] = column, work.theta[column]
            d += 1
    linear.fill(judge.scores, 0.0)
    linear.add_product(judge.x, work.columns[:d], weights, 1.0, judge.scores)
    return judge_scores(judge, leeway)[0]


@entry
def best_case(
    problem: Problem,
    judge: Judge,
    used: Marks,
    plan: Schedule,
    gap: float,
    works: tuple[Workspace, Workspace],
) -> float:
    """A score that the follower's SVM cannot exceed, from a sketch of it.

    Every churner's score is raised as far as it can be, and every stayer's lowered.
    """
    work, sketch = works
    d, radius = approach(problem, used, plan, gap, sketch, work)
    columns, up, down = work.columns[:d], 0.0, 0.0
    if judge.rule != AUC and radius < math.inf:  # b moves all scores alike, and so no rank
        reaches = sketch.scratch.along
        set_reaches(sketch.rows.a, columns, radius, reaches)
        up = intercept_reach(problem, work.rows.residual, reaches, 1.0)
        down = intercept_reach(problem, work.rows.residual, reaches, -1.0)
    if not radius + up + down < math.inf:
        return 1.0
    scores = judge.scores
    set_reaches(judge.x, columns, radius, scores)
    for i in range(len(scores)):
        scores[i] = scores[i] + up + SAFETY if i < judge.churners else -scores[i] - down - SAFETY
    linear.add_product(judge.x, columns, work.local[0, :d], 1.0, scores)
    return judge_scores(judge, 0.0)[0]
