"""Everything that one visitor has loaded, set and found. Visitors share none of it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from churnsift.core.base.errors import InputError
from churnsift.core.data.options import TableOptions
from churnsift.core.data.table import Table
from churnsift.core.settings import Settings
from churnsift.pages.ui.visit import uploads
from churnsift.pages.ui.visit.bindings import Bindings
from churnsift.pages.ui.visit.jobs import Jobs
from churnsift.pages.ui.visit.uploads import Loaded, Upload

if TYPE_CHECKING:
    from churnsift.core.workflow.result import Result
    from churnsift.pages.ui.downloads import Download

Value = TypeVar("Value")
MOST_PINNED = 4
SIZING = {"c2", "max_attributes", "require", "forbid", "costs", "budget"}


@dataclass
class Visit:
    loaded: Loaded | None = None
    # A change to the table is proposed first, so that a refused one costs the visitor nothing.
    proposed: Upload | None = None
    refused: tuple[Upload, InputError] | None = None

    # The LP-SVM page's settings. Other pages add their own method and cap to them.
    settings: Settings = field(default_factory=Settings)
    caps: dict[str, int | None] = field(default_factory=dict)  # by page
    picked_cost: float | None = None  # of a set clicked on LP-SVM's chart, which no C2 gives
    offered: dict[str, float] = field(default_factory=dict)  # C1 and C2 from an old address
    preferences: dict[str, Any] = field(default_factory=dict)  # these outlast the table

    kept: "Result | None" = None  # "the model"
    pinned: "list[Result]" = field(default_factory=list)
    jobs: Jobs = field(default_factory=Jobs)
    _memory: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    polls: dict[str, Callable[[], None]] = field(default_factory=dict)
    bindings: Bindings = field(default_factory=Bindings)
    downloads: "dict[str, Download]" = field(default_factory=dict)
    has_arrived: bool = False  # the address has been read
    linked: Settings | None = None  # for the address, if the page does not show `asked`
    destination: str | None = None  # the page that a button leads to

    @property
    def upload(self) -> Upload | None:
        return self.loaded.upload if self.loaded else None

    @property
    def table(self) -> Table | None:
        return self.loaded.table if self.loaded else None

    @property
    def options(self) -> TableOptions:
        return self.loaded.table.options if self.loaded else TableOptions()

    @property
    def asked(self) -> Settings:
        """What LP-SVM is to answer."""
        cost, budget = self.picked_cost, self.settings.budget
        if cost is None or (budget is not None and budget < cost):  # a click on an older chart
            return self.settings
        return self.settings.replace(budget=cost)

    def load(self, upload: Upload) -> None:
        """Read a table. If that raises InputError, the table that was loaded stays."""
        before, self.loaded = self.upload, uploads.read(upload, self.loaded)
        if before and before.content is not upload.content:
            self.settings, self.caps, self.offered = Settings(), {}, {}
            self.bindings.forget_widgets()
        self.jobs.stop_all()
        self.jobs, self._memory, self.polls, self.refused = Jobs(), {}, {}, None
        self.restore(self.settings)

    def propose(self, upload: Upload) -> None:
        self.proposed = upload

    def amend(self, **options: Any) -> None:
        """Propose other options for the table, on top of any that are waiting."""
        if upload := self.proposed or self.upload:
            self.proposed = upload.replace(**options)

    def load_proposed(self) -> None:
        upload, self.proposed = self.proposed, None
        if upload:
            try:
                self.load(upload)
            except InputError as error:
                self.refused = upload, error.with_traceback(None)

    def restore(self, settings: Settings) -> None:
        """Adopt these settings, less any rule about an attribute that the table lacks."""
        names = {column.name for column in self.table.attributes} if self.table else None

        def present(wanted: Any) -> list[str]:
            return [name for name in wanted if names is None or name in names]

        self.picked_cost = None
        self.settings = settings.replace(
            method="lp-svm",
            require=present(settings.require),
            forbid=present(settings.forbid),
            costs={name: settings.costs[name] for name in present(settings.costs)},
            seed=self.options.seed,
        )

    def change(self, **settings: Any) -> None:
        self.settings = self.settings.replace(**settings)
        if SIZING & settings.keys():
            self.picked_cost = None
        if self.offered.keys() & settings.keys():
            self.offered = {}

    def set_cap(self, page: str, cap: int | None) -> None:
        self.caps[page] = cap

    def go_to(self, page: str) -> None:
        self.destination = page

    def remember(self, slot: str, key: Hashable, make: Callable[[], Value]) -> Value:
        """`make()`, kept until the slot is asked with another key or the table changes."""
        memory = self._memory
        if slot not in memory or memory[slot][0] != key:
            memory[slot] = key, make()
        value: Value = memory[slot][1]
        return value

    def preference(self, name: str, default: Any) -> tuple[str, Any, Callable[[Any], None]]:
        """A widget's name, value and `on_change`, for a choice that only its own view reads."""

        def change(value: Any) -> None:
            self.preferences[name] = value

        return name, self.preferences.setdefault(name, default), change

    def pin(self, result: "Result") -> None:
        others = [pinned for pinned in self.pinned if pinned is not result]
        self.pinned = [*others, result][-MOST_PINNED:]

    def forget(self) -> None:
        self.jobs.stop_all()
        vars(self).update(vars(Visit()))


def current() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    visit: Visit = st.session_state["visit"]
    return visit
