"""The address, which holds a demo and its settings so that a view can be shared.

It names columns only for a demo, whose names are ours.
"""

import contextlib
from typing import Any

import streamlit as st

from churnsift.core.base.errors import InputError
from churnsift.core.data.demos import DEMOS
from churnsift.core.data.options import TableOptions
from churnsift.core.settings import Settings
from churnsift.pages.ui.visit.state import Visit
from churnsift.pages.ui.visit.uploads import Upload

PRICES = ("c1", "c2")  # these mean something only for the table that they were chosen on
FIELDS = (
    *PRICES,
    *("max_attributes", "loss", "shape", "class_weight", "scale", "metric"),
    *("max_levels", "rule", "folds"),
)
RULES = ("require", "forbid", "cost", "budget")


def open_demo(visit: Visit, key: str) -> None:
    visit.load(Upload(f"{DEMOS[key].title} (made-up)", DEMOS[key].make(), TableOptions(), key))


def read_link(visit: Visit) -> None:
    """A value that makes no sense is ignored, and the rest of the link still works."""
    query, settings = st.query_params, Settings()
    asked: dict[str, Any] = {name: query[name] for name in FIELDS if name in query}
    if (demo := query.get("demo")) in DEMOS:
        open_demo(visit, str(demo))
        asked |= {name: list(dict.fromkeys(query.get_all(name))) for name in ("require", "forbid")}
        asked["costs"] = dict(entry.rpartition("=")[::2] for entry in query.get_all("cost"))
        asked["budget"] = query.get("budget")
    for name, value in asked.items():
        with contextlib.suppress(InputError):
            settings = settings.replace(**{name: value})
    if visit.table is None:
        prices = {name: getattr(settings, name) for name in PRICES}
        visit.offered = {name: price for name, price in prices.items() if price is not None}
        settings = settings.replace(**dict.fromkeys(PRICES))
    visit.restore(settings)
    visit.caps = dict.fromkeys(("bilevel", "compare"), settings.max_attributes)


def write_link(visit: Visit) -> None:
    settings, defaults, query = visit.linked or visit.asked, Settings(), st.query_params
    own = ("demo", *FIELDS, *RULES)
    new: dict[str, Any] = {name: query.get_all(name) for name in query if name not in own}
    demo = visit.upload and visit.upload.demo
    if demo:
        new["demo"] = demo
    for name in FIELDS:
        if (value := getattr(settings, name)) != getattr(defaults, name):
            new[name] = value
    if demo:
        costs = [f"{name}={cost}" for name, cost in settings.costs.items()]
        rules = [settings.require, settings.forbid, costs, settings.budget]
        new |= {k: rule for k, rule in zip(RULES, rules, strict=True) if rule or rule == 0}
    # Always: the address that the browser last sent may be older than the one that it shows.
    query.from_dict(new)


def omission(visit: Visit) -> str | None:
    """What a link to this demo would lack."""
    if visit.upload and visit.upload.demo and visit.options != TableOptions():
        return "The address opens this demo without your changes on the Data page."
    return None
