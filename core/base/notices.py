"""What the user must be told, apart from how an interface names the option that is the remedy."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple


class Option(NamedTuple):
    """By its Python keyword. Without a value, the user must choose one."""

    name: str
    value: Any = None


Wording = Callable[[Option], str | None]  # None if the interface has no such option


def as_keyword(option: Option) -> str:
    return f"{option.name}={'' if option.value is None else repr(option.value)}"


def as_flag(option: Option) -> str:
    """
    >>> as_flag(Option("kinds", {"zip code": "text"})), as_flag(Option("keep_rows", True))
    ("--kind 'zip code=text'", '--keep-rows')
    """
    name, value = option
    flag = "--" + {"kinds": "kind", "costs": "cost"}.get(name, name).replace("_", "-")
    if value is None or value is True:
        return flag
    if isinstance(value, dict):
        value = tuple(f"{key}={item}" for key, item in value.items())
    items = value if isinstance(value, tuple) else [value]
    return " ".join(shlex.join([flag, str(item)]) for item in items)


@dataclass(init=False)
class Notice:
    """Logic goes by `code` and `remedies`. `text` is for people, and names no option."""

    code: str
    text: str
    remedies: tuple[Option, ...]

    def __init__(self, code: str, text: str, *remedies: str | Option) -> None:
        self.code, self.text = code, text
        self.remedies = tuple(Option(r) if isinstance(r, str) else r for r in remedies)

    def worded(self, wording: Wording) -> str:
        """
        >>> Notice("totals", "Skipped a row of totals.", Option("keep_rows", True)).worded(as_flag)
        'Skipped a row of totals (see --keep-rows).'
        """
        if not (options := ", ".join(filter(None, map(wording, self.remedies)))):
            return self.text
        if self.text.endswith("?"):
            return f"{self.text} See {options}."
        return f"{self.text.removesuffix('.')} (see {options})."


def worded(notices: Iterable[Notice], wording: Wording = as_keyword) -> list[str]:
    return [notice.worded(wording) for notice in notices]
