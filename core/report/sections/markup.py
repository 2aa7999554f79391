"""A section as HTML, for the dashboard and for the report. Each has its own style sheet."""

import re
from html import escape

import pandas as pd

from churnsift.core.report.sections.section import Groups, Section

BREAKS = re.compile(r"[\t\n\r]+")


def table_html(frame: pd.DataFrame) -> str:
    """A frame as an HTML table. Every cell is escaped, and none is shortened."""
    # pandas would write a line break or a tab as its backslash code.
    frame = frame.replace(BREAKS, " ", regex=True).rename(
        columns=lambda name: BREAKS.sub(" ", name)
    )
    with pd.option_context("display.max_colwidth", None):
        return str(frame.to_html(index=False, border=0, classes="cs-table", na_rep=""))


def group_items(groups: Groups, highest: float) -> str:
    """An HTML `<li>` for each group, with a bar that has its full length at the rate `highest`."""
    items = []
    for driver in groups.drivers:
        bar = ""
        if driver.rate is not None:
            lengths = f"--r:{driver.rate / highest:.2%};--m:{groups.overall / highest:.2%}"
            bar = f'<i style="--c:{groups.colours[driver.attribute]};{lengths}"></i>'
        items.append(
            f'<li data-attribute="{escape(driver.attribute)}"><b>{escape(driver.title)}</b>'
            f"<span>: {escape(driver.count + driver.against)}</span>{bar}"
            f"<small>{escape(driver.note)}</small></li>"
        )
    return "".join(items)


def section_html(section: Section) -> str:
    """All of a section but its heading and its figure, which each medium draws in its own way."""
    parts = []
    if section.finding:
        look = f' class="cs-note cs-{section.tone}"' if section.tone else ""
        parts.append(f"<p{look}><b>{escape(section.finding)}</b></p>")
    parts += [f"<p><b>{escape(lead)}</b>{escape(text)}</p>" for text, lead in section.lines if text]
    footnote = section.footnote
    if groups := section.groups:
        parts.append(f'<ul class="cs-groups">{group_items(groups, groups.highest)}</ul>')
        footnote += " The line across the bars marks everyone's rate."
    parts += map(table_html, section.tables)
    if footnote:
        parts.append(f'<p class="cs-aside">{escape(footnote)}</p>')
    return "".join(parts)
