"""A study's answer, with its test scores and what must be said about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from propcache import cached_property

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.options import Keywords
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import in_words, listed
from churnsift.core.comparison.bootstrap import PairedBootstrap, clearly_beats
from churnsift.core.evaluation import reselection
from churnsift.core.evaluation.alternatives import USUAL_SHARE, Alternatives, find_alternatives
from churnsift.core.evaluation.reselection import Reselection
from churnsift.core.evaluation.stability import RESAMPLES, Stability
from churnsift.core.evaluation.ties import find_ties
from churnsift.core.features.dataset import Sample, encode
from churnsift.core.metrics.base import MEASURES, Measure, Metrics, formatted
from churnsift.core.model.formula import Formula
from churnsift.core.model.restating import make_formula
from churnsift.core.schema.names import is_birth
from churnsift.core.schema.options import Kind
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.directions import twin_notes
from churnsift.core.selection.problem import Candidate, Selection, SelectionProblem
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.settings import Settings
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.reference import ReferenceFit
from churnsift.core.table.table import Table
from churnsift.core.targets.base import TargetType

RESELECTION_SECONDS = 1.0  # the least time for choosing again without the rules or a suspect
MOST_RESAMPLED_ROWS = 30_000  # with more validation rows, a page would wait for their bootstrap


def ageing_notices(kinds: Mapping[str, Kind]) -> Iterator[Notice]:
    """Warn of the attributes that a model takes as calendar dates."""
    if dates := tuple(n for n, kind in kinds.items() if kind == "date" and not is_birth(n)):
        yield Notice(
            "ageing",
            f"{listed(dates)} will age: the model knows these calendar dates only, so a later "
            "export's scores will drift. Count in days before each file's own date instead.",
            Option("age", dates),
        )


def _instead(new: str, old: str) -> str:
    return f"{new} either way" if new == old else f"{new} instead of {old}"


def _compare_metrics(other: Metrics, scores: Metrics, kind: TargetType) -> str:
    """A phrase that compares the metrics `other` with `scores`, in the label's two main metrics.

    It has the form "AUC is <other's> instead of <this>, and …".
    """

    def both(measure: Measure) -> str:
        return _instead(*(formatted(each.of(measure).value, measure) for each in (other, scores)))

    primary, second = kind.primary_metric, kind.secondary_metric
    return f"{MEASURES[primary]} is {both(primary)}, and {MEASURES[second]} {both(second)}"


@dataclass(frozen=True, eq=False)
class Result:
    """A selection on its table. This is the only place where a selection meets test rows."""

    table: Table
    problem: SelectionProblem
    selection: Selection
    stability: Stability | None = None
    # Seconds that a notice may spend on choosing again. With None, it reports only what
    # `reselect` has found.
    patience: float | None = None
    alternatives: Alternatives | None = None  # if the near-best sets were asked for
    in_place_of: "Result | None" = None  # the search's own result, if the user prefers this set

    @property
    def searched(self) -> "Result":
        """The result as the search gave it, whatever set the user prefers."""
        return self.in_place_of or self

    @property
    def settings(self) -> Settings:
        """The settings that make this model."""
        return self.problem.settings

    @property
    def model(self) -> Candidate:
        """The chosen attributes with their SVM, as fitted on the training rows."""
        return self.selection.model

    @property
    def identity(self) -> tuple[Keywords, bool]:
        """A key that is equal for two results on one table if both give the same kept model.

        It is `fit_identity`, with the rule that sets the cut-off.
        """
        return self.fit_identity, self.settings.flags_above_half

    @property
    def fit_identity(self) -> Keywords:
        """A key that is equal for two results on one table with the same SVM and method.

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
            "attributes": self.problem.names(self.model.attributes),
            "intercept": round(self.model.fit.intercept, 6),
        }

    def with_model(self, model: Candidate) -> "Result":
        """A copy of this result with `model` in place of the chosen model.

        The certificate is copied unchanged, so it says nothing about `model`.
        """
        return replace(self, selection=replace(self.selection, model=model))

    def preferring(self, attributes: Subset) -> "Result":
        """The result of taking another near-best set as the model.

        Its settings require exactly that set, so that they make the same model again.
        """
        searched, problem, count = self.searched, self.searched.problem, len(attributes)
        if attributes == searched.model.attributes:
            return searched
        rules = replace(problem.rules, required=attributes, max_attributes=count)
        sizing = {"max_attributes": count, "exact_count": False, "c2": None, "price": 0.0}
        require = tuple(problem.names(attributes))
        problem = problem.narrowed(rules, method="lp-svm", require=require, **sizing)
        model = problem.candidate(attributes)
        certificate = Certificate(
            proven=False,
            claim="This set was picked in place of the search's own choice.",
            value=model.fit.objective,
            bound=None,
            ended="finished",
        )
        selection = Selection(model, certificate, searched.selection.seconds)
        return Result(self.table, problem, selection, None, self.patience, in_place_of=searched)

    def find_alternatives(
        self,
        share: float = USUAL_SHARE,
        control: Control | None = None,
        pool: Pool | None = None,
        quick: bool = False,
    ) -> Alternatives:
        """The sets within `share` of the best of this count, and what they say of each attribute.

        The search has the settings' time limit or, if `quick`, a few seconds. They are the sets of
        the search's own rules, also if the user prefers one of them.
        """
        problem, control = self.searched.problem, control or Control()
        load_kernels(bilevel=False)
        with one_blas_thread():
            found = find_alternatives(
                problem, self.searched.model, share, control, pool or Pool(), quick
            )
            return found.of(problem, self.model, control)

    def with_alternatives(self, share: float, control: Control, pool: Pool) -> "Result":
        """A copy that has its `alternatives`."""
        return replace(self, alternatives=self.find_alternatives(share, control, pool))

    @cached_property
    def formula(self) -> Formula:
        """The model in the table's own units, as a sum of terms."""
        return make_formula(self.problem.dataset, self.model.attributes, self.model.fit)

    @property
    def attributes(self) -> list[str]:
        """The names of the chosen attributes, strongest first."""
        return list(self.formula.inputs)

    @property
    def can_be_kept(self) -> bool:
        """Whether the model is of use: it has attributes, or having none is an answer too."""
        is_an_answer = self.table.target_type.may_be_empty and not self.selection.is_void
        return bool(self.model.attributes) or is_an_answer

    @property
    def objective(self) -> float:
        """The value of LP-SVM's equation 1 at this model, with the settings' C2."""
        return self.objective_at(self.settings.c2 or 0.0)

    def objective_at(self, c2: float) -> float:
        """The value of LP-SVM's equation 1 at this model, with another C2."""
        return self.model.fit.objective + c2 * self.problem.rules.cost_of(self.model.attributes)

    @property
    def leaders_score(self) -> float:
        """A bilevel result's validation score, before the attributes' price is taken off."""
        fee = self.settings.price * self.problem.rules.cost_of(self.model.attributes)
        return self.selection.certificate.value + fee

    @cached_property
    def test_rows(self) -> Sample:
        """The test rows, encoded as the training rows are."""
        return encode(self.table, self.problem.dataset.encoding, self.table.split.test)

    def test_of(self, model: Candidate) -> Metrics:
        """The test metrics of any model of the same problem."""
        return self.problem.metrics_on(self.test_rows, model.fit)

    @cached_property
    def test(self) -> Metrics:
        """The chosen model's test metrics."""
        return self.test_of(self.model)

    def held_out(self, test: bool) -> tuple[str, Sample, Metrics]:
        """The held-out rows' name, the rows, and the model's metrics on them.

        They are the test rows if `test`, and otherwise the validation rows.
        """
        if test:
            return "test", self.test_rows, self.test
        return "validation", self.problem.dataset.validation, self.model.validation

    @cached_property
    def ties(self) -> dict[str, list[str]]:
        """The attributes that would fit exactly as well in a chosen one's place."""
        with one_blas_thread():
            tied = find_ties(self.searched.problem, self.model.attributes)
        return {self.problem.dataset.names[j]: self.problem.names(tied[j]) for j in tied}

    @property
    def suspects(self) -> list[str]:
        """Chosen attributes that may leak the label."""
        return self.table.suspects_among(self.attributes)

    @property
    def suspicion(self) -> str:
        """A sentence on which chosen attributes may leak the label, without its full stop."""
        pairs = [pair for pair in self.table.joint_leaks if {*pair} <= {*self.suspects}]
        paired = [name for name in self.suspects if any(name in pair for pair in pairs)]
        alone = [name for name in self.suspects if name not in paired]
        verdicts = ((paired, "together are a probable leak"), (alone, "may leak the label"))
        return ", and ".join(f"{in_words(names)} {verdict}" for names, verdict in verdicts if names)

    @property
    def _reselection_control(self) -> Control | None:
        """The control for a reselection that a notice needs, or None if none may run."""
        if self.patience is None:
            return None
        control = Control().within(self.patience)
        if not self.patience:  # the user has stopped the work, and should not wait for more
            control.stop()
        return control

    def _without_suspects(self, control: Control | None) -> Reselection | None:
        if not (unwanted := tuple(map(self.problem.dataset.names.index, self.suspects))):
            return None
        rules = self.problem.rules
        required = tuple(j for j in rules.required if j not in unwanted)
        rules = replace(rules, required=required, forbidden=(*rules.forbidden, *unwanted))
        return reselection.reselect(self.problem, self.model, rules, control)

    def _without_rules(self, control: Control | None) -> Reselection | None:
        if not self.settings.has_rules or self.selection.is_void or self.in_place_of:
            return None
        rules = Rules.free(self.problem.solver.size)
        return reselection.reselect(self.problem, self.model, rules, control)

    def reselect(self, control: Control) -> None:
        """Run the two searches that `cautions` and `rules_note` quote, and cache their results.

        One is without the suspected leaks, and one without the rules. Each has the whole time
        limit.
        """
        self._without_suspects(control.within(self.settings.time_limit))
        self._without_rules(control.within(self.settings.time_limit))

    def cautions(self, test: bool = True) -> list[Notice]:
        """What must be said beside the headline. Without `test`, no test row is looked at."""
        # Neither a search cut short nor the margin rule's empty set says anything of the table.
        if self.selection.is_void or (self.settings.by_margin and not self.model.attributes):
            return list(self.selection.notices)
        rows, _, scores = self.held_out(test)
        kind = self.table.target_type
        notices = [*kind.wording.cautions(self.problem, self.model, scores, rows)]
        if self.suspects:
            text = f"{self.suspicion}."
            without = self._without_suspects(self._reselection_control)
            if without and (without.complete or without.model.attributes):
                other = self.test_of(without.model) if test else without.model.validation
                them = "them" if len(self.suspects) > 1 else "it"
                how = "" if without.complete else ", in an unfinished search"
                change = _compare_metrics(other, scores, kind)
                text += f" Chosen again without {them}{how}, {rows} {change}."
            notices.append(Notice("suspect", text, Option("drop", tuple(self.suspects))))
        return [*notices, *ageing_notices(self.formula.inputs), *self.selection.notices]

    @property
    def rules_note(self) -> str | None:
        """What the analyst's rules or preferred set cost, and any note on monotone rules."""
        if self.in_place_of:
            return self._cost_of_preferring
        free = self._without_rules(self._reselection_control)
        cost = [reselection.cost_of_rules(self.problem, self.selection, free)] if free else []
        return " ".join([*cost, *twin_notes(self.table, self.settings.monotone)]) or None

    @cached_property
    def _cost_of_preferring(self) -> str:
        own, kind, cost_of = self.searched, self.table.target_type, self.problem.rules.cost_of
        change = _compare_metrics(self.model.validation, own.model.validation, kind)
        text = f"Against the search's own set, validation {change}."
        if len((rows := self.problem.dataset.validation).y) <= MOST_RESAMPLED_ROWS:
            bootstrap = PairedBootstrap(rows, self.settings.seed, kind)
            a, b = (bootstrap.measure(r.model.fit.scores(rows.encoded)) for r in (self, own))
            is_clear = any(clearly_beats(*pair, kind.primary_metric) for pair in ((a, b), (b, a)))
            extent = "more than" if is_clear else "within"
            text += f" The gap in {kind.primary_name} is {extent} chance."
        if not self.problem.rules.even:
            costs = (f"{cost_of(result.model.attributes):g}" for result in (self, own))
            text += f" The attributes cost {_instead(*costs)}."
        return text

    @property
    def notices(self) -> list[Notice]:
        """Everything to tell the user: the cautions, other remarks, and the table's notices."""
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
