"""The plane of C1 and C2: LP-SVM's path at every step of C1, worked out in the background.

One path answers every C2, so the plane needs one study for each step of C1. A number also has ε.
Its steps are worked out at the present C1, and those of C1 at the present ε.
"""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.base.pool import BackgroundPool, InlinePool
from churnsift.core.evaluation.cross_validation import Folds, GridPoint
from churnsift.core.evaluation.grids import EPSILONS, c1_grid
from churnsift.core.settings import Settings
from churnsift.core.study.recent import RecentStudies, key_of
from churnsift.core.study.study import SearchState, Study

# The steps take turns at their proofs. A turn is short, so that other visitors get theirs.
TURNS, TURN_SECONDS = 5, 2.0
BEFORE_PROOFS = 2  # stages: good sets, and the folds
STAGES = BEFORE_PROOFS + TURNS
PAUSE_SECONDS = 0.2


class Step(NamedTuple):
    """The values of C1 and ε that one path is for."""

    c1: float
    epsilon: float


class Plane:
    """The studies and cross-validations at all steps, for settings that are otherwise the same.

    It calls `on_path` when a step's path has changed, and `on_scores` when a step has been
    cross-validated. A large table's studies do not all fit in memory, so it keeps none itself.
    """

    def __init__(
        self,
        studies: RecentStudies,
        settings: Settings,
        on_path: Callable[[Step, Study], None],
        on_scores: Callable[[Step], None],
    ) -> None:
        self.studies, self.settings, self.table = studies, settings, studies.table
        self.c1s = c1_grid(self.table.training_size)
        self.epsilons = list(EPSILONS) if settings.target_type.uses("epsilon") else []
        self.scores: dict[Step, GridPoint | None] = {}  # None if the folds cannot be fitted
        self._on_path, self._on_scores = on_path, on_scores
        self._turns: dict[Step, int] = {}  # that each step with an answer has had at its proof
        self._states: dict[str, tuple[object, SearchState]] = {}  # by `key_of`, with its outline
        self._outlines: dict[Step, object] = {}  # of each path as `on_path` last saw it
        self._locks: dict[Step, threading.Lock] = {}
        self._folds: Folds | None = None

    def step_of(self, settings: Settings) -> Step:
        """The step of these settings. Values that the sliders lack are added to them."""
        step = Step(settings.svm(self.table.training_size).c1, settings.epsilon)
        self.c1s = sorted({*self.c1s, step.c1})
        self.epsilons = self.epsilons and sorted({*self.epsilons, step.epsilon})
        return step

    def settings_at(self, step: Step) -> Settings:
        """The plane's settings with a step's C1 and ε."""
        is_default = step.c1 == Settings().svm(self.table.training_size).c1
        return self.settings.replace(c1=None if is_default else step.c1, epsilon=step.epsilon)

    def around(self, centre: Step) -> list[Step]:
        """The steps that one slider can reach from `centre`, the nearest first."""
        distances = {centre: 0}
        for name, values in (("c1", self.c1s), ("epsilon", self.epsilons)):
            for k, value in enumerate(values):
                distance = abs(k - values.index(getattr(centre, name)))
                distances[centre._replace(**{name: value})] = distance
        return sorted(distances, key=distances.__getitem__)

    def open(self, settings: Settings, in_background: bool = False) -> Study:
        """The study for these settings, which goes on from where the plane's search of it got."""
        study = self.studies.open(settings, in_background)
        if saved := self._states.get(key_of(settings)):
            study.resume(saved[1])
        return study

    def take(self, step: Step, study: Study) -> None:
        """Record how far a step's study has got, whoever ran it."""
        if not study.ready:
            return
        with self._locks.setdefault(step, threading.Lock()):
            path, cap, key = study.path, self.settings.cap or math.inf, key_of(study.settings)
            is_proven = all(point.proven for point in path if len(point.model.attributes) <= cap)
            self._turns[step] = TURNS if is_proven or study.finished else self._turns.get(step, 0)
            outline = [(point.model.attributes, point.bound) for point in path]
            is_saved = key in self._states and self._states[key][0] == outline
            if not (is_saved or study.running) and (state := study.state()):
                self._states[key] = outline, state
            if self._outlines.get(step) != outline:
                self._on_path(step, study)
                self._outlines[step] = outline

    def unanswered(self, centre: Step) -> list[Step]:
        """The steps `around` this one that have no path yet."""
        return [step for step in self.around(centre) if step not in self._turns]

    def _search(self, step: Step, seconds: float, control: Control) -> None:
        settings = self.settings_at(step)
        try:
            study = self.open(settings, in_background=True)
            study.run(control, InlinePool(), True, settings, seconds)
            self.take(step, study)
        except InputError:  # the solver refuses this C1, and says why if the user goes there
            self._turns[step] = TURNS
            return
        if seconds and not control.stopped:
            self._turns[step] += 1

    def _cross_validate(self, step: Step, control: Control) -> None:
        points = []
        with suppress(InputError), one_blas_thread():  # a tiny table has no folds
            self._folds = self._folds or Folds(self.table, self.settings.seed)
            points = self._folds.evaluate([[self.settings_at(step)]], "", control, InlinePool())
        if not control.stopped:
            self.scores[step] = next(iter(points), None)
            self._on_scores(step)

    def _stages(
        self, centre: Step, with_centre: bool
    ) -> Iterator[tuple[str, list[Callable[[Control], None]]]]:
        """What is left to do, stage by stage: each one's progress report, and its pieces."""
        steps, search = self.around(centre), self._search
        searched = steps if with_centre else steps[1:]
        new = [step for step in searched if step not in self._turns]
        yield "Finding good sets", [partial(search, step, 0.0) for step in new]
        unscored = [s for s in steps if s not in self.scores and s.epsilon == centre.epsilon]
        yield "Cross-validating", [partial(self._cross_validate, step) for step in unscored]
        self._folds = None  # their matrices are not needed for the proofs
        for turn in range(TURNS):
            due = [step for step in searched if self._turns.get(step, TURNS) <= turn]
            text = f"Proving, round {turn + 1} of {TURNS}"
            yield text, [partial(search, step, TURN_SECONDS) for step in due]

    def fill(
        self,
        centre: Step,
        control: Control,
        is_watched: Callable[[], bool] = lambda: True,
        stages: int = STAGES,
        with_centre: bool = False,
    ) -> None:
        """Work outward from `centre`, in `stages`: good sets, the folds, and turns at the proofs.

        The search at `centre` itself is the caller's, unless `with_centre`. The work pauses while
        not `is_watched()`.
        """

        def when_watched(pieces: list[Callable[[Control], None]]) -> Iterator[object]:
            for piece in pieces:
                while not is_watched() and not control.event.wait(PAUSE_SECONDS):
                    pass
                yield piece

        quiet = Control(event=control.event)  # a piece that has begun is not cut short by the clock
        for text, pieces in islice(self._stages(centre, with_centre), stages):
            pool = BackgroundPool(None if self.studies.room() > 1 else 1)
            done = pool.map(lambda _, piece: piece(quiet), None, when_watched(pieces), control)
            for count in range(len(pieces)):
                control.report(text, count / len(pieces))
                if next(done, None) is None:
                    return
