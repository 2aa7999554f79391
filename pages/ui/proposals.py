"""A change to the table is proposed first, so that a refused one costs the visitor nothing."""

from dataclasses import replace
from typing import Any

import streamlit as st

from churnsift.core.errors import InputError
from churnsift.pages.ui import state
from churnsift.pages.ui.state import Upload


def propose(upload: Upload, **changes: Any) -> None:
    if "target" in changes:
        changes["positive"] = None
    st.session_state["proposed"] = replace(
        upload, options=upload.options.model_copy(update=changes)
    )


def load() -> None:
    """Load what was proposed, or note why not."""
    if (upload := st.session_state.get("proposed")) is None:
        return
    try:
        with st.spinner("Reading the table"):
            state.current().load(upload)
            st.session_state.update(proposed=None, refused=None)
    except InputError as error:
        st.session_state.update(proposed=None, refused=(upload, error.with_traceback(None)))
