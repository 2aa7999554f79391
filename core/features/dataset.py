"""The matrices that selectors see. A dataset holds no test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.weighted import or_ones, pick
from churnsift.core.features.encoding import Encoding, Preparation
from churnsift.core.features.packed import Encoded, Packed, take_rows
from churnsift.core.schema.notation import Notation
from churnsift.core.table.table import Table
from churnsift.core.table.values.numeric import Units
from churnsift.core.table.values.odd_values import OddValues

RowPair = tuple[Ints, Ints]  # the positions of rows to fit on, and of rows to evaluate on


@dataclass(frozen=True, eq=False)
class Sample:
    """Encoded rows with their labels and weights."""

    encoded: Encoded
    y: Floats  # +1 for a churner, -1 otherwise; or a standardised number
    w: Floats | None = None  # how many customers each row stands for, if not one
    units: Units | None = None  # what standardised `y`, if it is a number
    clusters: Ints | None = None  # a code for each row's customer, if some have several rows

    @cached_property
    def x(self) -> Floats:
        """The dense matrix, which expands a packed table. The searches use `encoded` instead."""
        return self.encoded[:, :] if isinstance(self.encoded, Packed) else self.encoded

    def rows(self, which: slice | Ints) -> "Sample":
        """A sample of just these rows."""
        w, clusters = pick(self.w, which), pick(self.clusters, which)
        return Sample(take_rows(self.encoded, which), self.y[which], w, self.units, clusters)

    @property
    def size(self) -> float:
        """The total weight of the rows."""
        return len(self.y) if self.w is None else float(self.w.sum())

    @property
    def weights(self) -> Floats:
        """Each row's weight, as ones if the sample is unweighted."""
        return or_ones(self.w, len(self.y))


@dataclass(frozen=True, eq=False)
class Dataset:
    """The training and validation samples, and the encoding that made them."""

    encoding: Encoding
    train: Sample
    validation: Sample
    notations: Mapping[str, Notation] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        """The attributes' names, in the order of their columns."""
        return self.encoding.names


def attribute_names(table: Table) -> list[str]:
    """The table's attributes in name order, so that no result depends on the order of its
    columns."""
    return sorted((column.name for column in table.attributes), key=lambda n: (n.lower(), n))


def _cells(table: Table, names: Sequence[str], rows: Ints) -> pd.DataFrame:
    return table.frame[list(names)].iloc[rows]


def encode(table: Table, encoding: Encoding, rows: Ints) -> Sample:
    """Encode these rows of a table, with their labels."""
    x = encoding.encode(_cells(table, encoding.names, rows))
    y = table.target_type.labels.response(table.responses[rows], encoding)
    return Sample(x, y, table.weights_of(rows), encoding.units, table.clusters_of(rows))


def make_dataset(
    table: Table,
    preparation: Preparation,
    rows: RowPair | None = None,
    names: Sequence[str] | None = None,
) -> Dataset:
    """Learn an encoding from training rows, and encode those and the validation rows.

    By default it uses every attribute, and the table's split.
    """
    train, validation = rows or (table.split.train, table.split.validation)
    names = attribute_names(table) if names is None else names
    odd = {c.name: OddValues(c.notation.codes, c.limits, c.rare) for c in table.attributes}
    encoding = Encoding.learn(
        _cells(table, names, train), preparation, table.weights_of(train), odd
    )
    encoding = table.target_type.labels.adapt_encoding(encoding, table, train)
    samples = encode(table, encoding, train), encode(table, encoding, validation)
    return Dataset(encoding, *samples, {c.name: c.notation for c in table.attributes})
