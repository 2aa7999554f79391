"""From a fit's weights to a formula in the table's own units."""

from dataclasses import replace
from itertools import combinations
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.features.bases import bases_of, coarse_knots
from churnsift.core.features.dataset import Dataset
from churnsift.core.features.encoding import CategoryCode, Code, NumberCode
from churnsift.core.features.packed import part_of, take_rows
from churnsift.core.model.formula import Axis, Curve, Effect, Formula, Levels, Line, Pair, Term
from churnsift.core.schema.notation import Notation
from churnsift.core.svm.fit import Fit, PairTerms, Subset
from churnsift.core.table.values.numeric import FEWEST_ROWS, UNSEEN, Units

AnyTerm = TypeVar("AnyTerm", bound=Term)
MOST_ROWS = 100_000  # sampled to divide points between pairs and curves, which changes no score
CLOSE = 0.25  # a row is close to a corner within this share of the way to the next line
DAMPING = 1e-3  # or two nearly equal attributes would get huge curves that cancel


def _number_term(code: NumberCode, weights: Floats, average: float) -> Line | Curve:
    """A number's or a date's term, whose points are counted from their training `average`."""
    kind: Literal["number", "date"] = "date" if code.is_date else "number"
    if not code.knots:
        slope = weights[0] / code.spread
        mean = code.mean + (average / slope if slope else 0.0)
        blank = slope * (code.fill - code.mean) - average + weights[-1] * code.flags_blanks
        line = Line(name=code.name, kind=kind, slope=slope, mean=mean, blank=blank)
        if code.limits is None:
            return line
        ends = tuple(line.at(np.array(code.limits)))
        return Curve(name=code.name, kind=kind, knots=code.limits, heights=ends, blank=blank)
    heights = np.cumsum([0.0, *weights[: len(code.knots) - 1]]) - average
    blank = np.interp(code.fill, code.knots, heights) + weights[-1] * code.flags_blanks
    return Curve(name=code.name, kind=kind, knots=code.knots, heights=tuple(heights), blank=blank)


def _levels(code: CategoryCode, points: Floats) -> Levels:
    """A category's term, from the points of each of its groups of levels."""
    return Levels(
        name=code.name,
        levels={level: points[group] for level, group in code.levels.items()},
        rare=tuple(level for level, group in code.levels.items() if code.groups[group] != level),
        blank=None if code.blank == UNSEEN else points[code.blank],
    )


class _Side(NamedTuple):
    """An attribute as one side of its pairs."""

    axis: Axis
    lines: Floats  # the centred coarse columns on each line of the grid
    places: Floats  # of the sampled rows


def _side(code: Code, x: Floats, centre: Floats) -> _Side:
    """What a pair's grid needs of one attribute: its axis, its grid lines, and the rows' places.

    `x` holds the attribute's encoded columns, and `centre` is subtracted from its coarse ones.
    """
    bases = bases_of(code)
    if isinstance(code, NumberCode):
        knots, lines = coarse_knots(code), bases.coarse.lines
        places = tuple(map(float, range(len(knots))))
        blank = len(knots) if code.flags_blanks else np.interp(code.fill, knots, places)
        kind: Literal["number", "date"] = "date" if code.is_date else "number"
        curve = Curve(name=code.name, kind=kind, knots=knots, heights=places, blank=blank)
        return _Side(curve, lines - centre, bases.coarse.positions(x @ bases.mix))
    # Line 0 is for unseen values, since those get 0 from any `Levels`.
    used, groups = np.unique(
        bases.coarse.positions(code.lines[:-1] @ bases.mix), return_inverse=True
    )
    lines = np.vstack([code.lines[-1] @ bases.mix, bases.coarse.lines[used.astype(int)]])
    row_lines = np.searchsorted(used, bases.coarse.positions(x @ bases.mix)) + 1
    return _Side(_levels(code, (groups + 1).astype(float)), lines - centre, row_lines.astype(float))


def corner_shares(first: Floats, second: Floats, shape: tuple[int, ...], w: Floats) -> Floats:
    """The weighted share of the rows that is nearest to each corner of a grid of this `shape`.

    `first` and `second` are the rows' places on the two axes. A corner gets 0 if too few rows are
    nearest to it, or if none is within `CLOSE` of it.
    """
    places = np.array([first, second])
    nearest = np.rint(places).astype(np.int64)
    corners, size = np.ravel_multi_index(tuple(nearest), shape), shape[0] * shape[1]
    is_close = np.abs(places - nearest).max(axis=0) <= CLOSE
    has_enough = np.bincount(corners, minlength=size) >= FEWEST_ROWS
    has_enough &= np.bincount(corners, is_close, size) > 0
    return (np.bincount(corners, w, size) / w.sum() * has_enough).reshape(shape)


class _PairParts(NamedTuple):
    """A fit's pairs, and the parts of them that were moved to the curves and to the intercept."""

    axes: list[Axis]
    pairs: list[Pair]
    moved: Floats  # to the curves, by coarse column
    constant: float
    variances: dict[int, float]  # by attribute: half the variance of each of its pairs


def _pair_parts(dataset: Dataset, fit: Fit, joint: PairTerms) -> _PairParts:
    """Restate a fit's pairs as grids. Whatever an attribute's own curve can express of a pair is
    moved to that curve, by least squares, so that the grid holds only the interaction."""
    rows, encoding = slice(None, None, 1 + len(dataset.train.y) // MOST_ROWS), dataset.encoding
    x, w = take_rows(dataset.train.encoded, rows), dataset.train.weights[rows]
    u, w = joint.coarse(x), w / w.sum()
    columns = {j: np.flatnonzero(joint.owners == j) for j in np.unique(joint.owners).tolist()}
    sides = {
        j: _side(encoding.codes[j], x[:, encoding.span(j)], joint.centre[indices])
        for j, indices in columns.items()
    }
    spread = float(np.cov(fit.scores(x), aweights=w, bias=True)) ** 0.5 or 1.0
    pairs, variances = list[Pair](), dict.fromkeys(columns, 0.0)
    moved, constant = np.zeros(len(joint.centre)), 0.0
    for j, k in combinations(columns, 2):
        first, second, weights = sides[j], sides[k], joint.weights[np.ix_(columns[j], columns[k])]
        points = np.einsum("ij,ij->i", u[:, columns[j]] @ weights, u[:, columns[k]])
        both = np.concatenate([columns[j], columns[k]])
        alone = np.column_stack([np.ones(len(u)), u[:, both]])
        gram = (alone.T * w) @ alone
        gram += np.diag(np.append(0.0, DAMPING * np.diag(gram)[1:] + 1e-12))
        taken = np.linalg.solve(gram, alone.T @ (w * points))
        moved[both] += taken[1:]
        constant += taken[0]
        left, right = np.split(taken[1:], [len(columns[j])])
        heights = first.lines @ weights @ second.lines.T - taken[0]
        heights -= np.add.outer(first.lines @ left, second.lines @ right)
        variance = float(w @ (points - alone @ taken) ** 2)
        variances[j] += variance / 2
        variances[k] += variance / 2
        pairs.append(
            Pair(
                names=(first.axis.name, second.axis.name),
                heights=heights.tolist(),
                shares=corner_shares(first.places, second.places, heights.shape, w).tolist(),
                strength=variance**0.5 / spread,
            )
        )
    pairs.sort(key=lambda pair: -round(pair.strength, 9))
    constant -= float(joint.centre @ moved)
    return _PairParts([side.axis for side in sides.values()], pairs, moved, constant, variances)


def _in_units(fit: Fit, units: Units) -> Fit:
    """The same fit, predicting the label in its own units rather than standardised."""
    return replace(
        fit,
        weights=fit.weights * units.spread,
        intercept=units.mean + fit.intercept * units.spread,
        pairs=fit.pairs and replace(fit.pairs, weights=fit.pairs.weights * units.spread),
    )


def make_formula(dataset: Dataset, attributes: Subset, fit: Fit) -> Formula:
    """Restate a fit on these attributes as a formula, with the strongest term first."""
    units = dataset.encoding.units
    fit, spread = (_in_units(fit, units), units.spread) if units else (fit, 1.0)
    encoding, x, w = dataset.encoding, dataset.train.encoded, dataset.train.w
    weights, pair_parts = fit.weights.copy(), _PairParts([], [], np.zeros(0), 0.0, {})
    if fit.pairs:
        pair_parts = _pair_parts(dataset, fit, fit.pairs)
        weights[fit.pairs.columns] += fit.pairs.mix @ pair_parts.moved
    intercept, terms = fit.intercept + pair_parts.constant, list[tuple[float, Effect]]()

    def with_notation(term: AnyTerm) -> AnyTerm:
        return term.replace(notation=dataset.notations.get(term.name, Notation()))

    for j in attributes:
        code, term_weights = encoding.codes[j], weights[encoding.span(j)]
        part = part_of(x, encoding.span(j), term_weights)
        intercept += (average := float(np.average(part, weights=w)))
        term = (
            _number_term(code, term_weights, average)
            if isinstance(code, NumberCode)
            else _levels(code, code.lines @ term_weights - average)
        )
        variance = np.average((part - average) ** 2, weights=w) + pair_parts.variances.get(j, 0.0)
        terms.append((variance**0.5 / spread, with_notation(term)))
    terms.sort(key=lambda pair: -round(pair[0], 9))
    return Formula(
        intercept=intercept,
        terms=tuple(term for _, term in terms),
        axes=tuple(map(with_notation, pair_parts.axes)),
        pairs=tuple(pair_parts.pairs),
        spread=units.spread if units else None,
    )
