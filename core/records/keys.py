"""Whose each record is, and of which day."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.columns import ColumnSpec, type_columns
from churnsift.core.io.grid import Sheet
from churnsift.core.records import clocks, days
from churnsift.core.records.decisions import Findings
from churnsift.core.records.files import RecordFile, naming
from churnsift.core.records.identities import Identities, identify
from churnsift.core.records.statuses import names_cancellations
from churnsift.core.schema import recipe
from churnsift.core.schema.notation import LAST_YEAR, Notation
from churnsift.core.schema.options import Kind
from churnsift.core.table.values.odd_values import in_dates

NOBODY = ("0", "0.0", "-1", "guest", "gast", "anonymous", "unknown", "none", "na", "-", "walk-in")
GUESTS = 8  # times the usual customer's rows
MOSTLY = 0.9  # of a file's rows are dated the first, if it is of whole months


@dataclass(eq=False)
class Records:
    """A file's rows. `people` is -1 and `day` is NaN where the file does not say."""

    file: RecordFile
    zones: dict[str, str] = field(default_factory=dict)  # as in a recipe's `Part`
    people: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    customer_count: int = 0  # in all the files together
    day: Floats | None = None
    left: Floats | None = None
    notice: tuple[str, Floats] | None = None  # the column and the days on which notice was given
    members: "Records | None" = None  # if it lists only those who left, the file of all customers
    nobody: tuple[str, ...] = ()  # as in a recipe's `Part`
    whole_months: bool = False  # its dates stand for months
    notations: dict[str, Notation] = field(default_factory=dict)

    @cached_property
    def usable(self) -> Flags:
        named = self.people >= 0
        return named if self.day is None else named & ~np.isnan(self.day)

    def ends(self, values: Floats) -> tuple[Floats, Floats]:
        """Each customer's lowest and highest of these values, one a row; NaN without any."""
        lowest, highest = np.full((2, self.customer_count + 1), np.nan)  # the last is for code -1
        np.fmin.at(lowest, self.people, values)
        np.fmax.at(highest, self.people, values)
        return lowest[:-1], highest[:-1]

    def has(self) -> Flags:
        """For each customer, whether the file has them. A file of leavers covers its `members`."""
        if self.members:
            return self.members.has()
        present = np.zeros(self.customer_count + 1, bool)
        present[self.people] = True
        return present[:-1]

    def exits(self) -> Floats:
        """When each customer left for good, or NaN."""
        left = np.full(len(self.people), np.nan) if self.left is None else self.left
        if self.file.role != "customers":
            return self.ends(left)[0]
        if self.members:  # a cancellation without an end was withdrawn
            return self.ends(left)[1]
        # A subscription without an end keeps them.
        last = self.ends(np.nan_to_num(left, nan=np.inf))[1]
        return np.where(np.isinf(last), np.nan, last)


def register_of(everything: Sequence[Records]) -> Records:
    """The file that says who churned: the one with leaving dates, or else the first log."""
    holder = next((records for records in everything if records.left is not None), None)
    return holder or next(records for records in everything if records.file.role == "events")


def spec(file: RecordFile, name: str, kind: Kind | None) -> ColumnSpec:
    """`name` is the column's in the recipe, if there is one."""
    learnt = None
    if file.like and name in file.like.notations:
        with recipe.FORMAT.validating("The recipe"):
            learnt = Notation.model_validate({"last_year": LAST_YEAR} | file.like.notations[name])
    return ColumnSpec(name, file.grid.cells(file.find(name) or name), kind, None, learnt)


def typed(
    file: RecordFile, specs: list[ColumnSpec], notices: list[Notice], known: Flags | None = None
) -> Sheet:
    with naming(file.filename):
        sheet = type_columns(file.grid, specs, file.reading, known)
    said = (notice for notice in sheet.notices if notice not in file.grid.notices)
    notices += [
        Notice(n.code, f"{file.filename}: {n.text}", *n.remedies, column=n.column) for n in said
    ]
    return sheet


def read_days(records: Records, name: str, notices: list[Notice]) -> Floats:
    """A column of dates as days since 1970, without placeholders such as 9999-12-31. This notes
    how it was written. `name` is the column's in the recipe, if there is one."""
    file, zone = records.file, records.zones.get(name)
    cells, is_utc = clocks.cells_to_read(file, file.find(name) or name, zone)
    learnt = spec(file, name, "date").learnt
    sheet = typed(file, [ColumnSpec(name, cells, "date", None, learnt)], notices)
    times = sheet.frame[name]
    found = days.as_days(clocks.in_zone(times, zone) if zone and is_utc else times)
    codes = tuple(sorted({*in_dates(found).codes, *(learnt.codes if learnt else ())}))
    if codes:
        found[np.isin(found, codes)] = np.nan
    records.notations[name] = sheet.notations[name].replace(codes=codes)
    return found


def _read_dates(records: Records, notices: list[Notice]) -> None:
    file, names = records.file, records.file.like or records.file
    records.day, records.left = (
        None if name is None else read_days(records, name, notices)
        for name in (names.date, names.left)
    )
    for key, name, found in (("date", names.date, records.day), ("left", names.left, records.left)):
        if found is not None and np.isnan(found).all() and (key == "date" or not file.like):
            raise TableError(
                f"{file.filename}: '{name}' holds no dates. Choose a column that does.", key
            )
    if names.date and records.day is not None:
        with naming(file.filename):
            notation = records.notations[names.date]
            notices += days.check_months(file, names.date, records.day, notation)


def _are_whole_months(file: RecordFile, day: Floats, findings: Findings) -> bool:
    distinct, counts = days.day_counts(day[:: 1 + len(day) // days.SAMPLE])
    if file.role == "customers" or days.share_of_firsts(distinct, counts) < MOSTLY:
        return False
    if findings.options.month_end or days.have_no_day(file.grid.cells(file.date or "")):
        text = f"'{file.date}' names whole months, so each record counts from its month's last day."
        findings.notices.append(file.notice("repair", text))
        return True
    # A charge on the first is of that day, and month ends see nothing too early in such a log.
    return (file.role == "snapshots" and len(distinct) > 1) and findings.decide(
        "months",
        f"The snapshots in {file.filename} are dated the first, and may describe the month that "
        "follows. So each counts only from its month's last day.",
    )


def first_days(everything: Sequence[Records]) -> Floats:
    """The day of each customer's first record in any file, or NaN."""
    firsts = [records.ends(records.day)[0] for records in everything if records.day is not None]
    return np.asarray(np.fmin.reduce(firsts))


def unswapped(
    records: Records,
    name: str,
    column: Floats,
    everything: Sequence[Records],
    notices: list[Notice],
) -> Floats:
    """A column of dates, checked for a swapped day and month against each customer's first and last
    day in every other key column of dates."""
    if not (order := records.notations[name].date_order):
        return column
    anchors = [
        end
        for other in everything
        for dates in (other.day, other.left)
        if dates is not None and dates is not column
        for end in other.ends(dates)
    ]
    with naming(records.file.filename):
        return days.settled(records.file, name, column, order, records.people, anchors, notices)


def _unswap_key_dates(everything: Sequence[Records], notices: list[Notice]) -> None:
    for attribute, key in (("left", "left"), ("day", "date")):
        for records in everything:
            if (column := getattr(records, attribute)) is not None:
                name = getattr(records.file.like or records.file, key)
                setattr(records, attribute, unswapped(records, name, column, everything, notices))


def _without_guests(records: Records, names: pa.Array, notices: list[Notice]) -> None:
    """A shop files all orders without an account under one name."""
    file = records.file
    spellings = pa.array(file.like.nobody if file.like else NOBODY, names.type)
    found = np.flatnonzero(pc.is_in(pc.utf8_lower(names), spellings))
    if file.role != "events" or file.link or not len(found):
        return
    sizes = np.bincount(records.people + 1, minlength=len(names) + 1)[1:]
    found = found if file.like else found[sizes[found] > GUESTS * np.median(sizes[sizes > 0])]
    if count := int(sizes[found].sum()):
        records.nobody = tuple(name.lower() for name in names.take(found).to_pylist())
        records.people = np.where(np.isin(records.people, found), -1, records.people)
        text = f"'{file.customer}' is {listed(records.nobody)} in {counted(count, 'row')}, which "
        notices.append(file.notice("unusable-records", f"{text}was read as no value."))


def _find_members(everything: Sequence[Records]) -> None:
    """A file of cancellations has no starts, and none of the customers who stayed."""
    holder = register_of(everything)
    if holder.left is None or holder.file.role != "customers" or holder.day is not None:
        return
    others = [r for r in everything if r.file.role == "customers" and r is not holder]
    if like := holder.file.like:
        starts = (r for r in others if r.file.like and r.file.like.has_starts)
        holder.members = next(starts, None) if like.has_only_leavers else None
    elif np.isfinite(holder.left).mean() >= MOSTLY or (
        others and names_cancellations(holder.file.name)
    ):
        leavers = holder.has()
        whole = (r for r in others if r.day is not None and r.has()[leavers].mean() > 0.5)
        if (members := next(whole, None)) is None:
            raise OptionError(
                f"{holder.file.filename} has only customers who left, and no starts. Add a file that "
                "says when each customer started, the former ones too, or name that column.",
                "customers",
                "date",
            )
        holder.members = members


def _count_unusable(records: Records, notices: list[Notice]) -> None:
    file, nameless = records.file, int((records.people < 0).sum())
    undated = len(records.people) - nameless - int(records.usable.sum())
    lacking = f"no value in '{file.customer}'"
    if file.link:
        lacking = f"a '{file.customer}' that is blank or not in {file.link.part}"
    for count, why in ((nameless, lacking), (undated, f"no value in '{file.date}'")):
        if count:
            text = f"Set aside {counted(count, 'row')} with {why}."
            notices.append(file.notice("unusable-records", text))


def read_keys(files: Sequence[RecordFile], findings: Findings) -> tuple[list[Records], Identities]:
    """Each file's customers and days, and the customers' names."""
    notices = findings.notices
    zones = [file.like.zones for file in files if file.like] or clocks.find_zones(files, findings)
    everything = [Records(file, own) for file, own in zip(files, zones, strict=True)]
    with ThreadPoolExecutor(1) as beside:  # each half of this keeps one core busy
        identifying = beside.submit(identify, files)
        for records in everything:
            file = records.file
            notices += [
                Notice(n.code, f"{file.filename}: {n.text}", *n.remedies) for n in file.grid.notices
            ]
            _read_dates(records, notices)
        identities = identifying.result()
    for records, people in zip(everything, identities.people, strict=True):
        file = records.file
        records.people, records.customer_count = people, len(identities.names)
        _without_guests(records, identities.names, notices)
        if (people < 0).all():
            why = f"names nothing that {file.link.part} has" if file.link else "is empty"
            raise OptionError(
                f"{file.filename}: '{file.customer}' {why}. Choose another.", "customer"
            )
    _unswap_key_dates(everything, notices)
    for records in everything:
        if (day := records.day) is not None:
            like = records.file.like
            records.whole_months = (
                like.whole_months if like else _are_whole_months(records.file, day, findings)
            )
            records.day = days.ends_of_months(day) if records.whole_months else day
        _count_unusable(records, notices)
    _find_members(everything)
    return everything, identities
