"""The choices that views store for themselves, such as the open tab or a cut-off.

A *preference*, such as the open tab, lasts until the user changes it. A *move* is a value that the
user has set for one particular thing, its *subject*: for example, a cut-off for one model's call
list. It is forgotten when the view turns to another subject.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from churnsift.core.base.options import Keywords

Value = TypeVar("Value")


class Move(NamedTuple):
    """A value that the user has set in a view, with the subject that it was set for."""

    subject: Keywords
    value: Any


@dataclass
class ViewChoices:
    """The preferences and moves by name, which projects store.

    Loading another file clears the moves and keeps the preferences.
    """

    preferences: dict[str, Any] = field(default_factory=dict)
    moves: dict[str, Move] = field(default_factory=dict)

    def __copy__(self) -> "ViewChoices":
        return ViewChoices(dict(self.preferences), dict(self.moves))

    def preference(
        self, name: str, default: Any, among: Collection[Any] | None = None
    ) -> tuple[str, Any, Callable[[Any], None]]:
        """Return `name`, the preference's value and a function that sets it, as widgets take them.

        The value is reset to `default` if it is missing, of another type, or not `among` the
        options.
        """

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
        """Return the value of the move `name`, and a function that sets it for this `subject`.

        The value is `default` unless it was set for an equal subject, on this table. Projects store
        the subject, so its keys are part of their format.
        """
        moves = self.moves  # so that a late call of the setter misses the next table's moves
        stored_subject, value = moves.get(name, (subject, default))
        if stored_subject != subject or type(value) is not type(default):
            del moves[name]
            value = default
        return value, lambda new: moves.update({name: Move(subject, new)})
