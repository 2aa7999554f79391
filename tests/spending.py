"""Made-up customers with a number to predict."""

import numpy as np
import pandas as pd

SPEND = {"target": "spend", "task": "regression"}


def spenders(rows=400, seed=0):
    """Spend follows the plan and the months, and large spenders vary more."""
    rng = np.random.default_rng(seed)
    plan, months = rng.choice(["Basic", "Plus", "Max"], rows), rng.integers(1, 72, rows)
    usual = 100 + 6 * months + 150 * (plan == "Plus") + 500 * (plan == "Max")
    calls = rng.poisson(2, rows)
    return pd.DataFrame(
        {
            "customer_id": [f"C{seed}-{k:05}" for k in range(rows)],
            "plan": plan,
            "months": months,
            "calls": calls,
            "score_of_survey": rng.normal(7, 1, rows).round(2),
            "left": np.where(calls + rng.logistic(size=rows) > 3, "Yes", "No"),
            "spend": (usual * rng.gamma(12, 1 / 12, rows)).round(2),
        }
    )
