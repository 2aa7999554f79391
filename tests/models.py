"""Fixtures: made-up customers, and final models fitted on them."""

import numpy as np
import pandas as pd
import pytest

from churnsift.core.schema.options import TableOptions
from churnsift.core.settings import Settings
from churnsift.core.study.final_model import keep_model
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table
from support import INPUTS

AS_DATES = {"calendar": ("renewal",)}  # so that these models score a file of any size


def make_customers(rows, seed=0, offset=-1.5):
    """Made-up customers with every kind of column, and their true churn probabilities."""
    rng = np.random.default_rng(seed)
    months, fee = rng.integers(1, 72, rows), rng.normal(50, 15, rows).round(2)
    plan, days = rng.choice(["Basic", "Plus", "Família Max"], rows), rng.integers(0, 900, rows)
    blank = rng.random(rows) < 0.1
    log_odds = offset - (months - 36) / 18 + (fee - 50) / 25 + (plan == "Basic") + days / 900
    risk = 1 / (1 + np.exp(-log_odds))
    frame = pd.DataFrame(
        {
            "customer_id": [f"K{seed}-{k:06d}" for k in rng.permutation(rows)],
            "months": months,
            "fee": np.where(blank, np.nan, fee),
            "plan": np.where(rng.random(rows) < 0.05, None, plan),
            "renewal": np.datetime64("2021-01-01") + days,
            "churn": np.where(rng.random(rows) < risk, "Yes", "No"),
        }
    )
    return frame, risk


def keep(source, options=None, **settings):
    options = TableOptions(**options or {})
    table = load_table(source, options)
    settings.setdefault("max_attributes", len(table.attributes))
    return keep_model(Study(table, Settings(**settings)).run().result())


@pytest.fixture(scope="session")
def customers():
    return make_customers


@pytest.fixture(scope="session", name="keep")
def keep_fixture():
    return keep


@pytest.fixture(scope="session")
def lines():
    return keep(make_customers(3000)[0], AS_DATES)


@pytest.fixture(scope="session")
def curves():
    return keep(make_customers(3000)[0], AS_DATES, shape="curves", loss="squared")


@pytest.fixture(scope="session")
def pairs():
    return keep(make_customers(3000)[0], AS_DATES, shape="pairs", loss="squared", c1=0.5)


@pytest.fixture(scope="session")
def together():
    """A result on made-up customers, whose price change matters only with their plan."""
    settings = Settings(shape="pairs", loss="squared", c1=0.2, max_attributes=3)
    return Study(load_table(INPUTS / "only_together.csv"), settings).run().result()
