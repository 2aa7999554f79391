"""Stratified samples of rows. A seed must keep giving the same rows."""

import numpy as np

from churnsift.core.base.arrays import Flags, Ints


def stratified_rows(strata: Flags, size: int, seed: int, fewest: int = 1) -> Ints:
    """A random stratified sample of up to `size` rows, ascending. Each class keeps `fewest` rows,
    if it has as many."""
    if len(strata) <= size:
        return np.arange(len(strata))
    rare, common = sorted((np.flatnonzero(strata), np.flatnonzero(~strata)), key=len)
    taken = min(max(round(size * len(rare) / len(strata)), min(fewest, size // 2)), len(rare))
    random = np.random.default_rng(seed % 2**32)
    parts = random.permutation(rare)[:taken], random.permutation(common)[: size - taken]
    return np.sort(np.concatenate(parts))


def even_rows(strata: Flags, size: int) -> Ints:
    """Up to `size` ascending positions, evenly spaced within each class."""
    places = np.linspace(0, len(strata) - 1, min(size, len(strata))).astype(int)
    return np.sort(np.argsort(strata, kind="stable")[places])


def held_out_rows(strata: Flags, share: float, seed: int) -> Ints:
    """The sorted positions of a random `share` of each class's rows, but never none or all."""
    random, held = np.random.default_rng(seed), []
    for rows in filter(len, (np.flatnonzero(strata), np.flatnonzero(~strata))):
        size = int(np.clip(round(share * len(rows)), 1, len(rows) - 1))
        held.append(random.choice(rows, size, replace=False))
    return np.sort(np.concatenate(held))


def has_every_stratum(strata: Flags, rows: Ints) -> bool:
    """Whether these rows include each stratum that the table has."""
    return bool(strata[rows].any() == strata.any() and not strata[rows].all())


def smallest_stratum(strata: Flags) -> int:
    """The size of the smaller stratum, or of the only one."""
    return int(np.unique(strata, return_counts=True)[1].min())
