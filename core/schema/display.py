"""What columns and values are called on pages, in reports and on slides."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self, TypeVar

import pandas as pd
from pydantic import Field

from churnsift.core.base.errors import OptionError
from churnsift.core.base.record import Record
from churnsift.core.base.wording import exact, listed
from churnsift.core.schema.names import CAMEL, find_column, matching

LONGEST = 80
_NEGATED = {"is": "not", "was": "not", "has": "no", "had": "no"}
Item = TypeVar("Item")


def tidy(name: str) -> str:
    """A name that was written for a program, as words. One with spaces or signs was not.

    >>> [tidy(n) for n in ("IsActiveMember", "Total_Trans_Amt", "StreamingTV", "MONTHLY_FEE")]
    ['Is active member', 'Total trans amt', 'Streaming TV', 'Monthly fee']
    >>> [tidy(n) for n in ("ARPU", "fee in $", "2020", "pH")]
    ['ARPU', 'Fee in $', '2020', 'pH']
    """
    if re.match(r"[a-z]+:? ", name):
        return name[0].upper() + name[1:]
    if not re.fullmatch(r"[^\W\d][\w.]*", name) or (len(name) < 3 and not name.islower()):
        return name
    words = re.sub(r"_|\.(?!\d)", " ", CAMEL.sub(" ", name)).split()
    shouts = name.isupper() and (len(words) > 1 or len(name) > 5)
    text = " ".join(word if word.isupper() and not shouts else word.lower() for word in words)
    return text[:1].upper() + text[1:] or name


def _value(values: pd.Series, typed: str) -> str:
    """As the table spells it."""
    distinct = values.dropna().unique()
    texts = [exact(v) if values.dtype.kind == "f" else str(v) for v in distinct[:1000]]
    if not (found := matching(typed.strip(), texts)):
        raise OptionError(
            f"'{values.name}' has no value '{typed}'. It has {listed(texts)}.", "display_name"
        )
    return found[0]


class DisplayNames(Record):
    """Those that the user gave. A number's value goes by its text, such as "0"."""

    columns: dict[str, str] = Field(default_factory=dict)
    values: dict[str, dict[str, str]] = Field(default_factory=dict)

    def naming(self, column: str, value: str | None, text: str) -> Self:
        """An empty text brings the tidied name back."""
        if len(text := " ".join(text.split())) > LONGEST:
            raise OptionError(f"A display name has at most {LONGEST} characters. Shorten it.")
        key, own = (column, self.columns) if value is None else (value, self.values.get(column, {}))
        own = {name: shown for name, shown in own.items() if name != key}
        if taken := next((name for name, shown in own.items() if shown == text), None):
            raise OptionError(f"'{taken}' is already shown as '{text}'. Choose another name.")
        own |= {key: text} if text else {}
        if value is None:
            return self.replace(columns=own)
        return self.replace(values={k: v for k, v in (self.values | {column: own}).items() if v})

    def with_typed(self, texts: Iterable[str], frame: pd.DataFrame) -> Self:
        """Each is COLUMN=NAME or COLUMN:VALUE=NAME."""
        named, columns = self, list(frame.columns)
        for text in texts:
            subject, _, shown = text.rpartition("=")
            if not subject:
                raise OptionError(
                    f"'{text}' is not of the form COLUMN=NAME or COLUMN:VALUE=NAME.", "display_name"
                )
            # A column's name may hold a colon, so the longest one that the table has is meant.
            cuts = [len(subject), *(k for k in range(len(subject))[::-1] if subject[k] == ":")]
            cut = next((k for k in cuts if matching(subject[:k], columns)), cuts[-1])
            column = find_column(subject[:cut], columns, "display_name")
            value = _value(frame[column], subject[cut + 1 :]) if cut < len(subject) else None
            named = named.naming(column, value, shown)
        return named

    def over(self, other: "DisplayNames") -> "DisplayNames":
        values = {k: other.values.get(k, {}) | own for k, own in self.values.items()}
        return DisplayNames(columns=other.columns | self.columns, values=other.values | values)

    def within(self, columns: Iterable[str]) -> "DisplayNames":
        known = set(columns)
        return DisplayNames(
            columns={name: text for name, text in self.columns.items() if name in known},
            values={name: own for name, own in self.values.items() if name in known},
        )

    def on(self, columns: Iterable[str]) -> "Names":
        """Columns that would be shown alike also show their real names."""
        shown = {name: self.columns.get(name) or tidy(name) for name in columns}
        uses = Counter(shown.values())
        apart = {k: v if uses[v] == 1 or k == v else f"{v} ({k})" for k, v in shown.items()}
        return Names(self.columns | apart, self.values, self.model_dump_json())


@dataclass(frozen=True)
class Names:
    """Call it with a column's real name."""

    columns: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    key: str | None = None  # changes with the user's names; None if the names are the real ones

    def __call__(self, column: str) -> str:
        return column if self.key is None else self.columns.get(column) or tidy(column)

    def value(self, column: str, value: str) -> str:
        if given := self.values.get(column, {}).get(value):
            return given
        is_code = self.key is not None and re.fullmatch(r"[^\W\d_]+(_[^\W_]+)+", value)
        return value.replace("_", " ") if is_code else value

    def joined(self, columns: Iterable[str]) -> str:
        return ", ".join(map(self, columns))

    def keyed(self, by_column: Mapping[str, Item]) -> dict[str, Item]:
        return {self(name): item for name, item in by_column.items()}


REAL = Names()


def condition(name: str, value: str, names: Names) -> str:
    """That a column has a value. Both are as shown.

    >>> shown = DisplayNames().on([])
    >>> condition("Is member", "no", shown), condition("Has card", "No", shown)
    ('Is not member', 'Has no card')
    """
    verb, _, rest = name.partition(" ")
    negation = _NEGATED.get(verb.lower()) if rest and names.key is not None else None
    if names.key is None or value.lower() not in ("yes", "no", "true", "false"):
        return f"{name} ({value})" if negation else f"{name} is {value}"
    if negation:
        return name if value.lower() in ("yes", "true") else f"{verb} {negation} {rest}"
    return f"{name} is “{value.lower()}”"
