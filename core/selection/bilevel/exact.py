"""The bilevel selector's answers, read off a search that may still be running."""

from dataclasses import replace

from churnsift.core.base.control import Control
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import counted
from churnsift.core.metrics.base import format_spec
from churnsift.core.selection.bilevel.followers import leaders_model
from churnsift.core.selection.bilevel.search import (
    BilevelSearch,
    Standings,
    describe_priced_score,
    describe_score,
)
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.problem import PathPoint, Selection, SelectionProblem
from churnsift.core.selection.selector import FIRST_SECONDS, Selector
from churnsift.core.svm.tolerances import LEADER_DECIMALS

EMPTY_WINS = Notice(
    "empty-set", "The empty set wins: no attribute beats giving every customer one answer."
)


def _notices(standings: Standings, has_won: bool) -> tuple[Notice, ...]:
    """The notices that go with a bilevel answer.

    One says that the folds include the validation rows, if there are folds. If the search has
    finished (`has_won`) and the empty set is its winner, others explain that.
    """
    problem, board, notices = standings.problem, standings.board, []
    if has_won and not standings.winner and problem.settings.price:
        text = "At this price, no attribute adds enough to the score to be worth it."
        notices.append(Notice("empty-set", text, "price"))
    elif has_won and not standings.winner:
        notices.append(EMPTY_WINS)
        if rival := next((s for s in board.leaders if s), None):
            score = format(board.found[rival], format_spec(problem.settings.metric))
            text = (
                f"The best set that is not empty is {', '.join(problem.names(rival))}, with a "
                f"{describe_score(problem)} of {score}."
            )
            notices.append(Notice("empty-set", text))
        if problem.settings.by_margin:
            text = (
                "The margin rule counts only rows beyond ±1, where the empty set puts a whole "
                "class. Count by the sign, or raise C1, before concluding that there is no signal."
            )
            notices.append(Notice("empty-set", text, Option("rule", "sign"), "c1"))
    if problem.folds:
        text = "The folds include the validation rows, so judge by the test score."
        notices.append(Notice("folds", text))
    return tuple(notices)


class BilevelSelector(Selector):
    """Selects the set whose SVM scores best on validation rows, with a proof."""

    ready = True
    search: BilevelSearch

    def __init__(self, problem: SelectionProblem) -> None:
        super().__init__(problem)
        self.search = BilevelSearch(problem)
        self.reads = ("c2", "time_limit", "price") if problem.rules.even else ("c2", "time_limit")

    def begin(self, asked: SelectionProblem, control: Control, pool: Pool) -> None:
        """Score LP-SVM's first sets, so that there is an answer."""
        self.search.begin(control)

    def run(self, asked: SelectionProblem, control: Control, pool: Pool) -> None:
        """Search until finished or cancelled."""
        if control.seconds_left < 2 * FIRST_SECONDS:  # with more, the search's own start will do
            self.begin(asked, control.at_least(FIRST_SECONDS), pool)
        self.search.run(control, pool, self.on_progress)

    def _certificate(self, claim: str, score: float, proven: bool, finished: bool) -> Certificate:
        return Certificate(
            proven=proven,
            claim=claim,
            value=score,
            bound=score if proven else round(self.search.ceiling, LEADER_DECIMALS),
            ended="finished" if proven or finished else self.search.ending,
        )

    def selection(self, asked: SelectionProblem) -> Selection:
        """The winner so far and, for the whole path, the best set of each count."""
        problem, standings, limit = asked, self.search.standings(asked), ""
        board, finished = standings.board, standings.finished
        if standings.settled_up_to < len(problem.rules.allowed):
            limit = f" of up to {counted(standings.settled_up_to, 'attribute')}"
        allowed = "allowed " if problem.settings.has_rules else ""
        claim = f"No {allowed}set{limit} has a higher {describe_priced_score(problem)}."
        if not finished:
            claim = f"{claim} Larger sets are" if standings.settled_up_to else "The sets are"
            claim += " not all settled."
        notices = _notices(standings, finished)
        proven_up_to = standings.searched_up_to
        path = tuple(
            PathPoint(k, leaders_model(problem, best), None, k <= proven_up_to, board.found[best])
            for k, best in board.by_count.items()
            if self.whole_path and k
        )
        if count := asked.settings.exact_count and asked.settings.max_attributes:
            if count in board.by_count:
                return replace(self.selection_of(asked, count), path=path)
            text = f"No model found uses exactly {counted(count, 'attribute')}, so this has fewer."
            notices += (Notice("fewer", text),)
        certificate = self._certificate(
            claim, standings.worth(standings.winner), finished, finished
        )
        model = leaders_model(problem, standings.winner)
        return Selection(model, certificate, self.search.seconds, path, notices)

    def selection_of(self, problem: SelectionProblem, count: int) -> Selection:
        """The best set so far that uses exactly `count` attributes, which need not win."""
        standings = self.search.standings(problem)
        best, proven = standings.board.by_count[count], count <= standings.searched_up_to
        allowed = "allowed " if problem.settings.has_rules else ""
        claim = (
            f"No {allowed}model{'' if proven else ' tried so far'} "
            f"that uses exactly {counted(count, 'attribute')} has a higher "
            f"{describe_priced_score(problem)}."
        )
        certificate = self._certificate(claim, standings.worth(best), proven, standings.finished)
        model, notices = leaders_model(problem, best), _notices(standings, has_won=False)
        return Selection(model, certificate, self.search.seconds, notices=notices)
