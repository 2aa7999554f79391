"""Reading from the databases that the server's operator has named in Streamlit's secrets."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError, OptionError
from churnsift.core.io import database
from churnsift.pages.ui import progress, widgets
from churnsift.pages.ui.data.forms import plain
from churnsift.pages.ui.remedies import on_page
from churnsift.pages.ui.visit.state import Visit

Take = Callable[[str, bytes], object]
SLOT = "query"


def connections() -> dict[str, Mapping[str, Any]]:
    """The SQL connections in the secrets, by name, in the form that `st.connection` takes: a `url`,
    or a `dialect` with the URL's other parts."""
    section: Any = {}
    with suppress(StreamlitSecretNotFoundError):
        section = st.secrets.to_dict().get("connections", {})
    entries = section.items() if isinstance(section, Mapping) else ()
    return {
        name: entry
        for name, entry in entries
        if isinstance(entry, Mapping) and ("url" in entry or "dialect" in entry)
    }


def _url(connection: Mapping[str, Any]) -> str:
    from sqlalchemy import URL

    if "url" in connection:
        return str(connection["url"])
    driver = "+".join(str(connection[key]) for key in ("dialect", "driver") if key in connection)
    parts = {
        key: str(connection[key])
        for key in ("username", "password", "host", "database")
        if key in connection
    }
    try:
        port = int(connection["port"]) if "port" in connection else None
        url = URL.create(driver, port=port, query=connection.get("query", {}), **parts)
    except (TypeError, ValueError):
        raise OptionError(
            "This connection's settings are wrong. Tell whoever runs this server."
        ) from None
    return url.render_as_string(hide_password=False)


def button(visit: Visit, records: bool = False) -> None:
    """Draw the form that reads a query's rows, if the server has any connection.

    A visitor chooses a connection by its name, and never sees or gives an address.
    """
    if not (known := connections()):
        return

    def start() -> None:
        name, query = visit.choices.preferences["connection"], visit.query

        def work(control: Control) -> tuple[str, bytes]:
            control.report(f"Reading from {name}")
            url = _url(known[name])
            table = database.table_name(url, query) or name
            return f"{table}.parquet", database.as_parquet(url, query, records, control)

        visit.jobs.start(SLOT, None, work)

    with st.popover("Read from a database", key=f"database_{id(visit.jobs.get(SLOT))}"):
        widgets.stored_select("Connection", "connection", plain(list(known)), width=460)
        label, change = "A table's name, or a SELECT", partial(setattr, visit, "query")
        widgets.field(st.text_area, label, "query", visit.query, change, height=120, width=460)
        widgets.button("Read it", "run_query", start, type="primary")


def deliver(visit: Visit, take: Take) -> None:
    """Show a running query's progress. At its end, call `take` with a file name and content."""
    if (job := visit.jobs.get(SLOT)) is None:
        return
    if not progress.wait(job, 1.0):
        progress.watch(job, was_running=True)
        return
    visit.jobs.clear(SLOT)
    try:
        if job.value:
            take(*job.value)
        elif job.error:
            visit.bindings.tell(job.error, "error")
    except InputError as error:
        visit.bindings.tell(on_page(error.notice), "error")
    st.rerun()
