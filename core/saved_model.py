"""Scoring with a final model, and saving and loading it."""

import os
from collections.abc import Sequence
from typing import Any, Self, cast

import pandas as pd
from pydantic import model_validator

from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import read_up_to, write_atomically
from churnsift.core.base.notices import as_keyword, worded
from churnsift.core.base.stored import MOST_BYTES, Format
from churnsift.core.base.wording import listed
from churnsift.core.io.source import Source
from churnsift.core.model.base import Model
from churnsift.core.model.classifier import Classifier
from churnsift.core.model.formats import version_3
from churnsift.core.model.scoring.customer_scores import CustomerScores, Scored
from churnsift.core.model.scoring.scoring import score_file, score_table_or_records
from churnsift.core.records.sources import Sources
from churnsift.core.table.table import Table
from churnsift.core.targets import TARGET_TYPES
from churnsift.core.targets.base import Feature

FORMAT = Format("model", version_3.VERSION)


class SavedModel(Model):
    """A model as users hold it. Each target type has a subclass."""

    @model_validator(mode="after")
    def _is_of_its_kind(self) -> Self:
        if not isinstance(self, self.target_type.model.MODEL):
            raise ValueError("its parts must agree on what it predicts")
        return self

    def __repr__(self) -> str:
        return f"<churnsift model of {listed(self.attributes, 10)}>"

    __str__ = __repr__

    def as_values(self, scored: Scored) -> Scored:
        """The `scored` customers, with this model's predictions added as their value.

        Raises an OptionError unless this model predicts a number.
        """
        raise OptionError(self.target_type.lacks["customer value"], "value_model")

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
            `positive` names a new word for churned, and `keep` an attribute to score although its
            values are unlike those in training.

        Returns
        -------
        DataFrame
            Identifier, score, probability, rank, reasons and flags, in the order of the source.
            For a number, `prediction`, `low` and `high` take the place of score and probability,
            and for a trial, `uplift` does.
            What must be said about the file is in `attrs["notices"]`.
        """
        if isinstance(source, Table):
            raise OptionError("A table lacks its unlabelled rows. Score the file or the DataFrame.")
        kind, records = self.target_type.model.PREDICTIONS, (customers, snapshots, events)
        scored = shown = score_table_or_records(
            kind, self, source, reading, records, None, all_dates
        )
        if not_left:
            self.target_type.require("leavers", "not_left")
            everyone = cast(CustomerScores, scored)
            shown = everyone.rows(~everyone.has_left) if all_dates else everyone.remaining
        frame = shown.listing(carry=[carry] if isinstance(carry, str) else carry)
        frame.attrs["notices"] = worded([*scored.warnings, *scored.notices])
        return frame

    def check(
        self,
        source: Source,
        segment: str | Sequence[str] = (),
        lists: Sequence[Source] = (),
        **reading: Any,
    ) -> dict[str, Any]:
        """Tell whether the model still holds: what `churnsift check --json` prints.

        Parameters
        ----------
        source : path, bytes, DataFrame or database URL
            Later customers, with the model's attributes and its label.
        segment : str or list, optional
            The columns to look at. Every usable one by default.
        lists : list of tables, optional
            A campaign's call lists. Those who were called are left out.
        **reading
            The reading options of `read_table`, where this file needs them, and `measure`'s
            `treatment`, `treated` and `untreated`.
        """
        from churnsift.core.campaign.assignment import with_lists
        from churnsift.core.monitoring.check import check
        from churnsift.core.monitoring.check_words import summary

        scored = score_file(self.classifier("check"), source, all_dates=True, **reading)
        scored = with_lists(scored, lists, scored.treatment)
        return summary(
            check(scored, [segment] if isinstance(segment, str) else segment), as_keyword
        )

    def classifier(self, feature: Feature, *remedies: str) -> Classifier:
        """This model as a `Classifier`, for a `feature` that needs a model of churn.

        Raises an OptionError with these `remedies` if its kind of label lacks that feature.
        """
        self.target_type.require(feature, *remedies)
        return cast(Classifier, self)

    def to_bytes(self) -> bytes:
        """The content of the model's file."""
        return version_3.write(self).encode() + b"\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to the JSON file `path`. A failure leaves an older file whole."""
        write_atomically(path, self.to_bytes())


def load(source: str | os.PathLike[str] | bytes) -> SavedModel:
    """Load a model of any kind and release, from a path or from a file's content."""
    name = "The file" if isinstance(source, bytes) else f"'{os.fspath(source)}'"
    content = source if isinstance(source, bytes) else read_up_to(source, MOST_BYTES)
    with FORMAT.validating(name):
        kind, fields = version_3.migrate(FORMAT.parse(content, name))
        target_type = next(other for other in TARGET_TYPES.values() if other.name == kind)
        return target_type.model.MODEL.model_validate(fields)
