"""The explorer's picture of the customers: histograms along one axis, with a band at its centre."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Flags, Floats

BINS, TALLEST = 41, 99


class Spread(NamedTuple):
    """The histograms of one model. The axis runs from -1 to 1."""

    heights: list[list[int]]  # of each group's bars, up to TALLEST
    band: float  # half its width
    band_text: str


class SpreadWords(NamedTuple):
    """The labels of the picture, which are the same for every model."""

    title: str
    groups: Sequence[tuple[str, str]]  # each one's name and colour; a second hangs below the axis
    axis: tuple[str, str, str]  # at the left end, the centre and the right end


def histograms(places: Floats, weights: Floats, groups: Sequence[Flags]) -> list[list[int]]:
    """The bars of each group of rows, as shares of that group and on one scale.

    A place beyond the axis counts at its end.
    """
    bins = np.minimum((places.clip(-1, 1) + 1) / 2 * BINS, BINS - 1).astype(int)
    counts = np.array([np.bincount(bins[rows], weights[rows], BINS) for rows in groups])
    shares = counts / counts.sum(axis=1, keepdims=True)
    heights: list[list[int]] = np.ceil(TALLEST * shares / shares.max()).astype(int).tolist()
    return heights
