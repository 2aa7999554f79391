"""Narrowing a wide table down to attributes that are few enough to fit together.

This only orders the work. Every attribute stays in the proof.
"""

from collections.abc import Iterator

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.selection.rules import Rules
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.solver import MANY_ROWS, Solver

MOST_ATTRIBUTES, MOST_COLUMNS = 64, 320  # a table with more is wide
FIRST_ATTRIBUTES, FIRST_COLUMNS, FEWEST = 40, 200, 8  # of the screen behind a first answer
GROWTH = 4  # a step adds one attribute for so many that are in


def is_wide(solver: Solver, rules: Rules) -> bool:
    """Whether there are too many attributes or columns to fit together."""
    columns = solver.widths[list(rules.allowed)].sum()
    return len(rules.candidates) > MOST_ATTRIBUTES or bool(columns > MOST_COLUMNS)


def is_large(solver: Solver, rules: Rules) -> bool:
    """Whether a fit on every attribute is too slow to begin with."""
    return is_wide(solver, rules) or solver.rows > MANY_ROWS


def strengths(solver: Solver, rules: Rules) -> Floats:
    """A quick estimate of what each attribute is worth, to rank them by."""
    if is_large(solver, rules):
        return solver.second_order_gains(rules.required)
    return solver.saliencies(rules.allowed)[1]


def widening(solver: Solver, rules: Rules, attributes: Subset) -> Iterator[Subset]:
    """Yield ever larger supersets of `attributes`, by adding those of most gain for their cost.

    The batches grow with the set. The cap and the budget are ignored.
    """
    while rest := sorted(set(rules.candidates) - set(attributes)):
        rates = solver.second_order_gains(attributes)[rest] / rules.units[rest]
        best = np.argsort(-rates, kind="stable")[: 1 + len(attributes) // GROWTH]
        attributes = tuple(sorted([*attributes, *(rest[k] for k in best)]))
        yield attributes


def screen(solver: Solver, rules: Rules) -> Subset:
    """All allowed attributes or, of a wide table, the likeliest."""
    if not is_wide(solver, rules):
        return rules.allowed
    enough = min(FIRST_ATTRIBUTES, 2 * rules.most + FEWEST)
    for attributes in widening(solver, rules, rules.required):
        added = len(attributes) - len(rules.required)
        if added >= enough or (added >= FEWEST and solver.width_of(attributes) >= FIRST_COLUMNS):
            return attributes
    return rules.allowed
