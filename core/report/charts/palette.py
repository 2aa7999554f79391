"""Each attribute's colour. It depends on the table alone, so it is the same in every chart."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from churnsift.core.features.dataset import make_dataset
from churnsift.core.features.encoding import Preparation
from churnsift.core.model.base import Model
from churnsift.core.report.charts.style import PALETTE, colours
from churnsift.core.table.table import Table

if TYPE_CHECKING:  # it imports the solver, which the first page should not wait for
    from churnsift.core.study.result import Result

SAMPLE = 3000
RIDGE = 0.2  # shrinks about as much as the SVM does at its default C1
_known: WeakKeyDictionary[Table, dict[str, str]] = WeakKeyDictionary()


def attribute_colours(table: Table) -> dict[str, str]:
    """Attributes likely to be chosen together get different colours."""
    if table not in _known:
        rows = table.split.train[:: 1 + len(table.split.train) // SAMPLE]
        dataset = make_dataset(table, Preparation(), (rows, rows[:1]))
        x, y = dataset.train.x - dataset.train.x.mean(axis=0), dataset.train.y
        order, rest = list[int](), y - y.mean()
        for _ in range(min(len(PALETTE), len(dataset.names))):  # forward ridge regression
            pull = np.add.reduceat((rest @ x) ** 2, dataset.encoding.starts[:-1])
            pull[order] = -1.0
            order.append(int(pull.argmax()))
            used = x[:, dataset.encoding.columns(order)]
            gram = used.T @ used + RIDGE * len(y) * np.eye(used.shape[1])
            rest = y - y.mean() - used @ np.linalg.solve(gram, used.T @ y)
        first = [dataset.names[j] for j in order]
        _known[table] = colours([*first, *(name for name in dataset.names if name not in first)])
    return _known[table]


def model_colours(model: Model, result: "Result | None") -> dict[str, str]:
    """A model from a file has no table to take them from."""
    return attribute_colours(result.table) if result else colours(model.attributes)
