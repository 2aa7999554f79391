"""Scoring with a final model, and saving and loading it."""

import os
from collections.abc import Sequence
from typing import Any, Self

import pandas as pd

from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import read_up_to, write_atomically
from churnsift.core.base.notices import as_keyword, worded
from churnsift.core.base.stored import MOST_BYTES, Format
from churnsift.core.base.wording import listed
from churnsift.core.data.reading.source import Source
from churnsift.core.data.table import Table
from churnsift.core.history.sources import Logs
from churnsift.core.model import version_2
from churnsift.core.model.final import FinalModel
from churnsift.core.model.scoring import score_either, score_file

FORMAT = Format("model", version_2.VERSION)


class SavedModel(FinalModel):
    """A final model as users hold it."""

    def __repr__(self) -> str:
        return f"<churnsift model of {listed(self.attributes, 10)}>"

    def score(
        self,
        source: Source | None = None,
        *,
        customers: Source | None = None,
        snapshots: Source | None = None,
        events: Logs | None = None,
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
            Of a table with a row for each customer and date, score all rows and not the newest.
        not_left : bool, default=False
            Leave out the customers whose label says that they have left.
        carry : str or list, optional
            Columns to copy into the result, as text.
        **reading
            The reading options of `read_table`, such as `decimal`, where this file needs them.

        Returns
        -------
        DataFrame
            Identifier, score, probability, rank, reasons and flags, in the order of the source.
            What must be said about the file is in `attrs["notices"]`.
        """
        if isinstance(source, Table):
            raise OptionError("A table lacks its unlabelled rows. Score the file or the DataFrame.")
        scored = score_either(
            self, source, (customers, snapshots, events), None, all_dates, reading
        )
        listed = scored.rows(~scored.left) if not_left else scored
        frame = listed.listing(carry=[carry] if isinstance(carry, str) else carry)
        frame.attrs["notices"] = worded([*scored.warnings, *scored.notices])
        return frame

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
        from churnsift.core.model.check import check
        from churnsift.core.model.check_words import summary

        scored = score_file(self, source, all_dates=True, **reading)
        return summary(
            check(scored, [segment] if isinstance(segment, str) else segment), as_keyword
        )

    def to_bytes(self) -> bytes:
        return version_2.write(self).encode() + b"\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to the JSON file `path`. A failure leaves an older file whole."""
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes) -> Self:
        name = "The file" if isinstance(source, bytes) else f"'{os.fspath(source)}'"
        content = source if isinstance(source, bytes) else read_up_to(source, MOST_BYTES)
        with FORMAT.validating(name):
            return cls.model_validate(version_2.migrate(FORMAT.parse(content, name)))
