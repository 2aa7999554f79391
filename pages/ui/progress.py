"""Waiting for a job on a page: its progress, the Stop button, and the way to start it again."""

import math
from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import streamlit as st

from churnsift.core.base.control import Control
from churnsift.pages.ui import show, widgets
from churnsift.pages.ui.visit import state
from churnsift.pages.ui.visit.jobs import Job, Value

# Each poll has the browser lay out the page again, so work that nobody waits for is polled less.
POLL_SECONDS, BACKGROUND_POLL_SECONDS = 0.5, 2.0
STEP_SECONDS = 0.02


def wait(job: Job[Any], seconds: float, enough: Callable[[], bool] = lambda: False) -> bool:
    """Wait up to `seconds` for a job to end, or until `enough()`. Return whether it has ended.

    An action by the user interrupts the wait.
    """
    for _ in range(math.ceil(seconds / STEP_SECONDS)):
        if enough() or job.wait(STEP_SECONDS):
            break
        state.current()  # Streamlit can interrupt the script only when it is called
    return job.done


def poll(name: str, draw: Callable[[], None], seconds: float = POLL_SECONDS) -> None:
    """Call `draw` repeatedly, without drawing the rest of the page again.

    `draw` is stored in the visit under `name`, and Streamlit is given only that name. Streamlit
    would otherwise keep `draw`, and its data, after the visitor has left.
    """
    state.current().polls[name] = draw
    # A poll that follows a run of the page drops that run's unsent drawing of it. Without a
    # container to hold its place, whatever comes next would be sent to a position that the browser
    # lacks, and the whole page would go blank.
    with st.container():
        st.fragment(_draw_polled, run_every=seconds)(name)


def _draw_polled(name: str) -> None:
    if draw := state.current().polls.get(name):
        draw()


def rerun_when_done(job: Job[Any], seconds: float = POLL_SECONDS) -> None:
    """Draw the page again once the job has ended. This shows nothing meanwhile."""
    poll(f"{job.slot} done", lambda: st.rerun() if job.done else None, seconds)


def offer_stop(job: Job[Any]) -> None:
    """Have the page's one Stop button stop this job. The page must be redrawn when the job ends."""
    state.current().stoppable.append(job.control.event)


def stop_button() -> None:
    """Draw the Stop button, if the page has offered to stop any job."""
    events = state.current().stoppable

    def stop() -> None:  # at once, since a press that goes through the bindings waits for the page
        for event in events:
            event.set()

    if not all(event.is_set() for event in events):
        st.button("Stop", "stop", "Ends the work on this page, and keeps the best so far.", stop)


def watch(
    job: Job[Any], changed: Callable[[], bool] = lambda: False, was_running: bool = False
) -> None:
    """Show a running job's progress, and offer to stop it. Redraw when it ends or `changed()`.

    Pass `was_running` if the job was running when the page above was drawn. The page is then
    redrawn even if the job has ended since.
    """
    if job.done and not was_running:
        if job.error and not job.control.stopped:
            show.note(job.error, "error")
        return

    def draw() -> None:
        if job.done or changed():
            st.rerun()
        progress = job.control.progress
        text = progress.text or "Starting"
        if progress.seconds_left is not None:
            text += f", up to {progress.seconds_left:.0f} s left"
        st.html(
            f'<div class="cs-progress">{escape(text)}'
            f'<i><i style="width:{max(progress.share, 0.01):.1%}"></i></i></div>'
        )

    offer_stop(job)
    poll(job.slot, draw)


def follow(job: Job[Any], seconds: float = 0.0) -> bool:
    """Wait up to `seconds` for a job, and return whether it has ended without a stop or an error.

    While it runs, show its progress as `watch` does. After a stop or an error, draw a button that
    clears its slot. So this suits a job that its view starts whenever it is drawn.
    """
    done = wait(job, seconds)
    watch(job, was_running=not done)
    if done and (job.control.stopped or job.error):
        with show.row():
            if job.control.stopped:
                show.note("This was stopped before its end.")
            restart = partial(state.current().jobs.clear, job.slot)
            widgets.button("Start again", f"again_{job.slot}", restart)
        return False
    return done


def outcome(
    slot: str, key: object, work: Callable[[Control], Value], seconds: float
) -> Value | None:
    """The result of `work`, run in the background once for each key. Until that has run to its end,
    this draws what `follow` does and returns None."""
    job = state.current().jobs.ensure(slot, key, work)
    return job.value if follow(job, seconds) else None
