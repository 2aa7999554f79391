"""Version 1 of the model file, and its migration to version 2.

Users have such files, so these classes never change, and borrow no field from a live type.
"""

import statistics
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from churnsift.core.base.record import Record

Item = TypeVar("Item")
Many = Annotated[tuple[Item, ...], Field(fail_fast=True)]  # a million errors would take a gigabyte
Texts = Many[str]
Numbers = Many[float]


class Origin(Record):
    name: str
    rows: int
    attributes: int
    target: str
    positive: str
    identifier: str | None


class Line(Record):
    shape: Literal["line"]
    name: str
    kind: str
    slope: float
    mean: float
    blank: float


class Curve(Record):
    shape: Literal["curve"]
    name: str
    kind: str
    knots: Numbers
    heights: Numbers
    blank: float


class Levels(Record):
    shape: Literal["levels"]
    name: str
    kind: str = "category"
    levels: dict[str, float]
    rare: Texts = ()
    blank: float | None


class Formula(Record):
    intercept: float
    terms: Many[Annotated[Line | Curve | Levels, Field(discriminator="shape")]]


class Calibration(Record):
    knots: Numbers
    log_odds: Numbers
    churn_rate: float
    base_rate: float | None = None


class Settings(Record):
    method: str = "lp-svm"
    c1: float | None = None
    c2: float | None = None
    max_attributes: int | None = None
    class_weight: str = "balanced"
    scale: str = "standard"
    loss: str = "hinge"
    shape: str = "linear"
    max_levels: int = 60
    require: Texts = ()
    forbid: Texts = ()
    costs: dict[str, float] = Field(default_factory=dict)
    budget: float | None = None
    metric: str = "balanced-accuracy"
    rule: str = "sign"
    folds: int = 1
    time_limit: float = 60.0
    seed: int = 0


class TableOptions(Record):
    target: str | None = None
    positive: str | None = None
    identifier: str | None = None
    keep: Texts = ()
    drop: Texts = ()
    split_column: str | None = None
    split_date: str | None = None
    split_group: str | None = None
    seed: int = 0
    validation_share: float = 0.2
    test_share: float = 0.2
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    kinds: dict[str, str] = Field(default_factory=dict)
    date_order: str | None = None
    decimal: str | None = None
    missing: Texts = ()
    not_missing: Texts = ()
    keep_rows: bool = False
    keep_case: bool = False


class Certificate(Record):
    proven: bool
    claim: str
    value: float
    bound: float | None
    ended: str


class Estimate(Record):
    value: float
    error: float
    low: float
    high: float


class Band(Record):
    rows: int
    churners: int
    predicted: float


class Evidence(Record):
    caught: int
    missed: int
    false_alarms: int
    spared: int
    auc: Estimate
    bands: Many[Band]


class Spread(Record):
    shares: Numbers
    levels: Texts = ()
    edges: Numbers = ()
    low: float = 0.0
    median: float = 0.0
    high: float = 0.0


class File(Record):
    """A whole model file of version 1."""

    format: str
    version: Literal[1]
    origin: Origin
    formula: Formula
    calibration: Calibration
    cut_off: float | None
    settings: Settings
    table_options: TableOptions
    certificate: Certificate
    cautions: Texts
    out_of_fold: Evidence
    test: Evidence
    spreads: dict[str, Spread]


def _notation(spread: dict[str, Any] | None) -> dict[str, Any]:
    """A number's notation, inferred from its spread. Version 1 did not save how it was written, but
    its typical size tells 8.500 from 8,500."""
    if spread is None:
        return {}
    is_flag = (spread["low"], spread["high"]) == (0, 1) and set(spread["edges"]) <= {0, 1}
    sizes = [abs(edge) for edge in spread["edges"] if edge] or [0.0]
    return {"flag": is_flag, "size": float(f"{statistics.median(sizes):.2g}")}


def migrate(document: dict[str, Any]) -> dict[str, Any]:
    """Validate a version 1 document, and convert it to version 2."""
    fields: dict[str, Any] = File.model_validate(document).model_dump() | {"version": 2}
    fields["origin"]["churn_rate"] = fields["calibration"]["churn_rate"]
    for term in fields["formula"]["terms"]:
        if term["kind"] == "number":
            term["notation"] = _notation(fields["spreads"].get(term["name"]))
    for evidence in (fields["out_of_fold"], fields["test"]):
        counts = [evidence[name] for name in ("caught", "missed", "false_alarms", "spared")]
        evidence |= {"squares": counts, "rows": sum(counts), "correct": counts[0] + counts[3]}
        for band in evidence["bands"]:
            band["squares"] = band["rows"]
    return fields
