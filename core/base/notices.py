"""Messages for the user, with remedies that each interface spells in its own way."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from churnsift.core.base.wording import counted, listed

MOST_ALIKE = 3  # more notices of one kind about single columns are merged into one


class Option(NamedTuple):
    """An option to set, named by its Python keyword. Without a value, the user must choose one."""

    name: str
    value: Any = None


Wording = Callable[[Option], str | None]  # None if the interface has no such option


def as_keyword(option: Option) -> str:
    """Spell an option as a Python keyword argument."""
    return f"{option.name}={'' if option.value is None else repr(option.value)}"


def as_flag(option: Option) -> str:
    """Spell an option as command-line flags.

    >>> as_flag(Option("kinds", {"zip code": "text"})), as_flag(Option("keep_rows", True))
    ("--kind 'zip code=text'", '--keep-rows')
    """
    name, value = option
    flag = "--" + {"kinds": "kind", "costs": "cost", "lists": "list"}.get(name, name).replace(
        "_", "-"
    )
    if value is None or value is True:
        return flag
    if isinstance(value, dict):
        value = tuple(f"{key}={item}" for key, item in value.items())
    items = value if isinstance(value, tuple) else [value]
    return " ".join(shlex.join([flag, str(item)]) for item in items)


def _is_long(value: Any) -> bool:
    return isinstance(value, tuple | dict) and len(value) > 8


@dataclass(init=False)
class Notice:
    """A message for the user, with the options that are its remedies.

    Logic goes by `code` and `remedies`. `text` is for people, and names no option.
    """

    code: str
    text: str
    remedies: tuple[Option, ...]
    column: str | None  # if it is about one column

    def __init__(
        self, code: str, text: str, *remedies: str | Option, column: str | None = None
    ) -> None:
        self.code, self.text, self.column = code, text, column
        self.remedies = tuple(Option(r) if isinstance(r, str) else r for r in remedies)

    def worded(self, wording: Wording) -> str:
        """The text followed by the remedies, as `wording` spells them.

        >>> Notice("totals", "Skipped a row of totals.", Option("keep_rows", True)).worded(as_flag)
        'Skipped a row of totals (see --keep-rows).'
        """
        brief = (Option(name, None if _is_long(value) else value) for name, value in self.remedies)
        if not (options := ", ".join(filter(None, map(wording, brief)))):
            return self.text
        if self.text.endswith("?"):
            return f"{self.text} See {options}."
        return f"{self.text.removesuffix('.')} (see {options})."


def _merged(alike: list[Notice]) -> Notice:
    """One notice for several alike: the first in full, then the columns of the others.

    A remedy that named the first column now names them all.
    """
    first, columns = alike[0], tuple(notice.column for notice in alike)
    text = f"{first.text} Likewise {counted(len(alike) - 1, 'more column')}: {listed(columns[1:])}."
    remedies = (
        Option(name, columns if value == first.column else None) for name, value in first.remedies
    )
    return Notice(first.code, text, *remedies)


def condensed(notices: Iterable[Notice]) -> list[Notice]:
    """Merge notices that repeat for many columns into one, in the position of the first.

    >>> worded(condensed(Notice("blanks", f"'{c}' has blanks.", column=c) for c in "abcd"))
    ["'a' has blanks. Likewise 3 more columns: 'b', 'c', 'd'."]
    """
    kinds: dict[str | int, list[Notice]] = defaultdict(list)
    for position, notice in enumerate(notices):
        kinds[position if notice.column is None else notice.code].append(notice)
    return [
        notice
        for alike in kinds.values()
        for notice in ([_merged(alike)] if len(alike) > MOST_ALIKE else alike)
    ]


def worded(notices: Iterable[Notice], wording: Wording = as_keyword) -> list[str]:
    """Each notice as text, with its remedies as `wording` spells them."""
    return [notice.worded(wording) for notice in notices]
