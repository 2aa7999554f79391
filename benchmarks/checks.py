"""How often `churnsift check` raises a false alarm, and how often it names a real change."""

import pandas as pd

import churnsift
from benchmarks.measure import DATA, print_header, print_row
from tests.later import model_of, month

RUNS, CHANGED_RUNS, HALVINGS = 400, 100, 40
SIZES = ((1000, 1000), (3000, 3000), (6000, 6000), (2000, 20_000))
TABLES = ("telco", "card_churn", "bank_churn", "bigml", "iranian", "hr_attrition")


def _made_up(trained: int, later: int) -> list[str]:
    alarms = regions = drivers = 0
    for seed in range(RUNS):
        model = model_of(month(trained, 10_000 + seed))
        alarms += model.check(month(later, 20_000 + seed))["verdict"] != "holds"
        if seed < CHANGED_RUNS:
            found = model.check(month(later, 30_000 + seed, north=1.15, calls=0, aged=6))
            regions += any(
                segment["changed"] and segment["value"] == "North" for segment in found["segments"]
            )
            drivers += any(
                text.startswith("'calls'") and "effect" in text for text in found["notices"]
            )
    shares = (f"{count / CHANGED_RUNS:.0%}" for count in (regions, drivers))
    return [f"{trained:,}", f"{later:,}", f"{alarms} of {RUNS}", *shares]


def _halves(name: str) -> list[str]:
    frame, alarms = pd.read_csv(DATA / "churn" / f"{name}.csv", dtype=str, keep_default_na=False), 0
    for seed in range(HALVINGS):
        rows = frame.sample(frac=1, random_state=seed)
        first, second = (rows[k::2].to_csv(index=False).encode() for k in (0, 1))
        asked = {"max_attributes": 3 + seed % 3, "shape": ("linear", "curves")[seed % 2]}
        model = churnsift.fit(first, loss="squared", time_limit=2, **asked).keep()
        alarms += model.check(second)["verdict"] != "holds"
    return [f"`{name}`", f"{alarms} of {HALVINGS}"]


def main() -> None:
    print_header(
        "Rows in the model's table", "Rows checked", "False alarms", "Region named", "Driver named"
    )
    for sizes in SIZES:
        print_row(_made_up(*sizes))
    print_header("Table", "False alarms")
    for name in TABLES:
        print_row(_halves(name))


if __name__ == "__main__":
    main()
