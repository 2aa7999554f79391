"""churnsift demo"""

from pathlib import Path
from typing import Annotated

import typer

from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import write_atomically
from churnsift.core.data.demos import DEMOS


def demo(
    out: Annotated[Path, typer.Argument(help="The CSV file to write.", show_default=False)],
    name: Annotated[str, typer.Option(help=" or ".join(DEMOS) + ".")] = next(iter(DEMOS)),
) -> None:
    """Write a made-up customer table to try the other commands on."""
    if name not in DEMOS:
        raise OptionError(f"There is no demo '{name}'. Give --name {' or '.join(DEMOS)}.")
    if out.exists():
        raise OptionError(f"'{out}' exists already. Name a new file.")
    write_atomically(out, DEMOS[name].make().to_csv(index=False).encode())
    typer.echo(f"Wrote {out}: {DEMOS[name].description}", err=True)
