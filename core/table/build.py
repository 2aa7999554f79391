"""Build a `Table` from a file's cells.

The label and the split come first, so that test rows can be kept out of everything after them:
kinds, roles, odd values and the leak screen. A first reading can show that the rows are weighted or
repeat. The table is then read once more, with a split that allows for it.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.columns import WholeColumns, parts_of, specs_of, type_columns
from churnsift.core.io.grid import Grid
from churnsift.core.schema.names import name_key
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import AS_OF
from churnsift.core.table.labels.labels import find_label
from churnsift.core.table.leakage import leaks
from churnsift.core.table.reading_plan import ReadingPlan, plan_second_reading
from churnsift.core.table.roles.findings import table_notices
from churnsift.core.table.roles.interpreter import ColumnInterpreter
from churnsift.core.table.roles.option_columns import OptionColumns
from churnsift.core.table.roles.roles import LISTS
from churnsift.core.table.roles.weights import find_weights, read_weights, weights_notice
from churnsift.core.table.splits.forward import with_recipe
from churnsift.core.table.splits.splits import make_split
from churnsift.core.table.table import Column, Split, Table
from churnsift.core.table.values.ages import ReferenceDate, training_file_date
from churnsift.core.table.values.customers import group_codes, merge_groups
from churnsift.core.table.values.lists import unwanted_items
from churnsift.core.table.values.odd_values import without_placeholders


def assemble(grid: Grid, options: TableOptions) -> Table:
    """Read a grid as a table, a second time if the first reading shows weights or repeated rows."""
    notices: list[Notice] = []
    options = with_recipe(grid, options.naming_dropped(grid.names), notices)
    whole = WholeColumns(grid, options)
    table = _read(grid, whole, ReadingPlan(options), notices)
    if weight := find_weights(table):
        notices.append(weights_notice(weight))
    if plan := plan_second_reading(table, len(grid.columns[0]), weight):
        try:
            table = _read(grid, whole, plan, notices)
        except TableError:
            if plan.fallback is None:
                raise
            table = _read(grid, whole, plan.fallback, notices)
    table = options.target_type.labels.checked(table, grid)
    _check_attributes(table)
    return table


def _codes(by_file_row: Ints | None, used: Ints) -> Ints | None:
    """Group codes that are given by row of the file, renumbered for the `used` rows."""
    return None if by_file_row is None else group_codes(by_file_row[used])


def _read(grid: Grid, whole: WholeColumns, plan: ReadingPlan, earlier: list[Notice]) -> Table:
    """One reading of the grid: find the label, split the rows, then type and interpret each
    column."""
    options, notices = plan.options, [*earlier, *plan.notices]
    named = OptionColumns(options, grid.names)
    if grid.recipe:
        named.kinds.update(grid.recipe.amounts)
    labels = options.target_type.labels
    label = labels.with_groups(find_label(whole, options, named.taken), grid, options)
    if (target := label.target.column) in named.taken - named.keep:
        raise TableError(f"'{target}' is the label, so it cannot also be dropped or split on.")
    notices += label.notices
    weights = read_weights(whole[named.weight], label.labelled) if named.weight else None
    used = np.flatnonzero(_with_weight(label.labelled, weights, notices))
    outcomes = label.outcomes[used]
    strata = labels.strata(outcomes)
    given, dates, grouped = (
        whole[name].iloc[used].reset_index(drop=True) if name else None
        for name in (named.split_column, named.split_date, named.split_group)
    )
    periods = pick(plan.periods, used) if named.split_date == plan.dated_by else None
    groups = None if grouped is None else group_codes(grouped)
    groups = merge_groups(groups, _codes(plan.together, used))
    split = make_split(strata, options, given, dates, groups, notices, periods)
    known = np.ones(len(label.labelled), bool)
    known[used[split.test]] = False
    reading = options.replace(decimal=options.decimal or ".") if grid.recipe else options
    unwanted = unwanted_items(grid, known, {target, *named.taken, *named.kinds})
    specs = specs_of(grid, options, {target, *named.before_split})
    specs = [spec for spec in specs if spec.name not in unwanted]
    sheet = type_columns(grid, specs, reading, known)
    lists = {item.column: LISTS for name, item in grid.items.items() if name not in unwanted}
    dated_by = AS_OF if grid.recipe else plan.dated_by
    frame, customers = _rows(sheet.frame, used), _codes(plan.customers, used)
    screened = leaks.screening_rows(split, strata, None if split.groups is None else customers)
    parts = parts_of(known[used])
    interpreter = ColumnInterpreter(
        options,
        named,
        outcomes,
        labels.leak_screen(frame, target, outcomes, screened),
        parts,
        screened,
        used,
        _reference(frame, options, split, strata, dated_by),
        customers,
        lists | plan.roles,
        group_codes(frame[dated_by]) if dated_by in frame else None,
    )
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
        outcomes,
        split,
        used,
        best_identifier=min(merits, key=lambda n: (-merits[n], name_key(n)), default=None),
        options=options,
        weights=pick(weights, used),
        encoding=grid.encoding,
        recipe=grid.recipe,
        customer_codes=customers,
        snapshot_date=plan.dated_by,
        treated=pick(label.treated, used),
    )
    table = _without_joint_leaks(table, screened, named.keep)
    aged = [column.name for column in table.attributes if column.notation.lag is not None]
    if aged and interpreter.reference:
        notices.append(interpreter.reference.notice(aged))
    notices = [*sheet.notices, *notices, *interpreter.notices]
    return replace(table, typed_notices=table_notices(table, named, notices))


def _reference(
    frame: pd.DataFrame, options: TableOptions, split: Split, strata: Flags, dated_by: str | None
) -> ReferenceDate | None:
    """The date that ages are counted from. None if the table has no dates, or holds snapshots whose
    periods are not calendar dates."""
    dates = frame.select_dtypes("datetime")
    dates = dates.drop(columns=options.dropped_among(dates.columns))
    row_dates, current = dates.get(dated_by), ~strata
    if dated_by and row_dates is None:
        return None
    if row_dates is not None:
        dates, current = dates[[dated_by]], current & (row_dates == row_dates.max()).to_numpy()
    # The day only shifts the ages, which changes no fit. A split by date holds out the latest days.
    rows = np.delete(np.arange(len(frame)), split.test if split.dates is None else [])
    columns = {name: without_placeholders(values.iloc[rows]) for name, values in dates.items()}
    date = training_file_date(columns, options.as_of) if columns else None
    return date and ReferenceDate(date, rows, current, row_dates)


def _with_weight(labelled: Flags, weights: Floats | None, notices: list[Notice]) -> Flags:
    """Which rows have a label and a weight above 0. Adds a notice if any weigh nothing."""
    if weights is None:
        return labelled
    if weightless := int((labelled & (weights == 0)).sum()):
        text = f"Set aside {counted(weightless, 'row')} with a weight of 0."
        notices.append(Notice("unlabelled-rows", text))
    return labelled & (weights > 0)


def _rows(frame: pd.DataFrame, used: Ints) -> pd.DataFrame:
    """The `used` rows of the frame, without the categories that only other rows have."""
    if len(used) == len(frame):
        return frame
    frame = frame.iloc[used].reset_index(drop=True)
    for name in frame.select_dtypes("category"):
        values = frame[name].array
        if not np.bincount(values.codes + 1, minlength=len(values.categories) + 1)[1:].all():
            frame[name] = values.remove_unused_categories()
    return frame


def _check_attributes(table: Table) -> None:
    if table.attributes:
        return
    others = [f"'{c.name}' ({c.reason})" for c in table.columns if c.role != "target"]
    cause = f"Left out: {'; '.join(others[:6])}." if others else "The table has only its label."
    doubtful = tuple(c.name for c in table.columns if c.role == "leak" and c.suspect)
    raise TableError(
        f"No usable attribute is left. {cause} Add columns that describe the customers, or put "
        "one back.",
        Option("keep", doubtful or None),
    )


def _without_joint_leaks(table: Table, rows: Ints, kept: Collection[str]) -> Table:
    """The table with the role "leak" given to attributes that leak the label only together.

    Every member of such a set is left out, since any can be the one that was recorded on leaving.
    The columns in `kept`, which the user insists on, stay.
    """
    sets, reasons = table.target_type.labels.joint_leaks(table, rows), dict[str, str]()
    for names, why in sets.items():
        for name in set(names).difference(kept):
            others = listed(other for other in names if other != name)
            reasons.setdefault(name, f"with {others}, {why}")
    columns = tuple(
        replace(c, role="leak", reason=reasons[c.name], suspect=True) if c.name in reasons else c
        for c in table.columns
    )
    return replace(table, columns=columns, joint_leaks=sets)
