"""Sums over a table's rows, by the bins of one or two attributes and by runs of those bins.

A *cell* is a bin of each attribute. A *run* is some consecutive bins of a number, or a few levels
of a category. A group of customers is a run of each attribute.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.weighted import effective_size, or_ones, pick
from churnsift.core.features.folds import known_rows
from churnsift.core.model.bins import FEWEST_CUSTOMERS, Bins, make_bins
from churnsift.core.table.table import Table
from churnsift.core.table.values.customers import head_counts
from churnsift.core.table.values.numeric import as_numbers

MOST_NAMED = 3  # levels in one group
FEW_VALUES, FINE_BINS = 200, 40  # a cliff may be at any of a few values, or else at a finer edge
CLIFF_Z, CLIFF_ODDS_RATIO = 5.5, 3.0

Run = tuple[int, ...]  # some bins of one attribute: consecutive ones, if it is a number


def membership(runs: Sequence[Run], bins: int) -> Floats:
    """A matrix with a row for each run and a column for each bin, which is 1 if the run has it."""
    return np.array([np.isin(np.arange(bins), run) for run in runs], float)


def odds_ratio(first: Floats, second: Floats) -> Floats:
    """The odds of leaving in the `first` groups over those in the `second`. Each array has the
    customers and then the churners along its first axis."""
    odds = [
        (churners + 1e-9) / ((people - churners).clip(0) + 1e-9)
        for people, churners in (first, second)
    ]
    return odds[0] / odds[1]


def excess_z(part: Floats, whole: Floats) -> Floats:
    """By how many standard errors the churn of a `part` exceeds that of the rest of its `whole`.
    Both are as for `odds_ratio`, in independent rows."""
    share, rate = part[0] / whole[0].clip(1e-9), whole[1] / whole[0].clip(1e-9)
    variance = whole[0] * share * (1 - share) * rate * (1 - rate)
    return (part[1] - rate * part[0]) / np.sqrt(variance.clip(1e-9))


class Cells:
    """Bins a table's columns by its training and validation rows, and keeps those bins.

    With `at_cliffs`, a number's bin is split where churn changes abruptly within it.
    """

    def __init__(self, table: Table, at_cliffs: bool = False) -> None:
        self.table, self.known, self._at_cliffs = table, known_rows(table), at_cliffs
        self.weights = or_ones(table.weights, len(table.frame))
        clusters = table.dependent_rows(self.known)
        self.sample_size = effective_size(self.weights[self.known], clusters)
        self._binned: dict[str, tuple[Bins, Ints]] = {}

    def bins(self, name: str) -> tuple[Bins, Ints]:
        """A column's bins, and each row's bin."""
        if name not in self._binned:
            values = self.table.frame[name]
            notation = next(c.notation for c in self.table.columns if c.name == name)
            bins = make_bins(values, notation, self.known, customers=self.table.customer_codes)
            if self._at_cliffs and bins.kind != "category":
                edges = sorted([*bins.edges, *self._cliffs(bins)])
                bins = bins.replace(edges=tuple(edges), only=(None,) * (len(edges) + 1))
                bins = bins.worded_for(values)
            self._binned[name] = bins, bins.codes(values).astype(np.int16)
        return self._binned[name]

    def _cliffs(self, bins: Bins) -> Iterator[float]:
        """For each bin that has one, the finer edge at which churn most clearly jumps or falls."""
        values, w = self.table.frame[bins.name].iloc[self.known], self.weights[self.known]
        numbers, churners = as_numbers(values), w * self.table.churned[self.known]
        finer = np.unique(numbers[np.isfinite(numbers)])[1:]
        if len(finer) > FEW_VALUES or bins.kind == "date":
            finer = np.array(make_bins(values, bins.notation, most=FINE_BINS).edges)
        finer = np.union1d(bins.edges, finer)
        codes = np.where(
            np.isnan(numbers), len(finer) + 1, np.searchsorted(finer, numbers, "right")
        )
        sums = np.array([np.bincount(codes, each, len(finer) + 2) for each in (w, churners)])
        sums *= self.sample_size / w.sum()
        starts = [0, *np.searchsorted(finer, bins.edges) + 1, len(finer) + 1]
        for start, end in pairwise(starts):
            running = sums[:, start:end].cumsum(axis=1)
            below, whole = running[:, :-1], running[:, -1:]
            is_large = (below[0] >= FEWEST_CUSTOMERS) & (whole[0] - below[0] >= FEWEST_CUSTOMERS)
            ratios = odds_ratio(below, whole - below)
            is_steep = (ratios > CLIFF_ODDS_RATIO) | (ratios < 1 / CLIFF_ODDS_RATIO)
            z = np.abs(excess_z(below, whole)) * (is_large & is_steep)
            if z.max(initial=0) > CLIFF_Z:
                yield float(finer[start + z.argmax()])

    def sums(self, names: Sequence[str], rows: Ints | slice, *values: np.ndarray) -> Floats:
        """Arrays with an axis for each attribute: the number of distinct customers in each cell,
        the weight of its rows, and the weighted sum of each of `values`."""
        shape = [self.bins(name)[0].size for name in names]
        codes = np.ravel_multi_index([self.bins(name)[1][rows] for name in names], shape)
        w, size = self.weights[rows], int(np.prod(shape))
        sums = [np.bincount(codes, each, size) for each in (w, *(w * v[rows] for v in values))]
        people = head_counts(codes, size, pick(self.table.customer_codes, rows))
        return np.reshape([people, *sums], (-1, *shape))

    def _runs(self, name: str, outcomes: np.ndarray) -> list[Run]:
        """An attribute's candidate groups, each as a tuple of bins.

        The blanks are one. For a number, so is every run of bins. For a category, so is each level,
        and the two or three levels whose `outcomes` stand furthest above the average together.
        """
        bins, (people, customers, totals) = (
            self.bins(name)[0],
            self.sums([name], self.known, outcomes),
        )
        if bins.kind != "category":
            runs = [range(i, j + 1) for j in range(bins.blank) for i in range(j + 1)]
            return [(bins.blank,), *(tuple(r) for r in runs if people[r[0]] and people[r[-1]])]
        large = np.flatnonzero(people >= FEWEST_CUSTOMERS).tolist()
        named = [k for k in large if k != len(bins.levels)]
        mean = totals.sum() / customers.sum()
        named.sort(key=lambda k: -(totals[k] - mean * customers[k]) / customers[k] ** 0.5)
        several = [tuple(named[:count]) for count in range(2, min(MOST_NAMED, len(named)) + 1)]
        return [(bins.blank,), *((k,) for k in named), *several]

    def by_run(
        self, names: Sequence[str], outcomes: np.ndarray, *values: np.ndarray
    ) -> tuple[list[list[Run]], Floats, Floats]:
        """Each attribute's runs, the `sums` of the known rows by run, and their overall totals.

        The runs are the candidates for a group with high `outcomes`.
        """
        cells = sums = self.sums(names, self.known, outcomes, *values)
        runs = [self._runs(name, outcomes) for name in names]
        for members in map(membership, runs, cells.shape[1:]):
            sums = np.tensordot(sums, members, (1, 1))  # an axis of bins becomes one of runs
        return runs, sums, cells.reshape(len(cells), -1).sum(axis=1)
