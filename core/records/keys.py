"""Read the key columns: each record's customer, its date, and any leaving date."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import OptionError, Question, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.columns import ColumnSpec, type_columns
from churnsift.core.io.grid import TypedColumns
from churnsift.core.records import clocks, days
from churnsift.core.records.decisions import BuildNotes
from churnsift.core.records.files import RecordFile, errors_naming
from churnsift.core.records.identities import Identities, identify_customers
from churnsift.core.records.vocabulary import names_cancellations
from churnsift.core.schema import recipe
from churnsift.core.schema.notation import LAST_YEAR, Notation
from churnsift.core.schema.options import Kind
from churnsift.core.table.values.odd_values import in_dates

NOBODY = ("0", "0.0", "-1", "guest", "gast", "anonymous", "unknown", "none", "na", "-", "walk-in")
GUESTS = 8  # such a name is no customer if it has this many times the median customer's rows
MOSTLY = 0.9  # the share of a file's rows that counts as nearly all


@dataclass(eq=False)
class Records:
    """The keys of a file's rows: the customer's code or -1, and days since 1970 or NaN."""

    file: RecordFile
    zones: dict[str, str] = field(default_factory=dict)  # as in a recipe's `Part`
    customers: Ints = field(default_factory=lambda: np.empty(0, np.int64))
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
        """The rows that have a customer and, if the file has dates, a date."""
        named = self.customers >= 0
        return named if self.day is None else named & ~np.isnan(self.day)

    def extremes(self, values: Floats) -> tuple[Floats, Floats]:
        """Each customer's lowest and highest value, as two arrays by customer code.

        `values` has an entry for each row. A customer without any gets NaN.
        """
        lowest, highest = np.full((2, self.customer_count + 1), np.nan)  # the last is for code -1
        np.fmin.at(lowest, self.customers, values)
        np.fmax.at(highest, self.customers, values)
        return lowest[:-1], highest[:-1]

    def by_row(self, by_customer: Floats) -> Floats:
        """Expand an array by customer code to one by row. A row without a customer gets NaN."""
        return np.append(by_customer, np.nan)[self.customers]

    def has_customer(self) -> Flags:
        """For each customer code, whether this file has that customer.

        A file that lists only leavers answers for its `members`, the file of all customers.
        """
        if self.members:
            return self.members.has_customer()
        present = np.zeros(self.customer_count + 1, bool)
        present[self.customers] = True
        return present[:-1]

    def leaving_days(self) -> Floats:
        """When each customer left for good, or NaN."""
        left = np.full(len(self.customers), np.nan) if self.left is None else self.left
        if self.file.role != "customers":
            return self.extremes(left)[0]
        if self.members:  # a cancellation without an end was withdrawn
            return self.extremes(left)[1]
        # A subscription without an end keeps them.
        last = self.extremes(np.nan_to_num(left, nan=np.inf))[1]
        return np.where(np.isinf(last), np.nan, last)


def find_label_source(all_records: Sequence[Records]) -> Records:
    """The file that says who churned: the one with leaving dates, or else the first log."""
    holder = next((records for records in all_records if records.left is not None), None)
    return holder or next(records for records in all_records if records.file.role == "events")


def saved_notation(part: recipe.Part | None, name: str) -> Notation | None:
    """The notation that a recipe's part holds for a column, if there is one."""
    if part is None or name not in part.notations:
        return None
    with recipe.FORMAT.validating("The recipe"):
        return Notation.model_validate({"last_year": LAST_YEAR} | part.notations[name])


def column_spec(file: RecordFile, name: str, kind: Kind) -> ColumnSpec:
    """How to type a column. With a recipe, `name` is its name there, and its notation is reused."""
    notation = saved_notation(file.like, name)
    return ColumnSpec(name, file.grid.cells(file.find(name) or name), kind, None, notation)


def typed_sheet(
    file: RecordFile, specs: list[ColumnSpec], notices: list[Notice], rows: Flags | None = None
) -> TypedColumns:
    """Type the columns in `specs`, and append their notices, with the file's name, to `notices`.

    If `rows` is given, only those rows decide how a column is read.
    """
    with errors_naming(file.filename):
        sheet = type_columns(file.grid, specs, file.reading, rows)
    for notice in sheet.notices:
        if notice not in file.grid.notices:
            text = f"{file.filename}: {notice.text}"
            notices.append(Notice(notice.code, text, *notice.remedies, column=notice.column))
    return sheet


def read_days(records: Records, name: str, notices: list[Notice]) -> Floats:
    """A column of dates as days since 1970, with placeholders such as 9999-12-31 blank.

    Its notation is stored in `records`. With a recipe, `name` is the column's name there.
    """
    file, zone = records.file, records.zones.get(name)
    cells, is_utc = clocks.cells_to_read(file, file.find(name) or name, zone)
    saved = saved_notation(file.like, name)
    sheet = typed_sheet(file, [ColumnSpec(name, cells, "date", None, saved)], notices)
    times = sheet.frame[name]
    column = days.as_days(clocks.in_zone(times, zone) if zone and is_utc else times)
    codes = tuple(sorted({*in_dates(column).codes, *(saved.codes if saved else ())}))
    if codes:
        column[np.isin(column, codes)] = np.nan
    records.notations[name] = sheet.notations[name].replace(codes=codes)
    return column


def _read_dates(records: Records, notices: list[Notice]) -> None:
    """Set the records' `day` and `left`."""
    file, names = records.file, records.file.like or records.file
    records.day, records.left = (
        None if name is None else read_days(records, name, notices)
        for name in (names.date, names.left)
    )
    for key, column in (("date", records.day), ("left", records.left)):
        if column is not None and np.isnan(column).all() and (key == "date" or not file.like):
            text = f"'{getattr(names, key)}' holds no dates. Choose a column that does."
            raise TableError(f"{file.filename}: {text}", key)
    if names.date and records.day is not None:
        with errors_naming(file.filename):
            notation = records.notations[names.date]
            notices += days.check_months(file, names.date, records.day, notation)


def _are_whole_months(file: RecordFile, day: Floats, notes: BuildNotes) -> bool:
    """Whether a file's dates, if nearly all are firsts of months, stand for those months."""
    distinct, counts = days.day_counts(day[:: 1 + len(day) // days.SAMPLE])
    if file.role == "customers" or days.share_of_firsts(distinct, counts) < MOSTLY:
        return False
    if notes.options.month_end or days.are_months_only(file.grid.cells(file.date or "")):
        text = f"'{file.date}' names whole months, so each record counts from its month's last day."
        notes.notices.append(file.notice("repair", text))
        return True
    # Logs are not moved: a charge on the first is of that day, and is over by any month's end.
    return (file.role == "snapshots" and len(distinct) > 1) and notes.decide(
        "months",
        f"The snapshots in {file.filename} are dated the first, and may describe the month that "
        "follows. So each counts only from its month's last day.",
    )


def first_days(all_records: Sequence[Records]) -> Floats:
    """The day of each customer's first record in any file, or NaN."""
    firsts = [r.extremes(r.day)[0] for r in all_records if r.day is not None]
    return np.asarray(np.fmin.reduce(firsts))


def unswapped(
    records: Records, name: str, dates: Floats, files: Sequence[Records], notices: list[Notice]
) -> Floats:
    """The days `dates` of the column `name`, corrected if a spreadsheet has swapped day and month.

    A swap is detected by comparing them with each customer's key dates in `files`. The option
    `date_order` then says how to read the ambiguous dates. If it is not set, this raises a
    Question.
    """
    file, order = records.file, records.notations[name].date_order
    if not order:
        return dates
    anchors = [
        end
        for other in files
        for column in (other.day, other.left)
        if column is not None and column is not dates
        for end in other.extremes(column)
    ]
    if (conflicts := days.swap_conflicts(dates, records.customers, anchors)) is None:
        return dates
    ambiguous, as_read, if_swapped = conflicts
    text = (
        f"A spreadsheet seems to have swapped day and month in part of '{name}'. Its sure dates "
        f"are {order}. Of {counted(ambiguous, 'date')} that can be read both ways, {as_read:,} "
        f"contradict the customer's other records if read so, and {if_swapped:,} if read "
        f"{days.other_order(order)}."
    )
    if (asked := file.reading.date_order) is None:
        with errors_naming(file.filename):
            raise Question(f"{text} Say how to read those.", "date_order", days.ORDERS)
    notices.append(file.notice("swapped-dates", f"{text} They were read {asked}.", "date_order"))
    return dates if asked == order else days.swapped_days(dates)


def _unswap_key_dates(all_records: Sequence[Records], notices: list[Notice]) -> None:
    for attribute, key in (("left", "left"), ("day", "date")):
        for records in all_records:
            if (column := getattr(records, attribute)) is not None:
                name = getattr(records.file.like or records.file, key)
                setattr(records, attribute, unswapped(records, name, column, all_records, notices))


def _remove_guests(records: Records, names: pa.Array, notices: list[Notice]) -> None:
    """Unassign the events under a name such as `guest`, which a shop gives to all orders without an
    account."""
    file = records.file
    spellings = pa.array(file.like.nobody if file.like else NOBODY, names.type)
    guests = np.flatnonzero(pc.is_in(pc.utf8_lower(names), spellings))
    if file.role != "events" or file.link or not len(guests):
        return
    sizes = np.bincount(records.customers + 1, minlength=len(names) + 1)[1:]
    guests = guests if file.like else guests[sizes[guests] > GUESTS * np.median(sizes[sizes > 0])]
    if count := int(sizes[guests].sum()):
        records.nobody = tuple(name.lower() for name in names.take(guests).to_pylist())
        records.customers = np.where(np.isin(records.customers, guests), -1, records.customers)
        text = f"'{file.customer}' is {listed(records.nobody)} in {counted(count, 'row')}, which "
        notices.append(file.notice("unusable-records", f"{text}was read as no value."))


def _find_members(all_records: Sequence[Records]) -> None:
    """If the leaving dates are in a file of cancellations, set its `members` to the file that lists
    all customers. A file of cancellations has no starts, and none of the customers who stayed."""
    source = find_label_source(all_records)
    if source.left is None or source.file.role != "customers" or source.day is not None:
        return
    others = [r for r in all_records if r.file.role == "customers" and r is not source]
    if like := source.file.like:
        starts = (r for r in others if r.file.like and r.file.like.has_starts)
        source.members = next(starts, None) if like.has_only_leavers else None
    elif np.isfinite(source.left).mean() >= MOSTLY or (
        others and names_cancellations(source.file.name)
    ):
        leavers = source.has_customer()
        dated = (r for r in others if r.day is not None)
        source.members = next((r for r in dated if r.has_customer()[leavers].mean() > 0.5), None)
        if source.members is None:
            raise OptionError(
                f"{source.file.filename} has only customers who left, and no starts. Add a file "
                "that says when each customer started, the former ones too, or name that column.",
                "customers",
                "date",
            )


def _count_unusable(records: Records, notices: list[Notice]) -> None:
    """Give notices about the rows without a customer or a date."""
    file, nameless = records.file, int((records.customers < 0).sum())
    undated = len(records.customers) - nameless - int(records.usable.sum())
    lacking = f"no value in '{file.customer}'"
    if file.link:
        lacking = f"a '{file.customer}' that is blank or not in {file.link.part}"
    for count, why in ((nameless, lacking), (undated, f"no value in '{file.date}'")):
        if count:
            text = f"Set aside {counted(count, 'row')} with {why}."
            notices.append(file.notice("unusable-records", text))


def read_keys(files: Sequence[RecordFile], notes: BuildNotes) -> tuple[list[Records], Identities]:
    """Each file's customers and days, and the customers' names."""
    notices = notes.notices
    zones = [file.like.zones for file in files if file.like] or clocks.find_zones(files, notes)
    all_records = [Records(file, of_file) for file, of_file in zip(files, zones, strict=True)]
    with ThreadPoolExecutor(1) as pool:  # each half of this keeps one core busy
        identifying = pool.submit(identify_customers, files)
        for records in all_records:
            file = records.file
            notices += [
                Notice(n.code, f"{file.filename}: {n.text}", *n.remedies) for n in file.grid.notices
            ]
            _read_dates(records, notices)
        identities = identifying.result()
    for records, customers in zip(all_records, identities.customers, strict=True):
        file = records.file
        records.customers, records.customer_count = customers, len(identities.names)
        _remove_guests(records, identities.names, notices)
        if (customers < 0).all():
            why = f"names nothing that {file.link.part} has" if file.link else "is empty"
            text = f"{file.filename}: '{file.customer}' {why}. Choose another."
            raise OptionError(text, "customer")
    _unswap_key_dates(all_records, notices)
    for records in all_records:
        if (day := records.day) is not None:
            like = records.file.like
            records.whole_months = (
                like.whole_months if like else _are_whole_months(records.file, day, notes)
            )
            records.day = days.ends_of_months(day) if records.whole_months else day
        _count_unusable(records, notices)
    _find_members(all_records)
    return all_records, identities
