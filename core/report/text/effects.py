"""What one attribute does: its effect on the score or the prediction, by its own values."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import in_words, number, shown
from churnsift.core.features.encoding import BLANK, RARE
from churnsift.core.model.formula import CHURN_SCORE, Curve, Effect, Levels, Line, ScoreScale
from churnsift.core.table.profile import profile, profile_of_levels
from churnsift.core.table.table import Table
from churnsift.core.table.values.numeric import as_numbers

MOST_LEVELS = 12


def as_dates(days: Floats) -> NDArray[np.datetime64]:
    """Days since 1970 as timestamps."""
    return (days * 86_400).round().astype("datetime64[s]")


def effect_table(term: Effect, values: pd.Series) -> pd.DataFrame:
    """A term's `points` at each `value` that a chart needs. `values` are the training rows', and
    set a line's range."""
    if isinstance(term, Levels):
        points = {level: p for level, p in term.levels.items() if level not in term.rare}
        points |= {RARE: term.levels[term.rare[0]]} if term.rare else {}
        points |= {} if term.blank is None else {BLANK: term.blank}
        ranked = sorted(points.items(), key=lambda pair: -pair[1])
        return pd.DataFrame(ranked, columns=["value", "points"])
    numbers = as_numbers(values.dropna())
    ends = np.quantile(numbers, [0.005, 0.995], method="nearest") if len(numbers) else np.zeros(2)
    at = np.array(term.knots) if isinstance(term, Curve) else ends
    where = as_dates(at) if term.kind == "date" else at
    return pd.DataFrame({"value": where, "points": term.at(at)})


def strongest_levels(effects: pd.DataFrame) -> pd.DataFrame:
    """The rows of a category's `effect_table` that a chart has room for, in the same order."""
    return effects.loc[sorted(effects["points"].abs().nlargest(MOST_LEVELS).index)]


def averages_beside(term: Effect, table: Table, fewest: int = 1) -> pd.DataFrame:
    """The label's average by an attribute's values, as a `profile` to draw beside its effect.

    For a category, it has the same levels in the same order as the effect's chart.
    """
    if not isinstance(term, Levels):
        return profile(table, term.name, fewest)
    labels = strongest_levels(effect_table(term, table.frame[term.name]))["value"].tolist()
    groups = {label: k for k, label in enumerate(labels)}
    groups |= dict.fromkeys(term.rare, groups[RARE]) if RARE in groups else {}
    return profile_of_levels(table, term.name, groups, labels, fewest)


def _value_text(term: Effect, value: Any) -> str:
    """A `value` of `effect_table`, as a sentence gives it."""
    if isinstance(term, Levels):
        return str(value)
    return str(value.date()) if term.kind == "date" else shown(value) + term.unit


def _blank_stands_out(term: Effect, values: pd.Series, scale: ScoreScale) -> int:
    """1 if a blank number scores above every value, -1 if below, and otherwise 0."""
    if isinstance(term, Levels) or not values.isna().any():
        return 0
    points = effect_table(term, values)["points"]
    return int(term.blank > points.max() + scale.flat) - int(term.blank < points.min() - scale.flat)


def describe(term: Effect, values: pd.Series, scale: ScoreScale = CHURN_SCORE) -> str:
    """A term's effect in a sentence or two. `values` are the attribute's in the training rows."""
    table = effect_table(term, values)
    is_whole = isinstance(term, Line) and not (as_numbers(values.dropna()) % 1).any()
    has_effect = np.ptp(table["points"]) >= 2e-7 * scale.flat
    effect = _of_values(term, table, scale, is_whole) if has_effect else ""
    if isinstance(term, Levels) or not (side := _blank_stands_out(term, values, scale)):
        return effect or "No effect."
    extreme = "Highest" if side > 0 else "Lowest"
    blank = f"{extreme} when {term.blanks} ({scale.signed(term.blank)})."
    if not effect:
        return f"{blank} Its other values score alike."
    return f"{blank} Otherwise {effect[0].lower()}{effect[1:]}"


def _of_values(term: Effect, table: pd.DataFrame, scale: ScoreScale, is_whole: bool) -> str:
    """A sentence on the effect of the values that are not blank."""
    if isinstance(term, Line):
        way = "raises" if term.slope > 0 else "lowers"
        if term.notation.flag:
            return f"A yes (1) {way} {scale.noun} by {scale.size(term.slope)}."
        width = float(np.ptp(table["points"]) / abs(term.slope))
        step = max(10 ** np.floor(np.log10(width * 0.999 / 2)), is_whole)
        unit = "days later" if term.kind == "date" else "more"
        if term.is_age:
            unit = "days further ahead" if term.notation.ahead else "days longer ago"
        return f"Every {number(step)} {unit} {way} {scale.noun} by {scale.size(term.slope * step)}."
    if np.ptp(table["points"]) < scale.flat:
        return "Next to no effect."
    return f"Highest {_extreme(term, table, 1, scale)}, lowest {_extreme(term, table, -1, scale)}."


def _extreme(term: Effect, table: pd.DataFrame, sign: int, scale: ScoreScale) -> str:
    """A phrase for where the points are highest or, with a `sign` of -1, lowest. It names every
    value that scores alike, since a flat stretch or a tie is no peak."""
    points = sign * table["points"].to_numpy()
    level = np.flatnonzero(points > points.max() - min(scale.flat, np.ptp(points) / 2))
    texts = [_value_text(term, value) for value in table["value"]]
    if isinstance(term, Levels):
        parts = [f"'{texts[k]}'" for k in level]
        if len(parts) > 3:
            parts[3:] = [f"{len(parts) - 3} more"]
        where = f"for {in_words(parts)}"
    else:
        parts = []
        for first, *others in np.split(level, np.flatnonzero(np.diff(level) > 1) + 1):
            start = texts[first]
            parts.append(f"from {start} to {texts[others[-1]]}" if others else f"at {start}")
        where = in_words(parts)
    return f"{where} ({scale.signed(sign * points.max())})"
