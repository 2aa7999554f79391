"""Where the slider inside Present's picture stands."""

from pathlib import Path

import streamlit as st

from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit.state import Visit

_listen = st.components.v2.component(
    "count_slider", js=Path(__file__).with_suffix(".js").read_text("utf-8")
)


def follow(visit: Visit, subject: object, counts: list[int], opening: int) -> tuple[int, int]:
    """The count to draw the picture with, and the one on view. They differ after a move, because
    a new picture would take the slider out of the presenter's hand."""
    count, move = visit.move("presented count", subject, opening)
    count = count if count in counts else opening
    with widgets.bound(
        "count_slider", count, move, options=counts, read=lambda state: state["count"]
    ) as key:
        _listen(key=key, default={"count": count}, on_count_change=lambda: None)
    return visit.bindings.first_value("count_slider"), count
