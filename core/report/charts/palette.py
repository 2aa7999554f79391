"""Each attribute's colour. It depends on the table alone, so it is the same in every chart."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from churnsift.core.features.dataset import make_dataset
from churnsift.core.features.encoding import Preparation
from churnsift.core.model.base import Model
from churnsift.core.report.charts.style import MORE_COLOURS, PALETTE, colours
from churnsift.core.table.table import Table

if TYPE_CHECKING:  # it imports the solver, which the first page should not wait for
    from churnsift.core.study.result import Result

SAMPLE = 3000
RIDGE = 0.2  # shrinks about as much as the SVM does at its default C1
_cache: WeakKeyDictionary[Table, dict[str, str]] = WeakKeyDictionary()


def attribute_colours(table: Table) -> dict[str, str]:
    """A colour for each of a table's attributes. Those likely to be chosen get the most distinct
    ones."""
    if table not in _cache:
        rows = table.split.train[:: 1 + len(table.split.train) // SAMPLE]
        dataset = make_dataset(table, Preparation(), (rows, rows[:1]))
        x, y = dataset.train.x - dataset.train.x.mean(axis=0), dataset.train.y
        order, residuals = list[int](), y - y.mean()
        for _ in dataset.names[: len(PALETTE + MORE_COLOURS)]:  # forward ridge regression
            gains = np.add.reduceat((residuals @ x) ** 2, dataset.encoding.starts[:-1])
            gains[order] = -1.0
            order.append(int(gains.argmax()))
            used = x[:, dataset.encoding.columns(order)]
            gram = used.T @ used + RIDGE * len(y) * np.eye(used.shape[1])
            residuals = y - y.mean() - used @ np.linalg.solve(gram, used.T @ y)
        first = [dataset.names[j] for j in order]
        _cache[table] = colours([*first, *(name for name in dataset.names if name not in first)])
    return _cache[table]


def model_colours(model: Model, result: "Result | None") -> dict[str, str]:
    """The colours of a model's attributes: its table's, unless the model came from a file."""
    return attribute_colours(result.table) if result else colours(model.attributes)
