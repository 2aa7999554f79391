"""The words and sentences for a number."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.weighted import quantiles
from churnsift.core.base.wording import counted, number
from churnsift.core.metrics.base import MEASURES, Measure
from churnsift.core.metrics.regression import RegressionMetrics
from churnsift.core.schema.display import Names
from churnsift.core.table.table import Table

if TYPE_CHECKING:  # they import the solver, which the first page should not wait for
    from churnsift.core.comparison.methods.registry import MethodSpec
    from churnsift.core.selection.problem import Candidate, SelectionProblem
    from churnsift.core.study.result import Result

TITLE, SWITCH = "A number", "Predict it as a number"
LABEL, NAMES_LABEL = "the label", True
STRATA: tuple[str, ...] = ("customer",)
FOLD_MEMBERS = "customers"
HINDSIGHT = "together with '{label}'"
OUTPUT, AVERAGE = "The prediction", "Average"
SIGN = ""
LOSS_HELP = (
    "The hinge aims at the typical customer, and with ε at 0 huge values hardly move it. The "
    "squared loss with ε at 0 aims at the mean, so use that for totals."
)
SQL_FILE = "prediction.sql"
LITTLE = 0.05  # in R²
AT_THE_MEAN = Option("loss", "squared"), Option("epsilon", 0)


def unused_setting(name: str, value: Any) -> OptionError:
    """The error for giving a setting of churn, such as a class weight, with a numeric label."""
    return OptionError(
        f"The {name.replace('_', ' ')} '{value}' is for churn. A number has no classes, and is "
        "judged by R². Leave that out.",
        name,
    )


def describe_table(table: Table) -> str:
    """A phrase for the table, as in "1,338 customers (charges is 13,270 on average)"."""
    return f"{table.describe()} ({table.target} is {number(table.average())} on average)"


def table_headline(table: Table, who: str, names: Names) -> str:
    """The Data page's headline, with the label's average. `who` counts the rows and customers."""
    who = table.describe() if table.dated_by else who
    return f"{table.name}: {who}. {names(table.target)} is {number(table.average())} on average."


def describe_rows(table: Table, rows: Ints) -> str:
    """A phrase with the label's average in these rows."""
    return f"averaging {number(table.average(rows))}"


def accuracy_sentence(
    chosen: int, offered: int, target: str, errors: RegressionMetrics, rows: str
) -> str:
    """A sentence on the mean absolute error of a model with `chosen` of the `offered` attributes.

    `target` is the label's name, and `rows` is "validation" or "test".
    """
    subject = f"{chosen} of {counted(offered, 'attribute')}"
    predict, miss = ("predicts", "misses") if chosen == 1 else ("predict", "miss")
    if not errors.has_signal:
        return (
            f"No signal found: with {subject}, the model did not clearly predict {target} on "
            f"{rows} rows."
        )
    return (
        f"{subject} {predict} {target} on {rows} rows, and {miss} by "
        f"{number(errors.mae.value)} on average."
    )


def headline(result: "Result", scores: RegressionMetrics, rows: str, names: Names) -> str:
    """A sentence on the mean absolute error of a result's attributes."""
    sizes = len(result.attributes), len(result.table.attributes)
    return accuracy_sentence(*sizes, names(result.table.target), scores, rows)


def same_for_all(table: Table) -> str:
    """Empty, since a model without attributes is no finding."""
    return ""


def no_signal(scores: RegressionMetrics, rows: str) -> Iterator[Notice]:
    """Warn if the predictions on these rows could be chance."""
    if not scores.has_signal:
        where = counted(scores.rows, f"{rows} row")
        text = f"No signal found: on {where}, the predictions do not clearly follow the label."
        yield Notice("no-signal", text)


def why_empty(problem: "SelectionProblem") -> Notice:
    """A notice that explains why a model uses no attribute, with the likeliest remedy."""
    train, start = problem.dataset.train, "This model uses no attribute"
    if not np.ptp(train.y):
        return Notice("empty-set", f"{start}: the label is the same in every training row.")
    if not problem.candidate(()).fit.objective:
        text = f"{start}: the tube holds every training row. Lower ε."
        return Notice("empty-set", text, "epsilon")
    commonest = np.bincount(np.unique(train.y, return_inverse=True)[1], train.w).max() / train.size
    if problem.svm.loss == "hinge" and commonest > 0.5:
        text = (
            f"{start}: the hinge aims at the typical customer, and {commonest:.0%} have the same "
            "label. The squared loss with ε = 0 aims at the mean."
        )
        return Notice("empty-set", text, *AT_THE_MEAN)
    if problem.settings.c2:
        return Notice("empty-set", f"{start}: none is worth its price. Lower C2.", "c2")
    return Notice("empty-set", f"{start}: none does better than one prediction for everybody.")


def cautions(
    problem: "SelectionProblem", model: "Candidate", scores: RegressionMetrics, rows: str
) -> Iterator[Notice]:
    """Warn of no attribute, no signal, a tube that is too wide, or a hinge that misses the mean."""
    if not model.fit.attributes:
        yield why_empty(problem)
        return
    yield from no_signal(scores, rows)
    errors = model.validation
    train, epsilon = problem.dataset.train, problem.settings.epsilon
    middle = float(np.ptp(quantiles(train.y, np.array([0.25, 0.75]), train.w)))
    if train.units and 0 < middle < 2 * epsilon:
        text = (
            f"Errors of up to {number(epsilon * train.units.spread)} are free, and the middle half "
            f"of the labels spans only {number(middle * train.units.spread)}. A few huge values "
            "can make the tube so wide. Lower ε."
        )
        yield Notice("wide-tube", text, Option("epsilon", 0))
    elif (
        problem.svm.loss == "hinge"
        and errors.has_signal
        and errors.primary.value <= errors.baseline("r2") + LITTLE
    ):
        text = (
            "By R², this model does little or no better than the average. The hinge aims at the "
            "typical customer, and the squared loss with ε = 0 at the mean."
        )
        yield Notice("typical", text, *AT_THE_MEAN)


def average_axis(label: str, overall: float) -> tuple[str, str, str]:
    """The title, hover text and tick format of an axis of averages, in the label's own units."""
    return f"Average {label} (dotted: all, {number(overall)})", "%{x:,.3r} on average, of", ""


def reworded(method: str, spec: "MethodSpec") -> "MethodSpec":
    """`spec` reworded for a number: every SVM is called an SVR, and the baseline is the average."""
    if method == "baseline":
        idea = "Predicts the training rows' average for everybody."
        return replace(spec, title="The average", idea=idea)
    return replace(
        spec,
        title="RFE with SVR" if method == "rfe" else spec.title.replace("SVM", "SVR"),
        restricted_title=spec.restricted_title.replace("SVM", "SVR"),
        idea=spec.idea.replace(" SVM", " SVR"),
    )


def no_winner(measure: Measure) -> tuple[Measure, str]:
    """`measure` itself, and the clause to show if no method beats predicting the average in it."""
    return measure, f"no method clearly beats the average in test {MEASURES[measure]}"
