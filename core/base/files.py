"""Writing a file so that a crash leaves the old one whole."""

import os
from pathlib import Path

from churnsift.core.base.errors import InputError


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
        raise InputError(
            f"Cannot write '{path}': {error.strerror}. Choose a file in a folder you can write to."
        ) from None
    finally:
        if draft.exists():
            draft.unlink()
