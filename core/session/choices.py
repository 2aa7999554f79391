"""The choices that views store for themselves, such as the open tab or a cut-off."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from churnsift.core.base.options import Keywords

Value = TypeVar("Value")


class Move(NamedTuple):
    """A choice on a page that lasts only while its subject, such as one customer, is on view."""

    subject: Keywords
    value: Any


@dataclass
class ViewChoices:
    """Plain values by name, which projects store. Loading another file clears only the moves."""

    preferences: dict[str, Any] = field(default_factory=dict)
    moves: dict[str, Move] = field(default_factory=dict)

    def __copy__(self) -> "ViewChoices":
        return ViewChoices(dict(self.preferences), dict(self.moves))

    def preference(
        self, name: str, default: Any, among: Collection[Any] | None = None
    ) -> tuple[str, Any, Callable[[Any], None]]:
        """A widget's name, value and `on_change`, for a choice that only one view reads."""

        def change(value: Any) -> None:
            self.preferences[name] = value

        # Another release's project may hold a value that this one does not offer.
        value = self.preferences.get(name)
        if type(value) is not type(default) or (among is not None and value not in among):
            change(value := default)
        return name, value, change

    def move(
        self, name: str, subject: Keywords, default: Value
    ) -> tuple[Value, Callable[[Value], None]]:
        """A value and its setter, for a choice that lasts while the table and `subject` do.

        Projects store the subject, so its keys are part of their format.
        """
        moves = self.moves  # so that a late call of the setter misses the next table's moves
        stored_subject, value = moves.get(name, (subject, default))
        if stored_subject != subject or type(value) is not type(default):
            del moves[name]
            value = default
        return value, lambda new: moves.update({name: Move(subject, new)})
