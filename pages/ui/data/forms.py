"""How a file is read, and why it was refused. Each form proposes a change, which is then tried."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from churnsift.core.base.errors import InputError, Question
from churnsift.core.base.notices import Option
from churnsift.core.base.wording import counted
from churnsift.core.schema.options import TableOptions
from churnsift.core.session.uploads import Upload, open_questions
from churnsift.core.targets import TARGET_TYPES
from churnsift.pages.ui import questions, show, widgets
from churnsift.pages.ui.remedies import on_page
from churnsift.pages.ui.visit.state import Visit

Amend = Callable[..., None]  # takes options as keywords
AUTOMATIC = "automatic"
REFUSED = "That change was not made. The top of the page says why."
WAITING = "That needs an answer first, at the top of the page."
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
HELP = {
    "inactive_days": "If the label is the date of the last activity: churned means that it is more "
    "than this many days before the file's own date.",
    "as_of": "The day of the export, such as 2025-06-30. Ages and inactive days count from it.",
}


def plain(values: Sequence[str]) -> dict[str, str]:
    """Options for a widget, each shown as it is."""
    return {value: value for value in values}


def set_option(amend: Amend, name: str, value: Any) -> None:
    """Propose one option's value. An empty text means None."""
    amend(**{name: None if value == "" else value})


def inactive_days(options: TableOptions, amend: Amend, name: str, **look: Any) -> None:
    """Draw the box for the days without activity that mean churned."""
    look |= {"placeholder": "None: filled means churned", "help": HELP["inactive_days"]}
    change = partial(set_option, amend, "inactive_days")
    widgets.number("Inactive days", name, options.inactive_days, change, (0, 100_000), True, **look)


def file_date_box(options: TableOptions, amend: Amend, name: str) -> None:
    """Draw the box for the day on which the file was exported."""

    def change(typed: str) -> None:
        amend(as_of=options.replace(as_of=typed.strip() or None).as_of)

    look = {"placeholder": "From its latest date", "help": HELP["as_of"]}
    widgets.field(st.text_input, "The file's own date", name, options.as_of or "", change, **look)


def _other_task(error: InputError, amend: Amend) -> None:
    """Offer the other kind of label if the error suggests it. Only the user changes the kind."""
    for task in (remedy.value for remedy in error.notice.remedies if remedy.name == "task"):
        switch = partial(amend, task=task)
        if error.numbers:
            label = "Or which number is to be predicted?"
            choose = partial(set_option, switch, "target")
            widgets.select(label, "reply_number", plain(error.numbers), None, choose, width=420)
        else:
            widgets.button(TARGET_TYPES[task].wording.SWITCH, f"to_{task}", switch, type="primary")


def _questions(visit: Visit, upload: Upload, first: Question, file: str, kept: str) -> None:
    """Draw all the questions that the file leaves open, to be answered in any order."""

    def answer(about: Upload, option: Option) -> None:
        waiting = visit.pending.proposed or about
        if option.name == "positive" and waiting.options.target != about.options.target:
            waiting = waiting.replace(target=about.options.target)
        visit.pending.propose(waiting.applying(option))

    asked = visit.cache.remember(
        "questions", visit.pending.refused, partial(open_questions, upload, first)
    )
    show.heading(f"{counted(len(asked), 'question')} about {file}", kept)
    for k, (about, question) in enumerate(asked):
        start = "" if about is upload else f"If it is '{about.options.target}': "
        questions.ask(question, f"reply{k}", partial(answer, about), start)


def refusal(visit: Visit) -> None:
    """Say why the last proposed upload was not loaded, with the controls to mend it."""
    place = st.container()  # also when empty, so that what follows keeps its own place
    if visit.pending.refused is None:
        return
    upload, error = visit.pending.refused
    kept = f" '{visit.table.name}' is still loaded." if visit.table else ""
    is_loaded = upload.is_file_of(visit.upload)
    if visit.table and is_loaded and upload.options.target != visit.table.options.target:
        kept = f" Until then, the label stays '{visit.table.target}'."
    asks = isinstance(error, Question) and error.answers

    def amend(**options: Any) -> None:
        visit.pending.propose((visit.pending.proposed or upload).replace(**options))

    with place:
        sheet = f", sheet '{upload.options.sheet}'" if upload.options.sheet else ""
        has_control = asks or any(remedy.name == "task" for remedy in error.notice.remedies)
        if asks and isinstance(error, Question):
            _questions(visit, upload, error, f"{upload.name}{sheet}", kept)
        else:
            text = error.notice.text if has_control else on_page(error.notice)
            show.note(f"{upload.name}{sheet}: {text}{kept}", "warning" if has_control else "error")
        _other_task(error, amend)
        if Option("inactive_days") in error.notice.remedies:
            inactive_days(upload.options, amend, "retry_inactive_days", width=420)
        if visit.upload and upload.content is visit.upload.content:
            pointer = WAITING if has_control else REFUSED  # the edit may have been made far down
            visit.cache.remember("refusal", visit.pending.refused, partial(st.toast, pointer))
            widgets.button(
                "Leave it as it was", "cancel", partial(setattr, visit.pending, "refused", None)
            )
        else:
            with st.expander("Read this file differently"):
                reading(upload.options, amend, (), "retry")
                target, change = upload.options.target or "", partial(set_option, amend, "target")
                widgets.field(st.text_input, "Label column", "retry_target", target, change)


def reading(
    options: TableOptions, amend: Amend, sheets: Sequence[str], prefix: str = "read"
) -> None:
    """Draw the controls for how a file is read. `prefix` starts their names."""

    def option(name: str) -> tuple[Any, Callable[[Any], None]]:
        return getattr(options, name), partial(set_option, amend, name)

    def optional(label: str, name: str, choices: Mapping[str, str]) -> None:
        value, change = option(name)
        listed: dict[str | None, str] = {None: AUTOMATIC}
        listed.update(choices.items())
        listed.setdefault(value, value)
        widgets.select(label, f"{prefix}_{name}", listed, value, change)

    with st.container(horizontal=True):
        if len(sheets) > 1:
            optional("Sheet", "sheet", plain(sheets))
        optional("Separator", "separator", SEPARATORS)
        optional("Decimal mark", "decimal", {".": "point", ",": "comma"})
        optional("Dates", "date_order", plain(["day-first", "month-first"]))
        name, (value, change) = f"{prefix}_encoding", option("encoding")
        widgets.field(st.text_input, "Encoding", name, value or "", change, placeholder=AUTOMATIC)
        name, rows = f"{prefix}_header_row", (0, 10_000)
        value, change = option("header_row")
        widgets.number("Header row", name, value, change, rows, True, placeholder=AUTOMATIC)
    with st.container(horizontal=True):
        look: dict[str, Any] = {"accept_new_options": True, "placeholder": "Type a value"}
        for name, label in (
            ("missing", "Also read as blank"),
            ("not_missing", "Never read as blank"),
        ):
            widgets.multiselect(label, f"{prefix}_{name}", (), *option(name), **look)
    for name, label in (
        ("keep_rows", "Keep rows that look like totals or notes"),
        ("keep_case", "Keep categories apart that differ only in case or spacing"),
    ):
        widgets.field(st.checkbox, label, f"{prefix}_{name}", *option(name))
