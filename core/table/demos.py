"""Made-up tables whose true drivers are known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.schema.options import DEFAULTS, TableOptions


@dataclass(frozen=True)
class Demo:
    """A synthetic table for trying the product, with the attributes that really drive it."""

    title: str
    description: str
    drivers: tuple[str, ...]  # strongest first
    make: Callable[[], pd.DataFrame]
    options: TableOptions = DEFAULTS


def _standardised(values: np.ndarray) -> Floats:
    return (values - values.mean()) / values.std()


def _labels(risk: Floats, churners: int, rng: np.random.Generator) -> np.ndarray:
    """A logistic model, with its intercept set to give exactly this many churners."""
    noisy = risk + rng.logistic(size=len(risk))
    return np.where(noisy >= np.sort(noisy)[-churners], "Yes", "No")


def _subscription() -> pd.DataFrame:
    rng, n = np.random.default_rng(7), 3000
    months = np.clip(rng.gamma(1.7, 14, n).round(), 1, 96)
    contract = rng.choice(["Monthly", "One year", "Two years"], n, p=[0.52, 0.28, 0.2])
    calls = rng.poisson(rng.gamma(2, 0.8, n))
    fee = np.clip(rng.normal(48, 15, n), 9, None).round(2)
    hours = rng.gamma(3, 3, n).round(1)
    risk = (
        np.select([contract == "Monthly", contract == "One year"], [2.5, 0.8], 0.0)
        + 0.95 * _standardised(np.exp(-months / 14))  # steep in the first year, then flat
        + 0.68 * _standardised(calls)
        - 0.55 * _standardised(hours)
        + 0.42 * _standardised(fee)
    )
    plan = np.digitize(fee + rng.normal(0, 11, n), [40, 60])
    frame = pd.DataFrame(
        {
            "Customer ID": [f"C{number:05d}" for number in rng.permutation(20_000)[:n]],
            "Months as customer": months,
            "Contract": contract,
            "Plan": np.array(["Basic", "Standard", "Premium"])[plan],
            "Monthly fee": fee,
            "Total paid": (months * fee * rng.uniform(0.7, 1.1, n)).round(2),
            "Support calls": calls,
            "Weekly hours": hours,
            "Weekly logins": rng.poisson(1 + 0.45 * hours),
            "Payment method": rng.choice(["Card", "Direct debit", "Invoice", "Wallet"], n),
            "Region": rng.choice(["North", "South", "East", "West"], n),
            "Age": np.clip(rng.normal(42, 13, n).round(), 18, 85),
            "Newsletter": rng.choice(["Yes", "No"], n, p=[0.4, 0.6]),
            "Churned": _labels(risk, 810, rng),
        }
    )
    for name, share in (("Age", 0.03), ("Weekly hours", 0.01), ("Payment method", 0.01)):
        frame[name] = frame[name].mask(rng.random(n) < share)
    return frame


def _bank() -> pd.DataFrame:
    rng, n = np.random.default_rng(11), 1937
    wealth, activity = rng.normal(size=(2, n))

    def amount(typical: float, follows: Floats, weight: float = 0.3) -> Floats:
        return (typical * np.exp(weight * follows + rng.normal(0, 0.4, n))).round()

    def count(typical: float, follows: Floats, weight: float = 0.25) -> np.ndarray:
        return rng.poisson(typical * np.exp(weight * follows))

    def flag(share: float) -> np.ndarray:
        return np.where(rng.random(n) < share, "Yes", "No")

    columns = {
        "Customer ID": [f"B{number:06d}" for number in rng.permutation(90_000)[:n]],
        "Age": np.clip(rng.normal(44, 13, n).round(), 18, 90),
        "Gender": rng.choice(["Female", "Male"], n),
        "Marital status": rng.choice(["Single", "Married", "Divorced"], n, p=[0.35, 0.5, 0.15]),
        "Education": rng.choice(["School", "College", "University"], n),
        "Region": rng.choice(["Capital", "North", "South"], n, p=[0.5, 0.25, 0.25]),
        "Dependants": rng.poisson(1.1, n),
        "Home owner": flag(0.55),
        "Monthly income": amount(2800, wealth),
        "Years with bank": np.clip(rng.gamma(3, 2.8, n).round(), 0, 40),
        "Products held": 1 + count(1.8, wealth, 0.15),
        "Salary paid in": flag(0.5),
        "Mortgage": flag(0.25),
        "Consumer loan": flag(0.3),
        "Insurance": flag(0.35),
        "Pension plan": flag(0.2),
        "Current balance": amount(1900, wealth),
        "Savings balance": amount(6500, wealth, 0.5),
        "Investments": amount(4000, wealth, 0.6),
        "Balance change %": rng.normal(0, 18, n).round(1),
        "Credit limit": amount(5000, wealth).round(-2),
        "Credit used %": (100 * rng.beta(2, 4, n)).round(),
        "Credit score": np.clip(680 + 25 * wealth + rng.normal(0, 55, n), 300, 850).round(),
        "Card payments": count(22, activity),
        "Card spend": amount(750, activity),
        "Cash withdrawals": count(4, activity),
        "Transfers": count(6, activity),
        "Direct debits": count(5, activity, 0.1),
        "App logins": count(14, activity),
        "Branch visits": rng.poisson(1.2, n),
        "Days since contact": rng.integers(1, 365, n),
        "Complaints": rng.poisson(0.7, n),
        "Late payments": rng.poisson(0.5, n),
        "Overdraft days": rng.poisson(rng.gamma(1, 2.5, n)),
        "Fees paid": rng.gamma(5, 14, n).round(2),
        "Offers received": rng.poisson(3, n),
        "Personal adviser": flag(0.3),
    }
    frame = pd.DataFrame(columns)
    risk = (
        -1.25 * _standardised(frame["Card payments"].to_numpy())
        - 1.05 * _standardised((frame["Salary paid in"] == "Yes").to_numpy(float))
        + 0.9 * _standardised(frame["Complaints"].to_numpy())
        - 0.8 * _standardised(frame["Balance change %"].to_numpy())
        - 0.7 * _standardised(frame["Products held"].to_numpy())
        + 0.6 * _standardised(frame["Fees paid"].to_numpy())
    )
    return frame.assign(Churned=_labels(risk, 995, rng))


def _trial() -> pd.DataFrame:
    """A discount keeps those who pay much, and reminds those who hardly log in to cancel."""
    rng, n = np.random.default_rng(5), 16_000
    frame = pd.DataFrame(
        {
            "Customer ID": [f"T{number:06d}" for number in rng.permutation(90_000)[:n]],
            "Months as customer": np.clip(rng.gamma(1.7, 14, n).round(), 1, 96),
            "Contract": rng.choice(["Monthly", "One year", "Two years"], n, p=[0.52, 0.28, 0.2]),
            "Monthly fee": np.clip(rng.normal(52, 16, n), 9, None).round(2),
            "Days since login": rng.gamma(1.3, 15, n).round(),
            "Support calls": rng.poisson(rng.gamma(2, 0.8, n)),
            "Region": rng.choice(["North", "South", "East", "West"], n),
            "Age": np.clip(rng.normal(42, 13, n).round(), 18, 85),
            "Call": rng.choice(["yes", "control"], n),
        }
    )
    risk = (
        0.8 * (frame["Contract"] == "Monthly")
        + 0.6 * _standardised(np.exp(-frame["Months as customer"].to_numpy() / 14))
        + 0.45 * _standardised(frame["Support calls"].to_numpy())
    )
    without = 0.17 + 0.6 / (1 + np.exp(1.8 - risk))
    effect = 0.16 / (1 + np.exp((60 - frame["Monthly fee"]) / 3))
    effect = np.where(frame["Days since login"] >= 35, -0.11, effect + 0.01)
    left = rng.random(n) < without - effect * (frame["Call"] == "yes")
    return frame.assign(Churned=np.where(left, "Yes", "No"))


DEMOS: dict[str, Demo] = {
    "subscription": Demo(
        "Subscription business",
        "3,000 made-up subscribers with 12 attributes, of which 5 drive churn.",
        ("Contract", "Months as customer", "Support calls", "Weekly hours", "Monthly fee"),
        _subscription,
    ),
    "bank": Demo(
        "Retail bank",
        "1,937 made-up bank customers with 36 attributes, of which 6 drive churn.",
        (
            "Card payments",
            "Salary paid in",
            "Complaints",
            "Balance change %",
            "Products held",
            "Fees paid",
        ),
        _bank,
    ),
    "trial": Demo(
        "Retention offer",
        "16,000 made-up subscribers, of whom a random half got an offer. Whom did it keep?",
        ("Days since login", "Monthly fee"),
        _trial,
        TableOptions(treatment="Call"),
    ),
}
