"""A user's file with the options to read it by, and reading it again when those change."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from churnsift.core.base.errors import InputError, Question
from churnsift.core.base.notices import Option
from churnsift.core.io.grid import Grid
from churnsift.core.schema.options import DEFAULTS, LAYOUT, ReadingOptions, TableOptions
from churnsift.core.table.load import build_table, open_grid
from churnsift.core.table.table import Table
from churnsift.core.targets import TARGET_TYPES

ONE_COLUMN = (
    *("target", "identifier", "weight", "treatment"),
    *("split_column", "split_date", "split_group"),
)
MANY_COLUMNS = ("keep", "drop", "age", "calendar")
MOST_QUESTIONS = 8


@dataclass(frozen=True, eq=False)
class Upload:
    """A file, or a demo, with how it is to be read."""

    name: str
    content: bytes | pd.DataFrame
    options: TableOptions
    demo: str | None = None
    leaks: frozenset[str] = frozenset()  # dropped columns that the user called a leak

    def is_file_of(self, other: "Upload | None") -> bool:
        """Whether both are the same file, however they are read."""
        if other is None or self.demo or other.demo:
            return other is not None and self.demo == other.demo
        both_bytes = isinstance(self.content, bytes) and isinstance(other.content, bytes)
        return self.content is other.content or (both_bytes and self.content == other.content)

    def reads_as(self, other: "Upload") -> bool:
        """Whether both are the same file with the same options."""
        return self.options == other.options and self.is_file_of(other)

    def changed_options(self, among: type[ReadingOptions]) -> dict[str, Any]:
        """The options of one class that are not at their defaults, as keywords."""
        return self.options.model_dump(include=set(among.model_fields), exclude_defaults=True)

    def replace(self, **changes: Any) -> "Upload":
        """This upload with other options, less those that a new label makes meaningless."""
        if "target" in changes or ("sheet" in changes and self.options.target is None):
            changes.setdefault("positive", None)  # it was a value of another label
        if kind := TARGET_TYPES.get(changes.get("task", "")):
            changes |= dict.fromkeys(TableOptions.model_fields.keys() & kind.unused_options)
        if "target" in changes and self.options.target not in (None, changes["target"]):
            changes.setdefault("inactive_days", None)
        return replace(self, options=self.options.model_copy(update=changes))

    def with_treatment(self, column: str | None) -> "Upload":
        """This upload as a trial in which `column` says who got the offer, or with None as none."""
        options = _without(self.options, [column] if column else [])
        groups = {"treatment": column, "treated": None, "untreated": None}
        return replace(self, options=options.replace(**groups, task=DEFAULTS.task))

    def applying(self, remedy: Option) -> "Upload":
        """This upload with a notice's remedy applied to its options."""
        if remedy.name == "treatment":
            return self.with_treatment(remedy.value)
        upload = self.replace(**self.options.changes_for(remedy))
        return replace(upload, leaks=self.leaks.intersection(upload.options.drop))


@dataclass(frozen=True, eq=False)
class Loaded:
    """An upload that has been read: its cells, and the table made of them."""

    upload: Upload
    grid: Grid
    table: Table
    seen: frozenset[str]  # the file's columns, in every way that it has been read

    @property
    def in_force(self) -> Upload:
        """The upload with only the options that the table was built with.

        `upload` may also have options about the columns of another sheet: see `read`.
        """
        return replace(self.upload, options=self.table.options)


def _without(options: TableOptions, gone: Collection[str]) -> TableOptions:
    """The options without any mention of these columns."""

    def stays(name: str | None) -> bool:
        return name not in gone

    changes: dict[str, Any] = {k: None for k in ONE_COLUMN if not stays(getattr(options, k))}
    changes |= {k: tuple(filter(stays, getattr(options, k))) for k in MANY_COLUMNS}
    changes["kinds"] = {name: kind for name, kind in options.kinds.items() if stays(name)}
    changes |= {} if stays(options.target) else {"positive": None, "inactive_days": None}
    return options.model_copy(update=changes)


def read(upload: Upload, before: Loaded | None) -> Loaded:
    """Read an upload into a table.

    `before` is the previous reading, whose cells are reused if the file and its layout are the
    same. Options about columns that only another sheet has are ignored. They stay in the upload,
    and apply again when that sheet is read.
    """
    options = upload.options
    before = before if before and before.upload.content is upload.content else None
    seen = before.seen if before else frozenset()
    if before and all(getattr(options, k) == getattr(before.upload.options, k) for k in LAYOUT):
        grid = before.grid
    else:
        grid = open_grid(upload.content, options, upload.name)
    table = build_table(grid, _without(options, seen.difference(grid.names)))
    columns = tuple(
        replace(column, role="leak", reason="you marked it as one")
        if column.name in upload.leaks and column.name in options.drop
        else column
        for column in table.columns
    )
    return Loaded(upload, grid, replace(table, columns=columns), seen.union(grid.names))


def open_questions(upload: Upload, first: Question) -> list[tuple[Upload, Question]]:
    """All the questions that a file raises, starting with `first`, to be asked together.

    Each further question is found by supposing the likeliest answer to the one before. Each comes
    with the upload to apply its answer to, whose label is the one that the question is about.
    """
    questions, supposed, grid = [(upload, first)], upload, None
    while len(questions) < MOST_QUESTIONS and questions[-1][1].answers:
        answer = next(iter(questions[-1][1].answers.values()))
        supposed = supposed.applying(answer)
        try:
            if grid is None or answer.name in LAYOUT:
                grid = None  # also if the next line fails
                grid = open_grid(upload.content, supposed.options, upload.name)
            build_table(grid, supposed.options)
            break
        except Question as question:
            target = supposed.options.target
            is_of_label = question.option == "positive" and target != upload.options.target
            about = upload.replace(target=target) if is_of_label else upload
            questions.append((about, question.with_traceback(None)))
        except InputError:
            break
    return questions
