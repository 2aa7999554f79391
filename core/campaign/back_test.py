"""What a campaign would have earned on customers whose outcomes are known.

Held-out rows are ranked by expected profit, and each earns what its real outcome would have
brought. Their weights are scaled to the table, so that contacting a fifth of the table earns what
the first fifth of the held-out rows does. Rows that tie at the cut-off are taken in part.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from propcache import cached_property

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import InputError
from churnsift.core.base.weighted import cluster_sums
from churnsift.core.campaign.economics import Economics
from churnsift.core.metrics.base import Estimate, Z
from churnsift.core.model.scoring.held_out import labelled
from churnsift.core.model.scoring.risk_scores import RiskScores

# Out-of-fold or test rows of the model's own table, or the labelled rows of another file.
RowSource = Literal["folds", "test", "file"]
# Counted against all of the table's attributes, so that all its models are tested on the same rows.
EVENTS_PER_ATTRIBUTE = 5


class BackTestResult(NamedTuple):
    """What a number of contacts would have earned, scaled to the whole table."""

    contacts: int
    profit: Estimate
    at_random: float  # the profit of as many contacts, drawn at random
    leavers: float  # among those contacted


def population_weights(scored: RiskScores) -> Floats:
    """How many customers each row stands for. If the model's own table was sampled by outcome, its
    leavers and stayers are weighted to the base rate."""
    weights = scored.customer_weights
    base_rate, sample_rate = scored.model.calibration.base_rate, scored.model.calibration.churn_rate
    if base_rate is None or not scored.is_model_table:
        return weights
    by_outcome = np.where(scored.left, base_rate / sample_rate, (1 - base_rate) / (1 - sample_rate))
    adjusted = weights * np.where(scored.known, by_outcome, 1.0)
    return adjusted * (weights.sum() / adjusted.sum())


def _rows_to_test(everyone: RiskScores) -> tuple[RiskScores, RowSource]:
    """The rows to back-test on, and where they come from: "file", "folds" or "test".

    Another file's rows with outcomes are used as they are. In the model's own table, the
    out-of-fold rows are preferred: they are many, and choosing a model or a cut-off by them uses up
    no test rows. But those rows also chose the attributes. So their figures are optimistic if there
    were many attributes for each leaver, or no signal, and the test rows are then used instead.
    """
    rows, model = labelled(everyone), everyone.model
    # Snapshots are earlier campaigns of the same kind. A customer's earlier contracts are not.
    if everyone.newest is everyone:
        rows = rows.rows(rows.frame.index.isin(everyone.today.frame.index))
    if (held_out := rows.held_out) is None or everyone.held_out is None:
        return rows, "file"
    at_base_rate, left = replace(rows, model=model), everyone.left[everyone.held_out.in_folds]
    is_wide = min(left.sum(), (~left).sum()) < EVENTS_PER_ATTRIBUTE * model.origin.attributes
    if is_wide or not model.test.scores.has_signal:
        return at_base_rate.rows(held_out.is_test), "test"
    return at_base_rate.rows(held_out.in_folds), "folds"


@dataclass(frozen=True, eq=False)
class BackTest:
    """A campaign replayed on held-out rows with known outcomes, for any number of contacts."""

    rows: RiskScores
    source: RowSource
    economics: Economics
    customers: float  # how many could be contacted; the rows' weights are scaled to add up to this

    @classmethod
    def of(cls, everyone: RiskScores, economics: Economics, customers: float) -> Self | None:
        """The back-test on a file's held-out rows, scaled to a table of so many `customers`.

        None if those rows lack leavers or stayers, or if the value column is empty for the leavers.
        It is also None after a campaign: those not called are no fair sample of all customers.
        """
        if everyone.called.any():
            return None
        try:
            rows, source = _rows_to_test(everyone)
        except InputError:
            return None
        has_both_classes = 0 < rows.left.sum() < len(rows.frame)
        is_usable = customers > 0 and has_both_classes and not economics.lacks_leaver_values(rows)
        return cls(rows, source, economics, customers) if is_usable else None

    @cached_property
    def _weights(self) -> Floats:
        weights = population_weights(self.rows)
        return weights * (self.customers / weights.sum())

    @cached_property
    def _values(self) -> Floats:
        return self.economics.values(self.rows)

    @cached_property
    def _actual_profits(self) -> Floats:
        return self.economics.profits(self.rows.left.astype(float), self._values)

    @cached_property
    def _ranking(self) -> tuple[Floats, Ints]:
        """The distinct expected profits, highest first, and which of them each row has."""
        expected = self.economics.profits(self.rows.probabilities, self._values)
        levels, ranks = np.unique(-expected, return_inverse=True)
        return -levels, ranks

    def _cumulative(self, amounts: Floats | float) -> Floats:
        """The running weighted sum of the rows' `amounts` down the ranking, starting at 0."""
        return np.append(0.0, np.bincount(self._ranking[1], self._weights * amounts).cumsum())

    @cached_property
    def _cumulative_contacts(self) -> Floats:
        return self._cumulative(1.0)

    def _total(self, amounts: Floats, contacts: Ints) -> Floats:
        """The weighted sum of the rows' `amounts` over each of these numbers of contacts."""
        return np.interp(contacts, self._cumulative_contacts, self._cumulative(amounts))

    def profits(self, contacts: Ints) -> Floats:
        """The profit that each of these numbers of contacts would have earned."""
        return self._total(self._actual_profits, contacts)

    @cached_property
    def mean_profit(self) -> float:
        """The mean profit of one contact drawn at random."""
        return float(self._weights @ self._actual_profits / self.customers)

    @cached_property
    def leavers(self) -> float:
        """How many of the `customers` left."""
        return float(self._weights @ self.rows.left)

    def _standard_error(self, contacts: int) -> float:
        """The standard error of the profit. The number of contacts is fixed, so a contacted row
        counts by how much more it earns than a row at the cut-off is expected to."""
        (levels, ranks), depths, w = self._ranking, self._cumulative_contacts, self._weights
        taken = np.clip((contacts - depths[:-1]) / np.diff(depths).clip(1e-12), 0, 1)
        at_cut_off = levels[min(int((taken > 0).sum()), len(levels)) - 1]
        gains = taken[ranks] * (self._actual_profits - at_cut_off)
        influence = w * (gains - w @ gains / self.customers)
        empirical = float(np.linalg.norm(cluster_sums(influence, self.rows.dependent_rows)))
        # A short list may hold only leavers, and so show no variance. The variance that the
        # predicted risks imply is therefore a floor.
        risks, values = self.rows.probabilities, self._values
        deviations = self.economics.churner_premium(values) * np.sqrt(risks * (1 - risks))
        return max(empirical, float(np.linalg.norm(w * taken[ranks] * deviations)))

    def result(self, contacts: int) -> BackTestResult:
        """The profit of this many contacts, with its 95% interval, and the leavers reached."""
        depth = np.array([contacts])
        profit, error = self.profits(depth).item(), self._standard_error(contacts)
        leavers = self._total(self.rows.left.astype(float), depth).item()
        estimate = Estimate(profit, error, profit - Z * error, profit + Z * error)
        return BackTestResult(contacts, estimate, contacts * self.mean_profit, leavers)
