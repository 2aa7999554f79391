"""The controls for the visitor's settings, which several pages share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.base.wording import counted, number
from churnsift.core.evaluation.grids import EPSILONS, c1_grid
from churnsift.core.report.text import sentences
from churnsift.core.session.tuning import PAGE_TUNING, c1_setting, default_c1
from churnsift.core.table.table import Table
from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit import state

HELP = {
    "c1": "The price of an error on a training row. Higher fits those rows more tightly; lower "
    "gives a steadier model.",
    "epsilon": "A training row that is missed by less than this costs nothing. It is in standard "
    "deviations of the label, with the label's own units in brackets.",
    "price": "What an attribute must add to the validation score for each unit of its cost. With "
    "costs, another price needs a new search.",
    "max_attributes": "A hard limit on the count, whatever the price.",
    "shape": "Lines are as in the papers. Curves let a number's effect bend, and still count as "
    "one attribute. Pairs also learn what two attributes do together, for up to 12 attributes.",
    "metric": "The validation score that suggests the count, and that the bilevel selector "
    "maximises.",
    "rule": "Sign counts a customer on the right side. Margin, as the paper prints it, wants a "
    "score beyond ±1, and the search then aims at the share beyond the margin.",
    "folds": "The mean over several folds overstates the best score less than one validation "
    "set, and takes that many times longer.",
    "class_weight": "Balanced makes churners and stayers count equally. The papers use none, which "
    "often flags nobody.",
    "scale": "Standardising puts all numbers on one footing. Without it, units decide what is "
    "cheap.",
    "max_levels": "A category's rarest values share one weight beyond this many. 0 pools nothing.",
    "time_limit": "After this the best set so far is kept. You can continue from there.",
    "require": "These are in every set.",
    "forbid": "These are in no set. The page says what that costs.",
    "monotone": "As this number grows, the score never goes the other way, whatever else is true "
    "of a customer. A date grows as it gets later. The rule also binds a near copy of the number, "
    "and keeps it out of pairs. The page says what that costs.",
    "budget": "What each attribute costs to collect. It multiplies C2, and a budget caps the "
    "total.",
}


def setting(name: str) -> tuple[Any, Callable[[Any], None]]:
    """A setting's value and `on_change`, for the page that is being drawn."""
    visit = state.current()
    page = visit.navigation.page
    return getattr(visit.config.settings_of(page), name), lambda new: visit.config.tune(
        page, **{name: new}
    )


def choice(label: str, name: str, options: Mapping[Any, str]) -> None:
    """Draw a row of buttons for the setting `name`."""
    widgets.segments(label, name, options, *setting(name), help=HELP[name])


def number_box(label: str, name: str, limits: tuple[float, float], **look: Any) -> None:
    """Draw a box for the numeric setting `name`."""
    widgets.number(label, name, *setting(name), limits, help=HELP[name], **look)


def c1_slider(table: Table) -> None:
    """Draw the slider for C1, whose grid depends on the table's size."""
    c1, change = setting("c1")
    c1 = c1 or default_c1(table)
    widgets.steps(
        "C1, the price of errors",
        "c1",
        {step: number(step) for step in c1_grid(table.training_size)},
        (c1, number(c1)),
        lambda new: change(c1_setting(new, table)),
        help=HELP["c1"],
    )


def epsilon_slider(table: Table) -> None:
    """Draw the slider for ε, if the kind of label has one."""
    if not table.target_type.uses("epsilon"):
        return
    units = state.current().cache.remember("units", None, lambda: table.units_of(table.split.train))

    def text(epsilon: float) -> str:
        return f"{epsilon:g} (±{number(epsilon * units.spread)})" if epsilon else "0"

    value, change = setting("epsilon")
    steps, at = {step: text(step) for step in EPSILONS}, (value, text(value))
    widgets.steps("ε, the error that is free", "epsilon", steps, at, change, help=HELP["epsilon"])


def shape() -> None:
    """Draw the choice of the effects' shape."""
    choice("Shape of effects", "shape", {"linear": "Lines", "curves": "Curves", "pairs": "Pairs"})


def loss() -> None:
    """Draw the choice of the loss, if the kind of label leaves one."""
    if not state.current().settings.target_type.uses("loss"):
        return
    losses = {"hinge": "Hinge", "squared": "Squared"}
    help_ = state.current().settings.target_type.wording.LOSS_HELP
    widgets.segments("Loss", "loss", losses, *setting("loss"), help=help_)


def metric_box(label: str) -> None:
    """Draw the choice of the validation metric, or say that the kind of label fixes it."""
    kind = state.current().settings.target_type
    if not kind.uses("metric"):
        st.caption(
            f"{kind.wording.TITLE} is judged by {kind.primary_name}, and has no classes to weigh."
        )
        return
    titles = {metric: sentences.title(metric) for metric in kind.aims}
    widgets.select(label, "metric", titles, *setting("metric"), help=HELP["metric"])


def expert_options() -> None:
    """Draw the controls for class weights, scaling, levels and the time limit."""
    if state.current().settings.target_type.uses("class_weight"):
        choice("Class weights", "class_weight", {"balanced": "Balanced", "none": "None"})
    choice("Scaling", "scale", {"standard": "Standard", "none": "None"})
    number_box("Most levels of a category", "max_levels", (0, 1000))
    number_box("Time limit, seconds", "time_limit", (1, 3600))


def rules(table: Table) -> None:
    """Draw the folded controls for the user's rules, and say how many apply."""
    visit = state.current()
    count, (cap, _) = visit.config.rule_count, _cap(visit)
    with st.container():  # so that the caption moves no later widget's place
        widgets.fold("Your rules", "rules_open", lambda: _rule_controls(visit, table))
        texts = [f"At most {counted(cap, 'attribute')}."] if cap else []
        if count:
            texts.append(f"{count} of your rules appl{'ies' if count == 1 else 'y'}.")
        if texts:
            st.caption(" ".join(texts))


def _cap(visit: state.Visit) -> tuple[int | None, Callable[[int | None], None]]:
    """The page's rule on the most attributes, and its `on_change`."""
    if visit.navigation.page in PAGE_TUNING:
        return setting("max_attributes")
    return visit.config.cap, visit.config.set_cap


def _direction(visit: state.Visit, numbers: tuple[str, ...], label: str, way: str) -> None:
    """Draw the choice of the numbers whose effect may only go one way."""

    def change(chosen: Sequence[str]) -> None:
        others = {name: other for name, other in visit.settings.monotone.items() if other != way}
        visit.config.change(monotone=others | dict.fromkeys(chosen, way))

    now = tuple(name for name, other in visit.settings.monotone.items() if other == way)
    widgets.column_picker(label, f"only_{way}", numbers, now, change, help=HELP["monotone"])


def _rule_controls(visit: state.Visit, table: Table) -> None:
    names = tuple(column.name for column in table.attributes)
    look: dict[str, Any] = {"placeholder": "No limit", "help": HELP["max_attributes"]}
    widgets.number("At most this many attributes", "cap", *_cap(visit), (1, 100_000), True, **look)
    for label, name in (("Must be in", "require"), ("Must not be in", "forbid")):
        widgets.column_picker(label, name, names, *setting(name), help=HELP[name])
    numbers = tuple(column.name for column in table.attributes if column.kind != "category")
    what = table.target_type.wording.OUTPUT
    _direction(visit, numbers, f"{what} may only rise with", "up")
    _direction(visit, numbers, f"{what} may only fall with", "down")
    number_box("Budget", "budget", (0, 1e9), optional=True, placeholder="No budget")

    def edit(cells: widgets.Edits) -> None:
        new = visit.settings.costs | {names[row]: cost for (row, _), cost in cells.items()}
        visit.config.change(
            costs={name: cost for name, cost in new.items() if cost not in (None, 1)}
        )

    costs = [visit.settings.costs.get(name, 1.0) for name in names]
    widgets.editor(
        "costs",
        pd.DataFrame({"Attribute": list(map(visit.names, names)), "Cost": costs}),
        edit,
        names,
        disabled=["Attribute"],
        height=min(38 + 33 * len(names), 250),
        column_config={
            "Attribute": st.column_config.TextColumn(width=118),
            "Cost": st.column_config.NumberColumn(min_value=0.0, max_value=1e9, width=68),
        },
    )
