"""Fewer rows, with the same share of churners."""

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
