"""The Campaign page's controls: the customers, the money, the base rate and the saved model."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Option
from churnsift.core.model.base import predicted
from churnsift.core.report.text.campaign import price_names
from churnsift.core.schema.options import ReadingOptions, TableOptions
from churnsift.core.session.project.content import CampaignInputs
from churnsift.core.session.uploads import Upload
from churnsift.pages.ui import progress, questions, show, widgets
from churnsift.pages.ui.campaign import inputs
from churnsift.pages.ui.campaign.inputs import KeptClassifier, KeptModel
from churnsift.pages.ui.data import forms
from churnsift.pages.ui.records import next_month
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit

HELP = {
    "file": "It needs only the model's attributes and the identifier, in any order. With the "
    "label, it also shows whether the model still holds.",
    "value_column": "One figure for all customers, a column of numbers, or the prediction of a "
    "model of a number that you have pinned or loaded.",
    "value": "What keeping a customer is worth. With a column, what to multiply it by: 12 turns a "
    "monthly margin into a year's.",
    "contact_cost": "Paid for everybody who is contacted.",
    "offer_cost": "Paid for each churner saved, and for everybody contacted who would have stayed.",
    "save_rate": "The share of contacted churners who stay. “Did it work?” measures it.",
    "capacity": "The most customers that can be contacted.",
    "base_rate": "Fill this in only if churners were over- or under-sampled in the table. It "
    "corrects the risks of every model of that table, and leaves the ranking alone.",
    "refit_all": "The test rows are the newest whose outcome is known, and the model was not "
    "fitted on them. This refits it on every row. The test score stays that of the fit before.",
    "model": "The selector pages' controls also move to this model's settings.",
    "refit": "Load these customers as your table, and choose attributes and fit again with this "
    "model's settings. They need the model's own label column. This model stays pinned, and "
    "your present rules and searches go to Earlier work.",
}
AS_A_VALUE = (
    "A call list needs a model of who leaves. Keep one, and choose this model under “Customer "
    "value from”."
)


def draw(visit: Visit, kept: KeptModel[Any]) -> None:
    """Draw all the controls for the kept model. Only one that gives a call list has prices."""
    _model_box(visit)
    _newest_rows(kept)
    _customers(visit, kept)
    if kept.model.target_type.offers("call list"):
        _economics(visit, kept)
    else:
        st.caption(AS_A_VALUE)
    if kept.model.target_type.offers("base rate"):
        _base_rate(visit, kept)
    _saved_model(visit, kept)


def model_uploader(visit: Visit) -> None:
    """Draw the box that loads a model file."""
    take = partial(inputs.load_model, visit)
    widgets.uploader("Load a saved model", "model_file", take, help=HELP["model"])


def _model_box(visit: Visit) -> None:
    models = {model.key: model for model in visit.models}
    names, kept = {key: model.name for key, model in models.items()}, visit.models.kept
    widgets.select(
        "Kept model", "kept", names, kept and kept.key, lambda key: visit.models.keep(models[key])
    )


def _newest_rows(kept: KeptModel[Any]) -> None:
    """Offer the refit on every row, for a model whose table was split by date."""
    with st.container():
        if kept.result and kept.result.table.split.dates is not None:
            named, label = kept.named, "Learn the newest dates too"
            look = {"help": HELP["refit_all"]}
            widgets.field(
                st.checkbox, label, "refit_all", named.refit_all, named.set_refit_all, **look
            )


def _as_file(given: CampaignInputs, upload: Upload) -> Upload:
    """The file to score. If that is the loaded table, it keeps only its reading options."""
    reading = TableOptions.checked(**upload.changed_options(ReadingOptions))
    return given.file or replace(upload, options=reading)


def _customers(visit: Visit, kept: KeptModel[Any]) -> None:
    given, upload = visit.campaign, kept.upload

    def amend(**options: Any) -> None:
        given.file = upload and _as_file(given, upload).replace(**options)

    def take(name: str, content: bytes) -> None:
        given.file = Upload(name, content, TableOptions())

    with st.container():  # so that the button moves no later widget's place
        if recipe := kept.model.origin.recipe:
            next_month.uploader(visit, recipe)
        else:
            widgets.uploader("Score a new file", "new_file", take, help=HELP["file"])
        if given.file:
            widgets.button("Close the file", "close_file", partial(setattr, given, "file", None))
        if upload and any(term.is_age for term in kept.model.formula.terms):
            forms.file_date_box(upload.options, amend, "score_as_of")


def scoring_status(visit: Visit, kept: KeptModel[Any], job: Job[Any], running: bool) -> None:
    """Say that scoring is under way, or let the user settle what is ambiguous in the file."""
    if running:
        show.note("Scoring the customers…")
        progress.rerun_when_done(job)
    elif (upload := kept.upload) and isinstance(job.value, Question):

        def answer(option: Option) -> None:
            visit.campaign.file = _as_file(visit.campaign, upload).applying(option)

        questions.ask(job.value, "score_answer", answer, f"{upload.name}: ")


def _examples(given: CampaignInputs, has_save_rate: bool) -> None:
    """Name the prices that are still examples, with a button that accepts them as they are."""

    def in_sight() -> list[str]:
        return given.economics.example_prices if has_save_rate else given.economics.example_amounts

    def confirm() -> None:
        given.economics = replace(
            given.economics, examples=given.economics.examples - {*in_sight()}
        )

    if examples := in_sight():
        st.caption(
            f"Still {'examples' if examples[1:] else 'an example'}: {price_names(examples)}."
        )
        widgets.button("Use as my own", "own_prices", confirm)


def _set_price(given: CampaignInputs, name: str, new: float | None) -> None:
    given.economics = given.economics.with_price(name, new)


def prices(given: CampaignInputs, has_save_rate: bool = True) -> None:
    """Draw the boxes for the value, the costs and, if the model assumes one, the save rate."""

    def number(label: str, name: str, most: float = 1e11, scale: int = 1) -> None:
        def change(new: float) -> None:
            _set_price(given, name, new / scale)

        value = getattr(given.economics, name) * scale
        widgets.number(label, name, value, change, (0, most), help=HELP[name])

    left, right = st.columns(2)
    with left:
        number("Times" if given.economics.value_column else "Value", "value")
        number("Contact cost", "contact_cost")
    with right:
        if has_save_rate:
            number("Save rate, %", "save_rate", 100.0, 100)
        number("Offer cost", "offer_cost")
    with st.container():
        _examples(given, has_save_rate)


def _economics(visit: Visit, kept: KeptModel[Any]) -> None:
    given = visit.campaign
    now = given.economics
    # By a name that no column has.
    value_models = {
        f"\N{WORD JOINER}{model.key}": model
        for model in visit.models
        if model.target_type.offers("customer value")
    }
    chosen = next(
        (key for key, model in value_models.items() if model.key == given.value_model), None
    )

    def choose(name: str) -> None:
        if model := value_models.get(name):
            given.take_value_from(predicted(model.target), model.key)
        else:
            given.take_value_from(name or None)

    names = [term.name for term in kept.model.formula.terms if term.kind == "number"]
    if table := kept.result.table if kept.result and kept.upload is None else visit.table:
        label = kept.model.origin.target.column  # the table's own label may be another by now
        names += [c.name for c in table.columns if c.kind == "number" and c.name != label]
    if now.value_column and not chosen:
        names.append(now.value_column)
    options = {"": "One figure for all"}  # not None, which would get a button that clears the box
    for key, model in value_models.items():
        options[key] = f"{model.name}: {predicted(visit.names(model.target))}"
    options |= {name: visit.names(name) for name in names}
    current = chosen or now.value_column or ""
    look = {"accept_new_options": True, "help": HELP["value_column"]}
    widgets.select("Customer value from", "value_column", options, current, choose, **look)
    prices(given, has_save_rate=kept.model.target_type.offers("campaign"))
    widgets.number(
        "Capacity",
        "capacity",
        now.capacity,
        partial(_set_price, given, "capacity"),
        (0, 10**9),
        optional=True,
        placeholder="No limit",
        help=HELP["capacity"],
    )


def _base_rate(visit: Visit, kept: KeptClassifier) -> None:
    calibration = kept.model.calibration
    widgets.number(
        "Churn rate of all customers, %",
        "base_rate",
        calibration.base_rate and calibration.base_rate * 100,
        lambda new: visit.models.set_base_rate(kept.named, new and new / 100),
        (0.01, 99.99),
        optional=True,
        placeholder=f"As in training: {calibration.churn_rate:.1%}",
        help=HELP["base_rate"],
    )


def _saved_model(visit: Visit, kept: KeptModel[Any]) -> None:
    with st.expander("Saved model"):
        model_uploader(visit)
        if upload := kept.upload:
            refit = partial(inputs.refit, visit, kept, upload)
            widgets.button("Refit on these customers", "refit", refit, help=HELP["refit"])
