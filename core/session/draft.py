"""Files of records and the choices about them, while a table is being put together."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from churnsift.core.base.control import Control
from churnsift.core.base.errors import FileError, InputError
from churnsift.core.base.notices import Option
from churnsift.core.records import proposals
from churnsift.core.records.builder import build, with_other_rates
from churnsift.core.records.built import Built
from churnsift.core.records.days import date_columns
from churnsift.core.records.files import RecordFile, open_sheets, stem_of, with_reading
from churnsift.core.records.options import BuildOptions
from churnsift.core.records.placing import absent, placed
from churnsift.core.records.sources import reading_of
from churnsift.core.schema.recipe import Recipe, Role

HORIZON = 30


@dataclass(frozen=True, eq=False)
class Given:
    """A file as the user gave it. `layout` holds their answers about how to read it."""

    name: str
    content: bytes
    layout: dict[str, Any] = field(default_factory=dict)


def _new_key() -> str:
    return secrets.token_hex(4)


@dataclass(frozen=True, eq=False)
class Entry:
    """A file of records, or one sheet of a workbook."""

    given: Given
    file: RecordFile
    dates: tuple[str, ...]  # its columns of dates
    is_chosen: bool = False  # the user has set its role or its keys
    key: str = field(default_factory=_new_key)


@dataclass(frozen=True, eq=False)
class Unread:
    """A file that cannot be read yet. Nothing is built without it until it is removed."""

    given: Given
    error: InputError
    key: str = field(default_factory=_new_key)


@dataclass(frozen=True, eq=False)
class Draft:
    """Every change gives a new one. With `like`, that recipe makes the choices."""

    entries: tuple[Entry, ...] = ()
    unread: tuple[Unread, ...] = ()
    options: BuildOptions = field(default_factory=lambda: BuildOptions(horizon=HORIZON))
    reading: dict[str, Any] = field(default_factory=dict)
    like: Recipe | None = None
    is_label_chosen: bool = False  # by the user

    @property
    def files(self) -> list[RecordFile]:
        reading = reading_of(self.like, self.reading)
        return [with_reading(entry.file, reading) for entry in self.entries]

    @property
    def given(self) -> list[Given]:
        """Each file once, also if it has several sheets."""
        read = dict.fromkeys(entry.given for entry in self.entries)
        return [*read, *(own.given for own in self.unread)]

    def _with(self, files: Sequence[RecordFile]) -> "Draft":
        entries = (replace(e, file=file) for e, file in zip(self.entries, files, strict=True))
        return replace(self, entries=tuple(entries))

    def added(self, name: str, content: bytes) -> "Draft":
        """A further file of the same name is numbered, and replaces nothing."""
        if same := next((own for own in self.given if own.content == content), None):
            raise FileError(
                f"{name} was not added, since {same.name} is here and has the same content."
            )
        taken, stem = [own.name for own in self.given], stem_of(name)
        names = (f"{stem} ({k}){name.removeprefix(stem)}" for k in range(2, len(taken) + 3))
        return self.with_file(Given(next(n for n in (name, *names) if n not in taken), content))

    def with_file(self, given: Given) -> "Draft":
        """What each of its sheets holds, and its keys, are proposed."""
        try:
            reading = reading_of(self.like, self.reading | given.layout)
            sheets = open_sheets(given.content, reading, "events", given.name)
            if self.like:  # to refuse a stray file now
                placed(self.like, [*self.files, *sheets], by_role=False)
        except InputError as error:
            return replace(self, unread=(*self.unread, Unread(given, error.with_traceback(None))))
        new = (
            Entry(given, file, () if self.like else tuple(date_columns(file))) for file in sheets
        )
        draft = replace(self, entries=(*self.entries, *new))
        if self.like:
            return draft
        draft = draft._proposed()
        # A workbook's notes are no records. If no sheet has customers, the first stays to say so.
        notes = [e for e in draft.entries if e.given is given and not e.file.customer]
        for entry in notes[1:] if len(notes) == len(sheets) else notes:
            draft = draft.without(entry.key)
        return draft

    @property
    def unused_sheets(self) -> list[str]:
        used = {(entry.given, entry.file.sheet) for entry in self.entries}
        sheets = (
            (e.given, own) for e in self.entries if e.file.sheet for own in e.file.grid.tables
        )
        return [sheet for given, sheet in dict.fromkeys(sheets) if (given, sheet) not in used]

    def _proposed(self) -> "Draft":
        """With all that the user has not chosen proposed afresh."""
        files = self.files
        settled = [file for file, e in zip(files, self.entries, strict=True) if e.is_chosen]
        draft = self._with(proposals.proposed(files, settled, self.is_label_chosen))
        if self.is_label_chosen or any(entry.file.left for entry in draft.entries):
            return draft
        main = proposals.main_log([entry.file for entry in draft.entries])
        return replace(
            draft, entries=tuple(sorted(draft.entries, key=lambda e: e.file is not main))
        )

    def answered(self, key: str, answer: Option) -> "Draft":
        """Read an unread file again, with the answer to its question."""
        if (own := next((own.given for own in self.unread if own.key == key), None)) is None:
            return self
        return self.without(key).with_file(
            replace(own, layout=own.layout | {answer.name: answer.value})
        )

    def without(self, key: str) -> "Draft":
        entries = tuple(entry for entry in self.entries if entry.key != key)
        draft = replace(self, entries=entries, unread=tuple(o for o in self.unread if o.key != key))
        if self.like or len(entries) == len(self.entries):
            return draft
        keeps_label = self.is_label_chosen and self.label is not None and self.label[0] != key
        return replace(draft, is_label_chosen=keeps_label)._proposed()

    def changed(self, key: str, **fields: Any) -> "Draft":
        if "customer" in fields:
            fields["is_customer_chosen"] = True
        entries = (
            replace(e, file=replace(e.file, **fields), is_chosen=True) if e.key == key else e
            for e in self.entries
        )
        return replace(self, entries=tuple(entries))

    def with_role(self, key: str, role: Role) -> "Draft":
        """A log or snapshots cannot do without a date."""
        own = next((entry for entry in self.entries if entry.key == key), None)
        if own is None or own.file.date or role == "customers":
            return self.changed(key, role=role)
        file = replace(own.file, role=role)
        return self.changed(key, role=role, date=proposals.date_column(file, date_columns(file)))

    @property
    def label(self) -> tuple[str, str | None] | None:
        """The file that says who churned, with its column of leaving dates unless it is a log."""
        holder = next((entry for entry in self.entries if entry.file.left), None)
        holder = holder or next((e for e in self.entries if e.file.role == "events"), None)
        return (holder.key, holder.file.left) if holder else None

    def labelled(self, key: str, left: str | None) -> "Draft":
        if (holder := next((e.file for e in self.entries if e.key == key), None)) is None:
            return self
        files = proposals.labelled([entry.file for entry in self.entries], holder, left)
        draft = replace(self._with(files), is_label_chosen=True)
        if left:
            return draft
        return replace(draft, entries=tuple(sorted(draft.entries, key=lambda e: e.key != key)))

    @property
    def absent(self) -> list[str]:
        """The recipe's files that have not come yet."""
        if self.like is None:
            return []
        files = placed(self.like, self.files, by_role=False)
        return [part.file for part in absent(self.like, files)]

    def build(self, control: Control) -> Built:
        if self.like:
            files = placed(self.like, self.files, by_role=False)
            return build(files, self.options, self.like, "both", control)
        built = build(self.files, self.options, None, "both", control)
        return with_other_rates(built, self.files, self.options, control)
