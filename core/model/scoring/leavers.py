"""Who has left, in a file to score that lacks the model's label but says so in another column."""

from contextlib import suppress

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import Question
from churnsift.core.model.baseline import MOST_COLUMNS
from churnsift.core.model.classifier import Classifier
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
    """Whether these end dates are all in the past: no later than some past event in the file. Those
    of running contracts would lie beyond."""
    past = file.readable(filter(lies_behind, file.grid.names)).values()
    return any(
        ends.max() <= without_placeholders(dates).max() for dates in past if dates.dtype.kind == "M"
    )


def _was_left_out(name: str, model: Classifier) -> bool:
    """Whether training left this column out, as it does a leak. In a wide table, the baseline's
    list of such columns also has ordinary ones for which it had no room, so that list is not
    used."""
    if matching(name, model.origin.leaks):
        return True
    is_narrow = len({*model.columns}) <= MOST_COLUMNS
    return bool(model.baseline and is_narrow and matching(name, model.baseline.left_out))


def _ended_for_leavers(name: str, ends: pd.Series, model: Classifier) -> bool:
    """Whether an end date was left out because only leavers have one. It would also leak if only
    running contracts had one, but those are many, or end in the future."""
    is_few = ends.notna().mean() <= min(1.5 * model.test.scores.churn_share, 0.5)
    return bool(_was_left_out(name, model) and is_few and ends.max() <= pd.Timestamp.now())


def _by_date(name: str, cells: pd.Series, model: Classifier, file: FileColumns) -> Flags | None:
    """Who has left, if this column of dates is a date of leaving."""
    dates, rest = without_placeholders(cells), without_account_words(name)
    is_named = mentions_churn(name) or mentions_churn(rest)
    is_sign = is_named or (
        rest in _ENDS and (_ended_for_leavers(name, dates, model) or _has_passed(dates, file))
    )
    return dates.notna().to_numpy() if is_sign and 0 < dates.notna().mean() < 0.9 else None


def _by_words(name: str, cells: pd.Series, model: Classifier) -> Flags | None:
    """Who has left, if this column's few words say so."""
    values, target, rest = LabelValues(cells), model.origin.target, without_account_words(name)
    has_the_words = any(values.like(word) for word in target.positives if meaning(word))
    if has_the_words or (name_rank(name) >= SAYS_CHURN and yes_means_churn(name)):
        with suppress(Question):
            return (target if has_the_words else Target(name, "yes")).outcomes(cells)[0]
    if model.baseline is None:  # it has no record of which columns are new
        return None
    if not rest:  # such as `account_status`
        sides = [meaning(text) for text in values.texts]
        is_of_customers = False in sides or "open" in values.keys  # and not "Delivered"
        gone = [k for k, side in enumerate(sides) if side and is_of_customers]
    else:  # such as `is_active`
        gone = values.like("no") if " " not in rest and meaning(rest) is False else []
    return np.isin(values.codes, gone) if gone else None


def other_sign_of_leaving(model: Classifier, file: FileColumns) -> tuple[str, Flags] | None:
    """The name of a column other than the label that says who has left, and those rows. It is a
    date of leaving; or a new or leaking column that has the label's words, is named for churn, or
    is the account's status. It only keeps leavers off a list, and never evaluates the model."""
    segmented = model.baseline.columns if model.baseline else ()
    # These were no sign of leaving in training, or they would have been left out as leaks.
    ordinary = [*model.attributes, *(column.bins.name for column in segmented)]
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
        elif matching(name, model.columns) and not _was_left_out(name, model):
            continue
        else:
            left = _by_words(name, cells, model) if cells.nunique() <= MOST_WORDS else None
        if left is not None:
            return name, left
    return None
