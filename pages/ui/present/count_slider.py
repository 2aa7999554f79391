"""Where the slider inside Present's picture stands."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit.state import Visit

_listen = st.components.v2.component(
    "count_slider", js=Path(__file__).with_suffix(".js").read_text("utf-8")
)


@dataclass
class Position:
    count: int


def follow(visit: Visit, subject: Hashable, counts: list[int], opening: int) -> tuple[int, int]:
    """The count to draw the picture with, and the one on view. They differ after a move, because
    a new picture would take the slider out of the presenter's hand."""
    position = visit.remember("count position", subject, lambda: Position(opening))
    count = position.count if position.count in counts else opening
    move = partial(setattr, position, "count")
    with widgets.bound(
        "count_slider", count, move, options=counts, read=lambda state: state["count"]
    ) as key:
        _listen(key=key, default={"count": count}, on_count_change=lambda: None)
    return visit.bindings.first_value("count_slider"), count
