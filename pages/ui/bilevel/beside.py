"""The tab "Beside LP-SVM": how the two selectors' models differ, and which to keep."""

from functools import partial

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.comparison.head_to_head import HeadToHead, head_to_head
from churnsift.core.evaluation.alternatives import Alternatives
from churnsift.core.report.text.selectors import Selectors, standing
from churnsift.core.settings import Settings
from churnsift.core.study.result import Result
from churnsift.core.study.study import find_conflict
from churnsift.pages.ui import default_model, preferred, progress, show, widgets
from churnsift.pages.ui.lp_svm import answers
from churnsift.pages.ui.visit.state import Visit


def _at_its_count(result: Result) -> Settings:
    """Settings with which the result's selector chooses as many attributes as it has."""
    count = max(len(result.model.attributes), 1)
    return result.settings.replace(c2=None, max_attributes=count, exact_count=False)


def lp_svm(visit: Visit, model: Result) -> None:
    """Draw the bilevel search's result, from the page's `model`, beside the LP-SVM page's."""
    table, result = model.table, model.searched
    if not result.model.attributes:
        show.note("This model uses no attribute, so there is nothing to compare.")
        return
    if not default_model.is_settled(visit, table):
        return
    if conflict := find_conflict(table, visit.config.asked):
        show.note(conflict, "error")
        return
    view, proof, running = answers.current_view(visit, table)
    progress.watch(proof, partial(answers.has_news, visit, table, view), running)
    if view is None or view.stale:
        return
    for page, on_view in (
        ("this page", model),
        ("the LP-SVM page", preferred.model_for(view.result)),
    ):
        if on_view.in_place_of:
            show.note(
                f"You picked a set on {page}. This tab compares the selectors' own choices, and a "
                "set that was picked after seeing its score cannot be compared fairly."
            )
            undo = partial(preferred.chooser(on_view.searched), ())
            widgets.button("Undo the pick, and compare", "undo_pick", undo)
            return
    if not (both := Selectors(result, view.result, None)).has_signal:
        show.verdict(both.advice)
        return
    rivals, limit = (_at_its_count(result), _at_its_count(view.result)), visit.settings.time_limit

    def work(control: Control) -> tuple[HeadToHead | None, Alternatives]:
        contest = head_to_head(table, rivals, control.within(limit), Pool())
        return contest, result.find_alternatives(control=control, quick=True)

    if (outcome := progress.outcome("selectors", (rivals, result.fit_identity), work, 1.0)) is None:
        return
    both = Selectors(result, view.result, outcome[0])
    with show.row():
        show.verdict(both.advice)
        if not both.keeps_bilevel:
            widgets.page_button("Go to LP-SVM", "lp_svm")
    show.small_table(both.table(visit.names))
    among_near_best = standing(outcome[1], result.settings.shape)
    show.lines([both.shared(visit.names), both.difference, among_near_best])
