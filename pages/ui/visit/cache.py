"""Values that are derived from a visit's table, kept between drawings of a page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

Value = TypeVar("Value")


@dataclass
class Cache:
    """One value in each named slot, with the key that it was made for. A new table gets a new
    cache. Projects store only the searches in it."""

    _slots: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def remember(self, slot: str, key: object, make: Callable[[], Value]) -> Value:
        """The result of `make()`, which is called again only if the key has changed."""
        if slot not in self._slots or self._slots[slot][0] != key:
            self._slots[slot] = key, make()
        value: Value = self._slots[slot][1]
        return value

    def recall(self, slot: str) -> Any:
        """The slot's value, whatever its key, or None if the slot is empty."""
        return self._slots.get(slot, (None, None))[1]

    def only(self, *slots: str) -> "Cache":
        """A new cache with just these slots."""
        return Cache({slot: entry for slot, entry in self._slots.items() if slot in slots})
