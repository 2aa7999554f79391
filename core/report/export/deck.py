"""PowerPoint slides with native charts: their layout, and nothing of what they say."""

import io
import re
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape
from itertools import chain
from typing import Any

import pandas as pd
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Inches, Pt

from churnsift.core.report.export.spreadsheets import to_excel
from churnsift.core.report.sections.section import Bars, Line, Section

WIDTH, HEIGHT, MARGIN = 13.333, 7.5, 0.6  # inches
TOP, BOTTOM = 1.65, 6.7  # of the body
INK, QUIET, GRID = "#20242B", "#59616D", "#E4E7EB"
TITLE_ONLY = 5  # of the default template's layouts

Box = tuple[float, float, float, float]  # left, top, width, height
WHOLE: Box = MARGIN, TOP, WIDTH - 2 * MARGIN, BOTTOM - TOP
LEFT: Box = MARGIN, TOP, 7.0, BOTTOM - TOP
RIGHT: Box = 7.9, TOP, WIDTH - MARGIN - 7.9, BOTTOM - TOP


def _plain(text: str) -> str:
    """Replace control characters, which XML does not allow. A hyphen before a number becomes a
    minus sign, after which no line breaks."""
    return re.sub(r"(?<![^ (])-(?=\d)", "−", re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text))


def _colour(code: str) -> RGBColor:
    return RGBColor.from_string(code[1:].upper())


def _font_size(texts: Sequence[str], box: Box, largest: int, letter: float = 0.58) -> int:
    """The largest font size, up to `largest` points, at which these paragraphs fit in `box`.

    Viewers shrink text to fit only once it is edited, so the size is worked out here. `letter` is a
    letter's width in a wide font, as a share of the size.
    """
    for size in range(largest, 8, -1):
        letters = (box[2] - 0.2) * 72 / (letter * size)
        lines = sum(len(textwrap.wrap(text, int(letters))) for text in texts)
        if (1.22 * lines + 0.6 * (len(texts) - 1)) * size <= (box[3] - 0.1) * 72:
            return size
    return 8


def _write(frame: Any, lines: Sequence[Line], size: int, colour: str) -> None:
    """Write paragraphs into a text frame."""
    frame.word_wrap = True
    for k, line in enumerate(lines):
        paragraph = frame.add_paragraph() if k else frame.paragraphs[0]
        paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, Pt(0.6 * size if k else 0)
        for text, is_bold in ((line.lead, True), (line.text, False)):
            if text:
                run = paragraph.add_run()
                run.text, run.font.bold, run.font.size = _plain(text), is_bold, Pt(size)
                run.font.color.rgb = _colour(colour)


def _fill(part: Any, colour: str) -> None:
    part.format.fill.solid()
    part.format.fill.fore_color.rgb = _colour(colour)


class Slide:
    """One slide, to which text and a chart are added."""

    def __init__(self, slide: Any) -> None:
        self._shapes = slide.shapes

    def text(self, lines: Sequence[Line], box: Box, size: int = 18, colour: str = INK) -> None:
        """Write paragraphs in a box, at this size or at the largest that fits."""
        lines = [line for line in lines if any(line)]
        frame = self._shapes.add_textbox(*map(Inches, box)).text_frame
        _write(
            frame, lines, _font_size([line.lead + line.text for line in lines], box, size), colour
        )

    def footnote(self, text: str) -> None:
        """Write small print at the bottom."""
        self.text([Line(text)], (MARGIN, BOTTOM + 0.05, WHOLE[2], 0.6), 12, QUIET)

    def _new_chart(self, bars: Bars) -> Any:
        labels = [_plain(label) or " " for label in bars.labels]
        data = CategoryChartData(escape(bars.number_format))
        data.categories = labels
        for name, values in bars.series.items():
            data.add_series(name, values)
        kind = XL_CHART_TYPE.COLUMN_CLUSTERED if bars.axis_title else XL_CHART_TYPE.BAR_CLUSTERED
        chart = self._shapes.add_chart(kind, *map(Inches, LEFT), data).chart
        # The library's own workbook would run a label such as =1+2 as a formula.
        sheet = pd.DataFrame({" ": labels, **bars.series})
        chart.part.chart_workbook.update_from_xlsx_blob(to_excel({"Sheet1": sheet}))
        return chart

    def bars(self, bars: Bars) -> None:
        """Draw a bar chart on the left."""
        chart, values = self._new_chart(bars), list(chain(*bars.series.values()))
        chart.font.size, chart.font.color.rgb = Pt(14 if len(values) <= 12 else 11), _colour(INK)
        chart.has_title, chart.has_legend = bool(bars.title), len(bars.series) > 1
        if chart.has_title:
            _write(chart.chart_title.text_frame, [Line("", bars.title)], 15, INK)
        if chart.has_legend:
            chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
        labels, axis, plot = chart.category_axis, chart.value_axis, chart.plots[0]
        labels.format.line.color.rgb, labels.major_tick_mark = _colour(GRID), XL_TICK_MARK.NONE
        labels.reverse_order = not bars.axis_title
        labels.tick_label_position = XL_TICK_LABEL_POSITION.LOW
        axis.visible = axis.has_major_gridlines = False
        axis.minimum_scale = None if min(values) < 0 else 0
        plot.gap_width, plot.has_data_labels, plot.vary_by_categories = 45, True, False
        numbers = plot.data_labels
        numbers.show_value, numbers.position = True, XL_LABEL_POSITION.OUTSIDE_END
        numbers.number_format, numbers.number_format_is_linked = bars.number_format, False
        if bars.axis_title:
            _write(labels.axis_title.text_frame, [Line(bars.axis_title)], 14, QUIET)
            numbers.font.size = Pt(12)
        plot.series[0].invert_if_negative = False
        _fill(plot.series[0], bars.colours[0])
        parts = plot.series if chart.has_legend else plot.series[0].points
        for part, colour in zip(parts, bars.colours, strict=True):
            _fill(part, colour)


class Deck:
    """A widescreen PowerPoint file."""

    def __init__(self, title: str) -> None:
        self._file = Presentation()
        self._file.slide_width, self._file.slide_height = Inches(WIDTH), Inches(HEIGHT)
        about = self._file.core_properties
        about.title, about.comments = _plain(title)[:250], ""
        about.author = about.last_modified_by = "churnsift"
        about.created = about.modified = datetime.now(UTC)
        # The template is 4 by 3, and a slide that the user adds must fit too.
        for layout in (self._file.slide_master, *self._file.slide_layouts):
            for shape in layout.placeholders:
                if shape._element.spPr.xfrm is not None:
                    shape.left, shape.width = (v * 4 // 3 for v in (shape.left, shape.width))

    def slide(self, title: str, box: Box = (MARGIN, 0.4, WHOLE[2], 1.1), size: int = 28) -> Slide:
        """Add a slide that has only a title."""
        slide = self._file.slides.add_slide(self._file.slide_layouts[TITLE_ONLY])
        shape = slide.shapes.title
        shape.left, shape.top, shape.width, shape.height = map(Inches, box)
        shape.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        _write(shape.text_frame, [Line("", title)], _font_size([title], box, size, 0.64), INK)
        return Slide(slide)

    def section(self, section: Section) -> None:
        """Add a slide with a section's finding as its title, its bars, and its text beside them."""
        slide = self.slide(section.finding or section.heading)
        if section.finding:
            slide.text([Line(section.heading)], (MARGIN, 0.12, WHOLE[2], 0.42), 14, QUIET)
        if section.bars:
            slide.bars(section.bars)
        slide.text([*section.beside_bars, *section.lines], RIGHT if section.bars else WHOLE)
        slide.footnote(section.footnote)

    def to_bytes(self) -> bytes:
        """The content of the .pptx file."""
        self._file.save(out := io.BytesIO())
        return out.getvalue()
