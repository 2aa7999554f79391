"""How much each attribute moves the score, in one measure for every kind of attribute.

An attribute's influence is the standard deviation, over the training customers, of its part of the
score. A pair counts half for each side. It has no sign, since a category or a curve has none.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.features.dataset import Dataset, Sample
from churnsift.core.features.packed import part_of
from churnsift.core.selection.problem import Candidate

SAMPLE = 10_000


@dataclass(frozen=True, eq=False)
class Influences:
    """Measures the influences of models on one dataset, all on the same sample of its rows."""

    dataset: Dataset

    @cached_property
    def _rows(self) -> Sample:
        train = self.dataset.train
        step = 1 + (len(train.y) - 1) // SAMPLE
        return train if step == 1 else train.rows(np.arange(0, len(train.y), step))

    def of(self, model: Candidate) -> dict[str, float]:
        """The influence of each of a model's attributes, by its name."""
        fit, rows, encoding = model.fit, self._rows, self.dataset.encoding
        joint, influences = fit.pairs.variances(rows.encoded) if fit.pairs else {}, {}
        for j in model.attributes:
            part = part_of(rows.encoded, encoding.span(j), fit.weights[encoding.span(j)])
            part -= np.average(part, weights=rows.w)
            variance = np.average(part**2, weights=rows.w) + joint.get(j, 0.0)
            influences[encoding.names[j]] = float(variance) ** 0.5 * encoding.score_unit
        return influences

    def table(self, models: Sequence[Candidate]) -> pd.DataFrame:
        """A row for each model, and a column for each attribute in the order that they enter,
        the strongest first. It is blank where the attribute is out."""
        rows = [dict(sorted(self.of(model).items(), key=lambda item: -item[1])) for model in models]
        return pd.DataFrame(rows, dtype=float)


@dataclass(frozen=True, eq=False)
class FeaturePath:
    """Models side by side, in the order that attributes enter them."""

    title: str
    ticks: Sequence[str]
    models: Sequence[Candidate]
    proven: Sequence[bool]
    influences: pd.DataFrame

    def place_of(self, model: Candidate) -> int | None:
        """The position of the first model with the same attributes, if there is one."""
        sets = [other.attributes for other in self.models]
        return sets.index(model.attributes) if model.attributes in sets else None
