"""A draft's build, which runs in the background, and what it asks or says."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError, Question, StoppedError
from churnsift.core.base.notices import Option
from churnsift.core.records.built import BuiltTable
from churnsift.core.report.export.built import to_parquet
from churnsift.core.schema.options import TableOptions
from churnsift.core.session.draft import Draft
from churnsift.core.session.uploads import Upload
from churnsift.pages.ui import progress, questions, show, widgets

QUICK_SECONDS = 1.5


def unread_files(draft: Draft, edit: Callable[..., None]) -> None:
    """Draw each file that cannot be read, with its question or its error. `edit` takes a method of
    the draft, and its arguments."""
    for unread in draft.unread:
        name = f"unread_{unread.key}"
        with show.row(wrap=False):
            with st.container():
                if isinstance(unread.error, Question):
                    questions.ask(unread.error, name, partial(edit, Draft.answered, unread.key))
                else:
                    show.note(unread.error.notice.text, "error")
            remove = partial(edit, Draft.without, unread.key)
            widgets.button("Remove", f"remove_{unread.key}", remove, type="tertiary")
    if draft.unread:
        st.caption("No table is built until every file is read or removed.")


def outcome(
    slot: str, draft: Draft, change: Callable[[Draft], None]
) -> tuple[BuiltTable, Upload] | None:
    """The built table, also as an upload. Until it is ready, this draws the progress, a question or
    an error, and returns None."""

    def work(control: Control) -> tuple[BuiltTable, Upload] | InputError:
        try:
            built = draft.build(control)
        except StoppedError:
            raise
        except InputError as error:
            return error.with_traceback(None)
        _ = built.sentence  # cached here, so that drawing the page need not compute it
        name = f"{built.recipe.parts[0].name}_{built.newest}.parquet"
        # The file's notices name no control, since they outlast the form.
        return built, Upload(name, to_parquet(built, lambda _: None), TableOptions())

    result = progress.outcome(slot, draft, work, QUICK_SECONDS)
    if not isinstance(result, InputError):
        return result
    if isinstance(result, Question) and result.option in ("date_order", "decimal"):

        def answer(option: Option) -> None:
            change(replace(draft, reading=draft.reading | {option.name: option.value}))

        questions.ask(result, f"{slot}_reply", answer)
    else:
        show.note(result.notice.text, "error")
    return None
