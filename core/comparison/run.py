"""The papers' experiment: every method's test score at every count of attributes.

All methods get the same rows, encoding and class weights, one thread and the same time. Validation
rows pick among a method's models for a count. Only that pick is scored on the test rows.

A *reference* is a model that selects no attributes, such as the SVM on all of them. A *line* is the
`MethodRun` of one method or reference, which is one line in the chart.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from threadpoolctl import ThreadpoolController

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError, OptionError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import listed
from churnsift.core.comparison.bootstrap import Measured, PairedBootstrap
from churnsift.core.comparison.methods.base import FittedModel, best_by_count, validation_metrics
from churnsift.core.comparison.methods.registry import (
    ALL_METHODS,
    KERNEL_ROWS,
    METHODS,
    REFERENCES,
    method_spec,
    methods_for,
)
from churnsift.core.features.dataset import Sample, attribute_names, encode, make_dataset
from churnsift.core.metrics.base import Estimate, Metric, one_standard_error_choice
from churnsift.core.schema.options import DEFAULTS, TaskName
from churnsift.core.selection.prepare import make_rules
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.settings import Settings
from churnsift.core.table.splits.sampling import stratified_rows
from churnsift.core.table.table import Table
from churnsift.core.targets import TARGET_TYPES
from churnsift.core.targets.base import TargetType

SECONDS = 10.0  # for each method
MOST_ATTRIBUTES = 10  # unless the settings give a cap
MOST_ROWS = 20_000  # of each part; one fit of some methods cannot be interrupted
LARGE_COUNTS = (12, 15, 20, 25, 30, 40, 50, 75, 100)
# The settings that not every method has, each with its name in a notice.
UNSHARED = {
    "require": "required attributes",
    "costs": "costs",
    "budget": "the budget",
    "monotone": "effects that only rise or fall",
    "c2": "C2",
    "rule": "the margin rule",
    "folds": "folds",
    "price": "the bilevel price",
}


@dataclass(frozen=True, eq=False)
class Point:
    """A method's best model for one count, with its validation and test scores."""

    count: int
    attributes: tuple[str, ...]  # at most `count` of them
    setting: str
    proven: bool | None
    validation: Estimate  # of the metric that the methods were tuned for
    test: Measured


@dataclass(frozen=True, eq=False)
class MethodRun:
    """One method's points, which are a line in the chart, and how its run ended."""

    method: str
    points: tuple[Point, ...]
    seconds: float
    ended: Literal["finished", "time limit", "stopped", "failed"]
    failure: str = ""
    restricted: bool = False  # some attributes were forbidden
    task: TaskName = DEFAULTS.task

    @property
    def title(self) -> str:
        """The method's name as users see it."""
        return title_of(self.method, self.restricted, self.task)

    @property
    def complete(self) -> bool:
        """Whether the method had all of its time: it was not stopped, and did not fail."""
        return self.ended in ("finished", "time limit")

    def at(self, count: int) -> Point | None:
        """The point for this count, if the method has one."""
        return next((point for point in self.points if point.count == count), None)


@dataclass(frozen=True, eq=False)
class Comparison:
    """The runs of all methods and references so far. `aim` is the metric they were tuned for."""

    counts: tuple[int, ...]
    aim: Metric
    test_rows: int
    notices: tuple[Notice, ...]
    lines: tuple[MethodRun, ...] = ()

    @property
    def target_type(self) -> TargetType:
        """The kind of label, which the aim implies."""
        return next(kind for kind in TARGET_TYPES.values() if self.aim in kind.aims)

    @property
    def methods(self) -> list[MethodRun]:
        """The runs of the methods, without the references, in the registry's order."""
        by_name = {line.method: line for line in self.lines}
        return [by_name[name] for name in METHODS if name in by_name]

    @property
    def references(self) -> list[MethodRun]:
        """The runs of the references, which select nothing, if they gave a model."""
        return [line for line in self.lines if line.method in REFERENCES and line.points]

    def at(self, count: int) -> list[tuple[MethodRun, Point]]:
        """Each method that has a point for this count, with that point."""
        return [(line, point) for line in self.methods if (point := line.at(count))]

    def only(self, methods: Sequence[str]) -> "Comparison":
        """A copy with only these methods and the references."""
        wanted = {*methods, *REFERENCES}
        return replace(self, lines=tuple(line for line in self.lines if line.method in wanted))

    @property
    def count(self) -> int | None:
        """The count to show by default, or None if no method has a model yet.

        It is the lowest at which a method is within one standard error of the best validation
        score.
        """
        points = sorted((p for line in self.methods for p in line.points), key=lambda p: p.count)
        return (
            points[one_standard_error_choice([p.validation for p in points])].count
            if points
            else None
        )


def title_of(method: str, restricted: bool, task: TaskName) -> str:
    """A method's name as users see it. `restricted` says that some attributes are forbidden."""
    spec = method_spec(method, task)
    return spec.restricted_title if restricted and spec.restricted_title else spec.title


def _counts_up_to(most: int) -> tuple[int, ...]:
    """The counts to compare at: each up to 10, then round ones, and `most` itself."""
    return tuple(k for k in range(1, most + 1) if k <= 10 or k in LARGE_COUNTS or k == most)


def shared_settings(settings: Settings) -> Settings:
    """Reset the settings that not every method has.

    Two sets of settings that are equal after this give the same comparison.
    """
    shape = settings.preparation.shape
    return settings.replace(shape=shape, **{name: getattr(Settings(), name) for name in UNSHARED})


def set_aside(settings: Settings) -> Iterator[Notice]:
    """Notices of the user's settings that the comparison does not use."""
    shared = shared_settings(settings)
    unused = [text for k, text in UNSHARED.items() if getattr(settings, k) != getattr(shared, k)]
    if unused:
        text = f"Not every method has these, so none uses them here: {', '.join(unused)}."
        yield Notice("unshared", text)
    if settings.shape == "pairs":
        title = method_spec("lp-svm-pairs", settings.task).title
        yield Notice("unshared", f"Only “{title}” has pairs here. The others get curves.")


def in_force(settings: Settings) -> Iterator[Notice]:
    """Notices of the settings that bind every method, and that a reader might not expect."""
    if settings.forbid:
        text = f"and so left out of every line: {listed(settings.forbid, 8)}."
        yield Notice("forbidden", f"Forbidden by your rules, {text}")
    if settings.c1 is not None:
        text = f"C1 stays at {settings.c1:.3g}, as it is set, so no method tunes it."
        yield Notice("untuned", text)


def _prepare(table: Table, settings: Settings) -> tuple[SelectionProblem, Sample, list[Notice]]:
    """The problem that all methods share, the test rows, and the notices about them."""
    names, notices = attribute_names(table), []
    allowed = make_rules(table, Settings(forbid=settings.forbid), names).allowed
    parts = table.split.train, table.split.validation, table.split.test
    train, validation, test = (
        rows[stratified_rows(table.strata[rows], MOST_ROWS, settings.seed, 100)] for rows in parts
    )
    if max(map(len, parts)) > MOST_ROWS:
        text = (
            f"To keep to the time limit, all methods share a random sample of {len(train):,} "
            f"training, {len(validation):,} validation and {len(test):,} test rows."
        )
        notices.append(Notice("sampled", text))
    notices += [*set_aside(settings), *in_force(settings)]
    shared = shared_settings(settings).replace(forbid=())
    kept = [names[j] for j in allowed]
    if suspects := table.suspects_among(kept):
        text = f"{listed(suspects)} may leak the label, which would overstate every method's score."
        notices.append(Notice("suspect", text))
    dataset = make_dataset(table, settings.preparation, (train, validation), kept)
    dataset.encoding.check_size(len(train))  # most methods write a packed table out
    rules = Rules.free(len(kept), settings.max_attributes or MOST_ATTRIBUTES)
    return SelectionProblem(dataset, shared, rules), encode(table, dataset.encoding, test), notices


def _kernel_sample_notices(methods: Sequence[str], rows: int) -> Iterator[Notice]:
    titles = [METHODS[name].title for name in dict.fromkeys(methods) if METHODS[name].subsamples]
    if titles and rows > KERNEL_ROWS[0]:
        text = (
            f"A Gaussian kernel grows with the square of the rows. So its methods "
            f"({'; '.join(titles)}) choose attributes on {KERNEL_ROWS[0]:,} of the {rows:,} "
            f"training rows, and fit their models on {min(rows, KERNEL_ROWS[1]):,}."
        )
        yield Notice("sampled", text)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Limit BLAS and OpenMP to one thread. OpenMP's limit holds only for the calling thread."""
    with one_blas_thread(), ThreadpoolController().select(user_api="openmp").limit(limits=1):
        yield


def _run(
    method: str,
    problem: SelectionProblem,
    test: Sample,
    bootstrap: PairedBootstrap,
    control: Control,
) -> MethodRun:
    """Run one method within the time limit, and score its best model of each count."""

    def point(model: FittedModel) -> Point:
        names = tuple(problem.names(model.attributes))
        validation = validation_metrics(problem, model).of(problem.settings.metric)
        measured = bootstrap.measure(model.scores(test.x))
        return Point(model.count, names, model.setting, model.proven, validation, measured)

    models: list[FittedModel] = []
    start, failure, turn = time.perf_counter(), "", control
    try:
        fit_models = ALL_METHODS[method].load()
        # The clock starts after the import, and the limit must follow it to reach new libraries.
        with _one_thread():
            start = time.perf_counter()
            turn = control.within(problem.settings.time_limit, quiet=True)
            for model in fit_models(problem, _counts_up_to(problem.rules.most), turn):
                models.append(model)
    except Exception as error:  # the other methods, and this one's models so far, still stand
        failure = error.notice.text if isinstance(error, InputError) else _describe_error(error)
    seconds, was_cancelled = time.perf_counter() - start, turn.is_cancelled
    try:
        with _one_thread():
            points = tuple(map(point, best_by_count(problem, models).values()))
    except Exception as error:
        points, failure = (), _describe_error(error)
    if failure:
        return MethodRun(method, points, seconds, "failed", failure)
    if not was_cancelled:
        return MethodRun(method, points, seconds, "finished")
    return MethodRun(method, points, seconds, "stopped" if control.stopped else "time limit")


def _describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def compare(
    table: Table,
    settings: Settings,
    methods: Sequence[str] | None = None,
    control: Control | None = None,
    seconds: float = SECONDS,
    on_line: Callable[[Comparison], None] | None = None,
    known: Sequence[MethodRun] = (),
) -> Comparison:
    """Run the reference lines and `methods`, or all. `on_line` gets the comparison so far.

    `known` are the lines of an earlier run with the same table, settings and seconds. Those that
    were not cut short by a stop or a failure are kept.
    """
    task = table.options.task
    settings, offered = settings.for_task(task), methods_for(task)
    methods = list(offered) if methods is None else methods
    if unknown := [name for name in methods if name not in offered]:
        kind = " for this kind of label" if any(name in METHODS for name in unknown) else ""
        raise OptionError(
            f"There is no method {listed(unknown)}{kind}. Choose from {', '.join(offered)}."
        )
    if not methods:
        raise OptionError("No method is chosen. Choose at least one.")
    control = control or Control()
    load_kernels()
    settings = settings.replace(time_limit=seconds)
    problem, test, notices = _prepare(table, settings)
    bootstrap = PairedBootstrap(test, settings.seed, table.target_type)
    notices += _kernel_sample_notices(methods, len(problem.dataset.train.y))

    kept = {line.method: line for line in known if line.complete}
    counts = _counts_up_to(problem.rules.most)
    result = Comparison(counts, settings.metric, len(test.y), tuple(notices), tuple(kept.values()))
    # Searches take all their time, so the methods that end by themselves draw their lines first.
    queue = [*REFERENCES, *sorted(dict.fromkeys(methods), key=lambda name: METHODS[name].searches)]
    queue = [method for method in queue if method not in kept]
    restricted = len(problem.dataset.names) < len(table.attributes)
    for done, method in enumerate(queue):
        if control.is_cancelled:
            break
        control.report(f"Running {title_of(method, restricted, task)}", done / len(queue))
        inputs = problem, test
        if ALL_METHODS[method].needs_curves and settings.shape == "linear":
            inputs = _prepare(table, settings.replace(shape="curves"))[:2]
        line = replace(_run(method, *inputs, bootstrap, control), restricted=restricted, task=task)
        result = replace(result, lines=(*result.lines, line))
        if on_line:
            on_line(result)
    return result
