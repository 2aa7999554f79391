"""The saved model of churn, and its part of a SQL query."""

from typing import Self

from pydantic import model_validator

from churnsift.core.model.classifier import Classifier
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.model.sql.dialects import Dialect, case
from churnsift.core.model.sql.query import curve_branches
from churnsift.core.model.sql.selects import ScoreSelect, nested, select
from churnsift.core.saved_model import SavedModel


class SavedClassifier(Classifier, SavedModel):
    """A model of churn as users hold it."""

    @model_validator(mode="after")
    def _predicts_churn(self) -> Self:
        if self.formula.spread or not self.origin.churn_rate:
            raise ValueError("its parts must agree on whether it predicts a number")
        return self


MODEL, PREDICTIONS = SavedClassifier, RiskScores


def sql_opening(model: Classifier, label: str, sql: Dialect) -> list[str]:
    """Say what the score means, and where the cut-off lies."""
    cut_off = "" if model.cut_off is None else f" Above {model.cut_off!r}, expect churn."
    return [
        f"Churn score from churnsift, for {sql.title}.",
        f"A higher score is a higher {model.subject}.{cut_off}",
        "It is the average customer's score, plus points for each attribute.",
    ]


def sql_results(
    model: Classifier, scores: ScoreSelect, sql: Dialect, probability: bool
) -> list[str]:
    """The scores, with the calibrated probability if that is asked for."""
    if not probability:
        return scores.lines()
    calibration = model.calibration
    odds = [value + calibration.shift for value in calibration.log_odds]
    pieces = [("s.score IS NULL", "NULL"), *curve_branches("s.score", calibration.knots, odds, sql)]
    curve = case("", pieces, [sql.number(odds[-1])])
    risk = ["1 / (1 + EXP(-(", *(f"  {line}" for line in curve), ")))"]
    lines = select({"probability": risk}, nested(scores.lines(), "s", sql))
    return [lines[0], "  s.*,", *lines[1:]]
