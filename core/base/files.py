"""Reading a file up to a size, and writing one so that a crash leaves the old one whole."""

import glob
import os
import re
import stat
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from churnsift.core.base.errors import FileError

ABANDONED_SECONDS = 60  # a draft this old is a killed process's


def read_up_to(path: str | os.PathLike[str], most: int) -> bytes:
    """With one byte more if the file is larger."""
    try:
        with Path(path).open("rb") as file:
            return file.read(most + 1)
    except OSError as error:
        text = f"'{os.fspath(path)}' cannot be opened ({error.strerror}). Check the path."
        raise FileError(text) from None


def is_special_file(path: str | os.PathLike[str]) -> bool:
    """Whether the path exists and is not a regular file, as a pipe or a device is."""
    return Path(path).exists() and not Path(path).is_file()


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """A file that is there keeps its permissions, and a link to it stays a link."""
    write_together({path: content})


def write_together(files: Mapping[str | os.PathLike[str], bytes]) -> None:
    """As `write_atomically`, and no file is replaced until the drafts of all are whole."""
    drafts: dict[str | os.PathLike[str], Path] = {}
    try:
        for path, content in files.items():
            if is_special_file(path):
                Path(path).write_bytes(content)
            else:
                real = Path(os.path.realpath(path))
                drafts[path] = real.with_name(f"{_prefix(real)}{os.urandom(4).hex()}.part")
                _draft(drafts[path], real, content)
        for path, draft in drafts.items():
            _remove_abandoned(draft.replace(os.path.realpath(path)))
    except OSError as error:
        raise FileError(
            f"Cannot write '{path}': {error.strerror}. Choose a file in a folder you can write to."
        ) from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _prefix(path: Path) -> str:
    return f".{path.name[:50]}."


def _draft(draft: Path, path: Path, content: bytes) -> None:
    before = path.stat() if path.exists() else None
    try:
        _write_draft(draft, content, before, nameless=hasattr(os, "O_TMPFILE"))
    except OSError:  # not every file system has nameless files
        draft.unlink(missing_ok=True)
        _write_draft(draft, content, before, nameless=False)


def _remove_abandoned(path: Path) -> None:
    for old in path.parent.glob(f"{glob.escape(_prefix(path))}{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                old.unlink()


def _write_draft(
    draft: Path, content: bytes, before: os.stat_result | None, nameless: bool
) -> None:
    """A nameless draft gets its name once it is whole, so that a kill leaves nothing behind."""
    mode = 0o600 if before else 0o666  # private until it has the old file's permissions

    def opener(name: str, flags: int) -> int:
        if nameless:
            return os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode)
        return os.open(name, flags, mode)

    with open(draft, "xb", opener=opener) as file:
        file.write(content)
        file.flush()
        if before and os.name == "posix":
            _inherit(file.fileno(), before)
        os.fsync(file.fileno())
        if nameless:  # without `src_dir_fd`, Python would link the link and not the file
            os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())


def _inherit(file: int, before: os.stat_result) -> None:
    for owner, group in ((-1, before.st_gid), (before.st_uid, -1)):
        with suppress(OSError):  # only some users may give a file away
            os.fchown(file, owner, group)
    with suppress(OSError):  # and only some file systems have permissions
        os.fchmod(file, stat.S_IMODE(before.st_mode))


def _is_same_file(first: str | os.PathLike[str], second: str) -> bool:
    """Files that exist are compared as files, since one can have several names. macOS and Windows
    take two new names for one file if they differ only in case."""
    with suppress(OSError, ValueError):
        return Path(first).samefile(second)
    fold = str.casefold if sys.platform in ("darwin", "win32") else str
    return fold(os.path.realpath(first)) == fold(os.path.realpath(second))


def check_output(out: str | os.PathLike[str], *inputs: object) -> None:
    """Refuse now what would fail, or overwrite an input file, after a long search."""
    if Path(out).is_dir() or not Path(out).resolve().parent.is_dir():
        raise FileError(f"Cannot write '{out}'. Give a file name in a folder that exists.", "out")
    for source in inputs:
        if not isinstance(source, str | os.PathLike):
            continue
        file = re.sub(r"^\w[\w+]+:///([^?]*).*", r"\1", os.fspath(source))  # of a database, too
        if _is_same_file(out, file):
            raise FileError(f"That would overwrite '{file}'. Give another file name.", "out")
