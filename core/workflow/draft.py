"""Files of records and the choices about them, while a table is being put together."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Any

from churnsift.core.base.control import Control
from churnsift.core.data.recipe import Recipe, Role
from churnsift.core.history import proposals
from churnsift.core.history.builder import Built, build
from churnsift.core.history.files import RecordFile, open_records, with_reading
from churnsift.core.history.options import BuildOptions
from churnsift.core.history.sources import reading_of

HORIZON = 30


@dataclass(frozen=True, eq=False)
class Entry:
    file: RecordFile
    dates: tuple[str, ...]  # its columns of dates
    key: str = field(default_factory=lambda: secrets.token_hex(4))


@dataclass(frozen=True, eq=False)
class Draft:
    """Every change gives a new one. With `like`, that recipe makes the choices."""

    entries: tuple[Entry, ...] = ()
    options: BuildOptions = field(default_factory=lambda: BuildOptions(horizon=HORIZON))
    reading: dict[str, Any] = field(default_factory=dict)
    like: Recipe | None = None

    @property
    def files(self) -> list[RecordFile]:
        reading = reading_of(self.like, self.reading)
        return [with_reading(entry.file, reading) for entry in self.entries]

    def _with(self, files: list[RecordFile]) -> "Draft":
        entries = (replace(e, file=file) for e, file in zip(self.entries, files, strict=True))
        return replace(self, entries=tuple(entries))

    def added(self, name: str, content: bytes) -> "Draft":
        """A file takes the place of one of the same name. Its keys are proposed."""
        file = open_records(content, reading_of(self.like, self.reading), "events", name)
        draft = replace(self, entries=tuple(e for e in self.entries if e.file.file != name))
        files = [*draft.files, file]
        if self.like:
            proposals.placed(self.like, files, by_role=False)  # to refuse a stray file now
            return replace(draft, entries=(*draft.entries, Entry(file, ())))
        file = proposals.proposed(file, files)
        file = replace(file, left=None) if any(other.left for other in files) else file
        draft = draft._with(
            [
                replace(f, customer=f.customer or proposals.customer_column(f, files))
                for f in files[:-1]
            ]
        )
        entry = Entry(file, tuple(proposals.date_columns(file)))
        return replace(draft, entries=(*draft.entries, entry))

    def without(self, key: str) -> "Draft":
        return replace(self, entries=tuple(entry for entry in self.entries if entry.key != key))

    def changed(self, key: str, **fields: Any) -> "Draft":
        return self._with([replace(e.file, **fields if e.key == key else {}) for e in self.entries])

    def with_role(self, key: str, role: Role) -> "Draft":
        """A log or snapshots cannot do without a date."""
        own = next((entry for entry in self.entries if entry.key == key), None)
        if own is None or own.file.date or role == "customers":
            return self.changed(key, role=role)
        file = replace(own.file, role=role)
        return self.changed(
            key, role=role, date=proposals.date_column(file, proposals.date_columns(file))
        )

    @property
    def label(self) -> tuple[str, str | None] | None:
        """The file that says who churned, with its column of leaving dates unless it is a log."""
        holder = next((entry for entry in self.entries if entry.file.left), None)
        holder = holder or next((e for e in self.entries if e.file.role == "events"), None)
        return (holder.key, holder.file.left) if holder else None

    def labelled(self, key: str, left: str | None) -> "Draft":
        draft = self._with(
            [replace(e.file, left=left if e.key == key else None) for e in self.entries]
        )
        if left:
            return draft
        return replace(draft, entries=tuple(sorted(draft.entries, key=lambda e: e.key != key)))

    @property
    def absent(self) -> list[str]:
        """The recipe's files that have not come yet."""
        if self.like is None:
            return []
        there = [file.like for file in proposals.placed(self.like, self.files, by_role=False)]
        return [part.file for part in self.like.parts if part not in there]

    def build(self, control: Control) -> Built:
        files = proposals.placed(self.like, self.files, by_role=False) if self.like else self.files
        return build(files, self.options, self.like, "both", control)
