"""Scored customers, with what their file says of who has already left."""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Notice
from churnsift.core.model.leaving import LeavingModel
from churnsift.core.model.scoring.leavers import other_sign_of_leaving
from churnsift.core.model.scoring.predictions import Predictions
from churnsift.core.table.load import TrainedColumns
from churnsift.core.table.values.customers import successive


@dataclass(frozen=True, eq=False)
class CustomerScores(Predictions):
    """Customers scored by a model of a churn label. A call list is drawn from the `remaining`."""

    model: LeavingModel
    outcomes: tuple[Flags, Flags] | None = None  # who churned, and whose outcome is known
    label_question: Question | None = None  # if the label has a word that the model does not know
    value_notices: tuple[Notice, ...] = ()  # of the model that predicted the customers' value

    def rows(self, wanted: Flags) -> Self:
        if wanted.all():
            return self
        outcomes = self.outcomes and (self.outcomes[0][wanted], self.outcomes[1][wanted])
        return replace(super().rows(wanted), outcomes=outcomes)

    @property
    def left(self) -> Flags:
        """The rows whose label says that the customer left. All are False if there is no label."""
        return np.zeros(len(self.frame), bool) if self.outcomes is None else self.outcomes[0]

    @property
    def known(self) -> Flags:
        """The rows whose outcome is recorded."""
        return np.zeros(len(self.frame), bool) if self.outcomes is None else self.outcomes[1]

    @cached_property
    def other_sign(self) -> tuple[str, Flags] | None:
        """For a file without the label: the name of another column that says who has left, and
        which of the file's rows have. None if there is no such column."""
        if self.outcomes is not None or self.file is None or self.model.origin.recipe:
            return None
        return other_sign_of_leaving(self.model, self.file)

    @cached_property
    def _has_contracts(self) -> bool:
        """Whether a customer's rows are contracts, of which one can end while later ones go on."""
        if (people := self._people) is None or not (dating := self._dating) or dating.step:
            return False
        followed = self.left[successive(people, dating.days)[0]]
        return bool(2 * followed.sum() > self.left.sum())

    @cached_property
    def has_left(self) -> Flags:
        """For each row, whether its customer has left, going by their latest known outcome.

        If the rows have no dates, any one that says "left" is enough. If they are contracts, each
        row keeps its own outcome. In a table built from records, only current customers have rows,
        so any later row means that the customer is back.
        """
        if self.label_question:
            raise self.label_question
        left = self.other_sign[1][self.frame.index] if self.other_sign else self.left
        if (people := self._people) is None or self._has_contracts:
            return left
        every_row_tells = self.model.origin.recipe or not self.outcomes
        dating, known = self._dating, left | (True if every_row_tells else self.known)
        days = np.nan_to_num(dating.days, nan=-np.inf) if dating else np.zeros(len(people))
        latest = np.full(people.max() + 1, -np.inf)
        np.maximum.at(latest, people[known], days[known])
        return np.isin(people, people[left & (days == latest[people])])

    @cached_property
    def remaining(self) -> Self:
        """Today's customers who have not left, each once."""
        if self._has_contracts:
            return self.rows(~self.has_left).current
        current = self.current
        return current.rows(~self.has_left[self.frame.index.get_indexer(current.frame.index)])

    @property
    def gone(self) -> int:
        """How many of today's customers have left."""
        return len(self.current.frame) - len(self.remaining.frame)

    def amounts(self, name: str) -> pd.Series:
        """A column of numbers as the file has it, even codes like 999 that the model blanks."""
        term = next((term for term in self.model.formula.terms if term.name == name), None)
        if self.file is None or term is None or not term.notation.codes:
            return self.frame[name]
        trained = TrainedColumns({name: "number"}, {}, {name: term.notation.replace(codes=())})
        return self.file.typed(name, trained).iloc[self.frame.index]


Scored = TypeVar("Scored", bound=CustomerScores)
