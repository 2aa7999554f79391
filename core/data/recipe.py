"""Version 1 of a recipe: how a table was built from dated records.

Once released, these classes never change, and they borrow no field from a live type. The names of
the attributes that a recipe gives are part of its version.
"""

import json
import os
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from churnsift.core.base.record import Record
from churnsift.core.base.stored import Format

FORMAT = Format("recipe", 1)
AS_OF, CHURNED = "as_of", "churned"  # a built table's own columns
Role = Literal["customers", "snapshots", "events"]
Keywords = dict[str, JsonValue]  # without those at their default
Days = Annotated[int, Field(ge=1, le=36_500)]


class Fact(Record):
    """A column of the records that attributes are made of."""

    name: str
    kind: Literal["number", "category", "date"]
    levels: tuple[str, ...] = ()  # of a log's category: those that are counted
    varies: bool = False  # from one of a customer's snapshots to the next


class Part(Record):
    """One file of records."""

    role: Role
    name: str  # that a log's attributes carry
    file: str
    customer: str
    date: str | None
    left: str | None
    facts: tuple[Fact, ...]
    notations: dict[str, Keywords]  # by column
    whole_months: bool = False  # a date on the first stands for that month, and counts at its end


class Recipe(Record):
    format: Literal["churnsift-recipe"] = "churnsift-recipe"
    version: Literal[1] = 1
    horizon: Days
    windows: Annotated[tuple[Days, ...], Field(min_length=1)]
    parts: Annotated[tuple[Part, ...], Field(min_length=1)]
    reading: Keywords
    asked: Keywords  # the other options of the build, which a later one does not inherit
    identifier: str
    amounts: tuple[str, ...]  # attributes that were worked out, and so are no codes
    undated: tuple[str, ...]  # those that are customer facts

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"


def parse(content: bytes | JsonValue, name: str) -> Recipe:
    """`name` is what to call it at the start of a sentence."""
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    with FORMAT.validating(name):
        return Recipe.model_validate(FORMAT.parse(content, name))


def beside(table: str | os.PathLike[str]) -> str:
    """Where the recipe of a file is, if the file's format has no room for it."""
    return f"{os.fspath(table)}.recipe.json"
