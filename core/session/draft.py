"""Files of records and the choices about them, while a table is being put together.

A *proposal* is a guess at a choice that the user has not made, such as a file's role or its date
column. Proposals are made again as files are added.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from churnsift.core.base.control import Control
from churnsift.core.base.errors import FileError, InputError
from churnsift.core.base.notices import Option
from churnsift.core.records import proposals
from churnsift.core.records.builder import build, with_other_rates
from churnsift.core.records.built import BuiltTable
from churnsift.core.records.days import date_columns
from churnsift.core.records.files import RecordFile, open_sheets, stem_of, with_reading
from churnsift.core.records.options import BuildOptions
from churnsift.core.records.placing import missing_parts, place_files
from churnsift.core.records.sources import reading_of
from churnsift.core.schema.recipe import Recipe, Role

HORIZON = 30


@dataclass(frozen=True, eq=False)
class GivenFile:
    """A file as the user gave it. `layout` holds their answers about how to read it."""

    name: str
    content: bytes
    layout: dict[str, Any] = field(default_factory=dict)


def _new_key() -> str:
    return secrets.token_hex(4)


@dataclass(frozen=True, eq=False)
class DraftEntry:
    """A file of records, or one sheet of a workbook."""

    given: GivenFile
    file: RecordFile
    dates: tuple[str, ...]  # its columns of dates
    is_chosen: bool = False  # the user has set its role or its keys
    key: str = field(default_factory=_new_key)


@dataclass(frozen=True, eq=False)
class UnreadFile:
    """A file that cannot be read yet. Nothing is built without it until it is removed."""

    given: GivenFile
    error: InputError
    key: str = field(default_factory=_new_key)


@dataclass(frozen=True, eq=False)
class Draft:
    """The files and the choices of a table that is yet to be built. Every change gives a new draft.
    With `like`, that recipe makes the choices."""

    entries: tuple[DraftEntry, ...] = ()
    unread: tuple[UnreadFile, ...] = ()
    options: BuildOptions = field(default_factory=lambda: BuildOptions(horizon=HORIZON))
    reading: dict[str, Any] = field(default_factory=dict)
    like: Recipe | None = None
    is_label_chosen: bool = False  # by the user

    @property
    def files(self) -> list[RecordFile]:
        """Each entry's file, with the current reading options."""
        reading = reading_of(self.like, self.reading)
        return [with_reading(entry.file, reading) for entry in self.entries]

    @property
    def given(self) -> list[GivenFile]:
        """The uploaded files, read or not. A workbook with several sheets is listed once."""
        read = dict.fromkeys(entry.given for entry in self.entries)
        return [*read, *(unread.given for unread in self.unread)]

    def _with_files(self, files: Sequence[RecordFile]) -> "Draft":
        entries = (replace(e, file=file) for e, file in zip(self.entries, files, strict=True))
        return replace(self, entries=tuple(entries))

    def added(self, name: str, content: bytes) -> "Draft":
        """The draft with a new upload. It is numbered if its name is taken, and refused if its
        content is here already."""
        if same := next((given for given in self.given if given.content == content), None):
            raise FileError(
                f"{name} was not added, since {same.name} is here and has the same content."
            )
        taken, stem = [given.name for given in self.given], stem_of(name)
        names = (f"{stem} ({k}){name.removeprefix(stem)}" for k in range(2, len(taken) + 3))
        return self.with_file(GivenFile(next(n for n in (name, *names) if n not in taken), content))

    def with_file(self, given: GivenFile) -> "Draft":
        """The draft with an entry for each usable sheet of a file, and with new proposals.

        A file that cannot be read is added to `unread` instead.
        """
        try:
            reading = reading_of(self.like, self.reading | given.layout)
            sheets = open_sheets(given.content, reading, "events", given.name)
            if self.like:  # to refuse a stray file now
                place_files(self.like, [*self.files, *sheets], by_role=False)
        except InputError as error:
            return replace(
                self, unread=(*self.unread, UnreadFile(given, error.with_traceback(None)))
            )
        new = (
            DraftEntry(given, file, () if self.like else tuple(date_columns(file)))
            for file in sheets
        )
        draft = replace(self, entries=(*self.entries, *new))
        if self.like:
            return draft
        draft = draft._proposed()
        # Drop the sheets without customers. If that is all of them, the first stays to say so.
        unused = [e for e in draft.entries if e.given is given and not e.file.customer]
        for entry in unused[1:] if len(unused) == len(sheets) else unused:
            draft = draft.without(entry.key)
        return draft

    @property
    def unused_sheets(self) -> list[str]:
        """The names of the workbooks' sheets that have no entry."""
        used = {(entry.given, entry.file.sheet) for entry in self.entries}
        sheets = (
            (e.given, sheet) for e in self.entries if e.file.sheet for sheet in e.file.grid.tables
        )
        return [sheet for given, sheet in dict.fromkeys(sheets) if (given, sheet) not in used]

    def _proposed(self) -> "Draft":
        """The draft with new proposals for all that the user has not chosen."""
        files = self.files
        settled = [file for file, e in zip(files, self.entries, strict=True) if e.is_chosen]
        draft = self._with_files(proposals.propose(files, settled, self.is_label_chosen))
        if self.is_label_chosen or any(entry.file.left for entry in draft.entries):
            return draft
        main = proposals.main_log([entry.file for entry in draft.entries])
        return replace(
            draft, entries=tuple(sorted(draft.entries, key=lambda e: e.file is not main))
        )

    def answered(self, key: str, answer: Option) -> "Draft":
        """Read an unread file again, with the answer to its question."""
        given = next((unread.given for unread in self.unread if unread.key == key), None)
        if given is None:
            return self
        layout = given.layout | {answer.name: answer.value}
        return self.without(key).with_file(replace(given, layout=layout))

    def without(self, key: str) -> "Draft":
        """The draft without an entry or an unread file."""
        entries = tuple(entry for entry in self.entries if entry.key != key)
        draft = replace(self, entries=entries, unread=tuple(u for u in self.unread if u.key != key))
        if self.like or len(entries) == len(self.entries):
            return draft
        keeps_label = self.is_label_chosen and self.label is not None and self.label[0] != key
        return replace(draft, is_label_chosen=keeps_label)._proposed()

    def changed(self, key: str, **fields: Any) -> "Draft":
        """The draft with these fields of an entry's file set, as the user's choice."""
        if "customer" in fields:
            fields["is_customer_chosen"] = True
        entries = (
            replace(e, file=replace(e.file, **fields), is_chosen=True) if e.key == key else e
            for e in self.entries
        )
        return replace(self, entries=tuple(entries))

    def with_role(self, key: str, role: Role) -> "Draft":
        """The draft with an entry's role set. A log or snapshots without a date get a proposal."""
        entry = next((e for e in self.entries if e.key == key), None)
        if entry is None or entry.file.date or role == "customers":
            return self.changed(key, role=role)
        file = replace(entry.file, role=role)
        return self.changed(key, role=role, date=proposals.date_column(file, date_columns(file)))

    @property
    def label(self) -> tuple[str, str | None] | None:
        """The key of the entry that says who churned, and its column of leaving dates if any."""
        holder = next((entry for entry in self.entries if entry.file.left), None)
        holder = holder or next((e for e in self.entries if e.file.role == "events"), None)
        return (holder.key, holder.file.left) if holder else None

    def labelled(self, key: str, left: str | None) -> "Draft":
        """The draft with churn defined by the entry `key`.

        `left` names its column of leaving dates. With None, a customer has churned when they have
        no more events in that entry's log.
        """
        if (holder := next((e.file for e in self.entries if e.key == key), None)) is None:
            return self
        files = proposals.with_leaving_date([entry.file for entry in self.entries], holder, left)
        draft = replace(self._with_files(files), is_label_chosen=True)
        if left:
            return draft
        return replace(draft, entries=tuple(sorted(draft.entries, key=lambda e: e.key != key)))

    @property
    def absent(self) -> list[str]:
        """The names of the recipe's files that have not been added yet."""
        if self.like is None:
            return []
        files = place_files(self.like, self.files, by_role=False)
        return [part.file for part in missing_parts(self.like, files)]

    def build(self, control: Control) -> BuiltTable:
        """Build the table, including today's rows, whose outcomes are not yet known.

        Unless a recipe makes the choices, also measure each decision's effect on the churn rate.
        """
        if self.like:
            files = place_files(self.like, self.files, by_role=False)
            return build(files, self.options, self.like, "both", control)
        built = build(self.files, self.options, None, "both", control)
        return with_other_rates(built, self.files, self.options, control)
