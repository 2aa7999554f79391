"""A visitor's bilevel studies, and which of them is on view."""

from dataclasses import dataclass
from functools import partial

from churnsift.core.settings import Settings
from churnsift.core.workflow.recent import RecentStudies, key_of
from churnsift.core.workflow.study import Study
from churnsift.pages.ui.visit.jobs import Jobs


@dataclass
class Searches:
    studies: RecentStudies
    shown: Study | None = None
    picked: int | None = None  # a count of the study shown, in place of its winner

    def show(self, settings: Settings) -> bool:
        """Turn to these settings' study, and tell whether there is one."""
        study = self.studies.find(key_of(settings))
        if study and study is not self.shown:
            self.shown, self.picked = study, None
        return study is not None

    def pick(self, count: int | None) -> None:
        board = self.shown.standings().board if self.shown else None
        is_other = board and count in board.by_count and count != len(board.winner)
        self.picked = count if is_other else None

    def start(self, jobs: Jobs, settings: Settings) -> None:
        """Continue these settings' study, or begin it."""
        self.picked, open_study = None, partial(self.studies.open, settings)
        jobs.start("bilevel", key_of(settings), lambda c: open_study().run(c, asked=settings))
