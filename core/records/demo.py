"""Made-up records of a streaming service, whose true drivers are known."""

import numpy as np
import pandas as pd

NAME, TITLE = "records", "Streaming service"
DESCRIPTION = (
    "2,500 made-up accounts in three files of dated records. Who leaves next month depends on the "
    "plan, the latest hours watched and the last 30 days' complaints."
)


def files() -> dict[str, bytes]:
    """Customer facts, snapshots and a log, as CSV."""
    rng, n = np.random.default_rng(17), 2500
    ends = pd.date_range("2024-01-31", "2025-06-30", freq="ME").to_numpy().astype("M8[D]")
    names = np.array([f"A{number:05d}" for number in rng.permutation(40_000)[:n]])
    plan = rng.choice(["Monthly", "Yearly", "Family"], n, p=[0.5, 0.3, 0.2])
    joined = ends[0] + rng.integers(-400, 500, n)
    cancelled = np.full(n, "NaT", "M8[D]")
    appetite, temper, fee = rng.gamma(4, 5, n), rng.gamma(1.5, 0.25, n), rng.integers(8, 20, n)
    usage, complaints = [], []
    for end in ends:
        active = np.flatnonzero((joined <= end) & ~(cancelled <= end))
        hours = (appetite[active] * rng.gamma(3, 1 / 3, len(active))).round(1)
        devices = 1 + rng.poisson(0.8, len(active))
        month = {"account_id": names[active], "month_end": end, "hours": hours}
        usage.append(pd.DataFrame(month | {"devices": devices, "bill": fee[active] + 0.99}))
        counts = rng.poisson(temper[active])
        complainers = np.repeat(active, counts)
        raised = np.maximum(end - rng.integers(0, 28, len(complainers)), joined[complainers])
        topic = rng.choice(["billing", "playback", "content"], len(complainers))
        complaints.append(
            pd.DataFrame({"account_id": names[complainers], "raised": raised, "topic": topic})
        )
        odds = -2.9 + 1.3 * (plan[active] == "Monthly") - 0.085 * hours + 0.85 * counts
        leaving = active[odds + rng.logistic(size=len(active)) > 0]
        cancelled[leaving] = end + rng.integers(1, 29, len(leaving))
    accounts = {
        "account_id": names,
        "joined": joined,
        "plan": plan,
        "country": rng.choice(["Ireland", "Portugal", "Norway"], n),
        "cancelled": np.where(cancelled <= ends[-1], cancelled, np.datetime64("NaT")),
    }
    frames = {
        "accounts.csv": pd.DataFrame(accounts),
        "monthly_usage.csv": pd.concat(usage),
        "complaints.csv": pd.concat(complaints).sort_values("raised", kind="stable"),
    }
    return {name: frame.to_csv(index=False).encode() for name, frame in frames.items()}
