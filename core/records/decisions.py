"""What a build has concluded about the meaning of the records, each of which can be turned off."""

from dataclasses import dataclass, field
from typing import NamedTuple

from churnsift.core.base.notices import Notice, Option
from churnsift.core.records.options import BuildOptions, Topic

# The other topics change attributes, and cannot change who has a row or who churned.
CHANGE_THE_LABEL: frozenset[Topic] = frozenset(
    {"grace", "trials", "notice", "failures", "refunds", "time-zones", "months", "purged", "parts"}
)


class Decision(NamedTuple):
    """One conclusion about the records. It is applied unless the user has turned its topic off."""

    topic: Topic
    text: str  # the evidence, and what follows from it
    is_applied: bool

    @property
    def notice(self) -> Notice:
        """The decision as a notice, whose remedy turns it off."""
        return Notice("decision", self.text, Option("as_is", self.topic))


@dataclass
class BuildNotes:
    """Collects the notices and the decisions of one build."""

    options: BuildOptions
    notices: list[Notice] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)

    def decide(self, topic: Topic, text: str) -> bool:
        """Record a decision that `text` explains, and return whether to apply it.

        That is False if the user has turned `topic` off with the option `as_is`.
        """
        self.decisions.append(Decision(topic, text, topic not in self.options.as_is))
        return self.decisions[-1].is_applied
