"""For each attribute of a model, a group of customers whose high churn shows in plain counts.

The group is the run of bins (see `cells.py`) whose churn lies furthest above everybody else's, in
standard errors. Training and validation rows choose it, and all rows are counted. The model's
effect holds the other attributes fixed and a count does not, so the two can disagree.
"""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.record import Record
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, percent
from churnsift.core.model.bins import FEWEST_CUSTOMERS, Bins, make_bins
from churnsift.core.model.cells import MOST_NAMED, Run, membership
from churnsift.core.model.churn_cells import ChurnCells, excess_z, odds_ratio
from churnsift.core.model.evidence import Count
from churnsift.core.model.formula import FLAT, Effect, Formula
from churnsift.core.schema.display import Names, all_of
from churnsift.core.table.table import Table
from churnsift.core.table.values.customers import head_counts

LEAST_Z = {1: 3.0, 2: 4.0}  # by the number of attributes: two offer far more groups to try
LEAST_ODDS_RATIO = 1.4  # against everybody else; with many rows, any ratio would be significant
# A group of nearly all customers says little, so one that large must also beat everybody's odds.
LARGE_SHARE, LEAST_LIFT = 0.7, 1.2
CLAUSE_ODDS_RATIO = 2.0  # of a pair's group, against either of its clauses alone
BAND_LEAD = 1.0  # in standard errors, that a range with two ends must have over a simpler one
LEAST_SHARE = 0.005  # of the customers, that a group must have
PAIRS_TRIED, MOST_PAIRS = 15, 5  # the model's strongest, and those of them that get a group
PEAK_BINS, PEAK_SHARE = 20, 0.005  # a rarer value is not worth an audience's attention
RECURRING = 0.75  # with fewer customers for each row, as with contracts, groups are of rows


class Group(Record):
    """The customers in some bins of one or two attributes, and how many of them churned."""

    bins: dict[str, Run]  # by attribute; a customer is in one of each attribute's
    customers: Annotated[Count, Field(gt=0)]
    churners: Count

    @property
    def rate(self) -> float:
        """The group's churn rate."""
        return self.churners / self.customers


class Driver(Record):
    """An attribute or a pair, with the group in which its churn stands out."""

    names: Annotated[tuple[str, ...], Field(min_length=1, max_length=2)]
    group: Group | None  # None if none stands out
    scored_highest: Group | None = None  # by the model's effect, if the counts do not bear it out
    finer: Bins | None = None  # that group's own bins, since a peak can be narrow


class Tally(Record):
    """The customers and churners in each bin of an attribute, or in each cell of a pair's flattened
    grid. A cell with too few customers to disclose holds 0."""

    names: tuple[str, ...]
    customers: tuple[Count, ...]
    churners: tuple[Count, ...]


class Counts(Record):
    """A model's groups and tallies on its whole table, and the words for them."""

    everyone: Group
    bins: dict[str, Bins]
    drivers: tuple[Driver, ...]
    tallies: tuple[Tally, ...] = ()
    is_dated: bool = False  # a row is a customer at a date
    horizon: PositiveInt | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        sizes = {name: bins.size for name, bins in self.bins.items()}
        for driver in self.drivers:
            finer = {driver.finer.name: driver.finer.size} if driver.finer else {}
            for group, known in ((driver.group, sizes), (driver.scored_highest, finer)):
                for name, run in group.bins.items() if group else ():
                    if not run or not 0 <= min(run) <= max(run) < known.get(name, 0):
                        raise ValueError(f"a group is not within the bins of '{name}'")
        for tally in self.tallies:
            cells = np.prod([sizes.get(name, 0) for name in tally.names])
            if not len(tally.customers) == len(tally.churners) == cells:
                raise ValueError("a tally must have a count for each bin")
        return self

    def title(self, bins: dict[str, Run], names: Names) -> str:
        """A group's condition in words, with one clause for each attribute."""
        return all_of([self.bins[name].condition(run, names) for name, run in bins.items()])

    @property
    def left(self) -> str:
        """The verb for churning, with the horizon if the label has one."""
        return f"left within {counted(self.horizon, 'day')}" if self.horizon else "left"

    def count(self, group: Group) -> str:
        """A group's size and churn, as in "20% of customers, of whom 45% left"."""
        who = "rows, of which" if self.is_dated else "customers, of whom"
        share = percent(group.customers / self.everyone.customers)
        return f"{share} of {who} {percent(group.rate)} {self.left}"

    @property
    def against(self) -> str:
        """A clause such as ", against 27% overall", to follow a phrase from `count`."""
        return f", against {percent(self.everyone.rate)} overall"

    def tally(self, names: Sequence[str]) -> Tally | None:
        """The tally of an attribute or a pair, or None if there is no such tally."""
        return next((tally for tally in self.tallies if tally.names == tuple(names)), None)


class GroupFinder:
    """Finds the groups in one table, and keeps them for any number of models."""

    def __init__(self, table: Table) -> None:
        self._table, self._cells = table, ChurnCells(table)
        self._known, self._weights = self._cells.known, self._cells.weights
        people = head_counts(np.zeros_like(self._known), 1, pick(table.customer_codes, self._known))
        self._fewest = max(FEWEST_CUSTOMERS, LEAST_SHARE * people[0])
        self._found: dict[tuple[str, ...], tuple[float, Group | None]] = {}

    def _group_of_rows(self, bins: dict[str, Run], w: Floats) -> Group:
        """The group whose rows have the weights `w`, which are 0 for all other rows."""
        return Group(bins=bins, customers=float(w.sum()), churners=float(w @ self._table.churned))

    def _group(self, bins: dict[str, Run]) -> Group:
        """The group in these bins, counted on all rows."""
        cells = self._cells.sums(list(bins), slice(None), self._table.churned)
        _, customers, churners = (sums[np.ix_(*bins.values())].sum() for sums in cells)
        return Group(bins=bins, customers=float(customers), churners=float(churners))

    def _are_bands(self, name: str, runs: Sequence[Run]) -> Floats:
        """1 for each run that is a range of a number with both a low and a high end, else 0."""
        bins = self._cells.bins(name)[0]
        is_number = bins.kind != "category"
        return np.array([is_number and 0 < r[0] <= r[-1] < bins.blank - 1 for r in runs], float)

    def _has_safe_slice(self, names: Sequence[str], runs: list[list[Run]], scale: float) -> Flags:
        """For each group, whether its customers in some bin of one attribute are clearly safer
        than everybody. `scale` turns weights into independent rows."""
        sums = scale * self._cells.sums(names, self._known, self._table.churned)[1:]
        everyone = sums.sum(axis=tuple(range(1, sums.ndim)), keepdims=True)
        members = list(map(membership, runs, sums.shape[1:]))

        def is_safe(slices: Floats) -> Flags:
            return excess_z(slices, everyone) < -LEAST_Z[len(names)]

        if len(names) == 1:
            return members[0] @ is_safe(sums) > 0
        first, second = members
        return first @ is_safe(sums @ second.T) + is_safe(first @ sums) @ second.T > 0

    def _is_telling(self, sums: Floats, totals: Floats) -> Flags:
        """For each group, whether it and the rest are large enough to name, and far enough apart
        in churn to act on. The arrays are those of `Cells.by_run`."""
        inside, everyone = sums[1:], totals[1:].reshape(2, *[1] * (sums.ndim - 1))
        is_large = (sums[0] >= self._fewest) & (totals[0] - sums[0] >= FEWEST_CUSTOMERS)
        is_apart = odds_ratio(inside, everyone - inside) > LEAST_ODDS_RATIO
        is_few = sums[1] < LARGE_SHARE * totals[1]
        return is_large & is_apart & (is_few | (odds_ratio(inside, everyone) > LEAST_LIFT))

    def _needs_both(self, pair: Sequence[str], inside: Floats, scale: float) -> Flags:
        """For each group of a pair, whether it is clearly riskier than either of its clauses."""
        both = np.ones(inside.shape[1:], bool)
        for axis, name in enumerate(pair):
            sums = self._cells.by_run([name], self._table.churned)[1]
            alone = scale * np.expand_dims(sums[1:], 2 - axis)
            both &= odds_ratio(inside, alone) > CLAUSE_ODDS_RATIO
            both &= excess_z(inside, alone) > LEAST_Z[2]
        return both

    def _clearest(self, *names: str) -> tuple[float, Group | None]:
        """`_standing_out` for an attribute or a pair, worked out once."""
        if names not in self._found:
            self._found[names] = self._standing_out(names)
        return self._found[names]

    def _standing_out(self, names: Sequence[str], beside: Run = ()) -> tuple[float, Group | None]:
        """The z-score of the group whose churn stands out most, and that group; or 0 and None.

        With a run `beside`, only the runs count that do not touch it and have more churn.
        """
        runs, sums, totals = self._cells.by_run(names, self._table.churned)
        scale = self._cells.sample_size / totals[1]
        inside, everyone = scale * sums[1:], scale * totals[1:].reshape(2, *[1] * len(names))
        usable = self._is_telling(sums, totals) & ~self._has_safe_slice(names, runs, scale)
        if beside:
            near = set(range(beside[0] - 1, beside[-1] + 2))
            usable &= odds_ratio(inside, inside[:, runs[0].index(beside)]) > 1
            usable &= [near.isdisjoint(run) for run in runs[0]]
        if len(names) == 2:
            usable &= self._needs_both(names, inside, scale)
        z = np.where(usable, excess_z(inside, everyone), 0.0)
        bands = sum(np.ix_(*map(self._are_bands, names, runs)))
        merits = np.where(z >= LEAST_Z[len(names)], z - BAND_LEAD * bands, 0.0)
        best = np.unravel_index(merits.round(9).argmax(), z.shape)
        if z[best] < LEAST_Z[len(names)]:
            return 0.0, None
        group = self._group({name: runs[axis][best[axis]] for axis, name in enumerate(names)})
        return (float(z[best]), group) if group.rate > self._table.average() else (0.0, None)

    def _second_peak(self, name: str, z: float, first: Group | None) -> list[Driver]:
        """A number's other range, if more leave there, and it stands out at least half as much as
        the `first` group, whose z-score is `z`."""
        if first is None or self._cells.bins(name)[0].kind == "category":
            return []
        other_z, group = self._standing_out([name], first.bins[name])
        return [Driver(names=(name,), group=group)] if 2 * other_z >= z else []

    def _driver_of(self, term: Effect, group: Group | None) -> Driver:
        """An attribute's `Driver`, with `group`, in which the counted churn stands out.

        The group to which the model gives the most points is added as `scored_highest`, unless the
        term is flat or agrees with `group`.
        """
        table, driver = self._table, Driver(names=(term.name,), group=group)
        values, (coarse, places) = table.frame[term.name], self._cells.bins(term.name)
        bins = make_bins(values, coarse.notation, self._known, PEAK_BINS, table.customer_codes)
        codes, points = bins.codes(values), term.points(table.frame[[term.name]])[self._known]
        known_codes = codes[self._known]
        rows, sums = (np.bincount(known_codes, weights, bins.size) for weights in (None, points))
        people = head_counts(known_codes, bins.size, pick(table.customer_codes, self._known))
        is_large = (people >= FEWEST_CUSTOMERS) & (rows >= PEAK_SHARE * rows.sum())
        means = np.where(is_large, sums / rows.clip(1), np.nan)
        if np.isnan(means).all() or np.nanmax(means) - np.nanmin(means) < FLAT:
            return driver
        peak = int(np.nanargmax(means))
        plateau = np.flatnonzero(means > means[peak] - FLAT)  # the bins level with the peak
        if bins.kind != "category":
            breaks = np.flatnonzero((np.diff(plateau) > 1) | (plateau[1:] == bins.blank)) + 1
            plateau = next(run for run in np.split(plateau, breaks) if peak in run)
        elif len(plateau) > MOST_NAMED:
            return driver
        w = np.isin(codes, plateau) * self._weights
        top = self._group_of_rows({term.name: tuple(plateau.tolist())}, w)
        if group and top.rate > table.average():
            inside = np.isin(places[self._known], group.bins[term.name])
            if points[inside].mean() >= points.mean():
                return driver
        return driver.replace(scored_highest=top, finer=bins)

    def _tally(self, names: Sequence[str]) -> Tally:
        cells = self._cells.sums(names, slice(None), self._table.churned).reshape(3, -1)
        kind = int if self._table.weights is None else float
        customers, churners = (cells[1:] * (cells[0] >= FEWEST_CUSTOMERS)).astype(kind).tolist()
        return Tally(names=tuple(names), customers=customers, churners=churners)

    def counts(self, formula: Formula, tallied: bool = True) -> Counts:
        """The groups of a formula's attributes and pairs and, if `tallied`, their tallies.

        An attribute without a group of its own is omitted from the drivers if it is in a pair that
        has one.
        """
        names, table = list(formula.inputs), self._table
        alone = {name: self._clearest(name) for name in names}
        together = {p.names: self._clearest(*p.names) for p in formula.pairs[:PAIRS_TRIED]}
        clearest = sorted(together, key=lambda pair: -together[pair][0])[:MOST_PAIRS]
        pairs = [Driver(names=p, group=group) for p in clearest if (group := together[p][1])]
        drivers = [
            self._driver_of(t, group)
            for t in formula.terms
            if (group := alone[t.name][1]) or not any(t.name in pair.names for pair in pairs)
        ]
        drivers += [d for name in names for d in self._second_peak(name, *alone[name])]
        subjects = [*((name,) for name in names), *(pair.names for pair in formula.pairs)]
        return Counts(
            everyone=self._group_of_rows({}, self._weights),
            bins={name: self._cells.bins(name)[0] for name in names},
            drivers=tuple(sorted([*drivers, *pairs], key=lambda d: min(map(names.index, d.names)))),
            tallies=tuple(map(self._tally, subjects)) if tallied else (),
            is_dated=bool(table.dated_by) or table.people() < RECURRING * len(table.frame),
            horizon=table.horizon,
        )
