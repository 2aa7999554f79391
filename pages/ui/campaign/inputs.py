"""The Campaign page's jobs: making the model in use, and scoring customers with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any, Generic, TypeVar

import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError, Question
from churnsift.core.model.classifier import Classifier
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.monitoring.check import Check, check
from churnsift.core.report.charts.palette import model_colours
from churnsift.core.saved_model import SavedModel, load
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import ReadingOptions, ScoringOptions
from churnsift.core.session.models import NamedModel
from churnsift.core.session.uploads import Loaded, Upload
from churnsift.core.study.customers import recognising_own, score_own
from churnsift.core.study.final_model import keep_model
from churnsift.core.study.inputs import label_options, later_options
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.core.table.load import open_grid
from churnsift.core.targets.churn.model import SavedClassifier
from churnsift.core.targets.number.model import NumberPredictions, Regressor, predict_file
from churnsift.pages.ui import progress
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit

QUICK_SECONDS = 1.0  # a job that ends this soon never shows its progress
Kind = TypeVar("Kind", SavedClassifier, Regressor)
Rows = TypeVar("Rows")


@dataclass(frozen=True, eq=False)
class InUse(Generic[Kind]):
    named: NamedModel
    model: Kind  # at its base rate

    @property
    def result(self) -> Result | None:
        """None for a model from a file."""
        return self.named.result

    @property
    def colours(self) -> dict[str, str]:
        return model_colours(self.model, self.result)


Kept = InUse[SavedClassifier]
KeptAmount = InUse[Regressor]


def _quickly(visit: Visit, slot: str, key: Any, work: Any) -> Job[Any]:
    if (job := visit.jobs.get(slot, key)) is None:
        progress.wait(job := visit.jobs.start(slot, key, work), QUICK_SECONDS)
    return job


def _take_refit(visit: Visit, job: Job[Result]) -> None:
    if job.control.stopped:
        visit.bindings.tell("The refit was stopped, so the model stays as it was.")
    elif job.error:
        visit.bindings.tell(f"The model was not refitted. {job.error}", "error")
    elif (result := job.value) and not result.attributes:
        visit.bindings.tell(
            "On this table the model's settings choose no attribute, so it stays.", "error"
        )
    elif result and visit.loaded:
        earlier, model = job.key, visit.models.add(result, visit.loaded.in_force)
        if isinstance(earlier, NamedModel) and model.base_rate is None:
            model.base_rate = earlier.base_rate  # a later sample of the same customers
        if isinstance(earlier, NamedModel) and model.final is None:
            model.refit_all = earlier.refit_all
        visit.models.keep(model)
        visit.bindings.tell(
            f"Refitted as {model.name}. {result.table.name} is now your table.", "good"
        )
    visit.jobs.clear("refit")


def _final(visit: Visit, named: NamedModel, slot: str) -> SavedModel | Job[Any]:
    if named.final is None:
        result, on_all = named.result, named.refit_all
        assert result
        job = _quickly(
            visit, slot, (result, on_all), partial(keep_model, result, None, refit_all=on_all)
        )
        if job.value is None:
            return job
        named.final = job.value
    return named.final


def value_model(visit: Visit) -> NamedModel | None:
    """Once the user has removed it, its column is no source of values either."""
    given = visit.campaign
    named = next((model for model in visit.models if model.key == given.value_model), None)
    if given.value_model and named is None:
        given.take_value_from(None)
    return named


def kept_model(visit: Visit) -> InUse[Any] | Job[Any] | None:
    """The model in use, or the job that is making it or the model of its customers' value."""
    if job := visit.jobs.get("refit"):
        if not job.done:
            return job
        _take_refit(visit, job)
        st.rerun()
    for model in visit.models:
        model.catch_up()
    if (named := visit.models.kept) is None:
        return None
    if isinstance(final := _final(visit, named, "keep"), Job):
        return final
    valuer = value_model(visit) if final.target_type.offers("campaign") else None
    if valuer and isinstance(waiting := _final(visit, valuer, "value"), Job):
        return waiting
    return InUse(named, final.with_base_rate(named.base_rate))


def load_model(visit: Visit, name: str, content: bytes) -> None:
    model, before = load(content), visit.models.kept
    visit.models.keep(named := visit.models.add_final(model, PurePath(name).stem))
    if visit.table is None or visit.table.target_type is model.target_type:
        visit.config.adopt(model.settings)
    visit.display_names = visit.display_names.over(model.display_names)
    # A file does not identify its table.
    if (
        before
        and before.base_rate
        and not named.base_rate
        and model.target_type.offers("base rate")
    ):
        visit.bindings.tell(
            f"{named.name} was saved without a churn rate of all customers. If the "
            f"{before.base_rate * 100:.4g}% of {before.name} holds for it too, enter that again.",
            "warning",
        )


def reading_of(upload: Upload, to_score: bool) -> dict[str, Any]:
    """What the user has said about reading this very file and, if it was given `to_score`, about
    scoring it."""
    options = ScoringOptions if to_score else ReadingOptions
    return upload.options.model_dump(include=set(options.model_fields), exclude_defaults=True)


def refit(visit: Visit, kept: InUse[Any], upload: Upload) -> None:
    """Read this table as the model's was read, and select again with the model's settings."""
    model = kept.model
    options = later_options(model, reading_of(upload, False))
    try:
        grid = open_grid(upload.content, options)
        also = upload.options.positives if upload is visit.campaign.file else ()
        options = label_options(model, grid, options.naming_dropped(grid.names), also)
        visit.load(replace(upload, options=options), afresh=True)
    except InputError as error:  # its remedies are the Data page's, which shows another table
        visit.bindings.tell(
            f"The model was not refitted on {upload.name}. {error.notice.text}", "error"
        )
        return
    visit.config.restore(model.settings)
    visit.campaign.file, table = None, visit.table

    def work(control: Control) -> Result | None:
        return Study(table, model.settings).run(control).result() if table else None

    visit.jobs.start("refit", kept.named, work)


def _is_later_export(loaded: Loaded, result: Result) -> bool:
    """Whether a table has a model's attributes, and mostly the columns of that model's table."""
    theirs, own = loaded.grid.names, [column.name for column in result.table.columns]
    shared = sum(bool(matching(name, own)) for name in theirs)
    return 2 * shared > len(theirs) and all(matching(name, theirs) for name in result.attributes)


def source(visit: Visit, named: NamedModel) -> Upload | None:
    """The file to score, or None for the one that the model was fitted on. Without a file, that is
    the loaded table, unless it is about other customers and the model has its own."""
    if given := visit.campaign.file:
        return None if named.is_of(given) and not reading_of(given, True) else given
    if named.is_of(visit.upload) or (loaded := visit.loaded) is None:
        return None
    if result := named.result:
        is_later = partial(_is_later_export, loaded, result)
        if not visit.cache.remember(f"later export {named.key}", result.table, is_later):
            return None
    return loaded.upload


def own_customers(
    visit: Visit, named: NamedModel, column: str | None
) -> Callable[[Classifier, Control], RiskScores | None]:
    """What scores a model's own table, if it has one. It may run in any thread."""
    result, upload, loaded = named.result, named.upload, visit.loaded
    if result is None or upload is None:
        return lambda *_: None
    cells = loaded.grid if loaded and upload.reads_as(loaded.in_force) else upload.content
    return lambda model, control: score_own(model, result, cells, column, control)


def _of_file(upload: Upload, read: Callable[[], Rows]) -> Rows | Question:
    try:
        return read()
    except Question as question:
        return question
    except InputError as error:
        raise InputError(f"{upload.name}: {error.notice.text}", *error.notice.remedies) from None


def value_source(visit: Visit) -> SavedModel | str | None:
    """The model that predicts the customers' value, or the column that holds it."""
    named = value_model(visit)
    return named.final if named else visit.campaign.economics.value_column


def scorer(
    visit: Visit, named: NamedModel, upload: Upload | None
) -> Callable[[Classifier, Control], RiskScores | Question | None]:
    """What scores this file, or else the model's own table. It may run in any thread."""
    values = value_source(visit)
    column = values if isinstance(values, str) else None
    own = own_customers(visit, named, column)
    reading = reading_of(upload, upload is visit.campaign.file) if upload else {}

    def finish(scored: RiskScores) -> RiskScores:
        if isinstance(values, SavedModel):
            scored = values.as_values(scored)
        return scored.computed()

    def work(model: Classifier, control: Control) -> RiskScores | Question | None:
        control.report("Scoring the customers")
        if upload is None:
            return (scored := own(model, control)) and finish(scored)
        read = partial(score_file, model, upload.content, column, True, **reading)
        return _of_file(upload, lambda: finish(recognising_own(read(), control)))

    return work


def scoring(visit: Visit, kept: Kept) -> Job[RiskScores | Question] | None:
    """None if there are no customers to score."""
    if (upload := source(visit, kept.named)) is None and kept.result is None:
        return None
    work = partial(scorer(visit, kept.named, upload), kept.model)
    return _quickly(visit, "score", (kept.model, upload, value_source(visit)), work)


def predicting(visit: Visit, kept: KeptAmount) -> Job[NumberPredictions | Question] | None:
    if (upload := source(visit, kept.named) or kept.named.upload) is None:
        return None

    reading = reading_of(upload, upload is visit.campaign.file)

    def read() -> NumberPredictions:
        predicted = predict_file(kept.model, upload.content, False, **reading).current
        _ = predicted.ranks, predicted.notices, predicted.realised  # here, and not on the page
        return predicted

    return _quickly(visit, "score", (kept.model, upload), lambda _: _of_file(upload, read))


def checking(visit: Visit, scored: RiskScores) -> Job[Check | InputError] | None:
    """None for the model's own table. The error says why a file cannot check the model."""

    def work(control: Control) -> Check | InputError:
        control.report("Checking the model")
        try:
            return check(scored)
        except InputError as error:
            return error.with_traceback(None)

    return None if scored.is_own else _quickly(visit, "check", scored, work)
