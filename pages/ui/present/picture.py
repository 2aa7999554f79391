"""Present's picture. It holds every scene, so the browser redraws it without the server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from churnsift.core.base.wording import percent
from churnsift.core.charts.palette import attribute_colours
from churnsift.core.data.display import Names
from churnsift.core.data.table import Table
from churnsift.core.report import drivers, presentation
from churnsift.core.report.final_model import CALLED
from churnsift.core.report.presentation import PERCENTS, Scene
from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit.state import Visit

_draw = st.components.v2.component(
    "picture",
    **{
        part: Path(__file__).with_suffix(f".{part}").read_text("utf-8")
        for part in ("html", "css", "js")
    },
    isolate_styles=False,
)


def content(
    table: Table, scenes: Sequence[Scene], names: Names, base_rate: float | None
) -> dict[str, Any]:
    colours, everyone = attribute_colours(table), scenes[0].counts.everyone
    return {
        "calls": [presentation.calls(table, called, base_rate) for called in PERCENTS],
        "overall": everyone.rate,
        "everyone": f"the line is everyone: {percent(everyone.rate)} {scenes[0].counts.left}",
        "scenes": [
            {
                "count": len(scene.attributes),
                "sentences": [presentation.sentence(scene, k, table.horizon) for k in PERCENTS],
                "reached": [round(100 * share) for share in scene.reached],
                "compared": scene.compared,
                "groups": [
                    vars(told) | {"colour": colours[told.attribute]}
                    for told in drivers.tell(scene.counts, names)
                ],
            }
            for scene in scenes
        ],
    }


def show(visit: Visit, subject: object, data: dict[str, Any], opening: int) -> int:
    """Draw it, and give the count that its slider stands at."""
    counts = [scene["count"] for scene in data["scenes"]]
    count, move = visit.move("presented count", subject, opening)
    count = count if count in counts else opening
    _, called, call = visit.preference("presented_percent", round(100 * CALLED), PERCENTS)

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
    return count
