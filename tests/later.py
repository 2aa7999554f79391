"""Made-up customers of one month or another, with what has changed since."""

import numpy as np
import pandas as pd

REGIONS = ["North", "South", "East", "West", "Centre", "Coast"]


def month(rows, seed, north=0.0, calls=1.0, aged=0, everyone=0.0):
    """About 5% leave. `usage` and `channel` matter too, but the models below leave them out."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "customer_id": [f"K{seed}-{k}" for k in range(rows)],
            "tenure": rng.integers(1, 72, rows),
            "calls": rng.poisson(1.5, rows),
            "plan": rng.choice(["A", "B", "C"], rows),
            "region": rng.choice(REGIONS, rows),
            "channel": rng.choice(list("abcdefgh"), rows),
            "fee": rng.normal(50, 15, rows).round(2),
            "usage": rng.normal(size=rows).round(2),
            "sex": rng.choice(["F", "M"], rows),
        }
    )
    frame["tenure"] += aged
    log_odds = -3.7 + everyone - (frame["tenure"] - 36) / 30 + calls * (frame["calls"] - 1.5) / 2
    log_odds += 0.8 * (frame["plan"] == "A") + north * (frame["region"] == "North")
    log_odds += 0.3 * (frame["usage"] + (frame["channel"] < "c"))
    return frame.assign(churn=np.where(rng.random(rows) < 1 / (1 + np.exp(-log_odds)), "Yes", "No"))


def model_of(frame, **options):
    import churnsift

    asked = {"require": ["tenure", "calls", "plan"], "max_attributes": 3, "jobs": 1}
    return churnsift.fit(frame, **asked | options).keep()


def after_campaign(model, frame, save_rate=0.7):
    """The month with the riskiest quarter called, but for a control group, and many thus saved."""
    rng = np.random.default_rng(len(frame))
    is_listed = model.score(frame)["rank"].to_numpy() <= len(frame) / 4
    call = np.where(is_listed, rng.choice(["yes", "control"], len(frame), p=[0.9, 0.1]), "no")
    is_saved = (call == "yes") & (rng.random(len(frame)) < save_rate)
    return frame.assign(call=call, churn=frame["churn"].mask(is_saved, "No"))
