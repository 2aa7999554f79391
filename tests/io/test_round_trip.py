"""Random tables, written in random dialects, read back exactly; damaged ones never crash."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from churnsift.core.base.errors import InputError
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.load import load_table
from support import INPUTS, read_sheet

LEVELS = ["Basic", "Año nuevo", 'The "max"', "a, b", "c; d", "two\nlines", "None", "x|y"]
MARKS = [(".", ""), (".", ","), (",", ""), (",", "."), (",", " "), (".", "'")]


@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(8, 60),
    kinds=st.lists(st.sampled_from(["count", "amount", "date", "level"]), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from(MARKS),
    money=st.sampled_from(["{}", "${}", "{} €"]),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y"]),
    blank=st.sampled_from(["", " ", "#N/A", "NULL"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.booleans(),
    packed=st.booleans(),
)
def test_round_trip(
    seed,
    rows,
    kinds,
    separator,
    marks,
    money,
    dates,
    blank,
    quoting,
    ending,
    encoding,
    title,
    packed,
):
    rng = np.random.default_rng(seed)
    swap = str.maketrans({".": marks[0], ",": marks[1]})
    truth = {"customer id": [f"{i:05d}" for i in range(rows)]}
    written = dict(truth)
    for j, kind in enumerate(kinds):
        if kind == "count":
            values = rng.integers(-5, 500, rows).tolist()
            texts = list(map(str, values))
        elif kind == "amount":
            values = (rng.integers(-(10**5), 10**8, rows) / 100).tolist()
            texts = [money.format(f"{value:,.2f}".translate(swap)) for value in values]
        elif kind == "date":  # the first day, a 25th, proves the order
            days = pd.to_timedelta([0, *rng.integers(0, 3000, rows - 1)], "D")
            values = list(pd.Timestamp("2015-01-25") + days)
            texts = [value.strftime(dates) for value in values]
        else:
            values = texts = rng.choice(rng.choice(LEVELS, 3), rows).tolist()
        gaps = [False, *(rng.random(rows - 1) < 0.15)]
        truth[f"{kind} {j}"] = [None if gap else v for v, gap in zip(values, gaps, strict=True)]
        written[f"{kind} {j}"] = [blank if gap else t for t, gap in zip(texts, gaps, strict=True)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows([["Customer export"], []] * title)
    writer.writerows([list(written), *zip(*written.values(), strict=True)])
    data = text.getvalue().encode(encoding)

    # In so few rows a code page is a guess, which `test_code_pages` covers.
    options = TableOptions(encoding=encoding if encoding == "cp1252" else None)
    frame = read_sheet(gzip.compress(data) if packed else data, options).frame

    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == truth


@settings(max_examples=150)
@given(
    edits=st.lists(
        st.tuples(
            st.integers(0, 900),
            st.integers(0, 40),
            st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b",", b";", b"\r"]),
        ),
        max_size=5,
    ),
    length=st.integers(0, 1000),
)
def test_damage_gives_a_table_or_a_foreseen_message(edits, length):
    data = bytearray((INPUTS / "clean.csv").read_bytes()[:length])
    for start, size, insert in edits:
        data[start : start + size] = insert
    try:
        table = load_table(bytes(data))
    except InputError as error:
        assert error.__cause__ is None
    else:
        assert len(table.frame) == len(table.churned) >= 6
