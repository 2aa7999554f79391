"""The words and sentences for uplift."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Notice
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted
from churnsift.core.features.folds import known_rows
from churnsift.core.metrics.base import POINTS, Estimate, Measure
from churnsift.core.schema.display import Names
from churnsift.core.table.table import Table
from churnsift.core.targets.churn import wording as churn
from churnsift.core.targets.number import wording as number
from churnsift.core.targets.uplift.groups import differs_anywhere
from churnsift.core.targets.uplift.qini import UpliftMetrics
from churnsift.core.targets.uplift.responses import mean_uplift

if TYPE_CHECKING:  # they import the solver, which the first page should not wait for
    from churnsift.core.comparison.methods.registry import MethodSpec
    from churnsift.core.selection.problem import Candidate, SelectionProblem
    from churnsift.core.study.result import Result

TITLE, SWITCH = "An offer's effect", "Find whom the offer keeps"
LABEL, NAMES_LABEL = "churn", False
STRATA, FOLD_MEMBERS = churn.STRATA, churn.FOLD_MEMBERS
HINDSIGHT = "after the offer"
OUTPUT, AVERAGE = "The uplift", "Measured uplift"
SIGN = "That is the uplift, in percentage points. A kept model rescales it by cross-validation."
LOSS_HELP = ""
SQL_FILE = "uplift.sql"
# With a larger standard error, two halves could differ unnoticed by 20 points, or by all the churn.
VAGUE, VAGUE_SHARE = 0.025, 1 / 8


def unused_setting(name: str, value: Any) -> OptionError:
    """The error for giving a loss, ε, a class weight or a metric with a treatment."""
    return OptionError(
        f"The {name.replace('_', ' ')} '{value}' does not apply to an offer's effect, which has "
        "the squared loss and is judged by Qini. Leave that out.",
        name,
    )


def _churn(table: Table) -> str:
    assert table.treated is not None
    parts = []
    for rows in (table.treated, ~table.treated):
        rate = np.average(table.churned[rows], weights=pick(table.weights, rows))
        parts.append(f"{rate:.1%} of the {table.customers(np.flatnonzero(rows)):,.0f}")
    return f"{parts[0]} who got the offer left, against {parts[1]} held back"


def describe_table(table: Table) -> str:
    """A phrase for the table, with the churn of its two groups."""
    return f"{table.describe()} ({_churn(table)})"


def table_headline(table: Table, who: str, names: Names) -> str:
    """The Data page's headline, with the churn of the two groups."""
    return f"{table.name}: {_churn(table)}."


def describe_rows(table: Table, rows: Ints) -> str:
    """A phrase with the size of the control group in these rows."""
    assert table.treated is not None
    return f"{int((~table.treated[rows]).sum()):,} held back"


def in_100(share: float) -> str:
    """An uplift as a number of customers in 100."""
    return f"{POINTS * share:z.1f}"


def same_sentence(effect: Estimate, churn_rate: float) -> str:
    """The sentence for an offer whose `effect` does not clearly differ between customers."""
    span = f"{in_100(effect.low)} to {in_100(effect.high)}"
    if effect.low > 0:
        does, what = "works", f"100 calls keep {in_100(effect.value)} customers ({span})"
    elif effect.high < 0:
        span = f"{in_100(-effect.high)} to {in_100(-effect.low)}"
        does, what = (
            "does harm,",
            f"100 calls drive away {in_100(-effect.value)} customers ({span})",
        )
    else:
        does, what = "has no clear effect,", f"100 calls keep {span} customers"
    if effect.error > min(VAGUE, VAGUE_SHARE * churn_rate):
        return f"The trial is too small to tell whom the offer keeps. Over everybody, {what}."
    return f"The offer {does} about the same for everybody, as far as this trial shows: {what}."


def same_for_all(table: Table) -> str:
    """That the offer works the same for everybody, unless some attribute plainly says otherwise."""
    if differs_anywhere(table):
        return ""
    rows = known_rows(table)
    churn_rate = np.average(table.churned[rows], weights=table.weights_of(rows))
    return same_sentence(mean_uplift(table, rows), float(churn_rate))


def uplift_sentence(
    chosen: int, offered: int, scores: UpliftMetrics, rows: str, varies: bool
) -> str:
    """A sentence on the top fifth of a model with `chosen` of the `offered` attributes.

    `varies` says that the rows it was chosen on show that the uplift differs between customers.
    """
    subject = f"{chosen} of {counted(offered, 'attribute')}"
    if varies and not scores.has_signal:
        held_out = counted(scores.rows, f"{rows} row")
        return f"{subject} may say whom the offer keeps, but {held_out} do not confirm it."
    if not scores.has_signal:
        return (
            f"No clear difference with {subject} on {rows} rows: the offer may work about the same "
            "for everybody."
        )
    say, top, effect = "says" if chosen == 1 else "say", scores.top_uplift, scores.effect.value
    if top.low <= 0 and effect < 0 and (scores.effect.high < 0 or top.value <= 0):
        return (
            f"{subject} {say} whom the offer drives away: on {rows} rows, 100 random calls lost "
            f"{in_100(-effect)} customers, and even the top fifth showed no clear gain."
        )
    at_random = f"and {in_100(effect)}" if effect >= 0 else f"and lost {in_100(-effect)}"
    return (
        f"{subject} {say} whom the offer keeps: on {rows} rows, 100 calls kept {in_100(top.value)} "
        f"customers in the top fifth, {at_random} at random."
    )


def headline(result: "Result", scores: UpliftMetrics, rows: str, names: Names) -> str:
    """A sentence on the uplift among those whom a result ranks first."""
    sizes = len(result.attributes), len(result.table.attributes)
    return uplift_sentence(
        *sizes, scores, rows, scores.has_signal or differs_anywhere(result.table)
    )


def no_signal(scores: UpliftMetrics, rows: str) -> Iterator[Notice]:
    """Warn if the Qini on these rows could be chance."""
    if not scores.has_signal:
        text = (
            f"On {counted(scores.rows, f'{rows} row')}, this ranking does not clearly beat calling "
            "at random. That takes many rows, so the ranking may still be right."
        )
        yield Notice("no-signal", text)


def cautions(
    problem: "SelectionProblem", model: "Candidate", scores: UpliftMetrics, rows: str
) -> Iterator[Notice]:
    """Warn of no signal, or say how to go on without an attribute."""
    if model.fit.attributes:
        yield from no_signal(scores, rows)
    elif scores.effect.low > 0:
        text = "To choose whom to call all the same, go by risk: fit again with no treatment."
        yield Notice("empty-set", text, "treatment")


def average_axis(label: str, overall: float) -> tuple[str, str, str]:
    """The title, hover text and tick format of an axis of uplifts, in percentage points."""
    return f"Measured uplift, points (dotted: all, {overall:z.1f})", "%{x:.1f} points, of", ""


def reworded(method: str, spec: "MethodSpec") -> "MethodSpec":
    """`spec` as for a number, except that the baseline calls at random."""
    if method == "baseline":
        return replace(spec, title="At random", idea="Gives everybody the same uplift.")
    return number.reworded(method, spec)


def no_winner(measure: Measure) -> tuple[Measure, str]:
    """Qini, and the clause to show if no method beats a random order in it."""
    return "qini", "no method ranks the test rows clearly better than a random order"
