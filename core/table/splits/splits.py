"""Divide the rows into training, validation and test: at random, by date, or as a column says.

Those are the *parts* 0, 1 and 2. A row that is left out has the part -1.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.frames import cell_text
from churnsift.core.schema.names import name_key
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.splits.sampling import has_every_stratum
from churnsift.core.table.table import Split
from churnsift.core.table.values.customers import successive
from churnsift.core.table.values.numeric import as_numbers
from churnsift.core.table.values.odd_values import without_placeholders

NEGLIGIBLE = 0.02  # so few of a column's rows in two parts cannot move a score, and stay as given
SPANNING = 0.2  # of the rows: with more at a later date than their group's first, folds go by group
_PARTS = ("training", "validation", "test")
_PART_WORDS = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("validation", "valid", "validate", "val", "dev"), 1),
    **dict.fromkeys(("test", "testing", "holdout"), 2),
}


def names_parts(values: Iterable[str]) -> bool:
    """Whether these values all name parts of a split, like "test", and one of them is training."""
    parts = {_PART_WORDS.get(name_key(value)) for value in values}
    return None not in parts and 0 in parts


def make_split(
    strata: Flags,
    options: TableOptions,
    given: pd.Series | None,
    dates: pd.Series | None,
    groups: Ints | None,
    notices: list[Notice],
    periods: Floats | None = None,
) -> Split:
    """Split the rows as the column `given` says, or else by `dates`, or else at random.

    Rows with the same code in `groups` are never in different parts. `periods` put `dates` in order
    if they are written like "March" or "2025-Q1". Appends to `notices`.
    """
    _check(strata, options)
    days = None
    if options.horizon is not None and dates is None:
        text = "The horizon has no effect here: only a split by date uses it."
        notices.append(Notice("split", text, "split_date"))
    if given is not None:
        part, remedy = _given_parts(given), f"Correct the column '{given.name}'."
    elif dates is not None:
        part, days = _parts_by_date(dates, periods, options, notices)
        remedy = f"Split at random, or by a column with more dates than '{dates.name}'."
        if options.horizon:
            remedy += " Or shorten the horizon."
    elif groups is not None:
        group_strata = np.bincount(groups, strata) > 0
        part = _parts_at_random(group_strata, np.bincount(groups), options)[groups]
        remedy = "Add more customers, or group by a column with more values."
    else:
        part = _parts_at_random(strata, np.ones(len(strata), np.int64), options)
        remedy = "Add more rows."
    if groups is not None and (given is not None or dates is not None):
        whole = _in_one_part(part, groups, options, at_random=given is None)
        lost = int((whole != part).sum())
        if lost > (0 if given is None else NEGLIGIBLE * len(part)):
            count = counted(lost, "row")
            text = f"Left out {count} whose customer is in another part of the split."
            notices.append(Notice("split", text))
            part = whole
            remedy = "Its customers or rows are in several parts. Split by customer alone instead."
    rows = [np.flatnonzero(part == k) for k in range(3)]
    for noun, positions in zip(_PARTS, rows, strict=True):
        if not len(positions):
            raise TableError(f"The split has no {noun} rows, and needs all three parts. {remedy}")
    for noun, positions in zip(_PARTS, rows, strict=True):
        if not has_every_stratum(strata, positions):
            lacking = options.target_type.wording.STRATA[not strata[positions].all()]
            raise TableError(f"The {noun} rows have no {lacking}, and need both classes. {remedy}")
    runs_forward = days is not None
    if days is not None and groups is not None:
        first, second = successive(groups, days)
        runs_forward = (days[first] != days[second]).sum() <= SPANNING * len(days)
    return Split(rows[0], rows[1], rows[2], groups, days, options.horizon or 0, bool(runs_forward))


def _check(strata: Flags, options: TableOptions) -> None:
    validation, test = options.validation_share, options.test_share
    if not (validation > 0 and test > 0 and validation + test < 1):
        raise OptionError(
            "The validation and test shares must be above 0 and add up to less than 1, "
            f"such as 0.2 and 0.2, not {validation:g} and {test:g}.",
            "validation_share",
            "test_share",
        )
    if options.seed < 0:
        raise OptionError(f"The seed must be 0 or more, not {options.seed}.", "seed")
    if options.split_column and options.split_date:
        text = "Two options decide the split. Give only one."
        raise OptionError(text, "split_column", "split_date")
    options.target_type.labels.check_size(strata)


def _cut(sizes: Ints, options: TableOptions) -> Ints:
    """The part of each block of rows, in order, with the cuts nearest to the wanted shares.

    `sizes` has the number of rows in each block.
    """
    if len(sizes) < 3:
        return np.arange(len(sizes))
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    shares = [1 - options.test_share - options.validation_share, 1 - options.test_share]
    first, second = np.searchsorted(middles, shares).tolist()
    first = min(max(first, 1), len(sizes) - 2)
    second = min(max(second, first + 1), len(sizes) - 1)
    return np.repeat([0, 1, 2], [first, second - first, len(sizes) - second])


def _parts_at_random(strata: Flags, sizes: Ints, options: TableOptions) -> Ints:
    """The part of each row or group, drawn within its stratum. `sizes` count their rows."""
    # One shuffle for both classes, so that naming the other value as churn moves no row.
    order = np.random.default_rng(options.seed).permutation(len(strata))
    part = np.empty(len(strata), np.int64)
    for members in (order[strata[order]], order[~strata[order]]):
        part[members] = _cut(sizes[members], options)
    return part


def _in_one_part(part: Ints, groups: Ints, options: TableOptions, at_random: bool) -> Ints:
    """Each row's part, changed so that no group is in two: its rows in other parts get -1.

    A group normally stays in the earliest part that it has rows in. With monthly snapshots, that
    would empty the later parts. So if `at_random` allows, and a part would lose most of its rows,
    each group's part is drawn at random from its earliest and the later ones. The draw ignores how
    long a customer stays, which would reveal the label.
    """
    first = np.full(groups.max() + 1, 2)
    np.minimum.at(first, groups[part >= 0], part[part >= 0])
    kept = np.where(part == first[groups], part, -1)
    if not at_random or all(2 * (kept == k).sum() >= (part == k).sum() for k in (1, 2)):
        return kept
    ends = np.array([0, 1 - options.test_share - options.validation_share, 1 - options.test_share])
    draws = np.random.default_rng(options.seed).uniform(ends[first], 1)
    return np.where(part == np.searchsorted(ends[1:], draws, side="right")[groups], part, -1)


def _with_room_for_horizon(parts: Ints, days: Floats, sizes: Ints, options: TableOptions) -> Ints:
    """Each distinct date's part, with the cuts moved if a long horizon would leave too few rows.

    Rows within a horizon of the next part are left out, which can take most of the validation rows
    or all of the training rows. The cuts then go where the remaining rows come nearest to the
    wanted shares. `days` are the dates in order, and `sizes` count their rows.
    """
    if len(days) < 3 or not options.horizon:
        return parts
    before = np.append(0, np.cumsum(sizes))
    # How many dates have their outcome by each date.
    finished = np.searchsorted(days, days - options.horizon, side="right")
    first, second = np.searchsorted(parts, [1, 2])
    kept = before[finished[second]] - before[first]
    if finished[first] and 2 * kept >= before[second] - before[first]:
        return parts
    starts = np.unique(np.linspace(1, len(days) - 1, 300).astype(int))
    firsts, seconds = (cuts.ravel() for cuts in np.meshgrid(starts, starts))
    training = before[finished[firsts]]
    validation = before[finished[seconds]] - before[firsts]
    rows = np.maximum(0, [training, validation, before[-1] - before[seconds]])
    held = options.validation_share, options.test_share
    merits = np.prod(rows ** np.array([1 - sum(held), *held])[:, None], axis=0)
    if not merits[best := merits.argmax()]:
        return parts
    return np.searchsorted([firsts[best], seconds[best]], np.arange(len(days)), side="right")


def _in_order(written: pd.Series, periods: Floats | None) -> pd.Series:
    """The column `written` as values that sort by time: the ranks of its `periods`, if given.

    Numbers that already sort by time are kept, since a horizon is counted in their units.
    """
    if periods is None:
        return written
    order = pd.Series(periods, name=written.name).rank(method="dense")
    is_in_order = written.dtype.kind == "f" and order.equals(written.rank(method="dense"))
    return written if is_in_order else order


def _parts_by_date(
    written: pd.Series, periods: Floats | None, options: TableOptions, notices: list[Notice]
) -> tuple[Ints, Floats]:
    """Split by date. Returns each row's part, and its date as a number.

    A row whose horizon reaches into the next part gets -1.
    """
    dates = _in_order(written, periods)
    if dates.dtype.kind not in "Mf" or dates.isna().all():
        raise TableError(
            f"A split by date needs a column of dates or numbers, and '{dates.name}' has "
            f"{listed(dates.dropna().unique()[:3]) or 'no values'}. Choose another.",
            "split_date",
        )
    dates = without_placeholders(dates)
    codes, moments = pd.factorize(dates, sort=True)
    sizes = np.bincount(codes[codes >= 0])
    parts = _with_room_for_horizon(
        _cut(sizes, options), as_numbers(pd.Series(moments)), sizes, options
    )
    if len(moments) >= 3:
        starts = [written.iloc[np.argmax(codes == np.argmax(parts == k))] for k in (1, 2)]
        shown = [f"{s:%Y-%m-%d}" if dates.dtype.kind == "M" else cell_text(s) for s in starts]
        text = f"validation rows start at {shown[0]} and test rows at {shown[1]}."
        notices.append(Notice("split", f"Split by '{dates.name}': {text}"))
    if undated := int((codes < 0).sum()):
        text = f"Put {counted(undated, 'row')} with no '{dates.name}' in training."
        notices.append(Notice("undated-rows", text))
    part, days = np.append(parts, 0)[codes], np.nan_to_num(as_numbers(dates), nan=-np.inf)
    if not (part == 2).any():
        return part, days
    next_start = np.array([days[part == 1].min(), days[part == 2].min(), np.inf])
    if (reaching := days + (options.horizon or 0) > next_start[part]).any():
        unit = "days" if dates.dtype.kind == "M" else f"in the units of '{dates.name}'"
        text = (
            f"Left out {counted(int(reaching.sum()), 'row')} whose horizon ({options.horizon} "
            f"{unit}) reaches into the next part of the split."
        )
        notices.append(Notice("split", text))
    return np.where(reaching, -1, part), days


def _given_parts(given: pd.Series) -> Ints:
    """Each row's part, from a column that says train, validation or test."""
    codes, values = pd.factorize(given)
    unknown = [value for value in values if name_key(str(value)) not in _PART_WORDS]
    if unknown or (codes < 0).any():
        raise TableError(
            f"The split column '{given.name}' has {listed(unknown, 3) or 'blanks'}. "
            "Every row must say train, validation or test."
        )
    return np.array([_PART_WORDS[name_key(value)] for value in values])[codes]
