"""Find and read the column that says how many customers each row stands for."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import Question, TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, listed
from churnsift.core.schema.names import matching, words
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.leakage.leaks import screening_rows
from churnsift.core.table.table import Table

_WEIGHT = re.compile(r"\w*(weights?|weighting|wgt|gewicht|gewichtung)|wt|poids|peso|pondera\w*")
_OF_A_SAMPLE = re.compile(r"sampl|survey|design|case|row|freq|ipw|expansion|stichprobe|mu?[oe]str")
_CHANCE = re.compile(
    r"(sampl|incl|select)\w*(prob\w*|fraction|frac|rate)|p(rob\w*)?(sampl|incl)\w*"
)
_FEW_WEIGHTS = 20  # a sample has a weight for each stratum, and bodies or parcels have many


def _is_a_chance(name: str) -> bool:
    """Whether a name means the probability of being sampled, whose reciprocal is the weight."""
    return bool(_CHANCE.fullmatch("".join(words(name))))


def read_weights(column: pd.Series, labelled: Flags) -> Floats:
    """Each row's weight, checked in the `labelled` rows. Sampling probabilities are inverted."""
    if column.dtype.kind != "f":
        raise TableError(
            f"Weights must be numbers, and '{column.name}' has "
            f"{listed(column.dropna().unique()[:3])}. Choose another column.",
            "weight",
        )
    weights = column.to_numpy()
    if _is_a_chance(str(column.name)) and ((weights > 0) & (weights <= 1))[labelled].all():
        weights = 1 / np.where(labelled, weights, 1)
    if (bad := labelled & ~(weights >= 0)).any():
        raise TableError(
            f"'{column.name}' is blank or negative in {counted(int(bad.sum()), 'row')}, "
            f"first in data row {bad.argmax() + 1:,}. Give every row a weight of 0 or more, or "
            "leave the column out.",
            "weight",
            Option("drop", str(column.name)),
        )
    if not 0.1 <= (total := weights[labelled].sum()) <= 1e9:  # C1 is divided by it, and has limits
        text = f"The weights in '{column.name}' add up to {total:.3g}. Scale them to 0.1 to 1e9."
        raise TableError(text, "weight")
    return weights


def _are_weights(name: str, values: Floats, high: Flags) -> bool | None:
    """Whether a column holds sampling weights, or None if that is unclear.

    `high` marks the churners, or the rows whose numeric label is in the upper half.
    """
    high, values = high[~np.isnan(values)], values[~np.isnan(values)]
    if not len(values) or values.min() < 0:
        return False
    constant_in_class = [len(np.unique(values[rows])) == 1 for rows in (high, ~high)]
    is_by_class = all(constant_in_class)
    if _is_a_chance(name) and values.max() <= 1:
        return True if is_by_class else None
    if not any(map(_WEIGHT.fullmatch, words(name))):
        if is_by_class and values[~high][0] > 2 * values[high][0] > 0:  # 1 and 2 are only codes
            return None
        # As when all churners were kept and the others were sampled.
        sampled = high.sum() >= 25 and (values[high] == 1).all() and values.min() == 1
        return None if sampled and (values[~high] > 1).mean() > 0.3 else False
    if _OF_A_SAMPLE.search("".join(words(name))) or any(constant_in_class):
        return True
    few = len(np.unique(values)) <= _FEW_WEIGHTS and len(words(name)) == 1
    return None if few and values.min() <= 1 else False


def weights_notice(column: str) -> Notice:
    """The notice that the rows were weighted by this column."""
    text = f"Weighted the rows by '{column}', which holds the weights of a sample."
    return Notice("weights", text, Option("drop", column))


def find_weights(table: Table) -> str | None:
    """A table's `weight_column`, judged without its test rows. None if an option names one."""
    options, rows = table.options, screening_rows(table.split, table.strata)
    if options.weight:
        return None
    high = table.target_type.labels.is_high(table.outcomes[rows])
    # Weights that go by the label look like a leak.
    numbers = (c for c in table.columns if c.kind == "number" and c.role in ("attribute", "leak"))
    columns = {column.name: table.frame[column.name].to_numpy()[rows] for column in numbers}
    return weight_column(columns, high, options)


def weight_column(numbers: Mapping[str, Floats], high: Flags, options: TableOptions) -> str | None:
    """The one of these columns that holds sampling weights, among those that no option names.

    Raises a Question if a column only might hold them, or if several do.
    """
    verdicts = {
        name: _are_weights(name, values, high)
        for name, values in numbers.items()
        if not matching(name, [*options.keep, *options.drop])
    }
    sure = [name for name, verdict in verdicts.items() if verdict]
    if len(sure) == 1:
        return sure[0]
    candidates = sure or [name for name, verdict in verdicts.items() if verdict is None]
    if not (name := next(iter(candidates), None)):
        return None
    weigh, keep, drop = (Option(job, name) for job in ("weight", "keep", "drop"))
    text = (
        f"Does '{name}' say how many customers each row stands for? It looks like the weights "
        "of a sample. Weigh the rows by it, use it as an attribute, or leave it out."
    )
    answers = {"Weigh the rows by it": weigh, "It is an attribute": keep, "Leave it out": drop}
    raise Question(text, weigh, (name,), keep, drop, answers=answers)
