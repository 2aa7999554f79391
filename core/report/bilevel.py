"""The bilevel search's best score by count, and its runners-up."""

from collections.abc import Sequence

import pandas as pd

from churnsift.core.report import sentences
from churnsift.core.selection.bilevel.search import Standings, describe_aim
from churnsift.core.selection.task import Task


def aim_title(task: Task) -> str:
    aim = describe_aim(task)
    return aim[0].upper() + aim[1:]


def count_table(standings: Standings) -> pd.DataFrame:
    """The best set that really uses each number of attributes."""
    board, task = standings.board, standings.task
    return pd.DataFrame(
        {
            "count": count,
            "score": board.found[attributes],
            "proven": count <= standings.searched_up_to,
            "attributes": ", ".join(task.names(attributes)),
        }
        for count, attributes in board.by_count.items()
    )


def runners_up_table(standings: Standings) -> pd.DataFrame:
    board, task = standings.board, standings.task
    winner = set(board.winner)

    def changes(attributes: Sequence[int]) -> str:
        added = [
            f"+\N{NO-BREAK SPACE}{name}" for name in task.names(sorted(set(attributes) - winner))
        ]
        dropped = [
            f"−\N{NO-BREAK SPACE}{name}" for name in task.names(sorted(winner - set(attributes)))
        ]
        return ", ".join([*added, *dropped]) or "the winner"

    return pd.DataFrame(
        {
            "Score": sentences.score(board.found[attributes], task.settings.metric),
            "Count": len(attributes),
            "Differs from the winner by": changes(attributes),
        }
        for attributes in board.leaders
    )
