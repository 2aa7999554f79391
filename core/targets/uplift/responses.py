"""Each row's own estimate of the uplift, whose mean in any group of customers is their uplift.

Let a be 1 for the treated, e the share treated, l 1 for those who left, and r(x) an estimate of the
chance of leaving that ignores a. Then

    u = (r(x) − l) · (a − e) / (e · (1 − e))

has the mean P(leaves | x, held back) − P(leaves | x, treated), whatever r is: a good r only removes
noise. Least squares on u is the R-learner of Nie and Wager, with each row's weight (a − e)²
multiplied into its response. So rows keep their own weights, and with equal groups it is the same.

r is a ridge regression on the attributes' curves, fitted on training rows alone. A training row
gets its leave-one-out prediction. Unlike trees, that takes a moment, and no rounding error can turn
it, so that stored searches recognise their rows on another machine.
"""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.weighted import or_ones
from churnsift.core.features.dataset import attribute_names
from churnsift.core.features.encoding import Encoding, Preparation
from churnsift.core.metrics.base import POINTS, Estimate
from churnsift.core.metrics.regression import mean_of
from churnsift.core.table.splits.sampling import even_rows
from churnsift.core.table.table import Table

MOST_ATTRIBUTES, SCREENED_ROWS = 30, 3_000  # of a wide table, r has those that go most with churn
MOST_ROWS = 30_000  # that r is fitted on, and that are encoded at once
RIDGE = 50.0  # in rows
DECIMALS = 3
_risks: WeakKeyDictionary[Table, Floats] = WeakKeyDictionary()


def _encoding(table: Table, names: Sequence[str], rows: Ints, shape: Preparation) -> Encoding:
    return Encoding.learn(table.frame[list(names)].iloc[rows], shape, table.weights_of(rows))


def _matrix(table: Table, encoding: Encoding, rows: Ints) -> Floats:
    return encoding.encode(table.frame[list(encoding.names)].iloc[rows])[:, :]


def _training_sample(table: Table, size: int) -> Ints:
    return table.split.train[even_rows(table.strata[table.split.train], size)]


def _strongest(table: Table) -> list[str]:
    """The attributes that r uses: all, or those whose columns correlate most with leaving."""
    if len(names := attribute_names(table)) <= MOST_ATTRIBUTES:
        return names
    rows = _training_sample(table, SCREENED_ROWS)
    encoding, left = _encoding(table, names, rows, Preparation()), table.churned[rows]
    x = _matrix(table, encoding, rows)
    gains = ((left - left.mean()) @ x) ** 2 / (x.var(axis=0) + 1e-3)
    order = np.argsort(-np.maximum.reduceat(gains, encoding.starts[:-1]).round(6), kind="stable")
    return [names[j] for j in sorted(order[:MOST_ATTRIBUTES])]


@one_blas_thread()
def _fit_risks(table: Table) -> Floats:
    rows = _training_sample(table, MOST_ROWS)
    encoding = _encoding(table, _strongest(table), rows, Preparation("curves"))
    w = (w := or_ones(table.weights_of(rows), len(rows))) / w.mean()
    x, left = _matrix(table, encoding, rows), table.churned[rows]
    centre, mean = np.average(x, axis=0, weights=w), np.average(left, weights=w)
    x = x - centre
    inverse = np.linalg.inv((x.T * w) @ x + RIDGE * np.eye(x.shape[1]))
    slopes = inverse @ (x.T @ (w * (left - mean)))
    parts = np.array_split(np.arange(len(table.frame)), 1 + len(table.frame) // MOST_ROWS)
    risks = mean + np.concatenate([(_matrix(table, encoding, p) - centre) @ slopes for p in parts])
    leverage = w * (np.einsum("ij,ij->i", x @ inverse, x) + 1 / len(rows))
    risks[rows] = (risks[rows] - leverage * left) / (1 - leverage)
    return risks.clip(0, 1).round(DECIMALS)


def pooled_risks(table: Table) -> Floats:
    """r(x): each row's chance of leaving, over both groups. It never rests on the row's outcome."""
    if table not in _risks:
        _risks[table] = _fit_risks(table)
    return _risks[table]


def treated_share(table: Table) -> float:
    """e: the share of the training customers who got the offer."""
    assert table.treated is not None
    rows = table.split.train
    return float(np.average(table.treated[rows], weights=table.weights_of(rows)))


def responses(table: Table) -> Floats:
    """u, in percentage points."""
    assert table.treated is not None
    share, surprise = treated_share(table), pooled_risks(table) - table.churned
    return POINTS * surprise * (table.treated - share) / (share * (1 - share))


def mean_uplift(table: Table, rows: Ints) -> Estimate:
    """The uplift of these rows, as a share."""
    w = or_ones(table.weights_of(rows), len(rows))
    return mean_of(table.responses[rows], w, 1 / POINTS, table.clusters_of(rows))
