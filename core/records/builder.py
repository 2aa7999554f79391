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
from churnsift.core.records.built import Built
from churnsift.core.records.combining import combined
from churnsift.core.records.days import day_of
from churnsift.core.records.decisions import CHANGE_THE_LABEL, Findings
from churnsift.core.records.evidence.purges import days_with_leavers, purged
from churnsift.core.records.evidence.subscriptions import find_grace
from churnsift.core.records.facts import FactReader
from churnsift.core.records.files import ROLES, RecordFile
from churnsift.core.records.identities import Identities
from churnsift.core.records.joins import Joins, connected
from churnsift.core.records.keys import Records, read_keys, register_of
from churnsift.core.records.linking import with_links
from churnsift.core.records.options import BuildOptions, Topic
from churnsift.core.records.period import Calendar, Period, date
from churnsift.core.records.readings import Reading
from churnsift.core.records.sql.attributes import Attribute, attributes_of
from churnsift.core.records.sql.calendar import MONTH
from churnsift.core.schema import limits
from churnsift.core.schema.recipe import AS_OF, Recipe

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# The rows to learn from, with today's unless dates are given; only today's customers; the rows to
# learn from and today's in any case; or the rows to learn from without their attributes.
Purpose = Literal["learn", "score", "both", "labels"]


def _available(reading: Reading, attributes: Sequence[Attribute]) -> list[Attribute]:
    """Without the attributes whose column this export lacks."""
    inputs = [{fact.name, fact.price} - {None} for fact in reading.part.facts]
    return [a for a in attributes if a.fact is None or inputs[a.fact] <= reading.columns.keys()]


def undated(names: Sequence[str]) -> Notice:
    return Notice(
        "undated",
        f"Undated customer facts may have been recorded after the as-of date: {listed(names, 8)}. "
        "If one can change, its value today can give the outcome away. Leave it out, or give it "
        "in snapshots.",
        "drop",
    )


class _Build:
    def __init__(
        self, options: BuildOptions, like: Recipe | None, purpose: Purpose, control: Control
    ) -> None:
        self.options, self.like, self.purpose, self.control = options, like, purpose, control
        self.horizon, self.findings = options.horizon or 0, Findings(options)
        self.notices = self.findings.notices

    def step(self, text: str, share: float = 0.0) -> None:
        if self.control.stopped:
            raise StoppedError("The build was stopped. Start it again.")
        self.control.report(text, share)

    def check_records(self, everything: Sequence[Records], names: pa.Array) -> None:
        register = register_of(everything)
        if register.left is None and register.whole_months and self.horizon < MONTH:
            raise OptionError(
                f"{register.file.filename} has one date a month, so in a shorter horizon everybody can "
                f"seem silent. Give {MONTH} days or more.",
                "horizon",
            )
        if register.left is None and not self.like:
            checks.check_customers_return(register)
        self.notices += checks.orphans(everything, names)
        self.notices += checks.leavings(everything)

    def dates(
        self, calendar: Calendar, period: Period, notices: list[Notice]
    ) -> tuple[list[int], int | None]:
        """The as-of dates to learn from, and the one whose customers are today's."""
        asked = list(map(day_of, self.options.as_of))
        calendar.check_asked(asked, period, notices)
        if self.purpose == "score":
            days = asked or [period.last]
            return days, days[-1] if days[-1] >= period.last else None
        today = None if asked and self.purpose != "both" else max([period.last, *asked])
        return asked or calendar.regular_days(period, notices), today

    def recipe(
        self, readings: Sequence[Reading], unused: Sequence[Records], is_exact: bool, grace: int
    ) -> Recipe:
        parts = tuple(reading.part for reading in readings)
        identifier, attributes = attributes_of(parts, self.options.windows)
        keywords = readings[0].records.file.reading.keywords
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
            grace=grace,
            has_exact_keys=is_exact,
            unused=tuple(records.file.as_part() for records in unused),
        )

    def todays_rows(self, joins: Joins, calendar: Calendar, today: int, grace: int) -> pa.Table:
        days = calendar.days_of_files(today, self.notices)
        leaving, late = joins.set_apart(today, days)
        if leaving:
            text = f"Of the customers on {date(today)}, {leaving:,} have left since or given notice"
            self.notices.append(Notice("set-apart", f"{text}, and are not to be scored."))
        if late:
            text = (
                f"The terms of {counted(late, 'customer')} ended in the {grace} days up to "
                f"{date(today)}. They may yet renew, and are not to be scored until they do."
            )
            self.notices.append(Notice("set-apart", text))
        return joins.rows(today, days, is_current=True)

    def rows(
        self,
        joins: Joins,
        calendar: Calendar,
        recipe: Recipe,
        period: Period,
        days: list[int],
        today: int | None,
    ) -> pa.Table:
        found: list[pa.Table] = []
        for done, day in enumerate(days[::-1]):
            self.step(f"Building {date(day)}", done / len(days))
            if day == today:
                rows = self.todays_rows(joins, calendar, day, recipe.grace)
            else:
                rows = joins.rows(day, calendar.days_looked_back_from(day), is_current=False)
            if day + self.horizon + recipe.grace > period.known:
                rows = rows.set_column(1, "churned", pa.nulls(len(rows), pa.bool_()))
            most = min(limits.MAX_ROWS, limits.MAX_CELLS // (rows.num_columns + 1))
            if sum(map(len, found)) + len(rows) > most:
                text = f"A table of these attributes may have {most:,} rows"
                if self.options.as_of or not found:
                    raise SizeError(f"{text}. Use fewer dates or customers.", "as_of")
                text += f", so it has only the newest {counted(done, 'date')}."
                self.notices.append(Notice("as-of", text, "as_of"))
                break
            found.append(rows.append_column(AS_OF, pa.array(np.full(len(rows), day))))
        if not sum(map(len, found)):
            raise TableError(
                "Nobody is a customer at any as-of date. The records run from "
                f"{date(period.first)} to {date(period.last)}: choose dates between those.",
                "as_of",
            )
        return pa.concat_tables(found[::-1])

    def table(
        self, database: "DuckDBPyConnection", everything: Sequence[Records], identities: Identities
    ) -> Built:
        unused: list[Records] = []
        register, calendar = register_of(everything), Calendar(database, everything)
        until = self.options.until
        last = calendar.period(until, []).last
        if not self.like and (unused := purged(everything, calendar, last, self.findings)):
            everything = [records for records in everything if records not in unused]
            calendar = Calendar(database, everything)
        self.check_records(everything, identities.names)
        self.step("Reading the other columns")
        # These dates are provisional, and their notices are discarded: one of the other columns may
        # turn out to hold the dates of notice, which moves the end of the records.
        days, _ = self.dates(calendar, calendar.period(until, []), [])
        middle = days[(len(days) - 1) // 2]
        readings = FactReader(everything, middle, last, self.findings).read()
        if register.notice:
            calendar = Calendar(database, everything)
        period = calendar.period(until, self.notices)
        days, today = self.dates(calendar, period, self.notices)
        if not self.options.as_of and self.purpose != "score":
            days = days_with_leavers(days, register, period.last, self.findings)
        recipe = self.like or self.recipe(
            readings, unused, identities.is_exact, find_grace(register, period.last, self.findings)
        )
        days = sorted({*days, days[0] if today is None else today})
        attributes = list(map(_available, readings, attributes_of(recipe.parts, recipe.windows)[1]))
        if self.purpose == "labels":
            attributes = [[] for _ in readings]
        for reading in readings:
            self.notices += checks.duplicates(reading.records, reading.part)
        self.notices += calendar.short_histories(days[-1], recipe.windows[-1])
        if recipe.undated and self.purpose != "score":
            self.notices.append(undated(recipe.undated))
        joins = Joins(database, recipe, readings, attributes)
        rows = self.rows(joins, calendar, recipe, period, days, today)
        frame = joins.as_frame(rows, identities.names)
        decisions = tuple(self.findings.decisions)
        census = Notice("census", checks.census(everything, period.last))
        applied = (decision.notice for decision in decisions if decision.is_applied)
        return Built(frame, recipe, period, (census, *applied, *self.notices), decisions)

    def run(self, files: Sequence[RecordFile]) -> Built:
        self.step("Reading the customers and dates")
        files = combined(files, self.findings)
        everything, identities = read_keys(files if self.like else with_links(files), self.findings)
        for file in (records.file for records in everything):
            if file.link and not self.like:
                text = f"Its customers were looked up by '{file.customer}' in {file.link.part}."
                self.notices.append(file.notice("linked", text))
        with connected() as database:
            return self.table(database, everything, identities)


def build(
    files: Sequence[RecordFile],
    options: BuildOptions,
    like: Recipe | None = None,
    purpose: Purpose = "learn",
    control: Control | None = None,
) -> Built:
    """With `like`, the files have been placed in that recipe, which makes the attributes."""
    checks.check_files(files, options, like)
    if like:
        options = options.replace(horizon=like.horizon, as_is=like.asked.get("as_is", ()))
    else:  # the first log may say who is active, and refunds do not
        files = sorted(files, key=lambda file: file.is_of_refunds)
    files = sorted(files, key=lambda file: list(ROLES).index(file.role))
    return _Build(options, like, purpose, control or Control()).run(files)


def with_other_rates(
    built: Built, files: Sequence[RecordFile], options: BuildOptions, control: Control
) -> Built:
    """With the churn rate that each of its decisions would give if it were the other way."""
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
