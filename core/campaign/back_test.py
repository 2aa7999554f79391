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

Source = Literal["folds", "test", "file"]
EVENTS_PER_ATTRIBUTE = 5  # a rule about the table, so that its models are measured on the same rows


class Outcome(NamedTuple):
    """Of contacting some customers, on the scale of the table."""

    contacts: int
    profit: Estimate
    at_random: float  # the profit of as many contacts, drawn at random
    leavers: float  # among those contacted


def population_weights(scored: RiskScores) -> Floats:
    """How many customers each row stands for. If the model's own table was sampled by outcome, its
    leavers and stayers are weighted to the base rate."""
    weights = scored.customer_weights
    rate, own = scored.model.calibration.base_rate, scored.model.calibration.churn_rate
    if rate is None or not scored.is_own:
        return weights
    by_outcome = np.where(scored.left, rate / own, (1 - rate) / (1 - own))
    adjusted = weights * np.where(scored.known, by_outcome, 1.0)
    return adjusted * (weights.sum() / adjusted.sum())


def _held_out(everyone: RiskScores) -> tuple[RiskScores, Source]:
    """Of the model's own table, the folds' rows: they are many, and choosing a model or a cut-off
    by them uses up no test rows. But they chose the attributes, which flatters them if there were
    many to choose from for each leaver, or nothing to find. The test rows then take their place."""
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
    rows: RiskScores
    source: Source
    economics: Economics
    customers: float  # that could be contacted, which the rows are scaled to

    @classmethod
    def of(cls, everyone: RiskScores, economics: Economics, customers: float) -> Self | None:
        """None if the file has no held-out leavers and stayers, or no values for its leavers."""
        try:
            rows, source = _held_out(everyone)
        except InputError:
            return None
        is_usable = customers > 0 and 0 < rows.left.sum() < len(rows.frame)
        is_usable = is_usable and not economics.lacks_leavers(rows)
        return cls(rows, source, economics, customers) if is_usable else None

    @cached_property
    def _weights(self) -> Floats:
        weights = population_weights(self.rows)
        return weights * (self.customers / weights.sum())

    @cached_property
    def _values(self) -> Floats:
        return self.economics.values(self.rows)

    @cached_property
    def _earned(self) -> Floats:
        return self.economics.profits(self.rows.left.astype(float), self._values)

    @cached_property
    def _ranking(self) -> tuple[Floats, Ints]:
        """The distinct expected profits, highest first, and which of them each row has."""
        expected = self.economics.profits(self.rows.probabilities, self._values)
        levels, ranks = np.unique(-expected, return_inverse=True)
        return -levels, ranks

    def _running(self, amounts: Floats | float) -> Floats:
        """Their weighted sum down the ranking, from 0."""
        return np.append(0.0, np.bincount(self._ranking[1], self._weights * amounts).cumsum())

    @cached_property
    def _depths(self) -> Floats:
        return self._running(1.0)

    def profits(self, contacts: Floats | Ints) -> Floats:
        return np.interp(contacts, self._depths, self._running(self._earned))

    @cached_property
    def mean_profit(self) -> float:
        """Of one contact, drawn at random."""
        return float(self._weights @ self._earned / self.customers)

    @cached_property
    def leavers(self) -> float:
        return float(self._weights @ self.rows.left)

    def _error(self, contacts: int) -> float:
        """The standard error of the profit. The number of contacts is fixed, so a contacted row
        counts by how much more it earns than a row at the cut-off is expected to."""
        (levels, ranks), depths, w = self._ranking, self._depths, self._weights
        taken = np.clip((contacts - depths[:-1]) / np.diff(depths).clip(1e-12), 0, 1)
        at_cut_off = levels[min(int((taken > 0).sum()), len(levels)) - 1]
        gains = taken[ranks] * (self._earned - at_cut_off)
        influence = w * (gains - w @ gains / self.customers)
        seen = float(np.linalg.norm(cluster_sums(influence, self.rows.dependent_rows)))
        # A short list may hold only leavers, and would then seem certain. Its risks say otherwise.
        risks, values = self.rows.probabilities, self._values
        spread = self.economics.stake(values) * np.sqrt(risks * (1 - risks))
        return max(seen, float(np.linalg.norm(w * taken[ranks] * spread)))

    def outcome(self, contacts: int) -> Outcome:
        profit, error = float(self.profits(np.array([contacts]))[0]), self._error(contacts)
        leavers = np.interp(contacts, self._depths, self._running(self.rows.left.astype(float)))
        estimate = Estimate(profit, error, profit - Z * error, profit + Z * error)
        return Outcome(contacts, estimate, contacts * self.mean_profit, float(leavers))
