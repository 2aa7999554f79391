"""What happens once, when the server starts."""

import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.formparsers import MultiPartParser

from churnsift.core.base.errors import InputError
from churnsift.pages.ui.visit import sign_in, visitors


def check() -> None:
    """Exit with status 2 if the server's sign-in or `CHURNSIFT_HOLD_MINUTES` is set up wrongly."""
    try:
        sign_in.check_setup()
        visitors.hold_minutes()
    except InputError as error:
        print(f"churnsift: {error}", file=sys.stderr)
        sys.exit(2)


def _address() -> str:
    option = st.get_option
    host = option("server.address")
    host = "localhost" if host in (None, "", "0.0.0.0", "::") else host
    scheme = "https" if option("server.sslCertFile") else "http"
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}:{option('server.port')}/{option('server.baseUrlPath').strip('/')}"


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """While the server runs, sweep out old work. At its start, open a browser unless headless."""
    MultiPartParser.spool_max_size = 0  # no limit: a larger upload would go to a temporary file
    ended = threading.Event()
    threading.Thread(target=visitors.patrol, args=(ended,), daemon=True).start()
    if not st.get_option("server.headless"):  # Streamlit opens none for an `st.App`
        threading.Thread(target=webbrowser.open, args=(_address(),), daemon=True).start()
    yield
    ended.set()
