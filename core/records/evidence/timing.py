"""What the timing of a log's rows shows about a status, such as "failed" or "refunded".

In each function, `marked` says which rows have that status.
"""

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags
from churnsift.core.records.evidence.columns import Columns

SHORT_DELAY, LONG_DELAY = 31, 92  # days
FEWEST_ROWS, DYING_DAYS, NEWEST_DAYS = 20, 90, 14
MOST_DOUBTFUL = 0.2  # of the rows; a status that more of them have is an ordinary one
SURE = 3.0  # standard errors


def come_last(columns: Columns, marked: Flags) -> bool:
    """Whether the marked rows tend to be a customer's last ones, shortly before their records stop.

    The retries of a charge on an expired card are like that.
    """
    rows = columns.whole_sample
    if not FEWEST_ROWS <= marked[rows].sum() <= len(rows) / 2:
        return False
    day, is_marked = pd.Series(columns.days[rows]), marked[rows]
    customers = columns.records.customers[rows]
    last = day.groupby(customers).transform("max")
    last_unmarked = day.mask(is_marked).groupby(customers).transform("max")
    is_old = day <= day.max() - 1.5 * DYING_DAYS
    stops, old_marked = (last - day <= DYING_DAYS)[is_old], is_marked[is_old]
    if old_marked.sum() < FEWEST_ROWS:
        return False
    is_final = (last_unmarked < day)[is_old][old_marked].mean() >= 0.7
    return bool(is_final and stops[old_marked].mean() >= max(0.7, 2 * stops[~old_marked].mean()))


def are_exceptions(columns: Columns, marked: Flags) -> bool:
    """Whether the marked rows are rare, and not much more common among the newest rows.

    A status such as "unpaid" then means a failure. If it is common among the newest rows, it may
    only mean "not paid yet".
    """
    rows, days = columns.whole_sample, columns.days
    age, is_marked = np.quantile(days[rows], 0.99) - days[rows], marked[rows]
    if not (is_old := age > DYING_DAYS).any():
        return False
    usual = is_marked[is_old].mean()
    return bool(usual <= MOST_DOUBTFUL and is_marked[age <= NEWEST_DAYS].mean() <= 2 * usual + 0.1)


def _delay_by_age(columns: Columns, marked: Flags) -> int:
    """Estimate how many days after a sale its mark is set: `SHORT_DELAY`, `LONG_DELAY` or 0.

    If a sale is marked as refunded only weeks later, the newest sales of an export have the mark
    less often than the old ones.
    """
    rows = columns.whole_sample
    # The lines of one invoice are one piece of evidence.
    invoices = [columns.records.customers[rows], columns.days[rows]]
    sales = pd.Series(marked[rows]).groupby(invoices).any()
    days, is_marked = sales.index.get_level_values(1).to_numpy(), sales.to_numpy()
    age = np.quantile(days, 0.995) - days
    if not (is_old := age > (LONG_DELAY if age.max() > 2 * LONG_DELAY else SHORT_DELAY)).any():
        return 0

    def is_rarer(is_new: Flags) -> bool:
        seen, expected = is_marked[is_new].sum(), is_marked[is_old].mean() * is_new.sum()
        # The square root of a count has a standard error of a half.
        return bool(seen < 0.7 * expected and 2 * (expected**0.5 - (seen + 0.5) ** 0.5) > SURE)

    if is_rarer((age > SHORT_DELAY) & (age <= 2 * SHORT_DELAY)):
        return LONG_DELAY
    return SHORT_DELAY if any(is_rarer(age <= days) for days in (7, 14, SHORT_DELAY)) else 0


def delay_of(columns: Columns, marked: Flags) -> int:
    """How many days after a marked sale its undated refund or cancellation takes effect, or 0.

    There is a delay if the newest sales show one. There is also one if the marked sales are
    customers' last and another file says who left: such a refund comes with the leaving, and would
    foretell it if it counted from the day of the sale.
    """
    comes_with_leaving = columns.records is not columns.label_source and come_last(columns, marked)
    return _delay_by_age(columns, marked) or (SHORT_DELAY if comes_with_leaving else 0)


def describe_delay(delay: int) -> str:
    """The end of a sentence that explains a delay; empty if there is none."""
    text = f" {delay} days after the sale, since the records show that it comes later"
    return text if delay else ""
