"""Which sets of attributes may be chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from propcache import cached_property

from churnsift.core.base.arrays import Ints, Marks
from churnsift.core.svm.fit import Subset


def _exact(amount: float) -> Fraction:
    """An amount as a fraction of six decimals, since 0.1 + 0.2 must fit a budget of 0.3."""
    return Fraction(round(amount * 10**6), 10**6)


@dataclass(frozen=True)
class Rules:
    """The analyst's rules, by attribute position. Costs count to six decimals.

    Searches count cost in whole *units*. If all attributes cost the same (`even`), each is one
    unit. Otherwise an attribute's units are its cost in `grain`s, plus 1. The extra unit makes the
    smaller of two equally costly sets the cheaper, and is too small to outweigh any difference in
    cost. For example, the costs 1 and 2.5 have a grain of 1/6, and are 7 and 16 units.
    """

    costs: tuple[float, ...]
    required: Subset = ()
    forbidden: Subset = ()
    budget: float | None = None
    max_attributes: int | None = None
    rising: Subset = ()  # unlike the other rules, these two change the fit of a set
    falling: Subset = ()

    @classmethod
    def free(cls, size: int, max_attributes: int | None = None) -> "Rules":
        """Rules for `size` attributes that each cost 1, with no limit but an optional cap."""
        return cls((1.0,) * size, max_attributes=max_attributes)

    @cached_property
    def directions(self) -> Ints:
        """For each attribute: 1 if its effect may only rise, -1 if only fall, and else 0."""
        directions = np.zeros(len(self.costs), np.int64)
        directions[list(self.rising)], directions[list(self.falling)] = 1, -1
        return directions

    def directions_of(self, attributes: Subset) -> "Rules":
        """Rules for a table of these attributes alone: their directions, and nothing else."""
        rising, falling = (
            tuple(k for k, j in enumerate(attributes) if j in ruled)
            for ruled in (self.rising, self.falling)
        )
        return Rules((1.0,) * len(attributes), rising=rising, falling=falling)

    @cached_property
    def even(self) -> bool:
        """Whether all attributes cost the same, so that cost and count are one scale."""
        return len(set(self.costs)) == 1 and self.costs[0] > 0

    @cached_property
    def grain(self) -> Fraction:
        """The cost that one unit stands for."""
        whole = Fraction(math.gcd(*(int(_exact(cost) * 10**6) for cost in self.costs)) or 1, 10**6)
        return whole / self._stride

    @cached_property
    def units(self) -> Ints:
        """Costs as positive integers, in which sets are ordered by cost and then by count."""
        extra = 0 if self.even else 1
        return np.array([int(_exact(cost) / self.grain) + extra for cost in self.costs], np.int64)

    @cached_property
    def candidates(self) -> Subset:
        """The attributes that a selector decides on: neither required nor forbidden."""
        ruled = {*self.required, *self.forbidden}
        return tuple(j for j in range(len(self.costs)) if j not in ruled)

    @cached_property
    def allowed(self) -> Subset:
        """Every attribute that is not forbidden."""
        return tuple(sorted(self.required + self.candidates))

    @cached_property
    def most(self) -> int:
        """The most attributes that a set may have."""
        cap = len(self.allowed) if self.max_attributes is None else self.max_attributes
        return min(cap, len(self.allowed), self.capacity if self.even else cap)

    @cached_property
    def capacity(self) -> int:
        """The most units that a set may have."""
        costliest = sorted(self.units[list(self.allowed)].tolist(), reverse=True)
        limit = sum(costliest[: self.max_attributes])
        return limit if self.budget is None else min(limit, self.units_within(self.budget))

    def units_within(self, budget: float) -> int:
        """The most units that a set within this budget can have."""
        return self.most_units_at_same_cost(int(_exact(budget) / self.grain))

    @property
    def _stride(self) -> int:
        """The number of units from one possible cost to the next.

        A set's units modulo this number are its count, unless costs are even.
        """
        return 1 if self.even else len(self.costs) + 1

    def most_units_at_same_cost(self, units: int) -> int:
        """Round `units` up to cover every set of the same cost, whatever its count."""
        return units - units % self._stride + self._stride - 1

    def cost_of_units(self, units: int) -> float:
        """The cost of a set that has so many units."""
        return float((units - units % self._stride) * self.grain)

    def units_of(self, attributes: Sequence[int]) -> int:
        """A set's cost in units."""
        return len(attributes) if self.even else int(self.units[list(attributes)].sum())

    def cost_of(self, attributes: Sequence[int]) -> float:
        """A set's cost as the analyst states it."""
        return round(math.fsum(self.costs[j] for j in attributes), 6)

    def allows(self, attributes: Sequence[int]) -> bool:
        """Whether a set is within the cap and the budget. It checks no other rule."""
        return len(attributes) <= self.most and self.units_of(attributes) <= self.capacity

    def root(self) -> Marks:
        """The search trees' first node: 0 for forbidden, 1 for required, and 2 for the rest."""
        marks = np.full(len(self.costs), 2, dtype=np.int8)
        marks[list(self.forbidden)], marks[list(self.required)] = 0, 1
        return marks
