"""The work as a whole: its project file, how long it is held, and forgetting it."""

import re
import time
from functools import partial
from pathlib import PurePath

import streamlit as st

from churnsift.core.base.wording import counted, listed
from churnsift.core.schema.options import TableOptions
from churnsift.core.session.project.archive import SUFFIX, is_project
from churnsift.core.session.uploads import Upload
from churnsift.pages.ui import arrival, downloads, show, widgets
from churnsift.pages.ui.visit import cookie, sign_in, visitors
from churnsift.pages.ui.visit.state import Visit

PROJECT_HELP = (
    "One file with the table, your choices, models and searches. It contains customer rows, so "
    "share it only as you would the table."
)


def _open(visit: Visit, name: str, content: bytes) -> None:
    visit.leave_for = partial(arrival.open_project, content, name)


def table_uploader(visit: Visit, label: str) -> None:
    """Draw the box that takes a table, or a project that is dropped there."""

    def take(name: str, content: bytes) -> None:
        upload = Upload(name, content, TableOptions())
        if is_project(content, name):
            _open(visit, name, content)
        elif upload.is_file_of(visit.upload):
            visit.pending.refused = None
            visit.bindings.tell(f"{name} is the table that is loaded, so all your choices stay.")
        else:
            visit.pending.propose(upload)

    widgets.uploader(label, "upload", take)


def open_button(visit: Visit) -> None:
    """Draw the button that opens a project file."""
    with st.popover("Open a project", key=f"open_{visit.key}"):  # so other work finds it closed
        if not visit.is_empty:
            st.caption("The work that is open now stays, under Earlier work.")
        label = f"A {SUFFIX} file, saved here or by a colleague"
        widgets.uploader(label, "project", partial(_open, visit))


def save_button(visit: Visit) -> None:
    """Draw the button that downloads the work as a project file."""

    def make() -> bytes:
        from churnsift.pages.ui import projects  # it imports the solver

        return projects.to_file(visit)

    stem = re.sub(r"\W+", "_", PurePath(visit.upload.name).stem).strip("_") if visit.upload else ""
    downloads.button("Save project", f"{stem or 'project'}{SUFFIX}", make, help=PROJECT_HELP)


def _duration(minutes: float) -> str:
    if minutes >= 120 and minutes % 60 == 0:
        return counted(int(minutes // 60), "hour")
    return counted(round(minutes), "minute") if minutes >= 1 else "under a minute"


def holding() -> str:
    """A sentence on where the work is held, and for how long."""
    if cookie.of_browser() is None:
        return "This browser keeps no cookie, so a reload loses your work. Save a project."
    return (
        f"Your work is held in the server's memory, for this browser only, until "
        f"{_duration(visitors.hold_minutes())} after you leave, or until the server stops."
    )


def contents(visit: Visit) -> str:
    """A sentence on the files whose customer rows a project would contain, if there are any."""
    records = [given.name for given in visit.draft.given] if visit.draft else []
    rows = listed([*(file.name for file in visit.files), *records], 12)
    return f"A project keeps it for good, and contains the customer rows of {rows}." if rows else ""


def forget_button(visit: Visit) -> None:
    """Draw the button that removes all of this browser's work from the server."""
    forget = partial(setattr, visit, "leave_for", partial(arrival.forget, arrival.owner()))
    with st.popover("Forget my data"):
        st.write(
            "This removes from the server every table, model and search of this browser, in all "
            "its tabs. Projects and other files that you downloaded stay."
        )
        widgets.button("Yes, forget it all", "forget", forget, type="primary")


def sign_out_button() -> None:
    """Draw the button to sign out, if the user is signed in."""
    if sign_in.user():
        st.button("Sign out", on_click=st.logout, type="tertiary")


def others(visit: Visit) -> list[visitors.Held]:
    """This browser's work that no tab is showing."""
    register = visitors.register
    all_work = register.of(arrival.owner())
    return [
        held for held in all_work if held.visit is not visit and not register.is_open(held.visit)
    ]


def _describe(held: visitors.Held) -> str:
    other, minutes = held.visit, (time.monotonic() - held.used) / 60
    facts = ["set aside" if held.is_set_aside else other.origin]
    if table := other.table:
        facts += [counted(len(table.attributes), "attribute"), f"seed {table.options.seed}"]
    counts = {"rule": other.config.rule_count, "model": len(other.models)}
    facts += [*(counted(n, noun) for noun, n in counts.items() if n), *other.slow_results]
    ago = _duration(minutes if minutes < 120 else minutes // 60 * 60)
    return f"{', '.join(filter(None, facts))}; used {ago} ago"


def _entry(visit: Visit, held: visitors.Held) -> None:
    other = held.visit
    with show.row(width=640, wrap=False):
        show.heading(other.name, _describe(held))
        back = partial(setattr, visit, "leave_for", lambda: other)
        widgets.button("Return to it", f"return_{other.key}", back)
        discard = partial(visitors.register.discard, other)
        widgets.button("Discard", f"discard_{other.key}", discard, type="tertiary")


def earlier_work(visit: Visit) -> None:
    """Draw the list of this browser's other work, to return to or to discard."""
    if not (earlier := others(visit)):
        return
    with st.popover(f"Earlier work ({len(earlier)})", key=f"earlier_{visit.key}"):
        for held in earlier:
            _entry(visit, held)
        st.caption(f"At most {visitors.MOST_SET_ASIDE} that are marked 'set aside' are held.")
