"""From a file's cells to a table. The label and the split come first, so that test rows can be
kept out of everything after them: kinds, roles, odd values and the leak screen."""

from dataclasses import replace

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted
from churnsift.core.data import leaks
from churnsift.core.data.amount_leaks import parts_of_label
from churnsift.core.data.amounts import doubts_about
from churnsift.core.data.encoding import as_numbers
from churnsift.core.data.findings import findings
from churnsift.core.data.forward import with_recipe
from churnsift.core.data.labels import find_label
from churnsift.core.data.meaning import Interpreter
from churnsift.core.data.named import Named
from churnsift.core.data.names import name_key
from churnsift.core.data.options import TableOptions
from churnsift.core.data.pair_leaks import leaking_pairs
from churnsift.core.data.reading.columns import WholeColumns, parts_of, specs_of, type_columns
from churnsift.core.data.reading.grid import Grid
from churnsift.core.data.splits import make_split
from churnsift.core.data.table import Column, Table
from churnsift.core.data.weights import read_weights


def assemble(grid: Grid, options: TableOptions) -> Table:
    notices: list[Notice] = []
    options = with_recipe(grid, options, notices)
    named, whole = Named.of(options, grid.names), WholeColumns(grid, options)
    if grid.recipe:
        named = replace(named, kinds=named.kinds | set(grid.recipe.amounts))
    label = find_label(whole, options, named.taken)
    if (target := label.target.column) in named.taken - named.keep:
        raise TableError(f"'{target}' is the label, so it cannot also be dropped or split on.")
    notices += label.notices
    weights = read_weights(whole[named.weight], label.known) if named.weight else None
    used = np.flatnonzero(_with_weight(label.known, weights, notices))
    churned, amounts = label.churned[used], pick(label.amounts, used)
    given, dates, customers = (
        whole[name].iloc[used].reset_index(drop=True) if name else None
        for name in (named.split_column, named.split_date, named.split_group)
    )
    split = make_split(churned, options, given, dates, customers, notices)
    known = np.ones(len(label.known), bool)
    known[used[split.test]] = False
    reading = options.replace(decimal=options.decimal or ".") if grid.recipe else options
    sheet = type_columns(grid, specs_of(grid, options, {target, *named.whole}), reading, known)
    frame, screened = _rows(sheet.frame, used), leaks.screening_rows(split, churned)
    interpreter = Interpreter(options, named, churned, parts_of(known[used]), screened, used)
    if amounts is not None:
        notices += doubts_about(target, amounts, known[used], options)
        numbers = frame.iloc[screened].drop(columns=target).select_dtypes("float")
        interpreter.amounts = amounts
        interpreter.label_parts = parts_of_label(numbers, amounts[screened])
    columns, values = [], {}
    for position, (name, cells) in enumerate(frame.items()):
        blanks = int(cells.isna().sum()) if name == target else 0
        column = Column(name, "target", sheet.kinds[name], blanks, notation=sheet.notations[name])
        if name != target:
            column, cells = interpreter.read(column, cells, position == 0)
        columns.append(column)
        values[name] = cells.array
    merits = interpreter.merits
    table = Table(
        grid.name,
        pd.DataFrame(values, copy=False),
        tuple(columns),
        label.target,
        churned,
        split,
        used,
        best_identifier=min(merits, key=lambda n: (-merits[n], name_key(n)), default=None),
        options=options,
        weights=pick(weights, used),
        encoding=grid.encoding,
        recipe=grid.recipe,
        amounts=amounts,
    )
    _check_attributes(table)
    if amounts is None:
        table = replace(table, leaking_pairs=_leaking_pairs(table, screened))
    said = (*sheet.notices, *notices, *interpreter.notices, *findings(table, named, screened))
    return replace(table, typed_notices=said)


def _with_weight(labelled: Flags, weights: Floats | None, notices: list[Notice]) -> Flags:
    if weights is None:
        return labelled
    if weightless := int((labelled & (weights == 0)).sum()):
        text = f"Set aside {counted(weightless, 'row')} with a weight of 0."
        notices.append(Notice("unlabelled-rows", text))
    return labelled & (weights > 0)


def _rows(frame: pd.DataFrame, used: Ints) -> pd.DataFrame:
    if len(used) == len(frame):
        return frame
    frame = frame.iloc[used].reset_index(drop=True)
    for name in frame.select_dtypes("category"):
        values = frame[name].array
        if not np.bincount(values.codes + 1, minlength=len(values.categories) + 1)[1:].all():
            frame[name] = values.remove_unused_categories()
    return frame


def _leaking_pairs(table: Table, rows: Ints) -> dict[tuple[str, str], str]:
    """Among the numbers and dates that are not suspect alone."""
    names = sorted(c.name for c in table.attributes if c.kind != "category" and not c.suspect)
    sample = table.frame[names].iloc[rows]
    numbers = {name: as_numbers(cells) for name, cells in sample.items()}
    names = [name for name in names if not np.isnan(numbers[name]).all()]
    found = leaking_pairs([numbers[name] for name in names], table.churned[rows])
    return {(names[j], names[k]): reason for (j, k), reason in found.items()}


def _check_attributes(table: Table) -> None:
    if table.attributes:
        return
    others = [f"'{c.name}' ({c.reason})" for c in table.columns if c.role != "target"]
    cause = f"Left out: {'; '.join(others[:6])}." if others else "The table has only its label."
    raise TableError(
        f"No usable attribute is left. {cause} Add columns that describe the customers, or put "
        "one back.",
        "keep",
    )
