"""Views of one chosen model, for both selectors' pages."""

from functools import partial

import streamlit as st

from churnsift.core.base.options import Keywords
from churnsift.core.model.formula import Formula
from churnsift.core.report.charts.effect_charts import average_figure, effect_figure, pair_figure
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.report.text import effects, pairs
from churnsift.core.report.text.naming import named_formula, named_profile
from churnsift.core.report.text.scores import key_figures, score_table
from churnsift.core.session.models import NO_ATTRIBUTES, NamedModel
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.pages.ui import progress, show, widgets
from churnsift.pages.ui.visit import state
from churnsift.pages.ui.visit.jobs import Job

HELP = {
    "keep": "Make this the model in use. Campaign then scores customers with it, and hands it "
    "over.",
    "pin": "Pinned models stand side by side on the Campaign page, until you remove them.",
    "reveal": "Test rows are the honest check only while you do not tune on them, so the score "
    "hides again when the model changes.",
}
MOST_EFFECTS = 12
QUICK_SECONDS = 0.1  # a search that ends this soon saves the page a second drawing
LEADING = 0.5  # a pair this strong is the finding, and comes first


def reselect(result: Result, is_settled: bool) -> Job[None] | None:
    """Once the model's search has ended, find in the background what its rules cost, and how it
    does without a suspected leak. Return the job if the page must be redrawn when it ends."""
    jobs = state.current().jobs
    if not (is_settled and (result.settings.has_rules or result.suspects)):
        jobs.clear("reselect")
        return None
    job = jobs.ensure("reselect", (result.settings, result.fit_identity), result.reselect)
    return None if progress.wait(job, QUICK_SECONDS) else job


def keep_buttons(result: Result, study: Study, stale: bool) -> None:
    """Draw the buttons that keep and pin the model. If it is listed, update its proof."""
    visit = state.current()
    assert visit.loaded
    models, upload = visit.models, visit.loaded.in_force
    if known := models.find(result, upload):
        known.follow(result, study)

    def pin() -> NamedModel:
        (model := models.add(result, upload)).follow(result, study)
        return model

    useless = not result.can_be_kept
    if known and known is models.kept:
        widgets.page_button("Kept: go to Campaign", "campaign", type="primary", width="stretch")
    else:
        look = {
            "type": "primary",
            "width": "stretch",
            "help": NO_ATTRIBUTES if useless else HELP["keep"],
        }
        widgets.button(
            "Keep this model", "keep", lambda: models.keep(pin()), stale or useless, **look
        )
    label, help_ = "Pinned" if known else "Pin", NO_ATTRIBUTES if useless else HELP["pin"]
    widgets.button(label, "pin", pin, bool(known) or stale or useless, help=help_)


def reveal_button(result: Result) -> bool:
    """Draw the button that reveals or hides test scores, and tell whether they are revealed."""
    revealed_fit, reveal = state.current().choices.move("revealed", {}, Keywords())
    revealed = revealed_fit == result.fit_identity
    label = "Hide test scores" if revealed else "Reveal test scores"
    toggle = partial(reveal, {} if revealed else result.fit_identity)
    widgets.button(label, "reveal", toggle, help=HELP["reveal"], width="stretch")
    return revealed


def test_figure(result: Result) -> None:
    """Draw the model's main score on test rows, and the cautions that only those rows raise."""
    show.figures([show.Figure(*figure) for figure in key_figures(result.test, "test")[:2]])
    for caution in result.cautions(test=True):
        if caution not in result.cautions(test=False):
            show.note(caution, "warning")


def score_rows(result: Result, revealed: bool) -> None:
    """Draw all validation scores beside the test scores, once those are revealed."""
    with st.container():
        if revealed:
            parts = {"Validation": result.model.validation, "Test": result.test}
            show.small_table(score_table(parts))


def attribute_effects(result: Result) -> None:
    """Draw each attribute's effect beside the label's averages, and the effects of pairs."""
    table, colours = result.table, attribute_colours(result.table)
    names = state.current().names
    formula = named_formula(result.formula, names)
    terms = dict(zip(result.attributes, formula.terms, strict=True))
    scale, training = formula.scale, table.frame[result.attributes].iloc[table.split.train]
    if not terms:
        show.note("This model uses no attribute.")
    pairs_lead = any(pair.strength >= LEADING for pair in formula.main_pairs)
    with st.container():
        if pairs_lead:
            pair_effects(formula)
        elif formula.main_pairs:
            st.caption("Each attribute's own effect comes first, and then what pairs add together.")
    for k, name in enumerate(result.attributes[:MOST_EFFECTS]):
        term, values = terms[name], training[name]
        show.heading(
            term.name, effects.describe(term, values, scale) + pairs.partners(formula, term.name)
        )
        left, right = st.columns(2, gap="large")
        with left:
            show.chart(effect_figure(term, values, colours[name], 250, scale), f"effect_{k}")
        with right:
            averages = effects.averages_beside(result.formula.terms[k], table)
            rates = named_profile(averages, name, names)
            show.chart(average_figure(rates, colours[name], 250), f"churn_rate_{k}")
    show.lines(
        f"{names(name)}: {effects.describe(terms[name], training[name], scale)}"
        for name in result.attributes[MOST_EFFECTS:]
    )
    wording = table.target_type.wording
    st.caption(
        f"{wording.SIGN} Effects are counted from the average customer, with the other attributes "
        f"held fixed, so they can differ from the {wording.AVERAGE.lower()}s beside them, which "
        "are of training and validation rows. Grey bars show where the customers are.".strip()
    )
    if not pairs_lead:
        pair_effects(formula)


def pair_effects(formula: Formula) -> None:
    """Draw the effects of the main pairs, two in a row."""
    for k, pair in enumerate(formula.main_pairs):
        if k % 2 == 0:
            headings, charts = st.columns(2, gap="large"), st.columns(2, gap="large")
        with headings[k % 2]:
            show.heading(pair.name, pairs.describe(formula, pair))
        with charts[k % 2]:
            show.chart(pair_figure(formula, pair), f"pair_{k}")
    if formula.pairs:
        st.caption(pairs.caption(formula))


def errors(result: Result, test: bool) -> None:
    """Draw where the model is right and wrong, on test rows or else on validation rows."""
    charts = result.table.target_type.report.error_charts(result, test, state.current().names)
    for column, (key, chart) in zip(
        st.columns(len(charts), gap="large"), charts.items(), strict=True
    ):
        with column:
            show.heading(chart.title, chart.subtitle)
            show.chart(chart.figure, key)
