"""What the user asks of a selector. The command's options and the estimators' mirror it."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from churnsift.core.base.options import Options
from churnsift.core.data.encoding import Preparation, Scale, Shape
from churnsift.core.metrics import Metric, Rule
from churnsift.core.svm.fit import Loss, Svm

Method = Literal["lp-svm", "lp-svm-concave", "bilevel", "bilevel-kkt"]
ClassWeight = Literal["balanced", "none"]
Amount = Annotated[float, Field(ge=0, le=1e9)]

TOTAL_C1 = 20.0  # the default C1 is this over the training rows

_WANTED = {
    "c1": "a number above 0, from 1e-9 to 1e6",
    "c2": "a number of 0 or more",
    "costs": "numbers from 0 to 1e9",
    "budget": "a number from 0 to 1e9",
    "max_attributes": "a whole number of 1 or more",
    "time_limit": "a number of seconds above 0",
    "folds": "a whole number from 1 to 20",
    "max_levels": "a whole number of 0 or more",
}


class Settings(Options):
    wanted: ClassVar[dict[str, str]] = _WANTED

    method: Method = "lp-svm"
    c1: Annotated[float, Field(ge=1e-9, le=1e6)] | None = None
    c2: Annotated[float, Field(ge=0)] | None = None
    max_attributes: Annotated[int, Field(ge=1)] | None = None
    class_weight: ClassWeight = "balanced"
    scale: Scale = "standard"
    loss: Loss = "hinge"
    shape: Shape = "linear"
    max_levels: Annotated[int, Field(ge=0)] = Preparation.max_levels

    require: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    costs: dict[str, Amount] = Field(default_factory=dict)
    budget: Amount | None = None

    metric: Metric = "balanced-accuracy"
    rule: Rule = "sign"
    folds: Annotated[int, Field(ge=1, le=20)] = 1  # above 1, the leader takes their mean
    time_limit: Annotated[float, Field(gt=0)] = 60.0
    seed: int = 0  # of folds and resamples

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.shape, self.scale, self.max_levels)

    @property
    def fixes_size(self) -> bool:
        """Otherwise LP-SVM picks the count by the validation score."""
        return not (self.c2 is None and self.max_attributes is None and self.budget is None)

    @property
    def has_rules(self) -> bool:
        return bool(self.require or self.forbid or self.costs or self.budget is not None)

    def svm(self, training_rows: int) -> Svm:
        c1 = TOTAL_C1 / training_rows if self.c1 is None else self.c1
        return Svm(c1, self.loss, self.class_weight == "balanced")
