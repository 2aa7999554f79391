"""The Compare page's controls and views."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd
import streamlit as st

from churnsift.core.comparison import MOST_ATTRIBUTES, SECONDS, Comparison, compare
from churnsift.core.comparison_scores import MEASURES, Measure
from churnsift.core.data.names import counted
from churnsift.core.data.table import Table
from churnsift.core.report import comparison as tables
from churnsift.core.report import comparison_figures as figures
from churnsift.core.report import downloads as files
from churnsift.core.report import style
from churnsift.core.selection.rivals.table import METHODS, QUICK, REFERENCES, RIVALS
from churnsift.core.settings import Settings
from churnsift.pages.ui import controls, show
from churnsift.pages.ui.state import Visit

SLOT = "compare"
SHADE = f"background:{style.tint(style.ACCENT, 0.16)}"
CELLS = {"best": f"{SHADE};font-weight:700;text-decoration:underline", "tied": SHADE, "behind": ""}


@dataclass
class Record:
    """The visitor's latest comparison. Its job replaces `comparison` as lines finish."""

    question: Settings | None = None
    comparison: Comparison | None = None
    count: int | None = None  # until the visitor picks one, validation rows do


def record_of(visit: Visit) -> Record:
    return visit.remember(SLOT, None, Record)


def start(visit: Visit, table: Table, asked: Settings, methods: Sequence[str]) -> None:
    """Lines that already answer this question are kept."""
    record, job = record_of(visit), visit.jobs.get(SLOT)
    if job and not job.done:  # a second click, before the button was disabled
        return
    if record.question != asked:
        record.question, record.comparison = asked, None
    known = record.comparison.lines if record.comparison else ()

    def publish(comparison: Comparison) -> None:
        record.comparison = comparison

    visit.jobs.start(
        SLOT,
        None,
        lambda control: compare(table, asked, methods, control, asked.time_limit, publish, known),
    )


def method_ticks() -> list[str]:
    with st.container(gap=None):
        return [
            name
            for name, method in METHODS.items()
            if st.checkbox(
                method.title,
                name in QUICK,
                key=f"compare_{name}",
                help=method.idea,
                persist_state="session",
            )
        ]


def question(visit: Visit, table: Table) -> Settings:
    """The LP-SVM page's settings, with this page's cap and time limit."""
    with st.expander("More options"):
        most = st.number_input(
            "Up to this many attributes",
            1,
            100,
            MOST_ATTRIBUTES,
            key="compare_most",
            persist_state="session",
        )
        seconds = st.number_input(
            "Seconds for each method",
            1,
            3600,
            int(SECONDS),
            key="compare_seconds",
            help="For all its counts and its tuning. A search then gives its best so far.",
            persist_state="session",
        )
        controls.metric_box("Tune by")
        controls.model_kind()
    most = min(most, len(table.attributes))
    return visit.settings.but(c2=None, max_attributes=most, time_limit=seconds)


def measure_box() -> Measure:
    return st.selectbox(
        "Score on test rows",
        list(MEASURES),
        format_func=tables.title,
        key="compare_measure",
        help="Changes what is shown, and nothing that is chosen.",
        persist_state="session",
    )


def count_slider(record: Record, comparison: Comparison) -> int:
    counts = comparison.counts
    count = (record.count if record.count in counts else comparison.count) or counts[0]
    if len(counts) > 1:
        st.select_slider(
            "Attributes",
            counts,
            help="It starts at the fewest that are as good as any on validation rows.",
            **controls.bound("compare_count", count, lambda new: setattr(record, "count", new)),
        )
    return count


def plan(asked: Settings, methods: Sequence[str]) -> str:
    if not methods:
        return "Tick at least one method."
    return (
        f"{counted(len(methods), 'method')} will each choose up to "
        f"{counted(asked.max_attributes or 0, 'attribute')} from the same rows, in at most "
        f"{asked.time_limit:g} seconds each. They are tuned on validation rows and then scored on "
        "test rows. Read those scores as evidence: picking a model by them would flatter it."
    )


def roster(methods: Sequence[str]) -> None:
    rows = [(RIVALS[name].title, RIVALS[name].idea) for name in (*methods, *REFERENCES)]
    show.small_table(pd.DataFrame(rows, columns=["Line", "What it does"]))


def what_is_missing(is_stale: bool, waiting: Sequence[str]) -> str:
    if is_stale:
        return "The settings have changed since this run. Run the comparison again."
    titles = "; ".join(METHODS[name].title for name in waiting)
    return f"Not run to the end: {titles}. Run the comparison to add just these."


def answer(comparison: Comparison, measure: Measure, count: int) -> None:
    show.headline(tables.headline(comparison, measure, count))
    lines = [tables.context(comparison, measure)]
    if len(comparison.at(count)) > 1:
        agreed = tables.consensus(comparison, count)
        more = f" and {len(agreed) - 8} more" if len(agreed) > 8 else ""
        most = f"Most methods use {', '.join(agreed[:8])}{more}."
        lines.insert(0, most if agreed else "No attribute is used by most of the methods.")
    show.lines(lines)


def curves(record: Record, comparison: Comparison, measure: Measure, count: int) -> None:
    zoom = st.session_state.get("compare_zoom", False)
    figure = figures.curves(comparison, measure, count, zoom)
    show.chart(figure, "compare_curves", lambda clicked: setattr(record, "count", int(clicked)))
    st.toggle("Zoom in on the methods", key="compare_zoom", persist_state="session")


def table_one(comparison: Comparison, measure: Measure) -> None:
    def cell(standing: tables.Standing | None) -> str:
        if standing is None:
            return "<td></td>"
        text, look = tables.shown(standing.score.value, measure), CELLS[standing.verdict]
        return f'<td class="{standing.verdict}" style="padding:0.2rem 0.5rem;{look}">{text}</td>'

    show.heading(
        f"Test {MEASURES[measure]} by count",
        "Underlined: highest. Shaded: not clearly below it. Blank: the method gave no such model.",
    )
    head = "".join(f'<th style="padding-left:0.5rem">{count}</th>' for count in comparison.counts)
    rows = "".join(
        f'<tr><td style="padding:0.2rem 0;white-space:nowrap">{escape(method)}</td>'
        f"{''.join(cell(cells.get(count)) for count in comparison.counts)}</tr>"
        for method, cells in tables.table_one(comparison, measure).items()
    )
    table = f'<table class="cs-table"><tr><th>Attributes</th>{head}</tr>{rows}</table>'
    st.html(f'<div style="overflow-x:auto">{table}</div>')


def intervals(comparison: Comparison, measure: Measure, count: int) -> None:
    show.heading(
        f"95% intervals with {counted(count, 'attribute')}",
        "Ties are judged row by row, so a method can be behind although the intervals overlap.",
    )
    show.chart(figures.intervals(comparison, measure, count), "compare_intervals")


def agreement(comparison: Comparison, count: int) -> None:
    used = len(tables.agreement(comparison, count))
    cut = f" The {figures.MOST_ROWS} most used of {used}." if used > figures.MOST_ROWS else ""
    show.heading(
        f"Who uses what with {counted(count, 'attribute')}",
        f"The more methods pick an attribute, the safer the choice.{cut}",
    )
    show.chart(figures.agreement(comparison, count), "compare_agreement")


def run_times(comparison: Comparison) -> None:
    show.heading(
        "For all counts and all tuning, on one thread",
        "Proven: best by the method's own aim, at its tuned C1.",
    )
    show.small_table(tables.run_times(comparison))


def downloads(comparison: Comparison, measure: Measure, count: int) -> None:
    with st.container(horizontal=True):
        st.download_button(
            "Download CSV",
            lambda: files.to_csv(tables.results(comparison)),
            "comparison.csv",
            files.CSV_TYPE,
            on_click="ignore",
        )
        st.download_button(
            "Download Excel",
            lambda: files.to_excel(tables.sheets(comparison, measure, count)),
            "comparison.xlsx",
            files.EXCEL_TYPE,
            on_click="ignore",
        )
