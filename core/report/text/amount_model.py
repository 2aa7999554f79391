"""A kept model of a number, in words and figures."""

from churnsift.core.base.wording import number, percent
from churnsift.core.model.accuracy import COVERAGE
from churnsift.core.model.final import AmountModel
from churnsift.core.report.text import scores, sentences
from churnsift.core.schema.display import REAL, Names


def headline(model: AmountModel, names: Names = REAL) -> str:
    sizes, target = (len(model.attributes), model.origin.attributes), model.origin.target.column
    return sentences.of_errors(*sizes, names(target), model.test.errors, "test")


def key_figures(model: AmountModel) -> list[tuple[str, str, str]]:
    """Each one's label, value and context."""
    coverage = model.test.coverage
    return [
        *scores.key_figures(model.test.errors, "test"),
        (
            f"In their {COVERAGE:.0%} interval",
            percent(coverage.value),
            f"{percent(coverage.low)} to {percent(coverage.high)}",
        ),
    ]


def interval_sentence(model: AmountModel) -> str:
    intervals = model.intervals
    widths = [low + high for low, high in zip(intervals.below, intervals.above, strict=True)]
    span = " to ".join(dict.fromkeys(map(number, (min(widths), max(widths)))))
    return (
        f"Each prediction has an interval meant to hold {COVERAGE:.0%} of such customers, {span} "
        "wide. It comes from the misses of fits that left each learnt row out."
        + " The label was never negative, so no prediction or interval goes below 0."
        * (intervals.floor == 0)
    )
