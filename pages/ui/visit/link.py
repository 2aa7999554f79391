"""The address, which holds a demo and its settings so that a view can be shared.

It names columns only for a demo, whose names are ours. It also names the tab's work, which opens
only in the browser that made it.
"""

import contextlib
from collections.abc import Iterable
from typing import Any

import streamlit as st

from churnsift.core.base.errors import InputError
from churnsift.core.schema.options import TableOptions
from churnsift.core.session.config import SelectorConfig
from churnsift.core.session.tuning import PAGE_TUNING, Default
from churnsift.core.session.uploads import Upload
from churnsift.core.settings import TUNING, Settings, as_published
from churnsift.core.table.demos import DEMOS
from churnsift.pages.ui.visit.navigation import Address
from churnsift.pages.ui.visit.presented import PARAMETERS, Presented
from churnsift.pages.ui.visit.state import Visit

PRICES = ("c1", "c2")  # these mean something only for the table that they were chosen on
FIELDS = (
    *PRICES,
    *("max_attributes", "loss", "shape", "class_weight", "scale", "metric"),
    *("max_levels", "rule", "folds", "price", "epsilon"),
)
WORK, PICK = "work", "pick"
RULES = ("require", "forbid", "cost", "budget", "monotone")
SETTINGS = (*FIELDS, *RULES)


def open_demo(visit: Visit, key: str) -> None:
    """Load a demo as the visit's table."""
    demo = DEMOS[key]
    visit.load(Upload(f"{demo.title} (made-up)", demo.make(), demo.options, key))


def query() -> Address:
    """The address's parameters that churnsift reads."""
    known = (WORK, PICK, "demo", *SETTINGS, *PARAMETERS)
    return {name: st.query_params.get_all(name) for name in st.query_params if name in known}


def _demo(query: Address) -> str | None:
    return demo if (demo := query.get("demo", [""])[-1]) in DEMOS else None


def names_same_demo(visit: Visit, query: Address) -> bool:
    """Whether an address names the visit's demo, or none, or is one that the server wrote.

    Otherwise the user has edited it, and wants that other demo.
    """
    return (
        _demo(query) in (None, visit.upload and visit.upload.demo)
        or query in visit.navigation.addresses
    )


def _pick(query: Address) -> int | None:
    text = query.get(PICK, [""])[-1]
    return int(text) if text.isdecimal() and len(text) < 6 else None


def _parse(config: SelectorConfig, query: Address, names: Iterable[str]) -> dict[str, Any]:
    """The settings that these parameters give. A value that makes no sense is ignored, so that
    the rest of the link still works."""
    parsed = {}
    for name in names:
        texts = query[name]
        value: Any = texts[-1]
        if name in ("require", "forbid"):
            value = list(dict.fromkeys(texts))
        elif name in ("cost", "monotone"):
            value = dict(text.rpartition("=")[::2] for text in texts)
        setting = "costs" if name == "cost" else name
        with contextlib.suppress(InputError):
            parsed[setting] = getattr(config.settings.replace(**{setting: value}), setting)
    if config.table and not config.table.target_type.uses("epsilon"):
        parsed.pop("epsilon", None)
    if "metric" in parsed and parsed["metric"] != query["metric"][-1]:
        del parsed["metric"]  # it is another kind of label's, so `Settings` replaced it
    return parsed


def _apply(visit: Visit, page: str, query: Address, names: Iterable[str], is_new: bool) -> None:
    """Put these parameters of a page's address in force. `is_new` is false for an edited one."""
    config = visit.config
    given, offered = _parse(config, query, names), config.offered
    if _demo(query) is None:  # the address is of an unknown table
        offered = offered | {name: given[name] for name in given if name in PRICES}
        given = {name: given[name] for name in given if name in FIELDS and name not in PRICES}
    addressed = page if page in PAGE_TUNING else "lp_svm"
    for tuned in ("lp_svm", *PAGE_TUNING):
        if page == "data" or tuned == addressed:  # the Data page's address is for every selector
            taken = set(given)
        else:
            taken = {"rule", "folds", "price"} if tuned == "bilevel" else set()
            if is_new:
                taken.add("max_attributes")
        _apply_to_page(
            config, tuned, {name: given[name] for name in given if name in taken}, is_new
        )
    if given:
        config.fit_to_table(config.settings)
    config.offered = offered


def _apply_to_page(config: SelectorConfig, page: str, given: dict[str, Any], is_new: bool) -> None:
    """Apply the settings `given` in an address to one page.

    For a newly opened link (`is_new`), the settings that it lacks are filled in as the command
    does. If it has any tuning, the rest is the papers' model. If it has none, the page keeps its
    default model, which for LP-SVM is then chosen within the link's cap.
    """
    if page in PAGE_TUNING:
        given.pop("c2", None)
    if is_new and given.keys() & _tuning_names(page):
        config.publish(page)
    elif is_new and page not in PAGE_TUNING:
        config.default = Default(cap=given.pop("max_attributes", None))
    if page not in PAGE_TUNING and "max_attributes" in given:
        config.set_cap(given.pop("max_attributes"))
    config.tune(page, **given)


def _tuning_names(page: str) -> set[str]:
    """The names of the settings that, if an address has any, replace the page's default model."""
    return {*PAGE_TUNING.get(page, TUNING)} - {"max_attributes"}


def read_link(visit: Visit, page: str, query: Address) -> None:
    """Set up a new visit from an address: its demo, its settings and Present's view."""
    if demo := _demo(query):
        open_demo(visit, demo)
    _apply(visit, page, query, [name for name in SETTINGS if name in query], True)
    visit.navigation.asked_pick = _pick(query)
    if query.keys() & PARAMETERS:
        visit.navigation.asked_view = Presented.parse(query)


def read_edits(visit: Visit, page: str, query: Address) -> None:
    """Apply the parameters that the user has edited in the address of an existing visit.

    Those are the ones that differ from the address that the server last wrote. The others are
    ignored, since the visit may have changed since then.
    """
    written = visit.navigation.addresses
    if query not in written:
        last = written[-1] if written else query
        edited = [k for k in SETTINGS if k in query and query[k] != last.get(k)]
        _apply(visit, page, query, edited, False)
        if _pick(query) != _pick(last):
            visit.navigation.asked_pick = _pick(query)
        if any(query[k] != last.get(k) for k in query.keys() & PARAMETERS):
            visit.navigation.asked_view = Presented.parse(query)


def _shown(visit: Visit, page: str) -> tuple[Settings, bool]:
    """The settings for a page's address, and whether they stand for its default model."""
    if page in PAGE_TUNING:
        tuning, settings = visit.config.tunings.get(page, {}), visit.config.settings_of(page)
        if tuning.keys() & _tuning_names(page) or tuning.get("max_attributes", 1) is None:
            return settings, page == "compare"  # whose default is the papers' model
        return as_published(settings, PAGE_TUNING[page]).replace(**tuning), True
    settings, default = visit.navigation.shown_settings or visit.config.asked, visit.config.default
    is_awaited = default.is_awaited and not visit.navigation.shown_settings
    if is_awaited or (default.is_whole and default.is_in_force(settings)):
        return as_published(settings).replace(max_attributes=default.cap), True
    return settings, False


def write_link(visit: Visit, page: str) -> None:
    """Write the page's demo and settings, and the visit's key, into the browser's address."""
    (settings, is_default), defaults = _shown(visit, page), Settings(task=visit.settings.task)
    new: dict[str, Any] = {}
    if demo := visit.upload and visit.upload.demo:
        new["demo"] = demo
    for name in FIELDS:
        if (value := getattr(settings, name)) != getattr(defaults, name):
            new[name] = value
    if not is_default and not new.keys() & _tuning_names(page):
        new["shape"] = settings.shape
    if demo:
        costs = [f"{name}={cost}" for name, cost in settings.costs.items()]
        ways = [f"{name}={way}" for name, way in settings.monotone.items()]
        rules = [settings.require, settings.forbid, costs, settings.budget, ways]
        new |= {k: rule for k, rule in zip(RULES, rules, strict=True) if rule or rule == 0}
    # A view that waits for its page to be ready stays in the address meanwhile.
    if page == "present" and (view := visit.navigation.shown_view or visit.navigation.asked_view):
        new |= view.parameters(bool(demo))
    if page == "bilevel" and (pick := visit.navigation.shown_pick or visit.navigation.asked_pick):
        new[PICK] = pick
    if not visit.is_empty:
        new[WORK] = visit.key
    address = {k: list(map(str, v if isinstance(v, tuple | list) else [v])) for k, v in new.items()}
    visit.navigation.record(address)
    written, shown = query(), st.query_params
    # Always: the address that the browser last sent may be older than the one that it shows.
    shown.from_dict({name: shown.get_all(name) for name in shown if name not in written} | address)


def omission(visit: Visit) -> str | None:
    """A sentence on what a link to this demo would lack, if it would lack anything."""
    if visit.upload and visit.upload.demo and visit.table and visit.table.options != TableOptions():
        return "The address opens this demo without your changes on the Data page."
    return None
