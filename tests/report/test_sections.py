"""A section is the same finding on a page, in the report and on a slide."""

import io

import pandas as pd
from pptx import Presentation

from churnsift.core.report.export.deck import Deck
from churnsift.core.report.sections.markup import section_html
from churnsift.core.report.sections.section import Line, Section

SECTION = Section("Topic", "Most <b>left</b>.", [Line("are examples.", "Prices ")], "Of 10 & more.")


def test_every_medium_has_the_finding_its_lines_and_its_footnote():
    html = section_html(SECTION)
    for words in ("Most &lt;b&gt;left&lt;/b&gt;.", "<b>Prices </b>are examples.", "10 &amp; more"):
        assert words in html
    (deck := Deck("A deck")).section(SECTION)
    (slide,) = Presentation(io.BytesIO(deck.to_bytes())).slides
    texts = [shape.text_frame.text for shape in slide.shapes]
    assert texts == ["Most <b>left</b>.", "Topic", "Prices are examples.", "Of 10 & more."]


def test_a_verdict_has_its_colour():
    assert 'class="cs-note cs-warning"' in section_html(Section("", "A gap.", tone="warning"))
    assert "cs-note" not in section_html(SECTION)


def test_a_line_break_in_a_value_shows_as_a_space():
    table = pd.DataFrame({"Sales\tregion": ["North\r\nEast"], "Rows": [3]})
    html = section_html(Section("", tables=[table]))
    assert "<td>North East</td>" in html and "<th>Sales region</th>" in html
