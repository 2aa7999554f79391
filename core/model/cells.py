"""Sums over a table's rows, by the bins of one or two attributes and by runs of those bins.

A *cell* is a bin of each attribute. A *run* is some consecutive bins of a number, or a few levels
of a category. A group of customers is a run of each attribute.
"""

from collections.abc import Sequence

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.weighted import or_ones, pick
from churnsift.core.features.folds import known_rows
from churnsift.core.model.bins import FEWEST_CUSTOMERS, Bins, make_bins
from churnsift.core.table.table import Table
from churnsift.core.table.values.customers import head_counts

MOST_NAMED = 3  # levels in one group

Run = tuple[int, ...]  # some bins of one attribute: consecutive ones, if it is a number


def membership(runs: Sequence[Run], bins: int) -> Floats:
    """A matrix with a row for each run and a column for each bin, which is 1 if the run has it."""
    return np.array([np.isin(np.arange(bins), run) for run in runs], float)


class Cells:
    """Bins a table's columns by its training and validation rows, and keeps those bins."""

    def __init__(self, table: Table) -> None:
        self.table, self.known = table, known_rows(table)
        self.weights = or_ones(table.weights, len(table.frame))
        self._binned: dict[str, tuple[Bins, Ints]] = {}

    def _make_bins(self, name: str) -> Bins:
        notation = next(c.notation for c in self.table.columns if c.name == name)
        values, customers = self.table.frame[name], self.table.customer_codes
        return make_bins(values, notation, self.known, customers=customers)

    def bins(self, name: str) -> tuple[Bins, Ints]:
        """A column's bins, and each row's bin."""
        if name not in self._binned:
            bins = self._make_bins(name)
            self._binned[name] = bins, bins.codes(self.table.frame[name]).astype(np.int16)
        return self._binned[name]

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
