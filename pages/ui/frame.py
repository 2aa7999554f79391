"""What happens around every page: sign-in, the user's actions, the address, and the solver."""

import importlib
import threading
from functools import cache, partial
from pathlib import Path
from types import CodeType
from typing import NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.delta_generator_singletons import context_dg_stack, get_default_dg_stack_value
from threadpoolctl import threadpool_limits

from churnsift.core.base.errors import InputError
from churnsift.core.report import web
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.table import Table
from churnsift.pages.ui import arrival, default_model, downloads, progress, show, widgets
from churnsift.pages.ui.visit import link, state
from churnsift.pages.ui.visit.jobs import PLANE, Job
from churnsift.pages.ui.visit.sign_in import may_enter
from churnsift.pages.ui.visit.visitors import register

HERE = Path(__file__).resolve().parent
STYLE = f"<style>{web.text('shared.css')}{(HERE / 'style.css').read_text('utf-8')}</style>"
_script = st.components.v2.component("browser", js=(HERE / "browser.js").read_text("utf-8"))
# The first model needs these, and importing them takes about a second.
AHEAD = ("sklearn.model_selection", "churnsift.pages.ui.lp_svm.views")
_warm: dict[bool, Job[None]] = {}  # by whether it is for the bilevel selector
_lock = threading.Lock()


class _PageEndError(Exception):
    """Unwinds a page's script, from `end_page`."""


def end_page() -> NoReturn:
    """End the page's script here. Never use `st.stop`, which also discards a waiting action."""
    raise _PageEndError


def _warm_up(_: object) -> None:
    from churnsift.core.base import pool
    from churnsift.core.selection import warmup

    pool.low_priority.set()
    warmup.load_kernels(bilevel=False)
    threadpool_limits(1, "blas")  # also between fits, where pages and folds use it
    _solver_job(bilevel=True)


def _warm_up_the_rest(_: object) -> None:
    from churnsift.core.selection import warmup

    for module in AHEAD:
        importlib.import_module(module)
    warmup.load_kernels()


def _solver_job(bilevel: bool = False) -> Job[None]:
    """The process's one job that loads LP-SVM's kernels, or the bilevel selector's."""
    with _lock:
        if bilevel not in _warm:
            _warm[bilevel] = Job("solver", None, _warm_up_the_rest if bilevel else _warm_up)
    return _warm[bilevel]


def script_of(page: str) -> Path:
    """The path of a page's script."""
    return HERE.parent / f"{page}.py"


@cache
def _code(page: str) -> CodeType:
    return compile(script_of(page).read_bytes(), script_of(page), "exec")


@st.fragment(run_every=86_400)
def _redraw_on_reconnecting() -> None:
    """An empty fragment with a timer, which makes Streamlit redraw the page after reconnecting.

    Without a timer the page keeps the widgets of a session that is gone, and the next action is
    lost.
    """


def _offer_back(visit: state.Visit) -> None:
    """Offer to undo the change of settings that loading a model made."""
    dismiss = partial(setattr, visit.config, "displaced", None)
    with show.row():
        show.note("Loading a model replaced your settings and rules with its own.")
        widgets.button("Put mine back", "own_settings", visit.config.put_back)
        widgets.button("Dismiss", "drop_own_settings", dismiss, type="tertiary")


def _draw(visit: state.Visit, page: str, top: DeltaGenerator) -> None:
    visit.bindings.begin_page(page)
    visit.navigation.begin_page(page)
    visit.stoppable = []
    if page != "lp_svm":
        visit.jobs.clear(PLANE)
    if visit.config.displaced and page != "present":
        with top:
            _offer_back(visit)
    try:
        # Not `st.Page.run`: the browser leaves such a page's widgets out of a click on another
        # page, so a value typed just before would be lost.
        exec(_code(page), {"__name__": f"churnsift.pages.{page}"})
    except _PageEndError:
        pass
    except InputError as error:
        show.note(error.notice, "error")
    visit.bindings.end_page()


def run_page(page: str) -> None:
    """One run of a page: apply what the user changed, carry out pressed buttons, load any proposed
    table, draw the page and write the address."""
    # If this run follows a poll in the same thread, Streamlit leaves the poll's container open, and
    # the whole page would be drawn inside it. No public call closes it.
    context_dg_stack.set(get_default_dg_stack_value())
    st.set_page_config("churnsift", layout="wide")
    st.html(STYLE)
    if not may_enter():
        return
    scripts, stop, top = st.container(key="browser"), st.container(key="stopping"), st.container()
    visit = arrival.visit_of_tab(page)
    with visit.lock:  # the run of a session that was just replaced may not have ended
        visit.bindings.turn_to(page)
        visit.bindings.hear(st.session_state.to_dict())
        visit.bindings.carry_out()
    with top:
        visit = arrival.move_on(visit)
    with visit.lock:
        with top:
            if visit.pending.proposed:
                with st.spinner("Reading the table"):
                    error = visit.pending.attempt(visit.load)
                if error and page != "data":  # which asks for the remedy itself
                    visit.bindings.tell(f"That change was not made. {error.notice.text}", "error")
            register.take_set_aside(visit)
            for text, tone in visit.bindings.news:
                show.note(text, tone)
        if visit.navigation.destination not in (None, page):
            st.switch_page(script_of(str(visit.navigation.destination)))
        _draw(visit, page, top)
        if visit.bindings.carry_out():
            st.rerun()
        with stop:
            progress.stop_button()
        link.write_link(visit, page)
        default_model.start(visit)  # as soon as a table is loaded, on whichever page
    with scripts:
        _script(key="script", data=downloads.waiting(visit))
        _redraw_on_reconnecting()
    _solver_job()  # after the page, so that the first one does not wait for it


def need_table() -> Table:
    """The visitor's table. Without one, offer the ways to get one and end the page."""
    visit = state.current()
    if visit.table is None:
        show.headline("Load a table first.")
        with st.container(horizontal=True):
            widgets.page_button("Upload your table", "data", type="primary")
            demo = partial(link.open_demo, visit, next(iter(DEMOS)))
            widgets.button("Try the demo", "demo", demo)
        end_page()
    return visit.table


def need_solver(bilevel: bool = False) -> None:
    """End the page, and come back to it, if the solver is still being compiled."""
    from churnsift.core.selection import warmup

    job = _solver_job(bilevel)
    if not job.done and not progress.wait(job, 5.0 if warmup.is_compiled(bilevel) else 0.0):
        show.note(warmup.MESSAGE)
        progress.rerun_when_done(job)
        end_page()


def need_model(table: Table) -> None:
    """End the page, and come back to it, while the default model is being chosen."""
    if not default_model.is_settled(state.current(), table):
        end_page()
