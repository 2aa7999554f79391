"""PowerPoint slides with native charts: their layout, and nothing of what they say."""

import io
import re
import textwrap
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from html import escape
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

WIDTH, HEIGHT, MARGIN = 13.333, 7.5, 0.6  # inches
TOP, BOTTOM = 1.65, 6.7  # of the body
INK, QUIET, GRID = "#20242B", "#59616D", "#E4E7EB"
TITLE_ONLY = 5  # of the default template's layouts

Box = tuple[float, float, float, float]  # left, top, width, height
Line = tuple[str, str]  # a paragraph's bold start, and its rest
WHOLE: Box = MARGIN, TOP, WIDTH - 2 * MARGIN, BOTTOM - TOP
LEFT: Box = MARGIN, TOP, 7.0, BOTTOM - TOP
RIGHT: Box = 7.9, TOP, WIDTH - MARGIN - 7.9, BOTTOM - TOP


def _plain(text: str) -> str:
    """XML has no control characters."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)


def _colour(code: str) -> RGBColor:
    return RGBColor.from_string(code[1:].upper())


def _fitting(texts: Sequence[str], box: Box, largest: int, letter: float = 0.58) -> int:
    """The largest type, in points, at which these paragraphs fit. Viewers shrink text only once
    it is edited. `letter` is a letter's width in a wide font, as a share of the size."""
    for size in range(largest, 8, -1):
        letters = (box[2] - 0.2) * 72 / (letter * size)
        lines = sum(len(textwrap.wrap(text, int(letters))) for text in texts)
        if (1.22 * lines + 0.6 * (len(texts) - 1)) * size <= (box[3] - 0.1) * 72:
            return size
    return 8


def _write(frame: Any, lines: Sequence[Line], size: int, colour: str) -> None:
    frame.word_wrap = True
    for k, line in enumerate(lines):
        paragraph = frame.add_paragraph() if k else frame.paragraphs[0]
        paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, Pt(0.6 * size * bool(k))
        for text, is_bold in zip(line, (True, False), strict=True):
            if text:
                run = paragraph.add_run()
                run.text, run.font.bold, run.font.size = _plain(text), is_bold, Pt(size)
                run.font.color.rgb = _colour(colour)


class Slide:
    def __init__(self, slide: Any) -> None:
        self._shapes = slide.shapes

    def text(self, lines: Sequence[Line], box: Box, size: int = 18, colour: str = INK) -> None:
        lines = [line for line in lines if any(line)]
        frame = self._shapes.add_textbox(*map(Inches, box)).text_frame
        _write(frame, lines, _fitting(["".join(line) for line in lines], box, size), colour)

    def footnote(self, text: str) -> None:
        self.text([("", text)], (MARGIN, BOTTOM + 0.05, WHOLE[2], 0.6), 12, QUIET)

    def _chart(
        self,
        kind: Any,
        labels: Sequence[str],
        series: Mapping[str, Sequence[float]],
        box: Box,
        form: str,
    ) -> Any:
        labels, data = [_plain(label) or " " for label in labels], CategoryChartData(escape(form))
        data.categories = labels
        for name, values in series.items():
            data.add_series(name, list(values))
        chart = self._shapes.add_chart(kind, *map(Inches, box), data).chart
        # The library's own workbook would run a label such as =1+2 as a formula.
        sheet = pd.DataFrame({" ": labels, **{name: list(v) for name, v in series.items()}})
        chart.part.chart_workbook.update_from_xlsx_blob(to_excel({"Sheet1": sheet}))
        chart.font.size, chart.font.color.rgb = Pt(14), _colour(INK)
        chart.has_title, chart.has_legend = False, len(series) > 1
        if chart.has_legend:
            chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
        chart.category_axis.format.line.color.rgb = _colour(GRID)
        chart.category_axis.major_tick_mark = XL_TICK_MARK.NONE
        return chart

    def bars(
        self,
        labels: Sequence[str],
        series: Mapping[str, Sequence[float]],
        colours: Sequence[str],
        form: str,
        box: Box = LEFT,
    ) -> None:
        """`colours` are those of several series, or of the bars of one."""
        chart = self._chart(XL_CHART_TYPE.BAR_CLUSTERED, labels, series, box, form)
        chart.font.size = Pt(14 if len(labels) * len(series) <= 12 else 11)
        chart.category_axis.reverse_order = True
        axis, plot = chart.value_axis, chart.plots[0]
        axis.visible, axis.has_major_gridlines, axis.minimum_scale = False, False, 0
        plot.gap_width, plot.has_data_labels, plot.vary_by_categories = 55, True, False
        plot.data_labels.show_value, plot.data_labels.position = True, XL_LABEL_POSITION.OUTSIDE_END
        plot.data_labels.number_format, plot.data_labels.number_format_is_linked = form, False
        parts = plot.series if len(series) > 1 else plot.series[0].points
        for part, colour in zip(parts, colours, strict=True):
            part.format.fill.solid()
            part.format.fill.fore_color.rgb = _colour(colour)

    def columns(
        self,
        labels: Sequence[str],
        name: str,
        values: Sequence[float],
        marked: int,
        colours: tuple[str, str],
        form: str,
        across: str,
    ) -> None:
        """Upright bars, of which one has the second colour."""
        chart = self._chart(XL_CHART_TYPE.COLUMN_CLUSTERED, labels, {name: values}, LEFT, form)
        chart.has_title, plot = True, chart.plots[0]
        _write(chart.chart_title.text_frame, [(name, "")], 15, INK)
        _write(chart.category_axis.axis_title.text_frame, [("", across)], 14, QUIET)
        chart.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
        chart.value_axis.visible = chart.value_axis.has_major_gridlines = False
        chart.value_axis.minimum_scale = None if min(values) < 0 else 0
        plot.gap_width, plot.has_data_labels, plot.vary_by_categories = 35, True, False
        plot.data_labels.show_value, plot.data_labels.position = True, XL_LABEL_POSITION.OUTSIDE_END
        plot.data_labels.number_format, plot.data_labels.number_format_is_linked = form, False
        plot.data_labels.font.size, own = Pt(12), plot.series[0]
        own.invert_if_negative = False
        for part, colour in ((own, colours[0]), (own.points[marked], colours[1])):
            part.format.fill.solid()
            part.format.fill.fore_color.rgb = _colour(colour)


class Deck:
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
        slide = self._file.slides.add_slide(self._file.slide_layouts[TITLE_ONLY])
        shape = slide.shapes.title
        shape.left, shape.top, shape.width, shape.height = map(Inches, box)
        shape.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        _write(shape.text_frame, [(title, "")], _fitting([title], box, size, 0.64), INK)
        return Slide(slide)

    def to_bytes(self) -> bytes:
        self._file.save(out := io.BytesIO())
        return out.getvalue()
