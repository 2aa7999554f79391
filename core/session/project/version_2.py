"""Version 2 of a project's `project.json`.

It has the fields of version 1, whose `caps` are now part of each page's tuning. It also says which
prices are still examples, holds the dated records and a measured campaign's files, and names the
subject of each move by keys and values. Its tables' options are read by the defaults of release
0.3, and those of version 1 by the earlier ones.
"""

from typing import Literal

from pydantic import Field, JsonValue, PositiveInt

from churnsift.core.base.record import Record
from churnsift.core.session.project import version_1
from churnsift.core.session.project.version_1 import Keywords


class Default(Record):
    """What cross-validation chose as the default model, and whether the user still follows it."""

    is_followed: bool
    cap: PositiveInt | None
    chosen: Keywords | None
    is_whole: bool
    sentence: str


class Trial(Record):
    """The files that measure a campaign, and the options that say who got the offer."""

    outcomes: version_1.File | None
    lists: tuple[version_1.File, ...]
    treatment: Keywords


class Campaign(version_1.Campaign):
    """A campaign, with the names of the prices that are still examples."""

    examples: tuple[Literal["value", "contact_cost", "offer_cost", "save_rate"], ...]
    trial: Trial | None = None


class RecordsEntry(Record):
    """The choices about one file or sheet of dated records."""

    sheet: str | None
    role: Literal["customers", "snapshots", "events"]
    customer: str | None
    date: str | None
    left: str | None
    is_customer_chosen: bool


class RecordsFile(Record):
    """A file of dated records, with an entry for each sheet in use."""

    member: str
    name: str
    layout: Keywords
    entries: tuple[RecordsEntry, ...]  # none if it could not be read


class Records(Record):
    """The dated records that a table is built from, and the options of that build."""

    files: tuple[RecordsFile, ...]
    options: Keywords
    reading: Keywords
    label: int | None  # the position, among all entries, of the one that says who churned


class Project(version_1.Project):
    """The whole of `project.json`."""

    version: Literal[2]  # type: ignore[assignment]
    campaign: Campaign
    default: Default
    records: Records | None = None
    tunings: dict[Literal["bilevel", "compare"], Keywords]  # only what the user has set
    caps: dict[str, PositiveInt | None] = Field(default_factory=dict, exclude=True)
    moves: dict[str, tuple[Keywords, JsonValue]]  # type: ignore[assignment]
