"""A visitor's bilevel searches. Going back to earlier settings brings their search back."""

from dataclasses import dataclass, field

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.data.table import Table
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.selection.prepare import make_task
from churnsift.core.settings import Settings
from churnsift.core.workflow.study import Result
from churnsift.pages.ui.visit.jobs import Jobs

CACHE_BYTES = 300_000_000
MOST_EARLIER = 10


def key_of(settings: Settings) -> str:
    """The same for settings that ask for the same search."""
    rules = {"require": sorted(settings.require), "forbid": sorted(settings.forbid)}
    costs = dict(sorted(settings.costs.items()))
    return settings.replace(time_limit=1, costs=costs, **rules).model_dump_json()


@dataclass
class Searches:
    table: Table
    recent: dict[str, BilevelSearch] = field(default_factory=dict)
    shown: BilevelSearch | None = None
    picked: int | None = None  # a count of the search shown, in place of its winner

    def show(self, settings: Settings) -> bool:
        """Turn to these settings' search, and tell whether there is one."""
        search = self.recent.get(key_of(settings))
        if search and search is not self.shown:
            self.shown, self.picked = search, None
        return search is not None

    def pick(self, count: int | None) -> None:
        board = self.shown.best if self.shown else None
        is_other = board and count in board.by_count and count != len(board.winner)
        self.picked = count if is_other else None

    def start(self, jobs: Jobs, settings: Settings) -> None:
        """Continue these settings' search, or begin it."""
        key, self.picked = key_of(settings), None

        def work(control: Control) -> None:
            if (search := self.recent.get(key)) is None:
                search = BilevelSearch(make_task(self.table, settings))
                size = 4 * settings.folds * search.task.dataset.train.x.nbytes
                room = min(max(CACHE_BYTES // size, 1), MOST_EARLIER)
                self.recent = dict([*list(self.recent.items())[-room:], (key, search)])
            search.run(control.within(settings.time_limit), Pool())

        jobs.start("bilevel", key, work)

    def result(self, search: BilevelSearch) -> Result:
        selection = search.selection() if self.picked is None else search.selection_of(self.picked)
        return Result(self.table, search.task, selection)
