"""The type of what is predicted. It owns all that differs between the kinds of label."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar, cast

from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Option
from churnsift.core.metrics.base import MEASURES, Measure, Metric

if TYPE_CHECKING:
    from churnsift.core.schema.options import TaskName
    from churnsift.core.targets import parts

Feature = Literal[
    "base rate",
    "call list",
    "campaign",  # a call list by risk, with an assumed save rate and a back-test
    "check",
    "customer value",
    "kkt",
    "leavers",
    "present",
    "probability",
    "slides",
]
Part = TypeVar("Part")


class _Module(Generic[Part]):
    """A module in the type's folder. It is imported on first use, so that reading a table or
    scoring a file does not wait for the solver or for Plotly."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, target_type: "TargetType", owner: type) -> Part:
        return cast(Part, import_module(f"{__package__}.{target_type.name}.{self._name}"))


@dataclass(frozen=True, eq=False)
class TargetType:
    """What one kind of label declares, and the modules that do its work. See `parts.py`."""

    name: str  # of its folder, and the `kind` in a model file
    task: "TaskName"  # the value of the option `task` that asks for it
    estimator_type: Literal["classifier", "regressor"]  # of the scikit-learn models that suit it
    primary_metric: Metric  # that cross-validation tunes by
    secondary_metric: Measure  # that is quoted beside it
    chance: float  # the primary metric of a model that knows nothing
    noise_gain: float  # the best noise column's gain in that metric, times the effective rows
    aims: tuple[Metric, ...]  # the metrics that a user may choose among
    measures: tuple[Measure, ...]  # all that a comparison reports
    fixed_settings: dict[str, Any]  # settings that have this value, whatever is given
    unused_options: tuple[str, ...]  # settings and table options that mean nothing for it
    unused_methods: tuple[str, ...]  # of the comparison
    lacks: dict[Feature, str]  # the features that do not apply to it, each with the reason
    implied_by: tuple[str, ...] = ()  # table options that ask for it without `task`
    # How many times smaller than in AUC the differences in its primary metric are. Cross-validation
    # takes so many times the rows, tries so much lower a C1, and counts so much smaller a lead.
    faintness: int = 1
    may_be_empty: bool = False  # whether a model without attributes is an answer worth giving

    labels: ClassVar[_Module["parts.LabelsPart"]] = _Module()
    metrics: ClassVar[_Module["parts.MetricsPart"]] = _Module()
    fitting: ClassVar[_Module["parts.FittingPart"]] = _Module()
    model: ClassVar[_Module["parts.ModelPart"]] = _Module()
    listing: ClassVar[_Module["parts.ListingPart"]] = _Module()
    wording: ClassVar[_Module["parts.WordingPart"]] = _Module()
    report: ClassVar[_Module["parts.ReportPart"]] = _Module()

    @property
    def primary_name(self) -> str:
        """The primary metric as it is written for people, such as "AUC"."""
        return MEASURES[self.primary_metric]

    def uses(self, option: str) -> bool:
        """Whether the user has any say in this setting or table option."""
        return option not in self.fixed_settings and option not in self.unused_options

    def offers(self, feature: Feature) -> bool:
        """Whether a feature of the product applies to this kind of label."""
        return feature not in self.lacks

    def require(self, feature: Feature, *remedies: str | Option) -> None:
        """Raise an OptionError with the reason, unless the feature applies."""
        if reason := self.lacks.get(feature):
            raise OptionError(reason, *remedies)
