"""Which attributes a monotone rule applies to.

A rule on `monthly_fee` means nothing if `annual_fee` can take its place and go the other way. So it
also applies to the attribute's *twins*: the numbers that put the training rows in nearly the same
order, or nearly the reverse.
"""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import listed
from churnsift.core.schema.names import find_column, matching
from churnsift.core.settings import Direction
from churnsift.core.table.table import Table

TWIN = 0.95  # Spearman's correlation
MOST_ROWS, FEWEST_ROWS = 5000, 30
_twins: WeakKeyDictionary[Table, dict[str, dict[str, int]]] = WeakKeyDictionary()


def twins_of(table: Table, name: str) -> dict[str, int]:
    """An attribute's twins, each with 1 if it rises with the attribute and -1 if it falls."""
    cache = _twins.setdefault(table, {})
    if name not in cache:
        rows = table.split.train[:: 1 + len(table.split.train) // MOST_ROWS]
        numbers = [column.name for column in table.attributes if column.kind != "category"]
        sample = table.frame[numbers].iloc[rows]
        ranks = sample[sample[name].notna()].rank(pct=True)
        others = ranks.loc[:, (ranks.count() >= FEWEST_ROWS) & (ranks.nunique() > 1)]
        with np.errstate(divide="ignore", invalid="ignore"):
            correlations = others.drop(columns=name, errors="ignore").corrwith(ranks[name])
        cache[name] = {str(k): int(np.sign(r)) for k, r in correlations.items() if abs(r) >= TWIN}
    return cache[name]


def _requested(table: Table, monotone: Mapping[str, Direction]) -> dict[str, int]:
    """For each attribute that `monotone` names, 1 if its effect may only rise, and -1 if fall.

    A date may be read as an age, which falls as the date gets later. A rule on such a column is
    about the date, so its sign is reversed, unless the user named the column in the option `age`.
    """
    columns, signs = {column.name: column for column in table.columns}, {}
    for wanted, way in monotone.items():
        column = columns[find_column(wanted, list(columns), "monotone")]
        if column.role != "attribute":
            continue
        if column.kind == "category":
            raise OptionError(
                f"Only a number's effect can rise or fall, and {listed([column.name])} is read as "
                "a category. Remove that rule, or read the column as a number.",
                "monotone",
            )
        is_age = column.notation.lag is not None and not column.notation.ahead
        is_reversed = is_age and not matching(column.name, table.options.age)
        signs[column.name] = 1 if (way == "up") != is_reversed else -1
    return signs


def directions(table: Table, monotone: Mapping[str, Direction]) -> dict[str, int]:
    """1 for each attribute whose effect may only rise, and -1 for each whose may only fall.

    Twins are included. A twin that `monotone` names follows that rule instead.
    """
    requested, implied = _requested(table, monotone), dict[str, int]()
    for name, sign in requested.items():
        for twin, way in twins_of(table, name).items():
            if twin not in requested and implied.setdefault(twin, sign * way) != sign * way:
                raise OptionError(
                    f"'{twin}' is nearly the same as two attributes whose rules go opposite ways. "
                    "Give it a rule of its own, or forbid it.",
                    "monotone",
                )
    return implied | requested


def twin_notes(table: Table, monotone: Mapping[str, Direction]) -> list[str]:
    """Sentences on which twins each monotone rule also binds."""
    requested = _requested(table, monotone)
    return [
        f"The rule on '{name}' also holds for its near copy {listed(twins)}."
        for name in requested
        if (twins := [twin for twin in twins_of(table, name) if twin not in requested])
    ]
