"""The bilevel search's best score by count, and its runners-up."""

from collections.abc import Sequence
from dataclasses import astuple

import pandas as pd

from churnsift.core.metrics.base import Metric, formatted
from churnsift.core.report.text import sentences
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.bilevel.search import Standings, describe_price, describe_score
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.study.beside import SelectorScores


def aim_title(problem: SelectionProblem) -> str:
    aim = describe_score(problem)
    return aim[0].upper() + aim[1:]


def count_title(problem: SelectionProblem) -> str:
    """What each count's set is the best in. With unequal costs, that includes the price."""
    return aim_title(problem) + ", less the price" * bool(problem.fees.any())


def price_text(price: float, metric: Metric) -> str:
    return describe_price(price, metric) if price else "0"


def count_table(standings: Standings, names: Names = REAL) -> pd.DataFrame:
    """The best set that really uses each number of attributes."""
    board, problem = standings.board, standings.problem
    return pd.DataFrame(
        {
            "count": count,
            "score": board.found[attributes],
            "proven": count <= standings.searched_up_to,
            "attributes": names.joined(problem.names(attributes)),
        }
        for count, attributes in board.by_count.items()
    )


def runners_up_table(standings: Standings, names: Names = REAL) -> pd.DataFrame:
    problem, winner = standings.problem, set(standings.winner)

    def changes(attributes: Sequence[int]) -> str:
        added = [
            f"+\N{NO-BREAK SPACE}{names(name)}"
            for name in problem.names(sorted(set(attributes) - winner))
        ]
        dropped = [
            f"−\N{NO-BREAK SPACE}{names(name)}"
            for name in problem.names(sorted(winner - set(attributes)))
        ]
        return ", ".join([*added, *dropped]) or "the winner"

    return pd.DataFrame(
        {
            "Score": formatted(standings.score(attributes), problem.settings.metric),
            "Count": len(attributes),
            "Differs from the winner by": changes(attributes),
        }
        for attributes in standings.ranked
    )


def sets_by_count(standings: Standings) -> dict[float, list[str]]:
    return {k: standings.problem.names(own) for k, own in standings.board.by_count.items() if k}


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
