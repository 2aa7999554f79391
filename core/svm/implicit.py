"""The matrix of a model with pairs, or with curves on a large table, which is never built.

A row lies between two neighbouring lines of each *factor*: two knots of a curve, or on one level.
A *block* of columns belongs to two factors, and a row touches at most four corners of their grid.
So A = diag(sign) · Φ · T, where Φ holds those few weights and T gives each corner's columns.
A single attribute's block has the constant as its second factor.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from churnsift.core.base import cancellation
from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.svm import lapack, linear
from churnsift.core.svm.compiled import entry, kernel

Positions = NDArray[np.uint32]
Factors = tuple[Positions, Floats, Floats]  # `line`, `low` and `high` below
# A block's numbers. The last two are where it starts; the next block's say where it ends.
FIRST, SECOND, STRIDE, CORNER, COLUMN = range(5)
CONSTANT = 0  # the factor that is 1 in every row
CHUNK = 512
STRIP = 256  # columns of a block that are mapped between two looks at the cancellation flag


class ImplicitMatrix(NamedTuple):
    """A as its factors and blocks, with scratch space for one thread."""

    line: Positions  # (factors, rows): the lower of a row's two lines
    low: Floats  # the weight of that line
    high: Floats  # and of the next
    sign: Floats
    rows: Positions  # which of them this matrix has
    blocks: Ints
    maps: Floats  # T: for each corner, the columns of its block
    corners: Floats  # this and the rest are scratch
    square: Floats  # corners by corners
    half: Floats  # columns by corners
    touched: Positions  # for a chunk of rows
    values: Floats
    ends: Positions
    lapack_args: NDArray[np.int32]
    cancelled: Marks  # the flag of the thread that made it: see `cancellation`


def make_implicit(
    factors: Factors, sign: Floats, blocks: Ints, maps: Floats, with_gram: bool
) -> ImplicitMatrix:
    """Assemble the matrix. Unless `with_gram`, it serves only for products with vectors."""
    corners, columns, listed = blocks[-1, CORNER], blocks[-1, COLUMN], len(blocks)
    # A corner past a grid's edge is read and written with a weight of zero.
    padded = corners + blocks[:, STRIDE].max() + 2
    if not with_gram:
        corners = columns = listed = 0
    return ImplicitMatrix(
        *factors,
        sign,
        rows=np.arange(len(sign), dtype=np.uint32),
        blocks=blocks,
        maps=maps,
        corners=np.zeros(padded),
        square=np.empty((corners, corners)),
        half=np.empty((columns, corners)),
        touched=np.empty((CHUNK, 4 * listed), np.uint32),
        values=np.empty((CHUNK, 4 * listed)),
        ends=np.zeros((listed, CHUNK), np.uint32),
        lapack_args=np.empty(lapack.ARGUMENTS, np.int32),
        cancelled=cancellation.flag(),
    )


@kernel
def add_product(a: ImplicitMatrix, columns: Ints, x: Floats, sign: float, out: Floats) -> None:
    """out += sign · A x"""
    one = np.uint32(1)
    for b in range(len(a.blocks) - 1):
        block, t, z = a.blocks[b], a.maps[a.blocks[b, CORNER] : a.blocks[b + 1, CORNER]], a.corners
        j, k, stride = block[FIRST], block[SECOND], np.uint32(block[STRIDE])
        for corner in range(len(t)):
            z[corner] = sign * linear.dot(x[block[COLUMN] : a.blocks[b + 1, COLUMN]], t[corner])
        linear.fill(z[len(t) : len(t) + stride + 1], 0.0)
        line, low, high = a.line[j], a.low[j], a.high[j]
        across, left, right = a.line[k], a.low[k], a.high[k]
        if k == CONSTANT:
            for r in range(len(out)):
                i = a.rows[r]
                out[r] += a.sign[i] * (low[i] * z[line[i]] + high[i] * z[line[i] + one])
            continue
        for r in range(len(out)):
            i = a.rows[r]
            at = line[i] * stride + across[i]
            lower = left[i] * z[at] + right[i] * z[at + one]
            upper = left[i] * z[at + stride] + right[i] * z[at + stride + one]
            out[r] += a.sign[i] * (low[i] * lower + high[i] * upper)


@kernel
def add_transposed(a: ImplicitMatrix, columns: Ints, vector: Floats, out: Floats) -> None:
    """out += Aᵀ vector"""
    one = np.uint32(1)
    for b in range(len(a.blocks) - 1):
        block, t, z = a.blocks[b], a.maps[a.blocks[b, CORNER] : a.blocks[b + 1, CORNER]], a.corners
        j, k, stride = block[FIRST], block[SECOND], np.uint32(block[STRIDE])
        linear.fill(z[: len(t) + stride + 1], 0.0)
        line, low, high = a.line[j], a.low[j], a.high[j]
        across, left, right = a.line[k], a.low[k], a.high[k]
        if k == CONSTANT:
            for r in range(len(vector)):
                i = a.rows[r]
                z[line[i]] += a.sign[i] * vector[r] * low[i]
                z[line[i] + one] += a.sign[i] * vector[r] * high[i]
        else:
            for r in range(len(vector)):
                i = a.rows[r]
                at, value = line[i] * stride + across[i], a.sign[i] * vector[r]
                lower, upper = value * low[i], value * high[i]
                z[at] += lower * left[i]
                z[at + one] += lower * right[i]
                z[at + stride] += upper * left[i]
                z[at + stride + one] += upper * right[i]
        for corner in range(len(t)):
            linear.add_scaled(z[corner], t[corner], out[block[COLUMN] : a.blocks[b + 1, COLUMN]])


@entry
def transposed_product(a: ImplicitMatrix, vector: Floats, out: Floats) -> None:
    """out += Aᵀ vector, for callers in Python."""
    add_transposed(a, a.blocks[0], vector, out)


@kernel
def _list_corners(a: ImplicitMatrix, rows: Positions) -> None:
    """List each row's corners in order, their weights, and where each block's corners end."""
    ends, touched, values = a.ends, a.touched, a.values
    for b in range(len(a.blocks) - 1):
        j, k, stride = a.blocks[b, FIRST], a.blocks[b, SECOND], a.blocks[b, STRIDE]
        line, low, high = a.line[j], a.low[j], a.high[j]
        across, left, right = a.line[k], a.low[k], a.high[k]
        for r in range(len(rows)):
            i, n = a.rows[rows[r]], ends[b, r]
            at = a.blocks[b, CORNER] + line[i] * stride + across[i]
            for step, weight in (
                (0, low[i] * left[i]),
                (1, low[i] * right[i]),
                (stride, high[i] * left[i]),
                (stride + 1, high[i] * right[i]),
            ):
                touched[r, n], values[r, n] = at + step, weight
                n += np.uint32(weight != 0.0)
            ends[b + 1, r] = n


@kernel
def _add_corner_products(a: ImplicitMatrix, weights: Floats) -> None:
    """Add Σ weight · φφᵀ over the listed rows to `a.square`.

    A block's part of it stays in cache while all those rows pass.
    """
    square = a.square
    for b in range(len(a.blocks) - 1):
        for r in range(len(weights)):
            at, value, u, end = a.touched[r], a.values[r], a.ends[b, r], a.ends[b + 1, r]
            if end - u == 4:
                s0, s1 = square[at[u]], square[at[u + 1]]
                s2, s3 = square[at[u + 2]], square[at[u + 3]]
                w0, w1 = weights[r] * value[u], weights[r] * value[u + 1]
                w2, w3 = weights[r] * value[u + 2], weights[r] * value[u + 3]
                for v in range(end):
                    corner, entry_value = at[v], value[v]
                    s0[corner] += w0 * entry_value
                    s1[corner] += w1 * entry_value
                    s2[corner] += w2 * entry_value
                    s3[corner] += w3 * entry_value
                continue
            if end - u == 2:
                s0, s1 = square[at[u]], square[at[u + 1]]
                w0, w1 = weights[r] * value[u], weights[r] * value[u + 1]
                for v in range(end):
                    s0[at[v]] += w0 * value[v]
                    s1[at[v]] += w1 * value[v]
                continue
            for each in range(u, end):
                s0, w0 = square[at[each]], weights[r] * value[each]
                for v in range(end):
                    s0[at[v]] += w0 * value[v]


@kernel
def add_outer_products(
    a: ImplicitMatrix, columns: Ints, rows: Positions, weights: Floats, buffer: Floats, gram: Floats
) -> None:
    """Add Σ weight · aᵢaᵢᵀ over `rows` to the lower triangle of `gram`: Tᵀ (Σ weight · φφᵀ) T."""
    square, half, blocks = a.square, a.half, a.blocks
    for b in range(len(blocks) - 1):
        for corner in range(blocks[b, CORNER], blocks[b + 1, CORNER]):
            linear.fill(square[corner, : blocks[b + 1, CORNER]], 0.0)
    for first in range(0, len(rows), CHUNK):
        last = min(first + CHUNK, len(rows))
        _list_corners(a, rows[first:last])
        _add_corner_products(a, weights[first:last])
    for is_second in (False, True):
        for b in range(len(blocks) - 1):
            start, end, column = blocks[b, CORNER], blocks[b + 1, CORNER], blocks[b, COLUMN]
            for first in range(column, blocks[b + 1, COLUMN], STRIP):
                if a.cancelled[0]:
                    return
                last = min(first + STRIP, blocks[b + 1, COLUMN])
                t = a.maps[start:end, first - column : last - column]
                if is_second:
                    part = gram[first : len(half), first:last]
                    lapack.multiply(half[first:, start:end], False, t, True, part, a.lapack_args)
                else:
                    part = half[first:last, :end]
                    lapack.multiply(t, True, square[start:end, :end], False, part, a.lapack_args)


@kernel
def take_rows(a: ImplicitMatrix, columns: Ints, picked: Positions, out: ImplicitMatrix) -> None:
    """Make `out` the matrix of the `picked` rows."""
    for r in range(len(picked)):
        out.rows[r] = a.rows[picked[r]]
