"""The call list that the `score` and `report` commands write."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Ints
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted
from churnsift.core.campaign.campaign import ControlGroup, Ranking, marked
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.customer_scores import CustomerScores
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.report.text.campaign import control_size, going_by


def on_leavers(scored: CustomerScores, is_list: bool, is_asked: bool) -> list[Notice]:
    """A notice on how many customers were left out because they had already left, if any were.

    `is_list` says that the output is a call list, which always leaves them out. `is_asked` says
    that the user gave `--not-left`.
    """
    if scored.outcomes is None and is_asked and not scored.other_sign:
        label = scored.model.origin.target.column
        return [
            Notice("labelless", f"The file has no outcomes in '{label}', so nobody is left out.")
        ]
    if not (is_list or is_asked):
        return []
    if not (gone := scored.gone if is_list else int(scored.has_left.sum())):
        return []
    text = f"Left out {counted(gone, 'customer')} who had already left{going_by(scored)}."
    return [Notice("leavers", text, *([] if is_asked else [Option("all_rows", True)]))]


def ranked_list(
    scored: RiskScores,
    economics: Economics | None,
    control_group: ControlGroup,
    top: int | None,
    keep_order: bool,
    carry: Sequence[str],
    callable_rows: RiskScores | None = None,
) -> tuple[pd.DataFrame, list[Notice]]:
    """Return the list of the first `top` customers, and notices about it.

    Customers are ranked by expected profit or, without economics, by risk. With `keep_order`, they
    are listed in the file's order. `carry` names columns of the file to copy into the list.

    With economics or a control group, a `call` column says whom to call. Calls are chosen among
    `callable_rows`, by default all of `scored`.
    """

    def ranked(rows: RiskScores) -> tuple[Ranking | None, Ints]:
        by_profit = Ranking(rows, economics, control_group) if economics else None
        return by_profit, by_profit.ranking if by_profit else rows.order

    by_profit, order = ranked(scored)
    rows = np.sort(order[:top]) if keep_order else order[:top]
    listing, notices = (by_profit or scored).listing(rows, carry), list[Notice]()
    if callable_rows:
        rows = callable_rows.frame.index.get_indexer(scored.frame.index[rows])
        scored, (by_profit, order) = callable_rows, ranked(callable_rows)
    calls, controls = control_group.split(order, by_profit.best if by_profit else len(order))
    if by_profit or control_group.share:
        listing = marked(listing, rows, calls, controls)
    if control_group.share:
        held = counted(count := int(np.isin(rows, controls).sum()), "customer")
        seed = control_group.seed
        text = f"The control group has {held}, drawn with seed {seed}. Do not contact them."
        save_rate, listed = (economics or Economics(1.0)).save_rate, np.isin(calls, rows)
        length = int(listed.sum())
        worth_a_call = by_profit.worth_a_call if by_profit and not top else 0
        risks = scored.probabilities[order[: max(length + count, worth_a_call)]]
        size = control_size(risks, length, count, save_rate)
        notices.append(Notice("control", f"{text} {size}".strip()))
    if by_profit and (leavers := int(scored.left[calls].sum())):
        text = f"This is no list to call: {leavers:,} of those marked have already left."
        notices.append(Notice("leavers-marked", text, Option("not_left", True)))
    return listing, notices
