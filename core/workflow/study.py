"""The one workflow behind the pages, the command and the estimators."""

from dataclasses import dataclass, replace
from functools import cached_property

from threadpoolctl import threadpool_limits

from churnsift.core.base.control import Control
from churnsift.core.data.dataset import Sample, encode
from churnsift.core.data.table import Table
from churnsift.core.evaluation import alternatives, cautions
from churnsift.core.evaluation.recommend import recommend
from churnsift.core.evaluation.stability import Stability, stability
from churnsift.core.metrics import Scores, measure
from churnsift.core.model.formula import Formula, make_formula
from churnsift.core.selection.methods import Run, select
from churnsift.core.selection.prepare import make_task
from churnsift.core.selection.task import Candidate, Selection, Task
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.settings import Settings
from churnsift.core.svm.reference import Reference, solve_reference

TIES_SECONDS = 0.5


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

    @cached_property
    def formula(self) -> Formula:
        return make_formula(self.task.dataset, self.model.attributes, self.model.fit)

    @property
    def attributes(self) -> list[str]:
        """Strongest first."""
        return [term.name for term in self.formula.terms]

    @property
    def objective(self) -> float:
        """Equation 1 at this model."""
        cost = self.task.rules.cost_of(self.model.attributes)
        return self.model.fit.objective + (self.settings.c2 or 0.0) * cost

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
        found = alternatives.ties(self.task, self.model.attributes, Control().within(TIES_SECONDS))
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

    def cautions(self, test: bool = True) -> list[str]:
        """What must be said beside the headline. Without `test`, no test row is looked at."""
        rows, scores = ("test", self.test) if test else ("validation", self.model.validation)
        sentences = [*cautions.of_scores(scores, rows), *cautions.of_model(self.task, self.model)]
        if (honest := self.without_suspects) is not None:
            other = self.test_of(honest) if test else honest.validation
            sentences.append(
                f"{' and '.join(self.suspects)} may leak the label. Without that, {rows} AUC is "
                f"{other.auc.value:.3f} instead of {scores.auc.value:.3f}, and balanced accuracy "
                f"{other.balanced_accuracy.value:.1%} instead of "
                f"{scores.balanced_accuracy.value:.1%}."
            )
        return [*sentences, *self.selection.notices]

    @property
    def rules_note(self) -> str | None:
        if (free := self.without_rules) is None:
            return None
        if free.attributes == self.model.attributes:
            return "Your rules cost nothing: the same attributes are chosen without them."
        ours, theirs = self.model.validation.auc.value, free.validation.auc.value
        cost = f"cost {theirs - ours:.3f}" if theirs - ours >= 5e-4 else "cost nothing"
        return (
            f"Your rules {cost} in validation AUC: {ours:.3f} with them, and {theirs:.3f} for as "
            f"many attributes chosen freely ({', '.join(self.task.names(free.attributes))})."
        )

    @property
    def notices(self) -> list[str]:
        ties = [
            f"{name} has an exact substitute, which fits equally well: {', '.join(others)}."
            for name, others in self.ties.items()
        ]
        return [*self.cautions(), *ties, *filter(None, [self.rules_note]), *self.table.notices]

    def verify(self) -> Reference:
        """Solve the SVM on the chosen attributes again, with CVXPY and Clarabel."""
        dataset = self.task.dataset
        x = dataset.train.x[:, dataset.encoding.columns(self.model.attributes)]
        return solve_reference(x, dataset.train.y, self.task.svm)


def run_study(
    table: Table,
    settings: Settings,
    run: Run | None = None,
    auto: bool = False,
    resample: bool = False,
) -> Result:
    """Prepare, select and fit.

    With `auto`, cross-validation first chooses the model. With `resample`, the selection is then
    repeated on other rows.
    """
    run, notices, stable = run or Run(), list[str](), None
    load_kernels()
    with threadpool_limits(1, "blas"):  # its idle threads would spin on the searches' cores
        if auto:
            recommendation = recommend(table, settings, run.control, run.pool)
            settings, notices = recommendation.settings, [recommendation.sentence]
        task = make_task(table, settings)
        selection = select(task, replace(run, control=run.control.within(settings.time_limit)))
        if resample:
            count = len(selection.model.attributes)
            stable = stability(table, settings, count, run.control, run.pool)
    return Result(table, task, replace(selection, notices=(*selection.notices, *notices)), stable)
