"""Refuse a file in which an attribute is unlike in training, since its scores would be wrong.

Each test returns a *fault*, the words that follow the attribute's name in the message, or None if
the attribute passes. `spread` is its distribution in training.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Option
from churnsift.core.base.wording import listed, percent, shown
from churnsift.core.io.numbers import standard_units
from churnsift.core.model.base import Model
from churnsift.core.model.drift import MOST_ROWS, Distribution
from churnsift.core.model.formula import Effect, Levels
from churnsift.core.model.scoring.reasons import BLANK, UNFAMILIAR, USABLE, value_states
from churnsift.core.schema.names import grows_with_time, matching
from churnsift.core.schema.notation import Notation

FEWEST_ROWS = 10  # a handful of customers can all be unusual, and each gets a flag
OTHER_UNIT_RATIO = 20.0  # no change in customers moves the typical value by this factor
RATIO_WITH_FRACTIONS = 5.0
MOST_GROWTH = 4.0  # times the longest tenure in training; days for weeks would be seven
FIRST_MONTHS = (1, 2, 3)  # a file with only these is of new customers, however small they are


def _other_unit(term: Effect, written: Notation) -> str | None:
    """The fault, if the file writes the values with another unit than training did."""
    units, trained = standard_units(written.signs), standard_units(term.notation.signs)
    if units and trained and not units <= trained:
        return f"is in {listed(sorted(units))}, and was in {listed(sorted(trained))} in training"
    return None


def _mostly_lost(term: Effect, spread: Distribution, values: pd.Series) -> str | None:
    """The fault, if under half as many rows have a usable value as training would suggest."""
    states = value_states(term, spread, values)
    if term.kind == "date":  # a later file's calendar dates must lie beyond those of training
        states[states == UNFAMILIAR] = USABLE
    elif term.kind == "number" and grows_with_time(term.name):  # as tenure does in one cohort
        is_plausible = values.between(0, MOST_GROWTH * spread.high).to_numpy()
        states[(states == UNFAMILIAR) & is_plausible] = USABLE
    usable = 1 - spread.shares[-1]
    if isinstance(term, Levels) and len(spread.levels) == len(term.levels):
        usable -= spread.shares[-2]
    elif isinstance(term, Levels):  # its other values include some that were too rare to be kept
        usable -= spread.shares[-2] / 2
    if usable * len(states) < FEWEST_ROWS or (states == USABLE).mean() >= usable / 2:
        return None
    blank, unfamiliar = (float((states == state).mean()) for state in (BLANK, UNFAMILIAR))
    if blank - spread.shares[-1] > unfamiliar:
        return (
            f"is blank or unreadable in {percent(blank)} of rows, against "
            f"{percent(spread.shares[-1])} in training"
        )
    if isinstance(term, Levels):
        return (
            f"has values that the model does not know in {percent(unfamiliar)} of rows, such as "
            f"{listed(values[states == UNFAMILIAR].unique()[:3])}. It knows {listed(spread.levels)}"
        )
    return (
        f"lies far outside the training range of {shown(spread.low)} to {shown(spread.high)} in "
        f"{percent(unfamiliar)} of rows, as it would in another unit"
    )


def _zeroed(term: Effect, spread: Distribution, values: pd.Series) -> str | None:
    """The fault, if nearly all values are 0. A failed export can write that for every blank."""
    if term.kind != "number" or len(values) < 2 * FEWEST_ROWS:
        return None
    share, usual = (values == 0).mean(), spread.shares[int(np.searchsorted(spread.edges, 0))]
    if share < 0.9 or usual >= 0.2:
        return None
    return f"is 0 in {percent(share)} of rows, which it seldom was in training"


def _months_became_years(spread: Distribution, values: pd.Series) -> bool:
    """Whether a column that was in months in training now seems to be in whole years.

    Its values must be about a twelfth of what they were, and some must be 0. Training's must have
    reached at least 36.
    """
    if spread.high < 36 or (values == 0).mean() < 0.05:
        return False
    pairs = (spread.median, values.mean()), (spread.high, values.max())
    return all(8 * now < before < 16 * now for before, now in pairs)


def _other_size(term: Effect, spread: Distribution, values: pd.Series) -> str | None:
    """The fault, if the typical value is so far from training's that the unit must have changed.

    Checking the range is not enough: values in another unit can still lie within it.
    """
    if term.kind != "number" or term.is_age or not (trained := term.notation.size):
        return None
    sizes = np.abs(values[values.notna() & (values != 0)].to_numpy())
    if len(sizes) < 5 * FEWEST_ROWS:
        return None
    was_whole = not (np.array(spread.edges) % 1).any()
    if was_whole and np.isin(sizes, FIRST_MONTHS).all():
        return None
    # Fractions where training had whole numbers, as years for months, are evidence of their own.
    has_new_fractions = was_whole and (sizes % 1 > 0).mean() > 0.5
    times = RATIO_WITH_FRACTIONS if has_new_fractions else OTHER_UNIT_RATIO
    if 1 / times < np.median(sizes) / trained < times and not _months_became_years(spread, values):
        return None
    return (
        f"is typically {shown(float(np.median(sizes)))}, against {shown(trained)} in training, as "
        "it would be in another unit"
    )


def check_attributes(
    model: Model, frame: pd.DataFrame, written: dict[str, Notation], accepted: Collection[str]
) -> None:
    """Raise a Question if any attribute is unlike in training, except those that the user has
    `accepted`. `written` says how the file wrote each column."""
    faults, sample = {}, frame.iloc[:: 1 + len(frame) // MOST_ROWS]
    for term in model.formula.terms:
        name, values = term.name, sample[term.name]
        if not matching(name, list(accepted)) and (
            fault := _other_unit(term, written[name])
            or _mostly_lost(term, model.spreads[name], values)
            or _zeroed(term, model.spreads[name], values)
            or _other_size(term, model.spreads[name], values)
        ):
            faults[name] = f"'{name}' {fault}."
    if faults:
        anyway = Option("keep", tuple(faults))
        raise Question(
            f"The file cannot be scored. {' '.join(list(faults.values())[:5])} Correct the export, "
            "or fit the model again. Only if the values are right, score it anyway.",
            anyway,
            answers={"Score it anyway": anyway},
        )
