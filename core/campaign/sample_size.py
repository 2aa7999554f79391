"""How large a control group must be to show that an offer works.

A trial *shows* an effect if the effect's 95% interval is above 0. With churn p₀ among n₀ controls
and p₁ among n₁ treated, that happens four times in five if

    (p₀ − p₁)² ≥ (1.96 + 0.84)² · (p₀(1 − p₀) / n₀ + p₁(1 − p₁) / n₁)
"""

import math
from typing import NamedTuple

from churnsift.core.metrics.base import Z

Z_POWER = 0.841621  # for a power of 80%
FEWEST = 10  # in a group; the formula does not hold for fewer


class GroupSizes(NamedTuple):
    """The numbers of treated and of controls."""

    treated: int
    control: int


def _rounded_up(size: float) -> int:
    """To two significant digits, since the formula is approximate."""
    step = 10 ** max(len(str(math.ceil(size))) - 2, 0)
    return max(math.ceil(size / step) * step, FEWEST)


def sizes_to_show(save_rate: float, churn: float, treated: int) -> GroupSizes:
    """The control group that shows a `save_rate` above 0, if `churn` leave without the offer.

    If it would outnumber the `treated`, these are two equal groups, which takes fewer in all.

    >>> sizes_to_show(0.3, 0.4, 1000), sizes_to_show(0.3, 0.4, 100)
    (GroupSizes(treated=1000, control=150), GroupSizes(treated=250, control=250))
    """
    with_offer = churn * (1 - save_rate)
    variances = churn * (1 - churn), with_offer * (1 - with_offer)
    allowed = (churn * save_rate / (Z + Z_POWER)) ** 2
    if (even := _rounded_up(sum(variances) / allowed)) >= treated:
        return GroupSizes(even, even)
    return GroupSizes(treated, _rounded_up(variances[0] / (allowed - variances[1] / treated)))
