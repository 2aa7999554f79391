"""The scripts, markup and styles of the explorer and of Present's picture.

The dashboard's components and the file that `churnsift explore` writes run this same code.
"""

import re
from pathlib import Path

HERE = Path(__file__).resolve().parent
_IMPORT = re.compile(r'^import .* from "(\.[./\w]+\.js)";\n', re.MULTILINE)


def text(name: str) -> str:
    """The content of a file in this folder."""
    return (HERE / name).read_text("utf-8")


def script(file: Path) -> str:
    """A JavaScript module, with the modules that it imports written into it.

    A component's code, like a page on a disk, has no address that an import could start from. So
    the top-level names of these modules must all differ.
    """
    written: set[Path] = set()

    def source(module: Path) -> str:
        if (module := module.resolve()) in written:
            return ""
        written.add(module)
        return _IMPORT.sub(
            lambda found: source(module.parent / found[1]), module.read_text("utf-8")
        )

    return source(file)
