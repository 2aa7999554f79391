"""Can the choice be trusted? The verdict on its attributes, and how often each is chosen."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import at_most, counted, in_words, number
from churnsift.core.evaluation.alternatives import Alternatives, Role
from churnsift.core.evaluation.stability import Stability
from churnsift.core.schema.display import REAL, Names
from churnsift.core.study.result import Result
from churnsift.core.svm.fit import Subset

MOST_BARS = 20
MOST_NAMED, FEW, MANY = 5, 3, 10  # attributes in a sentence, alternatives in one, and sets
MOST_IN_JSON = 1_000  # sets
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def _spelt(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else f"{count:,}"


def _is(subjects: Sequence[object]) -> str:
    return "is" if len(subjects) == 1 else "are"


def _either(names: Sequence[str]) -> str:
    """Join the first few names as in "a, b or c"."""
    *first, last = names[:FEW]
    return f"{', '.join(first)} or {last}" if first else last


def share_text(share: float) -> str:
    """A share of the best set's gain, as a percentage."""
    return f"{number(100 * share)}%"


def changes(result: Result, attributes: Subset, names: Names = REAL) -> str:
    """How a set differs from the result's model, as in "A in place of B"."""
    own = result.model.attributes
    added, dropped = (
        in_words([names(name) for name in result.problem.names(sorted({*one} - {*other}))])
        for one, other in ((attributes, own), (own, attributes))
    )
    return f"{added} in place of {dropped}" if added else ""


class Verdict:
    """What the near-best sets say of a result's attributes, in words."""

    def __init__(self, result: Result, found: Alternatives, names: Names = REAL) -> None:
        self.result, self.found, self.near_best = result, found, found.near_best
        self._names, self._columns = names, result.problem.dataset.names
        place = {name: k for k, name in enumerate(result.attributes)}
        order = sorted(found.roles, key=lambda j: place.get(self._columns[j], len(place)))
        self._roles = {j: found.roles[j] for j in order}  # strongest first

    def _named(self, attributes: Sequence[int]) -> list[str]:
        return [self._names(self._columns[j]) for j in attributes]

    def _having(self, status: str) -> list[int]:
        return [j for j, role in self._roles.items() if role.status == status]

    def _subject(self, attributes: Sequence[int]) -> str:
        """Some of the model's attributes: by name if they are few, and otherwise by count."""
        count = len(self._roles)
        if len(attributes) == count > 2:
            return f"All {_spelt(count)} attributes"
        if len(attributes) > MOST_NAMED:
            return f"{len(attributes)} of the {count} attributes"
        return in_words(self._named(attributes))

    def _on_indispensable(self) -> Iterator[str]:
        required, proven = self._having("required"), self._having("indispensable")
        if required:
            yield f"{self._subject(required)} {_is(required)} required by a rule."
        if proven:
            yield f"{self._subject(proven)} {_is(proven)} indispensable."
        elif not self._having("undecided") and len(required) < len(self._roles):
            yield f"No {'other ' if required else ''}attribute of this model is indispensable."

    def _on_replaceable(self) -> Iterator[str]:
        replaceable = self._having("replaceable")
        twinned = [j for j in replaceable if self._roles[j].substitutes]
        if len(twinned) > FEW:
            yield f"{self._subject(twinned)} each have a real substitute."
        else:
            for j, name in zip(twinned, self._named(twinned), strict=True):
                substitutes = self._named(self._roles[j].substitutes)
                yield f"{name} could be replaced by {_either(substitutes)}."
        if not (rest := [j for j in replaceable if j not in twinned]):
            return
        subject = self._subject(rest)
        if 1 < len(rest) < len(self._roles) and not self._having("undecided"):
            subject = f"The other {_spelt(len(rest))}"
        swaps = {self._roles[j].next_best for j in rest}
        if len(swaps) == 1 and 0 < len(swap := swaps.pop()) <= FEW and self.near_best.complete:
            each = "each " if len(rest) > 1 else ""
            yield f"{subject} could {each}give way to {_either(self._named(swap))} at little cost."
        else:
            is_many = len(self.near_best.sets) >= MANY
            yield f"{subject} {_is(rest)} one choice among {'many' if is_many else 'a few'}."

    def _reservations(self) -> Iterator[str]:
        result, near_best, model = self.result, self.near_best, self.found.model
        if undecided := self._having("undecided"):
            subject = self._subject(undecided)
            yield f"{subject} may be indispensable, but the proof is not finished."
        if unconfirmed := [j for j, role in self._roles.items() if role.is_unconfirmed]:
            yield (
                f"Validation rows do not confirm {self._some(unconfirmed)}: the model scores no "
                f"worse there without {'it' if len(unconfirmed) == 1 else 'any one of those'}."
            )
        if not self.found.is_near_best:
            lost = near_best.gain_lost(model.attributes, model.fit.objective)
            text = "This model is not itself among the near-best sets"
            if lost <= 1:
                text += f": it gives up {at_most(lost, 1)} of the best set's gain"
            if lacking := [j for j in near_best.always if j not in self._roles]:
                text += f", and lacks {self._some(lacking)}, which they all have"
            yield f"{text}."
        if result.suspects:
            yield f"Beware: {result.suspicion}."

    def _some(self, attributes: Sequence[int]) -> str:
        named = self._named(attributes[:MOST_NAMED])
        more = len(attributes) - len(named)
        return in_words([*named, f"{more} more"] if more else named)

    @property
    def sentences(self) -> str:
        """The verdict, for a manager to repeat."""
        if not self._roles:
            return "This model uses no attribute, so there is no choice to judge."
        if not self.found.model.validation.has_signal:
            return (
                "No attribute can be called indispensable, because the model does not clearly "
                "beat chance on validation rows."
            )
        return " ".join([*self._on_indispensable(), *self._on_replaceable(), *self._reservations()])

    @property
    def basis(self) -> str:
        """What the verdict rests on: how many sets are near-best, and whether that is all."""
        near_best, (rules, share, c2) = self.near_best, self.near_best.question
        sets = f"{'allowed ' if self.result.searched.settings.has_rules else ''}set"
        of_count = f"of {counted(len(self._roles), 'attribute')}"
        if rules.budget is not None and not rules.even:
            of_count += f" within a cost of {rules.budget:g}"
        best = "the best fit" if near_best.complete else "the best fit so far"
        within = f"within {share_text(share)} of {best} to the training rows"
        within += ", once costs are charged" if c2 else ""
        if near_best.complete and len(near_best.sets) == 1:
            return f"Proven: only one {sets} {of_count} comes {within}."
        count = counted(len(near_best.sets), sets)
        if near_best.complete:
            return f"Proven: exactly {count} {of_count} come {within}."
        why = "there are too many sets" if near_best.is_too_many else "the search was cut short"
        text = f"The list is partial, because {why}. It has {count} {of_count} {within}."
        if self._having("indispensable"):
            text += " What is called indispensable is proven all the same."
        return text

    @property
    def notice(self) -> Notice:
        """The verdict with its basis, and the remedy if more time would help."""
        remedies = () if self.found.is_final else ("time_limit",)
        return Notice("near-best", f"{self.sentences} {self.basis}", *remedies)

    def _role_text(self, j: int, role: Role) -> str:
        if role.status == "undecided":
            return "Not decided yet"
        if role.status != "replaceable":
            unconfirmed = ", but not confirmed by validation rows" if role.is_unconfirmed else ""
            return role.status.capitalize() + unconfirmed
        if role.substitutes:
            return f"Has a real substitute: {_either(self._named(role.substitutes))}"
        if role.next_best:
            return f"No real substitute; the next-best column is {self._named(role.next_best)[0]}"
        lacking = (attributes for attributes in self.near_best.sets if j not in attributes)
        other = max(lacking, key=lambda attributes: len(self._roles.keys() & attributes))
        return f"No single swap will do; it takes {changes(self.result, other, self._names)}"

    @property
    def table(self) -> pd.DataFrame:
        """A row for each of the model's attributes: how many sets have it, and its role."""
        sets = self.near_best.sets
        title = "Near-best sets with it" if self.near_best.complete else "Sets so far with it"
        return pd.DataFrame(
            {
                "Attribute": self._named([j])[0],
                title: f"{sum(j in attributes for attributes in sets):,} of {len(sets):,}",
                "Verdict": self._role_text(j, role),
            }
            for j, role in self._roles.items()
        )


def near_best_summary(result: Result, found: Alternatives) -> dict[str, Any]:
    """The `near_best` entry of `fit --json`. Objectives are rounded, since the last digits depend
    on the threads' timing."""
    near_best, names = found.near_best, result.problem.names
    listed = list(near_best.sets.items())[:MOST_IN_JSON]
    return {
        "share": near_best.question.share,
        "complete": near_best.complete,
        "count": len(near_best.sets),
        "sets": [{"attributes": names(s), "objective": float(f"{p:.9g}")} for s, p in listed],
        "always": names(near_best.always),
        "ever": names(near_best.ever),
    }


def stability_table(stability: Stability, chosen: Sequence[str]) -> pd.DataFrame:
    """The chosen attributes, and the others that were chosen most often."""
    others = [name for name in stability.shares if name not in chosen]
    names = [*chosen, *others[: max(MOST_BARS - len(chosen), 3)]]
    table = pd.DataFrame(
        {"attribute": names, "share": [stability.shares.get(n, 0.0) for n in names]}
    )
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)
