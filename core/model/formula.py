"""A fitted SVM in the table's own units: the average customer's score, plus points by attribute.

Points are counted from the training average, so zero is neutral, and is what an unseen category
gets. A formula needs no encoding to score a row.
"""

from abc import abstractmethod
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from churnsift.core.base.arrays import Floats
from churnsift.core.base.record import Record
from churnsift.core.base.wording import exact, shown
from churnsift.core.data.dataset import Dataset
from churnsift.core.data.encoding import UNSEEN, CategoryCode, NumberCode, as_numbers, level_codes
from churnsift.core.data.load import Learnt
from churnsift.core.data.notation import Notation
from churnsift.core.data.options import Kind
from churnsift.core.svm.fit import Fit, Subset


class Term(Record):
    """A part of the score. Its points may depend on several attributes."""

    @property
    @abstractmethod
    def inputs(self) -> dict[str, Kind]: ...

    @property
    def notations(self) -> dict[str, Notation]:
        """How training wrote the inputs."""
        return {}

    @abstractmethod
    def points(self, frame: pd.DataFrame) -> Floats:
        """`frame` holds typed columns under the inputs' names."""


class _OneInput(Term):
    name: str
    kind: Kind
    notation: Notation = Notation()

    @property
    def inputs(self) -> dict[str, Kind]:
        return {self.name: self.kind}

    @property
    def notations(self) -> dict[str, Notation]:
        return {self.name: self.notation}

    @property
    def is_age(self) -> bool:
        """A date in the file, and a number of days before the file's own date here."""
        return self.notation.lag is not None

    @property
    def is_dated(self) -> bool:
        """The file holds dates, whether the model takes them as such or as ages."""
        return self.kind == "date" or self.is_age

    def spelt(self, code: float) -> str:
        return shown(code, "date") if self.is_dated else exact(code)

    @property
    def blanks(self) -> str:
        """What counts as a blank, as the file has it."""
        return " or ".join([*map(self.spelt, self.notation.codes[:3]), "blank"])

    @property
    def extremes(self) -> tuple[str, str]:
        """The words for a small and a large value."""
        if self.is_age:
            return "recent", "long ago"
        return ("early", "recent") if self.kind == "date" else ("low", "high")


class Line(_OneInput):
    """points = slope · (value − mean). A date's value is its days since 1970."""

    shape: Literal["line"] = "line"
    kind: Literal["number", "date"]
    slope: float
    mean: float
    blank: float  # the points of a blank

    def at(self, numbers: Floats) -> Floats:
        return np.where(np.isnan(numbers), self.blank, self.slope * (numbers - self.mean))

    def points(self, frame: pd.DataFrame) -> Floats:
        return self.at(as_numbers(frame[self.name]))


class Curve(_OneInput):
    """Straight between the knots, and flat outside them."""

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
        return np.where(np.isnan(numbers), self.blank, np.interp(numbers, self.knots, self.heights))

    def points(self, frame: pd.DataFrame) -> Floats:
        return self.at(as_numbers(frame[self.name]))


class Levels(_OneInput):
    shape: Literal["levels"] = "levels"
    kind: Literal["category"] = "category"
    levels: dict[str, float]
    rare: tuple[str, ...] = ()  # levels that were pooled, and share their points
    blank: float | None  # None if training had no blanks: one then counts as unseen

    def points(self, frame: pd.DataFrame) -> Floats:
        positions = {level: k for k, level in enumerate(self.levels)}
        codes = level_codes(frame[self.name], positions, len(positions))
        return np.array([*self.levels.values(), self.blank or 0.0, 0.0])[codes]


Effect = Annotated[Line | Curve | Levels, Field(discriminator="shape")]  # of one attribute


class Formula(Record):
    intercept: float
    terms: tuple[Effect, ...]

    @property
    def inputs(self) -> dict[str, Kind]:
        """The attributes, strongest first."""
        return {name: kind for term in self.terms for name, kind in term.inputs.items()}

    @property
    def learnt(self) -> Learnt:
        levels = {term.name: list(term.levels) for term in self.terms if isinstance(term, Levels)}
        notations = {name: own for term in self.terms for name, own in term.notations.items()}
        return Learnt(self.inputs, levels, notations)

    def scores(self, frame: pd.DataFrame) -> Floats:
        """Above zero means "churns"."""
        scores = np.full(len(frame), self.intercept)
        for term in self.terms:
            scores += term.points(frame)
        return scores


def _number_term(code: NumberCode, weights: Floats, average: float) -> Line | Curve:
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


def _category_term(code: CategoryCode, weights: Floats, average: float) -> Levels:
    points = code.rows @ weights - average
    return Levels(
        name=code.name,
        levels={level: points[group] for level, group in code.levels.items()},
        rare=tuple(level for level, group in code.levels.items() if code.groups[group] != level),
        blank=None if code.blank == UNSEEN else points[code.blank],
    )


def make_formula(dataset: Dataset, attributes: Subset, fit: Fit) -> Formula:
    """The terms come strongest first."""
    encoding, x, w = dataset.encoding, dataset.train.x, dataset.train.w
    intercept, terms = fit.intercept, list[tuple[float, Effect]]()
    for j in attributes:
        code, weights = encoding.codes[j], fit.weights[encoding.span(j)]
        part = x[:, encoding.span(j)] @ weights
        intercept += (average := float(np.average(part, weights=w)))
        term = (
            _number_term(code, weights, average)
            if isinstance(code, NumberCode)
            else _category_term(code, weights, average)
        )
        strength = np.average((part - average) ** 2, weights=w) ** 0.5
        terms.append(
            (strength, term.replace(notation=dataset.notations.get(code.name, Notation())))
        )
    terms.sort(key=lambda pair: -round(pair[0], 9))
    return Formula(intercept=intercept, terms=tuple(term for _, term in terms))
