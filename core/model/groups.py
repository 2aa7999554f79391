"""Each attribute of a model as a group of customers that anybody can count.

The group is the run of bins, or the few levels, whose churn lies furthest above everybody else's
in standard errors. Training and validation rows choose it, and all rows are counted. An effect
holds the other attributes fixed and a count does not, so the two can disagree.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.record import Record
from churnsift.core.base.weighted import effective_size, pick
from churnsift.core.base.wording import counted, percent
from churnsift.core.features.folds import known_rows
from churnsift.core.model.bins import FEWEST, Bins, make_bins
from churnsift.core.model.evidence import Count
from churnsift.core.model.formula import FLAT, Effect, Formula
from churnsift.core.schema.display import Names
from churnsift.core.table.table import Table
from churnsift.core.table.values.customers import head_counts

CLEAR = {1: 3.0, 2: 4.0}  # standard errors, by attributes: two offer far more groups to try
ODDS = 1.4  # of leaving, against everybody else; with many rows, any difference would be clear
SMALLEST = 0.005  # a group's share of the rows
PEAK_BINS, PEAK_SHARE = 20, 0.005  # a rarer value is not worth an audience's attention
RECURRING = 0.75  # with fewer customers for each row, as with contracts, groups are of rows
MOST_NAMED = 3  # levels in one group

Run = tuple[int, ...]


class Group(Record):
    bins: dict[str, Run]  # by attribute; a customer is in one of each attribute's
    customers: Annotated[Count, Field(gt=0)]
    churners: Count

    @property
    def rate(self) -> float:
        return self.churners / self.customers


class Driver(Record):
    """An attribute, or a pair of them."""

    names: Annotated[tuple[str, ...], Field(min_length=1, max_length=2)]
    group: Group | None  # None if none stands out
    scored_highest: Group | None = None  # by the model's effect, if the counts do not bear it out
    finer: Bins | None = None  # that group's own bins, since a peak can be narrow


class Tally(Record):
    """By an attribute's bins, or along the rows of a pair's. Too few to tell count as none."""

    names: tuple[str, ...]
    customers: tuple[Count, ...]
    churners: tuple[Count, ...]


class Counts(Record):
    everyone: Group
    bins: dict[str, Bins]
    drivers: tuple[Driver, ...]
    tallies: tuple[Tally, ...] = ()
    is_dated: bool = False  # a row is a customer at a date
    horizon: PositiveInt | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        sizes = {name: bins.size for name, bins in self.bins.items()}
        for own in self.drivers:
            finer = {own.finer.name: own.finer.size} if own.finer else {}
            for group, known in ((own.group, sizes), (own.scored_highest, finer)):
                for name, run in group.bins.items() if group else ():
                    if not run or not 0 <= min(run) <= max(run) < known.get(name, 0):
                        raise ValueError(f"a group is not within the bins of '{name}'")
        for tally in self.tallies:
            cells = np.prod([sizes.get(name, 0) for name in tally.names])
            if not len(tally.customers) == len(tally.churners) == cells:
                raise ValueError("a tally must have a count for each bin")
        return self

    def title(self, bins: dict[str, Run], names: Names) -> str:
        return ", and ".join(self.bins[name].condition(run, names) for name, run in bins.items())

    @property
    def left(self) -> str:
        return f"left within {counted(self.horizon, 'day')}" if self.horizon else "left"

    def count(self, group: Group) -> str:
        who = "rows, of which" if self.is_dated else "customers, of whom"
        share = percent(group.customers / self.everyone.customers)
        return f"{share} of {who} {percent(group.rate)} {self.left}"

    @property
    def against(self) -> str:
        return f", against {percent(self.everyone.rate)} overall"

    def tally(self, names: Sequence[str]) -> Tally | None:
        return next((tally for tally in self.tallies if tally.names == tuple(names)), None)


class GroupFinder:
    """One table's groups, for any number of models."""

    def __init__(self, table: Table) -> None:
        self._table, self._known = table, known_rows(table)
        self._binned: dict[str, tuple[Bins, Ints]] = {}
        w = np.ones(len(self._known)) if table.weights is None else table.weights[self._known]
        self._worth = effective_size(w, table.dependent_rows(self._known))
        people = head_counts(np.zeros_like(self._known), 1, pick(table.customer_codes, self._known))
        self._fewest = max(FEWEST, SMALLEST * people[0])

    def _bins(self, name: str) -> tuple[Bins, Ints]:
        if name not in self._binned:
            values = self._table.frame[name]
            notation = next(c.notation for c in self._table.columns if c.name == name)
            bins = make_bins(values, notation, self._known, customers=self._table.customer_codes)
            self._binned[name] = bins, bins.codes(values).astype(np.int16)
        return self._binned[name]

    def _cells(self, names: Sequence[str], rows: Ints | slice) -> np.ndarray:
        """The different customers, then the rows' and the churners' weights, each with an axis
        for each attribute."""
        shape, table = [self._bins(name)[0].size for name in names], self._table
        codes = np.ravel_multi_index([self._bins(name)[1][rows] for name in names], shape)
        w = np.ones(len(codes)) if table.weights is None else table.weights[rows]
        size = int(np.prod(shape))
        sums = [np.bincount(codes, own, size) for own in (w, w * table.churned[rows])]
        heads = head_counts(codes, size, pick(table.customer_codes, rows))
        return np.reshape([heads, *sums], (3, *shape))

    def _group(self, bins: dict[str, Run]) -> Group:
        cells = self._cells(list(bins), slice(None))
        _, customers, churners = (own[np.ix_(*bins.values())].sum() for own in cells)
        return Group(bins=bins, customers=float(customers), churners=float(churners))

    def _runs(self, name: str) -> list[Run]:
        bins, (rows, customers, churners) = self._bins(name)[0], self._cells([name], self._known)
        if bins.kind != "category":
            runs = [range(i, j + 1) for j in range(bins.blank) for i in range(j + 1)]
            return [(bins.blank,), *(tuple(r) for r in runs if rows[r[0]] and rows[r[-1]])]
        named = [k for k in np.flatnonzero(rows >= FEWEST).tolist() if k != len(bins.levels)]
        rate = churners.sum() / customers.sum()
        named.sort(key=lambda k: -(churners[k] - rate * customers[k]) / customers[k] ** 0.5)
        several = [tuple(named[:count]) for count in range(2, min(MOST_NAMED, len(named)) + 1)]
        return [(bins.blank,), *((k,) for k in named), *several]

    def _standing_out(self, names: Sequence[str]) -> tuple[float, Group | None]:
        """The group that stands out most, and by how many standard errors."""
        cells, runs = self._cells(names, self._known), [self._runs(name) for name in names]
        _, total, left = cells.reshape(3, -1).sum(axis=1)
        members = [
            np.array([np.isin(np.arange(size), run) for run in own], float)
            for own, size in zip(runs, cells.shape[1:], strict=True)
        ]
        rows, customers, churners = reduce(lambda c, m: np.tensordot(c, m, (1, 1)), members, cells)
        share, rate = customers / total, left / total
        usable = (rows >= self._fewest) & (cells[0].sum() - rows >= FEWEST)
        others, rest = left - churners, total - customers
        usable &= churners * (rest - others) > ODDS * others * (customers - churners)
        spread = np.sqrt(np.where(usable, share * (1 - share), 1) * rate * (1 - rate) / self._worth)
        z = np.where(usable, (churners / total - rate * share) / spread, 0.0)
        best = np.unravel_index(z.round(9).argmax(), z.shape)
        if z[best] < CLEAR[len(names)]:
            return 0.0, None
        group = self._group({n: own[k] for n, own, k in zip(names, runs, best, strict=True)})
        return (float(z[best]), group) if group.rate > self._table.average() else (0.0, None)

    def _driver(self, term: Effect, group: Group | None) -> Driver:
        table, driver = self._table, Driver(names=(term.name,), group=group)
        values, (coarse, places) = table.frame[term.name], self._bins(term.name)
        bins = make_bins(values, coarse.notation, self._known, PEAK_BINS, table.customer_codes)
        codes, points = bins.codes(values), term.points(table.frame[[term.name]])[self._known]
        rows, sums = (np.bincount(codes[self._known], own, bins.size) for own in (None, points))
        heads = head_counts(codes[self._known], bins.size, pick(table.customer_codes, self._known))
        is_large = (heads >= FEWEST) & (rows >= PEAK_SHARE * rows.sum())
        means = np.where(is_large, sums / rows.clip(1), np.nan)
        if np.isnan(means).all() or np.nanmax(means) - np.nanmin(means) < FLAT:
            return driver
        peak = int(np.nanargmax(means))
        level = np.flatnonzero(means > means[peak] - FLAT)  # a flat stretch is no peak
        if bins.kind != "category":
            breaks = np.flatnonzero((np.diff(level) > 1) | (level[1:] == bins.blank)) + 1
            level = next(run for run in np.split(level, breaks) if peak in run)
        elif len(level) > MOST_NAMED:
            return driver
        w = np.isin(codes, level) * (1.0 if table.weights is None else table.weights)
        top = Group(
            bins={term.name: tuple(level.tolist())},
            customers=float(w.sum()),
            churners=float(w @ table.churned),
        )
        if group and top.rate > table.average():
            inside = np.isin(places[self._known], group.bins[term.name])
            if points[inside].mean() >= points.mean():
                return driver
        return driver.replace(scored_highest=top, finer=bins)

    def _tally(self, names: Sequence[str]) -> Tally:
        rows, *counts = self._cells(names, slice(None)).reshape(3, -1)
        kind = int if self._table.weights is None else float
        customers, churners = (
            tuple((own * (rows >= FEWEST)).astype(kind).tolist()) for own in counts
        )
        return Tally(names=tuple(names), customers=customers, churners=churners)

    def counts(self, formula: Formula, tallied: bool = True) -> Counts:
        """A pair's group takes the place of its attributes that have none of their own."""
        names, table = list(formula.inputs), self._table
        alone = {name: self._standing_out([name]) for name in names}
        pairs = []
        for pair in formula.main_pairs:
            z, group = self._standing_out(pair.names)
            if z > max(alone[name][0] for name in pair.names):
                pairs.append(Driver(names=pair.names, group=group))
        drivers = [
            self._driver(t, group)
            for t in formula.terms
            if (group := alone[t.name][1]) or not any(t.name in pair.names for pair in pairs)
        ]
        subjects = [*((name,) for name in names), *(pair.names for pair in formula.pairs)]
        weights: Floats = np.ones(len(table.churned)) if table.weights is None else table.weights
        return Counts(
            everyone=Group(
                bins={}, customers=float(weights.sum()), churners=float(weights @ table.churned)
            ),
            bins={name: self._bins(name)[0] for name in names},
            drivers=tuple(sorted([*drivers, *pairs], key=lambda d: min(map(names.index, d.names)))),
            tallies=tuple(map(self._tally, subjects)) if tallied else (),
            is_dated=bool(table.dated_by) or table.people() < RECURRING * len(table.frame),
            horizon=table.horizon,
        )
