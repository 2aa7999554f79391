"""Type a file's columns. Test rows decide nothing: they are read as a file to score would be.

The other rows, for training and validation, are called the known rows.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags, Ints
from churnsift.core.base.errors import InputError, Question
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import listed
from churnsift.core.io.cells import as_strings, as_text, category_types
from churnsift.core.io.conventions import Conventions
from churnsift.core.io.grid import Grid, TypedColumns
from churnsift.core.io.reader import Reader
from churnsift.core.io.remarks import Remarks
from churnsift.core.io.threads import map_columns
from churnsift.core.schema.names import category_key, find_column, matching
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import Kind, TableOptions

Parts = tuple[Ints, Ints]  # the known rows and the test rows; much quicker to index by than a mask


def parts_of(known: Flags) -> Parts:
    """The positions of the known rows, and those of the test rows."""
    return np.flatnonzero(known), np.flatnonzero(~known)


@dataclass(frozen=True)
class ColumnSpec:
    """A column to convert: to `kind`, or else to the kind that fits."""

    name: str
    cells: pa.Array
    kind: Kind | None = None
    levels: Collection[str] | None = None  # categories known to be real
    trained: Notation | None = None  # its notation in training, if the rows are new to a model
    whole: bool = False  # test rows also decide how it is read, as they must for the label


class _Converted(NamedTuple):
    kind: Kind
    values: Any  # an array that a DataFrame takes as a column
    notation: Notation
    remarks: Remarks


def specs_of(grid: Grid, options: TableOptions, whole: Collection[str] = ()) -> list[ColumnSpec]:
    """A spec for every column, with the kind that the format or the user gives it.

    The columns named in `whole` are to be typed from all rows, test rows included.
    """
    kinds: dict[str, Kind] = dict.fromkeys(grid.categorical, "category")
    kinds |= {find_column(name, grid.names, "kinds"): kind for name, kind in options.kinds.items()}
    pairs = zip(grid.names, grid.columns, strict=True)
    return [ColumnSpec(n, cells, kinds.get(n), whole=n in whole) for n, cells in pairs]


def joined_levels(
    first: pd.Categorical, rest: pd.Categorical, parts: Parts, fold: bool
) -> tuple[pd.Categorical, dict[str, str]]:
    """Join the categoricals of the known rows and the test rows, in the file's row order.

    A level keeps the spelling that it has in the known rows. Also returns the spellings that were
    replaced.
    """
    known_spelling = {category_key(level): level for level in first.categories} if fold else {}
    spelt = [
        level if level in first.categories else known_spelling.get(category_key(level), level)
        for level in rest.categories
    ]
    merged = {a: b for a, b in zip(rest.categories, spelt, strict=True) if a != b}
    dtype, code_type = category_types({*first.categories, *spelt})
    codes = np.empty(len(first) + len(rest), code_type)
    for rows, part, names in ((parts[0], first, first.categories), (parts[1], rest, spelt)):
        recode = np.append(dtype.categories.get_indexer(names), -1).astype(codes.dtype)
        codes[rows] = recode.take(part.codes)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False), merged


class _Converter:
    """Converts one column a call: first its known rows, then its test rows in the same way."""

    def __init__(self, grid: Grid, options: TableOptions, known: Flags | None) -> None:
        self._options, self._parts = options, None if known is None else parts_of(known)
        self._conventions = Conventions(grid, options, known)
        self._masks = [] if known is None else [pa.array(known), pa.array(~known)]

    def __call__(self, spec: ColumnSpec) -> _Converted:
        try:
            return self._convert(spec, spec.kind)
        except Question:
            if spec.kind or not any(matching(name, [spec.name]) for name in self._options.drop):
                raise
            return self._convert(spec, "text")

    def _convert(self, spec: ColumnSpec, asked: Kind | None) -> _Converted:
        remarks, parts = Remarks(spec.name), None if spec.whole else self._parts
        reader = Reader(remarks, self._conventions, spec.trained)
        cells = spec.cells if parts is None else spec.cells.filter(self._masks[0])
        kind, values = reader.read(cells, asked, spec.levels)
        if kind == "text":
            values = as_text(as_strings(spec.cells), values)
        elif parts is not None:
            test_reader = Reader(remarks, self._conventions, reader.notation, is_test=True)
            levels = list(values.categories) if kind == "category" else None
            rest = test_reader.read(spec.cells.filter(self._masks[1]), kind, levels)[1]
            if kind == "category":
                values, merged = joined_levels(values, rest, parts, not self._options.keep_case)
                remarks.merged |= merged
            else:
                whole = np.empty(len(spec.cells), values.dtype)
                whole[parts[0]], whole[parts[1]] = values, rest
                values = whole
        return _Converted(kind, values, reader.notation, remarks)


def _shared(notations: Mapping[str, Notation], field: str) -> str | None:
    """The value of a notation's field on which all columns that have one agree, or None."""
    values = {getattr(notation, field) for notation in notations.values()} - {None}
    return values.pop() if len(values) == 1 else None


def type_columns(
    grid: Grid, specs: list[ColumnSpec], options: TableOptions, known: Flags | None = None
) -> TypedColumns:
    """Convert the columns in `specs`, and collect their notations and notices.

    Only the rows in `known`, by default all, decide a column's kind and how it is read.
    """
    rows = len(grid.columns[0])
    results = map_columns(_Converter(grid, options, known), specs, rows)
    columns = {spec.name: result for spec, result in zip(specs, results, strict=True)}
    repaired, notices = defaultdict(list), list[Notice]()
    notations = {name: column.notation for name, column in columns.items()}
    decimal, order = _shared(notations, "decimal"), _shared(notations, "date_order")
    for name, (kind, values, notation, remarks) in columns.items():
        for repair in dict.fromkeys(remarks.repairs):
            repaired[repair].append(name)
        notices += remarks.notices(kind, list(values.categories) if kind == "category" else [])
        notations[name] = (notation if kind in ("number", "date") else Notation()).replace(
            heading=grid.headings.get(name),
            item=grid.items.get(name),
            decimal=notation.decimal or decimal if kind == "number" else None,
            date_order=notation.date_order or order if kind == "date" else None,
            **({"duration": "days"} if name in grid.in_days else {}),
        )
    repairs = (
        Notice("repair", f"Read {listed(names)} {how}.", *filter(None, [option]))
        for (how, option), names in repaired.items()
    )
    arrays = {name: column.values for name, column in columns.items()}
    # Columns that were joined from two parts are new already.
    frame = pd.DataFrame(arrays, pd.RangeIndex(rows), copy=known is None)
    kinds = {name: column.kind for name, column in columns.items()}
    return TypedColumns(frame, kinds, notations, (*grid.notices, *repairs, *notices))


class WholeColumns:
    """Single columns, typed on all rows, for finding the label and the split."""

    def __init__(self, grid: Grid, options: TableOptions) -> None:
        self.names, self.uncalculated = grid.names, grid.uncalculated
        self._specs = {spec.name: spec for spec in specs_of(grid, options)}
        self._convert, self._typed = _Converter(grid, options, None), dict[str, pd.Series]()

    def __getitem__(self, name: str) -> pd.Series:
        if name not in self._typed:
            self._typed[name] = pd.Series(self._convert(self._specs[name]).values, name=name)
        return self._typed[name]

    def get(self, name: str) -> pd.Series | None:
        """The typed column, or None if reading it raises an error or a question."""
        try:
            return self[name]
        except InputError:
            return None

    def words(self, name: str, most: int) -> list[str]:
        """A column's distinct cells if it has at most `most` and some have letters, or else [].

        This is far quicker than typing the column.
        """
        cells = self._specs[name].cells
        if not pa.types.is_large_string(cells.type):
            return []
        head = pc.unique(cells[:200]).drop_null()
        if len(head) > most or not any(letter.isalpha() for letter in "".join(head.to_pylist())):
            return []
        distinct = pc.unique(cells).drop_null()
        return distinct.to_pylist() if len(distinct) <= most else []
