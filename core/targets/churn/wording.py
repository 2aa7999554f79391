"""The words and sentences for churn."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted
from churnsift.core.metrics.base import Measure
from churnsift.core.metrics.classification import ClassificationMetrics, score_groups
from churnsift.core.schema.display import Names
from churnsift.core.table.table import Table

if TYPE_CHECKING:  # they import the solver, which the first page should not wait for
    from churnsift.core.comparison.methods.registry import MethodSpec
    from churnsift.core.selection.problem import Candidate, SelectionProblem
    from churnsift.core.study.result import Result

TITLE, SWITCH = "Who left", "Predict churn"
LABEL, NAMES_LABEL = "churn", False
STRATA: tuple[str, ...] = ("customer who stayed", "churner")
FOLD_MEMBERS = "churners or stayers"
HINDSIGHT = "once a customer has left"
OUTPUT, AVERAGE = "Risk", "Churn rate"
SIGN = "A score above zero means churn."
LOSS_HELP = (
    "The hinge is the papers' loss. The squared loss usually ranks customers better, and is faster."
)
SQL_FILE = "churn_score.sql"


def unused_setting(name: str, value: Any) -> OptionError:
    """The error for giving ε or R² with a churn label."""
    text = "ε and R² are for predicting a number. Leave that out, or predict one."
    return OptionError(text, Option("task", "regression"))


def describe_table(table: Table) -> str:
    """A phrase for the table, as in "7,043 customers, of whom 1,869 churned (26.5%)"."""
    rows, churners = len(table.frame), int(table.churned.sum())
    if table.dated_by:
        return f"{table.describe()} in {rows:,} rows, of which {churners / rows:.1%} churned"
    if table.weights is not None:
        customers = f"{table.weights.sum():,.0f} customers"
        return f"{rows:,} rows for {customers}, of whom {table.average():.1%} churned"
    return f"{rows:,} customers, of whom {churners:,} churned ({churners / rows:.1%})"


def table_headline(table: Table, who: str, names: Names) -> str:
    """The Data page's headline, with the churn rate. `who` counts the rows and customers."""
    rate, rows = f"{table.average():.1%}", len(table.frame)
    if table.dated_by and table.horizon:
        who, days = table.describe(noun="finished dates"), counted(table.horizon, "day")
        return f"{who}. On average {rate} left within {days}."
    if table.dated_by:
        return f"{table.name}: {table.describe()}. On average {rate} of a date's customers churned."
    if table.people() < rows or (table.weights is not None and table.weights.sum() < rows):
        return f"{table.name}: {who}. In {rate} of the rows, the customer churned."
    return f"{table.name}: {who}, of whom {rate} churned."


def describe_rows(table: Table, rows: Ints) -> str:
    """A phrase with the number of churners in these rows and, if they are dated, their months."""
    if table.dated_by is None:
        return counted(int(table.churned[rows].sum()), "churner")
    dates = table.frame[table.dated_by].iloc[rows]
    span = " to ".join(dict.fromkeys(f"{day:%b %Y}" for day in (dates.min(), dates.max())))
    left = table.people(rows[table.churned[rows]])
    return f"{span}: {left:,} of {counted(table.people(rows), 'customer')} left"


def headline(result: "Result", scores: ClassificationMetrics, rows: str, names: Names) -> str:
    """A sentence on the share of churners that the model finds, and of stayers that it flags."""
    from churnsift.core.report.text.sentences import churners

    chosen = len(result.attributes)
    subject = f"{chosen} of {counted(len(result.table.attributes), 'attribute')}"
    find, flag = ("finds", "flags") if chosen == 1 else ("find", "flag")
    if not scores.caught + scores.false_alarms:
        return f"{subject} {flag} nobody on {rows} rows."
    if not scores.has_signal:
        return (
            f"No signal found: with {subject}, the model did not clearly beat chance on {rows} "
            "rows."
        )
    alarms = scores.false_alarms / (scores.false_alarms + scores.spared)
    return (
        f"{subject} {find} {scores.recall.value:.0%} of {churners(result.table.horizon)} "
        f"on {rows} rows, and {flag} {alarms:.0%} of those who stay."
    )


def same_for_all(table: Table) -> str:
    """Empty, since a model without attributes is no finding."""
    return ""


def no_signal(scores: ClassificationMetrics, rows: str) -> Iterator[Notice]:
    """Warn if the AUC on these rows could be chance."""
    if scores.has_signal:
        return
    verdict = "is worse than guessing" if scores.auc.high < 0.5 else "can be luck"
    text = (
        f"No signal found: the model is not clearly better than chance. An AUC of "
        f"{scores.auc.value:.2f} on {scores.rows:,} {rows} rows {verdict} (chance is 0.50)."
    )
    if scores.auc.low > 0.5:
        text += " Its 95% interval is above that, and its 99% interval is not."
    yield Notice("no-signal", text)


def cautions(
    problem: "SelectionProblem", model: "Candidate", scores: ClassificationMetrics, rows: str
) -> Iterator[Notice]:
    """Warn of no signal, and of a model that flags or scores nearly everybody alike."""
    yield from no_signal(scores, rows)
    validation = problem.dataset.validation
    scores = cast(ClassificationMetrics, model.validation)  # the rest is about validation rows
    if scores.caught + scores.false_alarms == 0:
        text = (
            f"This model flags nobody. Its {scores.accuracy.value:.0%} accuracy is only the share "
            "of customers who stay."
        )
        if not problem.svm.balanced:
            remedy = Option("class_weight", "balanced")
            yield Notice("flags-nobody", f"{text} Use balanced class weights.", remedy)
        else:
            yield Notice("flags-nobody", f"{text} Try a larger C1." if model.attributes else text)
    elif scores.missed + scores.spared == 0:
        yield Notice("flags-everybody", "This model flags everybody, so it tells nobody apart.")
    churners, stayers = score_groups(
        model.fit.scores(validation.encoded), validation.y, validation.w
    )
    if not model.fit.attributes:
        text = "This model uses no attribute: every customer gets the same score."
        yield Notice("empty-set", text)
    elif (largest := max(churners + stayers) / scores.customers) > 0.5:
        others = ", a smaller C1 or the squared loss" if problem.svm.loss == "hinge" else ""
        yield Notice(
            "same-score",
            f"This model gives most customers ({largest:.0%}) the same score, so it ranks them "
            f"poorly. More attributes{others} usually spread the scores.",
        )


def average_axis(label: str, overall: float) -> tuple[str, str, str]:
    """The title, hover text and tick format of an axis of churn rates, as percentages."""
    return f"Churn rate (dotted: everyone, {overall:.0%})", "%{x:.1%} of", ".0%"


def reworded(method: str, spec: "MethodSpec") -> "MethodSpec":
    """`spec` unchanged, since the comparison's methods are already described for churn."""
    return spec


def no_winner(measure: Measure) -> tuple[Measure, str]:
    """AUC, and the clause to show if no method beats chance in it.

    `measure` is ignored: one such as recall is highest for a model that flags everybody.
    """
    return "auc", "no method ranks the test rows clearly better than chance"
