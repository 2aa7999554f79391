"""A compact form of an encoded table that is too large for a dense matrix.

A *line* is the values that an attribute's columns have at one knot of a curve, or for one level.
Any row's columns lie between two neighbouring lines, so it is stored as a line's index and the
share of the way to the next. That takes 12 bytes an attribute, however many columns it has.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.features.basis import Basis

ROUNDING = 1e-13  # a sum of ramps can fall short of a whole number


def between_lines(positions: Floats) -> tuple[Floats, Floats]:
    """The line below each position, and the share of the way to the next."""
    line = np.floor(positions + ROUNDING)
    return line, np.where(positions - line > ROUNDING, positions - line, 0.0)


@dataclass(frozen=True, eq=False)
class Packed:
    """A packed matrix. Like a dense one, it can be multiplied by weights and indexed."""

    lines: Sequence[Floats]  # by attribute: its columns on each line
    line: NDArray[np.uint32]  # (attributes, rows): the line at or below each value
    above: Floats  # likewise: the share of the way from there to the next line

    @classmethod
    def of(cls, x: Floats, bases: Sequence[Basis]) -> "Packed":
        """Pack a dense matrix, given each attribute's basis."""
        blocks = np.split(x, np.cumsum([len(basis.steps) for basis in bases[:-1]], dtype=int), 1)
        positions = np.array([b.positions(block) for b, block in zip(bases, blocks, strict=True)])
        line, above = between_lines(np.nan_to_num(positions))
        above[np.isnan(positions)] = np.nan
        return cls([basis.lines for basis in bases], line.astype(np.uint32), above)

    @cached_property
    def starts(self) -> Ints:
        """Column offsets: attribute j has the columns from starts[j] up to starts[j + 1]."""
        return np.cumsum([0, *(lines.shape[1] for lines in self.lines)])

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of the dense matrix."""
        return len(self), int(self.starts[-1])

    @property
    def nbytes(self) -> int:
        """The memory that the rows take."""
        return self.line.nbytes + self.above.nbytes

    def __len__(self) -> int:
        return self.line.shape[1]

    def _between(self, j: int, heights: Floats) -> Floats:
        """Interpolate each row's value from `heights`, which has one for each line of attribute
        j."""
        rises = np.diff(heights, append=heights[-1])
        return heights[self.line[j]] + self.above[j] * rises[self.line[j]]

    def __matmul__(self, weights: Floats) -> Floats:
        out = np.zeros(len(self))
        for j in np.flatnonzero(np.add.reduceat(weights != 0, self.starts[:-1])).tolist():
            out += self._between(j, self.lines[j] @ weights[self.starts[j] : self.starts[j + 1]])
        return out

    def rows(self, which: slice | Ints) -> "Packed":
        """Just these rows, still packed."""
        return Packed(self.lines, self.line[:, which], self.above[:, which])

    def __getitem__(self, cells: tuple[slice | Ints, slice | Ints]) -> Floats:
        """These rows and columns, as a dense matrix."""
        part, columns = self.rows(cells[0]), np.arange(self.shape[1])[cells[1]]
        out = np.empty((len(part), len(columns)), order="F")
        for k, j in enumerate(np.searchsorted(self.starts, columns, side="right") - 1):
            out[:, k] = part._between(j, self.lines[j][:, columns[k] - self.starts[j]])
        return out


Encoded = Floats | Packed


def take_rows(x: Encoded, which: slice | Ints) -> Encoded:
    """These rows of a dense or packed matrix, in the same form."""
    return x.rows(which) if isinstance(x, Packed) else x[which]


def part_of(x: Encoded, columns: slice, weights: Floats) -> Floats:
    """The product x[:, columns] · weights, for a dense or packed matrix."""
    if not isinstance(x, Packed):
        return x[:, columns] @ weights
    padded = np.zeros(x.shape[1])
    padded[columns] = weights
    return x @ padded
