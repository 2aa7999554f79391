"""The Campaign page's tab about the kept model: who leaves, its scores and its effects."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.model.base import Model
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring.check import Check
from churnsift.core.report.charts.model_charts import gains_figure, lift_figure, reliability_figure
from churnsift.core.report.sections import churn as sections
from churnsift.core.report.text import drivers, effects, final_model, pairs, scores, sentences
from churnsift.core.report.text.naming import named_formula
from churnsift.core.schema.display import Names
from churnsift.pages.ui import renaming, show, widgets
from churnsift.pages.ui.campaign.inputs import KeptClassifier
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit


def _groups(visit: Visit, kept: KeptClassifier) -> None:
    if kept.model.counts is None:
        st.caption("This model holds no counts of who leaves. Refit it to get them.")
        return
    section = sections.who_leaves(kept.model, visit.names, kept.colours)
    show.heading(section.heading)
    show.section(section)


def quality(
    visit: Visit, kept: KeptClassifier, new: RiskScores | None, checking: Job[Any] | None
) -> None:
    """Draw the tab for a model of churn. `new` has the customers of another file, if one is
    open."""
    model, calibration, names = kept.model, kept.model.calibration, visit.names
    with st.container():
        _groups(visit, kept)
    rename = partial(renaming.of_model, visit, model, model.counts.bins if model.counts else {})
    widgets.fold("Rename attributes and values", "renaming_open", rename)
    parts = final_model.evidence_of(model)
    check = checking and checking.value
    if isinstance(check, Check) and check.scored.realised:
        parts = {final_model.TEST: model.test, "This file": check.scored.realised}
    figures = {
        "Gains": gains_figure(parts, calibration.base_rate),
        "Lift": lift_figure(parts, calibration.base_rate),
        "Reliability": reliability_figure(parts, calibration.shift),
    }
    for column, (title, figure) in zip(st.columns(3), figures.items(), strict=True):
        with column:
            show.heading(title)
            show.chart(figure, title.lower())
    show.small_table(scores.score_table({"Test": model.test.scores}))
    count = "" if model.origin.refitted else f"{model.origin.rows:,} "
    st.caption(
        f"These scores are of a refit on {count}training and validation rows, so they differ a "
        "little from the selector's. Risks and the cut-off come from out-of-fold scores: each of "
        f"those rows scored by a fit that left it out. {final_model.cut_off_sentence(model)} "
        "Brackets and bars are 95% intervals."
    )
    notes = {d.attribute: d.note for d in drivers.describe(model.counts, names) if d.note}
    table = effects_table(model, names, "Effect, with the others held fixed", notes)
    if new:
        drift = new.newest.drift.set_index("attribute")
        drifts = [
            f"{index:.2f}: {change or 'none beyond chance' if index >= 0.1 else 'stable'}"
            for index, change in drift.itertuples(index=False)
        ]
        for k, pair in enumerate(model.formula.main_pairs, len(model.formula.terms)):
            if any(drift["change"][list(pair.names)]):
                drifts[k] = "moves with its attributes"
        table["Drift in this file (0.1 is notable)"] = pd.Series(drifts)
    proof_and_effects(model, table)


def effects_table(model: Model, names: Names, title: str, notes: Mapping[str, str]) -> pd.DataFrame:
    """The effect of each attribute and main pair in words, with any note on the attribute."""
    formula, rows = named_formula(model.formula, names), []
    for term, shown in zip(model.formula.terms, formula.terms, strict=True):
        effect = effects.describe(shown, final_model.value_range(model, term), formula.scale)
        rows.append((shown.name, f"{effect} {notes.get(term.name) or ''}".strip()))
    return pd.DataFrame(rows + pairs.effect_rows(formula), columns=["Attribute", title])


def proof_and_effects(model: Model, table: pd.DataFrame) -> None:
    """Draw what is proven of a model, its table of effects, and where it came from."""
    show.note(sentences.proof(model.certificate), "good" if model.certificate.proven else "info")
    if len(table):
        show.small_table(table)
    show.aside(final_model.provenance(model))
