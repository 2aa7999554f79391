"""The SVM's data as the kernels see it, and the memory that they work in.

With θ = (b, w) and one loss term a row, the kernels solve

    minimise  ½ Σⱼ ridgeⱼ θⱼ²  −  linear_term · θ  +  Σᵢ costᵢ · L(targetᵢ − aᵢ · θ)

L(r) is max(0, r)² for the first `squared` rows and max(0, r) for the rest. For a training row, aᵢ =
labelᵢ (1, xᵢ − centre), as in `Hinges`. Centring changes only b, which has no ridge, and lets a
column leave without upsetting b. Column 0 is the intercept's.

Each row has a dual variable, or multiplier, αᵢ. Throughout the kernels, `xt_alpha` is linear_term +
Aᵀα, which at the optimum equals ridge ∘ θ, and `scaled_alpha` is α / cost.

A weight that must keep a sign gets one more hinge row, its *sign constraint*, that is violated on
the wrong side. This is an exact penalty: its cost is above any |Xᵀα| that the training rows can
give, so the optimum never violates it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from churnsift.core.base import cancellation
from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.svm import lapack
from churnsift.core.svm.compiled import entry
from churnsift.core.svm.fit import Hinges
from churnsift.core.svm.implicit import ImplicitMatrix
from churnsift.core.svm.linear import CHUNK
from churnsift.core.svm.matrix import Matrix

TILE = 1024  # rows
SIGN_COST = 3.0  # times the rows' total cost. Their multipliers sum to at most twice that.


class SvmData(NamedTuple):
    """The matrix, costs and targets of one SVM, over all of its attributes. Threads share it."""

    a: Matrix  # (columns + 1, rows)
    label: Floats  # ±1, or 0 for a row that is a constraint or a penalty
    cost: Floats
    target: Floats
    linear_term: Floats
    squared: int
    centre: Floats  # each column's mean
    std: Floats  # and its standard deviation
    starts: Ints  # attribute j owns columns starts[j] to starts[j + 1] of `a`
    first_sigma: float = 2.5  # the first penalty parameter; it changes the speed, never the answer


class WorkingRows(NamedTuple):
    """The rows that Newton steps work on: all of them, or a copy of those near the margin."""

    a: Matrix
    cost: Floats
    squared: int
    residual: Floats
    scaled_alpha: Floats
    weight: Floats  # each row's present weight in `gram`
    gram: Floats  # Σ weight · aaᵀ, in its lower triangle
    linear_term: Floats  # by position in the list of columns; frozen rows are summed into it


class Scratch(NamedTuple):
    """Temporary arrays, which any kernel may overwrite."""

    alpha: Floats
    along: Floats  # A · direction
    values: Floats  # one for each row
    picked: NDArray[np.uint32]  # row numbers
    buffer: Floats  # for `linear.add_outer_products`
    hessian: Floats
    direction: Floats
    xt_alpha: Floats  # by position in the list of columns
    lapack_args: NDArray[np.int32]
    cancelled: Marks  # the thread's flag: see `cancellation`


class Workspace(NamedTuple):
    """One thread's memory. It carries the last solution, which is the next fit's warm start."""

    theta: Floats  # this and the next two are by column of the data
    ridge: Floats
    xt_alpha: Floats  # at the α behind the last dual bound
    columns: Ints
    compact: Floats  # θ and the ridge, by position in `columns`
    gram_position: Ints  # where each column stands in `rows.gram`, or -1
    rows: WorkingRows
    near: WorkingRows  # what shrinking leaves of them
    origin: NDArray[np.uint32]  # which row each near row is
    scratch: Scratch
    basis: Floats  # of the row space, when there are more columns than rows
    rotated: Floats  # the matrix in that basis
    identity: Ints  # 0, 1, 2 and so on: the list of all columns
    idle: Marks  # the attributes that the last fit was offered and did not use
    fit_count: Ints  # one number: the fits made here
    failures: Ints  # one number: the fits whose gap would not close


@entry
def _centre_and_sign(a: Floats, m: int, statistics: Floats) -> None:
    """Centre each column and multiply it by the labels. Note its mean and its variance."""
    label = a[0]
    for j in range(1, len(a)):
        column, mean, squares = a[j, :m], 0.0, 0.0
        for i in range(len(column)):
            mean += column[i]
        mean /= len(column)
        for i in range(len(column)):
            column[i] = (column[i] - mean) * label[i]
            squares += column[i] * column[i]
        statistics[0, j], statistics[1, j] = mean, squares / len(column)


def row_terms(hinges: Hinges, constraints: int) -> tuple[Floats, Floats]:
    """The costs and the targets of the training rows, and then of the sign constraints."""
    cost = np.append(hinges.cost, np.full(constraints, SIGN_COST * hinges.cost.sum()))
    # Where w = 0 leaves no loss, it is the optimum, and it meets the sign constraints too.
    return cost, np.append(hinges.target, np.full(constraints, min(hinges.target.max(), 0.0)))


def make_data(x: Floats, hinges: Hinges, starts: Ints, signs: Floats) -> SvmData:
    """Pose the SVM on the columns of `x`, of which attribute j owns starts[j] to starts[j + 1].

    A column's weight may not be of the sign opposite to its entry in `signs`.
    """
    (n, d), m, signed_columns = x.shape, len(hinges.label), np.flatnonzero(signs)
    a, statistics = np.empty((d + 1, m + len(signed_columns))), np.zeros((2, d + 1))
    a[0, :m], a[:, m:] = hinges.label, 0.0
    for start in range(0, n, TILE):  # a transposed copy is several times faster in tiles
        a[1:, start : min(start + TILE, n)] = x[start : start + TILE].T
    if m > n:  # regression has a second copy of each row
        for column in a[1:]:
            column[n:m] = column[:n]
    _centre_and_sign(a, m, statistics)
    for row, column in enumerate(signed_columns, m):
        a[column + 1, row] = signs[column] * np.abs(a[column + 1, :m]).max()
    cost, target = row_terms(hinges, len(signed_columns))
    return SvmData(
        a=a,
        label=a[0],
        cost=cost,
        target=target,
        linear_term=np.zeros(d + 1),
        squared=m if hinges.squared else 0,
        centre=statistics[0],
        std=np.sqrt(statistics[1]),
        starts=np.asarray(starts, dtype=np.int64) + 1,
    )


def make_workspace(data: SvmData) -> Workspace:
    """Allocate the calling thread's memory. Its row vectors have the precision of the costs."""
    dtype, is_implicit = data.cost.dtype, isinstance(data.a, ImplicitMatrix)
    width, m = len(data.linear_term), len(data.cost)
    d = width if is_implicit else min(width, m + 1)
    padded = d + 4
    is_wide = width > d
    near = 0 if data.squared else m // 2
    if is_implicit:
        near_a = data.a._replace(rows=np.empty(near, np.uint32))
    else:
        near_a = np.empty((d, near), dtype)

    def rows(a: Matrix, cost: Floats, squared: int) -> WorkingRows:
        residual, scaled_alpha, weight = np.zeros((3, len(cost)), dtype)
        gram = np.zeros((padded, padded))
        return WorkingRows(a, cost, squared, residual, scaled_alpha, weight, gram, np.zeros(d))

    ridge = np.ones(width)
    ridge[0] = 0.0
    alpha, along, values = np.zeros((3, m), dtype)
    return Workspace(
        theta=np.zeros(width),
        ridge=ridge,
        xt_alpha=np.zeros(width),
        columns=np.zeros(width, dtype=np.int64),
        compact=np.zeros((2, width)),
        gram_position=np.full(width, -1, dtype=np.int64),
        rows=rows(data.a, data.cost, data.squared),
        near=rows(near_a, np.empty(near, dtype), 0),
        origin=np.zeros(m, dtype=np.uint32),
        scratch=Scratch(
            alpha,
            along,
            values,
            picked=np.zeros(m + 1, dtype=np.uint32),
            buffer=np.zeros((2, 0 if is_implicit else padded, CHUNK + 16), dtype),
            hessian=np.zeros((padded, padded)),
            direction=np.zeros(width),
            xt_alpha=np.zeros(width),
            lapack_args=np.empty(lapack.ARGUMENTS, np.int32),
            cancelled=cancellation.flag(),
        ),
        basis=np.zeros((m + 1, width) if is_wide else (0, 0)),
        rotated=np.zeros((d, m) if is_wide else (0, 0)),
        identity=np.arange(width, dtype=np.int64),
        idle=np.zeros(len(data.starts) - 1, dtype=np.int8),
        fit_count=np.zeros(1, dtype=np.int64),
        failures=np.zeros(1, dtype=np.int64),
    )
