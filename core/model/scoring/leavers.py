"""Who has left, in a file to score that lacks the model's label but says so in another column."""

from contextlib import suppress

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import Question
from churnsift.core.model.leaving import LeavingModel
from churnsift.core.schema.label_words import (
    SAYS_CHURN,
    is_known_beforehand,
    meaning,
    mentions_churn,
    name_rank,
    without_account_words,
    yes_means_churn,
)
from churnsift.core.schema.names import lies_behind, matching
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.labels.target import LabelValues, Target
from churnsift.core.table.values.odd_values import without_placeholders

MOST_WORDS = 6
_ENDS = ("end", "ended", "ende", "fin")


def _has_passed(ends: pd.Series, file: FileColumns) -> bool:
    """Whether the dates `ends` are all in the past, as the ends of running contracts would not be.

    The evidence is a column of past events in the file, such as logins, that reaches at least as
    far.
    """
    past = file.readable(filter(lies_behind, file.grid.names)).values()
    return any(
        ends.max() <= without_placeholders(dates).max() for dates in past if dates.dtype.kind == "M"
    )


def _only_leavers_have_end(name: str, ends: pd.Series, model: LeavingModel) -> bool:
    """Whether the column of end dates `name` seems to be filled only for customers who have left.

    Training must have left it out, as it does a leak. It would also leak if only running contracts
    had an end, so the dates must be in the past, and not much more common than churners.
    """
    is_few = ends.notna().mean() <= min(1.5 * model.churn_share, 0.5)
    return bool(model.left_out(name) and is_few and ends.max() <= pd.Timestamp.now())


def _by_date(name: str, cells: pd.Series, model: LeavingModel, file: FileColumns) -> Flags | None:
    """Which rows have left, going by a column of dates. None unless it holds dates of leaving."""
    dates, rest = without_placeholders(cells), without_account_words(name)
    is_named = mentions_churn(name) or mentions_churn(rest)
    is_sign = is_named or (
        rest in _ENDS and (_only_leavers_have_end(name, dates, model) or _has_passed(dates, file))
    )
    return dates.notna().to_numpy() if is_sign and 0 < dates.notna().mean() < 0.9 else None


def _by_words(name: str, cells: pd.Series, model: LeavingModel) -> Flags | None:
    """Which rows have left, going by a column such as a status. None if its words do not say."""
    values, target, rest = LabelValues(cells), model.origin.target, without_account_words(name)
    has_the_words = any(values.like(word) for word in target.positives if meaning(word))
    if has_the_words or (name_rank(name) >= SAYS_CHURN and yes_means_churn(name)):
        with suppress(Question):
            return (target if has_the_words else Target(name, "yes")).outcomes(cells)[0]
    if model.unchosen is None:  # it has no record of which columns are new
        return None
    if not rest:  # such as `account_status`
        sides = [meaning(text) for text in values.texts]
        is_of_customers = False in sides or "open" in values.keys  # and not "Delivered"
        gone = [k for k, side in enumerate(sides) if side and is_of_customers]
    else:  # such as `is_active`
        gone = values.like("no") if " " not in rest and meaning(rest) is False else []
    return np.isin(values.codes, gone) if gone else None


def other_sign_of_leaving(model: LeavingModel, file: FileColumns) -> tuple[str, Flags] | None:
    """Find a column besides the label that says who has left. Returns its name and those rows.

    It can be a date of leaving. It can also be a column that is new or was a leak, if it has the
    label's words, is named for churn, or is the account's status. The result only keeps leavers off
    a call list, and is never used to evaluate the model.
    """
    # These were no sign of leaving in training, or they would have been left out as leaks.
    ordinary = [*model.attributes, *(model.unchosen or ())]
    for name in file.grid.names:
        if matching(name, ordinary) or is_known_beforehand(name):
            continue
        rest = without_account_words(name)
        may_say = mentions_churn(name) or rest in _ENDS or meaning(rest) is not None
        if not (may_say or file.whole.words(name, MOST_WORDS)):
            continue
        if (cells := file.whole.get(name)) is None:
            continue
        if cells.dtype.kind == "M":
            left = _by_date(name, cells, model, file)
        elif matching(name, model.columns) and not model.left_out(name):
            continue
        else:
            left = _by_words(name, cells, model) if cells.nunique() <= MOST_WORDS else None
        if left is not None:
            return name, left
    return None
