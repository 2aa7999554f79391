"""Reading a file up to a size, and writing one so that a crash leaves the old one whole.

New content goes to a hidden temporary file, the draft, which is then renamed over the target.
"""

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

ABANDONED_SECONDS = 60  # a draft this old was left by a killed process


def read_up_to(path: str | os.PathLike[str], most: int) -> bytes:
    """Read at most `most` + 1 bytes, so that the caller can tell if the file is too large."""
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
    """Write a file completely or not at all.

    An existing file keeps its permissions, and a symbolic link to it stays a link.
    """
    write_together({path: content})


def write_together(files: Mapping[str | os.PathLike[str], bytes]) -> None:
    """Write several files atomically, replacing none until the drafts of all are complete."""
    drafts: dict[str | os.PathLike[str], Path] = {}
    try:
        for path, content in files.items():
            if is_special_file(path):
                Path(path).write_bytes(content)
            else:
                real = Path(os.path.realpath(path))
                drafts[path] = real.with_name(f"{_draft_prefix(real)}{os.urandom(4).hex()}.part")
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


def _draft_prefix(path: Path) -> str:
    return f".{path.name[:50]}."


def _draft(draft: Path, path: Path, content: bytes) -> None:
    """Write the draft for `path`, as a nameless file where the system allows it."""
    before = path.stat() if path.exists() else None
    try:
        _write_draft(draft, content, before, nameless=hasattr(os, "O_TMPFILE"))
    except OSError:  # not every file system has nameless files
        draft.unlink(missing_ok=True)
        _write_draft(draft, content, before, nameless=False)


def _remove_abandoned(path: Path) -> None:
    """Delete the drafts of `path` that killed processes left behind."""
    for old in path.parent.glob(f"{glob.escape(_draft_prefix(path))}{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                old.unlink()


def _write_draft(
    draft: Path, content: bytes, before: os.stat_result | None, nameless: bool
) -> None:
    """Write `content` to the file `draft`, with the permissions of `before`, the old file's status.

    If `nameless`, the file gets its name only once it is whole, so a kill leaves nothing behind.
    """
    mode = 0o600 if before else 0o666  # private until it has the old file's permissions

    def opener(name: str, flags: int) -> int:
        if nameless:
            return os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode)
        return os.open(name, flags, mode)

    with open(draft, "xb", opener=opener) as file:
        file.write(content)
        file.flush()
        if before and os.name == "posix":
            _copy_permissions(file.fileno(), before)
        os.fsync(file.fileno())
        if nameless:  # without `src_dir_fd`, Python would link the link and not the file
            os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())


def _copy_permissions(file: int, before: os.stat_result) -> None:
    for owner, group in ((-1, before.st_gid), (before.st_uid, -1)):
        with suppress(OSError):  # only some users may give a file away
            os.fchown(file, owner, group)
    with suppress(OSError):  # and only some file systems have permissions
        os.fchmod(file, stat.S_IMODE(before.st_mode))


def _is_same_file(first: str | os.PathLike[str], second: str) -> bool:
    """Whether two paths name one file, which need not exist yet.

    Existing files are compared by identity, since one can have several names. On macOS and Windows,
    case is ignored.
    """
    with suppress(OSError, ValueError):
        return Path(first).samefile(second)
    fold = str.casefold if sys.platform in ("darwin", "win32") else str
    return fold(os.path.realpath(first)) == fold(os.path.realpath(second))


def check_output(out: str | os.PathLike[str], *inputs: object) -> None:
    """Refuse, before a long search, an output path that is invalid or would overwrite an input."""
    if Path(out).is_dir() or not Path(out).resolve().parent.is_dir():
        raise FileError(f"Cannot write '{out}'. Give a file name in a folder that exists.", "out")
    for source in inputs:
        if not isinstance(source, str | os.PathLike):
            continue
        file = re.sub(r"^\w[\w+]+:///([^?]*).*", r"\1", os.fspath(source))  # of a database, too
        if _is_same_file(out, file):
            raise FileError(f"That would overwrite '{file}'. Give another file name.", "out")
