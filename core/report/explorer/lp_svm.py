"""LP-SVM's explorer: a slice for each step of the plane of C1 and C2.

The C2 slider measures C2 as a share of C1 · m, which is what it costs to get all m training rows
wrong. On that scale the count hardly depends on C1, so the two sliders do different things.
"""

import statistics
from itertools import product, takewhile

from propcache import cached_property

from churnsift.core.base.control import Control
from churnsift.core.evaluation.recommend import TOLERANCE_UNCAPPED
from churnsift.core.report.explorer.base import MOST_MODELS, Explorer, price_range, short, showing
from churnsift.core.report.explorer.feed import Json
from churnsift.core.report.text import sentences
from churnsift.core.report.text.influence import Influences
from churnsift.core.report.text.path import C1_TITLE, C2_TITLE, EPSILON_TITLE, PathTables
from churnsift.core.schema.display import Names
from churnsift.core.selection.problem import Candidate, PathPoint
from churnsift.core.session.config import SelectorConfig
from churnsift.core.settings import Settings
from churnsift.core.study.plane import STAGES, Plane, Step
from churnsift.core.study.recent import RecentStudies
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.tolerances import TIE

SHARES = (1e-5, 1.0)  # the ends of the C2 slider; its left end stands for 0
OTHER_EPSILONS_SECONDS = 15.0
HINTS = {
    "c1": "Higher fits the training rows more tightly.",
    "c2": "Higher keeps fewer.",
    "epsilon": "In standard deviations of the label.",
}


def plane_settings(config: SelectorConfig) -> Settings:
    """LP-SVM's settings without what the sliders set, so that one explorer serves all of those."""
    plain = {"c1": None, "c2": None, "epsilon": Settings().epsilon, "price": 0.0}
    return config.settings.replace(max_attributes=config.cap, **plain)


def _proven_sets(study: Study, settings: Settings, path: PathTables) -> set[Subset]:
    """The sets that are proven the best over their whole range of C2.

    The least objective is concave in C2, so a set that is the best at both ends of its range is
    the best between them. Going down from the highest C2, only each lower end is new.
    """
    ranges, cost_of = path.c2_ranges, path.problem.rules.cost_of

    def is_best_at(c2: float, model: Candidate) -> bool:
        certificate = study.result(settings.replace(c2=c2)).selection.certificate
        total = model.fit.objective + c2 * cost_of(model.attributes)
        return certificate.proven and total <= certificate.value * (1 + 2 * TIE)

    proven = takewhile(lambda span: is_best_at(span.low, span.model), ranges[: MOST_MODELS + 1])
    return {span.model.attributes for span in proven}


class PlaneExplorer(Explorer):
    """The explorer over C1, C2 and ε. `settings` come from `plane_settings`."""

    def __init__(self, studies: RecentStudies, settings: Settings, names: Names) -> None:
        super().__init__(studies.table, settings, names)
        self.plane = Plane(studies, settings, self._add_path, self._add_scores)
        self._recommended: Json | None = None

    def position(self, config: SelectorConfig) -> Json:
        """Where a user's settings put the sliders."""
        step = self.plane.step_of(config.settings)
        return step._asdict() | {"c2": config.settings.c2, "size": config.picked}

    def complete(self, asked: Settings, control: Control, stages: int = STAGES) -> None:
        """Take the steps at and around that of `asked` through so many `stages` of `Plane.fill`.

        A file has no server to ask for more. So the other values of ε then get their steps of C1
        too, as far as a short time allows.
        """
        centre = self.plane.step_of(asked)
        self.plane.fill(centre, control, stages=stages, with_centre=True)
        control = control.within(OTHER_EPSILONS_SECONDS)
        others = [step for step in self.plane.around(centre) if step.epsilon != centre.epsilon]
        for reached, step in product(range(1, stages + 1), others):  # each gets good sets first
            self.plane.fill(step, control, stages=reached)

    def recommend(self, config: SelectorConfig) -> None:
        """Mark the default model on the map, if it was chosen for this shape, loss and rules."""
        chosen, default = config.default.chosen, config.default
        self._recommended = None
        if chosen and default.answers(config.settings):
            there = SelectorConfig(self.table, chosen, default)
            if plane_settings(there).replace(time_limit=self.settings.time_limit) == self.settings:
                self._recommended = self.position(there) | {"label": "Recommended"}

    def _best_trade_off(self) -> Json | None:
        """The fewest attributes that score about as well on the folds as any on the map."""
        options = [
            (model["size"], -score, step, model["c2"])
            for step in list(self.plane.scores)
            for content in [self.feed.get(step)]
            for model, score in zip(
                content.get("models", ()), content.get("folds", ()), strict=False
            )
            if model["size"] and model.get("c2") is not None and score is not None
        ]
        if not options or len(self.plane.scores) < len(self.plane.c1s):
            return None
        enough = min(option[1] for option in options) + TOLERANCE_UNCAPPED
        *_, step, c2 = min(option for option in options if option[1] <= enough)
        return step._asdict() | {"c2": c2, "size": None, "label": "Best trade-off here"}

    def news(self, version: int) -> Json:
        """The new slices, and the point to mark on the map."""
        return super().news(version) | {"star": self._recommended or self._best_trade_off()}

    @cached_property
    def _total_per_c1(self) -> float:
        """What C1 is multiplied by to give the C2 at which a typical attribute's share is 1."""
        costs = (self.settings.costs.get(name, 1.0) for name in self._positions)
        return self.table.training_size / statistics.median([c for c in costs if c] or [1.0])

    def controls(self) -> Json:
        """The sliders for C1, ε and C2, and the map."""

        def slider(name: str, title: str, values: list[float], least: float) -> Json:
            words = {"name": name, "title": title, "hint": HINTS[name]}
            return words | {"steps": values, "limits": [least, 1e6]}

        sliders = [slider("c1", C1_TITLE, self.plane.c1s, 1e-9)]
        if self.plane.epsilons:
            sliders.append(slider("epsilon", EPSILON_TITLE, self.plane.epsilons, 0.0))
        price = {"title": C2_TITLE, "hint": HINTS["c2"], "shares": SHARES, "most": 1e15}
        price["boxHint"] = "C2 itself, as the command takes it. It grows with C1, at one share."
        return {
            "sliders": sliders,
            "price": price | {"of": "of the cost of errors", "totalPerC1": self._total_per_c1},
            "mapScore": self.table.target_type.primary_name,
            "scoreTitle": sentences.title(self.settings.metric),
            "sizeTitle": "Cost" if self.settings.costs else "Attributes",
        }

    def _scores(self, path: PathTables, model: Candidate) -> list[float | None]:
        score = model.validation.of(self.settings.metric)
        training = path.problem.training_metrics(model).of(self.settings.metric)
        return list(map(short, (score.value, score.low, score.high, training.value)))

    def _place(self, path: PathTables, model: Candidate) -> Json:
        c2 = path.c2_for(model)
        return {
            "size": path.problem.rules.cost_of(model.attributes),
            "handle": path.skipped_at(model) if c2 is None else c2,
            "c2": c2,
            "score": self._scores(path, model),
        }

    def place(self, result: Result) -> Json:
        """The model's size and scores, and where C2's handle stands for it."""
        own = result.searched
        path = PathTables(own.problem, own.selection.path).within(self.settings.cap)
        return self._place(path, own.model) | {"score": self._scores(path, result.model)}

    def _add_path(self, step: Step, study: Study) -> None:
        """Describe a step's path as a slice."""
        settings = self.plane.settings_at(step)
        result = study.result(settings.replace(c2=0.0))
        path = PathTables(result.problem, result.selection.path).within(settings.cap)
        ranges = {span.model.attributes: span for span in path.c2_ranges}
        proven, rules = _proven_sets(study, settings, path), result.problem.rules
        points: dict[Subset, PathPoint] = {}
        for point in (
            PathPoint(0, result.problem.candidate(rules.required), None, True),
            *path.points,
        ):
            points.setdefault(point.model.attributes, point)
        models, influences = [], Influences(result.problem.dataset)
        for attributes, point in list(points.items())[: MOST_MODELS + 1]:
            model = self.describe(showing(result, point.model), influences)
            if not attributes:  # its headline says it all, and the charts need not make room
                model["cautions"] = []
            model |= self._place(path, point.model) | {"isProven": point.proven}
            if span := ranges.get(attributes):
                model |= price_range(span.low, span.high, model["c2"], attributes in proven)
            models.append(model | {"units": rules.units_of(attributes)})
        baseline = short(result.model.validation.baseline(settings.metric))
        proofs = sentences.proofs_at_any_price(result.problem)
        folds = self._folds(step, models)
        self.feed.put(
            step, **step._asdict(), models=models, baseline=baseline, proofs=proofs, folds=folds
        )

    def _folds(self, step: Step, models: list[Json]) -> list[float | None]:
        """The cross-validated score of the best sets of each model's size, if it is known yet."""
        point = self.plane.scores.get(step)
        return [short(point.score(model["units"])) for model in models] if point else []

    def _add_scores(self, step: Step) -> None:
        if models := self.feed.get(step).get("models"):
            self.feed.put(step, folds=self._folds(step, models))
