"""The call list by uplift, as the commands write it."""

from dataclasses import replace

import numpy as np

from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Notice
from churnsift.core.report.text.call_list import on_leavers
from churnsift.core.targets.lists import ListRequest, RankedList
from churnsift.core.targets.uplift import sections
from churnsift.core.targets.uplift.model import UpliftModel, UpliftScores
from churnsift.core.targets.uplift.plan import USUAL_CONTROL, UpliftPlan


def ranked(model: UpliftModel, request: ListRequest, control: Control) -> RankedList:
    """Rank the customers by expected profit or by uplift, and mark whom to call.

    `top` cuts the list to at most so many rows, among which are only those worth a call.
    """
    prices, held_back = request.prices, request.control_group
    if prices.economics and "save_rate" not in prices.economics.examples:
        raise OptionError(
            "This model has each customer's own uplift, so give no save rate.", "save_rate"
        )
    if held_back.is_unset:
        held_back = replace(held_back, share=USUAL_CONTROL)
    scored = prices.valued(request.score(UpliftScores, model, request.all_rows))
    listed = scored.remaining if request.is_list else scored
    listed = scored.rows(~scored.has_left) if request.all_rows and request.not_left else listed
    is_current = listed.frame.index.isin(scored.remaining.frame.index)
    plan = UpliftPlan(listed, prices.economics, held_back, is_current, request.top)
    rows = plan.ranking[: sum(map(len, plan.groups)) if request.top else None]
    listing = plan.listing(np.sort(rows) if request.keep_order else rows, request.carry)
    section = sections.whom_to_call(plan, model.names)
    sentences = [section.finding, *(lead + text for text, lead in section.lines)]
    if request.top and 0 < len(rows) < min(request.top, len(plan.ranking)):
        sentences.append(f"The list ends at {len(rows):,} rows, since no further call is planned.")
    notices = [*on_leavers(scored, request.is_list, request.not_left), *scored.value_notices]
    return RankedList(
        scored, listing, [*notices, *(Notice("calls", s) for s in sentences)], [section]
    )
