"""The base class of models whose label says who left, so that a list can leave leavers out."""

from abc import abstractmethod

from churnsift.core.model.base import Model
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import Kind


class LeavingModel(Model):
    """A model of a churn label. It knows enough of its table to spot other signs of leaving."""

    @property
    def label_kind(self) -> Kind:
        return "date" if self.origin.target.dated else "category"

    @property
    @abstractmethod
    def churn_share(self) -> float:
        """The share of leavers in the model's table."""

    @property
    @abstractmethod
    def unchosen(self) -> list[str] | None:
        """The table's ordinary columns besides the attributes, or None if there is no record."""

    def left_out(self, name: str) -> bool:
        """Whether training left this column out, as it does a leak."""
        return bool(matching(name, self.origin.leaks))
