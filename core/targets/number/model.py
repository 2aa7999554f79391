"""The saved model of a number, its predictions, and its part of a SQL query."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from propcache import cached_property
from pydantic import model_validator

from churnsift.core.base.arrays import Floats
from churnsift.core.base.errors import InputError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import number, percent
from churnsift.core.metrics.regression import RegressionMetrics
from churnsift.core.model.scoring.customer_scores import Scored
from churnsift.core.model.scoring.predictions import Predictions
from churnsift.core.model.scoring.scoring import (
    MEANING_OPTIONS,
    score_grid,
)
from churnsift.core.model.sql.dialects import Dialect, case
from churnsift.core.model.sql.selects import ScoreSelect, nested, select
from churnsift.core.saved_model import SavedModel
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.load import TrainedColumns
from churnsift.core.table.values.numeric import Units
from churnsift.core.targets.number.intervals import COVERAGE, Accuracy, Intervals

PREDICTED = ("prediction", "low", "high")


class Regressor(SavedModel):
    """A prediction of a number, with an interval around it."""

    result_columns = PREDICTED

    average: float  # of the rows that it was fitted on
    intervals: Intervals
    test: Accuracy

    @model_validator(mode="after")
    def _predicts_a_number(self) -> Self:
        if not self.formula.spread or self.origin.churn_rate:
            raise ValueError("its parts must agree on whether it predicts a number")
        return self

    @property
    def test_metrics(self) -> RegressionMetrics:
        return self.test.errors

    @property
    def columns(self) -> list[str]:
        return [*self.attributes, self.origin.target.column]

    @property
    def units(self) -> Units:
        """The label's mean and standard deviation in the rows that the model was fitted on."""
        return Units(self.average, self.formula.spread or 1.0)

    def as_values(self, scored: Scored) -> Scored:
        assert scored.file
        trained = self.table_options.model_dump(include=MEANING_OPTIONS, exclude_defaults=True)
        given = scored.file.options.model_dump(exclude_defaults=True)
        start = f"For the customer value, {self.subject}:"
        try:
            options = TableOptions.checked(**trained | given)
            predicted = score_grid(NumberPredictions, self, scored.file.grid, options)
        except InputError as error:
            raise TableError(f"{start} {error.notice.text}", *error.notice.remedies) from None
        if self.subject in scored.model.attributes:
            raise TableError(f"{start} an attribute has that name. Use it as the value's column.")
        frame = scored.frame.assign(**{self.subject: predicted.ranges[0][scored.frame.index]})
        doubts = [n for n in predicted.notices if n.code == "doubtful-values"]
        texts = [*self.cautions, *(notice.text for notice in (*predicted.drifted, *doubts))]
        notices = (Notice("value-model", f"{start} {text}") for text in texts)
        return replace(scored, frame=frame, value_notices=tuple(notices))


@dataclass(frozen=True, eq=False)
class NumberPredictions(Predictions):
    """Customers with their predicted number."""

    model: Regressor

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
            actual = self.column(
                name, TrainedColumns({name: "number"}, {}, origin.notations)
            ).to_numpy()
        except InputError:
            return None
        labelled = np.isfinite(actual) & (True if self.weights is None else self.weights > 0)
        if labelled.sum() < 2:
            return None
        w, clusters = pick(self.weights, labelled), pick(self.clusters, labelled)
        return Accuracy.of(
            self.ranges[:, labelled], actual[labelled], self.model.units, w, clusters
        )

    @property
    def realised_sentence(self) -> str | None:
        """A sentence that compares the errors in this file with those on the model's test rows."""
        if (realised := self.realised) is None:
            return None
        errors, test = realised.errors, self.model.test.errors
        return (
            f"On {errors.rows:,} rows with a label, the mean absolute error is "
            f"{number(errors.mae.value)} ({number(test.mae.value)} on the model's test rows), and "
            f"{percent(realised.coverage.value)} lie within their {COVERAGE:.0%} interval. Any "
            "rows that the model was fitted on make these figures optimistic."
        )


MODEL, PREDICTIONS = Regressor, NumberPredictions


def sql_opening(model: Regressor, label: str, sql: Dialect) -> list[str]:
    """Say what is predicted, and what the interval holds."""
    return [
        f"Prediction of {label} from churnsift, for {sql.title}.",
        f"About {COVERAGE:.0%} of customers lie between their low and their high.",
        "It is the average customer's prediction, plus points for each attribute"
        + (", and never below 0." if model.intervals.floor == 0 else "."),
    ]


def sql_results(
    model: Regressor, scores: ScoreSelect, sql: Dialect, probability: bool
) -> list[str]:
    """The prediction and the two ends of its interval."""
    intervals, columns = model.intervals, scores.outer_keys
    ends: list[list[str]] = [["s.score"]]
    for sign, reaches in (("-", intervals.below), ("+", intervals.above)):
        *steps, last = map(sql.number, reaches)
        tests = (f"s.score <= {sql.number(edge)}" for edge in intervals.edges)
        head, *rest = case("", list(zip(tests, steps, strict=True)), [last]) if steps else [last]
        ends.append([f"s.score {sign} {head}", *rest])
    names = [sql.quote(name) for name in PREDICTED]
    lines = select(columns | dict(zip(names, ends, strict=True)), nested(scores.lines(), "s", sql))
    if intervals.floor is None:
        return lines
    floor = sql.number(intervals.floor)
    floored = {n: [f"CASE WHEN s.{n} < {floor} THEN {floor} ELSE s.{n} END"] for n in names}
    return select(columns | floored, nested(lines, "s", sql))
