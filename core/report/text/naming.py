"""Copies of a formula or a profile under display names. They are for showing, not for scoring."""

from typing import TypeVar

import pandas as pd

from churnsift.core.model.formula import Curve, Formula, Levels, Line
from churnsift.core.schema.display import Names

Named = TypeVar("Named", bound=Line | Curve | Levels)


def _term(term: Named, names: Names) -> Named:
    changes: dict[str, object] = {"name": names(term.name)}
    if isinstance(term, Levels):
        shown = {level: names.value(term.name, level) for level in term.levels}
        if len(set(shown.values())) == len(shown):
            changes["levels"] = {shown[level]: points for level, points in term.levels.items()}
            changes["rare"] = tuple(shown.get(level, level) for level in term.rare)
    return term.replace(**changes)  # type: ignore[return-value]


def named_formula(formula: Formula, names: Names) -> Formula:
    """A formula whose attributes and levels have their display names."""
    return formula.replace(
        terms=tuple(_term(term, names) for term in formula.terms),
        axes=tuple(_term(axis, names) for axis in formula.axes),
        pairs=tuple(pair.replace(names=tuple(map(names, pair.names))) for pair in formula.pairs),
    )


def named_profile(profile: pd.DataFrame, column: str, names: Names) -> pd.DataFrame:
    """A column's profile whose values and label have their display names."""
    named = profile.assign(value=[names.value(column, value) for value in profile["value"]])
    named.attrs["label"] = names(profile.attrs["label"])
    return named
