"""Read a campaign that has run: who got the offer, who was held back, and who has left since.

That is either one table, or the campaign's lists and a later file, joined by the customers'
identifiers. The groups are compared on the lists' columns, since those of a later file may already
show the campaign's effect. Only if the lists hold no forecasts are the later file's compared too.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import InputError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.weighted import or_ones, pick
from churnsift.core.base.wording import counted, listed
from churnsift.core.campaign import draw, intact, waves
from churnsift.core.campaign.assignment import (
    Assignment,
    Lists,
    comparable_keys,
    later_identifiers,
    read_assignment,
    read_lists,
)
from churnsift.core.io.source import Source
from churnsift.core.schema.names import find_column, matching
from churnsift.core.schema.options import TableOptions, TreatmentOptions
from churnsift.core.schema.recipe import AS_OF
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.labels.labels import Label, find_label
from churnsift.core.table.load import open_grid
from churnsift.core.table.roles.weights import read_weights, weight_column, weights_notice
from churnsift.core.table.treatment import (
    Groups,
    read_groups,
    treatment_column,
)

MOST_ABSENT = 0.05  # the share of a list that a later file may lack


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
    clusters: Ints | None = None  # a code for each customer's account, if those were drawn whole
    by_line: tuple[str, ...] = ()  # the columns that differ between one customer's rows

    def among(self, rows: Flags) -> Self:
        """The trial of these customers alone."""
        return replace(
            self,
            treated=self.treated[rows],
            left=self.left[rows],
            known=self.known[rows],
            weights=pick(self.weights, rows),
            compared=self.compared[rows].reset_index(drop=True),
            later_rows=self.later_rows[rows],
            clusters=pick(self.clusters, rows),
        )

    def column(self, name: str) -> pd.Series | None:
        """A column of the lists, or else of the file of outcomes. None if neither has it."""
        if found := matching(name, list(self.compared)):
            return self.compared[found[0]]
        if found := matching(name, self.later.grid.names):
            return self.later.whole[found[0]].reindex(self.later_rows).reset_index(drop=True)
        return None


def _once_each(keys: pd.Series, facts: Ints, problem: str) -> Flags:
    """Each customer's first row. Raises a TableError if one customer's rows differ in `facts`."""
    is_first = ~pd.DataFrame({"key": keys, "fact": facts}).duplicated() | keys.isna()
    if len(twice := keys[is_first & keys.notna()].loc[lambda kept: kept.duplicated()].unique()):
        raise TableError(
            f"{counted(len(twice), 'customer')}, such as {listed(twice[:1])}, "
            f"{'have' if len(twice) > 1 else 'has'} {problem}. Give one row for each customer, "
            "which says whether they left in the period after the campaign."
        )
    return is_first.to_numpy()


def identifier_order(identifiers: pd.Series) -> dict[str, pd.Series]:
    """Numbered identifiers as a column of numbers, in which random groups would be alike.

    It is left out if the numbers have no gaps: those may have been given after sorting by group.
    """
    numbers = identifiers.str.extract(r"^\D*([0-9]{1,15})$")[0].astype(float)
    is_usable = numbers.notna().all() and numbers.max() - numbers.min() >= numbers.nunique()
    return {str(identifiers.name): numbers} if is_usable else {}


def _find_in(later: FileColumns, label: Label, lists: Assignment, rows: Ints) -> Ints:
    """The position in the later file of each of these `rows` of the lists, or -1."""
    assert lists.identifiers is not None
    identifiers = later_identifiers(later, str(lists.identifiers.name))
    wanted, keys = comparable_keys(lists.identifiers.iloc[rows], identifiers)
    is_wanted = keys.notna() & keys.isin(wanted)
    if AS_OF in lists.columns and AS_OF in later.grid.names and keys[is_wanted].duplicated().any():
        is_wanted &= later.whole[AS_OF].isin(lists.columns[AS_OF])  # a built table's other dates
    keys, outcomes = keys[is_wanted], np.where(label.labelled, label.outcomes, -1)[is_wanted]
    keys = keys[_once_each(keys, outcomes, "different outcomes in the later file")]
    return wanted.map(pd.Series(keys.index, keys.array)).fillna(-1).to_numpy(np.int64)


def _check_found(identifiers: pd.Series, found: Ints) -> None:
    """Refuse a later file that lacks many of the listed customers, who may be the leavers."""
    if len(absent := identifiers[found < 0]) > MOST_ABSENT * len(found):
        raise TableError(
            f"The later file lacks {len(absent):,} of the list's {len(found):,} customers, such as "
            f"{listed(absent[:1])}. It must name them as the list does, and include those who have "
            "left."
        )


def _label(later: FileColumns, treatment: str) -> Label:
    try:
        label = find_label(later.whole, later.options, {treatment})
    except InputError as error:  # a number cannot be measured, so that is no remedy
        error.notice.remedies = tuple(r for r in error.notice.remedies if r.name != "task")
        raise
    if label.target.column == treatment:
        raise TableError(f"'{treatment}' cannot also be the label.", "target", "treatment")
    return label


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


def _as_drawn(trial: Trial, files: pd.Series | None) -> Trial:
    """The trial with the weights of its waves, and the units of its draw. `files` names each
    customer's list, if there are lists."""
    if "rank" in trial.compared and not trial.compared.columns.intersection(intact.FORECASTS).empty:
        waves.check_ranks(trial.compared["rank"], files, trial.treated)
    if files is not None and (by_wave := waves.wave_weights(files, trial.treated)) is not None:
        weights = or_ones(trial.weights, len(by_wave)) * by_wave
        trial = replace(trial, weights=weights, notices=(*trial.notices, waves.WEIGHTED))
    if unit := draw.unit_of_draw(trial.compared, trial.treated):
        text = f"The rows of each '{unit.column}' are in one group, so the intervals count those."
        trial = replace(trial, clusters=unit.codes, notices=(*trial.notices, Notice("units", text)))
    return trial


def read_trial(
    source: Source, options: TableOptions, treatment: TreatmentOptions, lists: Lists = ()
) -> Trial:
    """Read a table with outcomes. Without `lists`, it must also say who got the offer."""
    later = FileColumns(open_grid(source, options, to_split=False), options)
    if has_lists := bool(len(lists)):
        assigned = read_lists(lists, treatment, later.grid.names)
    else:
        given = options.identifier and find_column(options.identifier, later.grid.names)
        assigned = read_assignment(later, treatment_column(later, treatment), given)
    groups = read_groups(assigned.marks, treatment)
    label = _label(later, groups.column)
    target = label.target.column
    names = list(dict.fromkeys([*assigned.columns, *later.grid.names]))
    dropped = {find_column(name, names, "drop") for name in options.drop}
    weight, weights = _weights(later, label, {target, groups.column})

    notices = [notice for notice in label.notices if notice.code != "unlabelled-rows"]
    if weight:
        notices.append(weights_notice(weight))
    by_line: tuple[str, ...] = ()
    rows = np.flatnonzero(is_in_trial := groups.treated | groups.control)
    if (identifiers := assigned.identifiers) is not None and identifiers.name not in dropped:
        if not has_lists:  # a built table also has today's row of each customer, with no outcome
            is_decided = identifiers.isin(identifiers[is_in_trial & label.labelled].dropna())
            rows = rows[(label.labelled | ~is_decided.to_numpy())[rows]]
        facts = groups.treated + (0 if has_lists else 2 * label.outcomes + 4 * label.labelled)
        problem = (
            "rows in both groups" if has_lists else "rows that differ in the group or the outcome"
        )
        is_first = _once_each(identifiers.iloc[rows], facts[rows], problem)
        if repeats := int((~is_first).sum()):
            text = f"Skipped {counted(repeats, 'row')} of customers who are there already."
            notices.append(Notice("repeats", text))
            values = assigned.columns.iloc[rows].groupby(identifiers.iloc[rows]).nunique()
            by_line = tuple(values.columns[values.max() > 1])
        rows = rows[is_first]
    unwanted = [target, weight, *dropped]
    columns = assigned.columns.drop(columns=unwanted, errors="ignore")
    if identifiers is not None and identifiers.name not in dropped:
        columns = columns.assign(**identifier_order(identifiers))
    found, strays, compared = rows, intact.strays(columns, groups), columns.iloc[rows]
    if has_lists and identifiers is not None:
        found = _find_in(later, label, assigned, rows)
        strays = _find_in(later, label, assigned, strays) if len(strays) else strays
        _check_found(identifiers.iloc[rows], found)
        if compared.columns.intersection(intact.FORECASTS).empty:
            others = read_assignment(later, target, None).columns.reindex(found).set_index(rows)
            compared = compared.join(others.drop(columns=[*compared, *unwanted], errors="ignore"))
    stayed = label.labelled & ~(label.outcomes > 0)
    intact.check(columns, groups, int(stayed[strays[strays >= 0]].sum()))
    if label.target.is_day_of_leaving:
        left_on = later.whole[target].reindex(found)
        gone, told = draw.left_before(left_on, compared, groups.treated[rows])
        rows, found, compared, notices = rows[~gone], found[~gone], compared[~gone], notices + told
    trial = Trial(
        groups,
        target,
        groups.treated[rows],
        label.outcomes[found] > 0,
        (found >= 0) & label.labelled[found],
        pick(weights, found),
        compared.reset_index(drop=True),
        columns[~is_in_trial],
        later,
        found,
        tuple(notices),
        by_line=by_line,
    )
    return _as_drawn(trial, None if assigned.files is None else assigned.files.iloc[rows])
