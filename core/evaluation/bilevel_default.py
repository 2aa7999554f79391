"""The bilevel selector's default settings, which depend on the table and never on the clock."""

import math
from itertools import accumulate

import numpy as np

from churnsift.core.base.weighted import effective_size, or_ones, pick
from churnsift.core.base.wording import counted, number
from churnsift.core.evaluation.grids import PRICES, nearest_c1
from churnsift.core.features.encoding import ramp_count
from churnsift.core.features.folds import known_rows
from churnsift.core.metrics.base import MEASURES
from churnsift.core.selection.prepare import make_rules
from churnsift.core.settings import Settings
from churnsift.core.table.splits.sampling import even_rows
from churnsift.core.table.table import Table

FOLDS, C1_MULTIPLE = 3, 10
# The least that an attribute must add to the score.
LEAST_PRICE = 0.002
# A fit's effort is its rows × columns, and a fixed part that grows with the table's attributes.
# The cap keeps all the fits within MOST_EFFORT: on two cores, under half the default time limit.
FIT_EFFORT, ATTRIBUTE_EFFORT, MOST_EFFORT = 8_000, 400, 1.2e10
SAMPLE_ROWS = 5_000  # rows that settle how many columns an attribute has


def _price(table: Table) -> float:
    """What an attribute must add to the score.

    On a small table that is more than LEAST_PRICE: as much as the best of several columns of noise
    adds by chance.
    """
    rows = known_rows(table)
    weights = or_ones(table.weights_of(rows), len(rows))
    clusters = table.clusters_of(rows)  # a customer's rows are one piece of evidence
    strata = filter(np.any, [table.strata[rows], ~table.strata[rows]])
    inverse_size = sum(1 / effective_size(weights[mask], pick(clusters, mask)) for mask in strata)
    noise_gain = inverse_size * table.target_type.noise_gain
    return min(PRICES, key=lambda price: abs(price - max(noise_gain, LEAST_PRICE)))


def _widths(table: Table, settings: Settings) -> list[int]:
    """About how many columns each attribute has as a curve."""
    rows = table.split.train
    ramps, levels = ramp_count(len(rows)), settings.max_levels or SAMPLE_ROWS
    sample = rows[even_rows(table.strata[rows], SAMPLE_ROWS)]
    return [
        min(table.frame[c.name].iloc[sample].nunique(), levels if c.kind == "category" else ramps)
        for c in table.attributes
    ]


def _cap(table: Table, settings: Settings) -> int | None:
    """The most attributes for which every set can be fitted. None if that is all of them."""
    rules = make_rules(table, settings)
    widths, free = np.array(_widths(table, settings)), len(rules.candidates)
    rows = len(known_rows(table)) * (1 - 1 / FOLDS) * settings.svm(1).copies
    required_width = widths[list(rules.required)].sum()
    mean_width = widths[list(rules.allowed)].mean()

    def effort(count: int) -> float:
        columns = 1 + required_width + count * mean_width
        each = rows * columns + FIT_EFFORT + ATTRIBUTE_EFFORT * len(widths)
        return float(FOLDS * math.comb(free, count) * each)

    for count, total in enumerate(accumulate(map(effort, range(1, free + 1)))):
        if total > MOST_EFFORT:
            return max(len(rules.required) + count, 1)
    return None


def bilevel_default(table: Table, settings: Settings) -> Settings:
    """The default settings: curves, the squared loss, folds and a price. A user's cap is kept."""
    chosen = settings.for_task(table.options.task).replace(
        method="bilevel",
        loss="squared",
        shape="curves",
        c1=nearest_c1(table.training_size, C1_MULTIPLE / table.target_type.faintness),
        c2=None,
        metric=table.target_type.primary_metric,
        rule="sign",
        folds=FOLDS,
        price=_price(table),
        epsilon=0.0,
    )
    chosen = chosen.for_task(table.options.task)  # resets ε for a label that does not use it
    return chosen.replace(max_attributes=settings.max_attributes or _cap(table, chosen))


def describe(chosen: Settings, is_users_cap: bool) -> str:
    """Tell the user what `bilevel_default` chose, and why there is a cap if they gave none."""
    text = (
        "By default the selector fits curves with the squared loss, and aims at "
        f"{MEASURES[chosen.metric]} over {counted(chosen.folds, 'fold')}, to which an attribute "
        f"must add {number(chosen.price)}."
    )
    if chosen.max_attributes is None or is_users_cap:
        return text
    return (
        f"{text} It takes at most {counted(chosen.max_attributes, 'attribute')}, so that it can "
        "try every set of a table of this size."
    )
