"""Scoring with a final model, and saving and loading it."""

import json
import os
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import ValidationError

from churnsift.core.base.errors import FileError, OptionError
from churnsift.core.base.files import write_atomically
from churnsift.core.base.notices import worded
from churnsift.core.base.wording import listed
from churnsift.core.data.reading.source import Source
from churnsift.core.data.table import Table
from churnsift.core.model import version_1
from churnsift.core.model.final import FinalModel
from churnsift.core.model.scoring import score_file
from churnsift.core.model.version_1 import FORMAT, VERSION

MOST_BYTES = 50_000_000
_REMEDY = "Use a file that churnsift saved as a model."


class SavedModel(FinalModel):
    """A final model as users hold it."""

    def __repr__(self) -> str:
        return f"<churnsift model of {listed(self.attributes, 10)}>"

    def score(self, source: Source, **reading: Any) -> pd.DataFrame:
        """Score customers.

        Parameters
        ----------
        source : path, bytes or DataFrame
            Customers, with the model's attributes.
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
        scored = score_file(self, source, **reading)
        frame = scored.listing()
        frame.attrs["notices"] = worded([*scored.warnings, *scored.notices])
        return frame

    def to_bytes(self) -> bytes:
        return version_1.write(self).encode() + b"\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to the JSON file `path`. A failure leaves an older file whole."""
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes) -> Self:
        name = "The file" if isinstance(source, bytes) else f"'{os.fspath(source)}'"
        document = _parse(source if isinstance(source, bytes) else _read(Path(source)), name)
        try:
            return cls.model_validate(version_1.migrate(document))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "the model"
            raise FileError(
                f"{name} is a damaged model ({place}: {fault['msg']}). Restore it from a copy, or "
                "fit and save the model again."
            ) from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES)
    except OSError as error:
        raise FileError(
            f"The model '{path}' cannot be opened ({error.strerror}). Check the path."
        ) from None


def _parse(content: bytes, name: str) -> dict[str, object]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        if FORMAT.encode() in content[:200]:
            raise FileError(
                f"{name} is a damaged model: it is cut short, or is no longer valid JSON. Restore "
                "it from a copy, or fit and save the model again."
            ) from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FileError(f"{name} is not a churnsift model. {_REMEDY}")
    version = document.get("version")
    if type(version) is not int:
        raise FileError(f"{name} is a damaged model: it has no version number. {_REMEDY}")
    if version > VERSION:
        raise FileError(
            f"{name} was saved by a newer churnsift (model version {version}; this one reads up "
            f"to {VERSION}). Upgrade churnsift to use it."
        )
    return document
