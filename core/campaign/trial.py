"""Read a campaign that has run: who got the offer, who was held back, and who has left since.

That is either one table, or the campaign's lists and a later file, joined by the customers'
identifiers. The groups are compared on the columns of whichever says who got the offer. So a later
file gives only the outcomes, since its other columns may already show the campaign's effect.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import FileError, InputError, Question, TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.source import Source
from churnsift.core.model.scoring.predictions import ROW
from churnsift.core.schema.names import find_column, matching
from churnsift.core.schema.options import DEFAULTS, Kind, TableOptions, TreatmentOptions
from churnsift.core.schema.recipe import AS_OF
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.labels.labels import Label, find_label
from churnsift.core.table.load import open_grid, open_to_score
from churnsift.core.table.roles.roles import RoleDecision, guess_role
from churnsift.core.table.roles.weights import read_weights, weight_column
from churnsift.core.table.treatment import (
    CALL,
    CALLED,
    HELD_BACK,
    Groups,
    names_a_control_group,
    read_groups,
    treatment_column,
)

MOST_ABSENT = 0.2  # the share of a list that a later file may lack
_KINDS: dict[str, Kind] = {"f": "number", "M": "date"}


@dataclass(frozen=True, eq=False)
class Trial:
    """The customers of both groups. Each array and each frame has a row for each of them."""

    groups: Groups
    label: str  # the column of outcomes
    treated: Flags  # the others are the control group
    left: Flags
    known: Flags  # those who have an outcome
    weights: Floats | None
    compared: pd.DataFrame  # the columns in which random groups would be alike
    unlisted: pd.DataFrame  # those columns for the rows in neither group
    later: FileColumns  # the file of outcomes
    later_rows: Ints  # each customer's row in that file, or -1
    notices: tuple[Notice, ...]

    def column(self, name: str) -> pd.Series | None:
        """A column of the lists, or else of the file of outcomes. None if neither has it."""
        if found := matching(name, list(self.compared)):
            return self.compared[found[0]]
        if found := matching(name, self.later.grid.names):
            return self.later.whole[found[0]].reindex(self.later_rows).reset_index(drop=True)
        return None


@dataclass(frozen=True, eq=False)
class _Assignment:
    """The rows of a table, or of all the lists, that say who got the offer."""

    marks: pd.Series  # the treatment column
    identifiers: pd.Series | None
    columns: pd.DataFrame  # the others


def _role(cells: pd.Series, first: bool) -> RoleDecision:
    kind = "category" if cells.dtype == "category" else _KINDS.get(cells.dtype.kind, "text")
    return guess_role(str(cells.name), cells, kind, first, 1.0)


def _assignment(file: FileColumns, treatment: str, identifier: str | None) -> _Assignment:
    """Read a file's columns. One that only repeats the treatment is left out, and one that is no
    attribute, such as a phone number, becomes text, of which only the blanks are compared."""
    names = (n for n in file.grid.names if n != treatment and not names_a_control_group(file, n))
    typed = file.readable(names)
    roles = {name: _role(cells, name == file.grid.names[0]) for name, cells in typed.items()}
    merits = {name: role.merit for name, role in roles.items() if role.role == "identifier"}
    identifier = identifier or max(merits, key=merits.__getitem__, default=None)
    columns = {
        name: cells if roles[name].role == "attribute" or cells.nunique() < 2 else file.text(name)
        for name, cells in typed.items()
    }
    marks = file.text(treatment)
    identifiers = file.text(identifier) if identifier else None
    return _Assignment(marks, identifiers, pd.DataFrame(columns, marks.index))


def _read_list(name: str, source: Source, options: TreatmentOptions) -> _Assignment:
    """Read a call list or a control group. Its first column names the customers, unless another
    plainly does."""
    try:
        file = FileColumns(open_to_score(source, [options.treatment or CALL], DEFAULTS), DEFAULTS)
    except InputError as error:  # the reading options are those of the later file
        raise FileError(f"{name} cannot be read as a list. {error.notice.text}") from None
    try:
        treatment = treatment_column(file, options)
    except (Question, TableError):
        raise TableError(
            f"{name} does not say who was called. Give it a column '{CALL}', with '{CALLED}' for "
            f"those who were, and '{HELD_BACK}' for the control group."
        ) from None
    read, first = _assignment(file, treatment, None), file.grid.names[0]
    if first in (ROW, treatment) and getattr(read.identifiers, "name", ROW) == ROW:
        raise TableError(
            f"{name} has no customers' identifiers, so they cannot be found in a later file. Add "
            "the outcomes to the list as a column, and give that one table."
        )
    return _assignment(file, treatment, first) if read.identifiers is None else read


def _stacked(lists: Sequence[_Assignment]) -> _Assignment:
    """Several lists as one, with the columns that all of them have."""

    def stack(parts: Sequence[pd.Series]) -> pd.Series:
        is_category = any(part.dtype == "category" for part in parts)
        whole = pd.concat(parts, ignore_index=True).rename(parts[0].name)
        return whole.astype("category") if is_category else whole

    shared = [name for name in lists[0].columns if all(name in one.columns for one in lists)]
    marks = stack([one.marks for one in lists])
    columns = {name: stack([one.columns[name] for one in lists]) for name in shared}
    identifiers = stack([one.identifiers for one in lists])
    return _Assignment(marks, identifiers, pd.DataFrame(columns, marks.index))


def _keys(*columns: pd.Series) -> list[pd.Series]:
    """Identifiers without what a spreadsheet adds or drops: an apostrophe, leading zeros and ".0".
    They stay as written if that would confuse two customers."""
    exact = [column.str.strip().str.removeprefix("'") for column in columns]
    loose = [column.str.replace(r"^0*(\d+?)(\.0)?$", r"\1", regex=True) for column in exact]
    is_safe = all(a.nunique() == b.nunique() for a, b in zip(exact, loose, strict=True))
    return loose if is_safe else exact


def _later_identifiers(later: FileColumns, listed_as: str) -> pd.Series:
    """The later file's column with the name of the lists' identifiers, or else its own."""
    names, given = later.grid.names, later.options.identifier
    alike = matching(listed_as, names) or matching(listed_as.removesuffix("_id"), names)
    if given or alike:
        return later.text(find_column(given or alike[0], names, "identifier"))
    if (identifiers := _assignment(later, names[-1], None).identifiers) is None:
        raise TableError(
            f"The later file has no column '{listed_as}', which names the list's customers. Add "
            "it, or name the column that does.",
            "identifier",
        )
    return identifiers


def _once_each(keys: pd.Series, facts: Ints, problem: str, *remedies: Option) -> Flags:
    """Each customer's first row. Raises a TableError if one customer's rows differ in `facts`."""
    is_first = ~pd.DataFrame({"key": keys, "fact": facts}).duplicated() | keys.isna()
    if len(twice := keys[is_first & keys.notna()].loc[lambda kept: kept.duplicated()].unique()):
        raise TableError(
            f"{counted(len(twice), 'customer')}, such as {listed(twice[:1])}, "
            f"{'have' if len(twice) > 1 else 'has'} {problem}. Give one row for each customer, "
            "which says whether they left in the period after the campaign.",
            *remedies,
        )
    return is_first.to_numpy()


def _find_in(later: FileColumns, label: Label, lists: _Assignment, rows: Ints) -> Ints:
    """The position in the later file of each of these `rows` of the lists, or -1."""
    assert lists.identifiers is not None
    identifiers = _later_identifiers(later, str(lists.identifiers.name))
    wanted, keys = _keys(lists.identifiers.iloc[rows], identifiers)
    is_wanted = keys.notna() & keys.isin(wanted)
    if AS_OF in lists.columns and AS_OF in later.grid.names and keys[is_wanted].duplicated().any():
        is_wanted &= later.whole[AS_OF].isin(lists.columns[AS_OF])  # a built table's other dates
    keys, outcomes = keys[is_wanted], np.where(label.labelled, label.outcomes, -1)[is_wanted]
    keys = keys[_once_each(keys, outcomes, "different outcomes in the later file")]
    found = wanted.map(pd.Series(keys.index, keys.array)).fillna(-1).to_numpy(np.int64)
    if (found < 0).mean() > MOST_ABSENT:
        absent = lists.identifiers.iloc[rows[found < 0]]
        raise TableError(
            f"Under '{identifiers.name}', the later file lacks {len(absent):,} of the list's "
            f"{len(found):,} customers, such as {listed(absent[:1])}. Export it again with all of "
            "them, also those who have left."
        )
    return found


def _weights(
    later: FileColumns, label: Label, taken: Collection[str]
) -> tuple[str | None, Floats | None]:
    """The column of sampling weights and its values, if the file of outcomes has one."""
    options, names = later.options, [name for name in later.grid.names if name not in taken]
    if options.weight:
        name: str | None = find_column(options.weight, names, "weight")
    else:
        numbers = {n: c.to_numpy() for n, c in later.readable(names).items() if c.dtype.kind == "f"}
        numbers = {name: values[label.labelled] for name, values in numbers.items()}
        name = weight_column(numbers, label.outcomes[label.labelled] > 0, options)
    return name, read_weights(later.whole[name], label.labelled) if name else None


def read_trial(
    source: Source,
    options: TableOptions,
    treatment: TreatmentOptions,
    lists: Sequence[tuple[str, Source]] = (),
) -> Trial:
    """Read a table with outcomes. `lists` holds the name and the content of each call list or
    control group. Without them, the table itself must say who got the offer."""
    later = FileColumns(open_grid(source, options, to_split=False), options)
    if lists:
        assigned = _stacked([_read_list(name, content, treatment) for name, content in lists])
    else:
        given = options.identifier and find_column(options.identifier, later.grid.names)
        assigned = _assignment(later, treatment_column(later, treatment), given)
    groups = read_groups(assigned.marks, treatment)
    label = find_label(later.whole, options, {groups.column})
    if (target := label.target.column) == groups.column:
        raise TableError(
            f"'{target}' cannot be the label and the treatment.", "target", "treatment"
        )
    names = list(dict.fromkeys([*assigned.columns, *later.grid.names]))
    dropped = {find_column(name, names, "drop") for name in options.drop}
    weight, weights = _weights(later, label, {target, groups.column})

    notices = [notice for notice in label.notices if notice.code != "unlabelled-rows"]
    if weight:
        text = f"Weighted the rows by '{weight}', which holds the weights of a sample."
        notices.append(Notice("weights", text, Option("drop", weight)))
    rows = np.flatnonzero(is_in_trial := groups.treated | groups.control)
    if (identifiers := assigned.identifiers) is not None and identifiers.name not in dropped:
        facts = groups.treated + (0 if lists else 2 * label.outcomes + 4 * label.labelled)
        problem = "rows in both groups" if lists else "rows that differ in the group or the outcome"
        is_first = _once_each(identifiers.iloc[rows], facts[rows], problem)
        if repeats := int((~is_first).sum()):
            text = f"Skipped {counted(repeats, 'row')} of customers who are there already."
            notices.append(Notice("repeats", text))
        rows = rows[is_first]
    found = _find_in(later, label, assigned, rows) if lists else rows
    columns = assigned.columns.drop(columns=[target, weight, *dropped], errors="ignore")
    return Trial(
        groups,
        target,
        groups.treated[rows],
        label.outcomes[found] > 0,
        (found >= 0) & label.labelled[found],
        pick(weights, found),
        columns.iloc[rows].reset_index(drop=True),
        columns[~is_in_trial],
        later,
        found,
        tuple(notices),
    )
