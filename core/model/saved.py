"""The kept model, and its file: one JSON document that holds no customer rows.

Files outlive releases. Any change to these fields, or to those of the parts they hold, needs a new
`VERSION`, and every older version must still load and give the same scores.
"""

import json
import os
from pathlib import Path
from typing import Literal, Self

import pandas as pd
from pydantic import PositiveInt, ValidationError, model_validator

from churnsift.core.base.errors import InputError
from churnsift.core.base.files import write_atomically
from churnsift.core.data.options import TableOptions
from churnsift.core.data.reading.source import Source
from churnsift.core.model.calibration import Calibration
from churnsift.core.model.drift import Spread
from churnsift.core.model.evidence import Evidence
from churnsift.core.model.formula import Formula, Levels, Record
from churnsift.core.settings import Settings

FORMAT = "churnsift-model"
VERSION = 1
MOST_BYTES = 50_000_000
_REMEDY = "Use a file written by `churnsift fit --out` or downloaded from the Campaign page."


def check_base_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < 1:
        raise InputError(
            f"The base rate cannot be {rate:g}. Give the share of all customers who churn, "
            "above 0 and below 1: 0.05 for 5%."
        )


class Origin(Record):
    """The table that the model was fitted on."""

    name: str
    rows: PositiveInt  # training and validation rows
    attributes: PositiveInt  # that there were to choose from
    target: str
    positive: str
    identifier: str | None


class Proof(Record):
    """The selection's certificate. It speaks of the choice of attributes, on training rows."""

    proven: bool
    claim: str
    value: float
    bound: float | None
    ended: Literal["finished", "time limit", "stopped", "running", "local optimum"]


class SavedModel(Record):
    format: Literal["churnsift-model"] = "churnsift-model"
    version: Literal[1] = 1
    origin: Origin
    formula: Formula
    calibration: Calibration
    cut_off: float | None  # a higher score counts as "will churn"; None if no score does
    settings: Settings
    table_options: TableOptions
    certificate: Proof
    cautions: tuple[str, ...]
    out_of_fold: Evidence
    test: Evidence
    spreads: dict[str, Spread]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if sorted(self.spreads) != sorted(self.attributes):
            raise ValueError("each attribute must have one term and one spread")
        for term in self.formula.terms:
            spread = self.spreads[term.name]
            if spread.edges if isinstance(term, Levels) else spread.levels or not spread.edges:
                raise ValueError(f"the spread of '{term.name}' is not that of a {term.kind}")
        return self

    @property
    def attributes(self) -> list[str]:
        """Strongest first."""
        return [term.name for term in self.formula.terms]

    def with_base_rate(self, rate: float | None) -> Self:
        """For a table that was sampled by outcome from a base with this churn rate."""
        check_base_rate(rate)
        calibration = self.calibration.model_copy(update={"base_rate": rate})
        return self.model_copy(update={"calibration": calibration})

    def score(self, source: Source) -> pd.DataFrame:
        """Identifier, score, probability, rank, reasons and flags, in the order of the source.

        What must be said about the file is in `attrs["notices"]`.
        """
        from churnsift.core.model.scoring import score_file  # which imports this module

        scored = score_file(self, source)
        frame = scored.listing()
        frame.attrs["notices"] = [*scored.warnings, *scored.notices]
        return frame

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes) -> Self:
        name = "The file" if isinstance(source, bytes) else f"'{os.fspath(source)}'"
        document = _parse(source if isinstance(source, bytes) else _read(Path(source)), name)
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "the model"
            raise InputError(
                f"{name} is a damaged model ({place}: {fault['msg']}). Restore it from a copy, or "
                "fit and save the model again."
            ) from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES)
    except OSError as error:
        raise InputError(
            f"The model '{path}' cannot be opened ({error.strerror}). Check the path."
        ) from None


def _parse(content: bytes, name: str) -> dict[str, object]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        if FORMAT.encode() in content[:200]:
            raise InputError(
                f"{name} is a damaged model: it is cut short, or is no longer valid JSON. Restore "
                "it from a copy, or fit and save the model again."
            ) from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{name} is not a churnsift model. {_REMEDY}")
    version = document.get("version")
    if type(version) is not int:
        raise InputError(f"{name} is a damaged model: it has no version number. {_REMEDY}")
    if version > VERSION:
        raise InputError(
            f"{name} was saved by a newer churnsift (model version {version}; this one reads up "
            f"to {VERSION}). Upgrade churnsift to use it."
        )
    return document
