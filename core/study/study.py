"""The one workflow behind the command, `fit`, the estimators and every page."""

import os
import threading
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.cancellation import scope
from churnsift.core.base.control import Control, Ending, throttled
from churnsift.core.base.errors import FileError, InputError, OptionError, StoppedError
from churnsift.core.base.files import read_up_to, write_atomically
from churnsift.core.base.notices import Notice
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation.recommend import SHARE_OF_TIME
from churnsift.core.evaluation.stability import Stability, stability
from churnsift.core.features.dataset import Dataset
from churnsift.core.schema.limits import MAX_UNPACKED_BYTES
from churnsift.core.selection.bilevel.exact import BilevelSelector
from churnsift.core.selection.bilevel.search import Standings
from churnsift.core.selection.methods import SELECTORS, KktSelector
from churnsift.core.selection.prepare import make_problem, make_rules
from churnsift.core.selection.problem import PathPoint, SelectionProblem
from churnsift.core.selection.search.checkpoint import Checkpoint, Choice, choice_in
from churnsift.core.selection.selector import FIRST_SECONDS, Selector
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.settings import Settings
from churnsift.core.study.choosing import choose
from churnsift.core.study.result import RESELECTION_SECONDS, Result
from churnsift.core.table.table import Table

AFTER_STOP = 0.4  # seconds for each of the two steps to a first answer
AS_CHECKPOINTED = Notice(
    "recommended",
    "The checkpoint's search is of the model as published, so that goes on. For the default model, "
    "name another file.",
    "checkpoint",
)


class SearchState(NamedTuple):
    """A search as a project stores it, for `Study.resume`."""

    settings: Settings
    checkpoint: bytes
    ending: Ending


class Study:
    """A selection that can be run, stopped, continued, and read at any moment.

    - `auto`: cross-validation first chooses the model's settings.
    - `untuned`: the method's default model replaces the settings. For LP-SVM that is the same as
      `auto`, and for the bilevel selector it is `bilevel_default`.
    - `resample`: the selection is afterwards repeated on other rows, to measure its stability.
    - `checkpoint`: a file to save the search in, and to continue from.
    - `live`: the answer is kept current during the search, for other threads to read.
    - `dataset`: the table already encoded for these settings, which saves doing that again.

    `run` and `result` take `asked`: other settings that the same search can answer. Their C2 and
    time limit replace the study's own. For LP-SVM, so do their cap and budget, which must be no
    larger than the study's. For bilevel with even costs, so does their price.
    """

    def __init__(
        self,
        table: Table,
        settings: Settings,
        *,
        auto: bool = False,
        untuned: bool = False,
        resample: bool = False,
        checkpoint: str | os.PathLike[str] | None = None,
        live: bool = False,
        dataset: Dataset | None = None,
    ) -> None:
        if checkpoint and settings.method not in ("lp-svm", "bilevel"):
            text = f"{settings.method} cannot be continued. Use lp-svm or bilevel."
            raise OptionError(text, "checkpoint", "method")
        self.table, self.dataset = table, dataset
        self.settings = settings.for_task(table.options.task)
        self._auto, self._resample, self._file, self._live = auto, resample, checkpoint, live
        self._must_choose, self._may_start_afresh = auto or untuned, False
        self._selector: Selector | None = None
        self._checkpoint: Checkpoint | None = None
        self._choice: Choice | None = None
        self._notices: tuple[Notice, ...] = ()
        self._unsaved: tuple[Notice, ...] = ()
        self._stability: Stability | None = None
        self._seconds_left = settings.time_limit
        self._reselection_seconds = None if live else RESELECTION_SECONDS
        self._lock = threading.Lock()

    def _read_checkpoint(self) -> bytes | None:
        if self._file and Path(self._file).exists():
            return read_up_to(self._file, MAX_UNPACKED_BYTES)
        return None

    def _choose(self, control: Control, pool: Pool) -> None:
        """Replace the settings by the default model's, or by those that the checkpoint chose."""
        content = self._read_checkpoint()
        stored = choice_in(content or b"")
        if content is not None and stored is None and not self._auto:
            self._notices = (AS_CHECKPOINTED,)
            return
        choice = choose(self.table, self.settings, self._auto, stored, control, pool)
        sentence = choice.sentence
        if choice is stored:
            sentence += " That choice is the checkpoint's."
        elif stored and choice.is_whole and not stored.is_whole:
            self._open(self.settings.replace(**stored.settings))  # raises if it is another search's
            self._may_start_afresh = True
            sentence += " This replaces the checkpoint's choice, which had been cut short."
        self.settings, self._choice = self.settings.replace(**choice.settings), choice
        self._notices, self.dataset = (Notice("recommended", sentence),), None

    def _open(self, settings: Settings) -> tuple[Selector, Checkpoint | None]:
        """Make a selector, and load the checkpoint into it if there is one."""
        problem = make_problem(self.table, settings, self.dataset)
        selector = SELECTORS[settings.method](problem)
        if not (self._file and selector.search):
            return selector, None
        checkpoint = Checkpoint(problem, selector.search, self._choice)
        if (content := self._read_checkpoint()) is not None:
            try:
                checkpoint.load(content, os.fspath(self._file))
            except FileError:
                if not self._may_start_afresh:
                    raise
        return selector, checkpoint

    def _start(self) -> Selector:
        """Make the study's selector, with its dataset and its checkpoint."""
        selector, self._checkpoint = self._open(self.settings)
        self.dataset, selector.live = selector.problem.dataset, self._live
        self._write_checkpoint()  # a file that cannot be written should fail before the search
        return selector

    def _write_checkpoint(self) -> None:
        if self._file and self._checkpoint:
            write_atomically(self._file, self._checkpoint.dump())

    def _save(self) -> None:
        """Write the checkpoint. A failure becomes a notice: it must not cost the answer."""
        try:
            self._write_checkpoint()
            self._unsaved = ()
        except FileError as error:
            text = f"The checkpoint lacks the end of this search. {error.notice.text}"
            self._unsaved = (Notice("checkpoint-unsaved", text, "checkpoint"),)

    def state(self) -> SearchState | None:
        """What `resume` needs, also while the search runs. None if there is no search yet."""
        if (selector := self._selector) is None or (search := selector.search) is None:
            return None
        ending = search.ending  # first: the checkpoint may be further on, but never behind
        return SearchState(self.settings, Checkpoint(selector.problem, search).dump(), ending)

    def resume(self, state: SearchState) -> None:
        """Take up where another study was, without searching, unless this one has begun."""
        load_kernels(self.settings.is_bilevel)
        with self._lock, one_blas_thread():
            if self._selector:
                return
            selector = self._start()
            assert selector.search
            Checkpoint(selector.problem, selector.search).load(state.checkpoint, "The search")
            selector.search.ending = "stopped" if state.ending == "running" else state.ending
            selector.search.prepared |= state.ending == "finished"
            self._selector = selector

    def _problem_for(self, selector: Selector, asked: Settings | None) -> SelectionProblem:
        """The selector's problem, with those settings of `asked` that need no new search."""
        problem = selector.problem
        if asked is None:
            return problem
        changes = {name: getattr(asked, name) for name in selector.reads}
        rules = make_rules(self.table, problem.settings.replace(**changes), problem.dataset.names)
        assert rules.capacity <= problem.rules.capacity and rules.most <= problem.rules.most
        return problem.narrowed(rules, **changes)

    def run(
        self,
        control: Control | None = None,
        pool: Pool | None = None,
        path: bool = False,
        asked: Settings | None = None,
        proof_seconds: float | None = None,
    ) -> Self:
        """Work for up to the time limit. With `path`, also find the best set of every size.

        With `proof_seconds`, end that long after the first good sets are found.
        """
        control, pool = control or Control(), pool or Pool()
        load_kernels(self.settings.is_bilevel)
        with self._lock, one_blas_thread():
            limited = control.within((asked or self.settings).time_limit)
            runs_folds = self._must_choose and (self._auto or not self.settings.is_bilevel)
            if self._must_choose:
                self._choose(limited.within(SHARE_OF_TIME * limited.seconds_left), pool)
                self._must_choose = False
            if self._selector is None:
                control.report("Preparing the table")
                # There is no answer without this step, so the time limit does not cut it short.
                with scope(Control(event=control.event), AFTER_STOP):
                    self._selector = self._start()
            if (selector := self._selector) is None:
                return self
            problem = self._problem_for(selector, asked)
            selector.whole_path |= path
            selector.on_progress = throttled(self._save, 0.5, 1.0)
            try:
                if runs_folds and control.stopped:  # what the folds found deserves an answer
                    selector.begin(problem, Control().within(AFTER_STOP), pool)
                if proof_seconds is not None:
                    selector.begin(problem, limited.at_least(FIRST_SECONDS), pool)
                    limited = limited.within(proof_seconds)
                selector.run(problem, limited, pool)
            finally:
                self._save()
            self._seconds_left = limited.seconds_left
            if not self._live:
                seconds = max(RESELECTION_SECONDS, limited.seconds_left)
                self._reselection_seconds = 0.0 if control.stopped else seconds
            if self._resample:
                count = len(selector.selection(problem).model.attributes)
                self._stability = stability(self.table, problem.settings, count, control, pool)
        return self

    @property
    def ready(self) -> bool:
        """Whether there is a result to read."""
        return self._selector is not None and self._selector.ready

    @property
    def finished(self) -> bool:
        """Whether an exact search has settled all that it was last asked."""
        return bool(self._selector and (search := self._selector.search) and search.finished)

    @property
    def running(self) -> bool:
        """Whether a thread is working on this study now."""
        return self._lock.locked()

    @property
    def path(self) -> tuple[PathPoint, ...]:
        """LP-SVM's path so far. It is the same object until the search finds or proves more."""
        return self._selector.path if self._selector else ()

    def standings(self, asked: Settings | None = None) -> Standings:
        """The state of the bilevel search. The study must be a bilevel one, and `ready`."""
        assert isinstance(self._selector, BilevelSelector)
        return self._selector.search.standings(self._problem_for(self._selector, asked))

    def result(self, asked: Settings | None = None, count: int | None = None) -> Result:
        """The answer so far. For bilevel, `count` gives the best set of exactly that many."""
        if (selector := self._selector) is None or not selector.ready:
            raise StoppedError("The search has no answer yet. Run it further.")
        problem = self._problem_for(selector, asked)
        if count is None and asked and asked.exact_count:
            count = asked.max_attributes
        if count is None:
            selection = selector.selection(problem)
        else:
            assert isinstance(selector, BilevelSelector)
            selection = selector.selection_of(problem, count)
        if count:  # the settings must make this model again, and not the winner
            rules = replace(problem.rules, max_attributes=count)
            problem = problem.narrowed(rules, max_attributes=count, exact_count=True)
        notices = (*selection.notices, *self._notices, *self._unsaved)
        selection = replace(selection, notices=notices)
        return Result(self.table, problem, selection, self._stability, self._reselection_seconds)

    def verdict_on(self, earlier: Result) -> Result:
        """A result that this study gave earlier, with its certificate brought up to date."""
        asked, count = earlier.settings, len(earlier.model.attributes)
        if (current := self.result(asked)).identity == earlier.identity:
            return current
        # It may still be the best of its own count.
        if isinstance(self._selector, BilevelSelector):
            current = self.result(asked, count)
        elif earlier.problem.rules.even:
            current = self.result(asked.replace(c2=None, max_attributes=count))
        certificate = current.selection.certificate
        if current.identity != earlier.identity:
            claim = "The search went on after this model was taken, and now prefers another set."
            changes = {"claim": claim, "ended": "finished"}
            certificate = earlier.selection.certificate.model_copy(update=changes)
        elif isinstance(self._selector, BilevelSelector):
            return current  # with the settings that make it again
        return replace(earlier, selection=replace(earlier.selection, certificate=certificate))

    def with_path(self, result: Result, pool: Pool) -> Result:
        """`result` with the best set of every size, as far as the time that is left allows."""
        selector = self._selector
        if result.selection.path or selector is None or isinstance(selector, KktSelector):
            return result
        with self._lock, one_blas_thread():
            selector.whole_path, selector.on_progress = True, lambda: None
            selector.run(result.problem, Control().within(self._seconds_left), pool)
            path = selector.selection(result.problem).path
        return replace(result, selection=replace(result.selection, path=path))


def find_conflict(table: Table, settings: Settings) -> Notice | None:
    """The notice of why the rules cannot all be met, or None if they can."""
    try:
        make_rules(table, settings.for_task(table.options.task))
    except InputError as error:
        return error.notice
    return None
