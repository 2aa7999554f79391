"""A model of either kind, applied to the rows of a file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.notices import Notice, condensed
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, shown
from churnsift.core.model.base import Model
from churnsift.core.model.drift import drift, drift_from_stayers, has_aged, pair_drift
from churnsift.core.model.groups import Counts
from churnsift.core.model.scoring import reasons
from churnsift.core.schema.display import REAL, Names
from churnsift.core.schema.names import find_column, matching
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.load import TrainedColumns
from churnsift.core.table.splits.dating import Dating, find_dating, with_step
from churnsift.core.table.treatment import CALL
from churnsift.core.table.values.customers import customer_codes
from churnsift.core.table.values.numeric import as_numbers

ROW = "row"  # stands in for a missing identifier, and counts data rows from 1
ONE_DAY = 1.0
_TAKEN = {"score", "probability", "rank", "flags", CALL, "expected_profit", "predicted_value"} | {
    f"{word}_{k + 1}" for word in ("reason", "group") for k in range(reasons.REASONS)
}


def identifier_heading(name: str, model: Model) -> str:
    """The identifier's heading among results: `name`, plus "_id" if that name is taken."""
    taken = {*_TAKEN, *model.result_columns}
    return f"{name}_id" if name.lower() in taken else name


@dataclass(frozen=True, eq=False)
class Predictions(ABC):
    """The rows of a file with a model's scores, ranks, reasons and warnings. `frame` holds typed
    columns under the model's names, and its index is each row's position in the file."""

    model: Model
    frame: pd.DataFrame
    read_notices: tuple[Notice, ...] = ()
    weights: Floats | None = None  # if the rows are a sample, as the model's were
    file: FileColumns | None = None
    table_clusters: Ints | None = field(default=None, kw_only=True)  # of its own table, by file row

    def rows(self, wanted: Flags) -> Self:
        """The same predictions, for only the `wanted` rows."""
        return replace(self, frame=self.frame[wanted], weights=pick(self.weights, wanted))

    @cached_property
    def _people(self) -> Ints | None:
        """A code for each row's customer, if some have several rows."""
        name = self.model.origin.identifier
        return customer_codes(self.frame[name]) if name in self.frame else None

    @property
    def clusters(self) -> Ints | None:
        """A code for each row's customer, so that an interval counts them once. None if every row
        stands alone."""
        if self.table_clusters is not None:
            return self.table_clusters[self.frame.index]
        return self._people

    @property
    def dependent_rows(self) -> Ints | None:
        """The `clusters`, unless the model's table was split by date or row by row. See
        `Table.dependent_rows`."""
        options = self.model.table_options
        return None if options.split_date or options.split_rows else self.clusters

    @cached_property
    def _dating(self) -> Dating | None:
        """The rows' dates: from the column that dated the model's table, or else from any that puts
        a customer's rows in order."""
        origin, people = self.model.origin, self._people
        if (name := origin.dated_by) and name in self.frame and self.frame[name].notna().any():
            dating = Dating((name,), as_numbers(self.frame[name]), True, ONE_DAY)
            if origin.recipe:
                return dating
            if people is None:
                return None
            periodic = with_step(dating, people)
            return periodic if periodic and periodic.step else dating
        if people is None or self.file is None:
            return None
        names = (name for name in self.columns if not matching(name, [origin.target.column]))
        columns = self.file.readable(names)
        return find_dating(
            people, {name: cells.iloc[self.frame.index] for name, cells in columns.items()}
        )

    @cached_property
    def newest(self) -> Self:
        """The rows of the newest date, if the file has a row for each customer and date. Otherwise
        all rows."""
        if (dating := self._dating) is None or not dating.step:
            return self
        is_newest = dating.newest()
        first, last = (shown(day, "date") for day in np.quantile(dating.days[is_newest], [0, 1]))
        when = (
            " to ".join(dict.fromkeys([first, last]))
            if dating.is_date
            else f"the last {dating.name}"
        )
        who = counted(int(is_newest.sum()), "customer")
        text = f"Scored the {who} of {when} for their {self.model.subject}."
        notice = Notice("newest", text)
        if not is_newest.all():
            dates = counted(len(np.unique(dating.days[~np.isnan(dating.days)])), "date")
            notice = Notice("newest", f"{text} That is the newest of {dates}.", "all_dates")
        others = (other for other in self.read_notices if other.code != "newest")
        return replace(self.rows(is_newest), read_notices=(notice, *others))

    @cached_property
    def _last_rows(self) -> Flags:
        """One row for each customer: their newest, or else their last in the file."""
        if (people := self._people) is None:
            return np.ones(len(self.frame), bool)
        days = np.zeros(len(people)) if self._dating is None else self._dating.days
        order = np.lexsort((np.nan_to_num(days, nan=-np.inf), people))
        return np.isin(np.arange(len(order)), order[np.append(np.diff(people[order]) != 0, True)])

    @cached_property
    def current(self) -> Self:
        """Today's customers, each once."""
        newest = self.newest
        if newest._last_rows.all():
            return newest
        extra = counted(int((~newest._last_rows).sum()), "earlier row")
        notice = Notice("each-once", f"Each customer is listed once, which leaves out {extra}.")
        return replace(newest.rows(newest._last_rows), read_notices=(*newest.read_notices, notice))

    @property
    def columns(self) -> list[str]:
        """The names of all the file's columns, including those that were not read."""
        return self.file.grid.names if self.file else list(self.frame.columns)

    def column(self, name: str, trained: TrainedColumns | None = None) -> pd.Series:
        """Any column of the file, for these rows.

        A column that is not one of the model's attributes is typed on demand, by `trained` if
        given.
        """
        if self.file is None or name in self.model.formula.inputs:
            return self.frame[name]
        return self.file.typed(name, trained).iloc[self.frame.index]

    @cached_property
    def points(self) -> Floats:
        """Each term's points, with a row for each term and a column for each customer."""
        terms = self.model.formula.terms
        points = np.empty((len(terms), len(self.frame)))
        for j, term in enumerate(terms):
            points[j] = term.points(self.frame)
        return points

    def _scores(self) -> Floats:
        formula = self.model.formula
        alone = sum(self.points, np.full(len(self.frame), formula.intercept))
        return sum(formula.pair_points(self.frame), alone)

    @cached_property
    def scores(self) -> Floats:
        """Each row's score or, for a number, the formula's prediction."""
        return self._scores()

    @cached_property
    def order(self) -> Ints:
        """The rows' positions, highest score first, and equal scores in the order of the file."""
        order = np.argsort(-self.scores)  # with the repair below, far quicker than a stable sort
        ties = np.append(0, np.cumsum(np.diff(self.scores[order]) != 0))
        return np.sort(ties * len(order) + order) % len(order)

    @cached_property
    def ranks(self) -> Ints:
        """Each row's rank by score, from 1 for the highest."""
        ranks = np.empty(len(self.frame), np.int64)
        ranks[self.order] = np.arange(1, len(ranks) + 1)
        return ranks

    @cached_property
    def identifiers(self) -> pd.Series:
        """Each row's identifier, or its row number if the file has none."""
        name = self.model.origin.identifier
        if name is not None and name in self.frame:
            return self.frame[name].rename(identifier_heading(name, self.model))
        return pd.Series(self.frame.index.to_numpy() + 1, name=ROW)

    @cached_property
    def flagged(self) -> int:
        """The number of rows with a blank, unseen or far out-of-range value."""
        return int((self._flags[0] != "").sum())

    @abstractmethod
    def _figures(self) -> dict[str, Floats]:
        """The numeric result columns of `listing`, such as score and probability, by name."""

    @property
    @abstractmethod
    def realised_sentence(self) -> str | None:
        """A sentence on how the model did on the rows that have the label, or None."""

    def _counts(self) -> Counts | None:
        return None

    def listing(
        self, rows: Ints | None = None, carry: Sequence[str] = (), names: Names = REAL
    ) -> pd.DataFrame:
        """The table of results, with ranks, reasons and flags.

        It has the positions `rows` in that order, or else all rows in the file's order. The file's
        columns named in `carry` are copied in after the identifier, as they were written.
        """
        chosen = slice(None) if rows is None else rows
        frame = self.frame[self.model.attributes].iloc[chosen]
        why, *groups = reasons.reasons(
            self.model, self._counts(), frame, self.points[:, chosen], names
        )
        columns = {
            self.identifiers.name: self.identifiers.array[chosen],
            **{name: values[chosen] for name, values in self._figures().items()},
            "rank": self.ranks[chosen],
            **{f"reason_{k}": texts for k, texts in enumerate(why, 1)},
            "flags": self._flags[0][chosen],
        }
        dated_by = self.model.origin.dated_by
        if dated_by and dated_by in self.frame:
            columns.setdefault(dated_by, self.frame[dated_by].array[chosen])
        columns |= {f"group_{k}": texts for part in groups for k, texts in enumerate(part, 1)}
        carried = {}
        for name in (find_column(wanted, self.columns, "carry") for wanted in carry):
            if self.file and name not in (self.model.origin.identifier, dated_by):
                heading = (
                    f"{name} (from the file)" if name.lower() in {*_TAKEN, *columns, ROW} else name
                )
                carried[heading] = self.file.text(name).array[self.frame.index[chosen]]
        columns = {self.identifiers.name: None} | carried | columns
        return pd.DataFrame(columns, copy=False)

    @cached_property
    def _flags(self) -> tuple[pd.api.extensions.ExtensionArray, list[Notice]]:
        return reasons.flags(self.model.formula.terms, self.model.spreads, self.frame)

    @cached_property
    def drift(self) -> pd.DataFrame:
        """A table with a row for each `attribute` and main pair: its stability `index`, and a
        phrase for the `change`, which is empty unless it has drifted."""
        model, counts, frame, w = self.model, self._counts(), self.frame, self.weights

        def unless_stayers(names: Sequence[str], index: float, change: str) -> tuple[float, str]:
            """Current customers differ from a table that has leavers too, and that is no drift."""
            if change and counts:
                stayers_index, has_moved = drift_from_stayers(counts, names, frame, w)
                if not has_moved and stayers_index < index / 2:
                    return stayers_index, ""
            return index, change

        rows = []
        for term in model.formula.terms:
            measured = drift(term, model.spreads[term.name], model.origin.rows, frame[term.name], w)
            rows.append((term.name, *unless_stayers([term.name], *measured)))
        moved = {name for name, _, change in rows if change}
        for pair in model.formula.main_pairs:
            measured = pair_drift(model.formula, pair, model.origin.rows, frame, w)
            index, change = unless_stayers(pair.names, *measured)
            # A pair moves whenever one of its attributes does, and that has been said.
            rows.append((pair.name, index, change if moved.isdisjoint(pair.names) else ""))
        return pd.DataFrame(rows, columns=["attribute", "index", "change"])

    @property
    def drifted(self) -> list[Notice]:
        """A notice for each attribute or pair that has drifted, unless it has only grown with
        time."""
        return [
            Notice(
                "drift",
                f"'{name}' has drifted: {change} (stability index {index:.2f}). Check the export; "
                "if the customers have changed, fit the model again.",
                column=name,
            )
            for name, index, change in self.drift.itertuples(index=False)
            if change and name not in self.aged
        ]

    @cached_property
    def aged(self) -> dict[str, Notice]:
        """A notice for each attribute that has only grown with time, by its name."""
        changes = dict(self.drift[["attribute", "change"]].to_numpy())
        return {
            t.name: Notice(
                "aged", f"'{t.name}' has drifted upwards, as it does with time: {changes[t.name]}."
            )
            for t in self.model.formula.terms
            if changes[t.name] and has_aged(t, self.model.spreads[t.name], self.frame[t.name])
        }

    @property
    def warnings(self) -> list[Notice]:
        """The notices that put the scores in doubt: a file that seems cut short, and drift."""
        return condensed([*(n for n in self.read_notices if n.code == "short-file"), *self.drifted])

    @property
    def notices(self) -> list[Notice]:
        """The other notices about the file, which are not among the `warnings`."""
        notices = [*self._flags[1], *(n for n in self.read_notices if n.code != "short-file")]
        notices += self.aged.values()
        if (name := self.model.origin.identifier) is not None and name not in self.frame:
            text = f"There is no column '{name}', so customers go by their row number."
            notices.append(Notice("no-identifier", text))
        return condensed(notices)
