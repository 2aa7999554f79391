"""The bilevel search's best score by count, and its runners-up."""

from collections.abc import Sequence

import pandas as pd

from churnsift.core.metrics.base import formatted
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.bilevel.search import Standings, describe_score
from churnsift.core.selection.problem import SelectionProblem


def aim_title(problem: SelectionProblem) -> str:
    """The name of the score that the bilevel search maximises, as a title."""
    aim = describe_score(problem)
    return aim[0].upper() + aim[1:]


def count_title(problem: SelectionProblem) -> str:
    """The title of the score by which each count's best set was chosen.

    With unequal costs and a price, it ends in ", less the price".
    """
    return aim_title(problem) + (", less the price" if problem.fees.any() else "")


def count_table(standings: Standings, names: Names = REAL) -> pd.DataFrame:
    """The best set that uses exactly each `count` of attributes, with its `score`."""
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
    """The best sets in order, each with the attributes that it adds to the winner or drops."""
    problem, winner = standings.problem, set(standings.winner)

    def changes(attributes: Sequence[int]) -> str:
        added, dropped = set(attributes) - winner, winner - set(attributes)
        texts = [
            f"{sign}\N{NO-BREAK SPACE}{names(name)}"
            for sign, changed in (("+", added), ("−", dropped))
            for name in problem.names(sorted(changed))
        ]
        return ", ".join(texts) or "the winner"

    return pd.DataFrame(
        {
            "Score": formatted(standings.score(attributes), problem.settings.metric),
            "Count": len(attributes),
            "Differs from the winner by": changes(attributes),
        }
        for attributes in standings.ranked
    )


def sets_by_count(standings: Standings) -> dict[float, list[str]]:
    """The attributes of the best set of each count above zero."""
    return {k: standings.problem.names(best) for k, best in standings.board.by_count.items() if k}
