"""What reading a table needs to know about a numeric label."""

from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import OptionError, Question, TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.weighted import or_ones
from churnsift.core.base.wording import counted, exact, listed
from churnsift.core.features.encoding import Encoding, NumberCode
from churnsift.core.io.columns import WholeColumns
from churnsift.core.io.grid import Grid
from churnsift.core.schema import limits
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import CHURNED
from churnsift.core.table.labels.labels import Label, number_columns
from churnsift.core.table.labels.target import Target
from churnsift.core.table.leakage.leaks import LeakScreen, LeakVerdict
from churnsift.core.table.table import Column, Table
from churnsift.core.table.values.numeric import as_numbers
from churnsift.core.table.values.odd_values import MANY_VALUES, find_odd_values
from churnsift.core.targets.number import leaks
from churnsift.core.targets.number.bends import with_bends

AS_CHURN = Option("task", "classification")
FEW_ROWS = 60
LARGEST = 1e150  # its square must be a number too


def with_built_label(options: TableOptions) -> TableOptions:
    """The options with the built column `churned` dropped, since it looks past the as-of date.

    They are unchanged if the user has named that column.
    """
    if matching(CHURNED, [options.target or "", *options.keep, *options.drop]):
        return options
    return options.replace(drop=(*options.drop, CHURNED))


def guess_column(columns: WholeColumns, names: list[str], options: TableOptions) -> NoReturn:
    """A number to predict is never guessed, so this asks which one it is."""
    if not (numbers := number_columns(columns, names)):
        text = "No column is a number with many values. Name the one to predict, or predict churn."
        raise TableError(text, "target", AS_CHURN)
    text = f"Which number is to be predicted? It could be {listed(numbers, 8)}."
    raise Question(text, "target", numbers)


def read(cells: pd.Series, options: TableOptions) -> Label:
    """Take the numbers as they are. A row without one has NaN."""
    name = str(cells.name)
    if options.positives or options.inactive_days is not None:
        raise OptionError(
            "A number to predict has no value that means churned, and no inactive days. Leave "
            "that out, or predict churn.",
            "positive" if options.positives else "inactive_days",
            AS_CHURN,
        )
    if cells.isna().all():
        raise TableError(f"The label '{name}' is empty. Fill it in, or name another.", "target")
    if cells.dtype.kind != "f":
        values = cells.dropna().astype("str").unique()
        words = values[pd.isna(pd.to_numeric(values, errors="coerce"))]
        raise TableError(
            f"'{name}' has {listed(words if len(words) else values, 3)}, so it is no number to "
            "predict. Name a column of numbers, or predict churn.",
            "target",
            AS_CHURN,
        )
    amounts = cells.to_numpy()
    if (endless := np.abs(amounts) > LARGEST).any():
        raise TableError(
            f"'{name}' is infinite in {counted(int(endless.sum()), 'row')}, first in data row "
            f"{endless.argmax() + 1:,}. Correct the file, or read those as blanks.",
            Option("missing", "inf"),
        )
    return Label(Target(name), amounts, ~np.isnan(amounts))


def with_groups(label: Label, grid: Grid, options: TableOptions) -> Label:
    """The label, unchanged: nobody was treated."""
    return label


def strata(outcomes: Floats) -> Flags:
    """All rows are one stratum."""
    return np.zeros(len(outcomes), bool)


def is_high(outcomes: Floats) -> Flags:
    """Which outcomes are above the median."""
    return outcomes > np.median(outcomes)


def persistence(earlier: Floats, later: Floats) -> float:
    """The share of rows that repeat the customer's last number."""
    return float((earlier == later).mean())


def check_size(strata: Flags) -> None:
    """Raise a TableError unless there are enough rows for all three parts of the split."""
    if len(strata) < 2 * limits.MIN_CLASS_ROWS:
        raise TableError(
            f"Too few rows to split: {len(strata)} have a label. Training, validation and "
            f"test rows need at least {2 * limits.MIN_CLASS_ROWS} between them. Add more rows."
        )


def notices(table: Table) -> Iterator[Notice]:
    """Warn of few rows, few values and wild values.

    A label is never repaired, since that would change what the errors measure. So nothing is
    decided here, and a test row's wild value can be named too.
    """
    name, amounts = table.target, table.outcomes
    known = np.delete(amounts, table.split.test)
    if len(amounts) < FEW_ROWS:
        text = f"There are only {len(amounts)} rows, so every score and choice will be uncertain."
        yield Notice("few-rows", text)
    if (count := len(np.unique(known))) == 1:
        text = (
            f"'{name}' is {exact(known[0])} in every training and validation row, so nothing "
            "predicts it."
        )
        yield Notice("odd-label", text, "target")
    elif count == 2:
        text = f"'{name}' has only two values. If it says who left, predict churn instead."
        yield Notice("odd-label", text, AS_CHURN)
    codes, ends, _ = find_odd_values(pd.Series(amounts), table.options.not_missing)
    odd = np.isin(amounts, codes) | ((amounts.clip(*ends) != amounts) if ends else False)
    if odd.any() and count > MANY_VALUES:  # among a few prices, a far one is another plan's
        far = sorted(np.unique(amounts[odd]).tolist(), key=abs, reverse=True)
        text = (
            f"The label '{name}' has {counted(int(odd.sum()), 'value')} far from its others, such "
            f"as {exact(far[0])}. They count in full. If they are mistakes or codes, read them as "
            "blanks."
        )
        spelt = tuple(f"{value:.15g}" for value in far)
        yield Notice("odd-label", text, Option("missing", spelt if len(far) <= 8 else None))


def leak_screen(frame: pd.DataFrame, label: str, outcomes: Floats, rows: Ints) -> LeakScreen:
    """Find the columns that add or multiply up to the label, and test the others by their order."""
    numbers = frame.iloc[rows].drop(columns=label).select_dtypes("float")
    parts = leaks.parts_of_label(numbers, outcomes[rows])

    def screen(column: Column, values: pd.Series) -> LeakVerdict | None:
        return parts.get(column.name) or leaks.screen(values.iloc[rows], outcomes[rows])

    return screen


def joint_leaks(table: Table, rows: Ints) -> dict[tuple[str, ...], str]:
    """Always empty: `leak_screen` has already found the columns that make up the label."""
    return {}


def checked(table: Table, grid: Grid) -> Table:
    """The table, unchanged."""
    return table


def responses(table: Table) -> Floats:
    """The outcomes themselves."""
    return table.outcomes


def adapt_encoding(encoding: Encoding, table: Table, rows: Ints) -> Encoding:
    """Learn the label's mean and spread, and put knots where its average bends."""
    units, w = table.units_of(rows), or_ones(table.weights_of(rows), len(rows))
    y = units.standardise(table.responses[rows])
    codes = (
        with_bends(code, as_numbers(table.frame[code.name].iloc[rows]), y, w)
        if isinstance(code, NumberCode) and code.knots
        else code
        for code in encoding.codes
    )
    return Encoding(tuple(codes), units)


def response(responses: Floats, encoding: Encoding) -> Floats:
    """The label, standardised as the training rows' was."""
    assert encoding.units
    return encoding.units.standardise(responses)


def summary(table: Table) -> dict[str, Any]:
    """The entries `positive` and `churners` of `inspect --json`, both None for a number."""
    return {"positive": None, "churners": None}
