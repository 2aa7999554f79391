"""What the build concluded from the records, each with a tick and its effect on the churn rate."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from churnsift.core.records.built import BuiltTable
from churnsift.core.records.options import Topic
from churnsift.pages.ui import show, widgets

TITLES: dict[Topic, str] = {
    "grace": "Allow late renewals",
    "trials": "Leave out trials",
    "notice": "Set apart notice given",
    "add-ons": "Add up subscriptions",
    "failures": "Skip failed events",
    "refunds": "Net off refunds",
    "invoices": "Count whole invoices",
    "currencies": "Keep currencies apart",
    "time-zones": "Use one clock",
    "months": "Count from month ends",
    "purged": "Allow for deleted leavers",
    "parts": "Join split files",
}


def _effect(built: BuiltTable, topic: Topic, is_applied: bool) -> str:
    """A sentence on what a topic's decisions do to the churn rate."""
    if topic not in built.other_rates:
        return "The churn rate is the same either way."
    other = built.other_rates[topic]
    rates = (built.rate, other) if is_applied else (other, built.rate)
    with_it, without = ("unknown" if rate is None else f"{rate:.1%}" for rate in rates)
    if with_it == without:
        return f"The churn rate is {with_it} either way."
    return f"The churn rate is {with_it} with this, and {without} without."


def draw(built: BuiltTable, turn: Callable[[Topic, bool], None]) -> None:
    """Draw a checkbox for each topic that was decided. `turn` is called when one is changed."""
    if built.decisions:
        show.heading("What the records mean", "untick what is wrong")
    for topic, title in TITLES.items():
        if decided := [decision for decision in built.decisions if decision.topic == topic]:
            tick, text, effect = st.columns([2.4, 6, 2.6], vertical_alignment="center")
            is_applied = decided[0].is_applied
            with tick:
                widgets.field(
                    st.checkbox, title, f"decide_{topic}", is_applied, partial(turn, topic)
                )
            with text:
                show.aside(" ".join(decision.text for decision in decided))
            with effect:
                show.aside(_effect(built, topic, is_applied))


def turned_off(topics: Sequence[Topic], turn: Callable[[Topic, bool], None]) -> None:
    """Draw an unticked checkbox for each of the `topics` that the user has turned off.

    This is for a build that has failed, so that the user can still turn a topic on again.
    """
    for topic in topics:
        widgets.field(st.checkbox, TITLES[topic], f"decide_{topic}", False, partial(turn, topic))
