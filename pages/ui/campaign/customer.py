"""One customer: where their score comes from, and what other values would make of it."""

import math
from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.base.errors import InputError
from churnsift.core.model.drift import Distribution
from churnsift.core.model.formula import Effect, Levels
from churnsift.core.model.scoring.customer import breakdown, find_customer, what_if
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.report.charts.campaign_charts import breakdown_figure
from churnsift.core.schema.display import Names
from churnsift.core.schema.names import category_key
from churnsift.pages.ui import show, widgets
from churnsift.pages.ui.visit.state import Visit

_PLAIN_LABELS = (
    "<style>.st-key-what_if label code "
    "{font: inherit; color: inherit; background: none; padding: 0}</style>"
)
_FIRST_DAY, _LAST_DAY = pd.Timestamp("1900-01-01"), pd.Timestamp("2200-01-01")


def _rounded(risk: float) -> str:
    """A risk in whole percent, which is never stated as certain."""
    return f"{min(risk, 0.99):.0%}"


def _control(
    term: Effect, spread: Distribution, value: Any, key: str, change: widgets.OnChange, names: Names
) -> None:
    """Draw the widget that changes one attribute's value, as suits its kind."""
    value = None if pd.isna(value) else value
    label = show.code_span(names(term.name)) + (term.unit and f",{term.unit}")
    if isinstance(term, Levels):
        spelt = {category_key(level): level for level in term.levels}
        if value is not None and value not in term.levels:
            value = spelt.get(category_key(value), value)
        levels = term.levels if value is None else [*term.levels, value]
        options = {None: "(blank)", **{level: names.value(term.name, level) for level in levels}}
        widgets.select(label, key, options, value, change)
    elif term.kind == "date":
        day = value and pd.Timestamp(value)
        first, last = min(day or _FIRST_DAY, _FIRST_DAY), max(day or _LAST_DAY, _LAST_DAY)
        ends = {"min_value": first.date(), "max_value": last.date()}
        widgets.field(st.date_input, label, key, day and day.date(), change, **ends)
    else:
        step = 10.0 ** math.floor(math.log10((spread.high - spread.low) / 10 or 1.0))
        if all(edge.is_integer() for edge in spread.edges) and spread.high - spread.low >= 1:
            step = max(step, 1.0)
        look = {"step": step, "format": "%g", "placeholder": "blank"}
        widgets.field(st.number_input, label, key, value and float(value), change, **look)


def one_customer(visit: Visit, scored: RiskScores) -> None:
    """Draw one customer's score by attribute, with controls to try other values."""
    model, listed, scored = scored.model, scored.remaining, scored.today
    st.html(_PLAIN_LABELS)
    left, right = st.container(key="what_if").columns([1, 2], gap="large")
    with left:
        label = show.code_span(str(scored.identifiers.name))
        hint = "The riskiest customer"
        wanted = widgets.stored_field(st.text_input, label, "customer", "", placeholder=hint)
    places = listed.frame.index.get_indexer(scored.frame.index)  # on the list, or -1
    riskiest = int(scored.order[(places[scored.order] >= 0).argmax()])
    try:
        row = find_customer(scored, wanted) if wanted.strip() else riskiest
    except InputError as error:
        with right:
            show.note(error.notice, "warning")
        return
    kept, file = visit.models.kept, visit.campaign.file
    subject = {
        "model": kept and kept.key,
        "file": file and file.name,
        "customers": len(scored.frame),
        "row": int(row),
    }
    changes, set_changes = visit.choices.move("what if", subject, dict[str, Any]())

    def alter(name: str, new: Any) -> None:
        nonlocal changes  # a second change may come before the page is drawn again
        set_changes(changes := changes | {name: new.isoformat() if isinstance(new, date) else new})

    with left:
        show.heading("What if…")
        for k, term in enumerate(model.formula.terms):
            value = changes.get(term.name, scored.frame[term.name].iloc[row])
            key, change = f"what_if_{k}_{term.kind}", partial(alter, term.name)
            _control(term, model.spreads[term.name], value, key, change, visit.names)
        widgets.button("Back to the real values", "to_real", partial(set_changes, {}), not changes)
    customer = what_if(scored, row, changes)
    risk, changed = scored.probabilities[row], customer.probabilities[0]
    standing = "Has already left"
    if places[row] >= 0:
        standing = f"Rank {listed.ranks[places[row]]:,} of {len(listed.frame):,}"
    with right:
        show.heading(
            f"Customer {scored.identifiers.iloc[row]} has a {_rounded(risk)} {model.subject}"
            + (f", and would have {_rounded(changed)} with your changes." if changes else "."),
            f"{standing}; the average risk is {model.calibration.rate:.0%}.",
        )
        show.chart(
            breakdown_figure(breakdown(customer, visit.names), model.formula.intercept), "breakdown"
        )
        if flags := customer.listing()["flags"].iloc[0]:
            show.note(f"{flags}.", "warning")
        st.caption(
            "The model knows what goes with churn, not what causes it: changing a value need not "
            "change what the customer does."
        )
