"""Other answers to set beside a result: at other values of C1, and from the other selector."""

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
    c1: float
    model: Candidate
    proven: bool


def across_c1(result: Result, control: Control) -> Iterator[AtC1]:
    """What each step of the C1 slider gives. The nearest come first."""
    own, grid = result.problem.svm.c1, c1_grid(result.table.training_size)
    for done, c1 in enumerate(sorted(grid, key=lambda c1: max(c1 / own, own / c1))):
        control.report(f"Trying C1 = {c1:.3g}", done / len(grid))
        settings = result.settings.replace(c1=c1, time_limit=C1_SECONDS)
        study = Study(result.table, settings, dataset=result.problem.dataset)
        study.run(Control(event=control.event))
        if control.stopped:
            return
        selection = study.result().selection
        yield AtC1(c1, selection.model, selection.certificate.proven)


class SelectorScores(NamedTuple):
    selector: str
    size: int
    validation: Metrics
    test: Metrics


def both_selectors(bilevel: Study, control: Control) -> list[SelectorScores]:
    """Each selector's best model of each count, on the same rows and with the same SVM."""
    counts, own = [k for k in bilevel.standings().board.by_count if k], bilevel.result()
    settings = bilevel.settings.replace(
        method="lp-svm", price=0.0, max_attributes=max(counts, default=1), time_limit=PATH_SECONDS
    )
    study = Study(bilevel.table, settings, dataset=bilevel.dataset).run(control, path=True)

    def models() -> Iterator[tuple[str, Candidate]]:
        yield from (("Bilevel", bilevel.result(count=count).model) for count in counts)
        by_size = {len(point.model.attributes): point.model for point in study.path}
        yield from (("LP-SVM", by_size[size]) for size in sorted(by_size) if size)

    found: list[SelectorScores] = []
    for selector, model in models():
        if control.stopped:
            break
        control.report("Scoring the test rows", len(found) / (2 * len(counts) + 1))
        found.append(
            SelectorScores(selector, len(model.attributes), model.validation, own.test_of(model))
        )
    return found
