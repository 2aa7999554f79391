"""The tables that benchmarks run on."""

from functools import cache
from typing import Any

from benchmarks.measure import DATA
from churnsift.core.schema.options import TableOptions
from churnsift.core.selection.prepare import make_problem
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.load import load_table
from churnsift.core.table.table import Table

OPTIONS: dict[str, dict[str, Any]] = {
    "sonar": {"positive": "M"},
    "spambase": {"positive": "1"},
    "colon": {"positive": "1"},
    "gym": {"target": "Churn", "drop": ("Churn_label",)},  # the label again, in words
    "hr_left": {"target": "left"},
    "waze": {"target": "label", "positive": "churned"},
    "kdd2009_sample": {"target": "churn", "drop": ("appetency", "upselling")},  # other labels
    "insurance_charges": {"target": "charges", "task": "regression"},
    "auto_clv": {"target": "Customer_Lifetime_Value", "task": "regression"},
    "bike_hour": {"target": "cnt", "task": "regression"},
}
C1S = {"1": 1.0, "default": None}


@cache
def table(name: str, seed: int = 0) -> Table:
    options = TableOptions(seed=seed, **OPTIONS.get(name, {}))
    if name.endswith(" demo"):
        return load_table(DEMOS[name.removesuffix(" demo")].make(), options)
    return load_table(next(DATA.glob(f"*/{name}.*")), options)


def problem(name: str, **settings: object) -> SelectionProblem:
    return make_problem(table(name), Settings.checked(**settings))
