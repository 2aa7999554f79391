"""The columns that options name, as the table spells them."""

from dataclasses import dataclass
from typing import Any

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import listed
from churnsift.core.schema.names import find_column
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.roles.roles import DROPPED, Guess


@dataclass(frozen=True)
class Named:
    keep: set[str]
    drop: set[str]
    age: set[str]
    calendar: set[str]
    kinds: set[str]
    identifier: str | None
    weight: str | None
    split_column: str | None
    split_date: str | None
    split_group: str | None

    @classmethod
    def of(cls, options: TableOptions, names: list[str]) -> "Named":
        def one(field: str) -> str | None:
            asked = getattr(options, field)
            return find_column(asked, names, field) if asked else None

        def several(field: str) -> set[str]:
            return {find_column(name, names, field) for name in getattr(options, field)}

        singles = ("identifier", "weight", "split_column", "split_date", "split_group")
        lists = map(several, ("keep", "drop", "age", "calendar", "kinds"))
        values: list[Any] = [*lists, *map(one, singles)]
        named = cls(*values)
        others = (
            ("drop", named.drop),
            ("identifier", [named.identifier]),
            ("weight", [named.weight]),
        )
        for option, names_too in others:
            if both := sorted(named.keep.intersection(names_too)):
                raise OptionError(f"{listed(both)} has two roles. Choose one.", "keep", option)
        return named

    @property
    def whole(self) -> set[str]:
        """Those that are read before there is a split."""
        single = (self.weight, self.split_column, self.split_date, self.split_group)
        return {name for name in single if name}

    @property
    def taken(self) -> set[str]:
        return self.keep | self.drop | self.whole | set(filter(None, [self.identifier]))

    def role_of(self, name: str) -> Guess | None:
        if name == self.identifier:
            return Guess("identifier", "it was chosen as the identifier", float("inf"))
        if name == self.weight:
            return Guess("ignored", "it holds the rows' weights")
        if name in self.keep:
            return Guess("attribute")
        if name in self.drop:
            return DROPPED
        if name in (self.split_column, self.split_date):
            return Guess("ignored", "it decides the split")
        return None
