"""Drawing. Streamlit reads most text as Markdown, so a user's text goes through these instead."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, Literal, NamedTuple

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from churnsift.core.base.notices import Notice
from churnsift.core.report.charts.style import CONFIG
from churnsift.core.report.sections.markup import section_html, table_html
from churnsift.core.report.sections.section import Section
from churnsift.core.schema.display import Names
from churnsift.pages.ui.remedies import on_page

Tone = Literal["info", "good", "warning", "error"]


class Figure(NamedTuple):
    """One number of the row under a headline."""

    label: str
    value: str
    context: str = ""


def headline_html(text: str) -> str:
    """The HTML of a page's headline. Join such parts to draw them as one element."""
    return f'<h1 class="cs-headline">{escape(text)}</h1>'


def lead_html(text: str) -> str:
    """The HTML of the paragraph under a headline."""
    return f'<p class="cs-lead">{escape(text)}</p>'


def chips_html(columns: Iterable[str], colours: Mapping[str, str], names: Names) -> str:
    """The HTML of a row of attributes, each in its colour."""
    chips = (
        f'<span class="cs-chip" style="--c:{colours[name]}" title="{escape(name)}">'
        f"{escape(names(name))}</span>"
        for name in columns
    )
    return f'<div class="cs-chips">{"".join(chips)}</div>'


def figures_html(numbers: Sequence[Figure]) -> str:
    """The HTML of a row of key numbers."""
    cells = (
        f"<div><span>{escape(label)}</span><b>{escape(value)}</b><span>{escape(context)}</span></div>"
        for label, value, context in numbers
    )
    return f'<div class="cs-figures">{"".join(cells)}</div>'


def headline(text: str) -> None:
    """Draw the sentence that leads a page."""
    st.html(headline_html(text))


def note(text: str | Notice, tone: Tone = "info") -> None:
    """Draw a note, coloured by its tone."""
    role = "alert" if tone in ("warning", "error") else "status"
    st.html(f'<div class="cs-note cs-{tone}" role="{role}">{escape(on_page(text))}</div>')


def figures(numbers: Sequence[Figure]) -> None:
    """Draw a row of key numbers."""
    st.html(figures_html(numbers))


def heading(text: str, detail: str = "") -> None:
    """Draw a heading, with any detail in smaller type beside it."""
    st.html(f'<h2 class="cs-heading">{escape(text)} <span>{escape(detail)}</span></h2>')


def verdict(text: str) -> None:
    """Draw the sentences that lead a tab."""
    st.html(f'<p class="cs-verdict">{escape(text)}</p>')


def aside(text: str) -> None:
    """Draw a caption that may hold a user's text."""
    st.html(f'<p class="cs-aside">{escape(text)}</p>')


def lines(texts: Iterable[str | Notice]) -> None:
    """Draw a list, with one item for each text."""
    items = "".join(f"<li>{escape(on_page(text))}</li>" for text in texts)
    st.html(f'<ul class="cs-lines">{items}</ul>')


def small_table(frame: pd.DataFrame) -> None:
    """Draw a table whose cells wrap and are all visible, unlike in `st.dataframe`."""
    st.html(table_html(frame))


def section(part: Section) -> None:
    """Draw a section of the report, below a heading that the page has given it."""
    st.html(f'<div class="cs-section">{section_html(part)}</div>')


def chart(figure: go.Figure, key: str) -> None:
    """Draw a chart that takes no clicks. `widgets.chart` draws one that does."""
    st.plotly_chart(figure, key=key, config=CONFIG)


def row(**look: Any) -> DeltaGenerator:
    """A container whose elements stand side by side, centred on one line."""
    return st.container(horizontal=True, vertical_alignment="center", **look)


def cards(texts: Mapping[str, str]) -> None:
    """Draw each title with its text below it, side by side. The texts are Markdown."""
    for place, (title, text) in zip(
        st.columns(len(texts), gap="large"), texts.items(), strict=True
    ):
        with place:
            heading(title)
            st.caption(text)


def code_span(text: str) -> str:
    """A user's text for a widget's label. That is Markdown, where only a code span is literal."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


def stale(is_stale: bool, key: str) -> DeltaGenerator:
    """A container that is dimmed if `is_stale`, because its content is for earlier settings."""
    if is_stale:
        st.html(f"<style>.st-key-{key} {{opacity: 0.4; filter: grayscale(0.7)}}</style>")
    else:
        st.html("<style></style>")  # the same elements either way, so that charts stay mounted
    return st.container(key=key)
