"""Dense linear algebra for tall, thin matrices stored a column at a time.

`a[j]` is column j. `columns` lists the columns in use, and the length of the row vector says how
many rows are. Unlike BLAS, these loops need no copy of the columns, and start no threads. Sums over
rows have the precision of the row vector.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.svm.compiled import kernel

BLOCK = 4096  # rows at a time, so that the row vector stays in cache on large tables
CHUNK = 128  # rows gathered at a time for the Gram matrix


@kernel
def fill(out: NDArray[Any], value: float) -> None:
    """out[:] = value"""
    for i in range(len(out)):
        out[i] = value


@kernel
def copy(source: NDArray[Any], out: NDArray[Any]) -> None:
    """Copy `source` to the start of `out`."""
    for i in range(len(source)):
        out[i] = source[i]


@kernel
def dot(left: Floats, right: Floats) -> float:
    """The inner product, over the length of `left`."""
    total = left.dtype.type(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def add_scaled(scale: float, vector: Floats, out: Floats) -> None:
    """out += scale · vector"""
    factor = out.dtype.type(scale)
    for i in range(len(out)):
        out[i] += factor * vector[i]


@kernel
def add_product(a: Floats, columns: Ints, x: Floats, sign: float, out: Floats) -> None:
    """out += sign · A x"""
    d = len(columns)
    for start in range(0, len(out), BLOCK):
        part = out[start : start + BLOCK]
        for j in range(0, d - 3, 4):
            a0, a1 = a[columns[j], start:], a[columns[j + 1], start:]
            a2, a3 = a[columns[j + 2], start:], a[columns[j + 3], start:]
            x0, x1 = out.dtype.type(sign * x[j]), out.dtype.type(sign * x[j + 1])
            x2, x3 = out.dtype.type(sign * x[j + 2]), out.dtype.type(sign * x[j + 3])
            for i in range(len(part)):
                part[i] += x0 * a0[i] + x1 * a1[i] + x2 * a2[i] + x3 * a3[i]
        for j in range(d - d % 4, d):
            add_scaled(sign * x[j], a[columns[j], start:], part)


@kernel
def add_transposed(a: Floats, columns: Ints, vector: Floats, out: Floats) -> None:
    """out += Aᵀ vector"""
    d = len(columns)
    for start in range(0, len(vector), BLOCK):
        part = vector[start : start + BLOCK]
        for j in range(0, d - 3, 4):
            a0, a1 = a[columns[j], start:], a[columns[j + 1], start:]
            a2, a3 = a[columns[j + 2], start:], a[columns[j + 3], start:]
            s0 = s1 = s2 = s3 = vector.dtype.type(0)
            for i in range(len(part)):
                s0 += a0[i] * part[i]
                s1 += a1[i] * part[i]
                s2 += a2[i] * part[i]
                s3 += a3[i] * part[i]
            out[j] += s0
            out[j + 1] += s1
            out[j + 2] += s2
            out[j + 3] += s3
        for j in range(d - d % 4, d):
            out[j] += dot(part, a[columns[j], start:])


@kernel
def take_rows(a: Floats, columns: Ints, picked: NDArray[np.uint32], out: Floats) -> None:
    """Copy the `picked` rows of the listed columns to the start of `out`."""
    for j in range(len(columns)):
        source, column = a[columns[j]], out[j]
        for i in range(len(picked)):
            column[i] = source[picked[i]]


@kernel
def add_outer_products(
    a: Floats,
    columns: Ints,
    rows: NDArray[np.uint32],
    weights: Floats,
    buffer: Floats,
    gram: Floats,
) -> None:
    """Add Σ weight · aᵢaᵢᵀ over `rows` to the lower triangle of `gram`.

    `buffer` is scratch space. It and `gram` are padded, so whole 2 × 4 tiles can be computed.
    """
    d = len(columns)
    plain, weighted = buffer[0], buffer[1]
    for start in range(0, len(rows), CHUNK):
        chunk, weight = rows[start : start + CHUNK], weights[start:]
        n = len(chunk)
        for j in range(d):
            column, p, w = a[columns[j]], plain[j], weighted[j]
            for i in range(n):
                value = column[chunk[i]]
                p[i] = value
                w[i] = value * weight[i]
        for j in range(0, d, 2):
            for k in range(0, j + 2, 4):
                _add_tile(weighted, plain, j, k, n, gram)


@kernel
def _add_tile(left: Floats, right: Floats, j: int, k: int, n: int, gram: Floats) -> None:
    u, v = left[j], left[j + 1]
    b0, b1, b2, b3 = right[k], right[k + 1], right[k + 2], right[k + 3]
    u0 = u1 = u2 = u3 = v0 = v1 = v2 = v3 = left.dtype.type(0)
    for i in range(n):
        u0 += u[i] * b0[i]
        u1 += u[i] * b1[i]
        u2 += u[i] * b2[i]
        u3 += u[i] * b3[i]
        v0 += v[i] * b0[i]
        v1 += v[i] * b1[i]
        v2 += v[i] * b2[i]
        v3 += v[i] * b3[i]
    gram[j, k] += u0
    gram[j, k + 1] += u1
    gram[j, k + 2] += u2
    gram[j, k + 3] += u3
    gram[j + 1, k] += v0
    gram[j + 1, k + 1] += v1
    gram[j + 1, k + 2] += v2
    gram[j + 1, k + 3] += v3


@kernel
def solve_positive(h: Floats, x: Floats) -> None:
    """Overwrite x with H⁻¹x, and the lower triangle of H with its Cholesky factor.

    The factor's diagonal is stored inverted. Pivots that are lost to rounding are raised, which
    still gives a descent direction.
    """
    d = np.uint64(len(x))
    for j in range(d):
        row = h[j]
        pivot, total = row[j], x[j]
        for i in range(j):
            pivot -= row[i] * row[i]
            total -= row[i] * x[i]
        row[j] = 1.0 / math.sqrt(max(pivot, 1e-14 * abs(row[j]), 1e-300))
        x[j] = total * row[j]
        # A column at a time: its entries do not wait for each other, as a row's would.
        for k in range(j + np.uint64(1), d):
            other = h[k]
            total = other[j]
            for i in range(j):
                total -= row[i] * other[i]
            other[j] = total * row[j]
    for j in range(len(x) - 1, -1, -1):
        row = h[j]
        x[j] *= row[j]
        value = x[j]
        for i in range(j):
            x[i] -= row[i] * value
