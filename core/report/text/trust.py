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
USUAL = 0.9  # an attribute that is in more than this share of the sets is hard to replace
SHAPES = {"linear": "straight lines", "curves": "curves", "pairs": "pairs"}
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
        self._uses = found.near_best.uses

    def _named(self, attributes: Sequence[int]) -> list[str]:
        return [self._names(self._columns[j]) for j in attributes]

    def _having(self, status: str) -> list[int]:
        return [j for j, role in self._roles.items() if role.status == status]

    def _subject(self, attributes: Sequence[int]) -> str:
        """Some of the model's attributes as a sentence's subject, with the strongest by name."""
        if len(attributes) == len(self._roles) > 2:
            return f"All {_spelt(len(attributes))} attributes"
        return self._brief(attributes)

    def _brief(self, attributes: Sequence[int]) -> str:
        """A few attributes by name or, of many, the first few and a count."""
        named = self._named(attributes if len(attributes) <= MOST_NAMED else attributes[:FEW])
        more = len(attributes) - len(named)
        return in_words([*named, f"{_spelt(more)} more"] if more else named)

    def _in_scope(self, attributes: Sequence[int]) -> str:
        """The `_subject` of a claim, after any choice of the user's that the claim rests on."""
        settings, (rules, _, c2) = self.result.searched.settings, self.near_best.question
        scope = []
        if settings.shape == "pairs":
            scope.append("in a model with pairs")
        if not rules.even and (c2 or rules.budget is not None):
            scope.append("at your costs")
        if settings.forbid or settings.monotone:
            scope.append("under your rules")
        subject = self._subject(attributes)
        if not scope:
            return subject
        is_all = len(attributes) == len(self._roles) > 2
        return f"{in_words(scope).capitalize()}, {subject.lower() if is_all else subject}"

    def _on_standing(self) -> Iterator[str]:
        """What the model lacks, if it is not itself near-best."""
        near_best, model = self.near_best, self.found.model
        if self.found.is_near_best:
            return
        within = f"within {share_text(near_best.question.share)} of the best fit to training rows"
        subject = "This model"
        if self.result.in_place_of:
            subject += ", picked in place of the search's own,"
        if lacking := [j for j in near_best.always if j not in self._roles]:
            lacks = self._brief(lacking)
            sets = f"set of {_spelt(len(self._roles))}"
            if self.result.settings.is_bilevel and not self.result.in_place_of:
                yield f"Chosen on held-out rows, this model does without {lacks}."
                yield f"Every {sets} {within} has {'them' if lacking[1:] else 'it'}."
            else:
                yield f"{subject} lacks {lacks}, without which no {sets} comes {within}."
        else:
            lost = near_best.gain_lost(model.attributes, model.fit.objective)
            cost = f": it gives up {at_most(lost, 1)} of that set's gain" if lost <= 1 else ""
            yield f"{subject} is not {within}{cost}."

    def _on_indispensable(self) -> Iterator[str]:
        required, proven = self._having("required"), self._having("indispensable")
        if required:
            yield f"{self._subject(required)} {_is(required)} required by a rule."
        if confirmed := [j for j in proven if not self._roles[j].is_unconfirmed]:
            yield f"{self._in_scope(confirmed)} {_is(confirmed)} indispensable."
        if doubtful := [j for j in proven if j not in confirmed]:
            yield (
                f"{self._subject(doubtful)} {_is(doubtful)} needed only on the training rows: "
                f"without {'any one' if doubtful[1:] else 'it'}, the rest of this model scores no "
                "worse on validation rows."
            )
        is_decided = not self._having("undecided") and len(required) < len(self._roles)
        if is_decided and not proven and self.found.is_near_best:
            yield f"No {'other ' if required else ''}attribute of this model is indispensable."

    def _is_hard_to_replace(self, j: int) -> bool:
        """Whether nearly all sets have j. A partial list is no fair sample, so it cannot tell."""
        sets = len(self.near_best.sets)
        return self.near_best.complete and sets >= MANY and self._uses[j] > USUAL * sets

    def _repeated_by(self, j: int) -> str | None:
        """The name of an attribute of the model that j largely repeats, and that more sets have."""
        rank = {k: (self._uses[k], -place) for place, k in enumerate(self._roles)}
        ahead = [k for k in self._roles[j].overlaps if rank[k] > rank[j]]
        return self._named(ahead)[0] if ahead else None

    def _on_replaceable(self) -> Iterator[str]:
        if not self.found.is_near_best:  # its swaps are repairs, and not equal choices
            return
        replaceable, sets = self._having("replaceable"), self.near_best.sets
        twinned = [j for j in replaceable if self._roles[j].substitutes]
        if len(twinned) > FEW:
            yield f"{self._subject(twinned)} each have a real substitute."
        else:
            for j, name in zip(twinned, self._named(twinned), strict=True):
                substitutes = self._named(self._roles[j].substitutes)
                yield f"{name} could be replaced by {_either(substitutes)}."
        rest = [j for j in replaceable if j not in twinned]
        if usual := list(filter(self._is_hard_to_replace, rest)):
            yield f"{self._subject(usual)} {_is(usual)} hard to replace."
        repeating = [j for j in rest if j not in usual and self._repeated_by(j)][: FEW - 1]
        for j, name in zip(repeating, self._named(repeating), strict=True):
            yield f"{name} largely repeats {self._repeated_by(j)}."
        rest = [j for j in rest if j not in (*usual, *repeating)]
        if not rest:
            return
        subject = self._subject(rest)
        if 1 < len(rest) < len(self._roles) and not self._having("undecided"):
            subject = f"The other {_spelt(len(rest))}"
        swaps = {self._roles[j].next_best for j in rest}
        if len(swaps) == 1 and 0 < len(swap := swaps.pop()) <= FEW and self.near_best.complete:
            each = "each " if len(rest) > 1 else ""
            yield f"{subject} could {each}give way to {_either(self._named(swap))}."
        else:
            others = "many" if len(sets) >= MANY else "a few"
            yield f"{subject} {_is(rest)} one choice among {others}."

    def _reservations(self) -> Iterator[str]:
        if undecided := self._having("undecided"):
            subject = self._subject(undecided)
            yield f"{subject} may be indispensable, but the proof is not finished."
        if self.result.suspects:
            yield f"Beware: {self.result.suspicion}."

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
        parts = self._on_standing, self._on_indispensable, self._on_replaceable, self._reservations
        return " ".join(sentence for part in parts for sentence in part())

    @property
    def basis(self) -> str:
        """What the verdict rests on: how many sets are near-best, and whether that is all."""
        near_best, (rules, share, c2) = self.near_best, self.near_best.question
        if self._roles and len(self._having("required")) == len(self._roles):
            return "Your rules allow no other set of this size."
        sets = f"{'allowed ' if self.result.searched.settings.has_rules else ''}set"
        of_count = f"of {counted(len(self._roles), 'attribute')}"
        if rules.budget is not None and not rules.even:
            of_count += f" within a cost of {rules.budget:g}"
        best = "the best fit" if near_best.complete else "the best fit so far"
        within = f"within {share_text(share)} of {best} to the training rows"
        within += f", with {SHAPES[self.result.settings.shape]}"
        within += ", once costs are charged" if c2 else ""
        if near_best.complete and len(near_best.sets) == 1:
            return f"Proven: only one {sets} {of_count} comes {within}."
        count = counted(len(near_best.sets), sets)
        if near_best.complete:
            return f"Proven: exactly {count} {of_count} come {within}."
        why = "there are too many sets" if near_best.is_too_many else "the search was cut short"
        text = f"The list is partial, because {why}. It has {count} {of_count} {within}."
        if self._having("indispensable") and self.found.model.validation.has_signal:
            text += " What is called indispensable is proven all the same."
        return text

    @property
    def notice(self) -> Notice:
        """The verdict with its basis, and the remedy if more time would help."""
        remedies = () if self.found.is_final else ("time_limit",)
        return Notice("near-best", f"{self.sentences} {self.basis}", *remedies)

    def _role_text(self, j: int, role: Role) -> str:
        if role.status == "required":
            return "Required"
        if not self.found.model.validation.has_signal:
            return "None, since the model may be luck"
        if role.status == "undecided":
            return "Not decided yet"
        if role.status == "indispensable":
            return "Needed only on the training rows" if role.is_unconfirmed else "Indispensable"
        if not self.found.is_near_best:
            return "Not indispensable"
        if role.substitutes:
            return f"Has a real substitute: {_either(self._named(role.substitutes))}"
        if self._is_hard_to_replace(j):
            return "Hard to replace"
        if repeated := self._repeated_by(j):
            return f"Largely repeats {repeated}, which the model has too"
        if role.next_best:
            # A column that would replace any of several attributes says nothing of this one.
            if sum(other.next_best[:1] == role.next_best[:1] for other in self._roles.values()) > 2:
                return "No real substitute, but other columns would fit about as well"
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
                title: f"{self._uses[j]:,} of {len(sets):,}",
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
