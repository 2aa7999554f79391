"""Files for the user, made from the page as it stands after everything typed before the click.

Streamlit's own button hands out the file of the page as last drawn, which a typed value has not yet
reached. Here the press goes to the server, which then tells the browser what to fetch.
"""

import logging
import secrets
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from churnsift.core.base.errors import InputError
from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit import state
from churnsift.pages.ui.visit.state import Download

FOLDER = "churnsift-download"
# No cache may keep a download, and nginx would otherwise buffer a large one in a temporary file.
OFF_DISK = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


# By secret token. Only a visit keeps a download alive, so it goes when the visitor's data does.
_waiting: WeakValueDictionary[str, Download] = WeakValueDictionary()


def button(label: str, file_name: str, make: Callable[[], bytes | str], **look: Any) -> None:
    """Draw a button that downloads a file. `make` is called later, in another thread."""
    visit = state.current()

    def order() -> None:
        token = secrets.token_urlsafe()
        _waiting[token] = visit.downloads[token] = Download(file_name, make)

    widgets.button(label, f"download_{file_name}", order, **look)


def waiting(visit: state.Visit) -> dict[str, str]:
    """The relative address and the name of each file that the browser has yet to fetch."""
    visit.downloads = {token: file for token, file in visit.downloads.items() if token in _waiting}
    return {f"{FOLDER}/{token}": file.name for token, file in visit.downloads.items()}


def _serve(request: Request) -> Response:
    """Make and send the file that a token names. Each token works once."""
    if (download := _waiting.pop(request.path_params["token"], None)) is None:
        return PlainTextResponse("It is no longer on offer. Press the button again.", 404)
    try:
        content = download.make()
    except InputError as error:
        return PlainTextResponse(str(error), 422)
    except Exception as error:
        logging.getLogger("churnsift").exception("A download failed")
        return PlainTextResponse(f"{type(error).__name__}; the server's log has the details.", 500)
    return Response(content, 200, OFF_DISK, "application/octet-stream")


# The first part is whatever base path the server runs under.
ROUTE = Route(f"/{{base:path}}{FOLDER}/{{token}}", _serve, methods=["POST"])
