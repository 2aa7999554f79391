"""Screen a column for giving a churn label away. Test rows never come here.

A column is measured by the AUC that it reaches alone, in two ways. Rows are ranked by its values,
if those have an order. They are also ranked by the churn rate of each value or bin, with each half
of the rows scored by the other half's rates. Its blanks are tested separately. Few rows prove
little, so on a small table only a copy of the label is left out.

Columns that leak only together are screened in `targets/churn/joint_leaks.py`, and leaks of a
numeric label in `targets/number/leaks.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.weighted import auc_of_groups
from churnsift.core.schema.label_words import is_known_beforehand, mentions_churn, says_churn_itself
from churnsift.core.table.table import Column, Split
from churnsift.core.table.values.numeric import as_numbers

LEAK_AUC = 0.99  # honest measurements reach 0.98
LEAK_AUC_OF_FLAG = 0.96  # a two-valued column that scores this is the label with a few errors
SUSPECT_AUC = 0.9
# For a name that has a word for leaving, such as `cancelled_orders`, or the word churn itself.
NAMED_AUC, NAMED_CHURN_AUC = 0.7, 0.6
EXCLUSIVE_SHARE = 0.1  # of the churners, with a value that is 100 times rarer among the others
ENOUGH = 25  # rows of the smaller class, before a merely strong column is left out
_MOST_OF_A_CLASS = 5000
_BINS = 16
CROWDED = 0.4  # of the span of all dates
SPIKE = 5  # times as many churners as have the next value
FEW_CODES = 4  # a number with so few values may be a status


@dataclass(frozen=True)
class LeakVerdict:
    """A leak screen's verdict on a column that predicts the label suspiciously well."""

    leak: bool  # otherwise it stays in, as a suspect
    reason: str
    is_doubtful: bool = False  # a leak that could also be a real effect


# Tests one column, given its values in every row.
LeakScreen = Callable[[Column, pd.Series], LeakVerdict | None]


def screening_rows(split: Split, strata: Flags, customers: Ints | None = None) -> Ints:
    """The rows to screen: training and validation rows, thinned evenly by class if they are many.

    If `customers` are given, only each one's first row in a class counts.
    """
    seen = np.full(len(strata), customers is None)
    if customers is not None:
        seen[np.unique(2 * customers + strata, return_index=True)[1]] = True
    seen[split.test] = False
    classes = (np.flatnonzero(seen & strata), np.flatnonzero(seen & ~strata))
    return np.concatenate([c[:: -(-len(c) // _MOST_OF_A_CLASS)] for c in classes if len(c)])


def screen(
    name: str, column: pd.Series, rows: Ints, churned: Flags, is_date: bool = False
) -> LeakVerdict | None:
    """Test one column against churn on these rows. Returns the gravest verdict, or None."""
    y = churned[rows]
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.array.codes[rows].astype(np.int64)
        blank, ordered = codes < 0, False
    elif column.dtype.kind in "fM":
        values = column.to_numpy()[rows]
        blank, ordered = np.isnan(values), True
        codes = np.where(blank, -1, np.unique(values, return_inverse=True)[1])
    else:
        return _by_blanks(column.iloc[rows].isna().to_numpy(), y)
    verdicts = [_by_blanks(blank, y), _by_values(name, codes + 1, ordered, y)]
    if 0 < blank.mean() < 0.7 and min(y[~blank].sum(), (~y[~blank]).sum()) >= ENOUGH:
        # Blanks scattered over a leak would hide it.
        verdicts.append(_by_values(name, codes[~blank] + 1, ordered, y[~blank]))
    if is_date and ordered:
        verdicts.append(_by_range(as_numbers(column.iloc[rows])[~blank], y[~blank]))
    return max(filter(None, verdicts), key=lambda f: (f.leak, not f.is_doubtful), default=None)


def _by_blanks(blank: Flags, y: Flags) -> LeakVerdict | None:
    """Test whether merely being blank, or being filled, gives the label away."""
    if not blank.any():
        return None
    smaller = min(y.sum(), (~y).sum())
    for state, marked in (("filled", ~blank), ("blank", blank)):
        churners, stayers = marked[y].mean(), marked[~y].mean()
        reason = f"it is {state} for {churners:.0%} of churners and {stayers:.0%} of the others"
        # Something recorded on leaving need not be recorded for everyone who left.
        one_sided = marked[y].sum() >= 15 and stayers <= churners / 100 and smaller >= 15
        balanced = (1 + churners - stayers) / 2
        is_exact = balanced == 1 and smaller >= 4
        is_close = balanced >= LEAK_AUC_OF_FLAG and smaller >= 15
        if is_exact or is_close or (one_sided and churners >= 0.5):
            return LeakVerdict(True, reason)
        if (one_sided and churners >= EXCLUSIVE_SHARE) or (balanced >= 0.85 and smaller >= 15):
            return LeakVerdict(True, reason, is_doubtful=True)
    return None


def _by_range(days: Floats, y: Flags) -> LeakVerdict | None:
    """Test whether churners' dates lie outside the narrow range of the others'.

    A date such as the next bill's moves on for all who stay, and stops on leaving. A harmless date,
    such as that of joining, is spread out among those who stay.
    """
    if min(y.sum(), (~y).sum()) < 2 * ENOUGH:
        return None
    low, high = np.quantile(days[~y], [0.001, 0.999])
    if high - low > CROWDED * np.ptp(np.quantile(days, [0.01, 0.99])):
        return None
    share = max((days[y] < low).mean(), (days[y] > high).mean())
    reason = f"{share:.0%} of churners have dates beyond those of all the others"
    return LeakVerdict(True, reason, is_doubtful=True) if share >= 3 * EXCLUSIVE_SHARE else None


def _by_values(name: str, codes: Ints, ordered: bool, y: Flags) -> LeakVerdict | None:
    """Test whether a column's values give the label away.

    `codes` is 0 for a blank, and rises with the value if the column is `ordered`.
    """
    smaller, levels = min(y.sum(), (~y).sum()), np.count_nonzero(np.bincount(codes))
    if levels < 2:
        return None
    flag = levels == 2 or not ordered
    auc = 0.5
    if ordered and codes.all():
        auc = _auc(codes, y)
        auc = max(auc, 1 - auc)
    if smaller >= ENOUGH or flag:
        auc = max(auc, _rate_auc(_binned(codes) if ordered and levels > _BINS else codes, y))
    reason = f"alone it tells churners from the others with an AUC of {auc:.3f}"
    named = mentions_churn(name)
    if auc == 1 and smaller >= 4 and (levels == 2 or named):
        return LeakVerdict(True, "it repeats the label" if levels == 2 else reason)
    if smaller >= ENOUGH and auc >= (LEAK_AUC_OF_FLAG if levels == 2 or named else LEAK_AUC):
        return LeakVerdict(True, reason)
    # Less about one standard error, so that luck on a few rows raises no alarm.
    auc_low = auc - np.sqrt(max(auc * (1 - auc), 1 / smaller) / smaller)
    least_auc = NAMED_CHURN_AUC if named and says_churn_itself(name) else NAMED_AUC
    if named and not is_known_beforehand(name) and auc_low >= least_auc:
        return LeakVerdict(True, f"its name speaks of leaving, and {reason}", is_doubtful=True)
    if smaller >= ENOUGH and (share := _churner_only_share(codes, flag, y)):
        reason = f"{share:.0%} of churners have a value that hardly anyone else has"
        return LeakVerdict(True, reason, is_doubtful=True)
    if not (auc_low >= SUSPECT_AUC or (auc >= SUSPECT_AUC and smaller >= 4 * ENOUGH)):
        return None
    if levels == 2 and (values := np.bincount(codes[y])).max() >= 0.998 * values.sum():
        return LeakVerdict(True, "every churner has one of its two values, and few others do", True)
    return LeakVerdict(False, reason)


def _churner_only_share(codes: Ints, flag: bool, y: Flags) -> float:
    """The share of churners who have a value that hardly any stayer has, or 0 if too few do.

    A harmless number can have a range in which everybody left. So a number's value counts only if
    it stands out from its neighbours, as a balance of 0 does, or if nearly all stayers share one
    other value. `flag` says that the column is a category or has two values, so any value counts.
    """
    churners, stayers = (np.bincount(codes[c], minlength=codes.max() + 1) for c in (y, ~y))
    if stayers.max() >= 0.99 * stayers.sum():
        rest = np.arange(len(stayers)) != stayers.argmax()
        churners = np.array([churners[rest].sum(), churners[~rest].sum()])
        stayers = np.array([stayers[rest].sum(), stayers[~rest].sum()])
    elif not flag and np.count_nonzero(churners + stayers) > FEW_CODES:
        around = np.pad(churners, 1)
        churners = churners * (churners >= SPIKE * np.maximum(around[:-2], around[2:]))
    exclusive = (churners >= 15) & (100 * stayers * y.sum() <= churners * (~y).sum())
    share, count = churners[exclusive].sum() / y.sum(), churners[exclusive].sum()
    is_clear = share >= 3 * EXCLUSIVE_SHARE or (share >= EXCLUSIVE_SHARE and count >= ENOUGH)
    is_sole = share >= EXCLUSIVE_SHARE / 2 and count >= ENOUGH and not stayers[exclusive].any()
    return float(share) if is_clear or (is_sole and (flag or len(exclusive) == 2)) else 0.0


def _binned(codes: Ints) -> Ints:
    """Bins of about equal size. Blanks, and any value that fills a bin, stand alone."""
    counts = np.bincount(codes)
    bins = (np.cumsum(counts) - counts) * _BINS // len(codes)
    alone = counts >= len(codes) / _BINS
    alone[0] = True
    return np.where(alone, _BINS + np.cumsum(alone), bins)[codes]


def _rate_auc(codes: Ints, y: Flags) -> float:
    """The cross-fitted AUC of scoring each row by its code's churn rate."""
    size, total = codes.max() + 1, 0.0
    halves = slice(0, None, 2), slice(1, None, 2)  # rows come class by class, so each has both
    for fit, scored in (halves, halves[::-1]):
        churners, rows = np.bincount(codes[fit], y[fit], size), np.bincount(codes[fit], None, size)
        rates = (churners + y.mean()) / (rows + 1)
        total += _auc(np.searchsorted(np.sort(rates), rates)[codes[scored]], y[scored])
    return total / 2


def _auc(ranks: Ints, y: Flags) -> float:
    churners, stayers = np.bincount(ranks, y)[::-1], np.bincount(ranks, ~y)[::-1]
    return float(auc_of_groups(churners, stayers)) if 0 < y.sum() < len(y) else 0.5


def auc_of_values(values: Floats, y: Flags) -> float:
    """The AUC of ranking rows by these values, ascending or descending, whichever is higher."""
    auc = _auc(np.unique(values, return_inverse=True)[1], y)
    return max(auc, 1 - auc)
