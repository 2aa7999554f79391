"""The bilevel selector: the set of at most k attributes that scores best on validation rows."""

from collections.abc import Iterator

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.comparison.methods.entry import Counts, Entry
from churnsift.core.comparison.methods.tuning import c1_setting, c1_turns
from churnsift.core.selection.bilevel.leaderboard import Leaderboard
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.selection.problem import SelectionProblem


def board_entries(
    problem: SelectionProblem, board: Leaderboard, counts: Counts, settled: int | None = None
) -> Iterator[Entry]:
    """The leader's best set within each count. Those up to `settled` are proven."""
    for count in counts:
        within = {s: board.found[s] for size, s in board.by_count.items() if size <= count}
        proven = None if settled is None else count <= settled
        if any(within) or proven:
            winner = Leaderboard(within).winner
            yield Entry(
                count, winner, problem.candidate(winner).fit.scores, c1_setting(problem), proven
            )


def entries(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    for one, turn in c1_turns(problem, control):
        search = BilevelSearch(one)
        search.run(turn, Pool(1))
        now = search.standings()
        yield from board_entries(one, now.board, counts, now.settled_up_to)
