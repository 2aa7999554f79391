"""Everything that one browser tab has loaded, set and found. Tabs share nothing that changes."""

import secrets
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

import streamlit as st

from churnsift.core.base.errors import InputError
from churnsift.core.base.options import Keywords
from churnsift.core.base.wording import in_words
from churnsift.core.schema.display import Names
from churnsift.core.schema.options import TableOptions, TaskName
from churnsift.core.session import uploads
from churnsift.core.session.draft import Draft
from churnsift.core.session.project.content import ComparisonState, UserState, ViewChoice
from churnsift.core.session.tuning import OWN_TUNING, Default, tuning_of
from churnsift.core.session.uploads import Upload
from churnsift.core.settings import LEADER_TUNING, TUNING, Settings, as_published
from churnsift.core.table.table import Table
from churnsift.core.targets import TARGET_TYPES
from churnsift.pages.ui.show import Tone
from churnsift.pages.ui.visit.bindings import Bindings
from churnsift.pages.ui.visit.jobs import Jobs
from churnsift.pages.ui.visit.presented import Presented

Value = TypeVar("Value")
Address = dict[str, list[str]]
SIZING = {"c2", "max_attributes", "require", "forbid", "costs", "budget"}
STUDIES = ("answers", "searches")  # the slots of the memory that are expensive to make again


def _within(settings: Settings, table: Table) -> Settings:
    """Without the rules that this table has no attribute for."""
    kinds = {column.name: column.kind for column in table.attributes}
    numbers = {name for name, kind in kinds.items() if kind != "category"}
    return settings.replace(
        require=[name for name in settings.require if name in kinds],
        forbid=[name for name in settings.forbid if name in kinds],
        costs={name: cost for name, cost in settings.costs.items() if name in kinds},
        monotone={name: way for name, way in settings.monotone.items() if name in numbers},
    )


@dataclass(eq=False)
class Download:
    """A file that the browser has yet to fetch. Its content is made only then."""

    name: str
    make: Callable[[], bytes | str]


class Displaced(NamedTuple):
    settings: Settings
    default: Default
    tunings: dict[str, dict[str, Any]]


@dataclass(eq=False)
class Visit(UserState):
    """The work, and what the dashboard needs around it. It outlasts Streamlit's sessions."""

    key: str = field(default_factory=lambda: secrets.token_hex(4))  # in the address; no secret
    session: str | None = None  # the one that shows it, or did last
    turn: threading.RLock = field(default_factory=threading.RLock)  # held while a page runs
    # Gives the visit that this tab is to show from now on.
    leave_for: "Callable[[], Visit] | None" = None
    origin: str = ""  # to tell it from other work on the same table
    set_aside: "list[Visit]" = field(default_factory=list)  # until the register holds them
    displaced: Displaced | None = None  # the user's own, which a loaded model's replaced

    # A change to the table is proposed first, so that a refused one costs the visitor nothing.
    proposed: Upload | None = None
    refused: tuple[Upload, InputError] | None = None
    is_building: bool = False  # whether the Data page shows the draft
    next_records: Draft | None = None  # for the kept model's recipe
    query: str = ""
    offered: dict[str, float] = field(default_factory=dict)  # C1 and C2 from an old address
    jobs: Jobs = field(default_factory=Jobs)
    _memory: dict[str, tuple[object, Any]] = field(default_factory=dict)

    polls: dict[str, Callable[[], None]] = field(default_factory=dict)
    bindings: Bindings = field(default_factory=Bindings)
    downloads: dict[str, Download] = field(default_factory=dict)
    addresses: tuple[Address, ...] = ()  # the last two written; the browser may lag by one
    page: str = ""  # that was drawn last
    linked: Settings | None = None  # for the address, if the page does not show `asked`
    linked_view: Presented | None = None  # for the address, on Present
    asked_view: Presented | None = None  # from an address, until Present has taken it
    destination: str | None = None  # the page that a button leads to

    @property
    def is_empty(self) -> bool:
        """Whether nothing would be lost with it. An upload that waits for an answer would be."""
        has_records = self.draft and self.draft.given
        return not (self.loaded or self.models or has_records or self.refused)

    @property
    def upload(self) -> Upload | None:
        return self.loaded.upload if self.loaded else None

    @property
    def name(self) -> str:
        upload = self.upload or (self.refused and self.refused[0])
        return upload.name if upload else "No table"

    @property
    def table(self) -> Table | None:
        return self.loaded.table if self.loaded else None

    @property
    def options(self) -> TableOptions:
        return self.loaded.table.options if self.loaded else TableOptions()

    @property
    def names(self) -> Names:
        kept = self.models.kept and self.models.kept.final

        def make() -> Names:
            own = [column.name for column in self.table.columns] if self.table else []
            return self.display_names.on(own or (kept.columns if kept else ()))

        return self.remember("names", (self.display_names.model_dump_json(), id(kept)), make)

    @property
    def has_settings(self) -> bool:
        """Whether LP-SVM has any that the user has set."""
        own = as_published(self.settings) if self.default.is_followed else self.settings
        return own != Settings(seed=own.seed, task=own.task)

    @property
    def rule_count(self) -> int:
        own = self.settings
        named = len(own.require + own.forbid) + len(own.monotone)
        return named + bool(own.costs) + (own.budget is not None)

    @property
    def asked(self) -> Settings:
        """What LP-SVM is to answer."""
        cost, budget = self.picked_cost, self.settings.budget
        own = self.settings.replace(price=0.0) if self.settings.price else self.settings
        if cost is None or (budget is not None and budget < cost):  # a click on an older chart
            return own
        return own.replace(budget=cost)

    @property
    def bilevel(self) -> Settings:
        """What the bilevel selector is to answer."""
        return self.settings_of("bilevel").replace(method="bilevel")

    def settings_of(self, page: str) -> Settings:
        """The shared rules and preparation, with that page's tuning."""
        if page not in OWN_TUNING:
            return self.settings
        own = as_published(self.settings, OWN_TUNING[page])
        if page == "bilevel" and (table := self.table):
            from churnsift.core.evaluation.bilevel_default import bilevel_default  # and the solver

            # Of the table alone, so that no control moves when a rule changes.
            default = self.remember("leader", None, lambda: bilevel_default(table, Settings()))
            own = own.replace(**tuning_of(default, page))
        return own.replace(**self.tunings.get(page, {})).for_task(own.task)

    @property
    def searched(self) -> list[str]:
        """What would take time to work out again."""
        searches = self.recall("searches")
        there = {
            "a bilevel search": searches and any(searches.studies),
            "a comparison": self.compared.question,
        }
        return [name for name, found in there.items() if found]

    def load(self, upload: Upload, afresh: bool = False) -> None:
        """Read a table. If that raises InputError, the table that was loaded stays."""
        loaded = uploads.read(upload, self.loaded)
        self.jobs.stop_all()
        if before := self.upload:
            afresh = afresh or before.content is not upload.content
            self._put_aside(before, loaded.table, afresh)
            if afresh:
                self.settings, self.tunings, self.offered, self.moves = Settings(), {}, {}, {}
                self.default = Default()
                self.displaced, self.origin = None, ""
                self.bindings.forget_widgets()
        self.loaded, self.compared = loaded, ComparisonState()
        self.jobs, self._memory, self.polls, self.refused = Jobs(), {}, {}, None
        self.default = self.default.for_another_table
        if own := self.displaced:
            self.displaced = own._replace(default=own.default.for_another_table)
        settings = as_published(self.settings) if self.default.is_followed else self.settings
        self.fit_to_table(self._for_task(settings, loaded.table.options.task))

    def _for_task(self, settings: Settings, task: TaskName) -> Settings:
        """The settings that only one kind of label has wait until the table has that kind again."""
        if settings.task == task:
            return settings
        waiting, set_aside = self.move("settings of the other task", {}, dict[str, Any]())
        unused = (name for name in Settings.model_fields if not TARGET_TYPES[task].uses(name))
        set_aside({name: getattr(settings, name) for name in unused})
        return settings.for_task(task).replace(**waiting)

    def _put_aside(self, upload: Upload, successor: Table, afresh: bool) -> None:
        """Keep the work as it stands, if the next table would cost any of it."""
        lost, own = self.searched, self.settings
        is_tuned = self.has_settings or self.displaced or self.tunings
        if afresh and (upload.options != TableOptions() or is_tuned):
            lost.insert(0, "your choices")
        elif _within(own, successor) != own:
            lost.insert(0, "your rules about attributes that are now gone")
        if lost:
            earlier = Visit(**self.copied(), session="", displaced=self.displaced)
            earlier._memory = {k: v for k, v in self._memory.items() if k in STUDIES}
            self.set_aside.append(earlier)
            self.tell(
                f"{upload.name} is set aside as it was, with {in_words(lost)}. Earlier work, on "
                "the Data page, brings it back."
            )

    def propose(self, upload: Upload) -> None:
        self.proposed = upload

    def amend(self, **options: Any) -> None:
        """Propose other options for the table, on top of any that are waiting."""
        if upload := self.proposed or self.upload:
            self.proposed = upload.replace(**options)

    def load_proposed(self) -> InputError | None:
        upload, self.proposed = self.proposed, None
        if upload:
            try:
                self.load(upload)
            except InputError as error:
                self.refused = upload, error.with_traceback(None)
                return error
        return None

    def fit_to_table(self, settings: Settings) -> None:
        """Take these settings, less any rule about an attribute that the table lacks."""
        self.picked_cost, own = None, _within(settings, self.table) if self.table else settings
        own = own.for_task(self.options.task) if self.table else own
        self.settings = own.replace(method="lp-svm", exact_count=False, seed=self.options.seed)

    def restore(self, settings: Settings) -> None:
        """Take a model's settings, or earlier ones, as the user's own."""
        if settings.is_bilevel:
            self.tune("bilevel", **tuning_of(settings, "bilevel"))
        self.fit_to_table(settings)
        self.default = replace(self.default, is_followed=self.default.is_in_force(self.settings))

    def adopt(self, settings: Settings) -> None:
        """Restore a model's settings, in a way that can be undone."""
        now = Displaced(self.settings, self.default, dict(self.tunings))
        is_own = self.has_settings or (settings.is_bilevel and "bilevel" in self.tunings)
        own = self.displaced or (now if is_own else None)
        self.restore(settings)
        is_same = own and (own.settings, own.tunings) == (self.settings, self.tunings)
        self.displaced = None if is_same else own

    def put_back(self) -> None:
        if own := self.displaced:
            self.fit_to_table(own.settings)
            self.default, self.tunings, self.displaced = own.default, dict(own.tunings), None

    def change(self, **settings: Any) -> None:
        self.settings = self.settings.replace(**settings)
        if SIZING & settings.keys():
            self.picked_cost = None
        if self.offered.keys() & settings.keys():
            self.offered = {}
        if "max_attributes" in settings and self.default.cap is not None:
            self.default = Default(is_followed=False)  # it was chosen within an address's cap
        if settings.keys() & {*TUNING}:
            self.default = replace(self.default, is_followed=False)

    def tune(self, page: str, **settings: Any) -> None:
        """Change settings from a page. Those that it tunes for itself change for it alone."""
        own = {name: settings.pop(name) for name in OWN_TUNING.get(page, ()) if name in settings}
        if own:
            checked = self.settings.replace(**own)
            own = {name: getattr(checked, name) for name in own}
            self.tunings[page] = self.tunings.get(page, {}) | own
        self.change(**settings)

    def publish(self, page: str = "") -> None:
        """Give a page the papers' own model."""
        self.tune(page, **tuning_of(as_published(self.settings, LEADER_TUNING), page))

    def tell(self, text: str, tone: Tone = "info") -> Self:
        """Show this above the page, until the next action."""
        self.bindings.news.append((text, tone))
        return self

    def go_to(self, page: str) -> None:
        self.destination = page

    def remember(self, slot: str, key: object, make: Callable[[], Value]) -> Value:
        """`make()`, kept until the slot is asked with another key or the table changes."""
        memory = self._memory
        if slot not in memory or memory[slot][0] != key:
            memory[slot] = key, make()
        value: Value = memory[slot][1]
        return value

    def recall(self, slot: str) -> Any:
        """What `remember` holds there, if anything."""
        return self._memory.get(slot, (None, None))[1]

    def preference(
        self, name: str, default: Any, among: Collection[Any] | None = None
    ) -> tuple[str, Any, Callable[[Any], None]]:
        """A widget's name, value and `on_change`, for a choice that only its own view reads."""

        def change(value: Any) -> None:
            self.preferences[name] = value

        # Another release's project may hold a value that this one does not offer.
        value = self.preferences.get(name)
        if type(value) is not type(default) or (among is not None and value not in among):
            change(value := default)
        return name, value, change

    def move(
        self, name: str, subject: Keywords, default: Value
    ) -> tuple[Value, Callable[[Value], None]]:
        """A value and its setter, for a choice that lasts while the table and `subject` do.

        Projects store the subject, so its keys are part of their format.
        """
        moves = self.moves
        held, value = moves.get(name, (subject, default))
        if held != subject or type(value) is not type(default):
            del moves[name]
            value = default
        return value, lambda new: moves.update({name: ViewChoice(subject, new)})

    def forget(self) -> None:
        self.jobs.stop_all()
        vars(self).update(vars(Visit(session="")))  # so that a tab which shows it arrives anew


def current() -> Visit:
    visit: Visit = st.session_state["visit"]
    return visit
