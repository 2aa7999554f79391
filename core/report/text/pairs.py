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


def line_labels(axis: Axis, lines: int) -> list[str]:
    if isinstance(axis, Curve):
        labels = [shown(knot, axis.kind) for knot in axis.knots]
        if axis.kind == "number" and np.ptp(axis.knots) >= 0.2 * np.abs(axis.knots).max():
            rounded = [number(knot) for knot in axis.knots]  # unless they are years or the like
            labels = rounded if len(set(rounded)) == len(rounded) else labels
        return [*labels, *[BLANK] * lines][:lines]
    members: list[list[str]] = [[] for _ in range(lines)]
    for level, line in [*axis.levels.items(), *[(BLANK, axis.blank or 0)] * bool(axis.blank)]:
        members[int(line)].append(OTHERS if level in axis.rare else level)
    return [own[0] if len(own) == 1 else OTHERS for own in members]


def surface(formula: Formula, pair: Pair) -> Surface:
    axes, shares = formula.axes_of(pair), np.array(pair.shares)
    used = np.flatnonzero(shares.any(axis=1)), np.flatnonzero(shares.any(axis=0))
    every = map(line_labels, axes, shares.shape)
    labels = [[own[k] for k in lines] for own, lines in zip(every, used, strict=True)]
    cells = np.ix_(*used)
    return Surface(axes, labels, np.where(shares > 0, pair.heights, np.nan)[cells], shares[cells])


def _condition(axis: Axis, label: str) -> str:
    if label in (BLANK, OTHERS):
        return f"{axis.name} is {axis.blanks if label == BLANK else 'one of its rarer values'}"
    if not isinstance(axis, Curve):
        return f"{axis.name} is '{label}'"
    is_counted = (np.diff(axis.knots) == 1).all()  # each value has a line of its own
    return f"{axis.name} is {'about ' * (not is_counted)}{label}{axis.unit}"


def _common(own: Surface) -> Floats:
    """The points where a fair share of the customers are, and 0 elsewhere."""
    return np.where(own.shares >= min(COMMON, own.shares.max()), own.points, 0.0)


def describe(formula: Formula, pair: Pair) -> str:
    """Where the pair adds most and takes most, among common combinations."""
    axes, labels, points, _ = own = surface(formula, pair)
    if not points.size:
        return "Too few customers have any one combination to tell."
    common, said, gauge = _common(own), list[str](), formula.gauge
    for verb, sign in (("raise", 1), ("lower", -1)):
        i, k = np.unravel_index((sign * common).argmax(), common.shape)
        if sign * common[i, k] >= gauge.flat:
            where = f"{_condition(axes[0], labels[0][i])} and {_condition(axes[1], labels[1][k])}"
            tied = int((sign * common > sign * common[i, k] - gauge.flat).sum()) - 1
            equals = f", as in {counted(tied, 'other cell')}" * bool(tied)
            said.append(
                f"{verb} {'it' if said else gauge.noun} most when {where} "
                f"({gauge.signed(points[i, k])}{equals})"
            )
    return f"Together they {', and '.join(said) or 'add next to nothing'}."


def partners(formula: Formula, name: str) -> str:
    """What to add to the sentence on an attribute's own effect."""
    others = [
        k for pair in formula.main_pairs if name in pair.names for k in pair.names if k != name
    ]
    return f" That is on average: it also depends on {in_words(others)}." if others else ""


def the_rest(formula: Formula) -> str:
    """On the pairs that get no picture, and on the values that no pair tells apart."""
    said = []
    if rest := formula.pairs[len(formula.main_pairs) :]:
        which = counted(len(rest), "weaker pair" if formula.main_pairs else "weak pair")
        said.append(
            f"{formula.gauge.noun.capitalize()} also has {which}: {'each' if rest[1:] else 'it'} "
            "varies at most "
            f"{math.ceil(100 * rest[0].strength)}% as much as {formula.gauge.noun} does."
        )
    categories = (axis for axis in formula.axes if isinstance(axis, Levels))
    if many := [axis.name for axis in categories if len(axis.levels) > COARSE_LEVELS + 1]:
        values = f"the {COARSE_LEVELS} commonest values of {in_words(many)}"
        said.append(f"Pairs tell apart only {values}.")
    return " ".join(said)


def caption(formula: Formula) -> str:
    how = (
        f"A cell is what the two values add to {formula.gauge.noun} together, beyond their own "
        "effects. Between cells the points change evenly. A cell with under 1% of the customers "
        "is in brackets, and no sentence names it; one with hardly any is blank. "
    )
    return (how * bool(formula.main_pairs) + the_rest(formula)).strip()


def effect_rows(formula: Formula) -> list[tuple[str, str]]:
    """Rows that follow the attributes' own, in a table of effects."""
    rows = [(pair.name, describe(formula, pair)) for pair in formula.main_pairs]
    return [*rows, ("Other pairs", rest)] if (rest := the_rest(formula)) else rows
