"""The zip file around a project. Nothing in it is ever run, or unpacked onto a disk."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass

from churnsift.core.base.errors import InputError, SizeError
from churnsift.core.base.stored import Format
from churnsift.core.io.source import PROJECT_NOTE
from churnsift.core.schema import limits
from churnsift.core.session.project import version_1, version_2

FORMAT, SUFFIX, MANIFEST = Format("project", 2), ".churnsift", "project.json"
CONTAINS = "customer rows"
AT_START = "CHURNSIFT_PROJECT"  # the environment variable that names a project to open at start
_NOTE_TEXT = (
    f"{FORMAT.name}\n\nThis file contains {CONTAINS}. Share it only as you would the table.\n"
    "Open it on churnsift's Data page.\n"
)


def is_project(content: bytes, name: str) -> bool:
    """Whether a file is a project, by its suffix or by its first bytes.

    A project's zip starts with the file `PROJECT_NOTE`, so it is recognised even if it was renamed
    or cut short.
    """
    is_marked = content.startswith(b"PK") and PROJECT_NOTE.encode() in content[:100]
    return is_marked or name.lower().endswith(SUFFIX)


def pack(manifest: version_1.Project, members: Mapping[str, bytes]) -> bytes:
    """Zip a manifest with its members. Raises if the result would be too large to open again."""
    members = {MANIFEST: manifest.model_dump_json().encode(), **members}
    FORMAT.parse(members[MANIFEST], "The project")
    unpacked = len(_NOTE_TEXT) + sum(map(len, members.values()))
    for compression in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
        with zipfile.ZipFile(content := io.BytesIO(), "w", compression, compresslevel=1) as archive:
            archive.writestr(PROJECT_NOTE, _NOTE_TEXT, zipfile.ZIP_STORED)
            for name, member in members.items():
                archive.writestr(name, member)
        if content.tell() <= limits.MAX_FILE_BYTES and unpacked <= limits.max_unpacked_size(
            content.tell()
        ):
            return content.getvalue()
    raise SizeError(
        f"The project would pass {limits.MAX_FILE_BYTES / 1e6:,.0f} MB. Close the file to score, "
        "or remove the models of other tables."
    )


@dataclass(frozen=True)
class Archive:
    """A project's file, unzipped in memory, with its manifest validated."""

    name: str  # for the start of a sentence
    manifest: version_1.Project
    members: Mapping[str, bytes]


def unpack(content: bytes, name: str) -> Archive:
    """Unzip a project's file. Raises an `InputError` if it is damaged, too large or no project."""
    name = f"'{name}'"
    try:
        _check_size(len(content), limits.MAX_FILE_BYTES, name)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = archive.infolist()
            if MANIFEST not in archive.namelist():
                raise FORMAT.foreign(name)
            _check_size(
                sum(part.file_size for part in parts), limits.max_unpacked_size(len(content)), name
            )
            members = {part.filename: archive.open(part).read(part.file_size + 1) for part in parts}
    except InputError:
        raise
    except Exception:  # zipfile raises half a dozen kinds
        if content.startswith(b"PK"):
            raise FORMAT.damaged(name, "it is cut short, or parts of it have changed") from None
        raise FORMAT.foreign(name) from None
    with FORMAT.validating(name):
        document = FORMAT.parse(members[MANIFEST], name)
        schema = version_1.Project if document["version"] == 1 else version_2.Project
        manifest = schema.model_validate(document)
    return Archive(name, manifest, members)


def _check_size(size: int, most: int, name: str) -> None:
    if size > most:
        raise SizeError(
            f"{name} is too large for a project: it holds over {most / 1e6:,.0f} MB. Use a file "
            "that churnsift saved."
        )
