"""The open nodes of one search tree."""

from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats, Marks
from churnsift.core.selection.kernels.nodes import Stack
from churnsift.core.selection.kernels.sorting import BUCKETS

BEST_FIRST_BYTES = 4_000_000  # a larger queue is worked depth first, so that it stops growing
BATCH_BYTES = 100_000


class Nodes(NamedTuple):
    marks: Marks
    data: Floats  # the first number is the priority: low goes first

    def stack(self, spare: int = 0) -> Stack:
        """The nodes as kernels take them, with room for `spare` more."""
        size, n = self.marks.shape
        marks = np.empty((size + spare, n), np.int8)
        data = np.empty((size + spare, self.data.shape[1]))
        marks[:size], data[:size] = self
        order = np.zeros(2 * n + BUCKETS, np.int64)
        return Stack(
            marks, data, np.array([size], np.int64), np.zeros(n, np.int8), order, np.zeros(n)
        )


class Queue:
    """Nodes that wait, and nodes lent to running units. Both are open until a unit reports."""

    def __init__(self, nodes: Nodes) -> None:
        self._marks, self._data = nodes.marks.copy(), nodes.data.copy()
        self.waiting = len(nodes.marks)
        self._lent: dict[int, Nodes] = {}

    @property
    def done(self) -> bool:
        return not self.waiting and not self._lent

    def open_nodes(self) -> Nodes:
        waiting = self._marks[: self.waiting], self._data[: self.waiting]
        marks, data = zip(waiting, *self._lent.values(), strict=True)
        return Nodes(np.concatenate(marks), np.concatenate(data))

    def lend(self, shares: int) -> Nodes:
        """Every `shares`-th of the most urgent nodes, the most urgent last."""
        size, each = self.waiting, self._data[0].nbytes + self._marks[0].nbytes
        if size * each < BEST_FIRST_BYTES:
            order = size - 1 - np.argsort(self._data[:size, 0][::-1], kind="stable")
        else:
            order = np.arange(size - 1, -1, -1)
        rows = order[::shares][: max(1, min(128, BATCH_BYTES // each))][::-1]
        nodes = Nodes(self._marks[rows], self._data[rows])
        self.waiting -= len(rows)
        holes = rows[rows < self.waiting]
        tail = np.setdiff1d(np.arange(self.waiting, size), rows, assume_unique=True)
        self._marks[holes], self._data[holes] = self._marks[tail], self._data[tail]
        self._lent[id(nodes)] = nodes
        return nodes

    def settle(self, lent: Nodes, left: Nodes) -> None:
        """Take back what is left of a loan."""
        del self._lent[id(lent)]
        end = self.waiting + len(left.marks)
        if end > len(self._marks):
            self._marks = np.resize(self._marks, (2 * end, self._marks.shape[1]))
            self._data = np.resize(self._data, (2 * end, self._data.shape[1]))
        self._marks[self.waiting : end], self._data[self.waiting : end] = left
        self.waiting = end
