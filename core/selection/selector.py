"""The interface between a study and a selection method."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.problem import PathPoint, Selection, SelectionProblem
from churnsift.core.selection.search.engine import Search

FIRST_SECONDS = 1.5  # that a first answer may take, however little is left of the time limit


class Selector(ABC):
    """A selection method at work on one problem. One thread runs it, and others may read it.

    The methods take `asked`, the problem to answer now. That is the selector's own `problem`, or a
    `narrowed` copy that differs only in the settings that `reads` names, which need no new search.
    """

    reads: tuple[str, ...] = ("time_limit",)  # settings that can change with no new search
    search: Search[Any] | None = None  # of a method that can be saved and continued
    path: tuple[PathPoint, ...] = ()  # the path so far, if the method keeps it current

    def __init__(self, problem: SelectionProblem) -> None:
        self.problem = problem
        self.whole_path = False  # search it all, also when the settings ask for one point of it
        self.live = False  # whether it is read while it runs
        self.on_progress: Callable[[], None] = lambda: None

    @property
    @abstractmethod
    def ready(self) -> bool:
        """Whether there is a selection to read."""

    def begin(self, asked: SelectionProblem, control: Control, pool: Pool) -> None:  # noqa: B027
        """Find a first answer, unless there is one. `run` does that too."""

    @abstractmethod
    def run(self, asked: SelectionProblem, control: Control, pool: Pool) -> None:
        """Search until finished or cancelled."""

    @abstractmethod
    def selection(self, asked: SelectionProblem) -> Selection:
        """The best answer so far, with its certificate."""
