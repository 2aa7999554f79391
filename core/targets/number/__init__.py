"""A number, such as a customer's spend, which support vector regression predicts.

This file declares the target type: its metrics, the options that it ignores or fixes, and in
`lacks` the features that do not apply to it, such as campaigns, checks and slides. The folder's
modules implement `targets/parts.py`.
"""

from typing import TYPE_CHECKING

from churnsift.core.targets.base import TargetType

if TYPE_CHECKING:  # mypy then compares each module with its protocol
    from churnsift.core.targets.number import (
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


_NO_CHURN = "This model predicts a number, not churn, so"
_NO_CAMPAIGN = f"{_NO_CHURN} it has no leavers and no campaign. Leave that option out."

NUMBER = TargetType(
    name="number",
    task="regression",
    estimator_type="regressor",
    primary_metric="r2",
    secondary_metric="mae",
    chance=0.0,
    noise_gain=10.0,
    aims=("r2",),
    measures=("r2", "mae", "rmse"),
    fixed_settings={"class_weight": "none", "metric": "r2", "rule": "sign"},
    unused_options=("positive", "inactive_days", "treatment", "treated", "untreated"),
    unused_methods=(
        *("lp-svm-gaussian", "clamping-mlp", "minmax", "fsv", "socp", "milp", "genetic"),
        "l1-logistic",
    ),
    lacks={
        "base rate": f"{_NO_CHURN} it has no base rate.",
        "call list": _NO_CAMPAIGN,
        "campaign": _NO_CAMPAIGN,
        "check": f"{_NO_CHURN} it cannot be checked. Score the file instead: that gives its errors "
        "there.",
        "kkt": "The paper's single-level model counts rows that are right, so it predicts no "
        "number.",
        "leavers": f"{_NO_CHURN} it knows of nobody who has left.",
        "present": "Present shows whom to call, so it does not apply to a number.",
        "probability": f"{_NO_CHURN} it gives no probability.",
        "slides": f"{_NO_CHURN} it has no slides. End the name in .html.",
    },
)
