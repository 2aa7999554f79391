"""The Campaign page's state: which model is in use, on which customers, and at what prices."""

from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary, ref

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError, Question
from churnsift.core.charts import style
from churnsift.core.charts.palette import attribute_colours
from churnsift.core.data.options import READING_OPTIONS
from churnsift.core.model.campaign import Economics, Plan
from churnsift.core.model.saved import SavedModel
from churnsift.core.model.scoring import Scored, score_file, score_table
from churnsift.core.workflow.final_model import fit_final_model
from churnsift.core.workflow.result import Result
from churnsift.core.workflow.study import Study
from churnsift.pages.ui import progress
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit
from churnsift.pages.ui.visit.uploads import Upload

EXAMPLE = Economics(value=500.0, contact_cost=5.0, offer_cost=50.0, save_rate=0.3)
QUICK_SECONDS = 1.0  # a job that ends this soon never shows its progress


@dataclass
class CampaignInputs:
    models: WeakKeyDictionary[Result, SavedModel] = field(default_factory=WeakKeyDictionary)
    loaded: SavedModel | None = None  # from a file; in use until another model is kept
    file: Upload | None = None  # customers to score
    economics: Economics = EXAMPLE
    count: tuple[ref[Plan], int] | None = None  # a plan, and the cut-off that the user gave it
    other_value: float = 1.0  # the multiplier while one figure is in use, and the other way round

    @property
    def has_example_prices(self) -> bool:
        return replace(self.economics, capacity=None) == EXAMPLE


@dataclass(frozen=True, eq=False)
class Kept:
    model: SavedModel
    result: Result | None  # None for a model from a file

    @property
    def colours(self) -> dict[str, str]:
        if self.result:
            return attribute_colours(self.result.table)
        return style.colours(self.model.attributes)


def of(visit: Visit) -> CampaignInputs:
    given: CampaignInputs = visit.preferences.setdefault("campaign", CampaignInputs())
    return given


def _quickly(visit: Visit, slot: str, key: Any, work: Any) -> Job[Any]:
    if (job := visit.jobs.get(slot, key)) is None:
        progress.wait(job := visit.jobs.start(slot, key, work), QUICK_SECONDS)
    return job


def kept_model(visit: Visit) -> Kept | Job[Any] | None:
    """The model in use, or the job that is making it."""
    given = of(visit)
    if job := visit.jobs.get("refit"):
        if not job.done:
            return job
        if job.error:
            visit.bindings.problems["refitted"] = job.error
        elif not job.control.stopped:
            visit.kept = job.value
        visit.jobs.clear("refit")
    if (result := visit.kept) is None:
        return Kept(given.loaded, None) if given.loaded else None
    if result not in given.models:
        job = _quickly(visit, "keep", result, lambda c: fit_final_model(result, control=c))
        if job.value is None:
            return job
        # A refit on the same kind of sample has the same base behind it.
        base_rate = given.loaded.calibration.base_rate if given.loaded else None
        given.models[result], given.loaded = job.value.with_base_rate(base_rate), None
    return Kept(given.models[result], result)


def set_base_rate(given: CampaignInputs, kept: Kept, rate: float | None) -> None:
    if kept.result:
        given.models[kept.result] = kept.model.with_base_rate(rate)
    else:
        given.loaded = kept.model.with_base_rate(rate)


def load_model(visit: Visit, content: bytes) -> None:
    """The model that was kept until now is pinned, so that it is not lost."""
    model = SavedModel.load(content)
    if visit.kept:
        visit.pin(visit.kept)
    of(visit).loaded, visit.kept = model, None
    visit.restore(model.settings)


def _reading(upload: Upload) -> dict[str, Any]:
    """What the user has said about reading this very file."""
    return upload.options.model_dump(include=set(READING_OPTIONS), exclude_defaults=True)


def refit(visit: Visit, model: SavedModel, upload: Upload) -> None:
    """Read this table as the model's was read, and select again with the model's settings."""
    visit.load(replace(upload, options=model.table_options.replace(**_reading(upload))))
    visit.restore(model.settings)
    of(visit).file, table = None, visit.table

    def work(control: Control) -> Result | None:
        return Study(table, model.settings).run(control).result() if table else None

    visit.jobs.start("refit", None, work)


def source(visit: Visit, kept: Kept) -> Upload | None:
    """The file to score, or None for the table that the model was fitted on."""
    own = kept.result is not None and kept.result.table is visit.table
    return of(visit).file or (None if own else visit.upload)


def scoring(visit: Visit, kept: Kept) -> Job[Scored | Question] | None:
    """None if there are no customers to score."""
    upload, model, result = source(visit, kept), kept.model, kept.result
    if upload is None and result is None:
        return None
    column = of(visit).economics.value_column if upload else None

    def work(control: Control) -> Scored | Question | None:
        control.report("Scoring the customers")
        if upload is None:
            return score_table(model, result.table).computed() if result else None
        try:
            return score_file(model, upload.content, column, **_reading(upload)).computed()
        except Question as question:
            return question
        except InputError as error:
            raise InputError(
                f"{upload.name}: {error.notice.text}", *error.notice.remedies
            ) from None

    return _quickly(visit, "score", (model, upload, column), work)
