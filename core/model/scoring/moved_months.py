"""A table with a column for each recent month, exported again a month later.

`arpu_8` was the newest month in training, and is a month old beside `arpu_9`. Scores would be wrong
although the column is still there.
"""

import re
from collections.abc import Iterable, Sequence

from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import listed
from churnsift.core.io.dates import MONTHS
from churnsift.core.schema.names import words

_YEAR = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[012])?")


def _month(word: str) -> int | None:
    return int(word) if word.isdecimal() and 1 <= int(word) <= 12 else MONTHS.get(word)


def _series(names: Iterable[str]) -> dict[tuple[str, ...], dict[int, str]]:
    """Group the names that have a month in them by their other words, and key each by its month. If
    the name has a year, the key is month + 12 · year."""
    series: dict[tuple[str, ...], dict[int, str]] = {}
    for name in names:
        year = next(filter(None, map(_YEAR.fullmatch, words(name))), None)
        parts = [word for word in words(name) if not _YEAR.fullmatch(word)]
        parts += [year[2]] if year and year[2] else []
        months = [(k, month) for k, word in enumerate(parts) if (month := _month(word))]
        for k, month in months[-1:]:
            stem = *parts[:k], *parts[k + 1 :]
            series.setdefault(stem, {})[month + 12 * int(year[1] if year else 0)] = name
    return series


def check_months(trained: Sequence[str], needed: Sequence[str], names: Sequence[str]) -> None:
    """Refuse a file in which a series of monthly columns, like `arpu_7`, `arpu_8`, has moved on.

    `trained` has the training table's columns, `needed` the model's attributes, and `names` the
    file's columns. A series matters only if an attribute is in it.
    """
    now = _series(names)
    for stem, then in _series(trained).items():
        later = now.get(stem, {})
        gone = [name for month, name in then.items() if month not in later]
        new = [name for month, name in later.items() if month not in then]
        shifts = (
            {month + by if month > 12 else (month + by - 1) % 12 + 1 for month in then}
            for by in range(1, 13)
        )
        is_shifted = len(then) > 1 and any(months == later.keys() for months in shifts)
        if gone and is_shifted and set(needed) & set(then.values()):
            raise TableError(
                f"The months have moved on: training had {listed(gone)}, and this file has "
                f"{listed(new)}, so no month is as recent as it was. In both tables, name each "
                "column by how many months back it lies, and fit the model again."
            )
