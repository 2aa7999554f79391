"""Notices about the table, each with a button that applies its remedy."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted
from churnsift.core.data.table import Table
from churnsift.pages.ui import show, widgets
from churnsift.pages.ui.data.role_editor import with_role, with_weight
from churnsift.pages.ui.visit.state import Visit

MOST_SHOWN = 6
# By code. The first kind needs a decision, and the second was made for the user.
WARNINGS = (
    *("leak", "suspect", "weights", "out-of-order", "repeated-customers", "duplicate-rows"),
    *("encoding", "workbook", "wild-values", "not-forward", "overlap", "odd-label"),
)
DECISIONS = ("special-codes", "numbered")
_BUTTONS = {
    "keep": "Use it anyway",
    "drop": "Leave it out",
    "split_group": "Split by customer",
    "split_date": "Split by date",
    "encoding": "Read it as Western European",
    "weight": "Weigh the rows by it",
    "missing": "Read them as blanks",
    "not_missing": "They are real values",
    "kinds": "It is an amount",
}
ON_A_MODEL = {"suspect": "Leave the leak out", "ageing": "Count dates as ages"}  # by code


def _apply(visit: Visit, remedy: Option) -> None:
    if (upload := visit.proposed or visit.upload) is None:
        return
    option, value = remedy
    before = getattr(upload.options, option)
    if option in ("keep", "drop"):
        for name in value if isinstance(value, tuple) else [value]:
            upload = with_role(upload, name, "attribute" if option == "keep" else "ignored")
    elif option == "weight":
        upload = with_weight(upload, value)
    elif isinstance(before, tuple):
        upload = upload.replace(**{option: tuple(dict.fromkeys([*before, *value]))})
    else:
        upload = upload.replace(**{option: before | value if isinstance(before, dict) else value})
    visit.propose(upload)


def _fix(visit: Visit, notice: Notice) -> tuple[str, Option] | None:
    """A button's label and its remedy, if that leaves nothing to choose."""
    if notice.code == "out-of-order":
        return "Split by date alone", Option("split_group", None)
    remedy = next(iter(notice.remedies), Option(""))
    if remedy.value is None or remedy.name not in _BUTTONS:
        return None
    if remedy.name.startswith("split") and visit.options.split_column:
        return None
    if remedy.name == "drop" and isinstance(remedy.value, tuple) and len(remedy.value) > 1:
        return "Leave them out", remedy
    return _BUTTONS[remedy.name], remedy


def table_notices(visit: Visit, table: Table) -> None:
    order, keys = (*WARNINGS, *DECISIONS), list[str]()
    notices = [notice for notice in table.typed_notices if notice.code in order]
    notices.sort(key=lambda notice: order.index(notice.code))
    for notice in notices[:MOST_SHOWN]:
        tone: show.Tone = "warning" if notice.code in WARNINGS else "info"
        if (fix := _fix(visit, notice)) is None:
            show.note(notice, tone)
            continue
        label, remedy = fix
        keys.append(key := f"remedy_{remedy.name}_{remedy.value}")
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.note(notice.text, tone)
            widgets.button(label, key + "_" * (keys.count(key) - 1), partial(_apply, visit, remedy))
    if more := len(notices[MOST_SHOWN:]):
        show.aside(f"“How it was read” has {counted(more, 'more notice')} like these.")


def model_buttons(visit: Visit, cautions: Iterable[Notice], disabled: bool) -> None:
    """For the cautions on a model whose remedy is a change to the table."""
    for notice in cautions:
        if label := ON_A_MODEL.get(notice.code):
            apply = partial(_apply, visit, notice.remedies[0])
            widgets.button(label, f"remedy_{notice.code}", apply, disabled)
