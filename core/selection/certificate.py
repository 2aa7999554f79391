"""What a selector claims of its answer. Models carry it, so this module imports no solver."""

from typing import Literal

from churnsift.core.base.control import Ending
from churnsift.core.base.record import Record

Reason = Literal[Ending, "local optimum"]


class Certificate(Record):
    """How good a result is, and why its search ended."""

    proven: bool
    claim: str  # what exactly is proven, as a sentence
    value: float  # the objective, or the leader's score
    bound: float | None  # no allowed set is better than this
    ended: Reason
