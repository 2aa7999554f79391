"""Controls for the visitor's settings. The settings are the truth, and widgets only show them."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.data.table import Table
from churnsift.core.grids import c1_grid
from churnsift.core.metrics import METRIC_NAMES
from churnsift.core.report.scores import metric_title
from churnsift.core.report.sentences import number
from churnsift.core.settings import Settings
from churnsift.pages.ui import help as helps
from churnsift.pages.ui import state

ECHO_SECONDS = 1.0


def bound(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and report the user's changes."""
    shown = state.current().shown
    # A value set in a run that was cut short never reaches the browser, so it is set again. Setting
    # it in every run would pull a slider out of the user's hand.
    if (key, value) not in shown.confirmed.items() or st.session_state.get(key) != value:
        if (old := st.session_state.get(key, value)) != value and value is not None:
            shown.replaced[key] = old, time.monotonic() + ECHO_SECONDS
        st.session_state[key] = value
    shown.drawn[key] = value

    def changed() -> None:
        old, until = shown.replaced.pop(key, (None, 0.0))
        if st.session_state[key] == old and time.monotonic() < until:
            return  # the browser sent this before it heard of the new value: the user did nothing
        shown.confirmed[key] = st.session_state[key]
        on_change(st.session_state[key])

    return {"key": key, "on_change": changed}


def setting(name: str, value: Any = None) -> dict[str, Any]:
    visit = state.current()
    value = getattr(visit.settings, name) if value is None else value
    return bound(name, value, lambda new: visit.change(**{name: new}))


def choice(label: str, name: str, options: Mapping[Any, str], help_: str) -> None:
    st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        help=help_,
        width="stretch",
        **setting(name),
    )


def log_slider(
    label: str,
    key: str,
    grid: list[float],
    value: float,
    on_change: Callable[[float], None],
    help_: str,
) -> None:
    # Streamlit tells options apart by their text, so the value replaces one that reads the same.
    options = sorted({number(option): option for option in (*grid, value)}.values())
    st.select_slider(label, options, format_func=number, help=help_, **bound(key, value, on_change))


def c1_slider(table: Table) -> None:
    visit, rows = state.current(), len(table.split.train)
    default = Settings().svm(rows).c1

    def move(c1: float) -> None:
        visit.change(c1=None if c1 == default else c1)

    log_slider(
        "C1, the price of errors", "c1", c1_grid(rows), visit.settings.svm(rows).c1, move, helps.C1
    )


def cap_slider(
    key: str, least: int, most: int, value: int | None, on_change: Callable[[int | None], None]
) -> None:
    """The right end is "all"."""
    options = sorted({*range(max(least, 1), min(most, 65)), min(value or most, most), most})
    if len(options) > 1:
        st.select_slider(
            "At most this many attributes",
            options,
            format_func=lambda count: "all" if count == most else str(count),
            help=helps.CAP,
            **bound(
                key,
                min(value or most, most),
                lambda count: on_change(None if count == most else count),
            ),
        )


def model_kind() -> None:
    choice("Effects of numbers", "shape", {"linear": "Lines", "curves": "Curves"}, helps.SHAPE)
    choice("Loss", "loss", {"hinge": "Hinge", "squared": "Squared"}, helps.LOSS)


def metric_box(label: str) -> None:
    st.selectbox(
        label, list(METRIC_NAMES), format_func=metric_title, help=helps.METRIC, **setting("metric")
    )


def expert_options() -> None:
    choice(
        "Class weights",
        "class_weight",
        {"balanced": "Balanced", "none": "None"},
        helps.CLASS_WEIGHT,
    )
    choice("Scaling", "scale", {"standard": "Standard", "none": "None"}, helps.SCALE)
    st.number_input(
        "Most levels of a category", 0, 1000, help=helps.MAX_LEVELS, **setting("max_levels")
    )
    limit = float(min(max(state.current().settings.time_limit, 1.0), 3600.0))
    st.number_input(
        "Time limit, seconds",
        1.0,
        3600.0,
        step=10.0,
        format="%.0f",
        help=helps.TIME_LIMIT,
        **setting("time_limit", limit),
    )


def fold(label: str, key: str, draw: Callable[[], None]) -> None:
    """An expander whose content is drawn only while it is open, which keeps sliders quick."""
    expander = st.expander(label, key=key, on_change="rerun")
    if expander.open:
        with expander:
            draw()


def rules(table: Table) -> None:
    visit = state.current()
    settings, names = visit.settings, [column.name for column in table.attributes]
    count = (
        len(settings.require + settings.forbid)
        + bool(settings.costs)
        + (settings.budget is not None)
    )
    fold("Your rules", "rules_open", lambda: _rule_controls(visit, names))
    if count:
        st.caption(f"{count} of your rules appl{'ies' if count == 1 else 'y'}.")


def _rule_controls(visit: state.Visit, names: list[str]) -> None:
    settings = visit.settings
    st.multiselect(
        "Must be in",
        names,
        help=helps.REQUIRE,
        select_all=False,
        **setting("require", list(settings.require)),
    )
    st.multiselect(
        "Must not be in",
        names,
        help=helps.FORBID,
        select_all=False,
        **setting("forbid", list(settings.forbid)),
    )
    st.number_input(
        "Budget",
        0.0,
        1e9,
        None,
        1.0,
        "%g",
        placeholder="No budget",
        help=helps.COSTS,
        **setting("budget"),
    )
    costs = pd.DataFrame({"Attribute": names, "Cost": [settings.costs.get(n, 1.0) for n in names]})

    def edit() -> None:
        edits = st.session_state["costs"]["edited_rows"]
        new = visit.settings.costs | {
            names[int(row)]: cell.get("Cost") for row, cell in edits.items()
        }
        visit.change(costs={name: cost for name, cost in new.items() if cost not in (None, 1)})

    st.data_editor(
        costs,
        key="costs",
        on_change=edit,
        hide_index=True,
        disabled=["Attribute"],
        height=min(38 + 33 * len(names), 250),
        column_config={
            "Cost": st.column_config.NumberColumn(min_value=0.0, max_value=1e9, width=60)
        },
    )
