"""What two attributes do together, as a table in their own units and as a sentence."""

import math
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import counted, in_words, number, shown
from churnsift.core.features.bases import COARSE_LEVELS
from churnsift.core.features.encoding import BLANK
from churnsift.core.model.formula import Axis, Curve, Formula, Levels, Pair

OTHERS = "(other values)"
COMMON = 0.01  # of the customers; a sentence names no rarer cell


class Surface(NamedTuple):
    """A pair's grid, without the lines that no customer is near."""

    axes: list[Axis]
    labels: list[list[str]]  # along each axis
    points: Floats  # NaN where there are hardly any customers
    shares: Floats


def _line_labels(axis: Axis, lines: int) -> list[str]:
    """A label for each of the grid's lines along an axis."""
    if isinstance(axis, Curve):
        labels = [shown(knot, axis.kind) for knot in axis.knots]
        if axis.kind == "number" and np.ptp(axis.knots) >= 0.2 * np.abs(axis.knots).max():
            rounded = [number(knot) for knot in axis.knots]  # unless they are years or the like
            labels = rounded if len(set(rounded)) == len(rounded) else labels
        return [*labels, *[BLANK] * lines][:lines]
    members: list[list[str]] = [[] for _ in range(lines)]
    blanks = [(BLANK, axis.blank)] if axis.blank else []
    for level, line in [*axis.levels.items(), *blanks]:
        members[int(line)].append(OTHERS if level in axis.rare else level)
    return [levels[0] if len(levels) == 1 else OTHERS for levels in members]


def surface(formula: Formula, pair: Pair) -> Surface:
    """A pair's grid with its labels, for a chart or a sentence."""
    axes, shares = formula.axes_of(pair), np.array(pair.shares)
    used = np.flatnonzero(shares.any(axis=1)), np.flatnonzero(shares.any(axis=0))
    all_labels = map(_line_labels, axes, shares.shape)
    labels = [[texts[k] for k in lines] for texts, lines in zip(all_labels, used, strict=True)]
    cells = np.ix_(*used)
    return Surface(axes, labels, np.where(shares > 0, pair.heights, np.nan)[cells], shares[cells])


def _condition(axis: Axis, label: str) -> str:
    if label in (BLANK, OTHERS):
        return f"{axis.name} is {axis.blanks if label == BLANK else 'one of its rarer values'}"
    if not isinstance(axis, Curve):
        return f"{axis.name} is '{label}'"
    is_counted = (np.diff(axis.knots) == 1).all()  # each value has a line of its own
    return f"{axis.name} is {'' if is_counted else 'about '}{label}{axis.unit}"


def describe(formula: Formula, pair: Pair) -> str:
    """A sentence on where a pair adds most and takes most, among common combinations."""
    axes, labels, points, shares = surface(formula, pair)
    if not points.size:
        return "Too few customers have any one combination to tell."
    common = np.where(shares >= min(COMMON, shares.max()), points, 0.0)
    clauses, scale = list[str](), formula.scale
    for verb, sign in (("raise", 1), ("lower", -1)):
        i, k = np.unravel_index((sign * common).argmax(), common.shape)
        if sign * common[i, k] >= scale.flat:
            where = f"{_condition(axes[0], labels[0][i])} and {_condition(axes[1], labels[1][k])}"
            tied = int((sign * common > sign * common[i, k] - scale.flat).sum()) - 1
            equals = f", as in {counted(tied, 'other cell')}" if tied else ""
            clauses.append(
                f"{verb} {'it' if clauses else scale.noun} most when {where} "
                f"({scale.signed(points[i, k])}{equals})"
            )
    return f"Together they {', and '.join(clauses) or 'add next to nothing'}."


def partners(formula: Formula, name: str) -> str:
    """A sentence naming the attributes that `name` is in a main pair with, or an empty text.

    It starts with a space, to be appended to the description of that attribute's effect.
    """
    others = [
        k for pair in formula.main_pairs if name in pair.names for k in pair.names if k != name
    ]
    return f" That is on average: it also depends on {in_words(others)}." if others else ""


def the_rest(formula: Formula) -> str:
    """Sentences on the pairs that get no chart, and on the values that no pair tells apart."""
    remarks = []
    if rest := formula.pairs[len(formula.main_pairs) :]:
        which = counted(len(rest), "weaker pair" if formula.main_pairs else "weak pair")
        remarks.append(
            f"{formula.scale.noun.capitalize()} also has {which}: {'each' if rest[1:] else 'it'} "
            "varies at most "
            f"{math.ceil(100 * rest[0].strength)}% as much as {formula.scale.noun} does."
        )
    categories = (axis for axis in formula.axes if isinstance(axis, Levels))
    if many := [axis.name for axis in categories if len(axis.levels) > COARSE_LEVELS + 1]:
        values = f"the {COARSE_LEVELS} commonest values of {in_words(many)}"
        remarks.append(f"Pairs tell apart only {values}.")
    return " ".join(remarks)


def caption(formula: Formula) -> str:
    """The caption under the pairs' charts: how to read them, and what they leave out."""
    how = (
        f"A cell is what the two values add to {formula.scale.noun} together, beyond their own "
        "effects. Between cells the points change evenly. A cell with under 1% of the customers "
        "is in brackets, and no sentence names it; one with hardly any is blank. "
    )
    return (how + the_rest(formula)).strip() if formula.main_pairs else the_rest(formula)


def effect_rows(formula: Formula) -> list[tuple[str, str]]:
    """The name and the description of each main pair, and of the rest, for a table of effects."""
    rows = [(pair.name, describe(formula, pair)) for pair in formula.main_pairs]
    return [*rows, ("Other pairs", rest)] if (rest := the_rest(formula)) else rows
