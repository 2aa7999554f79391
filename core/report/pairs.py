"""What two attributes do together, as a table in their own units and as a sentence."""

import math
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import counted, number, shown
from churnsift.core.data.encoding import BLANK
from churnsift.core.model.formula import Axis, Curve, Formula, Pair

OTHERS = "(other values)"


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
    return f"{axis.name} is {'about ' * (not is_counted)}{label}{' days ago' * axis.is_age}"


def describe(formula: Formula, pair: Pair) -> str:
    """Where the pair adds most and takes most, counting how many customers are there."""
    axes, labels, points, shares = surface(formula, pair)
    if not points.size:
        return "Too few customers have any one combination to tell."
    mass, said = np.nan_to_num(points) * np.sqrt(shares), list[str]()
    for word, corner in (("Riskier", mass.argmax()), ("Safer", mass.argmin())):
        i, k = np.unravel_index(corner, mass.shape)
        if (points[i, k] > 0) == (word == "Riskier") and abs(points[i, k]) >= 0.005:
            where = f"{_condition(axes[0], labels[0][i])} and {_condition(axes[1], labels[1][k])}"
            alone = "" if said else " than their own effects say"
            said.append(f"{word}{alone} when {where} ({points[i, k]:+.2f}).")
    return " ".join(said) or "Together they add next to nothing."


def the_rest(formula: Formula) -> str:
    """A sentence on the pairs that get no picture, if there are any."""
    if not (rest := formula.pairs[len(formula.main_pairs) :]):
        return ""
    which = counted(len(rest), "weaker pair" if formula.main_pairs else "weak pair")
    return (
        f"The score also has {which}: {'each' if rest[1:] else 'it'} varies at most "
        f"{math.ceil(100 * rest[0].strength)}% as much as the score does."
    )


def caption(formula: Formula) -> str:
    how = (
        "A cell is what the two values add to the score together, beyond their own effects. "
        "Between cells the points change evenly. A cell with hardly any customers is blank. "
    )
    return (how * bool(formula.main_pairs) + the_rest(formula)).strip()


def effect_rows(formula: Formula) -> list[tuple[str, str]]:
    """Rows that follow the attributes' own, in a table of effects."""
    rows = [(pair.name, describe(formula, pair)) for pair in formula.main_pairs]
    return rows + [("Other pairs", text) for text in [the_rest(formula)] if text]
