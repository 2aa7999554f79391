"""A label that is a number, such as a customer's value."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import InputError, OptionError, Question, TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, exact, listed
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.values.odd_values import MANY_VALUES, find_oddities

AS_CHURN = Option("task", "classification")
LARGEST = 1e150  # its square must be a number too


def which_number(numbers: tuple[str, ...]) -> InputError:
    if not numbers:
        text = "No column is a number with many values. Name the one to predict, or predict churn."
        return TableError(text, "target", AS_CHURN)
    text = f"Which number is to be predicted? It could be {listed(numbers, 8)}."
    return Question(text, "target", numbers)


def read_amounts(cells: pd.Series, options: TableOptions) -> Floats:
    """NaN where a row has none."""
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
    return amounts


def doubts_about(
    name: str, amounts: Floats, known: Flags, options: TableOptions
) -> Iterator[Notice]:
    """A label is never repaired, since that would change what the errors are of. So nothing is
    chosen here, and a test row's wild value can be named too."""
    if (count := len(np.unique(amounts[known]))) == 1:
        text = (
            f"'{name}' is {exact(amounts[known][0])} in every row that is learnt from, so nothing "
            "predicts it."
        )
        yield Notice("odd-label", text, "target")
    elif count == 2:
        text = f"'{name}' has only two values. If it says who left, predict churn instead."
        yield Notice("odd-label", text, AS_CHURN)
    codes, limits, _ = find_oddities(pd.Series(amounts), options.not_missing)
    odd = np.isin(amounts, codes) | ((amounts.clip(*limits) != amounts) if limits else False)
    if odd.any() and count > MANY_VALUES:  # among a few prices, a far one is another plan's
        far = sorted(np.unique(amounts[odd]).tolist(), key=abs, reverse=True)
        text = (
            f"The label '{name}' has {counted(int(odd.sum()), 'value')} far from its others, such "
            f"as {exact(far[0])}. They count in full. If they are mistakes or codes, read them as "
            "blanks."
        )
        spelt = tuple(f"{value:.15g}" for value in far)
        yield Notice("odd-label", text, Option("missing", spelt if len(far) <= 8 else None))
