"""The Compare page's controls and views."""

from collections.abc import Sequence
from functools import partial
from html import escape

import pandas as pd
import streamlit as st

from churnsift.core.base.wording import counted
from churnsift.core.comparison.methods.registry import QUICK, REFERENCES, method_spec, methods_for
from churnsift.core.comparison.run import (
    MOST_ATTRIBUTES,
    SECONDS,
    Comparison,
    shared_settings,
    title_of,
)
from churnsift.core.metrics.base import MEASURES, Measure, formatted
from churnsift.core.report.charts import comparison_charts as figures
from churnsift.core.report.charts import style
from churnsift.core.report.export.spreadsheets import to_csv, to_excel
from churnsift.core.report.text import comparison as tables
from churnsift.core.report.text import sentences
from churnsift.core.session.project.content import ComparisonState
from churnsift.core.settings import Settings
from churnsift.core.table.table import Table
from churnsift.pages.ui import controls, downloads, show, widgets
from churnsift.pages.ui.compare.running import SLOT
from churnsift.pages.ui.visit import state
from churnsift.pages.ui.visit.state import Visit

SHADE = f"background:{style.tint(style.ACCENT, 0.16)}"
CELLS = {"best": f"{SHADE};font-weight:700;text-decoration:underline", "tied": SHADE, "behind": ""}


def method_ticks(visit: Visit) -> list[str]:
    """Draw a checkbox for each method, and return those that are ticked."""
    ticked = []
    with st.container(gap=None):
        for name, method in methods_for(visit.settings.task).items():
            key, is_quick = f"compare_{name}", name in QUICK
            if widgets.stored_field(st.checkbox, method.title, key, is_quick, help=method.idea):
                ticked.append(name)
    return ticked


def question(visit: Visit, table: Table) -> Settings:
    """Draw the comparison's options, and return the settings that it is to run with."""
    most, set_most = controls.setting("max_attributes")
    most = most or MOST_ATTRIBUTES
    name, seconds, change = visit.choices.preference(
        "compare_seconds", int(SECONDS), range(1, 3601)
    )
    with st.expander("More options"):
        widgets.number("Up to this many attributes", "compare_most", most, set_most, (1, 100))
        help_ = "For all its counts and its tuning. A search then gives its best so far."
        widgets.number("Seconds for each method", name, seconds, change, (1, 3600), help=help_)
        controls.metric_box("Tune by")
        controls.shape()
        controls.loss()
        controls.epsilon_slider(table)
    most = min(most, len(table.attributes))
    return shared_settings(visit.config.settings_of(SLOT)).replace(
        max_attributes=most, time_limit=seconds
    )


def measure_box(visit: Visit) -> Measure:
    """Draw the choice of the test metric, and return it."""
    titles = {option: sentences.title(option) for option in visit.settings.target_type.measures}
    help_ = "Changes what is shown, and nothing that is chosen."
    measure: Measure = widgets.stored_select(
        "Score on test rows", "compare_measure", titles, help=help_
    )
    return measure


def count_slider(record: ComparisonState, comparison: Comparison) -> int:
    """Draw the slider for the number of attributes, and return that number."""
    counts = comparison.counts
    count = (record.count if record.count in counts else comparison.count) or counts[0]
    if len(counts) > 1:
        widgets.steps(
            "Attributes",
            "compare_count",
            {option: str(option) for option in counts},
            (count, str(count)),
            partial(setattr, record, "count"),
            help="It starts at the fewest that are as good as any on validation rows.",
        )
    return count


def plan(asked: Settings, methods: Sequence[str]) -> str:
    """Sentences on what the comparison will do."""
    if not methods:
        return "Tick at least one method."
    return (
        f"{counted(len(methods), 'method')} will each choose up to "
        f"{counted(asked.max_attributes or 0, 'attribute')} from the same rows, in at most "
        f"{asked.time_limit:g} seconds each. They are tuned on validation rows and then scored on "
        "test rows. Read those scores as evidence: picking a model by them would overstate it."
    )


def roster(methods: Sequence[str], asked: Settings) -> None:
    """Draw a table of the methods and the references, with what each does."""
    rows = [
        (title_of(name, bool(asked.forbid), asked.task), method_spec(name, asked.task).idea)
        for name in (*methods, *REFERENCES)
    ]
    show.small_table(pd.DataFrame(rows, columns=["Line", "What it does"]))


def what_is_missing(is_stale: bool, waiting: Sequence[str]) -> str:
    """A sentence on why the comparison needs to be run again."""
    if is_stale:
        return "The settings have changed since this run. Run the comparison again."
    titles = "; ".join(method_spec(name, state.current().settings.task).title for name in waiting)
    return f"Not run to the end: {titles}. Run the comparison to add just these."


def answer(comparison: Comparison, measure: Measure, count: int, running: bool) -> None:
    """Draw the headline, and the attributes that the leading methods agree on."""
    text = tables.headline(comparison, measure, count)
    show.headline(f"So far: {text[0].lower()}{text[1:]}" if running else text)
    lines = [tables.context(comparison, measure)]
    if len(comparison.at(count)) > 1:
        ranked = tables.standings(comparison, measure, count)
        leaders = [standing.line.method for standing in ranked if standing.verdict != "behind"]
        agreed = tables.consensus(comparison.only(leaders), count)
        who = "methods" if len(leaders) == len(ranked) else "leading methods"
        start = "The leading method uses" if len(leaders) == 1 else f"Most {who} use"
        more = f" and {len(agreed) - 8} more" if len(agreed) > 8 else ""
        most = f"{start} {state.current().names.joined(agreed[:8])}{more}."
        lines.insert(0, most if agreed else f"No attribute is used by most of the {who}.")
    show.lines(lines)


def curves(visit: Visit, comparison: Comparison, measure: Measure, count: int) -> None:
    """Draw each method's test score by count. A click picks a count."""
    name, zoom, change = visit.choices.preference("compare_zoom", True)
    figure = figures.curves(comparison, measure, count, zoom, visit.names)
    widgets.chart(figure, "compare_curves", partial(setattr, visit.compared, "count"))
    widgets.field(st.toggle, "Zoom in on the methods", name, zoom, change)


def results_by_count(comparison: Comparison, measure: Measure) -> None:
    """Draw the test scores by method and count, with the best and its ties marked."""

    def cell(standing: tables.MethodResult | None) -> str:
        if standing is None:
            return "<td></td>"
        text, look = formatted(standing.score.value, measure), CELLS[standing.verdict]
        return f'<td class="{standing.verdict}" style="padding:0.2rem 0.5rem;{look}">{text}</td>'

    show.heading(
        f"Test {MEASURES[measure]} by count",
        "Underlined: best. Shaded: not clearly worse. Blank: the method gave no such model.",
    )
    head = "".join(f'<th style="padding-left:0.5rem">{count}</th>' for count in comparison.counts)
    rows = "".join(
        f'<tr><td style="padding:0.2rem 0;white-space:nowrap">{escape(method)}</td>'
        f"{''.join(cell(cells.get(count)) for count in comparison.counts)}</tr>"
        for method, cells in tables.results_by_count(comparison, measure).items()
    )
    table = f'<table class="cs-table"><tr><th>Attributes</th>{head}</tr>{rows}</table>'
    st.html(f'<div style="overflow-x:auto">{table}</div>')


def intervals(comparison: Comparison, measure: Measure, count: int) -> None:
    """Draw each method's test score at one count, with its interval."""
    show.heading(
        f"95% intervals with {counted(count, 'attribute')}",
        "Ties are judged row by row, so a method can be behind although the intervals overlap.",
    )
    show.chart(
        figures.intervals(comparison, measure, count, state.current().names), "compare_intervals"
    )


def agreement(comparison: Comparison, count: int) -> None:
    """Draw which methods use which attributes at one count."""
    used = len(tables.agreement(comparison, count))
    cut = f" The {figures.MOST_ROWS} most used of {used}." if used > figures.MOST_ROWS else ""
    show.heading(
        f"Who uses what with {counted(count, 'attribute')}",
        f"The more methods pick an attribute, the safer the choice.{cut}",
    )
    show.chart(figures.agreement(comparison, count, state.current().names), "compare_agreement")


def run_times(comparison: Comparison) -> None:
    """Draw the time that each method took."""
    show.heading(
        "For all counts and all tuning, on one thread",
        "Proven: best by the method's own aim, at its tuned C1.",
    )
    show.small_table(tables.run_times(comparison))


def download_buttons(
    comparison: Comparison, measure: Measure, count: int, table: Table, asked: Settings, stale: bool
) -> None:
    """Draw the buttons that download the comparison as CSV and as Excel."""
    with st.container(horizontal=True):
        downloads.button(
            "Download CSV",
            "comparison.csv",
            lambda: to_csv(tables.results(comparison)),
            disabled=stale,
        )
        downloads.button(
            "Download Excel",
            "comparison.xlsx",
            lambda: to_excel(tables.sheets(comparison, measure, count, table, asked)),
            disabled=stale,
        )
