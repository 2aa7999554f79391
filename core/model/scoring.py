"""Scoring customers with a saved model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import InputError, OptionError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, listed
from churnsift.core.data.load import read_columns
from churnsift.core.data.names import matching
from churnsift.core.data.options import Kind, TableOptions
from churnsift.core.data.reading.grid import Sheet
from churnsift.core.data.reading.source import Source
from churnsift.core.data.table import Table
from churnsift.core.history.builder import Purpose
from churnsift.core.history.sources import Logs, build_from
from churnsift.core.model import reasons
from churnsift.core.model.drift import drift, pair_drift
from churnsift.core.model.evidence import Evidence, gather
from churnsift.core.model.final import FinalModel

ROW = "row"  # stands in for a missing identifier, and counts data rows from 1
# What values mean carries over to a new file. How the training file was laid out may not.
_MEANING = {"missing", "not_missing", "keep_case", "keep_rows", "decimal", "date_order"}
_LAYOUT = {"sheet", "separator", "encoding", "header_row"}
_TAKEN = {"score", "probability", "rank", "flags", "call", "expected_profit"} | {
    f"reason_{k + 1}" for k in range(reasons.REASONS)
}


def identifier_heading(name: str) -> str:
    """The identifier keeps its name, unless a result column has it."""
    return f"{name}_id" if name.lower() in _TAKEN else name


@dataclass(frozen=True, eq=False)
class Scored:
    """Customers under a model. `frame` holds typed columns under the model's names."""

    model: FinalModel
    frame: pd.DataFrame
    outcomes: tuple[Flags, Flags] | None = None  # who churned, and whose outcome may be judged
    read_notices: tuple[Notice, ...] = ()
    weights: Floats | None = None  # if the rows are a sample, as the model's were

    @cached_property
    def points(self) -> Floats:
        """A row for each term, and a column for each customer."""
        terms = self.model.formula.terms
        points = np.empty((len(terms), len(self.frame)))
        for j, term in enumerate(terms):
            points[j] = term.points(self.frame)
        return points

    @cached_property
    def scores(self) -> Floats:
        formula = self.model.formula
        alone = sum(self.points, np.full(len(self.frame), formula.intercept))
        return sum(formula.pair_points(self.frame), alone)

    @cached_property
    def probabilities(self) -> Floats:
        return self.model.calibration.probabilities(self.scores)

    @cached_property
    def order(self) -> Ints:
        """Highest score first, and equal scores in the order of the file."""
        order = np.argsort(-self.scores)  # with the repair below, far quicker than a stable sort
        ties = np.append(0, np.cumsum(np.diff(self.scores[order]) != 0))
        return np.sort(ties * len(order) + order) % len(order)

    @cached_property
    def ranks(self) -> Ints:
        ranks = np.empty(len(self.frame), np.int64)
        ranks[self.order] = np.arange(1, len(ranks) + 1)
        return ranks

    @cached_property
    def identifiers(self) -> pd.Series:
        name = self.model.origin.identifier
        if name is not None and name in self.frame:
            return self.frame[name].rename(identifier_heading(name))
        return pd.Series(np.arange(1, len(self.frame) + 1), name=ROW)

    @cached_property
    def repeats(self) -> int:
        """The rows whose identifier an earlier row has."""
        return int(self.identifiers.count() - self.identifiers.nunique())

    @cached_property
    def flagged(self) -> int:
        return int((self._flags[0] != "").sum())

    def computed(self) -> Self:
        """Do the slow work now, so that a background thread can spare a page the wait."""
        _ = self.ranks, self.probabilities, self.flagged, self.repeats, self.drift, self.realised
        return self

    def listing(self, rows: Ints | None = None) -> pd.DataFrame:
        """These rows in this order, or else all in the order of the file."""
        chosen = slice(None) if rows is None else rows
        frame = self.frame[self.model.attributes].iloc[chosen]
        why = reasons.reasons(self.model.formula, self.model.spreads, frame, self.points[:, chosen])
        columns = {
            self.identifiers.name: self.identifiers.array[chosen],
            "score": self.scores[chosen],
            "probability": self.probabilities[chosen],
            "rank": self.ranks[chosen],
            **{f"reason_{k}": texts for k, texts in enumerate(why, 1)},
            "flags": self._flags[0][chosen],
        }
        dated_by = self.model.origin.dated_by
        if dated_by and dated_by in self.frame:
            columns.setdefault(dated_by, self.frame[dated_by].array[chosen])
        return pd.DataFrame(columns, copy=False)

    @cached_property
    def _flags(self) -> tuple[pd.api.extensions.ExtensionArray, list[Notice]]:
        return reasons.flags(self.model.formula.terms, self.model.spreads, self.frame)

    @cached_property
    def drift(self) -> pd.DataFrame:
        """Each `attribute`'s stability `index`, and the `change` if it has drifted."""
        model = self.model
        rows = [
            (
                t.name,
                *drift(
                    t, model.spreads[t.name], model.origin.rows, self.frame[t.name], self.weights
                ),
            )
            for t in model.formula.terms
        ]
        moved = {name for name, _, change in rows if change}
        for pair in model.formula.main_pairs:
            index, change = pair_drift(
                model.formula, pair, model.origin.rows, self.frame, self.weights
            )
            # A pair moves whenever one of its attributes does, and that has been said.
            rows.append((pair.name, index, change * moved.isdisjoint(pair.names)))
        return pd.DataFrame(rows, columns=["attribute", "index", "change"])

    @cached_property
    def realised(self) -> Evidence | None:
        """How the ranking did, if the outcomes include churners and stayers."""
        if self.outcomes is None:
            return None
        churned, known = self.outcomes
        if not 0 < churned[known].sum() < known.sum():
            return None
        model, w = self.model, pick(self.weights, known)
        return gather(self.scores[known], churned[known], model.calibration, model.cut_off, w)

    @property
    def realised_sentence(self) -> str | None:
        if (realised := self.realised) is None or self.outcomes is None:
            return None
        scores, test, top = realised.scores, self.model.test, realised.reached(0.1)
        known = self.outcomes[1]
        expected = np.average(self.probabilities[known], weights=pick(self.weights, known))
        return (
            f"Realised lift on {scores.rows:,} labelled rows: the top 10% hold {top:.0%} of the "
            f"churners, {top / 0.1:.1f} times a random list. AUC is {scores.auc.value:.3f} "
            f"({test.auc.value:.3f} on the model's test rows). {scores.churn_share:.1%} churned, "
            f"and the model expected {expected:.1%}. Any rows that the model was fitted on "
            "flatter these figures."
        )

    @property
    def warnings(self) -> list[Notice]:
        return [notice for notice in self.read_notices if notice.code == "short-file"] + [
            Notice(
                "drift",
                f"'{name}' has drifted: {change} (stability index {index:.2f}). Check the export; "
                "if the customers have changed, fit the model again.",
            )
            for name, index, change in self.drift.itertuples(index=False)
            if change
        ]

    @property
    def notices(self) -> list[Notice]:
        notices = [*self._flags[1], *(n for n in self.read_notices if n.code != "short-file")]
        if (name := self.model.origin.identifier) is not None and name not in self.frame:
            text = f"There is no column '{name}', so customers go by their row number."
            notices.append(Notice("no-identifier", text))
        return notices


def _read(model: FinalModel, source: Source, extra: str | None, given: dict[str, Any]) -> Sheet:
    learnt, origin, own = model.formula.learnt, model.origin, model.table_options
    learnt = replace(learnt, notations={**origin.notations, **learnt.notations})
    own = own.replace(encoding=own.encoding or origin.encoding)
    optional: dict[str, Kind] = {
        origin.target.column: "date" if origin.target.dated else "category"
    }
    if origin.identifier:
        optional[origin.identifier] = "text"
    if origin.dated_by:
        optional[origin.dated_by] = "date"
    for name in filter(None, (own.weight, extra)):
        if not matching(name, [*learnt.kinds, *optional]):
            optional[name] = "number"

    def read(fields: set[str]) -> Sheet:
        options = TableOptions.checked(**own.model_dump(include=fields) | given)
        return read_columns(source, learnt, optional, options)

    try:
        sheet = read(_MEANING)
        guessed = any(notice.code == "encoding" for notice in sheet.notices)
        return read(_MEANING | {"encoding"}) if guessed and own.encoding else sheet
    except InputError as error:
        if not own.model_dump(include=_LAYOUT, exclude_none=True):
            raise
        try:
            return read(_MEANING | _LAYOUT)
        except InputError:
            raise error from None


def _weights(model: FinalModel, frame: pd.DataFrame) -> Floats | None:
    """A file of all customers has no such column, or leaves it blank."""
    found = matching(model.table_options.weight or "", list(frame.columns))
    weights = frame[found[0]].to_numpy() if model.table_options.weight and found else None
    return weights if weights is not None and (weights >= 0).all() and weights.any() else None


def _newest(model: FinalModel, sheet: Sheet) -> Sheet:
    """Of a file with a row for each customer and date, today's customers."""
    frame, origin = sheet.frame, model.origin
    if origin.dated_by not in frame or (dates := frame[origin.dated_by]).isna().all():
        return sheet
    is_panel = origin.recipe or (
        origin.identifier in frame and frame[origin.identifier].dropna().duplicated().any()
    )
    if not is_panel:
        return sheet
    is_newest = (dates == dates.max()).to_numpy()
    who = counted(int(is_newest.sum()), "customer")
    text = f"Scored the {who} of {dates.max():%Y-%m-%d} for their {model.risk}."
    if not is_newest.all():
        text += f" That is the newest of {counted(dates.nunique(), 'date')}."
    notice = Notice("newest", text, *["all_dates"] * (not is_newest.all()))
    frame = frame[is_newest].reset_index(drop=True)
    return replace(sheet, frame=frame, notices=(notice, *sheet.notices))


def score_file(
    model: FinalModel,
    source: Source,
    value_column: str | None = None,
    all_dates: bool = False,
    **reading: Any,
) -> Scored:
    """Read the model's columns, and `value_column` too. `reading` overrides table options."""
    sheet = _read(model, source, value_column, {k: v for k, v in reading.items() if v is not None})
    if value_column and not matching(value_column, list(sheet.frame.columns)):
        raise TableError(
            f"The file has no column '{value_column}' for the customer value. Add it, or give one "
            "value for all customers.",
            "value_column",
        )
    sheet = sheet if all_dates else _newest(model, sheet)
    labels = sheet.frame.get(model.origin.target.column)
    known = labels is not None and labels.notna().any()
    outcomes = model.origin.target.outcomes(labels, reading.get("as_of")) if known else None
    if (weights := _weights(model, sheet.frame)) is not None and outcomes:
        outcomes = outcomes[0], outcomes[1] & (weights > 0)
    return Scored(model, sheet.frame, outcomes, sheet.notices, weights)


def score_either(
    model: FinalModel,
    source: Source | None,
    records: tuple[Source | None, Source | None, Logs | None],
    value_column: str | None,
    all_dates: bool,
    options: dict[str, Any],
) -> Scored:
    """A table, or else the customers, snapshots and events that the model's recipe makes one of."""
    if (source is None) == all(own is None for own in records):
        raise OptionError(
            "Give either a table to score or, for a model of a built table, new records.",
            *("customers", "snapshots", "events"),
        )
    if source is not None:
        return score_file(model, source, value_column, all_dates, **options)
    purpose: Purpose = "both" if all_dates else "score"
    built = build_from(*records, options, model.recipe, purpose)
    gaps = [notice.text for notice in built.notices if notice.code == "absent-columns"]
    if gaps and (lost := [name for name in model.formula.inputs if name not in built.frame]):
        raise TableError(f"{' '.join(gaps)} The model needs {listed(lost)}. Add that column.")
    scored = score_file(model, built.frame, value_column, all_dates)
    return replace(scored, read_notices=(*scored.read_notices, *built.notices))


def score_table(model: FinalModel, table: Table) -> Scored:
    """The table that the model was fitted on. Only its test rows can judge the model."""
    held_out = np.zeros(len(table.frame), bool)
    held_out[table.split.test] = not model.origin.refitted
    return Scored(model, table.frame, (table.churned, held_out), (), table.weights)
