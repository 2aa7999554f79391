"""Made-up exports with the faults of real ones, and the ways to fit and score them."""

import io

import numpy as np
import pandas as pd

from support import churnsift, churnsift_json


def members(rows=2000, seed=0, **drivers):
    """Churn follows `years`, `tickets` and the log-odds in `drivers`."""
    rng = np.random.default_rng(seed)
    years, tickets = rng.integers(0, 20, rows), rng.poisson(2, rows)
    log_odds = -1.5 - (years - 10) / 6 + (tickets - 2) / 2 + sum(drivers.values())
    return pd.DataFrame(
        {
            "member_no": [f"M{seed}-{k:05d}" for k in range(rows)],
            "years": years,
            "tickets": tickets,
            "visits": rng.normal(30, 8, rows).round(1),
            "attrition": (rng.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int),
        }
    )


def coin_flips(seed, people=400, months=8):
    """Noise: each member keeps their branch, their device and a random label, month after month."""
    rng = np.random.default_rng(seed)
    once = pd.DataFrame(
        {
            "member_no": [f"M{k:05d}" for k in range(people)],
            "branch": rng.integers(0, 50, people).astype(str),
            "device": rng.integers(0, 45, people).astype(str),
            "attrition": rng.integers(0, 2, people),
        }
    ).assign(branch=lambda f: "B" + f["branch"], device=lambda f: "D" + f["device"])
    periods = pd.DataFrame({"period": pd.date_range("2024-01-31", periods=months, freq="ME")})
    frame = once.merge(periods, how="cross")
    return frame.assign(visits=rng.normal(30, 8, len(frame)).round(1))


def snapshots(seed, people=900, months=10):
    """A row for each member and month, up to the month in which they leave."""
    rng, frames, present = np.random.default_rng(seed), [], np.arange(people)
    for period in pd.date_range("2024-01-31", periods=months, freq="ME"):
        idle = rng.exponential(12, len(present)).round()
        left = rng.random(len(present)) < 1 / (1 + np.exp(4.2 - idle / 12))
        frames.append(
            pd.DataFrame(
                {
                    "member_no": [f"M{k:05d}" for k in present],
                    "period": period,
                    "last_seen": period - pd.to_timedelta(idle, "D"),
                    "tickets": rng.poisson(2, len(present)),
                    "attrition": left.astype(int),
                }
            )
        )
        present = present[~left]
    return pd.concat(frames, ignore_index=True)


def saved(frame, folder, name="table.csv"):
    frame.to_csv(path := folder / name, index=False)
    return path


def fitted(frame, folder, *options):
    """What the command prints, and the path of its model."""
    model = folder / "model.json"
    return churnsift_json("fit", saved(frame, folder), "--out", model, *options), model


def listed(model, frame, *options):
    status, out, err = churnsift("score", model, saved(frame, model.parent, "new.csv"), *options)
    assert status == 0, err
    return pd.read_csv(io.StringIO(out))


def refusal(*arguments):
    status, out, err = churnsift(*arguments)
    assert (status, out) == (2, "")
    return err


def roles(table):
    return {column.name: column.role for column in table.columns}


def risky_table(seed=0):
    """It has all that a first reading must allow for: repeats, weights, a leak and a date."""
    frame, rng = members(300, seed), np.random.default_rng(seed + 50)
    left = frame["attrition"] == 1
    frame = frame.assign(
        box_returned=(left & (rng.random(300) < 0.6)).astype(int),
        sample_weight=np.where(left, 1, 4),
        joined=pd.Timestamp("2024-06-30") - pd.to_timedelta(rng.integers(0, 900, 300), "D"),
        town=rng.choice(["North", "South"], 300),
    )
    return pd.concat([frame, frame[:60]], ignore_index=True)
