"""What the user asks of a selector."""

from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from churnsift.core.base.options import Options, option
from churnsift.core.features.encoding import Preparation, Scale, Shape
from churnsift.core.metrics.base import Metric, Rule
from churnsift.core.schema.options import DEFAULTS, TaskName
from churnsift.core.svm.fit import Loss, Svm
from churnsift.core.targets import TARGET_TYPES
from churnsift.core.targets.base import TargetType

Method = Literal["lp-svm", "lp-svm-concave", "bilevel", "bilevel-kkt"]
ClassWeight = Literal["balanced", "none"]
Direction = Literal["up", "down"]
Amount = Annotated[float, Field(ge=0, le=1e9)]

TOTAL_C1 = 20.0  # the default C1 is this over the training rows, or their weights
EPSILON = 0.1
MOST_PAIRED = 12  # attributes of a model with pairs: 66 pairs, and a fit of about a second


# What cross-validation chooses, and what the bilevel selector's default sets besides.
TUNING = ("loss", "shape", "c1", "c2", "epsilon", "max_attributes")
LEADER_TUNING = ("metric", "rule", "folds", "price")


class Settings(Options):
    """The options of a fit: the selector, its SVM, and the rules on attributes."""

    wanted: ClassVar[dict[str, str]] = {
        "epsilon": "a number of standard deviations from 0 to 1e6, such as 0.1",
        "c1": "a number above 0, from 1e-9 to 1e6",
        "c2": "a number of 0 or more",
        "price": "a number from 0 to 1, such as 0.005 for half a point",
        "costs": "numbers from 0 to 1e9",
        "monotone": "up or down for each attribute",
        "budget": "a number from 0 to 1e9",
        "max_attributes": "a whole number of 1 or more",
        "time_limit": "a number of seconds above 0",
        "folds": "a whole number from 1 to 20",
        "max_levels": "a whole number of 0 or more",
    }

    method: Method = option("lp-svm", "The selector.")
    c1: float | None = option(
        None, "The price of errors. Else 20 / training rows.", ge=1e-9, le=1e6
    )
    c2: float | None = option(None, "LP-SVM's price of an attribute. Higher keeps fewer.", ge=0)
    max_attributes: int | None = option(None, "Choose at most this many.", ge=1)
    exact_count: bool = option(False, "Bilevel: take the best set of exactly the cap's count.")
    class_weight: ClassWeight = option("balanced", "Whether both classes count equally.")
    epsilon: float = option(
        EPSILON, "Regression: errors within so many standard deviations are free.", ge=0, le=1e6
    )
    scale: Scale = option("standard", "Whether numbers are standardised.")
    loss: Loss = option("hinge", "The squared loss often ranks customers better.")
    shape: Shape = option("linear", "Curves let effects bend; pairs also let attributes interact.")
    max_levels: int = option(
        Preparation.max_levels, "A category's rarer values share a weight; 0 pools none.", ge=0
    )

    require: tuple[str, ...] = option((), "Attributes that must be in.")
    forbid: tuple[str, ...] = option((), "Attributes that must not be in.")
    costs: dict[str, Amount] = option({}, "By attribute; 1 if not named. A cost multiplies C2.")
    budget: float | None = option(None, "The most that the attributes may cost.", ge=0, le=1e9)
    monotone: dict[str, Direction] = option({}, "By number: its effect may only go up, or down.")

    metric: Metric = option("balanced-accuracy", "The validation score that guides the choice.")
    rule: Rule = option("sign", "When a row counts as right, for the bilevel selector.")
    price: float = option(
        0.0, "Bilevel: what an attribute must add to the score, which runs from 0 to 1.", ge=0, le=1
    )
    folds: int = option(1, "Above 1, bilevel maximises the mean over folds.", ge=1, le=20)
    time_limit: float = option(
        60.0, "Seconds of work after reading. Then the best so far is kept.", gt=0
    )
    seed: int = option(0, "Of the folds and resamples.")
    task: TaskName = option("classification", "The kind of label; taken from the table.")

    @model_validator(mode="before")
    @classmethod
    def _suits_its_task(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Impose the target type's fixed settings, and drop a metric of another type."""
        task, metric = values.get("task", DEFAULTS.task), values.get("metric")
        if task not in get_args(TaskName):  # the field reports that
            return values
        if metric in get_args(Metric) and metric not in TARGET_TYPES[task].aims:
            values = {name: value for name, value in values.items() if name != "metric"}
        return values | TARGET_TYPES[task].fixed_settings

    @property
    def target_type(self) -> TargetType:
        """The kind of label that these settings are for."""
        return TARGET_TYPES[self.task]

    def for_task(self, task: TaskName) -> Self:
        """These settings, adapted to the kind of label `task`.

        Settings that the old kind had fixed, or that the new kind does not use, go back to their
        defaults. Those that the new kind fixes take its values.
        """
        fields, target_type = type(self).model_fields, TARGET_TYPES[task]
        reset = fields.keys() & {*self.target_type.fixed_settings, *target_type.unused_options}
        changes = {name: fields[name].default for name in reset} | target_type.fixed_settings
        suited = self.replace(task=task, **changes)
        return self if suited == self else suited

    @property
    def preparation(self) -> Preparation:
        """How the table is encoded. Pairs use the matrix of curves, so the two share an encoded
        table."""
        shape: Shape = "curves" if self.shape == "pairs" else self.shape
        return Preparation(shape, self.scale, self.max_levels)

    @property
    def is_bilevel(self) -> bool:
        """Whether the method is one of the bilevel selectors."""
        return self.method.startswith("bilevel")

    @property
    def by_margin(self) -> bool:
        """Whether the bilevel leader counts a row as right only if its score is beyond ±1 on the
        correct side. That is never so for AUC, which has no cut-off."""
        return self.is_bilevel and self.rule == "margin" and self.metric != "auc"

    @property
    def flags_above_half(self) -> bool:
        """Whether a kept model flags a risk above a half, which is best for plain accuracy. For the
        other metrics it flags a risk above the average."""
        return self.metric == "accuracy"

    @property
    def fixes_size(self) -> bool:
        """Whether C2, a cap or a budget decides the number of attributes. Otherwise LP-SVM picks it
        by the validation score."""
        return not (self.c2 is None and self.max_attributes is None and self.budget is None)

    @property
    def has_rules(self) -> bool:
        """Whether any attribute is required, forbidden, priced or monotone, or there is a
        budget."""
        named = self.require or self.forbid or self.costs or self.monotone
        return bool(named or self.budget is not None)

    @property
    def cap(self) -> int | None:
        """The most attributes that a model may have, or None. Pairs impose a limit too."""
        if self.shape != "pairs":
            return self.max_attributes
        return min(self.max_attributes or MOST_PAIRED, MOST_PAIRED)

    def svm(self, training_size: float) -> Svm:
        """The SVM that these settings ask for, on training rows of this total weight."""
        c1 = TOTAL_C1 / training_size if self.c1 is None else self.c1
        return self.target_type.metrics.svm(self, c1)


def as_published(settings: Settings, also: tuple[str, ...] = ()) -> Settings:
    """A copy with the settings in `TUNING` and in `also` reset to the papers' defaults.

    The rules on attributes, such as those required or forbidden, are unchanged.
    """
    plain = Settings(task=settings.task)
    return settings.replace(**{name: getattr(plain, name) for name in (*TUNING, *also)})
