"""Version 1 of the model file, and its migration to and from today's types.

Users have such files, so these classes never change, and borrow no field from a live type. What
they cannot hold needs a version 2 beside them.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from churnsift.core.base.record import Record
from churnsift.core.model.final import FinalModel

FORMAT, VERSION = "churnsift-model", 1
_Texts = tuple[str, ...]
_Numbers = tuple[float, ...]


class _Origin(Record):
    name: str
    rows: int
    attributes: int
    target: str
    positive: str
    identifier: str | None


class _Line(Record):
    shape: Literal["line"]
    name: str
    kind: str
    slope: float
    mean: float
    blank: float


class _Curve(Record):
    shape: Literal["curve"]
    name: str
    kind: str
    knots: _Numbers
    heights: _Numbers
    blank: float


class _Levels(Record):
    shape: Literal["levels"]
    name: str
    kind: str = "category"
    levels: dict[str, float]
    rare: _Texts = ()
    blank: float | None


class _Formula(Record):
    intercept: float
    terms: tuple[Annotated[_Line | _Curve | _Levels, Field(discriminator="shape")], ...]


class _Calibration(Record):
    knots: _Numbers
    log_odds: _Numbers
    churn_rate: float
    base_rate: float | None = None


class _Settings(Record):
    method: str = "lp-svm"
    c1: float | None = None
    c2: float | None = None
    max_attributes: int | None = None
    class_weight: str = "balanced"
    scale: str = "standard"
    loss: str = "hinge"
    shape: str = "linear"
    max_levels: int = 60
    require: _Texts = ()
    forbid: _Texts = ()
    costs: dict[str, float] = Field(default_factory=dict)
    budget: float | None = None
    metric: str = "balanced-accuracy"
    rule: str = "sign"
    folds: int = 1
    time_limit: float = 60.0
    seed: int = 0


class _TableOptions(Record):
    target: str | None = None
    positive: str | None = None
    identifier: str | None = None
    keep: _Texts = ()
    drop: _Texts = ()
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
    missing: _Texts = ()
    not_missing: _Texts = ()
    keep_rows: bool = False
    keep_case: bool = False


class _Certificate(Record):
    proven: bool
    claim: str
    value: float
    bound: float | None
    ended: str


class _Estimate(Record):
    value: float
    error: float
    low: float
    high: float


class _Band(Record):
    rows: int
    churners: int
    predicted: float


class _Evidence(Record):
    caught: int
    missed: int
    false_alarms: int
    spared: int
    auc: _Estimate
    bands: tuple[_Band, ...]


class _Spread(Record):
    shares: _Numbers
    levels: _Texts = ()
    edges: _Numbers = ()
    low: float = 0.0
    median: float = 0.0
    high: float = 0.0


class _File(Record):
    format: str
    version: Literal[1]
    origin: _Origin
    formula: _Formula
    calibration: _Calibration
    cut_off: float | None
    settings: _Settings
    table_options: _TableOptions
    certificate: _Certificate
    cautions: _Texts
    out_of_fold: _Evidence
    test: _Evidence
    spreads: dict[str, _Spread]


def migrate(document: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `FinalModel`. An option that is newer than the file takes its default."""
    fields = _File.model_validate(document).model_dump(exclude={"format", "version"})
    origin = fields["origin"]
    origin["target"] = {"column": origin["target"], "positive": origin.pop("positive")}
    return fields


def write(model: FinalModel) -> str:
    """A newer option is left out at its default, and refused otherwise."""
    fields, target = model.model_dump(), model.origin.target
    fields["origin"] |= {"target": target.column, "positive": target.positive}
    for name, stored in (("settings", _Settings), ("table_options", _TableOptions)):
        options = getattr(model, name)
        fields[name] = options.model_dump(include=set(stored.model_fields))
        fields[name] |= options.model_dump(exclude_defaults=True)
    return _File(format=FORMAT, version=1, **fields).model_dump_json(indent=2)
