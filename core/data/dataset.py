"""The matrices that selectors see. A dataset holds no test rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import TableError
from churnsift.core.data.encoding import Encoding, Preparation
from churnsift.core.data.table import Table

RowPair = tuple[Ints, Ints]  # the positions of rows to fit on, and of rows to judge on


@dataclass(frozen=True, eq=False)
class Sample:
    x: Floats
    y: Floats  # +1 for a churner, -1 otherwise


@dataclass(frozen=True, eq=False)
class Dataset:
    encoding: Encoding
    train: Sample
    validation: Sample

    @property
    def names(self) -> tuple[str, ...]:
        return self.encoding.names


def attribute_names(table: Table) -> list[str]:
    """In name order, so that no result depends on the order of the file's columns."""
    return sorted((column.name for column in table.attributes), key=lambda n: (n.lower(), n))


def _cells(table: Table, names: Sequence[str], rows: Ints) -> pd.DataFrame:
    return table.frame[list(names)].iloc[rows]


def encode(table: Table, encoding: Encoding, rows: Ints) -> Sample:
    x = encoding.matrix(_cells(table, encoding.names, rows))
    return Sample(x, np.where(table.churned[rows], 1.0, -1.0))


def make_dataset(
    table: Table,
    preparation: Preparation,
    rows: RowPair | None = None,
    names: Sequence[str] | None = None,
) -> Dataset:
    """By default, every attribute on the table's own training and validation rows."""
    train, validation = rows or (table.split.train, table.split.validation)
    names = attribute_names(table) if names is None else names
    encoding = Encoding.learn(_cells(table, names, train), preparation)
    return Dataset(encoding, encode(table, encoding, train), encode(table, encoding, validation))


def known_rows(table: Table) -> Ints:
    """Training and validation rows: all that a choice may look at."""
    return np.union1d(table.split.train, table.split.validation)


def fold_rows(table: Table, count: int, seed: int = 0) -> list[RowPair]:
    """Stratified folds of the known rows: fewer than `count` if a class is too small for them."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    rows = known_rows(table)
    churned = table.churned[rows]
    groups = None if table.split.groups is None else table.split.groups[rows]
    units = rows if groups is None else groups
    smallest = min(len(np.unique(units[churned])), len(np.unique(units[~churned])))
    for folds in range(min(count, smallest), 1, -1):
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        splitter = kind(folds, shuffle=True, random_state=seed % 2**32)
        pairs = list(splitter.split(rows, churned, groups))
        if all(0 < churned[part].sum() < len(part) for pair in pairs for part in pair):
            return [(rows[fit], rows[held]) for fit, held in pairs]
    raise TableError("There are too few churners or stayers to make folds. Use a larger table.")
