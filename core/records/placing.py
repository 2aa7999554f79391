"""Put new files in the places of a recipe's files, whatever they are called now."""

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
    """Current customers can come apart from former ones, and without a column of leaving dates."""
    return all(file.find(key) or (key == part.left and part.more_files) for key in _keys(part))


def _likeness(part: Part, file: RecordFile) -> tuple[float, int, float]:
    """The share and the number of its columns that the file has, and the share of their names'
    words that agree."""
    names = [*_keys(part), *part.inputs]
    found = sum(bool(file.find(name)) for name in names)
    old, new = ({w for w in words(own.name) if not w.isdigit()} for own in (part, file))
    return found / len(names), found, len(old & new) / max(len(old | new), 1)


def _has_columns_of(file: RecordFile, other: RecordFile) -> bool:
    """A log may have gained a column from one file to the next."""
    return all(map(file.find, other.grid.names)) or (
        not file.sheet and all(map(other.find, file.grid.names))
    )


def _places(
    parts: Sequence[Part], files: Sequence[RecordFile], by_role: bool
) -> dict[RecordFile, Part]:
    """Each part takes the file that is most like it. A further file with the same columns as one
    of those continues it."""
    pairs = [
        (part, file)
        for part in parts
        for file in files
        if _has_keys(file, part) and (part.role == file.role or file.sheet or not by_role)
    ]
    pairs.sort(key=lambda pair: _likeness(*pair), reverse=True)
    found: dict[RecordFile, Part] = {}

    def is_free(part: Part) -> bool:
        return not any(part is taken for taken in found.values())

    for part, file in pairs:
        if file in found or not is_free(part):
            continue
        rivals = [p for p, f in pairs if f is file and p.role == part.role and is_free(p)]
        alike = [p.name for p in rivals if _likeness(p, file) == _likeness(part, file)]
        if len(alike) > 1:
            raise TableError(
                f"{file.filename} has the columns of {listed(alike)} alike, and nothing says which it "
                "is. Put one of those names in its name."
            )
        found[file] = part
    for part, file in pairs:
        first = next((other for other, taken in found.items() if taken is part), None)
        is_current = part.left and not file.find(part.left)
        if file not in found and first and (is_current or _has_columns_of(file, first)):
            found[file] = part
    return found


def placed(recipe: Recipe, files: Sequence[RecordFile], by_role: bool) -> list[RecordFile]:
    """The files that the recipe uses, in its order. A workbook may have further sheets."""
    found = _places([*recipe.parts, *recipe.unused], files, by_role)
    if stray := [file.filename for file in files if file not in found and not file.sheet]:
        raise TableError(
            f"{listed(stray)} has no place in the recipe, which takes {wanted(recipe.parts)}. "
            "Check the file, and the names of its columns."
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
        if found.get(file) is part
    ]


def absent(recipe: Recipe, files: Sequence[RecordFile]) -> list[Part]:
    """The parts that these placed files lack."""
    there = [file.like for file in files if file.like and bool(file.left) == bool(file.like.left)]
    return [part for part in recipe.parts if not any(part is own for own in there)]


def wanted(parts: Sequence[Part]) -> str:
    return "; ".join(
        f"{ROLES[part.role].lower()} like {part.file}, with {listed(_keys(part))}" for part in parts
    )
