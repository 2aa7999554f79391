"""Every set that is nearly as good as the best of its count: the Rashomon set.

With P* the least objective of any allowed set of k attributes, a set S of k is *near-best* if

    P(S) ≤ P* + share · (P(∅) − P*),

so that it keeps all but that share of the best set's gain over no attribute. An attribute is
*indispensable* if it is in all such sets. That needs no list: it is one search with the attribute
forbidden, which ends at the first near-best set.

The best value found so far stands in for P*. It can only be too high, so a proof that an attribute
is indispensable holds even if the search is cut short.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from propcache import cached_property

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import counted
from churnsift.core.selection.lp_svm.listing import Listing, Tree, list_swaps
from churnsift.core.selection.rules import Rules
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.solver import Solver
from churnsift.core.svm.tolerances import TIE

MOST_SETS = 20_000  # the listing ends once it has so many
FIRST_TURN_SECONDS = 0.25  # that each attribute's proof gets; the turns then double


class Question(NamedTuple):
    """Which sets are wanted. Their count is the cap of `rules`.

    With a `c2`, each objective has C2 times the set's cost added before it is compared.
    """

    rules: Rules
    share: float
    c2: float = 0.0


@dataclass(frozen=True, eq=False)
class NearBest:
    """The near-best sets that a search has found."""

    question: Question
    sets: dict[Subset, float]  # each with its objective P(S), the best first
    always: Subset  # the attributes that are proven indispensable, and the required ones
    complete: bool  # whether there is no other near-best set
    empty: float  # P(∅)

    @cached_property
    def uses(self) -> Counter[int]:
        """For each attribute, how many of the sets have it."""
        return Counter(j for attributes in self.sets for j in attributes)

    @property
    def ever(self) -> Subset:
        """The attributes that are in any of the sets."""
        return tuple(sorted(self.uses))

    @cached_property
    def undecided(self) -> Subset:
        """The attributes that are in all the sets found, but not proven to be in all there are."""
        return tuple(sorted(set(self.ever).intersection(*self.sets) - set(self.always)))

    @property
    def is_too_many(self) -> bool:
        """Whether the listing ended because of its length, so that more time would not help."""
        return not self.complete and len(self.sets) >= MOST_SETS

    def gain_lost(self, attributes: Subset, objective: float) -> float:
        """The share of the best set's gain that a set with this objective gives up."""
        rules, _, c2 = self.question
        best, its_objective = next(iter(self.sets.items()))
        least = its_objective + c2 * rules.cost_of(best)
        excess = objective + c2 * rules.cost_of(attributes) - least
        if excess <= TIE * least:
            return 0.0
        return excess / (self.empty - least) if self.empty > least else math.inf


class _NearBestListing(Listing):
    """A listing whose cut-off follows the best set that it has."""

    def __init__(self, solver: Solver, question: Question, control: Control) -> None:
        super().__init__(solver, question.rules, math.inf, question.c2)
        self.control = control
        self.share, self.empty, self.least = question.share, solver.objective(()), math.inf
        self.always = set(self.rules.required)
        self.common = set(self.rules.allowed)  # to all the listed sets

    def add(self, objectives: Mapping[Subset, float]) -> None:
        full = {s: objective for s, objective in objectives.items() if len(s) == self.rules.most}
        if (least := min(map(self.value, full, full.values()), default=math.inf)) < self.least:
            cutoff = least + self.share * max(self.empty - least, 0.0)
            self.least, self.cutoff = least, math.nextafter(cutoff * (1 + TIE), math.inf)
            full, self.objectives = self.objectives | full, {}
            self.common = set(self.rules.allowed)
        super().add(full)
        self.common.intersection_update(*(s for s in full if s in self.objectives))

    def is_undecided(self, j: int) -> bool:
        """Whether attribute j is in every set so far, without a proof that it must be."""
        return j in self.common and j not in self.always

    def report(self) -> None:
        control, left, count = self.control, len(self.common - self.always), self.rules.most
        text = f"Listing the near-best sets: {counted(len(self.objectives), 'set')}"
        if left:
            text = f"Proving what is indispensable: {count - left} of {count} decided"
        seconds = control.seconds_left if control.deadline < math.inf else None
        control.report(text, 1 - (left + 1) / (count + 1), seconds)

    def decide(self, pool: Pool) -> None:
        """For each attribute, find a near-best set without it, or prove that there is none.

        They take turns, so that one hard proof does not keep the easy ones from being made.
        """
        trees, seconds = dict[int, Tree](), FIRST_TURN_SECONDS
        while self.common - self.always and not self.control.is_cancelled:
            for j in filter(self.is_undecided, sorted(self.common)):
                if j not in trees:
                    trees[j] = Tree(self, tuple(self.always), (j,), partial(self.is_undecided, j))
                trees[j].run(self.control.within(seconds), pool)
                if trees[j].is_exhausted and j in self.common:
                    self.always.add(j)
            seconds *= 2

    def ranked(self) -> dict[Subset, float]:
        """The sets by value. Tied ones go by name, so the threads' timing changes nothing."""
        values = {s: self.value(s, objective) for s, objective in self.objectives.items()}
        tied_at, level = {}, -math.inf
        for attributes in sorted(values, key=values.__getitem__):
            if values[attributes] > level * (1 + TIE):
                level = values[attributes]
            tied_at[attributes] = level
        return {s: self.objectives[s] for s in sorted(values, key=lambda s: (tied_at[s], s))}


def find_near_best(
    solver: Solver,
    question: Question,
    start: Mapping[Subset, float] | NearBest,
    control: Control,
    pool: Pool,
    listing_seconds: float = math.inf,
) -> NearBest:
    """Prove what is indispensable, and then list the sets for up to `listing_seconds`.

    `start` is an earlier answer to go on from, or one or more allowed sets of the right count with
    their objectives. The sets that are one swap from those, or from the best, are found first.
    """
    listing, pool = _NearBestListing(solver, question, control), pool.local
    if isinstance(start, NearBest):
        listing.add(start.sets)
        listing.always.update(start.always)
        start = dict(islice(start.sets.items(), 1))
    listing.add(start)
    swapping = control.within(control.seconds_left / 2)
    for attributes in start:
        list_swaps(listing, attributes, swapping, pool)
    listing.decide(pool)
    always = tuple(sorted(listing.always))
    rest = Tree(listing, always, (), lambda: len(listing.objectives) < MOST_SETS)
    if not (is_only := len(always) == question.rules.most):
        rest.run(control.within(listing_seconds), pool)
    if complete := is_only or rest.is_exhausted:
        always = tuple(sorted(listing.common))
    return NearBest(question, listing.ranked(), always, complete, listing.empty)
