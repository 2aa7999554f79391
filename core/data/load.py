"""The ways into the data layer: a table to fit, a file to score, a frame to type."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from churnsift.core.base.errors import FileError, InputError, Question, SizeError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.data.build import assemble
from churnsift.core.data.names import find_column, matching, name_key, suggestion
from churnsift.core.data.options import DEFAULTS, Kind, TableOptions
from churnsift.core.data.reading.columns import ColumnSpec, Typed, type_columns
from churnsift.core.data.reading.frames import read_frame
from churnsift.core.data.reading.grid import Grid, Sheet
from churnsift.core.data.reading.source import Source, read_grid
from churnsift.core.data.reading.tidy import tidy
from churnsift.core.data.table import Table


def load_table(
    source: Source, options: TableOptions = DEFAULTS, name: str = "", require: Collection[str] = ()
) -> Table:
    return table_of(read_sheet(source, options, name), options, require)


def table_of(sheet: Sheet, options: TableOptions, require: Collection[str]) -> Table:
    """A column in `require` that would be left out is put back, unless it is dropped."""
    table = build_table(sheet, options)
    roles = {column.name: column.role for column in table.columns}
    dropped = {find_column(column, list(roles), "drop") for column in options.drop}
    required = (find_column(column, list(roles), "require") for column in require)
    back = [n for n in required if roles[n] not in ("attribute", "target") and n not in dropped]
    if back:
        return build_table(sheet, options.model_copy(update={"keep": (*options.keep, *back)}))
    return table


def read_sheet(source: Source, options: TableOptions = DEFAULTS, name: str = "") -> Sheet:
    """Parse and type a file. Only the `READING_OPTIONS` matter here."""
    with _plain_errors():
        grid = read_grid(source, options)
        tidy(grid, options)
        kinds = {find_column(n, grid.names, "kinds"): kind for n, kind in options.kinds.items()}
        pairs = zip(grid.names, grid.columns, strict=True)
        specs = [ColumnSpec(column, cells, kinds.get(column)) for column, cells in pairs]
        typed, notices = type_columns(grid, specs, options)
        return _sheet(
            name or _name_of(source), grid, dict(zip(grid.names, typed, strict=True)), notices
        )


def build_table(sheet: Sheet, options: TableOptions = DEFAULTS) -> Table:
    """Find the label and the roles, split the rows and screen for leaks. `sheet` is unchanged."""
    with _plain_errors():
        return replace(assemble(sheet, options), options=options)


def read_columns(
    source: Source,
    kinds: Mapping[str, Kind],
    optional: Mapping[str, Kind] | None = None,
    options: TableOptions = DEFAULTS,
    levels: Mapping[str, Collection[str]] | None = None,
) -> Sheet:
    """Read just these columns of a file to score, under these names and as these kinds.

    `levels` gives the categories that a model knows. With them, a value such as "NA" is read as
    it was in training, however few rows this file has.
    """
    wanted = {**kinds, **{n: kind for n, kind in (optional or {}).items() if n not in kinds}}
    with _plain_errors():
        grid = read_grid(source, options, {name_key(name) for name in wanted})
        tidy(grid, options, cautious=True)
        found = _locate(wanted, kinds, grid.names)
        cells = dict(zip(grid.names, grid.columns, strict=True))
        known = levels or {}
        specs = [ColumnSpec(n, cells[own], wanted[n], known.get(n)) for n, own in found.items()]
        columns, notices = type_columns(grid, specs, options)
        typed = dict(zip(found, columns, strict=True))
        for name, (kind, values) in typed.items():
            if kind == "number" and (infinite := int(np.isinf(values).sum())):
                typed[name] = (kind, np.where(np.isinf(values), np.nan, values))
                text = f"'{name}': {counted(infinite, 'infinite value')} became blank."
                notices.append(Notice("blanked", text))
        return _sheet(_name_of(source), grid, typed, notices)


def type_frame(
    frame: pd.DataFrame,
    kinds: Mapping[str, Kind] | None = None,
    levels: Mapping[str, Collection[str]] | None = None,
) -> pd.DataFrame:
    """Type a frame as a file would be, keeping its rows, its index and its column labels.

    `kinds` and `levels` are a model's, as for `read_columns`.
    """
    declared: dict[str, Kind] = dict.fromkeys(frame.select_dtypes("category").columns, "category")
    declared.update(kinds or {})
    with _plain_errors():
        grid = read_frame(frame, with_index=False)
        specs = [
            ColumnSpec(name, cells, declared.get(label), (levels or {}).get(label))
            for name, cells, label in zip(grid.names, grid.columns, frame.columns, strict=True)
        ]
        try:
            columns, typed = type_columns(grid, specs, DEFAULTS)[0], {}
        except Question as question:  # there are no options to answer it with
            raise TableError(
                f"{question.notice.text} Use pd.to_datetime or pd.to_numeric."
            ) from None
        for j, (kind, values) in enumerate(columns):
            typed[j] = values
            if kind == "number" and np.isinf(values).any():
                raise TableError(f"'{grid.names[j]}' has infinite values. Make them NaN.")
        return pd.DataFrame(typed, index=frame.index).set_axis(frame.columns, axis="columns")


def _locate(wanted: Collection[str], required: Collection[str], names: list[str]) -> dict[str, str]:
    """The file's name for each wanted column that it has."""
    found = {}
    spare = [name for name in names if name not in wanted]
    for name in wanted:
        candidates = [name] if name in names else matching(name, spare)
        if len(candidates) > 1:
            raise TableError(f"{listed(candidates)} could each be '{name}'. Remove or rename one.")
        if candidates:
            found[name] = candidates[0]
    if absent := [name for name in required if name not in found]:
        raise TableError(
            f"The file has no column {listed(absent, 20)}, which the model needs. Add or rename "
            f"it. {suggestion(absent[0], spare or names)}"
        )
    return found


def _sheet(name: str, grid: Grid, typed: dict[str, Typed], notices: list[Notice]) -> Sheet:
    frame = pd.DataFrame(
        {column: values for column, (_, values) in typed.items()},
        index=pd.RangeIndex(len(grid.columns[0])),
    )
    kinds = {column: kind for column, (kind, _) in typed.items()}
    return Sheet(name, frame, kinds, (*grid.notices, *notices), grid.sheets, grid.sheet)


def _name_of(source: Source) -> str:
    return Path(source).name if isinstance(source, str | os.PathLike) else "table"


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Damage takes more forms than the readers foresee, and none should end in a traceback."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise SizeError("The table does not fit in memory. Export fewer rows or columns.") from None
    except Exception as error:
        raise FileError(
            f"The table could not be read ({type(error).__name__}: {str(error)[:200]}). "
            "Save it again as a plain CSV file with one row of column names."
        ) from error
