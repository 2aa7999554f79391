"""The Campaign page while the kept model predicts a number."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.errors import Question
from churnsift.core.base.wording import counted, number
from churnsift.core.report.export.spreadsheets import EXCEL_ROWS, to_csv, to_excel
from churnsift.core.report.text import effects, final_model, pairs, scores, sentences
from churnsift.core.report.text.naming import named_formula
from churnsift.core.targets.number import report
from churnsift.core.targets.number.charts import tier_figure
from churnsift.core.targets.number.intervals import COVERAGE
from churnsift.core.targets.number.model import PREDICTED, NumberPredictions
from churnsift.pages.ui import downloads, progress, show, widgets
from churnsift.pages.ui.campaign import calls, inputs, sidebar
from churnsift.pages.ui.campaign.handover import hand_over_amount
from churnsift.pages.ui.campaign.inputs import KeptAmount
from churnsift.pages.ui.campaign.pinned import pinned
from churnsift.pages.ui.records import next_month
from churnsift.pages.ui.visit.state import Visit

AS_A_VALUE = (
    "A call list needs a model of who leaves. Keep one, and choose this model under “Customer "
    "value from”."
)


def _predictions(visit: Visit, predicted: NumberPredictions, file: str, is_own: bool) -> None:
    order, spread = predicted.order, predicted.model.units.spread

    carry = calls.carry_box(visit, predicted, "Such as an identifier or a name")

    def listing() -> pd.DataFrame:
        return predicted.listing(order, carry)

    with st.container(horizontal=True, vertical_alignment="center"):
        first = (
            f"the highest {calls.SHOWN_ROWS}" if len(order) > calls.SHOWN_ROWS else "highest first"
        )
        show.heading(f"{counted(len(order), 'customer')} of {file}", first)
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
    st.dataframe(
        shown.loc[:, (shown != "").any()],
        hide_index=True,
        column_config={
            **columns,
            **{
                f"reason_{k}": st.column_config.TextColumn(
                    f"Reason {k}", help="What raises the prediction"
                )
                for k in (1, 2, 3)
            },
            "flags": "Flags",
        },
    )
    if is_own:
        st.caption("The model has learnt most of these rows. Its test rows say how far it misses.")
    else:
        show.lines(predicted.notices)


def _quality(visit: Visit, kept: KeptAmount) -> None:
    model, formula = kept.model, named_formula(kept.model.formula, visit.names)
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
    show.note(sentences.proof(model.certificate), "good" if model.certificate.proven else "info")
    rows = [
        (shown.name, effects.describe(shown, final_model.value_range(model, term), formula.gauge))
        for term, shown in zip(model.formula.terms, formula.terms, strict=True)
    ]
    header = ["Attribute", f"Effect, from {number(formula.intercept)}, with the others held fixed"]
    show.small_table(pd.DataFrame(rows + pairs.effect_rows(formula), columns=header))
    show.aside(final_model.provenance(model))


def page(visit: Visit, kept: KeptAmount) -> None:
    model = kept.model
    with st.sidebar:
        sidebar.model_box(visit)
        sidebar.newest_rows(kept)
        sidebar.customers(visit, kept)
        st.caption(AS_A_VALUE)
        sidebar.saved_model(visit, kept)
    with st.container():
        if model.origin.recipe:
            next_month.follow(visit, model.recipe)
    upload, job = kept.upload, inputs.predicting(visit, kept)
    running = job is not None and not job.done
    predicted = job.value if job and not isinstance(job.value, Question) else None
    with st.container():
        st.html(
            show.headline_html(report.headline(model, visit.names))
            + show.chips_html(model.attributes, kept.colours, visit.names)
            + show.figures_html([show.Figure(*own) for own in report.key_figures(model)])
        )
        for text in (*model.cautions, *(predicted.warnings if predicted and upload else ())):
            show.note(text, "warning")
        if job is None:
            show.note("To get predictions, give this model a file of customers to score.")
        elif running:
            show.note("Scoring the customers…")
            progress.rerun_when("score", partial(job.wait, 0))
        elif job.error:
            show.note(job.error, "error")
        elif upload and isinstance(job.value, Question):
            sidebar.ask(visit.campaign, job.value, upload)
        elif upload and predicted and (realised := predicted.realised_sentence):
            show.note(f"{upload.name}: {realised}")
    file = upload.name if upload else model.origin.name
    tabs: dict[str, Callable[[], None]] = {
        "Predictions": partial(_predictions, visit, predicted, file, not upload)
        if predicted
        else calls.nobody,
        "The model": partial(_quality, visit, kept),
        "Pinned models": partial(pinned, visit),
        "Hand over": partial(hand_over_amount, visit, kept),
    }
    widgets.tabs(tabs, "amount_tab")
