"""Version 2 of the model file, and its migration from version 1.

It has every field of version 1, in the same place. Once released, these classes never change, and
they borrow no field from a live type.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from churnsift.core.base.record import Record
from churnsift.core.model.formats import version_1 as before
from churnsift.core.model.formats.version_1 import Many, Numbers, Texts
from churnsift.core.schema.recipe import Recipe

VERSION = 2
Count = int | float


class Notation(Record):
    heading: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    figures: str | None = None
    signs: Texts = ()
    duration: str | None = None
    worded: bool = False
    flag: bool = False
    size: float = 0.0
    codes: Numbers = ()
    lag: float | None = None


class Origin(before.Origin):
    positive: str | Texts  # type: ignore[assignment]
    dated: bool = False
    inactive_days: int | None = None
    churn_rate: float | None
    encoding: str | None = None
    notations: dict[str, Notation] = Field(default_factory=dict)
    horizon: int | None = None
    dated_by: str | None = None
    customers: int | None = None
    recipe: Recipe | None = None  # a stored format with a version of its own
    refitted: bool = False
    made: str | None = None
    release: str | None = None
    digest: str | None = None


class Line(before.Line):
    notation: Notation = Notation()


class Curve(before.Curve):
    notation: Notation = Notation()


class Levels(before.Levels):
    notation: Notation = Notation()


class Pair(Record):
    names: tuple[str, str]
    heights: Many[Numbers]
    shares: Many[Numbers]
    strength: float


class Formula(before.Formula):
    terms: Many[Annotated[Line | Curve | Levels, Field(discriminator="shape")]]
    axes: Many[Annotated[Curve | Levels, Field(discriminator="shape")]] = ()
    pairs: Many[Pair] = ()
    spread: float | None = None


class Settings(before.Settings):
    exact_count: bool = False
    monotone: dict[str, str] = Field(default_factory=dict)
    price: float = 0.0
    epsilon: float = 0.1
    task: str = "classification"


class TableOptions(before.TableOptions):
    positive: str | Texts | None = None  # type: ignore[assignment]
    inactive_days: int | None = None
    weight: str | None = None
    age: Texts = ()
    horizon: int | None = None
    as_of: str | None = None
    query: str | None = None
    task: str = "classification"


class Band(Record):
    rows: Count
    churners: Count
    predicted: float
    squares: Count


class Evidence(Record):
    caught: Count
    missed: Count
    false_alarms: Count
    spared: Count
    squares: Many[Count]
    rows: int
    correct: int
    auc: before.Estimate
    bands: Many[Band]


class Bins(Record):
    name: str
    kind: str
    notation: Notation = Notation()
    levels: Texts = ()
    edges: Numbers = ()
    only: Many[float | None] = ()
    whole: bool = False


class Group(Record):
    bins: dict[str, Many[int]]
    customers: Count
    churners: Count


class Driver(Record):
    names: Texts
    group: Group | None
    scored_highest: Group | None = None
    finer: Bins | None = None


class Tally(Record):
    names: Texts
    customers: Many[Count]
    churners: Many[Count]


class Counts(Record):
    everyone: Group
    bins: dict[str, Bins]
    drivers: Many[Driver]
    tallies: Many[Tally] = ()
    is_dated: bool = False
    horizon: int | None = None


class Sums(Record):
    rows: Numbers
    churners: Numbers
    expected: Numbers


class Segmented(Record):
    bins: Bins
    sums: Sums


class Slope(Record):
    value: float
    error: float


class Baseline(Record):
    everyone: Sums
    columns: Many[Segmented]
    left_out: Texts
    slopes: dict[str, Slope]
    rest: Slope
    until: tuple[str, float] | None = None


class DisplayNames(Record):
    columns: dict[str, str] = Field(default_factory=dict)
    values: dict[str, dict[str, str]] = Field(default_factory=dict)


class File(before.File):
    """A whole file of a model of churn."""

    version: Literal[2]  # type: ignore[assignment]
    origin: Origin
    formula: Formula
    settings: Settings
    table_options: TableOptions
    out_of_fold: Evidence  # type: ignore[assignment]
    test: Evidence  # type: ignore[assignment]
    counts: Counts | None = None
    baseline: Baseline | None = None
    display_names: DisplayNames = DisplayNames()


class Intervals(Record):
    edges: Numbers
    below: Numbers
    above: Numbers
    floor: float | None


class Errors(Record):
    rows: int
    r2: before.Estimate
    mae: before.Estimate
    rmse: before.Estimate
    of_average: dict[str, float]
    has_signal: bool


class Tier(Record):
    rows: int
    predicted: float
    actual: float


class Accuracy(Record):
    errors: Errors
    coverage: before.Estimate
    bias: before.Estimate
    tiers: Many[Tier]


class AmountFile(Record):
    """A whole file of a model that predicts a number, which is recognised by its `intervals`."""

    format: str
    version: Literal[2]
    origin: Origin
    formula: Formula
    average: float
    intervals: Intervals
    settings: Settings
    table_options: TableOptions
    certificate: before.Certificate
    cautions: Texts
    test: Accuracy
    spreads: dict[str, before.Spread]
    display_names: DisplayNames = DisplayNames()


def migrate(document: dict[str, Any]) -> dict[str, Any]:
    """Validate a document of version 1 or 2, and return it with every field of version 2."""
    document = before.migrate(document) if document["version"] < VERSION else document
    kind = AmountFile if "intervals" in document else File
    return kind.model_validate(document).model_dump()
