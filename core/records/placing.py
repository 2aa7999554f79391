"""Match new files to the parts of a recipe, whatever the files are called now.

A *part* is the recipe's description of one file. A file that has been matched to one is *placed*.
"""

from collections.abc import Sequence
from dataclasses import replace

from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import listed
from churnsift.core.records.files import ROLES, RecordFile
from churnsift.core.schema.names import words
from churnsift.core.schema.recipe import Part, Recipe


def _keys(part: Part) -> list[str]:
    return [name for name in (part.customer, part.date, part.left) if name]


def _has_keys(file: RecordFile, part: Part) -> bool:
    """Whether the file has the part's key columns.

    If the part was exported in several files, the leaving date may be missing, as it is in a file
    of current customers.
    """
    return all(file.find(key) or (key == part.left and part.more_files) for key in _keys(part))


def _likeness(part: Part, file: RecordFile) -> tuple[float, int, float]:
    """How well a file matches a part, as a sort key in which higher is better.

    The key is the share of the part's columns that the file has, then their number, and then the
    overlap between the words in the file's name and those in the part's.
    """
    names = [*_keys(part), *part.inputs]
    present = sum(bool(file.find(name)) for name in names)
    old, new = ({w for w in words(item.name) if not w.isdigit()} for item in (part, file))
    return present / len(names), present, len(old & new) / max(len(old | new), 1)


def _has_columns_of(file: RecordFile, other: RecordFile) -> bool:
    """Whether the file has the other's columns or, unless it is a sheet, only some of them: a log
    may have gained a column from one file to the next."""
    return all(map(file.find, other.grid.names)) or (
        not file.sheet and all(map(other.find, file.grid.names))
    )


def _places(
    parts: Sequence[Part], files: Sequence[RecordFile], by_role: bool
) -> dict[RecordFile, Part]:
    """Map files to parts, the best matches first. A file that fits no part is omitted.

    A part can get further files that have the same columns as its first, such as a log for each
    year.
    """
    pairs = [
        (part, file)
        for part in parts
        for file in files
        if _has_keys(file, part) and (part.role == file.role or file.sheet or not by_role)
    ]
    pairs.sort(key=lambda pair: _likeness(*pair), reverse=True)
    places: dict[RecordFile, Part] = {}

    def is_free(part: Part) -> bool:
        return not any(part is taken for taken in places.values())

    for part, file in pairs:
        if file in places or not is_free(part):
            continue
        rivals = [p for p, f in pairs if f is file and p.role == part.role and is_free(p)]
        alike = [p.name for p in rivals if _likeness(p, file) == _likeness(part, file)]
        if len(alike) > 1:
            raise TableError(
                f"{file.filename} has the columns of {listed(alike)} alike, and nothing says which "
                "it is. Put one of those names in its name."
            )
        places[file] = part
    for part, file in pairs:
        first = next((other for other, taken in places.items() if taken is part), None)
        is_current = part.left and not file.find(part.left)
        if file not in places and first and (is_current or _has_columns_of(file, first)):
            places[file] = part
    return places


def place_files(recipe: Recipe, files: Sequence[RecordFile], by_role: bool) -> list[RecordFile]:
    """Match the files to the recipe's parts, and return them in the parts' order.

    Each gets its part's role, name and keys. A file that matches no part raises a TableError,
    unless it is a sheet of a workbook. With `by_role`, a file can match only a part of the role
    that the user gave it. Sheets are exempt.
    """
    places = _places([*recipe.parts, *recipe.unused], files, by_role)
    if stray := [file.filename for file in files if file not in places and not file.sheet]:
        raise TableError(
            f"{listed(stray)} has no place in the recipe, which takes "
            f"{describe_parts(recipe.parts)}. Check the file, and the names of its columns."
        )
    return [
        replace(
            file,
            role=part.role,
            name=part.name,
            customer=file.find(part.customer),
            date=file.find(part.date),
            left=file.find(part.left),
            link=part.link,
            like=part,
        )
        for part in recipe.parts
        for file in sorted(files, key=lambda file: not file.find(part.left))
        if places.get(file) is part
    ]


def missing_parts(recipe: Recipe, files: Sequence[RecordFile]) -> list[Part]:
    """The recipe's parts for which there is no file among `files`, the result of `place_files`."""
    filled = [file.like for file in files if file.like and bool(file.left) == bool(file.like.left)]
    return [part for part in recipe.parts if not any(part is taken for taken in filled)]


def describe_parts(parts: Sequence[Part]) -> str:
    """The files that these parts need, for a message."""
    return "; ".join(
        f"{ROLES[part.role].lower()} like {part.file}, with {listed(_keys(part))}" for part in parts
    )
