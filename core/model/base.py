"""The base class of fitted models, for churn and for a number. A model holds no customer rows."""

from abc import abstractmethod
from typing import ClassVar, Self

from pydantic import Field, PositiveInt, model_validator

from churnsift.core.base.errors import OptionError
from churnsift.core.base.record import Record
from churnsift.core.base.wording import counted
from churnsift.core.metrics.base import Metrics
from churnsift.core.model.calibration import Rate
from churnsift.core.model.drift import Distribution
from churnsift.core.model.formula import Formula, Levels
from churnsift.core.schema.display import DisplayNames, Names
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import Kind, TableOptions
from churnsift.core.schema.recipe import Recipe
from churnsift.core.selection.certificate import Certificate
from churnsift.core.settings import Settings
from churnsift.core.table.labels.target import Target
from churnsift.core.targets.base import TargetType


def predicted(target: str) -> str:
    """The name of the column of predictions that serve as customer value: "predicted spend"."""
    return f"predicted {target}"


def within_horizon(days: int | None) -> str:
    """A clause such as " within 30 days", or nothing for a label without a horizon."""
    return f" within {counted(days, 'day')}" if days else ""


class Origin(Record):
    """The table that the model was fitted on."""

    name: str
    rows: PositiveInt  # that the model was trained on
    attributes: PositiveInt  # the number that there were to choose from
    target: Target
    identifier: str | None
    churn_rate: Rate | None  # of those rows, unless the label is a number
    encoding: str | None = None  # if it was a guess
    notations: dict[str, Notation] = Field(default_factory=dict)  # of the columns named here
    horizon: PositiveInt | None = None  # the days that the label looked ahead
    dated_by: str | None = None  # if a row was a customer at a date: that column
    customers: PositiveInt | None = None  # and how many different customers those rows had
    recipe: Recipe | None = None
    refitted: bool = False  # on every row, after the test score was recorded
    leaks: tuple[str, ...] = ()  # the columns that were left out as such; from version 3
    # A version 1 file has none of these.
    made: str | None = None  # in UTC, as ISO 8601
    release: str | None = None
    digest: str | None = None


class Model(Record):
    """A formula, with where it came from and what is needed to read a new file for it."""

    result_columns: ClassVar[tuple[str, ...]]  # the columns that scoring adds to a file

    origin: Origin
    formula: Formula
    settings: Settings
    table_options: TableOptions
    certificate: Certificate  # of the choice of attributes, on training rows
    cautions: tuple[str, ...]
    spreads: dict[str, Distribution]
    display_names: DisplayNames = DisplayNames()

    @model_validator(mode="after")
    def _has_matching_spreads(self) -> Self:
        if sorted(self.spreads) != sorted(self.attributes):
            raise ValueError("each attribute must have one term and one spread")
        for term in self.formula.terms:
            spread = self.spreads[term.name]
            is_numeric = bool(spread.edges)
            if is_numeric == isinstance(term, Levels) or (is_numeric and spread.levels):
                raise ValueError(f"the spread of '{term.name}' is not that of a {term.kind}")
            if term.is_age and term.kind != "number":
                raise ValueError(f"'{term.name}' is a {term.kind}, and cannot be an age")
        return self

    @property
    def target_type(self) -> TargetType:
        """The kind of label that the model predicts."""
        return self.settings.target_type

    @property
    @abstractmethod
    def test_metrics(self) -> Metrics:
        """How the model did on its test rows."""

    @property
    def base_rate(self) -> float | None:
        """The churn rate of all customers, if the probabilities are adjusted to one."""
        return None

    def with_base_rate(self, rate: float | None) -> Self:
        """This model with its probabilities adjusted to `rate`, the churn rate of all customers.

        That is for a table that over-samples churners. None removes the adjustment. A model of a
        number raises an OptionError for any other rate.
        """
        if rate is not None:
            self.target_type.require("base rate", "base_rate")
        return self

    @property
    def label_kind(self) -> Kind | None:
        """The kind to read the label's column as in a file to score, or None if it is not
        needed."""
        return None

    @property
    def notations(self) -> dict[str, Notation]:
        """How the training table wrote each column that the model reads."""
        return dict(self.formula.trained.notations)

    @property
    def columns(self) -> list[str]:
        """The columns of the training table that the model has a record of."""
        return self.attributes

    @property
    def names(self) -> Names:
        """The display names of the model's columns and their values."""
        return self.display_names.on(self.columns)

    @property
    def attributes(self) -> list[str]:
        """The names of the attributes that the model uses, strongest first."""
        return list(self.formula.inputs)

    @property
    def looks_ahead(self) -> bool:
        """Whether the model predicts the days after a row's date, so that older rows are out of
        date."""
        return bool(self.origin.recipe or self.origin.horizon)

    @property
    def recipe(self) -> Recipe:
        """How the model's table was built from records. Raises an OptionError if it was not."""
        if self.origin.recipe is None:
            raise OptionError(
                "The model's table was not built from dated records, so it has no recipe. Give it "
                "a table with its attributes."
            )
        return self.origin.recipe

    @property
    def subject(self) -> str:
        """A phrase for what the model predicts of each customer."""
        return predicted(self.origin.target.column)
