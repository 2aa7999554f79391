"""The kept model's own scores and charts."""

import pandas as pd
import streamlit as st

from churnsift.core.charts.model_charts import gains_figure, lift_figure, reliability_figure
from churnsift.core.model.scoring import Scored
from churnsift.core.report import effects, final_model, pairs, scores, sentences
from churnsift.pages.ui import show
from churnsift.pages.ui.campaign.inputs import Kept


def quality(chosen: Kept, new: Scored | None) -> None:
    """`new` holds the customers of another file, if one is open."""
    model, calibration = chosen.model, chosen.model.calibration
    parts = final_model.evidence_of(model)
    if new and new.realised:
        parts = {final_model.TEST: model.test, "This file": new.realised}
    show.heading(final_model.headline(model))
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
    show.note(sentences.proof(model.certificate), "good" if model.certificate.proven else "info")
    rows = [
        (term.name, effects.describe(term, final_model.value_range(model, term)))
        for term in model.formula.terms
    ]
    table = pd.DataFrame(rows + pairs.effect_rows(model.formula), columns=["Attribute", "Effect"])
    if new:
        drifts = {
            name: f"{index:.2f}: {change or 'none beyond chance' if index >= 0.1 else 'stable'}"
            for name, index, change in new.drift.itertuples(index=False)
        }
        for pair in model.formula.main_pairs:
            if any(new.drift.set_index("attribute")["change"][list(pair.names)]):
                drifts[pair.name] = "moves with its attributes"
        table["Drift in this file (0.1 is notable)"] = table["Attribute"].map(drifts).fillna("")
    show.small_table(table)
