"""Whose each record is, and of which day."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted
from churnsift.core.data import recipe
from churnsift.core.data.forward import are_firsts
from churnsift.core.data.notation import LAST_YEAR, Notation
from churnsift.core.data.options import Kind
from churnsift.core.data.reading.blanks import BLANK
from churnsift.core.data.reading.cells import Cells, as_strings
from churnsift.core.data.reading.columns import ColumnSpec, type_columns
from churnsift.core.data.reading.grid import Sheet
from churnsift.core.history import days
from churnsift.core.history.files import RecordFile, naming


@dataclass(eq=False)
class Records:
    """A file's rows. `people` is -1 and `day` is NaN where the file does not say."""

    file: RecordFile
    people: Ints
    day: Floats | None = None
    left: Floats | None = None
    notations: dict[str, Notation] = field(default_factory=dict)

    @property
    def usable(self) -> Flags:
        named = self.people >= 0
        return named if self.day is None else named & ~np.isnan(self.day)

    def ends(self, values: Floats, count: int) -> tuple[Floats, Floats]:
        """Each customer's lowest and highest, or NaN."""
        lowest, highest = np.full((2, count + 1), np.nan)  # the last is nobody's
        np.fmin.at(lowest, self.people, values)
        np.fmax.at(highest, self.people, values)
        return lowest[:-1], highest[:-1]

    def exits(self) -> Floats:
        """When each customer left for good, for those who have."""
        count = int(self.people.max()) + 1
        left = np.full(len(self.people), np.nan) if self.left is None else self.left
        if self.file.role == "customers":  # a subscription without an end keeps them
            days = self.ends(np.nan_to_num(left, nan=np.inf), count)[1]
        else:
            days = self.ends(left, count)[0]
        return days[np.isfinite(days)]


def spec(file: RecordFile, name: str, kind: Kind | None) -> ColumnSpec:
    """`name` is the column's in the recipe, if there is one."""
    learnt = None
    if file.like and name in file.like.notations:
        with recipe.FORMAT.validating("The recipe"):
            learnt = Notation.model_validate({"last_year": LAST_YEAR} | file.like.notations[name])
    own = file.find(name) or name
    cells = file.grid.cells(own)
    if kind == "date":
        cells = days.as_written(cells, file.grid.zones.get(own))
    return ColumnSpec(name, cells, kind, None, learnt)


def typed(
    file: RecordFile, specs: list[ColumnSpec], notices: list[Notice], known: Flags | None = None
) -> Sheet:
    with naming(file.file):
        sheet = type_columns(file.grid, specs, file.reading, known)
    said = (notice for notice in sheet.notices if notice not in file.grid.notices)
    notices += [Notice(n.code, f"{file.file}: {n.text}", *n.remedies) for n in said]
    return sheet


def _loosely(names: pa.Array) -> pa.Array:
    """As one export writes 00123 and another 123, 123.0 or, for C7, c7."""
    return pc.replace_substring_regex(pc.utf8_lower(names), r"^0*(\d+?)(?:\.0+)?$", r"\1")


def identify(files: Sequence[RecordFile]) -> tuple[list[Ints], pa.Array]:
    """Each file's customers as positions in the sorted names, spelt as the first file has them."""
    cells = [Cells.of(as_strings(file.grid.cells(file.customer or ""))) for file in files]
    names = [pc.if_else(own.among(BLANK | {""}), None, own.values) for own in cells]
    keys = names
    if len(files) > 1:
        loose = list(map(_loosely, names))
        distinct = ([pc.count_distinct(v) for v in pair] for pair in zip(names, loose, strict=True))
        if all(before == after for before, after in distinct):  # else they are different people
            keys = loose
    encoded = pa.concat_arrays(keys).dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy()
    first = np.empty(len(encoded.dictionary) + 1, np.int64)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    spelt = pa.concat_arrays(names).take(first[:-1])
    order = pc.sort_indices(spelt).to_numpy()
    ranks = np.append(np.argsort(order), -1).astype(np.int32)
    parts = np.split(ranks[codes], np.cumsum([len(own) for own in names])[:-1])
    return [part[own.codes] for part, own in zip(parts, cells, strict=True)], spelt.take(order)


def _dates(records: Records, key: str, notices: list[Notice]) -> Floats | None:
    file = records.file
    if (name := getattr(file.like or file, key)) is None:
        return None
    sheet = typed(file, [spec(file, name, "date")], notices)
    found, records.notations[name] = days.as_days(sheet.frame[name]), sheet.notations[name]
    if np.isnan(found).all() and (key == "date" or not file.like):
        raise TableError(f"{file.file}: '{name}' holds no dates. Choose a column that does.", key)
    if key == "date":
        with naming(file.file):
            notices += days.check_months(file, name, found, sheet.notations[name])
    return found


def _at_month_ends(records: Records, month_end: bool, notices: list[Notice]) -> None:
    """What is recorded of a whole month is known only at its end."""
    file = records.file
    if file.role == "customers" or records.day is None or not are_firsts(records.day):
        return
    is_asked = file.like.whole_months if file.like else month_end
    if is_asked or days.have_no_day(file.grid.cells(file.date or "")):
        records.file, records.day = (
            replace(file, whole_months=True),
            days.ends_of_months(records.day),
        )
        text = f"'{file.date}' names whole months, so each record counts from its month's last day."
        notices.append(file.notice("repair", text))


def anchors(everything: Sequence[Records], count: int, but: Floats | None = None) -> list[Floats]:
    """The first and the last of each customer's dates, in every column that is a key."""
    return [
        end
        for records in everything
        for column in (records.day, records.left)
        if column is not None and column is not but
        for end in records.ends(column, count)
    ]


def read_keys(
    files: Sequence[RecordFile], month_end: bool, notices: list[Notice]
) -> tuple[list[Records], pa.Array]:
    people, names = identify(files)
    everything = [Records(file, own) for file, own in zip(files, people, strict=True)]
    for records in everything:
        file = records.file
        notices += [
            Notice(n.code, f"{file.file}: {n.text}", *n.remedies) for n in file.grid.notices
        ]
        if (records.people < 0).all():
            raise OptionError(
                f"{file.file}: '{file.customer}' is empty. Choose another.", "customer"
            )
        records.day, records.left = (_dates(records, key, notices) for key in ("date", "left"))
    for field_name, key in (("left", "left"), ("day", "date")):
        for records in everything:
            file, own = records.file, getattr(records, field_name)
            name = getattr(file.like or file, key)
            if own is not None and (notation := records.notations[name]).date_order:
                others = anchors(everything, len(names), own)
                with naming(file.file):
                    own = days.settled(file, name, own, notation, records.people, others, notices)
                setattr(records, field_name, own)
    for records in everything:
        _at_month_ends(records, month_end, notices)
        file, nameless = records.file, int((records.people < 0).sum())
        undated = len(records.people) - nameless - int(records.usable.sum())
        for count, column in ((nameless, file.customer), (undated, file.date)):
            if count:
                text = f"Set aside {counted(count, 'row')} with no value in '{column}'."
                notices.append(file.notice("unusable-records", text))
    return everything, names
