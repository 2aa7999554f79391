"""The explorer on a page: its component, and the routes for its slices and for Plotly.

The slices do not go through Streamlit, which would send them all again with every run of the page.
The browser asks for those that it lacks, and that also tells the server that someone is watching.
"""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import plotly
import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from churnsift.core.base.notices import Notice
from churnsift.core.report import web
from churnsift.pages.ui import widgets
from churnsift.pages.ui.downloads import OFF_DISK
from churnsift.pages.ui.remedies import ON_A_MODEL, on_page
from churnsift.pages.ui.visit import state
from churnsift.pages.ui.visit.jobs import Job

if TYPE_CHECKING:  # they import the solver
    from churnsift.core.report.explorer.base import Explorer
    from churnsift.core.study.result import Result

FOLDER = "churnsift-explorer"
PLOTLY = f"{FOLDER}/plotly-{plotly.__version__}.js"
WATCHED_SECONDS = 3.0  # after the browser's last request; it asks twice a second
_draw = st.components.v2.component(
    "explorer",
    html=web.text("explorer.html"),
    css=web.text("explorer.css"),
    js=web.script(Path(__file__).with_suffix(".js")),
    isolate_styles=False,
)


@dataclass(eq=False)
class Source:
    """An explorer that a browser can fetch slices from, with the job that is filling it."""

    explorer: "Explorer"
    job: Job[Any] | None = None
    token: str = field(default_factory=secrets.token_urlsafe)
    _asked_at: float = 0.0

    def __post_init__(self) -> None:
        _sources[self.token] = self

    def is_watched(self) -> bool:
        """Whether a browser has asked for news just now."""
        return time.monotonic() < self._asked_at + WATCHED_SECONDS

    def news(self, version: int) -> dict[str, Any]:
        """The slices that are newer than this version, and the job's progress while it runs."""
        self._asked_at, text = time.monotonic(), ""
        if (job := self.job) and not job.done:  # first, so that its last slices are not missed
            text = f"{job.control.progress.text or 'Starting'}: {job.control.progress.share:.0%}"
        return self.explorer.news(version) | {"progress": text}


# By secret token. Only a visit keeps a source alive, so it goes when the visitor's data does.
_sources: WeakValueDictionary[str, Source] = WeakValueDictionary()


def _worded(notice: Notice) -> str:
    """A caution's text. It names the control that remedies it, unless it has a button."""
    return notice.text if notice.code in ON_A_MODEL else on_page(notice)


def show(
    source: Source,
    at: dict[str, Any],
    result: "Result | None",
    on_move: Callable[..., object],
    running: bool = False,
) -> None:
    """Draw the explorer at the position `at`, whose `result` may still be unknown.

    When the user lets go, `on_move` gets the position's `c1`, `epsilon`, `c2` and `size`. Unlike
    other widgets, this one is not replaced when the server moves it. It numbers its reports, and
    takes the server's position only once the server has heard the last of them.
    """
    live = state.current().bindings.peek("explorer")
    last = live.value if live else None

    def change(report: dict[str, Any] | None) -> None:
        if report:
            on_move(*(report[name] for name in ("c1", "epsilon", "c2", "size")))

    content = source.explorer.content(at, result, running, _worded)
    data = {"content": content, "heard": last["number"] if last else 0, "plotly": PLOTLY}
    # Other controls need another explorer, such as when a number's ε gives way to churn.
    controls = len(content["sliders"]), bool(content["price"])
    how = {"options": controls, "read": lambda sent: sent.get("at") and dict(sent["at"])}
    with widgets.bound("explorer", last, change, **how) as key:
        data["feed"] = f"{FOLDER}/{source.token}"
        _draw(key=key, data=data, default={"at": None}, on_at_change=lambda: None)


def _serve_slices(request: Request) -> Response:
    source, since = (
        _sources.get(request.path_params["token"]),
        request.query_params.get("since", ""),
    )
    if source is None or not since.isdecimal():
        return Response(status_code=404)
    return JSONResponse(source.news(int(since)), headers=OFF_DISK)


def _serve_plotly(_: Request) -> Response:
    file = str(files("plotly") / "package_data" / "plotly.min.js")
    return FileResponse(file, headers={"Cache-Control": "max-age=31536000, immutable"})


# The first part is whatever base path the server runs under.
ROUTES = [
    Route(f"/{{base:path}}{PLOTLY}", _serve_plotly),
    Route(f"/{{base:path}}{FOLDER}/{{token}}", _serve_slices, methods=["POST"]),
]
