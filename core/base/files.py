"""Writing a file so that a crash leaves the old one whole."""

import os
from pathlib import Path

from churnsift.core.base.errors import FileError


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    path = Path(path)
    draft = path.parent / f".{path.name}.{os.urandom(4).hex()}.part"
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise FileError(
            f"Cannot write '{path}': {error.strerror}. Choose a file in a folder you can write to."
        ) from None
    finally:
        if draft.exists():
            draft.unlink()


def check_output(out: str | os.PathLike[str], *inputs: object) -> None:
    """Refuse now what would fail, or overwrite an input file, after a long search."""
    if Path(out).is_dir() or not Path(out).resolve().parent.is_dir():
        raise FileError(f"Cannot write '{out}'. Give a file name in a folder that exists.", "out")
    for source in inputs:
        if isinstance(source, str | os.PathLike) and Path(out).resolve() == Path(source).resolve():
            raise FileError(f"That would overwrite '{source}'. Give another file name.", "out")
