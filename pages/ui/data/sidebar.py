"""The Data page's sidebar: the label, a trial's groups, the split, the weights and the dates."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from churnsift.core.base.notices import Option
from churnsift.core.schema.names import is_birth
from churnsift.core.table.labels.target import LabelValues
from churnsift.core.table.splits.splits import names_parts
from churnsift.core.table.table import Table
from churnsift.core.table.treatment import MOST_GROUPS, groups_of
from churnsift.core.targets import TARGET_TYPES
from churnsift.pages.ui import widgets
from churnsift.pages.ui.data import forms
from churnsift.pages.ui.data.forms import plain, set_option
from churnsift.pages.ui.data.role_editor import with_weight
from churnsift.pages.ui.visit.state import Visit

FEWEST_GROUPS = 10
WAYS = ("By date", "By customer", "As a column says")
HELP = {
    "task": "Whether the label says who left, or is a number to predict, such as a customer's "
    "value.",
    "treatment": "If a random part of these customers got an offer, name the column that says so. "
    "The selectors then find whom the offer keeps, and not who leaves.",
    "split": "Training rows fit the model, validation rows guide choices, and test rows only judge "
    "the result.",
    "horizon": "How far ahead the label looks. Rows whose window reaches into a later part or fold "
    "are left out of the earlier one.",
    "weight": "A column that says how many customers each row stands for, in the fit and in every "
    "score.",
    "age": "Counted in days from each file's own date, so that the model holds for later exports.",
}


class SplitBy(NamedTuple):
    """One way to split the rows, as the table options that ask for it."""

    split_date: str | None = None
    split_group: str | None = None
    split_column: str | None = None
    split_rows: bool = False

    @property
    def title(self) -> str:
        """The way's text in the list of splits."""
        ways = [f"{way}: {column}" for way, column in zip(WAYS, self[:3], strict=True) if column]
        if self.split_rows:
            ways.append("Row by row")
        return "; ".join(ways) or "At random"


def _splits(table: Table) -> list[SplitBy]:
    """Each way to split, with each column that could serve it, the likeliest first."""
    kinds = {c.name: c.kind for c in table.columns if c.role != "target"}
    kinds |= dict.fromkeys(_dates(table), "date")
    names = list(kinds)
    identifiers = [column.name for column in table.columns if column.role == "identifier"]
    categories = table.frame[names].select_dtypes("category")
    distinct = table.frame[names].iloc[:: 1 + len(table.frame) // 5000].nunique()
    is_forward = table.snapshot_date and table.split.runs_forward  # as it would be again
    ways = [] if table.recipe or is_forward else [SplitBy()]
    if table.customer_codes is not None and not table.recipe:
        ways.append(SplitBy(split_rows=True))
    ways += [SplitBy(split_date=name) for name in names if kinds[name] == "date"]
    ways += [SplitBy(split_group=name) for name in identifiers]
    for name, values in categories.items():
        if names_parts(values.cat.categories[:20]):
            ways.append(SplitBy(split_column=name))
    numbers = [name for name in names if kinds[name] == "number"]
    ways += [SplitBy(split_date=name) for name in numbers if distinct[name] > 2]
    return ways + [SplitBy(split_group=name) for name in names if distinct[name] >= FEWEST_GROUPS]


def _dates(table: Table) -> list[str]:
    """The columns of dates, including those that are counted as ages."""
    others = (column for column in table.columns if column.role != "target")
    return [c.name for c in others if c.kind == "date" or c.notation.lag is not None]


def label(visit: Visit, table: Table) -> None:
    """Draw the controls for the label: its column, its kind, and what means churned."""
    target, names = table.target, plain([column.name for column in table.columns])
    change = partial(set_option, visit.pending.amend, "target")
    widgets.select("Label column", "target", names, target, change)
    has_classes = table.target_type.uses("positive")
    is_asked_by_task = not table.target_type.implied_by  # and not by a control of its own
    if is_asked_by_task and (not has_classes or table.frame[target].dtype.kind == "f"):
        kinds = {task: k.wording.TITLE for task, k in TARGET_TYPES.items() if not k.implied_by}
        widgets.segments(
            "Kind of label",
            "task",
            kinds,
            table.options.task,
            lambda task: visit.pending.amend(task=task, target=target),
            help=HELP["task"],
        )
    if not has_classes:
        return
    if table.label.dated:
        forms.inactive_days(table.options, visit.pending.amend, "inactive_days")
        return
    (first, *more), cells = table.label.positives, table.frame[target]
    values = visit.cache.remember(
        "label values", None, lambda: plain([first, *LabelValues(cells).texts])
    )

    def choose(*chosen: str) -> None:
        chosen = tuple(dict.fromkeys(chosen))
        visit.pending.amend(target=target, positive=chosen if len(chosen) > 1 else chosen[0])

    widgets.select(
        "Value that means churned", "positive", values, first, lambda v: choose(v, *more)
    )
    if len(values) > 2:
        others = [value for value in values if value != first]
        look = {"placeholder": "None", "select_all": False}
        title = "More values that mean churned"
        widgets.multiselect(title, "positives", others, more, lambda v: choose(first, *v), **look)


def treatment(visit: Visit, table: Table) -> None:
    """Draw the controls for a trial: the column that says who got the offer, and its values."""
    options = table.options
    if not table.target_type.uses("positive"):
        return

    def few_valued() -> list[str]:
        sample = table.frame.iloc[:: 1 + len(table.frame) // 5000].drop(columns=table.target)
        return [str(name) for name, count in sample.nunique().items() if count <= MOST_GROUPS]

    def choose(name: str) -> None:
        if upload := visit.pending.latest:
            visit.pending.propose(upload.with_treatment(name or None))

    names = [
        *visit.cache.remember("few valued", None, few_valued),
        *filter(None, [options.treatment]),
    ]
    choices, look = {"": "Nobody"} | plain(names), {"help": HELP["treatment"]}
    widgets.select(
        "Who got the offer", "treatment", choices, options.treatment or "", choose, **look
    )
    if options.treatment and visit.loaded:
        read = partial(groups_of, visit.loaded.grid, options)
        groups = visit.cache.remember("groups", None, read)
        sides = {"treated": groups.treated_values[0], "untreated": groups.control_value}

        def change(name: str, value: str) -> None:
            # Taking the other group's value swaps the two.
            swapped = {side: sides[name] for side in sides if sides[side] == value}
            visit.pending.amend(**sides | swapped | {name: value})

        for place, name, title in zip(st.columns(2), sides, ("Got it", "Held back"), strict=True):
            with place:
                widgets.select(
                    title, name, plain(groups.values), sides[name], partial(change, name)
                )


def split(visit: Visit, table: Table) -> None:
    """Draw the controls for the split into training, validation and test rows."""
    options = table.options
    used = SplitBy(
        options.split_date, options.split_group, options.split_column, options.split_rows
    )
    ways = visit.cache.remember("splits", None, lambda: [*_splits(table), used])
    keeps_together = table.customer_codes is not None
    by_customer = {SplitBy().title: "At random, by customer"} if keeps_together else {}
    widgets.select(
        "Split",
        "split",
        {way.title: by_customer.get(way.title, way.title) for way in ways},
        used.title,
        lambda title: visit.pending.amend(
            **next(way for way in ways if way.title == title)._asdict()
        ),
        help=HELP["split"],
    )
    if not used.split_column:
        for name, label in (("validation_share", "Validation share"), ("test_share", "Test share")):
            share = getattr(options, name)
            limits = {"min_value": min(share, 0.05), "max_value": max(share, 0.4), "step": 0.05}
            change = partial(set_option, visit.pending.amend, name)
            widgets.slider(label, name, share, change, **limits, format="percent")
    if not (used.split_column or used.split_date):
        widgets.number(
            "Seed",
            "seed",
            options.seed,
            partial(set_option, visit.pending.amend, "seed"),
            (0, 2**31),
        )
    if used.split_date and not table.recipe:
        change, look = (
            partial(set_option, visit.pending.amend, "horizon"),
            {"help": HELP["horizon"]},
        )
        widgets.number(
            "Horizon, days", "horizon", options.horizon, change, (0, 100_000), True, **look
        )


def meanings(visit: Visit, table: Table) -> None:
    """Draw the controls for the rows' weights, and for the dates that count as ages."""

    def weigh(name: str) -> None:
        if upload := visit.pending.latest:
            # Weights that were recognised, and not chosen, would otherwise be taken up again.
            none = (
                Option("weight") if upload.options.weight else Option("drop", options.weight or ())
            )
            visit.pending.propose(with_weight(upload, name) if name else upload.applying(none))

    options = table.options
    numbers = [c.name for c in table.columns if c.kind == "number" and c.role != "target"]
    dates = _dates(table)
    names = [*(name for name in numbers if name not in dates), *filter(None, [options.weight])]
    choices, weight = {"": "One customer"} | plain(names), options.weight or ""
    widgets.select("Weight of a row", "weight", choices, weight, weigh, help=HELP["weight"])
    ages = tuple(column.name for column in table.attributes if column.notation.lag is not None)

    def count_as_ages(chosen: Sequence[str]) -> None:
        asked = tuple(name for name in chosen if name in options.age or is_birth(name))
        visit.pending.amend(
            age=asked, calendar=tuple(name for name in ageing if name not in chosen)
        )

    if ageing := [column.name for column in table.attributes if column.name in dates]:
        look = {"placeholder": "None", "help": HELP["age"]}
        widgets.multiselect("Dates to count as ages", "age", ageing, ages, count_as_ages, **look)
    if (ages and not table.dated_by) or options.inactive_days is not None:
        forms.file_date_box(options, visit.pending.amend, "as_of")
