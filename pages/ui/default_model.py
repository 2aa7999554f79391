"""The default model in the dashboard: it is chosen before any control is drawn."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.session.config import SelectorConfig
from churnsift.core.session.tuning import Default, c1_setting, tuning_of
from churnsift.core.settings import as_published
from churnsift.core.table.table import Table
from churnsift.pages.ui import progress, show, widgets
from churnsift.pages.ui.visit import state
from churnsift.pages.ui.visit.bindings import Action
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit

if TYPE_CHECKING:
    from churnsift.core.evaluation.recommend import Recommendation

SLOT = "default"
QUICK_SECONDS = 0.3  # a choice that ends so soon needs no progress bar
PUBLISHED = "On view: as published."
HELP = {
    "recommended": "Moves the controls to the model that cross-validation chooses within your "
    "rules: the fewest attributes that do about as well as any. Test rows are not used.",
    "published": "Moves the controls to the papers' own model: straight lines and the hinge, with "
    "the count that validation rows suggest, or else your limit on it.",
}


def start(visit: Visit) -> "Job[Recommendation] | None":
    """Begin the choice in the background, if one is awaited."""
    if (table := visit.table) is None or not visit.config.default.is_awaited:
        visit.jobs.clear(SLOT)
        return None
    question = visit.config.default.question(visit.settings)
    seconds = visit.settings.time_limit

    def work(control: Control) -> "Recommendation":
        from churnsift.core.base.pool import Pool  # these import the solver
        from churnsift.core.evaluation.recommend import SHARE_OF_TIME, recommend
        from churnsift.core.selection.warmup import load_kernels

        load_kernels(bilevel=False)
        return recommend(table, question, control.within(SHARE_OF_TIME * seconds), Pool())

    return visit.jobs.ensure(SLOT, question, work)


def _adopt(visit: Visit, table: Table, job: "Job[Recommendation]") -> None:
    """Put cross-validation's choice in force. One that failed or was cut short never replaces a
    model that is on view."""
    advice, answers = job.value, visit.cache.recall("answers")
    visit.jobs.clear(SLOT)
    if advice is None or (advice.cut_short and answers and answers.shown):
        why = f"Cross-validation {advice.cut_short if advice else 'failed'}, so it chose nothing."
        visit.config.default = Default(
            False, visit.config.default.cap, sentence=f"{why} {job.error or ''}".strip()
        )
        if visit.settings.max_attributes is None:
            visit.config.set_cap(visit.config.default.cap)
        return
    tuning, cap = advice.tuning, visit.config.default.cap
    tuning["c1"] = c1_setting(tuning["c1"], table)
    visit.config.change(**tuning)
    visit.config.default = Default(True, cap, visit.settings, not advice.cut_short, advice.headline)


def is_settled(visit: Visit, table: Table) -> bool:
    """Return whether the page can be drawn, because the default model is no longer awaited.

    While cross-validation is choosing it, draw its progress and return False. When it has ended,
    put its choice in force.
    """
    with st.container():
        if (job := start(visit)) is None:
            return True
        if progress.wait(job, QUICK_SECONDS):
            _adopt(visit, table, job)
            return True
        show.headline("Choosing the model that suits this table…")
        st.write(
            "Straight lines, curves and pairs are tried on folds of the training and validation "
            "rows, with each number of attributes. Test rows take no part."
        )
        progress.watch(job, was_running=True)
        widgets.button("Use the papers' model instead", "published", visit.config.publish)
        return False


def _go_back(config: SelectorConfig) -> None:
    """Return to the default model, and have it chosen again if the last choice no longer holds."""
    default = config.default
    if default.chosen and default.is_whole and default.answers(config.settings):
        config.change(**tuning_of(default.chosen))
        config.default = replace(default, is_followed=True)
    else:
        config.default = Default(cap=default.cap)


def row(visit: Visit) -> None:
    """Say which model is on view, beside the buttons for the default and the papers' model."""
    default, settings = visit.config.default, visit.config.asked
    is_default = default.is_in_force(settings)
    is_published = settings == as_published(settings).replace(max_attributes=default.cap)
    is_published &= visit.config.picked_cost is None
    known = default.sentence if default.chosen is None or default.answers(settings) else ""
    if is_default:
        text = known
    elif default.is_followed:
        text = "This tuning was chosen before your last change. “Recommended” chooses again."
    else:
        text = f"{PUBLISHED if is_published else 'On view: your tuning.'} {known}"
    go_back = partial(_go_back, visit.config)
    buttons_row(text, go_back, is_default and default.is_whole, is_published, HELP)


def buttons_row(
    text: str,
    recommend: Action,
    is_recommended: bool,
    is_published: bool,
    help_: Mapping[str, str],
) -> None:
    """Draw the note `text` beside the buttons "Recommended" and "As published".

    `recommend` is the first button's action. `is_recommended` and `is_published` disable the button
    whose model is in force already. `help_` has their tooltips, by name.
    """
    visit = state.current()
    publish = partial(visit.config.publish, visit.navigation.page)
    with show.row(key="default_row"):
        show.aside(text)
        widgets.button(
            "Recommended", "recommended", recommend, is_recommended, help=help_["recommended"]
        )
        widgets.button("As published", "published", publish, is_published, help=help_["published"])
