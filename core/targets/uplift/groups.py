"""Groups of customers whom the offer keeps, or drives away, in counts that can be checked.

For each attribute, the group is the run of bins whose uplift lies furthest above everybody else's,
and above zero, in standard errors. Those driven away are found likewise, one group after another.
They are never listed, so the model must expect no gain from nearly all of them: that often takes
two attributes. Training and validation rows choose the groups, and all rows are counted.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, model_validator

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.record import Record
from churnsift.core.base.weighted import effective_size_for
from churnsift.core.base.wording import percent
from churnsift.core.model.bins import Bins
from churnsift.core.model.cells import Cells, Run
from churnsift.core.model.formula import Formula
from churnsift.core.schema.display import Names, all_of
from churnsift.core.table.table import Table
from churnsift.core.targets.uplift.qini import qini

LEAST_Z = {1: 3.3, 2: 4.0}  # by the number of attributes: two offer far more groups to try
PAIR_LEAD = 1.0  # in standard errors, that a pair's group must have over those of its attributes
MOST_DRIVEN_AWAY, MOST_HELPED = 3, 0.1  # groups, and the share of one that the model may favour
MOST_AFFECTED = 3  # groups in which the columns are compared again
FEWEST = 25  # rows of the called and of those held back, both in a group and outside it
ERROR_RATE = 0.01  # the most that either of two tests finds a difference where there is none
_differs: WeakKeyDictionary[Table, bool] = WeakKeyDictionary()


class TrialGroup(Record):
    """The customers in some bins of one or two attributes, and their churn in each group."""

    bins: dict[str, Run]
    called: PositiveFloat
    called_churn: float
    held_back: PositiveFloat
    held_back_churn: float

    @property
    def churn(self) -> float:
        """The churn rate of both groups together."""
        rates, sizes = (self.called_churn, self.held_back_churn), (self.called, self.held_back)
        return float(np.average(rates, weights=sizes))

    @property
    def count(self) -> str:
        """A clause such as "18% of those called left, against 31% of those held back"."""
        called, held_back = percent(self.called_churn), percent(self.held_back_churn)
        if called == held_back or abs(self.called_churn - self.held_back_churn) < 0.05:
            called, held_back = f"{self.called_churn:.1%}", f"{self.held_back_churn:.1%}"
        return f"{called} of those called left, against {held_back} of those held back"


class TrialCounts(Record):
    """A model's groups, counted on its whole table."""

    everyone: TrialGroup
    bins: dict[str, Bins]
    kept: tuple[TrialGroup, ...]
    driven_away: tuple[TrialGroup, ...]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for group in (*self.kept, *self.driven_away):
            for name, run in group.bins.items():
                size = self.bins[name].size if name in self.bins else 0
                if not run or not 0 <= min(run) <= max(run) < size:
                    raise ValueError(f"a group is not within the bins of '{name}'")
        return self

    def title(self, group: TrialGroup, names: Names) -> str:
        """A group's whole condition in words."""
        clauses = [self.bins[name].condition(run, names) for name, run in group.bins.items()]
        return all_of(clauses) or "Everybody"

    def members(self, group: TrialGroup, frame: pd.DataFrame) -> Flags:
        """Which rows of `frame`, which has the model's attributes, are in a group."""
        inside = [np.isin(self.bins[n].codes(frame[n]), run) for n, run in group.bins.items()]
        return np.logical_and.reduce([np.ones(len(frame), bool), *inside])


class _Candidate(NamedTuple):
    z: float
    bins: dict[str, Run]


class _Finder:
    """Tests every run of a table's bins for an uplift that differs from the others'."""

    def __init__(self, table: Table) -> None:
        assert table.treated is not None
        self.table, self.treated, self.cells = table, table.treated, Cells(table)
        rows, w = self.cells.known, self.cells.weights
        self.size = effective_size_for(table.responses[rows], w[rows], table.clusters_of(rows))

    def z_scores(
        self, names: Sequence[str], sign: int = 1, among: Flags | None = None
    ) -> tuple[list[list[Run]], Floats, Floats]:
        """The runs, and by how many standard errors each one's uplift is above the others', and
        above zero. With a `sign` of -1, that is below. Only the rows `among` count, and a group
        that is too small gets 0."""
        cells, counts = self.cells, np.ones(len(self.treated)) if among is None else 1.0 * among
        u = sign * counts * self.table.responses
        rows = (counts * flags / cells.weights for flags in (self.treated, ~self.treated))
        runs, (people, _, *inside), (_, whole, *totals) = cells.by_run(
            names, u, u**2, counts, *rows
        )
        outside = [total - part for total, part in zip(totals, inside, strict=True)]
        pooled = (totals[1] - totals[0] ** 2 / totals[2]) / totals[2]
        means, variances = [], []
        for total, squares, weight, *_ in (inside, outside):
            weight = weight.clip(1e-12)
            means.append(mean := total / weight)
            spread = np.maximum(squares / weight - mean**2, pooled)
            variances.append(spread / (self.size * weight / whole) + 1e-12)
        is_large = np.min([people, *inside[3:], *outside[3:]], axis=0) > FEWEST - 0.5
        from_others = (means[0] - means[1]) / np.sqrt(sum(variances))
        return runs, is_large * from_others, is_large * means[0] / np.sqrt(variances[0])

    def trend(self, name: str) -> float:
        """The z-score of the uplift's slope along a number's bins. A category has none."""
        cells, (bins, codes) = self.cells, self.cells.bins(name)
        rows = cells.known[codes[cells.known] != bins.blank]
        if bins.kind == "category" or len(rows) < 4 * FEWEST:
            return 0.0
        clusters = self.table.clusters_of(rows)
        area = qini(1.0 * codes[rows], self.table.responses[rows], cells.weights[rows], clusters)
        return area.value / area.error if area.error else 0.0

    def _members(self, bins: dict[str, Run]) -> Flags:
        inside = [np.isin(self.cells.bins(name)[1], run) for name, run in bins.items()]
        return np.logical_and.reduce([np.ones(len(self.treated), bool), *inside])

    def counted(self, bins: dict[str, Run]) -> TrialGroup:
        """The group in these bins, counted on all rows."""
        w = self.cells.weights * self._members(bins)
        called, held_back = w * self.treated, w * ~self.treated
        return TrialGroup(
            bins=bins,
            called=called.sum(),
            called_churn=called @ self.table.churned / called.sum(),
            held_back=held_back.sum(),
            held_back_churn=held_back @ self.table.churned / held_back.sum(),
        )

    def _best(self, names: Sequence[str], runs: list[list[Run]], z: Floats) -> _Candidate:
        at = np.unravel_index(z.round(9).argmax(), z.shape)
        return _Candidate(z[at], {name: runs[k][at[k]] for k, name in enumerate(names)})

    def clearest(self, most: int) -> list[Flags]:
        """The members of the `most` groups, one to an attribute, whose uplift stands out most."""

        def best(name: str) -> _Candidate:
            runs, from_others, from_zero = self.z_scores([name])
            return self._best([name], runs, np.minimum(np.abs(from_others), np.abs(from_zero)))

        found = sorted((best(c.name) for c in self.table.attributes), key=lambda c: -c.z)
        return [self._members(c.bins) for c in found[:most] if c.z > LEAST_Z[2]]

    def kept(self, formula: Formula) -> Iterator[TrialGroup]:
        """A group for each attribute that has one, and for each pair that beats its attributes."""
        alone: dict[str, float] = {}
        for names in [*((n,) for n in formula.inputs), *(p.names for p in formula.main_pairs)]:
            runs, *scores = self.z_scores(names)
            best = self._best(names, runs, np.minimum(*scores))
            least = max(LEAST_Z[len(names)], *(alone.get(name, 0.0) + PAIR_LEAD for name in names))
            alone.setdefault(names[0], best.z)
            if best.z > least:
                yield self.counted(best.bins)

    def driven_away(self, formula: Formula) -> Iterator[TrialGroup]:
        """The group that stands out most, then that among the other rows, and so on."""
        helped, among = formula.scores(self.table.frame) > 0, np.ones(len(self.treated), bool)
        subjects = [*((n,) for n in formula.inputs), *combinations(list(formula.inputs)[:6], 2)]

        def candidate(names: Sequence[str]) -> _Candidate:
            runs, *scores = self.z_scores(names, -1, among)
            # The same outcomes as in `z_scores`, so that the runs are the same.
            sums = self.cells.by_run(names, -1.0 * among * self.table.responses, helped)[1]
            z = np.minimum(*scores) * (sums[3] <= MOST_HELPED * sums[1])
            return self._best(names, runs, z)

        for _ in range(MOST_DRIVEN_AWAY):
            clear = [c for c in map(candidate, subjects) if c.z > LEAST_Z[len(c.bins)]]
            if not clear:
                return
            best = max(clear, key=lambda c: c.z - PAIR_LEAD * len(c.bins))
            yield self.counted(best.bins)
            among &= ~self._members(best.bins)


def count_groups(table: Table, formula: Formula, varies: bool) -> TrialCounts:
    """The groups of a formula's attributes. There are none unless its uplift `varies`."""
    finder = _Finder(table)
    return TrialCounts(
        everyone=finder.counted({}),
        bins={name: finder.cells.bins(name)[0] for name in formula.inputs},
        kept=tuple(finder.kept(formula) if varies else ()),
        driven_away=tuple(finder.driven_away(formula) if varies else ()),
    )


def most_affected(table: Table) -> list[Flags]:
    """The rows of each of a few groups in which the offer plainly has an effect of its own."""
    return _Finder(table).clearest(MOST_AFFECTED)


def differs_anywhere(table: Table) -> bool:
    """Whether the uplift has a trend along any attribute, or a group that stands out.

    Both tests have Bonferroni's correction.
    """
    if table not in _differs:
        finder, level = _Finder(table), ERROR_RATE / len(table.attributes)

        def differs(name: str) -> bool:
            z, quantile = finder.z_scores([name])[1], NormalDist().inv_cdf
            is_sloped = abs(finder.trend(name)) > -quantile(level / 2)
            return bool(is_sloped or z.max() > -quantile(level / z.size))

        _differs[table] = any(differs(column.name) for column in table.attributes)
    return _differs[table]
