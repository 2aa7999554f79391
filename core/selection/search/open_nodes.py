"""The open nodes of one search tree."""

from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats, Marks
from churnsift.core.selection.kernels.nodes import Stack
from churnsift.core.selection.kernels.sorting import BUCKETS

BEST_FIRST_BYTES = 4_000_000  # a larger queue is worked depth first, so that it stops growing
BATCH_BYTES = 100_000


class Nodes(NamedTuple):
    """A batch of nodes, one a row. `kernels.nodes` says what a node is."""

    marks: Marks
    values: Floats  # the first number is the priority: low goes first

    def stack(self, spare: int = 0) -> Stack:
        """The nodes as kernels take them, with room for `spare` more."""
        size, n = self.marks.shape
        marks = np.empty((size + spare, n), np.int8)
        values = np.empty((size + spare, self.values.shape[1]))
        marks[:size], values[:size] = self
        order = np.zeros(2 * n + BUCKETS, np.int64)
        return Stack(
            marks, values, np.array([size], np.int64), np.zeros(n, np.int8), order, np.zeros(n)
        )


class Queue:
    """Nodes that wait, and nodes lent to running units. Both are open until a unit reports."""

    def __init__(self, nodes: Nodes) -> None:
        self._marks, self._values = nodes.marks.copy(), nodes.values.copy()
        self.waiting = len(nodes.marks)
        self._lent: dict[int, Nodes] = {}

    @property
    def done(self) -> bool:
        """Whether no node is open."""
        return not self.waiting and not self._lent

    def open_nodes(self) -> Nodes:
        """A copy of the nodes that wait or are lent."""
        waiting = self._marks[: self.waiting], self._values[: self.waiting]
        marks, values = zip(waiting, *self._lent.values(), strict=True)
        return Nodes(np.concatenate(marks), np.concatenate(values))

    def lend(self, slots: int) -> Nodes:
        """Take a batch of waiting nodes for one work unit, with the most urgent last.

        `slots` is the number of work units that run at once. The batch has every `slots`-th node in
        order of urgency, so that the other units get urgent nodes too.
        """
        size, each = self.waiting, self._values[0].nbytes + self._marks[0].nbytes
        if size * each < BEST_FIRST_BYTES:
            order = size - 1 - np.argsort(self._values[:size, 0][::-1], kind="stable")
        else:
            order = np.arange(size - 1, -1, -1)
        rows = order[::slots][: max(1, min(128, BATCH_BYTES // each))][::-1]
        nodes = Nodes(self._marks[rows], self._values[rows])
        self.waiting -= len(rows)
        holes = rows[rows < self.waiting]
        tail = np.setdiff1d(np.arange(self.waiting, size), rows, assume_unique=True)
        self._marks[holes], self._values[holes] = self._marks[tail], self._values[tail]
        self._lent[id(nodes)] = nodes
        return nodes

    def settle(self, lent: Nodes, still_open: Nodes) -> None:
        """End a loan, and put back the nodes that its unit left open."""
        del self._lent[id(lent)]
        end = self.waiting + len(still_open.marks)
        if end > len(self._marks):
            self._marks = np.resize(self._marks, (2 * end, self._marks.shape[1]))
            self._values = np.resize(self._values, (2 * end, self._values.shape[1]))
        self._marks[self.waiting : end], self._values[self.waiting : end] = still_open
        self.waiting = end
