"""Is a call list still as it was drawn?

Callers often take customers whom they could not reach off the list. The control group keeps its
unreachable customers, who tend to leave more, so that would fake an effect. It shows in a list that
still has its ranking: as unlisted customers above the cut-off, or as gaps among the ranks.
"""

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Option
from churnsift.core.base.wording import counted
from churnsift.core.schema.names import matching
from churnsift.core.table.treatment import CALL, CALLED, UPLIFT_COLUMN, Groups

MOST_REMOVED = 0.01  # of those called
FORECASTS = ("probability", UPLIFT_COLUMN)  # each of our own lists has one of these


def _numbers(columns: pd.DataFrame, groups: Groups, *names: str) -> list[str]:
    """Those of the `names` that a call list has as numbers. Any other table has none."""
    is_list = matching(CALL, [groups.column])
    return [n for n in names if is_list and n in columns and columns[n].dtype.kind == "f"]


def _orders(columns: pd.DataFrame, groups: Groups) -> list[str]:
    """The columns that show a list's order, the best first. By uplift, ranks are in that order."""
    names = ("rank",) if UPLIFT_COLUMN in columns else ("expected_profit", "probability")
    return _numbers(columns, groups, *names)


def strays(columns: pd.DataFrame, groups: Groups) -> Ints:
    """The rows that are in neither group, although they rank above the list's cut-off."""
    if not (orders := _orders(columns, groups)):
        return np.zeros(0, np.int64)
    merit = columns[orders[0]] * (-1 if orders[0] == "rank" else 1)
    is_above = (merit > merit[groups.treated].min()).to_numpy()
    return np.flatnonzero(is_above & ~groups.treated & ~groups.control)


def _gaps(columns: pd.DataFrame, groups: Groups) -> int:
    """How many ranks above the cut-off are missing, in a list that goes by its ranks."""
    if not _numbers(columns, groups, "rank") or columns.columns.intersection(FORECASTS).empty:
        return 0
    ranks = columns["rank"].dropna()
    if (order := _orders(columns, groups)[:1]) == ["expected_profit"]:
        if not columns["expected_profit"][ranks.sort_values().index].is_monotonic_decreasing:
            return 0
    elif order != ["rank"] and "reason_1" not in columns:  # trimmed, it may have gone by profit
        return 0
    last = columns["rank"][groups.treated].max()
    return int(last - ranks[ranks <= last].nunique()) if last > 0 else 0


def check(columns: pd.DataFrame, groups: Groups, stray_stayers: int) -> None:
    """Raise a Question if customers seem to have been taken off the list.

    Of the `strays`, only stayers count: a list of every row also has those who had left before.
    """
    most, gaps = MOST_REMOVED * groups.treated.sum(), _gaps(columns, groups)
    if stray_stayers > most:
        who = counted(stray_stayers, "customer")
        sign = f"At least {who} in neither group rank among those called."
        evidence = _orders(columns, groups)
    elif gaps > most:
        sign, evidence = (
            f"Going by its ranks, the list lacks {counted(gaps, 'customer')}.",
            ["rank"],
        )
    else:
        return
    text = (
        f"{sign} If they were listed but not reached, put them back with '{CALLED}': the control "
        "group has such customers too, so leaving them out fakes an effect. If they were never in "
        "the draw, or both groups lost them alike, ignore the ranking."
    )
    ignore = Option("drop", tuple(evidence))
    raise Question(text, ignore, answers={"They were never in the draw": ignore})
