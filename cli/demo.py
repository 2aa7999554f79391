"""The command `churnsift demo`, which writes made-up data."""

from pathlib import Path
from typing import Annotated

import typer

from churnsift.core.base.errors import FileError, OptionError
from churnsift.core.base.files import write_atomically
from churnsift.core.records import demo as records
from churnsift.core.table.demos import DEMOS

NAMES = " or ".join([*DEMOS, records.NAME])


def demo(
    out: Annotated[
        Path,
        typer.Argument(help="The CSV file to write; for records, a folder.", show_default=False),
    ],
    name: Annotated[str, typer.Option(help=f"{NAMES}.")] = next(iter(DEMOS)),
) -> None:
    """Write made-up customers to try the other commands on."""
    if name not in (*DEMOS, records.NAME):
        raise OptionError(f"There is no demo '{name}'. Give --name {NAMES}.")
    if out.exists():
        raise OptionError(f"'{out}' exists already. Name a new file.")
    if name in DEMOS:
        write_atomically(out, DEMOS[name].make().to_csv(index=False).encode())
        typer.echo(f"Wrote {out}: {DEMOS[name].description}", err=True)
        return
    try:
        out.mkdir()
    except OSError as error:
        raise FileError(f"Cannot make '{out}': {error.strerror}. Choose another folder.") from None
    for file, content in (files := records.files()).items():
        write_atomically(out / file, content)
    typer.echo(f"Wrote {', '.join(files)} into {out}: {records.DESCRIPTION}", err=True)
