"""The list of customers by their predicted number."""

import numpy as np

from churnsift.core.base.control import Control
from churnsift.core.targets.lists import ListRequest, RankedList
from churnsift.core.targets.number.model import NumberPredictions, Regressor


def ranked(model: Regressor, request: ListRequest, control: Control) -> RankedList:
    """Rank the customers, the highest prediction first."""
    scored = request.score(NumberPredictions, model, request.all_rows)
    listed = scored.current if request.is_list else scored
    rows = listed.order[: request.top]
    return RankedList(
        scored, listed.listing(np.sort(rows) if request.keep_order else rows, request.carry)
    )
