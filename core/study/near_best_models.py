"""The near-best sets that a picture shows, each fitted and scored on validation rows."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation.alternatives import Alternatives
from churnsift.core.selection.problem import Candidate, SelectionProblem
from churnsift.core.study.result import Result

MOST_MODELS = 60
SECONDS = 5.0  # for their fits; a table whose fits are slow gets fewer models


class NearBestModels(NamedTuple):
    """What a search has found, and the models of some of its sets."""

    found: Alternatives
    models: list[Candidate]


def near_best_models(
    result: Result,
    found: Alternatives,
    control: Control,
    pool: Pool,
    avoiding: Collection[str] = (),
) -> NearBestModels:
    """Models of the near-best sets that have none of the attributes `avoiding`, the best first.

    If there are many, they are the best ones, and the best without each of the model's attributes.
    The result's own model is always there, and comes last if it is not near-best.
    """
    problem, own = result.searched.problem, [result.searched.model, result.model]
    unwanted = {j for j, name in enumerate(problem.dataset.names) if name in avoiding}
    sets = [attributes for attributes in found.near_best.sets if unwanted.isdisjoint(attributes)]
    lacking = (next((s for s in sets if j not in s), None) for j in own[0].attributes)
    wanted = islice(dict.fromkeys([*sets[:1], *filter(None, lacking), *sets]), MOST_MODELS)
    control.report("Scoring the near-best sets")
    with one_blas_thread():
        fitted = pool.map(SelectionProblem.candidate, problem, wanted, control.within(SECONDS))
        models = {model.attributes: model for model in (*(model for _, model in fitted), *own)}
    rank = {attributes: k for k, attributes in enumerate(found.near_best.sets)}
    ranked = sorted(models.values(), key=lambda model: rank.get(model.attributes, len(rank)))
    return NearBestModels(found, ranked)
