"""A visitor's bilevel studies, and which of them is on view."""

from dataclasses import dataclass
from functools import partial

from churnsift.core.report.explorer.bilevel import PriceExplorer
from churnsift.core.settings import Settings
from churnsift.core.study.recent import RecentStudies, key_of
from churnsift.core.study.study import Standings, Study
from churnsift.core.table.table import Table
from churnsift.pages.ui.explorer import Source
from churnsift.pages.ui.visit.jobs import Jobs
from churnsift.pages.ui.visit.state import Visit

# The long jobs of other views. They would take half the cores from a search that must end in its
# time limit, and they start again when their view is drawn.
OTHER_JOBS = ("proof", "near best", "trust", "selectors", "concave", "reselect")


@dataclass
class Searches:
    """The recent bilevel studies of a table, and the study, count and price that are on view."""

    studies: RecentStudies
    shown: Study | None = None
    picked: int | None = None  # a count of the study shown, in place of its winner
    price: float = 0.0  # that the study shown is read at

    def show(self, settings: Settings) -> bool:
        """Put the study for these settings on view, if there is one. Return whether there is."""
        study = self.studies.find(key_of(settings))
        if study and (study is not self.shown or settings.price != self.price):
            self.shown, self.picked, self.price = study, None, settings.price
        return study is not None

    def asked_of(self, study: Study) -> Settings:
        """A study's settings, with the price that is on view."""
        return study.settings.replace(price=self.price)

    def standings(self, study: Study) -> Standings:
        """A study's best sets so far, ranked at the price that is on view."""
        return study.standings(self.asked_of(study))

    def pick(self, count: int | None) -> None:
        """Show the best set of this count. None, or a count without a set, shows the winner."""
        now = self.standings(self.shown) if self.shown else None
        is_other = now and count in now.board.by_count and count != len(now.winner)
        self.picked = count if is_other else None

    def start(self, jobs: Jobs, settings: Settings) -> None:
        """Continue these settings' study, or begin it."""
        self.picked, self.price = None, settings.price
        for slot in OTHER_JOBS:
            jobs.clear(slot)
        open_study = partial(self.studies.open, settings)
        jobs.start("bilevel", settings, lambda control: open_study().run(control, asked=settings))


def searches_of(visit: Visit, table: Table) -> Searches:
    """The visit's bilevel searches, which last as long as its table."""
    return visit.cache.remember("searches", None, lambda: Searches(RecentStudies(table)))


def explorer_of(visit: Visit, study: Study, job: object) -> tuple[PriceExplorer, Source]:
    """The explorer of a study as its last `job` has left it, and the browser's source of it."""

    def make() -> tuple[PriceExplorer, Source]:
        explorer = PriceExplorer(study, visit.names)
        return explorer, Source(explorer)

    return visit.cache.remember("price explorer", (study, job, visit.names.key), make)
