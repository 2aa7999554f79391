"""How attributes become matrix columns. Everything here is fitted on training rows.

A number is one standardised column or, as a curve, one *ramp* for each two neighbouring knots: a
column that rises from 0 to 1 between them. A curve can have one more column for "is blank". So can
a standardised number whose special codes became blanks, and its outliers are clipped. A date is a
number of days. A category has a 0/1 column for each level, or one column if it has two levels.

An attribute's *code* holds what was learnt to encode it. Its *lines* are the values that its
columns have at each knot or level: see `basis.py`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base import cancellation, weighted
from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import SizeError
from churnsift.core.features.packed import Encoded, Packed
from churnsift.core.table.values.numeric import FEWEST_ROWS, UNSEEN, Units, as_numbers, level_codes
from churnsift.core.table.values.odd_values import OddValues

Shape = Literal["linear", "curves", "pairs"]
Scale = Literal["standard", "none"]

BLANK, RARE = "(blank)", "(rare values)"
# Fine curves help on large tables, and follow the noise on small ones.
FEWEST_RAMPS, MOST_RAMPS, ROWS_A_RAMP = 4, 10, 200
FEW_VALUES = 7
FEW_LEVELS = 10  # in a category this small, only the rare values are pooled
MOST_COLUMNS = 5_000
MOST_CELLS = 400_000_000
DENSE_CELLS = 20_000_000  # a larger table of curves is packed


@dataclass(frozen=True)
class Preparation:
    """The settings that decide how a table is encoded."""

    shape: Shape = "linear"
    scale: Scale = "standard"
    max_levels: int = 60  # 0 keeps every level


@dataclass(frozen=True)
class NumberCode:
    """How a number or a date becomes columns: one standardised column, or ramps between `knots`."""

    name: str
    is_date: bool
    fill: float  # the training median
    mean: float = 0.0
    spread: float = 1.0
    knots: tuple[float, ...] = ()
    flags_blanks: bool = False
    limits: tuple[float, float] | None = None  # that a straight line's values are clipped to
    bends: tuple[float, ...] = ()  # the knots that its pairs use, if the label has placed them

    @property
    def labels(self) -> list[str]:
        """A label for each of its columns."""
        labels = [f"{low:g} to {high:g}" for low, high in pairwise(self.knots)] or [""]
        return [*labels, BLANK] if self.flags_blanks else labels

    def write(self, values: pd.Series, out: Floats) -> None:
        """Write the columns for these values into `out`."""
        numbers = as_numbers(values)
        blank = np.isnan(numbers)
        numbers = np.where(blank, self.fill, numbers)
        if self.knots:
            for k, (low, high) in enumerate(pairwise(self.knots)):
                out[:, k] = np.clip((numbers - low) / (high - low), 0.0, 1.0)
        else:
            numbers = numbers.clip(*self.limits) if self.limits else numbers
            out[:, 0] = (numbers - self.mean) / self.spread
        if self.flags_blanks:
            out[:, -1] = blank

    @property
    def lines(self) -> Floats:
        """A curve's column values: a row for each knot, and one for a blank if `flags_blanks`."""
        values = [*self.knots, np.nan] if self.flags_blanks else [*self.knots]
        lines = np.empty((len(values), len(self.labels)))
        self.write(pd.Series(values), lines)
        return lines

    def place(self, values: pd.Series) -> tuple[Ints, Floats]:
        """Locate values among the `lines`, as `Packed` stores them.

        Returns the index of the line below each value, and the share of the way to the next line.
        """
        numbers, knots = as_numbers(values), np.array(self.knots)
        blank = np.isnan(numbers)
        numbers = np.where(blank, self.fill, numbers)
        line = np.searchsorted(knots[1:-1], numbers, side="right")
        above = np.clip((numbers - knots[line]) / np.diff(knots)[line], 0.0, 1.0)
        if self.flags_blanks:
            line[blank], above[blank] = len(knots), 0.0
        return line, above


@dataclass(frozen=True, eq=False)
class CategoryCode:
    """How a category becomes 0/1 columns: one for each group of levels, or just one for two
    groups."""

    name: str
    groups: tuple[str, ...]  # the levels, then RARE and BLANK if they occur
    levels: dict[str, int]  # the group of every value seen in training
    blank: int  # the group of blanks, or UNSEEN
    shares: tuple[float, ...]  # of training rows, by group

    @property
    def labels(self) -> list[str]:
        """A label for each of its columns."""
        return list(self.groups[1:] if len(self.groups) == 2 else self.groups)

    @property
    def lines(self) -> Floats:
        """A matrix of the column values: a row for each group, and a last row for an unseen value,
        which gets the training average."""
        rows = np.vstack([np.eye(len(self.groups)), self.shares])
        return rows[:, -len(self.labels) :]

    def write(self, values: pd.Series, out: Floats) -> None:
        """Write the columns for these values into `out`. An unseen value gets the training
        average."""
        codes = level_codes(values, self.levels, self.blank)
        columns = codes - (len(self.groups) - len(self.labels))  # the first of two groups has none
        out[:] = 0.0
        out[np.flatnonzero(columns >= 0), columns[columns >= 0]] = 1.0
        out[codes == UNSEEN] = self.shares[-len(self.labels) :]

    def place(self, values: pd.Series) -> tuple[Ints, Floats]:
        """Locate values among the `lines`, as `Packed` stores them.

        Returns the index of each value's line, and zeros, since a level never lies between two
        lines.
        """
        codes = level_codes(values, self.levels, self.blank)
        return codes % (len(self.groups) + 1), np.zeros(len(codes))


Code = NumberCode | CategoryCode


def ramp_count(rows: int) -> int:
    """How many ramps a curve gets with so many training rows, if its number has enough values."""
    return int(np.clip(rows // ROWS_A_RAMP, FEWEST_RAMPS, MOST_RAMPS))


def _knots(numbers: Floats, weights: Floats | None) -> tuple[float, ...]:
    """A curve's knots: the values themselves if few, or else quantiles, closer towards the
    tails."""
    ramps = ramp_count(len(numbers))
    values = np.unique(numbers)
    if len(values) > max(ramps + 1, FEW_VALUES):
        even = np.linspace(0.0, 1.0, ramps + 1)
        # The ends are clipped so that one wild value does not flatten a ramp.
        shares = np.clip((even + np.sin(even * np.pi / 2) ** 2) / 2, 0.005, 0.995)
        values = np.unique(weighted.quantiles(numbers, shares, weights))
        if len(values) <= ramps:  # one value, often zero, took several knots: spread the rest
            shares = np.linspace(0.0, 1.0, ramps + 3 - len(values))[1:-1]
            rest = ~np.isin(numbers, values)
            extra = weighted.quantiles(numbers[rest], shares, weighted.pick(weights, rest))
            values = np.unique([*values, *extra])
    return tuple(values.tolist()) if len(values) > 1 else ()


def _learn_number(
    name: str, values: pd.Series, preparation: Preparation, weights: Floats | None, odd: OddValues
) -> NumberCode:
    numbers = as_numbers(values).clip(*odd.limits) if odd.limits else as_numbers(values)
    blank, is_date = np.isnan(numbers), values.dtype.kind == "M"
    filled, filled_weights = numbers[~blank], weighted.pick(weights, ~blank)
    fill = weighted.median(filled, filled_weights) if len(filled) else 0.0
    flags = blank.sum() >= FEWEST_ROWS
    if preparation.shape != "linear":
        knots = _knots(filled, filled_weights) or (fill, float(np.nextafter(fill + 1, np.inf)))
        return NumberCode(name, is_date, fill, knots=knots, flags_blanks=bool(flags))
    mean, spread = 0.0, 1.0
    if preparation.scale == "standard":
        mean, spread = Units.learn(np.where(blank, fill, numbers), weights, fill)
    return NumberCode(name, is_date, fill, mean, spread, (), bool(flags and odd.codes), odd.limits)


def _learn_category(
    name: str, values: pd.Series, preparation: Preparation, weights: Floats | None, odd: OddValues
) -> CategoryCode:
    counts = {str(level): int(n) for level, n in values.value_counts().items() if n}
    kept = sorted(counts, key=lambda level: (-counts[level], level))
    if most := preparation.max_levels:
        common = kept if len(kept) <= FEW_LEVELS else [v for v in kept if counts[v] >= FEWEST_ROWS]
        kept = [level for level in common if level not in odd.rare][:most]
    groups = sorted(kept)
    position = {level: k for k, level in enumerate(groups)}
    rows = [counts[level] for level in groups]
    levels = {level: position.get(level, len(groups)) for level in sorted(counts)}
    blanks = int(values.isna().sum())
    for label, size in ((RARE, len(values) - blanks - sum(rows)), (BLANK, blanks)):
        if size:
            groups.append(label)
            rows.append(size)
    shares = tuple(size / len(values) for size in rows)
    blank = len(groups) - 1 if blanks else UNSEEN
    if weights is not None:
        shares = tuple(np.bincount(level_codes(values, levels, blank), weights) / weights.sum())
    return CategoryCode(name, tuple(groups), levels, blank, shares)


@dataclass(frozen=True, eq=False)
class Encoding:
    """How all attributes become the columns of one matrix."""

    codes: tuple[Code, ...]
    units: Units | None = None  # of the target, if that is a number

    @classmethod
    def learn(
        cls,
        frame: pd.DataFrame,
        preparation: Preparation,
        weights: Floats | None = None,
        odd: Mapping[str, OddValues] | None = None,
    ) -> "Encoding":
        """Learn a code for each column of `frame`, which holds training rows."""

        def learn(name: str, values: pd.Series) -> Code:
            cancellation.check()
            learner = _learn_number if values.dtype.kind in "fM" else _learn_category
            return learner(name, values, preparation, weights, (odd or {}).get(name, OddValues()))

        return cls(tuple(learn(str(name), values) for name, values in frame.items()))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The attributes' names, in the order of their columns."""
        return tuple(code.name for code in self.codes)

    @cached_property
    def starts(self) -> Ints:
        """Column offsets: attribute j has the columns from starts[j] up to starts[j + 1]."""
        return np.cumsum([0] + [len(code.labels) for code in self.codes])

    @property
    def score_unit(self) -> float:
        """What one point of a fit's score is worth in the label's own units."""
        return self.units.spread if self.units else 1.0

    def span(self, attribute: int) -> slice:
        """The matrix columns of one attribute."""
        return slice(self.starts[attribute], self.starts[attribute + 1])

    def columns(self, attributes: Sequence[int]) -> Ints:
        """The matrix columns of these attributes, ascending."""
        owners = np.repeat(np.arange(len(self.codes)), np.diff(self.starts))
        return np.flatnonzero(np.isin(owners, attributes))

    def signs(self, directions: Ints) -> Floats:
        """Each column's sign constraint, from its attribute's direction. A blank's column has
        none."""
        signs = np.repeat(directions, np.diff(self.starts)).astype(float)
        for code, end in zip(self.codes, self.starts[1:], strict=True):
            if isinstance(code, NumberCode) and code.flags_blanks:
                signs[end - 1] = 0.0
        return signs

    def check_size(self, rows: int) -> None:
        """Raise a SizeError if a dense matrix with so many rows would be too large."""
        width = int(self.starts[-1])
        if width > MOST_COLUMNS or width * rows > MOST_CELLS:
            widest = max(self.codes, key=lambda code: len(code.labels))
            raise SizeError(
                f"Encoded, the table would be {rows:,} rows by {width:,} columns; the limits "
                f"are {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. Drop attributes (the "
                f"widest is '{widest.name}'), keep fewer levels, or use a sample of the rows.",
                "drop",
                "max_levels",
            )

    def matrix(self, frame: pd.DataFrame) -> Floats:
        """Encode a frame as a dense, column-major matrix."""
        self.check_size(len(frame))
        x = np.empty((len(frame), self.starts[-1]), order="F")
        for j, code in enumerate(self.codes):
            cancellation.check()
            code.write(frame[code.name], x[:, self.span(j)])
        return x

    def encode(self, frame: pd.DataFrame) -> Encoded:
        """Encode a frame as a matrix, which is `Packed` if it is large and has no straight
        lines."""
        width = self.starts[-1]
        is_small = width <= MOST_COLUMNS and width * len(frame) <= DENSE_CELLS
        if is_small or any(isinstance(code, NumberCode) and not code.knots for code in self.codes):
            return self.matrix(frame)
        shape = len(self.codes), len(frame)
        line, above = np.empty(shape, np.uint32), np.empty(shape)
        for j, code in enumerate(self.codes):
            cancellation.check()
            line[j], above[j] = code.place(frame[code.name])
        return Packed([code.lines for code in self.codes], line, above)
