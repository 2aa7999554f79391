"""Scoring with a final model, and saving and loading it."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NoReturn

import pandas as pd

from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import read_up_to, write_atomically
from churnsift.core.base.notices import as_keyword, worded
from churnsift.core.base.stored import MOST_BYTES, Format
from churnsift.core.base.wording import listed
from churnsift.core.io.source import Source
from churnsift.core.model.final import NO_CHURN, AmountModel, FinalModel, Model
from churnsift.core.model.formats import version_3
from churnsift.core.model.scoring.applied import Applied
from churnsift.core.model.scoring.predicted import Predicted
from churnsift.core.model.scoring.scored import Scored
from churnsift.core.model.scoring.scoring import Records, from_either, predict_file, score_file
from churnsift.core.records.sources import Sources
from churnsift.core.table.table import Table

FORMAT = Format("model", version_3.VERSION)
NO_BASE_RATE = f"{NO_CHURN} it has no base rate."
UNCHECKED = f"{NO_CHURN} it cannot be checked. Score the file instead: that gives its errors there."


class _Saved(Model):
    """A model as users hold it."""

    def __repr__(self) -> str:
        return f"<churnsift model of {listed(self.attributes, 10)}>"

    __str__ = __repr__

    @abstractmethod
    def apply(
        self, source: Source | None, records: Records, all_dates: bool, reading: dict[str, Any]
    ) -> Applied: ...

    def _remaining(self, applied: Applied, to_list: bool) -> Applied:
        raise OptionError(f"{NO_CHURN} it knows of nobody who has left.", "not_left")

    def score(
        self,
        source: Source | None = None,
        *,
        customers: Sources | None = None,
        snapshots: Sources | None = None,
        events: Sources | None = None,
        all_dates: bool = False,
        not_left: bool = False,
        carry: str | Sequence[str] = (),
        **reading: Any,
    ) -> pd.DataFrame:
        """Score customers.

        Parameters
        ----------
        source : path, bytes, DataFrame or database URL
            Customers, with the model's attributes.
        customers, snapshots, events
            In place of `source`, for a model of a built table: new records, as `build` takes them.
        all_dates : bool, default=False
            For a model with a horizon, score every date's rows and not only the newest.
        not_left : bool, default=False
            Only the current customers, each once: those of the newest date who have not left.
        carry : str or list, optional
            Columns to copy into the result, as text.
        **reading
            The reading options of `read_table`, such as `decimal`, where this file needs them.
            `positive` names a new word for churned, and `keep` an attribute to score although it
            is unlike in training.

        Returns
        -------
        DataFrame
            Identifier, score, probability, rank, reasons and flags, in the order of the source.
            For a number, `prediction`, `low` and `high` take the place of score and probability.
            What must be said about the file is in `attrs["notices"]`.
        """
        if isinstance(source, Table):
            raise OptionError("A table lacks its unlabelled rows. Score the file or the DataFrame.")
        scored = self.apply(source, (customers, snapshots, events), all_dates, reading)
        listed = self._remaining(scored, not all_dates) if not_left else scored
        frame = listed.listing(carry=[carry] if isinstance(carry, str) else carry)
        frame.attrs["notices"] = worded([*scored.warnings, *scored.notices])
        return frame

    def to_bytes(self) -> bytes:
        return version_3.write(self).encode() + b"\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to the JSON file `path`. A failure leaves an older file whole."""
        write_atomically(path, self.to_bytes())


class SavedModel(FinalModel, _Saved):
    def apply(
        self, source: Source | None, records: Records, all_dates: bool, reading: dict[str, Any]
    ) -> Scored:
        return from_either(score_file, self, source, records, all_dates, reading)

    def _remaining(self, applied: Applied, to_list: bool) -> Applied:
        assert isinstance(applied, Scored)
        return applied.remaining if to_list else applied.rows(~applied.has_left)

    def check(
        self, source: Source, segment: str | Sequence[str] = (), **reading: Any
    ) -> dict[str, Any]:
        """Tell whether the model still holds: what `churnsift check --json` prints.

        Parameters
        ----------
        source : path, bytes, DataFrame or database URL
            Later customers, with the model's attributes and its label.
        segment : str or list, optional
            The columns to look at. Every usable one by default.
        **reading
            The reading options of `read_table`, where this file needs them.
        """
        from churnsift.core.monitoring.check import check
        from churnsift.core.monitoring.check_words import summary

        scored = score_file(self, source, all_dates=True, **reading)
        return summary(
            check(scored, [segment] if isinstance(segment, str) else segment), as_keyword
        )


class SavedAmountModel(AmountModel, _Saved):
    def apply(
        self, source: Source | None, records: Records, all_dates: bool, reading: dict[str, Any]
    ) -> Predicted:
        return from_either(predict_file, self, source, records, all_dates, reading)

    def check(self, *_: Any, **__: Any) -> NoReturn:
        """Only a model of churn can be checked."""
        raise OptionError(UNCHECKED)


AnyModel = SavedModel | SavedAmountModel


def load(source: str | os.PathLike[str] | bytes) -> AnyModel:
    name = "The file" if isinstance(source, bytes) else f"'{os.fspath(source)}'"
    content = source if isinstance(source, bytes) else read_up_to(source, MOST_BYTES)
    with FORMAT.validating(name):
        fields = version_3.migrate(FORMAT.parse(content, name))
        return (SavedAmountModel if "intervals" in fields else SavedModel).model_validate(fields)
