"""How an attribute's encoded columns follow from one number, its position. That keeps pairs sparse.

A *line* is the values that the columns have at one knot of a curve, or for one level of a category.
Any row's columns are interpolated between two neighbouring lines, and its *position* says where.
"""

from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats


class Basis(NamedTuple):
    """An attribute's lines, and the means to find a row's position among them."""

    lines: Floats  # (lines, columns)
    steps: Floats  # a row's position among the lines is its columns times these
    flagged: bool  # whether the last column marks blanks, which are then on the last line

    def positions(self, columns: Floats) -> Floats:
        """Each row's position among the lines, from its columns: 1.5 is midway between lines 1 and
        2."""
        last = len(self.lines) - 1
        along = np.clip(columns @ self.steps, 0, last - self.flagged)
        return np.where(columns[:, -1] > 0, last, along) if self.flagged else along


class Bases(NamedTuple):
    """An attribute's basis as a curve, and the coarser one that its pairs use."""

    fine: Basis
    coarse: Basis
    mix: Floats  # the coarse columns are the fine ones times this
