"""Everything that one browser tab has loaded, set and found. Tabs share none of it but caches."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from churnsift.core.base.wording import in_words
from churnsift.core.schema.display import Names
from churnsift.core.schema.options import TableOptions
from churnsift.core.session import uploads
from churnsift.core.session.config import rules_within
from churnsift.core.session.draft import Draft
from churnsift.core.session.pending import PendingUpload
from churnsift.core.session.project.content import ComparisonState, UserState
from churnsift.core.session.uploads import Upload
from churnsift.core.table.table import Table
from churnsift.pages.ui.visit.bindings import Bindings
from churnsift.pages.ui.visit.cache import Cache
from churnsift.pages.ui.visit.jobs import Jobs
from churnsift.pages.ui.visit.navigation import Navigation


@dataclass(eq=False)
class Download:
    """A file that the browser has yet to fetch. Its content is made only then."""

    name: str
    make: Callable[[], bytes | str]


@dataclass(eq=False)
class Visit(UserState):
    """A tab's work, and what the dashboard needs around it. It outlasts Streamlit's sessions."""

    key: str = field(default_factory=lambda: secrets.token_hex(4))  # in the address; no secret
    session: str | None = None  # the one that shows it, or did last
    lock: threading.RLock = field(default_factory=threading.RLock)  # held while a page runs
    # Gives the visit that this tab is to show from now on.
    leave_for: "Callable[[], Visit] | None" = None
    origin: str = ""  # to tell it from other work on the same table
    set_aside: "list[Visit]" = field(default_factory=list)  # until the register holds them

    is_building: bool = False  # whether the Data page shows the draft
    next_records: Draft | None = None  # for the kept model's recipe
    query: str = ""  # as typed into the database form

    pending: PendingUpload = field(default_factory=PendingUpload)
    navigation: Navigation = field(default_factory=Navigation)
    bindings: Bindings = field(default_factory=Bindings)
    cache: Cache = field(default_factory=Cache)
    jobs: Jobs = field(default_factory=Jobs)
    polls: dict[str, Callable[[], None]] = field(default_factory=dict)  # see `progress.poll`
    stoppable: list[threading.Event] = field(default_factory=list)  # see `progress.offer_stop`
    downloads: dict[str, Download] = field(default_factory=dict)  # by secret token

    def __post_init__(self) -> None:
        self.pending.accepted = self.upload

    @property
    def is_empty(self) -> bool:
        """Whether the visit has no table, model or other files, and no refused upload to mend."""
        has_records = self.draft and self.draft.given
        has_files = has_records or self.campaign.trial.uploads
        return not (self.loaded or self.models or has_files or self.pending.refused)

    @property
    def name(self) -> str:
        """What the list of earlier work calls this visit: the name of its file."""
        upload = self.upload or (self.pending.refused and self.pending.refused[0])
        return upload.name if upload else "No table"

    @property
    def names(self) -> Names:
        """The display names of the table's columns or, without a table, of the kept model's."""
        kept = self.models.kept and self.models.kept.final

        def make() -> Names:
            columns = [column.name for column in self.table.columns] if self.table else []
            return self.display_names.on(columns or (kept.columns if kept else ()))

        return self.cache.remember("names", (self.display_names.model_dump_json(), id(kept)), make)

    @property
    def slow_results(self) -> list[str]:
        """The results that would take long to compute again, in words."""
        results = []
        if (searches := self.cache.recall("searches")) and any(searches.studies):
            results.append("a bilevel search")
        if self.compared.question:
            results.append("a comparison")
        return results

    def load(self, upload: Upload, afresh: bool = False) -> None:
        """Read a table. If that raises InputError, the table that was loaded stays.

        Another file resets the user's settings. With `afresh`, so does the same file.
        """
        loaded = uploads.read(upload, self.loaded)
        self.jobs.stop_all()
        if before := self.upload:
            afresh = afresh or before.content is not upload.content
            self._put_aside(before, loaded.table, afresh)
            if afresh:
                self.config.reset()
                self.choices.moves, self.origin = {}, ""
                self.bindings.forget_widgets()
        self.loaded, self.compared = loaded, ComparisonState()
        self.pending.accepted, self.pending.refused = upload, None
        self.jobs, self.cache, self.polls = Jobs(), Cache(), {}
        self.config.use_table(loaded.table, self.choices)

    def _put_aside(self, upload: Upload, successor: Table, afresh: bool) -> None:
        """Keep a copy of the visit as earlier work, if loading `successor` would lose some of it.

        What can be lost is slow results, rules about attributes that the table `successor` lacks
        and, with `afresh`, the user's choices. `upload` is the file that is being replaced.
        """
        lost, config = self.slow_results, self.config
        is_tuned = config.has_settings or config.displaced or config.tunings
        if afresh and (upload.options != TableOptions() or is_tuned):
            lost.insert(0, "your choices")
        elif rules_within(self.settings, successor) != self.settings:
            lost.insert(0, "your rules about attributes that are now gone")
        if lost:
            studies = self.cache.only("answers", "searches")
            self.set_aside.append(Visit(**self.copied(), session="", cache=studies))
            self.bindings.tell(
                f"{upload.name} is set aside as it was, with {in_words(lost)}. Earlier work, on "
                "the Data page, brings it back."
            )

    def forget(self) -> None:
        """Stop all jobs and drop all data."""
        self.jobs.stop_all()
        vars(self).update(vars(Visit(session="")))  # so that a tab which shows it arrives anew


def current() -> Visit:
    """The visit of the running script. Like any Streamlit call, this can be interrupted."""
    visit: Visit = st.session_state["visit"]
    return visit
