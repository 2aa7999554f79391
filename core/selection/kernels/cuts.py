"""Lower bounds on the SVM objective of every set in a node, by which LP-SVM's search prunes.

Any feasible α gives a *dual cut*: for every set S,

    P(S) ≥ base − Σ_{j ∈ S} gainⱼ,    gainⱼ = ½‖Xⱼᵀ(α∘y)‖².

A node keeps one such cut. A *capacity* is a limit on a set's cost, and a node's *room* is the
capacity less the cost of its IN attributes. The node's bound at a capacity comes from filling the
room with the free attributes of most gain, as a fractional knapsack.

One tree proves the best set at several capacities at once. Each is a *level*: one row of
`Thresholds`. A node has *settled* a level once its bound there reaches that level's threshold.
`open_level` makes this test, and its caller prunes a node that has settled every level.

A node here stands for the sets that hold *more* than its IN attributes.
"""

import math
from typing import NamedTuple

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.selection.kernels.nodes import (
    FREE,
    IN,
    OUT,
    Allowance,
    Stack,
    could_precede,
    tally,
)
from churnsift.core.selection.kernels.sorting import sort_by
from churnsift.core.svm.compiled import entry, kernel

# A node's values. From HEAD on come its gains, its norms ‖wⱼ‖ and its saliencies, one an attribute.
BOUND = 0  # a bound on the sets that cost at most MAX_COST
MAX_COST = 1  # costlier sets are settled
BASE = 2  # of the cut
SHORTFALL = 3  # an estimate of how far the relaxation is from settling the top level
HEAD = 4


class Thresholds(NamedTuple):
    """For each level, the value that a node's lower bound must reach for the level to be settled.

    The arrays have one entry for each level. Normally the threshold is `beat`, which comes from the
    best set so far. But a tie goes to the first set by name. So a node with a set that comes before
    `rival`, the incumbent, must reach the slightly higher `tie`, which is 0 where ties do not
    matter.

    `price` is C2 for one unit of cost, or 0. Bounds and thresholds include `price` times the cost.
    """

    capacity: Ints  # ascending
    beat: Floats
    tie: Floats
    rival: Marks
    price: float


@kernel
def rank_free(marks: Marks, node: Floats, costs: Ints, stack: Stack) -> int:
    """Put the free attributes in `stack.order`, most gain for the cost first. Return how many."""
    n = 0
    for j in range(len(marks)):
        if marks[j] == FREE:
            stack.order[n], stack.keys[j] = j, -node[HEAD + j] / costs[j]
            n += 1
    sort_by(stack.keys, stack.order, n)
    return n


@kernel
def value_of_in(marks: Marks, node: Floats, costs: Ints, price: float) -> float:
    """The cut's lower bound on the set of the IN attributes alone, plus `price` times its cost."""
    value = node[BASE]
    for j in range(len(marks)):
        value -= node[HEAD + j] - price * costs[j] if marks[j] == IN else 0.0
    return value


@kernel
def best_gain(
    ranked: Ints, node: Floats, costs: Ints, room: int, price: float
) -> tuple[float, float]:
    """Solve the fractional knapsack: fill `room` with the `ranked` free attributes, in order.

    Return their total gain, less `price` for each unit of cost. Also return the gain per unit of
    the attribute that fills the room, or `price` if room is left over.
    """
    total = 0.0
    for j in ranked:
        rate = node[HEAD + j] / costs[j]
        if rate <= price:
            break
        total += (rate - price) * min(costs[j], room)
        room -= costs[j]
        if room <= 0:
            return total, rate
    return total, price


@kernel
def threshold(marks: Marks, costs: Ints, room: int, levels: Thresholds, level: int) -> float:
    """The value that a node's bound must reach to settle a level, allowing for ties."""
    if levels.tie[level] > levels.beat[level] and could_precede(
        marks, costs, room, levels.rival[level]
    ):
        return levels.tie[level]
    return levels.beat[level]


@entry
def open_level(allowance: Allowance, levels: Thresholds, stack: Stack) -> tuple[int, float]:
    """Test the top node against every level, to see whether it can be pruned.

    Return the room and the threshold of the highest level that the node has not settled. A room of
    zero means that nothing is left to search, and the caller then drops the node.

    The node is tightened in place. Its BOUND and MAX_COST are updated, and the free attributes that
    no unsettled level can use are marked OUT.
    """
    marks, node = stack.marks[stack.size[0] - 1], stack.values[stack.size[0] - 1]
    costs, price, wanted = allowance.costs, levels.price, stack.chosen
    count, spent = tally(marks, costs, IN)
    ranked = stack.order[: rank_free(marks, node, costs, stack)]
    if len(ranked) == 0 or count >= allowance.most:
        return 0, 0.0
    cheapest, costliest, everything = costs[ranked[0]], 0, 0
    for j in ranked:
        cheapest, costliest = min(cheapest, costs[j]), max(costliest, costs[j])
        everything += costs[j]
        wanted[j] = 0
    most = min(everything, (allowance.most - count) * costliest, int(node[MAX_COST]) - spent)
    start = value_of_in(marks, node, costs, price)
    top_room, top_threshold, top_bound, top_capacity = 0, 0.0, 0.0, 0
    for level in range(len(levels.capacity)):
        room = min(levels.capacity[level] - spent, most)
        if room >= cheapest:
            gain, rate = best_gain(ranked, node, costs, room, price)
            limit = threshold(marks, costs, room, levels, level)
            if max(start - gain, node[BOUND]) < limit:
                top_room, top_threshold, top_bound = room, limit, start - gain
                top_capacity = levels.capacity[level] if room < most else int(node[MAX_COST])
                for j in ranked:
                    forced = start - gain + max(0.0, rate * costs[j] - node[HEAD + j])
                    wanted[j] |= (costs[j] <= room) & (forced < limit)
        if room == most:
            break
    node[MAX_COST], node[BOUND] = top_capacity, max(node[BOUND], top_bound)
    left = 0
    for j in ranked:
        marks[j] = FREE if wanted[j] else OUT
        left += wanted[j]
    return (top_room if left else 0), top_threshold


@entry
def lowest_bounds(costs: Ints, capacities: Ints, price: float, stack: Stack, out: Floats) -> None:
    """Write, for each capacity, the least bound of any node that has not settled it."""
    for k in range(len(out)):
        out[k] = math.inf
    for i in range(stack.size[0]):
        marks, node = stack.marks[i], stack.values[i]
        spent = tally(marks, costs, IN)[1]
        ranked = stack.order[: rank_free(marks, node, costs, stack)]
        start = value_of_in(marks, node, costs, price)
        for k in range(len(out)):
            if len(ranked) and spent < capacities[k] <= node[MAX_COST] and node[BOUND] < out[k]:
                gain = best_gain(ranked, node, costs, capacities[k] - spent, price)[0]
                out[k] = min(out[k], max(start - gain, node[BOUND]))
