"""Can the list be trusted? How often each attribute is chosen, and what could replace it."""

from collections.abc import Sequence

import pandas as pd

from churnsift.core.evaluation.alternatives import StandIn
from churnsift.core.evaluation.stability import Stability
from churnsift.core.schema.display import REAL, Names
from churnsift.core.study.result import Result

MOST_BARS = 20
NOTICEABLE = 0.001  # in AUC or R²


def stability_table(stability: Stability, chosen: Sequence[str]) -> pd.DataFrame:
    """The chosen attributes, and the others that were chosen most often."""
    others = [name for name in stability.shares if name not in chosen]
    names = [*chosen, *others[: max(MOST_BARS - len(chosen), 3)]]
    table = pd.DataFrame(
        {"attribute": names, "share": [stability.shares.get(n, 0.0) for n in names]}
    )
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def stand_in_table(
    result: Result, stand_ins: Sequence[StandIn], shown: Names = REAL
) -> pd.DataFrame:
    """For each chosen attribute, how the validation AUC or R² changes without it, and with its best
    stand-in."""
    names, score = result.problem.dataset.names, result.model.validation.primary.value
    rows = {}
    for row in stand_ins:
        name, without = names[row.attribute], row.without.validation.primary.value
        substitute, change = "none helps", ""
        if row.substitute is not None and row.replaced is not None:
            tied = names[row.substitute] in result.ties.get(name, ())
            if tied or row.replaced.validation.primary.value >= without + NOTICEABLE:
                substitute = shown(names[row.substitute]) + (" (an exact tie)" if tied else "")
                change = f"{row.replaced.validation.primary.value - score:+.3f}"
        rows[name] = {
            "Attribute": shown(name),
            "Without it": f"{without - score:+.3f}",
            "Best stand-in": substitute,
            "With the stand-in": change,
        }
    return pd.DataFrame([rows[name] for name in result.attributes if name in rows])
