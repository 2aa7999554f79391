"""Version 1 of a project's `project.json`.

Users have such files, so these classes never change, and borrow no field from a live type. Options
go by their public keywords, without those at their default. A `member` is another file in the zip.
"""

from typing import Annotated, Literal

from pydantic import Field, JsonValue, NonNegativeInt, PositiveInt

from churnsift.core.base.record import Record

Keywords = dict[str, JsonValue]
Names = tuple[str, ...]
Amount = Annotated[float, Field(ge=0, le=1e15)]
Plain = bool | int | float | str | None
Ending = Literal["finished", "time limit", "stopped", "running"]


class File(Record):
    """An uploaded file or a demo, with the options that read it."""

    member: str
    name: str
    demo: str | None = None
    options: Keywords
    leaks: Names = ()


class Table(Record):
    """A file with the label that it was read with."""

    file: File
    target: str  # as it was named or guessed
    positive: str | Names | None  # None of a date


class Current(Record):
    """The table on view, and the columns seen in any reading of its file."""

    table: Table
    options: Keywords  # with what was said of other sheets
    seen: Names


class Certificate(Record):
    """What a selector proved of its answer."""

    proven: bool
    claim: str
    value: float
    bound: float | None
    ended: Literal[Ending, "local optimum"]


class Pairs(Record):
    """The part of a fit that is of pairs of attributes."""

    columns: tuple[int, ...]
    mix: tuple[tuple[float, ...], ...]
    centre: tuple[float, ...]
    owners: tuple[int, ...]
    weights: tuple[tuple[float, ...], ...]


class Fit(Record):
    """A fitted SVM, on the encoded columns."""

    attributes: Names
    weights: tuple[float, ...]
    intercept: float
    objective: float
    bound: float
    leeway: float
    pairs: Pairs | None = None


class PathPoint(Record):
    """The best set of attributes within one limit on their number or cost."""

    limit: float
    attributes: Names
    bound: float | None
    proven: bool


class Notice(Record):
    """A notice's code and text, without its remedies."""

    code: str
    text: str


class Selection(Record):
    """A selector's result, with the table and the settings that gave it."""

    table: Table
    digest: str  # of the encoded rows that it was made from
    settings: Keywords
    attributes: Names
    fit: Fit
    certificate: Certificate
    seconds: float
    path: tuple[PathPoint, ...]
    notices: tuple[Notice, ...]


class Model(Record):
    """A model that the user has kept."""

    key: Annotated[str, Field(pattern="^[0-9a-f]{8}$")]
    name: str
    base_rate: Annotated[float, Field(gt=0, lt=1)] | None
    member: str | None  # a model file
    selection: Selection | None


class Campaign(Record):
    """A campaign's prices, control group and file to score."""

    file: File | None
    value: Amount
    contact_cost: Amount
    offer_cost: Amount
    save_rate: Annotated[float, Field(ge=0, le=1)]
    capacity: NonNegativeInt | None
    value_column: str | None
    other_value: Amount
    control: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    control_seed: int = 0
    carry: Names = ()
    value_model: str | None = None  # a model's key


class Search(Record):
    """A search that can be continued from its checkpoint."""

    settings: Keywords
    member: str  # a checkpoint
    ending: Ending


Estimate = tuple[float, float, float, float]  # value, standard error, low, high


class Score(Record):
    """One measure on test rows, with its bootstrap resamples."""

    estimate: Estimate
    resampled: Annotated[tuple[float, ...], Field(min_length=200, max_length=200)]


class Point(Record):
    """One method's result in a comparison, at one number of attributes."""

    count: NonNegativeInt
    attributes: Names
    setting: str
    proven: bool | None
    validation: Estimate
    test: dict[str, Score]


class Line(Record):
    """One method's run in a comparison."""

    method: str
    points: tuple[Point, ...]
    seconds: float
    ended: Literal["finished", "time limit", "stopped", "failed"]
    failure: str
    restricted: bool


class Comparison(Record):
    """A comparison of methods. `question` has its settings."""

    question: Keywords
    counts: Annotated[tuple[PositiveInt, ...], Field(min_length=1)]
    test_rows: PositiveInt
    notices: tuple[Notice, ...]
    lines: tuple[Line, ...]
    count: int | None
    running: Names


class Project(Record):
    """The whole of `project.json`."""

    format: str
    version: Literal[1]
    contains: str
    current: Current | None
    settings: Keywords
    caps: dict[str, PositiveInt | None]
    picked_cost: Annotated[float, Field(ge=0, le=1e9)] | None
    models: tuple[Model, ...]
    kept: str | None  # a model's key
    lettered: Annotated[int, Field(ge=0, le=1_000_000)]
    campaign: Campaign
    searches: tuple[Search, ...]
    searching: Keywords | None
    picked_count: int | None
    comparison: Comparison | None
    column_names: dict[str, str] = Field(default_factory=dict)
    value_names: dict[str, dict[str, str]] = Field(default_factory=dict)
    preferences: dict[str, Plain]
    moves: dict[str, tuple[str, Plain | dict[str, Plain]]]
