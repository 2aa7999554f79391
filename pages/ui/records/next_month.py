"""New records for the Campaign page, which the kept model's recipe makes a table of."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from churnsift.core.base.wording import in_words
from churnsift.core.schema.recipe import Recipe
from churnsift.core.session.draft import Draft
from churnsift.pages.ui import show, widgets
from churnsift.pages.ui.data import databases
from churnsift.pages.ui.records import building
from churnsift.pages.ui.visit.state import Visit


def _add_file(visit: Visit, recipe: Recipe, name: str, content: bytes) -> None:
    draft = visit.next_records
    if draft is None or draft.like != recipe:
        draft = Draft(like=recipe)
    visit.next_records = draft.added(name, content)


def uploader(visit: Visit, recipe: Recipe) -> None:
    """Draw the controls that take new records, from files or from a database."""
    look = {"help": "New exports of the model's files, with their history. Names may differ."}
    widgets.uploader(
        "Score new records", "new_records", partial(_add_file, visit, recipe), True, **look
    )
    databases.button(visit, records=True)


def follow(visit: Visit, recipe: Recipe) -> None:
    """Show what the new records still lack. Once all are here, their table is the file to score."""
    databases.deliver(visit, partial(_add_file, visit, recipe))
    if (draft := visit.next_records) is None or draft.like != recipe:
        return
    change = partial(setattr, visit, "next_records")

    def edit(how: Callable[..., Draft], *arguments: Any) -> None:
        change(how(visit.next_records or draft, *arguments))

    building.unread_files(draft, edit)
    if absent := draft.absent:
        show.note(f"To score the new records, also add this month's {in_words(absent)}.", "warning")
    elif not draft.unread and (built := building.outcome("next_records", draft, change)):
        visit.campaign.file, visit.next_records = built[1], None
        visit.jobs.clear("next_records")
        st.rerun()
    widgets.button("Discard the new records", "drop_records", partial(change, None))
