"""Folds of the training and validation rows, each as the rows to fit on and those held out.

Rows that the split keeps together stay together. Under a split by date, folds run *forward*: each
trains only on rows older than its held-out ones. The exception is a split that also keeps together
customers who have rows at many dates.
"""

from itertools import pairwise

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import TableError
from churnsift.core.features.dataset import RowPair
from churnsift.core.table.splits.sampling import (
    has_every_stratum,
    smallest_stratum,
    stratified_rows,
)
from churnsift.core.table.table import Table

FIRST_SHARE = 1 / 3  # of the rows, that the earliest forward fold trains on
PARTS = 3  # of the customers, which forward folds for tuning hold out in turn
MANY_GROUPS = 100  # in each stratum


def known_rows(table: Table) -> Ints:
    """Training and validation rows: all that a choice may look at."""
    return np.union1d(table.split.train, table.split.validation)


def _is_usable(table: Table, pair: RowPair) -> bool:
    return all(has_every_stratum(table.strata, part) for part in pair)


def _forward(table: Table, count: int) -> list[RowPair]:
    """Up to `count` forward folds. Each holds out a run of dates, and trains on the rows that are
    at least a horizon older."""
    rows, split = known_rows(table), table.split
    assert split.dates is not None
    dates = split.dates[rows]
    moments, sizes = np.unique(dates, return_counts=True)
    middles = (np.cumsum(sizes) - sizes / 2) / len(rows)
    cuts = np.searchsorted(middles, np.linspace(FIRST_SHARE, 1, count, endpoint=False))
    starts = moments[np.unique(cuts.clip(1, len(moments) - 1))]
    pairs = [
        (
            rows[(dates < start) & (dates + split.horizon <= start)],
            rows[(dates >= start) & (dates < end)],
        )
        for start, end in pairwise([*starts, np.inf])
    ]
    if (groups := split.groups) is not None:
        pairs = [(fit[~np.isin(groups[fit], groups[held])], held) for fit, held in pairs]
    usable = [pair for pair in pairs if _is_usable(table, pair)]
    return usable or [(split.train, split.validation)]


def halves(table: Table, seed: int) -> list[RowPair]:
    """Two resamples, each a pair of rows to fit on and rows to evaluate on.

    They are the two folds of a 2-fold split or, if folds must run forward, random halves of the
    training and the validation rows.
    """
    if not table.split.runs_forward:
        return fold_rows(table, 2, seed)

    def half(rows: Ints, seed: int) -> Ints:
        return rows[stratified_rows(table.strata[rows], max(len(rows) // 2, 2), seed)]

    split = table.split
    return [(half(split.train, seed + k), half(split.validation, seed + k)) for k in (0, 1)]


def _forward_to_other_customers(table: Table, parts: int, seed: int) -> list[RowPair]:
    """Folds whose held-out rows are both later than their training rows and of other customers.

    The customers are dealt into `parts` random groups. Each of two forward folds is repeated with
    each group held out, which gives up to 2 × `parts` folds, the earlier ones first. A flexible
    model could otherwise win by recognising customers from columns of noise.

    The list is empty unless the split is by date and lets a customer be on both sides.
    """
    rows, split = known_rows(table), table.split
    if not split.runs_forward or split.groups is not None:
        return []
    if (clusters := table.clusters_of(rows)) is None:
        return []
    customers, part = pd.factorize(clusters)[0], np.zeros(len(table.frame), int)
    order = np.random.default_rng(seed % 2**32).permutation(customers.max() + 1)
    part[rows] = order[customers] % parts
    pairs = [
        (fit[part[fit] != k], held[part[held] == k])
        for fit, held in _forward(table, 2)
        for k in range(parts)
    ]
    return [pair for pair in pairs if _is_usable(table, pair)]


def leader_fold_rows(table: Table, count: int, seed: int) -> list[RowPair]:
    """Up to `count` folds for the bilevel selector.

    Under a split by date, each holds out other customers than it fits on, which `fold_rows` does
    not ensure.
    """
    return _forward_to_other_customers(table, count, seed)[-count:] or fold_rows(table, count, seed)


def tuning_fold_rows(table: Table, count: int, seed: int) -> list[RowPair]:
    """Folds for choosing the default model.

    Under a split by date, each holds out other customers than it fits on. If the split has many
    groups of rows, they are dealt into `count` folds without regard to their sizes: balancing those
    takes seconds and gains nothing.
    """
    rows, groups = known_rows(table), table.split.groups
    if pairs := _forward_to_other_customers(table, PARTS, seed):
        return pairs
    if groups is None or table.split.runs_forward:
        return fold_rows(table, count, seed)
    group = np.unique(groups[rows], return_inverse=True)[1]
    group_strata = np.bincount(group, table.strata[rows]) > 0
    if smallest_stratum(group_strata) < MANY_GROUPS:
        return fold_rows(table, count, seed)
    from sklearn.model_selection import StratifiedKFold

    splitter = StratifiedKFold(count, shuffle=True, random_state=seed % 2**32)
    masks = (np.isin(group, held) for _, held in splitter.split(group_strata, group_strata))
    return [(rows[~is_held], rows[is_held]) for is_held in masks]


def fold_rows(table: Table, count: int, seed: int = 0) -> list[RowPair]:
    """Make `count` folds, or fewer if a class is too small or the dates are too few."""
    if table.split.runs_forward:
        return _forward(table, count)
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    rows = known_rows(table)
    strata = table.strata[rows]
    groups = None if table.split.groups is None else table.split.groups[rows]
    units = rows if groups is None else groups
    smallest = min(len(np.unique(units[strata == stratum])) for stratum in np.unique(strata))
    for folds in range(min(count, smallest), 1, -1):
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        splitter = kind(folds, shuffle=True, random_state=seed % 2**32)
        pairs = [(rows[fit], rows[held]) for fit, held in splitter.split(rows, strata, groups)]
        if all(_is_usable(table, pair) for pair in pairs):
            return pairs
    who = table.target_type.wording.FOLD_MEMBERS
    raise TableError(f"There are too few {who} to make folds. Use a larger table.")
