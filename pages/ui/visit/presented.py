"""What Present shows besides the settings, as a part of its address."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self, TypeVar

Number = TypeVar("Number", int, float)
PARAMETERS = ("count", "called", "base_rate", "attribute")


@dataclass(frozen=True)
class Presented:
    """The Present page's sliders and model, as an address gives them.

    A field that is None leaves the page's default in place.
    """

    count: int | None = None
    called: int | None = None  # percent
    base_rate: float | None = None
    attributes: tuple[str, ...] = ()  # of the presenter's own model, if no settings give it

    @classmethod
    def parse(cls, query: dict[str, list[str]]) -> Self:
        """Read the view from an address. A value that makes no sense is ignored."""

        def number(name: str, kind: Callable[[str], Number], end: float) -> Number | None:
            with suppress(KeyError, ValueError):
                if 0 < (value := kind(query[name][-1])) < end:
                    return value
            return None

        return cls(
            number("count", int, 10**6),
            number("called", int, 100),
            number("base_rate", float, 1),
            tuple(dict.fromkeys(query.get("attribute", ()))),
        )

    def parameters(self, is_demo: bool) -> dict[str, object]:
        """The view's parameters for an address. Only a demo's columns may be named there."""
        values = self.count, self.called, self.base_rate, self.attributes if is_demo else ()
        return {name: value for name, value in zip(PARAMETERS, values, strict=True) if value}
