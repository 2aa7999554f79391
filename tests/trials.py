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


def uneven_trial(rows=6000, seed=0, held=0.5, varies=True):
    """A trial and each row's true uplift. The offer keeps those with a high fee, and drives away
    the long idle; or, unless it `varies`, keeps 8 in 100 of everybody. Risk goes by the months."""
    rng = np.random.default_rng(seed)
    frame = trial(rows, seed + 1_000).drop(columns=["call", "churn"])
    frame["idle"] = rng.integers(0, 100, rows)
    uplift = np.where(frame["idle"] >= 80, -0.2, np.where(frame["fee"] > 55, 0.28, 0.02))
    uplift = uplift if varies else np.full(rows, 0.08)
    is_called = rng.random(rows) >= held
    left = rng.random(rows) < 0.65 - frame["months"] / 170 - uplift * is_called
    return frame.assign(call=np.where(is_called, "yes", "control"), churn=left.astype(int)), uplift


def harmful(everybody):
    """A trial whose offer keeps nobody, and drives away everybody or only those on one plan."""
    frame = trial(8000, save_rate=0)
    is_exposed = (frame["call"] == "yes") & (everybody | (frame["plan"] == "Plus"))
    is_lost = np.random.default_rng(5).random(len(frame)) < (0.1 if everybody else 0.4)
    return frame.assign(churn=frame["churn"] | (is_exposed & is_lost))
