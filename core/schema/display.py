"""What columns and values are called on pages, in reports and on slides."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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
    """Turn an identifier-style name into words. A name with spaces or symbols keeps its words.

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
    is_all_caps = name.isupper() and (len(words) > 1 or len(name) > 5)
    text = " ".join(word if word.isupper() and not is_all_caps else word.lower() for word in words)
    return text[:1].upper() + text[1:] or name


def _find_value(values: pd.Series, typed: str) -> str:
    """The column's value that the user means by `typed`, as the table spells it."""
    distinct = values.dropna().unique()
    texts = [exact(v) if values.dtype.kind == "f" else str(v) for v in distinct[:1000]]
    if not (candidates := matching(typed.strip(), texts)):
        raise OptionError(
            f"'{values.name}' has no value '{typed}'. It has {listed(texts)}.", "display_name"
        )
    return candidates[0]


class DisplayNames(Record):
    """The display names that the user gave. A numeric value is keyed by its text, such as "0"."""

    columns: dict[str, str] = Field(default_factory=dict)
    values: dict[str, dict[str, str]] = Field(default_factory=dict)

    def naming(self, column: str, value: str | None, text: str) -> Self:
        """A copy that shows the column, or its `value`, as `text`.

        An empty text removes the name.
        """
        if len(text := " ".join(text.split())) > LONGEST:
            raise OptionError(f"A display name has at most {LONGEST} characters. Shorten it.")
        key = column if value is None else value
        entries = self.columns if value is None else self.values.get(column, {})
        entries = {name: shown for name, shown in entries.items() if name != key}
        if taken := next((name for name, shown in entries.items() if shown == text), None):
            raise OptionError(f"'{taken}' is already shown as '{text}'. Choose another name.")
        entries |= {key: text} if text else {}
        if value is None:
            return self.replace(columns=entries)
        values = self.values | {column: entries}
        return self.replace(values={name: shown for name, shown in values.items() if shown})

    def with_typed(self, texts: Iterable[str], frame: pd.DataFrame) -> Self:
        """A copy with the names in `texts`, each of the form COLUMN=NAME or COLUMN:VALUE=NAME."""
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
            value = _find_value(frame[column], subject[cut + 1 :]) if cut < len(subject) else None
            named = named.naming(column, value, shown)
        return named

    def over(self, other: "DisplayNames") -> "DisplayNames":
        """These names merged with `other`. Where both name the same thing, these win."""
        values = {k: other.values.get(k, {}) | shown for k, shown in self.values.items()}
        return DisplayNames(columns=other.columns | self.columns, values=other.values | values)

    def within(self, columns: Iterable[str]) -> "DisplayNames":
        """Only the names that concern these columns."""
        known = set(columns)
        return DisplayNames(
            columns={name: text for name, text in self.columns.items() if name in known},
            values={name: shown for name, shown in self.values.items() if name in known},
        )

    def on(self, columns: Iterable[str]) -> "Names":
        """The `Names` lookup for a table with these columns.

        If two columns would get the same display name, each has its real name added in brackets.
        """
        shown = {name: self.columns.get(name) or tidy(name) for name in columns}
        uses = Counter(shown.values())
        apart = {k: v if uses[v] == 1 or k == v else f"{v} ({k})" for k, v in shown.items()}
        return Names(self.columns | apart, self.values, self.model_dump_json())


@dataclass(frozen=True)
class Names:
    """Looks up display names. Call it with a column's real name."""

    columns: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    key: str | None = None  # changes with the user's names; None if the names are the real ones

    def __call__(self, column: str) -> str:
        return column if self.key is None else self.columns.get(column) or tidy(column)

    def value(self, column: str, value: str) -> str:
        """The display name of a column's value. A value such as `credit_card` gets spaces."""
        if given := self.values.get(column, {}).get(value):
            return given
        is_code = self.key is not None and re.fullmatch(r"[^\W\d_]+(_[^\W_]+)+", value)
        return value.replace("_", " ") if is_code else value

    def joined(self, columns: Iterable[str]) -> str:
        """The display names of these columns, separated by commas."""
        return ", ".join(map(self, columns))

    def keyed(self, by_column: Mapping[str, Item]) -> dict[str, Item]:
        """The same mapping, keyed by display names in place of real ones."""
        return {self(name): item for name, item in by_column.items()}


REAL = Names()


def condition(name: str, value: str, names: Names) -> str:
    """A phrase saying that a column has a value. `name` and `value` are display names.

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


def all_of(conditions: Sequence[str]) -> str:
    """Several conditions as one phrase.

    >>> all_of(["Age is 50 or more", "Is not member", "Plan is Top"])
    'Age is 50 or more, and is not member, and Plan is Top'
    """
    later = (
        c[0].lower() + c[1:] if c.split()[0].lower() in _NEGATED else c for c in conditions[1:]
    )
    return ", and ".join([*conditions[:1], *later])
