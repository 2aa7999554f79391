"""The model that is put to work. It holds no customer rows."""

import math
from typing import Self

from pydantic import Field, PositiveInt, model_validator

from churnsift.core.base.errors import OptionError
from churnsift.core.base.record import Record
from churnsift.core.base.wording import counted
from churnsift.core.metrics import Z
from churnsift.core.model.accuracy import Accuracy, Intervals
from churnsift.core.model.baseline import Baseline
from churnsift.core.model.calibration import Calibration, Rate
from churnsift.core.model.drift import Spread
from churnsift.core.model.evidence import Evidence
from churnsift.core.model.fingerprint import Fingerprint
from churnsift.core.model.formula import Formula, Levels
from churnsift.core.model.groups import Counts
from churnsift.core.schema.display import DisplayNames, Names
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import Recipe
from churnsift.core.selection.certificate import Certificate
from churnsift.core.settings import Settings
from churnsift.core.table.labels.target import Target
from churnsift.core.table.values.numeric import Units


def check_base_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < 1:
        raise OptionError(
            f"The base rate cannot be {rate:g}. Give the share of all customers who churn, "
            "above 0 and below 1: 0.05 for 5%.",
            "base_rate",
        )


def predicted(target: str) -> str:
    """The name of the column that holds a model's predictions as the customers' value."""
    return f"predicted {target}"


NO_CHURN = "This model predicts a number, not churn, so"


class Origin(Record):
    """The table that the model was fitted on."""

    name: str
    rows: PositiveInt  # that were learnt from
    attributes: PositiveInt  # that there were to choose from
    target: Target
    identifier: str | None
    churn_rate: Rate | None  # of those rows, unless the label is a number
    encoding: str | None = None  # if it was a guess
    notations: dict[str, Notation] = Field(default_factory=dict)  # of the columns named here
    horizon: PositiveInt | None = None  # the days that the label looked ahead
    dated_by: str | None = None  # if a row was a customer at a date: that column
    customers: PositiveInt | None = None  # and how many different ones were learnt from
    recipe: Recipe | None = None
    refitted: bool = False  # on every row, after the test score was recorded
    leaks: tuple[str, ...] = ()  # the columns that were left out as such; from version 3
    # A version 1 file has none of these.
    made: str | None = None  # in UTC, as ISO 8601
    release: str | None = None
    digest: str | None = None


class Model(Record):
    """What a model of churn and a model of a number both hold."""

    origin: Origin
    formula: Formula
    settings: Settings
    table_options: TableOptions
    certificate: Certificate  # of the choice of attributes, on training rows
    cautions: tuple[str, ...]
    spreads: dict[str, Spread]
    display_names: DisplayNames = DisplayNames()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if sorted(self.spreads) != sorted(self.attributes):
            raise ValueError("each attribute must have one term and one spread")
        for term in self.formula.terms:
            spread = self.spreads[term.name]
            is_numeric = bool(spread.edges)
            if is_numeric == isinstance(term, Levels) or (is_numeric and spread.levels):
                raise ValueError(f"the spread of '{term.name}' is not that of a {term.kind}")
            if term.is_age and term.kind != "number":
                raise ValueError(f"'{term.name}' is a {term.kind}, and cannot be an age")
        is_number = isinstance(self, AmountModel)
        signs = self.settings.is_regression, bool(self.formula.spread), not self.origin.churn_rate
        if set(signs) != {is_number}:
            raise ValueError("its parts must agree on whether it predicts a number")
        return self

    @property
    def columns(self) -> list[str]:
        """Those of its table that it knows of."""
        return self.attributes

    @property
    def names(self) -> Names:
        return self.display_names.on(self.columns)

    @property
    def attributes(self) -> list[str]:
        """Strongest first."""
        return list(self.formula.inputs)

    @property
    def looks_ahead(self) -> bool:
        """Whether it speaks of the days after a row's date, so that older rows are out of date."""
        return bool(self.origin.recipe or self.origin.horizon)

    @property
    def recipe(self) -> Recipe:
        if self.origin.recipe is None:
            raise OptionError(
                "The model's table was not built from dated records, so it has no recipe. Give it "
                "a table with its attributes."
            )
        return self.origin.recipe

    @property
    def subject(self) -> str:
        """What it says of each customer."""
        return predicted(self.origin.target.column)


class AmountModel(Model):
    """It predicts a number."""

    average: float  # of the rows that it learnt
    intervals: Intervals
    test: Accuracy

    @property
    def columns(self) -> list[str]:
        return [*self.attributes, self.origin.target.column]

    @property
    def units(self) -> Units:
        return Units(self.average, self.formula.spread or 1.0)


class FinalModel(Model):
    """It predicts churn."""

    calibration: Calibration
    cut_off: float | None  # a higher score counts as "will churn"; None if no score does
    out_of_fold: Evidence
    test: Evidence
    counts: Counts | None = None
    baseline: Baseline | None = None
    fingerprint: Fingerprint | None = None  # of its table's leavers; from version 3

    @model_validator(mode="after")
    def _has_whole_counts(self) -> Self:
        kinds = self.formula.inputs
        if self.counts and {name: b.kind for name, b in self.counts.bins.items()} != kinds:
            raise ValueError("each attribute must have bins of its kind")
        if self.baseline and not self.baseline.slopes.keys() <= kinds.keys():
            raise ValueError("each slope must be an attribute's")
        return self

    @property
    def columns(self) -> list[str]:
        others = [own.bins.name for own in self.baseline.columns] if self.baseline else []
        return [*self.attributes, *others, *(self.baseline.left_out if self.baseline else ())]

    @property
    def subject(self) -> str:
        """What its probability is of."""
        days = self.origin.horizon
        return f"risk of leaving within {counted(days, 'day')}" if days else "risk"

    @property
    def has_optimistic_folds(self) -> bool:
        """Whether the test rows fall short of the out-of-fold rows, which chose the attributes."""
        folds, test = self.out_of_fold.auc, self.test.auc
        return folds.value - test.value > Z * math.hypot(folds.error, test.error)

    def with_base_rate(self, rate: float | None) -> Self:
        """For a table that was sampled by outcome from a base with this churn rate."""
        check_base_rate(rate)
        calibration = self.calibration.model_copy(update={"base_rate": rate})
        return self.model_copy(update={"calibration": calibration})
