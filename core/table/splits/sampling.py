"""Samples of rows with the same share of churners. A seed must keep giving the same rows."""

import numpy as np

from churnsift.core.base.arrays import Flags, Ints


def stratified_rows(churned: Flags, size: int, seed: int, fewest: int = 1) -> Ints:
    """Up to `size` ascending positions. Each class keeps `fewest` rows, if it has as many."""
    if len(churned) <= size:
        return np.arange(len(churned))
    rare, common = sorted((np.flatnonzero(churned), np.flatnonzero(~churned)), key=len)
    taken = min(max(round(size * len(rare) / len(churned)), min(fewest, size // 2)), len(rare))
    random = np.random.default_rng(seed % 2**32)
    parts = random.permutation(rare)[:taken], random.permutation(common)[: size - taken]
    return np.sort(np.concatenate(parts))


def even_rows(churned: Flags, size: int) -> Ints:
    """Up to `size` ascending positions, evenly spaced within each class."""
    places = np.linspace(0, len(churned) - 1, min(size, len(churned))).astype(int)
    return np.sort(np.argsort(churned, kind="stable")[places])


def held_out_rows(churned: Flags, share: float, seed: int) -> Ints:
    """That share of each class, and neither none nor all of it."""
    random, held = np.random.default_rng(seed), []
    for rows in filter(len, (np.flatnonzero(churned), np.flatnonzero(~churned))):
        size = int(np.clip(round(share * len(rows)), 1, len(rows) - 1))
        held.append(random.choice(rows, size, replace=False))
    return np.sort(np.concatenate(held))
