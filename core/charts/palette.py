"""Each attribute's colour. It depends on the table alone, so it is the same in every chart."""

from weakref import WeakKeyDictionary

import numpy as np

from churnsift.core.charts.style import PALETTE, colours
from churnsift.core.data.dataset import make_dataset
from churnsift.core.data.encoding import Preparation
from churnsift.core.data.table import Table

SAMPLE = 3000
_known: WeakKeyDictionary[Table, dict[str, str]] = WeakKeyDictionary()


def attribute_colours(table: Table) -> dict[str, str]:
    """Attributes likely to be chosen together get different colours."""
    if table not in _known:
        rows = table.split.train[:: 1 + len(table.split.train) // SAMPLE]
        dataset = make_dataset(table, Preparation(), (rows, rows[:1]))
        x, y = dataset.train.x - dataset.train.x.mean(axis=0), dataset.train.y
        x /= np.maximum(x.std(axis=0), 1e-9)
        order, rest = list[int](), y - y.mean()
        for _ in range(min(len(PALETTE), len(dataset.names))):  # forward least squares
            pull = np.maximum.reduceat(np.abs(rest @ x), dataset.encoding.starts[:-1])
            pull[order] = -1.0
            order.append(int(pull.argmax()))
            used = x[:, dataset.encoding.columns(order)]
            rest = y - y.mean() - used @ np.linalg.lstsq(used.T @ used, used.T @ y, rcond=1e-9)[0]
        first = [dataset.names[j] for j in order]
        _known[table] = colours([*first, *(name for name in dataset.names if name not in first)])
    return _known[table]
