"""What happens around every page: sign-in, style, the link, and warming the solver."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from churnsift.core.data.demos import DEMOS
from churnsift.core.data.table import Table
from churnsift.core.errors import InputError
from churnsift.pages.ui import link, show, state, visitors
from churnsift.pages.ui.jobs import Job

STYLE = f"<style>{Path(__file__).with_name('style.css').read_text()}</style>"
_warm: list[Job[None]] = []
_lock = threading.Lock()


def _warm_up(_: object) -> None:
    from threadpoolctl import threadpool_limits

    from churnsift.core import pool, warmup

    pool.give_way.set()
    warmup.load_kernels()
    threadpool_limits(1, "blas")  # its idle threads would spin on the searches' cores


def _solver_job() -> Job[None]:
    with _lock:
        if not _warm:
            _warm.append(Job("solver", _warm_up))
    return _warm[0]


def _sign_in() -> None:
    """With an [auth] section in the secrets, nobody gets further without signing in."""
    if st.secrets.load_if_toml_exists() and "auth" in st.secrets and not st.user.is_logged_in:
        show.headline("Sign in to use churnsift.")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()


@contextmanager
def around_page() -> Iterator[None]:
    st.set_page_config("churnsift", layout="wide")
    st.html(STYLE)
    _sign_in()
    is_new, visit = "visit" not in st.session_state, state.current()
    if is_new:
        link.read_link(visit)
    visitors.note_visit(visit)
    link.write_link(visit)
    drawn = visit.shown.drawn = {}
    try:
        yield
        visit.shown.confirmed = drawn
        link.write_link(visit)  # the page may have moved the sliders itself
    except InputError as error:
        show.note(str(error), "error")
    finally:
        _solver_job()  # after the page, so that the first one does not wait for it


def need_table() -> Table:
    """The visitor's table. Without one, offer the ways to get one and end the page."""
    visit = state.current()
    if visit.table is None:
        show.headline("Load a table first.")
        with st.container(horizontal=True):
            if st.button("Upload your table", type="primary"):
                show.go_to("data")
            st.button("Try the demo", on_click=link.open_demo, args=(visit, next(iter(DEMOS))))
        st.stop()
    return visit.table


def need_solver() -> None:
    """End the page, and come back to it, if the solver is still being compiled."""
    from churnsift.core import warmup

    job = _solver_job()
    if not job.wait(5.0 if warmup.is_compiled() else 0.0):
        show.note(warmup.MESSAGE)
        show.rerun_when(lambda: job.done)
        st.stop()
