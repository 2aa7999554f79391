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


def is_untuned(options: Mapping[str, Any], table: Table) -> bool:
    """Whether the user's options to `fit` set no tuning, so that the default model is to be used.

    The tuning options are `like` and those in `TUNING` and, for the bilevel selector, in
    `LEADER_TUNING`. A cap and rules do not count as tuning, nor does an option that the table's
    kind of label ignores. Only the methods "lp-svm" and "bilevel" have a default model, so for any
    other this is False.
    """
    method = options.get("method", "lp-svm")
    tuning = {"like", *TUNING} - {"max_attributes", *table.target_type.unused_options}
    if method == "bilevel":
        tuning |= set(LEADER_TUNING)
    return method in ("lp-svm", "bilevel") and all(options.get(name) is None for name in tuning)


def _decide(table: Table, settings: Settings, auto: bool, control: Control, pool: Pool) -> Choice:
    cap = settings.max_attributes
    if settings.method == "bilevel" and not auto:
        chosen = bilevel_default.bilevel_default(table, settings)
        sentence = bilevel_default.describe(chosen, is_users_cap=cap is not None)
        values = chosen.model_dump(include={*TUNING, *LEADER_TUNING})
        return Choice(cap=cap, settings=values, sentence=sentence)
    recommended = recommend(table, settings, control, pool)
    if control.stopped and math.isnan(recommended.score):
        raise StoppedError("Cross-validation was stopped, so nothing was chosen. Run it again.")
    tuning, sentence = recommended.tuning, recommended.sentence
    return Choice(cap=cap, settings=tuning, sentence=sentence, is_whole=not recommended.cut_short)


def choose(
    table: Table,
    settings: Settings,
    auto: bool,
    stored: Choice | None,
    control: Control,
    pool: Pool,
) -> Choice:
    """Choose the model's settings, by cross-validation or as the bilevel selector's default.

    With `auto`, cross-validation chooses for the bilevel selector too.

    `stored` is the choice in a checkpoint, if any. It is normally reused, with the user's present
    cap, so that the search can continue. If it was cut short and the cap is the same,
    cross-validation runs again. The new choice is taken only if it is complete, since other
    settings cost the search its progress.
    """
    if stored is None or stored.settings.keys() - {*TUNING, *LEADER_TUNING}:
        return _decide(table, settings, auto, control, pool)
    if stored.cap != settings.max_attributes:  # the checkpoint says whether it suits the new one
        return stored.replace(
            settings=stored.settings | {"max_attributes": settings.max_attributes}
        )
    if stored.is_whole:
        return stored
    choice = _decide(table, settings, auto, control, pool)
    return choice if choice.is_whole else stored
