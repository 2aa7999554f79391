"""A fitted SVM in the table's own units: the average customer's score, plus points by attribute.

Points are counted from the training average, so zero is neutral, and is what an unseen category
gets. A formula needs no encoding to score a row.

A model with pairs adds points for what two attributes do together. Those are interpolated on a
grid. Each of the two has an *axis*, which maps its value to a *place*: a position among the grid's
lines, such as 1.5.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, model_validator

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.record import Record
from churnsift.core.base.wording import exact, number, shown
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import Kind
from churnsift.core.table.load import TrainedColumns
from churnsift.core.table.values.numeric import as_numbers, level_codes

MOST_SHOWN, NOTICEABLE = 4, 0.1  # how many pairs get a chart, and the least strength for one
FLAT = 0.005  # points that differ by less are shown as the same


class ScoreScale(NamedTuple):
    """How a formula's points are formatted. `spread` is the label's standard deviation if the model
    predicts a number, and None for churn."""

    spread: float | None = None

    @property
    def noun(self) -> str:
        """What the points add up to, as a sentence names it."""
        return "the prediction" if self.spread else "the score"

    @property
    def flat(self) -> float:
        """The smallest difference in points that is worth showing."""
        return FLAT * (self.spread or 1.0)

    def size(self, points: float) -> str:
        """Format points without their sign."""
        return number(abs(points)) if self.spread else f"{abs(points):.2g}"

    def signed(self, points: float) -> str:
        """Format points with their sign.

        >>> CHURN_SCORE.signed(-0.001)
        '+0.00'
        >>> ScoreScale(12_000).signed(2_345.6), ScoreScale(12_000).signed(-0.2)
        ('+2,350', '+0')
        """
        if not self.spread:
            return f"{round(points, 2) + 0:+.2f}"
        points = round(points, 3 - math.floor(math.log10(self.spread)))
        return f"{'-' if points < 0 else '+'}{self.size(points)}"


CHURN_SCORE = ScoreScale()


class Attribute(Record):
    """A column, and the words for its values."""

    name: str
    kind: Kind
    notation: Notation = Notation()  # how training wrote it

    @property
    def is_age(self) -> bool:
        """Whether the column holds dates, which the model takes as days from the file's own
        date."""
        return self.notation.lag is not None

    @property
    def unit(self) -> str:
        """The words that follow a value: " days ago" or " days ahead" for an age, else none."""
        if not self.is_age:
            return ""
        return " days ahead" if self.notation.ahead else " days ago"

    @property
    def is_dated(self) -> bool:
        """Whether the column is written as dates, be it used as calendar dates or as ages."""
        return self.kind == "date" or self.is_age

    def spelt(self, code: float) -> str:
        """A code for "missing", as the file writes it."""
        return shown(code, "date") if self.is_dated else exact(code)

    @property
    def blanks(self) -> str:
        """A phrase for the values that count as blank, such as "-999 or blank"."""
        return " or ".join([*map(self.spelt, self.notation.codes[:3]), "blank"])

    @property
    def extremes(self) -> tuple[str, str]:
        """The words for a small and a large value."""
        if self.is_age:
            return ("soon", "far off") if self.notation.ahead else ("recent", "long ago")
        return ("early", "recent") if self.kind == "date" else ("low", "high")


class Term(Attribute):
    """One attribute's part of the score."""

    @abstractmethod
    def points(self, frame: pd.DataFrame) -> Floats:
        """Each row's points. `frame` holds a typed column with this term's name."""

    @abstractmethod
    def times(self, factor: float) -> Self:
        """This term with its points multiplied by `factor`."""


class Line(Term):
    """A linear term: points = slope · (value − mean). A date's value is its days since 1970."""

    shape: Literal["line"] = "line"
    kind: Literal["number", "date"]
    slope: float
    mean: float
    blank: float  # the points of a blank

    def at(self, numbers: Floats) -> Floats:
        """The points of these values. NaN is a blank."""
        return np.where(np.isnan(numbers), self.blank, self.slope * (numbers - self.mean))

    def points(self, frame: pd.DataFrame) -> Floats:
        return self.at(as_numbers(frame[self.name]))

    def times(self, factor: float) -> Self:
        return self.replace(slope=factor * self.slope, blank=factor * self.blank)


class Curve(Term):
    """A piecewise linear term: straight between the knots, and flat outside them."""

    shape: Literal["curve"] = "curve"
    kind: Literal["number", "date"]
    knots: tuple[float, ...]
    heights: tuple[float, ...]
    blank: float

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        if not 2 <= len(self.knots) == len(self.heights) or min(np.diff(self.knots)) <= 0:
            raise ValueError("a curve needs ascending knots, each with a height")
        return self

    def at(self, numbers: Floats) -> Floats:
        """The points of these values. NaN is a blank."""
        return np.where(np.isnan(numbers), self.blank, np.interp(numbers, self.knots, self.heights))

    def points(self, frame: pd.DataFrame) -> Floats:
        return self.at(as_numbers(frame[self.name]))

    def times(self, factor: float) -> Self:
        return self.replace(
            heights=tuple(factor * h for h in self.heights), blank=factor * self.blank
        )


class Levels(Term):
    """A category's term: the points of each level. An unseen level gets 0."""

    shape: Literal["levels"] = "levels"
    kind: Literal["category"] = "category"
    levels: dict[str, float]
    rare: tuple[str, ...] = ()  # levels that were pooled, and share their points
    blank: float | None  # None if training had no blanks: one then counts as unseen

    def points(self, frame: pd.DataFrame) -> Floats:
        positions = {level: k for k, level in enumerate(self.levels)}
        codes = level_codes(frame[self.name], positions, len(positions))
        return np.array([*self.levels.values(), self.blank or 0.0, 0.0])[codes]

    def times(self, factor: float) -> Self:
        levels = {level: factor * points for level, points in self.levels.items()}
        return self.replace(levels=levels, blank=self.blank and factor * self.blank)


Effect = Annotated[Line | Curve | Levels, Field(discriminator="shape")]  # of one attribute


Axis = Annotated[Curve | Levels, Field(discriminator="shape")]  # its points are places on a grid
Grid = tuple[tuple[float, ...], ...]


def _places(axis: Axis) -> list[float]:
    return [*(axis.heights if isinstance(axis, Curve) else axis.levels.values()), axis.blank or 0.0]


class Pair(Record):
    """What two attributes add together, beyond their own terms: bilinear between grid corners."""

    names: tuple[str, str]
    heights: Grid  # by the first attribute's line, and then the second's
    shares: Grid  # of the training customers, by nearest corner; 0 where there were hardly any
    strength: float  # the standard deviation of its points, over that of the score

    @property
    def name(self) -> str:
        """The two attributes' names, as in "plan × fee"."""
        return " × ".join(self.names)

    def points(self, places: Mapping[str, Floats]) -> Floats:
        """Each row's points, given its `Formula.places` on the grid."""
        heights = np.pad(self.heights, (0, 1))  # a place on the last line has no weight beyond it
        (up, row), (right, column) = (np.modf(places[name]) for name in self.names)
        at, below = (row * heights.shape[1] + column).astype(np.intp), heights.shape[1]
        lower, upper = (
            (1 - right) * heights.take(at + step) + right * heights.take(at + step + 1)
            for step in (0, below)
        )
        return (1 - up) * lower + up * upper

    def corners(self, places: Mapping[str, Floats]) -> Ints:
        """The index of each row's nearest corner in the flattened grid."""
        first, second = (np.rint(places[name]).astype(np.int64) for name in self.names)
        return first * len(self.heights[0]) + second


class Formula(Record):
    """A model's score: an intercept, a term for each attribute, and any pairs."""

    intercept: float
    terms: tuple[Effect, ...]
    axes: tuple[Axis, ...] = ()  # of the attributes that are in pairs
    pairs: tuple[Pair, ...] = ()  # strongest first
    spread: PositiveFloat | None = None  # the label's standard deviation, if that is a number

    @property
    def scale(self) -> ScoreScale:
        """The scale on which this formula's points are written."""
        return ScoreScale(self.spread)

    @model_validator(mode="after")
    def _has_matching_pairs(self) -> Self:
        lines = {axis.name: math.ceil(max(_places(axis))) + 1 for axis in self.axes}
        if any(self.inputs.get(axis.name) != axis.kind for axis in self.axes):
            raise ValueError("each axis must be of an attribute that has a term")
        if any(min(_places(axis)) < 0 for axis in self.axes):
            raise ValueError("no place on an axis may be below zero")
        for pair in self.pairs:
            shape, needed = np.shape(pair.heights), [lines.get(n, math.inf) for n in pair.names]
            if np.shape(pair.shares) != shape or len(shape) != 2 or np.less(shape, needed).any():
                raise ValueError(f"the grid of '{pair.name}' must match its two axes")
        return self

    @property
    def main_pairs(self) -> tuple[Pair, ...]:
        """The few pairs that are strong enough to get a chart."""
        least = max([NOTICEABLE, *(pair.strength / 5 for pair in self.pairs)])
        return tuple(pair for pair in self.pairs[:MOST_SHOWN] if pair.strength >= least)

    def axes_of(self, pair: Pair) -> list[Axis]:
        """The axes of a pair's two attributes, in the pair's order."""
        return [axis for name in pair.names for axis in self.axes if axis.name == name]

    def places(self, frame: pd.DataFrame) -> dict[str, Floats]:
        """Each row's position along each axis, in grid lines, by the attribute's name."""
        return {axis.name: axis.points(frame) for axis in self.axes}

    def pair_points(self, frame: pd.DataFrame) -> Iterator[Floats]:
        """The rows' points from each pair in turn."""
        places = self.places(frame)
        return (pair.points(places) for pair in self.pairs)

    @property
    def inputs(self) -> dict[str, Kind]:
        """The kind of each attribute by its name, strongest first."""
        return {term.name: term.kind for term in self.terms}

    @property
    def sources(self) -> list[str]:
        """The columns that a file must have: the attributes, or the lists that hold them."""
        names = (
            term.notation.item.column if term.notation.item else term.name for term in self.terms
        )
        return list(dict.fromkeys(names))

    @property
    def trained(self) -> TrainedColumns:
        """The kinds, levels and notations from training, by which a new file is read."""
        levels = {term.name: list(term.levels) for term in self.terms if isinstance(term, Levels)}
        notations = {term.name: term.notation for term in self.terms}
        return TrainedColumns(self.inputs, levels, notations)

    def times(self, factor: float) -> Self:
        """This formula with all its points multiplied by `factor`. The intercept stays."""
        terms = tuple(term.times(factor) for term in self.terms)
        pairs = tuple(
            pair.replace(heights=tuple(tuple(factor * h for h in row) for row in pair.heights))
            for pair in self.pairs
        )
        return self.replace(terms=terms, pairs=pairs)

    def scores(self, frame: pd.DataFrame) -> Floats:
        """Each row's score. Above zero means "churns"; for a number, it is the prediction."""
        scores = np.full(len(frame), self.intercept)
        for term in self.terms:
            scores += term.points(frame)
        return sum(self.pair_points(frame), scores)
