"""A study's answer, with its test scores and what must be said about it."""

from dataclasses import dataclass

from propcache import cached_property

from churnsift.core.base.notices import Notice
from churnsift.core.data.dataset import Sample, encode
from churnsift.core.data.table import Table
from churnsift.core.evaluation import alternatives, cautions
from churnsift.core.evaluation.stability import Stability
from churnsift.core.metrics import Scores, measure
from churnsift.core.model.formula import Formula, make_formula
from churnsift.core.selection.task import Candidate, Selection, Task
from churnsift.core.settings import Settings
from churnsift.core.svm.reference import Reference, solve_reference


@dataclass(frozen=True, eq=False)
class Result:
    """A selection on its table. This is the only place where a selection meets test rows."""

    table: Table
    task: Task
    selection: Selection
    stability: Stability | None = None

    @property
    def settings(self) -> Settings:
        return self.task.settings

    @property
    def model(self) -> Candidate:
        return self.selection.model

    @property
    def identity(self) -> str:
        """The same for two results on one table that are the same model, found the same way."""
        fit, settings = self.model.fit, self.settings
        how = settings.method, self.task.svm, settings.preparation
        return repr((*how, self.task.names(self.model.attributes), round(fit.intercept, 6) + 0.0))

    @cached_property
    def formula(self) -> Formula:
        return make_formula(self.task.dataset, self.model.attributes, self.model.fit)

    @property
    def attributes(self) -> list[str]:
        """Strongest first."""
        return list(self.formula.inputs)

    @property
    def objective(self) -> float:
        """Equation 1 at this model."""
        return self.objective_at(self.settings.c2 or 0.0)

    def objective_at(self, c2: float) -> float:
        return self.model.fit.objective + c2 * self.task.rules.cost_of(self.model.attributes)

    @cached_property
    def test_rows(self) -> Sample:
        return encode(self.table, self.task.dataset.encoding, self.table.split.test)

    def test_of(self, model: Candidate) -> Scores:
        return measure(model.fit.scores(self.test_rows.x), self.test_rows.y, self.settings.rule)

    @cached_property
    def test(self) -> Scores:
        return self.test_of(self.model)

    @cached_property
    def ties(self) -> dict[str, list[str]]:
        """The attributes that would fit exactly as well in a chosen one's place."""
        found = alternatives.ties(self.task, self.model.attributes)
        return {self.task.dataset.names[j]: self.task.names(rest) for j, rest in found.items()}

    @property
    def suspects(self) -> list[str]:
        """Chosen attributes that may leak the label."""
        return [c.name for c in self.table.attributes if c.suspect and c.name in self.attributes]

    @cached_property
    def without_suspects(self) -> Candidate | None:
        unwanted = tuple(map(self.task.dataset.names.index, self.suspects))
        return (
            alternatives.without_attributes(self.task, self.model, unwanted) if unwanted else None
        )

    @cached_property
    def without_rules(self) -> Candidate | None:
        return (
            alternatives.without_rules(self.task, self.model) if self.settings.has_rules else None
        )

    def cautions(self, test: bool = True) -> list[Notice]:
        """What must be said beside the headline. Without `test`, no test row is looked at."""
        rows, scores = ("test", self.test) if test else ("validation", self.model.validation)
        found = [*cautions.of_scores(scores, rows), *cautions.of_model(self.task, self.model)]
        if (honest := self.without_suspects) is not None:
            other = self.test_of(honest) if test else honest.validation
            text = (
                f"{' and '.join(self.suspects)} may leak the label. Without that, {rows} AUC is "
                f"{other.auc.value:.3f} instead of {scores.auc.value:.3f}, and balanced accuracy "
                f"{other.balanced_accuracy.value:.1%} instead of "
                f"{scores.balanced_accuracy.value:.1%}."
            )
            found.append(Notice("suspect", text))
        return [*found, *self.selection.notices]

    @property
    def rules_note(self) -> str | None:
        if (free := self.without_rules) is None:
            return None
        if free.attributes == self.model.attributes:
            return "Your rules cost nothing: as many attributes chosen freely are the same ones."
        ours, theirs = self.model.validation.auc.value, free.validation.auc.value
        cost = f"cost {theirs - ours:.3f}" if theirs - ours >= 5e-4 else "cost nothing"
        return (
            f"Your rules {cost} in validation AUC: {ours:.3f} with them, and {theirs:.3f} for as "
            f"many attributes chosen freely ({', '.join(self.task.names(free.attributes))})."
        )

    @property
    def notices(self) -> list[Notice]:
        notices = self.cautions()
        for name, others in self.ties.items():
            text = f"{name} has an exact substitute, which fits equally well: {', '.join(others)}."
            notices.append(Notice("tie", text))
        if self.rules_note:
            notices.append(Notice("cost-of-rules", self.rules_note))
        return [*notices, *self.table.typed_notices]

    def verify(self) -> Reference:
        """Solve the SVM on the chosen attributes again, with CVXPY and Clarabel."""
        dataset = self.task.dataset
        x = dataset.train.x[:, dataset.encoding.columns(self.model.attributes)]
        return solve_reference(x, dataset.train.y, self.task.svm)
