"""The columns that options name, as the table spells them."""

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import listed
from churnsift.core.schema.names import find_column
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.roles.roles import RoleDecision


class OptionColumns:
    """The table options that name columns, each resolved to the table's spelling."""

    def __init__(self, options: TableOptions, names: list[str]) -> None:
        def one(field: str) -> str | None:
            asked = getattr(options, field)
            return find_column(asked, names, field) if asked else None

        def several(field: str) -> set[str]:
            return {find_column(name, names, field) for name in getattr(options, field)}

        self.keep, self.drop = several("keep"), several("drop")
        self.age, self.calendar, self.kinds = several("age"), several("calendar"), several("kinds")
        self.identifier, self.weight = one("identifier"), one("weight")
        self.split_column, self.split_date = one("split_column"), one("split_date")
        self.split_group, self.treatment = one("split_group"), one("treatment")
        rivals = ("drop", self.drop), ("identifier", [self.identifier]), ("weight", [self.weight])
        for option, columns in rivals:
            if both := sorted(self.keep.intersection(columns)):
                raise OptionError(f"{listed(both)} has two roles. Choose one.", "keep", option)
        if self.treatment in (*self.keep, *self.drop, *self.before_split):
            raise OptionError(f"'{self.treatment}' has two roles. Choose one.", "treatment")

    @property
    def before_split(self) -> set[str]:
        """The columns that are typed from all rows, because the split depends on them."""
        single = (self.weight, self.split_column, self.split_date, self.split_group)
        return {name for name in single if name}

    @property
    def taken(self) -> set[str]:
        """The columns to which an option gives a role."""
        single = self.identifier, self.treatment
        return self.keep | self.drop | self.before_split | set(filter(None, single))

    def role_of(self, name: str) -> RoleDecision | None:
        """The role that an option gives this column, if any does."""
        if name == self.identifier:
            return RoleDecision("identifier", "it was chosen as the identifier", float("inf"))
        if name == self.weight:
            return RoleDecision("ignored", "it holds the rows' weights")
        if name == self.treatment:
            return RoleDecision("ignored", "it says who got the offer")
        if name in self.keep:
            return RoleDecision("attribute")
        if name in self.drop:
            return RoleDecision("ignored", "it was dropped on request")
        if name in (self.split_column, self.split_date):
            return RoleDecision("ignored", "it decides the split")
        return None
