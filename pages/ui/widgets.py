"""Streamlit's widgets, each showing a value that lives elsewhere. Pages use no others.

`name` is unique on a page. `on_change` hears only what the user does: see `bindings`.
"""

import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from churnsift.core.base.errors import InputError, OptionError
from churnsift.core.report.charts.style import CONFIG
from churnsift.pages.ui import show
from churnsift.pages.ui.visit import state
from churnsift.pages.ui.visit.bindings import Action

OnChange = Callable[[Any], object]
Edits = dict[tuple[int, str], Any]  # by row and column


def _problem(name: str) -> None:
    """Show the error of the last action, if it was this widget's."""
    if text := state.current().bindings.problems.get(name):
        show.note(text, "error")


@contextmanager
def bound(name: str, value: Any, on_change: OnChange, **more: Any) -> Iterator[str]:
    """Yield the key for a widget that shows `value`. Its container stays when it is replaced."""
    with st.container(key=name, gap=None):
        yield state.current().bindings.bind(name, value, on_change, **more)
        _problem(name)


def button(label: str, name: str, action: Action, disabled: bool = False, **look: Any) -> None:
    """Draw a button. Its action is carried out once the page is drawn for the values that came with
    the press, and must not call Streamlit."""
    bindings = state.current().bindings
    if not disabled:
        bindings.offer(name, action)
    reference = weakref.ref(
        bindings
    )  # Streamlit keeps `press` after the visitor's data is forgotten

    def press() -> None:
        if live := reference():
            live.press(name)

    st.button(label, name, on_click=press, disabled=disabled, **look)
    _problem(name)


def page_button(label: str, page: str, **look: Any) -> None:
    """Draw a button that goes to another page."""
    button(label, f"go_{page}", partial(state.current().navigation.go_to, page), **look)


def field(
    draw: Callable[..., object], label: str, name: str, value: Any, on_change: OnChange, **look: Any
) -> None:
    """Draw a widget with `draw`, a Streamlit function that takes `value`, such as `st.checkbox`."""
    limits = look.get("min_value"), look.get("max_value")
    with bound(name, value, on_change, options=limits) as key:
        draw(label, value=value, key=key, **look)


def stored_field(
    draw: Callable[..., object], label: str, name: str, default: Any, **look: Any
) -> Any:
    """A `field` whose value is stored as a preference, and is returned."""
    _, value, change = state.current().choices.preference(name, default)
    field(draw, label, name, value, change, **look)
    return value


def _typed_number(text: str, low: float, high: float, optional: bool) -> float | None:
    text, whole = text.strip(), isinstance(high, int)
    if optional and not text:
        return None
    with suppress(ValueError):
        typed = float(text.removesuffix("%"))
        if low <= typed <= high and (typed.is_integer() or not whole):
            return int(typed) if whole else typed
    advice = f"Type a {'whole number' if whole else 'number'} from {low:,} to {high:,.12g}"
    if "," in text:
        advice += ", without commas"
    if optional:
        advice += ", or leave the box empty"
    raise OptionError(f"'{text}' was not used. {advice}.")


def number(
    label: str,
    name: str,
    value: float | None,
    on_change: OnChange,
    limits: tuple[float, float],
    optional: bool = False,
    **look: Any,
) -> None:
    """Draw a box for a number, which is whole if the upper limit is an `int`.

    A bad entry is named, and the old value returns. Streamlit's number box would go on showing a
    value beyond its limits, read 12,5 as 125, and refuse to be emptied. So it gets no limits, and
    is used only for counts, which gain from its + and −.
    """

    def change(typed: object) -> None:
        on_change(_typed_number(str(typed), *limits, optional))

    if isinstance(limits[1], int) and not optional and float(value or 0).is_integer():
        field(st.number_input, label, name, int(value or 0), change, step=1, **look)
    else:
        field(st.text_input, label, name, "" if value is None else f"{value:.12g}", change, **look)


def select(
    label: str, name: str, options: Mapping[Any, str], value: Any, on_change: OnChange, **look: Any
) -> None:
    """Draw a drop-down list. `options` gives each one's text. A `value` of None that is not among
    them shows nothing."""
    values = list(options)
    index = None if value is None and None not in options else values.index(value)

    def choose(chosen: Any) -> None:
        if chosen is not None or index is not None:  # Escape empties a box that began empty
            on_change(chosen)

    with bound(name, value, choose, options=options) as key:
        st.selectbox(label, values, index, lambda v: options.get(v, v), key=key, **look)


def stored_select(label: str, name: str, options: Mapping[Any, str], **look: Any) -> Any:
    """A `select` whose value is stored as a preference, and is returned. It starts at the first."""
    _, value, change = state.current().choices.preference(name, next(iter(options)), options)
    select(label, name, options, value, change, **look)
    return value


def multiselect(
    label: str,
    name: str,
    options: Sequence[str],
    values: Sequence[str],
    on_change: OnChange,
    **look: Any,
) -> None:
    """Draw a list of which several can be chosen. `values` need not be among the options."""
    with bound(name, tuple(values), on_change, options=options, read=tuple) as key:
        st.multiselect(label, list(dict.fromkeys([*options, *values])), values, key=key, **look)


def column_picker(*arguments: Any, **look: Any) -> None:
    """A `multiselect` of columns, which shows their display names."""
    multiselect(*arguments, select_all=False, format_func=state.current().names.__call__, **look)


def segments(
    label: str, name: str, options: Mapping[Any, str], value: Any, on_change: OnChange, **look: Any
) -> None:
    """Draw a row of buttons of which exactly one is chosen. `options` gives each one's text."""
    with bound(name, value, on_change) as key:
        look |= {"format_func": options.__getitem__, "required": True, "width": "stretch"}
        st.segmented_control(label, list(options), default=value, key=key, **look)


def slider(label: str, name: str, value: float, on_change: OnChange, **look: Any) -> None:
    """Draw a slider between `min_value` and `max_value`."""
    field(st.slider, label, name, value, on_change, **look)


def steps(
    label: str,
    name: str,
    grid: Mapping[float, str],
    at: tuple[float, str],
    on_change: OnChange,
    **look: Any,
) -> None:
    """Draw a slider over the values of `grid`, which maps each to its text.

    `at` is the present value and its text, and is added as a step if the grid lacks it.
    """
    value, text = at
    # Streamlit tells steps apart by their text, so this one replaces any that reads the same.
    texts = {step: shown for step, shown in grid.items() if shown != text} | {value: text}
    if live := state.current().bindings.peek(name):
        its_grid, its_texts = live.options
        # An extra step stays when the user moves on, or their move would replace the slider.
        if its_grid == grid and (live.value, its_texts[live.value]) == at:
            texts = its_texts

    with bound(name, value, on_change, options=(grid, texts)) as key:
        st.select_slider(label, sorted(texts), value, texts.__getitem__, key=key, **look)


def uploader(
    label: str, name: str, take: Callable[[str, bytes], object], many: bool = False, **look: Any
) -> None:
    """Draw a box for files. It empties itself, since `take` keeps each file's name and content."""

    def change(given: object) -> None:
        refusals = []
        for file in given if isinstance(given, list) else [given]:
            try:
                if isinstance(file, UploadedFile):
                    take(file.name, file.getvalue())
            except InputError as error:  # the other files still count
                refusals.append(error)
        if refusals:
            raise refusals[0]

    with bound(name, None, change, read=lambda given: given or None) as key:
        st.file_uploader(label, key=key, accept_multiple_files=many, **look)


def _edited_cells(edits: Any) -> Edits:
    rows = edits["edited_rows"].items()
    return {(int(row), column): value for row, cells in rows for column, value in cells.items()}


def editor(
    name: str, frame: pd.DataFrame, on_edit: Callable[[Edits], object], rows: Hashable, **look: Any
) -> None:
    """Draw an editable table. `rows` identifies its rows, and `on_edit` gets the changed cells.

    The browser lays all its edits over `frame`, so the widget stays while `frame` agrees with them.
    """
    live = state.current().bindings.peek(name)
    edited = live.value if live and live.options == rows else {}
    holds = all(frame.at[cell] == value for cell, value in edited.items())

    def change(cells: Edits) -> None:
        if new := {cell: value for cell, value in cells.items() if value != frame.at[cell]}:
            on_edit(new)

    how = {"options": rows, "read": _edited_cells, "empties_itself": True}
    with bound(name, edited if holds else {}, change, **how) as key:
        st.data_editor(frame, key=key, hide_index=True, **look)


def _clicked(chart: Any) -> Any:
    points = chart["selection"]["points"]
    return next((p["customdata"] for p in points if p.get("customdata") is not None), None)


def chart(figure: go.Figure, name: str, on_click: OnChange) -> None:
    """Draw a chart that takes clicks. `on_click` gets the `customdata` of the clicked point."""

    def change(data: Any) -> None:
        if data is not None:
            on_click(data)

    # Streamlit makes a new widget for a new figure, so it needs a new key too.
    with bound(name, None, change, options=hash(figure.to_json(False)), read=_clicked) as key:
        st.plotly_chart(figure, key=key, config=CONFIG, on_select="rerun", selection_mode="points")


def fold(label: str, name: str, draw: Callable[[], None]) -> None:
    """Draw an expander whose content is drawn only while it is open, which keeps sliders quick."""
    visit = state.current()
    with bound(*visit.choices.preference(name, False)) as key:
        expander = st.expander(label, visit.bindings.first_value(name), key=key, on_change="rerun")
        if visit.choices.preferences[name]:
            with expander:
                draw()


def tabs(views: Mapping[str, Callable[[], None]], name: str) -> None:
    """Draw a row of tabs. Only the open one is computed and drawn."""
    visit, titles = state.current(), list(views)
    with bound(*visit.choices.preference(name, titles[0], titles)) as key:
        first, chosen = visit.bindings.first_value(name), visit.choices.preferences[name]
        with st.tabs(titles, default=first, key=key, on_change="rerun")[titles.index(chosen)]:
            views[chosen]()
