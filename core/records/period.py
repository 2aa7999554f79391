"""The days that the records cover, and the as-of dates among them.

A file's *look-back day* is the day on which its attributes' windows, such as "last 30 days", end.
That is the as-of date, unless the file stops earlier.
"""

import datetime
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed, shown
from churnsift.core.records.days import day_counts, ends_of_months
from churnsift.core.records.keys import Records, find_label_source
from churnsift.core.records.sql import calendar
from churnsift.core.records.sql.attributes import TREND
from churnsift.core.records.sql.calendar import EXITS, FEWEST_DATES, LEAVINGS, NOTICES, STRAY_GAP
from churnsift.core.table.values.ages import day_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_SNAPSHOTS = 160  # the most snapshot dates to use as as-of dates: three years of weeks


class Period(NamedTuple):
    """The days that the records cover, as days since 1970."""

    first: int
    last: int
    known: int  # the last day up to which outcomes are complete


class Span(NamedTuple):
    """The range of days that one file or several cover, ignoring a few far-off stray dates."""

    first: int
    last: int
    days: int  # how many distinct ones it has
    pause: int  # the longest gap among its recent days

    def is_over_by(self, day: int) -> bool:
        """Whether, by this day, the records have been silent for far longer than any pause."""
        return day - self.last > 2 * self.pause + calendar.WEEK


def date(day: float) -> str:
    """A day since 1970 as an ISO date."""
    return shown(day, "date")


def _tomorrow() -> int:
    """The last day that a record can have: tomorrow here may be today where it was made."""
    return day_of(str(datetime.date.today())) + 1


class Calendar:
    """Finds the records' period and as-of dates, by running the SQL of `sql.calendar` on each day's
    number of records."""

    def __init__(self, database: "DuckDBPyConnection", all_records: Sequence[Records]) -> None:
        self._database, self._all_records = database, all_records
        self._files = [
            r.file.as_part(notice=r.notice and r.notice[0], whole_months=r.whole_months)
            for r in all_records
        ]
        self._counts = {
            k: day_counts(r.day if r.usable.all() else r.day[r.usable])
            for k, r in enumerate(all_records)
            if r.day is not None
        }
        self._label_source = label_source = find_label_source(all_records)
        if label_source.left is not None:
            self._counts[LEAVINGS] = day_counts(label_source.left[label_source.usable])
            self._counts[EXITS] = day_counts(label_source.leaving_days())
            if label_source.notice:
                self._counts[NOTICES] = day_counts(label_source.notice[1][label_source.usable])
        sources = [np.full(len(days), source) for source, (days, _) in self._counts.items()]
        columns = [sources, *zip(*self._counts.values(), strict=True)]
        database.register(
            "cs_days", pa.table(list(map(np.concatenate, columns)), ["source", "day", "n"])
        )
        for name, sql in calendar.period_steps(self._files, str(_tomorrow())).items():
            database.execute(f"CREATE OR REPLACE TABLE {name} AS {sql}")
        self._spans = {name: Span(*row) for name, *row in database.table("cs_spans").fetchall()}

    def span_of(self, k: int) -> Span | None:
        """The span of file k's dates, or None if it has none up to tomorrow."""
        return self._spans.get(f"file {k}")

    def _until(self, asked: str, whole: Span, last: int) -> int:
        """The user's last day `asked`, as days since 1970. Raises an OptionError if it is far
        beyond the records."""
        if whole.is_over_by(until := day_of(asked)):
            raise OptionError(
                f"The records end on {date(last)}, long before {asked}, so the outcomes in between "
                "would be made up. Give a day that the records reach, or leave it out.",
                "until",
            )
        return until

    def _odd_dates(self, last: int, whole: Span, is_asked: bool) -> Iterator[Notice]:
        """Notices about dates in the future, and about strays long after the records end."""
        for k, records in enumerate(self._all_records):
            for name, source in ((records.file.date, k), (records.file.left, LEAVINGS)):
                if name is None:
                    continue
                days, counts = self._counts[source]
                if future := int(counts[days > _tomorrow()].sum()):
                    text = f"'{name}' has {counted(future, 'date')} in the future, up to "
                    text += f"{date(days[-1])}. Nothing is counted before its day has come."
                    yield records.file.notice("future-dates", text)
                end = max(whole.last, span.last if (span := self.span_of(k)) else last)
                strays = int(counts[(days > end + STRAY_GAP) & (days <= _tomorrow())].sum())
                if strays and not is_asked:
                    text = f"'{name}' has {counted(strays, 'date')} long after {date(last)}, where "
                    text += "the records seem to end."
                    yield records.file.notice("future-dates", text, "until")

    def _activity_out_of_date(self, activity: Span) -> Iterator[Notice]:
        """A notice if the log that says who is active ends long before the other files."""
        spans = filter(None, map(self.span_of, range(len(self._files))))
        if activity.is_over_by(newest := max(span.last for span in spans)):
            text = (
                f"It is out of date: it ends on {date(activity.last)}, and other records run to "
                f"{date(newest)}. It says who is active, so the table ends with it. "
                "Export it again."
            )
            yield self._label_source.file.notice("short-file", text)

    def period(self, until: str | None, notices: list[Notice]) -> Period:
        """The period of the records, which ends on `until` if that is given.

        It starts with the logs and snapshots, before which there is nothing to look back on.
        """
        opening, whole = self._spans.get("opening"), self._spans.get("whole")
        if opening is None or whole is None:
            text = "Every record is dated in the future. Check the column of dates."
            raise TableError(text, "date")
        (last,) = self._database.table("cs_last").fetchall()[0]
        known = last = self._until(until, whole, last) if until else last
        if whole.days >= FEWEST_DATES:  # a longer silence than any before is no outcome
            known = min(known, whole.last + whole.pause + calendar.SLACK)
        label_source = self._label_source
        if label_source.left is not None and not until:
            days, counts = self._counts[LEAVINGS]
            later = int(counts[(days > last) & (days <= whole.last)].sum())
            if later and not label_source.notice:
                text = (
                    f"'{label_source.file.left}' has {counted(later, 'date')} after {date(last)}, "
                    "where the other records end. They look like notice given ahead or the ends of "
                    "contracts, so later outcomes count as unknown. If leavings are complete up to "
                    "a later day, give that day."
                )
                notices.append(label_source.file.notice("future-dates", text, "until"))
            if (span := self._spans["register"]).days >= FEWEST_DATES and span.is_over_by(last):
                known = span.last
                text = (
                    f"It is out of date: it ends on {date(known)}, and other records run to "
                    f"{date(last)}. Who has joined or left since is unknown. Export it again."
                )
                notices.append(label_source.file.notice("short-file", text, "until"))
        elif not until:
            notices += self._activity_out_of_date(whole)
        notices += self._odd_dates(last, whole, bool(until))
        return Period(opening.first, last, known)

    def days_of_files(self, today: int, notices: list[Notice]) -> list[int]:
        """Each file's look-back day for the customers to score on the day `today`.

        That is `today`, except that snapshots, monthly logs and logs that are out of date use their
        own last day. A notice about each file that ends earlier is appended to `notices`.
        """
        sql = calendar.look_back_sql(self._files, str(today))
        days: list[int] = list(self._database.sql(sql).fetchall()[0][1:])
        for k, (records, day) in enumerate(zip(self._all_records, days, strict=True)):
            if day < today and (span := self.span_of(k)):
                text = f"Its records end on {date(day)}, and the newest rows are of {date(today)}"
                if today - day > span.pause + calendar.SLACK:
                    text += ", so it is out of date. Its attributes are as of its own last day. "
                    notices.append(records.file.notice("short-file", f"{text}Export it again."))
                else:
                    text += ". In those rows, its attributes are as of its own last day."
                    notices.append(records.file.notice("older-file", text))
        return days

    def days_looked_back_from(self, day: int) -> list[int]:
        """Each file's look-back day for the training rows of the as-of date `day`.

        That is `day`, except that a log which had ended long before uses its own last day.
        Otherwise every customer would seem to have gone silent.
        """
        logs = (self.span_of(k) if f.role == "events" else None for k, f in enumerate(self._files))
        return [span.last if span and span.is_over_by(day) else day for span in logs]

    def check_asked(self, days: Sequence[int], period: Period, notices: list[Notice]) -> None:
        """Warn of the user's as-of dates that are after the records end, or refuse them if far."""
        if not (late := [date(day) for day in days if day > period.last]):
            return
        text = f"The records end on {date(period.last)}, so they say nothing new at {listed(late)}."
        has_history = any(file.role != "customers" for file in self._files)
        if has_history and max(days) > period.last + STRAY_GAP:
            raise OptionError(f"{text} Check the year, or give newer records.", "as_of")
        notices.append(Notice("late-as-of", text, "as_of"))

    def regular_days(self, period: Period, notices: list[Notice]) -> list[int]:
        """The default as-of dates: the snapshots' dates if there are few, and else month ends."""
        snapshots = (k for k, file in enumerate(self._files) if file.role == "snapshots")
        if (k := next(snapshots, None)) is not None:
            days, counts = self._counts[k]
            inside = (days >= period.first) & (days <= period.last)
            days, counts = days[inside], counts[inside]
            if 0 < len(days) <= MOST_SNAPSHOTS:  # one odd date is no snapshot
                return list(map(int, days[counts >= counts.max() / 100]))
            text = f"The snapshots have {len(days):,} dates, so the as-of dates are month ends."
            notices.append(Notice("as-of", text, "as_of"))
        every_day = np.arange(period.first, period.last + 1.0)
        return list(map(int, every_day[every_day == ends_of_months(every_day)])) or [period.last]

    def short_histories(self, day: int, longest: int) -> Iterator[Notice]:
        """Notices about files with too little history before `day` for their attributes.

        A log needs about `longest` days, the longest window, and snapshots need enough dates for a
        trend.
        """
        for k, records in enumerate(self._all_records):
            span, role = self.span_of(k), records.file.role
            if role == "events" and span and 0 <= day - span.first < 0.9 * longest:
                text = (
                    f"Its records start on {date(span.first)}, so on {date(day)} no window looks "
                    f"back more than {counted(day - span.first + 1, 'day')}."
                )
                yield records.file.notice("short-history", text)
            if role == "snapshots" and (count := int((self._counts[k][0] <= day).sum())) <= TREND:
                text = f"It has {counted(count, 'date')} up to {date(day)}, and a trend takes "
                text += f"{TREND + 1}. Export older ones too."
                yield records.file.notice("short-history", text)
