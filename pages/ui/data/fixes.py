"""Notices about the table, each with a button that applies its remedy."""

from functools import partial
from typing import TYPE_CHECKING

from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted
from churnsift.core.table.roles.findings import IMPORTANT
from churnsift.core.table.table import Table
from churnsift.pages.ui import show, widgets
from churnsift.pages.ui.remedies import ON_A_MODEL
from churnsift.pages.ui.visit.state import Visit

if TYPE_CHECKING:  # it imports the solver
    from churnsift.core.study.result import Result

MOST_SHOWN = 5
WARNINGS = ("suspect", "split-rows", "not-forward", "few-rows", "odd-label", "workbook")  # by code
_BUTTONS = {
    "keep": "Use it anyway",
    "drop": "Leave it out",
    "calendar": "Use calendar dates",
    "missing": "Read them as blanks",
    "not_missing": "They are real values",
    "kinds": "It is an amount",
}
_FOR_SEVERAL = {"keep": "Use them anyway", "drop": "Leave them out"}
_BY_CODE = {
    "repeats": "Split row by row",
    "split-rows": "Keep them together",
    "weights": "Do not weight",
    "trial": "Find whom it keeps",
}


def _fix(notice: Notice) -> tuple[str, Option] | None:
    """The label and the remedy of a button for this notice.

    None if no button is defined for it, or if its first remedy needs a value from the user.
    """
    remedy = next(iter(notice.remedies), Option(""))
    is_several = isinstance(remedy.value, tuple) and len(remedy.value) > 1
    labels = _BUTTONS | _FOR_SEVERAL if is_several else _BUTTONS
    label = _BY_CODE.get(notice.code) or labels.get(remedy.name)
    return (label, remedy) if label and remedy.value is not None else None


def table_notices(visit: Visit, table: Table) -> None:
    """Draw the table's important notices, with a button for each remedy that needs no choice."""
    notices, keys = (
        [notice for notice in table.typed_notices if notice.code in IMPORTANT],
        list[str](),
    )
    for notice in notices[:MOST_SHOWN]:
        tone: show.Tone = "warning" if notice.code in WARNINGS else "info"
        if (fix := _fix(notice)) is None:
            show.note(notice, tone)
            continue
        label, remedy = fix
        keys.append(key := f"remedy_{remedy.name}_{remedy.value}")
        with show.row(wrap=False):
            show.note(notice.text, tone)
            widgets.button(
                label, key + "_" * (keys.count(key) - 1), partial(visit.pending.apply, remedy)
            )
    if more := len(notices[MOST_SHOWN:]):
        show.aside(f"“How it was read” has {counted(more, 'more notice')} like these.")


def model_buttons(visit: Visit, result: "Result", disabled: bool) -> None:
    """Draw a button for each caution on a model whose remedy is a change to the table."""
    for notice in result.cautions(test=False):
        if label := ON_A_MODEL.get(notice.code):
            apply = partial(visit.pending.apply, notice.remedies[0])
            if notice.code == "ageing":  # naming them as ages would turn a monotone rule round
                apply = partial(visit.pending.amend, calendar=())
            widgets.button(label, f"remedy_{notice.code}", apply, disabled)
