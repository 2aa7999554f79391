"""Parse the JSON of a stored format, and check its name, its version and its size."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from churnsift.core.base.errors import FileError, SizeError

# A parsed value takes many times its bytes in memory, and an invalid one also makes a message.
MOST_BYTES, MOST_VALUES, MOST_COLLECTIONS = 50_000_000, 1_500_000, 100_000
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


@dataclass(frozen=True)
class Format:
    """A kind of file that churnsift saves.

    In its methods, `file` is what a message calls the file at the start of a sentence.
    """

    noun: str
    version: int  # the newest

    @property
    def name(self) -> str:
        """The value of a document's "format" key."""
        return f"churnsift-{self.noun}"

    def damaged(self, file: str, how: str) -> FileError:
        """The error for a file of this format that is broken. `how` says in what way."""
        return FileError(
            f"{file} is a damaged {self.noun}: {how}. Restore it from a copy, or save the "
            f"{self.noun} again."
        )

    def foreign(self, file: str) -> FileError:
        """The error for a file that is not of this format."""
        return FileError(
            f"{file} is not a churnsift {self.noun}. Use a file that churnsift saved as one."
        )

    def parse(self, content: bytes, file: str) -> dict[str, Any]:
        """Parse a document, refusing one that is too large, damaged, foreign or too new."""
        is_ours = self.name.encode() in content[:200]
        if _is_too_large(content):
            text = f"{file} is far larger than any {self.noun}. Use a file that churnsift saved."
            raise SizeError(text) if is_ours else self.foreign(file)
        try:
            document = json.loads(content)
        except (ValueError, RecursionError):
            if is_ours:
                raise self.damaged(file, "it is cut short, or is no longer valid JSON") from None
            document = None
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise self.foreign(file)
        if type(version := document.get("version")) is not int:
            raise self.damaged(file, "it has no version number")
        if version > self.version:
            raise FileError(
                f"{file} was saved by a newer churnsift ({self.noun} version {version}; this one "
                f"reads up to {self.version}). Upgrade churnsift to use it."
            )
        return document

    @contextmanager
    def validating(self, file: str) -> Iterator[None]:
        """Within this block, report a pydantic validation error as a damaged file."""
        try:
            yield
        except ValidationError as error:
            # Only the first: as Python objects, a million faults take a gigabyte.
            faults = error.json(include_url=False, include_input=False)
            fault = json.JSONDecoder().raw_decode(faults, 1)[0]
            place = ".".join(map(str, fault["loc"]))[:200] or f"the {self.noun}"
            raise self.damaged(file, f"{place}: {fault['msg']}") from None


def _is_too_large(content: bytes) -> bool:
    bare, strings = _STRING.subn(b"", content, 2 * MOST_VALUES)
    return (
        len(content) > MOST_BYTES
        or strings == 2 * MOST_VALUES
        or bare.count(b",") > MOST_VALUES
        or bare.count(b"[") + bare.count(b"{") > MOST_COLLECTIONS
    )
