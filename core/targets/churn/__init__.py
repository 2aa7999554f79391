"""Churn: a label with two classes, those who left and those who stayed.

This file declares the target type: its metrics, the options that it ignores, and in `lacks` the
features that do not apply to it. It offers campaigns, checks and slides, and lacks only use as a
customer value. The folder's modules implement `targets/parts.py`.
"""

from typing import TYPE_CHECKING

from churnsift.core.targets.base import TargetType

if TYPE_CHECKING:  # mypy then compares each module with its protocol
    from churnsift.core.targets.churn import (
        fitting,
        labels,
        listing,
        metrics,
        model,
        report,
        wording,
    )
    from churnsift.core.targets.parts import Parts

    _PARTS: Parts = labels, metrics, fitting, model, listing, wording, report


CHURN = TargetType(
    name="churn",
    task="classification",
    estimator_type="classifier",
    primary_metric="auc",
    secondary_metric="balanced-accuracy",
    chance=0.5,
    noise_gain=1.0,
    aims=("balanced-accuracy", "auc", "accuracy"),
    measures=("balanced-accuracy", "auc", "accuracy", "f1", "precision", "recall", "lift"),
    fixed_settings={},
    unused_options=("epsilon", "treatment", "treated", "untreated"),
    unused_methods=("lasso",),
    lacks={"customer value": "That model predicts churn, not a value. Give a model of a number."},
)
