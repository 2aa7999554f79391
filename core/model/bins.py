"""A column cut into a few bins whose words say exactly who is in them."""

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
from churnsift.core.table.load import Learnt
from churnsift.core.table.profile import round_edges
from churnsift.core.table.values.customers import head_counts
from churnsift.core.table.values.numeric import as_numbers, level_codes

FEWEST = 10  # customers that a named value, a group or a segment must have
MOST_VALUES, MOST_LEVELS = 10, 60
OTHERS = "a rarer value"


class Bins(Attribute):
    """A category has a bin for each level and one for its other values. A number's bin k runs
    from edge k − 1 to under edge k. The last bin holds the blanks."""

    kind: Literal["number", "date", "category"]
    levels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    only: tuple[float | None, ...] = ()  # for each bin of a number, its value if it has but one
    whole: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.kind != "category" and len(self.only) != len(self.edges) + 1:
            raise ValueError("there must be one bin more than there are edges")
        if (np.diff(self.edges) <= 0).any():
            raise ValueError("edges must ascend")
        if self.kind == "date" and any(abs(day or 0) > 1e7 for day in (*self.edges, *self.only)):
            raise ValueError("a date is impossible")
        return self

    @property
    def blank(self) -> int:
        return (len(self.levels) if self.kind == "category" else len(self.edges)) + 1

    @property
    def size(self) -> int:
        return self.blank + 1

    @property
    def is_flag(self) -> bool:
        return self.only == (0, 1)

    @property
    def learnt(self) -> Learnt:
        levels = {self.name: self.levels} if self.kind == "category" else {}
        return Learnt({self.name: self.kind}, levels, {self.name: self.notation})

    def codes(self, values: pd.Series) -> Ints:
        if self.kind == "category":
            codes = level_codes(values, {v: k for k, v in enumerate(self.levels)}, self.blank)
            return np.where(codes < 0, len(self.levels), codes)
        numbers = as_numbers(values)
        codes = np.searchsorted(self.edges, numbers, side="right")
        return np.where(np.isnan(numbers), self.blank, codes)

    def are_strange(self, values: pd.Series) -> Flags:
        """Which numbers the words of their bin are not true of."""
        if self.kind != "number":
            return np.zeros(len(values), bool)
        numbers, only = as_numbers(values), np.array([*self.only, None], float)[self.codes(values)]
        return (np.abs(numbers - only) > 0) | (self.whole & (numbers > np.floor(numbers)))

    def worded_for(self, values: pd.Series) -> Self:
        """The same bins, with words that are exact for these values."""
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
            whole=all((own == np.floor(own)).all() for own in (numbers, np.array(self.edges))),
        )

    def label(self, bins: Sequence[int], names: Names = REAL) -> str:
        """Of some of a category's bins, of a run of a number's, or of the blanks."""
        if self.kind == "category":
            texts = [*(names.value(self.name, level) for level in self.levels), OTHERS, "blank"]
            return " or ".join(texts[k] for k in bins)
        if bins[0] == self.blank:
            return self.blanks
        only = self.only[bins[0]] if len(bins) == 1 else None
        if only is not None and self.kind == "number":
            if (given := names.value(self.name, exact(only))) != exact(only):
                return given
            if self.is_flag and names.key is not None:
                return "yes" if only else "no"
        text = self._range(bins[0], bins[-1]) if only is None else self._spelt(only)
        return text + self.unit

    def condition(self, bins: Sequence[int], names: Names) -> str:
        return condition(names(self.name), self.label(bins, names), names)

    def _spelt(self, value: float) -> str:
        return shown(value, "date") if self.kind == "date" else exact(value)

    def _range(self, first: int, last: int) -> str:
        less, more = ("earlier", "later") if self.kind == "date" else ("less", "more")
        if first == 0 and last == len(self.edges):
            return "not blank"
        low = self._spelt(self.edges[first - 1]) if first else ""
        if last == len(self.edges):
            below = self.only[first - 1]  # such as a mass at zero, far under the next value
            if (
                first == 1
                and self.kind == "number"
                and below is not None
                and self.edges[0] - below > 1
            ):
                return f"above {self._spelt(below)}"
            return f"{low} or {more}"
        highest = self.only[last]
        if highest is None and not self.whole:
            return f"{low} to " * bool(first) + f"under {self._spelt(self.edges[last])}"
        high = self._spelt(self.edges[last] - 1 if highest is None else highest)
        return f"{low} to {high}" if first else f"{high} or {less}"


def _edges(numbers: Floats, is_date: bool, most: int) -> Floats:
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
    deciding: Ints | slice = slice(None),
    most: int = 10,
    customers: Ints | None = None,
) -> Bins:
    """The rows `deciding` place the edges. The words hold for all rows. `customers` has a code for
    each row's, if some have several."""
    name = str(values.name)
    if values.dtype.kind not in "fM":
        codes, levels = pd.factorize(values.iloc[deciding], sort=True)
        heads = head_counts(codes + 1, len(levels) + 1, pick(customers, deciding))[1:]
        counts = pd.Series(heads, levels)
        common = counts[counts >= FEWEST].sort_values(ascending=False, kind="stable")
        return Bins(name=name, kind="category", levels=tuple(map(str, common.index[:MOST_LEVELS])))
    is_date = values.dtype.kind == "M"
    numbers = as_numbers(values.iloc[deciding])
    numbers = (np.floor(numbers) if is_date else numbers)[np.isfinite(numbers)]
    edges = _edges(numbers, is_date, most)
    edges = np.unique(np.ceil(edges)) if (numbers == np.floor(numbers)).all() else edges
    kind: Literal["number", "date"] = "date" if is_date else "number"
    only = (None,) * (len(edges) + 1)
    return Bins(
        name=name, kind=kind, notation=notation, edges=tuple(edges.tolist()), only=only
    ).worded_for(values)
