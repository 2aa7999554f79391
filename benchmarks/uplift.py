"""Whom the offer keeps: at most four attributes, against causalml on all attributes."""

import logging
import re
import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import churnsift
from benchmarks.measure import DATA, print_header, print_row
from churnsift.core.features.folds import known_rows
from churnsift.core.metrics.base import POINTS
from churnsift.core.table.table import Table
from churnsift.core.targets.uplift.qini import qini

COUNT, SEEDS, ROWS, COLUMNS = 4, (0, 1, 2), 20_000, 12
SAME = "the same for all"
WITHOUT_A_DIFFERENCE = (
    (3_000, 0.5, 200),
    (3_000, 0.9, 200),
    (20_000, 0.5, 60),
)  # rows, share, runs
# The uplift, from four of the standard normal columns. Two others drive the risk.
EFFECTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "steps": lambda x: 0.12 * (x[2] > 0.3) - 0.09 * (x[3] > 0.8),
    "slopes": lambda x: 0.03 + 0.04 * x[2] - 0.03 * x[3] + 0.02 * x[4] + 0.02 * x[0],
    "a pair": lambda x: 0.18 * (x[2] > 0) * (x[3] > 0),
    SAME: lambda x: np.full(x.shape[1], 0.05),
}
MADE_UP = [(name, 0.5) for name in EFFECTS if name != SAME] + [("steps", 0.85)]


def _made_up(
    effect: str, treated_share: float, seed: int, rows: int = ROWS
) -> tuple[Table, np.ndarray]:
    """A trial, and each row's true uplift."""
    rng = np.random.default_rng(seed)
    x, treated = rng.normal(size=(COLUMNS, rows)), rng.random(rows) < treated_share
    risk = 0.1 + 0.6 / (1 + np.exp(0.7 + x[0] - 0.8 * x[1]))
    with_offer = (risk - EFFECTS[effect](x)).clip(0.01, 0.99)
    frame = pd.DataFrame(x.T.round(3)).add_prefix("x")
    frame["call"] = np.where(treated, "yes", "control")
    frame["churn"] = rng.random(rows) < np.where(treated, with_offer, risk)
    return churnsift.read_table(frame, treatment="call", seed=seed), risk - with_offer


def _hillstrom(mail: str, seed: int) -> tuple[Table, None]:
    """One e-mail against none. Not visiting counts as churn, and later outcomes are dropped."""
    groups = {"treatment": "segment", "treated": f"{mail} E-Mail", "drop": ["conversion", "spend"]}
    source = DATA / "campaigns" / "hillstrom.csv"
    return churnsift.read_table(source, target="visit", positive="0", seed=seed, **groups), None


def _methods(table: Table, seed: int) -> Iterator[np.ndarray]:
    """Each method's scores of the test rows, fitted on training and validation rows."""
    from causalml.inference.meta import BaseXClassifier
    from causalml.inference.tree import UpliftRandomForestClassifier

    frame, known, test = table.frame, known_rows(table), table.split.test
    model = churnsift.fit(table, max_attributes=COUNT).keep()
    yield model.formula.scores(frame.iloc[test])
    x = pd.get_dummies(frame[[column.name for column in table.attributes]]).to_numpy(float)
    groups, stayed = np.where(table.treated, "treated", "control"), 1 - table.churned
    trees = {"learning_rate": 0.05, "max_leaf_nodes": 15, "random_state": seed}
    learners = HistGradientBoostingClassifier(**trees), HistGradientBoostingRegressor(**trees)
    share = np.full(len(x), np.mean(groups[known] == "treated"))
    peer = BaseXClassifier(*learners, control_name="control")
    peer.fit(x[known], treatment=groups[known], y=stayed[known], p=share[known])
    yield peer.predict(x[test], p=share[test]).ravel()
    forest = UpliftRandomForestClassifier("control", n_estimators=100, random_state=seed, n_jobs=2)
    forest.fit(x[known], treatment=groups[known], y=stayed[known])
    yield forest.predict(x[test]).ravel()
    untreated = known[groups[known] == "control"]
    risk = HistGradientBoostingClassifier(**trees).fit(x[untreated], table.churned[untreated])
    yield risk.predict_proba(x[test])[:, 1]


def _split(table: Table, truth: np.ndarray | None, seed: int) -> list[tuple[float, float]]:
    """Each method's Qini per 1,000 test rows, and its seconds."""
    test, results, start = table.split.test, [], time.perf_counter()
    for scores in _methods(table, seed):
        took = time.perf_counter() - start
        uplifts = table.responses / POINTS if truth is None else truth
        area = qini(scores, uplifts[test], np.ones(len(test)))
        results.append((1000 * area.value, took))
        start = time.perf_counter()
    return results


def false_claims() -> None:
    print_header(
        "The same for all", "Trials", "Refused as not random", "With attributes", "Claimed"
    )
    for rows, share, runs in WITHOUT_A_DIFFERENCE:
        refused = chosen = claimed = 0
        for seed in range(2_000, 2_000 + runs):
            try:
                analysis = churnsift.fit(_made_up(SAME, share, seed, rows)[0])
            except churnsift.InputError:
                refused += 1
                continue
            chosen += bool(analysis.attributes)
            claimed += bool(re.search(r"says? whom the offer", repr(analysis)))
        print_row([f"{rows:,} rows, {share:.0%} called", runs, refused, chosen, claimed])


def main() -> None:
    logging.getLogger("causalml").setLevel(logging.ERROR)
    _split(*_made_up("steps", 0.5, 9), 9)  # so that no import is timed
    trials = {f"`hillstrom`, {m.lower()}": (_hillstrom, m) for m in ("Womens", "Mens")}
    trials |= {f"Made up: {e}, {s:.0%} called": (_made_up, e, s) for e, s in MADE_UP}
    methods = "Ours", "X-learner", "Uplift forest", "By risk"
    print_header("Qini per 1,000", *methods, "Our time", "The forest's", "Ratio")
    for name, (make, *arguments) in trials.items():
        splits = np.array([_split(*make(*arguments, seed), seed) for seed in SEEDS])
        areas, times = splits.mean(axis=0).T
        speed = f"{times[0]:.1f} s", f"{times[2]:.1f} s", f"{times[2] / times[0]:.1f}×"
        print_row([name, *(f"{area:z.1f}" for area in areas), *speed])
    false_claims()
