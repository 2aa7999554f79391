"""The sets with the best validation scores so far."""

import math
from collections.abc import Mapping

import numpy as np

from churnsift.core.selection.kernels.bilevel_tree import ScoresToBeat
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.tolerances import LEADER_DECIMALS

LEADERS = 10  # the winner and its runners-up


class Leaderboard:
    """The `leaders`, which are the ten best sets overall, and the best set of each count.

    It is immutable. Equal scores go to fewer attributes, and then to the first by name.
    """

    def __init__(self, new_scores: Mapping[Subset, float]) -> None:
        scores = {s: round(score, LEADER_DECIMALS) for s, score in new_scores.items()}
        ranked = sorted(scores, key=lambda s: (-scores[s], len(s), s))
        self.leaders = ranked[:LEADERS]
        self.by_count = dict(sorted({len(s): s for s in reversed(ranked)}.items()))
        self.found = {s: scores[s] for s in (*self.leaders, *self.by_count.values())}

    def adding(self, new_scores: Mapping[Subset, float]) -> "Leaderboard":
        """The board with these sets too. A set that is on it keeps its score."""
        return Leaderboard({**new_scores, **self.found})

    @property
    def winner(self) -> Subset:
        """The set with the highest score."""
        return self.leaders[0]

    def to_beat(self, size: int, most: int) -> ScoresToBeat:
        """The scores that a new set must beat to get on the board, in the form that kernels take.

        `size` is the number of attributes in the problem, and `most` the largest count of a set.
        """
        last = self.leaders[-1] if len(self.leaders) == LEADERS else None
        rivals = [*(self.by_count.get(count) for count in range(most + 1)), last]
        marks = np.zeros((len(rivals), size), np.int8)
        for row, rival in zip(marks, rivals, strict=True):
            row[list(rival or ())] = 1
        scores = [-math.inf if rival is None else self.found[rival] for rival in rivals]
        return ScoresToBeat(np.array(scores), marks.sum(axis=1, dtype=np.int64), marks)
