"""A question about a file, with a button for each answer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Option
from churnsift.core.schema.options import ReadingOptions
from churnsift.pages.ui import show, widgets
from churnsift.pages.ui.remedies import on_page

MOST_BUTTONS = 4
_BESIDE = {"label_visibility": "collapsed"}
_SPELT = {".": "A point marks decimals", ",": "A comma marks decimals"}


def _literal(text: str) -> str:
    """An answer as a button's label, which is Markdown: as it is if that is safe, or else in a code
    span."""
    text = " ".join(text.split())[:80]
    if all(letter.isalnum() or letter in " ,'-()" for letter in text) and text[:1] != "-":
        return text
    return show.code_span(text)


def ask(question: Question, name: str, answer: Callable[[Option], None], start: str = "") -> None:
    """Draw a question after the text `start`, with buttons for its likeliest answers and a list of
    the rest."""
    answers = list(question.answers.items())
    show.note(start + (question.notice.text if answers else on_page(question.notice)), "warning")
    with show.row():
        for k, (text, option) in enumerate(answers[:MOST_BUTTONS]):
            label = _SPELT[text] if option.name == "decimal" else _literal(text)
            widgets.button(label, f"{name}_{k}", partial(answer, option))
        if question.option == "as_of":

            def typed(text: str) -> None:
                answer(Option("as_of", ReadingOptions.checked(as_of=text.strip() or None).as_of))

            look: dict[str, Any] = {"placeholder": "Or type the day: 2025-06-30", **_BESIDE}
            with st.container(width=260):
                widgets.field(st.text_input, "Another date", name, "", typed, **look)
        elif others := {text: text for text, _ in answers[MOST_BUTTONS:]}:

            def choose(text: str) -> None:
                answer(question.answers[text])

            look = {"placeholder": "Another", **_BESIDE}
            with st.container(width=260):
                widgets.select("Another answer", name, others, None, choose, **look)
