"""The list of the `score` and `report` commands."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Ints
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted
from churnsift.core.campaign.campaign import ControlGroup, Ranking
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.risk_scores import RiskScores


def ranked_list(
    scored: RiskScores,
    economics: Economics | None,
    trial: ControlGroup,
    top: int | None,
    keep_order: bool,
    carry: Sequence[str],
    callable_rows: RiskScores | None = None,
) -> tuple[pd.DataFrame, list[Notice]]:
    """The first `top` by profit, each marked as a call or not; without economics, by risk. Calls
    are chosen among `callable_rows`, which are all of them by default."""

    def ranked(rows: RiskScores) -> tuple[Ranking | None, Ints]:
        plan = Ranking(rows, economics, trial) if economics else None
        return plan, plan.ranking if plan else rows.order

    plan, order = ranked(scored)
    rows = np.sort(order[:top]) if keep_order else order[:top]
    listing, notices = (plan or scored).listing(rows, carry), list[Notice]()
    if callable_rows:
        rows = callable_rows.frame.index.get_indexer(scored.frame.index[rows])
        scored, (plan, order) = callable_rows, ranked(callable_rows)
    calls, controls = trial.parts(order, plan.best if plan else len(order))
    if plan or trial.share:
        marks = np.select([np.isin(rows, calls), np.isin(rows, controls)], ["yes", "control"], "no")
        listing.insert(listing.columns.get_loc("reason_1"), "call", marks)
    if trial.share:
        held = counted(int(np.isin(rows, controls).sum()), "customer")
        text = f"The control group has {held}, drawn with seed {trial.seed}. Do not contact them."
        notices.append(Notice("control", text))
    if plan and (gone := int(scored.left[calls].sum())):
        text = f"This is no list to call: {gone:,} of those marked have already left."
        notices.append(Notice("leavers-marked", text, Option("not_left", True)))
    return listing, notices
