"""How the model did on its own table, by segment and attribute, to compare a later file with.

A *segment* is the customers in one bin of a column. A model of a few attributes always misjudges
some segments of the other columns, and only this record tells such an old error from a new one.
"""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.record import Record
from churnsift.core.base.weighted import effective_size, or_ones, pick, row_squares
from churnsift.core.features.folds import known_rows
from churnsift.core.model.bins import FEWEST_CUSTOMERS, Bins, make_bins
from churnsift.core.model.calibration import Calibration
from churnsift.core.model.formula import Formula
from churnsift.core.table.roles.roles import is_personal_name
from churnsift.core.table.table import Table
from churnsift.core.table.values.customers import group_codes, head_counts
from churnsift.core.table.values.numeric import as_numbers

BINS = 5  # for a numeric column; with more, each would be too small to show a change
MOST_COLUMNS, MOST_DRIVERS = 200, 12
Amount = Annotated[float, Field(ge=0)]


class Sums(Record):
    """Each segment's rows, churners and expected churners. `rows` is the effective sample size, and
    the other two are scaled to it."""

    rows: tuple[Amount, ...]
    churners: tuple[Amount, ...]
    expected: tuple[Amount, ...]

    @property
    def array(self) -> Floats:
        """The three sums as rows, with a column for each segment."""
        return np.array([self.rows, self.churners, self.expected])


class Segmented(Record):
    """One column's bins, with the sums in each."""

    bins: Bins
    sums: Sums

    @model_validator(mode="after")
    def _has_a_sum_for_each_bin(self) -> Self:
        if any(len(values) != self.bins.size for _, values in self.sums):
            raise ValueError("there must be a sum for each bin")
        return self


class Slope(Record):
    """A coefficient from `fit_slopes` with its standard error: the log-odds of churn for each point
    of one attribute, or of the rest of the score."""

    value: float
    error: Annotated[float, Field(gt=0)]


class Baseline(Record):
    """A model's out-of-fold record on its own table: its sums by segment, and its slopes."""

    everyone: Sums
    columns: tuple[Segmented, ...]
    left_out: tuple[str, ...]  # columns that make no segments, such as leaks
    slopes: dict[str, Slope]  # of the strongest attributes
    rest: Slope  # of the other attributes and the pairs together
    until: tuple[str, float] | None = None  # if customers recur by date: that column, its last day

    @model_validator(mode="after")
    def _has_one_total(self) -> Self:
        if any(len(values) != 1 for _, values in self.everyone):
            raise ValueError("everyone is one segment")
        return self

    def of(self, name: str) -> Segmented | None:
        """The record of the column with this name, or None if it has none."""
        return next((column for column in self.columns if column.bins.name == name), None)


def segment_sums(
    codes: Ints,
    size: int,
    churned: Flags,
    risks: Floats,
    w: Floats | None,
    clusters: Ints | None = None,
) -> Floats:
    """The `Sums` of `size` segments, as an array of three rows.

    They hold each segment's effective sample size, and its churners and expected churners scaled to
    that size. `codes` gives each row's segment, `w` its weight, and `clusters` its customer.
    """
    w = or_ones(w, len(codes))
    sums = np.array([np.bincount(codes, w * values, size) for values in (1, churned, risks)])
    within = None if clusters is None else group_codes(clusters * size + codes)
    squares = np.bincount(codes, row_squares(w, within), size)
    return sums * sums[0] / np.where(squares > 0, squares, 1)


def score_parts(formula: Formula, frame: pd.DataFrame, names: Sequence[str]) -> Floats:
    """Split each row's score into a matrix: a column of points for each attribute in `names`, and a
    last one for all other terms and pairs. The intercept is left out."""
    terms = {term.name: term for term in formula.terms}
    parts = np.array([terms[name].points(frame) for name in names]).reshape(len(names), len(frame))
    rest = formula.scores(frame) - formula.intercept - parts.sum(axis=0)
    return np.column_stack([*parts, rest.round(9)])


def fit_slopes(
    parts: Floats, churned: Flags | Floats, w: Floats | None, clusters: Ints | None = None
) -> list[Slope]:
    """Each part's slope in a logistic regression of churn on the columns of `parts`. Fitted by
    Newton's method, since scikit-learn gives no standard errors."""
    w = or_ones(w, len(churned))
    w = w * effective_size(w, clusters) / w.sum()
    scale = np.where(parts.std(axis=0) > 1e-6, parts.std(axis=0), 1.0)
    x = np.column_stack([np.ones(len(parts)), (parts - parts.mean(axis=0)) / scale])
    beta, ridge = np.zeros(x.shape[1]), 0.1 * np.eye(x.shape[1])  # for classes that lie apart
    for _ in range(50):
        risks = 0.5 + 0.5 * np.tanh(x @ beta / 2)
        covariance = np.linalg.inv(x.T @ (x * (w * risks * (1 - risks))[:, None]) + ridge)
        step = covariance @ (x.T @ (w * (churned - risks)) - ridge @ beta)
        beta += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    errors = np.sqrt(np.diag(covariance))
    return [
        Slope(value=b, error=e) for b, e in zip(beta[1:] / scale, errors[1:] / scale, strict=True)
    ]


def makes_segments(bins: Bins, codes: Ints) -> bool:
    """Whether a column divides customers usefully: not if nearly all rows are in one bin, or most
    have values too rare to be named."""
    counts = np.bincount(codes, minlength=bins.size)
    is_scattered = bins.kind == "category" and counts[len(bins.levels)] > 0.8 * len(codes)
    return (counts >= FEWEST_CUSTOMERS).sum() > 1 and not is_scattered


def learn_baseline(
    table: Table, names: list[str], fits: Sequence[tuple[Ints, Formula]], calibration: Calibration
) -> Baseline:
    """Record how a model with the attributes `names` does out of fold. `fits` has each fold's
    held-out rows and the formula that was fitted without them."""
    rows, frame = np.concatenate([held_out for held_out, _ in fits]), table.frame[names]
    drivers = names[:MOST_DRIVERS]
    parts = np.vstack([score_parts(fit, frame.iloc[held_out], drivers) for held_out, fit in fits])
    intercepts = np.concatenate([np.full(len(held_out), fit.intercept) for held_out, fit in fits])
    risks = calibration.probabilities(intercepts + parts.sum(axis=1))
    churned, w, known = table.churned[rows], table.weights_of(rows), known_rows(table)
    clusters, customers = table.dependent_rows(rows), table.customer_codes

    def sums(codes: Ints, size: int) -> Sums:
        is_large = head_counts(codes, size, pick(customers, rows)) >= FEWEST_CUSTOMERS
        totals = segment_sums(codes, size, churned, risks, w, clusters) * is_large
        return Sums(**dict(zip(Sums.model_fields, totals.round(4).tolist(), strict=True)))

    options = table.options
    special = {options.weight, options.split_column, options.split_date, table.dated_by}
    usable = [c for c in table.undropped if c.role in ("attribute", "ignored") and c.kind != "text"]
    usable = [c for c in usable if c.name in names or c.name not in special]
    usable = [c for c in usable if c.role == "attribute" or not is_personal_name(c.name)]
    usable.sort(key=lambda c: (c.name not in names, c.kind != "category"))
    columns: dict[str, Segmented] = {}
    for column in usable[:MOST_COLUMNS]:
        values = table.frame[column.name]
        bins = make_bins(values, column.notation, known, BINS, customers)
        if makes_segments(bins, codes := bins.codes(values)[rows]):
            columns[column.name] = Segmented(bins=bins, sums=sums(codes, bins.size))
    has_repeats = table.date_column and table.people() < len(table.frame)
    day = table.date_column if has_repeats else table.dated_by
    *slopes, rest = fit_slopes(parts, churned, w, clusters)
    return Baseline(
        everyone=sums(np.zeros(len(rows), np.int64), 1),
        columns=tuple(columns[c.name] for c in table.columns if c.name in columns),
        left_out=tuple(c.name for c in table.undropped if c.name not in columns),
        slopes=dict(zip(names, slopes, strict=False)),
        rest=rest,
        until=(day, np.nanmax(as_numbers(table.frame[day]))) if day else None,
    )
