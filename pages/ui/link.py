"""The demo and the sliders in the URL, so that a view can be shared. No column name goes there."""

import contextlib

import streamlit as st

from churnsift.core.data.demos import DEMOS
from churnsift.core.data.options import TableOptions
from churnsift.core.errors import InputError
from churnsift.core.settings import Settings
from churnsift.pages.ui.state import Upload, Visit

FIELDS = ("c1", "c2", "max_attributes", "loss", "shape", "class_weight", "scale", "metric")


def open_demo(visit: Visit, key: str) -> None:
    visit.load(Upload(f"{DEMOS[key].title} (made-up)", DEMOS[key].make(), TableOptions(), key))


def read_link(visit: Visit) -> None:
    """A value that makes no sense is ignored, and the rest of the link still works."""
    if (demo := st.query_params.get("demo")) in DEMOS:
        open_demo(visit, str(demo))
    for name in FIELDS:
        if name in st.query_params:
            with contextlib.suppress(InputError):
                visit.change(**{name: st.query_params[name]})


def write_link(visit: Visit) -> None:
    defaults, old = Settings(), st.query_params.to_dict()
    new = {name: value for name, value in old.items() if name not in (*FIELDS, "demo")}
    if visit.upload and visit.upload.demo:
        new["demo"] = visit.upload.demo
    for name in FIELDS:
        if (value := getattr(visit.settings, name)) != getattr(defaults, name):
            new[name] = str(value)
    if new != old:
        st.query_params.from_dict(new)
