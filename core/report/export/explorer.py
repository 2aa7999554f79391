"""The explorer and Present's picture as one HTML file that needs no network.

It holds scores, attributes' names and counts of large groups, and no customer rows.
"""

from datetime import UTC, datetime
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from churnsift.core.base.control import Control
from churnsift.core.base.release import RELEASE
from churnsift.core.report import web
from churnsift.core.report.explorer.base import Explorer
from churnsift.core.report.explorer.feed import Json
from churnsift.core.report.explorer.picture import USUAL_PERCENT, opening_count, picture_content
from churnsift.core.report.text import presentation
from churnsift.core.study.models_by_count import models_by_count
from churnsift.core.study.result import Result

TEMPLATE = Path(__file__).with_name("explorer.html.j2")


def _picture(explorer: Explorer, result: Result, control: Control) -> Json | None:
    """Present's picture of a result, unless its kind of label has none, or no attribute helps."""
    table, asked = result.table, result.settings
    if not table.target_type.offers("present"):
        return None
    _, models = models_by_count(table, asked, result, (), control)
    if not (scenes := presentation.scenes(result, models, None, control)):
        return None
    start = opening_count(scenes, len(result.attributes)), USUAL_PERCENT
    return picture_content(table, asked, scenes, explorer.names, None) | {"start": start}


def to_html(explorer: Explorer, at: Json, result: Result, control: Control) -> str:
    """The page, with the slices that the explorer has. It opens at `at`, on `result`."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(
        table=result.table,
        written=f"{datetime.now(UTC):%Y-%m-%d} by churnsift {RELEASE}",
        data={
            "content": explorer.content(at, result),
            "news": explorer.news(0),
            "picture": _picture(explorer, result, control),
        },
        text=web.text,
        script=web.script(web.HERE / "offline.js"),
        plotly=get_plotlyjs(),
    )
