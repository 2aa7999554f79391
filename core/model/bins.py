"""A column cut into a few bins, with labels that are true of every row in them."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import exact, shown
from churnsift.core.model.formula import Attribute
from churnsift.core.schema.display import REAL, Names, condition
from churnsift.core.schema.notation import Notation
from churnsift.core.table.load import TrainedColumns
from churnsift.core.table.profile import round_edges
from churnsift.core.table.values.customers import head_counts
from churnsift.core.table.values.numeric import as_numbers, level_codes

FEWEST_CUSTOMERS = 10  # that a named value, a group or a segment must have
MOST_VALUES, MOST_LEVELS = 10, 60
OTHERS = "a rarer value"


class Bins(Attribute):
    """The bins of one column. A category has a bin for each level and one for its other values. A
    number's bin k runs from edge k − 1 to under edge k. The last bin holds the blanks."""

    kind: Literal["number", "date", "category"]
    levels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    only: tuple[float | None, ...] = ()  # for each bin of a number, its value if it has only one
    whole: bool = False  # all values and edges are whole numbers

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.kind != "category" and len(self.only) != len(self.edges) + 1:
            raise ValueError("there must be one bin more than there are edges")
        if (np.diff(self.edges) <= 0).any():
            raise ValueError("edges must ascend")
        if self.kind == "date" and any(abs(day or 0) > 1e7 for day in (*self.edges, *self.only)):
            raise ValueError("a date is impossible")
        return self

    @property
    def blank(self) -> int:
        """The index of the bin of blanks."""
        return (len(self.levels) if self.kind == "category" else len(self.edges)) + 1

    @property
    def size(self) -> int:
        """The number of bins, the blanks' included."""
        return self.blank + 1

    @property
    def trained(self) -> TrainedColumns:
        """How to read this column in another file as it was read in training."""
        levels = {self.name: self.levels} if self.kind == "category" else {}
        return TrainedColumns({self.name: self.kind}, levels, {self.name: self.notation})

    def codes(self, values: pd.Series) -> Ints:
        """The index of each value's bin."""
        if self.kind == "category":
            codes = level_codes(values, {v: k for k, v in enumerate(self.levels)}, self.blank)
            return np.where(codes < 0, len(self.levels), codes)
        numbers = as_numbers(values)
        codes = np.searchsorted(self.edges, numbers, side="right")
        return np.where(np.isnan(numbers), self.blank, codes)

    def contradict_labels(self, values: pd.Series) -> Flags:
        """For each value, whether its bin's label is false of it, as the label "2" is of 2.5."""
        if self.kind != "number":
            return np.zeros(len(values), bool)
        numbers, only = as_numbers(values), np.array([*self.only, None], float)[self.codes(values)]
        return (np.abs(numbers - only) > 0) | (self.whole & (numbers > np.floor(numbers)))

    def worded_for(self, values: pd.Series) -> Self:
        """The same bins, with labels that are exact for these values."""
        if self.kind == "category":
            return self
        numbers = as_numbers(values.dropna())
        numbers = np.floor(numbers) if self.kind == "date" else numbers
        codes = np.searchsorted(self.edges, numbers, side="right")
        low, high = np.full(self.blank, np.inf), np.full(self.blank, -np.inf)
        np.minimum.at(low, codes, numbers)
        np.maximum.at(high, codes, numbers)
        ends = zip(low.tolist(), high.tolist(), strict=True)
        return self.replace(
            only=tuple(a if a == b and np.isfinite(a) else None for a, b in ends),
            whole=all((x == np.floor(x)).all() for x in (numbers, np.array(self.edges))),
        )

    def label(self, bins: Sequence[int], names: Names = REAL) -> str:
        """The words for some of a category's bins, a run of a number's bins, or the blanks."""
        if self.kind == "category":
            texts = [*(names.value(self.name, level) for level in self.levels), OTHERS, "blank"]
            return " or ".join(texts[k] for k in bins)
        if bins[0] == self.blank:
            return self.blanks
        only = self.only[bins[0]] if len(bins) == 1 else None
        if only is not None and self.kind == "number":
            if (display_name := names.value(self.name, exact(only))) != exact(only):
                return display_name
            if self.only == (0, 1) and names.key is not None:
                return "yes" if only else "no"
        text = self._range_label(bins[0], bins[-1]) if only is None else self._shown(only)
        return text + self.unit

    def condition(self, bins: Sequence[int], names: Names) -> str:
        """The label of these bins, with the column's name."""
        return condition(names(self.name), self.label(bins, names), names)

    def _shown(self, value: float) -> str:
        return shown(value, "date") if self.kind == "date" else exact(value)

    def _range_label(self, first: int, last: int) -> str:
        less, more = ("earlier", "later") if self.kind == "date" else ("less", "more")
        if first == 0 and last == len(self.edges):
            return "not blank"
        low = self._shown(self.edges[first - 1]) if first else ""
        if last == len(self.edges):
            below = self.only[first - 1]  # such as a mass at zero, far under the next value
            follows_first_bin = first == 1 and self.kind == "number"
            if follows_first_bin and below is not None and self.edges[0] - below > 1:
                return f"above {self._shown(below)}"
            return f"{low} or {more}"
        highest = self.only[last]
        if highest is None and not self.whole:
            under = f"under {self._shown(self.edges[last])}"
            return f"{low} to {under}" if first else under
        high = self._shown(self.edges[last] - 1 if highest is None else highest)
        return f"{low} to {high}" if first else f"{high} or {less}"


def _edges(numbers: Floats, is_date: bool, most: int) -> Floats:
    """An edge at each value if there are few, and otherwise round edges for about `most` bins."""
    distinct = np.unique(numbers)
    if len(distinct) <= MOST_VALUES:
        return distinct[1:]
    edges = round_edges(numbers, most)
    if is_date and np.ptp(numbers) > 60 * most:  # people count in months
        edges = edges.astype(np.int64).astype("M8[D]").astype("M8[M]").astype("M8[D]").astype(float)
    return np.unique(edges[edges > distinct[0]])


def make_bins(
    values: pd.Series,
    notation: Notation,
    training_rows: Ints | slice = slice(None),
    most: int = 10,
    customers: Ints | None = None,
) -> Bins:
    """Cut a column into bins. Only `training_rows` choose the edges or levels, but the labels hold
    for all rows. `customers` has each row's customer, if some have several rows."""
    name = str(values.name)
    if values.dtype.kind not in "fM":
        codes, levels = pd.factorize(values.iloc[training_rows], sort=True)
        with_blanks = head_counts(codes + 1, len(levels) + 1, pick(customers, training_rows))
        counts = pd.Series(with_blanks[1:], levels)
        common = counts[counts >= FEWEST_CUSTOMERS].sort_values(ascending=False, kind="stable")
        return Bins(name=name, kind="category", levels=tuple(map(str, common.index[:MOST_LEVELS])))
    is_date = values.dtype.kind == "M"
    numbers = as_numbers(values.iloc[training_rows])
    numbers = (np.floor(numbers) if is_date else numbers)[np.isfinite(numbers)]
    edges = _edges(numbers, is_date, most)
    edges = np.unique(np.ceil(edges)) if (numbers == np.floor(numbers)).all() else edges
    kind: Literal["number", "date"] = "date" if is_date else "number"
    only = (None,) * (len(edges) + 1)
    bins = Bins(name=name, kind=kind, notation=notation, edges=tuple(edges.tolist()), only=only)
    return bins.worded_for(values)
