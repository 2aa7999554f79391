"""What reading a table needs to know about a churn label."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.features.encoding import Encoding
from churnsift.core.io.grid import Grid
from churnsift.core.schema import limits
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import CHURNED
from churnsift.core.table.labels.labels import Label
from churnsift.core.table.leakage import leaks
from churnsift.core.table.table import Column, Table
from churnsift.core.table.treatment import is_of_a_trial
from churnsift.core.targets.churn.joint_leaks import joint_leaks as joint_leaks
from churnsift.core.targets.churn.label_column import guess_column as guess_column
from churnsift.core.targets.churn.label_column import read as read

FEW_OF_A_CLASS = 30


def with_built_label(options: TableOptions) -> TableOptions:
    """The options with the built column `churned` as the label, unless the user names another."""
    return options.replace(target=CHURNED) if options.target is None else options


def with_groups(label: Label, grid: Grid, options: TableOptions) -> Label:
    """The label, unchanged: nobody was treated."""
    return label


def strata(outcomes: Flags | Floats) -> Flags:
    """The churners, whether the outcomes are flags or ±1."""
    return outcomes > 0


is_high = strata


def persistence(earlier: Flags, later: Flags) -> float:
    """How much likelier a customer is to be a churner if they were one in their last row."""
    if (earlier == later).all():
        return 1.0
    if earlier.all() or not earlier.any():
        return 0.0
    return float(later[earlier].mean() - later[~earlier].mean())


def check_size(strata: Flags) -> None:
    """Raise a TableError unless each class has enough rows for all three parts of the split."""
    churners, stayers = int(strata.sum()), int((~strata).sum())
    if min(churners, stayers) < limits.MIN_CLASS_ROWS:
        raise TableError(
            f"Too few rows to split: {churners:,} churned and {stayers:,} stayed. "
            f"Training, validation and test rows need at least {limits.MIN_CLASS_ROWS} of each "
            "between them. Add more rows."
        )


def notices(table: Table) -> Iterator[Notice]:
    """Warn of a class with few customers."""
    fewest, who = min((table.churned.sum(), "churned"), ((~table.churned).sum(), "stayed"))
    if fewest < FEW_OF_A_CLASS:
        text = f"Only {fewest} customers {who}, so every score and choice will be uncertain."
        yield Notice("few-rows", text)


def leak_screen(frame: pd.DataFrame, label: str, outcomes: Flags, rows: Ints) -> leaks.LeakScreen:
    """Test each column by the AUC that it reaches alone."""

    def screen(column: Column, values: pd.Series) -> leaks.LeakVerdict | None:
        is_date = column.kind == "date" or column.notation.lag is not None
        return leaks.screen(column.name, values, rows, outcomes, is_date)

    return screen


def checked(table: Table, grid: Grid) -> Table:
    """The table without a column that says who got an offer, which the next list will not have."""
    categories = (column.name for column in table.attributes if column.kind == "category")
    names = (n for n in categories if not matching(n, table.options.keep))
    if (name := next((n for n in names if is_of_a_trial(table.frame[n])), None)) is None:
        return table
    text = (
        f"Left out '{name}': it says who got an offer, and who was held back. With it, this table "
        "can tell whom the offer keeps."
    )
    notice = Notice("trial", text, Option("treatment", name), Option("keep", name))
    return table.without_leaks([name], "it says who got an offer", notice)


def responses(table: Table) -> Flags:
    """The outcomes themselves."""
    return table.outcomes


def adapt_encoding(encoding: Encoding, table: Table, rows: Ints) -> Encoding:
    """The encoding, unchanged: a churn label needs no scaling, and is too coarse to place knots."""
    return encoding


def response(responses: Flags, encoding: Encoding) -> Floats:
    """+1 for a churner, and -1 otherwise."""
    return np.where(responses, 1.0, -1.0)


def summary(table: Table) -> dict[str, Any]:
    """The value that means churned, and the number of rows that have it."""
    return {"positive": table.positive, "churners": int(table.churned.sum())}
