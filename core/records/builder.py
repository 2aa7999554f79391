"""Build the table: a row for each customer and as-of date, with attributes and a label."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError, OptionError, SizeError, StoppedError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.records import checks
from churnsift.core.records.built import BuiltTable
from churnsift.core.records.combining import combine_files
from churnsift.core.records.decisions import CHANGE_THE_LABEL, BuildNotes
from churnsift.core.records.evidence.purges import days_with_leavers, purged_files
from churnsift.core.records.evidence.subscriptions import find_grace
from churnsift.core.records.facts import FactReader
from churnsift.core.records.files import ROLES, RecordFile
from churnsift.core.records.identities import Identities
from churnsift.core.records.joins import RowBuilder, open_database
from churnsift.core.records.keys import Records, find_label_source, read_keys
from churnsift.core.records.linking import with_links
from churnsift.core.records.loaded_parts import LoadedPart
from churnsift.core.records.options import BuildOptions, Topic
from churnsift.core.records.period import Calendar, Period, date
from churnsift.core.records.sql.attributes import AttributeSql, attributes_of
from churnsift.core.records.sql.calendar import MONTH
from churnsift.core.schema import limits
from churnsift.core.schema.recipe import AS_OF, Recipe
from churnsift.core.table.values.ages import day_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Which rows to build. "learn": the training rows, with today's unless as-of dates are given.
# "score": only today's, or those of the given dates. "both": the training rows and today's in any
# case. "labels": as "learn", but without attributes.
Purpose = Literal["learn", "score", "both", "labels"]


def _available(loaded: LoadedPart, attributes: Sequence[AttributeSql]) -> list[AttributeSql]:
    """The attributes that can be made from this file: those for which no column is missing."""
    inputs = [{fact.name, fact.price} - {None} for fact in loaded.part.facts]
    return [a for a in attributes if a.fact is None or inputs[a.fact] <= loaded.columns.keys()]


def _undated_notice(names: Sequence[str]) -> Notice:
    return Notice(
        "undated",
        f"Undated customer facts may have been recorded after the as-of date: {listed(names, 8)}. "
        "If one can change, its value today can give the outcome away. Leave it out, or give it "
        "in snapshots.",
        "drop",
    )


class _Build:
    """The steps of one build, which share its options, its progress and its notices."""

    def __init__(
        self, options: BuildOptions, like: Recipe | None, purpose: Purpose, control: Control
    ) -> None:
        self.options, self.like, self.purpose, self.control = options, like, purpose, control
        self.horizon, self.notes = options.horizon or 0, BuildNotes(options)
        self.notices = self.notes.notices

    def step(self, text: str, share: float = 0.0) -> None:
        """Report progress, or raise StoppedError if the build was stopped."""
        if self.control.stopped:
            raise StoppedError("The build was stopped. Start it again.")
        self.control.report(text, share)

    def check_records(self, all_records: Sequence[Records], names: pa.Array) -> None:
        """Refuse records that cannot give a label, and note orphans and odd leaving dates."""
        label_source = find_label_source(all_records)
        if label_source.left is None and label_source.whole_months and self.horizon < MONTH:
            raise OptionError(
                f"{label_source.file.filename} has one date a month, so in a shorter horizon "
                f"everybody can seem silent. Give {MONTH} days or more.",
                "horizon",
            )
        if label_source.left is None and not self.like:
            checks.check_customers_return(label_source)
        self.notices += checks.orphans(all_records, names)
        self.notices += checks.leavings(all_records)

    def dates(
        self, calendar: Calendar, period: Period, notices: list[Notice]
    ) -> tuple[list[int], int | None]:
        """Choose the as-of dates, as days since 1970.

        Returns the regular or requested dates, and the date of the customers to score today. The
        latter is None if the build is to have no such rows.
        """
        asked = list(map(day_of, self.options.as_of))
        calendar.check_asked(asked, period, notices)
        if self.purpose == "score":
            days = asked or [period.last]
            return days, days[-1] if days[-1] >= period.last else None
        today = None if asked and self.purpose != "both" else max([period.last, *asked])
        return asked or calendar.regular_days(period, notices), today

    def recipe(
        self, loaded: Sequence[LoadedPart], unused: Sequence[Records], is_exact: bool, last: int
    ) -> Recipe:
        """Make a recipe from the decisions about the `loaded` files, and find the grace period.

        `unused` are the files that were left out. `is_exact` says that names such as 007 and 7 are
        different customers. `last` is the records' last day.
        """
        parts, all_records = tuple(p.part for p in loaded), [p.records for p in loaded]
        identifier, attributes = attributes_of(parts, self.options.windows)
        keywords = all_records[0].file.reading.keywords
        pairs = zip(parts, attributes, strict=True)
        facts = (a for part, of_part in pairs if part.role == "customers" for a in of_part)
        asked = {"as_of", "until", "keep", "drop", "month_end", "grace", "only", "as_is"}
        return Recipe(
            horizon=self.horizon,
            windows=self.options.windows,
            parts=parts,
            reading={k: v for k, v in keywords.items() if k not in ("query", "kinds", "sheet")},
            asked=self.options.model_dump(mode="json", exclude_defaults=True, include=asked),
            identifier=identifier,
            amounts=tuple(a.name for of_part in attributes for a in of_part if a.is_amount),
            undated=tuple(a.name for a in facts if a.fact is not None),
            grace=find_grace(find_label_source(all_records), last, self.notes),
            has_exact_keys=is_exact,
            unused=tuple(records.file.as_part() for records in unused),
        )

    def todays_rows(self, row_builder: RowBuilder, calendar: Calendar, today: int) -> pa.Table:
        """The customers to score today, with notices about those who are left out."""
        days, grace = calendar.days_of_files(today, self.notices), row_builder.recipe.grace
        leaving, late = row_builder.set_apart(today, days)
        if leaving:
            text = f"Of the customers on {date(today)}, {leaving:,} have left since or given notice"
            self.notices.append(Notice("set-apart", f"{text}, and are not to be scored."))
        if late:
            text = (
                f"The terms of {counted(late, 'customer')} ended in the {grace} days up to "
                f"{date(today)}. They may yet renew, and are not to be scored until they do."
            )
            self.notices.append(Notice("set-apart", text))
        return row_builder.rows(today, days, is_current=True)

    def rows(
        self,
        row_builder: RowBuilder,
        calendar: Calendar,
        period: Period,
        days: list[int],
        today: int | None,
    ) -> pa.Table:
        """The rows of all as-of dates, or of as many of the newest as fit in a table."""
        tables: list[pa.Table] = []
        for done, day in enumerate(days[::-1]):
            self.step(f"Building {date(day)}", done / len(days))
            if day == today:
                rows = self.todays_rows(row_builder, calendar, day)
            else:
                rows = row_builder.rows(day, calendar.days_looked_back_from(day), is_current=False)
            if day + self.horizon + row_builder.recipe.grace > period.known:
                rows = rows.set_column(1, "churned", pa.nulls(len(rows), pa.bool_()))
            most_rows = min(limits.MAX_ROWS, limits.MAX_CELLS // (rows.num_columns + 1))
            if sum(map(len, tables)) + len(rows) > most_rows:
                text = f"A table of these attributes may have {most_rows:,} rows"
                if self.options.as_of or not tables:
                    raise SizeError(f"{text}. Use fewer dates or customers.", "as_of")
                text += f", so it has only the newest {counted(done, 'date')}."
                self.notices.append(Notice("as-of", text, "as_of"))
                break
            tables.append(rows.append_column(AS_OF, pa.array(np.full(len(rows), day))))
        if not sum(map(len, tables)):
            raise TableError(
                "Nobody is a customer at any as-of date. The records run from "
                f"{date(period.first)} to {date(period.last)}: choose dates between those.",
                "as_of",
            )
        return pa.concat_tables(tables[::-1])

    def table(
        self, database: "DuckDBPyConnection", all_records: Sequence[Records], identities: Identities
    ) -> BuiltTable:
        """Choose the dates, read the columns besides the keys, and make the table."""
        unused: list[Records] = []
        label_source, calendar = find_label_source(all_records), Calendar(database, all_records)
        until = self.options.until
        last = calendar.period(until, []).last
        if not self.like and (unused := purged_files(all_records, calendar, last, self.notes)):
            all_records = [records for records in all_records if records not in unused]
            calendar = Calendar(database, all_records)
        self.check_records(all_records, identities.names)
        self.step("Reading the other columns")
        # These dates are provisional, and their notices are discarded: one of the other columns may
        # turn out to hold the dates of notice, which moves the end of the records.
        days, _ = self.dates(calendar, calendar.period(until, []), [])
        middle = days[(len(days) - 1) // 2]
        loaded_parts = FactReader(all_records, middle, last, self.notes).read()
        if label_source.notice:
            calendar = Calendar(database, all_records)
        period = calendar.period(until, self.notices)
        days, today = self.dates(calendar, period, self.notices)
        if not self.options.as_of and self.purpose != "score":
            days = days_with_leavers(days, label_source, period.last, self.notes)
        recipe = self.like or self.recipe(loaded_parts, unused, identities.is_exact, period.last)
        days = sorted({*days, days[0] if today is None else today})
        _, attributes = attributes_of(recipe.parts, recipe.windows)
        attributes = list(map(_available, loaded_parts, attributes))
        if self.purpose == "labels":
            attributes = [[] for _ in loaded_parts]
        for loaded in loaded_parts:
            self.notices += checks.duplicates(loaded.records, loaded.part)
        self.notices += calendar.short_histories(days[-1], recipe.windows[-1])
        if recipe.undated and self.purpose != "score":
            self.notices.append(_undated_notice(recipe.undated))
        row_builder = RowBuilder(database, recipe, loaded_parts, attributes)
        rows = self.rows(row_builder, calendar, period, days, today)
        frame = row_builder.as_frame(rows, identities.names)
        decisions = tuple(self.notes.decisions)
        census = Notice("census", checks.census(all_records, period.last))
        applied = (decision.notice for decision in decisions if decision.is_applied)
        return BuiltTable(frame, recipe, period, (census, *applied, *self.notices), decisions)

    def run(self, files: Sequence[RecordFile]) -> BuiltTable:
        """Combine and link the files, read their keys, and make the table."""
        self.step("Reading the customers and dates")
        files = combine_files(files, self.notes)
        all_records, identities = read_keys(files if self.like else with_links(files), self.notes)
        for file in (records.file for records in all_records):
            if file.link and not self.like:
                text = f"Its customers were looked up by '{file.customer}' in {file.link.part}."
                self.notices.append(file.notice("linked", text))
        with open_database() as database:
            return self.table(database, all_records, identities)


def build(
    files: Sequence[RecordFile],
    options: BuildOptions,
    like: Recipe | None,
    purpose: Purpose,
    control: Control,
) -> BuiltTable:
    """Build a table from files whose roles and key columns are known.

    `like` is the recipe of an earlier build. If there is one, it makes every decision, and `files`
    must come from `place_files`. `purpose` says which rows to build: see `Purpose`.
    """
    checks.check_files(files, options, like)
    if like:
        options = options.replace(horizon=like.horizon, as_is=like.asked.get("as_is", ()))
    else:  # the first log may say who is active, and refunds do not
        files = sorted(files, key=lambda file: file.is_of_refunds)
    files = sorted(files, key=lambda file: list(ROLES).index(file.role))
    return _Build(options, like, purpose, control).run(files)


def with_other_rates(
    built: BuiltTable, files: Sequence[RecordFile], options: BuildOptions, control: Control
) -> BuiltTable:
    """A copy of `built` with `other_rates` filled in.

    For each topic of decisions that affect the label, such as trials, the labels are built again
    with that topic switched the other way, and the churn rate is recorded.
    """
    rates: dict[Topic, float | None] = {}
    topics = (decision.topic for decision in built.decisions if decision.topic in CHANGE_THE_LABEL)
    for topic in dict.fromkeys(topics):
        try:
            rates[topic] = build(files, options.toggling(topic), None, "labels", control).rate
        except StoppedError:
            raise
        except InputError:  # the records make no table that way
            rates[topic] = None
    return replace(built, other_rates=rates)
