"""Version 3 of the model file, and its migration to and from today's types.

It has every field of version 2, in the same place. Once released, these classes never change, and
they borrow no field from a live type.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from churnsift.core.base.record import Record
from churnsift.core.model.base import Model
from churnsift.core.model.formats import version_1
from churnsift.core.model.formats import version_2 as before
from churnsift.core.model.formats.version_1 import Estimate, Many, Texts
from churnsift.core.schema.names import name_digest

FORMAT, VERSION = "churnsift-model", 3
LABEL = (
    "positive",
    "dated",
    "inactive_days",
    "stayed",
)  # the fields of `origin` that make a Target


class Item(Record):
    column: str
    separator: Literal[";", "|", ",", "+"]
    value: str


class Notation(before.Notation):
    item: Item | None = None
    last_year: int | None = None
    ahead: bool = False
    dated_by: str | None = None
    own_date: Annotated[float, Field(ge=-1e6, le=3e6)] | None = None
    fewest_dates: int = 0
    span: float | None = None


class Origin(before.Origin):
    notations: dict[str, Notation] = Field(default_factory=dict)  # type: ignore[assignment]
    stayed: Texts = ()
    leaks: Texts = ()


class Line(before.Line):
    notation: Notation = Notation()


class Curve(before.Curve):
    notation: Notation = Notation()


class Levels(before.Levels):
    notation: Notation = Notation()


class Formula(before.Formula):
    terms: Many[Annotated[Line | Curve | Levels, Field(discriminator="shape")]]
    axes: Many[Annotated[Curve | Levels, Field(discriminator="shape")]] = ()


class TableOptions(before.TableOptions):
    calendar: Texts = ()
    split_rows: bool = False
    treatment: str | None = None
    treated: str | None = None
    untreated: str | None = None


class Bins(before.Bins):
    notation: Notation = Notation()


class Driver(before.Driver):
    finer: Bins | None = None


class Counts(before.Counts):
    bins: dict[str, Bins]  # type: ignore[assignment]
    drivers: Many[Driver]


class Segmented(before.Segmented):
    bins: Bins


class Baseline(before.Baseline):
    columns: Many[Segmented]


class Evidence(before.Evidence):
    reach: Many[before.Count] = ()


class Fingerprint(Record):
    counters: Many[int]
    leavers: int
    columns: Texts


class _Heading(Record):
    """The fields at the top of a file. They come first because this is the last base class."""

    format: str
    version: int
    kind: str


class File(before.File, _Heading):
    """A whole file of a model of churn."""

    version: Literal[3]  # type: ignore[assignment]
    kind: Literal["churn"]
    origin: Origin
    formula: Formula
    table_options: TableOptions
    out_of_fold: Evidence  # type: ignore[assignment]
    test: Evidence  # type: ignore[assignment]
    counts: Counts | None = None
    baseline: Baseline | None = None
    fingerprint: Fingerprint | None = None


class AmountFile(before.AmountFile, _Heading):
    """A whole file of a model that predicts a number."""

    version: Literal[3]  # type: ignore[assignment]
    kind: Literal["number"]
    origin: Origin
    formula: Formula
    table_options: TableOptions


class TrialGroup(Record):
    bins: dict[str, Many[int]]
    called: float
    called_churn: float
    held_back: float
    held_back_churn: float


class TrialCounts(Record):
    everyone: TrialGroup
    bins: dict[str, Bins]
    kept: Many[TrialGroup]
    driven_away: Many[TrialGroup]


class UpliftScores(Record):
    rows: int
    qini: Estimate
    top_uplift: Estimate
    effect: Estimate
    has_signal: bool


class UpliftTest(Record):
    scores: UpliftScores
    by_uplift: Many[Estimate]
    by_risk: Many[Estimate]


class UpliftFile(_Heading):
    """A whole file of a model of an offer's uplift."""

    version: Literal[3]
    kind: Literal["uplift"]
    origin: Origin
    formula: Formula
    settings: before.Settings
    table_options: TableOptions
    certificate: version_1.Certificate
    cautions: Texts
    spreads: dict[str, version_1.Spread]
    display_names: before.DisplayNames = before.DisplayNames()
    others: Texts
    called_churn: float
    effect: Estimate
    varies: bool
    keeps_some: bool
    counts: TrialCounts
    test: UpliftTest


FILES: dict[str, type[File | AmountFile | UpliftFile]] = {
    "churn": File,
    "number": AmountFile,
    "uplift": UpliftFile,
}


def _from_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Convert a version 2 document. Its two-digit years ran to 2049, and it kept the names and
    counts of dropped columns, where version 3 has only digests of the names."""
    for term in (*fields["formula"]["terms"], *fields["formula"]["axes"]):
        if term["kind"] == "date" or term["notation"]["lag"] is not None:
            term["notation"]["last_year"] = 2049
    options = fields["table_options"]
    dropped = options["drop"] = list(map(name_digest, options["drop"]))
    if baseline := fields.get("baseline"):
        columns = baseline["columns"]
        baseline["columns"] = [c for c in columns if name_digest(c["bins"]["name"]) not in dropped]
        baseline["left_out"] = [n for n in baseline["left_out"] if name_digest(n) not in dropped]
    return fields | {"version": VERSION}


def migrate(document: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Validate a document of any version, and return its kind and the fields of its `Model`. An
    option that is newer than the file takes its default."""
    if document["version"] < VERSION:
        document = _from_version_2(before.migrate(document))
    document = {"kind": "number" if "intervals" in document else "churn"} | document
    schema = FILES.get(str(document["kind"]), File)  # which reports an unknown kind
    fields = schema.model_validate(document).model_dump(exclude={"format", "version"})
    origin = fields["origin"]
    origin["target"] = {"column": origin["target"], **{name: origin.pop(name) for name in LABEL}}
    return fields.pop("kind"), fields


def write(model: Model) -> str:
    """A model as the JSON of a version 3 file. An option that is newer than this version is left
    out at its default, and refused otherwise."""
    fields = model.model_dump()
    label = fields["origin"]["target"]
    fields["origin"] |= {"target": label.pop("column"), **label}
    for name, stored in (("settings", before.Settings), ("table_options", TableOptions)):
        options = getattr(model, name)
        fields[name] = options.model_dump(include=set(stored.model_fields))
        fields[name] |= options.model_dump(exclude_defaults=True)
    fields |= {"format": FORMAT, "version": VERSION, "kind": model.target_type.name}
    return FILES[fields["kind"]].model_validate(fields).model_dump_json(indent=2)
