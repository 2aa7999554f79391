"""The seven modules that each target type's folder must have, and what each must define.

Only the type checker reads this file. Where a parameter is `Any`, the module gets its own type's
class: its metrics, or its model.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Notice
from churnsift.core.comparison.bootstrap import Measured
from churnsift.core.comparison.methods.registry import MethodSpec
from churnsift.core.features.dataset import Sample
from churnsift.core.features.encoding import Encoding
from churnsift.core.io.columns import WholeColumns
from churnsift.core.io.grid import Grid
from churnsift.core.metrics.base import Estimate, Measure, Metric, Metrics, Rule
from churnsift.core.model.scoring.predictions import Predictions
from churnsift.core.model.sql.dialects import Dialect
from churnsift.core.model.sql.selects import ScoreSelect
from churnsift.core.report.charts.spread import Spread, SpreadWords
from churnsift.core.report.charts.style import Chart
from churnsift.core.report.sections.section import Section
from churnsift.core.saved_model import SavedModel
from churnsift.core.schema.display import Names
from churnsift.core.schema.options import TableOptions
from churnsift.core.selection.problem import Candidate, SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.study.result import Result
from churnsift.core.svm.fit import Svm
from churnsift.core.table.labels.labels import Label
from churnsift.core.table.leakage.leaks import LeakScreen
from churnsift.core.table.table import Table
from churnsift.core.targets.lists import ListRequest, RankedList


class LabelsPart(Protocol):
    """Reading the label, splitting by it, screening for leaks of it, and encoding it."""

    def with_built_label(self, options: TableOptions) -> TableOptions:
        """The options, adjusted for a table built from records, which has a column `churned`."""

    def guess_column(self, columns: WholeColumns, names: list[str], options: TableOptions) -> str:
        """The label among `names`, if the user named none. Raises a Question if it is unclear."""

    def read(self, cells: pd.Series, options: TableOptions) -> Label:
        """Turn the label's column into each row's outcome."""

    def with_groups(self, label: Label, grid: Grid, options: TableOptions) -> Label:
        """The label with who was treated, if it is a trial's."""

    def strata(self, outcomes: Any) -> Flags:
        """Two groups of rows that splits and samples keep in proportion. All False is one group."""

    def is_high(self, outcomes: Any) -> Flags:
        """The outcomes as two classes, for the tests of columns that need two."""

    def persistence(self, earlier: Any, later: Any) -> float:
        """How far a customer's outcome carries over to their next row: 1 always, 0 not at all.

        `earlier` and `later` are the outcomes of pairs of consecutive rows.
        """

    def check_size(self, strata: Flags) -> None:
        """Raise a TableError if there are too few rows to split."""

    def notices(self, table: Table) -> Iterator[Notice]:
        """What is doubtful about the label itself."""

    def leak_screen(self, frame: pd.DataFrame, label: str, outcomes: Any, rows: Ints) -> LeakScreen:
        """Prepare the test of whether one column gives the label away in these rows."""

    def joint_leaks(self, table: Table, rows: Ints) -> dict[tuple[str, ...], str]:
        """The sets of attributes that give the label away only together, each with the reason."""

    def checked(self, table: Table, grid: Grid) -> Table:
        """The table after any checks of how its rows came about. They may leave columns out."""

    def responses(self, table: Table) -> Any:
        """What a model is fitted to, by row. Its mean in any group is what is predicted there."""

    def adapt_encoding(self, encoding: Encoding, table: Table, rows: Ints) -> Encoding:
        """Add what an encoding learns from the outcomes of these training rows."""

    def response(self, responses: Any, encoding: Encoding) -> Floats:
        """Some rows' `responses` as the `y` that an SVM is fitted to."""

    def summary(self, table: Table) -> dict[str, Any]:
        """The entries `positive` and `churners` of `inspect --json`."""


class MetricsPart(Protocol):
    """The loss, and how a model's scores are evaluated."""

    def svm(self, settings: Settings, c1: float) -> Svm:
        """The SVM that these settings ask for."""

    def evaluate(self, scores: Floats, rows: Sample, rule: Rule = ...) -> Metrics:
        """Every metric of these scores."""

    def primary(self, scores: Floats, rows: Sample) -> Estimate:
        """The primary metric alone, which is quicker."""

    def beats_luck(self, table: Table, z: float) -> bool:
        """Whether the best cross-validated score shows a signal, at `z` errors above chance."""

    def ceiling(self, groups: Ints, rows: Sample, metric: Metric) -> float:
        """The best `metric` possible if rows with the same code in `groups` must score alike."""

    def constant_score(self, rows: Sample) -> float:
        """The score that a model without attributes should give to every customer."""

    def bootstrap(self, scores: Floats, rows: Sample, weights: Floats) -> Measured:
        """The comparison's measures, also on each resample. `weights` has a column for the rows
        as they are, and then one for each resample."""


class FittingPart(Protocol):
    """From a selection to the model that is put to work."""

    def fit_model(self, result: Result, control: Control, refit_all: bool) -> SavedModel:
        """Refit the chosen attributes, calibrate them on folds, and test them."""


class ModelPart(Protocol):
    """The saved model, its predictions, and its part of a SQL query."""

    @property
    def MODEL(self) -> type[SavedModel]:
        """The class that a model file of this kind is loaded as."""

    @property
    def PREDICTIONS(self) -> type[Predictions]:
        """The class of a file's rows under such a model."""

    def sql_opening(self, model: Any, label: str, sql: Dialect) -> list[str]:
        """The first lines of the query's comment. `label` is safe to put in one."""

    def sql_results(
        self, model: Any, scores: ScoreSelect, sql: Dialect, probability: bool
    ) -> list[str]:
        """The outer SELECT, which turns the `scores` into this type's results."""


class ListingPart(Protocol):
    """The ranked list of customers that the commands write."""

    def ranked(self, model: Any, request: ListRequest, control: Control) -> RankedList:
        """Score the request's customers, and list them."""


class WordingPart(Protocol):
    """The words and sentences that depend on the kind of label."""

    TITLE: str  # in the control that chooses the kind
    SWITCH: str  # on the button that changes to it
    LABEL: str  # what notices call the label
    NAMES_LABEL: bool  # whether sentences use the label's own name, so that it can be renamed
    STRATA: tuple[str, ...]  # a member of each stratum
    FOLD_MEMBERS: str  # whom every fold needs
    HINDSIGHT: str  # when a leak becomes known; {label} is the label's name
    OUTPUT: str  # what the model gives, at the start of a sentence
    AVERAGE: str  # what the label's mean is called
    SIGN: str  # a sentence on what a score's sign means, if anything
    LOSS_HELP: str
    SQL_FILE: str

    def unused_setting(self, name: str, value: Any) -> OptionError:
        """The error for a setting that only another kind of label has."""

    def describe_table(self, table: Table) -> str:
        """The start of `inspect`'s first sentence: the rows, and their outcomes."""

    def table_headline(self, table: Table, who: str, names: Names) -> str:
        """The Data page's headline. `who` counts the rows and customers."""

    def describe_rows(self, table: Table, rows: Ints) -> str:
        """The outcomes of one part of the split, in a few words."""

    def headline(self, result: Result, scores: Any, rows: str, names: Names) -> str:
        """A sentence on a result's `scores`. `rows` says which they are: "validation" or "test"."""

    def same_for_all(self, table: Table) -> str:
        """The headline of a model without attributes, if that is a finding. Otherwise empty."""

    def cautions(
        self, problem: SelectionProblem, model: Candidate, scores: Any, rows: str
    ) -> Iterator[Notice]:
        """What is odd about a model, or about its `scores` on those rows."""

    def average_axis(self, label: str, overall: float) -> tuple[str, str, str]:
        """The title, hover text and tick format of a chart of the label's averages."""

    def reworded(self, method: str, spec: MethodSpec) -> MethodSpec:
        """A method of the comparison, with a title and an idea that suit this kind of label."""

    def no_winner(self, measure: Measure) -> tuple[Measure, str]:
        """The measure by which a comparison tests whether any method beats the baseline, and the
        clause to show if none does. `measure` is the one that the methods are ranked by."""


class ReportPart(Protocol):
    """The charts, the HTML report and the slides."""

    SPREAD_WORDS: SpreadWords

    def spread(self, result: Result, rows: Sample) -> Spread:
        """The explorer's picture of these customers under a result's model."""

    def error_charts(self, result: Result, test: bool, names: Names) -> dict[str, Chart]:
        """Where a result is right and wrong, on test rows or else on validation rows."""

    def headline(self, model: Any, names: Names) -> str:
        """A sentence on how a kept model did on its test rows."""

    def to_html(self, model: Any, result: Result | None, calls: Sequence[Section] = ()) -> str:
        """The report on a model, with the `RankedList.sections` of any call list."""

    def to_slides(self, model: Any, result: Result | None, calls: Sequence[Section] = ()) -> bytes:
        """The same as a PowerPoint file."""


Parts = tuple[LabelsPart, MetricsPart, FittingPart, ModelPart, ListingPart, WordingPart, ReportPart]
