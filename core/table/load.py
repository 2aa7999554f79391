"""Entry points for reading data: a table to fit, a file to score, or a data frame to type."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.errors import FileError, InputError, Question, SizeError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.columns import ColumnSpec, WholeColumns, type_columns
from churnsift.core.io.frames import read_frame
from churnsift.core.io.grid import Grid, TypedColumns
from churnsift.core.io.source import Source, name_of, read_grid
from churnsift.core.io.tidy import tidy
from churnsift.core.schema.names import find_column, matching, name_key, suggestion
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import DEFAULTS, Kind, TableOptions
from churnsift.core.table.build import assemble
from churnsift.core.table.table import Table
from churnsift.core.table.values.ages import ages_for_scoring
from churnsift.core.table.values.lists import items_of, with_all_items
from churnsift.core.table.values.odd_values import coded_rows


def load_table(
    source: Source | Grid, options: TableOptions = DEFAULTS, require: Collection[str] = ()
) -> Table:
    """Read a source as a table to fit. The columns in `require` are attributes unless dropped."""
    return table_of(open_grid(source, options), options, require)


def table_of(grid: Grid, options: TableOptions, require: Collection[str]) -> Table:
    """Build a grid's table, and make sure that the columns in `require` are attributes.

    One that was left out, say as a leak, is put back, unless the user dropped it.
    """
    table = build_table(grid, options)
    roles = {column.name: column.role for column in table.columns}
    required = (find_column(column, list(roles), "require") for column in require)
    in_use = ("attribute", "target")
    unused = [name for name in required if roles[name] not in in_use and name not in table.dropped]
    if unused:
        return build_table(grid, options.model_copy(update={"keep": (*options.keep, *unused)}))
    return table


def open_grid(
    source: Source | Grid, options: TableOptions = DEFAULTS, name: str = "", to_split: bool = True
) -> Grid:
    """Cut a file into named columns. Only the `LAYOUT` options matter here."""
    if isinstance(source, Grid):
        return source
    with _plain_errors():
        grid = read_grid(source, options, to_split=to_split)
        tidy(grid, options)
        grid = with_all_items(grid) if to_split else grid
    grid.name = name or name_of(source)
    return grid


def build_table(grid: Grid, options: TableOptions = DEFAULTS) -> Table:
    """Find the label, split the rows, and give each column a kind and a role. `grid` is
    unchanged."""
    with _plain_errors():
        return assemble(grid, options)


def whole_column(grid: Grid, options: TableOptions, name: str) -> pd.Series:
    """One column of a grid, typed from all of its rows."""
    with _plain_errors():
        return WholeColumns(grid, options)[name]


@dataclass(frozen=True)
class TrainedColumns:
    """How a model's columns were read in training. New rows are read the same way, however few they
    are."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)
    levels: Mapping[str, Collection[str]] = field(default_factory=dict)
    notations: Mapping[str, Notation] = field(default_factory=dict)

    def spec(self, name: str, cells: pa.Array, kind: Kind) -> ColumnSpec:
        """The instructions for typing one column as in training.

        A column of dates that training turned into ages is read as dates, whatever `kind` says.
        """
        notation = self.notations.get(name, Notation())
        kind = kind if notation.lag is None else "date"
        return ColumnSpec(name, cells, kind, self.levels.get(name), notation)


def open_to_score(source: Source, wanted: Collection[str], options: TableOptions) -> Grid:
    """Cut a file to score into columns. The `wanted` names help to find its header, and a row that
    only might be a total or a note is kept."""
    with _plain_errors():
        grid = read_grid(source, options, {name_key(name) for name in wanted})
        tidy(grid, options, cautious=True)
    return grid


def read_model_columns(
    grid: Grid, trained: TrainedColumns, optional: Mapping[str, Kind] | None, options: TableOptions
) -> TypedColumns:
    """Type a model's columns in a file to score, under the model's names and as in training.

    The `optional` columns are included if the file has them.
    """
    kinds = trained.kinds
    wanted = {**kinds, **{n: kind for n, kind in (optional or {}).items() if n not in kinds}}
    with _plain_errors():
        lists = {name: item.column for name, item in items_of(trained.notations).items()}
        in_file = _locate(wanted, {name: lists.get(name, name) for name in kinds}, grid.names)
        grid = replace(grid, in_days={name for name in in_file if in_file[name] in grid.in_days})
        specs = [trained.spec(name, grid.cells(in_file[name]), wanted[name]) for name in in_file]
        sheet = type_columns(grid, specs, options)
        notices = list(sheet.notices)
        for name in kinds:
            if notation := trained.notations.get(name):
                notices += _as_in_training(sheet, name, notation, options.as_of)
        return replace(sheet, notices=tuple(notices))


def _as_in_training(
    sheet: TypedColumns, name: str, notation: Notation, as_of: str | None
) -> Iterator[Notice]:
    """Give a typed column its units, blank codes and ages as in training. Changes `sheet` in
    place."""
    frame = sheet.frame
    if notation.duration == "minutes" and sheet.notations[name].duration == "days":
        frame[name] *= 1440
    if notation.codes and (coded := coded_rows(frame[name], notation.codes)).any():
        frame[name] = frame[name].mask(coded)
        codes = counted(int(coded.sum()), "special code")
        yield Notice("blanked", f"'{name}': {codes} became blank, as in training.", column=name)
    if notation.lag is not None:
        frame[name], notice = ages_for_scoring(frame, name, notation, as_of)
        yield notice


def type_frame(frame: pd.DataFrame, trained: TrainedColumns | None = None) -> TypedColumns:
    """Type a frame as a file would be, keeping its rows. Its columns have distinct names."""
    with _plain_errors():
        grid = read_frame(frame, with_index=False)
        specs = [
            ColumnSpec(name, cells, "category" if dtype == "category" else None)
            if trained is None
            else trained.spec(name, cells, trained.kinds[name])
            for (name, dtype), cells in zip(frame.dtypes.items(), grid.columns, strict=True)
        ]
        for spec in specs:
            if pa.types.is_floating(spec.cells.type) and pc.any(pc.is_inf(spec.cells)).as_py():
                raise TableError(f"'{spec.name}' has infinite values. Make them NaN.")
        try:
            return type_columns(grid, specs, DEFAULTS)
        except Question as question:  # there are no options to answer it with
            raise TableError(
                f"{question.notice.text} Use pd.to_datetime or pd.to_numeric."
            ) from None


def _locate(
    wanted: Collection[str], required: Mapping[str, str], names: list[str]
) -> dict[str, str]:
    """Map each `wanted` column that the file has to its spelling among the file's `names`.

    Raises a TableError if a key of `required` is missing. Its value is the column to name in that
    message, which for a list's item is the list.
    """
    in_file = {}
    spare = [name for name in names if name not in wanted]
    for name in wanted:
        candidates = [name] if name in names else matching(name, spare)
        if len(candidates) > 1:
            raise TableError(f"{listed(candidates)} could each be '{name}'. Remove or rename one.")
        if candidates:
            in_file[name] = candidates[0]
    if absent := list(dict.fromkeys(required[name] for name in required if name not in in_file)):
        raise TableError(
            f"The file has no column {listed(absent, 20)}, which the model needs. Add or rename "
            f"it. {suggestion(absent[0], spare or names)}"
        )
    return in_file


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Turn any unforeseen failure into an InputError, so that no damaged file ends in a
    traceback."""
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
