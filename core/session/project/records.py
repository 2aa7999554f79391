"""The dated records of a project, and the choices about them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PurePath

from churnsift.core.records.options import BuildOptions
from churnsift.core.session.draft import Draft, Given
from churnsift.core.session.project.version_2 import Records, RecordsEntry, RecordsFile

Store = Callable[[str, str, bytes], str]  # from a folder, a suffix and content to a member's name


def stored_records(draft: Draft, store: Store) -> Records:
    """Each file is stored byte for byte."""
    files, keys = [], []
    for given in draft.given:
        entries = [entry for entry in draft.entries if entry.given is given]
        keys += [entry.key for entry in entries]
        choices = (
            {name: getattr(e.file, name) for name in RecordsEntry.model_fields} for e in entries
        )
        suffix = PurePath(given.name).suffix
        member = store("records", suffix * suffix[1:].isalnum(), given.content)
        own = tuple(map(RecordsEntry.model_validate, choices))
        files.append(RecordsFile(member=member, name=given.name, layout=given.layout, entries=own))
    return Records(
        files=tuple(files),
        options=draft.options.keywords,
        reading=draft.reading,
        label=keys.index(draft.label[0]) if draft.label else None,
    )


def opened_records(saved: Records, members: Mapping[str, bytes]) -> Draft:
    """What was proposed then counts as chosen, so that the table stays as it was."""
    options = BuildOptions.checked(**saved.options)
    draft = Draft(options=options, reading=dict(saved.reading), is_label_chosen=True)
    for file in saved.files:
        earlier, choices = draft.entries, {entry.sheet: dict(entry) for entry in file.entries}
        draft = draft.with_file(given := Given(file.name, members[file.member], dict(file.layout)))
        entries = (
            replace(entry, file=replace(entry.file, **choices[entry.file.sheet]), is_chosen=True)
            for entry in draft.entries
            if entry.given is given and entry.file.sheet in choices
        )
        draft = replace(draft, entries=(*earlier, *entries))
    if saved.label is None or saved.label >= len(draft.entries):
        return draft
    holder = draft.entries[saved.label]
    return draft.labelled(holder.key, holder.file.left)
