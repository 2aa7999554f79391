"""From the options of `churnsift build`, as flags or as keywords, to a built table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import listed
from churnsift.core.io import database
from churnsift.core.io.source import Source, name_of
from churnsift.core.records import proposals
from churnsift.core.records.builder import Purpose, build
from churnsift.core.records.built import BuiltTable
from churnsift.core.records.days import date_columns
from churnsift.core.records.files import ROLES, RecordFile, open_sheets
from churnsift.core.records.linking import with_customers, with_links
from churnsift.core.records.options import BuildOptions
from churnsift.core.records.placing import place_files
from churnsift.core.schema.names import find_column, suggestion
from churnsift.core.schema.options import READING_OPTIONS, ReadingOptions, TableOptions
from churnsift.core.schema.recipe import Recipe, Role

Sources: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]
# The reading options that a recipe passes on. Last month's layout says nothing of this month's.
INHERITED = {"missing", "not_missing", "keep_case", "keep_rows", "decimal", "date_order"}
FREE = ("as_of", "until")  # the options that a recipe leaves to each build


def reading_of(like: Recipe | None, given: Mapping[str, Any]) -> TableOptions:
    """The reading options that the recipe `like` passes on, overridden by those `given`."""
    inherited = {k: v for k, v in (like.reading if like else {}).items() if k in INHERITED}
    return TableOptions.checked(**dict(ReadingOptions.checked(**inherited | dict(given))))


def named_sources(given: Sources | None) -> list[tuple[str | None, Any]]:
    """Each source of one role, with the name that the user gave it."""
    if isinstance(given, Mapping):
        return list(given.items())
    sources = given if isinstance(given, list | tuple) else [given]
    return [(None, source) for source in sources if source is not None]


def _open(
    sources: Sequence[tuple[Role, str | None, Source]], reading: TableOptions, queries: list[str]
) -> list[RecordFile]:
    """Open each source. Database URLs take the `queries` in order."""
    urls = sum(database.is_url(source) for *_, source in sources)
    if urls != len(queries):
        raise OptionError(
            f"Each database URL needs one query, and there are {urls} and {len(queries)}. Give "
            "them in the order customers, snapshots, events.",
            "query",
        )
    files: list[RecordFile] = []
    workbooks: list[Source] = []  # one that is given for two roles has its sheets read once
    for role, name, source in sources:
        options = reading.replace(query=queries.pop(0)) if database.is_url(source) else reading
        if options.query:
            name = name or database.table_name(str(source), options.query)
        elif isinstance(source, str | os.PathLike):
            name, source = name or name_of(source), os.fspath(source)
        if not (isinstance(source, str | bytes) and source in workbooks):
            sheets = open_sheets(source, options, role, name or role)
            files += sheets
            if len(sheets) > 1:
                workbooks.append(source)
    return files


def _with_sheets_proposed(files: list[RecordFile], notices: list[Notice]) -> list[RecordFile]:
    """Guess each sheet's role, and drop the sheets without customers. A lone sheet of records keeps
    the role that its workbook was given for."""
    if not any(file.sheet for file in files):
        return files
    guesses = proposals.propose(files, [file for file in files if not file.sheet])
    sheets = {file: guess for file, guess in zip(files, guesses, strict=True) if file.sheet}
    for file in (file for file, guess in sheets.items() if guess.customer is None):
        notices.append(file.notice("proposed", "No column names customers, so it was not used."))
    sheets = {file: guess for file, guess in sheets.items() if guess.customer}
    if len(sheets) > 1:
        for file, guess in sheets.items():
            notices.append(file.notice("proposed", f"Took it as {ROLES[guess.role].lower()}."))
    roles = {file: guess.role if len(sheets) > 1 else file.role for file, guess in sheets.items()}
    kept = [file for file in files if not file.sheet or file in sheets] or files[:1]
    kept = [replace(file, role=roles.get(file, file.role)) for file in kept]
    main = proposals.main_log(kept) if all(f.sheet for f in kept if f.role == "events") else None
    return sorted(kept, key=lambda file: file is not main)


def _check_names(files: Sequence[RecordFile], options: BuildOptions) -> None:
    """Refuse an option that names a column which no file has."""
    every = list(dict.fromkeys(name for file in files for name in file.grid.names))
    for field in ("customer", "date", "left", "keep", "drop"):
        asked = getattr(options, field) or ()
        for name in [asked] if isinstance(asked, str) else asked:
            if not any(file.find(name) for file in files):
                find_column(name, every, field)


def _with_keys(
    files: list[RecordFile], options: BuildOptions, notices: list[Notice]
) -> list[RecordFile]:
    """The files with their key columns set.

    Of the columns that `options` name for a key, each file takes the first that it has. If none is
    named, the customer and the date are guessed, and a notice says so.
    """
    holders, keyed = [file for file in files if file.find(options.left)], []
    if holder := min(holders, key=lambda file: file.role == "events", default=None):
        files = proposals.with_leaving_date(files, holder, options.left)
    for file in files:
        customer, date = (
            next(filter(None, map(file.find, names)), None)
            for names in (options.customer, options.date)
        )
        file = replace(file, customer=customer, is_customer_chosen=bool(customer))
        date = date if options.date else proposals.date_column(file, date_columns(file))
        keyed.append(replace(file, date=date))
    keyed = with_customers(keyed)
    # The build links the files again once it has combined them. These links are for the messages.
    for file in with_links(keyed):
        link = file.link
        if options.customer and not file.is_customer_chosen and not link:
            raise OptionError(
                f"{file.filename} has no column {listed(options.customer)}. Give its name for the "
                f"customer too. {suggestion(options.customer[0], file.grid.names)}",
                "customer",
            )
        guesses = {}
        if file.customer and not options.customer:
            job = f"look up the customers in {link.part}" if link else "name the customers"
            guesses["customer"] = f"'{file.customer}' to {job}"
        if file.date and not options.date:
            guesses["date"] = f"'{file.date}' to date the records"
        if guesses:
            text = f"Took {' and '.join(guesses.values())}."
            notices.append(file.notice("proposed", text, *guesses))
        may_have_left = not options.left and file.role != "events"
        if may_have_left and (name := proposals.leaving_column(date_columns(file))):
            text = f"'{name}' looks like a leaving date, but churned means no more events."
            notices.append(file.notice("proposed", text, "left"))
    return keyed


def build_from(
    customers: Sources | None,
    snapshots: Sources | None,
    events: Sources | None,
    options: Mapping[str, Any],
    like: Recipe | None,
    purpose: Purpose = "learn",
    control: Control | None = None,
) -> BuiltTable:
    """Open the sources and build their table, by the recipe `like` if there is one.

    `options` holds the build's options, the reading options, and `query`.
    """
    given = {name: value for name, value in options.items() if value is not None}
    queries = given.pop("query", ())
    reading = {k: given.pop(k) for k in READING_OPTIONS if k in given and k != "as_of"}
    asked = BuildOptions.checked(**given)
    if like and (fixed := [name for name in given if name not in FREE]):
        raise OptionError("The recipe has settled these options. Leave them out.", *fixed)
    by_role = zip(ROLES, (customers, snapshots, events), strict=True)
    sources = [(role, *named) for role, of_role in by_role for named in named_sources(of_role)]
    if not sources:
        raise OptionError("There are no records. Give some.", "customers", "snapshots", "events")
    queries = [queries] if isinstance(queries, str) else list(queries)
    files, notices = _open(sources, reading_of(like, reading), queries), list[Notice]()
    if like:
        files = place_files(like, files, by_role=True)
    else:
        _check_names(files, asked)
        files = _with_keys(_with_sheets_proposed(files, notices), asked, notices)
    built = build(files, asked, like, purpose, control or Control())
    return replace(built, notices=(built.notices[0], *notices, *built.notices[1:]))
