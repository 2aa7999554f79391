"""The bilevel selector's model beside LP-SVM's: how they differ, and which to keep."""

from dataclasses import dataclass

import pandas as pd

from churnsift.core.base.wording import at_most, counted
from churnsift.core.comparison.head_to_head import HeadToHead
from churnsift.core.evaluation.alternatives import Alternatives
from churnsift.core.metrics.base import Z, formatted
from churnsift.core.report.text.trust import SHAPES, share_text
from churnsift.core.schema.display import REAL, Names
from churnsift.core.study.result import Result

BILEVEL, LP_SVM = "the bilevel selector's", "LP-SVM's"


@dataclass(frozen=True)
class Selectors:
    """Both selectors' results on one table, and their contest, if the table allowed one."""

    bilevel: Result
    lp_svm: Result
    contest: HeadToHead | None  # with the bilevel selector first

    def _size(self, result: Result) -> tuple[float, int]:
        return result.problem.rules.cost_of(result.model.attributes), len(result.attributes)

    @property
    def _decision(self) -> tuple[bool, str]:
        """Whether to keep the bilevel selector's model, and why."""
        contest, ours, theirs = self.contest, self._size(self.bilevel), self._size(self.lp_svm)
        if contest and contest.is_clear:
            is_ahead, why = contest.lead > 0, "it scores higher by more than chance"
            extra = ours[1] - theirs[1] if is_ahead else theirs[1] - ours[1]
            if extra > 0:
                why += f", though it needs {counted(extra, 'more attribute')}"
            return is_ahead, why
        level = "the scores differ by no more than chance"
        level = level if contest else "the scores could not be compared"
        if not (ours[1] and theirs[1]):
            return bool(ours[1]), f"{level}, and the other uses no attribute"
        if ours == theirs:
            return False, f"{level}, and its search is the quicker to repeat"
        is_cheaper = ours[0] != theirs[0] and not self.bilevel.problem.rules.even
        saving = "its attributes cost less" if is_cheaper else "it needs fewer attributes"
        return ours < theirs, f"{level}, and {saving}"

    @property
    def has_signal(self) -> bool:
        """Whether either model clearly beats chance on validation rows."""
        return any(result.model.validation.has_signal for result in (self.bilevel, self.lp_svm))

    @property
    def keeps_bilevel(self) -> bool:
        """Whether the advice is to keep the bilevel selector's model."""
        return self._decision[0]

    @property
    def advice(self) -> str:
        """Which model to keep, and why."""
        keeps_bilevel, why = self._decision
        text = f"Keep {BILEVEL if keeps_bilevel else LP_SVM} model: {why}."
        if not self.has_signal:
            return (
                "Rely on neither model yet. The signal is too weak, or the validation rows too "
                "few, to show that either beats chance."
            )
        shapes = [SHAPES[result.settings.shape] for result in (self.bilevel, self.lp_svm)]
        if self.contest and self.contest.is_clear and shapes[0] != shapes[1]:
            kept, other = shapes if keeps_bilevel else shapes[::-1]
            text += f" That may be because it has {kept} and the other has {other}."
        if {*self.bilevel.attributes} == {*self.lp_svm.attributes}:
            return f"Both selectors choose the same attributes. {text}"
        return text

    def table(self, names: Names = REAL) -> pd.DataFrame:
        """A row for each model: its shape, its own attributes, and its score in the contest."""
        kind, results = self.bilevel.table.target_type, (self.bilevel, self.lp_svm)
        columns = {
            "Selector": ["Bilevel", "LP-SVM"],
            "Model": [
                f"{counted(len(r.attributes), 'attribute')}, with {SHAPES[r.settings.shape]}"
                for r in results
            ],
            "Only this one has": [
                names.joined(name for name in one.attributes if name not in other.attributes) or "–"
                for one, other in (results, results[::-1])
            ],
        }
        if self.contest:
            scores = [formatted(score, kind.primary_metric) for score in self.contest.scores]
            columns[f"Held-out {kind.primary_name}"] = scores
        return pd.DataFrame(columns)

    def shared(self, names: Names = REAL) -> str:
        """A sentence on the attributes that both models have."""
        both = [name for name in self.bilevel.attributes if name in self.lp_svm.attributes]
        return f"Both have {names.joined(both)}." if both else "They share no attribute."

    @property
    def difference(self) -> str:
        """Sentences on the difference in score, and on how it was measured."""
        kind, contest = self.bilevel.table.target_type, self.contest
        if contest is None:
            return "Too few folds could be finished to compare the scores: too few rows, or time."
        metric = kind.primary_metric
        baseline = formatted(self.bilevel.model.validation.baseline(metric), metric)
        return (
            f"The bilevel selector is {abs(contest.lead):.4f} "
            f"{'behind' if contest.lead < 0 else 'ahead'} in {kind.primary_name}, and chance alone "
            f"could give {Z * contest.error:.4f}. On each of "
            f"{counted(contest.folds, 'fold')}, both chose again and were scored on rows that "
            f"neither had seen, where guessing scores about {baseline}. Test rows took no "
            "part."
        )


def standing(found: Alternatives, shape: str) -> str:
    """A sentence on whether the bilevel selector's set is among the near-best of its count."""
    near_best, model = found.near_best, found.model
    lost = near_best.gain_lost(model.attributes, model.fit.objective)
    sets = f"sets of {counted(len(model.attributes), 'attribute')} with {SHAPES[shape]}"
    so_far = "" if near_best.complete else " found so far"
    if not lost:
        return f"Of all {sets}{so_far}, the bilevel selector's fits the training rows best."
    within = f"within {share_text(near_best.question.share)} of the best fit to the training rows"
    among = "among" if found.is_near_best else "not among"
    cost = f"{at_most(lost, 1)} of the best set's gain" if lost <= 1 else "all of that set's gain"
    return (
        f"The bilevel selector's set is {among} the near-best {sets}{so_far}, which come {within}. "
        f"It gives up {cost}."
    )
