"""Products with a matrix whose columns are themselves products of two coarse columns.

Those columns are never written out. They are taken in tiles of two coarse columns by four, so
that six reads from memory serve eight of them. Sums have the precision of the row vector.
"""

import numpy as np

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.svm.compiled import entry, kernel

LEFT, RIGHT = 2, 4
SIZE = LEFT * RIGHT
BLOCK = 1024  # rows at a time, so that the columns stay in cache from one tile to the next


def cover(columns: Ints, wanted: Flags) -> tuple[Ints, Ints, Ints, Flags]:
    """Find the tiles that cover the wanted products of two coarse columns.

    `wanted[a, b]` flags the product of `columns[a]` and `columns[b]`. Return the tiles, each a row
    of its six columns. Then return three arrays with an entry for each product in the tiles: its
    first column, its second column, and whether it is wanted.
    """
    side = -(-len(columns) // RIGHT) * RIGHT
    padded, columns = np.zeros((side, side), bool), np.resize(columns, side)
    padded[: len(wanted), : len(wanted)] = wanted
    blocks = padded.reshape(side // LEFT, LEFT, side // RIGHT, RIGHT).swapaxes(1, 2)
    down, across = np.nonzero(blocks.any(axis=(2, 3)))
    left, right = columns.reshape(-1, LEFT)[down], columns.reshape(-1, RIGHT)[across]
    first, second = np.repeat(left, RIGHT), np.tile(right, LEFT).ravel()
    return np.hstack([left, right]), first, second, blocks[down, across].ravel()


@kernel
def add_product(coarse: Floats, tiles: Ints, x: Floats, out: Floats) -> None:
    """out += A x"""
    for start in range(0, len(out), BLOCK):
        part = out[start : start + BLOCK]
        for t in range(len(tiles)):
            a, b = coarse[tiles[t, 0], start:], coarse[tiles[t, 1], start:]
            c0, c1 = coarse[tiles[t, 2], start:], coarse[tiles[t, 3], start:]
            c2, c3 = coarse[tiles[t, 4], start:], coarse[tiles[t, 5], start:]
            w = x[SIZE * t :]
            a0, a1, a2, a3, b0, b1, b2, b3 = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
            for i in range(len(part)):
                with_a = a0 * c0[i] + a1 * c1[i] + a2 * c2[i] + a3 * c3[i]
                with_b = b0 * c0[i] + b1 * c1[i] + b2 * c2[i] + b3 * c3[i]
                part[i] += a[i] * with_a + b[i] * with_b


@entry
def add_transposed(coarse: Floats, tiles: Ints, vector: Floats, out: Floats) -> None:
    """out += Aᵀ vector"""
    for start in range(0, len(vector), BLOCK):
        part = vector[start : start + BLOCK]
        for t in range(len(tiles)):
            a, b = coarse[tiles[t, 0], start:], coarse[tiles[t, 1], start:]
            c0, c1 = coarse[tiles[t, 2], start:], coarse[tiles[t, 3], start:]
            c2, c3 = coarse[tiles[t, 4], start:], coarse[tiles[t, 5], start:]
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = vector.dtype.type(0)
            for i in range(len(part)):
                u, v = a[i] * part[i], b[i] * part[i]
                a0 += u * c0[i]
                a1 += u * c1[i]
                a2 += u * c2[i]
                a3 += u * c3[i]
                b0 += v * c0[i]
                b1 += v * c1[i]
                b2 += v * c2[i]
                b3 += v * c3[i]
            for k, total in enumerate((a0, a1, a2, a3, b0, b1, b2, b3)):
                out[SIZE * t + k] += total
