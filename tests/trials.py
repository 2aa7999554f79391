"""Made-up campaigns whose true effect is known."""

import numpy as np
import pandas as pd


def trial(rows=4000, seed=0, save_rate=0.3, held=0.5, by_risk=False):
    """About 30% leave without a call. With `by_risk`, the riskier are likelier to be called."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "customer_id": [f"{k:05}" for k in range(rows)],
            "months": rng.integers(1, 60, rows),
            "fee": rng.normal(50, 15, rows).round(2),
            "plan": rng.choice(["Basic", "Plus", "Top"], rows),
        }
    )
    risk = 0.5 - frame["months"] / 150
    is_called = rng.random(rows) < (2 * risk if by_risk else 1 - held)
    left = rng.random(rows) < risk * (1 - save_rate * is_called)
    return frame.assign(call=np.where(is_called, "yes", "control"), churn=left.astype(int))


def apart(frame):
    """The call list, the control group, and a later file in another order."""
    listed = frame.drop(columns="churn")
    later = frame.drop(columns="call").sample(frac=1, random_state=0)
    return listed[frame["call"] == "yes"], listed[frame["call"] == "control"], later
