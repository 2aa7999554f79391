"""The Data page while a table is built from dated records."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from churnsift.core.base.errors import FileError, OptionError
from churnsift.core.base.wording import counted, listed
from churnsift.core.records import demo
from churnsift.core.records.built import BuiltTable
from churnsift.core.records.files import ROLES
from churnsift.core.records.options import Topic
from churnsift.core.report.charts.history_charts import history_figure
from churnsift.core.report.export.built import with_recipe_column
from churnsift.core.report.export.spreadsheets import to_csv
from churnsift.core.session.draft import Draft, DraftEntry
from churnsift.core.session.uploads import Upload
from churnsift.pages.ui import downloads, show, widgets
from churnsift.pages.ui.data import databases, work
from churnsift.pages.ui.data.forms import AUTOMATIC, plain
from churnsift.pages.ui.records import building, decisions
from churnsift.pages.ui.visit.state import Visit

KINDS = {
    "Customer facts": "One row for each account or subscription, with its start and its end.",
    "Snapshots": "One row for each customer and date, such as each month's usage and bill.",
    "Events": "Logs with one row for each order, ticket or login. Give as many as you have.",
}
HELP = {
    "label": "A date on which customers left, or else that a log has no more events of theirs.",
    "horizon": "How far ahead to predict: churned means leaving within this many days.",
    "as_of": "Each customer gets a row at each date, with only what was known by then. By default "
    "these are the snapshots' dates, or else month ends.",
    "window": "Events are counted and summed over each of these, back from the as-of date.",
    "until": "The day up to which the records are complete. Later outcomes count as unknown.",
    "month_end": "For events dated the first of the month that they describe. They then count "
    "from its last day.",
    "grace": "A customer who is back within so many days has not left. By default the records say.",
    "only": "Only such events are activity and spend, such as status=paid. Put a semicolon between "
    "several.",
    "keep": "Columns that were left out, and that you know were as they are now at the time.",
}
# Notices that need a look, by code. The rest are listed below the chart.
WARNINGS = (
    *("swapped-dates", "leak", "orphans", "duplicate-records", "future-dates", "left-before-start"),
    *("short-file", "late-as-of", "no-start", "undated"),
)
# Remedies that are folded away, by the notice's code.
FOLDED = {
    "swapped-dates": "Dates",
    "short-file": "The records end on",
    "future-dates": "The records end on",
    "leak": "Use anyway",
}


def _edit(visit: Visit, how: Callable[..., Draft], *arguments: Any, **fields: Any) -> None:
    """Apply a change to the visit's current draft, which may be newer than the one on the page."""
    visit.draft = how(visit.draft or Draft(), *arguments, **fields)


def _add_file(visit: Visit, name: str, content: bytes) -> None:
    try:
        _edit(visit, Draft.added, name, content)
    except FileError as error:  # the box that it came through may be gone by the next drawing
        visit.bindings.tell(error.notice.text)


def _with_option(draft: Draft, name: str, value: Any) -> Draft:
    try:
        return replace(draft, options=draft.options.replace(**{name: value}))
    except OptionError as error:  # it is shown at its control, whose name differs on other pages
        raise OptionError(error.notice.text) from None


def _with_decision(draft: Draft, topic: Topic, is_applied: bool) -> Draft:
    """The draft with a topic's decisions turned on or off."""
    is_so = is_applied == (topic not in draft.options.as_is)
    return draft if is_so else replace(draft, options=draft.options.toggling(topic))


def _with_reading(draft: Draft, name: str, value: Any) -> Draft:
    return replace(draft, reading=draft.reading | {name: value or None})


def open_button(visit: Visit, label: str = "Build from dated records") -> None:
    """Draw the button that opens the form for building a table."""
    widgets.button(label, "open_records", partial(setattr, visit, "is_building", True))


def demo_button(visit: Visit) -> None:
    """Draw the button that opens the form with the made-up records in it."""

    def open_demo() -> None:
        visit.draft, visit.is_building = Draft(), True
        for name, content in demo.files().items():
            _edit(visit, Draft.added, name, content)
        visit.bindings.tell(f"{demo.TITLE}: {demo.DESCRIPTION}")

    widgets.button(f"{demo.TITLE}, as dated records", "demo_records", open_demo)


def _file_row(visit: Visit, entry: DraftEntry, is_first: bool) -> None:
    """Draw a file's name, and the controls for its role and its key columns."""
    file, key = entry.file, entry.key
    name, *places, last = st.columns([3.8, 2.6, 3, 3, 1.2], vertical_alignment="bottom")
    with name:
        show.heading(file.filename, counted(file.rows, "row"))
    dates = plain([*entry.dates, *file.grid.names])
    if file.role == "customers":
        dates = {"": "None: undated"} | dates
    choices: dict[str, tuple[str, Mapping[Any, str]]] = {
        "role": ("It holds", ROLES),
        "customer": ("Customer column", plain(file.grid.names)),
        "date": ("Date column", dates),
    }

    def change(field: str, value: Any) -> None:
        if field == "role":
            _edit(visit, Draft.with_role, key, value)
        else:
            _edit(visit, Draft.changed, key, **{field: value or None})

    for place, (field, (label, options)) in zip(places, choices.items(), strict=True):
        value = getattr(file, field) or ("" if "" in options else None)
        look = {"label_visibility": "visible" if is_first else "collapsed"}
        with place:
            widgets.select(label, f"{field}_{key}", options, value, partial(change, field), **look)
    with last:
        remove = partial(_edit, visit, Draft.without, key)
        widgets.button("Remove", f"remove_{key}", remove, type="tertiary")


def _label_control(visit: Visit, draft: Draft) -> None:
    """Draw the choice of what churned means: a column of dates, or a log's silence."""
    ways: dict[tuple[str, str | None], str] = {}
    for entry in draft.entries:
        file = entry.file
        names = [name for name in (*entry.dates, file.left) if name and name != file.date]
        ways |= {(entry.key, name): f"A date in {name} ({file.name})" for name in names}
    logs = (entry for entry in draft.entries if entry.file.role == "events")
    ways |= {(entry.key, None): f"No more events in {entry.file.name}" for entry in logs}
    by_text = {text: way for way, text in ways.items()}
    widgets.select(
        "Churned means",
        "build_label",
        plain(list(by_text)),
        ways.get(draft.label) if draft.label else None,
        lambda text: _edit(visit, Draft.labelled, *by_text[text]),
        help=HELP["label"],
    )


def _option_controls(visit: Visit, draft: Draft) -> None:
    """Draw the sidebar's controls for the build's options."""
    options = draft.options
    columns = list(dict.fromkeys(n for entry in draft.entries for n in entry.file.grid.names))

    def bound(name: str) -> tuple[str, Any, Callable[[Any], None]]:
        """The key, the value and the callback of an option's widget."""
        return f"build_{name}", getattr(options, name), partial(_edit, visit, _with_option, name)

    def text_box(label: str, name: str, placeholder: str) -> None:
        key, value, set_option = bound(name)

        def change(typed: str) -> None:
            values = re.findall(r"[^\s;][^;]*" if name == "only" else r"[^\s,;]+", typed)
            set_option((typed.strip() or None) if name == "until" else values)

        separator = "; " if name == "only" else ", "
        shown = value if isinstance(value, str) else separator.join(map(str, value or ()))
        look = {"placeholder": placeholder, "help": HELP[name]}
        widgets.field(st.text_input, label, key, shown, change, **look)

    def more() -> None:
        text_box(FOLDED["short-file"], "until", "Their last date")
        look: dict[str, Any] = {"optional": True, "placeholder": AUTOMATIC, "help": HELP["grace"]}
        widgets.number("Grace period, days", *bound("grace"), (0, 36_500), **look)
        text_box("Only events with", "only", "Such as status=paid")
        label = "The first stands for its month"
        widgets.field(st.checkbox, label, *bound("month_end"), help=HELP["month_end"])
        key, kept, change = bound("keep")
        widgets.multiselect("Use anyway", key, columns, kept, change, help=HELP["keep"])
        for name, label, values in (
            ("date_order", "Dates", plain(["day-first", "month-first"])),
            ("decimal", "Decimal mark", {".": "point", ",": "comma"}),
        ):
            value = draft.reading.get(name) or ""
            change = partial(_edit, visit, _with_reading, name)
            widgets.select(label, f"build_{name}", {"": AUTOMATIC} | values, value, change)

    _label_control(visit, draft)
    widgets.number("Horizon, days", *bound("horizon"), (1, 36_500), help=HELP["horizon"])
    text_box("As-of dates", "as_of", "All, or such as 2025-06-30")
    text_box("Look-back windows, days", "window", ", ".join(map(str, options.windows)))
    key, dropped, change = bound("drop")
    widgets.multiselect("Leave out", key, columns, dropped, change, placeholder="None")
    widgets.fold("More options", "build_open", more)


def _result(visit: Visit, built: BuiltTable, upload: Upload) -> None:
    """Draw the built table's buttons, chart, decisions and notices."""

    def use() -> None:
        visit.load(upload)
        visit.is_building = False

    with show.row():
        widgets.button("Use this table", "use_records", use, type="primary")
        content = upload.content
        assert isinstance(content, bytes)
        downloads.button("Download as Parquet", upload.name, lambda: content)
        downloads.button(
            "Download as CSV", "churn_table.csv", lambda: to_csv(with_recipe_column(built))
        )
        work.save_button(visit)
    show.chart(history_figure(built, 270), "history")
    if built.by_date["rate"].isna().any():
        st.caption("At a pale date the outcome is not yet known. The newest is the one to score.")
    decisions.draw(built, partial(_edit, visit, _with_decision))
    for notice in (notice for code in WARNINGS for notice in built.notices if notice.code == code):
        control = notice.remedies and FOLDED.get(notice.code)
        hint = f" See “{control}” under More options." if control else ""
        show.note(notice.text + hint, "warning")
    show.lines(
        notice.text for notice in built.notices if notice.code not in (*WARNINGS, "decision")
    )
    show.heading("The attributes", "a selector picks the few that matter")
    show.aside(" · ".join(built.frame.columns[2:-1]))


def page(visit: Visit) -> None:
    """Draw the form: the files, the options in the sidebar, and the table once it is built."""
    draft, top = visit.draft or Draft(), st.container()
    take = partial(_add_file, visit)
    with st.container():
        databases.deliver(visit, take)
    with st.container(key="record_files"):
        for position, entry in enumerate(draft.entries):
            _file_row(visit, entry, position == 0)
        if sheets := draft.unused_sheets:
            show.aside(f"Sheets that are not used: {listed(sheets, 12)}.")
        building.unread_files(draft, partial(_edit, visit))
    with st.sidebar:
        if draft.entries:
            widgets.uploader("Add files", "records", take, many=True)
            databases.button(visit, records=True)
            _option_controls(visit, draft)
    with st.container():
        change = partial(setattr, visit, "draft")
        is_ready = draft.entries and not draft.unread
        outcome = building.outcome("build", draft, change) if is_ready else None
    with top, st.container(horizontal=True, wrap=False):
        with st.container():
            if outcome:
                show.headline(outcome[0].sentence)
                show.aside(outcome[0].definition)
            else:
                show.headline("Build a churn table from dated records.")
        close = partial(setattr, visit, "is_building", False)
        widgets.button("Back", "close_records", close)
    if outcome:
        _result(visit, *outcome)
    else:
        decisions.turned_off(draft.options.as_is, partial(_edit, visit, _with_decision))
    if not draft.entries:
        st.write(
            "Give any of these three kinds of file. You get a row for each customer and date, with "
            "attributes from before that date and the outcome from after it."
        )
        show.cards(KINDS)
        widgets.uploader("CSV, Excel or Parquet; several at once", "first_records", take, many=True)
        with st.container(horizontal=True):
            databases.button(visit, records=True)
            demo_button(visit)
