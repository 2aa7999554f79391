"""An offer's uplift: by how much it lowers a customer's chance of leaving.

The table is a randomised trial with a churn label. `responses.py` turns each row into a noisy,
unbiased estimate of its own uplift, and a regression on those finds whom the offer keeps. This file
declares the target type, and the folder's modules implement `targets/parts.py`.
"""

from typing import TYPE_CHECKING

from churnsift.core.targets.base import TargetType
from churnsift.core.targets.number import NUMBER

if TYPE_CHECKING:  # mypy then compares each module with its protocol
    from churnsift.core.targets.parts import Parts
    from churnsift.core.targets.uplift import (
        fitting,
        labels,
        listing,
        metrics,
        model,
        report,
        wording,
    )

    _PARTS: Parts = labels, metrics, fitting, model, listing, wording, report


_NO_RISK = "This model predicts the offer's effect, not churn, so"

UPLIFT = TargetType(
    name="uplift",
    task="uplift",
    estimator_type="regressor",
    primary_metric="qini",
    secondary_metric="top-uplift",
    chance=0.0,
    noise_gain=10.0,
    aims=("qini",),
    measures=("qini", "top-uplift"),
    fixed_settings={
        "class_weight": "none",
        "metric": "qini",
        "rule": "sign",
        "loss": "squared",  # with ε = 0, it aims at the mean, which alone is the uplift
        "epsilon": 0.0,
    },
    unused_options=(),
    unused_methods=NUMBER.unused_methods,
    lacks={
        "base rate": f"{_NO_RISK} it has no base rate. Give a sample's weights instead.",
        "campaign": f"{_NO_RISK} that does not apply. Leave it out.",
        "check": f"{_NO_RISK} it cannot be checked. Measure its campaign instead.",
        "customer value": f"{_NO_RISK} it gives no value. Give a model of a number.",
        "kkt": "The paper's single-level model counts rows that are right, so it finds no uplift.",
        "present": "Present shows who leaves, not whom an offer keeps. Campaign has the slides.",
        "probability": f"{_NO_RISK} it gives no probability.",
    },
    implied_by=("treatment", "treated", "untreated"),
    faintness=5,
    may_be_empty=True,
)
