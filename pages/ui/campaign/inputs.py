"""The Campaign page's jobs: making the model in use, and scoring customers with it."""

from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Any, Generic, TypeVar

import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError, Question
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.model.scoring.scoring import score_table_or_records
from churnsift.core.monitoring.check import Check, check
from churnsift.core.report.charts.palette import model_colours
from churnsift.core.saved_model import SavedModel, load
from churnsift.core.session.customers import Customers, read_or_ask
from churnsift.core.session.models import NamedModel
from churnsift.core.session.refit import read_like, select_again
from churnsift.core.session.uploads import Upload
from churnsift.core.study.result import Result
from churnsift.core.targets.churn.model import SavedClassifier
from churnsift.core.targets.number.model import NumberPredictions, Regressor
from churnsift.core.targets.uplift.model import UpliftModel, UpliftScores
from churnsift.pages.ui import progress
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit

QUICK_SECONDS = 1.0  # a job that ends this soon never shows its progress
Kind = TypeVar("Kind", SavedClassifier, Regressor, UpliftModel)


@dataclass(frozen=True, eq=False)
class KeptModel(Generic[Kind]):
    """The kept model, ready for use, with the customers that it is to score."""

    named: NamedModel
    model: Kind  # at its base rate
    customers: Customers
    upload: Upload | None  # the file to score; None for the one that the model was fitted on

    @property
    def result(self) -> Result | None:
        """The selection that the model came from. A model from a model file has none."""
        return self.named.result

    @property
    def file_name(self) -> str:
        """The name of the file that is scored."""
        return self.upload.name if self.upload else self.model.origin.name

    @property
    def colours(self) -> dict[str, str]:
        """The colour of each attribute."""
        return model_colours(self.model, self.result)


KeptClassifier = KeptModel[SavedClassifier]
KeptRegressor = KeptModel[Regressor]
KeptUplift = KeptModel[UpliftModel]


def _ensure_job(visit: Visit, slot: str, key: Any, work: Any) -> Job[Any]:
    """The slot's job for this key. If it has to be started, wait briefly for it to end."""
    if (job := visit.jobs.get(slot, key)) is None:
        progress.wait(job := visit.jobs.start(slot, key, work), QUICK_SECONDS)
    return job


def _take_refit(visit: Visit, job: Job[Result]) -> None:
    """Keep the model of a refit that has ended, or say why there is none."""
    tell, result = visit.bindings.tell, job.value
    if job.control.stopped:
        tell("The refit was stopped, so the model stays as it was.")
    elif result is None:
        tell(f"The model was not refitted. {job.error}", "error")
    elif not result.can_be_kept:
        tell("On this table the model's settings choose no attribute, so it stays.", "error")
    elif visit.loaded:
        model = visit.models.add_refit(result, visit.loaded.in_force, earlier=job.key)
        tell(f"Refitted as {model.name}. {result.table.name} is now your table.", "good")
    visit.jobs.clear("refit")


def _final(visit: Visit, named: NamedModel, slot: str) -> SavedModel | Job[Any]:
    """A model's final fit, or the job that is making it."""
    if named.final is None:
        job = _ensure_job(visit, slot, (named.result, named.refit_all), named.snapshot().fit_final)
        if job.value is None:
            return job
        named.final = job.value
    return named.final


def kept_model(visit: Visit) -> KeptModel[Any] | Job[Any] | None:
    """The kept model, ready for use, or None if no model is kept.

    While it is not ready, return the job to wait for. That is a refit, the model's final fit, or
    the final fit of the model that predicts customers' values.
    """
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
    if final.target_type.offers("call list"):
        value_model = visit.campaign.find_value_model(visit.models)
        if value_model and isinstance(waiting := _final(visit, value_model, "value"), Job):
            return waiting
    customers = Customers(visit.campaign.file, visit.loaded, visit.campaign.trial)
    return KeptModel(
        named, final.with_base_rate(named.base_rate), customers, customers.file_for(named)
    )


def load_model(visit: Visit, name: str, content: bytes) -> None:
    """Keep the model in a model file, and take over its settings and display names."""
    model, before = load(content), visit.models.kept
    visit.models.keep(named := visit.models.add_final(model, PurePath(name).stem))
    if visit.table is None or visit.table.target_type is model.target_type:
        visit.config.adopt(model.settings)
    visit.display_names = visit.display_names.over(model.display_names)
    # A model file does not identify its table, so the rate cannot be carried over.
    lacks_rate = model.target_type.offers("base rate") and not named.base_rate
    if lacks_rate and before and before.base_rate:
        visit.bindings.tell(
            f"{named.name} was saved without a churn rate of all customers. If the "
            f"{before.base_rate * 100:.4g}% of {before.name} holds for it too, enter that again.",
            "warning",
        )


def refit(visit: Visit, kept: KeptModel[Any], upload: Upload) -> None:
    """Load this table as the model's was read, and start to select again with its settings."""
    try:
        visit.load(read_like(kept.model, upload, upload is visit.campaign.file), afresh=True)
    except InputError as error:  # its remedies are the Data page's, which shows another table
        visit.bindings.tell(
            f"The model was not refitted on {upload.name}. {error.notice.text}", "error"
        )
        return
    visit.config.restore(kept.model.settings)
    visit.campaign.file = None
    assert visit.table
    visit.jobs.start("refit", kept.named, partial(select_again, kept.model, visit.table))


def scoring(visit: Visit, kept: KeptClassifier) -> Job[RiskScores | Question] | None:
    """The job that scores the customers for churn, or None if there are none to score."""
    if kept.upload is None and kept.result is None:
        return None
    asked = kept.model, kept.upload, visit.campaign.value_source(visit.models)
    work = partial(kept.customers.score, kept.named.snapshot(), *asked)
    return _ensure_job(visit, "score", (*asked, kept.upload and visit.campaign.trial.lists), work)


def predicting(visit: Visit, kept: KeptRegressor) -> Job[NumberPredictions | Question] | None:
    """The job that predicts a number for the customers, or None if there are none."""
    if (upload := kept.upload or kept.named.upload) is None:
        return None
    reading = kept.customers.reading(upload)

    def read() -> NumberPredictions:
        predicted = score_table_or_records(
            NumberPredictions, kept.model, upload.content, reading
        ).current
        _ = predicted.ranks, predicted.notices, predicted.realised  # here, and not on the page
        return predicted

    return _ensure_job(visit, "score", (kept.model, upload), lambda _: read_or_ask(upload, read))


def ranking(visit: Visit, kept: KeptUplift) -> Job[UpliftScores | Question] | None:
    """The job that gives the customers' uplift and value, or None if there are no customers."""
    if (upload := kept.upload or kept.named.upload) is None:
        return None
    reading, values = kept.customers.reading(upload), visit.campaign.value_source(visit.models)

    def read() -> UpliftScores:
        column = values if isinstance(values, str) else None
        scored = score_table_or_records(
            UpliftScores, kept.model, upload.content, reading, value_column=column
        )
        scored = values.as_values(scored) if isinstance(values, SavedModel) else scored
        _ = scored.remaining.ranks, scored.remaining.notices  # here, and not on the page
        return scored

    asked = kept.model, upload, values
    return _ensure_job(visit, "score", asked, lambda _: read_or_ask(upload, read))


def checking(visit: Visit, scored: RiskScores) -> Job[Check | InputError] | None:
    """The job that checks the model against a file's outcomes. Its training file gets none.

    The job's value is an error if the file cannot check the model.
    """

    def work(control: Control) -> Check | InputError:
        control.report("Checking the model")
        try:
            return check(scored)
        except InputError as error:
            return error.with_traceback(None)

    return None if scored.is_model_table else _ensure_job(visit, "check", scored, work)
