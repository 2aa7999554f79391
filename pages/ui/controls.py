"""The controls for the visitor's settings, which several pages share."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.base.wording import number
from churnsift.core.evaluation.grids import EPSILONS, c1_grid
from churnsift.core.report.text import sentences
from churnsift.core.settings import Settings
from churnsift.core.table.table import Table
from churnsift.pages.ui import help as helps
from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit import state


def setting(name: str) -> tuple[Any, Callable[[Any], None]]:
    """A widget's value and `on_change`, on the page that is being drawn."""
    visit = state.current()
    page = visit.navigation.page
    return getattr(visit.config.settings_of(page), name), lambda new: visit.config.tune(
        page, **{name: new}
    )


def choice(label: str, name: str, options: Mapping[Any, str], help_: str) -> None:
    widgets.segments(label, name, options, *setting(name), help=help_)


def number_box(label: str, name: str, limits: tuple[float, float], **look: Any) -> None:
    widgets.number(label, name, *setting(name), limits, **look)


def c1_slider(table: Table) -> None:
    (c1, change), default = setting("c1"), Settings().svm(table.training_size).c1
    widgets.steps(
        "C1, the price of errors",
        "c1",
        {step: number(step) for step in c1_grid(table.training_size)},
        (c1 or default, number(c1 or default)),
        lambda c1: change(None if c1 == default else c1),
        help=helps.C1,
    )


def epsilon_slider(table: Table) -> None:
    if not table.target_type.uses("epsilon"):
        return
    units = state.current().cache.remember("units", None, lambda: table.units_of(table.split.train))

    def text(epsilon: float) -> str:
        return f"{epsilon:g} (±{number(epsilon * units.spread)})" if epsilon else "0"

    epsilon, change = setting("epsilon")
    steps = {step: text(step) for step in EPSILONS}
    widgets.steps(
        "ε, the error that is free",
        "epsilon",
        steps,
        (epsilon, text(epsilon)),
        change,
        help=helps.EPSILON,
    )


def cap_slider(name: str, table: Table) -> None:
    """The right end is no cap."""
    cap, on_change = setting("max_attributes")
    counts = range(1, min(len(table.attributes), 65))
    if counts or cap:
        widgets.steps(
            "At most this many attributes",
            name,
            {**{count: str(count) for count in counts}, math.inf: "all"},
            (cap, str(cap)) if cap else (math.inf, "all"),
            on_change,
            unset="all",
            help=helps.CAP,
        )


def model_kind() -> None:
    shapes = {"linear": "Lines", "curves": "Curves", "pairs": "Pairs"}
    choice("Shape of effects", "shape", shapes, helps.SHAPE)
    help_ = state.current().settings.target_type.wording.LOSS_HELP
    choice("Loss", "loss", {"hinge": "Hinge", "squared": "Squared"}, help_)


def metric_box(label: str) -> None:
    kind = state.current().settings.target_type
    if not kind.uses("metric"):
        st.caption(
            f"{kind.wording.TITLE} is judged by {kind.primary_name}, and has no classes to weigh."
        )
        return
    titles = {metric: sentences.title(metric) for metric in kind.aims}
    widgets.select(label, "metric", titles, *setting("metric"), help=helps.METRIC)


def expert_options() -> None:
    if state.current().settings.target_type.uses("class_weight"):
        weights = {"balanced": "Balanced", "none": "None"}
        choice("Class weights", "class_weight", weights, helps.CLASS_WEIGHT)
    choice("Scaling", "scale", {"standard": "Standard", "none": "None"}, helps.SCALE)
    number_box("Most levels of a category", "max_levels", (0, 1000), help=helps.MAX_LEVELS)
    number_box("Time limit, seconds", "time_limit", (1, 3600), help=helps.TIME_LIMIT)


def rules(table: Table) -> None:
    visit = state.current()
    count = visit.config.rule_count
    with st.container():  # so that the caption moves no later widget's place
        widgets.fold("Your rules", "rules_open", lambda: _rule_controls(visit, table))
        if count:
            st.caption(f"{count} of your rules appl{'ies' if count == 1 else 'y'}.")


def _direction(visit: state.Visit, numbers: tuple[str, ...], label: str, way: str) -> None:
    def change(chosen: Sequence[str]) -> None:
        others = {name: own for name, own in visit.settings.monotone.items() if own != way}
        visit.config.change(monotone=others | dict.fromkeys(chosen, way))

    now = tuple(name for name, own in visit.settings.monotone.items() if own == way)
    look = {"help": helps.MONOTONE, "select_all": False, "format_func": visit.names.__call__}
    widgets.multiselect(label, f"only_{way}", numbers, now, change, **look)


def _rule_controls(visit: state.Visit, table: Table) -> None:
    names = tuple(column.name for column in table.attributes)
    for label, name, help_ in (
        ("Must be in", "require", helps.REQUIRE),
        ("Must not be in", "forbid", helps.FORBID),
    ):
        look: dict[str, Any] = {
            "help": help_,
            "select_all": False,
            "format_func": visit.names.__call__,
        }
        widgets.multiselect(label, name, names, *setting(name), **look)
    numbers = tuple(column.name for column in table.attributes if column.kind != "category")
    what = table.target_type.wording.OUTPUT
    _direction(visit, numbers, f"{what} may only rise with", "up")
    _direction(visit, numbers, f"{what} may only fall with", "down")
    number_box(
        "Budget", "budget", (0, 1e9), optional=True, placeholder="No budget", help=helps.COSTS
    )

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
