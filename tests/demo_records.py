"""The made-up records, as tests change and build them."""

import io

import pandas as pd

import churnsift as library
from churnsift.core.records import demo

FILES = demo.files()
ASKED = {"left": "cancelled", "horizon": 30}


def frames():
    return [pd.read_csv(io.BytesIO(content)) for content in FILES.values()]


def built(accounts, usage, complaints, **options):
    return library.build(accounts, usage, {"complaints": complaints}, **ASKED | options)


def said(table):
    return " ".join(table.attrs["notices"])
