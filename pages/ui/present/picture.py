"""Present's picture. It holds every scene, so the browser redraws it without the server."""

from typing import Any

import streamlit as st

from churnsift.core.base.options import Keywords
from churnsift.core.report import web
from churnsift.core.report.explorer.picture import USUAL_PERCENT
from churnsift.core.report.text.presentation import PERCENTS
from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit.presented import Presented
from churnsift.pages.ui.visit.state import Visit

_draw = st.components.v2.component(
    "picture",
    html=web.text("picture.html"),
    css=web.text("picture.css"),
    js=web.script(web.HERE / "picture.js"),
    isolate_styles=False,
)


def from_link(visit: Visit, subject: Keywords) -> Presented:
    """Move the sliders as a newly opened address asks, and return its attributes and base rate.

    Later calls return the same until `subject`, which identifies the settings, changes.
    """
    names, set_names = visit.choices.move("presented attributes", subject, dict[str, bool]())
    rate, set_rate = visit.choices.move("presented base rate", subject, 0.0)
    if asked := visit.navigation.asked_view:
        visit.navigation.asked_view = None
        set_names(names := dict.fromkeys(asked.attributes, True))
        set_rate(rate := asked.base_rate or 0.0)
        visit.choices.move("presented count", subject, 0)[1](asked.count or 0)
        visit.choices.preferences["presented_percent"] = asked.called
    return Presented(base_rate=rate or None, attributes=tuple(names))


def show(visit: Visit, subject: Keywords, data: dict[str, Any], opening: int) -> Presented:
    """Draw the picture from `data`, a `picture_content`, and return its sliders' positions.

    `opening` is the count to start at. A slider that is at its default is returned as None. The
    user's count is remembered until `subject`, which identifies the settings, changes.
    """
    counts, usual = [scene["count"] for scene in data["scenes"]], USUAL_PERCENT
    count, move = visit.choices.move("presented count", subject, opening)
    count = count if count in counts else opening
    _, called, call = visit.choices.preference("presented_percent", usual, PERCENTS)

    def change(at: tuple[int, int]) -> None:
        move(at[0])
        call(at[1])

    how = {"options": data, "read": lambda state: tuple(state["at"])}
    with widgets.bound("picture", (count, called), change, **how) as key:
        # A new start would take the slider out of the presenter's hand.
        start = list(visit.bindings.first_value("picture"))
        _draw(
            key=key, data=data | {"start": start}, default={"at": start}, on_at_change=lambda: None
        )
    return Presented(None if count == opening else count, None if called == usual else called)
