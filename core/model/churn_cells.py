"""Comparing the churn of cells, and bins that follow its cliffs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.weighted import effective_size
from churnsift.core.model.bins import FEWEST_CUSTOMERS, Bins, make_bins
from churnsift.core.model.cells import Cells
from churnsift.core.table.table import Table
from churnsift.core.table.values.numeric import as_numbers

FEW_VALUES, FINE_BINS = 200, 40  # a cliff may be at any of a few values, or else at a finer edge
CLIFF_Z, CLIFF_ODDS_RATIO = 5.5, 3.0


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


class ChurnCells(Cells):
    """Cells in which a number's bin is split where churn changes abruptly within it."""

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        clusters = table.dependent_rows(self.known)
        self.sample_size = effective_size(self.weights[self.known], clusters)

    def _make_bins(self, name: str) -> Bins:
        bins = super()._make_bins(name)
        if bins.kind == "category":
            return bins
        edges = sorted([*bins.edges, *self._cliffs(bins)])
        bins = bins.replace(edges=tuple(edges), only=(None,) * (len(edges) + 1))
        return bins.worded_for(self.table.frame[name])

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
