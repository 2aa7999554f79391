"""The best sets found so far, as a staircase of objective against cost."""

import bisect
import math
from collections.abc import Mapping
from typing import NamedTuple

from churnsift.core.selection.rules import Rules
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.tolerances import CERTAIN, TIE


class Step(NamedTuple):
    """A cost at which the best objective falls, and the sets that reach it."""

    units: int
    objective: float  # the least among sets of these units
    rival: Subset  # first by name among the sets that reach it
    winner: Subset  # first by name among the sets tied with it


class Frontier:
    """The best sets so far, as `steps` by rising cost and falling objective.

    It is immutable, so that threads and pages can hold one while the search moves on.
    """

    def __init__(self, rules: Rules, objectives: Mapping[Subset, float]) -> None:
        self.rules = rules
        by_units: dict[int, list[tuple[Subset, float]]] = {}
        for attributes, objective in objectives.items():
            by_units.setdefault(rules.units_of(attributes), []).append((attributes, objective))
        self.steps: list[Step] = []
        self.found: dict[Subset, float] = {}
        for units, entries in sorted(by_units.items()):
            least = min(objective for _, objective in entries)
            if self.steps and least >= self.steps[-1].objective * (1 - CERTAIN):
                continue
            tied = {s: objective for s, objective in entries if objective <= least * (1 + TIE)}
            rival = min(s for s, objective in tied.items() if objective <= least * (1 + CERTAIN))
            self.steps.append(Step(units, least, rival, min(tied)))
            self.found.update(tied)

    def adding(self, objectives: Mapping[Subset, float]) -> "Frontier":
        """The frontier with these sets and their objectives too."""
        return Frontier(self.rules, {**self.found, **objectives})

    def least(self, capacity: int) -> float:
        """The lowest objective within `capacity` units."""
        within = bisect.bisect_right(self.steps, capacity, key=lambda step: step.units)
        return self.steps[within - 1].objective

    def best(self, capacity: int) -> Step:
        """The best step within `capacity`. Ties go to the cheaper."""
        limit = self.least(capacity) * (1 + TIE)
        return next(step for step in self.steps if step.objective <= limit)

    def best_at(self, c2: float, capacity: int) -> Step:
        """The step within `capacity` that minimises objective + C2 · cost."""
        steps = [step for step in self.steps if step.units <= capacity]
        totals = [step.objective + c2 * self.rules.cost_of(step.winner) for step in steps]
        return next(s for s, t in zip(steps, totals, strict=True) if t <= min(totals) * (1 + TIE))

    def envelope(self) -> list[tuple[float, float, Subset]]:
        """Each range of C2, from the largest down, with the set that `best_at` gives within it."""
        costs = {step: self.rules.cost_of(step.winner) for step in self.steps}

        def breakpoints(small: Step, large: Step) -> list[tuple[float, Step]]:
            # Where two sets' totals cross, a third is better or there is none between them.
            c2 = (small.objective - large.objective) / (costs[large] - costs[small])
            middle = self.best_at(c2, large.units)
            if costs[small] < costs[middle] < costs[large]:
                return breakpoints(small, middle) + breakpoints(middle, large)
            return [(c2, large)]

        cheapest = max(step.units for step in self.steps if costs[step] == costs[self.steps[0]])
        first, last = self.best(cheapest), self.best(self.steps[-1].units)
        highs = [(math.inf, first)]
        if costs[last] > costs[first]:
            highs += breakpoints(first, last)
        lows = [high for high, _ in highs[1:]] + [0.0]
        return [(low, high, step.winner) for low, (high, step) in zip(lows, highs, strict=True)]
