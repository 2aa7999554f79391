"""Version 2 of a recipe: how a table was built from dated records.

These classes borrow no field from a live type, and the names of the attributes that a recipe gives
are part of its version. Version 2 only adds fields, whose defaults do what version 1 did.
"""

import json
import os
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, JsonValue, model_validator

from churnsift.core.base.record import Record
from churnsift.core.base.stored import Format

FORMAT = Format("recipe", 2)
AS_OF, CHURNED = "as_of", "churned"  # the columns that building adds to a table
RECIPE = "churnsift_recipe"  # the column that holds the recipe in a CSV or Excel table
OTHER = "another currency"  # stands for all currencies that have no separate fact
REVENUE = "revenue"  # what a quantity times a price is called
Role = Literal["customers", "snapshots", "events"]
InputKind = Literal["number", "category", "date", "text"]
Keywords = dict[str, JsonValue]  # options by name, without those at their default
Days = Annotated[int, Field(ge=1, le=36_500)]
Delay = Annotated[int, Field(ge=0, le=365)]


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, OSError):
        raise ValueError("there is no such time zone") from None


class Fact(Record):
    """A column of the records that attributes are made of."""

    name: str
    kind: Literal["number", "category", "date"]
    levels: tuple[str, ...] = ()  # for a category in a log, the levels that are counted
    varies: bool = False  # it changes from one of a customer's snapshots to the next
    # From version 2.
    price: str | None = None  # this column is a quantity, and the fact is its product with that
    currency: str | None = None  # the fact is blank in rows of any other currency
    is_per_invoice: bool = False  # each line repeats the value of its invoice
    is_refunded: bool = False  # it is negative in a row that is marked as a refund
    is_summed: bool = False  # it adds up over the subscriptions that a customer has at one time
    has_totals: bool = True  # it is summed in a log; a rating or a priority is only averaged
    lowers: tuple[str, ...] = ()  # it was paid back, and is taken off the facts of each `quantity`
    is_net: bool = False  # the export has taken that off already, so it is added back until its day

    @property
    def quantity(self) -> str:
        """The name of what the fact measures, without its currency: its column's, or "revenue"."""
        return REVENUE if self.price else self.name

    @property
    def label(self) -> str:
        """What the fact is called in the names of its attributes."""
        return f"{self.quantity} in {self.currency}" if self.currency else self.quantity


class Rows(Record):
    """A rule that picks the rows in which `column` has one of `values` or, if `is_negated`, none.

    If `values` is empty, the column holds dates of cancellation, and picks the rows that have one.
    """

    column: str
    values: tuple[str, ...]
    is_negated: bool = False
    delay: Delay = 0  # the value was set later, and counts from so many days after its row's date


class Link(Record):
    """Where to look up the customer of a record that names only, say, a subscription."""

    part: str  # the name of a file of customer facts
    column: str


class Part(Record):
    """How one file of records is read: its role, keys and facts, and what its rows mean."""

    role: Role
    name: str  # appears in the names of a log's attributes
    file: str
    customer: str
    date: str | None
    left: str | None
    facts: tuple[Fact, ...]
    notations: dict[str, Keywords]  # by column
    whole_months: bool = False  # a date on the first stands for that month, and counts at its end
    # From version 2.
    more_files: tuple[str, ...] = ()  # further files that continue `file`
    headings: dict[str, str] = Field(default_factory=dict)  # names as written, if with padding
    link: Link | None = None
    nobody: tuple[str, ...] = ()  # customers' names that stand for none, as 0 does for guests
    # By column, the time zone in which a time with an offset falls on a day. Else it is as written.
    zones: dict[str, Annotated[str, AfterValidator(_known_zone)]] = Field(default_factory=dict)
    item: str | None = None  # the column that names an invoice or a subscription
    currency: str | None = None  # the column that names the currency
    currency_part: str | None = None  # the file of customer facts that has it, if this one has not
    void: tuple[Rows, ...] = ()  # rows that are ignored, such as failed charges and trials
    amounts: tuple[str, ...] = ()  # of a log: the columns that are negative in a refund
    refunds: Rows | None = None  # of a log: rows that are refunds whatever their sign
    refunded_at: str | None = None  # the column that dates the facts which lower others
    refund_delay: Delay = 0  # without `refunded_at`, the days from a row's date to its refund
    refunds_of: str | None = None  # all its rows are refunds, of the sales in the log of this name
    has_starts: bool = False  # it says when nearly every customer started
    has_only_leavers: bool = False  # it lists cancellations, and not every customer
    end: str | None = None  # when a subscription ends, in a file without the leaving dates
    has_add_ons: bool = False  # a customer can have several subscriptions at one time
    main_by: str | None = None  # the main subscription is the one where this column is largest
    trial_end: str | None = None
    trial_slack: Annotated[int, Field(ge=0, le=31)] = 0  # the days in which a trial may still lapse
    notice: str | None = None  # the date on which a customer asked to cancel
    notice_days: Days = 36_500  # a notice that no end has followed so soon was withdrawn
    notice_marks: Rows | None = None  # subscriptions that are cancelled, as of the export

    @property
    def currencies(self) -> tuple[str, ...]:
        """The currencies that have attributes under their own name."""
        return tuple(sorted({fact.currency or OTHER for fact in self.facts} - {OTHER}))

    @property
    def rules(self) -> list[Rows]:
        """Every rule that picks out rows: void rows, refunds and marked cancellations."""
        return [*self.void, *filter(None, [self.refunds, self.notice_marks])]

    @property
    def required(self) -> dict[str, InputKind]:
        """The columns, besides the keys, that say what the file's rows mean, with their kinds."""
        currency = None if self.currency_part else self.currency
        dates = self.trial_end, self.notice, self.end, self.refunded_at
        names: dict[InputKind, list[str | None]] = {
            "text": [self.item],
            "category": [currency, *(rows.column for rows in self.rules if rows.values)],
            "number": [*self.amounts, self.main_by, *(f.name for f in self.facts if f.lowers)],
            "date": [*dates, *(rows.column for rows in self.rules if not rows.values)],
        }
        return {name: kind for kind, columns in names.items() for name in columns if name}

    @property
    def inputs(self) -> dict[str, InputKind]:
        """Every column that is read, besides the keys, with its kind."""
        prices: dict[str, InputKind] = {fact.price: "number" for fact in self.facts if fact.price}
        return {fact.name: fact.kind for fact in self.facts} | prices | self.required


class Recipe(Record):
    """Everything needed to build the same attributes again from later records."""

    format: Literal["churnsift-recipe"] = "churnsift-recipe"
    version: Annotated[Literal[1, 2], AfterValidator(lambda _: 2)] = 2
    horizon: Days
    windows: Annotated[tuple[Days, ...], Field(min_length=1)]
    parts: Annotated[tuple[Part, ...], Field(min_length=1)]
    reading: Keywords  # the options by which the files were read
    asked: Keywords  # the other options of the build, which a later one does not inherit
    identifier: str
    amounts: tuple[str, ...]  # computed attributes, which are never taken for codes
    undated: tuple[str, ...]  # attributes that are customer facts
    # From version 2.
    grace: Annotated[int, Field(ge=0, le=36_500)] = 0  # a return within so many days is not churn
    has_exact_keys: bool = False  # 007 and 7 are different customers
    unused: tuple[Part, ...] = ()  # files that were left out, and may be given again

    @model_validator(mode="after")
    def _has_its_links(self) -> Self:
        links = {part.name: part.link for part in self.parts}
        for link in links.values():
            for _ in links:
                if link and link.part not in links:
                    raise ValueError("a file is joined through one that it lacks")
                link = link and links[link.part]
            if link:
                raise ValueError("its files are joined in a circle")
        currencies = {(part.name, part.currency) for part in self.parts if not part.currency_part}
        if any(
            p.currency_part and (p.currency_part, p.currency) not in currencies for p in self.parts
        ):
            raise ValueError("a file takes its currencies from one that has none")
        return self

    def to_json(self, indent: int | None = None) -> str:
        """The recipe as JSON, without the fields that are at their default."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return json.dumps({"format": self.format, "version": self.version} | fields, indent=indent)


def parse(content: bytes | JsonValue, name: str) -> Recipe:
    """Validate a recipe, given as JSON bytes or as parsed JSON. `name` is what a message calls it
    at the start of a sentence.
    """
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    with FORMAT.validating(name):
        return Recipe.model_validate(FORMAT.parse(content, name))


def beside(table: str | os.PathLike[str]) -> str:
    """The path of the recipe file that is saved beside a CSV or Excel table."""
    return f"{os.fspath(table)}.recipe.json"
