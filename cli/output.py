"""Printing results. A user's text is never read as markup or as a terminal's control codes."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from churnsift.core.base.notices import Notice, as_flag, worded

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which from `check` is a verdict


def _text(value: object) -> Text:
    return Text(_CONTROL.sub(" ", str(value)))


def print_json(value: Any) -> None:
    """Print a value as indented JSON."""
    print(json.dumps(value, indent=2, allow_nan=False))


def print_line(text: str, bold: bool = False, stderr: bool = False) -> None:
    """Print one line, unwrapped."""
    _Console(stderr=stderr).print(_text(text), style="bold" if bold else None, soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, which is up to 200 characters wide if the output is no terminal."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(_text(name), overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    console: Console = _Console()
    if console.is_terminal:
        console.print(table)
        return
    with (console := Console(width=200)).capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def print_frame(frame: pd.DataFrame) -> None:
    """Print a DataFrame as a table, without its index."""
    print_table(list(frame.columns), frame.itertuples(index=False))


def print_notices(notices: Iterable[Notice]) -> None:
    """Print notices as a list, with their remedies as flags."""
    for notice in worded(notices, as_flag):
        print_line(f"- {notice}")
