"""What both search trees are made of.

A node marks every attribute as IN, OUT or FREE, and stands for the sets that hold all those IN and
none of those OUT. Nodes wait on a stack, each with a row of numbers that its search defines.
"""

from typing import NamedTuple

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.svm import linear
from churnsift.core.svm.compiled import kernel

OUT, IN, FREE = 0, 1, 2


class Stack(NamedTuple):
    """Open nodes for a depth-first search, with scratch space."""

    marks: Marks  # (depth, attributes)
    values: Floats
    size: Ints  # one number, in an array so that kernels can change it
    chosen: Marks  # the set that a kernel reports, and its scratch set before that
    order: Ints  # scratch for sorting attributes
    keys: Floats

    @property
    def top(self) -> tuple[Marks, Floats]:
        """The top node's marks and values, as views. Kernels cannot use this."""
        return self.marks[self.size[0] - 1], self.values[self.size[0] - 1]


class Allowance(NamedTuple):
    """The limits on a set's cost and count. Costs are positive integers."""

    costs: Ints
    budget: int
    most: int  # attributes


@kernel
def push_copy(stack: Stack) -> None:
    """Duplicate the top node."""
    top = stack.size[0]
    linear.copy(stack.marks[top - 1], stack.marks[top])
    linear.copy(stack.values[top - 1], stack.values[top])
    stack.size[0] = top + 1


@kernel
def tally(marks: Marks, costs: Ints, mark: int) -> tuple[int, int]:
    """The number and the cost of the attributes with this mark."""
    count = cost = 0
    for j in range(len(marks)):
        count += marks[j] == mark
        cost += costs[j] if marks[j] == mark else 0
    return count, cost


@kernel
def could_precede(marks: Marks, costs: Ints, room: int, rival: Marks) -> bool:
    """Whether the node has a set that comes before the set `rival` by name, and so would win a tie.

    The set may add free attributes that cost up to `room` in all.
    """
    for j in range(len(marks)):
        taken = marks[j] == IN
        if marks[j] == FREE and costs[j] <= room:
            taken, room = True, room - costs[j]
        if taken != (rival[j] == IN):
            return taken
    return False
