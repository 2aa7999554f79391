"""The column that says how many customers each row stands for."""

import re

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import counted, listed
from churnsift.core.data.names import words

_WEIGHT = re.compile(r"\w*(weights?|weighting|wgt|gewicht|gewichtung)|wt|poids|peso|pondera\w*")
_OF_A_SAMPLE = re.compile(r"sampl|survey|design|case|row|freq|ipw|expansion|stichprobe|mu?[oe]str")
_FEW_WEIGHTS = 20  # a sample has a weight for each stratum, and bodies or parcels have many


def read_weights(column: pd.Series, labelled: Flags) -> Floats:
    if column.dtype.kind != "f":
        raise TableError(
            f"Weights must be numbers, and '{column.name}' has "
            f"{listed(column.dropna().unique()[:3])}. Choose another column.",
            "weight",
        )
    weights = column.to_numpy()
    if (bad := labelled & ~(weights >= 0)).any():
        raise TableError(
            f"'{column.name}' is blank or negative in {counted(int(bad.sum()), 'row')}, "
            f"first in data row {bad.argmax() + 1:,}. Give every row a weight of 0 or more.",
            "weight",
        )
    if not 0.1 <= (total := weights[labelled].sum()) <= 1e9:  # C1 is divided by it, and has limits
        text = f"The weights in '{column.name}' add up to {total:.3g}. Scale them to 0.1 to 1e9."
        raise TableError(text, "weight")
    return weights


def looks_like_weights(name: str, values: Floats, churned: Flags) -> bool:
    """By its name, if that says more than "weight", or else by its values too."""
    if not any(map(_WEIGHT.fullmatch, words(name))) or not (values >= 0).all():
        return False
    if _OF_A_SAMPLE.search("".join(words(name))):
        return True
    one_in_a_class = any(len(np.unique(values[rows])) == 1 for rows in (churned, ~churned))
    few = len(np.unique(values)) <= _FEW_WEIGHTS and len(words(name)) == 1
    return one_in_a_class or (few and values.min() <= 1)


def is_one_for_churners(values: Floats, churned: Flags) -> bool:
    """As when all churners were kept and the others were sampled."""
    others = values[~churned]
    if churned.sum() < 25 or not (values[churned] == 1).all() or not (others >= 1).all():
        return False
    return bool((others > 1).mean() > 0.3)
