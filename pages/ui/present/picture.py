"""Present's picture. It holds every scene, so the browser redraws it without the server."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from churnsift.core.base.options import Keywords
from churnsift.core.base.wording import percent
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.report.export.markup import group_items
from churnsift.core.report.sections.section import Groups
from churnsift.core.report.text import drivers, presentation
from churnsift.core.report.text.final_model import CALLED
from churnsift.core.report.text.presentation import PERCENTS, Scene
from churnsift.core.schema.display import Names
from churnsift.core.table.table import Table
from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit.presented import Presented
from churnsift.pages.ui.visit.state import Visit

MOST_GROUPS = 10  # that can be read from the back of a room
_draw = st.components.v2.component(
    "picture",
    **{
        part: Path(__file__).with_suffix(f".{part}").read_text("utf-8")
        for part in ("html", "css", "js")
    },
    isolate_styles=False,
)


def _groups(scene: Scene, names: Names, colours: dict[str, str]) -> Groups:
    """A scene's main groups. Everyone's rate is given once for the picture, not beside each."""
    shown = [replace(d, against="") for d in drivers.describe(scene.counts, names, MOST_GROUPS)]
    return Groups(shown, colours, scene.counts.everyone.rate)


def _more(scene: Scene) -> str:
    """The list item that counts the groups that do not fit, if there are any."""
    rest = len(scene.counts.drivers) - MOST_GROUPS
    return f"<li>And {rest} more, in which fewer leave.</li>" if rest > 0 else ""


def content(
    table: Table, scenes: Sequence[Scene], names: Names, base_rate: float | None
) -> dict[str, Any]:
    """The data for `picture.js`: every scene, at every share of customers called."""
    colours, everyone = attribute_colours(table), scenes[0].counts.everyone
    who = "the whole sample" if base_rate else "everyone"
    groups = [_groups(scene, names, colours) for scene in scenes]
    highest = max(shown.highest for shown in groups)
    return {
        "calls": [presentation.calls(table, called, base_rate) for called in PERCENTS],
        "everyone": f"the line is {who}: {percent(everyone.rate)} {scenes[0].counts.left}",
        "scenes": [
            {
                "count": len(scene.attributes),
                "sentences": [
                    presentation.sentence(scene, k, table.horizon, base_rate) for k in PERCENTS
                ],
                "reached": [round(100 * share) for share in scene.reached],
                "groups": group_items(shown, highest) + _more(scene),
            }
            for scene, shown in zip(scenes, groups, strict=True)
        ],
    }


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
    """Draw the picture from `data`, the result of `content`, and return its sliders' positions.

    `opening` is the count to start at. A slider that is at its default is returned as None. The
    user's count is remembered until `subject`, which identifies the settings, changes.
    """
    counts, usual = [scene["count"] for scene in data["scenes"]], round(100 * CALLED)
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
