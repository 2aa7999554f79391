"""What one attribute does: its effect on the score or the prediction, by its own values."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import in_words, number, shown
from churnsift.core.features.encoding import BLANK, RARE
from churnsift.core.model.formula import CHURN_SCORE, Curve, Effect, Gauge, Levels, Line
from churnsift.core.table.profile import profile, profile_of_levels
from churnsift.core.table.table import Table
from churnsift.core.table.values.numeric import as_numbers

MOST_LEVELS = 12


def as_dates(days: Floats) -> NDArray[np.datetime64]:
    return (days * 86_400).round().astype("datetime64[s]")


def effect_table(term: Effect, values: pd.Series) -> pd.DataFrame:
    """Columns `value` and `points`. `values` are the training rows', and set a line's range."""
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
    """The label's profile to draw beside an effect. A category's has the effect's own rows."""
    if not isinstance(term, Levels):
        return profile(table, term.name, fewest)
    labels = strongest_levels(effect_table(term, table.frame[term.name]))["value"].tolist()
    groups = {label: k for k, label in enumerate(labels)}
    groups |= dict.fromkeys(term.rare, groups[RARE]) if RARE in groups else {}
    return profile_of_levels(table, term.name, groups, labels, fewest)


def value_text(term: Effect, value: Any) -> str:
    """One value of `effect_table`."""
    if isinstance(term, Levels):
        return str(value)
    return str(value.date()) if term.kind == "date" else shown(value) + term.unit


def blank_stands_out(term: Effect, values: pd.Series, gauge: Gauge = CHURN_SCORE) -> int:
    """1 if a blank number scores above every value, -1 if below, and otherwise 0."""
    if isinstance(term, Levels) or not values.isna().any():
        return 0
    points = effect_table(term, values)["points"]
    return int(term.blank > points.max() + gauge.flat) - int(term.blank < points.min() - gauge.flat)


def describe(term: Effect, values: pd.Series, gauge: Gauge = CHURN_SCORE) -> str:
    """The effect in a few words."""
    table = effect_table(term, values)
    is_whole = isinstance(term, Line) and not (as_numbers(values.dropna()) % 1).any()
    said = (
        _of_values(term, table, gauge, is_whole)
        if np.ptp(table["points"]) >= 2e-7 * gauge.flat
        else ""
    )
    if isinstance(term, Levels) or not (side := blank_stands_out(term, values, gauge)):
        return said or "No effect."
    rest = f"Otherwise {said[0].lower()}{said[1:]}" if said else "Its other values score alike."
    return (
        f"{'Highest' if side > 0 else 'Lowest'} when {term.blanks} ({gauge.signed(term.blank)}). "
        f"{rest}"
    )


def _of_values(term: Effect, table: pd.DataFrame, gauge: Gauge, is_whole: bool) -> str:
    if isinstance(term, Line) and term.notation.flag:
        return (
            f"A yes (1) {'raises' if term.slope > 0 else 'lowers'} {gauge.noun} by "
            f"{gauge.size(term.slope)}."
        )
    if isinstance(term, Line):
        width = float(np.ptp(table["points"]) / abs(term.slope))
        step = max(10 ** np.floor(np.log10(width * 0.999 / 2)), is_whole)
        unit = "days later" if term.kind == "date" else "more"
        if term.is_age:
            unit = "days further ahead" if term.notation.ahead else "days longer ago"
        way = "raises" if term.slope > 0 else "lowers"
        return f"Every {number(step)} {unit} {way} {gauge.noun} by {gauge.size(term.slope * step)}."
    if np.ptp(table["points"]) < gauge.flat:
        return "Next to no effect."
    return f"Highest {_extreme(term, table, 1, gauge)}, lowest {_extreme(term, table, -1, gauge)}."


def _extreme(term: Effect, table: pd.DataFrame, sign: int, gauge: Gauge) -> str:
    """Every value that scores as high, or as low: a flat stretch or a tie is no peak."""
    points = sign * table["points"].to_numpy()
    level = np.flatnonzero(points > points.max() - min(gauge.flat, np.ptp(points) / 2))
    texts = [value_text(term, value) for value in table["value"]]
    if isinstance(term, Levels):
        more = [f"{len(level) - 3} more"] * (len(level) > 3)
        where = "for " + in_words([*(f"'{texts[k]}'" for k in level[:3]), *more])
    else:
        runs = np.split(level, np.flatnonzero(np.diff(level) > 1) + 1)
        where = in_words(
            [
                f"from {texts[r[0]]} to {texts[r[-1]]}" if r[1:].size else f"at {texts[r[0]]}"
                for r in runs
            ]
        )
    return f"{where} ({gauge.signed(sign * points.max())})"
