"""The bilevel search's best score by count, and its runners-up."""

from collections.abc import Sequence
from dataclasses import astuple

import pandas as pd

from churnsift.core.metrics.base import Metric, formatted
from churnsift.core.report.text import sentences
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.bilevel.search import Standings, describe_aim, describe_price
from churnsift.core.selection.task import Task
from churnsift.core.study.beside import SelectorScores


def aim_title(task: Task) -> str:
    aim = describe_aim(task)
    return aim[0].upper() + aim[1:]


def count_title(task: Task) -> str:
    """What each count's set is the best in. With unequal costs, that includes the price."""
    return aim_title(task) + ", less the price" * bool(task.fees.any())


def price_text(price: float, metric: Metric) -> str:
    return describe_price(price, metric) if price else "0"


def count_table(standings: Standings, names: Names = REAL) -> pd.DataFrame:
    """The best set that really uses each number of attributes."""
    board, task = standings.board, standings.task
    return pd.DataFrame(
        {
            "count": count,
            "score": board.found[attributes],
            "proven": count <= standings.searched_up_to,
            "attributes": names.joined(task.names(attributes)),
        }
        for count, attributes in board.by_count.items()
    )


def runners_up_table(standings: Standings, names: Names = REAL) -> pd.DataFrame:
    task, winner = standings.task, set(standings.winner)

    def changes(attributes: Sequence[int]) -> str:
        added = [
            f"+\N{NO-BREAK SPACE}{names(name)}"
            for name in task.names(sorted(set(attributes) - winner))
        ]
        dropped = [
            f"−\N{NO-BREAK SPACE}{names(name)}"
            for name in task.names(sorted(winner - set(attributes)))
        ]
        return ", ".join([*added, *dropped]) or "the winner"

    return pd.DataFrame(
        {
            "Score": formatted(standings.score(attributes), task.settings.metric),
            "Count": len(attributes),
            "Differs from the winner by": changes(attributes),
        }
        for attributes in standings.ranked
    )


def sets_by_count(standings: Standings) -> dict[float, list[str]]:
    return {k: standings.task.names(own) for k, own in standings.board.by_count.items() if k}


def selectors_table(models: Sequence[SelectorScores], metric: Metric) -> pd.DataFrame:
    rows = [
        (own.selector, own.size, own.validation.of(metric).value, *astuple(own.test.of(metric))[:2])
        for own in models
    ]
    return pd.DataFrame(rows, columns=["selector", "count", "validation", "test", "error"])


def describe_selectors(table: pd.DataFrame, metric: Metric) -> str:
    """How far the bilevel selector leads, over the counts that both reach."""
    scores = table.pivot(index="count", columns="selector").dropna()
    if scores.empty or table["selector"].nunique() < 2:
        return "The two selectors have no count in common."

    def lead(rows: str) -> str:
        gap = float((scores[rows, "Bilevel"] - scores[rows, "LP-SVM"]).mean())
        size = sentences.difference(abs(gap), metric)
        return f"{size} {'behind' if gap < 0 else 'ahead'} on {rows} rows"

    return f"Against LP-SVM, the bilevel sets average {lead('validation')}, and {lead('test')}."
