"""Whether a file's leavers are those of the model's own table, without a record of who they were.

Each leaver's values are hashed to one of a few counters, and add 1 or −1 to it: a count sketch. The
inner product of two sketches estimates how many leavers they share, with a variance of n₁n₂ over
the number of counters. There are at most half as many counters as leavers, so one customer's part
is smaller than the noise that the others make, and only a crowd can be recognised.

Stayers are left out, since a fair later file holds the same stayers with new outcomes.
"""

import math
from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from churnsift.core.base.arrays import Ints
from churnsift.core.base.record import Record
from churnsift.core.base.weighted import pick
from churnsift.core.model.baseline import Baseline
from churnsift.core.model.bins import Bins
from churnsift.core.model.formula import Formula
from churnsift.core.table.table import Table
from churnsift.core.table.values.numeric import as_numbers

FEWEST_COUNTERS, MOST_COUNTERS = 16, 512
MOST_COLUMNS = 20
COINCIDENT = 0.1  # the most leavers who may share their values with another by chance
# A file is recognised if this share of its leavers match, and by this many standard errors.
LEAST_SHARE, LEAST_Z = 0.3, 4.0


def _hashes(formula: Formula, leavers: pd.DataFrame, others: Iterable[Any]) -> NDArray[np.uint64]:
    """A hash for each leaver, of the attributes' points and of the columns `others`. Points are the
    same however a value is spelt. Ages move with the file's date, so they are left out."""
    terms = [term for term in formula.terms if not term.is_age]
    columns = [np.zeros(len(leavers)), *(term.points(leavers).round(6) + 0.0 for term in terms)]
    frame = pd.DataFrame(dict(enumerate([*columns, *others])))
    hashes: NDArray[np.uint64] = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    return hashes


def hashable(values: pd.Series, bins: Bins | None) -> NDArray[Any]:
    """A column outside the formula, in the form that is hashed: its bins' codes, its rounded
    numbers or, for the identifier, which has no bins, its text."""
    if bins and bins.kind == "category":
        return bins.codes(values).astype(np.int64)
    if bins:
        return np.nan_to_num(as_numbers(values).round(6), nan=np.inf) + 0.0
    text: NDArray[Any] = values.astype("str").to_numpy(object, na_value="")
    return text


def _sketch(hashes: NDArray[np.uint64], size: int) -> Ints:
    """The count sketch of distinct hashes, with `size` counters."""
    signs, places = np.where(hashes >> 63, 1, -1), ((hashes >> 8) % size).astype(np.int64)
    return np.bincount(places, signs, size).astype(np.int64)


class Fingerprint(Record):
    """A count sketch of the leavers in a model's own table."""

    counters: Annotated[tuple[int, ...], Field(min_length=1)]
    leavers: PositiveInt
    # Where the attributes do not tell customers apart: the identifier, or columns of the baseline.
    columns: tuple[str, ...]

    def is_in(self, formula: Formula, leavers: pd.DataFrame, others: Iterable[Any]) -> bool:
        """Whether many of a file's `leavers` were also leavers in the model's own table.

        `others` has their values in each of the fingerprint's `columns`, as `hashable` gives them.
        """
        hashes, size = np.unique(_hashes(formula, leavers, others)), len(self.counters)
        shared = float(_sketch(hashes, size) @ np.array(self.counters, float))
        error = math.sqrt(self.leavers * len(hashes) / size)
        return shared > max(LEAST_SHARE * len(hashes), LEAST_Z * error)


def take_fingerprint(table: Table, formula: Formula, baseline: Baseline) -> Fingerprint | None:
    """The fingerprint of a table's leavers. None if they are too few to hide one another, or too
    alike to be told apart."""
    leavers, codes = table.frame[table.churned], pick(table.customer_codes, table.churned)
    unused = (column.bins for column in baseline.columns if column.bins.name not in formula.inputs)
    binned = {bins.name: bins for bins in unused if bins.notation.lag is None}
    extra_columns = [table.identifier] if table.identifier else list(binned)[:MOST_COLUMNS]
    for names in ([], extra_columns):
        hashes = _hashes(formula, leavers, (hashable(leavers[n], binned.get(n)) for n in names))
        each_once = hashes if codes is None else hashes[np.unique(codes, return_index=True)[1]]
        distinct = np.unique(hashes)
        size = min(len(distinct) // 2, MOST_COUNTERS)
        if size >= FEWEST_COUNTERS and pd.Series(each_once).duplicated(False).mean() <= COINCIDENT:
            counters = tuple(_sketch(distinct, size).tolist())
            return Fingerprint(counters=counters, leavers=len(distinct), columns=tuple(names))
    return None
