"""Files of records and the choices about them, while a table is being put together."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from churnsift.core.base.control import Control
from churnsift.core.base.errors import FileError, InputError
from churnsift.core.base.notices import Option
from churnsift.core.data.recipe import Recipe, Role
from churnsift.core.history import proposals
from churnsift.core.history.builder import build, with_other_rates
from churnsift.core.history.built import Built
from churnsift.core.history.days import date_columns
from churnsift.core.history.files import RecordFile, open_sheets, stem_of, with_reading
from churnsift.core.history.linking import with_customers
from churnsift.core.history.options import BuildOptions
from churnsift.core.history.placing import placed
from churnsift.core.history.sources import reading_of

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
            raise FileError(f"{name} is the same file as {same.name}, so it was not added again.")
        taken, stem = [own.name for own in self.given], stem_of(name)
        names = (f"{stem} ({k}){name.removeprefix(stem)}" for k in range(2, len(taken) + 3))
        return self.with_file(Given(next(n for n in (name, *names) if n not in taken), content))

    def with_file(self, given: Given) -> "Draft":
        """What each of its sheets holds, and its keys, are proposed."""
        try:
            reading = reading_of(self.like, self.reading | given.layout)
            sheets = open_sheets(given.content, reading, "events", given.name)
            if self.like:
                placed(
                    self.like, [*self.files, *sheets], by_role=False
                )  # to refuse a stray file now
        except InputError as error:
            return replace(self, unread=(*self.unread, Unread(given, error.with_traceback(None))))
        if self.like:
            return replace(
                self, entries=(*self.entries, *(Entry(given, own, ()) for own in sheets))
            )
        sheets = [proposals.proposed(own, [*self.files, *sheets]) for own in sheets]
        draft = self
        for file in [own for own in sheets if own.customer] or sheets[:1]:  # notes are no records
            holders = (other for other in draft.files if other.left)
            is_rival = any(not all(map(file.find, other.grid.names)) for other in holders)
            entry = Entry(
                given, replace(file, left=None) if is_rival else file, tuple(date_columns(file))
            )
            draft = replace(draft, entries=(*draft.entries, entry))
        return draft._with(with_customers(draft.files))

    def answered(self, key: str, answer: Option) -> "Draft":
        """Read an unread file again, with the answer to its question."""
        if (own := next((own.given for own in self.unread if own.key == key), None)) is None:
            return self
        return self.without(key).with_file(
            replace(own, layout=own.layout | {answer.name: answer.value})
        )

    def without(self, key: str) -> "Draft":
        entries = tuple(entry for entry in self.entries if entry.key != key)
        return replace(self, entries=entries, unread=tuple(o for o in self.unread if o.key != key))

    def changed(self, key: str, **fields: Any) -> "Draft":
        fields |= {"is_customer_chosen": True} if "customer" in fields else {}
        return self._with([replace(e.file, **fields if e.key == key else {}) for e in self.entries])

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
        """A file with the same columns as that one continues it, and so has the same label."""
        names = next((e.file.grid.names for e in self.entries if e.key == key), [])
        alike = [e.file for e in self.entries if all(map(e.file.find, names))]
        draft = self._with(
            [
                replace(e.file, left=e.file.find(left) if e.file in alike else None)
                for e in self.entries
            ]
        )
        if left:
            return draft
        return replace(draft, entries=tuple(sorted(draft.entries, key=lambda e: e.key != key)))

    @property
    def absent(self) -> list[str]:
        """The recipe's files that have not come yet."""
        if self.like is None:
            return []
        there = [file.like for file in placed(self.like, self.files, by_role=False)]
        return [part.file for part in self.like.parts if part not in there]

    def build(self, control: Control) -> Built:
        if self.like:
            files = placed(self.like, self.files, by_role=False)
            return build(files, self.options, self.like, "both", control)
        built = build(self.files, self.options, None, "both", control)
        return with_other_rates(built, self.files, self.options, control)
