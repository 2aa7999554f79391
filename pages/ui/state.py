"""Everything that one visitor has loaded, set and found. Visitors share none of it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
import streamlit as st

from churnsift.core.data.load import READING_OPTIONS, Sheet, build_table, read_sheet
from churnsift.core.data.options import TableOptions
from churnsift.core.data.table import Table
from churnsift.core.settings import Settings
from churnsift.pages.ui.jobs import Jobs

if TYPE_CHECKING:
    from churnsift.core.study import Result

Value = TypeVar("Value")
MOST_PINNED = 4


@dataclass(frozen=True, eq=False)
class Upload:
    """A file, or a demo, with how it is to be read."""

    name: str
    content: bytes | pd.DataFrame
    options: TableOptions
    demo: str | None = None


@dataclass
class Shown:
    """Widgets' values: those that the browser is known to show, and those of the present run."""

    confirmed: dict[str, Any] = field(default_factory=dict)
    drawn: dict[str, Any] = field(default_factory=dict)
    # Values that the page has just changed, and until when the browser may still send them.
    replaced: dict[str, tuple[Any, float]] = field(default_factory=dict)


@dataclass
class Visit:
    upload: Upload | None = None
    sheet: Sheet | None = None
    table: Table | None = None
    # The LP-SVM page's settings. Other pages add their own method and cap to them.
    settings: Settings = field(default_factory=Settings)
    kept: "Result | None" = None  # "the model"
    pinned: "list[Result]" = field(default_factory=list)
    jobs: Jobs = field(default_factory=Jobs)
    shown: Shown = field(default_factory=Shown)
    _memory: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    @property
    def options(self) -> TableOptions:
        return self.upload.options if self.upload else TableOptions()

    def load(self, upload: Upload) -> None:
        """Read a table. If that raises InputError, the table that was loaded stays."""
        same_file = self.upload is not None and upload.content is self.upload.content
        sheet = self.sheet
        if (
            not sheet
            or not same_file
            or any(
                getattr(upload.options, name) != getattr(self.options, name)
                for name in READING_OPTIONS
            )
        ):
            sheet = read_sheet(upload.content, upload.options, upload.name)
        table = build_table(sheet, upload.options)
        if self.table is not None and not same_file:
            self.settings = Settings()
        self.jobs.stop_all()
        self.upload, self.sheet, self.table = upload, sheet, table
        self.jobs, self._memory = Jobs(), {}
        self.restore(self.settings)

    def restore(self, settings: Settings) -> None:
        """Adopt these settings, less any rule about an attribute that the table lacks."""
        names = {column.name for column in self.table.attributes} if self.table else None

        def present(wanted: Any) -> list[str]:
            return [name for name in wanted if names is None or name in names]

        self.settings = settings.but(
            method="lp-svm",
            require=present(settings.require),
            forbid=present(settings.forbid),
            costs={name: settings.costs[name] for name in present(settings.costs)},
            seed=self.options.seed,
        )

    def change(self, **settings: Any) -> None:
        self.settings = self.settings.but(**settings)

    def remember(self, slot: str, key: Hashable, make: Callable[[], Value]) -> Value:
        """`make()`, kept until the slot is asked with another key or the table changes."""
        memory = self._memory
        if slot not in memory or memory[slot][0] != key:
            memory[slot] = key, make()
        value: Value = memory[slot][1]
        return value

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
