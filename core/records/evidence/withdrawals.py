"""Rows of a file of cancellations that did not stand: they were withdrawn, or refused."""

from collections.abc import Sequence

import numpy as np

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.records import statuses
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.keys import Records
from churnsift.core.records.sql.calendar import MONTH
from churnsift.core.schema.recipe import Rows

FEWEST_ROWS = 5
LONGEST_DUNNING = 92  # days for which someone who has left may still be charged what they owe


def withdrawals(
    columns: Columns, ends: Floats, logs: Sequence[Records], customers: int, last: int
) -> dict[Rows, Flags]:
    """Each mark of such rows, with the rows that have it. `ends` are the days of leaving.

    Whether customers' events go on after that day outweighs any word: a student who has "withdrawn"
    has left, and a cancellation that is "cancelled" has not happened.
    """
    newest = np.full(customers + 1, np.nan)  # the last place is for rows without a customer
    for log in logs:
        assert log.day is not None
        newest[:-1] = np.fmax(newest[:-1], log.ends(log.day, customers)[1])
    lasted = newest[columns.records.people] - ends

    def did_not_stand(has: Flags, is_said: bool) -> bool:
        days = MONTH if is_said else LONGEST_DUNNING
        is_old = (ends <= last - days - MONTH) & bool(logs)
        own, others = lasted[has & is_old] > days, lasted[~has & is_old] > days
        if min(len(own), len(others)) < FEWEST_ROWS:
            return is_said and 0 < has.mean() <= 0.5
        if is_said:
            return bool(own.mean() > others.mean() + 0.1)
        return bool(own.mean() >= 0.5 and others.mean() <= own.mean() / 3)

    found = {}
    for name, levels in columns.states():
        if statuses.names_a_reason(name):
            continue
        said = statuses.withdrawn(name, levels)
        if own := tuple(v for v in levels if did_not_stand(columns.has(name, [v]), v in said)):
            found[Rows(column=name, values=own)] = columns.has(name, own)
    for name in filter(statuses.says_withdrawn, columns.named("date")):
        if did_not_stand(has := columns.values[name].notna().to_numpy(), True):
            found[Rows(column=name, values=())] = has
    return found
