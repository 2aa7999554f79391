"""Other answers to compare a result with: at other values of C1, and from the other selector."""

from collections.abc import Iterator
from typing import NamedTuple

from churnsift.core.base.control import Control
from churnsift.core.evaluation.grids import c1_grid
from churnsift.core.metrics.base import Metrics
from churnsift.core.selection.problem import Candidate
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study

C1_SECONDS, PATH_SECONDS = 2.0, 10.0  # good sets come at once, and a chart need not wait for proofs


class AtC1(NamedTuple):
    """The model that is chosen at one value of C1."""

    c1: float
    model: Candidate
    proven: bool


def across_c1(result: Result, control: Control) -> Iterator[AtC1]:
    """Select again at each step of the C1 slider, starting with the nearest to the result's."""
    current, grid = result.problem.svm.c1, c1_grid(result.table.training_size)
    for done, c1 in enumerate(sorted(grid, key=lambda c1: max(c1 / current, current / c1))):
        control.report(f"Trying C1 = {c1:.3g}", done / len(grid))
        settings = result.settings.replace(c1=c1, time_limit=C1_SECONDS)
        study = Study(result.table, settings, dataset=result.problem.dataset)
        study.run(Control(event=control.event))
        if control.stopped:
            return
        selection = study.result().selection
        yield AtC1(c1, selection.model, selection.certificate.proven)


class SelectorScores(NamedTuple):
    """The metrics of one selector's best model of one size."""

    selector: str
    size: int
    validation: Metrics
    test: Metrics


def both_selectors(bilevel: Study, control: Control) -> list[SelectorScores]:
    """Each selector's best model of each count, on the same rows and with the same SVM."""
    counts, result = [k for k in bilevel.standings().board.by_count if k], bilevel.result()
    settings = bilevel.settings.replace(
        method="lp-svm", price=0.0, max_attributes=max(counts, default=1), time_limit=PATH_SECONDS
    )
    study = Study(bilevel.table, settings, dataset=bilevel.dataset).run(control, path=True)

    def models() -> Iterator[tuple[str, Candidate]]:
        yield from (("Bilevel", bilevel.result(count=count).model) for count in counts)
        by_size = {len(point.model.attributes): point.model for point in study.path}
        yield from (("LP-SVM", by_size[size]) for size in sorted(by_size) if size)

    scores: list[SelectorScores] = []
    for selector, model in models():
        if control.stopped:
            break
        control.report("Scoring the test rows", len(scores) / (2 * len(counts) + 1))
        test = result.test_of(model)
        scores.append(SelectorScores(selector, len(model.attributes), model.validation, test))
    return scores
