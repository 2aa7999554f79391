"""The model that a study works on when the user has tuned nothing, or has asked for a choice."""

import math
from collections.abc import Mapping
from typing import Any

from churnsift.core.base.control import Control
from churnsift.core.base.errors import StoppedError
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation import bilevel_default
from churnsift.core.evaluation.recommend import recommend
from churnsift.core.selection.search.checkpoint import Choice
from churnsift.core.settings import LEADER_TUNING, TUNING, Settings
from churnsift.core.table.table import Table


def is_untuned(options: Mapping[str, Any]) -> bool:
    """Whether the options of `fit` leave the model to us. A cap and rules do."""
    method, tuning = options.get("method", "lp-svm"), {"like", *TUNING} - {"max_attributes"}
    tuning |= set(LEADER_TUNING) if method == "bilevel" else set()
    return method in ("lp-svm", "bilevel") and all(options.get(name) is None for name in tuning)


def _make(table: Table, settings: Settings, auto: bool, control: Control, pool: Pool) -> Choice:
    cap = settings.max_attributes
    if settings.method == "bilevel" and not auto:
        chosen = bilevel_default.bilevel_default(table, settings)
        sentence = bilevel_default.describe(chosen, is_own_cap=cap is not None)
        values = chosen.model_dump(include={*TUNING, *LEADER_TUNING})
        return Choice(cap=cap, settings=values, sentence=sentence)
    advice = recommend(table, settings, control, pool)
    if control.stopped and math.isnan(advice.skill):
        raise StoppedError("Cross-validation was stopped, so nothing was chosen. Run it again.")
    is_whole = not advice.cut_short
    return Choice(cap=cap, settings=advice.tuning, sentence=advice.sentence, is_whole=is_whole)


def choose(
    table: Table,
    settings: Settings,
    auto: bool,
    stored: Choice | None,
    control: Control,
    pool: Pool,
) -> Choice:
    """A checkpoint's choice is `stored`. If that was cut short, a whole choice replaces it, and
    another that is cut short does not: it would only cost the search its progress."""
    is_ours = stored and stored.settings.keys() <= {*TUNING, *LEADER_TUNING}
    if stored is None or not is_ours:
        return _make(table, settings, auto, control, pool)
    if stored.cap != settings.max_attributes:  # the checkpoint says whether it suits the new one
        return stored.replace(
            settings=stored.settings | {"max_attributes": settings.max_attributes}
        )
    if not stored.is_whole and (choice := _make(table, settings, auto, control, pool)).is_whole:
        return choice
    return stored
