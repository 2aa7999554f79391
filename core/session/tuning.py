"""Whether a user's settings are the default model, and the tuning that a page has for itself.

*Tuning* is the settings in `TUNING`: the loss, the shape, C1, C2, ε and the cap. The Bilevel and
Compare pages each have their own values of the settings that `PAGE_TUNING` lists for them.
"""

from dataclasses import dataclass
from typing import Any

from churnsift.core.settings import LEADER_TUNING, TUNING, Settings, as_published
from churnsift.core.table.table import Table

# LP-SVM's default suits neither the bilevel selector nor a comparison, so those pages tune for
# themselves. Rules and preparation are shared by all.
PAGE_TUNING = {
    "bilevel": (*(name for name in TUNING if name != "c2"), *LEADER_TUNING),
    "compare": tuple(name for name in TUNING if name != "c2"),
}


def tuning_of(settings: Settings, page: str = "") -> dict[str, Any]:
    """The values in `settings`, by name, of the settings that `page` tunes (LP-SVM by default)."""
    return {name: getattr(settings, name) for name in PAGE_TUNING.get(page, TUNING)}


def default_c1(table: Table) -> float:
    """The C1 that is in force on this table while the setting is None."""
    return Settings().svm(table.training_size).c1


def c1_setting(c1: float, table: Table) -> float | None:
    """The setting for a value of C1: None for the default, which then follows the table's size."""
    return None if c1 == default_c1(table) else c1


@dataclass(frozen=True)
class Default:
    """What cross-validation has chosen for LP-SVM on the present table, if it has yet."""

    is_followed: bool = True  # the user has not tuned since, so another table gets a new choice
    cap: int | None = None  # the user's rule, within which the choice is made
    chosen: Settings | None = None  # with the rules that it was chosen under
    is_whole: bool = True
    sentence: str = ""

    @property
    def is_awaited(self) -> bool:
        """Whether cross-validation has yet to choose, and the user wants its choice."""
        return self.is_followed and self.chosen is None

    @property
    def for_another_table(self) -> "Default":
        """This state without the choice, which holds only for the table that it was made on."""
        return Default(self.is_followed, self.cap)

    def question(self, settings: Settings) -> Settings:
        """The settings that cross-validation starts from: the user's rules and preparation.

        The tuning and the time limit are reset, and the cap is this object's `cap`.
        """
        plain = as_published(settings, LEADER_TUNING)
        return plain.replace(max_attributes=self.cap, time_limit=Settings().time_limit)

    def answers(self, settings: Settings) -> bool:
        """Whether the choice was made under these settings' rules and preparation."""
        return self.chosen is not None and self.question(self.chosen) == self.question(settings)

    def is_in_force(self, settings: Settings) -> bool:
        """Whether these settings are the chosen model."""
        chosen = self.chosen
        return bool(chosen and self.answers(settings) and tuning_of(chosen) == tuning_of(settings))
