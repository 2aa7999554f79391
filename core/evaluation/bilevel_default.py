"""The bilevel selector's default, which follows from the table alone and never from the clock."""

import math
from itertools import accumulate

import numpy as np

from churnsift.core.base.weighted import effective_size, pick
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
# What an attribute must add at least. On a small table it must add more: as much as the luckiest
# of some columns of noise does.
LEAST_PRICE = 0.002
# A fit's effort is its rows × columns, and a fixed part that grows with the table's attributes.
# The cap keeps all the fits within MOST_EFFORT: on two cores, under half the default time limit.
FIT_EFFORT, ATTRIBUTE_EFFORT, MOST_EFFORT = 8_000, 400, 1.2e10
SAMPLED = 5_000  # rows that settle how many columns an attribute has


def _price(table: Table) -> float:
    rows = known_rows(table)
    weights = np.ones(len(rows)) if (own := table.weights_of(rows)) is None else own
    sides = (table.strata[rows] == side for side in (True, False))
    clusters = table.clusters_of(rows)  # a customer's rows are one piece of evidence
    inverse = sum(
        1 / effective_size(weights[own], pick(clusters, own)) for own in sides if own.any()
    )
    luck = inverse * table.target_type.luck
    return min(PRICES, key=lambda price: abs(price - max(luck, LEAST_PRICE)))


def _widths(table: Table, settings: Settings) -> list[int]:
    """About how many columns each attribute has as a curve."""
    rows = table.split.train
    ramps = ramp_count(len(rows))
    sample, levels = rows[even_rows(table.strata[rows], SAMPLED)], settings.max_levels or SAMPLED
    return [
        min(table.frame[c.name].iloc[sample].nunique(), levels if c.kind == "category" else ramps)
        for c in table.attributes
    ]


def _cap(table: Table, settings: Settings) -> int | None:
    """The most attributes for which every set can be fitted. None if that is all of them."""
    rules = make_rules(table, [column.name for column in table.attributes], settings)
    widths, free = np.array(_widths(table, settings)), len(rules.candidates)
    rows = len(known_rows(table)) * (1 - 1 / FOLDS) * settings.svm(1).copies
    fixed, usual = widths[list(rules.required)].sum(), widths[list(rules.allowed)].mean()

    def effort(count: int) -> float:
        each = rows * (1 + fixed + count * usual) + FIT_EFFORT + ATTRIBUTE_EFFORT * len(widths)
        return float(FOLDS * math.comb(free, count) * each)

    for count, total in enumerate(accumulate(map(effort, range(1, free + 1)))):
        if total > MOST_EFFORT:
            return max(len(rules.required) + count, 1)
    return None


def bilevel_default(table: Table, settings: Settings) -> Settings:
    """Curves and the squared loss, judged over folds and at a price. A user's cap is kept."""
    chosen = (
        settings.for_task(table.options.task)
        .replace(
            method="bilevel",
            loss="squared",
            shape="curves",
            c1=nearest_c1(table.training_size, C1_MULTIPLE),
            c2=None,
            metric=table.target_type.primary_metric,
            rule="sign",
            folds=FOLDS,
            price=_price(table),
            epsilon=0.0,
        )
        .for_task(table.options.task)
    )
    return chosen.replace(max_attributes=settings.max_attributes or _cap(table, chosen))


def describe(chosen: Settings, is_own_cap: bool) -> str:
    text = (
        "By default the selector fits curves with the squared loss, and aims at "
        f"{MEASURES[chosen.metric]} over {counted(chosen.folds, 'fold')}, to which an attribute "
        f"must add {number(chosen.price)}."
    )
    if chosen.max_attributes is None or is_own_cap:
        return text
    return (
        f"{text} It takes at most {counted(chosen.max_attributes, 'attribute')}, so that it can "
        "try every set of a table of this size."
    )
