"""The Campaign page's controls: the customers, the money, the base rate and the saved model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from churnsift.core.data.options import TableOptions
from churnsift.core.errors import InputError, Question
from churnsift.pages.ui import campaign_desk as desks
from churnsift.pages.ui import show
from churnsift.pages.ui.campaign_desk import Kept
from churnsift.pages.ui.controls import bound
from churnsift.pages.ui.state import Upload, Visit

HELP = {
    "file": "It needs only the model's attributes and the identifier, in any order.",
    "value_column": "One figure for all customers, or a column of numbers.",
    "value": "What keeping a customer is worth. With a column, what to multiply it by: 12 turns a "
    "monthly margin into a year's.",
    "contact_cost": "Paid for everybody who is contacted.",
    "offer_cost": "Paid for each churner saved, and for everybody contacted who would have stayed.",
    "save_rate": "The share of contacted churners who stay. Only a trial can measure it.",
    "capacity": "The most customers that can be contacted.",
    "base_rate": "Fill this in only if churners were over- or under-sampled in the table. It "
    "corrects the risks, and leaves the ranking alone.",
    "refit": "Choose attributes and fit again, with this model's settings. The table needs labels.",
}


def _trying(action: Callable[..., None]) -> Callable[..., None]:
    """A callback whose InputError is shown on the page."""

    def attempt(*arguments: Any) -> None:
        try:
            action(*arguments)
        except InputError as error:
            desks.current().problem = str(error)

    return attempt


def _uploader(label: str, name: str, take: Callable[[Any], None], help_: str | None = None) -> None:
    """The box empties itself, as the desk holds what it was given."""
    turn = st.session_state.get(f"{name}_turn", 0)

    def taken() -> None:
        if (file := st.session_state[f"{name}_{turn}"]) is not None:
            st.session_state[f"{name}_turn"] = turn + 1
            take(file)

    with st.container(key=name):
        st.file_uploader(label, key=f"{name}_{turn}", on_change=_trying(taken), help=help_)


def model_uploader(visit: Visit) -> None:
    _uploader("Load a saved model", "model_file", lambda f: desks.load_model(visit, f.getvalue()))


def customers() -> None:
    desk = desks.current()

    def take(file: Any) -> None:
        desk.file = Upload(file.name, file.getvalue(), TableOptions())

    _uploader("Score a new file", "new_file", take, HELP["file"])
    if desk.file:
        st.button("Close the file", on_click=setattr, args=(desk, "file", None))


def ask(question: Question, upload: Upload) -> None:
    """Let the user settle what is ambiguous in the file to score."""

    def answer(value: str) -> None:
        options = upload.options.model_copy(update={question.option: value})
        desks.current().file = replace(upload, options=options)

    show.note(f"{upload.name}: {question}", "warning")
    if question.choices and question.option in TableOptions.model_fields:
        arguments = bound("score_answer", None, answer)
        st.selectbox("Which is it?", question.choices, index=None, width=420, **arguments)


def economics(visit: Visit, kept: Kept) -> None:
    desk = desks.current()
    now = desk.economics

    def change(**values: Any) -> None:
        desk.economics = replace(desk.economics, **values)

    def number(label: str, name: str, most: Any = 1e12, scale: int = 1, **more: Any) -> None:
        value = getattr(now, name)
        arguments = bound(
            name,
            value if scale == 1 else round(value * scale, 6),
            lambda new: change(**{name: new if scale == 1 else new / scale}),
        )
        step = type(most)(1)
        st.number_input(label, 0 * step, most, step=step, help=HELP[name], **arguments, **more)

    def choose(name: str | None) -> None:
        if (name is None) != (now.value_column is None):
            change(value=desks.EXAMPLE.value if name is None else 1.0)
        change(value_column=name)

    names = [term.name for term in kept.model.formula.terms if term.kind == "number"]
    if table := visit.table:
        names += [c.name for c in table.columns if c.kind == "number" and c.role != "target"]
    st.selectbox(
        "Customer value from",
        list(dict.fromkeys([*names, *filter(None, [now.value_column])])),
        index=None,
        placeholder="One figure for all",
        accept_new_options=True,
        help=HELP["value_column"],
        **bound("value_column", now.value_column, choose),
    )
    left, right = st.columns(2)
    with left:
        number("Times" if now.value_column else "Value", "value", format="%g")
        number("Contact cost", "contact_cost", format="%g")
    with right:
        number("Save rate, %", "save_rate", 100.0, 100, format="%g")
        number("Offer cost", "offer_cost", format="%g")
    number("Capacity", "capacity", 10**9, value=None, placeholder="No limit")


def base_rate(kept: Kept) -> None:
    calibration = kept.model.calibration
    percent = calibration.base_rate and min(max(round(calibration.base_rate * 100, 6), 0.01), 99.99)
    st.number_input(
        "Churn rate of all customers, %",
        0.01,
        99.99,
        None,
        1.0,
        "%g",
        placeholder=f"As in the table: {calibration.churn_rate:.1%}",
        help=HELP["base_rate"],
        **bound("base_rate", percent, lambda new: desks.set_base_rate(kept, new and new / 100)),
    )


def saved_model(visit: Visit, kept: Kept) -> None:
    with st.expander("Saved model"):
        model_uploader(visit)
        if upload := desks.source(visit, kept):
            arguments = visit, kept.model, upload
            refit = _trying(desks.refit)
            st.button(
                "Refit on these customers", help=HELP["refit"], on_click=refit, args=arguments
            )
