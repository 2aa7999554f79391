"""The compiled branch-and-bound for LP-SVM's equation 1, min over S of P(S) + C2 · cost(S).

A node's cut comes from the perspective relaxation: let a free attribute be in by a share z in [0,
1], pay that share of its cost, and pay ‖wⱼ‖² / 2z. For fixed shares this is an SVM with an uneven
ridge, and for fixed w the best shares are proportional to ‖wⱼ‖, so the two alternate. The cut is
valid wherever they stop. With all shares at 1 it is the fit on all that is still allowed.

On a wide table most shares belong at 0. Only a working set of the largest attributes is then
fitted, and the cut gets the others' gains from one product Xᵀα. Those with large gains come in next
time.

`cuts.py` defines *room* and *level*.
"""

import math

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.selection.kernels.cuts import (
    BASE,
    BOUND,
    HEAD,
    SHORTFALL,
    Thresholds,
    best_gain,
    open_level,
    rank_free,
    threshold,
    value_of_in,
)
from churnsift.core.selection.kernels.nodes import FREE, IN, OUT, Allowance, Stack, push_copy, tally
from churnsift.core.selection.kernels.sorting import sort_by
from churnsift.core.svm import linear
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.data import SvmData, Workspace
from churnsift.core.svm.multipliers import StopRule
from churnsift.core.svm.subset import estimate_saliencies, solve
from churnsift.core.svm.tolerances import FINISHED

# Tuned on the benchmark tables. They change the speed, never the answer.
ALTERNATIONS = 2
LEAST_SHARE = 0.05
OVERSHOOT = 0.003  # inexact shares cost the cut some strength, so the fit aims a little higher
RELAXATION_GAP = 0.005  # enough for a relaxation that cannot prune its node
WIDE, SPARE = 40, 12  # with more free attributes, twice the room and SPARE more are fitted
FEWEST_FREE = 3  # with fewer, fitting the sets themselves is cheaper than a relaxation
CAUTION = 2.0  # a relaxation is skipped only if this many times the saliencies cannot prune


@entry
def record_cut(
    data: SvmData, marks: Marks, node: Floats, bounds: tuple[float, float], work: Workspace
) -> None:
    """Store in `node` the cut, norms and saliencies of the fit that `work` holds."""
    n = len(marks)
    node[BASE] = bounds[1]
    for j in range(n):
        if marks[j] != OUT:
            first, last = data.starts[j], data.starts[j + 1]
            xt_alpha, weights = work.xt_alpha[first:last], work.theta[first:last]
            node[HEAD + j] = 0.5 * linear.dot(xt_alpha, xt_alpha)
            node[HEAD + n + j] = math.sqrt(linear.dot(weights, weights))
            node[BASE] += node[HEAD + j] / work.ridge[first]
    estimate_saliencies(data, marks, bounds[0], work, node[HEAD + 2 * n :])


@entry
def record_rest(data: SvmData, marks: Marks, used: Marks, node: Floats, work: Workspace) -> None:
    """Complete the cut with the free attributes that were not `used` in the fit."""
    n, d = len(marks), 0
    for j in range(n):
        if marks[j] == FREE and used[j] == OUT:
            for column in range(data.starts[j], data.starts[j + 1]):
                work.columns[d] = column
                d += 1
    xt_alpha, first, rows = work.scratch.direction, 0, len(data.label)
    # Their sign constraints were in no fit, and get an α of zero.
    while data.label[rows - 1] == 0.0:
        rows -= 1
    linear.fill(xt_alpha[:d], 0.0)
    linear.add_transposed(data.a, work.columns[:d], work.scratch.alpha[:rows], xt_alpha)
    for j in range(n):
        if marks[j] == FREE and used[j] == OUT:
            part = xt_alpha[first : first + data.starts[j + 1] - data.starts[j]]
            gain, first = 0.5 * linear.dot(part, part), first + len(part)
            node[HEAD + j], node[HEAD + n + j] = gain, LEAST_SHARE * math.sqrt(2.0 * gain)
            node[HEAD + 2 * n + j] = LEAST_SHARE * gain


@entry
def choose_fitted(marks: Marks, norms: Floats, costs: Ints, room: int, stack: Stack) -> None:
    """Write the working set to `stack.chosen`: the node without its smallest free attributes."""
    n = 0
    for j in range(len(marks)):
        stack.chosen[j] = marks[j]
        if marks[j] == FREE:
            stack.order[n], stack.keys[j] = j, -norms[j] / math.sqrt(costs[j])
            n += 1
    if n > WIDE:
        sort_by(stack.keys, stack.order, n)
        spent = spare = 0
        for j in stack.order[:n]:
            spent += costs[j]
            spare += spent > 2 * room
            stack.chosen[j] = FREE if spare <= SPARE else OUT


@kernel
def _set_shares(
    data: SvmData,
    marks: Marks,
    norms: Floats,
    costs: Ints,
    room: int,
    price: float,
    work: Workspace,
) -> float:
    """Give the free attributes shares that cost up to `room` in all, in proportion to their norms.

    Write 1 / share to `work.ridge`. Return the cost of the shares and of the IN attributes.
    """
    level = 0.0
    for _ in range(8):  # water-filling from above: shares that reach 1 leave the rest more
        spare, mass = float(room), 0.0
        for j in range(len(marks)):
            if marks[j] == FREE:
                if 0.0 < level * math.sqrt(costs[j]) <= norms[j]:
                    spare -= costs[j]
                else:
                    mass += norms[j] * math.sqrt(costs[j])
        if spare <= 0.0:
            break
        level = max(mass / spare, 1e-9)
    level = max(level, math.sqrt(2.0 * price))
    if price == 0.0 and tally(marks, costs, FREE)[1] <= room:
        level = 0.0
    spent = 0.0
    for j in range(len(marks)):
        share = 1.0
        if marks[j] == FREE and norms[j] < level * math.sqrt(costs[j]):
            share = max(norms[j] / (level * math.sqrt(costs[j])), LEAST_SHARE)
        spent += share * costs[j] if marks[j] != OUT else 0.0
        linear.fill(work.ridge[data.starts[j] : data.starts[j + 1]], 1.0 / share)
    return spent


@kernel
def _relax(
    data: SvmData,
    costs: Ints,
    room: int,
    limit: float,
    price: float,
    stack: Stack,
    work: Workspace,
) -> int:
    """Look for a cut that lifts the top node's bound to `limit`. Return the fits it took."""
    marks, node = stack.marks[stack.size[0] - 1], stack.values[stack.size[0] - 1]
    norms = node[HEAD + len(marks) :]
    cut_loss, used = 0.0, stack.chosen
    for fits in range(1, ALTERNATIONS + 1):
        choose_fitted(marks, norms, costs, room, stack)
        fee = price * _set_shares(data, used, norms, costs, room, price, work)
        above = limit * (1 + OVERSHOOT) - fee + cut_loss
        stop = StopRule(FINISHED, above, limit - fee, RELAXATION_GAP)
        primal, dual = solve(data, used, stop, work)
        record_cut(data, used, node, (primal, dual), work)
        record_rest(data, marks, used, node, work)
        ranked = stack.order[: rank_free(marks, node, costs, stack)]
        gain = best_gain(ranked, node, costs, room, price)[0]
        bound = value_of_in(marks, node, costs, price) - gain
        node[BOUND] = max(node[BOUND], bound)
        if bound >= limit:
            return fits
        if primal + fee < limit:
            break
        cut_loss = dual + fee - bound
    node[SHORTFALL] = max(limit - fee - primal, 1e-300)
    return fits


@entry
def limit_of_in(costs: Ints, levels: Thresholds, stack: Stack) -> float:
    """Return the objective that the top node's IN attributes must beat to become an incumbent.

    It is minus infinity if the node's cut shows that they cannot. The set of those attributes is
    written to `stack.chosen`.
    """
    marks, node = stack.marks[stack.size[0] - 1], stack.values[stack.size[0] - 1]
    spent, chosen = tally(marks, costs, IN)[1], stack.chosen
    for j in range(len(marks)):
        chosen[j] = marks[j] == IN
    level = 0
    while levels.capacity[level] < spent:
        level += 1
    limit = threshold(chosen, costs, 0, levels, level)
    if max(value_of_in(marks, node, costs, levels.price), node[BOUND]) >= limit:
        return -math.inf
    return limit - levels.price * spent


@entry
def explore(
    data: SvmData,
    allowance: Allowance,
    levels: Thresholds,
    stack: Stack,
    steps: int,
    workspaces: tuple[Workspace, Workspace],
) -> tuple[int, float]:
    """Explore the stack for up to `steps` steps, or until a new incumbent is in `stack.chosen`.

    Return the number of fits, and that set's objective or else infinity. The first workspace is for
    relaxations, and the second for sets.
    """
    costs, n = allowance.costs, len(allowance.costs)
    fits = 0
    for _ in range(steps):
        if stack.size[0] == 0:
            break
        marks, node = stack.marks[stack.size[0] - 1], stack.values[stack.size[0] - 1]
        room, limit = open_level(allowance, levels, stack)
        if room == 0:
            stack.size[0] -= 1
            continue
        if node[SHORTFALL] <= 0.0 and tally(marks, costs, FREE)[0] >= FEWEST_FREE:
            fits += _relax(data, costs, room, limit, levels.price, stack, workspaces[0])
            continue
        saliencies, best = node[HEAD + 2 * n :], -1
        for j in range(n):
            if marks[j] == FREE and (best < 0 or saliencies[j] > saliencies[best]):
                best = j
        push_copy(stack)
        marks[best] = OUT
        node[SHORTFALL] -= CAUTION * saliencies[best] + 1e-300
        stack.marks[stack.size[0] - 1, best] = IN
        objective_limit = limit_of_in(costs, levels, stack)
        if objective_limit == -math.inf:
            continue
        fits += 1
        stop = StopRule(FINISHED, objective_limit, -math.inf, 0.0)
        primal, dual = solve(data, stack.chosen, stop, workspaces[1])
        if dual < objective_limit:
            return fits, primal
    return fits, math.inf
