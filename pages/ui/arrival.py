"""Which visit a browser tab shows.

A user's *work* is one `Visit`. The server holds it for a while even when no tab shows it. The
address names the visit, and the browser's cookie must show that it is this browser's.
"""

import os
import secrets
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from churnsift.core.base.errors import InputError
from churnsift.core.base.files import read_up_to
from churnsift.core.schema.limits import MAX_FILE_BYTES
from churnsift.core.session.project.archive import AT_START
from churnsift.pages.ui.remedies import on_page
from churnsift.pages.ui.visit import cookie, link, sign_in, visitors
from churnsift.pages.ui.visit.state import Visit
from churnsift.pages.ui.visit.visitors import register

NOT_HERE = (
    "The work that this address named is not here. It is held only for the browser that made it, "
    "for a limited time, and not across a restart of the server. Open its project on the Data "
    "page, or load the table again."
)


def owner() -> str:
    """Whose work this tab may show: its browser's cookie, with the signed-in user if there is one.

    Without the cookie, the owner lasts only as long as the session.
    """
    browser = cookie.of_browser() or st.session_state.setdefault("owner", secrets.token_hex())
    return f"{browser} {sign_in.user()}"


def _show(visit: Visit) -> Visit:
    """Make a visit this tab's. If another tab is showing it, this one gets a copy."""
    context = get_script_run_ctx()
    assert context
    take = partial(register.take, owner=owner(), session=context.session_id, now=time.monotonic())
    if not take(visit):
        from churnsift.pages.ui import projects  # it imports the solver

        take(visit := projects.copy_of(visit))
        visit.bindings.tell("This work is open in another tab, so this tab has its own copy.")
    st.session_state["visit"] = visit
    return visit


def _started_with() -> Visit | None:
    """The visit that opens `--project`. Only the first visitor from the server's machine gets
    it."""
    host = urlsplit(f"//{st.context.headers.get('host')}").hostname
    is_local = host in ("localhost", "127.0.0.1", "::1") and st.context.ip_address is None
    if not is_local or not (path := os.environ.pop(AT_START, None)):
        return None
    visit = Visit()
    visit.leave_for = lambda: open_project(read_up_to(path, MAX_FILE_BYTES), Path(path).name)
    return visit


def open_project(content: bytes, name: str) -> Visit:
    """A new visit with the work in a project file."""
    from churnsift.pages.ui import projects  # it imports the solver

    return projects.open_file(content, name)


def _arrive(page: str) -> Visit:
    """The visit for a new session: the one that its address names, or the browser's latest, or a
    new one."""
    query = link.query()
    held_visits = [held.visit for held in register.of(owner())]
    named = next((visit for visit in held_visits if [visit.key] == query.get(link.WORK)), None)
    if named and link.names_same_demo(named, query):
        visit = _show(named)
        with visit.lock:
            link.read_edits(visit, page, query)
        return visit
    if "demo" not in query and (first := _started_with()):
        return _show(first)
    if held_visits and not query:
        return _show(held_visits[0])
    link.read_link(visit := Visit(), page, query)
    if link.WORK in query and visit.is_empty:
        visit.bindings.tell(NOT_HERE)
    return _show(visit)


def visit_of_tab(page: str) -> Visit:
    """The visit that this tab shows, which is found or made on its first run."""
    context, visit = get_script_run_ctx(), st.session_state.get("visit")
    if context and visit and visit.session in (None, context.session_id):
        return _show(visit)
    return _arrive(page)


def move_on(visit: Visit) -> Visit:
    """Return the visit to show: `visit`, or the one that the user has asked to switch to.

    An action asks by setting `visit.leave_for`, such as to return to earlier work. The server still
    holds the visit that is left. If the other visit cannot be opened, the tab stays and shows the
    error.
    """
    if (make := visit.leave_for) is None:
        return visit
    with st.spinner("Opening"):
        # No Streamlit call between these, or an interruption could lose what was made.
        visit.leave_for = None
        try:
            other = make()
        except InputError as error:
            unchanged = "" if visit.is_empty else " Your work is unchanged."
            visit.bindings.tell(on_page(error.notice) + unchanged, "error")
        else:
            visit.leave_for = lambda: other
    if visit.leave_for is None:
        return visit
    other, visit.leave_for, visit.session = _show(other), None, ""
    return other


def forget(owner: str) -> Visit:
    """Drop all of a browser's work, and return an empty visit that says so."""
    visitors.forget(owner)
    visit = Visit()
    visit.bindings.tell("Your data is forgotten, for every tab of this browser.", "good")
    return visit
