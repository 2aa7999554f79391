"""The best model of each small count of attributes, for the Present page's slider."""

from collections.abc import Sequence

from churnsift.core.base.control import Control
from churnsift.core.selection.problem import Candidate
from churnsift.core.settings import MOST_PAIRED, Settings
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.core.table.table import Table

MOST_ATTRIBUTES = 10
SECONDS = 4.0  # good sets come at once, and an audience will not wait for their proof


def by_count(asked: Settings) -> Settings:
    """`asked`, changed so that LP-SVM's path has the best set of each small count.

    Costs and the budget are removed, since they would make the path skip some counts.
    """
    most = max(MOST_ATTRIBUTES, len(asked.require))
    return asked.replace(
        method="lp-svm", c2=None, max_attributes=most, exact_count=False, costs={}, budget=None
    )


def models_by_count(
    table: Table, asked: Settings, known: Result | None, named: Sequence[str], control: Control
) -> tuple[Result, list[Candidate]]:
    """Return the result for the settings `asked`, and a list of models.

    The list has the best model of each small count, and then the result's own model. `known` is the
    result for `asked` if the caller has it, which saves a search. If `named` lists attributes that
    can be fitted together, the result's model is replaced by the model on those.
    """

    def solve(settings: Settings) -> Result:
        return Study(table, settings.replace(time_limit=SECONDS)).run(control, path=True).result()

    if known and (own := known.in_place_of):
        return known, [*models_by_count(table, own.settings, own, (), control)[1], known.model]
    answer = with_path = known or solve(asked)
    most = by_count(asked).max_attributes or 0
    reach = answer.selection.path[-1].limit if answer.selection.path else 0
    is_short = reach < min(most, len(answer.problem.rules.allowed))
    if is_short or asked.is_bilevel or not answer.problem.rules.even:
        with_path = solve(by_count(asked))
    names = answer.problem.dataset.names
    is_possible = asked.shape != "pairs" or len(named) <= MOST_PAIRED
    if named and {*named} <= {*names} and is_possible:
        attributes = tuple(sorted({*map(names.index, named)}))
        answer = answer.with_model(answer.problem.candidate(attributes))
    models = [point.model for point in with_path.selection.path if point.limit <= most]
    return answer, [*models, answer.model]
