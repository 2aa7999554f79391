"""The bilevel selector's explorer: one slice, with the best set of each count and the price.

With equal costs one search answers every price. With unequal costs the price is part of the search,
so there is no slider.
"""

import math

from churnsift.core.base.control import Control
from churnsift.core.report.explorer.base import MOST_MODELS, Explorer, price_range, short
from churnsift.core.report.explorer.feed import Json
from churnsift.core.report.text import bilevel, sentences
from churnsift.core.report.text.influence import Influences
from churnsift.core.report.text.path import round_within
from churnsift.core.schema.display import Names
from churnsift.core.study.result import Result
from churnsift.core.study.study import Standings, Study

PRICE_TITLE = "Price of an attribute"
SHARES = (1e-4, 0.3)  # the ends of the slider; its left end stands for 0
STEP = {"c1": 1.0, "epsilon": 0.0}  # the only slice's, since C1 and ε need a search of their own


def price_ranges(standings: Standings) -> dict[int, tuple[float, float]]:
    """For each count that some price makes the winner, the lowest and the highest such price."""
    rules, by_count = standings.problem.rules, standings.board.by_count
    lines = {k: (standings.score(best), rules.cost_of(best)) for k, best in by_count.items()}
    ranges, count, high = {}, min(lines), math.inf
    while True:
        score, cost = lines[count]
        # The next winner is the larger set that gains most for its extra cost.
        gains = [((s - score) / (c - cost), k) for k, (s, c) in lines.items() if c > cost]
        low, larger = max(gains, default=(0.0, count))
        ranges[count] = max(low, 0.0), high
        if low <= 0:
            return ranges
        count, high = larger, low


class PriceExplorer(Explorer):
    """The explorer over the price of an attribute, for a bilevel study that is not running."""

    def __init__(self, study: Study, names: Names) -> None:
        super().__init__(study.table, study.settings, names)
        self._study, self._standings = study, study.standings()
        self._has_price = not study.settings.costs
        self._ranges = price_ranges(self._standings) if self._has_price else {}

    def position(self, price: float, picked: int | None) -> Json:
        """Where a price, or a count that the user has picked in its place, puts the slider."""
        return STEP | {"c2": price if picked is None else None, "size": picked}

    def controls(self) -> Json:
        """The slider for the price."""
        hint = "Higher keeps fewer."
        price = {"title": PRICE_TITLE, "hint": hint, "shares": SHARES, "most": 1.0}
        price |= {
            "of": "of a perfect score",
            "totalPerC1": 1.0,
            "boxHint": "On a score from 0 to 1.",
        }
        return {
            "sliders": [],
            "price": price if self._has_price else None,
            "mapScore": None,
            "scoreTitle": bilevel.count_title(self._standings.problem),
            "sizeTitle": "Attributes",
        }

    def place(self, result: Result) -> Json:
        """The model's count and the leader's score, and where the handle stands for it."""
        count, board = len(result.model.attributes), self._standings.board
        price = round_within(*self._ranges[count]) if count in self._ranges else None
        skipped_at = min((low for k, (low, _) in self._ranges.items() if k < count), default=0.0)
        return {
            "size": count,
            "handle": skipped_at if price is None else price,
            "c2": price,
            "score": [short(board.found[board.by_count.get(count, board.winner)])],
        }

    def fill(self, control: Control) -> None:
        """Fit and describe the best set of each count."""
        standings, models = self._standings, list[Json]()
        problem, counts = standings.problem, list(standings.board.by_count)[: MOST_MODELS + 1]
        influences = Influences(problem.dataset)
        for count in counts:
            if control.stopped:
                return
            control.report("Fitting each count's set", len(models) / len(counts))
            result = self._study.result(count=count)
            model = self.describe(result, influences) | self.place(result)
            if span := self._ranges.get(count):
                model |= price_range(*span, model["c2"], standings.finished)
            models.append(model | {"isProven": result.selection.certificate.proven})
        smallest = problem.candidate(problem.rules.required)
        baseline = short(smallest.validation.baseline(self.settings.metric))
        proofs = sentences.proofs_at_any_price(problem)
        self.feed.put(0, **STEP, models=models, baseline=baseline, proofs=proofs, folds=[])
