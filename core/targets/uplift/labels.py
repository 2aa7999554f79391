"""What reading a trial needs: churn's label, the two groups, and a check that they were random."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import Question, TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, listed
from churnsift.core.campaign import draw
from churnsift.core.campaign.balance import AFTERWARDS, compare_groups, uneven_outcomes
from churnsift.core.campaign.effect import Measurement
from churnsift.core.campaign.trial import Trial, identifier_order
from churnsift.core.features.encoding import Encoding
from churnsift.core.features.folds import known_rows
from churnsift.core.io.grid import Grid
from churnsift.core.report.text.measurement import contrast
from churnsift.core.schema.names import matching, says
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.labels.labels import Label
from churnsift.core.table.table import Table
from churnsift.core.table.treatment import groups_of
from churnsift.core.targets.churn import labels as churn
from churnsift.core.targets.number.labels import response as response
from churnsift.core.targets.uplift.groups import most_affected
from churnsift.core.targets.uplift.responses import responses as responses

FEWEST = 10  # of each group, in each part of the split

# The label is one of churn.
with_built_label, guess_column, read = churn.with_built_label, churn.guess_column, churn.read
strata, is_high, persistence = churn.strata, churn.is_high, churn.persistence
check_size, leak_screen, joint_leaks = churn.check_size, churn.leak_screen, churn.joint_leaks
notices, summary = churn.notices, churn.summary


def with_groups(label: Label, grid: Grid, options: TableOptions) -> Label:
    """The label with who was treated. Rows in neither group are set aside."""
    groups, name = groups_of(grid, options), label.target.column
    is_in = groups.treated | groups.control
    if uneven := uneven_outcomes(name, label.labelled[is_in], groups.treated[is_in]):
        raise TableError(
            f"The offer's effect cannot be told, because {contrast(uneven)}. Those without an "
            "outcome may be the leavers. Add everybody's outcome."
        )
    notices = [*label.notices, Notice("groups", groups.sentence, "treated", "untreated")]
    if label.target.is_day_of_leaving:
        file = FileColumns(grid, options)
        offer = pd.DataFrame(file.readable(n for n in grid.names if says(draw.OF_THE_START, n)))
        offer = offer.reindex(np.flatnonzero(is_in))
        gone, told = draw.left_before(file.whole[name][is_in], offer, groups.treated[is_in])
        is_in[np.flatnonzero(is_in)[gone]] = False
        notices += told
    labelled = label.labelled & is_in
    return replace(label, labelled=labelled, treated=groups.treated, notices=tuple(notices))


def _by_unit(table: Table) -> Table:
    """The table with the split's groups as its customers, if each was drawn whole."""
    groups = table.split.groups if table.options.split_group else None
    if groups is None or pd.Series(table.treated).groupby(groups).nunique().max() > 1:
        return table
    return replace(table, customer_codes=groups)


def _check_dates(table: Table) -> None:
    """Refuse snapshots of customers who were drawn once, which would give the uplift of a month."""
    if table.customer_codes is None or not table.dated_by:
        return
    rows = pd.DataFrame({"group": table.treated, "left": table.churned}).iloc[known_rows(table)]
    most = rows.groupby(table.customer_codes[rows.index]).nunique().max()
    if most["group"] == 1 < most["left"]:
        raise TableError(
            "A customer has rows at several dates, but was drawn only once. Give one row for "
            "each, which says whether they left in the period after the campaign."
        )


def _check_together(table: Table, unit: str) -> None:
    """Ask to split by the `unit` in which the groups were drawn, unless the user has chosen."""
    if not (table.options.split_group or table.options.split_rows):
        text = (
            f"The rows of each '{unit}' are all in one group. If those were drawn whole, they must "
            "stay together, or luck would pass for a difference."
        )
        together = Option("split_group", unit)
        raise Question(text, together, answers={"Keep them together": together})


def _check_sizes(table: Table) -> None:
    assert table.treated is not None
    split = table.split
    for part, rows in (
        ("training", split.train),
        ("validation", split.validation),
        ("test", split.test),
    ):
        called = int(table.treated[rows].sum())
        fewest, who = min((called, "got the offer"), (len(rows) - called, "were held back"))
        if fewest < FEWEST:
            raise TableError(
                f"The trial is too small to say whom the offer keeps: the {part} rows have "
                f"{counted(fewest, 'customer')} who {who}. That takes hundreds in each group. "
                "Pool several campaigns, or only measure whether this one worked."
            )


def _known_customers(table: Table) -> Ints:
    """The first training or validation row of each customer."""
    rows, codes = known_rows(table), table.customer_codes
    return rows if codes is None else rows[np.unique(codes[rows], return_index=True)[1]]


def _trial(table: Table, grid: Grid, rows: Ints) -> Trial:
    """These rows as a trial that compares every attribute."""
    assert table.treated is not None
    compared = table.frame[[column.name for column in table.attributes]].iloc[rows]
    file, file_rows = FileColumns(grid, table.options), table.file_rows[rows]
    aged = (column.name for column in table.attributes if column.notation.lag is not None)
    dates = file.readable(aged)  # as `measure` compares them
    compared = compared.assign(**{name: days.array[file_rows] for name, days in dates.items()})
    if table.identifier:
        for name, numbers in identifier_order(file.text(table.identifier)).items():
            compared = compared.assign(**{name: numbers.to_numpy()[file_rows]})
    return Trial(
        groups_of(grid, table.options),
        table.target,
        table.treated[rows],
        table.churned[rows],
        np.ones(len(rows), bool),
        table.weights_of(rows),
        compared.reset_index(drop=True),
        pd.DataFrame(),
        file,
        file_rows,
        (),
    )


def _following_within_groups(table: Table, trial: Trial, rows: Ints) -> Iterator[str]:
    """The columns that follow churn wherever the offer changes it.

    If it keeps some and drives others away, such a column may be balanced over everybody.
    The `trial` is that of the table's `rows`.
    """
    for members in most_affected(table):
        yield from compare_groups(trial.among(members[rows])).following


def checked(table: Table, grid: Grid) -> Table:
    """The table without the columns that were recorded after the offer.

    Raises a TableError if the groups are too small, or differed before the offer.
    """
    _check_sizes(table := _by_unit(table))
    _check_dates(table)
    assert table.treated is not None
    rows = _known_customers(table)
    unit = draw.unit_of_draw(table.frame.iloc[rows], table.treated[rows])
    trial = _trial(table, grid, rows)
    balance = Measurement.of(replace(trial, clusters=unit.codes) if unit else trial).balance
    if balance.before:
        raise TableError(
            "Whom the offer keeps can be told only from random groups, and these differ by more "
            f"than chance: {contrast(balance.before[0])}. Give a trial whose control group was "
            "drawn at random. Leave that column out only if it was recorded after the offer.",
            "drop",
        )
    if unit and unit.column not in balance.afterwards:
        _check_together(table, unit.column)
    by_name = (column.name for column in table.attributes if says(AFTERWARDS, column.name))
    found = dict.fromkeys([*balance.afterwards, *balance.following, *by_name])
    found |= dict.fromkeys(_following_within_groups(table, trial, rows))
    found.pop(table.identifier or "", None)
    if not (later := tuple(name for name in found if not matching(name, table.options.keep))):
        return table
    text = f"Left out {listed(later, 8)}, as recorded after the offer."
    notice = Notice("leak", text, Option("keep", later))
    return table.without_leaks(later, "it was recorded after the offer", notice)


def adapt_encoding(encoding: Encoding, table: Table, rows: Ints) -> Encoding:
    """Learn the responses' mean and spread. They are too noisy to place knots."""
    return Encoding(encoding.codes, table.units_of(rows))
