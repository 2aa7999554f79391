"""The Campaign page while the kept model predicts a number."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.errors import Question
from churnsift.core.base.wording import counted, number
from churnsift.core.report.export.spreadsheets import EXCEL_ROWS, to_csv, to_excel
from churnsift.core.report.text import scores
from churnsift.core.targets.number import NUMBER, report
from churnsift.core.targets.number.charts import tier_figure
from churnsift.core.targets.number.intervals import COVERAGE
from churnsift.core.targets.number.model import PREDICTED, NumberPredictions
from churnsift.pages.ui import downloads, show, widgets
from churnsift.pages.ui.campaign import calls, inputs, models, sidebar
from churnsift.pages.ui.campaign.handover import hand_over_model
from churnsift.pages.ui.campaign.inputs import KeptRegressor
from churnsift.pages.ui.campaign.pinned import pinned
from churnsift.pages.ui.visit.state import Visit

KIND = NUMBER


def _predictions(visit: Visit, kept: KeptRegressor, predicted: NumberPredictions) -> None:
    order, spread = predicted.order, predicted.model.units.spread
    carry = calls.carry_box(visit, predicted, "Such as an identifier or a name")

    def listing() -> pd.DataFrame:
        return predicted.listing(order, carry)

    with show.row():
        first = (
            f"the highest {calls.SHOWN_ROWS}" if len(order) > calls.SHOWN_ROWS else "highest first"
        )
        show.heading(f"{counted(len(order), 'customer')} of {kept.file_name}", first)
        downloads.button(
            "Predictions, CSV", "predictions.csv", lambda: to_csv(listing()), type="primary"
        )
        downloads.button(
            "Predictions, Excel",
            "predictions.xlsx",
            lambda: to_excel({"Predictions": listing()}),
            disabled=len(order) > EXCEL_ROWS,
        )
    shown = predicted.listing(order[: calls.SHOWN_ROWS], carry, visit.names).drop(columns="rank")
    form = "%,.0f" if spread >= 100 else "%,.2f" if spread >= 1 else "%.3g"
    titles = "Prediction", f"Low, {COVERAGE:.0%}", f"High, {COVERAGE:.0%}"
    columns = {
        name: st.column_config.NumberColumn(title, format=form)
        for name, title in zip(PREDICTED, titles, strict=True)
    }
    for k in (1, 2, 3):
        help_ = "What raises the prediction"
        columns[f"reason_{k}"] = st.column_config.TextColumn(f"Reason {k}", help=help_)
    filled = shown.loc[:, (shown != "").any()]
    st.dataframe(filled, hide_index=True, column_config={**columns, "flags": "Flags"})
    if kept.upload is None:
        st.caption("The model was fitted on most of these rows. Test rows say how far it misses.")
    else:
        show.lines(predicted.notices)


def _quality(visit: Visit, kept: KeptRegressor) -> None:
    model = kept.model
    left, right = st.columns(2, gap="large")
    with left:
        show.heading("Predicted against actual", "averages of test rows with like predictions")
        show.chart(tier_figure(model.test.tiers, visit.names(model.origin.target.column)), "tiers")
    with right:
        show.small_table(scores.score_table({"Test": model.test.errors}))
        st.caption(
            "These scores are of a refit on training and validation rows, so they differ a little "
            f"from the selector's. {report.interval_sentence(model)}"
        )
    title = f"Effect, from {number(model.formula.intercept)}, with the others held fixed"
    models.proof_and_effects(model, models.effects_table(model, visit.names, title, {}))


def page(visit: Visit, kept: KeptRegressor) -> None:
    """Draw the headline and the tabs for a model of a number."""
    model, upload, job = kept.model, kept.upload, inputs.predicting(visit, kept)
    running = job is not None and not job.done
    predicted = job.value if job and not isinstance(job.value, Question) else None
    with st.container():
        st.html(
            show.headline_html(report.headline(model, visit.names))
            + show.chips_html(model.attributes, kept.colours, visit.names)
            + show.figures_html([show.Figure(*figure) for figure in report.key_figures(model)])
        )
        for text in (*model.cautions, *(predicted.warnings if predicted and upload else ())):
            show.note(text, "warning")
        if job is None:
            show.note("To get predictions, give this model a file of customers to score.")
        elif running or isinstance(job.value, Question):
            sidebar.scoring_status(visit, kept, job, running)
        elif job.error:
            show.note(job.error, "error")
        elif upload and predicted and (realised := predicted.realised_sentence):
            show.note(f"{upload.name}: {realised}")
    listing = partial(_predictions, visit, kept, predicted) if predicted else calls.nobody
    tabs: dict[str, Callable[[], None]] = {
        "Predictions": listing,
        "The model": partial(_quality, visit, kept),
        "Pinned models": partial(pinned, visit),
        "Hand over": partial(hand_over_model, visit, kept),
    }
    widgets.tabs(tabs, "amount_tab")
