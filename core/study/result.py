"""A study's answer, with its test scores and what must be said about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from propcache import cached_property

from churnsift.core.base.control import Control
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.options import Keywords
from churnsift.core.base.wording import in_words, listed
from churnsift.core.evaluation import alternatives, reselection
from churnsift.core.evaluation.reselection import Reselection
from churnsift.core.evaluation.stability import RESAMPLES, Stability
from churnsift.core.features.dataset import Sample, encode
from churnsift.core.metrics.base import MEASURES, Measure, Metrics, formatted
from churnsift.core.model.formula import Formula
from churnsift.core.model.restating import make_formula
from churnsift.core.schema.names import is_birth
from churnsift.core.schema.options import Kind
from churnsift.core.selection.directions import twin_notices
from churnsift.core.selection.problem import Candidate, Selection, SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.svm.reference import ReferenceFit
from churnsift.core.table.table import Table
from churnsift.core.targets.base import TargetType

PATIENCE = 1.0  # the fewest seconds for choosing again without the rules, or without a suspect


def ageing_notices(kinds: Mapping[str, Kind]) -> Iterator[Notice]:
    """Warn of the attributes that a model takes as calendar dates."""
    if dates := tuple(n for n, kind in kinds.items() if kind == "date" and not is_birth(n)):
        yield Notice(
            "ageing",
            f"{listed(dates)} will age: the model knows these calendar dates only, so a later "
            "export's scores will drift. Count in days before each file's own date instead.",
            Option("age", dates),
        )


def _against(other: Metrics, scores: Metrics, kind: TargetType) -> str:
    """The primary and secondary metrics of another model, each against this model's."""

    def both(measure: Measure) -> str:
        values = (formatted(metrics.of(measure).value, measure) for metrics in (other, scores))
        return " instead of ".join(values)

    primary, second = kind.primary_metric, kind.secondary_metric
    return f"{MEASURES[primary]} is {both(primary)}, and {MEASURES[second]} {both(second)}"


@dataclass(frozen=True, eq=False)
class Result:
    """A selection on its table. This is the only place where a selection meets test rows."""

    table: Table
    problem: SelectionProblem
    selection: Selection
    stability: Stability | None = None
    # Seconds for choosing again. With None, only what `reselect` has found is reported.
    patience: float | None = None

    @property
    def settings(self) -> Settings:
        return self.problem.settings

    @property
    def model(self) -> Candidate:
        return self.selection.model

    @property
    def identity(self) -> tuple[Keywords, bool]:
        """Equal for two results on one table that would be kept as the same model."""
        return self.fit_identity, self.settings.flags_above_half

    @property
    def fit_identity(self) -> Keywords:
        """Equal for two results on one table that have the same SVM, found the same way.

        Projects store it, so its keys are part of their format.
        """
        settings, svm = self.settings, self.problem.svm
        return {
            "method": settings.method,
            "c1": svm.c1,
            "loss": svm.loss,
            "balanced": svm.balanced,
            "class_costs": list(svm.class_costs),
            "epsilon": getattr(svm, "epsilon", None),
            "shape": settings.shape,
            "scale": settings.scale,
            "max_levels": settings.max_levels,
            "monotone": dict(settings.monotone),
            "attributes": list(self.problem.names(self.model.attributes)),
            "intercept": round(self.model.fit.intercept, 6),
        }

    def with_model(self, model: Candidate) -> "Result":
        """Another set under the same settings, to be refitted. The certificate is not for it."""
        return replace(self, selection=replace(self.selection, model=model))

    @cached_property
    def formula(self) -> Formula:
        return make_formula(self.problem.dataset, self.model.attributes, self.model.fit)

    @property
    def attributes(self) -> list[str]:
        """Strongest first."""
        return list(self.formula.inputs)

    @property
    def objective(self) -> float:
        """Equation 1 at this model."""
        return self.objective_at(self.settings.c2 or 0.0)

    def objective_at(self, c2: float) -> float:
        return self.model.fit.objective + c2 * self.problem.rules.cost_of(self.model.attributes)

    @property
    def leaders_score(self) -> float:
        """Of a bilevel result, before the price."""
        fee = self.settings.price * self.problem.rules.cost_of(self.model.attributes)
        return self.selection.certificate.value + fee

    @cached_property
    def test_rows(self) -> Sample:
        return encode(self.table, self.problem.dataset.encoding, self.table.split.test)

    def test_of(self, model: Candidate) -> Metrics:
        return self.problem.scores_on(self.test_rows, model.fit)

    @cached_property
    def test(self) -> Metrics:
        return self.test_of(self.model)

    def held_out(self, test: bool) -> tuple[str, Sample, Metrics]:
        """The test rows or else the validation rows: their name, the rows, and the metrics."""
        if test:
            return "test", self.test_rows, self.test
        return "validation", self.problem.dataset.validation, self.model.validation

    @cached_property
    def ties(self) -> dict[str, list[str]]:
        """The attributes that would fit exactly as well in a chosen one's place."""
        found = alternatives.ties(self.problem, self.model.attributes)
        return {
            self.problem.dataset.names[j]: self.problem.names(rest) for j, rest in found.items()
        }

    @property
    def suspects(self) -> list[str]:
        """Chosen attributes that may leak the label."""
        return self.table.suspects_among(self.attributes)

    @property
    def suspicion(self) -> str:
        """The start of a sentence on the suspects."""
        pairs = [pair for pair in self.table.joint_leaks if {*pair} <= {*self.suspects}]
        paired = [name for name in self.suspects if any(name in pair for pair in pairs)]
        alone = [name for name in self.suspects if name not in paired]
        verdicts = ((paired, "together are a probable leak"), (alone, "may leak the label"))
        return ", and ".join(f"{in_words(names)} {verdict}" for names, verdict in verdicts if names)

    @property
    def _own_control(self) -> Control | None:
        if self.patience is None:
            return None
        control = Control().within(self.patience)
        if not self.patience:  # the user has stopped the work, and should not wait for more
            control.stop()
        return control

    def _without_suspects(self, control: Control | None) -> Reselection | None:
        if not (unwanted := tuple(map(self.problem.dataset.names.index, self.suspects))):
            return None
        return reselection.without_attributes(self.problem, self.model, unwanted, control)

    def _without_rules(self, control: Control | None) -> Reselection | None:
        if not self.settings.has_rules or self.selection.is_void:
            return None
        return reselection.without_rules(self.problem, self.model, control)

    def reselect(self, control: Control) -> None:
        """Choose again without any suspect, and without the rules, each within the time limit."""
        self._without_suspects(control.within(self.settings.time_limit))
        self._without_rules(control.within(self.settings.time_limit))

    def cautions(self, test: bool = True) -> list[Notice]:
        """What must be said beside the headline. Without `test`, no test row is looked at."""
        # Neither a search cut short nor the margin rule's empty set says anything of the table.
        if self.selection.is_void or (self.settings.by_margin and not self.model.attributes):
            return list(self.selection.notices)
        rows, _, scores = self.held_out(test)
        kind = self.table.target_type
        found = [*kind.wording.cautions(self.problem, self.model, scores, rows)]
        if self.suspects:
            text, honest = f"{self.suspicion}.", self._without_suspects(self._own_control)
            if honest and (honest.complete or honest.model.attributes):
                other = self.test_of(honest.model) if test else honest.model.validation
                them = "them" if len(self.suspects) > 1 else "it"
                text += (
                    f" Chosen again without {them}"
                    f"{'' if honest.complete else ', in an unfinished search'}, {rows} "
                    f"{_against(other, scores, kind)}."
                )
            found.append(Notice("suspect", text, Option("drop", tuple(self.suspects))))
        return [*found, *ageing_notices(self.formula.inputs), *self.selection.notices]

    @property
    def rules_note(self) -> str | None:
        free = self._without_rules(self._own_control)
        cost = [reselection.cost_of_rules(self.problem, self.selection, free)] if free else []
        return " ".join([*cost, *self._twins]) or None

    @cached_property
    def _twins(self) -> list[str]:
        return [notice.text for notice in twin_notices(self.table, self.settings.monotone)]

    @property
    def notices(self) -> list[Notice]:
        notices = self.cautions()
        cap, asked = self.settings.cap, self.settings.max_attributes
        if cap and cap < min(asked or 0, len(self.problem.rules.allowed)):
            text = f"A model with pairs has at most {cap} attributes, so that is the cap here."
            notices.append(Notice("fewer", text, Option("shape", "curves")))
        if self.settings.price and not self.settings.is_bilevel:
            text = "The price has no effect: it is the bilevel selector's. LP-SVM's is C2."
            notices.append(Notice("unshared", text, Option("method", "bilevel"), "c2"))
        for name, others in self.ties.items():
            text = f"{name} has an exact substitute, which fits equally well: {', '.join(others)}."
            notices.append(Notice("tie", text))
        if self.stability and (done := self.stability.resamples) < RESAMPLES:
            text = f"Stability rests on only {done} of {RESAMPLES} resamples, for lack of time."
            notices.append(Notice("time-limit", text, "time_limit"))
        if note := self.rules_note:
            notices.append(Notice("cost-of-rules", note))
        return [*notices, *self.table.typed_notices]

    def verify(self) -> ReferenceFit:
        """Solve the SVM on the chosen attributes again, with CVXPY and Clarabel."""
        return self.problem.reference(self.model.attributes)
