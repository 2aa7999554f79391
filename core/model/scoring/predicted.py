"""Customers with their predicted number."""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property

from churnsift.core.base.arrays import Floats
from churnsift.core.base.errors import InputError
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import number, percent
from churnsift.core.model.accuracy import COVERAGE, Accuracy
from churnsift.core.model.final import AmountModel
from churnsift.core.model.scoring.applied import PREDICTED, Applied
from churnsift.core.table.load import Learnt


@dataclass(frozen=True, eq=False)
class Predicted(Applied):
    model: AmountModel

    @cached_property
    def ranges(self) -> Floats:
        """Three rows: the predictions, and their intervals' low and high ends."""
        return self.model.intervals.around(self.scores)

    def _figures(self) -> dict[str, Floats]:
        return dict(zip(PREDICTED, self.ranges, strict=True))

    @cached_property
    def realised(self) -> Accuracy | None:
        """How the predictions did, if the file has the label as numbers."""
        origin = self.model.origin
        name = origin.target.column
        try:
            actual = self.column(name, Learnt({name: "number"}, {}, origin.notations)).to_numpy()
        except InputError:
            return None
        known = np.isfinite(actual) & (True if self.weights is None else self.weights > 0)
        if known.sum() < 2:
            return None
        w = pick(self.weights, known)
        return Accuracy.of(
            self.ranges[:, known], actual[known], self.model.units, w, pick(self.clusters, known)
        )

    @property
    def realised_sentence(self) -> str | None:
        if (realised := self.realised) is None:
            return None
        errors, test = realised.errors, self.model.test.errors
        return (
            f"On {errors.rows:,} rows with a label, the mean absolute error is "
            f"{number(errors.mae.value)} ({number(test.mae.value)} on the model's test rows), and "
            f"{percent(realised.coverage.value)} lie within their {COVERAGE:.0%} interval. Any "
            "rows that the model was fitted on flatter these figures."
        )
