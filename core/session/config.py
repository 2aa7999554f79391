"""A user's settings for the selectors: the default model, each page's tuning, and undo.

*Tuning* is the settings that the default model would choose, such as the shape, C1 and C2: see
`tuning.py`. *Preparation* is how the table is encoded. A `page` is "bilevel" or "compare", and any
other name means LP-SVM's.
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from churnsift.core.schema.options import TableOptions
from churnsift.core.session.choices import ViewChoices
from churnsift.core.session.tuning import PAGE_TUNING, Default, tuning_of
from churnsift.core.settings import LEADER_TUNING, TUNING, Settings, as_published
from churnsift.core.table.table import Table

# A change to any of these replaces the set that was picked on LP-SVM's chart.
SIZING = {"c2", "max_attributes", "require", "forbid", "costs", "budget"}


def rules_within(settings: Settings, table: Table) -> Settings:
    """The settings without the rules about attributes that this table lacks."""
    kinds = {column.name: column.kind for column in table.attributes}
    numbers = {name for name, kind in kinds.items() if kind != "category"}
    return settings.replace(
        require=[name for name in settings.require if name in kinds],
        forbid=[name for name in settings.forbid if name in kinds],
        costs={name: cost for name, cost in settings.costs.items() if name in kinds},
        monotone={name: way for name, way in settings.monotone.items() if name in numbers},
    )


class Displaced(NamedTuple):
    """What the user had set before a loaded model's settings replaced it."""

    settings: Settings
    default: Default
    tunings: dict[str, dict[str, Any]]


@dataclass(eq=False)
class SelectorConfig:
    """What the user asks of the selectors on one table.

    `settings` are LP-SVM's. Bilevel and Compare share its rules and preparation, and put their
    entry in `tunings` in place of its tuning.
    """

    table: Table | None = None
    settings: Settings = field(default_factory=Settings)
    default: Default = field(default_factory=Default)
    tunings: dict[str, dict[str, Any]] = field(default_factory=dict)  # only what the user has set
    picked_cost: float | None = None  # of a set clicked on LP-SVM's chart, which no C2 gives
    displaced: Displaced | None = None
    offered: dict[str, float] = field(default_factory=dict)  # C1 and C2 from an old address
    _bilevel_default: Settings | None = None  # computed when first needed

    def __copy__(self) -> Self:
        return replace(self, tunings=dict(self.tunings), offered={})

    @property
    def has_settings(self) -> bool:
        """Whether the user has changed any of LP-SVM's settings."""
        settings = self._without_default()
        return settings != Settings(seed=settings.seed, task=settings.task)

    @property
    def rule_count(self) -> int:
        """The number of the user's rules. All costs together count as one."""
        settings = self.settings
        named = len(settings.require + settings.forbid) + len(settings.monotone)
        return named + bool(settings.costs) + (settings.budget is not None)

    @property
    def picked(self) -> float | None:
        """The size of LP-SVM's set, if a click or cross-validation has fixed one that no C2 gives.

        It is a cost or, without costs, a count. The settings hold a count as `max_attributes`.
        """
        settings = self.settings
        if settings.c2 is not None or settings.costs:
            return self.picked_cost
        count, cap = settings.max_attributes, self.default.cap
        return count if count and (cap is None or count < cap) else None

    @property
    def cap(self) -> int | None:
        """The user's rule on the most attributes of LP-SVM. Unlike a `picked` count, it outlasts a
        move of C2."""
        is_picked = self.picked is not None and not self.settings.costs
        return self.default.cap if is_picked else self.settings.max_attributes

    @property
    def asked(self) -> Settings:
        """The settings for which the LP-SVM page shows a result.

        They are `settings`, without the bilevel price. If the user has clicked a set on the chart
        that no C2 gives, its cost (`picked_cost`) becomes the budget, unless their own is lower.
        """
        cost, budget = self.picked_cost, self.settings.budget
        settings = self.settings.replace(price=0.0) if self.settings.price else self.settings
        if cost is None or (budget is not None and budget < cost):  # a click on an older chart
            return settings
        return settings.replace(budget=cost)

    @property
    def bilevel(self) -> Settings:
        """The settings for which the Bilevel page searches."""
        return self.settings_of("bilevel").replace(method="bilevel")

    def settings_of(self, page: str) -> Settings:
        """The shared rules and preparation, with that page's tuning."""
        if page not in PAGE_TUNING:
            return self.settings
        settings = as_published(self.settings, PAGE_TUNING[page])
        if page == "bilevel" and self.table:
            from churnsift.core.evaluation.bilevel_default import bilevel_default  # and the solver

            # It depends on the table alone, so that no control moves when a rule changes.
            self._bilevel_default = self._bilevel_default or bilevel_default(self.table, Settings())
            settings = settings.replace(**tuning_of(self._bilevel_default, page))
        return settings.replace(**self.tunings.get(page, {})).for_task(settings.task)

    def change(self, **changes: Any) -> None:
        """Change LP-SVM's settings, including the rules and preparation that all pages share.

        A change of tuning marks the model as the user's own, so that it is no longer replaced by
        the default model when another table is loaded.
        """
        self.settings = self.settings.replace(**changes)
        if SIZING & changes.keys():
            self.picked_cost = None
        if self.offered.keys() & changes.keys():
            self.offered = {}
        if changes.keys() & {*TUNING}:
            self.default = replace(self.default, is_followed=False)

    def set_cap(self, cap: int | None) -> None:
        """Set the rule on the most attributes. The default model is then chosen within it."""
        if cap != self.default.cap:
            self.default = Default(is_followed=False, cap=cap)
        self.change(max_attributes=cap)

    def move_to(
        self, c1: float | None, epsilon: float, c2: float | None, size: float | None
    ) -> None:
        """Put a position of the explorer in force. `size` picks a set that no C2 gives."""
        self.set_cap(self.cap)
        self.change(c1=c1, epsilon=epsilon, c2=c2)
        if size is not None and self.settings.costs:
            self.picked_cost = size
        elif size:
            self.change(max_attributes=min(int(size), self.cap or int(size)))

    def tune(self, page: str, **changes: Any) -> None:
        """Apply changes that the user made on `page`.

        Settings in that page's `PAGE_TUNING` change for it alone. The rest go to `change`.
        """
        tuning = {name: changes.pop(name) for name in PAGE_TUNING.get(page, ()) if name in changes}
        if tuning:
            checked = self.settings.replace(**tuning)
            tuning = {name: getattr(checked, name) for name in tuning}
            self.tunings[page] = self.tunings.get(page, {}) | tuning
        self.change(**changes)

    def publish(self, page: str = "") -> None:
        """Reset a page's tuning to the papers' own model, as the "As published" button does.

        The page is LP-SVM's by default, whose cap stays like its other rules.
        """
        published = as_published(self.settings, LEADER_TUNING)
        cap = None if page in PAGE_TUNING else self.default.cap
        self.tune(page, **tuning_of(published.replace(max_attributes=cap), page))

    def restore(self, settings: Settings) -> None:
        """Replace the user's settings by a model's. A bilevel model also sets Bilevel's tuning."""
        if settings.is_bilevel:
            self.tune("bilevel", **tuning_of(settings, "bilevel"))
        self.fit_to_table(settings)
        self.default = replace(self.default, is_followed=self.default.is_in_force(self.settings))

    def adopt(self, settings: Settings) -> None:
        """As `restore`, but remember the user's settings that it replaces, for `put_back`."""
        before = self.displaced
        is_tuned = self.has_settings or (settings.is_bilevel and "bilevel" in self.tunings)
        if is_tuned and not before:
            before = Displaced(self.settings, self.default, dict(self.tunings))
        self.restore(settings)
        is_same = before and (before.settings, before.tunings) == (self.settings, self.tunings)
        self.displaced = None if is_same else before

    def put_back(self) -> None:
        """Undo `adopt`."""
        if before := self.displaced:
            self.fit_to_table(before.settings)
            self.default, self.tunings, self.displaced = before.default, dict(before.tunings), None

    def reset(self) -> None:
        """Forget all that the user has set. This stays the same object, since actions hold it."""
        vars(self).update(vars(SelectorConfig(self.table)))

    def use_table(self, table: Table, choices: ViewChoices) -> None:
        """Carry the settings over to another table, for which the default model is chosen anew.

        If the kind of label changes, the settings that the new kind does not use, such as ε for
        churn, are stored in `choices`. They return when the kind changes back.
        """
        self.table, self._bilevel_default = table, None
        self.default = self.default.for_another_table
        if before := self.displaced:
            self.displaced = before._replace(default=before.default.for_another_table)
        settings, task = self._without_default(), table.options.task
        if settings.task != task:
            waiting, store = choices.move("settings of the other task", {}, dict[str, Any]())
            unused = (name for name in Settings.model_fields if not table.target_type.uses(name))
            store({name: getattr(settings, name) for name in unused})
            settings = settings.for_task(task).replace(**waiting)
        self.fit_to_table(settings)

    def fit_to_table(self, settings: Settings) -> None:
        """Take these settings as LP-SVM's, less any rule or option that the table cannot meet."""
        options = self.table.options if self.table else TableOptions()
        if self.table:
            settings = rules_within(settings, self.table).for_task(options.task)
        self.settings = settings.replace(method="lp-svm", exact_count=False, seed=options.seed)
        self.picked_cost = None

    def _without_default(self) -> Settings:
        """LP-SVM's settings without the tuning that cross-validation, and not the user, chose."""
        return as_published(self.settings) if self.default.is_followed else self.settings
