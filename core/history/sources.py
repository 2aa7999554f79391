"""From the options of `churnsift build`, as flags or as keywords, to a built table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import listed
from churnsift.core.data.names import find_column, suggestion
from churnsift.core.data.options import READING_OPTIONS, ReadingOptions, TableOptions
from churnsift.core.data.reading import database
from churnsift.core.data.reading.source import Source, name_of
from churnsift.core.data.recipe import Recipe, Role
from churnsift.core.history import proposals
from churnsift.core.history.builder import Built, Purpose, build
from churnsift.core.history.files import RecordFile, open_records
from churnsift.core.history.options import BuildOptions

Logs: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]
# How last month's files were laid out says nothing of this month's.
INHERITED = {"missing", "not_missing", "keep_case", "keep_rows", "decimal", "date_order"}
FIXED = (
    "customer",
    "date",
    "left",
    "horizon",
    "month_end",
    "window",
    "keep",
    "drop",
)  # by a recipe


def reading_of(like: Recipe | None, given: Mapping[str, Any]) -> TableOptions:
    inherited = {k: v for k, v in (like.reading if like else {}).items() if k in INHERITED}
    return TableOptions.checked(**dict(ReadingOptions.checked(**inherited | dict(given))))


def named_logs(events: Logs | None) -> list[tuple[str | None, Any]]:
    if isinstance(events, Mapping):
        return list(events.items())
    return [(None, log) for log in (events if isinstance(events, list | tuple) else [events])]


def _open(
    sources: Sequence[tuple[Role, str | None, Source]], reading: TableOptions, queries: list[str]
) -> list[RecordFile]:
    urls = sum(database.is_url(source) for *_, source in sources)
    if urls != len(queries):
        raise OptionError(
            f"Each database URL needs one query, and there are {urls} and {len(queries)}. Give "
            "them in the order customers, snapshots, events.",
            "query",
        )
    files = []
    for role, name, source in sources:
        own = reading.replace(query=queries.pop(0)) if database.is_url(source) else reading
        if own.query:
            name = name or database.table_name(str(source), own.query)
        elif isinstance(source, str | os.PathLike):
            name = name or name_of(source)
        files.append(open_records(source, own, role, name or role))
    return files


def _with_keys(
    files: list[RecordFile], options: BuildOptions
) -> tuple[list[RecordFile], list[Notice]]:
    """Each file uses the first of the named columns that it has. If none is named, a guess."""
    every = list(dict.fromkeys(name for file in files for name in file.grid.names))
    for field in ("customer", "date", "left", "keep", "drop"):
        asked = getattr(options, field) or ()
        for name in [asked] if isinstance(asked, str) else asked:
            if not any(file.find(name) for file in files):
                find_column(name, every, field)
    holder, found, notices = next((f for f in files if f.find(options.left)), None), [], []
    for file in files:
        customer, date = (
            next(filter(None, map(file.find, names)), None)
            for names in (options.customer, options.date)
        )
        left = file.find(options.left) if file is holder else None
        file = replace(file, customer=customer, date=date, left=left)
        if not options.customer:
            file = replace(file, customer=proposals.customer_column(file, files))
        elif customer is None:
            raise OptionError(
                f"{file.file} has no column {listed(options.customer)}. Give its name for the "
                f"customer too. {suggestion(options.customer[0], file.grid.names)}",
                "customer",
            )
        if not options.date:
            file = replace(file, date=proposals.date_column(file, proposals.date_columns(file)))
        guesses = {"customer": "name the customers", "date": "date the records"}
        taken = {
            key: f"'{name}' to {job}"
            for key, job in guesses.items()
            if not getattr(options, key) and (name := getattr(file, key))
        }
        if taken:
            notices.append(file.notice("proposed", f"Took {' and '.join(taken.values())}.", *taken))
        found.append(file)
    if not options.left:
        for file in (file for file in files if file.role != "events"):
            if name := proposals.leaving_column(proposals.date_columns(file)):
                text = f"'{name}' looks like a leaving date, but churned means no more events."
                notices.append(file.notice("proposed", text, "left"))
    return found, notices


def build_from(
    customers: Source | None,
    snapshots: Source | None,
    events: Logs | None,
    options: Mapping[str, Any],
    like: Recipe | None = None,
    purpose: Purpose = "learn",
    control: Control | None = None,
) -> Built:
    """`options` holds those of the build, those of reading, and `query`."""
    given = {name: value for name, value in options.items() if value is not None}
    queries = given.pop("query", ())
    reading = {k: given.pop(k) for k in READING_OPTIONS if k in given and k != "as_of"}
    asked = BuildOptions.checked(**given)
    if like and (fixed := [name for name in FIXED if name in given]):
        raise OptionError("The recipe has settled these options. Leave them out.", *fixed)
    sources: list[tuple[Role, str | None, Any]] = [
        ("customers", None, customers),
        ("snapshots", None, snapshots),
    ]
    sources += [("events", name, source) for name, source in named_logs(events)]
    if not (sources := [entry for entry in sources if entry[2] is not None]):
        raise OptionError("There are no records. Give some.", "customers", "snapshots", "events")
    queries = [queries] if isinstance(queries, str) else list(queries)
    files, notices = _open(sources, reading_of(like, reading), queries), list[Notice]()
    if like:
        files = proposals.placed(like, files, by_role=True)
    else:
        files, notices = _with_keys(files, asked)
    built = build(files, asked, like, purpose, control)
    return replace(built, notices=(built.notices[0], *notices, *built.notices[1:]))
