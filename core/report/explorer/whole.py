"""An explorer with all of its slices worked out, for a file that has no server behind it."""

from churnsift.core.base.control import Control
from churnsift.core.report.explorer.base import Explorer
from churnsift.core.report.explorer.bilevel import PriceExplorer
from churnsift.core.report.explorer.feed import Json
from churnsift.core.report.explorer.lp_svm import PlaneExplorer, plane_settings
from churnsift.core.schema.display import Names
from churnsift.core.session.config import SelectorConfig
from churnsift.core.session.tuning import Default
from churnsift.core.study.recent import RecentStudies
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study


def explorer_around(
    study: Study, result: Result, cap: int | None, names: Names, control: Control
) -> tuple[Explorer, Json]:
    """The explorer of a study that has run, and the position of its `result`.

    `cap` is the user's rule on the most attributes. The work ends at the settings' time limit.
    """
    asked = result.settings
    if asked.is_bilevel:
        priced = PriceExplorer(study, names)
        priced.fill(control)
        return priced, priced.position(asked.price, asked.cap if asked.exact_count else None)
    is_chosen = any(notice.code == "recommended" for notice in result.selection.notices)
    config = SelectorConfig(
        study.table, asked, Default(cap=cap, chosen=asked if is_chosen else None)
    )
    explorer = PlaneExplorer(RecentStudies(study.table), plane_settings(config), names)
    explorer.recommend(config)
    explorer.complete(asked, control.within(asked.time_limit))
    return explorer, explorer.position(config)
