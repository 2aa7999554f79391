"""The tab "Did it work?": a campaign's outcomes against those of its control group."""

from dataclasses import replace
from functools import partial

import streamlit as st

from churnsift.core.base.errors import InputError, Question
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import exact, in_words, money
from churnsift.core.campaign.economics import Economics
from churnsift.core.campaign.effect import Earnings, Measurement
from churnsift.core.report.charts.campaign_charts import groups_figure
from churnsift.core.report.text import measurement as words
from churnsift.core.schema.options import (
    GROUP_OPTIONS,
    NOT_OF_A_TRIAL,
    TableOptions,
    TreatmentOptions,
)
from churnsift.core.session.project.content import CampaignInputs
from churnsift.core.session.trial_files import TrialFiles
from churnsift.core.session.uploads import Upload
from churnsift.pages.ui import progress, questions, show, widgets
from churnsift.pages.ui.visit.state import Visit

CONTROLS = {
    "treatment": "Who got the offer",
    "treated": "Got it",
    "untreated": "Held back",
    "target": "Who left",
    "drop": "Recorded after the offer",
}
INVITATION = (
    "Give back the call list and its control group, with a later export that says who has left. "
    "One table will do if it also says who got the offer."
)


def _worded(notice: Notice) -> str:
    """A notice's text. The controls are in sight, so only one that is a remedy is named."""
    return notice.worded(lambda o: f"“{CONTROLS['drop']}”" if o == Option("drop") else None)


def _use(given: CampaignInputs, upload: Upload) -> None:
    """Take a file that is open already. Columns that its model leaves out are still compared."""
    unused = {*NOT_OF_A_TRIAL, *GROUP_OPTIONS, "drop"}
    if not upload.options.target_type.offers("leavers"):
        unused.add("target")
    options = TableOptions.checked(**upload.options.model_dump(exclude=unused))
    given.trial = given.trial.with_outcomes(replace(upload, options=options, leaks=frozenset()))
    if upload.options.treatment and not given.trial.lists:
        given.trial = replace(given.trial, treatment=TreatmentOptions.among(dict(upload.options)))


def _files(visit: Visit) -> None:
    """Draw the boxes for the lists and the outcomes, each above the names of its files."""
    given = visit.campaign

    def take_list(name: str, content: bytes) -> None:
        given.trial = given.trial.with_list(Upload(name, content, TableOptions()))

    def take_outcomes(name: str, content: bytes) -> None:
        given.trial = given.trial.with_outcomes(Upload(name, content, TableOptions()))

    def close_lists() -> None:
        given.trial = TrialFiles(given.trial.outcomes)

    def close_outcomes() -> None:
        given.trial = TrialFiles(lists=given.trial.lists)

    left, right = st.columns(2, gap="large")
    with left:
        widgets.uploader("The call list and its control group", "trial_lists", take_list, many=True)
        with show.row():
            if lists := given.trial.lists:
                show.aside(in_words([upload.name for upload in lists]))
                widgets.button("Close the lists", "close_lists", close_lists)
    with right:
        widgets.uploader("A later file, with who has left", "trial_outcomes", take_outcomes)
        with show.row():
            if outcomes := given.trial.outcomes:
                show.aside(outcomes.name)
                widgets.button("Close this file", "close_outcomes", close_outcomes)
            elif upload := given.file or visit.upload:
                label = f"Use {show.code_span(upload.name)}"
                widgets.button(label, "use_as_outcomes", partial(_use, given, upload))


def _reading(given: CampaignInputs, measured: Measurement) -> None:
    """Draw the controls that say which columns and values are meant."""
    trial, groups = measured.trial, measured.trial.groups
    assert given.trial.outcomes
    dropped = list(given.trial.outcomes.options.drop)

    def change(name: str, value: object) -> None:
        given.trial = given.trial.setting(name, value)

    choices = {
        "treatment": ([groups.column, *trial.compared], groups.column),
        "treated": (groups.values, groups.treated_values[0]),
        "untreated": (groups.values, groups.control_value),
        "target": (trial.later.grid.names, trial.label),
    }
    for place, (name, (texts, current)) in zip(st.columns(4), choices.items(), strict=True):
        with place:
            options = {text: text for text in texts}
            widgets.select(CONTROLS[name], f"trial_{name}", options, current, partial(change, name))
    offered, drop = [*dropped, *trial.compared], partial(change, "drop")
    look = {"placeholder": "Columns that the offer may have changed"}
    widgets.column_picker(CONTROLS["drop"], "trial_drop", offered, dropped, drop, **look)


def _figures(measured: Measurement, earnings: Earnings | None, basis: str) -> list[show.Figure]:
    rows = [
        ("Customers saved", measured.saved, words.as_count),
        ("Save rate", measured.save_rate, words.as_percent),
        (f"Profit{basis}", earnings and earnings.profit, money),
        ("Return on the spend", earnings and earnings.on_spend, words.as_percent),
    ]
    return [
        show.Figure(title, spell(estimate.value), words.interval(estimate, spell))
        for title, estimate, spell in rows
        if estimate
    ]


def _offer_save_rate(given: CampaignInputs, measured: Measurement) -> None:
    """Draw the button that puts the measured save rate in place of the assumed one."""
    assert measured.save_rate
    rate, now = round(measured.save_rate.value, 3), given.economics

    def adopt() -> None:
        given.economics = given.economics.with_price("save_rate", rate)

    if rate == now.save_rate and "save_rate" not in now.examples:
        show.aside(f"The next call list is planned with this save rate, {exact(100 * rate)}%.")
    else:
        label = f"Plan with {exact(100 * rate)}% in place of {exact(100 * now.save_rate)}%"
        widgets.button(label, "use_save_rate", adopt, type="primary")


def prices_of(given: CampaignInputs) -> Economics:
    """The prices, with the name that a call list gives to the values that a model predicted."""
    column = "predicted_value" if given.value_model else given.economics.value_column
    return replace(given.economics, value_column=column)


def _result(given: CampaignInputs, measured: Measurement, has_save_rate: bool) -> None:
    earnings, examples = None, given.economics.example_amounts
    try:
        # Prices that are all examples would only give an invented profit.
        earnings = measured.earnings(prices_of(given)) if len(examples) < 3 else None
        unpriced = "For the profit, enter your prices in the sidebar, or press “Use as my own”."
    except InputError as error:
        unpriced = f"No profit is given. {error.notice.text}"
    show.verdict(words.headline(measured, None if examples else earnings))
    if not measured.are_comparable:
        show.note(words.findings(measured, None), "warning")
        return
    st.html(show.lead_html(words.findings(measured, None)))
    left, right = st.columns(2, gap="large")
    with left:
        show.chart(groups_figure(measured), "trial_groups")
    with right:
        if measured.verdict != "too small":
            show.figures(_figures(measured, earnings, ", at example prices" if examples else ""))
            show.aside(f"The spend was {money(earnings.spend)}." if earnings else unpriced)
        if measured.verdict == "worked" and has_save_rate:
            _offer_save_rate(given, measured)


def did_it_work(visit: Visit, has_save_rate: bool = True) -> None:
    """Draw the measured result above its files, and offer its save rate if the plan has one."""
    given, files = visit.campaign, visit.campaign.trial

    def work(_: object) -> Measurement | InputError:
        try:
            return files.measure()
        except InputError as error:
            return error.with_traceback(None)

    def answer(option: Option) -> None:
        given.trial = given.trial.applying(option)

    with st.container():  # so that the boxes below keep their places
        outcome = files.outcomes and progress.outcome("measure", files, work, 1.0)
        if not files.outcomes:
            show.aside(INVITATION)
        elif isinstance(outcome, Question):
            questions.ask(outcome, "trial_answer", answer)
        elif isinstance(outcome, InputError):
            show.note(outcome.notice.text, "error")
        elif outcome:
            _result(given, outcome, has_save_rate)
    _files(visit)
    if isinstance(outcome, Measurement):
        show.heading("How it was read")
        show.lines(map(_worded, words.notices(outcome)))
        _reading(given, outcome)
