"""The two selectors side by side: the best model of each count from both."""

from collections.abc import Iterator
from typing import NamedTuple

from churnsift.core.base.control import Control
from churnsift.core.metrics.base import Metrics
from churnsift.core.selection.problem import Candidate
from churnsift.core.study.study import Study

PATH_SECONDS = 10.0  # good sets come at once, and a chart need not wait for proofs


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
